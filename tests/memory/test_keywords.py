"""Which texts a keyword search scores."""

import pytest

from stillhouse.memory import keywords

TEXTS = {1: "oven rye", 2: "rye loaves today", 3: "oven", 4: "oven door", 5: "oven glove", 6: "till", 7: "van"}


@pytest.fixture
def index(agent):
    index = agent._workspace.memory.excerpts.keywords
    index.rebuild(TEXTS.items() | {(number, "flour") for number in range(10, 30)})
    return index


def test_a_word_that_is_everywhere_still_counts_towards_a_score(index, monkeypatch):
    match = index.match_for("oven rye")
    whole = index.ranked(match, 2)
    monkeypatch.setattr(keywords, "EVERYWHERE", 4)
    assert index.ranked(match, 2)[1] == whole[1] > index.ranked(index.match_for("rye"), 2)[1]
    assert list(index.ranked(match, 2)) == [1, 2]


@pytest.mark.parametrize(("query", "found"), [("oven rye", {1, 2, 3, 4, 5}), ("oven", {1, 3, 4, 5})])
def test_it_finds_texts_by_itself_if_rarer_words_find_too_few(index, monkeypatch, query, found):
    monkeypatch.setattr(keywords, "EVERYWHERE", 4)
    assert index.ranked(index.match_for(query), 10).keys() == found
