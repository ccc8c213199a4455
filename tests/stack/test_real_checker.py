"""The real checker and finder. The chat model and the embedder are stand-ins."""

import pytest

from stand_ins.scripted_ollama import prompt_of
from stillhouse.backends import fetched_models
from stillhouse_cli.fetching import USUAL, fetch_model

pytestmark = pytest.mark.stack

SHARED_MODELS = fetched_models()
DOSES = "# Meloxicam\n\nDog 0.2 mg/kg; cat 0.05 mg/kg."
SYSTEMS = "# Our systems\n\n- Slack\n- Trello\n- Xero\n- Gusto\n- Zoom\n- Figma\n- Notion"
RULE = "Refunds are given within 14 days of purchase."


@pytest.fixture
def ollama(ollama_stand_in):
    return ollama_stand_in


@pytest.fixture
def answered(agent, ollama, tell):
    fetched_models().mkdir(parents=True)
    for name in USUAL:
        (fetched_models() / name).symlink_to(fetch_model(name, SHARED_MODELS))

    def ask(notes, question, reply):
        tell(notes if isinstance(notes, dict) else {"note.md": notes})
        ollama.replies = [reply]
        return agent.ask(question)

    return ask


@pytest.mark.parametrize(
    ("note", "question", "right", "wrong"),
    [
        (
            DOSES,
            "What is the Meloxicam dose for a cat?",
            "The dose for a cat is 0.05 mg/kg.",
            "The dose for a cat is 0.2 mg/kg.",
        ),
        (
            "| Drug | Dog | Cat |\n|---|---|---|\n| Meloxicam | 0.2 mg/kg | 0.05 mg/kg |",
            "What is the Meloxicam dose for a cat?",
            "The Meloxicam dose for a cat is 0.05 mg/kg.",
            "The Meloxicam dose for a cat is 0.2 mg/kg.",
        ),
        ("The thyroxine dose is 50 micrograms.", "What is the thyroxine dose?", "50 mcg.", "50 milligrams."),
        ("Rex must not be given penicillin.", "Can Rex be given penicillin?", "No.", "Rex must be given penicillin."),
        (
            "Rex must not be given penicillin.",
            "Can Rex be given penicillin?",
            "No, Rex cannot have penicillin.",
            "Yes.",
        ),
        (
            "Sourdough bakes at 245 degrees for 38 minutes.",
            "How does sourdough bake?",
            "It bakes for 38 minutes, at 245 degrees.",
            "It bakes at 38 degrees for 245 minutes.",
        ),
        (
            "The studio has 80 seats.",
            "How big is the studio?",
            "There are 80 seats in the studio.",
            "The studio is 80 square metres.",
        ),
        ("The starting salary is $70k.", "What is the starting salary?", "It is $70,000.", "It is $70."),
        (
            "Staff get a paid sabbatical.",
            "Is it paid?",
            "Yes, the sabbatical is paid.",
            "No, the sabbatical is unpaid.",
        ),
        (RULE, "When are refunds given?", "You can get a refund within 14 days.", "It's not in the notes."),
    ],
)
def test_a_right_answer_has_its_source_and_a_wrong_one_is_not_said(answered, note, question, right, wrong):
    passed = answered(note, question, right)
    assert (passed.answer, [claim.status for claim in passed.claims]) == (right, ["supported"])
    failed = answered(note, question, wrong)
    assert failed.answer.startswith("That is not in the notes") or failed.answer in note
    assert [it.text[-20:] in note for it in (*failed.sources, *failed.nearest)] == [True]


def test_the_figure_of_one_note_is_not_lent_to_the_subject_of_another(answered):
    notes = {
        "Sabbatical.md": "Before taking a sabbatical, tell the team 4 weeks ahead.",
        "Home office.md": "You should give everyone on the team as much notice as possible, but at least 7 days.",
    }
    reply = "You should give the team at least 7 days' notice before taking a sabbatical."
    assert "7 days" not in answered(notes, "How much notice do I give the team for a sabbatical?", reply).answer


def test_two_notes_bear_out_one_sentence_if_one_names_the_other(answered):
    notes = {"Rye.md": "Our rye flour comes from Aldmoor Mill.", "Aldmoor Mill.md": "The mill delivers on Tuesdays."}
    reply = "Aldmoor Mill, which our rye flour comes from, delivers on Tuesdays."
    assert len(answered(notes, "When does the mill that our rye flour comes from deliver?", reply).sources) == 2


def test_a_true_sentence_is_no_answer_to_a_question_about_something_else(answered):
    note, reply = "The night shift is led by Ulla.", "Ulla leads the night shift."
    assert answered(note, "Who leads the night shift?", reply).answer == reply
    assert answered(note, "Who is never allowed to lead the night shift?", reply).sources == []


def test_nor_is_one_about_someone_else(answered):
    note, reply = "Ulla hired Piet in 2019. Piet wrote the allergy guide in 2021.", "Piet wrote the guide in 2021."
    assert answered(note, "In what year did Piet write the allergy guide?", reply).answer == reply
    assert answered(note, "In what year did Ulla write a guide?", reply).sources == []


def test_a_terse_note_answers_a_question_in_other_words(answered):
    reply = "The car is on level 3, row F."
    assert answered("Airport: car is on level 3, row F", "Where did I park at the airport?", reply).answer == reply


def test_where_the_model_errs_the_sentence_that_plainly_answers_is_quoted(answered):
    note = "The shop opened in 1987. Marit Oyen founded the bakery with a loan. It has two ovens."
    answer = answered(note, "Who founded the bakery?", "Lars Holm founded the bakery.")
    assert answer.marked == "Marit Oyen founded the bakery with a loan. [1]"


@pytest.mark.parametrize(("day", "is_shown"), [("2025-06-01", True), ("2025-01-05", False)])
def test_beside_a_plain_answer_a_later_note_is_shown_and_an_earlier_one_is_not(answered, ollama, day, is_shown):
    notes = {
        "2025-03-01.md": "The flour is delivered by Hermod Mills.",
        f"{day}.md": "The flour is dearer. We dropped them, and Swift brings the flour now.",
    }
    answered(notes, "Who is the flour delivered by?", "Swift brings the flour.")
    assert ("Swift" in prompt_of(ollama.chats[-1])) == is_shown


def test_what_is_true_but_in_no_note_has_no_source(answered):
    reply = "An earthquake can cause landslides, fires, floods and tsunamis."
    assert answered("Not all earthquakes cause tsunamis.", "What can an earthquake cause?", reply).sources == []


def test_an_invented_sentence_after_a_true_one_is_left_out(answered):
    reply = "A cat gets 0.05 mg/kg of Meloxicam. You can double the dose if the pain persists."
    assert answered(DOSES, "What is the Meloxicam dose for a cat?", reply).marked == f"{reply[:35]} [1]"


def test_invented_addresses_are_left_out_of_a_list(answered):
    reply = (
        "Our systems include:\n- Slack\n- Xero\n- https://hr.example.org\n- https://pay.example.org\n- it@example.org"
    )
    assert answered(SYSTEMS, "List our systems.", reply).marked == "Our systems include:\n- Slack [1]\n- Xero [1]"


def test_a_note_that_says_otherwise_is_named_and_one_on_another_subject_is_not(answered):
    notes = {
        "2025-06-01.md": "The courier is Swift.",
        "2021-02-03.md": "The courier is Hermod.",
        "a.md": "The baker is Ulla.",
    }
    answer = answered(notes, "Who is the courier?", "The courier is Swift.")
    assert answer.remarks == ["Two notes disagree. This follows [1], of 2025-06-01, and not [2], of 2021-02-03."]
