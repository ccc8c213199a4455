"""Divides the unread text into pieces, and packs the pieces into calls."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from stillhouse.llm.budget import estimate_tokens
from stillhouse.memory.episode import Circle, Episode, Span, circle_of
from stillhouse.memory.episodes import Logged, Unread
from stillhouse.persona.evidence import LEAST_AUTHORS, LEAST_OUTSIDE_DAYS
from stillhouse.store.records import Record
from stillhouse.text.sentences import break_before

FAILURES_BEFORE_ISOLATION = 2
OWN_TOGETHER = 10
FRAME_TOKENS = 50  # The label and delimiters around one passage; hexadecimal takes many tokens.


class Piece(Record):
    """A stretch of one episode. Only a long episode has more than one."""

    logged: Logged
    span: Span

    @property
    def characters(self) -> int:
        return self.span[1] - self.span[0]

    @property
    def tokens(self) -> int:
        return _tokens(self.logged.episode, self.span)

    def halves(self) -> list["Piece"]:
        start, end = self.span
        middle = start + break_before(self.logged.episode.text[start:end], self.characters * 3 // 5)
        return [Piece(logged=self.logged, span=span) for span in ((start, middle), (middle, end))]


@dataclass(frozen=True)
class Room:
    """What one call can take."""

    characters: int
    tokens: int
    episodes: int


@dataclass
class _Batch:
    pieces: list[Piece] = field(default_factory=list)
    characters: int = 0
    tokens: int = 0

    def take(self, piece: Piece, room: Room) -> bool:
        characters = self.characters + piece.characters
        tokens = self.tokens + piece.tokens
        # One text of the agent's own teaches little, so those of a day share a call.
        is_with_its_like = piece.logged.episode.source_type == "own" and all(
            other.logged.day == piece.logged.day for other in self.pieces
        )
        most = max(room.episodes, OWN_TOGETHER) if is_with_its_like else room.episodes
        if self.pieces and (characters > room.characters or tokens > room.tokens or len(self.pieces) >= most):
            return False
        self.pieces.append(piece)
        self.characters = characters
        self.tokens = tokens
        return True


def pack(unread: Iterable[tuple[Logged, Unread]], room: Room) -> list[list[Piece]]:
    """A call counts as one author, so a short history is spread over enough calls to be able to back a proposal."""
    items = list(unread)
    batches = _fill(items, room)
    outside = [(logged, item) for logged, item in items if _is_outside(logged)]
    voices = list(dict.fromkeys(logged.episode.authors for logged, _ in outside))
    days = {logged.day for logged, _ in outside}
    calls = sum(_is_outside(pieces[0].logged) for pieces in batches)
    if not (calls < LEAST_AUTHORS <= len(voices) and len(days) >= LEAST_OUTSIDE_DAYS):
        return batches
    shares = [voices[start::LEAST_AUTHORS] for start in range(LEAST_AUTHORS)]
    groups = [[(logged, item) for logged, item in outside if logged.episode.authors in share] for share in shares]
    inside = [pieces for pieces in batches if not _is_outside(pieces[0].logged)]
    return [pieces for group in groups for pieces in _fill(group, room)] + inside


def _is_outside(logged: Logged) -> bool:
    return circle_of(logged.episode.source_type) == "outside"


def _fill(unread: Iterable[tuple[Logged, Unread]], room: Room) -> list[list[Piece]]:
    """Fill calls in order. A call never mixes the owner's, the agent's own and outside episodes."""
    batches: list[list[Piece]] = []
    filling: dict[Circle, _Batch] = {}
    for logged, item in unread:
        circle = circle_of(logged.episode.source_type)
        for piece in (piece for span in item.spans for piece in _pieces(logged, span, room)):
            if item.failures >= FAILURES_BEFORE_ISOLATION:  # It may be what spoils its call.
                batches.append([piece])
            elif circle not in filling or not filling[circle].take(piece, room):
                filling[circle] = _Batch()
                filling[circle].take(piece, room)
                batches.append(filling[circle].pieces)
    return batches


def _pieces(logged: Logged, span: Span, room: Room) -> Iterator[Piece]:
    text = logged.episode.text
    start, end = span
    while start < end:
        limit = min(room.characters, end - start)
        while limit > 1 and _tokens(logged.episode, (start, start + limit)) > room.tokens:
            limit = limit * 9 // 10
        stop = start + break_before(text[start : min(start + limit + 1, end)], limit)
        yield Piece(logged=logged, span=(start, stop))
        start = stop


def _tokens(episode: Episode, span: Span) -> int:
    texts = [*(passage.text for passage in episode.within(span)), *episode.authors]
    return sum(estimate_tokens(text) + FRAME_TOKENS for text in texts)
