"""What a Word paragraph or run looks like, and how it is numbered, by its own settings and those of its styles."""

import re
from collections import defaultdict
from functools import cache, partial
from typing import NamedTuple

from stillhouse.importing.readers.office.elements import (
    Element,
    attribute,
    child,
    children,
    integer,
    is_on,
    local,
    settings,
)
from stillhouse.importing.readers.office.lines import UNKNOWN, WHITE, Look, symbol_font
from stillhouse.importing.readers.office.numbering import BULLET, LEVELS, Level, Tally
from stillhouse.importing.readers.office.package import Package

MOST_ANCESTORS = 20

_DIGITS = {
    "none": "",
    "decimalZero": "01",
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
    "russianLower": "а",
    "russianUpper": "А",
    **dict.fromkeys(
        ("chineseCounting", "chineseCountingThousand", "japaneseCounting", "taiwaneseCountingThousand"), "一"
    ),
}
_SHIFTS = {"superscript": 1, "subscript": -1}
_WANTED = ("pStyle", "rStyle", "outlineLvl", "numId", "ilvl", "vanish", "strike", "dstrike", "vertAlign", "sz")
_EFFECTS = ("highlight", "outline", "shadow", "emboss", "imprint", "glow", "textOutline", "textFill")

Settings = dict[str, str]


class _List(NamedTuple):
    tally: Tally
    levels: dict[int, Level]
    restarts: dict[int, int]
    """Each holds for the first item of its level."""
    depth_of_style: dict[str, int]


class Styles:
    def __init__(self, package: Package, main: str) -> None:
        root = package.part(package.linked(main, "styles"))
        styles = list(children(root, "style"))
        self.shades_all = any(fill(it) for defaults in children(root, "docDefaults") for it in defaults.iter("{*}shd"))
        numbering = package.part(package.linked(main, "numbering"))
        defaults = (it for it in styles if is_on(attribute(it, "default")) and attribute(it, "type") == "paragraph")
        self._default = attribute(next(defaults, None), "styleId")
        self._styles = {attribute(it, "styleId"): it for it in styles if attribute(it, "styleId")}
        self._lists = {attribute(it, "numId"): it for it in children(numbering, "num")}
        self._designs = {attribute(it, "abstractNumId"): it for it in children(numbering, "abstractNum")}
        of_style = {attribute(it): key for key, design in self._designs.items() for it in children(design, "styleLink")}
        self._real_designs = {  # A design may only name a list style, which has the real one.
            key: of_style.get(attribute(it), key)
            for key, design in self._designs.items()
            for it in children(design, "numStyleLink")
        }
        self._tallies: dict[str, Tally] = defaultdict(partial(Tally, package))
        self._own = cache(self._read_own)
        self._style = cache(self._read_style)
        self._list = cache(self._read_list)
        self._design = cache(self._read_design)
        self._look = cache(self._read_look)

    def of_paragraph(self, properties: "Element | None", ground: str) -> Settings:
        own = _wanted(properties)
        style = own.get("pStyle", self._default)
        found = self._style(style) | own
        return found | {"pStyle": style, "ground": found.get("pPr fill") or ground}

    def of_run(self, properties: "Element | None", paragraph: Settings) -> Look:
        if properties is None:
            return self._look(paragraph["pStyle"], paragraph["ground"])
        return self._look(paragraph["pStyle"], paragraph["ground"], *_wanted(properties).items())

    def marker(self, paragraph: Settings) -> tuple[str, int]:
        """With its depth. The paragraph is counted."""
        if paragraph.get("numId") not in self._lists:
            return "", 0
        tally, levels, restarts, depth_of_style = self._list(paragraph["numId"])
        depth = min(integer(paragraph.get("ilvl"), depth_of_style.get(paragraph["pStyle"], 0)), LEVELS - 1)
        if depth in restarts:
            tally.restart(depth, restarts.pop(depth))
        return tally.marker(levels, depth), depth

    def _read_look(self, paragraph_style: str, ground: str, *own: tuple[str, str]) -> Look:
        found = self._style(paragraph_style) | self._style(dict(own).get("rStyle", "")) | dict(own)
        return Look(
            is_hidden=is_on(found.get("vanish")),
            is_struck=is_on(found.get("strike")) or is_on(found.get("dstrike")),
            shift=_SHIFTS.get(found.get("vertAlign", ""), 0),
            font=found.get("font", ""),
            is_tiny=found.get("sz") in ("1", "2"),  # In half points.
            ink="" if "effect" in found else found.get("ink", ""),
            ground=found.get("rPr fill") or ground,
        )

    def _read_style(self, style_id: str) -> Settings:
        found: Settings = {}
        for _ in range(MOST_ANCESTORS):  # They may go round in a circle.
            if style_id not in self._styles:
                break
            found = self._own(style_id) | found
            style_id = self._own(style_id)["basedOn"]
        return found

    def _read_own(self, style_id: str) -> Settings:
        """Word saves its own styles under their English names, whatever it shows."""
        style = self._styles[style_id]
        name = attribute(child(style, "name")).lower()
        found = {"name": name, "basedOn": attribute(child(style, "basedOn"))}
        if re.fullmatch("heading [1-9]", name):
            found["outlineLvl"] = str(int(name[-1]) - 1)
        return found | _wanted(child(style, "pPr")) | _wanted(child(style, "rPr"))

    def _read_list(self, list_id: str) -> _List:
        """Lists of one design count on from each other, unless they say where to start."""
        design_id = attribute(child(self._lists[list_id], "abstractNumId"))
        design_id = self._real_designs.get(design_id, design_id)
        levels, depth_of_style = self._design(design_id)
        levels = dict(levels)
        restarts = {}
        for override in children(self._lists[list_id], "lvlOverride"):
            depth = integer(attribute(override, "ilvl"))
            for level in children(override, "lvl"):
                levels[depth] = _level(level)
            for start in children(override, "startOverride"):
                restarts[depth] = integer(attribute(start))
        return _List(self._tallies[design_id], levels, restarts, depth_of_style)

    def _read_design(self, design_id: str) -> tuple[dict[int, Level], dict[str, int]]:
        listed = list(children(self._designs.get(design_id), "lvl"))[:LEVELS]
        by_depth = {integer(attribute(it, "ilvl")): it for it in listed}
        levels = {depth: _level(it) for depth, it in by_depth.items()}
        return levels, {attribute(child(it, "pStyle")) or "?": depth for depth, it in by_depth.items()}


def _wanted(properties: "Element | None") -> Settings:
    """Those settings that bear on what is read."""
    if properties is None:
        return {}
    found = {}
    for element in properties:
        name = local(element.tag)
        if name in _WANTED:
            found[name] = attribute(element, "val", "on")
        elif name == "numPr":
            found |= _wanted(element)
        elif name == "rFonts" and attribute(element, "ascii"):
            found["font"] = symbol_font(attribute(element, "ascii"))
        elif name == "color":
            is_as_saved = attribute(element, "themeColor") in ("", "background1")
            found["ink"] = attribute(element).lower() if is_as_saved else ""
        elif name == "shd":
            found[f"{local(properties.tag)} fill"] = fill(element)
        elif name in _EFFECTS and attribute(element) != "none":
            found["effect"] = name
    return found


def fill(shading: "Element | None") -> str:
    """Empty if what is behind shows through."""
    if attribute(shading, "val", "clear") not in ("clear", "nil") or attribute(shading, "themeFill"):
        return UNKNOWN
    colour = attribute(shading, "fill", "auto").lower()
    return "" if colour == "auto" else colour if attribute(shading) == "clear" else UNKNOWN


def paper(parts: list[Element]) -> str:
    """Anything that floats may lie behind any text."""
    for element in (it for part in parts for it in part.iter("{*}background", "{*}anchor", "{*}pict", "{*}object")):
        if local(element.tag) == "anchor" or any("absolute" in attribute(it, "style") for it in element):
            return UNKNOWN
        if local(element.tag) == "background" and (len(element) or attribute(element, "color").lower() != WHITE):
            return UNKNOWN
    return WHITE


def _level(element: Element) -> Level:
    found = settings(element)
    if found.get("numFmt") == "bullet":
        return BULLET
    return Level(
        pattern=attribute(child(element, "lvlText")),
        digits=_DIGITS.get(found.get("numFmt", ""), "1"),
        start=integer(found.get("start")),
        restarted_by=integer(found.get("lvlRestart"), LEVELS),
        is_legal=is_on(found.get("isLgl")),
    )
