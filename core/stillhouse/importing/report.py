"""What an import has stored, or would store."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta

from stillhouse.importing.plain import OTHER_ASSISTANT
from stillhouse.memory.documents import Version
from stillhouse.memory.episode import Episode, shown_name
from stillhouse.store.records import Record
from stillhouse.text.clean import one_line, well_formed
from stillhouse.text.periods import day_of

MAX_LISTED_PROBLEMS = 100
MOST_AUTHORS = 200
AUTHORS_SHOWN = 20
REMARKS_SHOWN = 50
OTHERS = "(others)"


class BadLine(Record):
    file: str
    line: int
    reason: str


@dataclass
class ImportReport:
    files: int = 0
    episodes: int = 0
    """New episodes that `distill` will read."""

    patterns: int = 0
    """New rows of a knowledge file."""

    events: int = 0
    """New records with nothing to read, such as an upvote. They are kept, and cost no model time."""

    companions: int = 0
    """Records that only summarise an engagement in the same file."""

    duplicates: int = 0
    passed_over: int = 0
    """Empty notes, and messages that are nobody's words. `skipped` has the reasons."""

    bad_lines: int = 0
    problems: list[BadLine] = field(default_factory=list)
    """The first of the bad lines."""

    skipped_files: list[str] = field(default_factory=list)
    carried: list[str] = field(default_factory=list)
    """The files of this home that another agent's home has filled."""

    not_carried: list[str] = field(default_factory=list)
    """Each with the reason."""

    revision: str | None = None
    """The one that brought its character in."""

    outdated: int = 0
    """Episodes that their files no longer hold. They are not recalled any more."""

    edited: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)
    """The new name of each."""

    removed: dict[str, int] = field(default_factory=dict)
    """The files that have gone, with how many episodes went with each. A copy that is left keeps them."""

    namesakes: list[str] = field(default_factory=list)
    """The uploads that have the name of an earlier one, and another text."""

    originals: dict[str, float] = field(default_factory=dict)
    """For the command: by its key, the share of another folder that has turned up in this one."""

    left_out: dict[str, list[str]] = field(default_factory=dict)
    """By file, what its reader knows that it has not read."""

    not_read: dict[str, int] = field(default_factory=dict)
    """How many files there were of each kind that no reader takes."""

    unembedded: int = 0
    """Excerpts that only keywords find so far."""

    dry_run: bool = False
    """If so, nothing was stored."""

    formats: dict[str, int] = field(default_factory=dict)
    """How many files were of each."""

    voices: dict[str, int] = field(default_factory=dict)
    """How many of the new episodes are the owner's, an assistant's answers, or outsiders'."""

    authors: dict[str, int] = field(default_factory=dict)
    first_day: date | None = None
    last_day: date | None = None
    skipped: dict[str, int] = field(default_factory=dict)
    """How many files and messages were left out, by reason."""

    encodings: dict[str, str] = field(default_factory=dict)
    """Of each file that is not in Unicode."""

    doubts: list[str] = field(default_factory=list)
    public: int = 0
    private: int = 0
    """Of all that was read, new or not."""
    distill_seconds: float | None = None
    """For the new episodes, at the pace of this home's earlier calls. None if it has made none."""

    def summary(self) -> dict[str, str]:
        """For people, by title."""
        authors = Counter(self.authors).most_common(AUTHORS_SHOWN)
        more = f", and {len(self.authors) - len(authors)} more" if len(self.authors) > len(authors) else ""
        pace = "not known until the model has answered once"
        if self.distill_seconds is not None:
            pace = f"about {timedelta(seconds=self.distill_seconds)} on this model"
        rows = {
            "Formats": _listed(self.formats.items()),
            "Whose words": _listed(self.voices.items()),
            "Who may see it": self._audience(),
            "Authors": _listed(authors) + more,
            "Dates": f"{self.first_day} to {self.last_day}" if self.first_day else "",
            "Left out": "; ".join(f"{reason}: {count:,}" for reason, count in self.skipped.items()),
            "Distilling": pace if self.episodes else "",
        }
        return {title: text for title, text in rows.items() if text}

    def _audience(self) -> str:
        if self.public and self.private:
            return f"anyone {self.public:,}, only you {self.private:,}"
        return "anyone (public)" if self.public else "only you (private)" if self.private else ""

    def count(self, episode: Episode) -> None:
        """One that is new."""
        self.patterns += episode.use == "statement"
        self.events += episode.use == "event"
        if episode.use != "experience":
            return
        self.episodes += 1
        is_an_answer = episode.authors == (OTHER_ASSISTANT,)
        _tally(self.voices, "owner" if episode.source_type == "owner" else "assistant" if is_an_answer else "outsiders")
        for name in map(shown_name, () if is_an_answer else episode.authors):
            _tally(self.authors, name if name in self.authors or len(self.authors) < MOST_AUTHORS else OTHERS)
        if episode.dated:
            self._span(day_of(episode.dated))

    def bad_line(self, file: str, line: int, reason: str) -> None:
        self.bad_lines += 1
        if len(self.problems) < MAX_LISTED_PROBLEMS:
            self.problems.append(BadLine(file=well_formed(file), line=line, reason=reason))

    def skip(self, reason: str, count: int = 1) -> None:
        self.passed_over += count
        _tally(self.skipped, reason, count)

    def skip_file(self, file: str, reason: str) -> None:
        self.skipped_files.append(file)
        _tally(self.skipped, reason)

    def skip_kind(self, file: str, kind: str) -> None:
        self.skipped_files.append(file)
        _tally(self.not_read, well_formed(kind))

    def note_left_out(self, file: str, left_out: list[str]) -> None:
        if left_out:
            self.left_out[well_formed(file)] = left_out

    def note_version(self, before: Version | None, after: Version) -> None:
        if before and before.file != after.file and before.is_removed:
            self._note_renamed(before.about.name, after.about.name)
        if before and before.parts != after.parts and (not before.is_removed or before.file != after.file):
            self.edited.append(after.about.name)

    def note_removed(self, name: str, episodes: int) -> None:
        self.outdated += episodes
        _tally(self.removed, name, episodes)

    def _note_renamed(self, old: str, new: str) -> None:
        """It was let go before it was found under its new name."""
        self.renamed[old] = new
        self.outdated -= self.removed.pop(old, 0)

    def remarks(self) -> Iterator[str]:
        """For people: all that was not read, and all that has changed."""
        gone = "Would no longer be recalled, unless it was renamed" if self.dry_run else "No longer recalled"
        for kind, files in self.not_read.items():
            yield f"Not read: {files:,} file(s) {kind}."
        yield from _first_of(f"{file}: {' '.join(sentences)}" for file, sentences in self.left_out.items())
        yield from _first_of(f"{gone}: {name}" for name in self.removed)
        yield from _first_of(f"Renamed: {old} is now {new}" for old, new in self.renamed.items())
        yield from _first_of(f"Edited: {name}" for name in self.edited)

    def read_as(self, format_: str) -> None:
        self.files += 1
        _tally(self.formats, format_)

    def add(self, other: "ImportReport", file: str) -> None:
        """Take in the report on one file that was read elsewhere."""
        for name, amount in vars(other).items():
            if type(amount) is int:
                setattr(self, name, getattr(self, name) + amount)
        for name in ("formats", "voices", "authors", "skipped", "removed", "originals", "not_read"):
            setattr(self, name, dict(Counter(getattr(self, name)) + Counter(getattr(other, name))))
        self._span(other.first_day, other.last_day)
        self.edited += other.edited
        self.namesakes += other.namesakes
        for old, new in other.renamed.items():
            self._note_renamed(old, new)
        self.note_left_out(file, [sentence for left_out in other.left_out.values() for sentence in left_out])
        for encoding in other.encodings.values():
            self.encodings[file] = encoding
        self.doubts += [f"{file}: {doubt.partition(': ')[2]}" for doubt in other.doubts]
        if other.distill_seconds is not None:
            self.distill_seconds = (self.distill_seconds or 0) + other.distill_seconds
        self.problems += [problem.model_copy(update={"file": file}) for problem in other.problems]
        del self.problems[MAX_LISTED_PROBLEMS:]

    def _span(self, *days: date | None) -> None:
        known = list(filter(None, [self.first_day, self.last_day, *days]))
        self.first_day = min(known, default=None)
        self.last_day = max(known, default=None)


def _first_of(lines: Iterable[str]) -> list[str]:
    found = list(map(one_line, lines))
    more = len(found) - REMARKS_SHOWN
    return [*found[:REMARKS_SHOWN], f"... and {more:,} more."] if more > 0 else found


def _listed(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts)


def _tally(counts: dict[str, int], name: str, amount: int = 1) -> None:
    if amount:
        counts[name] = counts.get(name, 0) + amount
