"""Characters that hide things, and how to take them out."""

import re
import unicodedata

_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f"
_DIRECTION_MARKS = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_ZERO_WIDTH = "\u00ad\u034f\u180e\u200b\u2060-\u2064\ufeff\U000e0000-\U000e007f"
_JOINERS = "\u200c\u200d\ufe00-\ufe0f"  # Persian, Indic scripts and emoji need these, so only matching ignores them.

_HIDDEN = re.compile(f"[{_CONTROLS}{_DIRECTION_MARKS}{_ZERO_WIDTH}]")
_JOINER = re.compile(f"[{_JOINERS}]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def well_formed(text: str) -> str:
    """Replace half a surrogate pair, which JSON and command lines can carry but UTF-8 cannot."""
    return _SURROGATE.sub("\ufffd", text)


def visible(text: str) -> str:
    """Drop control and invisible characters. Tabs and line feeds stay."""
    return _HIDDEN.sub("", well_formed(text))


def one_line(text: str) -> str:
    return " ".join(visible(text).split())


def plain(text: str) -> str:
    """The form that filters match against, so that wide or invisible characters disguise nothing."""
    return unicodedata.normalize("NFKC", _JOINER.sub("", visible(text)))


def inert(text: str) -> str:
    """Spell out whatever a terminal would obey or hide."""
    return _HIDDEN.sub(lambda match: ascii(match[0])[1:-1], well_formed(text))
