"""How long each format takes to read, beside its library alone. Each module here gives some `FORMATS`."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Format(NamedTuple):
    file_name: str
    make: Callable[[int], bytes]
    """A file of the usual size, times this."""
    library: str
    alone: Callable[[Path], object]
    """The library's own usual way to get all of the file's content."""
