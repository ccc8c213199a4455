"""The real cross-encoder. The embedder is a stand-in."""

import pytest

pytestmark = pytest.mark.stack

ANSWER = "The bakery opens at seven every morning."
NOTES = [ANSWER, "Nobody knows what time the bakery does its accounts, or when it does open them.", "A plum is ripe."]


@pytest.fixture
def ollama(ollama_stand_in):
    return ollama_stand_in


@pytest.fixture
def fetch(cli):
    return lambda: cli("fetch")


def test_once_fetched_it_prefers_the_excerpt_that_answers_to_one_that_only_shares_words(agent, fetch, tell):
    def scores():
        return {hit.text: hit.score for hit in agent.excerpts("What time does the bakery open?")}

    tell({f"{number}.md": text for number, text in enumerate(NOTES)})
    before = scores()
    fetch()
    after = scores()
    assert after[ANSWER] / after[NOTES[1]] > 1.1 * before[ANSWER] / before[NOTES[1]]


def test_an_empty_home_and_a_very_long_query(agent, fetch, tell):
    fetch()
    assert agent.excerpts("bakery") == []
    tell({"shop.md": ANSWER})
    assert [hit.text for hit in agent.excerpts("bakery " * 2000)] == [ANSWER]
