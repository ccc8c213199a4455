import pytest

from stand_ins.documents import odt as o
from stillhouse.importing.readers.office.package import LeftOut
from stillhouse.text.blocks import Heading, ListItem, Page, Paragraph, Table
from tests.importing.reading import document_of

COVERED = "<table:covered-table-cell/>"
OBJECT = '<draw:frame><draw:object xlink:href="./Object 1"/><draw:image/></draw:frame>'


def read(*body, **options):
    return document_of("a.odt", o.odt(*body, **options))


def test_tracked_changes_are_read_as_accepted():
    deleted = f"<text:changed-region><text:deletion>{o.paragraph('30')}</text:deletion></text:changed-region>"

    document = read(
        f"<text:tracked-changes>{deleted}</text:tracked-changes>",
        "Notice is<text:s/><text:change/><text:change-start/>60<text:change-end/>\n days.",
    )

    assert document.blocks == [Paragraph("Notice is 60 days.")]


def test_an_id_that_is_not_valid_does_no_harm():
    assert read('<text:p xml:id="">Hops</text:p>').blocks == [Paragraph("Hops")]


def test_styles_raise_strike_and_hide():
    styles = o.style("Up", 'style:text-position="super 58%"') + o.style("Out", 'style:text-line-through-style="solid"')
    styles += o.style("Gone", 'text:display="none"') + o.style("Heir", "", parent="Gone")

    document = read(
        o.paragraph("10", o.span("Up", 5), o.span("Out", 200), "240", o.span("Heir", "Secret")),
        f'<text:section text:display="none">{o.paragraph("Secret")}</text:section>',
        styles=styles,
    )

    assert document.blocks == [Paragraph("10⁵ ~~200~~ 240")]
    assert document.left_out == [LeftOut.HIDDEN]


def test_lists_and_headings_have_the_numbers_that_are_seen():
    styles = """<text:list-style style:name="L">
      <text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="."/>
      <text:list-level-style-number text:level="2" style:num-format="a" style:num-prefix="(" style:num-suffix=")"/>
    </text:list-style><text:outline-style>
      <text:outline-level-style text:level="1" style:num-format="1" text:start-value="2"/>
      <text:outline-level-style text:level="2" style:num-format="1" text:display-levels="2"/>
    </text:outline-style>"""

    document = read(
        o.heading(1, "Brewing"),
        o.listed(["Mash", "Slowly.", o.listed(["Stir"])], attributes='text:style-name="L"'),
        o.heading(2, "Later"),
        o.listed(["Boil"], attributes='text:style-name="L" text:continue-numbering="true"'),
        o.listed(["Clean"], attributes='text:style-name="L"'),
        styles=styles,
    )

    assert document.blocks == [
        Heading(1, "2 Brewing"),
        ListItem("1.", "Mash"),
        Paragraph("Slowly."),
        ListItem("(a)", "Stir", 1),
        Heading(2, "2.1 Later"),
        ListItem("2.", "Boil"),
        ListItem("1.", "Clean"),
    ]


def test_text_at_the_side_is_read_near_its_place():
    note = f"<text:note-citation>1</text:note-citation><text:note-body>{o.paragraph('Not members.')}</text:note-body>"
    comment = f"<dc:creator>Bo</dc:creator><dc:date>2026-01-01</dc:date>{o.paragraph('Too low?')}"
    pages = "".join(
        f'<style:master-page style:name="{name}"><style:header>{o.paragraph(text)}</style:header></style:master-page>'
        for name, text in [("Standard", "Village hall"), ("Envelope", "Not in use")]
    )

    document = read(
        f"40<text:note>{note}</text:note><office:annotation>{comment}</office:annotation>{o.frame('Shut.')} a day",
        "End",
        pages=pages,
    )

    assert [block.text for block in document.blocks] == [
        "Village hall",
        "40[footnote 1] a day",
        "Shut.",
        "Footnote 1: Not members.",
        "Comment by Bo: Too low?",
        "End",
    ]


def test_merged_and_repeated_cells_keep_their_columns():
    drug = o.cell("Drug", attributes='table:number-rows-spanned="2"')
    dose = o.cell("Dose", attributes='table:number-columns-spanned="2"')
    same = o.cell("5", attributes='table:number-columns-repeated="2"')

    document = read(o.table([drug, dose, COVERED], [COVERED, "Adult", "Child"], ["Belmox", same]))

    assert document.blocks == [Table(["Drug", "Dose / Adult", "Dose / Child"], [["Belmox", "5", "5"]])]


def test_a_form_keeps_its_ticks_and_values():
    controls = '<form:checkbox form:id="a" form:label="Smoker" form:current-state="checked"/>'
    controls += '<form:text form:id="b" form:current-value="Leeds"/>'

    document = read(
        f"<office:forms><form:form>{controls}</form:form></office:forms>",
        o.paragraph('<draw:control draw:control="a"/>from<draw:control draw:control="b"/>'),
    )

    assert document.blocks == [Paragraph("[x] Smoker from Leeds")]


def test_a_formula_is_read_in_its_place():
    formula = "<math><semantics><mi>n</mi><annotation>2 n + 5</annotation></semantics></math>"

    document = read(f"Pay{OBJECT}euros", parts={"Object 1/content.xml": formula})

    assert document.blocks == [Paragraph("Pay 2 n + 5 euros")]
    assert document.left_out == []


@pytest.mark.parametrize(
    ("inner", "said"), [("<document><body><chart/></body></document>", LeftOut.CHARTS), ("<broken", LeftOut.OBJECTS)]
)
def test_any_other_object_is_named(inner, said):
    assert read(f"See{OBJECT}", parts={"Object 1/content.xml": inner}).left_out == [said]


def test_a_presentation_has_pages_titles_and_notes():
    title = o.frame("Stock", attributes='presentation:class="title"')
    slide = f"{o.frame(o.listed(['Hops']))}{title}<presentation:notes>{o.frame('Be brief.')}</presentation:notes>"
    content = o.odt(
        f'<draw:page draw:style-name="Off">{o.frame("Secret")}</draw:page><draw:page>{slide}</draw:page>',
        styles=o.style("Off", 'presentation:visibility="hidden"', family="drawing-page"),
        kind="presentation",
    )

    document = document_of("a.odp", content)

    assert document.blocks == [
        Page(2),
        Heading(1, "Stock"),
        ListItem("-", "Hops"),
        Paragraph("Speaker's notes: Be brief."),
    ]
    assert document.left_out == [LeftOut.HIDDEN_SLIDES]


@pytest.mark.parametrize(
    ("body", "seen"),
    [
        (o.paragraph("a", o.span("Pale", "b"), "c", o.span("Tiny", "d")), "a c"),
        (o.paragraph("a", o.span("Tiny", "麦")), "a麦"),
        (o.paragraph(o.span("Pale", "a"), o.span("Navy", "b"), style="Banner"), "a"),
        (o.table([o.cell(o.paragraph(o.span("Pale", "a")))]), "a"),
        (o.frame(o.paragraph(o.span("Pale", "a"))), "a"),
        (o.frame(attributes='text:anchor-type="page"') + o.paragraph(o.span("Pale", "a")), "a"),
    ],
)
def test_text_is_left_out_only_if_it_certainly_cannot_be_made_out(body, seen):
    styles = o.style("Pale", 'style:color="#FFFFFF"') + o.style("Navy", 'style:color="#000080"')
    styles += o.style("Tiny", 'style:font-size="1pt"') + o.style(
        "Banner", 'style:background-color="#000080"', "paragraph"
    )

    assert read(body, styles=styles).blocks == [Paragraph(seen)]
