"""The versions of a note, the owner's own files, and the backups."""

from pathlib import Path

import pytest

from stand_ins.traces import traces
from stillhouse import Agent
from stillhouse.backup import backing_up
from stillhouse.erasure import scrubbing
from stillhouse.hosting.runner import Runner

EARLY = "The gate code for the boatyard is quokka."
LATE = "They have changed it to numbat."


def episode_with(agent, word):
    return agent.excerpts(word, raw=True)[0].episode


def recalled(agent):
    return sorted(logged.episode.passages[-1].text for logged in agent._workspace.memory.episodes.latest(100))


@pytest.fixture
def follow(host):
    return Runner(host).follow_notes


@pytest.mark.parametrize("named", ["quokka", "numbat"])
def test_every_version_of_a_note_goes(agent, tell, repaired, home, named):
    tell({"gate.md": EARLY, "tides.md": "High water is at noon."}, sync=True)
    ids = {"quokka": episode_with(agent, "quokka")}
    tell({"gate.md": LATE}, sync=True)
    ids["numbat"] = episode_with(agent, "numbat")
    mended = repaired()
    assert mended.erase(ids[named], apply=True).episodes == sorted(ids.values())
    assert traces(home, "quokka", "numbat") == []


def test_so_does_what_it_said_under_an_earlier_name(agent, tell, tmp_path, home):
    tell({"gate.md": EARLY, "tides.md": "High water at the boatyard is at noon."}, sync=True)
    (tmp_path / "told/gate.md").unlink()
    (tmp_path / "told/tides.md").unlink()
    tell({"yard.md": EARLY}, sync=True)
    agent.erase(episode_with(agent, "quokka"), apply=True)
    assert traces(home, "quokka") + traces(home, "gate.md") == []


def test_a_record_takes_its_earlier_wording_and_not_its_neighbours(agent, tell, home):
    tell({"list.csv": f"text\n{EARLY}\nOil the hinges.\n"}, sync=True)
    tell({"list.csv": f"text\n{EARLY} Keep it.\nOil the hinges.\n"}, sync=True)
    agent.erase(episode_with(agent, "quokka"), apply=True)
    assert traces(home, "quokka") == []
    assert recalled(agent) == ["Oil the hinges."]


def test_the_owners_files_remain_and_are_not_taken_in_again_unasked(agent, write, follow, cli, home, repaired, host):
    write("notes/gate.md", EARLY)
    write("notes/yard.md", LATE)
    follow()
    said = cli("erase", agent.imports()[0].id, "--yes").stdout
    assert "files of yours remain" in said
    assert str(home / "notes/gate.md") in said
    mended = repaired()

    write("notes/gate.md", f"{EARLY} Keep it.")
    (home / "notes/yard.md").rename(home / "notes/moved.md")
    write("notes/tides.md", "High water is at noon.")
    follow()
    write("notes/moved.md", f"{LATE} Again.")
    Runner(host).follow_notes()
    assert recalled(mended) == ["High water is at noon."]
    assert "still left out" in mended.requests()[0].text
    assert traces(home, "quokka", "numbat") == ["notes/gate.md", "notes/moved.md"]

    mended.import_paths(home / "notes/gate.md", as_owner=True)
    write("notes/gate.md", "There is no gate.")
    follow()
    assert recalled(mended) == ["High water is at noon.", "There is no gate."]


def test_the_backups_that_hold_it_give_way_to_a_fresh_one(agent, write, follow, clock, home, cli, tmp_path):
    def back_up():
        clock.advance(hours=1)
        return Path(agent.backup().path).name

    clean = back_up()
    write("notes/gate.md", EARLY)
    before_it_was_read = back_up()
    follow()
    holding = back_up()
    with Agent.open(Agent.init(tmp_path / "other")) as other:
        other.remember(EARLY)
        (tmp_path / "other/mine.md").write_text(EARLY)
        foreign = Path(other.backup(home / "backups/other.tar.gz").path)

    erasure = agent.erase(agent.imports()[0].id, apply=True)
    assert erasure.backups == [before_it_was_read, holding]
    assert {path.name for path in home.glob("backups/*.gz")} == {clean, Path(erasure.fresh_backup).name, foreign.name}
    foreign.unlink()
    assert traces(home, "quokka") == ["notes/gate.md"]
    assert cli("restore", erasure.fresh_backup, "--home", tmp_path / "new").exit_code == 0


def test_they_stay_until_there_is_a_fresh_one(agent, clock, home, cli, monkeypatch, notices):
    def disk_is_full(*_):
        raise OSError(28, "No space left on device")

    note = agent.remember(EARLY)
    old = Path(agent.backup().path)
    clock.advance(hours=1)
    with monkeypatch.context() as patched:
        patched.setattr(backing_up, "copy_atomically", disk_is_full)
        assert agent.erase(note.id, apply=True).fresh_backup is None
    assert old.exists()
    assert "No space left" in notices[-1]
    assert "still hold what you erased" in cli("remember", "Oil the hinges.").stderr
    cli("backup")
    assert traces(home, "quokka") == []
    assert "erased" not in cli("remember", "Oil the gate.").stderr


def test_a_backup_of_an_unfinished_erasure_replaces_nothing(agent, clock, home, cli, monkeypatch):
    note = agent.remember(EARLY)
    agent.backup()
    with monkeypatch.context() as patched, pytest.raises(SystemExit):
        patched.setattr(scrubbing, "erase_insights", lambda *_: (_ for _ in ()).throw(SystemExit))
        agent.erase(note.id, apply=True)
    cli("backup", home / "backups/meanwhile.tar.gz")
    assert len(list(home.glob("backups/*.gz"))) == 2
    assert "still hold what you erased" in cli("status").stderr
    cli("backup")
    assert traces(home, "quokka") == []
