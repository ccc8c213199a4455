"""How sure a model was of what it picked from a closed list, read from the probabilities of its tokens."""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from pydantic import JsonValue

from stillhouse.llm.protocol import Token

YES_OR_NO = ("yes", "no")

Odds = dict[str, float]
"""The share of each option. They add up to 1."""


def odds_of(written: str, tokens: Sequence[Token], field: str, options: Sequence[str]) -> Odds:
    """Without probabilities the model's word is taken. Empty if that is none of the options."""
    for odds in filter(None, odds_in(tokens, field, options)):
        return odds
    chosen = written.strip().lower()
    return {option: float(option == chosen) for option in options} if chosen in options else {}


def odds_in(tokens: Sequence[Token], field: str, options: Sequence[str]) -> list[Odds]:
    """For each value of this field in a JSON reply, in order. Options must differ in their first letters."""
    text = "".join(token.text for token in tokens)
    ends = list(accumulate(len(token.text) for token in tokens))
    found = []
    for opening in re.finditer(rf'"{re.escape(field)}"\s*:\s*"?(?=[^\s"])', text):
        number = bisect_right(ends, opening.end())
        token = tokens[number]
        lead = text[ends[number] - len(token.text) : opening.end()]  # A token may begin with the quotation mark.
        found.append(_odds(token, lead, options))
    return found


def _odds(token: Token, lead: str, options: Sequence[str]) -> Odds:
    """Servers give the probabilities from before the schema was applied, so what begins no option is left out."""
    weights = dict.fromkeys(options, 0.0)
    for text, logprob in token.logprobs.items():
        start = re.match(r"\w*", text.removeprefix(lead).strip().lower())
        begun = [option for option in options if start and start[0] and option.startswith(start[0])]
        if len(begun) == 1:
            weights[begun[0]] += math.exp(min(logprob, 0))
    total = sum(weights.values())
    return {option: round(weight / total, 4) for option, weight in weights.items()} if total else {}


def one_choice_each(labels: Sequence[str], options: Sequence[JsonValue]) -> dict[str, JsonValue]:
    """The constraints for an object that gives each label one of these options, so that none can be passed over."""
    return {
        "properties": {label: {"enum": list(options)} for label in labels},
        "required": list(labels),
        "additionalProperties": False,
    }
