"""Finds our own prompts and patterns when they come back inside an episode, so that they are not learned twice."""

import re
from collections.abc import Iterable

from stillhouse.memory.episode import Episode, Span
from stillhouse.memory.episodes import Logged
from stillhouse.memory.patterns import OPENING_WORDS, Patterns
from stillhouse.text.figures import figures
from stillhouse.text.words import runs_of, words

_GOES_ON = re.compile(r"[\w,、，]")
_BLANK = "\x00"  # Blanking keeps every offset true, and the fence drops this character.


class EchoFinder:
    def __init__(self, patterns: Patterns, own_sentences: Iterable[str]) -> None:
        self._patterns = patterns
        self._own: dict[tuple[str, ...], list[str]] = {}
        for sentence in own_sentences:
            opening = next(runs_of(words(sentence), OPENING_WORDS), None)
            if opening:
                self._own.setdefault(opening, []).append(sentence)

    def spans(self, episode: Episode) -> list[Span]:
        found = []
        offset = 0
        for passage in episode.passages:
            found += [(offset + start, offset + end) for start, end in self._in_text(passage.text)]
            offset += len(passage.text)
        return sorted(set(found))

    def _in_text(self, text: str) -> list[Span]:
        tokens = words(text)
        runs = set(runs_of(tokens, OPENING_WORDS))
        known = [sentence for run in runs & self._own.keys() for sentence in self._own[run]]
        known += self._patterns.texts_opening_with(map(" ".join, runs))
        joined = " ".join(tokens)
        found = []
        for sentence in known:
            candidate = words(sentence)
            if " ".join(candidate) in joined:
                for match in re.finditer(r"[\W_]*".join(map(re.escape, candidate)), text, re.IGNORECASE):
                    # Only a whole sentence: "never ..." before it, or ", unless ..." after it, is news.
                    before = text[max(match.start() - 2, 0) : match.start()]
                    after = text[match.end() : match.end() + 2]
                    goes_on = _GOES_ON.search(before.rstrip(" ")[-1:] + after.lstrip(" ")[:1])
                    if not goes_on and figures(before[-1:] + match[0]).keys() == figures(sentence).keys():
                        found.append(match.span())
        return found


def blanked(logged: Logged, spans: Iterable[Span]) -> Logged:
    characters = list(logged.episode.text)
    passages = []
    offset = 0
    for start, end in spans:
        characters[start:end] = (it if it == "\n" else _BLANK for it in characters[start:end])
    text = "".join(characters)
    for passage in logged.episode.passages:
        passages.append(passage.model_copy(update={"text": text[offset : offset + len(passage.text)]}))
        offset += len(passage.text)
    return logged.model_copy(update={"episode": logged.episode.model_copy(update={"passages": tuple(passages)})})
