"""`doctor --notes`: asks what the owner's notes answer, once with the answer there and once with it hidden."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple

from stillhouse.backends.checker import has_a_checker
from stillhouse.backends.fetched import fetch_command
from stillhouse.chat import Earlier, Question, respond
from stillhouse.checking import BAR, Ground, Sitting, as_prose, models_of, note_sitting, sitting_of
from stillhouse.errors import BadInput, CallFailed, ModelUnavailable
from stillhouse.llm.budget import Section
from stillhouse.llm.chat import Chat, Task
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.memory.readers import Reader
from stillhouse.progress import Progress, no_progress
from stillhouse.recall import Query, subject_of
from stillhouse.store.records import Record
from stillhouse.text.sentences import is_question
from stillhouse.text.words import phrase, stems, word_count, words
from stillhouse.workspace import Workspace

SCORE_NOTES = "score-notes"
STAGE = "Asking about your notes"
QUESTIONS = 40
FEWEST_EXCERPTS = 10
WORDS_IN_A_SENTENCE = range(8, 60)
WORDS_IN_AN_ANSWER = 6
BARS = (BAR, 0.6, 0.9)
"""None is lower than the usual one: these questions are easier than people's, and would make that look safe."""
COST_OF_AN_ERROR = 2
CLEAR_GAIN = 3


class _Written(Record):
    answer: str
    question: str


class Mark(NamedTuple):
    is_right: bool
    odds: float
    """The checker's. 0 if the answer had no source."""


def score_notes(workspace: Workspace, progress: Progress) -> Sitting:
    """It stores the counts and the bar, and no question or answer."""
    if not has_a_checker():
        raise ModelUnavailable(f"There is no checker to measure. Run `{fetch_command()}` first.")
    task = workspace.task(workspace.settings.chat).at_temperature_0()
    models = _models(workspace)
    there: list[Mark] = []
    hidden: list[Mark] = []
    progress(STAGE, 0, QUESTIONS)
    for written in islice(_questions(workspace, task.seeded(models)), QUESTIONS):
        there.append(_mark(workspace, written, ""))
        hidden.append(_mark(workspace, written, written.answer))
        progress(STAGE, len(there), QUESTIONS)
    if not there:
        raise BadInput("No question could be written from the notes. Import some that have whole sentences.")
    bar = fitted_bar(there, hidden)
    sitting = Sitting(
        id=models,
        model=task.model.name,
        at=workspace.clock(),
        questions=len(there),
        answered=_passing(there, bar, is_right=True),
        guessed=_passing(hidden, bar, is_right=False),
        bar=bar,
    )
    with workspace.writing("doctor"):
        note_sitting(workspace.database, sitting)
    return sitting


def last_sitting(workspace: Workspace) -> Sitting | None:
    """Of the models that are in use."""
    active = workspace.memory.vectors.active()
    return sitting_of(workspace.database, models_of(workspace.chat_model(), active.space)) if active else None


def is_worth_scoring(workspace: Workspace) -> bool:
    has_notes = len(workspace.memory.notes.all(Reader.OWNER)) >= FEWEST_EXCERPTS
    return has_notes and has_a_checker() and last_sitting(workspace) is None


def fitted_bar(there: Sequence[Mark], hidden: Sequence[Mark]) -> float:
    def worth(bar: float) -> int:
        errors = _passing([*there, *hidden], bar, is_right=False)
        return _passing(there, bar, is_right=True) - COST_OF_AN_ERROR * errors

    best = max(BARS, key=worth)
    return best if worth(best) - worth(BAR) >= CLEAR_GAIN else BAR


def _passing(marks: Sequence[Mark], bar: float, *, is_right: bool) -> int:
    return sum(mark.odds >= bar and mark.is_right == is_right for mark in marks)


def _models(workspace: Workspace) -> str:
    with workspace.writing("doctor"):
        workspace.embed_excerpts(no_progress, in_background=True)
        return models_of(workspace.chat_model(), workspace.embed_patterns(no_progress).space)


def _questions(workspace: Workspace, task: Task) -> Iterator[_Written]:
    """One from each of some excerpts, taken at random. Code passes over any that it could not mark."""
    memory = workspace.memory
    chance = random.Random(task.seed)
    fence = Fence(task.seed)
    numbers = memory.notes.all(Reader.OWNER)
    for number in chance.sample(numbers, min(len(numbers), QUESTIONS * 3)):
        for excerpt in memory.excerpts.reader()(memory.excerpts.in_use([number], Reader.OWNER, None)).values():
            lines = [as_prose(line.text) for line in Ground.of_excerpt(excerpt).lines]
            lines = [line for line in lines if int(word_count(words(line))) in WORDS_IN_A_SENTENCE]
            for line in chance.sample(lines, min(len(lines), 1)):
                note = fence.around("\n".join(filter(None, [excerpt.origin, excerpt.stretch.header, line])))
                asking = [Section("user", fill(task.prompts["notes-question"], note=note))]
                with suppress(CallFailed):
                    write = partial(Chat(workspace.server, task).ask, asking, _Written, {})
                    written = workspace.shared.admission.in_background(write)
                    yield from [written] if _can_be_marked(written, line) else ()


def _can_be_marked(written: _Written, line: str) -> bool:
    is_copied = phrase(written.answer) in phrase(line) and word_count(words(written.answer)) <= WORDS_IN_AN_ANSWER
    is_new = bool(subject_of(written.answer) - stems(written.question))
    return is_copied and is_new and is_question(written.question) and Query(written.question).need in ("fact", "count")


def _mark(workspace: Workspace, written: _Written, hidden: str) -> Mark:
    question = Question(written.question, is_stored=False, is_brief=True, hidden=hidden, bar=BAR)
    ask = partial(respond, workspace, question, Earlier(), None, lambda: None)
    try:
        with workspace.writing("doctor"):
            response = workspace.shared.admission.in_background(ask)
    except CallFailed:
        return Mark(is_right=False, odds=0)
    wanted = stems(written.answer) - stems(written.question)
    is_right = len(wanted & stems(response.answer.answer)) * 2 > len(wanted)
    return Mark(is_right, response.odds if response.answer.sources else 0)
