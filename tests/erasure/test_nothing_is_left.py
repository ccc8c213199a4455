"""The twin of the privacy test: after any life, erasing a word's source leaves no byte of it in the home."""

import os
import shutil

import pytest

from stand_ins.parrot import PLANTED
from stand_ins.private_life import PUBLIC_WORD, WAYS_IN, PrivateLife, word_of
from stand_ins.traces import traces
from stillhouse import Agent
from stillhouse.backup import repair
from stillhouse.errors import NotFound
from stillhouse.store.home import Home

ERASABLE = [way for way in WAYS_IN if way != "inbox"]
"""A file in `inbox/` is read where it lies, and is never stored."""
FILED = ("note", "mail", "record", "withdrawn", "remember", "ask", "teach")
"""These hold nothing of the agent's, so no other erasure may take them."""
SEEDS = range(*map(int, os.environ.get("SEEDS", "0,2").split(",")))
"""Set SEEDS=FIRST,END in the environment to try more."""


@pytest.fixture(autouse=True)
def without_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)


def test_after_the_words_have_spread_everywhere(tmp_path, ollama, clock):
    life = PrivateLife(tmp_path, ollama, clock, seed=0)
    life.run(*["beat"] * 4, *(f"plant {way}" for way in ERASABLE))
    life.run("converse", "cycle", "approve", "converse", "think", "beat", "cycle", "approve", "converse", "back_up")
    assert list(life.sources) == ERASABLE
    assert {"skills", "insights", "backups"} <= {place.split("/")[0] for place in traces(life.home.root, "zqremember")}
    for way in ERASABLE:
        erase_in_a_copy(life, way)


@pytest.mark.parametrize("seed", [*SEEDS, 109])  # In the last, a skill repeats the reason for a rejection.
def test_after_any_life(seed, tmp_path, ollama, clock):
    life = PrivateLife(tmp_path, ollama, clock, seed)
    life.live(ERASABLE)
    with life.agent() as agent:
        agent.report(weekly=True)
    for way in life.sources:
        erase_in_a_copy(life, way)


def erase_in_a_copy(life, way):
    word = word_of(way)
    root = shutil.copytree(life.home.root, life.folder / way)
    with Agent.open(root, clock=life.clock) as agent:
        given = given_words(agent)
        try:
            agent.erase(life.sources[way], apply=True)
        except NotFound:
            since = set(life.done[life.done.index(f"plant {way}") :])
            assert way == "thought" or {"restore", "repair", "lose_database"} & since  # A fruitless thought lapses.
            for kept_aside in root.glob("backups/damaged-*"):  # As a repair advises.
                shutil.rmtree(kept_aside)
            showing = list(files_showing(agent, root, word))
            if showing:
                agent.erase(*showing, apply=True)
        assert traces(root, word) == [], f"{word} is left after {life.done}"
        assert given - given_words(agent) <= {word}
        assert agent.verify().problems == []
    if life.random.random() < 0.2:  # The log that is left has to make a sound home too.
        shutil.rmtree(root / "backups", ignore_errors=True)
        (root / "state/stillhouse.db").unlink()
        assert repair(Home.locate(root, {}), None, life.clock()).problems == []
    shutil.rmtree(root)


def given_words(agent):
    """Those that are still in an episode of their own."""
    episodes = (logged.episode for logged in agent._workspace.memory.episodes.all())
    said = (episode.text for episode in episodes if episode.kind == "chat" or "answer" not in episode.details)
    return {word for text in said for word in PLANTED.findall(text)} & {PUBLIC_WORD, *map(word_of, FILED)}


def files_showing(agent, root, word):
    """A restore has taken the source back, and kept newer Markdown. The owner names that instead."""
    for path in root.rglob("*.md"):
        if word in path.read_text():
            name = path.relative_to(root).as_posix()
            yield path.stem if name.startswith("insights/") else name
