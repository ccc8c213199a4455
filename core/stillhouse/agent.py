"""The public Python interface."""

import logging
import os
from collections.abc import Callable, Mapping
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Self

from stillhouse.errors import BadInput, Notify
from stillhouse.importing.importer import ImportReport
from stillhouse.learning.distiller import DistillReport
from stillhouse.learning.replay import Replay
from stillhouse.llm.embedding import Embedder
from stillhouse.memory.grounds import Action
from stillhouse.memory.noise import Gated
from stillhouse.memory.patterns import Pattern
from stillhouse.memory.revocation import Revocation, revoke
from stillhouse.memory.search import Hit
from stillhouse.memory.verify import Verification, verify
from stillhouse.operations import learning
from stillhouse.operations.learning import DistillPlan
from stillhouse.operations.searching import Filters, find, moment
from stillhouse.operations.status import RunSummary, Status, run_summaries, status_of
from stillhouse.operations.viewing import ViewReport, view_reports
from stillhouse.operations.why import EpisodeOffspring, PatternTrace, why
from stillhouse.runs.progress import Progress, no_progress
from stillhouse.store.home import Home
from stillhouse.store.packaged import DEFAULT_CHARACTER
from stillhouse.store.records import Record, utc_now
from stillhouse.text.clean import visible
from stillhouse.workspace import Workspace, create_home

MAX_TYPED_CHARACTERS = 100_000
MAX_HITS = 10_000
MAX_DAYS = 36_500

_log = logging.getLogger("stillhouse")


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

    def import_paths(
        self, *paths: str | Path, as_owner: bool = False, progress: Progress = no_progress
    ) -> ImportReport:
        """Store what these files and folders hold. `as_owner` declares plain text to be the owner's words."""
        return learning.import_paths(self._workspace, [Path(path).expanduser() for path in paths], as_owner, progress)

    def remember(self, text: str) -> Pattern:
        """Store an owner's note as a pattern, in the owner's words. It may close a pattern that it corrects."""
        return learning.remember(self._workspace, _typed(text, "note"))

    def distill(self, *, days: int | None = None, progress: Progress = no_progress) -> DistillReport:
        """Draw patterns from every undistilled episode, or from those of the last `days` days."""
        return learning.distill(self._workspace, self._since(days), progress)

    def plan_distill(self, *, days: int | None = None) -> DistillPlan:
        """What `distill` would read before any sifting, from the settings alone. It calls no model."""
        return learning.plan(self._workspace, self._since(days))

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        view: str | None = None,
        entity: str | None = None,
        as_of: datetime | date | str | None = None,
        known_by: datetime | date | str | None = None,
        archived: bool = False,
    ) -> list[Hit]:
        """The patterns that best match by meaning and by keyword. Without a model server, by keyword alone.

        `as_of` asks what held at a time, and `known_by` uses only what had been learned by a time.
        """
        filters = Filters(view=view, entity=entity, as_of=moment(as_of), known_by=moment(known_by), archived=archived)
        limit, query = _limit(limit), _typed(query, "query")
        return find(self._workspace, query, limit, filters) if query else []

    def views(self) -> list[ViewReport]:
        return view_reports(self._workspace)

    def noise(self) -> list[Gated]:
        """The episodes that the noise gate holds, newest first."""
        return self._memory.noise.contents()

    def admit(self, episode_id: str) -> None:
        """Let an episode out of the noise pile, for good."""
        with self._workspace.writing("noise"):
            self._memory.noise.admit_for_good(_typed(episode_id, "id"), self._workspace.clock())

    def why(self, item_id: str, *, raw: bool = False) -> PatternTrace | EpisodeOffspring:
        """The lineage of a pattern or an episode. Episodes' text is included only if `raw`."""
        with self._workspace.database.transaction(read_only=True):
            return why(self._memory, _typed(item_id, "id"), self._workspace.clock(), raw=raw)

    def vouch(self, pattern_id: str) -> Pattern:
        """Give a pattern the owner's trust. It no longer fades, and survives its authors' revocation."""
        return self._decide(pattern_id, "vouch")

    def retract(self, pattern_id: str) -> Pattern:
        """Take a pattern out of use, reopen what it had closed, and refuse to learn it again."""
        return self._decide(pattern_id, "retract")

    def reinstate(self, pattern_id: str) -> Pattern:
        """Undo a vouch or a retraction, or bring back a pattern that was archived, closed or merged."""
        return self._decide(pattern_id, "reinstate")

    def revoke(self, author: str, *, undo: bool = False, apply: bool = False) -> Revocation:
        """Withdraw what came from calls that saw an author. Without `apply` it is only a preview."""
        with self._workspace.writing("revoke"):
            return revoke(self._memory, author, self._workspace.clock(), undo=undo, apply=apply)

    def runs(self, *, limit: int = 20) -> list[RunSummary]:
        return run_summaries(self._workspace, _limit(limit))

    def replay(self, run_id: str, *, live: bool = False, progress: Progress = no_progress) -> Replay:
        """Run a pipeline again from its journal or, if `live`, on today's model and prompts. It changes nothing."""
        return learning.replay(self._workspace, _typed(run_id, "id"), live, progress)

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
                patterns=sum(self._memory.patterns.count_by_state().values()),
                unembedded_patterns=len(vectors.lacking()),
            )

    def status(self) -> Status:
        return status_of(self._workspace)

    def verify(self) -> Verification:
        """Look for edited, removed or reordered records in the episode log."""
        return verify(self._workspace.database, self._memory.episodes)

    def _decide(self, pattern_id: str, action: Action) -> Pattern:
        patterns, now, pattern_id = self._memory.patterns, self._workspace.clock(), _typed(pattern_id, "id")
        with self._workspace.writing(action):
            patterns.decide(pattern_id, action, now)
            return patterns.get(patterns.number_of(pattern_id), now)

    def _since(self, days: int | None) -> datetime | None:
        if days is not None and not 1 <= days <= MAX_DAYS:
            raise BadInput(f"The number of days must be from 1 to {MAX_DAYS:,}.")
        return self._workspace.clock() - timedelta(days=days) if days else None


def _typed(text: str, what: str) -> str:
    if len(text) > MAX_TYPED_CHARACTERS:
        raise BadInput(f"The {what} is longer than {MAX_TYPED_CHARACTERS:,} characters. Shorten it.")
    return visible(text).strip()


def _limit(limit: int) -> int:
    if not 1 <= limit <= MAX_HITS:
        raise BadInput(f"The limit must be from 1 to {MAX_HITS:,}.")
    return limit
