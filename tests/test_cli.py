import pytest

from stand_ins.samples import TOPICS, teachings
from stand_ins.scripted_ollama import CHAT_MODEL, Http, chat_reply


def problems(result):
    return "\n".join(f["message"] for f in result.json["findings"] if f["level"] in ("problem", "warning"))


def test_the_main_job_speaks_json(cli, ollama, file_of, tmp_path):
    options = ["--home", tmp_path / "other", "--json"]
    assert cli("init", *options).json == {"home": str(tmp_path / "other")}
    assert cli("import", file_of(*teachings(3)), *options).json["episodes"] == 3
    assert cli("distill", *options).json.items() >= {"episodes": 3, "model_calls": 1, "patterns_added": 3}.items()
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


@pytest.fixture
def doctor(cli, agent, ollama):
    ollama.script = {"colour": "yellow"}
    return lambda: cli("doctor", "--json")


def test_doctor_passes_a_healthy_setup_and_admits_the_lack_of_isolation(doctor):
    result = doctor()
    assert (result.exit_code, problems(result)) == (0, "")
    assert "no process isolation" in result.stdout


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        ({"version": "0.24.0"}, "Update Ollama to 0.31.2"),
        ({"digests": {}}, f"ollama pull {CHAT_MODEL}"),
        ({"script": Http(400, {"error": "think value is not supported"})}, "refuses `think: false`"),
        ({"script": chat_reply("")}, "empty with thinking off"),
        ({"script": chat_reply("", thinking="Hmm.")}, "only thought"),
        ({"capabilities": ["embedding"]}, "cannot chat"),
        ({"model_size": 10**13}, "smaller model"),
        ({"dimensions": 99}, "stillhouse reindex"),
    ],
)
def test_doctor_names_the_fix_for_a_faulty_server(doctor, agent, ollama, fault, advice):
    agent.remember("A note.")
    vars(ollama).update(fault)
    assert advice in problems(doctor())


def test_doctor_accepts_an_older_ollama_for_other_models(doctor, ollama, monkeypatch):
    ollama.version = "0.24.0"
    monkeypatch.setenv("OLLAMA_MODEL", "other")
    assert "Update Ollama" not in problems(doctor())


def test_doctor_reports_every_fault_of_a_home_at_once(doctor, agent, home, dead_url, monkeypatch):
    agent.remember("A note.")
    monkeypatch.setenv("OLLAMA_BASE_URL", dead_url)
    (home / "prompts/repair.md").write_text("No slot.")
    (home / "state/stillhouse.db").chmod(0o644)
    next(home.glob("state/episodes/*")).unlink()
    result = doctor()
    assert result.exit_code == 1
    assert all(fix in problems(result) for fix in ("{{problem}}", "chmod", "stillhouse verify", "ollama serve"))
