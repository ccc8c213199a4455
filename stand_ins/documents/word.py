"""Word documents, written as XML. Wherever runs or paragraphs are asked for, plain text will do."""

from stand_ins.documents.office import content_types, links, part, zipped

CHANGE = 'w:id="1" w:author="Ines"'
SUPERSCRIPT = '<w:vertAlign w:val="superscript"/>'
SUBSCRIPT = '<w:vertAlign w:val="subscript"/>'
WHITE = '<w:color w:val="FFFFFF"/>'
_ROOTS = {"header": "hdr", "footer": "ftr"}


def docx(*body, section="", **parts):
    """Each of `parts` is named for its kind, such as `styles` or `header2`. A link's id is its file's name."""
    kinds = {f"word/{name}.xml": name.rstrip("0123456789") for name in parts}
    types = {path: f"wordprocessingml.{kind}" for path, kind in kinds.items()}
    main = "word/document.xml"
    return zipped(
        content_types({main: "wordprocessingml.document.main", **types})
        | links("", {main: "officeDocument"})
        | links(main, kinds)
        | {main: part("w:document", f"<w:body>{_blocks(body)}<w:sectPr>{section}</w:sectPr></w:body>")}
        | {
            path: part(f"w:{_ROOTS.get(kind, kind)}", content)
            for (path, kind), content in zip(kinds.items(), parts.values(), strict=True)
        }
    )


def setting(name, value):
    return f'<w:{name} w:val="{value}"/>'


def shading(fill):
    return f'<w:shd w:val="clear" w:fill="{fill}"/>'


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs, style="", properties=""):
    return f"<w:p><w:pPr>{style and setting('pStyle', style)}{properties}</w:pPr>{_runs(runs)}</w:p>"


def changed(kind, text):
    content = run(text).replace("w:t ", "w:delText ").replace("w:t>", "w:delText>") if kind == "del" else run(text)
    return f"<w:{kind} {CHANGE}>{content}</w:{kind}>"


def control(content, properties=""):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def check_box(is_ticked):
    state = f'<w14:checkbox><w14:checked w14:val="{is_ticked:d}"/></w14:checkbox>'
    return control(run("☒" if is_ticked else "☐"), state)


def field(code, *result, form="", in_code=""):
    return (
        f'<w:r><w:fldChar w:fldCharType="begin">{form and f"<w:ffData>{form}</w:ffData>"}</w:fldChar></w:r>'
        f"<w:r><w:instrText>{code}</w:instrText></w:r>{in_code}"
        f'<w:r><w:fldChar w:fldCharType="separate"/></w:r>{_runs(result)}<w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )


def old_check_box(is_ticked):
    return field("FORMCHECKBOX", form=f"<w:checkBox>{setting('default', 0)}{'<w:checked/>' * is_ticked}</w:checkBox>")


def menu(chosen, *entries):
    listed = "".join(setting("listEntry", it) for it in entries)
    return field("FORMDROPDOWN", form=f"<w:ddList>{setting('result', chosen)}{listed}</w:ddList>")


def symbol(font, code):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


def cite(kind, number):
    return f'<w:r><w:{kind}Reference w:id="{number}"/></w:r>'


def note(kind, number, *content, author="Ines"):
    return f'<w:{kind} w:id="{number}" w:author="{author}">{_blocks(content)}</w:{kind}>'


def margin(kind, name, pages="default"):
    return f'<w:{kind}Reference w:type="{pages}" r:id="{name}.xml"/>'


def drawing(content, attributes=""):
    graphic = f"<a:graphic><a:graphicData>{content}</a:graphicData></a:graphic>"
    return f'<w:drawing><wp:inline><wp:docPr id="1" name="Shape" {attributes}/>{graphic}</wp:inline></w:drawing>'


def text_box(*content, attributes=""):
    """Word saves it twice: for itself, and for its older versions."""
    box = f"<w:txbxContent>{_blocks(content)}</w:txbxContent>"
    new = drawing(f"<wps:wsp><wps:txbx>{box}</wps:txbx></wps:wsp>", attributes)
    old = f"<w:pict><v:shape><v:textbox>{box}</v:textbox></v:shape></w:pict>"
    choices = f'<mc:Choice Requires="wps">{new}</mc:Choice><mc:Fallback>{old}</mc:Fallback>'
    return f"<w:r><mc:AlternateContent>{choices}</mc:AlternateContent></w:r>"


def math(tag, *content, **parts):
    named = "".join(math(name, it) for name, it in parts.items())
    inner = "".join(it if it.startswith("<") else f"<m:r><m:t>{it}</m:t></m:r>" for it in content)
    return f"<m:{tag}>{inner}{named}</m:{tag}>"


def cell(*content, columns=1, merge="", fill=""):
    properties = setting("gridSpan", columns) + (merge and setting("vMerge", merge)) + (fill and shading(fill))
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{_blocks(content or [''])}</w:tc>"


def row(*cells, properties=""):
    return (
        f"<w:tr><w:trPr>{properties}</w:trPr>{''.join(it if it.startswith('<') else cell(it) for it in cells)}</w:tr>"
    )


def table(*rows):
    return f"<w:tbl><w:tblPr/><w:tblGrid/>{''.join(it if isinstance(it, str) else row(*it) for it in rows)}</w:tbl>"


def style(style_id, *, name="", based_on="", properties="", look="", kind="paragraph"):
    head = setting("name", name or style_id) + (based_on and setting("basedOn", based_on))
    content = f"{head}<w:pPr>{properties}</w:pPr><w:rPr>{look}</w:rPr>"
    return f'<w:style w:type="{kind}" w:styleId="{style_id}">{content}</w:style>'


def design(number, *levels, more=""):
    """Each level is its format, its pattern and any further settings."""
    listed = "".join(
        f'<w:lvl w:ilvl="{depth}">{setting("start", 1)}{setting("numFmt", digits)}{setting("lvlText", pattern)}'
        f"{''.join(rest)}</w:lvl>"
        for depth, (digits, pattern, *rest) in enumerate(levels)
    )
    return f'<w:abstractNum w:abstractNumId="{number}">{more}{listed}</w:abstractNum>'


def list_of(design_number, number, start=None):
    restart = f'<w:lvlOverride w:ilvl="0">{setting("startOverride", start)}</w:lvlOverride>' if start else ""
    return f'<w:num w:numId="{number}">{setting("abstractNumId", design_number)}{restart}</w:num>'


def numbered(number, depth=0):
    return f"<w:numPr>{setting('ilvl', depth)}{setting('numId', number)}</w:numPr>"


def _runs(runs):
    return "".join(it if it.startswith("<") else run(it) for it in runs)


def _blocks(blocks):
    return "".join(it if it.startswith("<") else paragraph(it) for it in blocks)
