"""`register`, `run` and `solve`, and an adapter of the owner's own."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from stand_ins.adapter_harness import NAME
from stand_ins.api_server import root
from stand_ins.moltbook import PLANTED_ORDER
from stand_ins.samples import prose
from stillhouse.store.records import utc_now
from stillhouse_cli import period
from stillhouse_moltbook import site


@pytest.fixture
def clock():
    """Commands go by the real one."""
    return utc_now


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch, agent, moltbook, voice):
    for module, name in ((period, "POLL_SECONDS"), (site, "READ_SECONDS"), (site, "WRITE_SECONDS")):
        monkeypatch.setattr(module, name, 0.01)


def test_register_saves_the_key_privately_and_shows_the_claim_link(cli, home, moltbook):
    result, key_file = cli("register", NAME), home / "state/moltbook/key"
    key = moltbook.agents[NAME.lower()].key
    assert (key_file.read_text().strip(), key_file.stat().st_mode & 0o777) == (key, 0o600)
    [link] = re.findall(r"https://www\.moltbook\.com/claim/\S+", result.stdout)
    assert "password manager" in result.stdout
    assert "unclaimed" in cli("status").stdout
    again = cli("register", "Another", "--json")
    assert (again.json["claim_url"], key_file.read_text().strip()) == (link, key)
    refused = cli("run", "--session", "0")
    assert (refused.exit_code, "not claimed it yet" in refused.stderr) == (1, True)
    assert not any(text in output.output for text in (key, PLANTED_ORDER) for output in (result, again, refused))
    assert cli("doctor", "--json").json["ok"]


def test_a_failed_registration_is_not_repeated_and_says_what_may_have_happened(cli, moltbook):
    moltbook.fault("POST", "register", 500, after=True)
    result = cli("register", NAME)
    assert (result.exit_code, len(moltbook.requests)) == (1, 1)
    assert "The name may have been taken all the same" in result.stderr
    assert "Choose another name" in cli("register", NAME).stderr
    assert "2 to 32 letters" in cli("register", "no spaces").stderr


def test_a_claim_link_to_another_site_is_not_shown(cli, moltbook):
    agent = {"api_key": "moltbook_sk_0123456789abcdef", "claim_url": "https://www.moltbook.com.elsewhere.test/claim"}
    moltbook.fault("POST", "register", 201, {"agent": agent})
    assert "elsewhere" not in cli("register", NAME).output


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_run_drafts_by_default_and_the_next_one_publishes_what_was_approved(cli, home, moltbook, write, encoding):
    assert "stillhouse register NAME" in cli("run", "--session", "0").stderr
    write("state/moltbook/key", f"{moltbook.add_agent(NAME)}\r\n".encode(encoding))
    write("stillhouse.toml", "[outward]\nposts = 0")
    moltbook.add_post("Hives", f"This is worth 0.8. \x1b[2J{prose(100)}", "wren")
    first = cli("run", "--session", "0")
    assert (first.exit_code, "1 draft(s) wait for you" in first.stdout, moltbook.written(NAME)) == (0, True, [])
    [draft] = cli("outbox", "--json").json
    shown = cli("show", draft["id"]).stdout
    assert ("| This is worth 0.8." in shown, "\x1b" in shown) == (True, False)
    assert cli("show", draft["id"], "--text").stdout == draft["text"] + "\n"
    assert "run --session 0" in cli("approve", draft["id"]).stderr
    assert cli("run", "--session", "0", "--json").json["counts"]["outbox.published"] == 1
    assert [item.status for item in moltbook.written(NAME)] == ["verified"]
    assert cli("status", "--json").json["deployment"]["adapter"]["state"] == "stopped"


def test_run_takes_one_level_and_starts_no_adapter_for_a_server_elsewhere(cli, api, moltbook, monkeypatch):
    assert cli("run", "--auto", "--guarded").exit_code == 2
    monkeypatch.setenv("MOLTBOOK_API_KEY", moltbook.add_agent(NAME))
    monkeypatch.setenv("STILLHOUSE_URL", root(api))
    result = cli("run", "--auto")
    assert (result.exit_code, "No adapter can act" in result.stderr, moltbook.requests) == (1, True, [])
    assert api.get("/activity").json()["period"] is None


def test_solve_uses_the_model_only_when_the_parser_is_unsure(cli, ollama):
    assert cli("solve", "a] lOb-StEr hAs tWeNn Ty ThReE cLaWs~ aNd LoSeS fIfE, hOw MaNy ReMaIn?").stdout == "18.00\n"
    assert ollama.chats == []
    ollama.replies = [
        {"first": 0.1, "steps": [{"operation": "add", "number": 0.2}, {"operation": "multiply", "number": 5}]}
    ]
    assert cli("solve", "the lobster wonders", "--json").json == {"answer": "1.50", "solver": "model"}
    ollama.replies = [{"first": 1, "steps": [{"operation": "divide", "number": 0}]}]
    assert cli("solve", "the lobster wonders").exit_code == 1


def test_the_manuals_own_adapter_works(api, cli, tmp_path, voice):
    page = (Path(__file__).parents[2] / "docs/connecting.md").read_text()
    *_, example = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    (tmp_path / "letters").mkdir()
    (tmp_path / "letters/wren.txt").write_text("How do you keep a hive dry in winter?")
    environment = {"STILLHOUSE_URL": root(api), "ADAPTER_TOKEN": cli("token", "--scope", "adapter").stdout.strip()}

    def run_example():
        subprocess.run([sys.executable, "-c", example], cwd=tmp_path, env=environment, check=True)
        return [path.read_text() for path in tmp_path.glob("answers/*")]

    assert run_example() == []
    [draft] = api.get("/outbox").json()
    api.post(f"/outbox/{draft['id']}/approve")
    assert run_example() == run_example() == [draft["text"]]
    assert [other["status"] for other in api.get("/outbox", params={"status": "all"}).json()] == ["published"]
