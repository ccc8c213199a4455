import math

import pytest

from stillhouse.llm.choices import odds_in, odds_of
from stillhouse.llm.protocol import Token

OPTIONS = ("unrelated", "same")


def tokens(*parts):
    """A dict stands for a token with alternatives, of which the first was written."""
    shares = [part if isinstance(part, dict) else {part: 1} for part in parts]
    return [Token(text=next(iter(s)), logprobs={text: math.log(p) for text, p in s.items()}) for s in shares]


@pytest.mark.parametrize(
    "reply",
    [
        tokens('{"relation": "', {"un": 0.6, "same": 0.2}, 'related"}'),
        tokens('{"relation":', {' "un': 0.6, ' "same': 0.2, " true": 0.2}, 'related"}'),
        tokens('{"relation" :\n "', {"un": 0.3, "Un": 0.3, "Same": 0.2, "other": 0.1, '"': 0.1}, 'related"}'),
    ],
)
def test_the_options_share_all_the_weight_however_the_reply_was_cut(reply):
    assert odds_in(reply, "relation", OPTIONS) == [{"unrelated": 0.75, "same": 0.25}]


def test_a_number_is_read_too():
    assert odds_in(tokens('{"grade":', " ", {"4": 0.5, "5": 0.5}, "}"), "grade", "45") == [{"4": 0.5, "5": 0.5}]


def test_no_tokens_or_no_option_among_them_give_no_odds():
    assert odds_in([], "relation", OPTIONS) == []
    assert odds_in(tokens('{"relation": "', "other", '"}'), "relation", OPTIONS) == [{}]


def test_without_probabilities_the_word_that_was_written_counts_if_it_is_an_option():
    assert odds_of(" Same", [], "relation", OPTIONS) == {"unrelated": 0, "same": 1}
    assert odds_of("similar", [], "relation", OPTIONS) == {}
