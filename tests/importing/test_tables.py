"""CSV files, and the cells of any format, as tables."""

import csv
import io
import random

import pytest

from stillhouse.importing.readers import grid, table
from stillhouse.importing.readers.grid import Cell, tabled
from stillhouse.text.blocks import Paragraph, Table
from tests.importing.reading import document_of, items_of

STOCK = "Item,Count,Shelf\nFlour,12,Top\nSalt,3,Low\n"
AS_A_TABLE = Table(["Item", "Count", "Shelf"], [["Flour", "12", "Top"], ["Salt", "3", "Low"]])


def blocks_of(text, name="a.csv"):
    return document_of(name, text.encode()).blocks


def table_of(*rows):
    header, *body = (row.split("|") if row else [] for row in rows)
    return Table(header, body)


@pytest.mark.parametrize(
    "saved",
    [
        STOCK.encode(),
        STOCK.replace("\n", "\r\n").encode("utf-8-sig"),
        STOCK.replace("\n", "\r").replace(",", "\t").encode("utf-16"),
        STOCK.replace(",", "|").encode(),
        STOCK.replace(",", " , ").encode(),
        ("sep=;\n" + STOCK.replace(",", ";")).encode(),
        STOCK.replace("\n", "\n,,\n\n").encode(),
        ("," + STOCK.replace("\n", ",,\n,")).encode(),
        STOCK.encode() + b"\x1a",
        STOCK.replace("Salt", "Salt\0").encode(),
        f"```\n{STOCK}```\n".encode(),
    ],
    ids=range(11),
)
def test_a_plain_table_reads_the_same_however_it_was_saved(saved):
    assert document_of("a.csv", saved).blocks == [AS_A_TABLE]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("Net;Tax\n1,5;0,25\n2,5;0,75", ["Net|Tax", "1,5|0,25", "2,5|0,75"]),
        ("1,5;0,25\n2,5;0,75", ["", "1,5|0,25", "2,5|0,75"]),
        ("Net\n1,5\n2,25", ["Net", "1,5", "2,25"]),
        ("Name\nMoss, Ivy\nReed, Tom", ["Name", "Moss, Ivy", "Reed, Tom"]),
        ("Name,Tags\nIvy,a;b;c\nTom,d;e;f", ["Name|Tags", "Ivy|a;b;c", "Tom|d;e;f"]),
        ("Flour,12\nSalt,3", ["", "Flour|12", "Salt|3"]),
        ("Item,2024,2025\nRent,900,950\nGas,80,95", ["Item|2024|2025", "Rent|900|950", "Gas|80|95"]),
        ("A,B,C\nx,1\ny,2,z,more\nw", ["A|B|C", "x|1", "y|2|z|more", "w"]),
        ('Pipe,Size\n"Long,12\nShort,3" wide\nBent,"a\nb"', ["Pipe|Size", '"Long|12', 'Short|3" wide', "Bent|a\nb"]),
        ('Who,Said\nIvy,"No" she said\n"Reed, Tom" ,Yes', ["Who|Said", 'Ivy|"No" she said', "Reed, Tom|Yes"]),
        (
            ",2024,,2025,\nShop,In,Out,In,Out\nA,1,2,3,4",
            ["Shop|2024 / In|2024 / Out|2025 / In|2025 / Out", "A|1|2|3|4"],
        ),
        ("Fish,Length,Weight\n,cm,kg\nPike,80,4", ["Fish|Length / cm|Weight / kg", "Pike|80|4"]),
        ("Who,Mon,Tue\nIvy,away,away\nTom,8,7", ["Who|Mon|Tue", "Ivy|away|away", "Tom|8|7"]),
        ("Item,Cost\nRent,900\n\nExtras\nTea,4\n\n,904", ["Item|Cost", "Rent|900", "Extras", "Tea|4", "|904"]),
    ],
)
def test_every_cell_keeps_its_place(text, rows):
    assert blocks_of(text) == [table_of(*rows)]


def test_titles_and_notes_are_paragraphs():
    blocks = blocks_of(f"Stock,,\nCounted,2 May 2026\n{STOCK}\nSource: the cellar book,,\n")
    titles = [Paragraph("Stock"), Paragraph("Counted 2 May 2026")]
    assert blocks == [*titles, AS_A_TABLE, Paragraph("Source: the cellar book")]


def test_a_second_table_has_its_own_header():
    blocks = blocks_of(f"{STOCK}\nOrders\nMill,Sacks\nNorth,4\n")
    assert blocks == [AS_A_TABLE, Paragraph("Orders"), table_of("Mill|Sacks", "North|4")]


def test_a_table_may_have_5001_columns():
    header = [f"c{at}" for at in range(5001)]
    row = list(map(str, range(5001)))
    assert blocks_of(f"{','.join(header)}\n{','.join(row)}") == [Table(header, [row])]


@pytest.mark.parametrize("seed", range(40))
def test_what_the_csv_module_writes_comes_back(seed):
    rng = random.Random(seed)
    values = ["", "1,5", "2.50", "a; b", "c, d", 'six "inch"', "two\nlines", "x|y", "-3%", "2026-05-02", "Zoë"]
    header = [f"Column {letter}" for letter in "ABCDEF"[: rng.randint(2, 6)]]
    rows = [[f"Row {at}", *rng.choices(values, k=len(header) - 1)] for at in range(rng.randint(1, 30))]
    text = io.StringIO()
    csv.writer(text, delimiter=rng.choice(",;\t|"), quoting=rng.randrange(2)).writerows([header, *rows])
    assert blocks_of(text.getvalue()) == [Table(header, rows)]


@pytest.mark.parametrize(
    "text",
    [
        "Rank,Name,Time,Notes\n1,Ivy,10.5,Record\n2,Tom,10.9,Fell",
        "Title,Author,Comment\nTides,Ivy Moss,I liked it",
        "Model,Body,Price\nWren,Saloon,9000",
        "id,text\n1,\n2,Hello\n3,",
        "text,date\nHello,01/02/2026",
    ],
)
def test_a_column_of_text_does_not_make_a_list_of_records(text):
    header, *rows = csv.reader(io.StringIO(text))
    document = document_of("a.csv", text.encode())
    assert document.blocks == [Table(header, rows)]
    assert document.authors == []


def test_a_table_of_what_people_said_names_them():
    assert document_of("a.csv", b"author,text,date\nTom,Hello,01/02/2026\nIvy,,soon").authors == ["Ivy", "Tom"]


@pytest.mark.parametrize(("me", "source"), [((), "external"), (("Tom Reed",), "owner")])
def test_a_row_is_its_authors_even_in_the_owners_file(agent, folder_of, held, me, source):
    agent.import_paths(folder_of({"a.csv": "date,author,text\n2026-05-02,Tom Reed,I will mow."}), as_owner=True, me=me)
    [episode] = held()
    assert episode.source_type == source
    assert len(episode.authors) == (not me)


def test_an_odd_row_in_a_list_of_records_is_kept(agent, folder_of, held):
    rows = [f"2026-05-{day:02},Shed,Day {day}" for day in range(1, 20)]
    content = "\n".join(["date,place,text", *rows, "soon,Shed,Undated", "2026-05-21,Barn,", ',Loft,"Stray" mark'])
    assert agent.import_paths(folder_of({"a.csv": content})).problems == []
    texts = [episode.text for episode in held()[-3:]]
    assert texts == ["date: soon\nplace: Shed\nUndated", "date: 2026-05-21\nplace: Barn", 'place: Loft\n"Stray" mark']


def test_a_table_that_is_said_to_be_csv_is_read_as_one(agent, folder_of):
    assert agent.import_paths(folder_of({"stock.dat": STOCK}) / "stock.dat", format="csv").formats == {"table": 1}


def test_a_damaged_letter_is_named():
    document = document_of("a.csv", "Café,Crème\nZoë,".encode() + b"\xff")
    assert document.blocks == [table_of("Café|Crème", "Zoë|\ufffd")]
    assert "encoding" in document.left_out[0]


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_LINES"])
def test_a_table_past_the_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(table, limit, 2)
    assert "split it" in items_of("a.csv", STOCK.encode())[0].reason


def cells(*texts, **more):
    return [Cell(text, **more) for text in texts]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            [[Cell("Drug", rows=2), Cell("Age", 2)], cells("6", "12"), cells("A", "5 mg", "10 mg")],
            ["Drug|Age / 6|Age / 12", "A|5 mg|10 mg"],
        ),
        (
            [[Cell("Name", 2), Cell("Town")], cells("Ivy", "Moss", "Hull"), cells("Tom", "Reed", "Bath")],
            ["Name|Name|Town", "Ivy|Moss|Hull", "Tom|Reed|Bath"],
        ),
        (
            [cells("Day", "Who"), [Cell("Mon", rows=2), Cell("Ivy")], cells("Tom"), [Cell("Closed", 2)]],
            ["Day|Who", "Mon|Ivy", "Mon|Tom", "Closed|Closed"],
        ),
        (
            [[Cell("Born", is_header=True), Cell("Hull")], [Cell("Died", is_header=True), Cell("Bath")]],
            ["", "Born|Hull", "Died|Bath"],
        ),
        ([cells("1", "2", is_header=True), cells("3", "4")], ["1|2", "3|4"]),
    ],
)
def test_spans_and_marked_headers_give_each_value_its_column(rows, expected):
    assert list(tabled(rows)) == [table_of(*expected)]


def test_a_cell_across_the_top_is_a_title():
    rows = [[Cell("Rota", 2, 2)], [], cells("Day", "Who"), cells("Mon", "Ivy")]
    assert list(tabled(rows)) == [Paragraph("Rota"), table_of("Day|Who", "Mon|Ivy")]


@pytest.mark.parametrize("cell", [Cell("x", 10**9), Cell("x" * 10_000, grid.MAX_COLUMNS)], ids=["wide", "long"])
def test_a_span_cannot_blow_a_table_up(cell):
    with pytest.raises(ValueError, match="split it"):
        list(tabled([[cell]]))
