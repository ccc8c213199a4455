"""The answers that code writes: a calculation on a table, and what was quoted from many notes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from fractions import Fraction
from itertools import groupby

from stillhouse.chat.reading import Quotation
from stillhouse.llm.chat import Chat
from stillhouse.recall import Evidence, Table
from stillhouse.store.records import Record
from stillhouse.tables import Grid, Picker, number_in, written
from stillhouse.text import english
from stillhouse.text.clean import one_line
from stillhouse.text.english import any_of, pattern
from stillhouse.text.figures import unit_of
from stillhouse.text.lines import row_of

MOST_ROWS_SHOWN = 30

_ADDS_UP = pattern(any_of(english.ADDING_UP))
_DESCENDING = pattern(any_of(english.BY_FIGURE_DOWN))
_ASCENDING = pattern(any_of(english.BY_FIGURE_UP))
_NEWEST_FIRST = pattern(any_of(english.NEWEST))


class Worked(Record):
    text: str
    evidence: list[Evidence]


def from_a_table(table: Table, chat: Chat, today: date) -> Worked | None:
    """None if there is nothing to calculate after all."""
    picker = Picker(table.question, Grid.of(table.header, table.rows), chat)
    result = picker.result(today, table.sample.origin, may_decline=not table.is_pointed_at)
    if not result:
        return None
    shown = result.rows[:MOST_ROWS_SHOWN]
    lines = map(row_of, [table.header, ["---"] * len(table.header), *(table.rows[row] for row in shown)])
    more = f"And {len(result.rows) - len(shown):,} more rows." * (len(shown) < len(result.rows))
    text = "\n\n".join(filter(None, [result.value, result.working, "\n".join(lines) if shown else "", more]))
    # One row of each further part is enough for lineage.
    parts = {table.ids[row].partition("#")[0]: row for row in result.rows}
    rows = dict.fromkeys([*shown, *parts.values()] if shown else [0])
    return Worked(
        text=text, evidence=[table.sample.model_copy(update={"id": table.ids[row], "text": ""}) for row in rows]
    )


def needs_figures(question: str) -> bool:
    return any(words.search(question) for words in (_ADDS_UP, _DESCENDING, _ASCENDING))


def from_quotations(question: str, quotations: Sequence[Quotation]) -> Worked:
    if not quotations:
        return Worked(text="None of the notes that were read has anything on this.", evidence=[])
    notes = [list(found) for _, found in groupby(quotations, lambda it: it.evidence.place[0])]
    notes.sort(key=lambda note: note[0].evidence.source)
    notes.sort(key=_date_of, reverse=bool(_NEWEST_FIRST.search(question)))
    if _DESCENDING.search(question) or _ASCENDING.search(question):
        sign = 1 if _ASCENDING.search(question) else -1
        notes.sort(key=lambda note: (not _figures(note), sign * max(_figures(note), default=0)))
    count = f"{len(notes):,} note{'s match' if len(notes) > 1 else ' matches'}"
    lines = f", in {len(quotations):,} lines" * (len(quotations) > len(notes))
    totals = " ".join(_totals(quotations)) if _ADDS_UP.search(question) else ""
    listed = "\n".join(line for note in notes for line in _listed(note))
    return Worked(
        text=f"{totals} {count}{lines}.\n\n{listed}".strip(), evidence=[it.evidence for note in notes for it in note]
    )


def _date_of(note: Sequence[Quotation]) -> float:
    first = note[0].evidence
    return first.at.timestamp() if first.at and first.is_dated else 0


def _figures(quotations: Sequence[Quotation]) -> list[Fraction]:
    return [value for value in (number_in(it.figure) for it in quotations) if value is not None]


def _totals(quotations: Sequence[Quotation]) -> Iterator[str]:
    """One for each unit, since euros and hours do not add up."""
    by_unit = defaultdict[str, list[Quotation]](list)
    for quotation in (it for it in quotations if it.figure):
        by_unit[unit_of(quotation.figure)].append(quotation)
    for unit, found in by_unit.items():
        total = written(sum(_figures(found), Fraction()))
        amount = f"{total} {unit}" if unit.isalpha() else f"{unit}{total}"
        yield f"The total is {amount}, from {len(found):,} figure{'s' * (len(found) > 1)}."


def _listed(note: Sequence[Quotation]) -> Iterator[str]:
    lines = [one_line(it.evidence.text).removeprefix("- ") for it in note]
    source = one_line(note[0].evidence.source)
    yield from [f"- {source}: {lines[0]}"] if len(lines) == 1 else [f"- {source}:", *(f"  - {line}" for line in lines)]
