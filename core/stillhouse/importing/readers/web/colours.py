"""The colour of a page's text and of what is behind it, where those are certain."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser

OWN_COLOUR = {
    "a",
    "button",
    "dialog",
    "img",
    "input",
    "mark",
    "meter",
    "progress",
    "select",
    "svg",
    "table",
    "textarea",
}

_NAMED = {"white": "#ffffff", "black": "#000000", "transparent": "clear", "none": "clear"}
_RGB = re.compile(r"rgb\((\d{1,3}), ?(\d{1,3}), ?(\d{1,3})\)")
_DECLARATION = re.compile(r"(?:^|;)\s*+(color|background(?:-color|-image)?)\s*:([^;!]*)(!?)")
_BACKGROUND = re.compile(r"background[a-z-]{0,20}\s*:([^;!}]*)")
_UNREAD = "link[rel~=stylesheet i], script, meta[name=color-scheme]"
_OVERLAYS = re.compile(
    r"@import|absolute|fixed|relative|sticky|grid|translate|shadow|stroke|fill-color|filter|blend|animation|scheme"
    r"|margin[^;:]{0,20}:[^;]{0,50}-|/\*[^*]{0,200}\*/\s*(?:background|color)"
)


class Colours(NamedTuple):
    """Each is empty if it is not known."""

    ink: str = ""
    ground: str = "#ffffff"


def are_certain(tree: "LexborHTMLParser") -> bool:
    """Not if anything may be drawn behind text other than by the elements around it."""
    if tree.css_first(_UNREAD):
        return False
    sheets = " ".join(it.text() for it in tree.css("style")).lower()
    own = ";".join(it.attrs.get("style") or "" for it in tree.css("[style]")).lower()
    is_white = all(_colour(it) in ("#ffffff", "clear") for it in _BACKGROUND.findall(sheets))
    return is_white and not _OVERLAYS.search(f"{sheets};{own}")


def coloured(outer: Colours, tag: str, attributes: dict[str, str | None], declared: str) -> Colours:
    inks, grounds = _declared(f"{declared};{attributes.get('style')}")
    ink = attributes.get("color") if tag == "font" else attributes.get("text") if tag == "body" else None
    if "bgcolor" in attributes or "background" in attributes:
        is_heeded = tag in ("body", "table", "tr", "td", "th") and "background" not in attributes
        grounds |= {_colour(attributes.get("bgcolor") or "") if is_heeded else ""}
    if tag in OWN_COLOUR:
        outer = Colours("", outer.ground if tag in ("a", "table") else "")
    return Colours(
        inks[-1] if inks else _colour(ink) if ink else outer.ink,
        outer.ground if grounds <= {"clear"} else min(grounds) if len(grounds) == 1 and tag != "img" else "",
    )


@lru_cache(1024)
def _declared(declarations: str) -> tuple[list[str], frozenset[str]]:
    """The colours of text, the weakest first, and of backgrounds."""
    found = sorted(_DECLARATION.findall(declarations.lower()), key=lambda it: it[2])
    inks = [_colour(value) for name, value, _ in found if name == "color"]
    return inks, frozenset(_colour(value) for name, value, _ in found if name != "color")


def _colour(written: str) -> str:
    written = written.strip().lower()
    if rgb := _RGB.fullmatch(written):
        return "#" + "".join(f"{int(it):02x}" for it in rgb.groups())
    if re.fullmatch("#[0-9a-f]{3}", written):
        return "#" + "".join(it * 2 for it in written[1:])
    return written if re.fullmatch("#[0-9a-f]{6}", written) else _NAMED.get(written, "")
