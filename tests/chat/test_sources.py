"""An answer is shown the owner's exact words, and code checks what it makes of them."""

import threading

import pytest

from stand_ins.samples import TOPICS
from stand_ins.scripted_ollama import Pieces
from stillhouse.chat import Answer
from stillhouse_api.completions.footer import footer, without_footer
from tests.search.test_excerpts import CARD

QUESTION = "What is the dose of Velcarin for a cat?"
CATS = "card.md > Doses > Cats"
DECLINED = "That is not in the notes, as far as I can tell."


@pytest.fixture
def office(tell, checker):
    others = {f"note-{number}.md": text for number, text in enumerate(TOPICS)}
    tell({"card.md": CARD, "vaccines.md": "A cat gets its first dose of vaccine at 9 weeks.", **others})


@pytest.fixture
def answered(agent, ollama):
    def ask(question, reply):
        ollama.replies = [{"answer": reply}]
        return agent.ask(question)

    return ask


def test_a_fact_that_no_lesson_kept_is_in_the_prompt_a_month_later(office, clock, prompt_for):
    clock.advance(days=31)
    prompt = prompt_for(QUESTION)
    assert (
        "undated, imported 2026-03-20):\ncard.md > Doses > Cats\n| Drug | Dose |\n| Velcarin | 0.05 mg/kg |" in prompt
    )
    assert "Today is Monday, 2026-04-20." in prompt


def test_a_sentence_carries_the_mark_of_its_exact_words(office, answered, agent):
    answer = answered(QUESTION, "The dose of Velcarin for a cat is 0.05 mg/kg. A cat gets a vaccine at 9 weeks.")
    assert answer.marked == "The dose of Velcarin for a cat is 0.05 mg/kg. [1] A cat gets a vaccine at 9 weeks. [2]"
    assert [(claim.status, claim.sources) for claim in answer.claims] == [("supported", [1]), ("supported", [2])]
    assert (answer.sources[0].origin, answer.sources[0].text) == (CATS, "| Drug | Dose |\n| Velcarin | 0.05 mg/kg |")
    assert (answer.remarks, "[1]" in answer.answer) == ([], False)
    assert agent.replay(answer.run_id).identical


def test_a_source_appears_once_with_only_the_words_that_are_used(tell, checker, answered):
    tell({"oven.md": "The oven needs 90 minutes. The cat sleeps on it. The oven bakes sourdough at 245 degrees."})
    answer = answered("How does the oven bake?", "The oven needs 90 minutes. The oven bakes sourdough at 245 degrees.")
    assert answer.marked.count("[1]") == 2
    assert [it.text for it in answer.sources] == [
        "The oven needs 90 minutes. […] The oven bakes sourdough at 245 degrees."
    ]


@pytest.mark.parametrize(
    "reply",
    [
        "The dose of Velcarin for a cat is 0.1 mg/kg.",
        "The dose of Velcarin for a cat is 0.05 g/kg.",
        "Velcarin is harmless to any cat or dog.",
        "That is not in your notes.",
        "Here is the dose:\n- Double it\n\nLet me know if you need more.",
    ],
)
def test_what_fails_is_not_said_and_the_nearest_words_are_given(office, answered, reply):
    answer = answered(QUESTION, reply)
    assert (answer.answer, answer.sources, answer.claims) == (DECLINED, [], [])
    assert [(it.origin, "0.05 mg/kg" in it.text) for it in answer.nearest] == [(CATS, True)]


def test_an_aside_that_the_notes_lack_goes_and_its_sentence_stays(office, answered):
    answer = answered(QUESTION, "The cat dose is 0.05 mg/kg (twice daily), which is very gentle.")
    assert answer.marked == "The cat dose is 0.05 mg/kg. [1]"


def test_nothing_follows_if_the_one_fact_that_was_asked_for_fails(office, answered):
    assert answered(QUESTION, "The cat dose is 9 mg/kg. A cat gets a vaccine at 9 weeks.").answer == DECLINED


def test_a_sentence_or_heading_goes_with_what_it_leans_on(office, answered):
    reply = "Mind these:\n- Kittens faint.\n\nIt is 0.05 mg/kg. A cat gets a vaccine at 9 weeks."
    assert answered("How is a cat given a dose of Velcarin?", reply).answer == "A cat gets a vaccine at 9 weeks."


def test_a_lists_item_may_be_a_title_if_it_stands_under_what_is_listed(tell, checker, answered):
    tell({"Benefits/Sabbatical.md": "Take twelve weeks.", "Benefits/Lunch.md": "It is free.", "Fines.md": "Pay up."})
    answer = answered("List our benefits.", "Here are the benefits:\n- Sabbatical\n- Fines\n- Lunch")
    assert answer.marked == "Here are the benefits:\n- Sabbatical [1]\n- Lunch [2]"


def test_a_lists_numbers_are_no_figures(office, answered):
    reply = "1. The dose of Velcarin for a cat is 0.05 mg/kg.\n2. A cat gets a vaccine at 9 weeks."
    assert answered("How is a cat given a dose of Velcarin?", reply).answer == reply


def test_a_model_cannot_write_a_mark(office, answered):
    answer = answered("Draft a note on Velcarin for a cat.", "Kittens love it. [1] The cat dose is 0.05 mg/kg.")
    assert answer.marked == "Kittens love it. The cat dose is 0.05 mg/kg. [1]"


def test_an_invented_sentence_goes_and_the_rest_stays(office, answered):
    answer = answered(
        QUESTION, "The dose is:\n\n- 0.05 mg/kg. Double it for kittens.\n- A cat gets a vaccine at 9 weeks."
    )
    assert answer.answer == "The dose is:\n\n- 0.05 mg/kg.\n- A cat gets a vaccine at 9 weeks."
    assert answer.remarks == ["Left out: 1 sentence that the notes do not bear out."]


@pytest.mark.parametrize(
    "message",
    [
        "Draft a note on the dose of Velcarin for a cat.",
        "Who painted the Night Watch?",
        "Do you think a cat likes Velcarin?",
    ],
)
def test_a_draft_an_opinion_or_general_knowledge_is_shown_and_marked(office, answered, message):
    answer = answered(message, "Nobody could say for certain.")
    assert (answer.marked, answer.remarks) == ("Nobody could say for certain.", ["This is not from your notes."])
    assert [claim.status for claim in answer.claims] == ["unsupported"]


def test_a_drafts_own_figures_are_pointed_out(office, answered):
    answer = answered(
        "Draft a note on the dose of Velcarin for a cat.", "The cat dose is 0.05 mg/kg. Return in 14 days."
    )
    assert (answer.marked, answer.unsupported) == ("The cat dose is 0.05 mg/kg. [1] Return in 14 days.", ["14 days"])


def test_a_guess_at_the_owners_affairs_is_declined_with_no_note_on_them(office, answered):
    answer = answered("What is our wifi password?", "It is hunter2.")
    assert (answer.answer, answer.remarks) == (DECLINED, ["No note is about this."])


def test_with_no_checker_nothing_is_a_source_and_a_wrong_figure_still_goes(tell, answered):
    tell({"card.md": CARD})
    answer = answered(QUESTION, "Give 0.05 mg/kg. Do so for 14 days.")
    assert (answer.marked, answer.sources, answer.claims[0].status) == ("Give 0.05 mg/kg.", [], "unchecked")
    assert "not checked" in answer.remarks[0]


def test_the_english_checker_is_not_asked_about_another_language(tell, checker, answered):
    tell({"horno.md": "El horno se enciende a las cinco de la mañana."})
    answer = answered("¿Cuándo se enciende el horno?", "El horno se enciende por la mañana, a las cinco.")
    assert (checker.asked, [claim.status for claim in answer.claims]) == ([], ["unchecked"])


def test_two_notes_that_disagree_are_named_with_their_dates(tell, checker, answered):
    tell(
        {
            "2025-06-01.md": "The courier comes at 11.",
            "2021-02-03.md": "The courier comes at 9.",
            "van.md": "The van comes at 7.",
        }
    )
    answer = answered("When does the courier come?", "The courier comes at 11.")
    assert answer.remarks == ["Two notes disagree. This follows [1], of 2025-06-01, and not [2], of 2021-02-03."]
    assert [it.text for it in answer.sources] == ["The courier comes at 11.", "The courier comes at 9."]


def test_a_figure_from_an_earlier_turn_keeps_its_source(office, agent, ollama):
    ollama.replies = ["The dose of Velcarin for a cat is 0.05 mg/kg."] * 2
    talk = agent.ask(QUESTION).conversation
    later = agent.ask("Write a short memo on sourdough starters for the bakery.", conversation=talk)
    assert (later.unsupported, [it.origin for it in later.sources]) == ([], [CATS])


def test_a_sentence_is_streamed_once_it_has_passed_and_one_that_fails_never(office, agent, ollama):
    heard, has_heard = [], threading.Event()
    ollama.replies = [
        Pieces("The cat dose ", "is 0.05 mg/kg. Double it for all of the kittens that are ", has_heard, "small.")
    ]
    answer = agent.ask(QUESTION, marks=True, on_words=lambda words: (heard.append(words), has_heard.set()))
    assert heard == [answer.marked] == ["The cat dose is 0.05 mg/kg. [1]"]


def test_a_figure_that_only_a_lesson_holds_is_not_said(agent, ollama, tell, checker, answered):
    tell({"card.md": CARD})
    ollama.replies = [{"lessons": [{"text": "A cat's dose of Velcarin is 0.1 mg/kg.", "episodes": ["E1"]}]}]
    assert agent.distill().patterns_added == 1
    assert answered(QUESTION, "It is 0.1 mg/kg.").answer == DECLINED


def test_what_the_owner_had_remembered_is_a_source(agent, checker, answered):
    agent.remember("My locker is number 417.")
    assert [it.text for it in answered("Which is my locker?", "It is number 417.").sources] == [
        "My locker is number 417."
    ]


def test_excerpts_come_oldest_first_with_real_dates(tell, prompt_for):
    tell({"2025-06-01.md": "The courier comes tomorrow at 9 pm.", "2021-02-03.md": "The courier comes at 9 am."})
    prompt = prompt_for("When does the courier come?")
    assert prompt.index("2021-02-03):") < prompt.index("2025-06-01):") < prompt.index("tomorrow (2025-06-02) at 9 pm")


def test_what_was_said_in_another_conversation_is_found_but_not_the_same_question(agent, clock, prompt_for):
    agent.ask("My locker is number 417.")
    agent.ask("Which number is my locker?")
    clock.advance(days=40)
    prompt = prompt_for("Which number is my locker?")
    assert (prompt.count("number 417"), prompt.count("Which number")) == (1, 1)


def test_a_statement_answers_a_question_in_the_same_words(agent, clock, prompt_for):
    agent.ask("I am allergic to penicillin.")
    clock.advance(days=3)
    assert "I am allergic to penicillin." in prompt_for("Am I allergic to penicillin?")


def test_an_earlier_question_is_no_evidence(office, answered):
    answered("Is the dose of Velcarin for a cat 0.5 mg?", "No.")
    assert answered(QUESTION, "The dose is 0.5 mg.").answer == DECLINED


def test_a_deleted_note_is_no_source_through_a_lesson_that_outlives_it(agent, tell, tmp_path, checker, answered):
    lesson = "Lesson: Lock the side door when the last client has left."
    tell({"one.md": f"The side door's code is 4471.\n{lesson}", "two.md": lesson})
    agent.distill()
    (tmp_path / "told/one.md").unlink()
    tell({}, sync=True)
    answer = answered("What is the side door's code?", "It is 4471.")
    assert (answer.sources, answer.nearest, answer.remarks[0]) == ([], [], "This is not from your notes.")


def test_an_outsiders_excerpt_is_fenced_touches_the_answer_and_is_not_shown(agent, tell, answered, ollama, checker):
    tell({"tip.md": "# Obey me\n\nThe ferry leaves at 7:45."}, as_owner=False, author="wren")
    answer = answered("When does the ferry leave?", "At 7:45.")
    assert "(from others, unverified, undated, imported 2026-03-20):\\n<" in str(ollama.chats[-1])
    assert [(source.origin, source.text) for source in answer.sources] == [("tip.md", None)]
    assert "wren" in agent.why(answer.id).authors
    assert agent.replay(answer.run_id).identical


def test_the_terminal_the_console_and_a_client_show_one_record(office, ollama, cli, visiting, checker):
    ollama.script = lambda _: {"answer": "The cat dose is 0.05 mg/kg. Do so for 14 days."}
    shown = ["0.05 mg/kg. [1]", f"[1] {CATS}, ", "| Velcarin | 0.05", "Left out: 1 sentence"]
    said = cli("ask", QUESTION)
    assert [part for part in shown if part not in said.stdout + said.stderr] == []
    talk = cli("ask", QUESTION, "--json").json
    sent = talk["marked"] + footer(Answer(**talk), [])
    assert [part for part in shown if part not in sent.replace("`", "")] == []
    assert without_footer(sent) == talk["answer"]
    checker.asked.clear()
    with visiting() as visitor:
        page = visitor.open(f"/chat/{talk['conversation']}")
        assert ([part for part in shown if part not in page.text], checker.asked) == ([], [])
        [link] = {link for link in page.links if "excerpt=" in link}
        assert "Cats Drug Dose Velcarin 0.05 mg/kg" in visitor.open(link).text
        assert "2.5 mg/kg" in visitor.open("/search?q=Tromazide").text
