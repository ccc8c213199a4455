"""Keeps outsiders' words and names, and secrets, out of a research bundle."""

from collections import Counter
from collections.abc import Iterable

from stillhouse.learning.screening import QUOTED_WORDS
from stillhouse.memory.patterns import Pattern
from stillhouse.persona.files import Change
from stillhouse.store.records import make_id
from stillhouse.text.hazards import has_secret
from stillhouse.text.words import runs_of, words
from stillhouse.workspace import Workspace

WITHHELD = "(withheld)"


class Censor:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._salt = workspace.database.fact("secret")
        self._quoted: set[int] = set()
        self.withheld = Counter[str]()

    def look_for_quotes(self, texts: Iterable[str]) -> None:
        """One pass over the log, for all that is to be written."""
        ours = {run for text in texts for run in _runs(text)}
        for logged in self._workspace.memory.episodes.all():
            if logged.episode.source_type in ("owner", "own"):
                continue
            for passage in (passage for passage in logged.episode.passages if passage.voice == "external"):
                self._quoted |= ours.intersection(_runs(passage.text))

    def text(self, text: str) -> str:
        if has_secret(text, self._workspace.secrets):
            return self._withhold("secret")
        return text if self._quoted.isdisjoint(_runs(text)) else self._withhold("quotes_an_outsider")

    def pattern(self, pattern: Pattern) -> Pattern:
        # An imported pattern is stored as it came, and so is raw text.
        text = self._withhold("imported") if pattern.source_type == "unknown" else self.text(pattern.text)
        aliases = tuple(make_id("author", self._salt, author) for author in pattern.authors)
        return pattern.model_copy(update={"text": text, "authors": aliases, "entities": ()})

    def change(self, change: Change) -> Change:
        before, after = (text and self.text(text) for text in (change.before, change.after))
        return Change(path=change.path, before=before, after=after)

    def _withhold(self, reason: str) -> str:
        self.withheld[reason] += 1
        return WITHHELD


def _runs(text: str) -> Iterable[int]:
    return map(hash, runs_of(words(text), QUOTED_WORDS))
