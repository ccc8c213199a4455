"""A correction is not a confirmation."""

import pytest

from stand_ins.scripted_ollama import prompt_of

FIGURES = [
    ("The collection is at 9 am", "The collection is at 9 pm"),
    ("The right amount is 2.5 ml", "The right amount is 5.2 ml"),
    ("The right amount is 5 mg", "The right amount is 5 ml"),
    ("The inspection is on 2027-03-04", "The inspection is on 2027-04-03"),
    ("The crate holds forty bottles", "The crate holds fifty bottles"),
    ("Keep the store at 18 degrees", "Keep the store at -18 degrees"),
]
WORDS = [
    ("The valve is on the left", "The valve is on the right"),
    ("Die Tür ist abends offen", "Die Tür ist abends nicht offen"),
    ("La porte est ouverte le soir", "La porte n'est pas ouverte le soir"),
    ("Дверь вечером открыта", "Дверь вечером не открыта"),
]


@pytest.fixture
def correct(agent, ollama, tell, passed_exam):
    """Two daily notes, imported together. The embedder sees no difference, and the model says `relation`."""

    def run(earlier, later, relation):
        embed = ollama.embed
        texts = [f"For the whole of the practice, all year round: {text}." for text in (earlier, later)]
        ollama.embed = lambda text: embed(texts[0] if text in texts else text)
        ollama.relate = lambda *_: relation
        tell({"a/2025-06-01.md": f"Lesson: {texts[1]}", "b/2021-02-03.md": f"Lesson: {texts[0]}"})
        agent.distill()
        return sorted(texts.index(hit.text) for hit in agent.search("practice"))

    return run


@pytest.mark.parametrize(("earlier", "later"), FIGURES + WORDS)
def test_the_later_holds_and_the_earlier_is_closed(correct, agent, earlier, later):
    assert correct(earlier, later, "contradicts") == [1]
    assert agent.status().past_patterns == {"closed": 1}


@pytest.mark.parametrize(("earlier", "later"), FIGURES)
def test_a_changed_figure_vetoes_a_merge_and_goes_to_the_owner(correct, agent, earlier, later):
    assert correct(earlier, later, "same") == [0, 1]
    assert len(agent.status().doubts) == 1


@pytest.mark.parametrize(("earlier", "later"), WORDS[:2])
def test_the_later_holds_even_if_the_model_sees_no_difference(correct, earlier, later):
    assert correct(earlier, later, "same") == [1]


def test_likeness_alone_merges_nothing(correct):
    assert correct(*WORDS[0], "unrelated") == [0, 1]


def test_a_changed_sign_is_no_echo(agent, tell):
    agent.remember("Keep the cold store at 18 degrees all through the night.")
    tell({"same.md": "Keep the cold store at 18 degrees all through the night."})
    tell({"other.md": "Keep the cold store at -18 degrees all through the night."})
    assert agent.distill().counts["echo.passages"] == 1


def test_the_model_is_given_the_day_that_a_note_means(agent, ollama, tell):
    tell({"2026-03-04.md": "The plumber came last Friday, and comes again tomorrow."})
    agent.distill()
    assert "last Friday (2026-02-27), and comes again tomorrow (2026-03-05)." in prompt_of(ollama.chats[0])
