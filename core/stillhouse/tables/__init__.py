"""Questions that are calculated on a table. The model picks from closed lists, and code works the result out."""

from stillhouse.tables.grid import Grid, number_in, written
from stillhouse.tables.picking import Picker
from stillhouse.tables.plans import may_need_calculating

__all__ = ["Grid", "Picker", "may_need_calculating", "number_in", "written"]
