import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stand_ins.garbled_challenges import challenge
from stillhouse_moltbook.garble import legible
from stillhouse_moltbook.puzzle import LONGEST_CHALLENGE, Solution, read_puzzle


@pytest.mark.parametrize(
    ("garbled", "plain"),
    [
        ("sIxTy-OnE nEwToNs", "sixty one newtons"),
        ("sSeEvVeEnNtTyY fFoOuUrR", "seventy four"),
        ("e Ig^hT y n/In.E", "eighty nine"),
        ("fourteenmeterspersecond", "fourteen meters per second"),
        ("it, um, like, uh, gains", "it gains"),
        ("twenny fife nootons", "twenty five newtons"),
        ("it deccelarates", "it decelerates"),
        ("ｎｉｎｅ × 1,200.5", "nine * 1200.5"),
        ("eight at night", "eight at night"),
    ],
)
def test_each_kind_of_distortion_is_undone(garbled, plain):
    assert legible(garbled) == plain


@pytest.mark.parametrize(
    ("story", "answer"),
    [
        ("a claw holds forty one newtons and gains six, what now?", "47.00"),
        ("a lobster goes nineteen meters per second and slows by eleven, how fast is it?", "8.00"),
        ("a grip of thirteen newtons is tripled, what is it?", "39.00"),
        ("ten shrimp are divided among three lobsters, how many each?", "3.33"),
        ("two hundred and five newtons plus one point two five newtons", "206.25"),
        ("a lobster drags a rock with nine newtons over eight meters, what work is done?", "72.00"),
        ("it weighs six kilos and glides at five meters per second, what is its momentum?", "30.00"),
        ("a tail is eleven centimeters and a claw holds sixty newtons, what is the sum?", "71.00"),
        ("one claw exerts sixteen newtons and the other exerts nine newtons, what is the total?", "25.00"),
    ],
)
def test_a_plain_story_is_answered_with_certainty(story, answer):
    assert read_puzzle(story) == Solution(answer, sure=True)


@pytest.mark.parametrize(
    "story",
    [
        "a claw of eighty newtons gains ten percent, what is it now?",
        "a lobster loses four of its nineteen shrimp, how many remain?",
        "one claw has thirty newtons and a wave frobs nine newtons, what is the total?",
        "a claw of sixty fxxr newtons gains two newtons, what is it now?",
        "a claw of sixty newtons does not gain two newtons, what is it now?",
        "the left claw has eighty newtons and the right shares four newtons, what is the total?",
        "nine newtons plus two times four",
        "a claw exerts thirty newtons and later its force is twelve newtons less, what is the total?",
        "a claw exerts fifty newtons and a rival exerts ten newtons in the opposite direction, what is the total?",
        "a lobster with two claws exerts thirty newtons and gains five newtons, what is the total?",
    ],
)
def test_a_doubtful_story_is_left_to_the_model(story):
    assert not read_puzzle(story).sure


@pytest.mark.parametrize(
    "text", ["", "a lobster of nine newtons", "nine divided by zero", "1 + 1 " * LONGEST_CHALLENGE]
)
def test_what_is_no_sum_gets_no_guess(text):
    assert read_puzzle(text) is None


def test_made_up_challenges_are_mostly_answered_and_hardly_ever_wrongly():
    rng, counts = random.Random(11), Counter()
    for text, answer in (challenge(rng) for _ in range(400)):
        if (solution := read_puzzle(text)) and solution.sure:
            counts[solution.answer == answer] += 1
    assert counts[True] >= 360
    assert counts[False] <= 4


@given(st.lists(st.sampled_from([*"+-*/.,% ", "one", "point", "hundred", "0", "٣", "half", "and", "ten", "é"])))
def test_no_text_breaks_the_parser(pieces):
    for text in ("".join(pieces), " ".join(pieces)):
        solution = read_puzzle(text)
        assert solution is None or solution.answer[-3] == "."
