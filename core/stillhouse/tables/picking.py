"""Has the model pick wherever a question's words leave a choice: the rows, the figures, and the kind of answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import TypeVar

from stillhouse.llm.budget import Section
from stillhouse.llm.chat import Chat
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.store.records import Record
from stillhouse.tables.calculating import Result, calculate
from stillhouse.tables.conditions import conditions_in, in_digits, rows_meeting
from stillhouse.tables.grid import Column, Grid
from stillhouse.tables.plans import MOST_COLUMNS, Wording, readings_of
from stillhouse.text.sentences import excerpt

Option = TypeVar("Option")

ROWS = "the number of rows"
MOST_OPTIONS = 12
SAMPLES = 3


class _Pick(Record):
    pick: str


@dataclass
class Picker:
    question: str
    grid: Grid
    chat: Chat

    def result(self, today: date, title: str, *, may_decline: bool) -> Result | None:
        """None if there is nothing to calculate. `may_decline` lets the model say that it is about something else."""
        grid = self.grid
        question = in_digits(self.question)
        readings = readings_of(conditions_in(question, grid, today, title), grid)
        wordings = [Wording(question, reading, grid) for reading in readings]
        by_rows = {tuple(rows_meeting(it.conditions, grid)): it for it in reversed(wordings) if it.operation}
        if not by_rows or (may_decline and not self._pick("table-fits", {"yes": True, "no": False})):
            return None
        wordings = [it for it in wordings if it in by_rows.values()]
        wordings = [it for it in wordings if it.offered] or wordings
        wording = self._pick("table-rows", {" and ".join(it.text for it in w.conditions): w for w in wordings})
        measures = wording.measures()
        is_across_a_row = len(measures) > 1 and len(rows_meeting(wording.conditions, grid)) == 1
        if is_across_a_row and wording.operation in ("average", "difference"):
            return None
        measure = self._pick("table-measure", {it.name if it else ROWS: it for it in measures})
        results: dict[str, Result] = {}
        for plan in wording.plans(measure):
            result = calculate(plan, grid)
            if result and all(result.value != other.value for other in results.values()):
                results[f"{plan.answer.name}: {excerpt(result.value, 60)}"] = result
        return self._pick("table-answer", results) if results else None

    def _pick(self, prompt: str, options: Mapping[str, Option]) -> Option:
        """A pick that is not on the list counts as the first."""
        names = list(options)[:MOST_OPTIONS]
        if len(names) == 1:
            return options[names[0]]
        prompts = self.chat.task.prompts
        fence = Fence(self.chat.task.seed)
        # The values on the list show what each column holds.
        columns = [] if prompt == "table-answer" else self.grid.columns[:MOST_COLUMNS]
        material = "\n".join([*(f"{it.name}: {_samples(it)}" for it in columns), "\nOptions:", *names]).strip()
        request = fill(prompts[prompt], table=fence.around(material), question=fence.defuse(self.question))
        pick = self.chat.ask([Section("user", request)], _Pick, {"pick": {"enum": [*names]}}).pick
        return options[pick if pick in names else names[0]]


def _samples(column: Column) -> str:
    return "; ".join(excerpt(cell, 30) for cell in list(dict.fromkeys(filter(None, column.cells[:50])))[:SAMPLES])
