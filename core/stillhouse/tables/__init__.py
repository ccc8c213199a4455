"""Questions that are calculated on a table. The model picks from closed lists, and code works the result out."""

from stillhouse.tables.calculating import Result, calculate
from stillhouse.tables.grid import Grid, number_in, written
from stillhouse.tables.planning import may_need_calculating, plan_for

__all__ = ["Grid", "Result", "calculate", "may_need_calculating", "number_in", "plan_for", "written"]
