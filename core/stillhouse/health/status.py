"""The counts that show an owner what a home holds, and that its mechanisms really fire."""

import sys

from stillhouse.contemplation import Contemplation, contemplation_status
from stillhouse.deployment import Deployment, deployment_of
from stillhouse.health.beginning import is_on_moltbook
from stillhouse.heartbeat import waiting_requests
from stillhouse.llm.fitness import exam_notice
from stillhouse.memory.episode import shown_name
from stillhouse.memory.readers import Reader
from stillhouse.memory.revocation import revoked_authors
from stillhouse.outbox import Activity, activity
from stillhouse.persona.audiences import undecided_files
from stillhouse.review import list_proposals
from stillhouse.store.records import Record
from stillhouse.tracing import RunSummary, run_summaries
from stillhouse.trust import Doubt, doubts_in
from stillhouse.workspace import Workspace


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
    unembedded_excerpts: int = 0
    unjudged_patterns: int
    past_patterns: dict[str, int]
    """Those that are no longer live, by state."""
    pending_proposals: int
    pending_requests: int
    """With the notices."""

    doubts: list[Doubt] = []
    undecided_files: list[str] = []
    """Rules that have become private. Every draft waits until the owner has called each public or private."""
    is_on_moltbook: bool = True
    """Whether that is its purpose, or it has ever had an account there."""
    activity: Activity
    contemplation: Contemplation
    deployment: Deployment
    model: str
    model_notice: str | None = None
    """Set if the model has failed the exam, and so closes no pattern."""
    embedder: str
    failures: dict[str, int]
    """How many undistilled episodes have been tried, by the reason that they last failed."""
    last_run: RunSummary | None
    counts: dict[str, int]
    """Totals over the life of the home."""


def status_of(workspace: Workspace, reader: Reader) -> Status:
    """Any reader gets the numbers. Names and reasons have no lineage, so they are for the owner."""
    is_owner = reader is Reader.OWNER
    memory = workspace.memory
    deployment = deployment_of(workspace)
    outward = activity(workspace)
    with workspace.database.transaction(read_only=True):
        states = memory.patterns.count_by_state()
        return Status(
            home=str(workspace.home.root),
            episodes=memory.episodes.count("experience"),
            undistilled=memory.episodes.count_unread(),
            events=memory.episodes.count("event"),
            noise=len(memory.noise.contents()),
            ignored=memory.episodes.count_ignored(),
            revoked_authors=list(map(shown_name, revoked_authors(workspace.database))) if is_owner else [],
            patterns=states.get("live", 0),
            past_patterns={state: count for state, count in states.items() if state != "live"},
            unjudged_patterns=len(memory.patterns.unjudged()),
            usable_patterns=memory.patterns.count_usable(),
            unembedded_patterns=len(memory.vectors.lacking()),
            unembedded_excerpts=memory.excerpt_vectors.waiting(),
            pending_proposals=len(list_proposals(workspace, Reader.OWNER, "pending", sys.maxsize, 0)),
            pending_requests=len(waiting_requests(workspace.database)),
            doubts=[it for it in doubts_in(memory) if memory.audiences.allows(reader, it.earlier.id, it.later.id)],
            undecided_files=undecided_files(workspace.database) if is_owner else [],
            is_on_moltbook=is_on_moltbook(workspace),
            activity=outward,
            contemplation=contemplation_status(workspace.database, reader, workspace.clock()),
            deployment=deployment,
            model=workspace.settings.model.chat,
            model_notice=exam_notice(workspace.database, workspace.settings.model.chat),
            embedder=workspace.settings.model.embedding,
            failures=memory.episodes.failures() if is_owner else {},
            last_run=next(iter(run_summaries(workspace.database, reader, 1)), None),
            counts=workspace.database.counts(),
        )
