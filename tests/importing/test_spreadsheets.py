"""Spreadsheets are read as they are seen."""

import pytest

from stand_ins.documents.sheets import Number, Raw, Sheet, ods, ods_row, ods_table, xlsx
from stillhouse.text.blocks import Heading, Paragraph, Table
from tests.importing.reading import document_of, items_of

PRICES = [["Item", "Price"], ["Flour", 2], ["Salt", 1]]
AS_A_TABLE = Table(["Item", "Price"], [["Flour", "2"], ["Salt", "1"]])


def read(*sheets, **more):
    return document_of("a.xlsx", xlsx(*sheets, **more))


def read_ods(*rows, **more):
    return document_of("a.ods", ods(ods_table(*rows), **more))


@pytest.mark.parametrize(
    ("value", "seen"),
    [
        (3.0, "3"),
        (0.1 + 0.2, "0.3"),
        (Number(0.15, "0%"), "15%"),
        (Number(-0.0725, "0.0%"), "-7.3%"),
        (Number(1234.5, '"£"#,##0.00'), "£1,234.50"),
        (Number(1234.5, "#,##0.00\\ [$€-407]"), "1,234.50 €"),
        (Number(-5, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"??_);_(@_)'), "$(5)"),
        (Number(-5, '0 "kg";[Red]0 "kg"'), "-5 kg"),
        (Number(501, "00000"), "00501"),
        (Number(5550100, "[<=9999999]###-####;(###) ###-####"), "555-0100"),
        (Number(2_460_000, '0.0,,"m"'), "2.5m"),
        (Number(0.5, "#.##"), ".5"),
        (Number(1.75, "# ?/?"), "1 3/4"),
        (Number(12345, "0.00E+00"), "1.23E+04"),
        (Number(7, 'General" days"'), "7 days"),
        (Number(7, "@"), "7"),
        (Number(46085, "dd/mm/yy"), "2026-03-04"),
        (Number(46085.75, "m/d/yyyy h:mm AM/PM"), "2026-03-04 6:00 PM"),
        (Number(46085, "[$-F800]dddd\\,\\ mmmm\\ d"), "Wednesday, March 4"),
        (Number(0.395833333, "hh:mm"), "09:30"),
        (Number(1.5, "[h]:mm"), "36:00"),
        (Number(61.25 / 86400, "mm:ss.00"), "01:01.25"),
        (Number(1e20, "yyyy"), "1E+20"),
        (Raw("<v>1</v>", 't="b"'), "TRUE"),
        (Raw("<f>1/0</f><v>#DIV/0!</v>", 't="e"'), "#DIV/0!"),
        (Raw("<f>1+1</f><v>2</v>"), "2"),
        ("One_x000D_\ntwo", "One\ntwo"),
        (Raw('<is><r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>5</t></r></is>'), "10⁵"),
        (Raw("<is><r><rPr><strike/></rPr><t>200</t></r><r><t>240</t></r></is>"), "~~200~~ 240"),
    ],
)
def test_a_value_is_read_as_it_is_shown(value, seen):
    assert read(Sheet([["What", "Value"], ["It", value]])).blocks[1].rows == [["It", seen]]


def test_dates_may_count_from_1904():
    assert read(Sheet([[Number(1, "d mmm yyyy")]]), from_1904=True).blocks[1] == Paragraph("2 Jan 1904")


def test_each_sheet_that_holds_something_has_a_heading():
    document = read(Sheet(PRICES, "May"), Sheet([], "Empty"), Sheet(PRICES, "June"))
    assert document.blocks == [Heading(1, "May"), AS_A_TABLE, Heading(1, "June"), AS_A_TABLE]
    assert document.left_out == []


def test_a_report_has_its_title_its_two_headers_and_its_note():
    rows = {
        2: {"C": "Sales"},
        4: {"C": "Region", "D": "Shop", "E": "Spring"},
        5: {"E": "Plan", "F": "Sold"},
        6: {"C": "North", "D": "Hull", "E": 4, "F": 5},
        7: {"D": "York", "F": 7},
        12: {"C": "In sacks."},
    }
    blocks = read(Sheet(rows, merged=("C2:F2", "C4:C5", "D4:D5", "E4:F4", "C6:C7"))).blocks
    header = ["Region", "Shop", "Spring / Plan", "Spring / Sold"]
    table = Table(header, [["North", "Hull", "4", "5"], ["North", "York", "", "7"]])
    assert blocks[1:] == [Paragraph("Sales"), table, Paragraph("In sacks.")]


def test_tables_below_and_beside_one_another_stay_apart():
    rows = [
        [*PRICES[0], "", "Mill", "Miles"],
        [*PRICES[1], "", "North", 9],
        PRICES[2],
        [],
        ["Day", "Loaves"],
        ["Mon", 8],
    ]
    others = [Table(["Mill", "Miles"], [["North", "9"]]), Table(["Day", "Loaves"], [["Mon", "8"]])]
    assert read(Sheet(rows)).blocks[1:] == [AS_A_TABLE, *others]


def test_what_is_hidden_is_named_and_not_read():
    rows = [["Item", "SECRET", "Price"], ["Flour", "SECRET", 2], ["SECRET", "", 3], ["Salt", "", 1]]
    document = read(Sheet(rows, hidden_rows=(3,), hidden_column=2), Sheet([["SECRET"]], "SECRET", state="hidden"))
    assert document.blocks[1:] == [AS_A_TABLE]
    assert [it.split(" were")[0] for it in document.left_out] == [
        "Hidden or filtered rows and columns",
        "Hidden sheets",
    ]


def test_a_formula_without_a_result_is_named():
    assert "no saved result" in read(Sheet([["Sum", Raw("<f>1+1</f><v/>")]])).left_out[0]


def test_comments_and_text_boxes_are_read_and_charts_named():
    linked = {
        "comments": '<comment ref="B3"><text><t>Up in June.</t></text></comment>',
        "drawing": "<sp><txBody><p><r><t>Draft</t></r></p></txBody></sp><chart/>",
    }
    document = read(Sheet(PRICES, linked=linked))
    assert document.blocks[2:] == [Paragraph("Comment on Salt, 1: Up in June."), Paragraph("Draft")]
    assert document.left_out[0].startswith("Charts")


def test_the_last_cell_of_a_sheet_costs_no_more_than_any():
    rows = {**dict(enumerate(PRICES, 1)), 9: ["Wide"], 1_048_576: {"XFD": "Far"}}
    blocks = read(Sheet(rows, merged=("A9:XFC1048575",))).blocks
    assert blocks[1:] == [AS_A_TABLE, Paragraph("Wide"), Paragraph("Far")]


def test_an_open_document_is_read_as_it_is_shown():
    styles = '<style:style style:family="text" style:name="up"><style:text-properties style:text-position="super"/>'
    document = read_ods(
        ods_row("Share", "Day", "Area"),
        ods_row(
            Raw("<text:p>15%</text:p>", 'office:value="0.15"'),
            Raw("<text:p>03/04/26</text:p>", 'office:date-value="2026-03-04"'),
            '4<text:s/>m<text:span text:style-name="up">2</text:span>',
        ),
        styles=f"{styles}</style:style>",
    )
    assert document.blocks[1:] == [Table(["Share", "Day", "Area"], [["15%", "2026-03-04", "4 m²"]])]


def test_an_open_document_has_spans_repeats_comments_and_hidden_rows():
    note = "<office:annotation><text:p>Ask.</text:p></office:annotation>"
    document = read_ods(
        ods_row("Day", "Early", "Late", Raw("", 'table:number-columns-repeated="16381"')),
        ods_row(
            Raw("<text:p>Mon</text:p>", 'table:number-rows-spanned="2"'), "Ivy", Raw(f"{note}<text:p>Tom</text:p>")
        ),
        ods_row(Raw(""), Raw("<text:p>Sam</text:p>", 'table:number-columns-repeated="2"')),
        ods_row("SECRET", attributes='table:visibility="filter"'),
        ods_row(Raw("", 'table:number-columns-repeated="16384"'), attributes='table:number-rows-repeated="1048000"'),
    )
    table = Table(["Day", "Early", "Late"], [["Mon", "Ivy", "Tom"], ["Mon", "Sam", "Sam"]])
    assert document.blocks[1:] == [table, Paragraph("Comment on Mon, Tom: Ask.")]
    assert document.left_out[0].startswith("Hidden")


def test_a_text_that_is_repeated_without_end_is_refused():
    cell = Raw("<text:p>x</text:p>", 'table:number-columns-repeated="16384"')
    [refusal] = items_of("a.ods", ods(ods_table(ods_row(cell, attributes='table:number-rows-repeated="1048576"'))))
    assert "split it" in refusal.reason


@pytest.mark.parametrize("content", [b"", b"Item,Price", xlsx(Sheet([[Raw("<v>9</v>", 't="s"')]]))], ids=range(3))
def test_a_damaged_file_is_refused_with_the_fix(content):
    [refusal] = items_of("a.xlsx", content)
    assert "save it again" in refusal.reason
