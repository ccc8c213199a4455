"""What the log holds of the owner's word on drafts, of a pause, and of a home that may never act outward."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from stillhouse.chat import Rated
from stillhouse.memory.episode import author_name
from stillhouse.memory.memory import Decided, Memory
from stillhouse.outbox.drafts import SENT, WORDED, Draft, Outbox
from stillhouse.outbox.periods import Periods
from stillhouse.store.database import Database
from stillhouse.store.lineage import ERASED, link, parents

MAY_HAVE_GONE = "You approved it, and the record of what became of it was lost. It is not sent again."


class DraftDecided(Decided):
    kind = "draft"
    draft: Draft
    lineage: list[str]

    def quotes(self) -> Iterable[str]:
        return [self.draft.id, self.draft.episode]

    def redo(self, memory: Memory, at: datetime) -> None:
        outbox = Outbox(memory.database)
        draft = self.draft
        known = outbox.among([draft.id])
        if known and (known[0] == draft or (known[0].status in SENT and known[0].note != MAY_HAVE_GONE)):
            return
        if not known:
            outbox.add(draft, author_name(draft.target.author) if draft.target.author else "")
            link(memory.database, draft.id, self.lineage)
        # After a mere crash the database has missed only this approval, so nothing can have been sent.
        if draft.status == "released" and (not known or memory.is_from_the_past):
            draft = draft.model_copy(update={"status": "unknown", "note": MAY_HAVE_GONE})
        outbox.save(draft)


class Paused(Decided):
    kind = "pause"
    why: str | None
    """None lifts it."""

    def redo(self, memory: Memory, at: datetime) -> None:
        periods = Periods(memory.database)
        if self.why is None:
            periods.resume()
        elif self.why != periods.paused:
            periods.pause(self.why)


class MadeLaboratory(Decided):
    kind = "laboratory"
    original: str
    """The state id of the home that it is a fork of."""

    def redo(self, memory: Memory, at: datetime) -> None:
        memory.database.set_fact("laboratory", self.original)


def has_acted_outward(memory: Memory) -> bool:
    """The log is asked too, since the database may have forgotten."""
    on_a_platform = ("platform" in logged.episode.details for logged in memory.episodes.all())
    return bool(
        Periods(memory.database).latest() or Outbox(memory.database).with_status(SENT, limit=1) or any(on_a_platform)
    )


def set_pause(memory: Memory, why: str | None, now: datetime) -> None:
    memory.decide(Paused(why=why), now)


def draft_decisions(database: Database, drafts: Iterable[Draft]) -> Iterator[Decided]:
    for draft in drafts:
        if draft.kind in WORDED:
            yield Rated.of(database, draft.id)
        yield DraftDecided(draft=draft, lineage=parents(database, draft.id))


def outbox_decisions(database: Database) -> Iterator[Decided]:
    """All that the database holds."""
    decided = (draft for draft in Outbox(database).all() if draft.approved_at or draft.status == "rejected")
    yield from draft_decisions(database, (draft for draft in decided if ERASED not in parents(database, draft.id)))
    why = Periods(database).paused
    if why:
        yield Paused(why=why)
    original = database.fact("laboratory")
    if original:
        yield MadeLaboratory(original=original)
