"""What a list, a count or a summary needs: its section, its file or its folder, whole."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from stillhouse.memory.excerpt import Excerpt
from stillhouse.memory.excerpts import Placed
from stillhouse.persona.actions import Read
from stillhouse.recall.evidence import Evidence, Gathered
from stillhouse.recall.excerpts import Hit, said_by
from stillhouse.recall.naming import paths_to, title_of
from stillhouse.recall.query import subject_of
from stillhouse.recall.ranking import Ranking
from stillhouse.text.english import HOW_MANY, any_of, pattern
from stillhouse.text.figures import quantities
from stillhouse.text.words import stems

MOST_READ_UNASKED = 200_000
"""Characters. To read more in steps takes so long that the owner has to ask for it."""
MOST_NOTES_AT_ONCE = 12
"""A small model cannot pick from more, however short they are."""
MANY_NOTES = 8
RELATED_SHARE = 0.5
BEST_SHARE = 0.75
NAMING_HITS = 12
SHORT_NOTE = 6000
MOST_UNNAMED = 12_000
"""Characters. A long note takes minutes on a processor, so it is read whole only if the question names it."""
EXCERPT_OVERHEAD = 30
WHOLE = "the question needs the whole"

_COUNTED = pattern(rf"{any_of(HOW_MANY)}((?: \w+){{1,2}})")


@dataclass
class Whole:
    ranking: Ranking
    hits: Sequence[Hit]
    """Those that bear on the question, best first."""
    room: int
    """In the prompt, in characters."""

    def gather(self) -> Gathered | None:
        """None if a few excerpts will do after all."""
        query = self.ranking.query
        notes = self.ranking.memory.notes
        scope, subject = self._named()
        if query.reads_all:
            return self._read(self.ranking.in_use(notes.all(self.ranking.reader)) if scope is None else scope, subject)
        if query.need == "count" and self._is_stated():
            return None
        scope = self._under_a_title(subject) if scope is None else scope
        if scope:
            return self._read(scope, subject - self._titles_of(scope))
        if not self.hits:
            return None
        extent = notes.extent(self.ranking.reader)
        related = self._near_the_best(RELATED_SHARE)
        if len({hit.ranked.placed.note for hit in related}) > MANY_NOTES and extent.characters <= MOST_READ_UNASKED:
            return self._read(self.ranking.in_use(notes.all(self.ranking.reader)), subject)
        return self._best_notes(self._near_the_best(BEST_SHARE), extent.notes)

    def if_short(self, hit: Hit) -> list[Evidence]:
        """Its section, or nothing."""
        note = self.ranking.in_use(self.ranking.memory.notes.beside([hit.ranked.number]))
        section = self._in_section(note, hit.excerpt.stretch.headings) if _size(note) < MOST_READ_UNASKED else note
        return self._in_order(section) if _size(section) <= min(SHORT_NOTE, self.room) else []

    def _named(self) -> tuple[dict[int, Placed] | None, frozenset[str]]:
        """What falls under all that the question names, and what is left of its subject."""
        ranking = self.ranking
        query = ranking.query
        subject = subject_of(query.in_context if query.is_a_follow_up and query.subject_is_thin else query.text)
        found = None if ranking.within is None else set(ranking.within)
        for kind in ("path", "sender", "period"):
            names = [name for name in ranking.names if name.kind == kind and name.numbers]
            numbers = set[int]().union(*(name.numbers for name in names))
            numbers &= numbers if found is None else found
            # "Due in March" need not have been written in March.
            is_meant = kind == "path" or not subject or any(hit.ranked.number in numbers for hit in self.hits)
            if numbers and (is_meant or not self.hits):
                found = numbers
                subject -= stems(" ".join(name.words for name in names))
        return None if found is None else ranking.in_use(found), subject

    def _is_stated(self) -> bool:
        """Whether the best excerpt gives the number itself, as in "25 days"."""
        counted = _COUNTED.search(self.ranking.query.text)
        nouns = stems(counted[1]) if counted else frozenset()
        for hit in self.hits[:2]:
            said = hit.excerpt.text.split()
            after_figures = (" ".join(said[at : at + 3]) for at, word in enumerate(said) if quantities(word))
            if any(nouns & stems(words) for words in after_figures):
                return True
        return False

    def _under_a_title(self, subject: frozenset[str]) -> dict[int, Placed]:
        """The folders, files or sections whose names say most of what is asked for, if that is half of it."""
        shared = defaultdict[int, set[tuple[str, tuple[str, ...]]]](set)
        for hit in self.hits[:NAMING_HITS]:
            titles = list(_titles_above(hit))
            said = subject & stems(" ".join(title for title, _ in titles))
            for depth, (_, place) in enumerate(titles, 1):
                if said and said <= stems(" ".join(title for title, _ in titles[:depth])):
                    shared[len(said)].add(place)
                    break
        most = max(shared, default=0)
        found: dict[int, Placed] = {}
        for path, headings in shared[most] if most * 2 >= len(subject) else ():
            placed = self.ranking.in_use(self.ranking.memory.notes.under([path]))
            found |= self._in_section(placed, headings)
        return found

    def _titles_of(self, scope: dict[int, Placed]) -> frozenset[str]:
        """The stems that the names of all in it have, which tell none of it from the rest."""
        titles = [
            stems(" ".join(title for title, _ in _titles_above(it))) for it in self.hits if it.ranked.number in scope
        ]
        return frozenset.intersection(*titles) if titles else frozenset()

    def _in_section(self, placed: dict[int, Placed], headings: tuple[str, ...]) -> dict[int, Placed]:
        if not headings:
            return placed
        read = self.ranking.read(sorted(placed))
        return {n: placed[n] for n, excerpt in read.items() if excerpt.stretch.headings[: len(headings)] == headings}

    def _near_the_best(self, share: float) -> list[Hit]:
        return [hit for hit in self.hits if hit.ranked.score >= self.hits[0].ranked.score * share]

    def _read(self, scope: dict[int, Placed], condition: Collection[str]) -> Gathered:
        """At once if it fits, and otherwise in steps. Code counts across notes, since a model miscounts."""
        query = self.ranking.query
        notes = len({placed.note for placed in scope.values()})
        is_too_many = notes > {"count": 1, "list": MOST_NOTES_AT_ONCE if condition else notes}.get(query.need, notes)
        if _size(scope) <= self.room and not is_too_many:
            return Gathered(evidence=self._in_order(scope), read=Read(notes=notes, of=notes))
        if query.reads_all or _size(scope) <= MOST_READ_UNASKED:
            return Gathered(to_read=self._in_order(scope), read=Read(notes=notes, of=notes))
        return self._best_notes([hit for hit in self.hits if hit.ranked.number in scope], notes)

    def _best_notes(self, hits: Sequence[Hit], in_scope: int) -> Gathered:
        """Each whole if it is short, and otherwise the sections that match."""
        taken: dict[int, Placed] = {}
        whole = set()
        most = min(self.room, MOST_UNNAMED)
        for hit in (hit for hit in hits if hit.ranked.number not in taken):
            note = self.ranking.in_use(self.ranking.memory.notes.beside([hit.ranked.number]))
            headings = hit.excerpt.stretch.headings
            is_worth_it = hit is hits[0] or _size(taken) < SHORT_NOTE
            is_long = _size(note) > (most if hit is hits[0] and not headings[1:] else SHORT_NOTE)
            part = self._in_section(note, headings) if is_long and _size(note) < MOST_READ_UNASKED else note
            if is_worth_it and _size(taken | part) <= most:
                taken |= part
                whole |= {hit.ranked.placed.note} if len(part) == len(note) else set()
        return Gathered(evidence=self._in_order(taken), read=Read(notes=len(whole), of=max(in_scope, len(whole))))

    def _in_order(self, scope: dict[int, Placed]) -> list[Evidence]:
        """Note by note, the best first. Of two notes that say the same, one is enough."""
        read = self.ranking.read(sorted(scope))
        documents = self.ranking.memory.documents
        ranks = {hit.ranked.placed.note: rank for rank, hit in reversed(list(enumerate(self.hits)))}
        by_note = sorted(read, key=lambda n: (ranks.get(scope[n].note, len(self.hits)), scope[n].note))
        notes: dict[str, list[Excerpt]] = {}
        for note, numbers in groupby(by_note, lambda number: scope[number].note):
            version = documents.find(note)
            order = {part: place for place, part in enumerate(version.parts if version else ())}
            excerpts = sorted((read[n] for n in numbers), key=lambda it: (order.get(it.logged.id, 0), it.start))
            key = repr([*map(said_by, excerpts), excerpts[0].properties])
            notes.setdefault(key, [excerpt for excerpt in excerpts if excerpt.text])
        return [
            Evidence.of_excerpt(excerpt, WHOLE, (-number, position))
            for number, excerpts in enumerate(notes.values(), 1)
            for position, excerpt in enumerate(excerpts)
        ]


def _titles_above(hit: Hit) -> Iterator[tuple[str, tuple[str, tuple[str, ...]]]]:
    """Each with its path and its headings, the outermost first."""
    for file in hit.ranked.placed.files[:1]:
        for path in paths_to(file):
            yield (title_of(path) if path == file else path.rpartition("/")[2]), (path, ())
        headings = hit.excerpt.stretch.headings
        yield from ((heading, (file, headings[:depth])) for depth, heading in enumerate(headings, 1))


def _size(scope: dict[int, Placed]) -> int:
    return sum(placed.characters + EXCERPT_OVERHEAD for placed in scope.values())
