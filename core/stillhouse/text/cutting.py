"""Cuts a text at its own boundaries: headings, paragraphs, the rows of a table, and then lines and sentences."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from stillhouse.text.lines import LONGEST_HEADING, Kind, Line, cell_spans, cells_in, heading_in, placed, row_of
from stillhouse.text.markdown import parsed
from stillhouse.text.sentences import divide

MOST_CHARACTERS = 500
LONGEST_KEY = 100


class Stretch(NamedTuple):
    start: int
    end: int
    headings: tuple[str, ...] = ()
    header: str = ""
    """Of the table's columns that it has."""
    page: int | None = None


def markdown_lines(text: str) -> list[Line]:
    return list(placed(parsed(text, lists_matter=False).marked()))


def cut(text: str, lines: Sequence[Line], apart: Collection[int] = ()) -> list[Stretch]:
    """`lines` are the text's own. They are joined into paragraphs, and those share a stretch while they fit.

    No stretch runs on into a line whose number is in `apart`.
    """
    starts = line_starts(text, lines)
    borders = {starts[number] for number in apart if number < len(starts)}
    pieces = (piece for number in _with_news(lines) for piece in _within_limit(lines[number], starts[number]))
    return list(_joined(_joined(pieces, 1, borders), MOST_CHARACTERS, borders))


def stretches_at(text: str, lines: Sequence[Line], spans: Iterable[tuple[int, int]]) -> Iterator[Stretch]:
    """For spans that were cut before, by whatever rules."""
    starts = line_starts(text, lines)
    for start, end in spans:
        number = max(bisect_right(starts, start) - 1, 0)
        yield _stretch(lines[number], starts[number], start, end) if lines else Stretch(start, end)


def spans_from(text: str, lines: Sequence[Line], starts: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Where only the beginning of each was kept. Each runs on to the last line with news before the next."""
    begins = line_starts(text, lines)
    said = [(begins[number], begins[number] + len(lines[number].text)) for number in _with_news(lines)]
    for start, following in zip(starts, [*starts[1:], len(text)], strict=True):
        last = bisect_right(said, (following, 0)) - 1
        yield start, min(said[last][1], following) if last >= 0 and said[last][1] > start else following


def line_starts(text: str, lines: Iterable[Line]) -> list[int]:
    starts = []
    position = 0
    for line in lines:
        starts.append(text.index(line.text, position))
        position = starts[-1] + len(line.text)
    return starts


def _with_news(lines: Sequence[Line]) -> Iterator[int]:
    """A heading or a header is found through what stands under it. With nothing there it has to be found by itself."""
    said = [number for number, line in enumerate(lines) if line.kind is not Kind.PAGE]
    for number, following in zip(said, [*said[1:], None], strict=False):
        line = lines[number]
        if following is None or line.kind not in (Kind.HEADING, Kind.HEADER):
            yield number
        elif line.kind is Kind.HEADER:
            yield from [number] * (not lines[following].place.header)
        elif (
            len(lines[following].place.headings) <= len(line.place.headings)
            or len(heading_in(line.text).text) > LONGEST_HEADING
        ):
            yield number


def _joined(pieces: Iterable[Stretch], widest_gap: int, borders: Collection[int]) -> Iterator[Stretch]:
    """A row stays by itself, so that one row's figure is not taken for the next one's."""
    held = None
    for piece in pieces:
        if (
            held
            and not (held.header or piece.header or piece.start in borders)
            and (held.headings, held.page) == (piece.headings, piece.page)
            and piece.start - held.end <= widest_gap
            and piece.end - held.start <= MOST_CHARACTERS
        ):
            held = held._replace(end=piece.end)
        else:
            yield from filter(None, [held])
            held = piece
    yield from filter(None, [held])


def _within_limit(line: Line, offset: int) -> Iterator[Stretch]:
    header = line.place.header
    if max(len(line.text), len(header)) <= MOST_CHARACTERS:
        yield Stretch(offset, offset + len(line.text), line.place.titles, header, line.place.page)
        return
    row = _Row.of(line)
    for start, end in row.groups() if header else [(0, len(line.text))]:
        for part in divide(line.text[start:end], MOST_CHARACTERS):
            if part.strip(" \t|" if header else None):
                yield row.stretch(offset, start, start + len(part))
            start += len(part)


def _stretch(line: Line, offset: int, start: int, end: int) -> Stretch:
    if line.place.header and end - start < len(line.text.strip()):
        return _Row.of(line).stretch(offset, start - offset, end - offset)
    return Stretch(start, end, line.place.titles, line.place.header, line.place.page)


class _Row(NamedTuple):
    """One that is too wide for an excerpt. Each piece gets its own columns' names, and the row's first cell."""

    line: Line
    names: list[str]
    cells: list[tuple[int, int]]

    @classmethod
    def of(cls, line: Line) -> "_Row":
        return cls(line, cells_in(line.place.header), cell_spans(line.text) if line.place.header else [])

    def groups(self) -> Iterator[tuple[int, int]]:
        start = 0
        names = 0
        for column, (begin, end) in enumerate(self.cells):
            name = len(self.names[column]) + 3 if column < len(self.names) else 0
            if column and max(end - start, names + name) > MOST_CHARACTERS:
                yield start, begin - 1
                start = begin - 1
                names = 0
            names += name
        yield start, len(self.line.text)

    def stretch(self, offset: int, start: int, end: int) -> Stretch:
        place = self.line.place
        if not self.cells:
            return Stretch(offset + start, offset + end, place.titles, "", place.page)
        first = max(bisect_right(self.cells, (start + 1, len(self.line.text))) - 1, 0)
        last = bisect_right(self.cells, (end, 0))
        key = f"{''.join(self.names[:1])}: {self.line.text[slice(*self.cells[0])].strip()}"[:LONGEST_KEY]
        header = row_of([name[:MOST_CHARACTERS] for name in self.names[first:last]])
        return Stretch(offset + start, offset + end, (*place.titles, *[key] * bool(start)), header, place.page)
