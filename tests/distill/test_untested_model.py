"""A model that has not passed the exam closes and merges away nothing of the owner's."""

import pytest

from stand_ins.passed_exam import pass_exam
from stand_ins.samples import own_post, teaching
from stand_ins.scripted_ollama import CHAT_MODEL

PENICILLIN = "My daughter is allergic to penicillin."
LATEX = "My daughter is allergic to latex."


@pytest.fixture(autouse=True)
def contrary(ollama):
    ollama.relate = lambda *_: "contradicts"


def test_both_notes_stay_and_the_owner_is_asked(agent, cli, pattern):
    first = agent.remember(PENICILLIN)

    said = cli("remember", LATEX).stdout

    assert pattern(first).state == "live"
    assert f"It may contradict {first.id}" in said
    assert f"`stillhouse vouch {first.id}` keeps both" in cli("status").stdout
    assert "has not sat it" in cli("doctor").stdout


@pytest.mark.parametrize(("decision", "left"), [("vouch", {PENICILLIN, LATEX}), ("retract", {LATEX})])
def test_the_owner_settles_it(agent, notes, decision, left):
    first, _ = notes(PENICILLIN, LATEX)

    getattr(agent, decision)(first.id)

    assert {hit.text for hit in agent.search("allergic")} == left
    assert agent.status().doubts == []


@pytest.mark.parametrize(
    "later",
    ["To penicillin my daughter is allergic.", "My daughter is allergic to penicillin, latex and some plasters."],
)
@pytest.mark.parametrize(("has_passed", "live"), [(False, 2), (True, 1)])
def test_only_after_a_pass_is_a_note_merged_away_or_refined(agent, notes, ollama, later, has_passed, live):
    ollama.relate = lambda *_: "same"
    if has_passed:
        pass_exam(agent)

    notes(PENICILLIN, later)

    assert agent.status().patterns == live


def test_notes_that_differ_in_a_figure_are_put_to_the_owner_though_the_model_calls_them_the_same(agent, notes, ollama):
    ollama.relate = lambda *_: "same"

    notes("The cat gets 5 mg each day.", "The cat gets 8 mg each day.")

    assert len(agent.status().doubts) == 1


def test_a_lesson_from_the_owners_documents_is_theirs_too(agent, learn, clock):
    learn({"text": f"Lesson: {PENICILLIN}"}, as_owner=True)
    clock.advance(days=1)
    learn({"text": f"Lesson: {LATEX}"}, as_owner=True)

    assert agent.status().patterns == 2
    assert len(agent.status().doubts) == 1


def test_vouching_for_a_strangers_claim_does_not_close_the_note_that_it_disputes(agent, learn, clock, pattern):
    clock.advance(days=-10)
    note = agent.remember(PENICILLIN)
    clock.advance(days=10)
    learn(teaching(LATEX, day=15))
    [claim] = pattern(note).disputes
    assert agent.status().doubts == []

    agent.vouch(claim)

    assert pattern(note).state == "live"
    assert len(agent.status().doubts) == 1


def test_it_still_closes_the_agents_own_lessons(agent, learn):
    learn(own_post(f"Lesson: {PENICILLIN}", day=1), own_post(f"Lesson: {LATEX}", day=2))

    assert [hit.text for hit in agent.search("allergic")] == [LATEX]


def test_a_pass_holds_only_for_the_weights_that_sat_the_exam(agent, open_agent, ollama, cli):
    pass_exam(agent)
    assert "has passed" in cli("doctor").stdout
    ollama.digests[CHAT_MODEL] = "other weights"
    later = open_agent()

    later.remember(PENICILLIN)
    later.remember(LATEX)

    assert later.status().patterns == 2
