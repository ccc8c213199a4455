"""What follows publication: an episode, and then votes and replies as outcomes for the skills that were used."""

from datetime import datetime, timedelta
from statistics import median

from stillhouse.chat import Actions, Outcome
from stillhouse.memory.episode import Episode, Passage, author_name
from stillhouse.memory.memory import Memory
from stillhouse.outbox.drafts import WORDED, Draft, Outbox, Reception
from stillhouse.persona.standing import Standing
from stillhouse.store.lineage import link
from stillhouse.text.sentences import excerpt

LOOKS = (timedelta(hours=1), timedelta(hours=6), timedelta(hours=24))
WATCHED_FOR = timedelta(days=14)
PEERS = 50
RECEIVED_CHARACTERS = 500


def record_publication(memory: Memory, draft: Draft, now: datetime) -> None:
    details = {"answer": draft.id, "platform": draft.platform, "remote_id": draft.remote_id or draft.target.item}
    if draft.kind not in WORDED:
        authors = (author_name(draft.target.author),)
        event = Episode(kind=draft.kind, use="event", source_type="mixed", authors=authors, details=details)
        episode = event.model_copy(update={"occurred_at": now, "witnessed": True})
        memory.record([episode], now)
        link(memory.database, episode.id, [draft.id])
        return
    logged = memory.episodes.load(draft.episode)
    if logged:
        heard = [passage for passage in logged.episode.passages if passage.voice == "external"]
        changes = {"kind": draft.kind, "details": details, "passages": (*heard, _words_of(draft, draft.whole))}
        Actions(memory.database).follow_up(memory, draft.id, logged.episode.model_copy(update=changes), now)


def due_for_a_look(outbox: Outbox, platform: str, now: datetime) -> list[Draft]:
    """Oldest first."""
    published = outbox.with_status(["published"], since=now - WATCHED_FOR)
    return [
        draft
        for draft in reversed(published)
        if draft.platform == platform and draft.kind in WORDED and _looks_due(draft, now) > _looks_taken(draft)
    ]


def receive(memory: Memory, standing: Standing, draft: Draft, reception: Reception) -> None:
    outbox = Outbox(memory.database)
    actions = Actions(memory.database)
    if _looks_taken(draft) == len(LOOKS):
        return
    draft = outbox.save(draft.model_copy(update={"reception": reception}))
    is_last = _looks_taken(draft) == len(LOOKS)
    good = None if reception.score is None else _verdict(reception, _typical(outbox, draft), is_last)
    if good is None:
        return
    summary = f"score {reception.score}, replies {reception.replies}"
    if not draft.edited:  # The owner's words say nothing about the skills.
        actions.rate(Outcome(action=draft.id, judge="reception", good=good, comment=summary, at=reception.at))
        if is_last:
            standing.note("well_received" if good else "badly_received", draft.id, reception.at)
    logged = memory.episodes.load(draft.episode) if is_last else None
    if logged:
        verdict = Passage(role="reception", voice="own", text=f"{'well' if good else 'badly'} received: {summary}")
        changes = {
            "kind": "reception",
            "passages": (_words_of(draft, excerpt(draft.whole, RECEIVED_CHARACTERS)), verdict),
        }
        actions.follow_up(memory, draft.id, logged.episode.model_copy(update=changes), reception.at)


def _verdict(reception: Reception, typical: float, is_last: bool) -> bool | None:
    """Silence is the norm on a network, so it counts against a text only where the agent usually does better."""
    points = _points(reception)
    if (reception.score or 0) < 0 or (is_last and points < typical / 2):
        return False
    return True if points > 0 and points >= typical else None


def _typical(outbox: Outbox, draft: Draft) -> float:
    peers = [
        _points(other.reception)
        for other in outbox.with_status(["published"], limit=PEERS * 4)
        if other.kind == draft.kind and other.reception and other.reception.score is not None
        if other.id != draft.id and _looks_taken(other) == len(LOOKS)
    ]
    return median(peers[:PEERS] or [0])


def _points(reception: Reception) -> int:
    return (reception.score or 0) + reception.replies


def _looks_due(draft: Draft, at: datetime) -> int:
    return sum(at - draft.changed_at >= age for age in LOOKS)


def _looks_taken(draft: Draft) -> int:
    return _looks_due(draft, draft.reception.at) if draft.reception else 0


def _words_of(draft: Draft, text: str) -> Passage:
    return Passage(role="message", voice="owner" if draft.edited else "own", text=text)
