"""Proposals as the owner reads and decides them."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Literal, get_args

from stillhouse.errors import BadInput
from stillhouse.memory.audiences import Audiences
from stillhouse.memory.memory import Memory
from stillhouse.memory.readers import Reader
from stillhouse.persona.audiences import ALWAYS_PUBLIC, character_for
from stillhouse.persona.audit import Audit
from stillhouse.persona.diffs import deletions, share_of_words_changed, unified_diff
from stillhouse.persona.evidence import Evidence, days_of
from stillhouse.persona.files import Change, Files, Kind, read_files, text_hash
from stillhouse.persona.persona import Persona
from stillhouse.persona.proposals import Proposals, Status, Stored
from stillhouse.persona.tallies import TRIED, Tally
from stillhouse.recall import situation_in
from stillhouse.review.revisions import Revision, changes_of, revised
from stillhouse.review.trial import Trial
from stillhouse.review.trying import last_trial
from stillhouse.store.database import Database
from stillhouse.store.home import Home
from stillhouse.store.records import Record
from stillhouse.text.clean import one_line
from stillhouse.text.sentences import excerpt
from stillhouse.workspace import Workspace

MESSAGE_CHARACTERS = 200

StatusFilter = Literal[Status, "all"]


class ProposalSummary(Record):
    id: str
    kind: Kind
    status: Status
    title: str
    reason: str
    layer: str
    created_at: datetime
    tokens_added: int
    """To each prompt. For a skill, to each prompt for which it is chosen."""
    deletions: list[str]
    note: str
    """Why it was rejected, or is stale."""
    tally: Tally | None = None
    """Of its last trial."""
    is_public: bool = False
    """Whether all that it came from is public. If not, what it writes is private, unless it is approved as public."""


class FileChange(Change):
    before_hash: str | None


class Movement(Record):
    meaning: float
    """0 is the same, and 1 is as far as an unrelated text."""
    words: float
    """The share that changed."""


class Proposal(ProposalSummary):
    run_id: str
    content: str | None
    """The exact text that approval writes. None if it only deletes."""
    changes: list[FileChange]
    diff: str
    evidence: list[Evidence]
    trust_mix: dict[str, int]
    authors: int
    days: int
    moved: Movement | None
    chosen_for: list[str] = []
    """The recent messages for which its skill would have been chosen. An outsider's is given by its episode's id."""
    last_trial: Trial | None = None
    public_files: list[str] = []
    """Those that it changes and that public texts draw on now."""

    @property
    def must_be_public(self) -> bool:
        return self.kind in ALWAYS_PUBLIC and self.content is not None and not self.is_public

    @property
    def wants_to_be_public(self) -> bool:
        """A private rule for public texts alone would apply to nothing."""
        rules = Persona.of({it.path: it.after for it in self.changes if it.after}).rules
        return self.must_be_public or (not self.is_public and any(rule.is_only_for_the_public for rule in rules))

    @property
    def audience(self) -> str:
        """In words for the owner."""
        if self.must_be_public:
            return (
                f"It came from something private, and the {self.kind} is in every prompt, also those for strangers. "
                "Approving it makes these words public."
            )
        if self.wants_to_be_public:
            return "It came from something private, such as your reasons. It takes effect only if approved as public."
        if self.is_public:
            return "Public: all that it came from is public, so it will also apply to public texts."
        loss = f" Otherwise they go without {', '.join(self.public_files)} from then on." if self.public_files else ""
        return (
            f"Private, like something that it came from. It applies to public texts only if approved as public.{loss}"
        )


def summary_of(database: Database, stored: Stored, reader: Reader) -> ProposalSummary:
    content = stored.content
    tried = TRIED.get(database, content.id)
    return ProposalSummary(
        **dict(content),
        status=stored.status,
        note=stored.note if reader is Reader.OWNER or stored.status != "rejected" else "",
        is_public=Audiences(database).is_public(content.id),
        deletions=list(deletions(content.changes)),
        tally=tried.tally if tried else None,
    )


def list_proposals(workspace: Workspace, reader: Reader, status: str, limit: int, offset: int) -> list[ProposalSummary]:
    if status not in get_args(StatusFilter):
        raise BadInput(f"There is no status {status}. Choose from: {', '.join(get_args(StatusFilter))}.")
    queue = workspace.gate.proposals
    # A pending one may have gone stale since the last write.
    statuses = get_args(Status) if status == "all" else {status, "pending"} if status == "stale" else [status]
    found = [it for it in _current(workspace.home, queue, queue.with_status(*statuses)) if status in ("all", it.status)]
    found = workspace.memory.audiences.only_for(reader, found, lambda stored: stored.content.id)
    return [summary_of(workspace.database, stored, reader) for stored in found[offset : offset + limit]]


def proposal(workspace: Workspace, proposal_id: str) -> Proposal:
    [stored] = _current(workspace.home, workspace.gate.proposals, [workspace.gate.proposals.get(proposal_id)])
    content = stored.content
    first = stored.content.changes[0]
    trial = last_trial(workspace.memory, proposal_id)
    replaced = {change.path: change.before for change in content.changes if change.before}
    moved = None
    if content.moved is not None:
        words = share_of_words_changed(first.before or "", first.after or "")
        moved = Movement(meaning=content.moved, words=round(words, 2))
    return Proposal(
        **dict(summary_of(workspace.database, stored, Reader.OWNER)),
        run_id=content.run_id,
        content=first.after,
        changes=[
            FileChange(**dict(c), before_hash=None if c.before is None else text_hash(c.before))
            for c in content.changes
        ],
        diff=unified_diff(content.changes),
        evidence=list(content.evidence),
        trust_mix=Counter(item.source_type for item in content.evidence),
        authors=len({author for item in content.evidence for author in item.authors}),
        days=len(days_of(content.evidence)),
        moved=moved,
        chosen_for=list(_chosen_for(workspace.memory, proposal_id)),
        last_trial=trial.withheld() if trial else None,
        public_files=list(character_for(workspace.database, replaced, Reader.PUBLIC)),
    )


def _chosen_for(memory: Memory, proposal_id: str) -> Iterator[str]:
    tried = TRIED.get(memory.database, proposal_id)
    for logged in filter(None, map(memory.episodes.load, tried.chosen_for if tried else ())):
        said = situation_in(logged.episode)
        yield excerpt(one_line(said.text), MESSAGE_CHARACTERS) if said and said.voice == "owner" else logged.id


def owners_version(database: Database, proposal_id: str) -> str | None:
    """The text with which the owner last approved it, if they had edited it."""
    edited = [event for event in Audit(database).about(proposal_id) if event.action == "approved" and event.note]
    return next((c.after for event in edited[-1:] for c in changes_of(database, event) if c.after), None)


def _current(home: Home, queue: Proposals, found: list[Stored]) -> list[Stored]:
    files = read_files(home.root) if any(stored.status == "pending" for stored in found) else Files()

    def current(stored: Stored) -> Stored:
        staleness = queue.staleness(stored.content, files) if stored.status == "pending" else None
        if staleness:
            return stored.model_copy(update={"status": "stale", "note": staleness})
        return stored

    return list(map(current, found))


def approve_proposal(workspace: Workspace, proposal_id: str, edited: str | None, public: bool | None) -> Revision:
    with workspace.writing("approve"):
        return revised(workspace, workspace.gate.approve(proposal_id, edited, workspace.clock(), public=public))


def reopen_proposal(workspace: Workspace, proposal_id: str) -> Proposal:
    with workspace.writing("reopen"):
        workspace.gate.reopen(proposal_id, workspace.clock())
    return proposal(workspace, proposal_id)


def reject_proposal(workspace: Workspace, proposal_id: str, reason: str) -> Proposal:
    with workspace.writing("reject"):
        workspace.gate.reject(proposal_id, reason, workspace.clock())
        return proposal(workspace, proposal_id)
