"""A document has an identity and versions, and an edit costs the edit."""

import random
import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest

from stand_ins.exports import pdf
from stand_ins.scripted_ollama import prompt_of
from stillhouse import Agent
from stillhouse.hosting.runner import Runner
from stillhouse.importing import importer, parts
from stillhouse.memory import Reader
from stillhouse.recall import Query, excerpt_ranking
from stillhouse.text import cutting

DOG = "Lesson: The spaniel gets two tablets with breakfast."
CAT = "Lesson: The tabby gets 5 drops before bedtime."
JOURNAL = "# Journal\n\n" + "\n\n".join(
    f"## Day {day}\n\n" + "\n".join(f"Entry {day}x{line} is about the weather at the mill." for line in range(20))
    for day in range(20)
)


def texts(agent, query):
    return sorted(hit.text for hit in agent.excerpts(query, limit=50, raw=True) if query in hit.text)


def names(agent):
    return [file.name for file in agent.files()]


@pytest.fixture
def cost(agent, ollama):
    """What a change makes the embedder and the model read."""

    def measure(change):
        agent.distill()
        ollama.requests.clear()
        change()
        embedded = list(ollama.embedded)
        agent.distill()
        return embedded, [call["messages"][-1]["content"] for call in ollama.chats]

    return measure


@pytest.mark.parametrize("after", ["# Journal\n", "Entry 7x9 is about the weather at the mill.", JOURNAL[-40:]])
def test_an_added_line_is_all_that_is_embedded_and_distilled(tell, cost, after):
    tell({"journal.md": JOURNAL})
    embedded, read = cost(lambda: tell({"journal.md": JOURNAL.replace(after, f"{after}\nThe heron came back.")}))
    assert 1 <= len(embedded) <= 2
    [prompt] = read
    assert "The heron came back." in prompt
    assert "Entry" not in prompt


def test_a_changed_line_is_distilled_under_its_name_and_headings(tell, cost):
    tell({"diary.md": JOURNAL})
    _, [prompt] = cost(lambda: tell({"diary.md": JOURNAL.replace(" 7x9 is about the weather", " 7x9 is about owls")}))
    assert "diary\nJournal\nDay 7\n" in prompt
    assert prompt.count("Entry") == 1


def test_lines_added_before_any_distill_are_all_read(agent, tell, ollama):
    tell({"pets.md": "The animals."})
    agent.distill()
    tell({"pets.md": f"The animals.\n{DOG}"})
    tell({"pets.md": f"The animals.\n{DOG}\n{CAT}"})
    agent.distill()
    assert len(agent.search("gets")) == 2


def test_a_lesson_goes_with_its_line_and_its_neighbour_stays(agent, tell, cost):
    tell({"pets.md": f"{DOG}\n{CAT}"})
    _, read = cost(lambda: tell({"pets.md": f"{DOG}\n{CAT.replace('5', '7')}"}))
    assert "spaniel" not in read[0]
    assert sorted(f"Lesson: {hit.text}" for hit in agent.search("gets")) == [DOG, CAT.replace("5", "7")]
    tell({"pets.md": "No animals now."})
    assert agent.search("gets") == []


def test_the_same_line_under_another_heading_is_news(tell, cost):
    tell({"pets.md": "# Spaniel\n\nTwo tablets with breakfast."})
    _, [prompt] = cost(lambda: tell({"pets.md": "# Tabby\n\nTwo tablets with breakfast."}))
    assert "Two tablets" in prompt


@pytest.mark.parametrize("is_served", [False, True])
def test_a_rename_costs_nothing_and_the_new_name_is_cited(agent, tell, cost, tmp_path, cli, serve, is_served):
    tell({"untitled.md": DOG, "other.md": "Nothing much."})
    [_, before] = agent.files()
    reports = []

    def rename():
        (tmp_path / "told/untitled.md").rename(tmp_path / "told/kennel.md")
        with serve() if is_served else nullcontext():
            reports.append(cli("import", tmp_path / "told", "--as-owner", "--json").json)

    embedded, read = cost(rename)
    assert ([text for text in embedded if "spaniel" in text], read) == ([], [])
    assert (reports[0]["renamed"], reports[0]["removed"], reports[0]["outdated"]) == (
        {"untitled.md": "kennel.md"},
        {},
        0,
    )
    assert agent.files()[0].id == before.id
    assert agent.excerpts("kennel")[0].origin == "kennel.md"
    assert len(agent.search("spaniel")) == 1
    assert [change.action for change in agent.changes()] == ["renamed", "added", "added"]


def test_a_copy_costs_nothing_and_is_found_by_either_name(agent, tell, cost):
    tell({"Anna/visit.md": "All is well."})
    assert cost(lambda: tell({"Ben/visit.md": "All is well."})) == ([], [])
    assert [hit.origin for hit in agent.excerpts("Ben")] == ["Anna/visit.md, Ben/visit.md"]


def test_the_same_words_on_another_day_are_another_note(agent, tell):
    tell({"2026-01-05.md": "Took the tablet.", "2026-01-06.md": "Took the tablet."})
    assert sorted(hit.occurred_at.day for hit in agent.excerpts("tablet")) == [5, 6]


def test_importing_again_brings_memory_into_line_and_names_what_goes(agent, tell, cost, tmp_path, cli):
    tell({"old.md": JOURNAL, "code.md": "The gate code is 4471."})
    (tmp_path / "told/old.md").unlink()
    (tmp_path / "told/code.md").unlink()
    (tmp_path / "told/new.md").write_text(f"{JOURNAL}\n\nThe heron came back.")
    said = []
    embedded, read = cost(lambda: said.append(cli("import", tmp_path / "told", "--as-owner").stdout))
    assert "No longer recalled: code.md\nRenamed: old.md is now new.md\n" in said[0]
    assert (len(embedded), len(read)) == (1, 1)
    assert (texts(agent, "4471"), names(agent)) == ([], ["new.md"])
    assert {hit.origin.split(" > ")[0] for hit in agent.excerpts("weather")} == {"new.md"}


def test_keep_and_a_dry_run_let_nothing_go(agent, tell, tmp_path):
    tell({"code.md": "The gate code is 4471.", "other.md": "Nothing much."})
    (tmp_path / "told/code.md").unlink()
    assert tell({}, keep=True).removed == {}
    assert tell({}, dry_run=True).removed == {"code.md": 1}
    assert texts(agent, "4471") == ["The gate code is 4471."]
    assert agent.verify().ok


def test_exports_and_mailboxes_only_add(agent, tell, tmp_path):
    letter = "From a@b.example Mon Mar  2 09:00:00 2026\nFrom: a@b.example\n\nParcel {}\n\n".format
    note = '{"isTrashed": false, "createdTimestampUsec": 1700000000000000, "textContent": "Parcel 3"}'
    tell({"in.mbox": letter(1) + letter(2), "keep.json": note, "other.md": "Nothing much."}, sync=True)
    tell({"in.mbox": letter(2)}, sync=True)
    for name in ("in.mbox", "keep.json"):
        (tmp_path / "told" / name).unlink()
    tell({}, sync=True)
    assert texts(agent, "Parcel") == ["Parcel 1", "Parcel 2", "Parcel 3"]


def test_records_named_by_themselves_only_add_until_a_sync(agent, tmp_path):
    path = tmp_path / "feed.jsonl"
    for number in (1, 2):
        path.write_text(f'{{"text": "Parcel {number}"}}')
        agent.import_paths(path)
    assert texts(agent, "Parcel") == ["Parcel 1", "Parcel 2"]
    agent.import_paths(path, sync=True)
    assert texts(agent, "Parcel") == ["Parcel 2"]


def test_an_interrupted_first_import_leaves_nothing_that_the_folder_lacks(agent, tell, tmp_path, monkeypatch):
    monkeypatch.setattr(importer, "BATCH_ENTRIES", 2)
    read = importer.items_in

    def breaking_off(item):
        if item.file.name == "d.md":
            raise KeyboardInterrupt
        return read(item)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(importer, "items_in", breaking_off)
        tell({f"{name}.md": f"Dose {name} is 5 mg." for name in "abcd"})
    assert len(texts(agent, "Dose")) == 2
    (tmp_path / "told/b.md").unlink()
    tell({"a.md": "Dose a is 8 mg."})
    assert texts(agent, "Dose") == ["Dose a is 8 mg.", "Dose c is 5 mg.", "Dose d is 5 mg."]


def test_deleting_a_copy_in_another_followed_folder_leaves_the_original(agent, host, write, home):
    write("stillhouse.toml", '[memory]\nfolders = ["second"]')
    follow = Runner(host).follow_notes
    write("notes/code.md", "The gate code is 4471.")
    write("second/other.md", "Nothing much.")
    follow()
    write("second/code.md", "The gate code is 4471.")
    follow()
    (home / "second/code.md").unlink()
    follow()
    assert texts(agent, "4471") == ["The gate code is 4471."]


@pytest.mark.parametrize("is_served", [False, True])
def test_a_folder_that_moved_and_changed_leaves_nothing_behind(agent, tell, tmp_path, cli, serve, is_served):
    tell({f"{name}.md": f"Dose {name} is 5 mg." for name in "abcd"})
    moved = (tmp_path / "told").rename(tmp_path / "moved")
    (moved / "a.md").write_text("Dose a is 8 mg.")
    (moved / "b.md").unlink()
    with serve() if is_served else nullcontext():
        cli("import", moved, "--as-owner")
    assert texts(agent, "Dose") == ["Dose a is 8 mg.", "Dose c is 5 mg.", "Dose d is 5 mg."]
    assert names(agent) == ["a.md", "c.md", "d.md"]


def test_an_unplugged_disk_is_not_forgotten_for_one_file_that_was_copied(agent, tell, tmp_path, folder_of):
    tell({f"{name}.md": f"Dose {name} is 5 mg." for name in "abcd"})
    shutil.rmtree(tmp_path / "told")
    agent.import_paths(folder_of({"a.md": "Dose a is 5 mg."}), as_owner=True)
    assert len(texts(agent, "Dose")) == 4


def test_a_subfolder_that_cannot_be_read_is_named_and_loses_nothing(agent, tell, monkeypatch):
    tell({"locked/code.md": "The gate code is 4471."})
    listed = Path.iterdir

    def refusing(folder):  # Tests may run as root, whom no mode stops.
        if folder.name == "locked":
            raise PermissionError(13, "Permission denied")
        return listed(folder)

    monkeypatch.setattr(Path, "iterdir", refusing)
    [problem] = tell({"other.md": "Nothing much."}).problems
    assert problem.file.endswith("told/locked")
    assert names(agent) == ["locked/code.md", "other.md"]


@pytest.mark.parametrize("day", ["2026-07-20.jsonl", "logs/2026-07-20.jsonl"])
def test_a_dated_file_of_records_hides_no_note(agent, tell, day):
    tell({day: '{"text": "A day."}', "a.md": "One.", "deep/b.md": "Two."})
    assert set(names(agent)) == {day, "a.md", "deep/b.md"}


def test_what_is_stored_does_not_depend_on_todays_cutter(agent, tell, monkeypatch):
    letter = "From: a@b.example\n\n" + JOURNAL.replace("Entry", "Letter")
    tell({"journal.md": JOURNAL, "long.eml": letter})
    excerpts = agent._workspace.memory.excerpts
    before = [it.text for it in excerpts.reader()(excerpts.after(0)).values()]
    monkeypatch.setattr(cutting, "MOST_CHARACTERS", 170)
    monkeypatch.setattr(parts, "PART_CHARACTERS", 900)
    assert tell({}).episodes == 0
    assert [it.text for it in excerpts.reader()(excerpts.after(0)).values()] == before


def test_changes_gives_the_lines_and_files_lists_a_folder(agent, tell, clock, cli, tmp_path):
    tell({"pets/doses.md": f"---\nvet: Oak\n---\n{DOG}\n{CAT}", "gone.md": "Soon gone."})
    clock.advance(days=2)
    (tmp_path / "told/gone.md").unlink()
    tell({"pets/doses.md": f"---\nvet: Ash\n---\n{DOG}\nNo cat.", "new.md": "Just in."})
    changes = cli("imports", "--changes", "--since", f"{clock():%Y-%m-%d}", "--json").json
    assert {it["name"]: (it["action"], it["removed"], it["added"]) for it in changes} == {
        "gone.md": ("removed", ["Soon gone."], []),
        "new.md": ("added", [], ["Just in."]),
        "pets/doses.md": ("edited", ["vet: Oak", CAT], ["vet: Ash", "No cat."]),
    }
    for folder in ("pets", tmp_path / "told/pets"):
        assert [it["name"] for it in cli("imports", "--files", folder, "--json").json] == ["pets/doses.md"]


def test_erasing_any_of_a_document_takes_every_version_and_name(agent, tell, tmp_path, home):
    tell({"quillon.md": f"---\nward: zygote\n---\n{JOURNAL}\n\nThe marmoset.", "other.md": "Nothing much."})
    (tmp_path / "told/quillon.md").unlink()
    tell({"vellum.md": f"{JOURNAL}\n\nThe ocelot."})
    agent.erase(agent.excerpts("ocelot")[0].episode, apply=True)
    assert tell({}).skipped == {"a file that you have erased": 1}
    assert tell({"vellum.md": f"{JOURNAL}\n\nThe lynx."}).episodes == 0
    stored = b"".join(path.read_bytes() for path in (home / "state").rglob("*") if path.is_file())
    assert [
        word for word in (b"quillon", b"vellum", b"zygote", b"marmoset", b"ocelot", b"Entry") if word in stored
    ] == []
    agent.import_paths(tmp_path / "told/vellum.md", as_owner=True)
    assert texts(agent, "lynx") and texts(agent, "Entry 3x3 ")
    assert agent.verify().ok


def in_public(agent, query):
    ranking = excerpt_ranking(agent._workspace, Reader.PUBLIC, Query(query), [None, None])
    found = ranking.read([ranked.number for ranked in ranking.rank()])
    return " ".join(f"{excerpt.searched} {excerpt.origin}" for excerpt in found.values())


def test_a_private_name_or_front_matter_never_shows_on_a_public_part(agent, tell, tmp_path, folder_of):
    def seen_in_public():
        return in_public(agent, "ferry")

    agent.import_paths(folder_of({"zygote.md": "The ferry sails."}, "private"), as_owner=True)
    tell({"open.md": "The ferry sails."}, public=True)
    agent.import_paths(folder_of({"open.md": "---\nward: zygote\n---\nThe ferry sails."}, "more"), as_owner=True)
    assert "The ferry sails." in seen_in_public()
    assert "zygote" not in seen_in_public()


def test_a_private_note_in_a_public_folder_stays_private_through_a_rename_and_an_edit(agent, tell, tmp_path):
    tell({"ward.md": JOURNAL, "other.md": "Nothing much."}, public=True)
    agent.import_paths(tmp_path / "told/ward.md", as_owner=True, public=False)
    (tmp_path / "told/ward.md").unlink()
    tell({"renamed.md": f"{JOURNAL}\n\nThe heron came back."})
    assert in_public(agent, "heron weather") == ""


@pytest.mark.parametrize("seed", range(3))
def test_after_any_changes_it_holds_just_what_the_folder_does_and_so_does_its_log(
    agent, tell, tmp_path, cli, home, seed
):
    chance = random.Random(seed)
    folder = tmp_path / "told"

    def line():
        start = chance.choice(["", "", "", "- ", "\n", "\n## "])
        return f"{start}mark{chance.randrange(10**6)}x {'filler ' * chance.choice([1, 5, 30, 120])}".rstrip()

    def agrees(agent):
        excerpts = agent._workspace.memory.excerpts
        live = excerpts.reader()(excerpts.in_use(excerpts.after(0), Reader.OWNER, None)).values()
        assert {word for it in live for word in it.searched.split() if word.startswith("mark")} == {
            word for lines in files.values() for word in " ".join(lines).split() if word.startswith("mark")
        }
        assert {name for it in live for name in it.label.files} == files.keys()
        for file in agent.files():
            read = [word for block in agent.document(file.id).blocks for word in block.text.split()]
            assert read == [word for word in " ".join(files[file.name]).split() if word not in ("-", "##")]

    files = {f"{name}.md": [line() for _ in range(chance.choice([2, 60]))] for name in range(3)}
    for step in range(25):
        for _ in range(chance.choice([1, 1, 3])):
            name = chance.choice(sorted(files))
            at = chance.randrange(len(files[name]))
            match chance.choice(["add", "add", "change", "cut", "turn", "rename", "copy", "delete"]):
                case "add":
                    files[name].insert(chance.choice([0, at, len(files[name])]), line())
                case "change":
                    files[name][at] = line()
                case "cut":
                    del files[name][at + 1 : at + 5]
                case "turn":
                    files[name] = files[name][at:] + files[name][:at]
                case "rename":
                    files[f"{chance.randrange(6)}.md"] = files.pop(name)
                case "copy":
                    files[f"{chance.randrange(6)}.md"] = list(files[name])
                case "delete" if len(files) > 1:
                    del files[name]
        shutil.rmtree(folder, ignore_errors=True)
        tell({name: "\n".join(lines) for name, lines in files.items()})
        agrees(agent)
        if step % 10 == 0:
            agent.distill()
    changes = agent.changes(limit=1000)
    agent.close()
    (home / "state/stillhouse.db").unlink()
    cli("repair")
    with Agent.open() as repaired:
        agrees(repaired)
        assert repaired.changes(limit=1000) == changes


def test_a_prompt_has_what_a_note_says_of_itself(agent, tell, ollama):
    tell({"People/ada.md": "---\naliases: [The Beekeeper]\nphone: 0123\n---\nKeeps nine hives."})
    agent.ask("What is the phone number of the beekeeper?")
    assert "People/ada.md\nAlso called: The Beekeeper\nphone: 0123\nKeeps nine hives." in prompt_of(ollama.chats[-1])


def test_a_file_is_read_again_only_if_its_bytes_or_its_voice_change(agent, folder_of, monkeypatch):
    read = []
    items_in = importer.items_in
    monkeypatch.setattr(importer, "items_in", lambda item: read.append(item) or items_in(item))
    for text, as_owner, times in (("5 mg", False, 1), ("5 mg", False, 1), ("5 mg", True, 2), ("8 mg", True, 3)):
        agent.import_paths(folder_of({"a.pdf": pdf(f"Dose {text}")}), as_owner=as_owner)
        assert (len(read), texts(agent, "Dose")) == (times, [f"Dose {text}"])
