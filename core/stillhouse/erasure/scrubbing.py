"""Carries out the erasures that the log records. Every step can be done twice."""

from datetime import datetime
from pathlib import Path

from stillhouse.contemplation import remove_notes
from stillhouse.erasure.reach import mentions
from stillhouse.memory.memory import Memory
from stillhouse.memory.revocation import follow_taint
from stillhouse.outbox import QUEUED, Outbox, Target
from stillhouse.persona.proposals import Proposals
from stillhouse.runs.runs import Runs
from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.lineage import ERASED, link

_STATEMENTS = (
    f"UPDATE episodes SET use = 'erased', unread = NULL, failure = NULL, gated_by = NULL WHERE id {AMONG}",
    f"DELETE FROM entities WHERE pattern IN (SELECT number FROM patterns WHERE id {AMONG})",
    f"DELETE FROM vectors WHERE pattern IN (SELECT number FROM patterns WHERE id {AMONG})",
    f"UPDATE patterns SET text = '', fingerprint = '', opening = '' WHERE id {AMONG}",
    f"UPDATE sources SET record = json_set(record, '$.authors', json('[]')) WHERE id {AMONG}",
    f"UPDATE actions SET record = json_set(record, '$.authors', json('[]'), '$.summary', '') WHERE id {AMONG}",
    f"UPDATE outcomes SET comment = '' WHERE action {AMONG}",
    f"DELETE FROM edges WHERE child {AMONG} AND parent GLOB 'author:*'",
    # The row stays, or the item would be answered again.
    f"UPDATE seen SET author = '', fingerprint = '', episode = NULL WHERE episode {AMONG}",
    f"DELETE FROM insights WHERE id {AMONG}",
    # Scratch names no sources.
    "DELETE FROM thoughts WHERE thought_at NOT NULL "
    f"AND EXISTS (SELECT 1 FROM runs WHERE kind = 'contemplate' AND id {AMONG})",
    f"DELETE FROM shelves WHERE id {AMONG} AND shelf NOT IN ('marks', 'read')",
)


def finish_erasure(memory: Memory, vault: Path, now: datetime) -> None:
    """The caller holds the writer's lock, and no transaction."""
    database = memory.database
    ids = memory.erasing()
    with database.transaction():  # It also keeps a server's other threads from adding to the log.
        remove_notes(database, vault, ids)
        _scrub(memory, ids, now)
        files = database.column(f"SELECT DISTINCT file FROM episodes WHERE id {AMONG}", as_list(ids))
        memory.episodes.log.erase(files, ids)
    database.compact()
    memory.end_erasure()


def _scrub(memory: Memory, ids: set[str], now: datetime) -> None:
    database = memory.database
    for sql in _STATEMENTS:
        database.execute(sql, as_list(ids))
    for name in (name for name in ids if not name.startswith("run-")):
        link(database, name, [ERASED])
    follow_taint(memory, now)
    patterns = database.column(f"SELECT number FROM patterns WHERE id {AMONG}", as_list(ids))
    memory.states.refresh(patterns, now)  # A revocation may have tainted them already.
    _scrub_drafts(database, ids, now)
    _scrub_jobs(database, ids)
    for proposal_id in database.column(f"SELECT id FROM proposals WHERE id {AMONG}", as_list(ids)):
        Proposals(database).erase(proposal_id, ids, now)
    Runs(database).erase(ids)
    database.execute("DELETE FROM text_vectors")
    memory.keywords.rebuild()
    memory.vectors.renumber()


def _scrub_drafts(database: Database, ids: set[str], now: datetime) -> None:
    outbox = Outbox(database)
    for draft in map(outbox.get, database.column(f"SELECT id FROM drafts WHERE id {AMONG}", as_list(ids))):
        target = Target(item=draft.target.item, root=draft.target.root)
        draft = outbox.save(
            draft.model_copy(update={"title": "", "text": "", "target": target, "objections": [], "note": ""})
        )
        if draft.status in QUEUED:
            outbox.move(draft, "blocked", now, cause="erased")
    database.execute(f"UPDATE drafts SET author = '' WHERE id {AMONG}", as_list(ids))


def _scrub_jobs(database: Database, ids: set[str]) -> None:
    holding = [name for name, record in database.execute("SELECT id, record FROM jobs") if mentions(record, ids)]
    blank = "json_set(record, '$.result', NULL, '$.error', NULL, '$.notices', json('[]'))"
    database.execute(f"UPDATE jobs SET record = {blank} WHERE id {AMONG}", as_list(holding))
