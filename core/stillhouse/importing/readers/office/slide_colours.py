"""The colour behind a slide's text, where that is certain."""

from stillhouse.importing.readers.office.elements import Element, attribute, child, local

_PAINT = ("pic", "graphicFrame", "contentPart", "style", "blipFill", "gradFill", "pattFill", "outerShdw", "glow")
_PAINT_TAGS = [f"{{*}}{it}" for it in (*_PAINT, "highlight", "overrideClrMapping")]


class Backdrop:
    """What a layout and its master put behind their slides."""

    def __init__(self, layout: Element, master: Element, theme: Element) -> None:
        self._is_bare = _is_bare(layout) and _is_bare(master)
        self._backgrounds = [child(it, "cSld", "bg") for it in (layout, master)]
        first = child(theme, "themeElements", "fmtScheme", "bgFillStyleLst", "*")
        self._is_first_plain = colour_of(first) == "phclr"
        scheme = {local(it.tag): colour_of(it) for it in theme.iterfind("{*}themeElements/{*}clrScheme/*")}
        self._named = {name: scheme.get(key, "") for it in master.iterfind("{*}clrMap") for name, key in it.items()}

    def colours(self, slide: Element) -> set[str]:
        """Each way to write the one colour that is behind all of its text. It is empty if there may be more."""
        background = next((it for it in (child(slide, "cSld", "bg"), *self._backgrounds) if it is not None), None)
        is_the_themes = self._is_first_plain and attribute(child(background, "bgRef"), "idx") == "1001"
        colour = colour_of(child(background, "bgRef") if is_the_themes else child(background, "bgPr", "solidFill"))
        colour = self._named.get(colour, colour)
        if not (colour and self._is_bare and _is_bare(slide)):
            return set()
        return {colour, *(name for name, it in self._named.items() if it == colour)}


def colour_of(fill: "Element | None") -> str:
    """Six hexadecimal digits, or a name in the theme. It is empty for one that is tinted or seen through."""
    if fill is None or len(fill) != 1 or len(fill[0]):
        return ""
    return attribute(fill[0], "lastClr" if local(fill[0].tag) == "sysClr" else "val").lower()


def _is_bare(part: Element) -> bool:
    fills = (it for shape in part.iter("{*}spPr") for it in shape.iter("{*}solidFill", "{*}grpFill"))
    return next(part.iter(*_PAINT_TAGS), None) is None and next(fills, None) is None
