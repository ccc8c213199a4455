"""What Word and PowerPoint draw in the same way: text in shapes, SmartArt, charts and pictures."""

from collections import defaultdict
from collections.abc import Container, Iterator

from stillhouse.importing.readers.office.elements import Element, attribute, child, children, integer, local, within
from stillhouse.importing.readers.office.formulas import formula
from stillhouse.importing.readers.office.lines import PLAIN, UNKNOWN, Line, Look, symbol_font
from stillhouse.importing.readers.office.package import LeftOut, Package
from stillhouse.importing.readers.office.slide_colours import colour_of
from stillhouse.text.blocks import Block

_NOT_TEXT = {
    **dict.fromkeys(("blip", "imagedata", "contentPart"), LeftOut.PICTURES),
    **dict.fromkeys(("OLEObject", "objectEmbed", "oleObj", "control", "videoFile", "audioFile"), LeftOut.OBJECTS),
    "chart": LeftOut.CHARTS,
}
GRAPHICS = ("relIds", *_NOT_TEXT)


def graphic(package: Package, source: str, element: Element) -> list[Block]:
    """For one of `GRAPHICS`, in the part at `source`."""
    name = local(element.tag)
    if name in _NOT_TEXT:
        package.left_out.add(_NOT_TEXT[name])
        return []
    return list(_smart_art(package, package.part(package.linked(source, attribute(element, "dm")))))


def _smart_art(package: Package, model: Element) -> Iterator[Block]:
    """As the outline that it was typed as. Its points are saved in any order."""
    points = {it.get("modelId"): it for it in model.iter("{*}pt")}
    below: dict[str | None, list[str | None]] = defaultdict(list)
    for link in sorted(model.iter("{*}cxn"), key=lambda it: integer(it.get("srcOrd"))):
        if link.get("type", "parOf") == "parOf":
            below[link.get("srcId")] += [link.get("parTransId"), link.get("destId"), link.get("sibTransId")]

    def outline(point_id: str | None, depth: int) -> Iterator[Block]:
        for paragraph in children(child(points.pop(point_id, None), "t"), "p"):
            yield from drawn_line(package, paragraph).blocks(marker="-", depth=max(0, depth))
        for lower in below.pop(point_id, []):
            yield from outline(lower, depth + 1)

    for point_id in sorted(points, key=lambda it: points[it].get("type") != "doc"):
        yield from outline(point_id, -1)


def drawn_line(package: Package, paragraph: Element, behind: Container[str] = ()) -> Line:
    """`behind` has the names of its background's colour."""
    line = Line(package)
    for element in within(paragraph, "r", "fld", "br", "oMath"):
        match local(element.tag):
            case "br":
                line.add("\n")
            case "oMath":
                line.add(f" {formula(element)} ")
            case _:
                text = "".join(element.itertext("{*}t", with_tail=False))
                line.add(text, _look(child(element, "rPr"), text, behind))
    return line


def _look(properties: "Element | None", text: str, behind: Container[str]) -> Look:
    if properties is None or not (len(properties) or properties.keys()):
        return PLAIN
    ink = colour_of(child(properties, "solidFill")) if behind else ""
    is_blank = ink in behind and child(properties, "ln") is None and child(properties, "hlinkClick") is None
    baseline = attribute(properties, "baseline").rstrip("%")
    has_symbol = "\uf020" <= max(text, default="") <= "\uf0ff" and not any(map(str.isalnum, text))
    return Look(
        is_struck=attribute(properties, "strike") in ("sngStrike", "dblStrike"),
        shift=0 if baseline in ("", "0") else -1 if baseline.startswith("-") else 1,
        font=symbol_font(attribute(child(properties, "sym" if has_symbol else "latin"), "typeface")),
        is_tiny=properties.get("sz") == "100",  # In hundredths of a point, and the least that there is.
        ink=ink,
        ground=ink if is_blank else UNKNOWN,
    )
