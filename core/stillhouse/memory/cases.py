"""Cases: a situation, and what the owner wanted in it. Each is an episode in the log, and this is their index."""

import re
from collections.abc import Collection, Iterable
from datetime import datetime

from stillhouse.errors import NotFound
from stillhouse.memory.episodes import Logged
from stillhouse.memory.stated import AFTER_A_DRAFT
from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.records import Record, digest
from stillhouse.text.speech import read_message
from stillhouse.text.words import exact_words, word_count

MOST_EXPECTED_WORDS = 8

_FILLER = re.compile(r"(?i:\b(?:an|the|is|please)\b|['’]s\b)|\ba(?= \w)")  # A capital A may be a name.
_UNTAINTED = "(id NOT IN tainted OR json_array_length(record, '$.authors') = 0)"
_IN_USE = f"NOT is_dropped AND {_UNTAINTED}"


class Case(Record):
    id: str
    """Its episode's."""
    at: datetime
    question: str
    wanted: str
    """The owner's answer, or one that they liked. Empty if they only said what was wrong."""
    refused: str
    """The answer that they rated bad, unless it is their own question and they gave a better."""
    comment: str
    is_correction: bool
    """If not, the owner only liked an answer."""
    answer_id: str
    """The answer or draft that was rated."""
    from_owner: bool
    """If not, an outsider put the question. The owner's own may quote one."""
    authors: tuple[str, ...]
    """The outsiders who touched the question or the agent's answer."""
    is_after_a_draft: bool = False
    """Whether the owner had requested or supposed something earlier in that conversation."""

    @classmethod
    def of(cls, logged: Logged) -> "Case":
        episode = logged.episode
        said = {passage.role: passage.text for passage in episode.passages}
        heard = [passage for passage in episode.passages if passage.role == "message" or passage.voice == "external"]
        remarks = [passage for passage in episode.passages if (passage.role, passage.voice) == ("comment", "owner")]
        is_liked = said.get("rating") == "good"
        answer = said.get("answer", "")
        answer_id = episode.details.get("answer", "")
        from_owner = answer_id.startswith("ans-") or all(passage.voice == "owner" for passage in heard)
        # A correction outlasts the revocation of whoever had misled the agent.
        is_all_the_owners = from_owner and "better" in said
        return cls(
            id=logged.id,
            at=logged.at,
            question=heard[-1].text if heard else "",
            wanted=said.get("better") or (answer if is_liked else ""),
            refused="" if is_liked or is_all_the_owners else answer,
            comment=remarks[0].text if remarks else "",
            is_correction="better" in said or not is_liked,
            answer_id=answer_id,
            from_owner=from_owner,
            authors=() if is_all_the_owners else episode.authors,
            is_after_a_draft=AFTER_A_DRAFT in episode.details,
        )

    @property
    def expected(self) -> str:
        """The words of a wanted answer that is short enough for code to look for, such as a name or a label."""
        found = exact_words(self.wanted)
        return " ".join(found) if word_count(found) <= MOST_EXPECTED_WORDS else ""

    @property
    def is_made_up(self) -> bool:
        """Whether it holds a draft, or follows from a supposition, and so answers no question about what is so."""
        if not self.answer_id.startswith("ans-") or (self.is_correction and self.expected):
            return False
        return read_message(self.question).makes_up or (self.is_after_a_draft and not self.is_correction)

    def withheld(self) -> "Case":
        """Without an outsider's words, which `why --raw` shows."""
        return self if self.from_owner else self.model_copy(update={"question": ""})

    def replaces(self, earlier: "Case") -> bool:
        """For two cases of one question. A bare "that is wrong" leaves the right answer standing."""
        if self.answer_id and self.answer_id == earlier.answer_id:
            return True
        if self.wanted:
            return bool(earlier.wanted) or not earlier.comment
        return exact_words(self.refused) == exact_words(earlier.wanted or earlier.refused)

    def only_confirms(self, earlier: "Case") -> bool:
        return not (self.is_correction or self.comment) and exact_words(self.wanted) == exact_words(earlier.wanted)


def key_of(question: str) -> str:
    """The same for two askings of one question. Likeness cannot tell that: a cat's dose is very like a dog's."""
    return digest(exact_words(_FILLER.sub(" ", question)) or question)


class Cases:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, logged: Logged) -> None:
        """Any other episode is passed over, as is a rated post, which answers nothing."""
        # An imported record may claim any kind, but never has the owner's voice in these roles.
        said = (passage.role for passage in logged.episode.passages if passage.voice == "owner")
        case = None if {"rating", "better"}.isdisjoint(said) else Case.of(logged)
        if case and case.question:
            sql = "INSERT OR REPLACE INTO cases VALUES (NULL, ?, ?, ?, 0, ?)"
            self._database.execute(sql, case.id, key_of(case.question), case.question, case.model_dump_json())

    def add_ratings(self, episodes: Iterable[Logged]) -> None:
        """For a home from before there were cases."""
        if self._database.value("SELECT 1 FROM cases"):
            return
        rated = set(self._database.column("SELECT action FROM outcomes WHERE judge = 'owner'"))
        for logged in episodes:
            if logged.episode.details.get("answer") in rated:
                self.add(logged)

    def drop(self, ids: Iterable[str]) -> None:
        self._database.execute(f"UPDATE cases SET is_dropped = 1 WHERE id {AMONG}", as_list(ids))

    def erase(self, ids: Collection[str]) -> None:
        self._database.execute(f"DELETE FROM cases WHERE id {AMONG}", as_list(ids))

    def get(self, case_id: str) -> Case:
        for case in self._select(f"{_IN_USE} AND id = ?", case_id):
            return case
        raise NotFound(f"There is no case {case_id}. `stillhouse cases` lists them.")

    def among(self, ids: Iterable[str]) -> list[Case]:
        """Also those that were replaced or dropped since."""
        return self._select(f"{_UNTAINTED} AND id {AMONG}", as_list(ids))

    def questions(self) -> list[str]:
        return self._database.column(f"SELECT DISTINCT question FROM cases WHERE {_IN_USE}")

    def of_questions(self, questions: Iterable[str]) -> list[Case]:
        """With those that later ones have replaced."""
        return self._select(f"{_IN_USE} AND key {AMONG}", as_list(map(key_of, questions)))

    def wanting(self, answer: str) -> list[Case]:
        return self._select(f"{_IN_USE} AND json_extract(record, '$.wanted') = ? COLLATE NOCASE", answer)

    def holding(self, questions: Iterable[str] | None = None) -> list[Case]:
        """Oldest first, without those that later ones have replaced."""
        found = self._select(_IN_USE) if questions is None else self.of_questions(questions)
        by_key: dict[str, list[Case]] = {}
        for case in found:
            rivals = by_key.setdefault(key_of(case.question), [])
            if not any(map(case.only_confirms, rivals)):
                rivals[:] = [*(earlier for earlier in rivals if not case.replaces(earlier)), case]
        held = {case.id for rivals in by_key.values() for case in rivals}
        return [case for case in found if case.id in held]

    def _select(self, where: str, *parameters: object) -> list[Case]:
        return self._database.records(Case, f"SELECT record FROM cases WHERE {where} ORDER BY number", *parameters)
