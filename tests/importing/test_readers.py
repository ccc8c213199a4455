"""Each program's format, and whose words are in it."""

import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stand_ins.documents import word
from stand_ins.exports import CHATS, GROUPS, NOTES, as_bytes, chatgpt_chat, pdf, zipped
from stillhouse import StillhouseError
from stillhouse.importing import Finder, ImportReport, Listed, Speaker, items_in
from stillhouse.importing.episodes import arrival_of, from_conversation, from_message
from stillhouse.importing.parts import in_parts
from stillhouse.importing.readers.items import Conversation, Document, Message
from stillhouse.store.records import canonical
from stillhouse.text.times import parse_time

ALL = CHATS | GROUPS | NOTES


def voices(episodes):
    """Whose each kept text is."""
    return {
        kept: episode.authors if passage.voice == "external" else episode.source_type
        for episode in episodes
        for passage in episode.passages
        for kept in re.findall(r"KEPT (\w+)", passage.text)
        if "question" not in episode.details or passage.voice != "owner"
    }


@pytest.mark.parametrize("how", ["unpacked", "zipped", "served"])
@pytest.mark.parametrize("name", ALL)
def test_an_export_gives_its_peoples_words_and_nothing_else(agent, folder_of, held, cli, request, name, how):
    path = folder_of({"export.zip": zipped(ALL[name])}) / "export.zip" if how == "zipped" else folder_of(ALL[name])
    if how == "served":
        request.getfixturevalue("api")
    report = cli("import", path, "--as-owner", "--me", "wren", "--me", "w@mill.example", "--json").json
    others = {"answer": ("transcript-assistant",)} if name in CHATS else {"theirs": ("tern",)} if name in GROUPS else {}
    assert voices(held()) == {"mine": "owner", **others}
    assert (list(report["formats"]), report["first_day"], report["problems"]) == ([name], "2025-03-03", [])
    assert "LEFT" not in str(held())
    assert cli("import", path, "--as-owner", "--me", "wren", "--me", "w@mill.example", "--json").json["episodes"] == 0


@pytest.mark.parametrize("name", GROUPS)
def test_as_owner_makes_nobody_in_a_group_the_owner(agent, folder_of, held, name):
    assert agent.import_paths(folder_of(GROUPS[name]), as_owner=True).authors == {"wren": 1, "tern": 1}
    assert voices(held()) == {"mine": ("wren",), "theirs": ("tern",)}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", [name for name in ALL if name not in ("mail", "Notion")])
def test_an_export_reads_the_same_however_it_was_saved(agent, folder_of, name, encoding):
    agent.import_paths(folder_of(ALL[name]))
    resaved = {
        path: as_bytes(it).decode().replace("\r\n", "\n").replace("\n", "\r\n").encode(encoding)
        for path, it in ALL[name].items()
    }
    report = agent.import_paths(folder_of(resaved, "resaved"))
    assert (report.episodes, report.problems, report.duplicates > 0) == (0, [], True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("_chat.txt", "[19.4.2025 klo 21.05.01] Tern: KEPT theirs"),
        ("_chat.txt", "[2025/4/19 下午9:05:01] Tern: KEPT theirs"),
        ("WhatsApp.txt", "19/04/2025, 9:05 da noite - Tern: KEPT theirs"),
        (
            "a.json",
            {
                "type": "personal_chat",
                "messages": [{"date": "2025-04-19T21:05", "from": "Tern", "text": "KEPT theirs"}],
            },
        ),
        ("a.csv", "From,Date,Body\nTern,2025-04-19 21:05,KEPT theirs"),
        (
            "a.eml",
            "From: Tern <t@a.example>\nDate: 19 Apr 2025 21:05 +0000\n\nKEPT theirs\nOn Friday, W wrote:\nKEPT not",
        ),
    ],
    ids=range(6),
)
def test_another_persons_message_is_never_the_owners(agent, folder_of, held, name, content):
    agent.import_paths(folder_of({name: content}), as_owner=True)
    assert (voices(held()), f"{held()[0].occurred_at:%m-%d %H:%M}") == ({"theirs": ("tern",)}, "04-19 21:05")


def test_the_owners_own_files_are_not_taken_for_an_export_or_for_its_litter(agent, folder_of, held):
    typed = "KEPT <my-button>Save</my-button> in <file_name>"
    files = {
        "conversations.json": [chatgpt_chat(("user", "Hello"))],
        "session.jsonl": ({"parentUuid": None, "isSidechain": False, "type": "user", "message": {"content": typed}},),
        "file-taxes.txt": "KEPT taxes",
        "diary.txt": "19/04/2025 09:05 - Vet: KEPT vet\n20/04/2025 09:05 - Note: call",
        "a.json": [{"text": "KEPT record", "mapping": "a", "parent": "b"}],
    }
    agent.import_paths(folder_of({"all.zip": zipped(files)}), as_owner=True)
    assert (voices(held()), typed in [it.text for it in held()]) == (
        dict.fromkeys(["taxes", "vet", "record"], "owner"),
        True,
    )


@pytest.mark.parametrize("written", ["Tues, 3 March 2026 13:30", "2026-03-03 13:30 pm", "3.3.2026 15:30 GMT+2"])
def test_a_time_in_an_odd_spelling_is_read(written):
    assert parse_time(written).isoformat() == "2026-03-03T13:30:00+00:00"


def test_an_administrators_export_has_no_owner_until_one_is_named(agent, folder_of):
    [row] = CHATS["Open WebUI"]["chats.json"]
    path = folder_of({"chats.json": [row, row | {"user_id": "u2"}]})
    assert agent.import_paths(path, as_owner=True, dry_run=True).authors == {"u1": 1, "u2": 1}
    assert agent.import_paths(path, me=["u2"], dry_run=True).voices == {"outsiders": 1, "owner": 1, "assistant": 1}


def test_a_later_export_adds_only_what_is_new(agent, folder_of):
    turns = [("user", "Is the mash too hot?"), ("assistant", "A little."), ("user", "And now?"), ("assistant", "No.")]
    agent.import_paths(folder_of({"conversations.json": [chatgpt_chat(*turns[:2])]}), as_owner=True)
    later = folder_of({"conversations-000.json": [chatgpt_chat(*turns) | {"title": "Renamed"}]}, "later")
    report = agent.import_paths(later, as_owner=True)
    assert (report.episodes, report.duplicates) == (2, 2)


def test_a_documents_excerpts_keep_their_page_or_heading(agent, folder_of):
    rows = (word.row(word.cell(name), word.cell(sack)) for name, sack in [("Name", "Sack"), ("Amber", "25 kg")])
    malts = word.docx(word.paragraph("Malts", properties=word.setting("outlineLvl", 0)), word.table(*rows))
    page = "<title>LEFT</title><script>LEFT</script><h2>Casks</h2><p>Rinse <a href='/x'>firkins</a> twice."
    files = {"a.pdf": pdf("Opening words", "Hops keep for a year"), "b.docx": malts, "c.html": page}
    agent.import_paths(folder_of(files), as_owner=True)
    found = [agent.excerpts(query)[0] for query in ("hops keep", "amber", "firkins")]
    assert [(hit.origin, hit.text) for hit in found] == [
        ("a.pdf > Page 2", "Hops keep for a year"),
        ("b.docx > Malts", "| Name | Sack |\n| Amber | 25 kg |"),
        ("c.html > Casks", "Rinse firkins twice."),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("scan.pdf", pdf("", ""), "OCR"),
        ("torn.pdf", b"%PDF-1.4 and no more", "cannot be read as a PDF"),
        ("old.docx", b"\xd0\xcf\x11\xe0", "save it again as .docx"),
        ("deep.html", "<b>" * 5000 + "<i>x", None),
        ("result.json", '{"messages": [{"date_unixtime": "1", "text": ', "export it again"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_read_is_named_and_costs_the_others_nothing(agent, folder_of, name, content, cause):
    report = agent.import_paths(folder_of({name: content, "fine.md": "A note."}))
    assert report.episodes + report.bad_lines == 2
    assert cause is None or cause in report.problems[0].reason


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Proszę zamknąć bramę przed wieczorem. Klucz leży na półce, obok dużego słoika.", "cp1250"),
        ("Yarın sabah toplantı için görüşürüz. Lütfen çıkarken kapıyı kapatın ve ışığı söndürün.", "cp1254"),
        ("会议在星期一举行，请大家准时参加。钥匙放在门口的架子上。", "gbk"),
        ("I don’t know: it costs £5.", "cp1252"),
    ],
)
def test_an_older_encoding_is_read_rightly_and_named(agent, folder_of, held, cli, text, encoding):
    said = cli("import", folder_of({"a.txt": text.encode(encoding)})).stderr
    assert (held()[0].passages[1].text, "a.txt was read as " in said) == (text, True)


def test_the_encoding_can_be_named(agent, folder_of, held):
    path = folder_of({"a.txt": "Œuf".encode("mac_roman")})
    assert list(agent.import_paths(path, encoding="mac_roman").encodings.values()) == ["mac_roman"]
    assert held()[0].passages[1].text == "Œuf"
    for name in ("klingon", "base64", ""):
        with pytest.raises(StillhouseError, match="no encoding named"):
            agent.import_paths(path, encoding=name)


def test_a_table_keeps_its_other_columns_its_author_and_one_order_of_dates(agent, folder_of, held):
    table = "Name,Created,Sender,Notes\nAnna,03/04/2025,Wren,Allergic\nBen,25/04/2025,Wren,Allergic\n"
    agent.import_paths(folder_of({"a.csv": table, "b.csv": "date,time,text\n4/3/2025,9:00,x\n4/25/2025,,y"}))
    assert [(it.text, f"{it.occurred_at:%m-%d %H}", it.authors) for it in held()] == [
        ("Name: Anna\nAllergic", "04-03 00", ("wren",)),
        ("Name: Ben\nAllergic", "04-25 00", ("wren",)),
        ("x", "04-03 09", ("anonymous",)),
        ("y", "04-25 00", ("anonymous",)),
    ]


@pytest.mark.parametrize(
    "written", ["3 Marketing 2026", "45:30 pm", "2026-03-02 45:30 pm", "March", "9:30", "2026", "1.2.3"]
)
def test_what_only_looks_like_a_date_is_none(written):
    with pytest.raises(ValueError, match="write it like"):
        parse_time(written)


def test_notes_keep_their_folders_and_authors_whatever_they_begin_with(agent, folder_of, held):
    files = {
        "Anna/visit.md": "All well.",
        "Ben/visit.md": "All well.",
        "brace.md": '{"a": 1} is how the setting looks.',
        "clip.md": "---\nauthor:\n  - '[[Wren]]'\n  - Tern\nrelated: [[A]], [[B]]\n---\nClipped.",
        "identity.md": "Who I am.",
        "skills/welding.md": "I weld.",
        "knowledge.json": [{"text": "A record."}],
    }
    report = agent.import_paths(folder_of(files))
    assert (report.problems, report.revision, report.not_carried) == ([], None, [])
    assert {file.name for file in agent.files()} == files.keys()
    assert {"wren", "tern"} <= report.authors.keys()


def test_a_row_that_an_earlier_release_stored_without_its_columns_is_not_stored_again(agent, folder_of, file_of):
    agent.import_paths(file_of({"text": "Allergic"}))
    agent._workspace.database.set_fact("last_before_imports", "99")
    report = agent.import_paths(folder_of({"a.csv": "name,text\nAnna,Allergic"}))
    assert (report.episodes, report.duplicates) == (0, 1)


_SPLICES = [b"", b"null", b"[]", b"{}", b"1e999", b'"', b"\n", b"\xff", b"\\ud83d", b"<a-b>", b"[[", b"99", b": "]


@pytest.mark.parametrize("name", ALL)
@given(st.data())
def test_a_mangled_export_gives_episodes_that_can_be_stored_or_says_what_is_wrong(name, data):
    tree = Listed("", is_an_archive=False)
    for path, content in ALL[name].items():
        raw = as_bytes(content)
        for _ in range(data.draw(st.integers(0, 2))):
            values = [found.span() for found in re.finditer(rb'"[^"]*"|\d+|\w+|\W', raw)] or [(0, 0)]
            start, end = data.draw(st.sampled_from(values))
            raw = raw[:start] + data.draw(st.sampled_from(_SPLICES)) + raw[end:]
        tree.add(path, len(raw), lambda raw=raw: io.BytesIO(raw))

    def from_document(document, speaker):
        arrival = arrival_of(document, speaker, "", "")
        return in_parts(arrival.lines, [], arrival.blank)

    makers = {Conversation: from_conversation, Message: from_message, Document: from_document}
    with Finder(ImportReport()) as finder:
        inputs = [it for it in finder.among(list(tree.files.values()), None) if not isinstance(it.how, str)]
        items = [item for found in inputs for item in items_in(found) if type(item) in makers]
    for episode in (episode for item in items for episode in makers[type(item)](item, Speaker(is_owner=True))):
        assert type(episode).model_validate_json(canonical(episode)).id == episode.id
