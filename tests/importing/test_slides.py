from stand_ins.documents import slides as s
from stand_ins.documents.slides import Slide
from stillhouse.importing.readers.office.package import LeftOut
from stillhouse.text.blocks import Heading, ListItem, Page, Paragraph, Table
from tests.importing.reading import document_of


def read(*slides, **options):
    return document_of("a.pptx", s.pptx(*slides, **options))


def test_each_slide_is_a_page_that_begins_with_its_title_and_ends_with_its_notes():
    points = s.shape("Hops", s.paragraph("Dried", depth=1), s.paragraph("Aside", bullet="<a:buNone/>"), role="body")

    document = read(
        Slide(points + s.shape("Stock", role="title") + s.shape("1", role="sldNum"), notes="Mention the damp."),
        Slide(f"<p:grpSp>{s.shape('Left')}<p:grpSp>{s.shape('Right')}</p:grpSp></p:grpSp>"),
    )

    assert document.blocks == [
        Page(1),
        Heading(1, "Stock"),
        ListItem("-", "Hops"),
        ListItem("-", "Dried", 1),
        Paragraph("Aside"),
        Paragraph("Speaker's notes: Mention the damp."),
        Page(2),
        Paragraph("Left"),
        Paragraph("Right"),
    ]
    assert document.left_out == []


def test_numbers_go_on_past_deeper_points_and_restart_after_plain_text():
    figure, letter = '<a:buAutoNum type="arabicPeriod" startAt="3"/>', '<a:buAutoNum type="alphaLcParenR"/>'
    points = [(0, figure), (1, letter), (1, letter), (0, figure), (1, letter), (0, ""), (0, figure)]

    document = read(Slide(s.shape(*(s.paragraph("Step", depth=depth, bullet=it) for depth, it in points))))

    assert [it.marker for it in document.blocks if isinstance(it, ListItem)] == ["3.", "a)", "b)", "4.", "a)", "3."]


def test_a_merged_cell_stands_in_each_of_its_places():
    table = s.table(
        [s.cell("Drug", 'rowSpan="2"'), s.cell("Dose", 'gridSpan="2"'), s.cell("Covered", 'hMerge="1"')],
        [s.cell("Covered", 'vMerge="1"'), "Adult", "Child"],
        ["Belmox", "20", "5"],
    )

    assert read(Slide(table)).blocks[1:] == [Table(["Drug", "Dose / Adult", "Dose / Child"], [["Belmox", "20", "5"]])]


def test_raised_and_struck_figures_stay_apart():
    line = s.paragraph("10", s.run(5, 'baseline="30000"'), s.run(200, 'strike="sngStrike"'), "240")

    assert read(Slide(s.shape(line))).blocks[1:] == [Paragraph("10⁵ ~~200~~ 240")]


def test_what_is_on_every_slide_is_read_once():
    slide = Slide(s.shape("Spring fair", role="ftr"))

    document = read(slide, slide, on_the_master=s.shape("Draft") + s.shape("Click to add a title", role="title"))

    assert document.blocks == [Page(1), Paragraph("Spring fair"), Paragraph("Draft"), Page(2)]


def test_what_is_hidden_or_not_text_is_named():
    document = read(
        Slide(s.shape("Secret"), is_shown=False),
        Slide(s.shape("Secret", attributes='hidden="1"') + s.frame("<c:chart/>") + "<p:pic><a:blip/></p:pic>"),
    )

    assert document.blocks == [Page(2)]
    assert document.left_out == [LeftOut.PICTURES, LeftOut.CHARTS, LeftOut.HIDDEN, LeftOut.HIDDEN_SLIDES]


def test_text_is_left_out_only_if_it_certainly_cannot_be_made_out():
    shape = s.shape(s.paragraph("Hops", s.run("Pale", look=s.fill("FFFFFF")), s.run("Tiny", 'sz="100"')))

    document = read(
        Slide(shape, background="FFFFFF"),
        Slide(shape, background="000080"),
        Slide("<p:pic/>" + shape, background="FFFFFF"),
        Slide(f"<p:sp><p:spPr>{s.fill('000080')}</p:spPr></p:sp>{shape}", background="FFFFFF"),
        Slide(shape),
    )

    assert [it.text for it in document.blocks[1::2]] == ["Hops", *["HopsPale"] * 4]
    assert document.left_out == [LeftOut.HIDDEN]
