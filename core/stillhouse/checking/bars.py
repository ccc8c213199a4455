"""How the models did on this home's own notes, and the check's bar that suits them."""

from datetime import datetime

from stillhouse.llm.chat import ChatModel
from stillhouse.llm.embedding import Space
from stillhouse.store.database import Database
from stillhouse.store.records import digest
from stillhouse.store.shelf import Shelf, Shelved

BAR = 0.4
"""How likely the checker must find it that a sentence follows, until a bar has been fitted."""


class Sitting(Shelved):
    """It holds only counts. Its id stands for the chat model and the embedder, so a change of either starts afresh."""

    model: str
    at: datetime
    questions: int
    answered: int
    """Rightly, with the source there."""
    guessed: int
    """Wrongly and with a source, once the true one was hidden."""
    bar: float

    @property
    def remark(self) -> str:
        return (
            f"On your notes, {self.model} answered {self.answered} of {self.questions}, and guessed in {self.guessed} "
            f"of {self.questions} when the answer was hidden. That is at best: people ask harder questions."
        )


_SITTINGS = Shelf("sittings", Sitting, 20)


def models_of(model: ChatModel, space: Space) -> str:
    return digest([model.digest, space.digest])[:24]


def bar_in(database: Database, models: str) -> float:
    sitting = sitting_of(database, models)
    return sitting.bar if sitting else BAR


def note_sitting(database: Database, sitting: Sitting) -> None:
    _SITTINGS.put(database, sitting)


def sitting_of(database: Database, models: str) -> Sitting | None:
    return _SITTINGS.get(database, models)
