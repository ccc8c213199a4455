"""A web page is read as a browser shows it."""

import random
import re
import subprocess
import sys

import pytest

from stand_ins.documents.html import RandomPage
from stillhouse.importing.readers.html import blocks_in
from stillhouse.text.blocks import Heading, ListItem, Paragraph, Table
from stillhouse.text.lines import as_text
from tests.importing.reading import document_of


def words_of(blocks):
    """Without what marks out the blocks, and without the repeats of a cell that spans."""
    words = [word.rstrip(";") for word in as_text(blocks).split() if word.strip("#|\\-/")]
    seen = set()
    for word in words:
        if word not in seen or not re.search(r"\d{3}", word):
            yield word
        seen.add(word)


@pytest.mark.parametrize("seed", range(60))
def test_a_random_page_gives_every_visible_word_in_order_and_no_hidden_one(seed):
    page = RandomPage(seed)
    assert list(words_of(document_of("a.html", page.html.encode()).blocks)) == page.seen


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("10<sup>5</sup> of H<sub>2</sub>O", "10⁵ of H₂O"),
        ("<math><msup><mn>10</mn><mn>5</mn></msup><mo>+</mo><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "10⁵+1/2"),
        ("<s>2<b>00</b></s>240", "~~200~~ 240"),
        ("<del><p>one<p>two</del>", "~~one~~\n\n~~two~~"),
        ("<pre>if a:\n\n    b</pre>c\nd<br>e", "if a:\n\n    b\n\nc d\ne"),
        ("<div style='display:flex'><span>12</span><span>45</span></div>", "12 45"),
        ("<div style='font-size:0'>no<span style='font-size:9pt'>yes</span></div>", "yes"),
        ("<style>p{display:none!important}</style><p style='display:block'>no</p>yes", "yes"),
        ("<style>#a{display:block} .b{display:none}</style><p id=a class=b>yes", "yes"),
        ("<style>i + b, u ~ b, p > a {display:none}</style><p><i></i> <b>no</b><b>1</b><u><a>2</a></u><b>no", "12"),
        ("<body style='opacity:0'><p style='font-size:0'><font size=2>1</font><b style='font:9pt a'>2</b>", "12"),
        ("<style>b{display:none} p:not(.a) b{display:inline}</style><p><b>yes", "yes"),
        ("<table><tr><th>a<th>b<tr><th>1<th>2<tr><th>3<th>4", "| a | b |\n| --- | --- |\n| 1 | 2 |\n| 3 | 4 |"),
        ("<details><summary>Why?</summary>Because.</details>", "Why?\n\nBecause."),
        ("<p>one</p></body></html>two", "one\n\ntwo"),
        ("sub&shy;let <input type=password value=no> <img alt='data:image/png;base64,AAAA'>", "sublet"),
        ("<font size=2>a " * 1000, " ".join("a" * 1000)),
    ],
    ids=range(17),
)
def test_text_reads_as_it_is_seen(page, text):
    assert as_text(blocks_in(page)) == text


def test_items_keep_their_numbers_and_their_depth():
    page = "<ol start=4><li><p>Mash<ol type=i><li value=9>Stir<li>Rest</ol><li hidden>No<li><h2>Boil</h2></ol>"
    assert blocks_in(page + "<dl><dt>Tun<dd>A vat</dl>") == [
        ListItem("4.", "Mash"),
        ListItem("ix.", "Stir", 1),
        ListItem("x.", "Rest", 1),
        Heading(2, "5. Boil"),
        ListItem("-", "Tun"),
        ListItem("-", "A vat", 1),
    ]


def test_every_value_keeps_its_row_and_its_column():
    page = """<table><caption>Doses</caption><tfoot><tr><td>All<td colspan=2>50</tfoot>
        <thead><tr><th rowspan=2>Drug<th colspan=2>Dose<tr><th>Morning<th>Night</thead>
        <tr><td rowspan=0>Iron<td><td>20<tr><td>10<td><p>10<p>20</table>"""
    assert blocks_in(page) == [
        Paragraph("Doses"),
        Table(
            ["Drug", "Dose / Morning", "Dose / Night"],
            [["Iron", "", "20"], ["Iron", "10", "10\n20"], ["All", "50", "50"]],
        ),
    ]


@pytest.mark.parametrize("table", ["<table><tr><th>Born<td>1970<tr><th>Died<td>2020", "<table>{}"])
def test_a_table_of_labels_and_values_is_given_no_header(table):
    page = table.format("<tr><td>Born<td>1970<tr><td>Died<td>2020")
    assert blocks_in(page) == [Table([], [["Born", "1970"], ["Died", "2020"]])]


def test_a_page_that_is_laid_out_by_a_table_keeps_its_headings():
    page = "<table><tr><td>Menu<td><h1>Casks</h1><p>Rinse twice.</table>"
    assert blocks_in(page) == [Paragraph("Menu"), Heading(1, "Casks"), Paragraph("Rinse twice.")]


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("koi8-r", "koi8-r", "Да"),
        ("iso-8859-1", "cp1252", "€5"),
        ("iso-2022-jp", "iso-2022-jp", "麦"),
        ("iso-8859-1", "utf-8", "café"),
        ("iso-8859-1", "utf-16", "café"),
    ],
)
def test_a_page_is_read_in_its_encoding(label, encoding, text):
    document = document_of("a.html", f"<meta charset={label}><title>{text}</title>{text}".encode(encoding))
    assert document.blocks == [Paragraph(text)]
    assert document.title == text


@pytest.mark.parametrize(
    ("page", "said"),
    [
        ("<p hidden>Hops", "hidden"),
        ("<img src=a.png>", "pictures"),
        ("<iframe src=a.html></iframe>", "frames"),
        ("<script>draw()</script>", "scripts"),
    ],
)
def test_what_is_not_read_is_said(page, said):
    [sentence] = document_of("a.html", page.encode()).left_out
    assert said in sentence


def test_a_damaged_page_is_still_read():
    chance = random.Random(0)
    for seed in range(300):
        pieces = re.split(rb"(?=[<=:{])", RandomPage(seed, 4).html.encode())
        for _ in range(10):
            pieces[chance.randrange(len(pieces))] = chance.choice([*chance.sample(pieces, 3), chance.randbytes(2)])
        document = document_of("a.html", b"".join(pieces))
        assert "\\u0000" not in document.model_dump_json()


UNDER_A_CAP = """
import resource, sys
from stillhouse.text.lines import as_text
from tests.importing.reading import items_of

resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
for page in sys.stdin.buffer:
    [item] = items_of("a.html", page.rstrip(b"\\n"))
    print(getattr(item, "reason", None) or repr(as_text(item.blocks)[-20:]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")
def test_a_page_at_a_limit_is_read_whole_and_one_past_it_is_refused(monkeypatch):
    outcomes = {
        " " * (20_000_000 - 3) + "End": "End",
        " " * (20_000_000 - 2) + "End": "larger than 20,000,000 bytes",
        "<div>" * 1998 + "End": "End",
        "<div>" * 1999 + "End": "nested too deeply",
        "<div>" * 3_000_000: "nested too deeply",
        "<ol>" + "<li>Item" * 19_999 + "<li>End": "20000. End",
        "<p>" + "".join(f"<b id={it}>" for it in range(999)) + "<p>a" * 99_999: "over 1,000,000 elements",
        "<p " + " ".join(f"a{it}" for it in range(99_999)) + ">": "too many attributes",
        "<style>p div div div div div div{display:none}</style>" + "<div>" * 999 + "End": "End",
        "<style>*{" + "width:0;" * 99_999 + "}</style>" + "<p>a" * 9999: "too many style rules",
        "<table><tr><td colspan=999999999 rowspan=999999999>a<td>b<tr><td>End": "End",
        "<table><tr><td colspan=1000 rowspan=0>a<td>b" + "<tr><td>c" * 9999: "tables are too large",
    }
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # Each thread reserves memory.
    command = [sys.executable, "-c", UNDER_A_CAP]
    run = subprocess.run(command, input="\n".join(outcomes), capture_output=True, text=True, check=True)
    for expected, outcome in zip(outcomes.values(), run.stdout.splitlines(), strict=True):
        assert expected in outcome


@pytest.mark.parametrize(
    "page",
    [
        "<link rel=stylesheet href=a.css><p style='color:#fff'>yes",
        "<style>p::before{background:navy}</style><p style='color:#fff'>yes",
        "<body bgcolor=navy><p style='color:#fff'>yes",
        "<body style='background:#000'><p style='color:#fff'>yes",
        "<table><td background=a.png bgcolor=white><font color=white>yes",
        "<p style='color:#fff;background:#fff url(a.png)'>yes",
        "<p style='color:#fff;text-shadow:0 0 2px #000'>yes",
        "<img src=a.png><p style='color:#fff;margin-top:-40px'>yes",
        "<p style='color:#fff'><a href=a>yes",
        "<p style='color:#fff;font-size:1px'><img alt=yes>",
        "<svg viewBox='0 0 9 9'><text style='font-size:1px'>yes",
    ],
)
def test_white_or_tiny_text_that_may_be_seen_is_read(page):
    assert blocks_in(page) == [Paragraph("yes")]
