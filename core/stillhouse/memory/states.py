"""Keeps each pattern's state in step with its grounds, and adds every change of state to its history."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from stillhouse.memory import strength
from stillhouse.memory.grounds import Grounds
from stillhouse.memory.keywords import PatternKeywords
from stillhouse.memory.trust import OWNERS_WORD
from stillhouse.store.database import Database
from stillhouse.store.records import Record, stamp

State = Literal["live", "closed", "merged", "archived", "withdrawn", "retracted", "erased"]


class StateChange(Record):
    at: datetime
    state: State
    valid_until: datetime | None
    successor: str | None
    """The pattern that closed it, or that it was merged into."""


class States:
    def __init__(self, database: Database, grounds: Grounds, keywords: PatternKeywords) -> None:
        self._keywords = keywords
        self._database = database
        self._grounds = grounds

    def refresh(self, numbers: Iterable[int], now: datetime) -> dict[int, State]:
        """Work out anew these patterns and all that verdicts tie to them. Return the states that changed."""
        changed = {}
        for number in sorted(self._tied_to(numbers)):
            state = self._refresh(number, now)
            if state:
                changed[number] = state
        return changed

    def archive_faded(self, now: datetime) -> int:
        self._database.set_fact("archived_up_to", stamp(now))
        # The second case undoes the work of a clock that had jumped ahead.
        sql = (
            "SELECT pattern FROM standing WHERE state = 'live' AND fades_at <= ? OR state = 'archived' AND fades_at > ?"
        )
        faded = self._database.column(sql, stamp(now), stamp(now))
        return list(self.refresh(faded, now).values()).count("archived")

    def history(self, number: int) -> list[StateChange]:
        rows = self._database.rows("SELECT * FROM history WHERE pattern = ? ORDER BY number", number)
        return [StateChange(**row) for row in rows]

    def changes_between(self, start: datetime, end: datetime) -> list[tuple[str, int]]:
        """How many patterns were learned, and how many came into each state later."""
        rows = self._database.rows(
            "SELECT iif(number = (SELECT min(number) FROM history AS first WHERE first.pattern = history.pattern), "
            "'learned', 'became ' || state), count(*) FROM history WHERE at BETWEEN ? AND ? GROUP BY 1",
            stamp(start),
            stamp(end),
        )
        return [(change, count) for change, count in rows]

    def all(self) -> set[tuple[int, str, float, int]]:
        """Each pattern's number, state, trust and support."""
        return set(map(tuple, self._database.rows("SELECT pattern, state, trust_score, support FROM standing")))

    def _tied_to(self, numbers: Iterable[int]) -> set[int]:
        waiting = list(numbers)
        found = set(waiting)
        sql = "SELECT object FROM verdicts WHERE subject = ? UNION SELECT subject FROM verdicts WHERE object = ?"
        for number in waiting:
            new = set(self._database.column(sql, number, number)) - found
            waiting += new
            found |= new
        return found

    def _refresh(self, number: int, now: datetime) -> State | None:
        database = self._database
        trust = self._grounds.trust(number)
        supports = self._grounds.supports(number)
        fades_at = None
        if trust != OWNERS_WORD:
            fades_at = self._fades_at(number, [support.source.learned_at for support in supports])
        state, valid_until, successor = outcome = self._outcome(number, fades_at)
        before = database.rows("SELECT state, valid_until, successor FROM standing WHERE pattern = ?", number)
        database.execute("DELETE FROM standing WHERE pattern = ?", number)  # A REPLACE would skip the tally's trigger.
        database.execute(
            "INSERT INTO standing VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(number, *outcome, trust.score, trust.usable, len(supports), fades_at),
        )
        if (state == "live") != any(row["state"] == "live" for row in before):
            self._keywords.set_live(number, state == "live")
        if before and tuple(before[0]) == outcome:
            return None
        database.insert(
            "history", pattern=number, at=stamp(now), state=state, valid_until=valid_until, successor=successor
        )
        return None if before and before[0]["state"] == state else state

    def _outcome(self, number: int, fades_at: str | None) -> tuple[State, str | None, str | None]:
        grounds = self._grounds
        database = self._database
        removal = grounds.removal(number)
        if removal:
            return removal, None, None
        gone_since = grounds.gone_since(number)
        if gone_since:
            return "closed", gone_since, None
        keeper = grounds.keeper(number)
        if keeper:
            return "merged", None, database.value("SELECT id FROM patterns WHERE number = ?", keeper)
        sql = "SELECT valid_from, id FROM patterns WHERE number = ?"
        closers = [tuple(database.rows(sql, closer)[0]) for closer in grounds.closers(number)]
        if closers:
            valid_until, successor = min(closers)
            return "closed", valid_until, successor
        [came] = database.rows("SELECT came_closed_at, came_archived FROM patterns WHERE number = ?", number)
        as_it_came = grounds.last_action(number) is None
        if as_it_came and came["came_closed_at"]:
            return "closed", came["came_closed_at"], None
        has_faded = fades_at is not None and fades_at <= (database.fact("archived_up_to") or "")
        return "archived" if has_faded or (as_it_came and came["came_archived"]) else "live", None, None

    def _fades_at(self, number: int, supported: list[datetime]) -> str:
        reinstated = [decision.at for decision in self._grounds.decisions(number) if decision.action == "reinstate"]
        days_used = self._database.column("SELECT day FROM uses WHERE pattern = ?", number)
        supported = supported or [self._grounds.origin(number).source.learned_at]
        events = [(at, strength.SUPPORT) for at in supported + reinstated]
        events += [(datetime.fromisoformat(f"{day}T00:00Z"), strength.USE) for day in days_used]
        return stamp(strength.fading_time(events))
