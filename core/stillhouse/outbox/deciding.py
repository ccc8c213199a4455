"""The owner's side of the outbox: seeing it, deciding drafts, the pause switch and periods of activity."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, get_args

from stillhouse.chat import Actions, Outcome, give_feedback, withdraw_feedback
from stillhouse.errors import BadInput, Conflict
from stillhouse.memory.episode import Passage
from stillhouse.memory.memory import Memory
from stillhouse.outbox.adapter import require_no_laboratory
from stillhouse.outbox.decided import draft_decisions, set_pause
from stillhouse.outbox.drafting import release_for, releasing
from stillhouse.outbox.drafts import QUEUED, WORDED, Draft, Outbox, Status
from stillhouse.outbox.guards import EXPLANATIONS
from stillhouse.outbox.periods import Period, Periods
from stillhouse.outbox.release import Release
from stillhouse.store.database import Database
from stillhouse.store.lineage import ancestors
from stillhouse.store.records import Record
from stillhouse.store.settings import MAX_PERIOD_MINUTES, Autonomy
from stillhouse.text.clean import one_line
from stillhouse.text.words import words
from stillhouse.workspace import Workspace

SHOWN_FOR = timedelta(days=7)
STOPPED: tuple[Status, ...] = ("unknown", "failed", "blocked", "expired")

_UNDECIDED = {"approved_at": None, "held_until": None, "autonomy": "approve"}

OutboxFilter = Literal[Status, "open", "all"]


class DraftInContext(Draft):
    answers: list[Passage]
    """What it answers, or the posts that seeded it. Outsiders wrote this."""
    skills: list[str]
    recalled: list[str]


class Activity(Record):
    paused: str | None
    """Why all outward action is paused."""
    period: Period | None
    """The latest."""
    is_active: bool
    counts: dict[str, int]
    """Of that period."""
    outbox: dict[str, int]
    """By status: those that have yet to go, and those that were stopped in the last week."""


def list_drafts(workspace: Workspace, status: str, limit: int, offset: int) -> list[Draft]:
    if status not in get_args(OutboxFilter):
        raise BadInput(f"There is no status {status}. Choose from: {', '.join(get_args(OutboxFilter))}.")
    outbox = _tidied(workspace)
    if status == "open":
        unknown = outbox.with_status(["unknown"], since=workspace.clock() - SHOWN_FOR)
        return [*unknown, *outbox.with_status([*QUEUED, "sending"])][offset : offset + limit]
    return outbox.with_status([s for s in get_args(Status) if status in (s, "all")], limit=limit, offset=offset)


def draft_in_context(workspace: Workspace, draft_id: str) -> DraftInContext:
    draft = _tidied(workspace).get(draft_id)
    database = workspace.database
    action = Actions(database).get(draft.id) if draft.kind in WORDED else None
    sources = sorted(ancestors(database, [draft.id])) if draft.kind == "post" else [draft.episode]
    episodes = [logged.episode for logged in map(workspace.memory.episodes.load, sources) if logged]
    return DraftInContext(
        **dict(draft),
        answers=[passage for episode in episodes for passage in episode.passages if passage.voice == "external"],
        skills=list(action.skills) if action else [],
        recalled=action.recalled if action else [],
    )


def approve_drafts(
    workspace: Workspace, ids: Sequence[str], content: str | None, grace: timedelta | None = None
) -> list[Draft]:
    """All or none. For `grace`, no adapter can take them."""
    if content is not None and len(set(ids)) != 1:
        raise BadInput("An edited text belongs to one draft. Approve that one by itself.")
    with releasing(workspace, "approve") as release:
        approved = [_approved(release, draft, content, grace) for draft in _undecided(workspace.database, ids)]
        for before, draft in approved:  # The log cannot be rolled back, so it is written once nothing can be refused.
            if draft.text and draft.edited and draft.whole != before.whole:
                _judge(workspace.memory, workspace.clock(), draft, better=draft.whole)
            elif draft.text and not (before.approved_at or draft.edited):
                outcome = Outcome(action=draft.id, judge="approval", good=True, comment="", at=release.now)
                Actions(workspace.database).rate(outcome)
        return _logged(workspace, [draft for _, draft in approved])


def reject_drafts(workspace: Workspace, ids: Sequence[str], reason: str) -> list[Draft]:
    if not reason:
        raise BadInput("The reason is empty. Say in a few words what is wrong: the agent learns from it.")
    with releasing(workspace, "reject") as release:
        outbox = Outbox(workspace.database)
        rejected = [
            outbox.move(draft, "rejected", release.now, note=reason) for draft in _undecided(workspace.database, ids)
        ]
        for draft in (draft for draft in rejected if draft.text):
            _judge(workspace.memory, workspace.clock(), draft, comment=reason)
        return _logged(workspace, rejected)


def reopen_drafts(workspace: Workspace, ids: Sequence[str]) -> list[Draft]:
    """Take back approvals and rejections, all or none, with what they said about the skills. An edit stays."""
    with releasing(workspace, "reopen") as release:
        found = list(map(Outbox(workspace.database).get, dict.fromkeys(ids)))
        for draft in found:
            if draft.status not in ("released", "rejected"):
                raise Conflict(f"{draft.id} is {draft.status}, so there is nothing to take back. Nothing was changed.")
            if release.rule_on(draft.model_copy(update=_UNDECIDED))[0] == "expired":
                raise Conflict(f"{draft.id} is too old to wait again. Nothing was changed; you can still reject it.")
        for draft in found:
            if not draft.edited:
                withdraw_feedback(workspace.memory, draft.id, release.now)
            elif draft.status == "rejected":
                _judge(workspace.memory, workspace.clock(), draft, better=draft.whole)
        workspace.database.count({"outbox.reopened": len(found)})
        return _logged(workspace, [release.apply_ruling(draft.model_copy(update=_UNDECIDED)) for draft in found])


def set_paused(workspace: Workspace, paused: bool) -> Activity:
    with workspace.writing("pause"), workspace.database.transaction():
        if paused != bool(Periods(workspace.database).paused):
            set_pause(workspace.memory, "You paused it." if paused else None, workspace.clock())
    return activity(workspace)


def begin_period(workspace: Workspace, minutes: int, autonomy: Autonomy) -> Period:
    if not 0 <= minutes <= MAX_PERIOD_MINUTES:
        raise BadInput(f"A session may last from 0 to {MAX_PERIOD_MINUTES:,} minutes.")
    require_no_laboratory(workspace)
    with workspace.writing("period"), workspace.database.transaction():
        why = Periods(workspace.database).paused
        if why:
            raise Conflict(f"Outward action is paused. {why} `stillhouse resume` lifts that.")
        return Periods(workspace.database).begin(minutes, autonomy, workspace.clock())


def activity(workspace: Workspace) -> Activity:
    outbox = _tidied(workspace)
    periods = Periods(workspace.database)
    now = workspace.clock()
    shown = [*outbox.with_status([*QUEUED, "sending"]), *outbox.with_status(STOPPED, since=now - SHOWN_FOR)]
    period = periods.latest()
    return Activity(
        paused=periods.paused,
        period=period,
        is_active=bool(period and period.is_open(now)),
        counts=workspace.database.counts(run=period.id) if period else {},
        outbox=dict(Counter(draft.status for draft in shown)),
    )


def _logged(workspace: Workspace, drafts: list[Draft]) -> list[Draft]:
    workspace.memory.log_decisions(draft_decisions(workspace.database, drafts), workspace.clock())
    return drafts


def _tidied(workspace: Workspace) -> Outbox:
    release = release_for(workspace)
    if release.overdue():
        workspace.write_if_free("outbox", release.expire)
    return Outbox(workspace.database)


def _undecided(database: Database, ids: Sequence[str]) -> list[Draft]:
    found = list(map(Outbox(database).get, dict.fromkeys(ids)))
    for draft in found:
        if draft.status not in (*QUEUED, "blocked"):
            raise Conflict(f"{draft.id} is {draft.status}, so it cannot be decided any more. Nothing was changed.")
    return found


def _approved(release: Release, draft: Draft, content: str | None, grace: timedelta | None) -> tuple[Draft, Draft]:
    changed = draft.model_copy(
        update={"approved_at": release.now, "held_until": release.now + grace if grace else None}
    )
    if content is not None:
        if draft.kind not in WORDED:
            raise BadInput(f"{draft.id} is a {draft.kind}, which has no text to edit.")
        title, _, text = content.partition("\n") if draft.kind == "post" else ("", "", content)
        changed = changed.model_copy(update={"title": one_line(title).removeprefix("# "), "text": text.strip()})
        changed = changed.model_copy(update={"edited": draft.edited or words(changed.whole) != words(draft.whole)})
    settled = release.apply_ruling(changed)
    if settled.status != "released":
        fix = "Reject it" if settled.cause == "revoked_author" else "Approve an edited text, or reject it"
        raise Conflict(f"{draft.id} cannot go out. {EXPLANATIONS[settled.cause]} {fix}. Nothing was changed.")
    return draft, settled


def _judge(memory: Memory, now: datetime, draft: Draft, *, comment: str = "", better: str = "") -> None:
    outcome = Outcome(action=draft.id, judge="owner", good=False, comment=comment, at=now, better=better)
    give_feedback(memory, outcome, is_to_be_published=bool(better))


def open_window(workspace: Workspace, minutes: int) -> None:
    with workspace.writing("window"):
        workspace.standing.open_window(minutes, workspace.clock())
