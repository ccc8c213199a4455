"""`erase`: the owner removes something for good, with what came from it."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

from stillhouse.erasure.copies import copies_holding
from stillhouse.erasure.naming import chosen_by
from stillhouse.erasure.reach import Reach, reach_of
from stillhouse.erasure.scrubbing import finish_erasure
from stillhouse.errors import Conflict, DamagedState
from stillhouse.export import remember_quotes, shareable_texts
from stillhouse.importing import files_holding
from stillhouse.memory.documents import erased_as
from stillhouse.memory.erasures import erasure_of
from stillhouse.memory.filing import file_holds
from stillhouse.memory.memory import Memory
from stillhouse.memory.revocation import find_author
from stillhouse.outbox import Outbox, erase_sightings_of
from stillhouse.persona.audit import Audit
from stillhouse.persona.dependents import Dependent, dependents
from stillhouse.persona.history import revision_id
from stillhouse.persona.unwriting import unwriting_of
from stillhouse.recall import CATCHING_UP, index_problem
from stillhouse.runs.driver import under_way
from stillhouse.store.home import REPAIR
from stillhouse.store.lock import alone_with_copies
from stillhouse.store.outdated import mark_outdated, outdated_copies
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace


class Unwritten(Record):
    """A file of the character that came from what is erased, and repeats it."""

    path: str
    is_removed: bool
    """If not, it goes back to its last version that does not."""


class Erasure(Record):
    applied: bool
    episodes: list[str]
    """The chosen ones, and those that hold an answer, a draft or an insight that drew on them."""

    patterns: list[str]
    answers: list[str]
    """With the drafts. What was published stays on its platform."""

    proposals: list[str]
    insights: list[str]
    runs: list[str]
    """They can no longer be replayed."""

    same_words: list[str]
    """These episodes stay. They did not come from the chosen ones, but have a passage that begins alike."""

    dependents: list[Dependent]
    """The character's files that came from them, and do not repeat their words. They stay."""

    backups: list[str]
    """The backups in the home's folder that hold it, and what a repair has kept aside. A fresh backup replaces them."""

    fresh_backup: str | None = None
    """None in a preview, or if it could not be made. Then the others stay until the next one is."""

    character: list[Unwritten] = []

    revisions: list[str] = []
    """They lose what they wrote of it."""

    working_notes: list[str] = []
    """Goals, notes, tasks, requests and thoughts."""

    cases: list[str] = []
    """The owner's ratings and better answers. They go with the answers that they judge."""

    files: list[str] = []
    """The owner's own, in the followed folders. They stay, and are not taken in again unasked."""

    def going(self) -> dict[str, list[str]]:
        """The ids, under the titles by which the owner is shown them."""
        return {
            "Episodes": self.episodes,
            "Patterns": self.patterns,
            "Answers and drafts": self.answers,
            "Your ratings and cases": self.cases,
            "Proposals": self.proposals,
            "Insights": self.insights,
            "Tasks, goals and working notes": self.working_notes,
            "Texts of revisions": self.revisions,
            "Records of model calls": self.runs,
        }


def erase(workspace: Workspace, names: Sequence[str], author: str | None, *, apply: bool) -> Erasure:
    memory = workspace.memory
    database = workspace.database
    with workspace.working("erase", alone=True), alone_with_copies(workspace.home):
        if memory.erasing():
            finish_erasure(workspace)
        _require_no_damage(memory)
        present = workspace.gate.record_edits(workspace.clock())
        name = find_author(database, author) if author else None
        reach = reach_of(memory, workspace.vault, chosen_by(workspace, names, name))
        unwriting = unwriting_of(database, reach.ids)
        unwritten = [Unwritten(path=change.path, is_removed=change.after is None) for change in unwriting.files]
        staying = dependents(database, present, *reach.ids)
        files = dict(files_holding(workspace, reach.ids))
        copies = {*copies_holding(workspace.home, reach), *outdated_copies(workspace.home)}
        report = Erasure(
            applied=apply,
            episodes=reach.of_kind("ep-"),
            patterns=reach.of_kind("pat-"),
            answers=reach.of_kind("ans-", "out-"),
            proposals=reach.of_kind("prop-"),
            insights=reach.of_kind("ins-"),
            runs=reach.of_kind("run-"),
            same_words=reach.same_words,
            dependents=[it for it in staying if it.path not in {file.path for file in unwritten}],
            backups=sorted(path.name for path in copies),
            character=unwritten,
            revisions=[revision_id(event.revision) for event in unwriting.revisions],
            working_notes=reach.of_kind("goal-", "note-", "ques-", "int-", "req-", "tho-", "todo-"),
            cases=[case.id for case in memory.cases.among(reach.ids)],
            files=list(map(str, files)),
        )
        if apply:
            reach.ids.update(filter(None, files.values()))
            _apply(workspace, reach, name, copies)
        return report


def _require_no_damage(memory: Memory) -> None:
    damaged = memory.episodes.log.first_unreadable()
    if damaged:
        raise DamagedState(f"Nothing was erased, since the damaged line {damaged} may hold the text. {REPAIR}")
    for problem in Audit(memory.database).problems():
        raise DamagedState(f"Nothing was erased, since chaining the audit log anew would hide this: {problem} {REPAIR}")


def _keep_out(memory: Memory, ids: set[str], now: datetime) -> None:
    """Adds the ids by which each document is known again. Its file then holds nothing that has stayed."""
    for version in filter(None, map(memory.documents.find, sorted(ids))):
        marks = [] if version.records else [erased_as(version.text_hash), erased_as(version.text_hash, version.voice)]
        ids.update(marks)
        held = memory.followed.episodes_in(version.file)
        for decided in (
            file_holds(memory, version.file, [*held & ids, *marks]) if held and not version.is_removed else ()
        ):
            memory.decide(decided, now)


def _apply(workspace: Workspace, reach: Reach, author: str | None, copies: Iterable[Path]) -> None:
    ids = reach.ids
    memory = workspace.memory
    database = workspace.database
    now = workspace.clock()
    with database.transaction():
        if under_way(database) or any(draft.status == "sending" for draft in Outbox(database).among(ids)):
            raise Conflict("A text is being written or sent, and may draw on this. Erase again in a few minutes.")
        going = filter(None, map(memory.episodes.load, (name for name in ids if name.startswith("ep-"))))
        remember_quotes(database, shareable_texts(workspace, without=ids), going)
        mark_outdated(workspace.home, copies)
        _keep_out(memory, ids, now)
        memory.record([erasure_of([*ids, *reach.decisions], now)], now)
        if author:
            erase_sightings_of(database, author)
        database.count({"erasures": 1, "episodes_erased": sum(name.startswith("ep-") for name in ids)})
    finish_erasure(workspace)
    problem = index_problem(workspace)
    if problem not in (None, CATCHING_UP):
        workspace.notify(f"Qdrant keeps the erased vectors until it is next reached. {problem}")
