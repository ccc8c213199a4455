"""What `distill` has done for a part goes over to the part that an edit puts in its place.

Only the changed lines are read again. A lesson stays if it plainly rests on a line that has stayed.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime

from stillhouse.importing.parts import OldPart
from stillhouse.memory.episode import Episode, Span, without
from stillhouse.memory.episodes import Logged
from stillhouse.memory.memory import Memory
from stillhouse.memory.sources import Source
from stillhouse.store.lineage import is_tainted
from stillhouse.store.records import make_id
from stillhouse.text.cutting import line_starts
from stillhouse.text.lines import Line
from stillhouse.text.words import telling_terms

STEM_LETTERS = 5
LEAST_SHARED = 2


def carry_over_reading(memory: Memory, olds: Sequence[OldPart], news: Sequence[Episode], now: datetime) -> list[str]:
    """Before the new parts are stored. Return those of them that are partly read, or wholly."""
    read = {line.meaning for old in olds for line in _read_lines(memory, old)}
    if not read:
        return []
    homes = {line.meaning: name for part in news for name in [part.id] for line in part.lines}
    lessons: dict[str, list[int]] = {}
    for old in olds:
        kept = [line for line in old.lines if line.meaning in homes]
        cut_out = [line for line in old.lines if line.meaning not in homes]
        for number in memory.patterns.citing(old.logged.id) if kept else ():
            [lesson] = memory.patterns.texts([number])
            ground = max(kept, key=lambda line: _shared(lesson.text, line))
            if not cut_out or _rests_on(ground, lesson.text, cut_out):
                lessons.setdefault(homes[ground.meaning], []).append(number)
            elif _shared(lesson.text, ground) >= LEAST_SHARED:  # It may still hold, and is then learned again.
                read.discard(ground.meaning)
    carried = []
    for part in news:
        logged = Logged(id=part.id, recorded_at=now, episode=part)
        spans = _known_spans(part, [line.meaning in read for line in part.lines])
        source = Source.of(make_id("src", logged.id), [(logged, span) for span in spans], now, run_id=None)
        if (any(start < end for start, end in spans) or logged.id in lessons) and not memory.sources.has(source.id):
            memory.sources.add(source)
            for number in lessons.get(logged.id, ()):
                memory.patterns.support(number, source, [logged.id])
            carried.append(logged.id)
    return carried


def _read_lines(memory: Memory, old: OldPart) -> Iterable[Line]:
    episode = old.logged.episode
    unread = memory.episodes.unread_spans(old.logged.id)
    if is_tainted(memory.database, old.logged.id):
        return []
    if not (unread and episode.layout):
        return [] if unread else old.lines
    read = [(0, episode.characters)]
    for span in unread:
        read = without(read, span)
    spans = zip(old.lines, _spans_of_lines(episode, old.lines), strict=True)
    return [line for line, (start, end) in spans if any(first <= start and end <= last for first, last in read)]


def _known_spans(part: Episode, are_known: Sequence[bool]) -> list[Span]:
    """All but one span from the first new line to the last, since each span would take its own calls."""
    new = [span for span, is_known in zip(_spans_of_lines(part, part.lines), are_known, strict=True) if not is_known]
    if not any(are_known):
        return [(0, 0)]
    return [(0, new[0][0]), (new[-1][1], part.characters)] if new else [(0, part.characters)]


def _spans_of_lines(part: Episode, lines: Sequence[Line]) -> list[Span]:
    text = part.passages[-1].text
    offset = part.characters - len(text)
    starts = line_starts(text, lines)
    return [(offset + start, offset + start + len(line.text)) for start, line in zip(starts, lines, strict=True)]


def _rests_on(ground: Line, lesson: str, cut_out: Sequence[Line]) -> bool:
    """In doubt it does not: a lesson that outlives its line is a wrong answer, and a lost one is still in the note."""
    lost = _stems(" ".join(line.text for line in cut_out)) - _stems(ground.text)
    rival = max(_shared(lesson, line) for line in cut_out)
    return lost.isdisjoint(_stems(lesson)) and _shared(lesson, ground) >= max(LEAST_SHARED, rival + 1)


def _shared(lesson: str, line: Line) -> int:
    return len(_stems(lesson) & _stems(line.text))


def _stems(text: str) -> set[str]:
    return {term if term.isdigit() else term[:STEM_LETTERS] for term in telling_terms(text)}
