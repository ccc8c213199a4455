"""Decides in code whether a lesson that the model wrote may become a pattern."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from stillhouse.distill.reading import MAX_ENTITIES, MAX_ENTITY_CHARACTERS, MAX_LESSON_CHARACTERS, Lesson, Named, labels
from stillhouse.llm.schema import NEAR_THE_LIMIT
from stillhouse.memory.episode import circle_of
from stillhouse.memory.episodes import Logged
from stillhouse.memory.patterns import ENTITY_KINDS, Entity
from stillhouse.text.clean import one_line, plain
from stillhouse.text.copying import QUOTED_WORDS, PromptPhrases
from stillhouse.text.hazards import hazard_in
from stillhouse.text.sentences import whole_sentences
from stillhouse.text.words import runs_of, word_count, words

FEWEST_WORDS = 4

_CITED_IN_TEXT = re.compile(r"^E\d+: |\s*[(\[](?:(?:episodes?|see)\s+)?E\d+(?:(?:,\s*|\s+and\s+)E\d+)*[)\]]")


@dataclass(frozen=True)
class Accepted:
    text: str
    cited: list[Logged]
    trimmed: bool
    entities: tuple[Entity, ...]
    entities_dropped: int


@dataclass(frozen=True)
class Dropped:
    reason: str


def spaced_words(text: str) -> str:
    return _spaced(words(text))


class Screen:
    """The checks for the lessons of one call."""

    def __init__(
        self,
        seen: Sequence[Logged],
        prompts: Iterable[str],
        fence_code: str,
        spaced: Callable[[str], str] = spaced_words,
    ) -> None:
        """A run passes `spaced` with a cache, since each of a long episode's many calls needs the whole of it."""
        self._spaced = spaced
        self._by_label = dict(zip(labels(len(seen)), seen, strict=True))
        self._is_outside = circle_of(seen[0].episode.source_type) == "outside"
        self._fence_code = fence_code
        self._prompt_phrases = PromptPhrases(prompts)
        # Whole episodes, not only the pieces in this call: a reply in one piece can quote the post in another.
        heard = [passage.text for logged in seen for passage in logged.episode.passages if passage.voice == "external"]
        self._heard = list(map(spaced, heard))

    def check(self, lesson: Lesson) -> Accepted | Dropped:
        cited = list(dict.fromkeys(label.strip().upper() for label in lesson.episodes))
        if not cited or not all(label in self._by_label for label in cited):
            return Dropped("bad_citation")
        whole = one_line(lesson.text)
        at_limit = len(lesson.text) >= MAX_LESSON_CHARACTERS * NEAR_THE_LIMIT
        unfinished = at_limit or whole.rstrip("* ").endswith((":", ","))
        text = whole_sentences(whole, MAX_LESSON_CHARACTERS) if unfinished else whole
        if unfinished and not text:
            return Dropped("cut_off")
        trimmed = text != whole
        text = _CITED_IN_TEXT.sub("", text).strip()
        reason = self._fault(text)
        if reason:
            return Dropped(reason)
        episodes = [self._by_label[label] for label in cited]
        named = [named for named in lesson.entities if self._is_sound(named, text, episodes)][:MAX_ENTITIES]
        entities = tuple(Entity(name=one_line(entity.name), kind=entity.kind) for entity in named)
        return Accepted(text, episodes, trimmed, entities, len(lesson.entities) - len(entities))

    def _is_sound(self, entity: Named, text: str, cited: Sequence[Logged]) -> bool:
        name = words(entity.name)
        if entity.kind not in ENTITY_KINDS or len(entity.name) >= MAX_ENTITY_CHARACTERS or self._hazard(entity.name):
            return False
        evidence = [text, *(author for logged in cited for author in logged.episode.authors)]
        if self._is_outside:  # A model that is ordered to write a word will often slip it in here.
            is_there = any(_spaced(name) in self._spaced(part) for part in evidence)
        else:  # A relation is the model's own phrase. A person or a thing has to be in the evidence.
            evidence += [passage.text for logged in cited for passage in logged.episode.passages]
            is_there = entity.kind == "relation" or any(_spaced(name) in self._spaced(part) for part in evidence)
        return 0 < word_count(name) < QUOTED_WORDS and is_there

    def _hazard(self, text: str) -> str | None:
        return "control_token" if self._fence_code in plain(text).lower() else hazard_in(text, outside=self._is_outside)

    def _fault(self, text: str) -> str | None:
        tokens = words(text)
        hazard = self._hazard(text)
        if hazard:
            return hazard
        if word_count(tokens) < FEWEST_WORDS:
            return "too_short"
        if self._prompt_phrases.make_up(text):
            return "copied_prompt"
        if any(run in heard for run in map(_spaced, runs_of(tokens, QUOTED_WORDS)) for heard in self._heard):
            return "quoted_outsider"
        return None


def _spaced(tokens: Sequence[str]) -> str:
    """Words in a form where a substring is a run of whole words."""
    return f" {' '.join(tokens)} "
