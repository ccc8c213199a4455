"""Tells the owner of a burst in the audit log, which may mean that someone else holds their token."""

from collections import Counter
from datetime import datetime, timedelta
from statistics import median

from stillhouse.heartbeat.requests import notice
from stillhouse.persona.audit import Audit
from stillhouse.store.database import Database

HOUR = timedelta(hours=1)
FEWEST_IN_A_BURST = 30
TIMES_THE_USUAL = 3
AUDIT_ENTRIES = 1000


def watch_audit(database: Database, now: datetime) -> None:
    """Raise a notice if the last hour has far more entries than an hour with any usually has."""
    entries = Audit(database).latest(AUDIT_ENTRIES)
    hours_ago = [(now - entry.at) // HOUR for entry in entries]
    usual = median(Counter(hours for hours in hours_ago if hours > 0).values() or [0])
    reported = int(database.fact("audit_burst") or 0)
    last_hour = [entry for entry, hours in zip(entries, hours_ago, strict=True) if not hours]
    burst = Counter(entry.action for entry in last_hour if entry.number > reported)
    if burst.total() >= max(FEWEST_IN_A_BURST, usual * TIMES_THE_USUAL):
        kinds = ", ".join(f"{count} {action.replace('_', ' ')}" for action, count in burst.most_common())
        text = (
            f"The audit log gained {burst.total()} entries in an hour ({kinds}), where {usual:g} is usual. "
            "If that was not you, read `stillhouse history` and run `stillhouse token --renew`."
        )
        with database.transaction():
            database.set_fact("audit_burst", str(entries[0].number))
            database.count({"healing.audit_bursts": notice(database, "audit burst", text, now)})
