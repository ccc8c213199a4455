"""Works a plan out, and says in plain words what was done."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from stillhouse.tables.conditions import rows_meeting
from stillhouse.tables.grid import Column, Grid, written
from stillhouse.tables.plans import Plan
from stillhouse.text.english import FIRST_TO_FIFTH

MOST_LISTED = 100


class Result(NamedTuple):
    value: str
    working: str
    rows: list[int]
    """Those that it rests on, by their places in the table."""


def calculate(plan: Plan, grid: Grid) -> Result | None:
    """None if no row has what the plan needs."""
    rows = rows_meeting(plan.conditions, grid)
    found = _worked_out(plan, rows, len(grid.places)) if rows or plan.operation == "count" else None
    if found is None:
        return None
    where = f", where {' and '.join(condition.text for condition in plan.conditions)}" if plan.conditions else ""
    lacking = sum(plan.measure.values[row] is None for row in rows) if plan.measure else 0
    left_out = f" {lacking} of them had no figure there." if lacking and plan.operation != "count" else ""
    working = f"That is {found.working}{where}: {len(rows):,} of the table's {len(grid.places):,} rows.{left_out}"
    return Result(found.value, working, [grid.places[row] for row in found.rows])


def _worked_out(plan: Plan, rows: list[int], size: int) -> Result | None:
    answer = plan.answer
    match plan.operation:
        case "count":
            return Result(f"{len(rows):,}", "the number of rows", rows)
        case "count different":
            different = {answer.cells[row].casefold() for row in rows} - {""}
            return Result(f"{len(different):,}", f"the number of different values of {answer.name}", rows)
        case "list":
            return _cells(answer, rows, f"every {answer.name}")
        case "first" | "last":
            filled = [row for row in rows if answer.cells[row]]
            picked = filled[:1] if plan.operation == "first" else filled[-1:]
            return _cells(answer, picked, f"the {plan.operation} {answer.name} in the table's order")
        case "next" | "previous":
            row = rows[-1] + 1 if plan.operation == "next" else rows[0] - 1
            return _cells(answer, [row] * (0 <= row < size), f"the {answer.name} of the {plan.operation} row")
        case "highest" | "lowest":
            return _extreme(plan, rows)
        case "difference":
            return _difference(plan, rows)
    known = _values(plan.measure, rows)
    if not (plan.measure and known):
        return None
    value = sum(known.values(), Fraction()) / (len(known) if plan.operation == "average" else 1)
    said = plan.measure.cells[rows[0]] if len(rows) == 1 else written(value, plan.measure.kind)
    return Result(said, f"the {plan.operation} of {plan.measure.name}", list(known))


def _values(measure: Column | None, rows: Sequence[int]) -> dict[int, Fraction]:
    """Without a column, each row counts as one."""
    values = {row: measure.values[row] if measure else Fraction(1) for row in rows}
    return {row: value for row, value in values.items() if value is not None}


def _cells(column: Column, rows: list[int], working: str) -> Result | None:
    cells = list(dict.fromkeys(filter(None, (column.cells[row] for row in rows))))
    more = [f"and {len(cells) - MOST_LISTED:,} more"] * (len(cells) > MOST_LISTED)
    return Result("; ".join([*cells[:MOST_LISTED], *more]), working, rows) if cells else None


def _extreme(plan: Plan, rows: list[int]) -> Result | None:
    """Rows are added up for each answer if they are counted, or if the question offers the answers to choose from."""
    measure, answer = plan.measure, plan.answer
    is_a_rank = bool(measure and measure.is_a_rank)
    is_offered = sum(it.is_a_choice and it.column == answer.name for it in plan.conditions) > 1
    is_added = not measure or plan.is_in_total or (is_offered and measure.kind == "figure" and not is_a_rank)
    values = _values(measure, [row for row in rows if answer.cells[row]])
    groups = defaultdict[str | int, list[int]](list)
    for row in values:
        groups[answer.cells[row] if is_added and measure is not answer else row].append(row)
    totals = {key: sum(values[row] for row in group) for key, group in groups.items()}
    in_order = sorted(set(totals.values()), reverse=(plan.operation == "highest") != is_a_rank)
    best = in_order[plan.place : plan.place + 1]
    winners = [row for key, group in groups.items() if totals[key] in best for row in group]
    measured = f"{'total of ' * is_added}{measure.name}" if measure else "number of rows"
    extreme = f"{FIRST_TO_FIFTH[plan.place]} {plan.operation}" if plan.place else plan.operation
    extreme = {"highest": "best", "lowest": "worst"}.get(extreme, extreme) if is_a_rank else extreme
    return _cells(answer, winners, f"the {answer.name} with the {extreme} {measured}")


def _difference(plan: Plan, rows: list[int]) -> Result | None:
    """Between the two that the question names, or else between the highest and the lowest."""
    values = _values(plan.measure, rows)
    sides = [
        sum(values.get(row, Fraction()) for row in it.rows)
        for it in plan.conditions
        if it.is_a_choice and it.rows & values.keys()
    ]
    ends = [Fraction(side) for side in sides[-2:]] if len(sides) > 1 else list(values.values())
    if len(ends) < 2 or (plan.measure and plan.measure.kind == "day"):
        return None
    value = written(max(ends) - min(ends), plan.measure.kind if plan.measure else "figure")
    return Result(
        value, f"the difference in {plan.measure.name if plan.measure else 'the number of rows'}", list(values)
    )
