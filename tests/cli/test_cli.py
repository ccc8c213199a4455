import pytest

from stand_ins.samples import TOPICS, teachings


def test_the_main_job_speaks_json(cli, ollama, file_of, tmp_path):
    options = ["--home", tmp_path / "other", "--json"]
    assert cli("init", *options).json == {"home": str(tmp_path / "other")}
    assert cli("import", file_of(*teachings(3)), *options).json["episodes"] == 3
    assert cli("distill", *options).json.items() >= {"episodes": 3, "model_calls": 3, "patterns_added": 3}.items()
    assert cli("remember", "-5 degrees cracks the pipe", *options).json["source_type"] == "owner"
    [hit] = cli("search", "pastry", "--limit", "1", *options).json
    assert hit.keys() >= {"id", "text", "score", "source_type", "trust_score"}
    expected = {"episodes": 3, "undistilled": 0, "patterns": 4, "pending_proposals": 0}
    assert cli("status", *options).json.items() >= expected.items()
    assert cli("reindex", *options).json["patterns"] == 4
    assert cli("verify", *options).json["ok"]


def test_distill_shows_progress_and_ends_with_its_counts(cli, agent, file_of):
    agent.import_paths(file_of(*teachings(2), {"text": "Lesson: Too short."}))
    result = cli("distill")
    assert "Reading episodes: 3/3" in result.stderr
    assert all(part in result.stdout for part in ("300 read, 30 written", "2 added", "too short 1"))
    assert TOPICS[1] in cli("search", "pastry").stdout
    assert "0% usable" in cli("status").stdout


def test_stored_text_and_file_names_cannot_drive_the_terminal(cli, agent, tmp_path):
    agent.remember("Use [bold]markup[/nope] with care.")
    assert "[bold]markup[/nope]" in cli("search", "markup").stdout
    assert "\\x1b]0;title" in cli("import", tmp_path / "\x1b]0;title").stderr


@pytest.mark.parametrize("command", [["status"], ["distill"], ["search", "x"], ["remember", "x"], ["verify"]])
def test_an_expected_failure_is_one_message(cli, command):
    result = cli(*command)
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)


def test_a_home_that_cannot_be_made_is_one_message(cli, file_of):
    result = cli("init", "--home", file_of())
    assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)
