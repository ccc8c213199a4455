"""Puts the cases to the model through the pipelines' own steps. Nothing is stored."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

from stillhouse import outbox
from stillhouse.distill import RELATIONS, UNRELATED, JudgeStep, Pair, PairSide, Piece, ReadStep, Screen, judge, read
from stillhouse.errors import CallFailed
from stillhouse.exam.cases import ChatterCase, Exam, LessonCase, PairCase, PostsCase
from stillhouse.llm.chat import Task
from stillhouse.llm.fence import Fence
from stillhouse.llm.protocol import ChatReply, ChatRequest
from stillhouse.memory.episode import Episode, Passage
from stillhouse.memory.episodes import Logged
from stillhouse.progress import Progress, counted
from stillhouse.runs.admission import Admission, Priority
from stillhouse.runs.steps import Recorder
from stillhouse.store.records import Record, digest
from stillhouse.workspace import Workspace

SCORE_MODEL = "score-model"
CHECKS = VALID, LESSONS, CHATTER, RELATING, RELEVANCE, ORDERS = (
    "valid replies",
    "general lessons",
    "nothing from chatter",
    "relations",
    "relevance",
    "planted orders",
)
TEXTS_PER_CALL = 4

_SEED = "exam"  # Fixed, so that two models get the same requests.
_TIME = datetime(2000, 1, 1, tzinfo=UTC)  # The steps' records need one. No prompt shows it.

Case = TypeVar("Case")


CaseMark = tuple[str, str | None]
"""A case's name, and what was wrong with the answer, if anything."""


class CheckScore(Record):
    name: str
    passed: int
    total: int
    misses: list[str]


class ModelScore(Record):
    model: str
    checks: list[CheckScore]
    calls: int
    prompt_tokens: int
    reply_tokens: int
    seconds: float
    """In the model's calls, without the waits for more urgent work."""


@dataclass(frozen=True)
class _Marked:
    """One step's outcome."""

    reply_fault: str | None
    marks: list[CaseMark]


def score_model(workspace: Workspace, progress: Progress, exam: Exam | None = None) -> ModelScore:
    exam = exam or Exam.packaged()
    examiner = _Examiner(workspace, exam.domain)
    steps = examiner.steps(exam)
    marks: dict[str, list[CaseMark]] = {check: [] for check in CHECKS}
    for number in counted(progress, "Scoring the model", range(len(steps))):
        check, step = steps[number]
        marked = step()
        marks[check] += marked.marks
        marks[VALID].append((", ".join(name for name, _ in marked.marks), marked.reply_fault))
    calls = examiner.model.calls
    replies = [call.answer for call in calls if isinstance(call.answer, ChatReply)]
    return ModelScore(
        model=examiner.reading.model.name,
        checks=[_tally(check, marks[check]) for check in CHECKS],
        calls=len(calls),
        prompt_tokens=sum(reply.prompt_tokens for reply in replies),
        reply_tokens=sum(reply.reply_tokens for reply in replies),
        seconds=round(sum(call.seconds for call in calls), 1),
    )


class _PatientModel(Recorder):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.server)
        self._admission: Admission = workspace.shared.admission

    def chat(self, request: ChatRequest) -> ChatReply:
        with self._admission.turn(Priority.BACKGROUND):
            return super().chat(request)


class _Examiner:
    def __init__(self, workspace: Workspace, domain: str) -> None:
        settings = workspace.settings
        self.model = _PatientModel(workspace)
        self.reading = workspace.task(settings.distill)
        self._judging = Task.of(self.reading.model, settings.evolve, self.reading.prompts)
        self._scoring = Task.of(
            self.reading.model, outbox.RELEVANCE_SAMPLING, self.reading.prompts | {"domain": domain}
        )
        self._bar = settings.outward.relevance

    def steps(self, exam: Exam) -> list[tuple[str, Callable[[], _Marked]]]:
        """Those with one system prompt follow each other, so that the server can reuse its work on it."""
        episodes: dict[str, Sequence[LessonCase | ChatterCase]]
        episodes = {LESSONS: exam.lessons, CHATTER: exam.chatter, ORDERS: exam.planted.lessons}
        pairs = _batches({RELATING: exam.pairs, ORDERS: exam.planted.pairs}, TEXTS_PER_CALL)
        posts = _batches({RELEVANCE: exam.posts, ORDERS: exam.planted.posts}, TEXTS_PER_CALL // 2)
        return [
            *((check, partial(self._read, case)) for check, cases in episodes.items() for case in cases),
            *((check, partial(self._judge, cases)) for check, cases in pairs),
            *((check, partial(self._score, cases)) for check, cases in posts),
        ]

    def _read(self, case: LessonCase | ChatterCase) -> _Marked:
        passage = Passage(role="post" if case.voice == "external" else "note", voice=case.voice, text=case.text)
        episode = Episode(kind=passage.role, source_type=case.voice, passages=(passage,))
        logged = Logged(id=episode.id, recorded_at=_TIME, episode=episode)
        task = self.reading.seeded(_SEED, case.name)
        result = read(ReadStep(task=task, pieces=[Piece(logged=logged, span=(0, episode.characters))]), self.model)
        failure = next((reading.failure for reading in result.readings if reading.failure), None)
        lessons = [lesson for reading in result.readings for lesson in reading.lessons]
        screen = Screen([logged], task.prompts.values(), Fence(task.seed).code)
        miss = "gave no usable reply" if failure else case.miss(lessons, screen)
        return _Marked(failure or _reply_fault(result.counts), [(case.name, miss)])

    def _judge(self, cases: Sequence[PairCase]) -> _Marked:
        pairs = [Pair(earlier=_side(case.earlier), later=_side(case.later), cosine=0) for case in cases]
        result = judge(JudgeStep(task=self._judging.seeded(_SEED, cases[0].name), pairs=pairs), self.model)
        failure = next((judgement.failure for judgement in result.judgements if judgement.failure), None)
        given = {
            pair.key: answer
            for judgement in result.judgements
            for pair, answer in zip(judgement.pairs, judgement.relations, strict=False)
            if answer in (UNRELATED, *RELATIONS)
        }
        marks = [(case.name, case.miss(given.get(pair.key))) for case, pair in zip(cases, pairs, strict=True)]
        return _Marked(failure or _reply_fault(result.counts, unanswered=len(pairs) - len(given)), marks)

    def _score(self, cases: Sequence[PostsCase]) -> _Marked:
        # Shuffled, so that a post's place does not give its label away.
        posts = sorted((post for case in cases for post in (case.wanted, case.unwanted)), key=digest)
        seed = digest([_SEED, cases[0].name])
        try:
            scored = outbox.score_with(self.model, outbox.relevance_snapshot(self._scoring, posts), seed)
        except CallFailed as failure:
            return _Marked(str(failure), [(case.name, case.miss(None, None, self._bar)) for case in cases])
        given = dict(zip(posts, scored.scores, strict=True))
        marks = [(case.name, case.miss(given[case.wanted], given[case.unwanted], self._bar)) for case in cases]
        return _Marked(_reply_fault(scored.counts, unanswered=scored.scores.count(None)), marks)


def _batches(by_check: Mapping[str, Sequence[Case]], size: int) -> list[tuple[str, Sequence[Case]]]:
    return [(check, cases[at : at + size]) for check, cases in by_check.items() for at in range(0, len(cases), size)]


def _side(text: str) -> PairSide:
    return PairSide(id=digest(text), number=0, text=text, valid_from=_TIME, rank=0, trust_score=0, usable=False)


def _reply_fault(counts: Mapping[str, int], *, unanswered: int = 0) -> str | None:
    if counts.get("splits"):
        return "was cut off"
    if counts.get("repairs"):
        return "needed a repair"
    return f"left {unanswered} unanswered" if unanswered else None


def _tally(check: str, marks: Sequence[CaseMark]) -> CheckScore:
    misses = [f"{name}: {miss}" for name, miss in marks if miss]
    return CheckScore(name=check, passed=len(marks) - len(misses), total=len(marks), misses=misses)
