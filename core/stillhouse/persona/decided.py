"""What the log holds of the gate's decisions: the revisions of the character, and what became of each proposal."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from stillhouse.memory.audiences import Audiences
from stillhouse.memory.episodes import Logged
from stillhouse.memory.memory import Decided, Memory
from stillhouse.persona.audit import Audit, Event
from stillhouse.persona.files import Change, text_node
from stillhouse.persona.proposals import ERASED_TITLE, Content, Proposals, Status
from stillhouse.persona.unwriting import unwriting_of
from stillhouse.store.database import Database
from stillhouse.store.lineage import ancestors, drawn_on, link, note_drawn, parents

_LOGGED = "logged_revision"


class Revised(Decided):
    """An erasure that changes the revision takes this record, and logs another."""

    kind = "revision"
    event: Event
    changes: list[Change]
    lineage: dict[str, list[str]]
    """The parents of each text that it wrote."""

    @classmethod
    def of(cls, database: Database, event: Event) -> "Revised":
        changes = Audit(database).texts(event.changes)
        written = [text_node(change.after) for change in changes if change.after]
        return cls(event=event, changes=changes, lineage={node: parents(database, node) for node in written})

    def redo(self, memory: Memory, at: datetime) -> None:
        database = memory.database
        audit = Audit(database)
        if not audit.has_revision(self.event.revision):
            audit.hashed(self.changes)
            audit.append(self.event)
        for node, above in self.lineage.items():
            link(database, node, above)
        database.set_fact(_LOGGED, str(max(self.event.revision or 0, int(database.fact(_LOGGED) or 0))))


class ProposalDecided(Decided):
    kind = "proposal"
    content: Content
    """Without the model's reason and the words of its evidence, which an erasure could not take from an approval."""
    lineage: list[str]
    """With the episodes behind its evidence, since the patterns between may be lost."""
    drawn: list[str] = []
    """What else its prompt held, if it is private. A public one would turn private by naming something that is lost."""
    covers: list[str]
    """The material that is not to be put to the model again."""
    status: Status
    note: str
    events: list[Event]

    @classmethod
    def of(cls, database: Database, proposal_id: str) -> "ProposalDecided":
        stored = Proposals(database).get(proposal_id)
        evidence = tuple(item.model_copy(update={"text": "", "authors": ()}) for item in stored.content.evidence)
        episodes = (node for node in ancestors(database, [proposal_id]) if node.startswith("ep-"))
        return cls(
            content=stored.content.model_copy(update={"reason": "", "evidence": evidence}),
            lineage=sorted({*parents(database, proposal_id), *episodes}),
            drawn=[] if Audiences(database).is_public(proposal_id) else drawn_on(database, proposal_id),
            covers=Proposals(database).covered_by(proposal_id),
            status=stored.status,
            note=stored.note,
            events=[event for event in Audit(database).about(proposal_id) if event.action in ("rejected", "reopened")],
        )

    def quotes(self) -> Iterable[str]:
        return () if self.status in ("approved", "rolled_back") else [self.content.id]

    def redo(self, memory: Memory, at: datetime) -> None:
        proposals = Proposals(memory.database)
        audit = Audit(memory.database)
        content = self.content
        if not proposals.among([content.id]):
            proposals.add(content, self.lineage)
            note_drawn(memory.database, content.id, self.drawn)
            proposals.consider(content.layer, self.covers, content.id)
        known = audit.about(content.id)
        for event in self.events:
            if event not in known:
                audit.append(event)
        proposals.set_status(content.id, self.status, self.note)


def gate_decisions(database: Database, proposals: Iterable[str]) -> Iterator[Decided]:
    """The revisions that the log lacks, with the owner's edits among them, and then these proposals.

    In that order, so that a log which a crash has torn calls no proposal approved without its revision.
    """
    for event in Audit(database).revisions(after=int(database.fact(_LOGGED) or 0)):
        yield Revised.of(database, event)
        database.set_fact(_LOGGED, str(event.revision))
    yield from (ProposalDecided.of(database, proposal) for proposal in proposals)


def records_holding(database: Database, decisions: Iterable[Logged], ids: Collection[str]) -> Iterator[str]:
    """The log's records of the revisions and proposals that an erasure of these changes. They quote no id."""
    changed = {event.revision for event in unwriting_of(database, ids).revisions}
    for logged in decisions:
        record = logged.episode.details["record"]
        if logged.episode.kind == Revised.kind:
            revised = Revised.model_validate_json(record)
            if revised.event.revision in changed:
                yield logged.id
        elif logged.episode.kind == ProposalDecided.kind:
            content = ProposalDecided.model_validate_json(record).content
            if content.id in ids and content.title != ERASED_TITLE:
                yield logged.id


def persona_decisions(database: Database) -> Iterator[Decided]:
    """All that the database holds."""
    decided = reversed(Proposals(database).with_status("approved", "rejected", "rolled_back"))
    return gate_decisions(database, [stored.content.id for stored in decided if stored.content.title != ERASED_TITLE])
