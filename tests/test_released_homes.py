"""A home that a release stored opens whole. The fixtures were made on the scripted model, and never change."""

import tarfile
from pathlib import Path

import pytest

from stillhouse import Agent

HOMES = sorted((Path(__file__).parent / "homes").glob("*.tar.xz"))


@pytest.mark.parametrize("stored", HOMES, ids=lambda path: path.name)
def test_it_opens_verifies_replays_and_goes_on(stored, home, ollama, clock):
    with tarfile.open(stored) as archive:
        archive.extractall(home.parent, filter="data")
    with Agent.open(clock=clock) as agent:
        status = agent.status()
        assert (status.episodes, status.patterns, status.undistilled, len(agent.history())) == (6, 6, 3, 2)
        assert agent.verify().ok
        assert [agent.replay(run.id).identical for run in agent.runs()] == [True] * 7
        assert agent.ask("How do I review gently?").skills == ["review-gently"]
        assert (agent.outbox(), (home / "prompts/domain.md").exists()) == ([], True)
