"""Notes and plain text, as a person would see them."""

import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from stillhouse.text.blocks import Heading, ListItem, Paragraph, Table
from tests.importing.reading import document_of


def blocks(text, name="a.md"):
    return document_of(name, text.encode()).blocks


def test_markdown_has_sections_lists_and_tables():
    text = "Guide\n=====\n\n1. Prime\n   it\n    - twice\n\n***\n\n"
    text += "Part | Price\n-|-\nValve \\| tap | 5\n\n```\n# code\n```"
    assert blocks(text) == [
        Heading(1, "Guide"),
        ListItem("1.", "Prime\n   it"),
        ListItem("-", "twice", 2),
        Table(["Part", "Price"], [["Valve | tap", "5"]]),
        Paragraph("```\n# code\n```"),
    ]


def test_an_html_table_in_markdown_is_a_table():
    table = "<table>\n<tr><th>Cat<th>Dose\n\n<tr><td rowspan=2>Tabby<td>5 mg\n<tr><td>8 mg\n</table>"
    assert blocks(f"Before.\n\n{table}\n\nAfter.") == [
        Paragraph("Before."),
        Table(["Cat", "Dose"], [["Tabby", "5 mg"], ["Tabby", "8 mg"]]),
        Paragraph("After."),
    ]


def test_org_has_headings_and_tables():
    text = "#+TITLE: Shed\n* Stock\n** Taps\n| Tap | Price |\n|-----+-------|\n| Brass | 9 |"
    assert blocks(text, "a.org") == [Heading(1, "Stock"), Heading(2, "Taps"), Table(["Tap", "Price"], [["Brass", "9"]])]


def test_front_matter_is_known_as_it_was_written_and_is_no_text():
    fields = "title: Room #4\naliases:\n  - Den\nphone: 0123\nat: 12:30\nrelated: [[A]], [[B]]\ndate: 2026-01-05"
    note = document_of("a.md", f"---\n{fields}\n---\nText.".encode())
    assert (note.title, note.aliases, note.at.day) == ("Room #4", ["Den"], 5)
    assert note.properties == {"phone": "0123", "at": "12:30", "related": "A, B"}
    assert note.blocks == [Paragraph("Text.")]


def test_text_between_two_rules_and_a_long_field_are_text():
    assert blocks("---\nBuy milk.\n\nAnd eggs.\n\n---\n") == [Paragraph("Buy milk."), Paragraph("And eggs.")]
    assert blocks(f"---\nsummary: {'word ' * 50}end\n---\n") == [Paragraph(f"summary: {'word ' * 50}end")]


@pytest.mark.parametrize(
    "text",
    [
        "---\nward: zygote\nward: other\n---\nText.",
        "---\ntitle: zygote\n---\n",
        "Begin with `<svg>`.\n\nzygote\n\nEnd with `</svg>`.",
        "<table>\n\nIf a<b, zygote and c>d",
        "a | b\n-|-\n1 | 2 | zygote",
    ],
)
def test_what_only_looks_like_markup_loses_no_word(text):
    note = document_of("a.md", text.encode())
    assert "zygote" in f"{note.title} {note.properties} {note.blocks}"


def test_a_note_of_front_matter_alone_is_found(agent, tell):
    tell({"Ada.md": "---\nphone: 555 0100\n---\n"})
    assert [hit.origin for hit in agent.excerpts("0100")] == ["Ada.md"]


@pytest.mark.parametrize(
    "data",
    [
        f"![](data:image/png;base64,{'QUJD' * 400_000})",
        '<svg viewBox="0 0 9 9"><path d="QUJD"/></svg>',
        "```compressed-json\nQUJD\n\nQUJD\n```",
        '```json\n{\n\t"type": "excalidraw", "seed": "QUJD"}\n```',
    ],
    ids=range(4),
)
def test_a_picture_or_a_drawing_is_no_text_and_is_said_to_be_left_out(data):
    note = document_of("a.md", f"Before.\n\n{data}\n\nAfter.".encode())
    assert "QUJD" not in str(note.blocks)
    assert (note.blocks[-1], len(note.left_out)) == (Paragraph("After."), 1)


@pytest.mark.parametrize(
    ("files", "whose"),
    [
        ({"b.md": "---\ntype: book\nauthor: '[[Ivy Thorn]]'\n---\nToo slow."}, "owner"),
        ({"b.md": "---\nrating: 2\nauthor: Ivy Thorn\n---\nToo slow."}, "owner"),
        ({"b.md": "---\ntags: [books]\nauthor: Ivy Thorn\nsource: https://a.example\n---\nToo slow."}, "outsiders"),
        ({"b.md": "---\ntype: book\nauthor: Ivy Thorn\n---\n## Highlights\nToo slow."}, "outsiders"),
        ({"logseq/config.edn": "{}", "pages/b.md": "- I sold the cart.\n- A book\n  author:: [[Ivy Thorn]]"}, "owner"),
        ({"logseq/config.edn": "{}", "pages/b.md": "author:: [[Ivy Thorn]]\n\n- Too slow."}, "outsiders"),
    ],
)
def test_a_books_author_did_not_write_the_note_on_it(tell, files, whose):
    assert tell({".obsidian/app.json": "{}", **files}).voices == {whose: 1}


def test_any_plain_text_is_read_and_each_other_kind_gets_one_line(agent, folder_of, cli):
    texts = {"README.md": "Kiln.", "a.rst": "Pump.", "b.conf": "# Tap\nx = 1", "NOTES": "Valve."}
    others = {"a.png": b"\x89PNG\0", "b.png": b"\x89PNG\0", "c.bin": b"\0\1\2", "id": "-----BEGIN OPENSSH PRIVATE KEY"}
    folder = folder_of(texts | others)
    said = cli("import", folder).stdout.splitlines()
    assert {file.name for file in agent.files()} == texts.keys()
    assert [line for line in said if line.startswith("Not read")] == [
        "Not read: 2 file(s) that end in .png.",
        "Not read: 1 file(s) that end in .bin.",
        "Not read: 1 file(s) of no known kind.",
    ]
    assert [it.reason[:35] for it in agent.import_paths(folder / "c.bin").problems] == [
        "files that end in .bin are not read"
    ]


def test_each_piece_of_a_wide_row_has_its_own_columns_and_its_rows_name(agent, tell):
    rows = [["Name", *(f"c{n}" for n in range(400))], ["-"] * 401, ["Amber", *(f"v{n}" for n in range(400))]]
    tell({"wide.md": "\n".join(f"| {' | '.join(row)} |" for row in rows)})
    excerpts = agent._workspace.memory.excerpts
    pieces = list(excerpts.reader()(excerpts.after(0)).values())
    cells = [zip(*(line.strip("| ").split(" | ") for line in it.text.split("\n")), strict=True) for it in pieces]
    assert [pair for piece in cells for pair in piece] == list(zip(rows[0], rows[2], strict=True))
    assert {it.origin for it in pieces[1:]} == {"wide.md > Name: Amber"}
    assert agent.document(agent.files()[0].id).blocks == [Table(rows[0], [rows[2]])]


def at_a_terminal(*arguments, typed=""):
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    command = [Path(sys.executable).with_name("stillhouse"), *map(str, arguments)]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs), os.fdopen(ours, "rb", 0) as screen:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # How Linux says that the other end has closed.
            while more := screen.read(65_536):
                shown += more
    return shown.decode()


@pytest.mark.parametrize(("answer", "whose"), [("y\n", "owner"), ("n\n", "external")])
def test_a_terminal_asks_once_whose_they_are_and_finds_them_either_way(agent, folder_of, answer, whose):
    folder = folder_of({"code.md": "The gate code is 4471."})
    assert "Did you write these" in at_a_terminal("import", folder, typed=answer)
    (folder / "more.md").write_text("The shed code is 9001.")
    assert "Did you write these" not in at_a_terminal("import", folder, typed="y\n")
    assert [file.source_type for file in agent.files()] == [whose, whose]
    assert "The gate code is 4471." in at_a_terminal("search", "gate", "--excerpts")


def test_a_program_gets_an_outsiders_words_only_if_it_asks(agent, folder_of, cli, ollama, checker):
    said = cli("import", folder_of({"code.md": "The gate code is 4471, says the porter."})).stderr
    assert "--as-owner" in said and "--excerpts --raw" in said
    ollama.script = lambda _: {"answer": "The gate code is 4471."}
    [file] = agent.files()
    commands = [("search", "gate", "--excerpts"), ("ask", "What is the gate code?")]
    for command in (*commands, ("imports", "--changes"), ("imports", "--show", file.id)):
        assert "porter" not in cli(*command).stdout + cli(*command, "--json").stdout
        assert "porter" in cli(*command, "--raw").stdout


def test_notes_can_be_claimed_later_and_stay_claimed(agent, tell, ollama):
    tell({"code.md": "The gate code is 4471."}, as_owner=False)
    ollama.requests.clear()
    tell({})
    tell({}, as_owner=False)
    assert ollama.embedded == []
    assert [hit.source_type for hit in agent.excerpts("gate", raw=True)] == ["owner"]
