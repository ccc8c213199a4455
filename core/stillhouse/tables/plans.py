"""The plans that a question's words allow for a table, the likeliest first."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, islice, product, takewhile
from typing import Literal

from stillhouse.tables.conditions import Condition, rows_meeting
from stillhouse.tables.grid import Column, Grid
from stillhouse.text import english
from stillhouse.text.english import any_of, pattern
from stillhouse.text.words import stems

Operation = (
    Literal["count", "count different", "sum", "average", "difference"]
    | Literal["highest", "lowest", "first", "last", "next", "previous", "list"]
)
MOST_COLUMNS = 30
MOST_READINGS = 64
FEWEST_FOR_A_KEY = 5

_CUES: dict[Operation, re.Pattern[str]] = {
    "difference": pattern(any_of(english.DIFFERENCE)),
    "average": pattern(any_of(english.AVERAGE)),
    "count": pattern(any_of(english.COUNTING, ["how often", "how much"])),
    "next": pattern(any_of(english.NEXT)),
    "previous": pattern(any_of(english.PREVIOUS)),
    "lowest": pattern(any_of(english.LOWEST, english.YOUNGEST)),
    "highest": pattern(any_of(english.HIGHEST, english.OLDEST)),
    "first": pattern(any_of(english.FIRST)),
    "last": pattern(any_of(english.LAST)),
}
_NO_CUE = pattern(
    rf"{any_of(*english.BEFORE_A_BOUND.values())} (?=\S*\d)|\bat (?:least|most)\b|\bor (?:more|less|fewer)\b"
)
_SELECTS = pattern(any_of(english.TO_LIST, english.EVERY, english.EXCLUDING, ["same", "only", "than", "other", "no"]))
_YES_OR_NO = pattern(r"\A\W*(?:is|are|was|were|did|does|do|has|have|had)\b(?!.*\bor\b)|\b(?:more|less) or \w+ than\b")
_ASKS_WHICH = pattern(r"\A\W*(?:\w+ )?(?:who|which|when|where|what(?!'s| is| was| are| were))\b")
_ASKED_FOR = pattern(r"\b(?:which|what|name|list|tell me)\b(.*)|\A\W*(?!who|when|where)(.*)")
_COUNTED = pattern(
    r"\b(?:how many|how much|number of|amount of|count of|total of|sum of|total(?! \w+ of)(?! of))\b(.*)"
)
_NO_NOUN = stems(" ".join([*english.IN_ANY_QUESTION, *english.DIFFERENT, *english.ONE_TO_TWELVE, "number no"]))
_NO_NOUN -= stems("time year point note file document letter email")
_NTH = pattern(rf"({any_of(english.FIRST_TO_FIFTH)})[ -]{any_of(english.HIGHEST, english.LOWEST, english.OLDEST)}")
_AS_LISTED = pattern(any_of(english.AS_LISTED))
_IN_REVERSE: dict[Operation, Operation] = {"first": "last", "last": "first", "next": "previous", "previous": "next"}
_IN_TOTAL = pattern(any_of(english.IN_TOTAL))
_MOST_OFTEN = pattern(any_of(english.MOST_OFTEN))


@dataclass(frozen=True)
class Plan:
    conditions: Sequence[Condition]
    operation: Operation
    measure: Column | None
    """What is added up or compared. Without one, rows are counted."""
    answer: Column
    is_in_total: bool = False
    """Whether the rows of each answer are added up before they are compared."""
    place: int = 0
    """1 for the second highest, or the second lowest."""


def may_need_calculating(question: str) -> bool:
    return any(cue.search(question) for cue in (*_CUES.values(), _NO_CUE, _SELECTS))


def readings_of(conditions: Sequence[Condition], grid: Grid) -> list[Sequence[Condition]]:
    """One condition for each run of words. If no row meets any such set, the loose ones are given up one by one."""
    by_words: dict[tuple[int, int], list[Condition]] = {}
    for condition in conditions:
        by_words.setdefault(condition.said, []).append(condition)
    readings: list[Sequence[Condition]] = list(islice(product(*by_words.values()), MOST_READINGS))
    met = [reading for reading in readings if rows_meeting(reading, grid)]
    loose = sorted((it for it in conditions if it.is_loose), key=lambda it: it.said[1] - it.said[0])
    if met or not loose:
        return met or readings[:1]
    return readings_of([it for it in conditions if it is not loose[0]], grid)


@dataclass
class Wording:
    """A question, with one reading of its conditions."""

    question: str
    conditions: Sequence[Condition]
    grid: Grid

    @cached_property
    def rest(self) -> str:
        """A word that is part of a condition asks for no operation."""
        rest = _NO_CUE.sub(lambda found: " " * len(found[0]), self.question)
        for start, end in (condition.said for condition in self.conditions):
            rest = rest[:start] + "§".ljust(end - start) + rest[end:]
        return rest

    @cached_property
    def operation(self) -> Operation | None:
        """None if one row answers it as it stands, or if it wants a yes or a no."""
        cued = self._cued()
        if _YES_OR_NO.search(self.question):
            return None
        if cued[:1] != ["count"]:
            is_bounded = any(not condition.is_a_choice for condition in self.conditions)
            return cued[0] if cued else "list" if _SELECTS.search(self.question) or is_bounded else None
        if re.search(any_of(english.DIFFERENT), self.rest, re.IGNORECASE) or (self._counted and not self.conditions):
            return "count different"
        if "between" in self.rest and re.search(r"(?i)\bmany years\b", self.rest):
            return "difference"
        if self._summed or "how much" in self.rest.lower():
            return next((it for it in cued if it in ("first", "last", "highest", "lowest")), "sum")
        # "How many came to the Leeds meeting?" is about that row, and the answer is not 1.
        return None if any(self._names_one_row(condition) for condition in self.conditions) else "count"

    def measures(self) -> list[Column | None]:
        operation = self.operation
        if operation not in ("sum", "average", "difference", "highest", "lowest"):
            return [None]
        is_compared = operation in ("highest", "lowest")
        columns = [it for it in self.grid.columns[:MOST_COLUMNS] if it.kind != "text" or it.is_a_rank]
        columns = [it for it in columns if it.kind != "day" or operation not in ("sum", "average")]
        # In "which year had the most?" the year is the answer.
        columns = [it for it in columns if not (is_compared and _ASKS_WHICH.match(self.rest) and it in self._asked)]
        cue = _CUES[operation].search(self.rest) if operation in _CUES else None
        counted = _noun(self.rest[cue.end() :]) if cue else ""
        named = self._summed or _named(counted, columns) or _named(self.rest, self._unbound(columns))
        named = named or _named(self.rest, columns) or _named(_implied_by(self.rest), columns)
        if named:
            return [*named]
        is_counted = operation != "sum" and bool(_MOST_OFTEN.search(self.rest)) and not self.offered
        return [None] if is_counted or not columns else [*self._unbound(columns), *[None] * (operation != "sum")]

    def plans(self, measure: Column | None) -> Iterator[Plan]:
        """They differ only in the column that holds the answer."""
        operation = self.operation
        assert operation
        if operation in ("highest", "lowest") and measure and self._is_turned_round(measure):
            operation = "lowest" if operation == "highest" else "highest"
        if self.grid.is_newest_first and not _AS_LISTED.search(self.question):
            operation = _IN_REVERSE.get(operation, operation)
        nth = _NTH.search(self.rest)
        place = english.FIRST_TO_FIFTH.index(nth[1].lower()) if nth else 0
        for answer in self._answers(measure):
            yield Plan(self.conditions, operation, measure, answer, bool(_IN_TOTAL.search(self.rest)), place)

    def _cued(self) -> list[Operation]:
        rest = self.rest
        for column in (column for column in self.grid.columns if " " in column.name):  # Such as "First name".
            rest = re.sub(re.escape(column.name), "", rest, flags=re.IGNORECASE)
        unwanted = set[Operation]()
        is_related = any(not it.is_a_choice and "where" in it.text for it in self.conditions)
        if is_related or not any(condition.is_a_choice for condition in self.conditions):
            unwanted |= {"next", "previous"}
        if any("that where" in condition.text for condition in self.conditions):
            unwanted |= {"highest", "lowest"}
        cued = [operation for operation, cue in _CUES.items() if cue.search(rest) and operation not in unwanted]
        is_compared = {"highest", "lowest"}.intersection(cued) and not re.search(r"(?i)how m(?:any|uch)", rest)
        is_a_column = any(stems(it.name) & stems("average avg") for it in self.grid.columns)
        unwanted = {"count", "average"} if _ASKS_WHICH.match(rest) or is_compared else set()
        return [it for it in cued if it not in unwanted and not (it == "average" and is_a_column and len(cued) > 1)]

    @cached_property
    def _counted(self) -> list[Column]:
        """The columns of text that are named as what is counted, as in "how many towns"."""
        counted = _COUNTED.search(self.rest)
        said = stems(_noun(counted[1])) if counted else ()
        return [it for it in self.grid.columns if it.kind == "text" and it.terms and it.terms.issubset(said)]

    @cached_property
    def _summed(self) -> list[Column]:
        """The columns of figures that are named as what is counted, as in "how many goals"."""
        counted = _COUNTED.search(self.rest)
        figures = [it for it in self.grid.columns if it.kind in ("figure", "time") and not it.is_a_label]
        figures = self._unbound(figures)
        noun = f"{_noun(counted[1])} {'amount' * ('amount' in self.rest.lower())}" if counted else ""
        return _named(noun, figures) or _named(_implied_by(noun), figures)

    @cached_property
    def _asked(self) -> list[Column]:
        """The columns that are named as what is wanted, as in "which town"."""
        found = list(_ASKED_FOR.finditer(self.rest))
        asked = re.search(r"(?i)\b(?:which|what)\b(.*)", self.rest) or (found[0] if found else None)
        noun = _noun(next(filter(None, asked.groups()), "")) if asked else ""
        noun = re.sub(r"\b\w{3,}ed\b", "", noun).strip()
        columns = self.grid.columns
        # In "which town sold most?" the second word is a verb, and may name a column too.
        first = _named(noun.partition(" ")[0], columns)
        return (_named(noun, first) if first else _named(noun, columns)) or _named(_implied_by(noun), columns)

    @cached_property
    def offered(self) -> list[Column]:
        """The column of which the question offers values to choose from."""
        choices = [condition.column for condition in self.conditions if condition.is_a_choice]
        return [it for it in self.grid.columns if choices.count(it.name) > 1 and re.search(r"\bor\b", self.question)]

    def _unbound(self, columns: Sequence[Column]) -> list[Column]:
        return [it for it in columns if all(condition.column != it.name for condition in self.conditions)]

    def _answers(self, measure: Column | None) -> list[Column]:
        columns = self.grid.columns[:MOST_COLUMNS]
        if self.operation in ("count", "sum", "average", "difference"):
            return columns[:1]
        if self.operation == "count different":
            return self._counted or _named(self.rest, self._unbound(columns)) or self._unbound(columns)
        if re.search(r"(?i)\A\W*how m(?:any|uch)", self.rest) and self._summed:
            return self._summed
        given = {it.column for it in self.conditions if it.is_a_choice or it.text.startswith("not ")}
        is_a_neighbour = self.operation in ("next", "previous")
        asked = [it for it in self._asked if is_a_neighbour or it.name not in given or self._has_several(it)]
        if self.offered or asked:
            return self.offered or asked
        others = [it for it in columns if it is not measure]
        alike = [it for it in others if it.name in given and (is_a_neighbour or self._has_several(it))]
        others = self._unbound(others)
        if re.match(r"(?i)\W*when\b", self.rest):
            return [it for it in columns if it.is_of_time] or others
        if re.search(r"(?i)\A\W*(?:\w+ )?(?:who|where)\b|\bname\b", self.rest) or not measure:
            others = [it for it in others if it.kind == "text"] or others
        is_elsewhere = re.match(r"(?i)\W*where\b", self.rest)
        return alike if alike and not is_elsewhere else [*alike, *others] or columns[:1]

    def _names_one_row(self, condition: Condition) -> bool:
        cells = next((it.cells for it in self.grid.columns if it.name == condition.column), [])
        is_alone = sum(it.column == condition.column for it in self.conditions) == 1
        is_a_key = len(set(cells)) == len(cells) >= FEWEST_FOR_A_KEY
        return condition.is_a_choice and is_alone and is_a_key and len(condition.rows) == 1

    def _has_several(self, column: Column) -> bool:
        """As in "which town besides York"."""
        return any(it.column == column.name and it.text.startswith("not ") for it in self.conditions)

    def _is_turned_round(self, measure: Column) -> bool:
        """The oldest has the highest age, but the lowest date. The best time is the lowest."""
        is_of_age = re.search(any_of(english.OLDEST, english.YOUNGEST), self.rest, re.IGNORECASE)
        is_of_merit = re.search(r"(?i)\b(?:best|better|worst|worse|top)\b", self.rest)
        return bool((is_of_age and measure.is_of_time) or (is_of_merit and measure.kind == "time"))


def _noun(text: str) -> str:
    """The first run of words that name something."""
    words = re.findall(r"[\w'/-]+|§", text)
    run = takewhile(_is_a_noun, dropwhile(lambda word: not _is_a_noun(word), words))
    return " ".join(islice(run, 3))


def _is_a_noun(word: str) -> bool:
    return bool(stems(word) - _NO_NOUN)


def _implied_by(text: str) -> str:
    """What a column may be called that these words speak of."""
    said = stems(text) | set(text.lower().split())
    return " ".join(names for words, names in english.COLUMNS_MEANT.items() if not said.isdisjoint(stems(words)))


def _named(text: str, columns: Sequence[Column]) -> list[Column]:
    """Those whose names share the most words with it, and then have the fewest others."""
    said = stems(text) - stems("number no")
    fits = [(len(it.terms & said), -len(it.terms - said)) for it in columns]
    return [column for column, fit in zip(columns, fits, strict=True) if fit[0] and fit == max(fits)]
