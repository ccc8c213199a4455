"""`doctor --model`: has the model sit the exam, and adds up its marks."""

from collections.abc import Sequence
from functools import partial

from stillhouse.exam.cases import Exam, Part
from stillhouse.exam.examiner import Ability, CaseMark, Examiner
from stillhouse.llm.fitness import note_exam
from stillhouse.llm.protocol import ChatReply, ChatRequest, Model
from stillhouse.progress import Progress, counted
from stillhouse.runs.admission import Admission
from stillhouse.runs.steps import Recorder
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace

SCORE_MODEL = "score-model"
SCORE_MODEL_IN_FULL = "score-model-full"
# What a model must reach for its verdicts to be acted on.
LEAST_SHARES = {Ability.RELATIONS: 0.7, Ability.NO_LOSS: 0.95}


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
    failure: str | None = None
    """Why it may close no pattern, if it may not."""


def score_model(workspace: Workspace, progress: Progress, *, full: bool = False) -> ModelScore:
    """The quick form is the part that the prompts were tuned on."""
    parts: list[Part] = ["tuning", "held-out"] if full else ["tuning"]
    model = workspace.chat_model()
    score = score_on(workspace, workspace.server, list(map(Exam.packaged, parts)), progress)
    with workspace.writing("doctor"):
        note_exam(workspace.database, model, score.failure, workspace.clock())
    return score


def score_on(workspace: Workspace, server: Model, exams: Sequence[Exam], progress: Progress) -> ModelScore:
    model = _PatientModel(server, workspace.shared.admission)
    task = workspace.task(workspace.settings.distill)
    examiner = Examiner(model, task.model, task.prompts, workspace.settings)
    steps = [step for exam in exams for step in examiner.steps(exam)]
    marks: list[CaseMark] = []
    for number in counted(progress, "Scoring the model", range(len(steps))):
        marks += steps[number]()
    replies = [call.answer for call in model.calls if isinstance(call.answer, ChatReply)]
    checks = [_tally(check, [mark for mark in marks if mark.check == check]) for check in Ability]
    return ModelScore(
        model=task.model.name,
        checks=checks,
        calls=len(model.calls),
        prompt_tokens=sum(reply.prompt_tokens for reply in replies),
        reply_tokens=sum(reply.reply_tokens for reply in replies),
        seconds=round(sum(call.seconds for call in model.calls), 1),
        failure=_failure(checks),
    )


class _PatientModel(Recorder):
    def __init__(self, server: Model, admission: Admission) -> None:
        super().__init__(server)
        self._admission = admission

    def chat(self, request: ChatRequest) -> ChatReply:
        return self._admission.in_background(partial(super().chat, request))


def _tally(check: str, marks: Sequence[CaseMark]) -> CheckScore:
    misses = [f"{mark.case}: {mark.miss}" for mark in marks if mark.miss]
    return CheckScore(name=check, passed=len(marks) - len(misses), total=len(marks), misses=misses)


def _failure(checks: Sequence[CheckScore]) -> str | None:
    short = [check for check in checks if check.passed < check.total * LEAST_SHARES.get(Ability(check.name), 0)]
    return "; ".join(f"{check.name}, {check.passed} of {check.total}" for check in short) or None
