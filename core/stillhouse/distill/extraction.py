"""Turns one call's lessons into changes to memory: new patterns, and support for those it already holds."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial

from stillhouse.distill.likeness import is_duplicate
from stillhouse.distill.reading import Reading
from stillhouse.distill.screening import Accepted, Dropped, Screen, spaced_words
from stillhouse.llm import vectors
from stillhouse.llm.chat import Task
from stillhouse.llm.embedding import Embedder
from stillhouse.llm.fence import Fence
from stillhouse.llm.vectors import Vector
from stillhouse.memory.episodes import Logged
from stillhouse.memory.memory import Memory
from stillhouse.memory.patterns import NewPattern, fingerprint
from stillhouse.memory.sources import Source
from stillhouse.memory.trust import rank_of
from stillhouse.runs.pipeline import RunContext
from stillhouse.store.records import Record, make_id
from stillhouse.text.hazards import has_secret

NEIGHBOURS_CHECKED = 5
TEXTS_CACHED = 256


class Learned(Record):
    pattern: NewPattern
    vector: str | None
    repeats: str | None
    """The id of the stored pattern that says the same. It gains support, and nothing is added."""


class Extracted(Record):
    source: Source
    seed: str
    lessons: list[str]
    """All that passed the screen, for a live replay to compare with."""
    learned: list[Learned]
    counts: dict[str, int]

    def apply(self, memory: Memory) -> Counter[str]:
        counts = Counter(self.counts | {"episodes": memory.add_reading(self.source)})
        for item in self.learned:
            if item.repeats:
                memory.patterns.support(memory.patterns.number_of(item.repeats), self.source, item.pattern.episodes)
                counts["patterns_supported"] += 1
                continue
            number = memory.patterns.add(item.pattern, self.source)
            if item.vector:
                memory.vectors.put(number, vectors.decode(item.vector))
            memory.patterns.queue_for_judging([number])
            counts["patterns_added"] += 1
        return counts


class Unlearned(Record):
    """A call that failed. Its episodes stay unread."""

    episodes: list[str]
    reason: str

    def apply(self, memory: Memory) -> Counter[str]:
        for episode in self.episodes:
            memory.episodes.mark_failed(episode, self.reason)
        return Counter(failed_calls=1)


class _Lookup(Record):
    refused: str | None = None
    repeats: str | None = None


@dataclass
class Extractor:
    context: RunContext
    embedder: Embedder
    episodes: Mapping[str, Logged]

    def __post_init__(self) -> None:
        self._spaced = lru_cache(TEXTS_CACHED)(spaced_words)

    def extract(self, reading: Reading, task: Task) -> Extracted | Unlearned:
        if reading.failure:
            return Unlearned(episodes=[episode for episode, _ in reading.seen], reason=reading.failure)
        seen = [(self.episodes[episode], span) for episode, span in reading.seen]
        source = Source.of(make_id("src", task.seed, reading.seen), seen, self.context.run.clock, self.context.run.id)
        screen = Screen([logged for logged, _ in seen], task.prompts.values(), Fence(task.seed).code, self._spaced)
        verdicts = [screen.check(lesson) for lesson in reading.lessons]
        accepted = [verdict for verdict in verdicts if isinstance(verdict, Accepted)]
        counts = Counter(f"dropped.{verdict.reason}" for verdict in verdicts if isinstance(verdict, Dropped))
        counts.update(nothing_learned=int(not verdicts), lessons_trimmed=sum(lesson.trimmed for lesson in accepted))
        counts.update(entities_dropped=sum(lesson.entities_dropped for lesson in accepted))

        distinct = self._distinct(accepted)
        counts["dropped.repeated_in_call"] = len(accepted) - len(distinct)
        learned = []
        for lesson, vector in distinct:
            found = self.context.journal.read(
                [source.id, lesson.text], _Lookup, partial(self._look_up, lesson, vector, source)
            )
            if found.refused:
                counts[f"dropped.{found.refused}"] += 1
                continue
            pattern = NewPattern(
                id=make_id("pat", source.id, lesson.text),
                text=lesson.text,
                episodes=tuple(dict.fromkeys(logged.id for logged in lesson.cited)),
                entities=lesson.entities,
                valid_from=min(logged.at for logged in lesson.cited),
            )
            encoded = None if vector is None else vectors.encode(vector)
            learned.append(Learned(pattern=pattern, vector=encoded, repeats=found.repeats))
        texts = [lesson.text for lesson in accepted]
        return Extracted(source=source, seed=task.seed, lessons=texts, learned=learned, counts=+counts)

    def _distinct(self, lessons: list[Accepted]) -> list[tuple[Accepted, Vector | None]]:
        """Embed the lessons. One that repeats an earlier one gives it its citations, and goes."""
        kept: dict[str, Accepted] = {}
        for lesson in lessons:
            earlier = kept.setdefault(fingerprint(lesson.text), lesson)
            if earlier is not lesson:
                earlier.cited.extend(lesson.cited)
        return list(zip(kept.values(), self.embedder.documents([it.text for it in kept.values()]), strict=True))

    def _look_up(self, lesson: Accepted, vector: Vector | None, source: Source) -> _Lookup:
        # Known secrets are checked here so that the journal holds the verdict, and no snapshot needs their values.
        if any(
            has_secret(text, self.context.secrets)
            for text in (lesson.text, *(entity.name for entity in lesson.entities))
        ):
            return _Lookup(refused="secret")
        patterns = self.context.memory.patterns
        audiences = self.context.memory.audiences
        if source.source_type != "owner" and self._is_retracted(lesson, vector):
            return _Lookup(refused="retracted")
        for pattern in patterns.texts(patterns.live_with_text(lesson.text)):
            # What the owner or the agent found out is not filed under an outsider's wording, nor for another audience.
            is_as_trusted = rank_of(pattern.source_type) >= rank_of(source.source_type)
            if is_as_trusted and audiences.of(pattern.id) == audiences.of(*source.episodes):
                return _Lookup(repeats=pattern.id)
        return _Lookup()

    def _is_retracted(self, lesson: Accepted, vector: Vector | None) -> bool:
        memory = self.context.memory
        retracted = memory.patterns.in_state("retracted")
        near = {} if vector is None else memory.index.nearest(vector, NEIGHBOURS_CHECKED, retracted)
        return any(
            is_duplicate(lesson.text, pattern.text, near[pattern.number], self.embedder.space)
            for pattern in memory.patterns.texts(near)
        )
