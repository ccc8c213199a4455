"""Chooses which patterns to compare, and packs the pairs into a capped number of calls."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from stillhouse.llm.budget import estimate_tokens
from stillhouse.llm.embedding import Space
from stillhouse.memory.memory import Memory
from stillhouse.memory.trust import OWNERS_WORD, rank_of
from stillhouse.store.records import Record

NEIGHBOUR_LIKENESS = 0.5
NOTE_LIKENESS = 0.3  # Notes are few, short and matter most, so they are compared more widely.
NEIGHBOURS = 3
PAIRS_PER_CALL = 12
TOKENS_PER_CALL = 2500
FRAME_TOKENS = 35


class PairSide(Record):
    id: str
    number: int
    text: str
    valid_from: datetime
    rank: int
    trust_score: float
    usable: bool


class Pair(Record):
    earlier: PairSide
    later: PairSide
    cosine: float

    @property
    def key(self) -> str:
        return f"{self.earlier.id} {self.later.id}"

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.earlier.text + self.later.text) + FRAME_TOKENS

    @property
    def company(self) -> tuple[int, bool, int, bool]:
        """Pairs share a call only with their like, so a hostile pattern cannot sway a verdict on trusted ones."""
        return self.earlier.rank, self.earlier.usable, self.later.rank, self.later.usable


class Agenda(Record):
    calls: list[list[Pair]]
    awaited: dict[int, list[str]]
    """For each pattern taken from the queue, the pairs that must be judged before it leaves."""
    counts: dict[str, int]


@dataclass
class _Packer:
    most_calls: int
    tokens: int
    calls: list[list[Pair]] = field(default_factory=list)
    packed: set[str] = field(default_factory=set)

    def take(self, pair: Pair) -> bool:
        if pair.key not in self.packed:
            call = next((call for call in self.calls if self._fits(call, pair)), None)
            if call is None and len(self.calls) == self.most_calls:
                return False
            if call is None:
                call = []
                self.calls.append(call)
            call.append(pair)
            self.packed.add(pair.key)
        return True

    def _fits(self, call: list[Pair], pair: Pair) -> bool:
        tokens = sum(other.tokens for other in call) + pair.tokens
        return call[0].company == pair.company and len(call) < PAIRS_PER_CALL and tokens <= self.tokens


def make_agenda(
    memory: Memory, space: Space, queue: Sequence[int], most_calls: int, tokens: int, now: datetime
) -> Agenda:
    """Each pattern is owed a comparison with its nearest neighbour and the nearest note. Others fill spare room."""
    packer = _Packer(most_calls, min(tokens, TOKENS_PER_CALL))
    notes = memory.patterns.in_state("live", least_trust=1)
    awaited: dict[int, list[str]] = {}
    extras: list[Pair] = []
    too_long = 0
    for number in queue:
        found = pairs_for(memory, space, number, notes, now)
        if found is None:
            continue
        owed, further = ([pair for pair in pairs if pair.tokens <= packer.tokens] for pairs in found)
        taken = [pair for pair in owed if packer.take(pair)]
        if len(taken) < len(owed) and (awaited or not taken):
            break  # The first pattern makes do with what fits, or a low cap would block the queue for ever.
        awaited[number] = [pair.key for pair in taken]
        too_long += len(found[0]) - len(owed)
        extras += further
    left_out = sum(not packer.take(pair) for pair in sorted(extras, key=lambda pair: -pair.cosine))
    counts = {"evolution.pairs_too_long": too_long, "evolution.further_pairs_left_out": left_out}
    return Agenda(calls=packer.calls, awaited=awaited, counts=counts)


def pairs_for(
    memory: Memory, space: Space, number: int, notes: Sequence[int], now: datetime
) -> tuple[list[Pair], list[Pair]] | None:
    """The pairs that a pattern is owed, and further ones. None while it has no vector."""
    vector = memory.vectors.get(number)
    if vector is None:
        return None
    this = _side(memory, number, now)
    settled = {number, *(other for v in memory.grounds.verdicts(number) for other in (v.subject, v.object))}

    def near(likeness: float, among: Sequence[int] | None) -> list[Pair]:
        cosines = memory.index.nearest(vector, NEIGHBOURS + len(settled), among)
        others = [n for n, cosine in cosines.items() if n not in settled and cosine >= space.cosine_at(likeness)]
        return [_pair(this, _side(memory, other, now), cosines[other]) for other in others[:NEIGHBOURS]]

    nearest = near(NEIGHBOUR_LIKENESS, None)
    nearest_notes = near(NOTE_LIKENESS, notes)
    if this.trust_score == OWNERS_WORD.score:
        return nearest_notes + near(NOTE_LIKENESS, None), []
    return nearest_notes[:1] + nearest[:1], nearest_notes[1:] + nearest[1:]


def _side(memory: Memory, number: int, now: datetime) -> PairSide:
    pattern = memory.patterns.get(number, now)
    return PairSide(**dict(pattern), number=number, rank=rank_of(pattern.source_type))


def _pair(one: PairSide, other: PairSide, cosine: float) -> Pair:
    # By when they held, not by when we learned them: an old log imported today must not close newer knowledge.
    earlier, later = sorted((one, other), key=lambda side: (side.valid_from, side.number))
    return Pair(earlier=earlier, later=later, cosine=round(cosine, 4))
