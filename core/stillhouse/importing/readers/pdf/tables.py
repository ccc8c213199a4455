"""Tables that are shown only by how their text lines up."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from statistics import median

from stillhouse.importing.readers.grid import Cell
from stillhouse.importing.readers.pdf.lines import BULLET, MARKER, runs_on, split, text_of
from stillhouse.importing.readers.pdf.rows import Entries, Entry, is_amount, is_figure, lines_of_header, rows_of
from stillhouse.importing.readers.pdf.shapes import Box, Grid, Line, Span

NARROWEST_GAP = 0.75
WIDEST_SPACE = 2.5
WIDEST_LEADING = 3.6
MOST_COLUMNS = 100

Phrases = list[Line]
"""The pieces of one line, between its wide gaps."""


def tables_in(lines: list[Line], across: list[Box], down: list[Box]) -> Iterator[Grid | list[Line]]:
    """Each table, and the lines between them."""
    phrases = [_phrases(line, down) for line in lines]
    done = first = 0
    while first < len(lines):
        if len(phrases[first]) < 2:
            first += 1
            continue
        end = _end(lines, phrases, first)
        while first > done and end - first > 1 and _is_upper_part(lines[first - 1], phrases[first]):
            first -= 1
        # One line alone may be the last row of a table on the page before.
        is_alone = first == 0 and all(it.base - lines[0].base > 2 * it.size for it in lines[1:2])
        found = _table(phrases[first:end], across) if end - first > 1 or is_alone else []
        if found:
            yield lines[done:first]
            yield from found
            done = end
        first = end
    yield lines[done:]


def _phrases(line: Line, down: list[Box]) -> Phrases:
    phrases = split(line, NARROWEST_GAP)
    if len(phrases) > 1 and len(line.words) > 2 and _is_justified(line):
        return [line]
    rules = sorted(rule.left for rule in down if rule.top < line.base < rule.bottom + 2)
    if rules:
        phrases = [it for phrase in phrases for it in _cut(phrase, [bisect(rules, it.left + 1) for it in phrase.words])]
    for at in reversed(range(len(phrases) - 1)):
        text = text_of(phrases[at])
        is_marker = at == 0 and (BULLET if len(phrases) > 2 else MARKER).fullmatch(text)
        # Accounts set the sign of a currency at the far side of its cell.
        if text in ("$", "£", "€") or (is_marker and not is_figure(text_of(phrases[1]))):
            phrases[at : at + 2] = [Line(phrases[at].words + phrases[at + 1].words)]
    return phrases


def _cut(phrase: Line, keys: Sequence[int]) -> Phrases:
    """Wherever a word's key differs from the one before."""
    runs = groupby(zip(keys, phrase.words, strict=True), key=lambda it: it[0])
    return [Line([word for _, word in run]) for _, run in runs]


def _is_justified(line: Line) -> bool:
    gaps = [word.left - last.right for last, word in pairwise(line.words)]
    lower = sum(word.text.islower() for word in line.words)
    is_even = max(gaps) - min(gaps) < 0.15 * line.size and max(gaps) < 2 * WIDEST_SPACE * line.size
    is_nearly_even = max(gaps) < min(2.2 * min(gaps), WIDEST_SPACE * line.size)  # TeX leaves more after a stop.
    return (is_even and lower > 0) or (is_nearly_even and 2 * lower > len(line.words))


def _is_upper_part(line: Line, below: Phrases) -> bool:
    """Whether it is the first line of a header's wrapped cell."""
    is_near = below[0].base - line.base < 1.4 * line.size and abs(line.size - below[0].size) < 1
    return is_near and line.left > below[0].right and sum(line.span.overlap(it.span) > 0 for it in below) < 2


def _end(lines: Sequence[Line], phrases: Sequence[Phrases], first: int) -> int:
    """A lone phrase belongs to a table if rows follow it, or if it ends a wrapped cell."""
    end = first + 1
    fullest = phrases[first]
    for at in range(first + 1, len(lines)):
        line = lines[at]
        leading = (line.base - lines[at - 1].base) / line.size
        if leading > WIDEST_LEADING or not 0.7 < line.size / lines[at - 1].size < 1.3:
            break
        if end - first > 2 and line.right < min(row.left for row in lines[first:end]):  # It stands beside the table.
            break
        if len(phrases[at]) > 1:
            if leading > 2.2 and end - first > 2 and _heads_another(phrases[at], phrases[end - 1], fullest):
                break
            fullest = max(phrases[at], fullest, key=len)
            end = at + 1
            continue
        is_indented = line.left > fullest[0].right
        if not is_indented and (line.right > fullest[1].left or at - end > 2):
            break
        if end == at and leading < 1.5 and (is_indented or leading < 0.8 or runs_on("", text_of(line))):
            end = at + 1
    return end


def _heads_another(line: Phrases, last: Phrases, fullest: Phrases) -> bool:
    follows_figures = any(is_amount(text_of(it)) for it in last[1:]) and not any(is_figure(text_of(it)) for it in line)
    lined_up = sum(sum(it.span.overlap(other.span) > 0 for other in fullest) == 1 for it in line)
    return (follows_figures and len(line) >= len(last)) or lined_up < 0.6 * len(line)


def _table(lines: Sequence[Phrases], across: list[Box]) -> list[Grid | list[Line]]:
    """Nothing if it is no table, and each column's lines if it turns out to be prose side by side."""
    lines = _cut_at_tabs(lines)
    columns = _columns(lines)
    entries = [_entries(line, columns) for line in lines] if len(columns) > 1 else []
    if not entries or not _is_a_table(entries):
        return []
    for line in entries[: max(0, lines_of_header(entries) - 1)]:
        _widen(line, columns)
    whole = Span(columns[0].left, columns[-1].right)
    rules = [it.top for it in across if Span(it.left, it.right).overlap(whole) > 0.6 * (whole.right - whole.left)]
    rows = rows_of(entries, len(columns), rules)
    if _runs_on_down(rows):
        return [[line[at].phrase for line in entries if at in line] for at in range(len(columns))]
    return [Grid(columns, rows, all(phrase.is_bold for phrase in lines[0]))]


def _runs_on_down(rows: list[list[Cell]]) -> bool:
    """Whether sentences often go on from one row to the next, where no figures tie the columns together."""
    wordy = [{at: cell.text for at, cell in enumerate(row) if len(cell.text.split()) > 3} for row in rows]
    broken = sum(any(runs_on(last[at], row[at]) for at in last.keys() & row.keys()) for last, row in pairwise(wordy))
    with_figures = sum(any(is_figure(cell.text) for cell in row) for row in rows)
    is_all_wordy = set(range(len(rows[0]))) <= {at for row in wordy for at in row}
    return is_all_wordy and broken >= max(2, len(rows) / 4) and with_figures < len(rows) / 4


def _cut_at_tabs(lines: Sequence[Phrases]) -> list[Phrases]:
    """A narrow gap parts cells too, if it is wider than a space and the words after it line up."""
    pairs = [pair for line in lines for phrase in line for pair in pairwise(phrase.words)]
    space = median([(word.left - last.right) / word.size for last, word in pairs] or [0])
    after_gaps = [
        word for last, word in pairs if (word.left - last.right) / word.size > max(0.4, min(1.4 * space, 0.7))
    ]
    starts = Counter(round(it.left) for it in after_gaps)
    starts.update(round(phrase.left) for line in lines for phrase in line)
    tabbed = {id(word) for word in after_gaps if starts[round(word.left)] > max(2, len(lines) / 4)}
    return [
        [it for phrase in line for it in _cut(phrase, [*accumulate(int(id(word) in tabbed) for word in phrase.words)])]
        for line in lines
    ]


def _is_a_table(lines: Sequence[Entries]) -> bool:
    full = [list(line.values()) for line in lines if len(line) > 1]
    entries = [entry for line in full for entry in line]
    gaps = [(it.phrase.left - last.phrase.right) / it.phrase.size for line in full for last, it in pairwise(line)]
    if len(full) < min(2, len(lines)) or (len(full) < 3 and median(gaps) < 1.3):
        return False
    # A form is read line by line.
    labelled = sum(line[0].text.endswith(":") or any(it.phrase.words[0].is_field for it in line) for line in full)
    if labelled == len(full) or (2 * labelled > len(full) and max(map(len, full)) == 2):
        return False
    # The gaps in prose fall anywhere.
    marks = Counter(mark for entry in entries for mark in _marks(entry.phrase))
    lined_up = sum(is_figure(it.text) or any(marks[mark] > 1 for mark in _marks(it.phrase)) for it in entries)
    spanning = sum(entry.columns > 1 for entry in entries)
    return len(lines) == 1 or (lined_up >= 0.6 * len(entries) and spanning <= 0.3 * len(entries))


def _marks(phrase: Line) -> list[tuple[str, int]]:
    places = {"left": phrase.left, "middle": (phrase.left + phrase.right) / 2, "right": phrase.right}
    return [(name, round(place / 3)) for name, place in places.items()]


def _columns(lines: Sequence[Phrases]) -> list[Span]:
    """The fullest lines are laid down first, so that a phrase that spans two columns does not make them one."""
    columns: list[Span] = []
    for phrase in (it for line in sorted(lines, key=len, reverse=True) if len(line) > 1 for it in line):
        match _met(phrase.span, columns):
            case []:
                columns = sorted([*columns, phrase.span])
            case [at]:
                columns[at] = Span(min(columns[at].left, phrase.left), max(columns[at].right, phrase.right))
        if len(columns) > MOST_COLUMNS:
            return []
    while (gap := _false_gap(lines, columns)) is not None:
        columns[gap : gap + 2] = [Span(columns[gap].left, columns[gap + 1].right)]
    return columns


def _false_gap(lines: Sequence[Phrases], columns: Sequence[Span]) -> int | None:
    """The narrowest one between two columns that are really one."""
    filled_by: list[set[int]] = [set() for _ in columns]
    crossings: Counter[int] = Counter()
    for number, line in enumerate(lines):
        for met in (_met(it.span, columns) for phrase in line for it in _uncrowded(phrase, columns)):
            crossings.update(met[:-1] if len(line) > 1 else ())
            if len(met) == 1:
                filled_by[met[0]].add(number)
    false = []
    for at, (first, second) in enumerate(pairwise(filled_by)):
        # A header set to the left, over figures set to the right, makes two columns of which no line fills both.
        is_offset = not first & second and (at == 0 or min(max(first, default=0), max(second, default=0)) < 3)
        if is_offset or crossings[at] > 2 * len(first & second) + 1:
            false.append(at)
    return min(false, key=lambda at: columns[at + 1].left - columns[at].right, default=None)


def _met(span: Span, columns: Sequence[Span]) -> list[int]:
    left, right = span
    return [at for at, column in enumerate(columns) if column.left < right and left < column.right]


def _entries(line: Phrases, columns: Sequence[Span]) -> Entries:
    entries: Entries = {}
    free = 0
    for phrase in (it for whole in line for it in _uncrowded(whole, columns)):
        met = [at for at in _met(phrase.span, columns) or [phrase.span.nearest(columns)] if at >= free]
        if met:
            first = met[0]
        else:  # It shares a cell with the phrase before.
            first, last = entries.popitem()
            phrase = Line(last.phrase.words + phrase.words)
        free = max(free, *(at + 1 for at in met), 0)
        entries[first] = Entry(phrase, text_of(phrase), free - first)
    return entries


def _uncrowded(phrase: Line, columns: Sequence[Span]) -> Phrases:
    """What seems to span columns may be cells that are no more than a space apart."""
    if len(_met(phrase.span, columns)) < 2:
        return [phrase]
    pieces = _cut(phrase, [Span(word.left, word.right).nearest(columns) for word in phrase.words])
    fit = all(len(_met(piece.span, columns)) == 1 for piece in pieces)
    are_cells = all(is_figure(text_of(it)) or it.left - last.right > 0.4 * it.size for last, it in pairwise(pieces))
    return pieces if fit and are_cells else [phrase]


def _widen(line: Entries, columns: Sequence[Span]) -> None:
    """A short name over a group of columns is known by being in the middle of them."""
    entries = list(line.values())
    owners = [(at, columns[at].nearest([it.phrase.span for it in entries])) for at in range(1, len(columns))]
    widened = {0: line[0]} if 0 in line else {}
    for owner, group in groupby(owners, key=lambda it: it[1]):
        places = [at for at, _ in group]
        phrase = entries[owner].phrase
        off_centre = abs(phrase.left + phrase.right - columns[places[0]].left - columns[places[-1]].right) / 2
        if off_centre > 1.5 * phrase.size or len(places) < 2:
            return
        widened[places[0]] = entries[owner]._replace(columns=len(places))
    if (
        len(widened) == len(line) > 1
        and (0 not in line or line[0].columns == 1)
        and len({id(it.phrase) for it in widened.values()}) == len(line)
    ):
        line.clear()
        line.update(widened)
