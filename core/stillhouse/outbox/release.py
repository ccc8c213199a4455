"""The one function that decides whether an action may go out."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import get_args

from stillhouse.memory.audiences import Audiences
from stillhouse.outbox.drafts import QUEUED, WORDED, Draft, Outbox, Status
from stillhouse.outbox.guards import EXPLANATIONS, guard_against
from stillhouse.outbox.periods import Periods
from stillhouse.persona.audiences import undecided_files
from stillhouse.persona.standing import Standing
from stillhouse.store.database import Database
from stillhouse.store.lineage import is_tainted
from stillhouse.store.settings import Autonomy

IN_A_WINDOW = "window"
VIOLATIONS = ("secret", "prompt_delimiter", "foreign_link")  # The other guards stop what is only clumsy.
RIVALS = 300
UNSETTLED_FOR = timedelta(days=1)


@dataclass
class Release:
    """Its caller holds a transaction."""

    database: Database
    lifetime: timedelta
    secrets: tuple[str, ...]
    now: datetime
    standing: Standing

    def rule_on(self, draft: Draft) -> tuple[Status, str]:
        """A status and its cause. It is asked when a draft is made, when it is approved, and just before it goes."""
        if self._is_old(draft):
            return "expired", ""
        if is_tainted(self.database, draft.id):
            return "blocked", "revoked_author"
        if draft.kind in WORDED:
            guard = guard_against(draft, Outbox(self.database).rivals(draft, RIVALS), self.secrets)
            if guard:
                return "blocked", guard
        if draft.approved_at:
            return "released", ""
        if not Audiences(self.database).is_public(draft.id):
            return "waiting", "private"
        if self._undecided_files:
            return "waiting", "undecided_rule"
        if draft.uncorroborated:
            return "waiting", "uncorroborated"
        window = self.standing.window(self.now)
        is_low_risk = draft.kind in self.standing.low_risk() and not draft.objections
        if window and draft.created_at >= window.opened_at and is_low_risk:
            return "released", IN_A_WINDOW
        # A later period or a fall in standing can take freedom away from a draft, but never give it more.
        period = Periods(self.database).latest()
        levels = (draft.autonomy, period.autonomy if period else "approve", self.standing.freest())
        autonomy = min(levels, key=get_args(Autonomy).index)
        if autonomy == "auto" or (autonomy == "guarded" and not draft.objections):
            return "released", ""
        return "waiting", draft.objections[0] if autonomy == "guarded" else ""

    def apply_ruling(self, draft: Draft) -> Draft:
        status, cause = self.rule_on(draft)
        if cause in VIOLATIONS and not draft.edited:
            self.standing.note("violation", draft.id, self.now)
        note = "It waited too long." if status == "expired" else EXPLANATIONS.get(cause, "")
        return Outbox(self.database).move(draft, status, self.now, cause=cause, note=note)

    def overdue(self) -> list[Draft]:
        drafts = Outbox(self.database).with_status([*QUEUED, "sending"])
        return [
            d for d in drafts if (self.now - d.changed_at > UNSETTLED_FOR if d.status == "sending" else self._is_old(d))
        ]

    def expire(self) -> None:
        for draft in self.overdue():
            if draft.status == "sending":
                Outbox(self.database).move(draft, "unknown", self.now, note="The adapter never said what became of it.")
            else:
                self.apply_ruling(draft)

    @cached_property
    def _undecided_files(self) -> list[str]:
        return undecided_files(self.database)

    def _is_old(self, draft: Draft) -> bool:
        return self.now - (draft.approved_at or draft.created_at) > self.lifetime
