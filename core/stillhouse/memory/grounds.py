"""The recorded facts about a pattern, and what follows from them.

Nothing here is overwritten: sources, a model's verdicts and the owner's decisions are only added. A pattern's state is
worked out from them, so undoing something needs no inverse operation, only one more decision.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from stillhouse.memory.followed import gone_since
from stillhouse.memory.sources import Source, Sources
from stillhouse.memory.trust import OWNERS_WORD, Trust, trust_of
from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.records import Record, stamp

Relation = Literal["same", "refines", "contradicts", "may_contradict"]
"""The last closes nothing: it is a doubt between two of the owner's notes, which is put to the owner."""
Action = Literal["vouch", "retract", "reinstate", "undo"]


_CLOSING = ("refines", "contradicts")


class Support(Record):
    source: Source
    episodes: tuple[str, ...]


class Decision(Record):
    action: Action
    at: datetime
    last_verdict: int
    """A decision on a pattern overrules the verdicts against it up to this one."""


@dataclass(frozen=True)
class Verdict:
    """The subject would take the object's place: it refines it, contradicts it, or says the same and is kept."""

    number: int
    subject: int
    relation: Relation
    object: int


class Grounds:
    def __init__(self, database: Database, sources: Sources) -> None:
        self._database = database
        self._sources = sources

    def add_verdict(self, call: str, subject: int, relation: Relation, object_: int) -> None:
        self._database.insert("verdicts", call=call, subject=subject, relation=relation, object=object_)

    def add_decision(self, about: str, action: str, now: datetime) -> None:
        last_verdict = self._database.value("SELECT coalesce(max(number), 0) FROM verdicts")
        self._database.insert("decisions", about=about, action=action, at=stamp(now), last_verdict=last_verdict)

    def all_on(self, number: int) -> list[Decision]:
        """Oldest first, with those that were undone."""
        sql = "SELECT decisions.* FROM patterns JOIN decisions ON about = id WHERE patterns.number = ? ORDER BY 1"
        return [Decision(**row) for row in self._database.rows(sql, number)]

    def decisions(self, number: int) -> list[Decision]:
        standing: list[Decision] = []
        for decision in self.all_on(number):
            standing = standing[:-1] if decision.action == "undo" else [*standing, decision]
        return standing

    def decided(self) -> list[int]:
        return self._database.column("SELECT number FROM patterns WHERE id IN (SELECT about FROM decisions) ORDER BY 1")

    def verdicts_against(self, number: int, up_to: int | None = None) -> list[tuple[str, int, Relation]]:
        """The call, subject and relation of each, whether or not it stands."""
        sql = "SELECT call, subject, relation FROM verdicts WHERE object = ? AND number <= coalesce(?, number)"
        return [(call, subject, relation) for call, subject, relation in self._database.rows(sql, number, up_to)]

    def overruled_with(self, number: int) -> list[int]:
        """The patterns of each pair with this one on which the owner has overruled the model."""
        rows = self._database.rows(
            "SELECT number, subject, relation, object FROM verdicts WHERE subject = ?1 OR object = ?1", number
        )
        overruled = filter(self._is_overruled, (Verdict(*row) for row in rows))
        return [other for verdict in overruled for other in (verdict.subject, verdict.object)]

    def cited_by(self, source_id: str) -> dict[int, tuple[str, ...]]:
        """The episodes that a source cites for each pattern."""
        rows = self._database.rows("SELECT pattern, episodes FROM supports WHERE source = ? ORDER BY 1", source_id)
        return {number: tuple(json.loads(episodes)) for number, episodes in rows}

    def judged_in(self, calls: Iterable[str]) -> list[int]:
        return self._database.column(f"SELECT subject FROM verdicts WHERE call {AMONG}", as_list(calls))

    def supported_by(self, sources: Iterable[str]) -> list[int]:
        return self._database.column(f"SELECT pattern FROM supports WHERE source {AMONG}", as_list(sources))

    def last_action(self, number: int) -> str | None:
        return next((decision.action for decision in reversed(self.decisions(number))), None)

    def removal(self, number: int) -> Literal["erased", "retracted", "withdrawn"] | None:
        """A removed pattern has no effect on any other."""
        action = self.last_action(number)
        sql = "SELECT text = '', id IN tainted FROM patterns WHERE number = ?"
        [(is_erased, is_tainted)] = self._database.rows(sql, number)
        if is_erased and is_tainted:
            return "erased"
        if action == "retract":
            return "retracted"
        return "withdrawn" if is_tainted and action != "vouch" else None

    def gone_since(self, number: int) -> str | None:
        """If all that it rests on has been edited out of its file, or deleted, and the owner has not kept it."""
        since = gone_since(self._database, number)
        return since if since and self.last_action(number) is None else None

    def verdicts(self, number: int) -> list[Verdict]:
        """Those in force that involve a pattern: the latest on each pair, from calls that saw no revoked author."""
        rows = self._database.rows(
            "SELECT number, subject, relation, object FROM verdicts "
            "WHERE (subject = ? OR object = ?) AND call NOT IN tainted ORDER BY number",
            number,
            number,
        )
        latest = {frozenset((row["subject"], row["object"])): Verdict(*row) for row in rows}
        return [verdict for verdict in latest.values() if self._stands(verdict)]

    def keeper(self, number: int) -> int | None:
        """The pattern of which this one is a mere rewording."""
        return next((v.subject for v in self.verdicts(number) if v.relation == "same" and v.object == number), None)

    def closers(self, number: int) -> list[int]:
        against = [v.subject for v in self.verdicts(number) if v.relation in _CLOSING and v.object == number]
        return [subject for subject in against if self.trust(subject).may_close(self.trust(number))]

    def disputes(self, number: int) -> list[int]:
        """The patterns that contradict this one, or that it contradicts, without the strength to close."""
        return [
            verdict.object if verdict.subject == number else verdict.subject
            for verdict in self.verdicts(number)
            if verdict.relation in ("contradicts", "may_contradict")
            and verdict.subject not in self.closers(verdict.object)
        ]

    def doubts(self) -> list[Verdict]:
        """The doubtful contradictions between live patterns that the owner has yet to settle, oldest first."""
        rows = self._database.rows(
            "SELECT number, subject FROM verdicts WHERE relation = 'may_contradict' "
            "AND (SELECT count(*) FROM standing WHERE pattern IN (subject, object) AND state = 'live') = 2 ORDER BY 1"
        )
        return [verdict for number, subject in rows for verdict in self.verdicts(subject) if verdict.number == number]

    def origin(self, number: int) -> Support:
        """The source that wrote the pattern, whether or not it still counts."""
        [(record, episodes)] = self._database.rows(
            "SELECT record, episodes FROM patterns JOIN supports USING (source) JOIN sources ON sources.id = source "
            "WHERE number = ? AND pattern = number",
            number,
        )
        return Support(source=Source.model_validate_json(record), episodes=json.loads(episodes))

    def supports(self, number: int) -> list[Support]:
        """The sources that count for a pattern and for its rewordings, in the order of learning."""
        family = [number]
        for member in family:
            reworded = (v.object for v in self.verdicts(member) if v.relation == "same" and v.subject == member)
            family += [other for other in reworded if other not in family and self.keeper(other) == member]
        rows = self._database.rows(
            f"SELECT source, episodes FROM supports WHERE pattern {AMONG} AND source NOT IN tainted ORDER BY rowid",
            as_list(family),
        )
        cited: dict[str, list[str]] = {}
        for source, episodes in rows:
            cited.setdefault(source, []).extend(json.loads(episodes))
        return [Support(source=self._sources.get(source), episodes=tuple(cited[source])) for source in cited]

    def trust(self, number: int) -> Trust:
        if self.last_action(number) == "vouch":
            return OWNERS_WORD
        source_type = self._database.value("SELECT source_type FROM patterns WHERE number = ?", number)
        return trust_of(source_type, (support.source for support in self.supports(number)))

    def _is_overruled(self, verdict: Verdict) -> bool:
        return any(d.action != "retract" and d.last_verdict >= verdict.number for d in self.decisions(verdict.object))

    def _stands(self, verdict: Verdict) -> bool:
        is_void = any(self.removal(side) or self.gone_since(side) for side in (verdict.subject, verdict.object))
        return not (is_void or self._is_overruled(verdict))
