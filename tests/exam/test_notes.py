"""`doctor --notes`, with a scripted model that answers from its prompt, and guesses for some rooms."""

import re

import pytest

from stand_ins.scripted_ollama import default_script, fields_of, prompt_of
from stillhouse.checking import BAR
from stillhouse.exam.notes import Mark, fitted_bar
from stillhouse.hosting.runner import Runner

ROOMS = ["Amber", "Birch", "Cedar", "Delta", "Ember", "Flint", "Grove", "Heron", "Ivory", "Jade", "Kestrel", "Larch"]


@pytest.fixture
def notes(tell, ollama, checker):
    def script(request):
        prompt = prompt_of(request)
        if set(fields_of(request)) == {"answer", "question"}:
            room, seats = re.search(r"The (\w+) room .* (\d+) seats", prompt).groups()
            return {"answer": seats, "question": f"What is the seating of the {room} room?"}
        asked = re.search(r"seating of the (\w+) room\?", prompt)
        if not asked:
            return default_script(request)
        own = re.search(rf"The {asked[1]} room on .*", prompt)
        another = re.search(r"The \w+ room on .*", prompt) if asked[1] in ROOMS[:2] else None
        return (own or another or ["It has 999 seats."])[0]

    ollama.script = script
    tell({f"{room}.md": f"The {room} room on the top floor has {40 + n} seats." for n, room in enumerate(ROOMS)})


def test_it_asks_each_question_twice_and_leaves_no_trace(notes, agent, cli):
    before = agent.status()
    result = cli("doctor", "--notes").stdout
    assert re.search(r"answered 12 of 12, and guessed in [0-2] of 12", result)
    after = agent.status()
    assert (after.episodes, after.events, after.patterns, agent.runs()) == (before.episodes, before.events, 0, [])
    assert "answered 12 of 12" in cli("doctor").stdout


def test_without_notes_or_a_checker_it_says_what_to_do(agent, cli, request):
    assert "stillhouse fetch" in cli("doctor", "--notes").stderr
    request.getfixturevalue("checker")
    assert "Import some" in cli("doctor", "--notes").stderr


def test_the_bar_rises_only_for_a_clear_gain():
    right = [Mark(True, 0.99)] * 20
    assert fitted_bar(right, [Mark(False, 0.5)]) == BAR
    assert fitted_bar(right, [Mark(False, 0.5)] * 3) == 0.6
    assert fitted_bar([Mark(True, 0.5)] * 20, [Mark(False, 0.5)] * 3) == BAR


def test_a_server_does_it_after_the_first_night_and_then_not_again(notes, host, agent, clock):
    for _ in range(3):
        with host.holding():
            Runner(host).work()
        clock.advance(days=1)
    kinds = [run.kind for run in agent.runs(limit=100) if run.kind.startswith("score-")]
    assert sorted(kinds) == ["score-model", "score-notes"]
