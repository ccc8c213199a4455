"""Chooses which patterns to compare, up to a cap. A batch of pairs is one step, which a worker can take."""

from collections.abc import Sequence
from datetime import datetime

from stillhouse.llm.budget import estimate_tokens
from stillhouse.llm.embedding import Space
from stillhouse.memory.memory import Memory
from stillhouse.memory.trust import OWNERS_WORD
from stillhouse.store.records import Record

NEIGHBOUR_LIKENESS = 0.5
NOTE_LIKENESS = 0.3  # Notes are few, short and matter most, so they are compared more widely.
NEIGHBOURS = 3
PAIRS_PER_BATCH = 12
FRAME_TOKENS = 15


class PairSide(Record):
    id: str
    number: int
    text: str
    valid_from: datetime
    trust_score: float
    is_public: bool = False
    is_dated: bool = True
    """False if `valid_from` is only the day of an import."""

    @property
    def is_owners(self) -> bool:
        return self.trust_score == OWNERS_WORD.score


class Pair(Record):
    earlier: PairSide
    later: PairSide
    cosine: float

    @property
    def is_between_notes(self) -> bool:
        return self.earlier.is_owners and self.later.is_owners

    @property
    def key(self) -> str:
        return f"{self.earlier.id} {self.later.id}"

    @property
    def may_be_reversed(self) -> bool:
        """Whether a dated note of the owner's seems the earlier only because the other was imported later."""
        return self.earlier.is_owners and self.earlier.is_dated and not self.later.is_dated

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.earlier.text + self.later.text) + FRAME_TOKENS


class Agenda(Record):
    batches: list[list[Pair]]
    awaited: dict[int, list[str]]
    """For each pattern taken from the queue, the pairs that must be judged before it leaves."""
    counts: dict[str, int]


def make_agenda(
    memory: Memory, space: Space, queue: Sequence[int], most_pairs: int, tokens: int, now: datetime
) -> Agenda:
    """Each pattern is owed a comparison with its nearest neighbour and the nearest note.

    The first gets all its pairs even if they are over the cap, or a low cap would stop the queue for good.
    """
    notes = memory.patterns.in_state("live", least_trust=1)
    pairs: dict[str, Pair] = {}
    awaited: dict[int, list[str]] = {}
    too_long = 0
    for number in queue:
        owed = pairs_for(memory, space, number, notes, now)
        if owed is None:
            continue
        fitting = {pair.key: pair for pair in owed if pair.tokens <= tokens}
        if pairs and len(pairs.keys() | fitting.keys()) > most_pairs:
            break
        pairs |= fitting
        awaited[number] = list(fitting)
        too_long += sum(pair.tokens > tokens for pair in owed)
    chosen = list(pairs.values())
    batches = [chosen[start : start + PAIRS_PER_BATCH] for start in range(0, len(chosen), PAIRS_PER_BATCH)]
    return Agenda(batches=batches, awaited=awaited, counts={"evolution.pairs_too_long": too_long})


def pairs_for(memory: Memory, space: Space, number: int, notes: Sequence[int], now: datetime) -> list[Pair] | None:
    """The pairs that a pattern is owed. None while it has no vector."""
    vector = memory.vectors.get(number)
    if vector is None:
        return None
    this = _side(memory, number, now)
    settled = {number, *(other for v in memory.grounds.verdicts(number) for other in (v.subject, v.object))}
    settled.update(memory.grounds.overruled_with(number))

    def near(likeness: float, among: Sequence[int] | None) -> list[Pair]:
        cosines = memory.index.nearest(vector, NEIGHBOURS + len(settled), among)
        others = [n for n, cosine in cosines.items() if n not in settled and cosine >= space.cosine_at(likeness)]
        return [_pair(this, _side(memory, other, now), cosines[other]) for other in others[:NEIGHBOURS]]

    if this.is_owners:
        return near(NOTE_LIKENESS, notes) + near(NOTE_LIKENESS, None)
    return near(NOTE_LIKENESS, notes)[:1] + near(NEIGHBOUR_LIKENESS, None)[:1]


def _side(memory: Memory, number: int, now: datetime) -> PairSide:
    pattern = memory.patterns.get(number, now)
    cited = filter(None, map(memory.episodes.load, memory.grounds.origin(number).episodes))
    return PairSide(**dict(pattern), number=number, is_dated=any(logged.own_time for logged in cited))


def _pair(one: PairSide, other: PairSide, cosine: float) -> Pair:
    # By when they held, not by when we learned them: an old log imported today must not close newer knowledge.
    earlier, later = sorted((one, other), key=lambda side: (side.valid_from, side.number))
    return Pair(earlier=earlier, later=later, cosine=round(cosine, 4))
