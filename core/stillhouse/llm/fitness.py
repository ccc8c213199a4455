"""The chat models that have failed the exam on this home. Their verdicts close and merge nothing."""

from datetime import datetime

from stillhouse.llm.chat import ChatModel
from stillhouse.store.database import Database
from stillhouse.store.shelf import Shelf, Shelved


class FailedExam(Shelved):
    """Its id is the model's digest, so other weights under the same name start afresh."""

    model: str
    at: datetime
    reason: str


_FAILED = Shelf("failed_exams", FailedExam, 20)


def note_exam(database: Database, model: ChatModel, failure: str | None, now: datetime) -> None:
    """It replaces what earlier exams said of these weights, and of others that had this name."""
    with database.transaction():
        for failed in _FAILED.latest(database):
            if failed.id == model.digest or failed.model == model.name:
                _FAILED.remove(database, failed.id)
        if failure:
            _FAILED.put(database, FailedExam(id=model.digest, model=model.name, at=now, reason=failure))


def has_failed(database: Database, model: ChatModel) -> bool:
    return _FAILED.get(database, model.digest) is not None


def exam_notice(database: Database, model_name: str) -> str | None:
    """By name, so that it needs no model server."""
    for failed in _FAILED.latest(database):
        if failed.model == model_name:
            return (
                f"{failed.model} failed the exam on {failed.at:%Y-%m-%d}: {failed.reason}. So it closes and merges no "
                "pattern. Choose another model, or run `stillhouse doctor --model` again."
            )
    return None
