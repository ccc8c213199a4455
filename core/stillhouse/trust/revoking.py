"""`revoke`: what it does to memory, to waiting proposals and to the character."""

from stillhouse.memory.revocation import Revocation, find_author, revoke
from stillhouse.persona.dependents import Dependent, dependents
from stillhouse.store.lineage import author_node
from stillhouse.trust.decided import AuthorDecided
from stillhouse.workspace import Workspace


class RevocationReport(Revocation):
    dependents: list[Dependent]
    """The character's files that came from this author's calls. They stay until the owner changes them."""
    stale_proposals: list[str]


def revoke_author(workspace: Workspace, name: str, *, undo: bool, apply: bool) -> RevocationReport:
    gate = workspace.gate
    database = workspace.database
    now = workspace.clock()
    with workspace.working("revoke"):
        files = gate.record_edits(now)
        author = find_author(database, name)
        with database.transaction(keep=apply):
            revocation = revoke(workspace.memory, name, now, undo=undo, apply=apply)
            stale = gate.mark_stale(files, now)
            if apply:
                workspace.memory.log_decisions([AuthorDecided(author=author, is_revoked=not undo)], now)
        influenced = [] if undo else dependents(workspace.database, files, author_node(author))
        return RevocationReport(**dict(revocation), dependents=influenced, stale_proposals=stale)
