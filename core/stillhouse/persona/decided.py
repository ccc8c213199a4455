"""What the log holds of the gate's decisions: the revisions of the character, and what became of each proposal."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from stillhouse.memory.decided import Decided
from stillhouse.memory.memory import Memory
from stillhouse.persona.audit import Audit, Event
from stillhouse.persona.files import Change, text_node
from stillhouse.persona.proposals import ERASED_TITLE, Content, Proposals, Status
from stillhouse.store.database import Database
from stillhouse.store.lineage import ancestors, link, parents

_LOGGED = "logged_revision"


class Revised(Decided):
    """No erasure takes it, as none changes the character's history."""

    kind = "revision"
    event: Event
    changes: list[Change]
    lineage: dict[str, list[str]]
    """The parents of each text that it wrote."""

    def redo(self, memory: Memory, at: datetime) -> None:
        database = memory.database
        audit = Audit(database)
        if (self.event.revision or 0) > audit.last_revision():
            audit.hashed(self.changes)
            audit.append(self.event)
        for node, above in self.lineage.items():
            link(database, node, above)
        database.set_fact(_LOGGED, str(self.event.revision))


class ProposalDecided(Decided):
    kind = "proposal"
    content: Content
    """Without the model's reason and the words of its evidence, which an erasure could not take from an approval."""
    lineage: list[str]
    """With the episodes behind its evidence, since the patterns between may be lost."""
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
    audit = Audit(database)
    for event in audit.revisions(after=int(database.fact(_LOGGED) or 0)):
        changes = audit.texts(event.changes)
        written = [text_node(change.after) for change in changes if change.after]
        yield Revised(event=event, changes=changes, lineage={node: parents(database, node) for node in written})
        database.set_fact(_LOGGED, str(event.revision))
    yield from (ProposalDecided.of(database, proposal) for proposal in proposals)


def persona_decisions(database: Database) -> Iterator[Decided]:
    """All that the database holds."""
    decided = reversed(Proposals(database).with_status("approved", "rejected", "rolled_back"))
    return gate_decisions(database, [stored.content.id for stored in decided if stored.content.title != ERASED_TITLE])
