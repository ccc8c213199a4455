import pytest

from stillhouse.chat.mending import mended, takes_over, without_echo
from stillhouse.persona.checks import Check

FIRST = "A backup is proved only by a restore, and few people ever try one."
DRAFT = f"{FIRST} I learned that late.\n\nIt costs an hour a month at the most. When was yours last tried?"


@pytest.mark.parametrize(
    ("check", "may_cut", "text"),
    [
        (Check(max_words=20, required="closing_question"), True, f"{FIRST} When was yours last tried?"),
        (Check(banned=["first_person", "question"]), True, f"{FIRST} It costs an hour a month at the most."),
        (Check(required_ending="Ask Sam."), False, f"{DRAFT} Ask Sam."),
        (Check(max_words=20), False, DRAFT),
        (Check(max_words=20, required="figure"), True, DRAFT),
        (Check(required="emoji"), False, f"{DRAFT} 🙂"),
    ],
)
def test_code_cuts_or_adds_only_where_that_keeps_every_check(check, may_cut, text):
    assert mended(DRAFT, check, may_cut=may_cut) == text


def test_a_cut_does_not_end_on_the_number_of_an_item():
    draft = f"1. {FIRST}\n2. It costs an hour a month at the most."
    assert mended(draft, Check(max_words=16), may_cut=True) == FIRST


def test_a_list_that_is_cut_stays_a_list():
    items = [f"- The {it} is checked each night by whoever is on call." for it in ("backup", "queue", "disk")]
    assert mended("\n".join(items), Check(max_words=25, required="list"), may_cut=True) == "\n".join(items[:2])


def test_one_item_is_too_few_for_a_list_and_too_many_for_a_ban():
    item = "- It costs an hour a month."
    assert not Check(required="list").is_kept_by(item)
    assert mended(f"{FIRST}\n{item}", Check(banned="list"), may_cut=True) == FIRST


def test_a_rewrite_must_not_claim_what_the_other_did():
    assert takes_over("You lost the data.", "I lost the data.")
    assert not takes_over("You lost the data.", "The data was lost.")


@pytest.mark.parametrize(
    ("opening", "stays"),
    [
        ("On backups\n\n", False),
        ("On Backups\n====\nMine failed.\n", False),
        ("> Mine failed.\n", True),
        ("Here is a shorter version:\n\n", False),
    ],
)
def test_a_draft_does_not_begin_with_a_copy_of_the_post(opening, stays):
    assert without_echo(opening + FIRST, "On backups\n\nMine failed.") == opening * stays + FIRST
