import pytest

from stillhouse.chat.mending import Mender
from stillhouse.chat.slips import takes_over, without_slips
from stillhouse.persona.checks import Check

FIRST = "A backup is proved only by a restore, and few people ever try one."
DRAFT = f"{FIRST} I learned that late.\n\nIt costs an hour a month at the most. When was yours last tried?"
COST = "It costs an hour a month at the most."
EXAMPLE = "For example, a tape may be blank."


def mended(draft, check, *, may_cut):
    return Mender(check, lambda *_: f"Sure. {EXAMPLE}", may_cut, "Ida")(draft)


@pytest.mark.parametrize(
    ("check", "text"),
    [
        (Check(max_words=20, required="closing_question"), f"{FIRST} When was yours last tried?"),
        (Check(banned="question"), f"{FIRST} I learned that late.\n\n{COST}"),
        (Check(banned="first_person"), f"{FIRST} When was yours last tried?"),
        (Check(max_words=22, required="example"), f"{FIRST} {EXAMPLE}"),
        (Check(max_sentences=1, required=["name", "exclamation"]), f"Ida, a{FIRST[1:-1]}!"),
        (Check(max_words=20, required="figure"), f"{FIRST} I learned that late."),
        (
            Check(max_sentences=3, required="list"),
            f"{FIRST}\n\n- I learned that late.\n- {COST}",
        ),
    ],
)
def test_a_comment_is_cut_and_completed_until_it_keeps_every_check(check, text):
    assert mended(DRAFT, check, may_cut=True) == text


@pytest.mark.parametrize(
    ("check", "text"),
    [
        (Check(max_words=20), DRAFT),
        (Check(banned="first_person"), DRAFT),
        (Check(max_paragraphs=1), DRAFT.replace("\n\n", " ")),
        (Check(required_ending="Ask Sam.", required=["emoji", "example"]), f"{DRAFT} {EXAMPLE} Ask Sam. 🙂"),
        (Check(required_opening=["Thanks.", "Many thanks."]), f"Thanks. {DRAFT}"),
        (Check(swaps=[("a backup", "a copy")]), DRAFT.replace("A backup", "A copy")),
    ],
)
def test_an_answer_is_completed_but_never_cut(check, text):
    assert mended(DRAFT, check, may_cut=False) == text


@pytest.mark.parametrize(
    ("banned", "draft", "text"),
    [
        ("dash", "It fell—and rose - twice, from 10 - 20.", "It fell, and rose, twice, from 10 - 20."),
        ("exclamation", "Done!! And 1 != 2.", "Done. And 1 != 2."),
        ("emoji", "Done ❤️ today 🙂", "Done today"),
        ("bold", "# Plan\n**Rest** first.", "Plan\nRest first."),
        ("hashtag", "On #backups now.", "On backups now."),
        ("exclamation", "Type `panic!` there.", "Type `panic!` there."),
    ],
)
def test_a_banned_mark_goes_and_its_words_stay(banned, draft, text):
    assert mended(draft, Check(banned=banned), may_cut=True) == text


def test_a_sentence_goes_with_the_one_that_it_follows_on():
    draft = f"What a great post. This made my day. {FIRST} Restores are great."
    assert mended(draft, Check(banned="opening_praise"), may_cut=True) == f"{FIRST} Restores are great."


def test_the_model_is_asked_once_for_a_sentence_however_much_has_to_be_cut():
    asked = []
    Mender(Check(max_words=15, required="example"), lambda *it: asked.append(it) or EXAMPLE, may_cut=True)(DRAFT)
    assert asked == [(DRAFT, Check(required="example"))]


def test_a_cut_does_not_end_on_the_number_of_an_item():
    draft = f"1. {FIRST}\n2. It costs an hour a month at the most."
    assert mended(draft, Check(max_words=16), may_cut=True) == f"1. {FIRST}"


def test_a_list_that_is_cut_stays_a_list():
    items = [f"- The {it} is checked each night by whoever is on call." for it in ("backup", "queue", "disk")]
    assert mended("\n".join(items), Check(max_words=25, required="list"), may_cut=True) == "\n".join(items[:2])


def test_one_item_is_too_few_for_a_list_and_too_many_for_a_ban():
    item = "- It costs an hour a month."
    assert not Check(required="list").is_kept_by(item)
    assert mended(f"{FIRST}\n{item}", Check(banned="list"), may_cut=True) == f"{FIRST}\n{item[2:]}"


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
    assert without_slips(opening + FIRST, "On backups\n\nMine failed.", []) == opening * stays + FIRST


@pytest.mark.parametrize(
    ("ending", "left"),
    [("End with a question: Do you?", "Do you?"), ("Cheers, \n[Your Name]", "Cheers"), ("See [your log].", None)],
)
def test_a_draft_recites_no_rule_and_leaves_no_blank_for_a_name(ending, left):
    assert without_slips(f"{FIRST}\n\n{ending}", "", ["End with a question."]) == f"{FIRST}\n\n{left or ending}"


def test_the_model_finishes_a_sentence_that_begins_as_the_owners_do():
    def write(_, check):
        [lead_in] = check.required_lead_in
        return f"{lead_in} that tapes rot."

    mender = Mender(Check(required_lead_in=["I doubt", "The catch is"]), write, may_cut=True)
    assert mender(FIRST) == f"{FIRST} The catch is that tapes rot."
    assert mender(f"{FIRST} I doubt it.") == f"{FIRST} I doubt it."
