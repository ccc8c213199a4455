"""The gate: the owner's decisions, which alone change the persona."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from stillhouse.errors import BadInput, Conflict
from stillhouse.memory.episode import Episode
from stillhouse.memory.marks import Marked
from stillhouse.memory.memory import Memory
from stillhouse.persona.audiences import ALWAYS_PUBLIC, INSTRUCTION
from stillhouse.persona.audit import Event
from stillhouse.persona.decided import gate_decisions
from stillhouse.persona.files import Change, Files, kind_and_name, text_hash, text_node
from stillhouse.persona.history import History, revision_id
from stillhouse.persona.persona import Persona
from stillhouse.persona.proposals import Content, Proposals
from stillhouse.persona.undoing import in_effect, reach_of
from stillhouse.store.blobs import is_kept
from stillhouse.store.database import Database
from stillhouse.store.lineage import link


@dataclass
class Gate:
    """Its caller holds the writer's lock. Among threads, the database's write lock decides who is first."""

    memory: Memory
    history: History
    proposals: Proposals
    budget: int
    """The most tokens that the persona may take of a prompt."""

    @property
    def database(self) -> Database:
        return self.memory.database

    def record_edits(self, now: datetime) -> Files:
        """Record the owner's edits, and mark the proposals that have gone stale. Return the files as they stand."""
        with self.history.transaction(now) as files:
            self.mark_stale(files, now)
            return files

    def approve(self, proposal_id: str, edited: str | None, now: datetime, *, public: bool | None = None) -> Event:
        """Without `public`, what it writes is as private as what it came from."""
        self.record_edits(now)  # Apart, so that it lasts when the approval is refused.
        with self.history.transaction(now) as files:
            content = self._in_status(proposal_id, "pending", "worse")
            self.proposals.require_intact(proposal_id)
            staleness = self.proposals.staleness(content, files)
            if staleness:
                raise Conflict(f"{proposal_id} is stale. {staleness}")
            changes = content.changes if edited is None else _edited(content, edited)
            written = self._apply(files, changes)
            self.proposals.set_status(proposal_id, "approved")
            for text in filter(None, (change.after for change in changes)):
                if not is_kept(self.database, text_hash(text)):  # An earlier version that comes back is not made anew.
                    link(self.database, text_node(text), [proposal_id])
            note = "" if changes == content.changes else "Edited by the owner before approval."
            event = self.history.record("approved", changes, now, proposal_id, note)
            marks = [mark for change in changes for mark in self._marks_for(change.path, change.after, public)]
            self.mark_stale(written, now)
            self._log([proposal_id], now, marks)
            return event

    def instruct(self, change: Change, said: Episode, public: bool, now: datetime) -> Event:
        """The rule descends from what the owner said, so that erasing that reaches it."""
        with self.history.transaction(now) as files:
            if not files.hold(change.path, None):
                raise Conflict(f"{change.path} has just been written. Try again.")
            written = self._apply(files, [change])
            link(self.database, text_node(change.after or ""), [said.id])
            event = self.history.record("edited", [change], now, note=INSTRUCTION)
            self.mark_stale(written, now)
            self._log([], now, self._marks_for(change.path, change.after, public), [said])
            return event

    def set_audience(self, path: str, public: bool, now: datetime) -> Event:
        """Of a file as it stands, and of later edits of it. Return the revision that wrote it."""
        with self.history.transaction(now) as files:
            audit = self.history.audit
            written = [(e, c.after) for e in audit.revisions() for c in e.changes if c.path == path and c.after]
            # An earlier version has much the same words, and a rollback would bring it back.
            texts = [files.texts[path]] if public else dict.fromkeys(audit.text(version) for _, version in written)
            self._log([], now, [mark for text in texts for mark in self._marks_for(path, text, public)])
            return written[-1][0]

    def reject(self, proposal_id: str, reason: str, now: datetime) -> None:
        if not reason:
            raise BadInput("The reason is empty. Say why, so that later proposals can avoid the same fault.")
        with self.database.transaction():
            self._in_status(proposal_id, "pending", "stale", "worse")
            self.proposals.set_status(proposal_id, "rejected", reason)
            self.history.audit.append(Event(at=now, action="rejected", subject=proposal_id, note=reason))
            self._log([proposal_id], now)

    def rollback(self, name: str, now: datetime) -> Event:
        """Put a revision's files back as they were before it. The first has no before, so it is itself restored."""
        self.record_edits(now)
        with self.history.transaction(now) as files:
            undone = self.history.get(name)
            revisions = self.history.audit.revisions()
            wanted = self._restored_by(undone, files)
            unreadable = wanted.keys() & files.unreadable.keys()
            if unreadable:
                raise Conflict(
                    f"Rolling back would overwrite a file that is not saved. {files.unreadable[min(unreadable)]}"
                )
            changes = [
                Change(path=path, before=files.texts.get(path), after=text)
                for path, text in wanted.items()
                if not files.hold(path, text)
            ]
            if not changes:
                raise Conflict(f"The files are already as rolling back {name} would leave them.")
            written = self.history.write(changes)  # No check of fit: the way back must always be open.
            later = [
                revision_id(e.revision)
                for e in revisions[undone.revision :]
                if any(c.path in wanted for c in e.changes)
            ]
            note = f"It also undoes what {', '.join(later)} did to these files." if later else ""
            event = self.history.record("rolled_back", changes, now, revision_id(undone.revision), note)
            was = in_effect(revisions)
            effective = in_effect([*revisions, event])
            for proposal in effective - was:
                self.proposals.set_status(proposal, "approved")
            for proposal in was - effective:
                self.proposals.set_status(proposal, "rolled_back", "The owner approved it, then undid it.")
            self.mark_stale(written, now)
            self._log(sorted(effective ^ was), now)
            return event

    def reopen(self, proposal_id: str, now: datetime) -> None:
        """Take a decision back, as if it had not been made. So the model is not told of it, as it is of a rollback."""
        files = self.record_edits(now)
        stored = self.proposals.get(proposal_id)
        if stored.status == "pending":
            raise Conflict(f"{proposal_id} is pending, so there is no decision to take back.")
        staleness = self.proposals.staleness(stored.content, files) if stored.status == "stale" else None
        if staleness:
            raise Conflict(f"{proposal_id} is still stale. {staleness}")
        if stored.status == "approved":
            approval = self.history.get(proposal_id)
            as_left = self._restored_by(approval, files) | {
                c.path: c.after for c in self.history.audit.texts(approval.changes)
            }
            moved = [path for path, text in as_left.items() if not files.hold(path, text)]
            if moved:
                raise Conflict(
                    f"{moved[0]} has changed since. To undo both changes, roll back {revision_id(approval.revision)}."
                )
            self.rollback(proposal_id, now)
            for change in (change for change in approval.changes if change.after):
                self.memory.decide(Marked(node=f"text:{change.after}", is_public=None), now)
        with self.history.transaction(now) as files:
            self._in_status(proposal_id, "rejected", "rolled_back", "stale", "worse")
            self.proposals.set_status(proposal_id, "pending")
            self.history.audit.append(Event(at=now, action="reopened", subject=proposal_id))
            self.mark_stale(files, now)
            self._log([proposal_id], now)

    def rewrite(self, changes: Sequence[Change], now: datetime, note: str = "") -> Event:
        """An edit by the owner that, unlike one made in the files themselves, is checked before it takes effect."""
        with self.history.transaction(now) as files:
            for change in changes:
                if not files.hold(change.path, change.before):
                    raise Conflict(f"{change.path} has changed since you opened it. Nothing was saved.")
            self.history.inherit(changes, files)
            written = self._apply(files, changes)
            event = self.history.record("edited", changes, now, note=note)
            self.mark_stale(written, now)
            self._log([], now)
            return event

    def mark_stale(self, files: Files, now: datetime) -> list[str]:
        marked = []
        for content in (stored.content for stored in self.proposals.with_status("pending")):
            staleness = self.proposals.staleness(content, files)
            if staleness:
                self.proposals.set_status(content.id, "stale", staleness)
                self.history.audit.append(Event(at=now, action="stale", subject=content.id, note=staleness))
                marked.append(content.id)
        return marked

    def _marks_for(self, path: str, text: str | None, public: bool | None) -> list[Marked]:
        """A private text is marked too, since the owner has now seen that it is."""
        if text is None or (public is None and self.memory.audiences.is_public(text_node(text))):
            return []
        if not public and kind_and_name(path)[0] in ALWAYS_PUBLIC:
            raise Conflict(
                f"Nothing was changed. {path} is in every prompt, also those for strangers, so it cannot be private. "
                "This text needs your word that anyone may read it: read it, and approve it with --public."
            )
        return [Marked(node=text_node(text), is_public=bool(public))]

    def _log(
        self, proposals: Iterable[str], now: datetime, marks: Sequence[Marked] = (), episodes: Sequence[Episode] = ()
    ) -> None:
        for mark in marks:
            mark.redo(self.memory, now)
        self.memory.log_decisions([*gate_decisions(self.database, proposals), *marks], now, episodes)

    def _restored_by(self, undone: Event, files: Files) -> dict[str, str | None]:
        audit = self.history.audit
        if undone.action == "created":
            return dict.fromkeys(files.texts) | {c.path: c.after for c in audit.texts(undone.changes)}
        reach = reach_of(undone, audit.revisions())
        return {path: audit.text(c.before) for path, e in reach.items() for c in e.changes if c.path == path}

    def _apply(self, files: Files, changes: Sequence[Change]) -> Files:
        before = Persona.of(files.texts)
        written = self.history.write(changes)
        problem = next((written.unreadable[c.path] for c in changes if c.path in written.unreadable), None)
        problem = problem or unfit(before, Persona.of(written.texts), changes, self.budget)
        if problem:
            raise BadInput(f"Nothing was changed. {problem}")
        return written

    def _in_status(self, proposal_id: str, *statuses: str) -> Content:
        stored = self.proposals.get(proposal_id)
        if stored.status not in statuses:
            raise Conflict(f"{proposal_id} is {stored.status.replace('_', ' ')}, not pending. {stored.note}".strip())
        return stored.content


def unfit(before: Persona, after: Persona, changes: Sequence[Change], budget: int) -> str | None:
    """Why the changed persona cannot be used, if it cannot. Faults that it had already do not count."""
    for change in changes:
        if change.path in after.problems:
            return f"{after.problems[change.path]} Mend the text."
    # A long skill that this change does not touch is no reason to refuse it.
    paths = [change.path for change in changes]
    if after.tokens_with(paths) > max(budget, before.tokens_with(paths)):
        return (
            f"The character would take about {after.tokens_with(paths)} tokens of a prompt, and may take {budget}. "
            "Shorten it, or raise model.context_tokens."
        )
    return None


def _edited(content: Content, text: str) -> tuple[Change, ...]:
    if all(change.after is None for change in content.changes):
        raise BadInput(f"{content.id} only deletes, so it has no text to edit. Approve it as it is, or reject it.")
    if sum(change.after is not None for change in content.changes) > 1:
        raise BadInput(f"{content.id} writes several files. Approve it as it is, and edit them afterwards.")
    if not text.strip():
        raise BadInput("The edited text is empty. To drop the proposal, reject it.")
    return tuple(c if c.after is None else c.model_copy(update={"after": text}) for c in content.changes)
