"""The HTTP interface to one home, and the schedule that runs beside it."""
