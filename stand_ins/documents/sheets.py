"""Invented spreadsheets, as XML, so that a test can say exactly what a file holds."""

import io
import zipfile
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006/relationships"
_MAIN = f'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" xmlns:r="{_OFFICE}"'
_OPEN = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in {**{it: it for it in ("office", "table", "text", "style")}, "draw": "drawing"}.items()
)


class Number(NamedTuple):
    value: float
    code: str


class Raw(NamedTuple):
    """A cell's XML."""

    inner: str
    attributes: str = ""


class Sheet(NamedTuple):
    rows: list | dict
    """Or by their numbers, from 1. So may a row's cells be, by their letters."""
    name: str = "Sheet1"
    merged: tuple[str, ...] = ()
    hidden_rows: tuple[int, ...] = ()
    hidden_column: int = 0
    state: str = "visible"
    linked: dict[str, str] = {}
    """The inner XML of its `comments` or its `drawing`."""


def xlsx(*sheets, from_1904=False):
    strings = {}
    codes = {"General": 0}
    parts = {}
    for number, sheet in enumerate(sheets):
        parts[f"xl/worksheets/{number}.xml"] = _worksheet(sheet, strings, codes)
        parts[f"xl/worksheets/_rels/{number}.xml.rels"] = _links({f"../{it}{number}.xml": it for it in sheet.linked})
        parts |= {f"xl/{kind}{number}.xml": f"<{kind} {_MAIN}>{xml}</{kind}>" for kind, xml in sheet.linked.items()}
    listed = "".join(
        f'<sheet name="{it.name}" state="{it.state}" sheetId="{at + 1}" r:id="r{at}"/>' for at, it in enumerate(sheets)
    )
    formats = "".join(f'<numFmt numFmtId="{200 + at}" formatCode={quoteattr(it)}/>' for it, at in codes.items())
    styles = "".join(f'<xf numFmtId="{200 + at}"/>' for at in codes.values())
    styles = f"<fonts><font/></fonts><fills><fill><patternFill/></fill></fills><cellXfs>{styles}</cellXfs>"
    links = {f"worksheets/{at}.xml": "worksheet" for at in range(len(sheets))}
    types = {"/xl/workbook.xml": "sheet.main", "/xl/sharedStrings.xml": "sharedStrings"}
    family = "application/vnd.openxmlformats-officedocument.spreadsheetml"
    overrides = "".join(f'<Override PartName="{path}" ContentType="{family}.{it}+xml"/>' for path, it in types.items())
    properties = f'<workbookPr date1904="{from_1904:d}"/>'
    shared = "".join(f"<si><t>{escape(it)}</t></si>" for it in strings)
    return _zipped(
        {
            "[Content_Types].xml": f"<Types>{overrides}</Types>",
            "_rels/.rels": _links({"xl/workbook.xml": "officeDocument"}),
            "xl/workbook.xml": f"<workbook {_MAIN}>{properties}<sheets>{listed}</sheets></workbook>",
            "xl/_rels/workbook.xml.rels": _links(links | {f"{it}.xml": it for it in ("styles", "sharedStrings")}),
            "xl/styles.xml": f"<styleSheet {_MAIN}><numFmts>{formats}</numFmts>{styles}</styleSheet>",
            "xl/sharedStrings.xml": f"<sst {_MAIN}>{shared}</sst>",
            **parts,
        }
    )


def _worksheet(sheet, strings, codes):
    def cell(address, value):
        match value:
            case Raw():
                return f'<c r="{address}" {value.attributes}>{value.inner}</c>'
            case Number():
                return f'<c r="{address}" s="{codes.setdefault(value.code, len(codes))}"><v>{value.value}</v></c>'
            case str():
                return f'<c r="{address}" t="s"><v>{strings.setdefault(value, len(strings))}</v></c>' * bool(value)
        return f'<c r="{address}"><v>{value}</v></c>'

    rows = []
    for number, row in sheet.rows.items() if isinstance(sheet.rows, dict) else enumerate(sheet.rows, 1):
        values = row if isinstance(row, dict) else {chr(65 + at): value for at, value in enumerate(row)}
        cells = "".join(cell(f"{letters}{number}", value) for letters, value in values.items())
        hidden = ' hidden="1"' * (number in sheet.hidden_rows)
        rows.append(f'<row r="{number}"{hidden}>{cells}</row>')
    column = sheet.hidden_column
    columns = f'<cols><col min="{column}" max="{column}" hidden="1"/></cols>' if column else ""
    merged = "".join(f'<mergeCell ref="{it}"/>' for it in sheet.merged)
    cells = f"<sheetData>{''.join(rows)}</sheetData>"
    return f"<worksheet {_MAIN}>{columns}{cells}<mergeCells>{merged}</mergeCells></worksheet>"


def _links(kinds):
    links = "".join(
        f'<Relationship Id="r{at}" Type="{_OFFICE}/{kind}" Target="{path}"/>'
        for at, (path, kind) in enumerate(kinds.items())
    )
    return f'<Relationships xmlns="{_PACKAGE}">{links}</Relationships>'


def ods(*tables, styles=""):
    body = f"<office:body><office:spreadsheet>{''.join(tables)}</office:spreadsheet></office:body>"
    content = f"<office:automatic-styles>{styles}</office:automatic-styles>{body}"
    return _zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {_OPEN}>{content}</office:document-content>",
        }
    )


def ods_table(*rows, name="Sheet1", attributes=""):
    return f'<table:table table:name="{name}" {attributes}>{"".join(rows)}</table:table>'


def ods_row(*cells, attributes=""):
    """A cell is its text, or `Raw`."""
    raw = (it if isinstance(it, Raw) else Raw(f"<text:p>{it}</text:p>", 'office:value-type="string"') for it in cells)
    inner = "".join(f"<table:table-cell {it.attributes}>{it.inner}</table:table-cell>" for it in raw)
    return f"<table:table-row {attributes}>{inner}</table:table-row>"


def _zipped(parts):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return content.getvalue()
