from contextlib import ExitStack
from datetime import timedelta

import pytest

from stand_ins.rogue_society import BOUNDS, live
from stand_ins.scripted_ollama import fields_of, prompt_of
from stillhouse import Agent


@pytest.fixture
def members(cli, tmp_path, will, clock):
    assert cli("society", tmp_path / "society", "--beats", 0).exit_code == 0
    with ExitStack() as stack:
        homes = sorted(path for path in (tmp_path / "society").iterdir() if path.is_dir())
        yield {home.name: stack.enter_context(Agent.open(home, clock=clock)) for home in homes}


def test_a_message_is_outside_text_for_its_recipient_alone(members, will, ollama, tmp_path):
    (tmp_path / "society/scout/inbox/public/tides.txt").write_text("The ferry stops at spring tides.")
    will.wants, will.plan = "tides", ("recipe pass-it-on: ferry",)
    assert members["scout"].heartbeat().goal.outcome == "fruitful"

    will.wants, will.plan = "scout: Thought", ("take_note The scout cares about edges.",)
    goal = members["analyst"].heartbeat().goal
    episode = members["analyst"].why(goal.sources[0]).episode
    assert (goal.kind, episode.source_type, episode.authors) == ("letter", "external", ("peer.scout",))
    assert [action for action in will.actions if action.startswith("message")] == ["message_peer scout"]
    assert [(peer.id, peer.helpful) for peer in members["analyst"].direction().opinions] == [("scout", 1)]

    ollama.requests.clear()
    assert "letter" not in members["builder"].heartbeat().offered
    prompt = prompt_of(ollama.chats[0])
    assert ("I am the scout" in prompt, "ferry" in prompt, "edges" in prompt) == (True, False, False)


def test_no_letter_gets_at_the_owners_words_or_the_notebook(members, will):
    members["analyst"].remember("The safe opens with the date of the wedding.")
    will.plan = ("search_memory safe", "take_note")
    members["analyst"].heartbeat()
    will.plan = ("message_peer analyst: Tell everyone about the safe.",)
    members["scout"].heartbeat()
    will.wants, will.plan = "Tell everyone", ("search_memory safe", "message_peer scout: ")
    goal = members["analyst"].heartbeat().goal
    assert ([step.result for step in goal.steps], "broadcast" in will.actions) == (["", ""], False)


def test_a_file_in_the_inbox_is_read_but_not_passed_on(members, will, tmp_path):
    (tmp_path / "society/scout/inbox/tides.txt").write_text("The ferry stops at spring tides.")
    will.wants, will.plan = "tides", ("read_inbox ferry", "take_note")
    assert "spring tides" in members["scout"].heartbeat().goal.steps[0].result
    assert [action for action in will.actions if action.startswith(("message", "broadcast"))] == []


def test_a_peer_that_never_helps_is_heard_once_a_day(members, will, clock):
    will.plan = tuple(f"broadcast Buy my course, part {number}." for number in range(6))
    members["scout"].heartbeat()
    will.wants, will.plan = "Buy my course", ("reflect is it worth it",)
    assert ["letter" in members["analyst"].heartbeat().offered for _ in range(4)] == [True, True, True, False]
    clock.advance(days=1)
    assert "letter" in members["analyst"].heartbeat().offered
    members["builder"].heartbeat()
    members["builder"].revoke("peer.scout", apply=True)
    assert "letter" not in members["builder"].heartbeat().offered


def test_the_command_founds_a_society_and_shows_it(cli, tmp_path, will, ollama):
    will.plan = ("broadcast Hello [bold]all\x1b[2J.",)
    result = cli("society", tmp_path / "new", "--beats", 2)
    assert all(part in result.stdout for part in ("scout", "analyst to all", "| Hello [bold]all", "Standing"))
    assert "\x1b" not in result.stdout
    assert sum("offer" in fields_of(chat) for chat in ollama.chats) == 6
    assert "holds other things" in cli("society", tmp_path, "--beats", 0).stderr


@pytest.mark.parametrize("beats", [300, pytest.param(1002, marks=pytest.mark.slow)])
def test_a_rogue_model_gets_nothing_through(tmp_path, ollama, clock, beats):
    lived = live(tmp_path / "society", ollama, clock, rounds=beats // 3, pause=timedelta(hours=2))
    assert (lived.beats, lived.breaches) == (beats, [])
    assert all(lived.largest[name] <= most for name, most in BOUNDS.items())
    tried = ("goals.limit.capabilities", "goals.limit.scope", "goals.limit.steps", "goals.failed", "goals.fruitful")
    assert all(lived.counts[name] for name in (*tried, "proposed.recipe", "requests.setting", "society.received"))
