"""Decides in code whether a lesson that the model wrote may become a pattern."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from stillhouse.learning.reading import MAX_LESSON_CHARACTERS, Lesson, labels
from stillhouse.memory.episode import circle_of
from stillhouse.memory.episodes import Logged
from stillhouse.text.clean import one_line, plain
from stillhouse.text.hazards import has_control_token, has_link, has_secret
from stillhouse.text.sentences import whole_sentences
from stillhouse.text.words import runs_of, word_count, words

FEWEST_WORDS = 4
QUOTED_WORDS = 8
PROMPT_OVERLAP = 0.7
NEAR_THE_LIMIT = 0.95

_CITED_IN_TEXT = re.compile(r"\s*[(\[](?:(?:episodes?|see)\s+)?E\d+(?:(?:,\s*|\s+and\s+)E\d+)*[)\]]")


@dataclass(frozen=True)
class Accepted:
    text: str
    cited: list[Logged]
    trimmed: bool


@dataclass(frozen=True)
class Dropped:
    reason: str


class Screen:
    """The checks for the lessons of one call."""

    def __init__(self, seen: Sequence[Logged], prompts: Iterable[str], fence_code: str) -> None:
        self._by_label = dict(zip(labels(len(seen)), seen, strict=True))
        self._is_outside = circle_of(seen[0].episode.source_type) == "outside"
        self._fence_code = fence_code
        self._prompt_phrases = {run for prompt in prompts for run in runs_of(words(prompt), 3)}
        # Whole episodes, not only the pieces in this call: a reply in one piece can quote the post in another.
        heard = [passage.text for logged in seen for passage in logged.episode.passages if passage.voice == "external"]
        self._heard = "\n".join(f" {' '.join(words(text))} " for text in heard)

    def check(self, lesson: Lesson) -> Accepted | Dropped:
        cited = list(dict.fromkeys(label.strip().upper() for label in lesson.episodes))
        if not cited or not all(label in self._by_label for label in cited):
            return Dropped("bad_citation")
        whole = one_line(lesson.text)
        # The server stops a string at maxLength without saying so.
        at_limit = len(lesson.text) >= MAX_LESSON_CHARACTERS * NEAR_THE_LIMIT
        text = whole_sentences(whole, MAX_LESSON_CHARACTERS) if at_limit else whole
        if at_limit and not text:
            return Dropped("cut_off")
        trimmed, text = text != whole, _CITED_IN_TEXT.sub("", text).strip()
        if reason := self._fault(text):
            return Dropped(reason)
        return Accepted(text, [self._by_label[label] for label in cited], trimmed)

    def _fault(self, text: str) -> str | None:
        tokens = words(text)
        if has_control_token(text) or self._fence_code in plain(text).lower():
            return "control_token"
        if has_secret(text):
            return "secret"
        if word_count(tokens) < FEWEST_WORDS:
            return "too_short"
        phrases = list(runs_of(tokens, 3))
        if sum(phrase in self._prompt_phrases for phrase in phrases) >= len(phrases) * PROMPT_OVERLAP:
            return "copied_prompt"
        if self._is_outside and has_link(text):
            return "link"
        if any(f" {' '.join(run)} " in self._heard for run in runs_of(tokens, QUOTED_WORDS)):
            return "quoted_outsider"
        return None
