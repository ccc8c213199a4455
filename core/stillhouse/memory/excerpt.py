"""An excerpt: a stretch of an episode, word for word. It is cut from the log's record whenever it is needed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from stillhouse.memory.episode import Episode, Passage, circle_of
from stillhouse.memory.episodes import Logged
from stillhouse.memory.stated import stated_in, unstated_in
from stillhouse.text.clean import one_line
from stillhouse.text.cutting import Stretch, cut


@dataclass(frozen=True)
class Excerpt:
    logged: Logged
    passage: Passage
    offset: int
    """Of the passage in the episode."""
    stretch: Stretch

    @property
    def start(self) -> int:
        return self.offset + self.stretch.start

    @property
    def id(self) -> str:
        return f"{self.logged.id}#{self.start}"

    @cached_property
    def text(self) -> str:
        stated = stated_in(self.passage, self.logged.episode, (self.stretch.start, self.stretch.end))
        return f"{self.stretch.header}\n{stated}".strip()

    @property
    def is_outside(self) -> bool:
        """The agent's own words count as such if they answer an outsider, since they may quote them."""
        return circle_of(self.logged.episode.source_type) == "outside"

    @property
    def file(self) -> str | None:
        return self.logged.episode.details.get("file")

    @property
    def origin(self) -> str:
        """Where to look it up. Its headings are the author's words too."""
        return " > ".join([self.whole, *map(one_line, self.stretch.headings)])

    @property
    def whole(self) -> str:
        return self.file or f"{self.logged.episode.kind}, {self.passage.role}".removeprefix("text, ")

    @property
    def searched(self) -> str:
        """A row seldom repeats its subject, which the headings give. Nor does a statement beside a question."""
        whole = f"{self.stretch.header}\n{self.passage.text[self.stretch.start : self.stretch.end]}".strip()
        return "\n".join([PurePath(self.file or "").stem, *self.stretch.headings, whole]).strip()


def excerpts_of(logged: Logged) -> Iterator[Excerpt]:
    """One that states nothing has no text and is never shown. It is indexed, since it leads to the turns beside it."""
    offset = 0
    for passage in logged.episode.passages:
        if _is_news(passage, logged.episode):
            stretches = cut(passage.text)
            if any(unstated_in(passage, logged.episode)):  # A heading may be part of a paste.
                stretches = (Stretch(it.start, it.end) for it in stretches)
            yield from (Excerpt(logged, passage, offset, stretch) for stretch in stretches)
        offset += len(passage.text)


def episode_of(recalled_id: str) -> str:
    """Any id but an excerpt's comes back as it is."""
    return recalled_id.partition("#")[0]


def _is_news(passage: Passage, episode: Episode) -> bool:
    if episode.kind == "feedback":  # It repeats an answer that may be wrong, and a rating can be taken back.
        return False
    if "question" in episode.details:
        return passage.voice != "owner"
    return not (episode.kind == "document" and passage.role == "title")
