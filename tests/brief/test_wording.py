from datetime import date

import pytest

from stillhouse.brief.wording import box_in, day_ahead, is_the_same_matter, may_finish, requests_in
from stillhouse.text.dates import days_in

TUESDAY = date(2026, 3, 3)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("on Thursday", "03-05"),
        ("on Tuesday", "03-10"),
        ("Thursday next week", "03-12"),
        ("the day after tomorrow", "03-05"),
        ("tonight", "03-03"),
        ("in two weeks", "03-17"),
        ("by the end of the month", "03-31"),
        ("this weekend", "03-07"),
        ("on the 2nd.", "04-02"),
        ("Thursday 12 March at 10:30", "03-12"),
        ("March 20th, 2026", "03-20"),
        ("on 2 February", "02-02"),
        ("13/03/2026", "03-13"),
        ("2026-03-12", "03-12"),
        ("12/03/2026", "03-12"),
        ("by 3/12", "03-12"),
        ("tmrw", "03-04"),
        ("for thurs", "03-05"),
        ("due Fri 13th", "03-13"),
        ("by 3/4", None),
        ("add 3/12 of it", None),
        ("on the 3rd floor", None),
        ("We may get 3 sat navs", None),
        ("last Friday", None),
        ("31 February", None),
    ],
)
def test_days(text, day):
    assert [str(found.day) for found in days_in(text, TUESDAY)] == [f"2026-{day}"] * bool(day)


@pytest.mark.parametrize(
    ("text", "tasks"),
    [
        ("Remind me on Thursday to chase the invoice", [("Chase the invoice", 5)]),
        ("Could you remind me to ring Sam tomorrow, please?", [("Ring Sam", 4)]),
        ("Remind me tomorrow at 9 to ring Sam.", [("Ring Sam (at 9)", 4)]),
        ("I need to file the VAT return by Friday.", [("File the VAT return", 6)]),
        ("Don't let me forget to buy yeast.", [("Buy yeast", None)]),
        ("Add oil the gate to my to-do list", [("Oil the gate", None)]),
        ("Remind me on Monday to book the hall for 4 May", [("Book the hall for 4 May", 9)]),
        ("Remind me to ring Sam on Friday and to pay Jo on Monday", [("Ring Sam", 6), ("Pay Jo", 9)]),
        ("Give me a nudge on Monday to ring Jo, would you?", [("Ring Jo", 9)]),
        ("gotta pay Hank by friday, dont let me forget", [("Pay Hank", 6)]),
        ("The bins go out on Friday. Remind me that morning.", [("The bins go out", 6)]),
        ("Next Wednesday, the 11th, prod me to cancel it", [("Cancel it", 11)]),
        ("Remind me what the gate code is", []),
        ("Remind me of the wifi's name", []),
        ("I need to sort the photos one day.", []),
        ("Do I need to pay by Friday?", []),
        ("Sam said I need to pay by Friday.", []),
    ],
)
def test_requests(text, tasks):
    assert [(it.text, it.due and it.due.day) for it in requests_in(text, TUESDAY)] == tasks


@pytest.mark.parametrize(
    ("line", "is_ticked"),
    [("- [ ] Pay the rent 📅 2026-03-12", False), ("* [x] Pay the rent (due 12 March) ✅ 2026-03-10", True)],
)
def test_boxes(line, is_ticked):
    assert box_in(line, TUESDAY) == (("Pay the rent", date(2026, 3, 12), False), is_ticked)


def test_a_weekday_may_look_back():
    assert not day_ahead("We met the miller on Thursday.", TUESDAY)
    assert day_ahead("I booked the miller for Thursday.", TUESDAY).day == date(2026, 3, 5)


def test_two_errands_for_one_child_are_two_matters():
    assert not is_the_same_matter("I ought to book a dentist for Mia.", "I ought to book an eye test for Mia.")
    assert is_the_same_matter("We ought to sort the photos.", "We really ought to sort those photos soon.")


@pytest.mark.parametrize(
    ("said", "may"),
    [
        ("The boiler is booked.", True),
        ("I still haven't booked the boiler.", False),
        ("I booked the flights.", False),
        ("Boiler: ask for Colin", False),
    ],
)
def test_what_may_finish_a_task(said, may):
    assert bool(may_finish(said, "Book the boiler service")) == may
