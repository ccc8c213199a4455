"""What all drafting shares: the open period, the day's allowances, and the way into the outbox."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from stillhouse.chat import action_for, prepare, record_action, rule_checks
from stillhouse.errors import Conflict
from stillhouse.llm.chat import Task
from stillhouse.llm.embedding import Embedder
from stillhouse.memory.episode import Episode, Passage, author_name
from stillhouse.memory.readers import Reader
from stillhouse.memory.text_vectors import TextVectors
from stillhouse.outbox import writing
from stillhouse.outbox.drafts import QUEUED, Draft, Kind, Outbox, Target
from stillhouse.outbox.guards import objections_to
from stillhouse.outbox.items import Item, Seen
from stillhouse.outbox.periods import Period, Periods
from stillhouse.outbox.release import Release
from stillhouse.outbox.writing import WRITE
from stillhouse.persona.persona import Persona
from stillhouse.recall import UNCORROBORATED, Recall
from stillhouse.runs.admission import Priority
from stillhouse.store.lineage import author_node, link
from stillhouse.store.records import make_id
from stillhouse.text.clean import one_line
from stillhouse.workspace import Workspace

DAY = timedelta(days=1)
COMPARED_TEXTS = 50
NOVELTY_RETURNS_OVER = timedelta(days=14)


@dataclass(frozen=True)
class Occasion:
    """What a text is written for."""

    authors: Sequence[str]
    item: Item | None = None
    """What it answers, under the post `root`. None for a post of its own, which `episodes` seed."""
    root: str = ""
    heard: Sequence[Passage] = ()
    episodes: Sequence[str] = ()


@contextmanager
def releasing(workspace: Workspace, purpose: str) -> Iterator[Release]:
    """A transaction on the outbox, in which what is too old has expired."""
    with workspace.writing(purpose):
        release = release_for(workspace)
        if release.overdue():  # By itself, so that it lasts even if the rest is refused.
            with workspace.database.transaction():
                release.expire()
        with workspace.database.transaction():
            yield release


def release_for(workspace: Workspace) -> Release:
    lifetime = timedelta(hours=workspace.settings.outward.expire_hours)
    return Release(workspace.database, lifetime, workspace.secrets, workspace.clock(), workspace.standing)


class Drafting:
    def __init__(self, workspace: Workspace, platform: str) -> None:
        database = workspace.database
        self.workspace = workspace
        self.platform = platform
        self.settings = workspace.settings.outward
        self.periods = Periods(database)
        self.outbox = Outbox(database)
        self.seen = Seen(database, platform)
        period = self.periods.current(workspace.clock())
        if period is None or self.periods.paused:
            raise Conflict("No period of activity is open, or outward action is paused. `stillhouse run` opens one.")
        self.period: Period = period

    def prepare(self) -> tuple[Persona, Task, Recall]:
        workspace = self.workspace
        persona, task, recall = prepare(workspace, self.settings, Reader.PUBLIC)
        recall.is_unreviewed = self.period.autonomy != "approve" or bool(workspace.standing.window(workspace.clock()))
        return persona, task, recall

    def is_full(self) -> bool:
        return len(self.outbox.with_status(QUEUED)) >= self.settings.queue

    def allowance(self, kind: Kind) -> int:
        """How many more may be drafted now."""
        settings = self.settings
        most = {
            "comment": settings.comments,
            "reply": settings.replies,
            "post": settings.posts,
            "upvote": settings.upvotes,
            "follow": settings.follows,
        }[kind]
        return 0 if self.is_full() else max(most - sum(draft.kind == kind for draft in self.today()), 0)

    def today(self) -> list[Draft]:
        now = self.workspace.clock()
        return [draft for draft in self.outbox.created(now - DAY, now) if draft.status != "blocked"]

    def has_had_enough(self, author: str) -> bool:
        """Two agents would otherwise answer each other for ever."""
        since = self.workspace.clock() - DAY
        drafts = self.outbox.addressed_to(author_name(author))
        return sum(bool(draft.text) and draft.created_at >= since for draft in drafts) >= self.settings.per_author

    def write(self, snapshot: writing.WriteSnapshot, occasion: Occasion, embedder: Embedder) -> Draft:
        workspace = self.workspace
        scene = snapshot.scene
        with workspace.shared.admission.turn(Priority.ACTING):
            written = workspace.run_once(WRITE, snapshot)
        composed = written.composed
        now = workspace.clock()
        episode = Episode(
            kind="draft",
            use="event",
            source_type="mixed",
            authors=tuple(sorted(set(occasion.authors))),
            occurred_at=now,
            witnessed=True,
            passages=(
                *occasion.heard,
                Passage(role="answer", voice="own", text=f"{written.title}\n\n{composed.text}".strip()),
            ),
            details={"answer": written.id},
        )
        authors = composed.authors_with(occasion.authors)
        action = action_for(scene, composed, written.id, written.run_id, now, episode.id, authors)
        assert scene.publishing
        item = occasion.item
        target = _target(item, occasion.root) if item else Target(community=written.community)
        draft = self._draft(written.id, scene.publishing, target, episode.id).model_copy(
            update={
                "title": written.title,
                "text": composed.text,
                "objections": list(objections_to(composed, scene)),
                "uncorroborated": [item.id for item in composed.evidence if UNCORROBORATED in item.label],
            }
        )
        draft = self._compared(draft, embedder)
        with releasing(workspace, "draft") as release:
            if item:
                sighting = self.seen.get(item.id)
                if sighting and sighting.verdict == "answered":
                    raise Conflict("Another request has answered this item meanwhile.")
                self.seen.add(item, "answered", now)
            record_action(workspace.memory, action, [episode], rule_checks(scene, composed))
            link(workspace.database, action.id, occasion.episodes)
            self.outbox.add(draft, author_name(item.author) if item else "")
            return release.apply_ruling(draft)

    def gesture(self, kind: Kind, item: Item, episode: str) -> None:
        """An upvote or a follow. Code chooses these, from the scores."""
        author = author_name(item.author)
        draft = self._draft(
            make_id("out", kind, self.platform, item.id, episode), kind, _target(item, item.id), episode
        )
        with releasing(self.workspace, "draft") as release:
            self.outbox.add(draft, author)
            link(self.workspace.database, draft.id, [episode, author_node(author)])
            release.apply_ruling(draft)

    def _draft(self, draft_id: str, kind: Kind, target: Target, episode: str) -> Draft:
        now = self.workspace.clock()
        return Draft(
            id=draft_id,
            platform=self.platform,
            kind=kind,
            target=target,
            episode=episode,
            autonomy=self.period.autonomy,
            created_at=now,
            changed_at=now,
        )

    def _compared(self, draft: Draft, embedder: Embedder) -> Draft:
        rivals = self.outbox.rivals(draft, COMPARED_TEXTS)
        if not rivals:
            return draft
        found = TextVectors(self.workspace.database, embedder).likeness(draft.text, [rival.text for rival in rivals])
        # A subject may be taken up again after a while, and at once if nobody could see the last post on it.
        staleness = [
            likeness * math.exp(-max((draft.created_at - rival.created_at) / NOVELTY_RETURNS_OVER, 0))
            for likeness, rival in zip(found, rivals, strict=True)
            if rival.kind == "post" and rival.status != "failed"
        ]
        novelty = round(1 - max([0, *staleness]), 3) if draft.kind == "post" else None
        return draft.model_copy(update={"sameness": round(max([0, *found]), 3), "novelty": novelty})


def _target(item: Item, root: str) -> Target:
    return Target(item=item.id, root=root, author=one_line(item.author), community=item.community)
