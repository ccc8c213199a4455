"""An episode: one thing that happened, and whose words are in it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Literal

from pydantic import Field

from stillhouse.memory.readers import Reader
from stillhouse.store.records import Record, digest, make_id
from stillhouse.text.clean import one_line, plain
from stillhouse.text.cutting import markdown_lines
from stillhouse.text.lines import TOP, Kind, Line, Place, placed

SourceType = Literal["owner", "own", "external", "mixed", "unknown"]
Circle = Literal["owner", "own", "outside"]
"""Source types that may share a call."""
Span = tuple[int, int]
"""A range of characters in an episode's passages, counted as if they were joined."""

ANONYMOUS = "anonymous"
MAX_NAME_CHARACTERS = 100
_ON_A_NETWORK = (
    *("reading", "draft", "comment", "reply", "post", "reception", "upvote", "follow", "dialogue"),
    *("interaction", "unfollow", "session", "insight"),  # In another agent's log.
)
_PLAIN_NAME = re.compile(r"[\w.@'-]+(?: [\w.'-]+){0,2}")
_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?!\d)")
_LABEL = r"^[a-z][a-z_ ]{0,39}$"  # Labels reach prompts unfenced, so they cannot be free text.


class Passage(Record):
    role: str = Field(pattern=_LABEL)
    voice: Literal["owner", "own", "external"]
    text: str


class Layout(Record):
    """Of a part of a document."""

    place: Place = TOP
    """What its first line stands under."""
    kinds: str
    """A letter for each line that is not empty."""
    excerpts: tuple[Span, ...]


class Episode(Record):
    kind: str = Field(pattern=_LABEL)
    use: Literal["experience", "event", "statement", "decision", "erasure", "gap"] = "experience"
    """An experience is distilled. An event is only kept. A statement is a pattern as it stands.

    A decision is the owner's. An erasure names what they have erased, and a gap the records that a repair gave up.
    """
    source_type: SourceType
    authors: tuple[str, ...] = ()
    """The outsiders who touched it."""
    occurred_at: datetime | None = None
    written_as: datetime | None = None
    """If that time named no zone, the same reading of the clock in UTC."""
    changed_at: datetime | None = None
    """Its file's own time, when it was first imported."""
    witnessed: bool = False
    """Whether an agent's own clock gave that time. A time that is only claimed earns no trust."""
    passages: tuple[Passage, ...] = ()
    details: dict[str, str] = {}
    layout: Layout | None = Field(None, exclude_if=lambda layout: layout is None)  # Runs hash what they record.

    @property
    def id(self) -> str:
        """From the content, so that the same episode is stored once. Defaults are left out to allow new fields.

        Touching a file, or importing it in another time zone, changes no content.
        """
        content = self.model_dump(mode="json", exclude_defaults=True, exclude={"changed_at"})
        if self.written_as:
            content["occurred_at"] = content.pop("written_as")
        return make_id("ep", content)

    @property
    def dated(self) -> datetime | None:
        """A daily note has its date in its name. That is not stored, so that such a note keeps the id that it had."""
        named = _DATE.search(self.details.get("file", ""))
        if named and not self.occurred_at:
            with suppress(ValueError):
                return datetime.fromisoformat("{}-{}-{}T00:00Z".format(*named.groups()))
        return self.occurred_at

    @property
    def first_reader(self) -> Reader:
        """Its audience, as far as the record tells. Only what is known to be from a network is public."""
        if self.kind == "contemplation" or self.details.get("token") == "assistant":
            return Reader.ASSISTANT
        return Reader.PUBLIC if self._is_from_a_network else Reader.OWNER

    @property
    def _is_from_a_network(self) -> bool:
        if self.details.get("token") == "adapter":
            return True
        if not self.witnessed or self.source_type == "owner":
            return False
        if self.kind == "feedback":  # The owner's edit of a draft is meant to go out, and their reason is not.
            has_a_reason = any((passage.role, passage.voice) == ("comment", "owner") for passage in self.passages)
            return self.details.get("answer", "").startswith("out-") and not has_a_reason
        if self.kind in ("message", "broadcast"):
            return bool(self.authors) and all(author.startswith("peer.") for author in self.authors)
        return self.kind in _ON_A_NETWORK

    @property
    def written_in(self) -> str | None:
        """The answer, draft or insight whose words it holds, unless they have been published."""
        is_published = "platform" in self.details or self.kind == "reception"
        return None if is_published or self.kind == "chat" else self.details.get("answer", self.details.get("insight"))

    @property
    def characters(self) -> int:
        return sum(len(passage.text) for passage in self.passages)

    @property
    def text(self) -> str:
        return "".join(passage.text for passage in self.passages)

    @property
    def lines(self) -> list[Line]:
        """Of a part of a document. Earlier releases stored Markdown."""
        text = self.passages[-1].text
        if self.layout is None:
            return markdown_lines(text)
        marked = zip(map(Kind, self.layout.kinds), filter(None, text.split("\n")), strict=True)
        return list(placed(marked, self.layout.place))

    def within(self, span: Span) -> tuple[Passage, ...]:
        found = []
        position = 0
        for passage in self.passages:
            text = passage.text[max(span[0] - position, 0) : max(span[1] - position, 0)]
            if text:
                found.append(passage.model_copy(update={"text": text}))
            position += len(passage.text)
        return tuple(found)


def author_name(name: str | None) -> str:
    """One spelling for each author. All who give no name count as one."""
    return one_line(plain(name or "")).casefold().lstrip("@ ")[:MAX_NAME_CHARACTERS].strip() or ANONYMOUS


def shown_name(author: str) -> str:
    """A name is outside text. One that could pass for an instruction is shown as an alias, which commands accept."""
    return author if len(author) <= 40 and _PLAIN_NAME.fullmatch(author) else f"author-{digest(author)[:8]}"


def circle_of(source_type: SourceType) -> Circle:
    return source_type if source_type in ("owner", "own") else "outside"


def without(spans: Iterable[Span], removed: Span) -> list[Span]:
    sides = [side for start, end in spans for side in ((start, min(end, removed[0])), (max(start, removed[1]), end))]
    return [(start, end) for start, end in sides if start < end]
