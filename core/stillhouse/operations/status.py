"""The counts that show an owner what a home holds, and that its mechanisms really fire."""

import sys
from itertools import islice

from stillhouse.memory.episode import shown_name
from stillhouse.memory.revocation import revoked_authors
from stillhouse.memory.verify import MAX_PROBLEMS, LogVerification, verify
from stillhouse.mind.heartbeat.requests import waiting
from stillhouse.operations.contemplating import Contemplation, contemplation
from stillhouse.operations.deployment import Deployment, deployment_of
from stillhouse.operations.outward.deciding import Activity, activity
from stillhouse.operations.reviewing import proposals
from stillhouse.operations.run_log import RunSummary, run_summaries
from stillhouse.persona.audit import Audit
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace


class Verification(LogVerification):
    audit_head: str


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
    pending_requests: int
    """With the notices."""

    activity: Activity
    contemplation: Contemplation
    deployment: Deployment
    model: str
    embedder: str
    failures: dict[str, int]
    """How many undistilled episodes have been tried, by the reason that they last failed."""
    last_run: RunSummary | None
    counts: dict[str, int]
    """Totals over the life of the home."""


def verify_state(workspace: Workspace) -> Verification:
    log, audit = verify(workspace.database, workspace.memory.episodes), Audit(workspace.database)
    with workspace.database.transaction(read_only=True):
        problems = [*log.problems, *islice(audit.problems(), MAX_PROBLEMS)]
        problems += islice(workspace.gate.proposals.problems(), MAX_PROBLEMS)
        return Verification(**dict(log) | {"ok": not problems, "problems": problems}, audit_head=audit.head)


def status_of(workspace: Workspace) -> Status:
    memory, deployment, outward = workspace.memory, deployment_of(workspace), activity(workspace)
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
            pending_proposals=len(proposals(workspace, "pending", sys.maxsize, 0)),
            pending_requests=len(waiting(workspace.database)),
            activity=outward,
            contemplation=contemplation(workspace),
            deployment=deployment,
            model=workspace.settings.model.chat,
            embedder=workspace.settings.model.embedding,
            failures=memory.episodes.failures(),
            last_run=next(iter(run_summaries(workspace.database, 1)), None),
            counts=workspace.database.counts(),
        )
