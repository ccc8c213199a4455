"""The command line against a server, as against a home."""

import pytest

from stand_ins.api_server import root
from stand_ins.samples import TOPICS, skill_file, teachings, theme


@pytest.fixture(params=["a home", "a server that holds the home", "STILLHOUSE_URL"])
def command(request, notes, cli, serve, monkeypatch, tmp_path):
    """Runs a command that must succeed, once for its text and giving its JSON if `--json` is among the arguments."""

    def succeed(*arguments):
        result = cli(*arguments)
        assert result.exit_code == 0, result.stderr
        return result.json if "--json" in arguments else result.stdout

    notes(*theme())
    if request.param == "a home":
        yield succeed
        return
    with serve() as api:
        if request.param == "STILLHOUSE_URL":
            monkeypatch.setenv("STILLHOUSE_URL", root(api, "/"))
            monkeypatch.setenv("STILLHOUSE_TOKEN", "a-token-of-my-own-choosing")
            monkeypatch.setenv("STILLHOUSE_HOME", str(tmp_path / "no-home-here"))
        yield succeed


def test_the_gates_commands_work_everywhere(command, cli, tmp_path):
    assert "Add the skill review-gently" in command("insight")
    [proposal] = command("proposals", "--json")
    answer = command("ask", "How do I review gently?", "--json")
    assert "marked good" in command("feedback", answer["id"], "good")
    shown = command("show", proposal["id"], "--trial")
    assert all(text in shown for text in ("+name: review-gently", "owner 3", "AFTER (skills: review-gently)"))
    assert command("show", proposal["id"], "--text").startswith("---\nname: review-gently\n")
    (tmp_path / "mine.md").write_text(skill_file("review-gently", "Use when you review.", "My step."), "utf-16")
    assert "rollback rev-2" in command("approve", proposal["id"], "--file", tmp_path / "mine.md")
    assert "| My step." in command("ask", "How do I review gently?", "--show-prompt")
    assert "review-gently: 1 use(s)" in command("persona")
    assert theme()[0] in command("why", "review-gently")
    assert "+My step." in command("show", "rev-2")
    command("rollback", "rev-2")
    assert len(command("history").splitlines()) == 3
    refused = cli("reject", proposal["id"], "--reason", "No.")
    assert (refused.exit_code, "is rolled back" in refused.stderr) == (1, True)
    assert "insight: did not run" in command("cycle")
    assert cli("approve", "../runs").exit_code == 1


@pytest.mark.usefixtures("shared_calls")
def test_the_memorys_commands_work_everywhere(command, cli, file_of):
    file = file_of(*teachings(2), "{broken")
    imported = cli("import", file, "--json")
    assert (imported.json["episodes"], f"{file}:3" in imported.stderr) == (2, True)
    assert command("distill", "--dry-run", "--json")["episodes"] == 2
    distilled = command("distill", "--json")
    assert command("replay", distilled["run_id"], "--json")["identical"]
    [hit] = command("search", "chisels", "--limit", "1", "--json")
    assert (hit["text"], command("why", hit["id"], "--json")["pattern"]["id"]) == (TOPICS[0], hit["id"])
    assert command("why", hit["episodes"][0], "--json")["patterns"][0]["id"] == hit["id"]
    states = [command(verb, hit["id"], "--json")["state"] for verb in ("retract", "vouch", "reinstate")]
    assert states == ["retracted", "live", "live"]
    assert len(command("revoke", "author0", "--yes", "--json")["withdrawn"]) == 2
    assert command("remember", "A note.", "--json")["source_type"] == "owner"
    assert command("reindex", "--json")["patterns"] == 6
    assert (len(command("views", "--json")), command("noise", "--json")) == (7, [])
    assert command("verify", "--json")["ok"] is command("doctor", "--json")["ok"] is True
    assert distilled["run_id"] in command("runs")


def test_a_servers_notices_reach_the_terminal(api, cli, write):
    write("skills/a/SKILL.md", "Broken")
    assert "skills/a/SKILL.md" in cli("ask", "Hello").stderr


def test_a_wrong_address_or_token_names_its_variable(api, cli, monkeypatch, dead_url, ollama):
    for url, token, cause in [
        (dead_url, "x", "Start `stillhouse serve`"),
        (ollama.url, "x", "does not answer as Stillhouse"),
        (dead_url, "", "STILLHOUSE_TOKEN is not"),
        ("http://[", "x", "STILLHOUSE_URL"),
    ]:
        monkeypatch.setenv("STILLHOUSE_URL", url)
        monkeypatch.setenv("STILLHOUSE_TOKEN", token)
        result = cli("status")
        assert (result.exit_code, cause in result.stderr) == (1, True), result.stderr


def test_a_taken_port_is_named(agent, cli, ollama):
    result = cli("serve", "--port", ollama.url.rpartition(":")[2])
    assert (result.exit_code, "--port" in result.stderr) == (1, True)


def test_a_very_long_search_gives_the_same_through_a_server(agent, serve, cli):
    agent.remember("The ferry does not sail in a storm.")
    query = "ferry storm " * 8250
    alone = cli("search", query, "--json").json
    with serve():
        served = cli("search", query, "--json").json
    assert [hit["id"] for hit in served] == [hit["id"] for hit in alone] != []
