"""Divides a document into parts, each of which is an episode. What an earlier version stored stays as it was cut."""

from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from stillhouse.importing.readers.items import Document
from stillhouse.importing.readers.note import note_of
from stillhouse.memory.episode import Episode, Layout, Passage
from stillhouse.memory.episodes import Logged
from stillhouse.text.cutting import MOST_CHARACTERS, cut
from stillhouse.text.front_matter import fields_as_written
from stillhouse.text.lines import Kind, Line, joined, lines_of

PART_CHARACTERS = 4000
"""An edit stores this much again at most. Smaller parts would take more calls to distill."""
MOST_RIVALS = 8

_OPENINGS = (Kind.HEADING, Kind.HEADER, Kind.PAGE)


@dataclass(frozen=True)
class OldPart:
    logged: Logged
    excerpts: Callable[[], list[list[str]]]
    """The lines of each."""

    @cached_property
    def lines(self) -> list[Line]:
        return lines_in(self.logged.episode)


class Run(NamedTuple):
    start: int
    end: int
    old: int | None = None
    """Which of the old ones it is, if any."""


def as_a_note(earlier: Episode) -> Document:
    """What an earlier release stored as Markdown, as today's reader has it."""
    return note_of(earlier.details.get("file", ""), *fields_as_written(earlier.passages[-1].text), "note")


def lines_in(part: Episode) -> list[Line]:
    return part.lines if part.layout or part.kind != "document" else lines_of(as_a_note(part).blocks)


def in_parts(lines: Sequence[Line], olds: Sequence[OldPart], blank: Episode) -> list[Episode | OldPart]:
    """`blank` says whose words they are, and has the title."""
    runs = _without_scraps(list(_runs(lines, [old.lines for old in olds])), lines)
    kept = {run.old for run in runs}
    replaced = [old for number, old in enumerate(olds) if number not in kept]
    excerpts = _runs([line.text for line in lines], [excerpt for old in replaced for excerpt in old.excerpts()])
    whole = [run for run in _without_scraps(list(excerpts), lines) if run.old is not None]
    borders = {edge for run in whole for edge in (run.start, run.end)}
    known = {line.meaning for old in replaced for line in old.lines}
    parts: list[Episode | OldPart] = []
    for run in runs:
        if run.old is not None:
            parts.append(olds[run.old])
            continue
        edges = sorted({run.start, *_beside_edits(lines, run, known, borders), run.end})
        breaks = (at for start, end in pairwise(edges) for at in _breaks(lines, Run(start, end)))
        for start, end in pairwise(sorted({*edges, *breaks})):
            parts.append(_part(lines[start:end], {at - start for at in range(start, end) if at in borders}, blank))
    return parts


def _beside_edits(lines: Sequence[Line], run: Run, known: Set[Hashable], borders: Set[int]) -> Iterator[int]:
    """Unchanged text becomes a part of its own, so that the next edit in the same place does not store it again."""
    for is_known, numbers in groupby(range(run.start, run.end), key=lambda at: lines[at].meaning in known):
        same = list(numbers)
        edges = [at for at in (*same, same[-1] + 1) if at in borders] if is_known else []
        if edges and len(joined(lines[edges[0] : edges[-1]])) > 2 * MOST_CHARACTERS:
            for edge in (edges[0], edges[-1]):
                while run.start < edge < run.end and lines[edge - 1].kind in _OPENINGS:
                    edge -= 1
                yield edge


def _runs(new: Sequence[Hashable], olds: Sequence[Sequence[Hashable]]) -> Iterator[Run]:
    """The stretches of `new` that are the whole of an old one, and the gaps between them."""
    beginning_with: dict[tuple[Hashable, ...], list[int]] = {}
    for number, old in enumerate(olds):
        beginning_with.setdefault(tuple(old[:2]), []).append(number)
    gap = 0
    position = 0
    while olds and position < len(new):
        openings = (tuple(new[position : position + length]) for length in (2, 1))
        rivals = [number for opening in openings for number in beginning_with.get(opening, [])[:MOST_RIVALS]]
        found = next((it for it in rivals if new[position : position + len(olds[it])] == olds[it]), None)
        if found is None:
            position += 1
            continue
        yield from [Run(gap, position)] * (gap < position)
        yield Run(position, position + len(olds[found]), found)
        position += len(olds[found])
        gap = position
    yield from [Run(gap, len(new))] * (gap < len(new))


def _without_scraps(runs: Sequence[Run], lines: Sequence[Line]) -> list[Run]:
    """New lines join a short run beside them, or a note that grows line by line would have an excerpt for each."""
    found: list[Run] = []
    for run in runs:
        last = found[-1] if found else None
        if (last and last.old is None and run.old is None) or (
            last and None in (last.old, run.old) and _are_one_excerpt(lines, last.start, run.end)
        ):
            found[-1] = Run(last.start, run.end)
        else:
            found.append(run)
    return found


def _are_one_excerpt(lines: Sequence[Line], start: int, end: int) -> bool:
    return end - start < MOST_CHARACTERS and len(joined(lines[start:end])) <= MOST_CHARACTERS


def _breaks(lines: Sequence[Line], run: Run) -> Iterator[int]:
    """At a heading if there is one near, or else between paragraphs. Never right after a heading."""
    characters = 0
    for number in range(run.start, run.end):
        line = lines[number]
        room = max(PART_CHARACTERS, 4 * len(line.place.header))  # Each part repeats the header.
        room = room * 3 // 4 if line.kind in _OPENINGS else room * 5 // 4 if line.kind is Kind.MORE else room
        follows_an_opening = lines[number - 1].kind in _OPENINGS and characters < 2 * room
        if characters and characters + len(line.text) > room and not follows_an_opening:
            yield number
            characters = 0
        characters += len(line.text)


def _part(lines: Sequence[Line], apart: set[int], blank: Episode) -> Episode:
    text = joined(lines)
    kinds = "".join(line.kind for line in lines)
    excerpts = tuple((stretch.start, stretch.end) for stretch in cut(text, lines, apart))
    *title, note = blank.passages
    passages = (*title, Passage(role=note.role, voice=note.voice, text=text))
    return blank.model_copy(
        update={"passages": passages, "layout": Layout(place=lines[0].place, kinds=kinds, excerpts=excerpts)}
    )
