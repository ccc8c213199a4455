"""How each chat model did in the exam on this home, which decides what its verdicts may close and merge."""

from datetime import datetime
from typing import Literal

from stillhouse.llm.chat import ChatModel
from stillhouse.store.database import Database
from stillhouse.store.shelf import Shelf, Shelved

Fitness = Literal["passed", "untested", "failed"]
"""Its verdicts may close or merge away any pattern; any but the owner's; or none."""


class SatExam(Shelved):
    """Its id is the model's digest, so other weights under the same name start afresh."""

    model: str
    at: datetime
    reason: str | None
    """Why it failed, if it did."""


_PASSED = Shelf("passed_exams", SatExam, 20)
_FAILED = Shelf("failed_exams", SatExam, 20)


def note_exam(database: Database, model: ChatModel, failure: str | None, now: datetime) -> None:
    """It replaces what earlier exams said of these weights, and of others that had this name."""
    with database.transaction():
        for shelf in (_PASSED, _FAILED):
            for earlier in shelf.latest(database):
                if earlier.id == model.digest or earlier.model == model.name:
                    shelf.remove(database, earlier.id)
        shelf = _FAILED if failure else _PASSED
        shelf.put(database, SatExam(id=model.digest, model=model.name, at=now, reason=failure))


def fitness_of(database: Database, model: ChatModel) -> Fitness:
    if _FAILED.get(database, model.digest):
        return "failed"
    return "passed" if _PASSED.get(database, model.digest) else "untested"


def exam_notice(database: Database, model_name: str) -> str | None:
    """By name, so that it needs no model server."""
    for failed in _FAILED.latest(database):
        if failed.model == model_name:
            return (
                f"{failed.model} failed the exam on {failed.at:%Y-%m-%d}: {failed.reason}. So it closes and merges no "
                "pattern. Choose another model, or run `stillhouse doctor --model` again."
            )
    return None
