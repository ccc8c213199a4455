from itertools import pairwise

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from stand_ins.checker import WordChecker
from stillhouse.backends.finder import found_in
from stillhouse.checking import BAR, Ground, Screen, Support, is_about_the_notes, marked, without_promises
from stillhouse.recall import Query

NOTE = Ground("The oven needs 90 minutes. Dr. Ames cleans it.\nrun bake --now", id="ep-1#0")
PIECES = [
    "The oven needs 90 minutes.",
    "It needs 80.",
    "Dr. Ames cleans it.",
    "Sure!",
    "Anything else?",
    "Steps:",
    "Yes.",
]
PIECES += [
    "I will remind you.",
    "I",
    " ",
    " ",
    "\n",
    "\n\n",
    "- ",
    "1. ",
    "**",
    "```",
    "run bake --now",
    "| a |",
    "…",
    '"',
]


def screen(is_strict):
    return Screen(Support("How long?", [NOTE], WordChecker().verdict, found_in, BAR), is_strict, declined="No.")


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=12), st.booleans())
@example(["The oven needs 90 minutes.", '"', " ", "It needs 80."], True)
def test_what_was_shown_stays_and_ends_as_if_it_had_come_at_once(pieces, is_strict):
    def shown(through, text, is_finished):
        screened = through(without_promises(text, is_kept=False, is_finished=is_finished), is_finished=is_finished)
        return marked(screened.text, screened.findings)

    draft = "".join(pieces).strip()
    streaming = screen(is_strict)
    ends = [end for end in range(1, len(draft)) if draft[end].isspace() and not draft[end - 1].isspace()]
    steps = [*(shown(streaming, draft[:end], False) for end in ends), shown(streaming, draft, True)]
    assert all(later.startswith(earlier) for earlier, later in pairwise(steps))
    assert steps[-1] == shown(screen(is_strict), draft, True)
    if not is_strict:
        assert screen(False)(draft).text == draft


def test_a_block_of_code_is_one_claim_and_its_mark_stays_outside():
    screened = screen(True)("```\nrun bake --now\n```")
    assert marked(screened.text, screened.findings) == "```\nrun bake --now\n```\n[1]"


def test_a_closing_line_is_not_said_in_place_of_an_answer():
    closing = screen(True)
    closing.own_words = ['End with "Ask Sam for more."']
    assert closing("The oven needs 80 minutes. Ask Sam for more.").text == "No."
    assert closing("The oven needs 90 minutes. Ask Sam for more.").text.endswith("more.")


def test_an_item_is_checked_with_its_heading():
    checker = WordChecker()
    Screen(Support("", [NOTE], checker.verdict, found_in, BAR), is_strict=True)("Safe:\n- Oven")
    assert checker.asked[0][1] == "Safe: Oven"


@pytest.mark.parametrize(
    ("message", "with_notes", "without"),
    [
        ("What is the dose?", True, None),
        ("wifi password", True, None),
        ("Summarise the leave policy.", True, None),
        ("When is my flight?", True, True),
        ("How many desks do we have?", True, True),
        ("What should my cat eat?", True, None),
        ("Can you draft an email about our leave policy?", False, False),
        ("What do you think of our leave policy?", False, False),
        ("The gate code is 4471.", False, False),
        ("Thanks!", False, False),
    ],
)
def test_which_messages_are_answered_from_the_notes_alone(message, with_notes, without):
    assert [is_about_the_notes(Query(message), are_on_the_subject=it) for it in (True, False)] == [with_notes, without]
