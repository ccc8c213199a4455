"""Tells the owner of a burst in the audit log, which may mean that someone else holds their token."""

from collections import Counter
from datetime import datetime, timedelta
from statistics import median

from stillhouse.heartbeat.requests import notice
from stillhouse.workspace import Workspace

HOUR = timedelta(hours=1)
FEWEST_IN_A_BURST = 30
TIMES_THE_USUAL = 3
AUDIT_ENTRIES = 1000


def watch_audit(workspace: Workspace) -> None:
    """Raise a notice if the last hour has far more entries than an hour with any usually has."""
    database = workspace.database
    now = workspace.clock()
    rows = database.rows(
        "SELECT number, json_extract(record, '$.at'), json_extract(record, '$.action') FROM audit "
        "WHERE json_valid(record) ORDER BY number DESC LIMIT ?",
        AUDIT_ENTRIES,
    )
    hours_ago = [(now - datetime.fromisoformat(at)) // HOUR for _, at, _ in rows]
    usual = median(Counter(hours for hours in hours_ago if hours > 0).values() or [0])
    reported = int(database.fact("audit_burst") or 0)
    burst = Counter(row[2] for row, hours in zip(rows, hours_ago, strict=True) if not hours and row[0] > reported)
    if burst.total() >= max(FEWEST_IN_A_BURST, usual * TIMES_THE_USUAL):
        kinds = ", ".join(f"{count} {action.replace('_', ' ')}" for action, count in burst.most_common())
        text = (
            f"The audit log gained {burst.total()} entries in an hour ({kinds}), where {usual:g} is usual. "
            "If that was not you, read `stillhouse history` and run `stillhouse token --renew`."
        )
        with database.transaction():
            database.set_fact("audit_burst", str(rows[0][0]))
            database.count({"healing.audit_bursts": notice(database, "audit burst", text, now)})
