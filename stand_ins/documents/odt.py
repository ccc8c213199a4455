"""OpenDocument texts and presentations, written as XML."""

from stand_ins.documents.office import zipped

_NAMES = {it: it for it in ("office", "text", "style", "table", "form", "presentation")} | {"draw": "drawing"}
_NAMESPACES = " ".join(f'xmlns:{it}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for it, name in _NAMES.items())
_NAMESPACES += ' xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xlink="http://www.w3.org/1999/xlink"'


def odt(*body, styles="", pages="", kind="text", parts=()):
    content = f"<office:automatic-styles>{styles}</office:automatic-styles>"
    content += f"<office:body><office:{kind}>{_blocks(body)}</office:{kind}></office:body>"
    common = f"<office:master-styles>{pages}</office:master-styles>"
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f"<office:document-content {_NAMESPACES}>{content}</office:document-content>",
            "styles.xml": f"<office:document-styles {_NAMESPACES}>{common}</office:document-styles>",
            **dict(parts),
        }
    )


def paragraph(*content, style=""):
    return f'<text:p text:style-name="{style}">{"".join(content)}</text:p>'


def heading(level, text):
    return f'<text:h text:outline-level="{level}">{text}</text:h>'


def span(style, text):
    return f'<text:span text:style-name="{style}">{text}</text:span>'


def style(name, attributes, family="text", parent=""):
    head = f'style:name="{name}" style:family="{family}" style:parent-style-name="{parent}"'
    return f"<style:style {head}><style:text-properties {attributes}/></style:style>"


def listed(*items, attributes=""):
    """An item is a list of blocks."""
    content = "".join(f"<text:list-item>{_blocks(it)}</text:list-item>" for it in items)
    return f"<text:list {attributes}>{content}</text:list>"


def frame(*content, attributes=""):
    return f"<draw:frame {attributes}><draw:text-box>{_blocks(content)}</draw:text-box></draw:frame>"


def cell(*content, attributes=""):
    return f"<table:table-cell {attributes}>{_blocks(content)}</table:table-cell>"


def table(*rows, attributes=""):
    """The attributes are each row's."""
    cells = ("".join(it if it.startswith("<") else cell(it) for it in row) for row in rows)
    return (
        f"<table:table>{''.join(f'<table:table-row {attributes}>{it}</table:table-row>' for it in cells)}</table:table>"
    )


def _blocks(blocks):
    return "".join(it if it.startswith("<") else paragraph(it) for it in blocks)
