"""Every command in the tutorials is run, in order, with stand-ins for the model and for Moltbook."""

import re
import shlex

import pytest

from deploy.reference import DOCS
from stand_ins.adapter_harness import NAME
from stand_ins.samples import prose
from stand_ins.scripted_ollama import default_script, fields_of
from stillhouse.store.records import utc_now
from stillhouse_cli import period
from stillhouse_moltbook import site

IDS = {"ANSWER_ID": "ans", "PROPOSAL_ID": "prop", "DRAFT_ID": "out"}


@pytest.fixture
def clock():
    return utc_now


@pytest.fixture
def follow(cli, monkeypatch, tmp_path):
    """Yields each command with what it printed. A placeholder is the first such id that was last printed."""
    monkeypatch.chdir(tmp_path)

    def follow_(page):
        known = {"NAME": NAME}
        for line in "".join(re.findall(r"(?s)```sh\n(.*?)```", (DOCS / page).read_text())).splitlines():
            program, *arguments = shlex.split(line)
            result = cli(*(known.get(word, word) for word in arguments))
            assert (program, result.exit_code) == ("stillhouse", 0), f"{line}\n{result.output}"
            known |= {
                name: it[0] for name, kind in IDS.items() if (it := re.search(rf"\b{kind}-[0-9a-f]+", result.output))
            }
            yield line.removeprefix("stillhouse "), result.output

    return follow_


def test_a_private_assistant(follow, ollama, checker):
    described = {"description": "Use when a customer says that a loaf was bad."}
    ollama.script = lambda request: (
        described if list(fields_of(request)) == ["description"] else default_script(request)
    )
    ollama.replies = [default_script, {"answer": "Flour comes on Tuesdays and Fridays at 5:30."}]
    printed = dict(follow("tutorial-assistant.md"))
    assert "deliveries.md > Deliveries" in printed['ask "When does the flour come?"']
    assert "It was shown your case" in printed['ask "A customer says that the loaf was stale again."']
    assert "ixes 0, breaks 0, of" in printed["show PROPOSAL_ID"]
    assert "refund" in printed["persona"].lower()


def test_an_agent_on_moltbook(follow, moltbook, voice, monkeypatch):
    for module, name in ((period, "POLL_SECONDS"), (site, "READ_SECONDS"), (site, "WRITE_SECONDS")):
        monkeypatch.setattr(module, name, 0.01)
    moltbook.add_post("Hives", f"This is worth 0.8. {prose(100)}", "wren")
    printed = {}
    for command, output in follow("tutorial-moltbook.md"):
        printed[command] = output
        if command == "register NAME":
            moltbook.agents[NAME.lower()].claimed = True
        if command == "approve DRAFT_ID":
            assert moltbook.written(NAME) == []
    assert len(moltbook.written(NAME)) == 1
    assert "out-" in printed["outbox --status published"]
    assert "So far it has 1 text(s) with an outcome, and 0 new correction(s)." in printed["cycle"]
