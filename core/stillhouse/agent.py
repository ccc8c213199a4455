"""The public Python interface."""

import logging
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Self

from stillhouse.errors import BadInput, CallFailed, ModelUnavailable, Notify
from stillhouse.importing.importer import Importer, ImportReport
from stillhouse.learning.distill import KIND, Conditions, make_task, plan
from stillhouse.learning.distiller import Distiller, DistillReport, load
from stillhouse.learning.reading import PROMPTS
from stillhouse.llm.chat import ChatModel
from stillhouse.llm.embedding import Embedder
from stillhouse.memory.episode import Episode, Passage
from stillhouse.memory.patterns import Pattern
from stillhouse.memory.search import Hit, search
from stillhouse.memory.verify import Verification, verify
from stillhouse.runs.progress import Progress, no_progress
from stillhouse.runs.runs import Runs
from stillhouse.status import Status, status_of
from stillhouse.store.home import Home
from stillhouse.store.packaged import DEFAULT_CHARACTER
from stillhouse.store.records import Record, utc_now
from stillhouse.text.clean import visible
from stillhouse.text.hazards import has_control_token, has_secret
from stillhouse.workspace import Workspace, create_home

MAX_TYPED_CHARACTERS = 100_000
MAX_HITS = 10_000
MAX_DAYS = 36_500

_log = logging.getLogger("stillhouse")


class DistillPlan(Record):
    episodes: int
    characters: int
    planned_calls: int


class ReindexReport(Record):
    embedder: str
    dimensions: int
    patterns: int
    unembedded_patterns: int


class Agent:
    """An open home. Use it from one thread.

        with Agent.open("~/.stillhouse") as agent:
            agent.distill()
            hits = agent.search("backups")

    Reading takes no lock. A method that writes holds the home's lock until it returns.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._memory = workspace.memory

    @classmethod
    def open(
        cls,
        home: str | Path | None = None,
        *,
        environment: Mapping[str, str] = os.environ,
        notify: Notify = _log.warning,
        clock: Callable[[], datetime] = utc_now,
    ) -> Self:
        return cls(Workspace(Home.locate(home, environment), environment, notify, clock))

    @staticmethod
    def init(
        home: str | Path | None = None, *, template: str | None = None, environment: Mapping[str, str] = os.environ
    ) -> Path:
        """Make a home, or complete one. Files that exist are kept."""
        located = Home.locate(home, environment)
        create_home(located, template or environment.get("STILLHOUSE_TEMPLATE") or DEFAULT_CHARACTER)
        return located.root

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._workspace.close()

    def import_paths(self, *paths: str | Path, as_owner: bool = False) -> ImportReport:
        """Store the episodes in these files and folders. `as_owner` declares plain text to be the owner's words."""
        with self._workspace.writing("import"):
            return Importer(self._memory, self._workspace.clock, as_owner).run(Path(p).expanduser() for p in paths)

    def remember(self, text: str) -> Pattern:
        """Store an owner's note as a pattern, in the owner's words."""
        workspace, text = self._workspace, _typed(text, "note")
        if not text:
            raise BadInput("The note is empty. Give the text to remember.")
        if has_secret(text, workspace.secrets):
            raise BadInput("The note seems to hold a secret, and patterns reach prompts. Take the key or password out.")
        if has_control_token(text):
            raise BadInput("The note holds a model's control token, such as <|im_end|>. Take it out.")
        passages = (Passage(role="note", voice="owner", text=text),)
        with workspace.writing("remember"):
            now = workspace.clock()
            note = Episode(
                kind="note", use="statement", source_type="owner", occurred_at=now, witnessed=True, passages=passages
            )
            with suppress(ModelUnavailable):  # The note is stored all the same. Only a changed embedder stops us.
                workspace.stored_embedder()
            self._memory.record([note], now)
            try:
                workspace.embed_patterns(no_progress)
            except (ModelUnavailable, CallFailed) as error:
                workspace.notify(f"The note is stored, but only keywords find it until the next `distill`. {error}")
            patterns = map(self._memory.patterns.get, self._memory.patterns.live_with_text(text))
            return next(pattern for pattern in patterns if note.id in pattern.episodes)

    def distill(self, *, days: int | None = None, progress: Progress = no_progress) -> DistillReport:
        """Draw patterns from every undistilled episode, or from those of the last `days` days."""
        workspace, since = self._workspace, self._since(days)
        with workspace.writing("distill"):
            prompts = self._distill_prompts()
            if not self._memory.episodes.unread(since=since) and not Runs(workspace.database).unfinished(KIND):
                if self._memory.vectors.lacking():
                    workspace.embed_patterns(progress)
                return DistillReport()
            conditions = Conditions(
                model=workspace.chat_model(),
                space=workspace.embed_patterns(progress).space,
                settings=workspace.settings.distill,
                prompts=prompts,
            )
            distiller = Distiller(
                self._memory,
                workspace.server,
                conditions,
                workspace.secrets,
                workspace.clock,
                workspace.notify,
                progress,
            )
            return distiller.distill(since)

    def plan_distill(self, *, days: int | None = None) -> DistillPlan:
        """What `distill` would read, worked out from the settings alone. It calls no model and writes nothing."""
        settings, inputs = self._workspace.settings, self._memory.episodes.unread(since=self._since(days))
        episodes = load(self._memory, inputs)
        model = ChatModel(name=settings.model.chat, digest="", context_tokens=settings.model.context_tokens)
        task = make_task(model, settings.distill, self._distill_prompts())
        batches = plan(task, settings.distill, [item for item in inputs if item.episode in episodes], episodes)
        characters = sum(piece.characters for pieces in batches for piece in pieces)
        return DistillPlan(episodes=len(episodes), characters=characters, planned_calls=len(batches))

    def search(self, query: str, *, limit: int = 10) -> list[Hit]:
        """The patterns that best match by meaning and by keyword. Without a model server, by keyword alone."""
        if not 1 <= limit <= MAX_HITS:
            raise BadInput(f"The limit must be from 1 to {MAX_HITS:,}.")
        if not (query := _typed(query, "query")):
            return []
        vector = None
        try:
            if embedder := self._workspace.stored_embedder():
                [vector] = embedder.queries([query])
                if vector is None:
                    self._workspace.notify("Searching by keyword only: the embedder refused this query.")
        except ModelUnavailable as error:
            self._workspace.notify(f"Searching by keyword only. {error}")
        with self._workspace.database.transaction(read_only=True):
            return search(self._memory, query, vector, limit)

    def reindex(self, *, progress: Progress = no_progress) -> ReindexReport:
        """Embed every pattern with the configured embedder. The old vectors stay until the new ones are complete."""
        workspace, vectors = self._workspace, self._memory.vectors
        with workspace.writing("reindex"):
            space = workspace.measure_space()
            draft = vectors.draft(space)
            vectors.fill(draft, Embedder(workspace.server, space), progress)
            vectors.activate(draft)
            return ReindexReport(
                embedder=space.model,
                dimensions=space.dimensions,
                patterns=self._memory.patterns.count_live(),
                unembedded_patterns=len(vectors.lacking()),
            )

    def status(self) -> Status:
        return status_of(self._workspace)

    def verify(self) -> Verification:
        """Look for edited, removed or reordered records in the episode log."""
        return verify(self._workspace.database, self._memory.episodes)

    def _distill_prompts(self) -> dict[str, str]:
        texts = self._workspace.prompts().checked(self._workspace.notify)
        return {name: texts[name] for name in PROMPTS}

    def _since(self, days: int | None) -> datetime | None:
        if days is not None and not 1 <= days <= MAX_DAYS:
            raise BadInput(f"The number of days must be from 1 to {MAX_DAYS:,}.")
        return self._workspace.clock() - timedelta(days=days) if days else None


def _typed(text: str, what: str) -> str:
    if len(text) > MAX_TYPED_CHARACTERS:
        raise BadInput(f"The {what} is longer than {MAX_TYPED_CHARACTERS:,} characters. Shorten it.")
    return visible(text).strip()
