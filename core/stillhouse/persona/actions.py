"""What the agent has done, with which skills and rules, and how it was received.

An action is recorded only once its text exists, so a failed call leaves no mark against a skill.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, Literal

from pydantic import model_validator

from stillhouse.errors import NotFound
from stillhouse.memory.episode import Episode
from stillhouse.memory.excerpt import episode_of
from stillhouse.memory.memory import Memory
from stillhouse.persona.files import text_hash
from stillhouse.persona.findings import Findings
from stillhouse.persona.persona import Persona
from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.lineage import author_node, link
from stillhouse.store.records import Record, stamp

Judge = Literal["owner", "approval", "reception"]
"""A plain approval of a draft is often routine, so it stands only until the owner or the audience says more."""


Kind = Literal["excerpt", "pattern", "case", "skill", "message", "file", "enclosed"]


class Chosen(Record):
    """A piece of evidence, without its words."""

    kind: Kind
    id: str
    why: str = ""


class Read(Record):
    notes: int
    of: int

    @property
    def remark(self) -> str:
        read = f"Read {self.notes:,} of {self.of:,} note{'s' * (self.of != 1)}"
        return f"{read}." if self.notes >= self.of else f"{read}, so this may be partial. `ask --all` reads them all."


class Action(Record):
    id: str
    run_id: str
    at: datetime
    conversation: str
    episode: str
    """It holds the situation and what the agent wrote."""
    authors: tuple[str, ...]
    """Every outsider whose words, or whose patterns, were in its prompt."""
    skills: dict[str, str]
    """The hash of each skill's text, by its name."""
    evidence: tuple[Chosen, ...] = ()
    """All but the skills."""
    read: Read | None = None
    is_by_code: bool = False
    """Code wrote it from its evidence, so there is nothing to check."""
    findings: Findings | None = None
    """None for what is no answer to the owner, and for the answers of releases that checked none."""
    summary: str
    summarised: int
    """The summary stands for this many of the conversation's first turns."""
    character: tuple[str, ...] = ()
    """The hashes of the identity, constitution and rules in its prompt."""
    exchange: str = ""
    """A hash of the message and the answer, by which a chat client's history is recognised, also once erased."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_3(cls, stored: Any) -> Any:
        """Up to that format, the log has a list for each kind of evidence."""
        if not isinstance(stored, dict) or "recalled" not in stored:
            return stored
        excerpts = stored.get("excerpts", ())
        others = [name for name in stored["recalled"] if name not in map(episode_of, excerpts)]
        evidence = [Chosen(kind="pattern" if name.startswith("pat-") else "message", id=name) for name in others]
        evidence += [Chosen(kind="excerpt", id=name) for name in excerpts]
        return stored | {"evidence": [*evidence, *(Chosen(kind="case", id=name) for name in stored.get("cases", ()))]}

    def ids(self, *kinds: Kind) -> list[str]:
        return [item.id for item in self.evidence if item.kind in kinds]

    @property
    def recalled(self) -> list[str]:
        """The patterns and episodes."""
        return list(dict.fromkeys(map(episode_of, self.ids("pattern", "message", "excerpt", "file"))))

    @property
    def drew_on(self) -> tuple[str, ...]:
        return (*self.recalled, *self.ids("case"))


class Outcome(Record):
    action: str
    judge: Judge
    good: bool
    comment: str
    at: datetime
    better: str = ""
    """What the owner would have answered."""


class SkillRecord(Record):
    """Of a skill's present text. A rewrite starts afresh."""

    uses: int = 0
    good: int = 0
    bad: int = 0

    @property
    def weight(self) -> float:
        """From 0 to 2, and 1 with no outcomes."""
        return 2 * (self.good + 1) / (self.good + self.bad + 2)


class Compliance(Record):
    checked: int = 0
    kept_at_once: int = 0
    kept: int = 0
    """At once, or after the one rewrite."""


class Actions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, action: Action, checks: Mapping[str, tuple[bool, bool]]) -> None:
        database = self._database
        record = action.model_dump_json()
        database.insert("actions", id=action.id, conversation=action.conversation, at=stamp(action.at), record=record)
        link(database, action.id, map(author_node, action.authors))
        uses = [(action.id, name, version) for name, version in action.skills.items()]
        database.execute_many("INSERT INTO skill_uses VALUES (?, ?, ?)", uses)
        rows = [(action.id, version, *kept) for version, kept in checks.items()]
        database.execute_many("INSERT INTO rule_checks VALUES (?, ?, ?, ?)", rows)

    def has(self, action_id: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM actions WHERE id = ?", action_id))

    def rated_answers(self) -> list[str]:
        return self._database.column("SELECT action FROM outcomes WHERE judge = 'owner' AND action GLOB 'ans-*'")

    def get(self, action_id: str) -> Action:
        record = self._database.value("SELECT record FROM actions WHERE id = ?", action_id)
        if record is None:
            raise NotFound(f"There is no answer {action_id}. `stillhouse ask` prints each answer's id.")
        return Action.model_validate_json(record)

    def in_conversation(self, conversation: str) -> list[Action]:
        sql = "SELECT record FROM actions WHERE conversation = ? ORDER BY number"
        return self._database.records(Action, sql, conversation)

    def declined_since(self, at: datetime) -> list[Action]:
        declined = "json_extract(record, '$.findings.is_declined') AND id NOT IN tainted"
        sql = f"SELECT record FROM actions WHERE at >= ? AND {declined} ORDER BY +number"
        return self._database.records(Action, sql, stamp(at))

    def with_exchanges(self, exchanges: Iterable[str]) -> list[Action]:
        """Oldest first."""
        sql = (
            f"SELECT record FROM actions WHERE conversation > '' AND json_extract(record, '$.exchange') {AMONG} "
            "ORDER BY number"
        )
        return self._database.records(Action, sql, as_list(exchanges))

    def all(self) -> Iterator[Action]:
        """Oldest first."""
        rows = self._database.execute("SELECT record FROM actions ORDER BY number")
        return (Action.model_validate_json(record) for (record,) in rows)

    def runs_of(self, ids: Iterable[str]) -> list[str]:
        sql = f"SELECT json_extract(record, '$.run_id') FROM actions WHERE id {AMONG}"
        return self._database.column(sql, as_list(ids))

    def erase(self, ids: Collection[str]) -> None:
        blank = "json_set(record, '$.authors', json('[]'), '$.summary', '', '$.skills', json('{}'))"
        self._database.execute(f"UPDATE actions SET record = {blank} WHERE id {AMONG}", as_list(ids))
        self._database.execute(f"DELETE FROM skill_uses WHERE action {AMONG}", as_list(ids))
        self._database.execute(f"UPDATE outcomes SET comment = '', better = '' WHERE action {AMONG}", as_list(ids))

    def openings(self, limit: int) -> list[Action]:
        """The first answer of each conversation, beginning with the one that went on last."""
        sql = (
            "SELECT record FROM (SELECT min(number) AS first, max(number) AS last FROM actions WHERE conversation > '' "
            "GROUP BY conversation ORDER BY last DESC LIMIT ?) JOIN actions ON number = first ORDER BY last DESC"
        )
        return self._database.records(Action, sql, limit)

    def follow_up(self, memory: Memory, action_id: str, episode: Episode, now: datetime) -> None:
        """Store an experience that repeats an action's words. It is ignored if anyone behind them is revoked."""
        episode = episode.model_copy(update={"use": "experience", "occurred_at": now})
        memory.record([episode], now)
        link(self._database, episode.id, map(author_node, self.get(action_id).authors))

    def rate(self, outcome: Outcome) -> None:
        """A judge's later word replaces their earlier one."""
        is_news = [earlier.good for earlier in self.outcomes_of(outcome.action, outcome.judge)] != [outcome.good]
        self._database.execute("DELETE FROM outcomes WHERE action = ? AND judge = 'approval'", outcome.action)
        self._database.execute(
            "INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?, ?, ?, ?)",
            *(outcome.action, outcome.judge, outcome.good, outcome.comment, stamp(outcome.at), outcome.better),
        )
        self._database.count({f"outcomes.{'good' if outcome.good else 'bad'}": is_news})

    def unrate(self, action_id: str) -> None:
        self._database.execute("DELETE FROM outcomes WHERE action = ?", action_id)

    def outcomes_of(self, action_id: str, judge: Judge) -> list[Outcome]:
        sql = "SELECT * FROM outcomes WHERE action = ? AND judge = ?"
        return [Outcome(**row) for row in self._database.rows(sql, action_id, judge)]

    def outcomes(self, skill_text: str | None = None) -> list[Outcome]:
        """Newest first: of all actions, or of those that used this version of a skill."""
        rows = self._database.rows(
            "SELECT * FROM outcomes WHERE action NOT IN tainted "
            "AND (? IS NULL OR action IN (SELECT action FROM skill_uses WHERE version = ?)) ORDER BY rowid DESC",
            *[skill_text and text_hash(skill_text)] * 2,
        )
        return [Outcome(**row) for row in rows]

    def liked_with(self, skill_text: str, limit: int) -> list[str]:
        """The episodes of the latest actions that used this version of a skill, and that the owner rated good."""
        sql = (
            "SELECT json_extract(record, '$.episode') FROM skill_uses JOIN outcomes USING (action) "
            "JOIN actions ON id = action WHERE version = ? AND judge = 'owner' AND good AND action NOT IN tainted "
            "ORDER BY skill_uses.rowid DESC LIMIT ?"
        )
        return self._database.column(sql, text_hash(skill_text), limit)

    def corrected_between(self, start: datetime, end: datetime) -> list[Action]:
        """Those of that time that the owner has rated bad, or given a better answer for."""
        sql = (
            "SELECT record FROM actions JOIN outcomes ON action = id "
            "WHERE judge = 'owner' AND (NOT good OR better > '') AND actions.at >= ? AND actions.at < ? ORDER BY number"
        )
        return self._database.records(Action, sql, stamp(start), stamp(end))

    def verdicts(self) -> dict[str, bool]:
        """Whether each rated action was good. The owner's word prevails, and a plain approval is no rating."""
        sql = "SELECT action, good FROM outcomes WHERE judge != 'approval' ORDER BY judge = 'owner'"
        return {action: bool(good) for action, good in self._database.rows(sql)}

    def draft_outcomes_between(self, start: datetime, end: datetime) -> list[tuple[str, Judge, int, int]]:
        """For each skill and judge, how many drafts were good and how many bad."""
        sql = (
            "SELECT coalesce(skill, '(none)'), judge, sum(good), sum(NOT good) FROM outcomes "
            "LEFT JOIN skill_uses USING (action) WHERE action GLOB 'out-*' AND at BETWEEN ? AND ? GROUP BY 1, 2"
        )
        return list(map(tuple, self._database.rows(sql, stamp(start), stamp(end))))

    def skill_records(self, persona: Persona, latest: int = -1) -> dict[str, SkillRecord]:
        """Over all the uses of each, or over so many of the latest."""
        sql = (
            "SELECT count(DISTINCT action) AS uses, total(good AND counts) AS good, total(NOT good AND counts) AS bad "
            "FROM (SELECT action, action NOT IN tainted AS counts FROM skill_uses WHERE version = ? "
            "ORDER BY rowid DESC LIMIT ?) LEFT JOIN outcomes USING (action)"
        )
        versions = {skill.name: text_hash(persona.texts[skill.path]) for skill in persona.skills}
        return {name: SkillRecord(**self._database.rows(sql, version, latest)[0]) for name, version in versions.items()}

    def compliance(self, rule_text: str) -> Compliance:
        sql = (
            "SELECT count(*) AS checked, total(kept_at_once) AS kept_at_once, total(kept) AS kept "
            "FROM rule_checks WHERE version = ?"
        )
        return Compliance(**self._database.rows(sql, text_hash(rule_text))[0])

    def count_breaking_rules(self, latest: int) -> int:
        """Among so many of the latest."""
        sql = (
            "SELECT count(DISTINCT action) FROM (SELECT action, kept FROM rule_checks ORDER BY rowid DESC LIMIT 200) "
            "WHERE NOT kept AND action IN (SELECT id FROM actions ORDER BY number DESC LIMIT ?)"
        )
        return int(self._database.value(sql, latest))

    def count_since(self, since: datetime) -> int:
        return int(self._database.value("SELECT count(*) FROM actions WHERE at >= ?", stamp(since)))

    def uses_since(self, since: datetime) -> dict[str, set[str]]:
        """The actions in which each skill was chosen, by its name."""
        found: dict[str, set[str]] = {}
        sql = "SELECT skill, id FROM actions JOIN skill_uses ON action = id WHERE at >= ?"
        for skill, action in self._database.rows(sql, stamp(since)):
            found.setdefault(skill, set()).add(action)
        return found
