"""An excerpt: a stretch of an episode, word for word. Its span is stored, and its words are read from the log."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from stillhouse.memory.documents import Label
from stillhouse.memory.episode import ANONYMOUS, Episode, Passage, circle_of
from stillhouse.memory.episodes import Logged
from stillhouse.memory.stated import stated_in, unstated_in
from stillhouse.text.clean import one_line
from stillhouse.text.cutting import Stretch, cut, markdown_lines, spans_from, stretches_at
from stillhouse.text.front_matter import fields_as_written

COPIES_NAMED = 3


@dataclass(frozen=True)
class Excerpt:
    logged: Logged
    passage: Passage
    offset: int
    """Of the passage in the episode."""
    stretch: Stretch
    label: Label | None = None
    is_first: bool = False
    """Of its episode."""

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
        return self.label.files[0] if self.label else self.logged.episode.details.get("file")

    @property
    def senders(self) -> list[str]:
        """Who wrote or said it, if that was an outsider with a name."""
        authors = self.logged.episode.authors if self.passage.voice == "external" else ()
        return [author for author in authors if author != ANONYMOUS][:COPIES_NAMED]

    @property
    def properties(self) -> list[str]:
        """Its document's front matter, which goes with the first excerpt alone."""
        return self.label.properties if self.label and self.is_first else []

    @property
    def about(self) -> list[str]:
        """What its document says of itself, and its origin does not."""
        names = [name for name in self.label.names if name not in self.origin] if self.label else []
        return [*[f"Also called: {'; '.join(names)}"] * bool(names), *self.properties]

    @property
    def origin(self) -> str:
        """Where to look it up. Its headings are the author's words too."""
        return " > ".join([self.whole, *map(one_line, self.stretch.headings)])

    @property
    def whole(self) -> str:
        files = self.label.files if self.label else []
        more = [f"and {len(files) - COPIES_NAMED} more"] if len(files) > COPIES_NAMED else []
        kind = f"{self.logged.episode.kind}, {self.passage.role}".removeprefix("text, ")
        name = ", ".join([*files[:COPIES_NAMED], *more]) or self.file or kind
        return f"{name} > Page {self.stretch.page}" if self.stretch.page else name

    @property
    def searched(self) -> str:
        """A row seldom repeats its subject, which the headings give. Nor does a statement beside a question."""
        names = [*self.label.paths, *self.label.names] if self.label else [PurePath(self.file or "").stem]
        whole = f"{self.stretch.header}\n{self.passage.text[self.stretch.start : self.stretch.end]}".strip()
        return "\n".join([*names, *self.properties, *self.stretch.headings, whole]).strip()


def excerpts_at(logged: Logged, label: Label | None, stretches: Sequence[tuple[int, Stretch]]) -> list[Excerpt]:
    """Each stretch comes with the offset of its passage."""
    passages = dict(_with_offsets(logged.episode))
    return [
        Excerpt(logged, passages[offset], offset, stretch, label, is_first=number == 0)
        for number, (offset, stretch) in enumerate(stretches)
    ]


def stretches_of(episode: Episode, starts: Sequence[int] | None = None) -> Iterator[tuple[int, Stretch]]:
    """One that states nothing has no text and is never shown. It is indexed, since it leads to the turns beside it.

    `starts` are those that an earlier release chose.
    """
    for offset, passage in _with_offsets(episode):
        if not _is_news(passage, episode):
            continue
        text = passage.text
        lines = episode.lines if episode.layout else markdown_lines(text)
        own = [start - offset for start in starts or () if 0 <= start - offset < len(text)]
        if episode.layout:
            stretches = list(stretches_at(text, lines, episode.layout.excerpts))
        elif starts is None:
            stretches = cut(text, lines)
        else:
            stretches = list(stretches_at(text, lines, spans_from(text, lines, own))) if own else []
        if episode.kind == "document" and not episode.layout:  # An earlier release kept its front matter in its text.
            body = len(text) - len(fields_as_written(text)[1])
            stretches = [it for it in stretches if it.end > body] or stretches
        if any(unstated_in(passage, episode)):  # A heading may be part of a paste.
            stretches = [Stretch(it.start, it.end) for it in stretches]
        yield from ((offset, stretch) for stretch in stretches)


def episode_of(recalled_id: str) -> str:
    """Any id but an excerpt's comes back as it is."""
    return recalled_id.partition("#")[0]


def _with_offsets(episode: Episode) -> Iterator[tuple[int, Passage]]:
    offset = 0
    for passage in episode.passages:
        yield offset, passage
        offset += len(passage.text)


def _is_news(passage: Passage, episode: Episode) -> bool:
    if episode.kind == "feedback":  # It repeats an answer that may be wrong, and a rating can be taken back.
        return False
    if "question" in episode.details:
        return passage.voice != "owner"
    return not (episode.kind == "document" and passage.role == "title")
