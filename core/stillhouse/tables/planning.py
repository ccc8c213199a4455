"""What a question asks of a table. Its words narrow the lists, and the model picks from what is left."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, get_args

from pydantic import JsonValue, create_model

from stillhouse.llm.budget import Section
from stillhouse.llm.chat import Chat
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.tables.conditions import Condition, conditions_in, in_digits
from stillhouse.tables.grid import Column, Grid
from stillhouse.text import english
from stillhouse.text.english import any_of, pattern
from stillhouse.text.sentences import excerpt
from stillhouse.text.words import stems

Operation = Literal[
    "count",
    "count different",
    "sum",
    "average",
    "difference",
    "highest",
    "lowest",
    "first",
    "last",
    "next",
    "previous",
    "list",
]
ROWS = "number of rows"
LOOK_UP = "look up"
MOST_COLUMNS = 30
SAMPLES = 3

_CUES: dict[Operation, re.Pattern[str]] = {
    "difference": pattern(any_of(english.DIFFERENCE)),
    "average": pattern(any_of(english.AVERAGE)),
    "count": pattern(any_of(english.COUNTING, ["how often", "how much"])),
    "next": pattern(any_of(english.NEXT)),
    "previous": pattern(any_of(english.PREVIOUS)),
    "lowest": pattern(any_of(english.LOWEST)),
    "highest": pattern(any_of(english.HIGHEST)),
    "first": pattern(any_of(english.FIRST)),
    "last": pattern(any_of(english.LAST)),
}
_NO_CUE = pattern(
    rf"{any_of(*english.BEFORE_A_BOUND.values())} (?=\S*\d)|\bat (?:least|most)\b|\bor (?:more|less|fewer)\b"
)
_SELECTS = pattern(any_of(english.TO_LIST, english.EVERY, english.EXCLUDING, ["same", "only", "than"]))
_ASKED_FOR = pattern(r"\b(?:which|what|name|list|how many|number of)((?: \S+){1,4})")
_IN_TOTAL = pattern(any_of(english.IN_TOTAL))


@dataclass(frozen=True)
class Plan:
    conditions: Sequence[Condition]
    operation: Operation
    measure: Column | None
    """What is added up or compared. Without one, rows are counted."""
    answer: Column
    is_in_total: bool
    """Whether the rows of each answer are added up before they are compared."""


def may_need_calculating(question: str) -> bool:
    return any(cue.search(question) for cue in (*_CUES.values(), _NO_CUE, _SELECTS))


def plan_for(question: str, grid: Grid, today: date, chat: Chat, *, may_decline: bool) -> Plan | None:
    """None if one row answers it as it stands. `may_decline` lets the model say so too."""
    question = in_digits(question)
    conditions = conditions_in(question, grid, today)
    rest = _without(question, conditions)
    operations = _operations(rest, question, conditions, grid)
    if not operations:
        return None
    measures = _measures(rest, operations, grid)
    answers = _answers(question, rest, operations, conditions, grid)
    lists: dict[str, list[str]] = {
        "operation": [*operations, *[LOOK_UP] * may_decline],
        "answer": [column.name for column in answers],
        "measure": measures,
    }
    readings: dict[tuple[int, int], list[Condition]] = {}
    for condition in conditions:
        readings.setdefault(condition.said, []).append(condition)
    lists |= {f"condition{n}": [it.text for it in found] for n, found in enumerate(readings.values(), 1)}
    picked = _picked(question, grid, lists, chat)
    operation = next((it for it in get_args(Operation) if it == picked["operation"]), None)
    chosen = [condition for condition in conditions if condition.text in picked.values()]
    answer = grid.named(picked["answer"]) or grid.columns[0]
    return operation and Plan(chosen, operation, grid.named(picked["measure"]), answer, bool(_IN_TOTAL.search(rest)))


def _picked(question: str, grid: Grid, lists: dict[str, list[str]], chat: Chat) -> dict[str, str]:
    """The model is asked only where there is a choice. A pick that is not on its list counts as the first."""
    picked = {name: options[0] for name, options in lists.items()}
    open_lists = {name: options for name, options in lists.items() if len(options) > 1}
    if not open_lists:
        return picked
    prompts = chat.task.prompts
    fence = Fence(chat.task.seed)
    columns = [f"{it.name}: {'; '.join(_samples(it))}" for it in grid.columns[:MOST_COLUMNS]]
    asked = dict(line.split(": ", 1) for line in prompts["table-choices"].splitlines() if ": " in line)
    choices = [
        f"{name}: {asked.get(name.rstrip('0123456789'), '')} {' | '.join(it)}" for name, it in open_lists.items()
    ]
    material = fence.around("\n".join([*columns, "", *choices]))
    request = fill(prompts["table"], table=material, question=fence.defuse(question))
    reply_type = create_model("Picks", **dict.fromkeys(open_lists, (str, ...)))  # type: ignore[call-overload]
    enums: dict[str, dict[str, JsonValue]] = {name: {"enum": [*options]} for name, options in open_lists.items()}
    reply = chat.ask([Section("user", request)], reply_type, enums)
    return picked | {name: pick for name, pick in reply if pick in lists[name]}


def _samples(column: Column) -> list[str]:
    return [excerpt(cell, 30) for cell in list(dict.fromkeys(filter(None, column.cells[:50])))[:SAMPLES]]


def _without(question: str, conditions: Sequence[Condition]) -> str:
    """A word that is part of a condition asks for no operation."""
    rest = _NO_CUE.sub(lambda found: " " * len(found[0]), question)
    for start, end in (condition.said for condition in conditions):
        rest = rest[:start] + " " * (end - start) + rest[end:]
    return rest


def _operations(rest: str, question: str, conditions: Sequence[Condition], grid: Grid) -> list[Operation]:
    for column in (column for column in grid.columns if " " in column.name.strip()):  # Such as "First name".
        rest = re.sub(re.escape(column.name), "", rest, flags=re.IGNORECASE)
    cued = [operation for operation, cue in _CUES.items() if cue.search(rest)]
    choices = [condition for condition in conditions if condition.is_a_choice]
    if not choices or any("than" in it.text or "that where" in it.text for it in conditions):
        cued = [it for it in cued if it not in ("next", "previous")]
    if any("that where" in condition.text for condition in conditions):
        cued = [it for it in cued if it not in ("highest", "lowest")]
    asks_which = re.match(r"\W*(?:\w+ )?(?:who|which|when|where|what(?!'s| is| was| are| were))\b", rest, re.IGNORECASE)
    is_compared = {"highest", "lowest"}.intersection(cued) and not re.search("how many|how much", rest, re.IGNORECASE)
    if asks_which or is_compared:
        cued = [it for it in cued if it not in ("count", "average")]
    if cued[:1] == ["count"]:
        if re.search(any_of(english.DIFFERENT), rest, re.IGNORECASE):
            return ["count different"]
        return ["sum", "count"] if _named(rest, _figures(grid)) or "how much" in rest.lower() else ["count"]
    if cued:
        return cued[:1]
    return ["list"] if _SELECTS.search(question) or len(choices) < len(conditions) else []


def _measures(rest: str, operations: Sequence[Operation], grid: Grid) -> list[str]:
    if not {"sum", "average", "difference", "highest", "lowest"}.intersection(operations):
        return [ROWS]
    columns = [it for it in grid.columns if it.kind != "text" and (it.kind != "day" or "sum" not in operations)]
    is_counted = bool(re.search(any_of(english.MOST_OFTEN), rest, re.IGNORECASE)) and "sum" not in operations
    named = _named(rest, columns)
    asked = _ASKED_FOR.search(rest)
    # In "which year had the most?" the year is the answer.
    named = (
        [
            it
            for it in named
            if not (asked and "which" in asked[0].lower() and stems(it.name) & stems(asked[1].split()[0]))
        ]
        if {"highest", "lowest"} & {*operations}
        else named
    )
    if named:
        return [column.name for column in named]
    return [*[ROWS] * is_counted, *(column.name for column in columns[:MOST_COLUMNS])] or [ROWS]


def _answers(
    question: str, rest: str, operations: Sequence[Operation], conditions: Sequence[Condition], grid: Grid
) -> list[Column]:
    if not set(operations) - {"count", "sum", "average", "difference"}:
        return grid.columns[:1]
    choices = [condition for condition in conditions if condition.is_a_choice]
    twice = [it for it in grid.columns if len({choice.said for choice in choices if choice.column == it.name}) > 1]
    if twice and re.search(r"\bor\b", question):
        return twice
    asked = _ASKED_FOR.search(rest)
    for count in (1, 2):
        said = " ".join([word for word in asked[1].split() if stems(word)][:count]) if asked else ""
        named = _named(said, grid.columns)
        if named and not any(cue.search(said) for cue in _CUES.values()):
            return named
    columns = grid.columns[:MOST_COLUMNS]
    if re.match(r"\W*(?:\w+ )?(?:who|where)\b", question, re.IGNORECASE):
        columns = [column for column in columns if column.kind == "text"] or columns
    return columns


def _figures(grid: Grid) -> list[Column]:
    return [column for column in grid.columns if column.kind in ("figure", "time")]


def _named(text: str, columns: Sequence[Column]) -> list[Column]:
    """Those whose names share the most words with it."""
    shared = [len(stems(column.name) & stems(text) - stems("number no")) for column in columns]
    return [column for column, count in zip(columns, shared, strict=True) if count and count == max(shared)]
