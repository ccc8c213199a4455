"""Previews, archives' limits, privacy, the backlog, and erasing an import."""

import io
import json
import zipfile
from functools import partial
from itertools import product

import pytest

from stand_ins.api_server import root
from stand_ins.exports import CHATS, GROUPS, NOON, chatgpt_chat, zipped
from stand_ins.scripted_ollama import fields_of, prompt_of
from stand_ins.snapshots import files_in
from stillhouse import StillhouseError
from stillhouse.importing import Finder, ImportReport, Listed, archives, items_in

DAY = 86_400


def test_a_dry_run_tells_what_an_import_would_and_stores_nothing(agent, folder_of, cli, held):
    path = folder_of(GROUPS["Slack"])
    assert "not known until" in cli("import", path, "--dry-run").stdout
    agent.ask("Hello")
    before = held()
    shown = cli("import", path, "--me", "Wren", "--dry-run").stdout
    told = ("Would import 2", "Slack 3", "owner 1", "tern 1", "2025-03-03 to", "bot's message: 1", "on this model")
    assert [text for text in told if text not in shown] == []
    assert (held(), agent.imports()) == (before, [])


def test_an_import_is_listed_and_erased_as_a_whole(agent, folder_of, cli, home):
    agent.import_paths(folder_of({"a.md": "This stays."}, "other"))
    agent.import_paths(folder_of(CHATS["ChatGPT"], "secret-plans"), as_owner=True)
    [listed] = [it for it in agent.imports() if it.name == "secret-plans"]
    assert f"{listed.id}  2026-03-20  2 episode(s), 2 to distill, private" in cli("imports").stdout
    cli("erase", listed.id, "--yes")
    stored = b"".join(path.read_bytes() for path in (home / "state").rglob("*") if path.is_file())
    assert ([it.name for it in agent.imports()], b"KEPT" in stored, b"secret-plans" in stored) == (
        ["other"],
        False,
        False,
    )


def test_history_is_distilled_newest_first_within_a_budget_and_after_today(open_agent, folder_of, ollama):
    agent = open_agent("[memory]\nnightly_imported = 2")
    chats = [chatgpt_chat(("user", f"Lesson: Old thing {number}."), at=NOON + number * DAY) for number in range(5)]
    agent.import_paths(folder_of({"conversations.json": chats}), as_owner=True)
    assert agent.excerpts("thing 0")
    agent.ask("Lesson: New thing 9.")
    agent.cycle()
    read = [prompt_of(chat).rpartition("Lesson: ")[2][:11] for chat in ollama.chats if "lessons" in fields_of(chat)]
    assert (read, agent.status().undistilled) == (["New thing 9", "Old thing 4", "Old thing 3"], 3)
    assert agent.distill().episodes == 3


@pytest.mark.parametrize("whose", [["--as-owner"], []])
def test_a_lesson_from_a_chat_reaches_a_public_text_only_if_its_import_is_public(life, folder_of, cli, ollama, whose):
    lesson = "Chisels are best honed on a leather strop."
    path = folder_of({"conversations.json": [chatgpt_chat(("user", f"Lesson: {lesson[:18]}\u200b{lesson[18:]}"))]})
    ollama.reword = lambda _: lesson.replace("are best honed on", "like")
    seen = []
    for flags in ([], ["--public"], [], ["--private"]):
        cli("import", path, *whose, *flags)
        cli("distill")
        life.draft(text="On honed chisels and a leather strop, which is best?")
        seen.append("A memory (" in prompt_of(ollama.chats[-1]))
    assert seen == [False, True, True, False]


def test_no_members_name_becomes_a_path(agent, folder_of, held, tmp_path, home):
    names = ["../../up.md", "/etc/rooted.md", "C:\\win\\back.md", "a/" * 500 + "deep.md", "__MACOSX/._up.md", "//"]
    path = folder_of({"a.zip": zipped({name: f"Note {number}" for number, name in enumerate(names)})}) / "a.zip"
    before = files_in(tmp_path / "export")
    assert agent.import_paths(path).episodes == 4
    assert {"up.md", "etc/rooted.md"} <= {episode.details["file"] for episode in held()}
    assert (files_in(tmp_path / "export"), sorted(it.name for it in tmp_path.iterdir())) == (before, ["export", "home"])


def lzma_packed(tmp_path):
    with zipfile.ZipFile(tmp_path / "odd.zip", "w", zipfile.ZIP_LZMA) as archive:
        archive.writestr("a.md", "A note.")
    return (tmp_path / "odd.zip").read_bytes()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda _: zipped({"a.md": b"\0" * 30_000_000}), "unpacks to over"),
        (lambda _: zipped({"a.zip": zipped({"a.md": b"\0" * 30_000_000})}), "unpacks to over"),
        (lambda _: zipped({f"{number}.md": "x" for number in range(11)}), "over 10 members"),
        (lambda _: zipped({f"{number}{'n' * 900}.md": "x" for number in range(9)}), "over 10 members"),
        (lambda _: zipped({"a.zip": zipped({"b.zip": zipped({"c.md": "x"})})}), "3 archives deep"),
        (lambda _: zipped({"a.md": "A note."})[:-9], "not a whole zip"),
        (lzma_packed, "unusual way"),
    ],
)
def test_an_archive_beyond_a_limit_is_refused_whole(agent, folder_of, monkeypatch, tmp_path, make, cause):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 10)
    monkeypatch.setattr(archives, "MAX_LISTING_BYTES", 5000)
    folder = folder_of({"a.zip": make(tmp_path), "fine.md": "A note."})
    with pytest.raises(StillhouseError, match=cause):
        agent.import_paths(folder / "a.zip")
    report = agent.import_paths(folder)
    assert (report.episodes, cause in report.problems[0].reason) == (1, True)


@pytest.mark.parametrize("wrapped", [bytes, lambda raw: zipped({"inner.zip": raw})], ids=["alone", "in another"])
def test_an_archive_with_any_one_byte_damaged_is_read_or_named_as_damaged(wrapped):
    whole = zipped({"a.md": "A note."})
    refusals = set()
    for place, byte in product(range(len(whole)), (b"\0", b"\x7f", b"\xff")):
        raw = wrapped(whole[:place] + byte + whole[place + 1 :])
        tree = Listed("", is_an_archive=False)
        tree.add("notes.zip", len(raw), partial(io.BytesIO, raw))
        try:
            with Finder(ImportReport()) as finder:
                for found in finder.among(list(tree.files.values()), None, is_strict=True):
                    list(items_in(found))
        except StillhouseError as error:
            refusals.add(str(error).partition(".zip")[0])
    assert refusals == {"notes"}


def test_the_console_previews_a_folder_and_imports_it_on_a_yes(visitor, api, home):
    def send(files):
        fields = dict(visitor.open("/imports").form("Preview").fields) | {"me": "Nobody; Wren"}
        parts = [("folder", (f"team/{name}", json.dumps(content))) for name, content in files.items()]
        visitor.client.post("/imports/files", data={"key": fields["key"], "me": fields["me"]}, files=parts)
        visitor.open("/imports")
        return visitor.wait().text

    assert "It would import 3 files, with 2 episodes" in send(GROUPS["Slack"])
    visitor.press("Cancel")
    assert (api.get("/status").json()["episodes"], list((home / "state").glob(".upload-*"))) == (0, [])
    assert "Authors tern 1" in send(GROUPS["Slack"])
    visitor.press("Import it")
    assert "Imported 3 files, with 2 episodes" in visitor.wait().text
    assert (api.get("/imports").json()[0]["name"], list((home / "state").glob(".upload-*"))) == ("team", [])


def test_the_console_takes_no_file_from_a_stranger_or_without_its_key(visitor, api, home):
    files = {"file": ("a.md", "A note.")}
    replies = [client.post(f"{root(api)}/imports/files", files=files) for client in (api, visitor.client)]
    assert ([reply.status_code for reply in replies], list((home / "state").glob(".upload-*"))) == ([403, 403], [])


def test_an_upload_may_be_a_zip(api):
    reply = api.post("/imports", params={"format": "auto", "name": "a.zip"}, content=zipped(CHATS["Codex"]))
    assert reply.json()["formats"] == {"Codex": 1}


@pytest.mark.parametrize(("choice", "doses"), [("Replace the earlier", ["8"]), ("Keep both", ["5", "8"])])
def test_the_console_offers_to_replace_an_earlier_upload(visitor, api, choice, doses):
    for dose, button in (("5", "Import it"), ("8", choice)):
        key = visitor.open("/imports").value("Preview", "key")
        visitor.client.post("/imports/files", data={"key": key}, files={"file": ("cat.md", f"Dose {dose}")})
        visitor.open("/imports")
        visitor.wait()
        visitor.press(button)
        visitor.wait()
    found = visitor.open("/search", q="dose").text
    assert [dose for dose in "58" if f"Dose {dose}" in found] == doses


def test_a_files_page_has_its_text_as_text_and_what_was_left_out(tell, visiting):
    tell(
        {"cat.md": "# <b>Cat</b>\n\n![](data:image/png;base64,QUJD)\n\n|Day|Dose|\n|-|-|\n|Monday|5 mg|"},
        as_owner=False,
    )
    with visiting() as visitor:
        [link] = [it for it in visitor.open("/documents").links if "/doc-" in it]
        page = visitor.open(link)
    assert "1 embedded picture(s) or drawing(s) were not read." in page.text
    assert "<b>Cat</b>" in page.text
    assert '<td dir="auto">Monday</td><td dir="auto">5 mg</td>' in page.html
