"""Carries out the erasures that the log records. Each store blanks its own rows, and can do so twice."""

from datetime import datetime

from stillhouse.chat import Actions
from stillhouse.contemplation import erase_insights
from stillhouse.erasure.wording import mentions
from stillhouse.memory.memory import Memory
from stillhouse.memory.revocation import follow_taint
from stillhouse.outbox import Outbox, erase_sightings
from stillhouse.persona.decided import ProposalDecided, Revised, gate_decisions
from stillhouse.persona.proposals import Proposals
from stillhouse.persona.unwriting import unwrite
from stillhouse.runs.jobs import Jobs
from stillhouse.runs.runs import Runs
from stillhouse.store.lineage import ERASED, link, unlink_authors
from stillhouse.store.shelf import erase_shelved
from stillhouse.workspace import Workspace


def finish_erasure(workspace: Workspace) -> None:
    """The caller holds the writer's lock, and no transaction."""
    memory = workspace.memory
    database = workspace.database
    now = workspace.clock()
    ids = memory.erasing()
    with database.transaction():  # It also keeps a server's other threads from adding to the log.
        erase_insights(database, workspace.vault, ids)
        memory.erase(ids)
        _taint(memory, ids, now)
        Actions(database).erase(ids)
        erase_sightings(database, ids)
        Outbox(database).erase(ids, now)
        erase_shelved(database, ids)
        Jobs(database).erase(lambda record: mentions(record, ids))
        Runs(database).erase(ids)
        _erase_from_character(workspace, ids)
        memory.episodes.erase_from_log(ids)
    database.compact()
    memory.end_erasure()


def _erase_from_character(workspace: Workspace, ids: set[str]) -> None:
    """What is left of each revision and approval goes into the log before its old record is taken out."""
    database = workspace.database
    now = workspace.clock()
    revisions = [Revised.of(database, event) for event in unwrite(database, workspace.home.root, ids)]
    approvals = [ProposalDecided.of(database, name) for name in Proposals(database).erase(ids, now)]
    if revisions or approvals:
        workspace.memory.log_decisions([*gate_decisions(database, []), *revisions, *approvals], now)


def _taint(memory: Memory, ids: set[str], now: datetime) -> None:
    """Lineage forgets whose they were, and treats them as it does a revoked author's."""
    unlink_authors(memory.database, ids)
    for name in ids:
        if not name.startswith("run-"):
            link(memory.database, name, [ERASED])
    follow_taint(memory, now)
    memory.states.refresh(memory.patterns.numbers_among(ids), now)  # A revocation may have tainted them already.
