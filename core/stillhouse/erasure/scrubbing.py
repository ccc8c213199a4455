"""Carries out the erasures that the log records. Each store blanks its own rows, and can do so twice."""

from datetime import datetime
from pathlib import Path

from stillhouse.chat import Actions
from stillhouse.contemplation import erase_insights
from stillhouse.erasure.reach import mentions
from stillhouse.memory.memory import Memory
from stillhouse.memory.revocation import follow_taint
from stillhouse.outbox import Outbox, erase_sightings
from stillhouse.persona.proposals import Proposals
from stillhouse.runs.jobs import Jobs
from stillhouse.runs.runs import Runs
from stillhouse.store.lineage import ERASED, link, unlink_authors
from stillhouse.store.shelf import erase_shelved


def finish_erasure(memory: Memory, vault: Path, now: datetime) -> None:
    """The caller holds the writer's lock, and no transaction."""
    database = memory.database
    ids = memory.erasing()
    with database.transaction():  # It also keeps a server's other threads from adding to the log.
        erase_insights(database, vault, ids)
        memory.erase(ids)
        _taint(memory, ids, now)
        Actions(database).erase(ids)
        erase_sightings(database, ids)
        Outbox(database).erase(ids, now)
        erase_shelved(database, ids)
        Proposals(database).erase(ids, now)
        Jobs(database).erase(lambda record: mentions(record, ids))
        Runs(database).erase(ids)
        memory.episodes.erase_from_log(ids)
    database.compact()
    memory.end_erasure()


def _taint(memory: Memory, ids: set[str], now: datetime) -> None:
    """Lineage forgets whose they were, and treats them as it does a revoked author's."""
    unlink_authors(memory.database, ids)
    for name in ids:
        if not name.startswith("run-"):
            link(memory.database, name, [ERASED])
    follow_taint(memory, now)
    memory.states.refresh(memory.patterns.numbers_among(ids), now)  # A revocation may have tainted them already.
