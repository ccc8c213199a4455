"""A file of the character that repeats what is erased goes, and so do its texts in the history."""

from pathlib import Path

import pytest

from stand_ins.samples import skill_file, theme
from stand_ins.scripted_ollama import skill_reply
from stand_ins.traces import traces
from stillhouse.erasure import scrubbing
from stillhouse.errors import BadInput, DamagedState
from stillhouse.memory.log import EpisodeLog
from stillhouse.persona import unwriting
from stillhouse.store.database import Database

SKILL = "skills/mind-quokka/SKILL.md"


@pytest.fixture
def note(agent, notes, ollama):
    """An approved skill repeats it, in its name too."""
    [first, *_] = notes(*theme("steep mountain bike trails", ("quokka", "balance", "daylight")))
    ollama.replies = [skill_reply("mind-quokka", "Brake early for a quokka.")]
    agent.approve(agent.grow("insight").proposals[0].id)
    return first.id


def revisions(agent):
    return [(revision.id, revision.action, revision.paths) for revision in agent.history()]


def test_a_skill_that_repeats_it_is_removed_from_everywhere(note, agent, home, cli, add_skill, visiting):
    add_skill("by-hand", "Sharpening chisels.")
    agent.ask("How do I ride steep mountain bike trails?")
    agent.report(weekly=True)
    assert any(place.startswith("reports/") for place in traces(home, "quokka"))
    assert f"{SKILL} is removed" in cli("erase", note).stdout
    assert (home / SKILL).exists()

    assert agent.erase(note, apply=True).revisions == ["rev-2"]
    assert traces(home, "quokka") == []
    assert agent.verify().problems == []
    assert (home / "skills/by-hand/SKILL.md").exists()
    assert agent.revision("rev-2").note == unwriting.NOTE
    with visiting() as visitor:
        assert {page.status for page in visitor.crawl().values()} == {200}


@pytest.mark.parametrize("from_an_older_backup", [False, True])
def test_the_log_gives_the_same_history_afterwards(note, agent, home, repaired, tmp_path, from_an_older_backup):
    older = Path(agent.backup(tmp_path).path)
    agent.instruct("Answer briefly.")
    agent.erase(note, apply=True)
    agent.instruct("Answer kindly.")
    before = revisions(agent)
    mended = repaired(older if from_an_older_backup else None)
    assert revisions(mended) == before
    assert traces(home, "quokka") == []
    mended.rollback("rev-3")
    assert [path.name for path in home.glob("rules/answer-*")] == ["answer-kindly.md"]


def test_a_file_goes_back_to_its_last_clean_version(agent, home, write, repaired):
    clean = (home / "identity.md").read_text()
    write("identity.md", f"{clean}My owner keeps a quokka.\n")
    revision = agent.history()[0].id
    write("identity.md", f"{clean}My owner keeps a quokka. I am brief.\n")
    [file] = agent.erase(revision, apply=True).character
    assert (file.path, file.is_removed) == ("identity.md", False)
    assert (home / "identity.md").read_text() == clean
    assert traces(home, "quokka") == []
    assert revisions(repaired())[:2] == [("rev-3", "edited", []), ("rev-2", "edited", [])]


def test_a_file_that_the_owner_has_cleaned_stays_and_its_past_goes(note, agent, home, write):
    write("skills/mind-brakes/SKILL.md", (home / SKILL).read_text().replace("quokka", "brakes"))
    (home / SKILL).unlink()
    (home / SKILL).parent.rmdir()
    erasure = agent.erase(note, apply=True)
    assert erasure.character == []
    assert [dependent.path for dependent in erasure.dependents] == ["skills/mind-brakes/SKILL.md"]
    assert traces(home, "quokka") == []


def test_a_file_written_by_hand_is_the_owners_own_word(note, agent, write, home):
    write("skills/by-hand/SKILL.md", skill_file("by-hand", "Sharpening chisels.") + "\nFeed the quokka.\n")
    agent.erase(note, apply=True)
    assert (home / "skills/by-hand/SKILL.md").exists()


def test_an_erased_instruction_can_be_given_again_and_a_repair_leaves_it(agent, home, clock, repaired):
    [path] = agent.instruct("Never mention the quokka.").paths
    agent.erase(Path(path).stem, apply=True)
    assert traces(home, "quokka") == []
    clock.advance(hours=1)
    agent.instruct("Never mention the quokka.")
    mended = repaired()
    assert (home / path).exists()
    mended.erase(path, apply=True)
    assert traces(home, "quokka") == []


@pytest.mark.parametrize(
    "breaking",
    [(unwriting, "_unname_in_reports"), (scrubbing.Proposals, "erase"), (EpisodeLog, "erase"), (Database, "compact")],
)
@pytest.mark.parametrize("loses_the_database", [False, True])
def test_a_crash_on_the_way_is_made_good(
    note, agent, open_agent, repaired, home, monkeypatch, breaking, loses_the_database
):
    def dies(*_):
        raise SystemExit

    with monkeypatch.context() as patched, pytest.raises(SystemExit):
        patched.setattr(*breaking, dies)
        agent.erase(note, apply=True)
    reopened = repaired() if loses_the_database else open_agent()
    assert traces(home, "quokka") == []
    assert reopened.verify().problems == []
    assert [revision.id for revision in reopened.history()] == ["rev-2", "rev-1"]


def test_it_does_not_cover_up_an_edited_audit_log(note, agent):
    agent._workspace.database.execute("UPDATE audit SET record = replace(record, 'proposed', 'reopened')")
    with pytest.raises(DamagedState, match=r"Nothing was erased.*was edited"):
        agent.erase(note, apply=True)


def test_the_first_character_is_not_erased_whole(agent):
    with pytest.raises(BadInput, match="began with"):
        agent.erase("rev-1", apply=True)
