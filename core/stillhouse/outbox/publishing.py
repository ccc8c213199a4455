"""The adapter's side of the outbox: its orders, taking a released action, and saying what became of it."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Annotated, Literal

from pydantic import Field

from stillhouse.errors import Conflict, NotFound
from stillhouse.outbox import puzzles
from stillhouse.outbox.decided import set_pause
from stillhouse.outbox.drafting import releasing
from stillhouse.outbox.drafts import WORDED, Draft, Kind, Outbox, Reception, Target, author_key
from stillhouse.outbox.items import RemoteId, forget_dropped
from stillhouse.outbox.periods import Period, Periods
from stillhouse.outbox.puzzles import PUZZLE, Solved
from stillhouse.outbox.reception import due_for_a_look, receive, record_publication
from stillhouse.outbox.release import Release
from stillhouse.runs.admission import Priority
from stillhouse.store.records import Record
from stillhouse.store.settings import Sampling
from stillhouse.text.clean import one_line
from stillhouse.workspace import Workspace

MOST_WATCHED = 20
RESERVED_SECONDS = 90.0
PATIENCE_SECONDS = 10.0

_PUZZLING = Sampling(temperature=0, reply_tokens=200)


class Parcel(Record):
    """What an adapter gets of a draft, and only once it has been released."""

    id: str
    kind: Kind
    target: Target
    title: str
    text: str
    sent_at: datetime
    remote_id: str | None


class Orders(Record):
    period: Period | None
    paused: bool
    communities: list[str]
    released: list[Kind]
    """The kinds of action that wait to be claimed."""
    unsettled: list[Parcel]
    """Claimed, with no delivery reported. Look for them, and never send them again."""
    watched: list[Parcel]
    """Published, and due for a look at their reception."""


class Delivery(Record):
    id: str
    outcome: Literal["published", "not_sent", "failed", "unknown"] = Field(
        description="`not_sent` puts it back in the queue. Use it only where it is certain that nothing arrived."
    )
    remote_id: RemoteId | None = None
    detail: str = Field("", max_length=300)
    pause: str = Field("", max_length=300, description="A reason to pause all outward action. Only the owner resumes.")
    solver: Literal["parser", "model", "guess"] | None = Field(None, description="Who answered its challenge, if any.")


class Tally(Record):
    id: str
    score: int | None = Field(ge=-(10**9), le=10**9, description="Null if it could not be found.")
    replies: int = Field(0, ge=0, le=10**9)
    repliers: list[Annotated[str, Field(max_length=200)]] = Field([], max_length=100, description="Their names.")


def orders(workspace: Workspace, platform: str) -> Orders:
    periods = Periods(workspace.database)
    outbox = Outbox(workspace.database)
    settings = workspace.settings
    with releasing(workspace, "orders") as release:
        if not periods.paused:
            periods.begin_if_due(settings.outward, release.now)
        ready = [draft for draft in outbox.with_status(["released"]) if not draft.is_held(release.now)]
        return Orders(
            period=periods.current(release.now),
            paused=bool(periods.paused),
            communities=list(settings.outward.communities),
            released=sorted({draft.kind for draft in ready if draft.platform == platform}),
            unsettled=[_parcel(draft) for draft in outbox.with_status(["sending"]) if draft.platform == platform],
            watched=list(map(_parcel, due_for_a_look(outbox, platform, release.now)[:MOST_WATCHED])),
        )


def end_period(workspace: Workspace, period_id: str) -> None:
    now = workspace.clock()
    days = workspace.settings.memory.journal_days
    with workspace.writing("period"), workspace.database.transaction():
        Periods(workspace.database).close(period_id, now)
        if days:
            forget_dropped(workspace.database, now - timedelta(days=days))


def claim(workspace: Workspace, platform: str, kinds: Collection[Kind]) -> Parcel | None:
    """From here on the action counts as sent, whatever happens to the adapter."""
    admission = workspace.shared.admission
    with releasing(workspace, "claim") as release:
        draft = _next(release, platform, kinds)
        if draft is None:
            return None
    # Publishing may start a challenge against the clock, which must not queue behind a long call.
    if draft.kind in WORDED and not admission.reserve(RESERVED_SECONDS, patience=PATIENCE_SECONDS):
        Periods(workspace.database).count({"outbox.waited_for_the_model": 1})
        return None
    with releasing(workspace, "claim") as release:
        draft = _next(release, platform, [draft.kind])
        if draft is None:
            admission.cancel_reservation()
            return None
        sending = draft.model_copy(update={"sent_at": release.now})
        return _parcel(Outbox(workspace.database).move(sending, "sending", release.now))


def deliver(workspace: Workspace, platform: str, delivery: Delivery) -> None:
    """Saying the same again changes nothing, so an adapter may repeat it after a crash."""
    outbox = Outbox(workspace.database)
    status = "released" if delivery.outcome == "not_sent" else delivery.outcome
    with releasing(workspace, "delivery") as release:
        draft = _sent(outbox, delivery.id, platform)
        if draft.status == "sending" or (draft.status, status) in (("unknown", "published"), ("unknown", "failed")):
            draft = draft.model_copy(update={"remote_id": delivery.remote_id})
            draft = outbox.move(draft, status, release.now, note=one_line(delivery.detail))
            if draft.status == "published":
                record_publication(workspace.memory, draft, release.now)
            if delivery.solver:
                Periods(workspace.database).count({f"challenges.{delivery.solver}.{draft.status}": 1})
            if delivery.pause:
                set_pause(workspace.memory, one_line(delivery.pause), release.now)
    workspace.shared.admission.cancel_reservation()


def note_reception(workspace: Workspace, platform: str, tallies: Sequence[Tally]) -> None:
    outbox = Outbox(workspace.database)
    with releasing(workspace, "reception") as release:
        for tally in tallies:
            draft = _sent(outbox, tally.id, platform)
            if draft.status != "published" or draft.kind not in WORDED:
                raise Conflict(f"{draft.id} is not a published text, so it has no reception.")
            receive(
                workspace.memory,
                release.standing,
                draft,
                Reception(
                    at=release.now,
                    score=tally.score,
                    replies=tally.replies,
                    repliers=tuple(sorted(set(map(author_key, tally.repliers)))),
                ),
            )
        Periods(workspace.database).count({"reception.looks": len(tallies)})


def solve(workspace: Workspace, text: str) -> Solved:
    with workspace.writing("solve"), workspace.shared.admission.turn(Priority.CHALLENGE):
        snapshot = puzzles.PuzzleSnapshot(task=workspace.task(_PUZZLING), text=text)
        return workspace.run_once(PUZZLE, snapshot)


def _next(release: Release, platform: str, kinds: Collection[Kind]) -> Draft | None:
    """The oldest that may still go. Nothing goes while an earlier one is unsettled."""
    outbox = Outbox(release.database)
    drafts = [draft for draft in reversed(outbox.with_status(["released", "sending"])) if draft.platform == platform]
    if Periods(release.database).paused or any(draft.status == "sending" for draft in drafts):
        return None
    settled = (
        release.apply_ruling(draft) for draft in drafts if draft.kind in kinds and not draft.is_held(release.now)
    )
    return next((draft for draft in settled if draft.status == "released"), None)


def _sent(outbox: Outbox, draft_id: str, platform: str) -> Draft:
    draft = outbox.get(draft_id)
    if draft.platform != platform or draft.sent_at is None:
        raise NotFound(f"{draft_id} was not claimed for {platform}.")
    return draft


def _parcel(draft: Draft) -> Parcel:
    return Parcel.model_validate(draft, from_attributes=True)
