import pytest

from stillhouse.chat.mending import mended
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
        (Check(max_words=20, required="emoji"), True, DRAFT),
    ],
)
def test_code_cuts_or_adds_only_where_that_keeps_every_check(check, may_cut, text):
    assert mended(DRAFT, check, may_cut=may_cut) == text
