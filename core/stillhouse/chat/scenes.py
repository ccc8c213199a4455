"""What an answer is written from."""

from datetime import date, datetime
from typing import Literal

from stillhouse.memory.cases import Case
from stillhouse.store.records import Record, digest
from stillhouse.text.clean import one_line

DOCUMENT = "a document"
"""The label of what a client has enclosed in a message of the owner's."""


class Recalled(Record):
    """A pattern, an episode or an excerpt."""

    id: str
    label: str
    text: str
    authors: tuple[str, ...]
    is_guidance: bool = False
    """It is from the owner alone, so it is not fenced off."""


class Quoted(Record):
    """An excerpt. Only the owner's own conversations have any."""

    excerpt: Recalled
    at: datetime
    is_dated: bool = True
    """False if that is only the day of its import."""
    is_owners: bool


class Exchange(Record):
    question: str
    answer: str
    is_touched: bool = True
    """Whether an outsider may have had a hand in the answer."""

    @property
    def key(self) -> str:
        """A client may change the spacing of what it sends back."""
        return digest([one_line(self.question), one_line(self.answer)])[:24]


class Scene(Record):
    """All that may go into the prompt."""

    situation: str
    from_owner: bool = True
    persona: dict[str, str]
    skills: list[str]
    patterns: list[Recalled] = []
    episodes: list[Recalled] = []
    excerpts: list[Quoted] = []
    """The best first."""
    cases: list[Case] = []
    """The nearest first. As with excerpts, only the owner's own conversations have any."""
    is_settled: bool = False
    """The one case gives the very answer that is wanted here."""
    choices: list[str] = []
    """If there are any, the answer must be one of them."""
    today: date | None = None
    summary: str = ""
    turns: list[Exchange] = []
    enclosed: list[Recalled] = []
    """What a chat client sent besides the owner's words."""
    quoted_tokens: int | None = None
    """The room for what one message quotes, if that is to be cut to fit."""
    fence: str = ""
    """The seed of the fence's tag, if that is to stay the same from turn to turn."""
    is_streamed: bool = False
    publishing: Literal["comment", "reply", "post"] | None = None
    thread: list[str] = []
    """What led up to the situation in public, from the post down."""

    @property
    def has_outsiders(self) -> bool:
        recalled = (*self.patterns, *self.episodes, *self.enclosed, *(it.excerpt for it in self.excerpts))
        return any(item.authors for item in recalled) or any(case.authors for case in self.cases)
