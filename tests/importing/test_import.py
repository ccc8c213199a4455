import json

import pytest

from stand_ins.samples import activity, comment, own_post, teachings, when, write_lines
from stand_ins.scripted_ollama import prompt_of
from stillhouse import StillhouseError
from stillhouse.importing import lines
from stillhouse.text.times import parse_time

NOTES = [{"text": "The café closes at nine — ask for Zoë."}, {"text": "Second note.", "ts": "2026-03-02"}]
LINES = "".join(json.dumps(note, ensure_ascii=False) + "\n" for note in NOTES)


def record(kind, **data):
    return {"ts": when(), "type": kind, "data": data}


def interaction(direction, name="wren", post_id="p1-0"):
    return record("interaction", direction=direction, agent_name=name, post_id=post_id, content_summary="SUMMARY")


def test_an_engagement_counts_once_and_its_companions_cost_nothing(agent, file_of, ollama):
    reply = activity(
        "reply", "My answer.", target_agent="wren", their_comment="These are their words.", internal_note="A note."
    )
    post = own_post("An essay.", title="A title", minute=1)
    companion = record("post", post_id="p1-1", topic_summary="SUMMARY")
    report = agent.import_paths(file_of(interaction("received"), reply, interaction("sent"), post, companion))
    agent.distill()
    sent = "".join(map(prompt_of, ollama.chats))
    assert (report.episodes, report.companions, agent.status().episodes) == (2, 3, 2)
    assert all(text in sent for text in ("their words.", "An essay.", "A title"))
    assert not any(text in sent for text in ("My answer.", "A note."))
    assert "SUMMARY" not in sent


def test_records_with_nothing_to_read_are_kept_as_events(learn, agent, ollama):
    learn(
        record("activity", action="upvote", post_id="p9"),
        record("session", event="start", duration_minutes=60),
        record("insight", observation="I posted four times."),
        record("Something New!", unknown=[1]),
        interaction("received", post_id="unanswered"),
    )
    assert (agent.status().events, agent.status().episodes, ollama.requests) == (5, 0, [])


def test_a_dialogue_is_distilled_and_touched_by_the_peer(learn, agent):
    learn(record("dialogue", role="peer", turn=1, content="Lesson: Short turns keep a talk moving."))
    [hit] = agent.search("turns")
    assert (hit.source_type, hit.authors) == ("external", ("peer",))


def test_importing_twice_adds_nothing(agent, file_of, clock):
    records = [*teachings(2), *NOTES]
    agent.import_paths(file_of(*records))
    clock.advance(days=1)
    report = agent.import_paths(file_of(*reversed(records), *records))
    assert (report.episodes, report.duplicates, agent.status().episodes) == (0, 8, 4)


def test_two_engagements_in_the_same_second_are_both_kept(agent, file_of):
    assert agent.import_paths(file_of(comment("One."), comment("Two."))).episodes == 2


def test_bad_lines_are_reported_by_file_and_line_and_the_rest_kept(cli, agent, file_of):
    bad = ["{broken", "[1]", {"text": " "}, {"text": ["a"]}, {"text": "x", "ts": "03/04/2026"}, {"type": "activity"}]
    path = file_of(NOTES[0], *bad, "[" * 100_000, {"text": "x" * 1_000_001}, NOTES[1])
    result = cli("import", path, "--json")
    assert (result.exit_code, result.json["episodes"]) == (0, 2)
    assert [line.split(": ")[0] for line in result.stderr.splitlines()] == [f"{path}:{n}" for n in range(2, 10)]
    assert "write it like 2026-07-20" in result.stderr


def test_a_file_with_no_good_line_fails(cli, agent, file_of):
    assert cli("import", file_of("name,age")).exit_code == 1


def test_an_endless_line_is_passed_over(agent, file_of, monkeypatch):
    monkeypatch.setattr(lines, "MAX_RECORD_CHARACTERS", 100)
    report = agent.import_paths(file_of("x" * 1000, NOTES[1], "{"))
    assert (report.episodes, [problem.line for problem in report.problems]) == (1, [1, 3])


@pytest.mark.parametrize(
    "saved",
    [
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.encode("utf-16-be"),
        LINES.encode("cp1252"),
        LINES.replace("\n", "\r\n").encode(),
        LINES.replace("\n", "\r").encode(),
        ("\n\n" + LINES.replace("\n", "  \n\n")).rstrip().encode(),
        LINES.replace('"text"', '"Text"').replace("2026-03-02", "2026/03/02 00:00 UTC").encode(),
        json.dumps(NOTES, indent=2).encode(),
        "\n".join(json.dumps(note, indent=2) for note in NOTES).encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(agent, file_of, tmp_path, saved):
    agent.import_paths(file_of(*NOTES))
    (tmp_path / "saved.jsonl").write_bytes(saved)
    report = agent.import_paths(tmp_path / "saved.jsonl")
    assert (report.duplicates, report.episodes, report.problems) == (2, 0, [])


def test_a_damaged_byte_spoils_one_record_of_a_utf8_file(agent, tmp_path):
    (tmp_path / "old.jsonl").write_bytes(LINES.encode() + b'{"text": "caf\xe9"}\n')
    report = agent.import_paths(tmp_path / "old.jsonl")
    assert (report.episodes, report.problems[0].line, "UTF-8" in report.problems[0].reason) == (2, 3, True)


def test_odd_characters_survive_the_log(learn, agent):
    assert learn({"text": "Half a pair \ud83d, a NUL \x00 and a separator \u2028 here."}).episodes == 1
    assert agent.verify().ok


@pytest.mark.parametrize(
    "written", ["2026-03-02T09:00:00+09:00", "2026-03-02 00:00", "20260302", 1772409600, 1772409600000, "2026.03.02"]
)
def test_times_are_read_in_the_usual_spellings(written):
    assert parse_time(written).isoformat() == "2026-03-02T00:00:00+00:00"


def test_an_agents_folder_yields_only_its_day_files(agent, tmp_path):
    write_lines(tmp_path / "old/logs/2026-03-01.jsonl", teachings(2))
    write_lines(tmp_path / "old/logs/noise-2026-03-01.jsonl", NOTES)
    report = agent.import_paths(tmp_path / "old")
    assert (report.files, report.episodes, len(report.skipped_files)) == (1, 2, 1)


def test_a_folder_without_day_files_yields_all_its_json_lines(agent, tmp_path):
    write_lines(tmp_path / "notes/mine.jsonl", NOTES)
    assert agent.import_paths(tmp_path / "notes").episodes == 2


def test_a_wrong_path_stops_before_anything_is_stored(agent, file_of, tmp_path):
    with pytest.raises(StillhouseError, match="nowhere"):
        agent.import_paths(file_of(*NOTES), tmp_path / "nowhere")
    assert agent.status().episodes == 0


def test_plain_text_is_outside_text_unless_the_owner_claims_it(learn, agent):
    learn({"text": "Lesson: Kettles boil faster covered.", "source_type": "owner", "author": "owner"})
    learn({"text": "Lesson: Ladders need level ground."}, as_owner=True)
    assert agent.search("kettles")[0].source_type == "external"
    assert agent.search("ladders")[0].source_type == "owner"
