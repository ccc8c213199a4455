"""Every outward action, as a durable row from its drafting to its reception."""

from collections.abc import Collection, Iterable, Iterator
from datetime import date, datetime
from typing import Literal

from stillhouse.errors import NotFound
from stillhouse.memory.episode import author_name
from stillhouse.outbox.periods import Periods
from stillhouse.store.database import AMONG, Database, DayTotal, as_list
from stillhouse.store.records import Record, digest, stamp
from stillhouse.store.settings import Autonomy

Kind = Literal["comment", "reply", "post", "upvote", "follow"]
Status = Literal["waiting", "released", "sending", "published", "rejected", "blocked", "expired", "failed", "unknown"]

WORDED: tuple[Kind, ...] = ("comment", "reply", "post")
QUEUED: tuple[Status, ...] = ("waiting", "released")
SENT: tuple[Status, ...] = ("sending", "published", "failed", "unknown")


def author_key(name: str) -> str:
    """Tells one author from another, and leaves no name to erase."""
    return digest(author_name(name))[:16]


class Target(Record):
    item: str = ""
    """The post or comment that is answered or voted for."""
    root: str = ""
    """The post that it stands under, or is."""
    author: str = ""
    community: str = ""


class Reception(Record):
    at: datetime
    score: int | None
    """None if it could not be found."""
    replies: int
    repliers: tuple[str, ...] = ()
    """By `author_key`."""


class Draft(Record):
    id: str
    platform: str
    kind: Kind
    target: Target
    title: str = ""
    text: str = ""
    episode: str
    """It holds what is answered, and what the model wrote."""
    autonomy: Autonomy
    created_at: datetime
    objections: list[str] = []
    """What the filters and the rule checks found."""
    uncorroborated: list[str] = []
    """The patterns in its prompt that nothing confirms. With any, it goes out only on the owner's approval."""
    sameness: float | None = None
    """Its likeness to the nearest of the agent's recent texts, from 0 to 1."""
    novelty: float | None = None
    status: Status = "waiting"
    cause: str = ""
    """The guard or filter behind its status."""
    note: str = ""
    changed_at: datetime
    approved_at: datetime | None = None
    held_until: datetime | None = None
    """Released, but kept from the adapter for a moment, so that the owner can take the approval back."""
    edited: bool = False
    sent_at: datetime | None = None
    remote_id: str | None = None
    reception: Reception | None = None

    @property
    def whole(self) -> str:
        return f"{self.title}\n\n{self.text}".strip()

    def is_held(self, now: datetime) -> bool:
        """Not if the clock has been set back since."""
        return bool(self.approved_at and self.held_until and self.approved_at <= now < self.held_until)


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, draft: Draft, author: str) -> None:
        columns = draft.model_dump(include={"id", "kind", "status"})
        times = {"created_at": stamp(draft.created_at), "changed_at": stamp(draft.changed_at)}
        self._database.insert("drafts", **columns, **times, author=author, record=draft.model_dump_json())
        Periods(self._database).count({f"drafts.{draft.kind}": 1})

    def get(self, draft_id: str) -> Draft:
        for draft in self._select("id = ?", draft_id):
            return draft
        raise NotFound(f"There is no draft {draft_id}. `stillhouse outbox` lists them.")

    def save(self, draft: Draft) -> Draft:
        sql = "UPDATE drafts SET status = ?, changed_at = ?, record = ? WHERE id = ?"
        self._database.execute(sql, draft.status, stamp(draft.changed_at), draft.model_dump_json(), draft.id)
        return draft

    def move(self, draft: Draft, status: Status, now: datetime, *, cause: str = "", note: str = "") -> Draft:
        if status != draft.status:
            Periods(self._database).count({f"outbox.{status}{'.' if cause else ''}{cause}": 1})
        changed_at = now if status != draft.status else draft.changed_at
        return self.save(
            draft.model_copy(update={"status": status, "cause": cause, "note": note, "changed_at": changed_at})
        )

    def with_status(
        self, statuses: Collection[Status], *, since: datetime | None = None, limit: int = -1, offset: int = 0
    ) -> list[Draft]:
        """Newest first. `since` is when they got that status."""
        # Most rows are published, so for those reading from the end is quicker than sorting the index.
        column = "+status" if "published" in statuses and since is None else "status"
        where = f"{column} {AMONG} AND changed_at >= ? ORDER BY number DESC LIMIT ? OFFSET ?"
        return self._select(where, as_list(statuses), stamp(since) if since else "", limit, offset)

    def created(self, since: datetime, until: datetime) -> list[Draft]:
        return self._select("created_at >= ? AND created_at <= ? ORDER BY number", stamp(since), stamp(until))

    def rivals(self, draft: Draft, limit: int) -> list[Draft]:
        """The texts that a draft must not repeat: the latest that were sent or are ahead of it, and every such post."""
        rival = (
            "id != ?1 AND kind IN ('comment', 'reply', 'post') AND (+status IN (SELECT value FROM json_each(?2)) "
            "OR status IN ('waiting', 'released') "
            "AND number < coalesce((SELECT number FROM drafts WHERE id = ?1), 1e18))"
        )
        latest = f"SELECT number FROM drafts WHERE {rival} ORDER BY number DESC LIMIT ?3"
        posts = f" OR kind = 'post' AND {rival}" if draft.kind == "post" else ""
        return self._select(f"number IN ({latest}){posts} ORDER BY number DESC", draft.id, as_list(SENT), limit)

    def addressed_to(self, author: str) -> list[Draft]:
        return self._select("author = ?", author)

    def all(self) -> Iterator[Draft]:
        """Oldest first."""
        rows = self._database.execute("SELECT record FROM drafts ORDER BY number")
        return (Draft.model_validate_json(record) for (record,) in rows)

    def among(self, ids: Iterable[str]) -> list[Draft]:
        return self._select(f"id {AMONG}", as_list(ids))

    def erase(self, ids: Collection[str], now: datetime) -> None:
        for draft in self.among(ids):
            target = Target(item=draft.target.item, root=draft.target.root)
            blank = draft.model_copy(update={"title": "", "text": "", "target": target, "objections": [], "note": ""})
            self.save(blank)
            if blank.status in QUEUED:
                self.move(blank, "blocked", now, cause="erased")
        self._database.execute(f"UPDATE drafts SET author = '' WHERE id {AMONG}", as_list(ids))

    def receptions(self, since: datetime) -> list[Reception]:
        """Of what was published since then."""
        sql = (
            "SELECT json_extract(record, '$.reception') AS found FROM drafts "
            "WHERE status = 'published' AND changed_at >= ? AND found NOT NULL"
        )
        return self._database.records(Reception, sql, stamp(since))

    def sameness_by_day(self, since: date) -> dict[date, DayTotal]:
        return self._database.by_day(
            "SELECT created_at AS at, json_extract(record, '$.sameness') AS value FROM drafts", since
        )

    def reception_by_day(self, since: date) -> dict[date, DayTotal]:
        return self._database.by_day(
            "SELECT changed_at AS at, json_extract(record, '$.reception.score') AS value FROM drafts "
            "WHERE status = 'published'",
            since,
        )

    def _select(self, where: str, *parameters: object) -> list[Draft]:
        return self._database.records(Draft, f"SELECT record FROM drafts WHERE {where}", *parameters)
