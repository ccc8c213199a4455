"""`status`, `doctor` and `report`, and the console's inbox and charts: how a home is doing."""

from stillhouse.health.beginning import first_steps, has_the_usual_character, is_on_moltbook, is_undecided
from stillhouse.health.charts import Measure, Series, Trends, trends
from stillhouse.health.doctor import Finding, Part, examine
from stillhouse.health.improvement import improvement_of
from stillhouse.health.inbox import Inbox, inbox_of
from stillhouse.health.reporting import ActivityReport, report_yesterday, write_report
from stillhouse.health.status import Status, status_of

__all__ = [
    "ActivityReport",
    "Finding",
    "Inbox",
    "Measure",
    "Part",
    "Series",
    "Status",
    "Trends",
    "examine",
    "first_steps",
    "has_the_usual_character",
    "improvement_of",
    "inbox_of",
    "is_on_moltbook",
    "is_undecided",
    "report_yesterday",
    "status_of",
    "trends",
    "write_report",
]
