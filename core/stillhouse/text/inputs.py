"""What the owner types, made fit to store."""

from stillhouse.errors import BadInput
from stillhouse.text.clean import visible, well_formed

MAX_TYPED_CHARACTERS = 100_000


def clean_input(text: str, what: str) -> str:
    if len(text) > MAX_TYPED_CHARACTERS:
        raise BadInput(f"The {what} is longer than {MAX_TYPED_CHARACTERS:,} characters. Shorten it.")
    return visible(text).strip()


def as_file(text: str) -> str:
    """The owner's text as it would be read back from a file. Nothing else in it changes."""
    clean_input(text, "text")
    return well_formed(text).lstrip("\ufeff").replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
