"""What the styles of an OpenDocument file say about its text and its lists."""

import re
from functools import cache

from stillhouse.importing.readers.office.elements import Element, attribute, integer, local
from stillhouse.importing.readers.office.lines import UNKNOWN, WHITE, Look, symbol_font
from stillhouse.importing.readers.office.numbering import BULLET, LEVELS, Level

MOST_ANCESTORS = 20
DRAWING = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"

_TINY = re.compile(r"(0?\.\d+|1(\.0*)?)pt")
_EFFECTS = ("use-window-font-color", "text-outline", "text-shadow", "font-relief")
_AREAS = (
    "{*}page-layout-properties",
    "{*}header-footer-properties",
    "{*}section-properties",
    "{*}drawing-page-properties",
)


class Styles:
    def __init__(self, *roots: Element) -> None:
        """Of two styles with one name, the later holds."""
        named = (it for root in roots for it in root.iter("{*}style") if attribute(it, "name"))
        self._styles = {(attribute(it, "family"), attribute(it, "name")): it for it in named}
        self._own = cache(self._read_own)
        lists = (it for root in roots for it in root.iter("{*}list-style", "{*}outline-style"))
        self.lists = {attribute(it, "name", "Outline"): _levels(it) for it in lists}
        self.setting = cache(self._setting)
        self.look = cache(self._look)
        self._fills = cache(_fills)

    def _read_own(self, family: str, style: str) -> dict[str, str]:
        found = self._styles.get((family, style))
        return {} if found is None else {local(key): str(value) for it in (*found, found) for key, value in it.items()}

    def _setting(self, family: str, style: str, key: str) -> str:
        for _ in range(MOST_ANCESTORS):  # They may go round in a circle.
            own = self._own(family, style)
            if key in own or not own:
                return own.get(key, "")
            style = own.get("parent-style-name", "")
        return ""

    def _ground(self, family: str, style: str, around: str) -> str:
        """It is certain only where a style and its ancestors agree."""
        fills: set[str] = set()
        for _ in range(MOST_ANCESTORS):
            if (family, style) not in self._styles:
                break
            fills |= self._fills(self._styles[family, style])
            style = self._own(family, style).get("parent-style-name", "")
        return around if fills <= {""} else fills.pop() if len(fills) == 1 and around != UNKNOWN else UNKNOWN

    def _look(self, family: str, style: str, around: Look) -> Look:
        display, strike, position, font, size, colour = (
            self._setting(family, style, key)
            for key in ("display", "text-line-through-style", "text-position", "font-name", "font-size", "color")
        )
        has_effect = any(self._setting(family, style, key) not in ("", "none", "false") for key in _EFFECTS)
        shift = -1 if position.startswith(("sub", "-")) else 0 if position.startswith(("0%", "0 ")) else 1
        return Look(
            is_hidden=display == "none" if display else around.is_hidden,
            is_struck=strike != "none" if strike else around.is_struck,
            shift=shift if position else around.shift,
            font=symbol_font(font.removesuffix("1")) if font else around.font,
            is_tiny=bool(_TINY.fullmatch(size)) if size else around.is_tiny,
            ink=colour.lstrip("#").lower() or around.ink,
            ground=UNKNOWN if has_effect else self._ground(family, style, around.ground),
        )


def paper(*roots: Element) -> str:
    """Anything that floats may lie behind any text."""
    is_filled = any(_fills(it) - {"", WHITE} for root in roots for it in root.iter(*_AREAS))
    drawings = (it for root in roots for it in root.iter(f"{DRAWING}*"))
    floats = any(attribute(it, "anchor-type", "as-char") != "as-char" for it in drawings)
    return UNKNOWN if is_filled or floats else WHITE


def _fills(style: Element) -> set[str]:
    """An empty one lets what is behind show through."""
    fills = set()
    for key, value in (it for element in style.iter() for it in element.items()):
        if local(key) == "background-color":
            fills.add(value.lstrip("#").lower().replace("transparent", ""))
        elif local(key) == "href" or (local(key) == "fill" and value != "none"):
            fills.add(UNKNOWN)
    return fills


def _levels(style: Element) -> dict[int, Level]:
    levels = {}
    for element in style:
        number = min(integer(attribute(element, "level"), 1), LEVELS)
        if local(element.tag).endswith(("bullet", "image")):
            levels[number - 1] = BULLET
            continue
        digits = attribute(element, "num-format")[:2].rstrip(",")  # Such as "i" or "01, 02, 03, ...".
        shown = range(max(0, number - integer(attribute(element, "display-levels"), 1)), number) if digits else ()
        counts = ".".join(f"%{it + 1}" for it in shown if it == number - 1 or levels.get(it, Level()).digits)
        pattern = attribute(element, "num-prefix") + counts + attribute(element, "num-suffix")
        pattern = re.sub(r"(%\d+)%", r"\1", attribute(element, "num-list-format")) or pattern  # LibreOffice's own.
        levels[number - 1] = Level(pattern, digits, integer(attribute(element, "start-value"), 1))
    return levels
