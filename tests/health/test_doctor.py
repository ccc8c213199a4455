"""`doctor` names each fault and its fix."""

import pytest

from stand_ins.scripted_ollama import CHAT_MODEL, Http, chat_reply


def problems(result):
    return "\n".join(f["message"] for f in result.json["findings"] if f["level"] in ("problem", "warning"))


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
