"""The queue of proposals, and the memory of what became of them. Only an erasure changes a stored one."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import date, datetime
from typing import Literal

from stillhouse.errors import DamagedState, NotFound
from stillhouse.persona.audit import Audit, Event
from stillhouse.persona.evidence import Evidence
from stillhouse.persona.files import GOALS_FILE, IDENTITY, Change, Files, Kind
from stillhouse.persona.tallies import TRIED, Tried
from stillhouse.store.database import AMONG, Database, DayTotal, as_list
from stillhouse.store.lineage import link
from stillhouse.store.records import Record, canonical, digest

Status = Literal["pending", "approved", "rejected", "stale", "rolled_back", "worse"]
"""One that did worse in its trial is out of the queue, but the owner may still approve it."""

ERASED_TITLE = "(erased)"
_NO_FILES: dict[Kind, str] = {
    "identity": IDENTITY,
    "goals": GOALS_FILE,
    "constitution": "constitution/erased.md",
    "rule": "rules/erased.md",
    "skill": "skills/erased/SKILL.md",
    "recipe": "recipes/erased.md",
}


class Content(Record):
    id: str
    kind: Kind
    layer: str
    run_id: str
    created_at: datetime
    title: str
    reason: str
    changes: tuple[Change, ...]
    """At most one of them writes a file, unless it undoes a merge. The others delete."""
    evidence: tuple[Evidence, ...]
    tokens_added: int
    moved: float | None = None
    """For an identity, how far its meaning moved: 0 is not at all, and 1 is as far as an unrelated text."""


class Stored(Record):
    content: Content
    status: Status
    note: str
    """Why it was rejected, or is stale."""


class Proposals:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._audit = Audit(database)

    def add(self, content: Content, parents: Collection[str]) -> None:
        record = canonical(content).decode()
        self._database.insert("proposals", id=content.id, kind=content.kind, status="pending", note="", record=record)
        link(self._database, content.id, parents)
        self._audit.append(Event(at=content.created_at, action="proposed", subject=content.id, digest=digest(record)))

    def get(self, proposal_id: str) -> Stored:
        for stored in self._select("id = ?", proposal_id):
            return stored
        raise NotFound(f"There is no proposal {proposal_id}. `stillhouse proposals` lists them.")

    def with_status(self, *statuses: str, limit: int = -1, offset: int = 0) -> list[Stored]:
        """Newest first."""
        among = f"status {AMONG} ORDER BY number DESC LIMIT ? OFFSET ?"
        return self._select(among, as_list(statuses), limit, offset)

    def all(self) -> list[Stored]:
        return self._select("1")

    def count_pending(self) -> int:
        return int(self._database.value("SELECT count(*) FROM proposals WHERE status = 'pending'"))

    def acceptance_by_day(self, since: date) -> dict[date, DayTotal]:
        return self._database.by_day(
            "SELECT json_extract(record, '$.created_at') AS at, status = 'approved' AS value FROM proposals "
            "WHERE status IN ('approved', 'rejected', 'rolled_back')",
            since,
        )

    def statuses_between(self, start: datetime, end: datetime) -> Counter[str]:
        """Of those that were made in that time."""
        made = self._database.rows("SELECT json_extract(record, '$.created_at'), status FROM proposals")
        return Counter(status for at, status in made if start <= datetime.fromisoformat(at) < end)

    def among(self, ids: Iterable[str]) -> list[Content]:
        return [stored.content for stored in self._select(f"id {AMONG}", as_list(ids))]

    def set_status(self, proposal_id: str, status: Status, note: str = "") -> None:
        self._database.execute("UPDATE proposals SET status = ?, note = ? WHERE id = ?", status, note, proposal_id)
        if status == "stale":  # Nobody has judged it, so its evidence may be used again.
            self._database.execute("DELETE FROM considered WHERE proposal = ?", proposal_id)

    def note_trial(self, tried: Tried) -> None:
        """A trial takes a proposal out of the queue or puts it back, and never approves it."""
        TRIED.put(self._database, tried)
        if self.get(tried.id).status in ("pending", "worse"):
            is_worse = tried.tally.is_worse
            self.set_status(tried.id, "worse" if is_worse else "pending", "It made answers worse." if is_worse else "")

    def erase(self, ids: Collection[str], now: datetime) -> list[str]:
        """What an approval wrote is the history's to keep or lose. Return those that changed and were once approved."""
        erased = {content.id: content for content in self.among(ids)}
        approved = [name for name, content in erased.items() if self._erase(content, now)]

        def without_reason(event: Event) -> Event:
            return event.model_copy(update={"note": ""}) if event.subject in erased and not event.revision else event

        if erased:
            self._audit.rewrite(without_reason)
        return approved

    def _erase(self, content: Content, now: datetime) -> bool:
        proposal_id = content.id
        # A file is cited by its path, which has words in it.
        cited = (item for item in content.evidence if "/" not in item.id)
        evidence = tuple(item.model_copy(update={"text": "", "authors": ()}) for item in cited)
        nothing = Change(path=_NO_FILES[content.kind], before=None, after=None)
        kept = content.model_copy(
            update={"title": ERASED_TITLE, "reason": "", "changes": (nothing,), "evidence": evidence}
        )
        approvals = [event for event in self._audit.about(proposal_id) if event.action == "approved"]
        if not (self.get(proposal_id).status == "approved" and any(event.changes for event in approvals)):
            self.set_status(proposal_id, "stale", "Its evidence was erased.")
        if kept != content:
            record = canonical(kept).decode()
            self._database.execute("UPDATE proposals SET record = ? WHERE id = ?", record, proposal_id)
            self._audit.append(Event(at=now, action="erased", subject=proposal_id, digest=digest(record)))
        return bool(approvals) and kept != content

    def staleness(self, content: Content, files: Files) -> str | None:
        if content.title == ERASED_TITLE:
            return "Its evidence was erased."
        changed = [change.path for change in content.changes if not files.hold(change.path, change.before)]
        if changed:
            return f"{changed[0]} has changed since this was proposed."
        removed = self._database.column(
            "SELECT id FROM patterns JOIN standing ON pattern = number "
            f"WHERE state IN ('withdrawn', 'retracted', 'erased') AND id {AMONG} "
            "UNION SELECT node FROM tainted JOIN actions ON id = node "
            f"WHERE node {AMONG} UNION SELECT id FROM cases WHERE (is_dropped OR id IN tainted) AND id {AMONG}",
            *[as_list(item.id for item in content.evidence)] * 3,
        )
        return f"Its evidence {removed[0]} was withdrawn, retracted or erased." if removed else None

    def consider(self, layer: str, nodes: Collection[str], proposal_id: str | None) -> None:
        """Note that a layer has put this material to the model, so that it is not asked about it again."""
        rows = [(layer, node, proposal_id or "") for node in nodes]
        self._database.execute_many("INSERT OR IGNORE INTO considered VALUES (?, ?, ?)", rows)

    def considered(self, layer: str) -> dict[str, list[str]]:
        """For each node, the proposals that came of it."""
        found: dict[str, list[str]] = {}
        for node, proposal_id in self._database.rows("SELECT node, proposal FROM considered WHERE layer = ?", layer):
            found.setdefault(node, []).extend(filter(None, [proposal_id]))
        return found

    def covered_by(self, proposal_id: str) -> list[str]:
        return self._database.column("SELECT node FROM considered WHERE proposal = ?", proposal_id)

    def require_intact(self, proposal_id: str) -> None:
        record = self._database.value("SELECT record FROM proposals WHERE id = ?", proposal_id)
        if digest(record) not in [event.digest for event in self._audit.about(proposal_id)]:
            raise DamagedState(f"{proposal_id} is not what the audit log says was proposed. Reject it.")

    def problems(self) -> Iterator[str]:
        for proposal_id in self._database.column("SELECT id FROM proposals"):
            try:
                self.require_intact(proposal_id)
            except DamagedState:
                yield f"{proposal_id} is not what the audit log says was proposed."

    def _select(self, where: str, *parameters: object) -> list[Stored]:
        rows = self._database.rows(f"SELECT record, status, note FROM proposals WHERE {where}", *parameters)
        return [Stored(content=Content.model_validate_json(row[0]), status=row[1], note=row[2]) for row in rows]
