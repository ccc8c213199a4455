"""The public Python interface."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Self

from stillhouse import (
    backup,
    brief,
    chat,
    distill,
    erasure,
    export,
    growth,
    health,
    heartbeat,
    importing,
    outbox,
    review,
    search,
    tracing,
    trust,
)
from stillhouse.backup import Backup, Verification
from stillhouse.brief import Brief
from stillhouse.chat import Answer, OnWords, Outcome, Taught
from stillhouse.checking import Sitting
from stillhouse.distill import DistillPlan, DistillReport
from stillhouse.erasure import Erasure
from stillhouse.errors import BadInput, Notify
from stillhouse.exam import score_notes
from stillhouse.export import Export
from stillhouse.growth import CycleReport, GrowthReport
from stillhouse.health import ActivityReport, Status
from stillhouse.heartbeat import Beat, Direction, Request
from stillhouse.importing import Contents, FileChange, Format, HeldFile, ImportReport
from stillhouse.memory.cases import Case
from stillhouse.memory.imports import Import
from stillhouse.memory.noise import Gated
from stillhouse.memory.patterns import Pattern
from stillhouse.memory.readers import Reader
from stillhouse.memory.states import State
from stillhouse.memory.tasks import OwnersTask, TaskStatus
from stillhouse.moving_in import Confirm, carry_over, move_in, unconfirmed
from stillhouse.opening import open_workspace
from stillhouse.outbox import Activity, Draft, DraftInContext
from stillhouse.persona.templates import CHARACTER_FOR, DEFAULT_CHARACTER, read_template
from stillhouse.pipelines import PIPELINES
from stillhouse.progress import Progress, no_progress
from stillhouse.recall import Hit
from stillhouse.review import Audience, PersonaReport, Proposal, ProposalSummary, Revision, Trial
from stillhouse.search import ExcerptHit, ReindexReport, ViewReport
from stillhouse.store.files import expanded
from stillhouse.store.home import Home
from stillhouse.store.records import utc_now
from stillhouse.store.settings import Purpose, change_setting
from stillhouse.text.inputs import as_file, clean_input
from stillhouse.tracing import EpisodeOffspring, Lineage, PatternTrace, Replay, RunSummary
from stillhouse.trust import RevocationReport
from stillhouse.workspace import Workspace, create_home

MAX_HITS = 10_000
MAX_OFFSET = 10**9
MAX_DAYS = 36_500

_log = logging.getLogger("stillhouse")


class Agent:
    """An open home. Use it from one thread.

        with Agent.open("~/.stillhouse") as agent:
            agent.distill()
            hits = agent.search("backups")

    Reading takes no lock. A method that writes holds the home's lock until it returns.
    """

    def __init__(self, workspace: Workspace, reader: Reader = Reader.OWNER) -> None:
        self._home = workspace
        self._reader = reader

    @property
    def _workspace(self) -> Workspace:
        """For a method that does not ask who is reading. One that does uses `_home`, and passes `_reader` on."""
        if self._reader is not Reader.OWNER:
            raise BadInput("Only the owner may do this. Use the owner's token.")
        return self._home

    @classmethod
    def open(
        cls,
        home: str | Path | None = None,
        *,
        environment: Mapping[str, str] = os.environ,
        notify: Notify = _log.warning,
        clock: Callable[[], datetime] = utc_now,
    ) -> Self:
        return cls(open_workspace(Home.locate(home, environment), environment, notify, clock))

    @staticmethod
    def init(
        home: str | Path | None = None,
        *,
        purpose: Purpose | None = None,
        template: str | None = None,
        environment: Mapping[str, str] = os.environ,
        notify: Notify = _log.warning,
    ) -> Path:
        """Make a home, or complete one. Files that exist are kept."""
        located = Home.locate(home, environment)
        usual = CHARACTER_FOR.get(purpose, DEFAULT_CHARACTER) if purpose else DEFAULT_CHARACTER
        character = read_template(template or environment.get("STILLHOUSE_TEMPLATE") or usual)
        if not create_home(located, character) and template:
            notify(f"The home keeps the character that it has. `stillhouse persona --template {template}` changes it.")
        if purpose:
            change_setting(located.settings_file, "agent.purpose", purpose)
        return located.root

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._home.close()

    def import_paths(
        self,
        *paths: str | Path,
        as_owner: bool = False,
        author: str | None = None,
        format: Format | None = None,
        sync: bool = False,
        keep: bool = False,
        me: Sequence[str] = (),
        encoding: str | None = None,
        public: bool | None = None,
        dry_run: bool = False,
        confirm: Confirm = unconfirmed,
        progress: Progress = no_progress,
    ) -> ImportReport:
        """Store what these files and folders hold. `as_owner` or `author` declares whose words they are.

        In mail and group chats, only the authors named in `me` are the owner.
        They are private unless `public`, or a network's records. `dry_run` only reports what would be stored.
        What a folder no longer holds is no longer recalled, unless `keep`. `sync` extends that to any file of records.
        From another agent's home the character is taken only if `confirm`, which is shown the diff, returns true.
        """
        terms = importing.Terms(
            importing.Speaker(as_owner, author, (me,) if isinstance(me, str) else tuple(me)),
            sync,
            dry_run,
            public,
            keep,
        )
        report = ImportReport()
        found = list(map(expanded, paths))
        with importing.Finder(report, format, encoding) as finder:
            inputs = [item for path in found for item in finder.inputs_in(path)]
            if not dry_run:
                carry_over(found, report, confirm, partial(move_in, self._workspace))
            for folder, present in {} if keep else finder.listings.items():
                report.add(importing.let_go(self._workspace, folder, present, dry_run=dry_run), "")
            importing.import_inputs(self._workspace, inputs, terms, report, progress)
        if dry_run:
            return report
        for folder in importing.moved_away(report) * (not keep):
            report.add(importing.let_go(self._workspace, folder, []), "")
        report.unembedded = importing.embed_if_few(self._workspace, progress)
        return report

    def imports(self, *, limit: int = 100, offset: int = 0) -> list[Import]:
        """The files and folders that were imported, the latest first. `erase` takes one's id."""
        return self._workspace.memory.imports.latest(_limit(limit), _offset(offset))

    def files(self, folder: str | Path = "", *, limit: int | None = None, offset: int = 0) -> list[HeldFile]:
        """The imported files that it recalls. `folder` is a path, a folder as files are cited, or an import."""
        return importing.held_files(
            self._workspace, str(folder), -1 if limit is None else _limit(limit), _offset(offset)
        )

    def changes(
        self, *, since: datetime | date | str | None = None, raw: bool = False, limit: int = 100, offset: int = 0
    ) -> list[FileChange]:
        """What was added, edited, renamed and removed, the latest first. An outsider's lines need `raw`."""
        memory = self._workspace.memory
        changes = memory.documents.changes(importing.start_of(since), None, _limit(limit), _offset(offset))
        return [importing.with_lines(memory, change, raw) for change in changes]

    def document(self, document_id: str, *, raw: bool = False) -> Contents:
        """A file's headings, paragraphs, lists and tables, whole. An outsider's need `raw`."""
        return importing.contents_of(self._workspace.memory, clean_input(document_id, "id"), raw)

    def remember(self, text: str, *, public: bool | None = None) -> Pattern:
        """Store an owner's note as a pattern, in the owner's words. It may close a pattern that it corrects.

        It is private, unless `public` lets public texts draw on it.
        """
        return distill.remember(self._workspace, clean_input(text, "note"), public)

    def distill(self, *, days: int | None = None, progress: Progress = no_progress) -> DistillReport:
        """Draw patterns from every undistilled episode, or from those of the last `days` days."""
        return distill.distill_episodes(self._workspace, self._since(days), progress)

    def plan_distill(self, *, days: int | None = None) -> DistillPlan:
        """What `distill` would read before any sifting, from the settings alone. It calls no model."""
        return distill.plan_distill(self._home, self._since(days))

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        view: str | None = None,
        entity: str | None = None,
        as_of: datetime | date | str | None = None,
        known_by: datetime | date | str | None = None,
        archived: bool = False,
    ) -> list[Hit]:
        """The patterns that best match by meaning and by keyword. Without a model server, by keyword alone.

        `as_of` asks what held at a time, and `known_by` uses only what had been learned by a time.
        """
        state: State = "archived" if archived else "live"
        filters = search.Filters(
            view=view, entity=entity, as_of=search.moment(as_of), known_by=search.moment(known_by), state=state
        )
        limit = _limit(limit)
        query = clean_input(query, "query")
        return search.find(self._home, self._reader, query, limit, filters) if query else []

    def excerpts(
        self, query: str, *, limit: int = 10, as_of: datetime | date | str | None = None, raw: bool = False
    ) -> list[ExcerptHit]:
        """The stretches of episodes that best match, word for word. Only `raw` includes what outsiders wrote."""
        limit = _limit(limit)
        moment = search.moment(as_of)
        query = clean_input(query, "query")
        return search.find_excerpts(self._home, self._reader, query, limit, moment, raw) if query else []

    def views(self) -> list[ViewReport]:
        return search.view_reports(self._home)

    def noise(self) -> list[Gated]:
        """The episodes that the noise gate holds, newest first."""
        memory = self._home.memory
        return memory.audiences.only_for(self._reader, memory.noise.contents(), lambda gated: gated.id)

    def admit(self, episode_id: str) -> None:
        """Let an episode out of the noise pile, for good."""
        trust.admit_episode(self._workspace, clean_input(episode_id, "id"))

    def why(self, item_id: str, *, raw: bool = False) -> PatternTrace | EpisodeOffspring | Lineage:
        """The lineage of anything with an id, or of a skill or rule by name. `raw` adds the episodes' text."""
        return tracing.why(self._home, self._reader, clean_input(item_id, "id"), raw=raw)

    def vouch(self, pattern_id: str) -> Pattern:
        """Give a pattern the owner's trust. It no longer fades, and survives its authors' revocation."""
        return trust.decide_pattern(self._workspace, clean_input(pattern_id, "id"), "vouch")

    def retract(self, pattern_id: str) -> Pattern:
        """Take a pattern out of use, reopen what it had closed, and refuse to learn it again."""
        return trust.decide_pattern(self._workspace, clean_input(pattern_id, "id"), "retract")

    def reinstate(self, pattern_id: str) -> Pattern:
        """Undo a vouch or a retraction, or bring back a pattern that was archived, closed or merged."""
        return trust.decide_pattern(self._workspace, clean_input(pattern_id, "id"), "reinstate")

    def revoke(self, author: str, *, undo: bool = False, apply: bool = False) -> RevocationReport:
        """Withdraw what came from calls that saw an author. Without `apply` it is only a preview."""
        return trust.revoke_author(self._workspace, clean_input(author, "name"), undo=undo, apply=apply)

    def runs(self, *, limit: int = 20, offset: int = 0) -> list[RunSummary]:
        return tracing.run_summaries(self._home.database, self._reader, _limit(limit), _offset(offset))

    def replay(self, run_id: str, *, live: bool = False, progress: Progress = no_progress) -> Replay:
        """Run a pipeline again from its journal or, if `live`, on today's model and prompts. It changes nothing."""
        return tracing.replay(self._workspace, PIPELINES, clean_input(run_id, "id"), live=live, progress=progress)

    def reindex(self, *, progress: Progress = no_progress) -> ReindexReport:
        """Embed everything with the configured embedder. The old vectors stay until the new ones are complete."""
        return search.reindex(self._workspace, progress)

    def grow(self, layer: str, *, progress: Progress = no_progress) -> GrowthReport:
        """Run one layer, named as its command is. It proposes, and changes nothing in the character."""
        return growth.grow(self._workspace, clean_input(layer, "layer"), progress)

    def cycle(self, *, progress: Progress = no_progress) -> CycleReport:
        """Distill, and then run each layer that is due."""
        return growth.cycle(self._workspace, progress)

    def proposals(self, *, status: str = "pending", limit: int = 100, offset: int = 0) -> list[ProposalSummary]:
        """Newest first. `status` may also be approved, rejected, stale, rolled_back, worse or all."""
        return review.list_proposals(
            self._home, self._reader, clean_input(status, "status"), _limit(limit), _offset(offset)
        )

    def proposal(self, proposal_id: str) -> Proposal:
        return review.proposal(self._workspace, clean_input(proposal_id, "id"))

    def trial(self, proposal_id: str, *, progress: Progress = no_progress) -> Trial:
        """Answer some cases, or a few recent situations, without a proposal and with it. It may be approved already."""
        return review.try_proposal(self._workspace, clean_input(proposal_id, "id"), progress)

    def pick(self, proposal_id: str, number: int, choice: str) -> Trial:
        """Say which answer is better in an open situation of its last trial: a, b or neither. That becomes a case."""
        return review.pick(self._workspace, clean_input(proposal_id, "id"), number, choice.lower())

    def approve(self, proposal_id: str, *, content: str | None = None, public: bool | None = None) -> Revision:
        """Apply a proposal, or with `content` the owner's own version of its text.

        What it writes is as private as what it came from, unless `public` says otherwise.
        """
        edited = None if content is None else as_file(content)
        return review.approve_proposal(self._workspace, clean_input(proposal_id, "id"), edited, public)

    def set_audience(self, name: str, *, public: bool) -> list[Audience]:
        """Say who may see a rule, a skill, a pattern, an import, or the files that a proposal has written."""
        return review.set_audience(self._workspace, clean_input(name, "name"), public)

    def reject(self, proposal_id: str, reason: str) -> Proposal:
        """The reason is shown to the model when it next drafts something like it."""
        return review.reject_proposal(self._workspace, clean_input(proposal_id, "id"), clean_input(reason, "reason"))

    def history(self, *, limit: int = 20, offset: int = 0) -> list[Revision]:
        """The character's revisions, newest first, the owner's edits among them."""
        return review.history(self._home, self._reader, _limit(limit), _offset(offset))

    def revision(self, revision_id: str) -> Revision:
        return review.revision_named(self._home, self._reader, clean_input(revision_id, "id"))

    def rollback(self, revision_id: str) -> Revision:
        """Undo a revision: put its files back as they were before it. That is itself a revision."""
        return review.roll_back(self._workspace, clean_input(revision_id, "id"))

    def persona(self) -> PersonaReport:
        """The character as it loads, with each skill's outcomes and each rule's compliance."""
        return review.persona_report(self._home, self._reader)

    def use_template(self, template: str) -> Revision:
        """Give it a packaged character, or the one in a folder, as `replace_character` does."""
        return self.replace_character(read_template(template))

    def replace_character(self, files: dict[str, str]) -> Revision:
        """These texts, by their paths in a home, take the place of the identity and of what a template supplied.

        What you have written or approved stays. It is one revision, so `rollback` undoes it.
        """
        return review.replace_character(self._workspace, files)

    def ask(
        self,
        text: str,
        *,
        conversation: str | None = None,
        show_prompt: bool = False,
        raw: bool = False,
        within: str | Path | None = None,
        read_all: bool = False,
        marks: bool = False,
        on_words: OnWords | None = None,
        progress: Progress = no_progress,
    ) -> Answer:
        """Answer the owner. `conversation`, from an earlier answer, goes on from it.

        `within` is a file or folder, as for `files`, and the answer is from that alone. `read_all` reads every note in
        scope, however long that takes.
        `on_words` is given each piece of the answer as it is written, perhaps in another thread. It may raise to stop.
        Joined, the pieces are its `answer`, or with `marks` its `marked`.
        """
        talk = clean_input(conversation, "id") if conversation else None
        documents = importing.documents_in(self._workspace, str(within)) if within else None
        question = chat.Question(
            clean_input(text, "message"), raw=raw, within=documents, reads_all=read_all, with_marks=marks
        )
        answer = chat.ask(self._workspace, question, talk, on_words, progress)
        return answer if show_prompt else answer.without_prompt()

    def score_notes(self, *, progress: Progress = no_progress) -> Sitting:
        """Measure its answers on questions that it writes from the notes, and fit the check's bar. It takes minutes."""
        return score_notes(self._workspace, progress)

    def feedback(self, answer_id: str, *, good: bool, comment: str = "", better: str = "") -> Outcome:
        """Rate an answer. It counts for the skills that shaped it, and becomes a case. `better` is your own answer."""
        said = clean_input(comment, "comment"), clean_input(better, "better answer")
        return chat.feedback(self._workspace, clean_input(answer_id, "id"), good, *said)

    def teach(self, file: str | Path) -> Taught:
        """Add the cases in a CSV or JSON Lines file, whose records each have a `question` and an `answer`."""
        pairs, problems = importing.read_cases(expanded(file))
        taught = self.add_cases(pairs) if pairs else Taught()
        return taught.model_copy(update={"problems": problems})

    def add_cases(self, pairs: Sequence[tuple[str, str]]) -> Taught:
        """Each pair is a question and the answer that you want. The next like question is shown it."""
        return chat.add_cases(self._workspace, pairs)

    def cases(self, *, limit: int = 100, offset: int = 0) -> list[Case]:
        """Those that hold, newest first. An outsider's question is left empty: `why` shows it."""
        found = self._workspace.memory.cases.holding()[::-1][_offset(offset) :][: _limit(limit)]
        return [case.withheld() for case in found]

    def change_case(self, case_id: str, answer: str) -> Case:
        """Give a case another answer. That is a new case, with an id of its own."""
        return chat.change_case(self._workspace, clean_input(case_id, "id"), answer)

    def drop_case(self, case_id: str) -> Case:
        """Take a case out of use. `erase` also takes its words out of the log."""
        return chat.drop_case(self._workspace, clean_input(case_id, "id"))

    def instruct(self, text: str, *, public: bool | None = None) -> Revision:
        """Make a rule of your own words. It is a revision, so `rollback` undoes it.

        It holds for answers to you. With `public` it also holds for public texts, which may repeat its words.
        """
        event = chat.instruct(self._workspace, clean_input(text, "instruction"), public=public)
        return review.revised(self._workspace, event)

    def outbox(self, *, status: str = "open", limit: int = 100, offset: int = 0) -> list[Draft]:
        """Newest first: what has yet to go out or lately ended as unknown, those with one status, or `all`."""
        return outbox.list_drafts(self._workspace, clean_input(status, "status"), _limit(limit), _offset(offset))

    def draft(self, draft_id: str) -> DraftInContext:
        """With what it answers, which outsiders wrote."""
        return outbox.draft_in_context(self._workspace, clean_input(draft_id, "id"))

    def approve_drafts(self, *draft_ids: str, content: str | None = None) -> list[Draft]:
        """Release them all, or none. `content` is the owner's version of one; a post's first line is its title."""
        edited = None if content is None else clean_input(as_file(content), "text")
        return outbox.approve_drafts(self._workspace, [clean_input(name, "id") for name in draft_ids], edited)

    def reject_drafts(self, *draft_ids: str, reason: str) -> list[Draft]:
        """It counts against the skills that shaped them, and `corrections` learns from the reason."""
        return outbox.reject_drafts(
            self._workspace, [clean_input(name, "id") for name in draft_ids], clean_input(reason, "reason")
        )

    def pause(self) -> Activity:
        """Stop all outward action, until `resume`."""
        return outbox.set_paused(self._workspace, True)

    def resume(self) -> Activity:
        return outbox.set_paused(self._workspace, False)

    def report(self, *, day: date | None = None, weekly: bool = False) -> ActivityReport:
        """Write the report of a day, or of the week that ends with it, into the home's `reports/`."""
        return health.write_report(self._workspace, day, weekly=weekly)

    def brief(self, *, day: date | None = None) -> Brief:
        """What is due and what is new, today or on another day. It calls no model."""
        heartbeat.gather_news(self._workspace)
        return brief.brief_of(self._workspace, day)

    def rate_line(self, line_id: str, *, useful: bool) -> None:
        """Say what you thought of a line of the brief. That steers later briefs, and the agent's standing."""
        brief.rate_line(self._workspace, clean_input(line_id, "id"), is_useful=useful)

    def tasks(self, *, closed: bool = False) -> list[OwnersTask]:
        """Those that are open, the most pressing first, or those that are done or dropped."""
        return brief.list_tasks(self._workspace, closed=closed)

    def change_task(self, task_id: str, status: TaskStatus) -> OwnersTask:
        """Mark a task `done` or `dropped`, or make it `open` again."""
        return brief.change_task(self._workspace, clean_input(task_id, "id"), status)

    def heartbeat(self, *, progress: Progress = no_progress) -> Beat:
        """Beat once, whether or not the heartbeat is on the schedule. With nothing on offer it calls no model."""
        return heartbeat.beat_once(self._workspace, progress)

    def direction(self, *, limit: int = 10) -> Direction:
        """The latest goals with their telemetry, and stressors, standing, intents, recipes and the notebook."""
        return heartbeat.direction_of(self._workspace, _limit(limit))

    def requests(self, *, closed: bool = False) -> list[Request]:
        """What the agent has asked of the owner, and notices."""
        return heartbeat.list_requests(self._workspace.database, closed=closed)

    def answer_request(self, request_id: str, text: str = "", *, approve: bool = False) -> Request:
        """The agent reads the text at a later beat. A request that needs approval is declined without it."""
        return heartbeat.answer_request(
            self._workspace, clean_input(request_id, "id"), clean_input(text, "answer"), approve=approve
        )

    def open_window(self, minutes: int) -> Direction:
        """For so long, low-risk outward actions need no approval. No minutes close it."""
        outbox.open_window(self._workspace, minutes)
        return self.direction()

    def status(self) -> Status:
        return health.status_of(self._home, self._reader)

    def verify(self) -> Verification:
        """Look for edited, removed or reordered records in the episode log and the audit log."""
        return backup.verify_state(self._workspace)

    def backup(self, file: str | Path | None = None) -> Backup:
        """To a new file, or into a folder, which by default is the home's `backups`. Writers may go on meanwhile."""
        return backup.back_up(self._workspace.home, file, self._workspace.clock())

    def export(self, folder: str | Path, *, research: bool = False) -> Export:
        """Write JSON Lines and Markdown to a new folder. A `research` bundle holds only what is public."""
        return export.export_home(self._workspace, folder, research=research)

    def erase(self, *episode_ids: str, author: str | None = None, apply: bool = False) -> Erasure:
        """Remove what these ids or names stand for, with what came from it. Without `apply` it is only a preview."""
        names = [clean_input(name, "id") for name in episode_ids]
        erased = erasure.erase(self._workspace, names, author and clean_input(author, "name"), apply=apply)
        return backup.replace_backups(self._workspace, erased)

    def _since(self, days: int | None) -> datetime | None:
        if days is not None and not 1 <= days <= MAX_DAYS:
            raise BadInput(f"The number of days must be from 1 to {MAX_DAYS:,}.")
        return self._home.clock() - timedelta(days=days) if days else None


def _limit(limit: int) -> int:
    if not 1 <= limit <= MAX_HITS:
        raise BadInput(f"The limit must be from 1 to {MAX_HITS:,}.")
    return limit


def _offset(offset: int) -> int:
    if not 0 <= offset <= MAX_OFFSET:
        raise BadInput(f"The offset must be from 0 to {MAX_OFFSET:,}.")
    return offset
