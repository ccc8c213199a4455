"""The files, folders, senders and periods that a question names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import PurePosixPath
from typing import Literal

from stillhouse.memory.episode import ANONYMOUS
from stillhouse.memory.excerpts import Placed
from stillhouse.memory.memory import Memory
from stillhouse.recall.query import subject_of
from stillhouse.text import english
from stillhouse.text.english import any_of, pattern
from stillhouse.text.periods import periods_in
from stillhouse.text.words import phrase, words

MOST_NAMED = 20_000
MOST_PERIODS = 3

_CONTAINER = any_of(english.CONTAINERS)
_AFTER_A_VERB = pattern(rf"{any_of(english.BEFORE_A_SENDER)} (\w+)")


@dataclass(frozen=True)
class Name:
    kind: Literal["path", "sender", "period"]
    words: str
    """As the question has them."""
    paths: frozenset[str] = frozenset()
    numbers: frozenset[int] = frozenset()
    """A path's excerpts are looked up only if it is strict."""
    is_strict: bool = False
    """The question says to look there, and does not just happen to use the word."""

    def holds(self, number: int, placed: Placed) -> bool:
        return number in self.numbers or any(not self.paths.isdisjoint(paths_to(file)) for file in placed.files)


def paths_to(file: str) -> list[str]:
    """Its folders, the outermost first, and then the file."""
    parts = file.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]


def title_of(file: str) -> str:
    """Without what tells two files of one title apart, as in "Twins (group).md"."""
    return re.sub(r" \([^()]*\)\Z", "", PurePosixPath(file).stem)


def names_in(memory: Memory, text: str, files: Iterable[str], today: date) -> list[Name]:
    """`files` are those that a search for the text has found. Keywords find a file by its name and its folders."""
    names = [*_paths(memory, text, files), *_senders(memory, text)]
    for period in list(periods_in(text, today))[:MOST_PERIODS]:
        numbers = memory.excerpts.between(period.first, period.last, MOST_NAMED)
        names.append(Name("period", text[period.said_from : period.said_up_to], numbers=frozenset(numbers)))
    return names


def without_paths(text: str, names: Iterable[Name]) -> str:
    """What is left of a question such as "In orders.csv, who paid?"."""
    for name in (name for name in names if name.is_strict):
        spelling = r"\W*".join(map(re.escape, name.words.split()))
        said = rf"(?:\b(?:in|from|of) (?:the )?)?[\"“'‘]?{spelling}[\"”'’/]?(?: {_CONTAINER})?,?"
        text = re.sub(said, "", text, count=1, flags=re.IGNORECASE)
    return text.strip()


def _paths(memory: Memory, text: str, files: Iterable[str]) -> Iterator[Name]:
    said = phrase(text)
    named = defaultdict[str, set[str]](set)
    for file in files:
        for path in paths_to(file):
            own = PurePosixPath(path).name
            spellings = [path, own, *([PurePosixPath(own).stem, title_of(own)] if path == file else [])]
            spelling = next((it for it in map(phrase, spellings) if it in said and subject_of(it)), None)
            if spelling:
                named[spelling].add(path)
    for spelling, paths in named.items():
        is_part_of_another = any(spelling in other and spelling != other for other in named)
        if not is_part_of_another:
            is_strict = _is_pointed_at(spelling, paths, text)
            numbers = memory.notes.under(paths) if is_strict else ()
            yield Name("path", spelling.strip(), frozenset(paths), frozenset(numbers), is_strict)


def _is_pointed_at(spelling: str, paths: set[str], text: str) -> bool:
    name = r"\W*".join(map(re.escape, spelling.split()))
    as_written = [*(path for path in paths if "/" in path), *(it.name for it in map(PurePosixPath, paths) if it.suffix)]
    is_a_path = any(path.casefold() in text.casefold() for path in as_written)
    told = rf"\A\W*(?:in|from) [\"“'‘]\W*{name}|{_CONTAINER} \W*{name}\b|\b{name}\W* {_CONTAINER}|\b{name}/"
    return is_a_path or bool(re.search(told, text, re.IGNORECASE))


def _senders(memory: Memory, text: str) -> Iterator[Name]:
    """A first or last name is enough, if it is written as a name or stands where a sender would."""
    said = phrase(text)
    single = {*words(" ".join([*re.findall(r"(?<=\s)[A-Z]\w{2,}", text), *_AFTER_A_VERB.findall(text)]))}
    single = {word for word in single if subject_of(word)}
    named = defaultdict[str, list[str]](list)
    for author in memory.notes.authors():
        parts = author.partition("@")[0].replace(".", " ").split()
        if author != ANONYMOUS and not (single.isdisjoint(parts) and (len(parts) < 2 or parts[-1] not in said)):
            spelling = phrase(" ".join(parts))
            for word in [spelling.strip()] if spelling in said else single.intersection(parts):
                named[word].append(author)
    for word, authors in named.items():
        if not any(word in other.split() for other in named if other != word):
            yield Name("sender", word, numbers=frozenset(memory.notes.by_authors(authors, MOST_NAMED)))
