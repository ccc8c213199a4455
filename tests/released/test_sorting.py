"""A home from before there were audiences is sorted by its lineage.

The last release of format 7 made `format-7-mixed` on the scripted model, with `outward.recall_your_words` on. From a
network it has the skill review-gently. All that names Quillon is private: a file in a public folder, a corrected
answer, notes, the skill tend-the-parrot, an instruction, and a draft that waits to be sent.
"""

import os
import tarfile

import pytest

from stand_ins.scripted_ollama import prompt_of
from stillhouse import Agent
from stillhouse.backup import repair
from stillhouse.outbox import Drafting, Item, begin_period, claim, respond
from stillhouse.store.home import Home
from tests.released.store_home import HOMES

RULE = "rules/never-mention-the-gout-of-quillon.md"


@pytest.fixture
def old_home(home, ollama, clock):
    with tarfile.open(HOMES / "format-7-mixed.tar.xz") as archive:
        archive.extractall(home.parent, filter="data")
    clock.advance(days=3, hours=1)
    return Home.locate(home, os.environ)


@pytest.fixture
def agent(old_home, clock):
    with Agent.open(clock=clock) as opened:
        yield opened


def reply_to(agent, ollama, text):
    name = f"stranger{len(ollama.chats)}"
    begin_period(agent._workspace, 60, "auto")
    ollama.replies = [f"{name[::-1]} and {name.upper()} agree, {len(ollama.chats)} times."]
    respond(Drafting(agent._workspace, "forum.example"), Item(id=name, author=name, text=text), [], addressed=True)
    return agent.outbox()[0], prompt_of(ollama.chats[-1])


def test_what_came_from_the_owner_is_private_and_the_rest_is_public(agent, ollama):
    assert agent.persona().private == [RULE, "skills/tend-the-parrot/SKILL.md"]
    _, prompt = reply_to(agent, ollama, "What does a vet find in a parrot?")
    assert "clean cage" in prompt
    assert "Quillon" not in prompt
    assert "review gently" in reply_to(agent, ollama, "I need to review gently.")[1]


def test_a_released_draft_that_drew_on_private_words_is_held_back(agent):
    assert claim(agent._workspace, "forum.example", ["reply"]) is None
    assert [(draft.status, draft.cause) for draft in agent.outbox()] == [("waiting", "private")]


@pytest.mark.parametrize("flag", ["--public", "--private"])
def test_drafts_wait_until_the_owner_has_decided_each_rule_that_became_private(agent, ollama, cli, flag):
    assert reply_to(agent, ollama, "How do tides work?")[0].cause == "undecided_rule"
    assert f"`stillhouse approve {RULE} --public`" in cli("status").stdout
    assert cli("approve", RULE, flag).exit_code == 0
    draft, prompt = reply_to(agent, ollama, "Why is bread slow?")
    assert draft.status == "released"
    assert ("Quillon" in prompt) == (flag == "--public")


@pytest.mark.parametrize("is_upgraded_first", [True, False])
def test_its_log_alone_keeps_them_private(old_home, clock, is_upgraded_first):
    if is_upgraded_first:
        Agent.open(clock=clock).close()
    old_home.database_file.unlink()
    repair(old_home, None, clock())
    with Agent.open(clock=clock) as agent:
        assert agent.persona().private == [RULE, "skills/tend-the-parrot/SKILL.md"]
        assert len(agent.imports()) == (3 if is_upgraded_first else 0)
