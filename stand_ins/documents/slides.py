"""PowerPoint presentations, written as XML."""

from typing import NamedTuple

from stand_ins.documents.office import content_types, links, part, zipped

_TABLE = 'uri="http://schemas.openxmlformats.org/drawingml/2006/table"'


class Slide(NamedTuple):
    shapes: str
    notes: str = ""
    is_shown: bool = True
    background: str = ""


def pptx(*slides, on_the_master=""):
    """Their files are numbered backwards, as after slides have been moved about."""
    main, layout, master = "ppt/presentation.xml", "ppt/slideLayouts/layout.xml", "ppt/slideMasters/master.xml"
    numbers = range(len(slides), 0, -1)
    listed = "".join(f'<p:sldId id="{255 + it}" r:id="slide{it}.xml"/>' for it in numbers)
    bullets = "".join(f'<a:lvl{it}pPr><a:buChar char="•"/></a:lvl{it}pPr>' for it in (1, 2))
    styles = f"<p:txStyles><p:bodyStyle>{bullets}</p:bodyStyle></p:txStyles>"
    kinds = {f"ppt/slides/slide{it}.xml": "slide" for it in numbers}
    parts = {
        main: part("p:presentation", f"<p:sldIdLst>{listed}</p:sldIdLst>"),
        layout: part("p:sldLayout", _tree(shape("Click to add text", role="body"))),
        master: part("p:sldMaster", _tree(on_the_master) + styles),
    }
    parts |= links("", {main: "officeDocument"}) | links(main, kinds) | links(layout, {master: "slideMaster"})
    for number, slide in zip(numbers, slides, strict=True):
        path, notes = f"ppt/slides/slide{number}.xml", f"ppt/notesSlides/notes{number}.xml"
        parts[path] = part("p:sld", _tree(slide.shapes, slide.background), f'show="{slide.is_shown:d}"')
        parts[notes] = part("p:notes", _tree(shape(slide.notes, role="body") + shape(str(number), role="sldNum")))
        parts |= links(path, {layout: "slideLayout", notes: "notesSlide"})
        kinds[notes] = "notesSlide"
    kinds |= {main: "presentation.main", layout: "slideLayout", master: "slideMaster"}
    return zipped(content_types({path: f"presentationml.{kind}" for path, kind in kinds.items()}) | parts)


def fill(colour):
    return f'<a:solidFill><a:srgbClr val="{colour}"/></a:solidFill>'


def run(text, attributes="", look=""):
    return f"<a:r><a:rPr {attributes}>{look}</a:rPr><a:t>{text}</a:t></a:r>"


def paragraph(*runs, depth=0, bullet=""):
    content = "".join(it if it.startswith("<") else run(it) for it in runs)
    return f'<a:p><a:pPr lvl="{depth}">{bullet}</a:pPr>{content}</a:p>'


def shape(*paragraphs, role="", attributes=""):
    placeholder = role and f'<p:ph type="{role}" idx="{int(role == "body")}"/>'
    head = f'<p:nvSpPr><p:cNvPr id="2" name="Shape" {attributes}/><p:nvPr>{placeholder}</p:nvPr></p:nvSpPr>'
    return f"<p:sp>{head}<p:txBody>{_paragraphs(paragraphs)}</p:txBody></p:sp>"


def frame(content):
    return f"<p:graphicFrame><a:graphic><a:graphicData {_TABLE}>{content}</a:graphicData></a:graphic></p:graphicFrame>"


def cell(text, attributes=""):
    return f"<a:tc {attributes}><a:txBody>{paragraph(text)}</a:txBody></a:tc>"


def table(*rows):
    cells = ("".join(it if it.startswith("<") else cell(it) for it in row) for row in rows)
    return frame(f"<a:tbl>{''.join(f'<a:tr>{it}</a:tr>' for it in cells)}</a:tbl>")


def _paragraphs(paragraphs):
    return "".join(it if it.startswith("<") else paragraph(it) for it in paragraphs)


def _tree(shapes, background=""):
    behind = background and f"<p:bg><p:bgPr>{fill(background)}</p:bgPr></p:bg>"
    return f"<p:cSld>{behind}<p:spTree>{shapes}</p:spTree></p:cSld>"
