"""The conditions that a question may set on a table's rows. Code finds them all, and the model picks."""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from fractions import Fraction

from stillhouse.tables.grid import DAY, FIGURE, TIME, YEARS, Column, Grid, Kind, day_in, number_in, time_in
from stillhouse.text import english
from stillhouse.text.english import STOP_WORDS, any_of, pattern
from stillhouse.text.periods import periods_in
from stillhouse.text.words import bare_words, stems

LONGEST_MENTION = 12
MOST_CONDITIONS = 16

_TESTS: dict[str, Callable[[Fraction, Fraction], bool]] = {
    "is at least": operator.ge,
    "is at most": operator.le,
    "is over": operator.gt,
    "is under": operator.lt,
    "is": operator.eq,
}
_BEFORE = {test: pattern(rf"{any_of(words)}(?: \w+)?? \W*\Z") for test, words in english.BEFORE_A_BOUND.items()}
_AFTER = {test: pattern(rf"\A\S*(?: \w+){{0,2}}? {any_of(words)}") for test, words in english.AFTER_A_BOUND.items()}
_RANGE = pattern(r"\b(?:between|from) \W*\Z")
_NEGATED = pattern(rf"{any_of(english.EXCLUDING)}(?: \S+){{0,3}} \Z")
_ROWS_NAMED = pattern(
    r"\b(?:(?:many|number of|most|least) (?!wins|losses)\w+s|(?:which|what|first|last) (?!w[io]n|loss)\w+)\Z"
)
_WON_OR_LOST = re.compile(r"\A[WL](?=\W*(?:\d|\Z))")
_NONE_OR_SOME = pattern(
    r"(?:(?P<none>\b(?:no|zero|without(?: any| an?)?)|(?:\bnot|n't|\bnever) (?:\w+ ){1,2}?(?:any|an?))|\b(?:any|an?))"
    r"(?: single)? (?P<what>\w+)"
)
_IN_WORDS = {word: str(number) for number, word in enumerate(("zero", *english.ONE_TO_TWELVE))}
_NTH_IN_WORDS = dict(zip(english.FIRST_TO_FIFTH, "12345", strict=True))
_PLACED = pattern(
    rf"\b({'|'.join(_NTH_IN_WORDS)})(?= place| position)"
    rf"|(?:(?<=placed )|(?<=finished )|(?<=came )|(?<=ranked ))({'|'.join(_NTH_IN_WORDS)})\b"
)


@dataclass(frozen=True)
class Condition:
    text: str
    column: str
    rows: frozenset[int]
    said: tuple[int, int]
    """Where the question has it. Two conditions from the same words are two readings, of which one holds."""
    is_a_choice: bool = False
    """It names one value, so another on its column is an alternative to it."""
    is_loose: bool = False
    """The question has only some of a cell's words, and may have them by chance."""


def in_digits(question: str) -> str:
    """Also "the most after Hull" as "the most except Hull"."""
    question = re.sub(r"(?i)(?<!next )(\b(?:most|highest|largest)\b.*) after ", r"\1 except ", question)
    if " or " not in question:
        question = _PLACED.sub(lambda found: _NTH_IN_WORDS[(found[1] or found[2]).lower()], question)
    return re.sub(
        rf"(?<=than |east |most |ctly |only )(?:{'|'.join(_IN_WORDS)})\b", lambda it: _IN_WORDS[it[0]], question
    )


def conditions_in(question: str, grid: Grid, today: date, title: str) -> list[Condition]:
    """The likelier reading of the same words comes first. What the table's title says holds for every row."""
    mentions = [it for it in _mentions(question, grid) if not _says_nothing(it, question, grid, title)]
    mentions = [it for it in mentions if not any(_is_better(other, it, question) for other in mentions)]
    bounds = [*_bounds(question, grid, today), *_none_or_some(question, grid)]
    # A figure within a name is no bound, and one with a bound is no name.
    bounds = [it for it in bounds if not (it.is_a_choice and any(_overlap(it.said, other.said) for other in mentions))]
    mentions = [it for it in mentions if not any(_covers(other.said, it.said) for other in bounds)]
    bounds = [it for it in bounds if not (it.is_a_choice and len(it.rows) == len(grid.places))]
    bounds = [it for it in bounds if not (it.is_a_choice and question[slice(*it.said)] in title.split())]
    related = (other for it in mentions for other in _related(it, question, grid))
    return list({it.text: it for it in (*related, *bounds)}.values())[:MOST_CONDITIONS]


def _says_nothing(mention: Condition, question: str, grid: Grid, title: str) -> bool:
    own = stems(question[slice(*mention.said)])
    is_in_the_title = bool(own) and own <= stems(title) and (mention.is_loose or len(own) > 1)
    # In "how many films" the word says what the rows are, though one of them may have it too.
    names_the_rows = mention.is_loose and _ROWS_NAMED.search(question[: mention.said[1]])
    if names_the_rows and " " not in question[slice(*mention.said)]:
        return True
    return (is_in_the_title and " or " not in question) or len(mention.rows) == len(grid.places)


def _is_better(other: Condition, mention: Condition, question: str) -> bool:
    """Of two readings of the same words, that whose column the question names, or else that of a whole cell."""

    def fit(it: Condition) -> tuple[bool, bool]:
        nearby = [*question[: it.said[0]].split()[-3:], *question[it.said[1] :].split()[:3]]
        return bool(stems(it.column) & stems(" ".join(nearby))), not it.is_loose

    return other.said == mention.said and fit(other) > fit(mention)


def rows_meeting(conditions: Sequence[Condition], grid: Grid) -> list[int]:
    alternatives = defaultdict[str, set[int]](set)
    for condition in conditions:
        alternatives[condition.column if condition.is_a_choice else condition.text] |= condition.rows
    return sorted(set(range(len(grid.places))).intersection(*alternatives.values()))


def _mentions(question: str, grid: Grid) -> Iterator[Condition]:
    """The longest runs of the question's words that some cell has."""
    spans = [found.span() for found in re.finditer(r"[^\W_]+", question)]
    said = ["".join(bare_words(question[start:end])) for start, end in spans]
    titles = stems(" ".join(column.name for column in grid.columns))
    found: list[Condition] = []
    for column in grid.columns:
        cells = defaultdict[str, list[int]](list)
        for row, cell in enumerate(column.cells):
            cells[cell].append(row)
        worded = {
            cell: own for cell in cells if set(own := _singular(bare_words(_spelt_out(cell)))) & set(_singular(said))
        }
        phrases = {cell: f" {' '.join(own)} " for cell, own in worded.items()}
        for first in range(len(said)):
            for last in range(first, min(first + LONGEST_MENTION, len(said))):
                run = f" {' '.join(_singular(said[first : last + 1]))} "
                having = [cell for cell in phrases if run in phrases[cell]]
                if not having:
                    break
                span = spans[first][0], spans[last][1]
                words = question[slice(*span)]
                is_whole = any(phrases[cell] == run for cell in having)
                if _tells(words, is_whole, titles, column):
                    having = (
                        [cell for cell in having if phrases[cell] == run]
                        if is_whole and len(set(having)) < 3
                        else having
                    )
                    rows = frozenset(row for cell in having for row in cells[cell])
                    text = f"{column.name} is {having[0]}" if len(having) == 1 else f"{column.name} has {words}"
                    found.append(
                        Condition(text[:150], column.name, rows, span, is_a_choice=True, is_loose=not is_whole)
                    )
    yield from (
        it for it in found if not any(_covers(other.said, it.said) and other.said != it.said for other in found)
    )


def _spelt_out(cell: str) -> str:
    return _WON_OR_LOST.sub(lambda letter: "won " if letter[0] == "W" else "lost ", cell)


def _singular(words: Sequence[str]) -> list[str]:
    return [english.SAME_IN_A_CELL.get(word, word.removesuffix("s") if len(word) > 3 else word) for word in words]


def _tells(words: str, is_whole: bool, titles: frozenset[str], column: Column) -> bool:
    """Whether these words of a question name a cell, and are not there by chance."""
    own = bare_words(words)
    if FIGURE.fullmatch(words):
        return column.kind == "text" and is_whole
    if is_whole:
        return not set(own) <= STOP_WORDS and (len(words) > 1 or words.isupper() or column.kind == "text")
    is_cut_oddly = own[0] in STOP_WORDS or own[-1] in STOP_WORDS
    return not is_cut_oddly and bool(stems(words) - titles - stems(" ".join(english.IN_ANY_QUESTION)))


def _related(mention: Condition, question: str, grid: Grid) -> Iterator[Condition]:
    """The readings of a mention: the rows that have it, or those that stand in some relation to them."""
    before = question[: mention.said[0]].rstrip("\"'“‘")
    every = frozenset(range(len(grid.places)))
    if _NEGATED.search(before):
        yield Condition(f"not ({mention.text})", mention.column, every - mention.rows, mention.said)
        return
    first = min(mention.rows)
    named = [it for it in grid.columns if it.name != mention.column and stems(it.name) & stems(question)]
    columns = named or [column for column in grid.columns if column.name != mention.column]
    relations = []
    if re.search(r"\bsame\b.* as (?:\w+ )?\Z|\b(?:as many|tied)\b", before, re.IGNORECASE):
        for column in columns:
            rows = frozenset(row for row, cell in enumerate(column.cells) if cell == column.cells[first])
            relations.append((f"{column.name} is the same as where {mention.text}", column.name, rows - mention.rows))
    elif re.search(r"\bthan (?:\w+ )?\Z", before, re.IGNORECASE) and not re.search(
        r"\bhow (?:many|much) \w+(?:er|ore|ess)\b|\bnext\b", before
    ):
        test = "is under" if re.search(any_of(english.LOWEST), before) else "is over"
        for column in (it for it in columns if it.kind != "text" and it.values[first] is not None):
            rows = _passing(column, _TESTS[test], column.values[first] or Fraction())
            relations.append((f"{column.name} {test} that where {mention.text}", column.name, rows))
    elif re.search(rf"{any_of(english.COUNTING)}.*{any_of(english.NEXT)} (?:\w+ )?\Z", before, re.IGNORECASE):
        relations.append(
            (f"after the row where {mention.text}", "", frozenset(it for it in every if it > max(mention.rows)))
        )
    elif re.search(rf"{any_of(english.COUNTING)}.*{any_of(english.PREVIOUS)} (?:\w+ )?\Z", before, re.IGNORECASE):
        relations.append((f"before the row where {mention.text}", "", frozenset(range(first))))
    yield from (Condition(text, column, rows, mention.said) for text, column, rows in relations)
    yield from [mention] * (not relations)


def _bounds(question: str, grid: Grid, today: date) -> Iterator[Condition]:
    taken: list[tuple[int, int]] = []
    for period in (period for period in periods_in(question, today) if period.is_relative):
        taken.append((period.said_from, period.said_up_to))
        first, last = (int(f"{day:%Y%m%d}") for day in (period.first, period.last))
        for column in (column for column in grid.columns if column.kind == "day"):
            rows = frozenset(row for row, value in enumerate(column.values) if value and first <= value <= last)
            yield Condition(f"{column.name} is in {period}", column.name, rows, taken[-1])
    readers: list[tuple[Kind, re.Pattern[str], Callable[[str], Fraction | None]]]
    readers = [("day", DAY, day_in), ("time", TIME, time_in), ("figure", FIGURE, number_in)]
    for kind, form, read in readers:
        for found in form.finditer(question):
            value = read(found[0])
            if value is not None and not any(_overlap(found.span(), span) for span in taken):
                taken.append(found.span())
                yield from _bounds_of(question, found, kind, value, grid)


def _none_or_some(question: str, grid: Grid) -> Iterator[Condition]:
    """Such as "no faults" or "any faults", of a column in which some rows have a zero or a blank."""
    for found in _NONE_OR_SOME.finditer(question):
        for column in (it for it in grid.columns if it.terms & stems(found["what"])):
            filled = column.values if column.kind == "figure" else [it.strip("-–—") for it in column.cells]
            rows = frozenset(row for row, value in enumerate(filled) if bool(value) != bool(found["none"]))
            if not all(filled):
                text = f"{column.name} is {'' if found['none'] else 'not '}zero or blank"
                yield Condition(text, column.name, rows, found.span())


def _bounds_of(question: str, found: re.Match[str], kind: Kind, value: Fraction, grid: Grid) -> Iterator[Condition]:
    before, after = question[: found.start()], question[found.end() :]
    tests = [test for test in _BEFORE if _BEFORE[test].search(before)]
    tests += [test for test in _AFTER if _AFTER[test].search(after)]
    tests += ["is at least"] * bool(_RANGE.search(before) and re.match(r"(?: \w+)? (?:and|to) \W*\d", after))
    tests += ["is at most"] * bool(re.search(r"\b(?:between|from) \S*\d\S*(?: \w+)? (?:and|to) \Z", before))
    test = next(iter(tests), "is")
    is_a_year = kind == "figure" and found[0].isdigit() and value in YEARS
    is_a_decade = bool(re.match(r"['’]?s\b", after)) and value % 10 == 0
    nearby = stems(" ".join([*before.split()[-5:], *after.split()[:3]]))
    conditions = []
    for column in (it for it in grid.columns if it.kind == kind or (is_a_year and it.kind == "day")):
        known = [it for it in _as_precise(column, value, kind) if it is not None]
        compare = (lambda own, bound: bound <= own < bound + 10) if is_a_decade else _TESTS[test]
        rows = _passing(column, compare, value, kind)
        is_in_range = bool(known) and (bool(rows) if test == "is" else min(known) <= value <= max(known))
        is_alike = column.is_of_time == is_a_year if kind == "figure" else True
        fit = (
            len(stems(column.name) & nearby) + is_in_range * 1.5 + is_alike * is_in_range * 0.6 + (value in known) * 0.3
        )
        fit += 2 * (column.is_a_rank and before.endswith("top "))
        text = f"{column.name} {test} {found[0]}{'s' * is_a_decade}"
        conditions.append((fit, Condition(text, column.name, rows, found.span(), is_a_choice=test == "is")))
    best = max((fit for fit, _ in conditions), default=0)
    yield from (condition for fit, condition in conditions if fit == best and (fit or test != "is"))


def _passing(
    column: Column, test: Callable[[Fraction, Fraction], bool], bound: Fraction, kind: Kind | None = None
) -> frozenset[int]:
    values = _as_precise(column, bound, kind or column.kind)
    return frozenset(row for row, value in enumerate(values) if value is not None and test(value, bound))


def _as_precise(column: Column, bound: Fraction, kind: Kind) -> list[Fraction | None]:
    """Days are cut to what the bound says: a year, a month, or a day of any year."""
    if column.kind != "day":
        return column.values

    def cut(day: Fraction) -> Fraction:
        day = day if bound % 100 else day - day % 100
        return Fraction(day // 10_000) if kind == "figure" else day if bound > 10_000 else day % 10_000

    return [day and cut(day) for day in column.values]


def _covers(outer: tuple[int, int], inner: tuple[int, int]) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def _overlap(first: tuple[int, int], second: tuple[int, int]) -> bool:
    return first[0] < second[1] and second[0] < first[1]
