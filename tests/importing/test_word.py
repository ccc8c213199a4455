import pytest

from stand_ins.documents import word as w
from stand_ins.documents.office import unzipped, zipped
from stand_ins.documents.random_word import random_docx
from stillhouse.importing.readers.office.package import LeftOut
from stillhouse.text.blocks import Heading, ListItem, Paragraph, Table
from tests.importing.reading import document_of

DELETED_END = f"<w:rPr><w:del {w.CHANGE}/></w:rPr>"
CLAUSES = w.design(1, ("decimal", "%1."), ("lowerLetter", "(%2)"), ("lowerRoman", "%1.%2.%3"))


def read(*body, **parts):
    return document_of("a.docx", w.docx(*body, **parts))


def texts(*body, **parts):
    return [block.text for block in read(*body, **parts).blocks]


def markers(numbering, *items):
    body = [w.paragraph("Item", properties=w.numbered(*it)) for it in items]
    return [block.marker for block in read(*body, numbering=numbering).blocks]


def words_of(block):
    match block:
        case Table():
            text = " ".join(cell for row in (block.header, *block.rows) for cell in row)
            return text.replace(" | ", " ").split()
        case ListItem():
            return [block.marker, *block.text.split()]
    return block.text.split()


@pytest.mark.parametrize("seed", range(40))
def test_a_random_document_gives_every_visible_word_in_order_and_no_hidden_one(seed):
    content, seen = random_docx(seed)

    blocks = document_of("a.docx", content).blocks

    assert [word for block in blocks for word in words_of(block)] == seen


def test_tracked_changes_are_read_as_accepted():
    assert texts(
        w.paragraph("Notice is ", w.changed("del", "30"), w.changed("ins", "60"), " days."),
        w.paragraph("The lodger may ", w.changed("ins", "not "), "sublet."),
    ) == ["Notice is 60 days.", "The lodger may not sublet."]


def test_a_paragraph_whose_end_is_deleted_runs_on_and_takes_no_number():
    document = read(
        w.paragraph("Pay ", properties=w.numbered(1) + DELETED_END),
        w.paragraph("monthly.", properties=w.numbered(1)),
        numbering=CLAUSES + w.list_of(1, 1),
    )

    assert document.blocks == [ListItem("1.", "Pay monthly.")]


def test_a_section_break_takes_no_number():
    body = [w.paragraph(properties=w.numbered(1) + "<w:sectPr/>"), w.paragraph("Pay", properties=w.numbered(1))]

    assert read(*body, numbering=CLAUSES + w.list_of(1, 1)).blocks == [ListItem("1.", "Pay")]


def test_controls_keep_their_values_their_ticks_and_their_columns():
    document = read(
        w.paragraph("Allergy: ", w.control(w.run("penicillin"))),
        w.paragraph(w.check_box(True), "Smoker", w.old_check_box(False), "Diabetic"),
        w.table(["Drug", "Morning", "Evening"], ["Belmox", w.control(w.cell("5 mg")), "20 mg"]),
        w.paragraph("Born in ", f"<w:smartTag>{w.run('Leeds')}</w:smartTag>"),
    )

    assert document.blocks == [
        Paragraph("Allergy: penicillin"),
        Paragraph("[x] Smoker [ ] Diabetic"),
        Table(["Drug", "Morning", "Evening"], [["Belmox", "5 mg", "20 mg"]]),
        Paragraph("Born in Leeds"),
    ]


def test_text_at_the_side_is_read_once_and_near_its_place():
    document = read(
        w.paragraph("The fee is 40.", w.cite("comment", 0), w.cite("footnote", 7), w.text_box("Shut on Mondays.")),
        w.paragraph(properties=f"<w:sectPr>{w.margin('header', 'header2')}</w:sectPr>"),
        w.table(["Room", "Rates"], ["Hall", w.cell(w.table(["Evening", "75"]), "")]),
        w.paragraph("Late: ", w.math("oMath", "2n+5")),
        section=w.margin("header", "header1") + w.margin("footer", "footer1"),
        header1=w.paragraph("Village hall"),
        header2=w.paragraph("Village hall"),
        footer1=w.paragraph(w.field("PAGE", "2")) + w.paragraph("Valid to May"),
        comments=w.note("comment", 0, "Too low?", author="Bo"),
        footnotes=w.note("footnote", 7, "Not for members.") + w.note("footnote", 8, "No longer cited."),
    )

    assert document.blocks == [
        Paragraph("Village hall"),
        Paragraph("The fee is 40.[footnote 1]"),
        Paragraph("Shut on Mondays."),
        Paragraph("Comment by Bo: Too low?"),
        Paragraph("Footnote 1: Not for members."),
        Table(["Room", "Rates"], [["Hall", "Evening | 75"]]),
        Paragraph("Late: 2n+5"),
        Paragraph("Valid to May"),
    ]
    assert document.left_out == []
    assert document.authors == []


@pytest.mark.parametrize("name", ["a.docx", "a.docm", "a.dotx"])
def test_the_strict_form_is_read(name):
    usual, strict = b"schemas.openxmlformats.org/%b/2006", b"purl.oclc.org/ooxml/%b"
    parts = unzipped(w.docx("The gate code is 4471."))
    for kind in (b"wordprocessingml", b"officeDocument"):
        parts = {path: xml.replace(usual % kind, strict % kind) for path, xml in parts.items()}

    assert document_of(name, zipped(parts)).blocks == [Paragraph("The gate code is 4471.")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_part_may_begin_with_a_byte_order_mark(encoding):
    parts = {path: xml.decode().encode(encoding) for path, xml in unzipped(w.docx("Öl")).items()}

    assert document_of("a.docx", zipped(parts)).blocks == [Paragraph("Öl")]


@pytest.mark.parametrize(
    ("runs", "seen"),
    [
        (["10", w.run(5, w.SUPERSCRIPT)], "10⁵"),
        (["1", w.run("s", w.SUPERSCRIPT), w.run("t", w.SUPERSCRIPT)], "1st"),
        ([w.run(2, "<w:strike/>"), w.run("00", "<w:dstrike/>"), "240"], "~~200~~ 240"),
        ([w.run("kept", w.setting("strike", "false"))], "kept"),
        (["50 ", w.run("m", '<w:rFonts w:ascii="Symbol"/>'), "g"], "50 μg"),
        ([w.symbol("Symbol", "F0A3"), w.symbol("Symbol", "F0B1"), w.symbol("Wingdings", "F0FE")], "≤± [x]"),
        (["a", "<w:r><w:br/><w:t>b</w:t><w:noBreakHyphen/><w:t>c</w:t><w:softHyphen/></w:r>", "d"], "a\nb-cd"),
        ([w.field("SET rate 4", "4"), "Rate"], "Rate"),
        ([w.math("oMath", "2", w.math("f", num="1", den="n+1"))], "2 1/(n+1)"),
        ([w.math("oMath", w.math("rad", deg="3", e=w.math("d", e="a+b")))], "³√((a+b))"),
        (
            [w.math("oMath", w.math("nary", '<m:naryPr><m:chr m:val="∑"/></m:naryPr>', sub="0", sup="n", e="k"))],
            "∑₀ⁿ k",
        ),
    ],
)
def test_a_line_reads_as_it_looks(runs, seen):
    assert texts(w.paragraph(*runs)) == [seen]


def test_lists_of_one_design_count_on_unless_they_restart():
    numbering = CLAUSES + w.list_of(1, 1) + w.list_of(1, 2) + w.list_of(1, 3, start=7)

    seen = markers(numbering, (1, 0), (1, 1), (1, 1), (1, 2), (2, 0), (2, 1), (3, 0), (3, 0))

    assert seen == ["1.", "(a)", "(b)", "1.b.i", "2.", "(a)", "7.", "8."]


def test_a_level_may_show_figures_only_and_never_restart():
    design = w.design(1, ("upperRoman", "Part %1"), ("decimal", "%1.%2", "<w:isLgl/>", w.setting("lvlRestart", 0)))

    assert markers(design + w.list_of(1, 1), (1, 0), (1, 1), (1, 0), (1, 1)) == ["Part I", "1.1", "Part II", "2.2"]


@pytest.mark.parametrize(
    ("digits", "count", "seen"),
    [("upperLetter", 28, "BB"), ("lowerRoman", 49, "xlix"), ("russianLower", 3, "в"), ("chineseCounting", 12, "十二")],
)
def test_a_count_is_written_in_its_own_digits(digits, count, seen):
    assert markers(w.design(1, (digits, "%1")) + w.list_of(1, 1, start=count), (1, 0)) == [seen]


def test_a_list_may_take_its_design_from_a_list_style():
    real = w.design(1, ("upperLetter", "%1)"), more=w.setting("styleLink", "Clauses"))
    numbering = real + w.design(2, more=w.setting("numStyleLink", "Clauses")) + w.list_of(1, 1) + w.list_of(2, 2)

    assert markers(numbering, (2, 0), (1, 0)) == ["A)", "B)"]


def test_headings_are_known_by_their_outline_level_in_any_language():
    clause = "The lodger pays. " * 20
    document = read(
        w.paragraph("Huur", style="Titel"),
        w.paragraph("Kamer", style="Eigen"),
        w.paragraph("Inhoud", style="Eigen", properties=w.numbered(0) + w.setting("outlineLvl", 9)),
        w.paragraph(clause, style="Eigen"),
        styles=w.style("Titel", name="Title")
        + w.style("Hoofdstuk", based_on="Eigen", properties=w.numbered(1) + w.setting("outlineLvl", 1))
        + w.style("Eigen", based_on="Hoofdstuk"),
        numbering=CLAUSES + w.list_of(1, 1),
    )

    assert document.title == "Huur"
    assert document.blocks == [
        Heading(1, "Huur"),
        Heading(2, "1. Kamer"),
        Paragraph("Inhoud"),
        ListItem("2.", clause.strip()),
    ]


@pytest.mark.parametrize("corner", [("", ""), ("restart", "continue")])
def test_a_value_under_two_headers_has_both(corner):
    table = w.table(
        [w.cell("Drug", merge=corner[0]), w.cell("Dose", columns=2)],
        [w.cell(merge=corner[1]), "Adult", "Child"],
        ["Belmox", "20 mg", "5 mg"],
    )

    assert read(table).blocks == [Table(["Drug", "Dose / Adult", "Dose / Child"], [["Belmox", "20 mg", "5 mg"]])]


def test_borders_that_are_a_hair_apart_make_no_column():
    table = w.table([w.cell("Malt", columns=2), "Sacks"], ["Amber", w.cell("4", columns=2)])

    assert read(table).blocks == [Table(["Malt", "Sacks"], [["Amber", "4"]])]


def test_a_row_that_starts_late_keeps_its_columns():
    table = w.table(["Malt", "Sacks"], w.row("4", properties=w.setting("gridBefore", 1)))

    assert read(table).blocks == [Table(["Malt", "Sacks"], [["", "4"]])]


def test_a_table_whose_rows_are_all_marked_as_headers_still_has_rows():
    rows = [["Malt", "Sacks"], ["Amber", "4"], ["Pale", "9"]]

    table = w.table(*(w.row(*it, properties="<w:tblHeader/>") for it in rows))

    assert read(table).blocks == [Table(rows[0], rows[1:])]


def test_a_table_of_one_column_is_only_a_frame():
    inside = w.cell(w.paragraph("Stock", properties=w.setting("outlineLvl", 0)), w.table(["a", "b"], ["1", "2"]), "")

    assert read(w.table([inside])).blocks == [Heading(1, "Stock"), Table(["a", "b"], [["1", "2"]])]


def test_smart_art_is_read_as_its_outline():
    names = {"c": "Cellar", "b": "Brewer", "a": "Owner"}
    points = "".join(
        f'<dgm:pt modelId="{key}"><dgm:t><a:p><a:r><a:t>{name}</a:t></a:r></a:p></dgm:t></dgm:pt>'
        for key, name in names.items()
    )
    ties = "".join(f'<dgm:cxn srcId="{it[0]}" destId="{it[1]}" srcOrd="{it[2]}"/>' for it in ("ac1", "ab0", "da0"))
    art = w.drawing('<dgm:relIds r:dm="diagramData.xml"/>')

    document = read(w.paragraph(f"<w:r>{art}</w:r>"), diagramData=f'{points}<dgm:pt modelId="d" type="doc"/>{ties}')

    assert document.blocks == [ListItem("-", "Owner"), ListItem("-", "Brewer", 1), ListItem("-", "Cellar", 1)]


@pytest.mark.parametrize(
    ("runs", "said"),
    [
        (f"<w:r>{w.drawing('<a:blip/>')}</w:r>", LeftOut.PICTURES),
        (f"<w:r>{w.drawing('<c:chart/>')}</w:r>", LeftOut.CHARTS),
        ("<w:r><w:object><o:OLEObject/></w:object></w:r>", LeftOut.OBJECTS),
        (w.run("Secret", "<w:vanish/>"), LeftOut.HIDDEN),
        (w.text_box("Secret", attributes='hidden="1"'), LeftOut.HIDDEN),
        (w.field("LISTNUM"), LeftOut.FIELDS),
        ('<w:r><w:fldChar w:fldCharType="begin"/></w:r>', LeftOut.FIELDS),
    ],
    ids=range(7),
)
def test_what_is_not_read_is_named(runs, said):
    document = read(w.paragraph("Seen", runs))

    assert document.blocks == [Paragraph("Seen")]
    assert document.left_out == [said]


def test_an_unknown_symbol_keeps_its_place_and_is_named():
    document = read(w.paragraph("1", w.symbol("Wingdings", "F021"), "2"))

    assert document.blocks == [Paragraph("1\ufffd2")]
    assert document.left_out == [LeftOut.SYMBOLS]


PALE = w.run("Pale", w.WHITE)


def test_text_of_its_backgrounds_colour_or_of_one_point_is_left_out():
    document = read(
        w.paragraph("Pay", PALE, "ten", w.run(" ", w.WHITE), "pounds", w.run("Tiny", w.setting("sz", 2))),
        w.table(w.row(w.cell(w.paragraph(w.run("Navy", w.setting("color", "000080"))), fill="000080"))),
    )

    assert document.blocks == [Paragraph("Pay ten pounds")]
    assert document.left_out == [LeftOut.HIDDEN]


@pytest.mark.parametrize(
    "body",
    [
        w.paragraph(PALE, properties=w.shading("000080")),
        w.paragraph(PALE, style="Banner"),
        w.paragraph(w.run("Pale", w.WHITE + w.setting("highlight", "black"))),
        w.paragraph(w.run("Pale", w.setting("sz", 3))),
        w.table(w.row(w.cell(w.paragraph(PALE), fill="000080"))),
        w.table(w.row(w.cell(w.paragraph(PALE)))),
        w.paragraph(w.text_box(w.paragraph(PALE))),
        w.paragraph(w.text_box("Pale").replace("<w:r>", f"<w:r><w:rPr>{w.WHITE}</w:rPr>", 1)),
        w.paragraph("<w:r><w:drawing><wp:anchor/></w:drawing></w:r>", PALE),
        '<w:background w:color="000000"/>' + w.paragraph(PALE),
    ],
)
def test_white_text_that_may_have_something_behind_it_is_read(body):
    assert texts(body, styles=w.style("Banner", properties=w.shading("000080"), look=w.shading("auto"))) == ["Pale"]


def test_a_style_without_an_id_holds_for_no_text():
    assert texts("Hops", styles=f"<w:style><w:rPr>{w.setting('sz', 2)}</w:rPr></w:style>") == ["Hops"]
