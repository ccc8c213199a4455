import json
import os

import pytest

from stand_ins.samples import teachings
from stillhouse import Agent, StillhouseError
from stillhouse.importing.contemplative import AgentRecord
from stillhouse.memory.log import Entry
from stillhouse.memory.memory import Memory
from stillhouse.store.lock import writer_lock
from stillhouse.store.records import digest


@pytest.fixture
def log(agent, home, clock):
    episodes = [AgentRecord.model_validate(record).episode() for record in teachings(4)]
    agent._workspace.memory.record(episodes, clock())
    return home / "state/episodes/2026-03-20.jsonl"


def rewrite(log, change):
    log.write_text("".join(change(log.read_text().splitlines(keepends=True))))


def rehashed(line):
    entry = Entry.model_validate_json(line.replace("Freeze", "Burn").replace("Water", "Flood"))
    entry = entry.model_copy(update={"payload_hash": digest(entry.payload)})
    return entry.model_copy(update={"hash": entry.true_hash}).model_dump_json() + "\n"


def test_records_are_chained_across_the_days_of_writing(agent, log, clock):
    clock.advance(days=1)
    agent.remember("Tomorrow's note.")
    clock.advance(days=-5)
    agent.remember("A note after the clock was set back.")
    files = sorted(log.parent.iterdir())
    records = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    assert [file.name for file in files] == ["2026-03-20.jsonl", "2026-03-21.jsonl"]
    assert [record["previous"] for record in records[1:]] == [record["hash"] for record in records[:-1]]
    assert {record["format"] for record in records} == {4}
    assert agent.verify().ok


def test_a_record_is_synced_before_the_database_acknowledges_it(agent, log, monkeypatch):
    seen = []
    monkeypatch.setattr(os, "fsync", lambda _: seen.append(("gate" in log.read_text(), agent.status().patterns)))
    agent.remember("The gate sticks in winter.")
    assert seen[0] == (True, 0)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda lines: [line.replace("butter", "batter") for line in lines], ":2: record 2 was edited"),
        (lambda lines: [lines[0].replace("T12:00", "T11:00"), *lines[1:]], ":1: record 1 was edited"),
        (lambda lines: [*lines[:3], rehashed(lines[3])], "record 4 was edited"),
        (lambda lines: [lines[0], *lines[2:]], "removed from the log, the first being 2"),
        (lambda lines: lines[1:], "the first being 1"),
        (lambda lines: lines[:-1], "the first being 4"),
        (lambda lines: [*lines[:-1], lines[-1][:50]], "the first being 4"),
        (lambda lines: [], "4 record(s) were removed"),
        (lambda lines: [lines[1], lines[0], *lines[2:]], "reordered"),
        (lambda lines: [*lines, lines[1]], "repeated"),
        (lambda lines: [lines[0], "scribble\n", *lines[1:]], ":2: this line is not a record"),
    ],
)
def test_verify_finds_tampering(log, open_agent, change, problem):
    rewrite(log, change)
    result = open_agent().verify()
    assert not result.ok
    assert problem in "\n".join(result.problems)


def test_writing_on_does_not_hide_a_removed_record(log, agent):
    rewrite(log, lambda lines: lines[:-1])
    agent.remember("Life goes on.")
    assert "the first being 4" in agent.verify().problems[0]


def test_an_edited_episode_is_never_distilled_and_its_neighbours_are(log, agent):
    rewrite(log, lambda lines: [line.replace("butter", "margarine") for line in lines])
    report = agent.distill()
    assert report.episodes == 3
    assert "stillhouse repair" in next(iter(report.failures))


def test_a_torn_last_line_is_set_aside_and_reported(log, open_agent, notices):
    with log.open("ab") as file:
        file.write('{"format":1,"payload":"caf\u00e9'.encode()[:-1])
    agent = open_agent()
    assert "torn last line" in notices[0]
    assert next(log.parent.glob("*.torn-*")).read_bytes().startswith(b'{"format":1')
    agent.remember("Written after the repair.")
    assert agent.verify().ok
    assert agent.status().counts["torn_lines_repaired"] == 1


def test_a_whole_record_that_lacks_only_its_newline_is_kept(log, open_agent):
    log.write_bytes(log.read_bytes()[:-1])
    assert open_agent().verify().records == 4
    assert log.read_bytes().endswith(b"}\n")


def test_a_reader_leaves_a_line_that_a_writer_is_still_writing(log, home, open_agent):
    with writer_lock(home / "state", "import"), log.open("ab", buffering=0) as file:
        file.write(b'{"format":1,')
        assert open_agent().verify().ok
        assert log.read_bytes().endswith(b'{"format":1,')


def test_the_database_catches_up_after_a_crash_between_the_two_writes(agent, open_agent, monkeypatch, notices):
    with monkeypatch.context() as crash:
        crash.setattr(Memory, "_index", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            agent.remember("The boiler is serviced in October.")
    assert [hit.source_type for hit in open_agent().search("boiler")] == ["owner"]
    assert "Recovered 1 record" in notices[0]


def test_a_lost_database_is_rebuilt_from_the_log_and_the_owner_is_told(home, file_of, cli):
    with Agent.open(Agent.init()) as agent:
        agent.import_paths(file_of(*teachings(3)))
        agent.remember("The boiler is serviced in October.")
    (home / "state/stillhouse.db").unlink()
    assert "is missing" in cli("repair").stdout
    with Agent.open() as agent:
        assert (agent.status().undistilled, agent.status().patterns) == (3, 1)


def test_a_log_from_a_newer_release_is_refused(log, open_agent):
    with log.open("a") as file:
        file.write('{"format": 99, "something": "new"}\n')
    with pytest.raises(StillhouseError, match="format version 99"):
        open_agent()
