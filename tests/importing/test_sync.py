"""Memory follows a folder."""

import shutil
from contextlib import nullcontext

import pytest

from stand_ins.scripted_ollama import prompt_of
from stillhouse import Agent
from stillhouse.errors import BadInput
from stillhouse.hosting.runner import Runner

EARLY = "Lesson: The laundry is collected early on each working morning."
LATE = "Lesson: The laundry is collected late on each working evening."


def found(agent, query="laundry", **options):
    return sorted(hit.text for hit in agent.excerpts(query, **options) if query in hit.text)


def lessons(agent, **options):
    return [f"Lesson: {hit.text}" for hit in agent.search("laundry", **options)]


def test_an_edit_and_its_undoing_take_effect_in_excerpts_and_lessons(agent, tell, clock, ollama):
    times = []
    for text in (EARLY, LATE, EARLY):
        tell({"laundry.md": text})
        agent.distill()
        assert (found(agent), lessons(agent)) == ([text], [text])
        clock.advance(days=1)
        times.append(clock().replace(hour=0, minute=1))
    assert [found(agent, as_of=time) for time in times] == [[EARLY], [LATE], [EARLY]]


def test_a_deleted_note_goes_unless_it_is_kept_and_as_of_still_shows_it(agent, tell, tmp_path, clock):
    tell({"laundry.md": EARLY, "ferry.md": "The ferry does not sail in a storm."})
    agent.distill()
    then = clock()
    clock.advance(days=2)
    (tmp_path / "told/laundry.md").unlink()
    assert (tell({}, keep=True).outdated, found(agent)) == (0, [EARLY])
    assert (tell({}).outdated, found(agent), lessons(agent)) == (1, [], [])
    assert (found(agent, as_of=then), lessons(agent, as_of=then)) == ([EARLY], [EARLY])


def test_a_lesson_that_another_note_supports_stays_and_a_gone_note_is_not_distilled(agent, tell, tmp_path):
    tell({"one.md": EARLY, "two.md": EARLY})
    agent.distill()
    tell({"three.md": LATE})
    for name in ("one.md", "three.md"):
        (tmp_path / "told" / name).unlink()
    tell({}, sync=True)
    assert (lessons(agent), agent.status().undistilled) == ([EARLY], 0)


@pytest.mark.parametrize("is_served", [False, True])
def test_renames_and_rows_follow_with_or_without_a_server(is_served, agent, tell, tmp_path, cli, serve):
    folder = tmp_path / "told"
    tell({"old.md": EARLY, "list.csv": "text\nlaundry bag\nlaundry peg\n"}, sync=True)
    (folder / "old.md").rename(folder / "new.md")
    (folder / "list.csv").write_text("text\nlaundry bag\n")
    with serve() if is_served else nullcontext():
        assert cli("import", folder, "--as-owner", "--sync", "--json").json["outdated"] == 1
        hits = cli("search", "laundry", "--excerpts", "--json").json
    assert sorted((hit["origin"], hit["text"]) for hit in hits) == [("new.md", EARLY), ("text", "laundry bag")]


def test_an_emptied_folder_and_an_unreadable_line_delete_nothing(agent, tell, tmp_path):
    tell({"list.jsonl": '{"text": "laundry bag"}\n{"text": "laundry peg"}\n'}, sync=True)
    tell({"list.jsonl": '{"text": "laundry bag"}\n{"text": "laundry p\n'}, sync=True)
    (tmp_path / "told/list.jsonl").unlink()
    with pytest.raises(BadInput, match="holds no file"):
        tell({}, sync=True)
    assert found(agent) == ["laundry bag", "laundry peg"]


def test_a_lesson_in_the_notes_own_words_is_learned_again_after_an_edit(agent, tell, ollama):
    sentence = EARLY.removeprefix("Lesson: ")
    ollama.script = lambda call: {"lessons": [{"text": sentence, "episodes": ["E1"]}] * (sentence in prompt_of(call))}
    for text in (sentence, f"{sentence} Bring a bag of your own."):
        tell({"laundry.md": text})
        agent.distill()
        assert lessons(agent) == [EARLY]


def test_a_stray_day_file_lets_no_note_go(agent, tell):
    tell({"deep/laundry.md": EARLY}, sync=True)
    assert tell({"2026-03-01.jsonl": '{"text": "A day."}'}, sync=True).outdated == 0


def test_a_folder_that_has_moved_is_still_followed(agent, tell, tmp_path):
    tell({"laundry.md": EARLY}, sync=True)
    moved = (tmp_path / "told").rename(tmp_path / "moved")
    agent.import_paths(moved, as_owner=True, sync=True)
    (moved / "laundry.md").write_text(LATE)
    agent.import_paths(moved, as_owner=True, sync=True)
    assert found(agent) == [LATE]


def test_a_copy_that_is_then_edited_leaves_its_original(agent, host, write):
    follow = Runner(host).follow_notes
    for path, text in (("anna/visit.md", EARLY), ("ben/visit.md", EARLY), ("ben/visit.md", LATE + " ")):
        write(f"notes/{path}", text)
        follow()
    assert found(agent) == [EARLY, LATE]


def test_it_outlives_the_database(agent, tell, home, cli):
    tell({"laundry.md": EARLY})
    tell({"laundry.md": LATE})
    agent.close()
    (home / "state/stillhouse.db").unlink()
    cli("repair")
    with Agent.open() as repaired:
        assert found(repaired) == [LATE]


def test_a_server_follows_its_folders_and_reports_one_that_vanishes(agent, host, write, home):
    write("stillhouse.toml", '[memory]\nfolders = ["vault"]\n[contemplation]\nfolder = "vault/insights"')
    write("notes/laundry.md", EARLY)
    write("vault/pegs.md", "The laundry pegs are wooden.")
    write("vault/insights/own.md", "The laundry is a metaphor.")
    runner = Runner(host)
    follow = runner.follow_notes
    follow()
    write("notes/laundry.md", LATE + " ")
    shutil.rmtree(home / "vault")
    follow()
    follow()
    runner.embed_excerpts()
    assert agent.status().unembedded_excerpts == 0
    assert found(agent) == [LATE, "The laundry pegs are wooden."]
    [told] = agent.requests()
    assert "vault" in told.text
