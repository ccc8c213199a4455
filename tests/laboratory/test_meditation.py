"""Structures are planted in a log, and meditation has to find them, and nothing where there is nothing."""

import random
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import numpy as np
import pytest

from stillhouse.laboratory.habits import Deed, Reaction
from stillhouse.laboratory.meditation import meditate

CHANCES = {"quiet": {"comment": 0.05, "post": 0.4}, "lively": {"comment": 0.9, "post": 0.45}}


def log_of(chance_of, count):
    """Each deed has a post of its own, and may be followed by a stranger's comment there."""
    rng, start = random.Random(1), datetime(2026, 2, 1, tzinfo=UTC)
    for number in range(count):
        at, action, ending = start + timedelta(hours=number), rng.choice(["comment", "post"]), rng.choice("?.")
        data = {"action": action, "post_id": f"p{number}", "content": f"Text {number}{ending}", "target_agent": "wren"}
        yield {"ts": at.isoformat(), "type": "activity", "data": data}
        if rng.random() < chance_of(number, action, ending):
            heard = {"direction": "received", "post_id": f"p{number}", "agent_name": "finch"}
            yield {"ts": (at + timedelta(minutes=3)).isoformat(), "type": "interaction", "data": heard}


def test_it_recovers_phases_and_how_each_habit_fares_in_them(agent, file_of, cli, home, character):
    phase_at = lambda number: "lively" if number % 150 >= 100 else "quiet"  # noqa: E731
    agent.import_paths(file_of(*log_of(lambda number, action, _: CHANCES[phase_at(number)][action], 900)))
    before, found = character(), cli("meditate", "--json").json
    assert [phase["name"] for phase in found["phases"]] == ["quiet", "lively"]
    assert found["phases"][1]["share"] == pytest.approx(1 / 3, abs=0.05)
    for phase in found["phases"]:
        for habit, chance in phase["well_received"].items():
            assert chance == pytest.approx(CHANCES[phase["name"]][habit.split("ing")[0]], abs=0.13)
    first, last = found["cycles"][0], found["cycles"][-1]
    assert (first["beliefs"][1] > 0.8, last["entropy"] > first["entropy"], found["settled"]) == (True, True, True)
    assert [finding.split(", ")[2].split()[0] for finding in found["findings"][-2:]] == ["posting", "commenting"]
    assert len(ElementTree.parse(home / found["plot"]).findall(".//{*}polyline")) == 3
    assert (character(), agent.status().counts["meditations"]) == (before, 1)


def test_it_says_which_habit_pays_off_and_prunes_the_rest(agent, file_of, cli):
    agent.import_paths(file_of(*log_of(lambda _, *deed: 0.8 if deed == ("comment", "?") else 0.1, 240)))
    printed = cli("meditate").stdout
    assert "Commenting in texts that end with a question pays off" in printed
    assert (printed.count("pays off"), printed.count("pruned in cycle"), "Experimental" in printed) == (1, 2, True)


@pytest.mark.parametrize("seed", range(4))
def test_it_finds_nothing_in_noise(seed):
    rng = np.random.default_rng(seed)
    deeds = [Deed(rng.choice(["posting", "replying"]), Reaction(rng.choice(3, p=[0.1, 0.6, 0.3]))) for _ in range(200)]
    found = meditate(deeds, 100)
    assert (len(found.phases), found.findings) == (
        1,
        ["No habit does better or worse than the others by more than chance."],
    )


@pytest.mark.parametrize("seed", range(4))
def test_it_prunes_no_habit_on_a_difference_that_may_be_chance(seed):
    deeds = [Deed("posting", Reaction(2))] * 3 + [Deed("voting", Reaction(seed % 2))] * 3
    deeds += [Deed("replying", Reaction(1 + (number < seed))) for number in range(30)]
    assert [habit.pruned_in_cycle for habit in meditate(deeds, 100).habits] == [None] * 3


def test_it_reads_the_owners_ratings_and_asks_for_more_when_there_is_too_little(agent, cli, clock):
    agent.ask("Unrated.")
    for number in range(30):
        assert number != 29 or "needs 30" in cli("meditate").stderr
        clock.advance(minutes=1)
        agent.feedback(agent.ask(f"Question {number}?").id, good=number % 3 > 0)
    [habit] = cli("meditate", "--json").json["habits"]
    assert (habit["name"], habit["deeds"], habit["badly_received"]) == ("answering you", 30, 0.333)
