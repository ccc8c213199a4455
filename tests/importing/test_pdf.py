import random
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from stand_ins.documents.pdf import Report, Sheet, mutated, pdf_of, stream, width_of
from stillhouse.importing.lines import Unreadable
from stillhouse.importing.readers.items import Document
from stillhouse.importing.readers.pdf import limits
from stillhouse.text.blocks import Heading, ListItem, Page, Paragraph, Table
from tests.importing.reading import document_of, items_of

PROSE = ["The mash rests for an hour, and is then", "run off slowly into the copper, where it", "boils with the hops."]


def read(*sheets, **options):
    return document_of("a.pdf", pdf_of(*sheets, **options))


def blocks_on(sheet, **options):
    return read(sheet, **options).blocks[1:]


def texts_on(sheet):
    return [block.text for block in blocks_on(sheet)]


def refusal_of(content):
    [item] = items_of("a.pdf", content)
    return item.reason


def word_by_word(blocks):
    """Nothing on a page tells whether a paragraph ends with a column that ends a sentence."""
    return [it for block in blocks for it in (block.text.split() if isinstance(block, Paragraph) else [block])]


@pytest.mark.parametrize("seed", range(12))
def test_a_random_report_gives_every_visible_word_in_its_place_and_no_hidden_one(seed):
    report = Report(seed)

    assert word_by_word(document_of("a.pdf", report.content).blocks) == word_by_word(report.blocks)


def test_every_row_of_a_long_table_is_under_its_header():
    rows = [[f"Cask {number}", f"{number}.25", f"{number + 300}"] for number in range(30)]
    sheet = Sheet().rows([50, 200, 300], 30, [["Name", "Price", "Left"], *rows])

    assert blocks_on(sheet) == [Table(["Name", "Price", "Left"], rows)]


def test_an_empty_cell_keeps_the_next_figure_in_its_column():
    header, *rows = [["Day", "Spent", "Earned"], ["Monday", "75.00", ""], ["Friday", "", "75.00"]]

    assert blocks_on(Sheet().rows([50, 200, 300], 200, [header, *rows])) == [Table(header, rows)]


def test_figures_that_are_drawn_backwards_are_not_glued():
    sheet = (
        Sheet().rows([50, 200, 300], 200, [["Field", "Oats", "Rye"]]).rows([300, 200, 50], 216, [["9", "31", "Top"]])
    )

    assert blocks_on(sheet) == [Table(["Field", "Oats", "Rye"], [["Top", "31", "9"]])]


def test_figures_that_are_set_apart_by_letter_spacing_are_not_glued():
    sheet = Sheet().rows([50, 150, 250], 200, [["Oats", "Rye", "Malt"]]).text(50, 216, "708", style="95 Tc")

    assert blocks_on(sheet) == [Table(["Oats", "Rye", "Malt"], [["7", "0", "8"]])]


def test_words_are_parted_by_narrow_gaps_where_the_file_has_no_spaces():
    sheet = Sheet().rows([50, 77.2, 94.4], 200, [["Rinse", "the", "kettle"]])

    assert texts_on(sheet) == ["Rinse the kettle"]


def test_widely_spaced_letters_are_one_word():
    assert texts_on(Sheet().text(50, 200, "CELLAR BOOK 1984", style="3 Tc")) == ["CELLAR BOOK 1984"]


@pytest.mark.parametrize(
    ("first", "second", "whole"),
    [
        ("fermen-", "tation", "fermentation"),
        ("low-", "est", "lowest"),
        ("self-", "employed", "self-employed"),
        ("Anglo-", "Saxon", "Anglo-Saxon"),
        ("1990-", "1995", "1990-1995"),
        ("dry-", "hopped, or dry-hopped", "dry-hopped, or dry-hopped"),
        ("pre-", "and post-war", "pre- and post-war"),
    ],
)
def test_a_hyphen_that_ends_a_line_goes_unless_it_is_the_words_own(first, second, whole):
    sheet = Sheet().lines(50, 200, [f"The cellar book says of this that it is {first}", f"{second} and no more."])

    assert texts_on(sheet) == [f"The cellar book says of this that it is {whole} and no more."]


def test_a_word_that_is_broken_between_pages_is_whole_on_the_first():
    blocks = read(Sheet().text(50, 600, "Leave it to fer-"), Sheet().text(50, 200, "ment for a week.")).blocks

    assert blocks == [Page(1), Paragraph("Leave it to ferment"), Page(2), Paragraph("for a week.")]


def test_an_address_keeps_its_lines():
    sheet = Sheet().lines(50, 200, ["Ada Cooper", "4 Maltings Lane", "Ely"])

    assert texts_on(sheet) == ["Ada Cooper\n4 Maltings Lane\nEly"]


def test_columns_of_prose_whose_lines_are_level_are_not_a_table():
    second = ["Once it has cooled the yeast is pitched,", "and the beer is left to work for a week", "in the open vat."]
    sheet = Sheet().rows([50, 300], 200, zip(PROSE, second, strict=True), leading=13)

    assert texts_on(sheet) == [" ".join(PROSE), " ".join(second)]


def test_columns_of_prose_are_not_a_table_because_names_begin_the_same_lines():
    left = [*PROSE[:2], "Ada says that it boils for an hour, and", "Ely is then thick with the smell of it."]
    right = [line.replace("Ada", "Tom").replace("mash", "wort") for line in left]
    sheet = Sheet().rows([50, 300], 200, zip(left, right, strict=True), leading=13)

    assert texts_on(sheet) == [" ".join(left), " ".join(right)]


def test_two_lists_side_by_side_are_read_one_after_the_other():
    left, right = ([f"Rinse the {it} with hot water" for it in its] for its in (["tun", "vat"], ["cask", "jug"]))
    sheet = Sheet().lines(50, 200, [f"• {it}" for it in left]).lines(300, 200, [f"• {it}" for it in right])

    assert blocks_on(sheet) == [ListItem("-", text) for text in left + right]


def test_a_raised_ending_joins_its_own_line_and_not_the_one_above():
    sheet = Sheet().lines(50, 200, ["Rack it on the", "coming May 3"], leading=11).text(110, 206, "rd", 6)

    assert texts_on(sheet) == ["Rack it on the coming May 3rd"]


def test_a_figure_that_is_lowered_far_stays_in_its_word():
    after = 50 + width_of("H")
    sheet = Sheet().text(50, 200, "H").text(after, 205, "2", 8).text(after + width_of("2", 8), 200, "O")

    assert texts_on(sheet) == ["H₂O"]


def test_a_struck_figure_is_parted_from_the_one_that_follows_it():
    assert texts_on(Sheet().text(50, 200, "350410").rule(50, 197, 50 + width_of("350"), 197)) == ["~~350~~ 410"]


def test_a_list_below_a_table_and_to_its_left_is_none_of_its_rows():
    header, *rows = [["Cask", "Price"], *([f"Lot {number}", f"{number}.25"] for number in range(12))]
    sheet = Sheet().rows([250, 350], 200, [header, *rows]).rows([50, 70], 408, [["1", "Rinse"], ["2", "Fill"]])

    assert Table(header, rows) in blocks_on(sheet)


def test_a_row_of_dots_is_no_word():
    assert texts_on(Sheet().text(50, 200, "Mashing ............ 4")) == ["Mashing 4"]


def test_a_cell_of_prose_stays_in_its_row():
    sheet = Sheet().rows([50, 150], 200, [["Step", "What happens"]])
    for y, step in ((220, "First"), (270, "Second"), (320, "Third")):
        sheet.text(50, y, step).lines(150, y, PROSE)

    [table] = blocks_on(sheet)

    assert table.rows == [[step, " ".join(PROSE)] for step in ("First", "Second", "Third")]


def test_a_ruled_cell_that_spans_stands_in_each_of_its_places():
    sheet = Sheet().text(190, 200, "Sacks").rows([55, 155, 255], 220, [["Farm", "Oats", "Rye"], ["Top", "4", "5"]], 20)
    sheet.rows([155, 255], 260, [["6", "7"]])
    for x, y in ((50, 185), (50, 205), (50, 225), (150, 245), (50, 265)):
        sheet.rule(x, y, 350, y)
    for x, y in ((50, 185), (150, 185), (250, 205), (350, 185)):
        sheet.rule(x, y, x, 265)

    assert blocks_on(sheet) == [Table(["Farm", "Sacks / Oats", "Sacks / Rye"], [["Top", "4", "5"], ["Top", "6", "7"]])]


def test_tags_tell_a_tables_rows_where_its_look_does_not():
    sheet = Sheet().tagged_rows([50, 90], 200, [["Malt", "Use"], ["amber", "colour"], ["pale", "base"]])

    assert blocks_on(sheet) == [Table(["Malt", "Use"], [["amber", "colour"], ["pale", "base"]])]


def test_a_last_row_alone_on_its_page_has_the_header():
    first = Sheet().rows([50, 200, 300], 600, [["Day", "Spent", "Earned"], ["Monday", "1.00", "2.00"]])
    second = Sheet().rows([50, 300], 120, [["Friday", "3.00"]])

    assert read(first, second).blocks[-1] == Table(["Day", "Spent", "Earned"], [["Friday", "", "3.00"]])


def test_a_new_table_on_the_next_page_keeps_its_own_header():
    first = Sheet().rows([50, 200], 600, [["Day", "Spent"], ["Monday", "1.00"]])
    second = Sheet().rows([50, 200], 120, [["Malt", "Sacks"], ["Amber", "3"]])

    assert read(first, second).blocks[-1] == Table(["Malt", "Sacks"], [["Amber", "3"]])


def test_a_running_header_is_kept_once_but_one_that_differs_is_kept_each_time():
    sheets = [
        Sheet().text(50, 40, f"Invoice {number}").lines(50, 200, PROSE).text(50, 770, f"Ely Brewery, page {page} of 2")
        for page, number in ((1, 7001), (2, 7002))
    ]

    texts = [block.text for block in read(*sheets).blocks if block.kind == "paragraph" and len(block.text) < 30]

    assert texts == ["Invoice 7001", "Ely Brewery, page 1 of 2", "Invoice 7002"]


def test_headings_are_known_by_size_by_bookmark_and_by_tag():
    sheet = Sheet().text(50, 150, "Brewing", 20).text(50, 200, "Mashing", 14).lines(50, 230, PROSE)
    sheet.text(50, 300, "Boiling").text(50, 340, "Cooling", tag="H3")

    headings = [block for block in blocks_on(sheet, bookmarks=["Boiling"]) if block.kind == "heading"]

    assert headings == [Heading(1, "Brewing"), Heading(2, "Mashing"), Heading(1, "Boiling"), Heading(3, "Cooling")]


def test_a_bullet_may_be_a_shape():
    sheet = Sheet().fill(50, 195, 4, 4, 0).fill(50, 208, 4, 4, 0).lines(62, 200, ["Oats", "Rye"])

    assert blocks_on(sheet) == [ListItem("-", "Oats"), ListItem("-", "Rye")]


def test_a_forms_answers_stand_beside_their_labels():
    sheet = Sheet().text(50, 200, "Licence:").answer(150, 200, "LX-20417")
    sheet.text(50, 230, "Organic").answer(150, 230, True).text(50, 260, "Export").answer(150, 260, False)
    sheet.text(50, 290, "Size:").annotate(150, 290, "/Subtype/Widget/T(size)/FT/Ch/Opt[[(p)(Pin)][(f)(Firkin)]]/V(f)")
    sheet.text(50, 320, "Secret:").annotate(150, 320, "/Subtype/Widget/T(secret)/FT/Tx/Ff 8192/V(HIDDEN)")

    assert texts_on(sheet) == ["Licence: LX-20417", "Organic [x]", "Export [ ]", "Size: Firkin", "Secret:"]


def test_what_was_typed_on_a_page_is_read_where_it_stands():
    sheet = Sheet().text(50, 200, "Signed by").annotate(110, 200, "/Subtype/FreeText/Contents(Ada Cooper)")

    assert texts_on(sheet) == ["Signed by Ada Cooper"]


def test_a_price_that_is_crossed_out_is_marked():
    assert texts_on(Sheet().text(50, 200, "Now 200 240").rule(70, 197, 85, 197)) == ["Now ~~200~~ 240"]


def test_a_figure_that_was_painted_over_gives_way_to_the_one_on_top():
    document = read(Sheet().text(50, 200, "Rent").text(80, 200, "850").fill(78, 188, 30, 16, 1).text(80, 200, "1,900"))

    assert document.blocks[1:] == [Paragraph("Rent 1,900")]
    assert document.left_out == ["Text that cannot be seen on page 1 was left out."]


def test_white_text_on_a_dark_ground_is_read():
    assert texts_on(Sheet().fill(40, 180, 200, 30, 0).text(50, 200, "Stout", style="1 g")) == ["Stout"]


def test_a_figure_keeps_its_order_in_text_that_runs_from_the_right():
    assert texts_on(Sheet().text(50, 200, "והד 1,250 גבא")) == ["אבג 1,250 דהו"]


def test_japanese_that_runs_down_the_page_is_read_from_the_right():
    sheet = Sheet().lines(300, 200, "日本語価格", leading=10).lines(285, 200, "東京会議", leading=10)

    assert texts_on(sheet) == ["日本語価格東京会議"]


def test_a_scans_ocr_layer_is_read():
    document = read(Sheet().scan().text(50, 200, "Dear Ada", style="3 Tr"))

    assert document.blocks[1:] == [Paragraph("Dear Ada")]
    assert document.left_out == []


def test_the_ocr_layer_of_a_small_scan_is_read():
    sheet = Sheet(strokes=["q 200 0 0 100 40 550 cm /Scan Do Q"]).text(50, 200, "Paid", style="3 Tr")

    assert texts_on(sheet.text(50, 400, "HIDDEN", style="3 Tr")) == ["Paid"]


def test_a_page_that_is_a_picture_is_named_even_with_a_typed_footer():
    typed, scan = Sheet().lines(50, 200, PROSE), Sheet().scan()

    document = read(Sheet().scan().text(50, 780, "Received by post"), typed, Sheet(), scan, scan, scan)

    assert document.blocks[1] == Paragraph("Received by post")
    assert document.left_out == [
        "The picture that fills pages 1 and 4 to 6 was not read. If it shows text, run the file through OCR."
    ]


def test_a_page_whose_font_names_no_letters_is_named():
    document = read(Sheet().lines(50, 200, PROSE), Sheet().text(50, 200, "#$% &KL", font="Unmapped"))

    assert document.blocks[-1] == Page(2)
    assert "A font on page 2 does not say which letters" in document.left_out[0]


@pytest.mark.parametrize(
    ("content", "fix"),
    [
        (pdf_of(Sheet().scan(), Sheet().scan()), "is probably a scan; run it through OCR"),
        (pdf_of(Sheet().text(50, 200, "#$% &KL", font="Unmapped")), "so they were not read. Run the file through OCR"),
        (b"%PDF-1.7 and no more", "cannot be read as a PDF; print it"),
        (
            pdf_of(Sheet()).replace(b"/Root", b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(x)/U(y)>>/Root"),
            "has a password; save a copy",
        ),
    ],
    ids=["scan", "font", "torn", "password"],
)
def test_a_file_with_nothing_to_read_is_refused_with_the_fix(content, fix):
    assert fix in refusal_of(content)


def test_a_damaged_page_is_named_and_the_others_are_read():
    content = pdf_of(*[Sheet().text(50, 200, "Hops")] * 2).replace(b"/Rotate 0", b"/CropBox[900 900 999 999]", 1)

    document = document_of("a.pdf", content)

    assert document.blocks == [Page(1), Page(2), Paragraph("Hops")]
    assert document.left_out == ["Damage kept page 1 from being read. Print the file to a new PDF."]


def test_threads_may_read_at_once():
    content = Report(0, pages=1).content
    alone = document_of("a.pdf", content)

    with ThreadPoolExecutor(4) as pool:
        assert all(it == alone for it in pool.map(document_of, ["a.pdf"] * 8, [content] * 8))


def test_a_damaged_file_is_read_or_refused():
    chance = random.Random(0)
    contents = [Report(seed, pages=1).content for seed in range(5)]

    outcomes = [item for _ in range(50) for item in items_of("a.pdf", mutated(chance.choice(contents), chance))]

    assert {type(item) for item in outcomes} == {Document, Unreadable}
    assert all("; " in item.reason for item in outcomes if isinstance(item, Unreadable))  # A cause, and then a fix.


CAPPED = """
import resource, sys
from pathlib import Path
from tests.importing.reading import items_of
import numpy  # Its threads reserve room by the number of cores.
used = int(Path('/proc/self/statm').read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 1_000_000_000,) * 2)
for path in sys.argv[1:]:
    [item] = items_of("a.pdf", Path(path).read_bytes())
    print(getattr(item, "reason", "read"))
"""


def drawing(*strokes, forms=()):
    return pdf_of(Sheet(strokes=list(strokes)).text(50, 200, "Hops"), forms=forms)


def letters(count):
    lines = (f"BT /F 2 Tf 20 {20 + 3 * at} Td ({'malt ' * 100}) Tj ET" for at in range(count // 500))
    return drawing(*lines)


def bomb():
    """Of 2 GB. Deflate can repeat a block, so it need not be packed from the whole."""
    packer = zlib.compressobj()
    first, again = (packer.compress(bytes(1_000_000)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    packed = stream(first + again * 2000).replace("[/FlateDecode]", "[/FlateDecode/FlateDecode]")
    return drawing("/X0 Do", forms=[""]).replace(
        stream("", "/Subtype/Form/BBox[0 0 600 800]").encode("latin-1"), packed.encode("latin-1")
    )


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux keeps to the cap.")
def test_files_at_and_past_the_limits_are_read_or_refused_within_a_cap_on_memory(tmp_path):
    blank = [Sheet()] * (limits.MAX_PAGES - 1)
    hops = Sheet().text(50, 200, "Hops")
    cases = [
        (pdf_of(hops, *blank), "read"),
        (pdf_of(hops, hops, *blank), "over 5,000 pages"),
        (bomb(), "unpacks to far more"),
        (letters(limits.MAX_PAGE_CHARACTERS - 1000), "read"),
        (letters(limits.MAX_PAGE_CHARACTERS + 1000), "characters"),
        (drawing("BT /F 2 Tf", f"({'ab' * 497})Tj " * (limits.MAX_DRAWING_BYTES // 8000), "ET"), "characters"),
        (
            drawing(*(f"99 {at / 2} m 590 {at / 2} l {99 + at / 2} 9 m {99 + at / 2} 790 l S" for at in range(980))),
            "read",
        ),
        (drawing("0 0 m ", "9 0 l 0 9 l " * (limits.MAX_SHAPES * 5 // 2), "S"), "shapes"),
        (drawing("q Q " * (limits.MAX_DRAWING_BYTES // 4)), "bytes of drawing"),
        (drawing("/X0 Do", forms=[f"/X{at + 1} Do" for at in range(200)]), "read"),
        (drawing("/X0 Do", forms=["/X0 Do"]), "read"),
        (drawing("/X0 Do", forms=[*(f"/X{at + 1} Do " * 10 for at in range(9)), "0 0 1 1 re f"]), "bytes of drawing"),
    ]
    paths = [tmp_path / f"{at}.pdf" for at in range(len(cases))]
    for path, (content, _) in zip(paths, cases, strict=True):
        path.write_bytes(content)

    run = subprocess.run(
        [sys.executable, "-c", CAPPED, *paths], cwd=Path(__file__).parents[2], capture_output=True, text=True
    )

    assert run.returncode == 0, run.stdout + run.stderr
    for outcome, (_, expected) in zip(run.stdout.splitlines(), cases, strict=True):
        assert expected in outcome
