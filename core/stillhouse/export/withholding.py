"""Keeps outsiders' words and names, and secrets, out of a research bundle."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b

from stillhouse.memory.episode import circle_of
from stillhouse.memory.episodes import Logged
from stillhouse.memory.memory import Memory
from stillhouse.memory.patterns import Pattern
from stillhouse.persona.files import Change
from stillhouse.store.database import Database
from stillhouse.store.records import make_id
from stillhouse.text.copying import QUOTED_WORDS
from stillhouse.text.hazards import WITHHELD, has_secret
from stillhouse.text.words import runs_of, words


class Censor:
    def __init__(self, memory: Memory, secrets: Sequence[str]) -> None:
        self._memory = memory
        self._secrets = secrets
        self._salt = memory.database.fact("secret")
        self._quoted: set[str] = set()
        self.withheld = Counter[str]()

    def look_for_quotes(self, texts: Iterable[str]) -> None:
        """One pass over the log, for all that is to be written."""
        quotes = _shared(texts, _outsiders_words(self._memory.episodes.all()))
        self._quoted = quotes | _erased_quotes(self._memory.database)

    def text(self, text: str) -> str:
        if has_secret(text, self._secrets):
            return self._withhold("secret")
        return text if self._quoted.isdisjoint(map(_mark, _runs(text))) else self._withhold("quotes_an_outsider")

    def pattern(self, pattern: Pattern) -> Pattern:
        # An imported pattern is stored as it came, and so is raw text.
        text = self._withhold("imported") if pattern.source_type == "unknown" else self.text(pattern.text)
        aliases = tuple(make_id("author", self._salt, author) for author in pattern.authors)
        return pattern.model_copy(update={"text": text, "authors": aliases, "entities": ()})

    def change(self, change: Change) -> Change:
        before, after = (text and self.text(text) for text in (change.before, change.after))
        return Change(path=self.path(change.path), before=before, after=after)

    def path(self, path: str) -> str:
        """A skill's name may quote an outsider too."""
        return path if self.text(path) == path else f"withheld/{make_id('file', self._salt, path)}.md"

    def _withhold(self, reason: str) -> str:
        self.withheld[reason] += 1
        return WITHHELD


def remember_quotes(database: Database, staying: Iterable[str], going: Iterable[Logged]) -> None:
    """Before an erasure, since afterwards nothing in the log shows that these words are an outsider's."""
    quotes = _erased_quotes(database) | _shared(_outsiders_words(going), staying)
    database.set_fact("erased_quotes", " ".join(sorted(quotes)))


def _erased_quotes(database: Database) -> set[str]:
    return set((database.fact("erased_quotes") or "").split())


def _outsiders_words(episodes: Iterable[Logged]) -> Iterator[str]:
    outside = (logged.episode for logged in episodes if circle_of(logged.episode.source_type) == "outside")
    return (passage.text for episode in outside for passage in episode.passages if passage.voice == "external")


def _shared(fewer: Iterable[str], more: Iterable[str]) -> set[str]:
    """The marks of the runs that are in both. Only the first are held in memory."""
    held = {hash(run) for text in fewer for run in _runs(text)}
    return {_mark(run) for text in more for run in _runs(text) if hash(run) in held}


def _runs(text: str) -> Iterable[tuple[str, ...]]:
    return runs_of(words(text), QUOTED_WORDS)


def _mark(run: tuple[str, ...]) -> str:
    """Unlike `hash`, it is the same in every process."""
    return blake2b(" ".join(run).encode(), digest_size=8).hexdigest()
