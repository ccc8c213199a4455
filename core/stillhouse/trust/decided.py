"""What the log holds of the owner's word on patterns, authors and the noise pile."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from stillhouse.memory.grounds import Action, Relation
from stillhouse.memory.memory import Decided, Memory
from stillhouse.memory.patterns import NewPattern
from stillhouse.memory.revocation import revoked_authors, set_revoked
from stillhouse.memory.sources import Source
from stillhouse.store.records import Record


class SourceKept(Decided):
    """A source with all that it taught, so that a pattern which the owner has decided on comes back as it was."""

    kind = "source"
    source: Source
    written: list[NewPattern]
    supported: dict[str, tuple[str, ...]]
    """The episodes that it cites for each pattern which another source wrote."""

    @classmethod
    def of(cls, memory: Memory, source: Source) -> "SourceKept":
        cited = memory.grounds.cited_by(source.id)
        own = [number for number in cited if memory.grounds.origin(number).source.id == source.id]
        return cls(
            source=source.model_copy(update={"run_id": None}),  # The run is lost with the database.
            written=[memory.patterns.as_written(number, cited[number]) for number in own],
            supported={memory.patterns.id_of(number): cited[number] for number in cited if number not in own},
        )

    def quotes(self) -> Iterable[str]:
        return [self.source.id, *self.source.episodes]

    def redo(self, memory: Memory, at: datetime) -> None:
        if not memory.sources.has(self.source.id):
            memory.add_reading(self.source)
        for pattern in self.written:
            if not memory.patterns.numbers_among([pattern.id]):
                memory.patterns.queue_for_judging([memory.patterns.add(pattern, self.source)])
        for number in memory.patterns.numbers_among(self.supported):
            memory.patterns.support(number, self.source, self.supported[memory.patterns.id_of(number)])


class Overruled(Record):
    call: str
    subject: str
    relation: Relation


class PatternDecided(Decided):
    kind = "pattern"
    holds_in_a_fork = True
    pattern: str
    action: Action
    decided_at: datetime
    earlier: int
    """How many decisions on the pattern came before."""
    verdicts: list[Overruled]
    """Those against it. Without them the model would be asked again, and close it again."""

    def redo(self, memory: Memory, at: datetime) -> None:
        patterns = memory.patterns
        for number in patterns.numbers_among([self.pattern]):
            if len(memory.grounds.all_on(number)) > self.earlier:
                return
            known = {(call, subject) for call, subject, _ in memory.grounds.verdicts_against(number)}
            for verdict in self.verdicts:
                for subject in patterns.numbers_among([verdict.subject]):
                    if (verdict.call, subject) not in known:
                        memory.grounds.add_verdict(verdict.call, subject, verdict.relation, number)
            memory.grounds.add_decision(self.pattern, self.action, self.decided_at)
            memory.states.refresh([number], at)


class AuthorDecided(Decided):
    kind = "author"
    holds_in_a_fork = True
    author: str
    is_revoked: bool

    def redo(self, memory: Memory, at: datetime) -> None:
        if self.is_revoked != (self.author in revoked_authors(memory.database)):
            set_revoked(memory, self.author, self.is_revoked, at)


class EpisodeAdmitted(Decided):
    kind = "admission"
    holds_in_a_fork = True
    episode: str

    def redo(self, memory: Memory, at: datetime) -> None:
        memory.noise.mark_admitted(self.episode)


def decisions_on(memory: Memory, number: int, *, first: int) -> Iterator[Decided]:
    """From the one at the index `first`, and before them all that they need."""
    grounds = memory.grounds
    decisions = list(enumerate(grounds.all_on(number)))[first:]
    against = grounds.verdicts_against(number, up_to=decisions[-1][1].last_verdict)
    origins = [grounds.origin(other) for other in (number, *(subject for _, subject, _ in against))]
    sources = {support.source.id: support.source for support in (*origins, *grounds.supports(number))}
    kept = (SourceKept.of(memory, source) for source in sources.values())
    yield from (source for source in kept if all(pattern.text for pattern in source.written))  # Not the erased.
    for earlier, decision in decisions:
        verdicts = grounds.verdicts_against(number, up_to=decision.last_verdict)
        yield PatternDecided(
            pattern=memory.patterns.id_of(number),
            action=decision.action,
            decided_at=decision.at,
            earlier=earlier,
            verdicts=[
                Overruled(call=call, subject=memory.patterns.id_of(subject), relation=relation)
                for call, subject, relation in verdicts
            ],
        )


def trust_decisions(memory: Memory) -> Iterator[Decided]:
    """All that the database holds."""
    for number in memory.grounds.decided():
        if memory.grounds.removal(number) != "erased":
            yield from decisions_on(memory, number, first=0)
    yield from (AuthorDecided(author=author, is_revoked=True) for author in revoked_authors(memory.database))
    yield from (EpisodeAdmitted(episode=episode) for episode in memory.noise.admitted())
