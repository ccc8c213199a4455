"""What an item's form alone shows to be not worth reading. No model and no list of words is involved."""

import re

from stillhouse.outbox.items import Item
from stillhouse.text.hazards import has_link
from stillhouse.text.words import word_count, words

FEWEST_WORDS = 8
FEWEST_WORDS_TO_THE_AGENT = 3
WORDS_FOR_EACH_LINK = 10
LEAST_VARIETY = 0.25
SAMPLE_CHARACTERS = 2000

_PAYLOAD = re.compile(r'\{\s*"[^{}]*\}')


def fault_in(item: Item, *, addressed: bool = False) -> str | None:
    if item.flag:
        return item.flag
    sample = item.whole[:SAMPLE_CHARACTERS]
    prose = _PAYLOAD.sub(" ", sample)
    tokens = words(prose)
    links = sum(map(has_link, prose.split()))
    if len(prose) < len(sample) and word_count(tokens) < FEWEST_WORDS * 4:
        return "machine_payload"
    if word_count(tokens) < (FEWEST_WORDS_TO_THE_AGENT if addressed else FEWEST_WORDS):
        return "too_short"
    if links * WORDS_FOR_EACH_LINK > word_count(tokens):
        return "mostly_links"
    return "repetitive" if len(set(tokens[:100])) < len(tokens[:100]) * LEAST_VARIETY else None
