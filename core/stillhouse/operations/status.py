"""The counts that show an owner what a home holds, and that its mechanisms really fire."""

from datetime import datetime

from stillhouse.memory.episode import shown_name
from stillhouse.memory.revocation import revoked_authors
from stillhouse.runs.runs import Runs
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace


class RunSummary(Record):
    id: str
    kind: str
    status: str
    started_at: datetime
    has_journal: bool
    counts: dict[str, int]


class Status(Record):
    home: str
    episodes: int
    undistilled: int
    events: int
    noise: int
    ignored: int
    """Episodes by revoked authors."""
    revoked_authors: list[str]
    patterns: int
    usable_patterns: int
    """Those that may enter a prompt whose output can be published unreviewed."""
    unembedded_patterns: int
    unjudged_patterns: int
    past_patterns: dict[str, int]
    """Those that are no longer live, by state."""
    pending_proposals: int
    model: str
    embedder: str
    failures: dict[str, int]
    """How many undistilled episodes have been tried, by the reason that they last failed."""
    last_run: RunSummary | None
    counts: dict[str, int]
    """Totals over the life of the home."""


def run_summaries(workspace: Workspace, limit: int) -> list[RunSummary]:
    database = workspace.database
    return [
        RunSummary(
            id=run.id,
            kind=run.kind,
            status=run.status,
            started_at=run.clock,
            has_journal=run.has_journal,
            counts=database.counts(run=run.id),
        )
        for run in Runs(database).latest(limit)
    ]


def status_of(workspace: Workspace) -> Status:
    memory = workspace.memory
    with workspace.database.transaction(read_only=True):
        states = memory.patterns.count_by_state()
        return Status(
            home=str(workspace.home.root),
            episodes=memory.episodes.count("experience"),
            undistilled=len(memory.episodes.unread()),
            events=memory.episodes.count("event"),
            noise=len(memory.noise.contents()),
            ignored=memory.episodes.count_ignored(),
            revoked_authors=list(map(shown_name, revoked_authors(workspace.database))),
            patterns=states.get("live", 0),
            past_patterns={state: count for state, count in states.items() if state != "live"},
            unjudged_patterns=len(memory.patterns.unjudged()),
            usable_patterns=memory.patterns.count_usable(),
            unembedded_patterns=len(memory.vectors.lacking()),
            pending_proposals=0,  # No pipeline makes proposals.
            model=workspace.settings.model.chat,
            embedder=workspace.settings.model.embedding,
            failures=memory.episodes.failures(),
            last_run=next(iter(run_summaries(workspace, 1)), None),
            counts=workspace.database.counts(),
        )
