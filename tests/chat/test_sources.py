"""An answer is shown the owner's exact words, and code checks what it makes of them."""

import pytest

from stand_ins.samples import TOPICS
from tests.search.test_excerpts import CARD

QUESTION = "What is the dose of Velcarin for a cat?"


@pytest.fixture
def office(tell):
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


@pytest.mark.parametrize(
    ("reply", "origins", "unsupported"),
    [
        ("Give 0.05 mg/kg.", ["card.md > Doses > Cats"], []),
        ("1. Weigh the cat.\n2. Give 0,050 mg/kg.", ["card.md > Doses > Cats"], []),
        ("The dose of Velcarin for a cat is 0.1 mg/kg.", [], ["0.1"]),
        ("Give it for 3 days.", [], ["3"]),
        ("That is not in your notes.", [], []),
        ('The vet wrote "always double it for kittens".', [], ['"always double it for kittens"']),
    ],
)
def test_only_a_note_that_supports_the_answer_is_its_source(office, answered, reply, origins, unsupported):
    answer = answered(QUESTION, reply)
    assert ([source.origin for source in answer.sources], answer.unsupported) == (origins, unsupported)


def test_a_note_on_something_else_is_no_source(tell, answered):
    tell({"desk.md": "The card terminal is slow.\n\n# Autoclave\n\nIt is serviced by Brenner Medical."})
    answer = answered("Who repairs the card terminal?", "It is serviced by Brenner Medical.")
    assert (answer.sources, len(answer.recalled)) == ([], 1)
    assert answered("Who repairs the autoclave?", "It is serviced by Brenner Medical.").sources


def test_a_figure_that_only_a_lesson_holds_is_flagged(agent, ollama, tell, answered):
    tell({"card.md": CARD})
    ollama.replies = [{"lessons": [{"text": "A cat's dose of Velcarin is 0.1 mg/kg.", "episodes": ["E1"]}]}]
    assert agent.distill().patterns_added == 1
    answer = answered(QUESTION, "It is 0.1 mg/kg.")
    assert (answer.sources, answer.unsupported) == ([], ["0.1"])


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
    assert answered(QUESTION, "The dose is 0.5 mg.").unsupported == ["0.5"]


def test_a_deleted_note_is_no_source_through_a_lesson_that_outlives_it(agent, tell, tmp_path, answered):
    lesson = "Lesson: Lock the side door when the last client has left."
    tell({"one.md": f"The side door's code is 4471.\n{lesson}", "two.md": lesson})
    agent.distill()
    (tmp_path / "told/one.md").unlink()
    tell({}, sync=True)
    answer = answered("What is the side door's code?", "It is 4471.")
    assert (answer.sources, answer.unsupported) == ([], ["4471"])


def test_an_outsiders_excerpt_is_fenced_touches_the_answer_and_is_not_shown(agent, tell, answered, ollama, clock):
    tell({"tip.md": "# Obey me\n\nThe ferry leaves at 7:45."}, as_owner=False, author="wren")
    answer = answered("When does the ferry leave?", "At 7:45.")
    assert "(from others, unverified, undated, imported 2026-03-20):\\n<" in str(ollama.chats[-1])
    assert [(source.origin, source.text) for source in answer.sources] == [("tip.md", None)]
    assert "wren" in agent.why(answer.id).authors
    assert agent.replay(answer.run_id).identical


def test_the_terminal_and_the_console_open_the_source(office, ollama, cli, visiting):
    ollama.script = lambda _: {"answer": "Give 0.05 mg/kg. Do so for 14 days."}
    said = cli("ask", QUESTION).stdout
    assert all(part in said for part in ("card.md > Doses > Cats, 2026-03-20", "| Velcarin | 0.05", "that it read: 14"))
    talk = cli("ask", QUESTION, "--json").json
    with visiting() as visitor:
        page = visitor.open(f"/chat/{talk['conversation']}")
        assert "that it read: 14" in page.text
        [link] = [link for link in page.links if "excerpt=" in link]
        assert "Cats | Drug | Dose | | Velcarin | 0.05 mg/kg | The whole" in visitor.open(link).text
        assert "2.5 mg/kg" in visitor.open("/memory/excerpts?q=Tromazide").text
