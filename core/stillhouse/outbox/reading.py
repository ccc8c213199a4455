"""From a page of posts to the few that are worth answering: by structure, then by embedding, then by the model."""

import math
from collections import Counter
from collections.abc import Sequence

from stillhouse.errors import CallFailed
from stillhouse.llm.chat import Task
from stillhouse.llm.embedding import Embedder
from stillhouse.memory.episode import ANONYMOUS, Episode, Passage, author_name
from stillhouse.memory.revocation import revoked_authors
from stillhouse.memory.text_vectors import TextVectors
from stillhouse.outbox import relevance
from stillhouse.outbox.drafting import Drafting
from stillhouse.outbox.items import Item
from stillhouse.outbox.relevance import RELEVANCE
from stillhouse.outbox.spam import fault_in
from stillhouse.progress import no_progress
from stillhouse.runs.admission import Priority
from stillhouse.text.sentences import excerpt

POSTS_FOR_EACH_CALL = 50
EMBEDDED_CHARACTERS = 1000
MOST_BY_ONE_AUTHOR = 3
MOST_WANTED = 3
UPVOTE_RELEVANCE = 0.9
DAYS_BEFORE_FOLLOWING = 3


def read_items(drafting: Drafting, items: Sequence[Item], unreadable: int) -> list[str]:
    """The ids of the posts to fetch whole and respond to, best first."""
    drafting.periods.count({"reading.unreadable": unreadable})
    if not (drafting.allowance("comment") or drafting.allowance("post")):
        drafting.periods.count({"reading.skipped_at_cap": 1})  # They stay unseen, and cost nothing.
        return []
    items = list({item.id: item for item in items}.values())
    fresh = _screened(drafting, items)
    if fresh:
        task = drafting.workspace.task(relevance.RELEVANCE_SAMPLING)
        shortlist = _shortlisted(drafting, fresh, task, drafting.workspace.embed_patterns(no_progress))
        for start in range(0, len(shortlist), relevance.BATCH):
            _score(drafting, shortlist[start : start + relevance.BATCH], task)
    sightings = [drafting.seen.get(item.id) for item in items]
    relevant = sorted((s for s in sightings if s and s.verdict == "relevant"), key=lambda s: -(s.score or 0))
    wanted = [sighting.id for sighting in relevant if not drafting.has_had_enough(sighting.author)]
    return wanted[: min(drafting.allowance("comment"), MOST_WANTED)]


def _screened(drafting: Drafting, items: Sequence[Item]) -> list[Item]:
    database = drafting.workspace.database
    fresh = dict[str, Item]()
    revoked = revoked_authors(database)
    by_author = Counter[str]()
    with database.transaction():
        new = [item for item in items if drafting.seen.get(item.id) is None]
        drafting.periods.count({"reading.read": len(items), "reading.seen_before": len(items) - len(new)})
        for item in new:
            author = author_name(item.author)
            faults = {
                "revoked_author": author in revoked,
                "copy": item.fingerprint in fresh or drafting.seen.has_text_of(item),
                "flood": author != ANONYMOUS and by_author[author] >= MOST_BY_ONE_AUTHOR,
            }
            fault = fault_in(item) or next(filter(faults.get, faults), None)
            if fault:
                _note(drafting, item, fault)
            else:
                fresh[item.fingerprint] = item
                by_author[author] += 1
    return list(fresh.values())


def _shortlisted(drafting: Drafting, items: list[Item], task: Task, embedder: Embedder) -> list[Item]:
    """By rank, since no cosine means the same under two embedders."""
    room = math.ceil(len(items) / POSTS_FOR_EACH_CALL) * relevance.BATCH
    if len(items) <= room:
        return items
    as_documents = TextVectors(drafting.workspace.database, embedder, embedder.space.document_prefix)
    interests = as_documents.of(relevance.interests_in(task))
    vectors = embedder.queries([excerpt(item.whole, EMBEDDED_CHARACTERS) for item in items])
    nearness = [-1.0 if vector is None else float((interests @ vector).max()) for vector in vectors]
    ranked = [item for _, item in sorted(zip(nearness, items, strict=True), key=lambda pair: -pair[0])]
    with drafting.workspace.database.transaction():
        for item in ranked[room:]:
            _note(drafting, item, "not_shortlisted")
    return ranked[:room]


def _score(drafting: Drafting, items: Sequence[Item], task: Task) -> None:
    workspace = drafting.workspace
    snapshot = relevance.relevance_snapshot(task, [item.whole for item in items])
    try:
        with workspace.shared.admission.turn(Priority.ACTING):
            scores = workspace.run_once(RELEVANCE, snapshot).scores
    except CallFailed as failure:
        workspace.notify(f"{len(items)} post(s) could not be scored. {failure}")
        scores = [None] * len(items)
    with workspace.database.transaction():
        drafting.periods.count({"reading.relevance_calls": len(items)})
        for item, score in sorted(zip(items, scores, strict=True), key=lambda pair: -(pair[1] or 0)):
            if score is None or score < _bar(drafting, item):
                _note(drafting, item, "unscored" if score is None else "not_relevant", score)
            else:
                _keep(drafting, item, score)


def _bar(drafting: Drafting, item: Item) -> float:
    author = author_name(item.author)
    settings = drafting.settings
    is_known = author != ANONYMOUS and any(
        d.status == "published" and d.text for d in drafting.outbox.addressed_to(author)
    )
    return min(settings.known_relevance, settings.relevance) if is_known else settings.relevance


def _keep(drafting: Drafting, item: Item, score: float) -> None:
    now = drafting.workspace.clock()
    author = author_name(item.author)
    episode = Episode(
        kind="reading",
        use="event",
        source_type="external",
        authors=(author,),
        occurred_at=now,
        witnessed=True,
        passages=(Passage(role="post", voice="external", text=excerpt(item.whole, EMBEDDED_CHARACTERS)),),
        details={"platform": drafting.platform, "remote_id": item.id, "relevance": str(score)},
    )
    drafting.workspace.memory.record([episode], now)
    _note(drafting, item, "relevant", score, episode.id)
    drafting.periods.count({"reading.known_authors_let_in": score < drafting.settings.relevance})
    if score >= UPVOTE_RELEVANCE and drafting.allowance("upvote") and not _has_had(drafting, author, "upvote"):
        drafting.gesture("upvote", item, episode.id)
    is_steady = author != ANONYMOUS and drafting.seen.days_relevant(author) >= DAYS_BEFORE_FOLLOWING
    if is_steady and drafting.allowance("follow") and not _has_had(drafting, author, "follow"):
        drafting.gesture("follow", item, episode.id)


def _has_had(drafting: Drafting, author: str, kind: str) -> bool:
    """A follow ever, or an upvote today."""
    drafts = drafting.today() if kind == "upvote" else drafting.outbox.addressed_to(author)
    return any(d.kind == kind and author_name(d.target.author) == author and d.status != "expired" for d in drafts)


def _note(drafting: Drafting, item: Item, verdict: str, score: float | None = None, episode: str | None = None) -> None:
    drafting.seen.add(item, verdict, drafting.workspace.clock(), score, episode)
    drafting.periods.count({f"reading.{verdict}": 1})
