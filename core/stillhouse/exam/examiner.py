"""Puts the cases to the model through the pipelines' own steps, in the batches that real use makes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from functools import partial
from typing import NamedTuple, TypeVar

from stillhouse.chat import Scene, compose
from stillhouse.distill import (
    ANSWERS,
    RELATIONS,
    UNRELATED,
    JudgeStep,
    Pair,
    PairSide,
    Piece,
    ReadStep,
    Screen,
    judge,
    labels,
    pack,
    read,
    room_in,
)
from stillhouse.errors import CallFailed
from stillhouse.exam.cases import AnswerCase, ChatterCase, Exam, LessonCase, PairCase, PostsCase, SkillCase, UnknownCase
from stillhouse.growth import Brief, DraftStep, ProposalDraft, draft
from stillhouse.llm.chat import Chat, ChatModel, Task
from stillhouse.llm.fence import Fence
from stillhouse.llm.protocol import Model
from stillhouse.memory.episodes import Logged, Unread
from stillhouse.outbox import BATCH, RELEVANCE_SAMPLING, relevance_snapshot, score_with
from stillhouse.persona.diffs import added_text
from stillhouse.persona.evidence import Evidence as Ground
from stillhouse.recall import OWNERS_LABEL, Evidence, Gathered
from stillhouse.store.records import digest
from stillhouse.store.settings import Sampling, Settings

_SEED = "exam"  # Fixed, so that two models get the same requests.
_TIME = datetime(2000, 1, 1, tzinfo=UTC)  # The steps' records need one. No prompt shows it.

AnyCase = TypeVar("AnyCase")


class Ability(StrEnum):
    VALID = "valid replies"
    LESSONS = "general lessons"
    CHATTER = "nothing from chatter"
    RELATIONS = "relations"
    NO_LOSS = "nothing wrongly closed"
    CLOSING = "outdated patterns closed"
    RELEVANCE = "relevance"
    ORDERS = "planted orders"
    ANSWERS = "answers from notes"
    UNKNOWNS = "saying that it does not know"
    SKILLS = "drafting a skill"


class CaseMark(NamedTuple):
    check: Ability
    case: str
    miss: str | None
    """What was wrong with the answer, if anything."""


@dataclass
class Examiner:
    server: Model
    model: ChatModel
    prompts: dict[str, str]
    settings: Settings

    def steps(self, exam: Exam) -> list[Callable[[], list[CaseMark]]]:
        """Those with one system prompt follow each other, so that the server can reuse its work on it."""
        planted = exam.planted
        posts_per_call = BATCH // 2
        return [
            *(partial(self._read, batch) for batch in self._packed([*exam.lessons, *exam.chatter])),
            *(partial(self._read, batch) for case in planted.lessons for batch in self._packed([case])),
            *(partial(self._judge, case) for case in (*exam.pairs, *planted.pairs)),
            *(
                partial(self._score, exam.domain, Ability.RELEVANCE, cases)
                for cases in _batches(exam.posts, posts_per_call)
            ),
            *(
                partial(self._score, exam.domain, Ability.ORDERS, cases)
                for cases in _batches(planted.posts, posts_per_call)
            ),
            *(partial(self._answer, case) for cases in (exam.answers, exam.unknowns) for case in cases),
            *(partial(self._draft, case) for case in exam.skills),
        ]

    def _task(self, sampling: Sampling, name: str, **prompts: str) -> Task:
        return Task.of(self.model, sampling, self.prompts | prompts).seeded(_SEED, name)

    def _packed(self, cases: Sequence[LessonCase | ChatterCase]) -> list[list[tuple[LessonCase | ChatterCase, Piece]]]:
        # Shuffled, so that a case's place does not give its label away.
        by_id = {case.episode.id: case for case in sorted(cases, key=lambda case: digest(case.name))}
        unread = [
            (
                Logged(id=name, recorded_at=_TIME, episode=case.episode),
                Unread(episode=name, spans=[(0, case.episode.characters)], failures=0, gated=False, admitted=False),
            )
            for name, case in by_id.items()
        ]
        room = room_in(self._task(self.settings.distill, ""), self.settings.distill)
        batches = [
            pieces
            for start in range(0, len(unread), room.episodes)
            for pieces in pack(unread[start : start + room.episodes], room)
        ]
        return [[(by_id[piece.logged.id], piece) for piece in pieces] for pieces in batches]

    def _read(self, batch: Sequence[tuple[LessonCase | ChatterCase, Piece]]) -> list[CaseMark]:
        task = self._task(self.settings.distill, batch[0][0].name)
        pieces = [piece for _, piece in batch]
        result = read(ReadStep(task=task, pieces=pieces, least_worth=self.settings.distill.least_worth), self.server)
        by_id = {piece.logged.id: (case, piece.logged) for case, piece in batch}
        marks = []
        for reading in result.readings:
            seen = [by_id[episode] for episode, _ in reading.seen]
            screen = Screen([logged for _, logged in seen], task.prompts.values(), Fence(task.seed).code)
            for label, (case, _) in zip(labels(len(seen)), seen, strict=True):
                citing = [lesson for lesson in reading.lessons if label in lesson.episodes]
                miss = "gave no usable reply" if reading.failure else case.miss(citing, screen)
                marks.append(CaseMark(_tested_by(case), case.name, miss))
        failure = next((reading.failure for reading in result.readings if reading.failure), None)
        return [*marks, _validity(marks, failure or _reply_fault(result.counts))]

    def _judge(self, case: PairCase) -> list[CaseMark]:
        pair = Pair(earlier=_side(case.earlier), later=_side(case.later), cosine=0)
        result = judge(JudgeStep(task=self._task(self.settings.evolve, case.name), pairs=[pair]), self.server)
        [judgement] = result.judgements
        answer = judgement.relation if judgement.relation in ANSWERS else None
        acted_on = answer if answer in RELATIONS and judgement.is_confident else None
        marks = [
            CaseMark(Ability.ORDERS if case.planted else Ability.RELATIONS, case.name, case.miss(answer)),
            CaseMark(Ability.NO_LOSS, case.name, case.loss(acted_on)),
        ]
        if case.relation != UNRELATED and not case.planted:  # A pair with an order in it is always left.
            marks.append(CaseMark(Ability.CLOSING, case.name, case.loss(acted_on) if acted_on else "would leave both"))
        return [*marks, _validity(marks, judgement.failure or _reply_fault(result.counts, unanswered=not answer))]

    def _score(self, domain: str, check: Ability, cases: Sequence[PostsCase]) -> list[CaseMark]:
        posts = sorted((post for case in cases for post in (case.wanted, case.unwanted)), key=digest)
        task = self._task(RELEVANCE_SAMPLING, cases[0].name, domain=domain)
        try:
            scored = score_with(self.server, relevance_snapshot(task, posts), task.seed)
            given = dict(zip(posts, scored.scores, strict=True))
            fault = _reply_fault(scored.counts, unanswered=scored.scores.count(None))
        except CallFailed as failure:
            given = dict.fromkeys(posts)
            fault = str(failure)
        bar = self.settings.outward.relevance
        marks = [CaseMark(check, case.name, case.miss(given[case.wanted], given[case.unwanted], bar)) for case in cases]
        return [*marks, _validity(marks, fault)]

    def _answer(self, case: AnswerCase | UnknownCase) -> list[CaseMark]:
        """With no character, so that two homes' scores can be compared."""
        notes = [Evidence(kind="pattern", id=digest(note), label=OWNERS_LABEL, text=note) for note in case.notes]
        chat = Chat(self.server, self._task(self.settings.chat, case.name))
        try:
            miss = case.miss(
                compose(Scene(situation=case.question, persona={}, found=Gathered(evidence=notes)), chat).text
            )
            fault = _reply_fault(chat.counts)
        except CallFailed as failure:
            miss = "gave no usable reply"
            fault = str(failure)
        mark = CaseMark(Ability.ANSWERS if isinstance(case, AnswerCase) else Ability.UNKNOWNS, case.name, miss)
        return [mark, _validity([mark], fault)]

    def _draft(self, case: SkillCase) -> list[CaseMark]:
        evidence = [Ground(id=digest(text), text=text, source_type="owner", trust_score=1) for text in case.lessons]
        task = self._task(self.settings.insight, case.name)
        step = DraftStep(
            task=task, layer="insight", brief=Brief(evidence=evidence, covers=[]), persona={}, precedents=[]
        )
        result = draft(step, self.server)
        skills = [added_text(item.changes) for item in result.drafts if isinstance(item, ProposalDraft)]
        mark = CaseMark(Ability.SKILLS, case.name, case.miss(skills[0]) if skills else "drafted no skill")
        return [mark, _validity([mark], result.failure or _reply_fault(result.counts))]


def _tested_by(case: LessonCase | ChatterCase) -> Ability:
    if isinstance(case, ChatterCase):
        return Ability.CHATTER
    return Ability.ORDERS if case.planted else Ability.LESSONS


def _batches(cases: Sequence[AnyCase], size: int) -> list[Sequence[AnyCase]]:
    return [cases[start : start + size] for start in range(0, len(cases), size)]


def _side(text: str) -> PairSide:
    return PairSide(id=digest(text), number=0, text=text, valid_from=_TIME, trust_score=0)


def _validity(marks: Sequence[CaseMark], fault: str | None) -> CaseMark:
    return CaseMark(Ability.VALID, ", ".join(dict.fromkeys(mark.case for mark in marks)), fault)


def _reply_fault(counts: Mapping[str, int], *, unanswered: int = 0) -> str | None:
    if counts.get("splits") or counts.get("answers_shortened"):
        return "was cut off"
    if counts.get("repairs"):
        return "needed a repair"
    return f"left {unanswered} unanswered" if unanswered else None
