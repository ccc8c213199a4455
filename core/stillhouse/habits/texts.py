"""All that the agent has written, each with what became of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from stillhouse.chat import Actions, Outcome, kind_of_answer
from stillhouse.memory.cases import MOST_EXPECTED_WORDS
from stillhouse.memory.episode import ANONYMOUS
from stillhouse.memory.episodes import Logged
from stillhouse.memory.memory import Memory
from stillhouse.memory.revocation import revoked_authors
from stillhouse.outbox import Draft, Outbox, author_key
from stillhouse.persona.rules import PUBLIC_KINDS, TextKind
from stillhouse.text.style import style_of

MOST_OF_A_KIND = 500
MOST_RECORDS = 20_000
ANSWERED_WITHIN = timedelta(days=1)

NAMES: dict[TextKind, str] = {
    "comment": "comments",
    "reply": "replies",
    "post": "posts",
    "answer": "answers",
    "writing": "requested texts",
}


@dataclass(frozen=True)
class Text:
    id: str
    """Its action's, or its episode's if it was imported."""
    episode: str
    kind: TextKind
    at: datetime
    words: str
    heard: str = ""
    """What it answered."""
    authors: tuple[str, ...] = ()
    place: str = ""
    decision: Literal["kept", "edited", "refused"] | None = None
    version: str = ""
    """The owner's, if they edited it."""
    reason: str = ""
    points: int | None = None
    """Its votes and repliers, if it was published and has been watched for a day."""
    repliers: tuple[str, ...] = ()

    @property
    def published(self) -> str:
        return self.version or self.words

    @property
    def as_published(self) -> "Text":
        """Without the owner's part in it."""
        return replace(self, words=self.published, decision=None, version="", reason="")


def texts_of(memory: Memory, since: datetime | None = None) -> list[Text]:
    """Oldest first, without those that a revoked author touched."""
    log = memory.episodes.happenings(since, MOST_RECORDS)
    return sorted([*_written_here(memory, log), *_imported(log)], key=lambda text: text.at)


def by_kind(texts: Sequence[Text]) -> dict[TextKind, list[Text]]:
    """The latest of each. What holds for comments need not hold for answers, so kinds are never pooled."""
    found = defaultdict(list)
    for text in texts:
        found[text.kind].append(text)
    return {kind: of_it[-MOST_OF_A_KIND:] for kind, of_it in found.items()}


def _written_here(memory: Memory, log: Sequence[Logged]) -> Iterator[Text]:
    written = {it.episode.details.get("answer", ""): it for it in log if it.episode.kind in ("draft", "answer")}
    drafts = {draft.id: draft for draft in Outbox(memory.database).among(written)}
    actions = Actions(memory.database)
    outcomes = {it.action: it for it in reversed(actions.outcomes()) if it.judge != "reception"}
    revoked = set(map(author_key, revoked_authors(memory.database)))
    for name, logged in written.items():
        *heard, own = logged.episode.passages
        draft = drafts.get(name)
        if not actions.has(name) or (logged.episode.kind == "draft" and not draft):
            continue
        text = Text(
            id=name,
            episode=logged.id,
            kind=_kind_of(draft) if draft else kind_of_answer(heard[-1].text if heard else ""),
            at=logged.at,
            words=own.text,
            heard="\n\n".join(passage.text for passage in heard),
            authors=logged.episode.authors,
        )
        text = _decided(text, outcomes.get(name), is_approved=bool(draft and draft.approved_at))
        yield _received(text, draft, revoked) if draft else text


def _kind_of(draft: Draft) -> TextKind:
    return next(kind for kind in PUBLIC_KINDS if kind == draft.kind)


def _decided(text: Text, outcome: Outcome | None, *, is_approved: bool) -> Text:
    if outcome is None:  # A plain approval gives way to the audience's verdict, but the draft still shows it.
        return replace(text, decision="kept" if is_approved else None)
    if not outcome.better:
        return replace(text, decision="kept" if outcome.good else "refused", reason=outcome.comment)
    if text.kind not in PUBLIC_KINDS and style_of(outcome.better).sizes["words"] <= MOST_EXPECTED_WORDS:
        return replace(text, reason=outcome.comment)  # A fact or a label was put right, which says nothing of style.
    return replace(text, decision="edited", version=outcome.better, reason=outcome.comment)


def _received(text: Text, draft: Draft, revoked: set[str]) -> Text:
    text = replace(text, place=draft.target.community)
    reception = draft.reception
    if not (reception and reception.score is not None and reception.at - draft.changed_at >= ANSWERED_WITHIN):
        return text
    repliers = tuple(key for key in reception.repliers if key not in revoked)
    replies = len(repliers) if reception.repliers else reception.replies
    return replace(text, points=reception.score + replies, repliers=repliers)


def _imported(log: Sequence[Logged]) -> Iterator[Text]:
    """From another agent's log, which has no votes. A response on the same post within a day stands for a reply."""
    responses = defaultdict(list)
    for logged in log:
        if logged.episode.kind == "reply" or logged.episode.details.get("direction") == "received":
            responses[logged.episode.details.get("post_id")].append(logged)
    for logged in log:
        episode = logged.episode
        own = [it.text for it in episode.passages if (it.role, it.voice) == ("message", "own")]
        kind = next((kind for kind in PUBLIC_KINDS if kind == episode.kind), None)
        if not (kind and own) or "answer" in episode.details:
            continue
        post = episode.details.get("post_id")
        later = [it for it in responses[post] if post and logged.at < it.at <= logged.at + ANSWERED_WITHIN]
        repliers = {author for it in later for author in it.episode.authors or [ANONYMOUS]}
        yield Text(
            id=logged.id,
            episode=logged.id,
            kind=kind,
            at=logged.at,
            words=own[0],
            heard="\n\n".join(passage.text for passage in episode.passages if passage.voice == "external"),
            authors=episode.authors,
            points=len(repliers) if post else None,
            repliers=tuple(sorted(map(author_key, repliers))),
        )
