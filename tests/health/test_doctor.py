"""`doctor` names each fault and its fix."""

from contextlib import closing

import pytest

from stand_ins.scripted_ollama import CHAT_MODEL, Http, chat_reply, fields_of, prompt_of
from stand_ins.scripted_openai import ScriptedOpenAI
from stillhouse.health import doctor as checks


def problems(result):
    return "\n".join(f["message"] for f in result.json["findings"] if f["level"] in ("problem", "warning"))


@pytest.fixture
def doctor(cli, agent, ollama, checker):
    return lambda: cli("doctor", "--json")


def test_a_missing_checker_is_named_with_its_command(cli, agent, ollama):
    assert "`stillhouse fetch` gets the checker" in problems(cli("doctor", "--json"))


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
        ({"script": {"colour": "yellow"}}, "ignores the reply schema"),
        ({"script": Http(501, {"error": "structured output is unavailable"})}, "Install Ollama from ollama.com"),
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
    assert all(fix in problems(result) for fix in ("{{problem}}", "chmod", "stillhouse repair", "ollama serve"))


@pytest.mark.parametrize("embedder", ["local-embedder", "unlisted"])
def test_a_server_that_ignores_schemas_and_cannot_embed_is_found_before_any_run(doctor, write, embedder):
    with closing(ScriptedOpenAI()) as server:
        answer = server.answer
        server.answer = lambda path, body: Http(404, "Not Found") if "embed" in path else answer(path, body)
        # It writes every field that the words name, as an obedient model would.
        server.script = lambda request: {name: "yellow" for name in fields_of(request) if name in prompt_of(request)}
        names = f'chat = "local-chat"\nembedding = "{embedder}"\nopenai_url = "{server.url}"'
        write("stillhouse.toml", f'[model]\nbackend = "openai"\nembedding_backend = "openai"\n{names}')
        result = doctor()
    assert (result.exit_code, len(server.chats)) == (1, 1)
    assert all(said in problems(result) for said in ("ignores the reply schema", "no embeddings", "embedding_backend"))


@pytest.mark.parametrize(
    ("is_mac", "variant", "is_told"), [(True, "", True), (False, "host-ollama", True), (False, "", False)]
)
def test_the_mac_apps_settings_and_cache_are_explained_where_they_may_apply(
    doctor, monkeypatch, is_mac, variant, is_told
):
    monkeypatch.setattr(checks, "ON_A_MAC", is_mac)
    monkeypatch.setenv("STILLHOUSE_VARIANT_OLLAMA", variant)
    result = doctor()
    assert {said in result.stdout for said in ("server.json", "launchctl setenv", "8 GiB")} == {is_told}
    assert problems(result) == ""


def test_the_hosts_models_are_not_held_against_the_containers_memory(doctor, ollama, monkeypatch):
    monkeypatch.setenv("STILLHOUSE_VARIANT_OLLAMA", "host-ollama")
    ollama.model_size = 10**13
    result = doctor()
    assert (problems(result), "of the host's memory" in result.stdout) == ("", True)
