"""The real cross-encoder. The embedder is a stand-in."""

import pytest

from deploy import reranker
from deploy.conda_forge import STACK

pytestmark = pytest.mark.stack

ANSWER = "The bakery opens at seven every morning."
NOTES = [ANSWER, "Nobody knows what time the bakery does its accounts, or when it does open them.", "A plum is ripe."]


@pytest.fixture
def ollama(ollama_stand_in):
    return ollama_stand_in


@pytest.fixture
def reranked(open_agent):
    return open_agent(STILLHOUSE_RERANKER=str(reranker.fetch(STACK / "reranker")))


def test_the_excerpt_that_answers_gains_on_one_that_only_shares_words(agent, reranked, tell):
    tell({f"{number}.md": text for number, text in enumerate(NOTES)})
    before, after = (
        {hit.text: hit.score for hit in searcher.excerpts("What time does the bakery open?")}
        for searcher in (agent, reranked)
    )
    assert after[ANSWER] / after[NOTES[1]] > 1.1 * before[ANSWER] / before[NOTES[1]]


def test_an_empty_home_and_a_very_long_query(reranked, tell):
    assert reranked.excerpts("bakery") == []
    tell({"shop.md": ANSWER})
    assert [hit.text for hit in reranked.excerpts("面包店" * 300 + " bakery")] == [ANSWER]
