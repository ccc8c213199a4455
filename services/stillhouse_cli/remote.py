"""`Agent`'s methods over HTTP, so that each command is written once for a home and for a server."""

import json
import time
from collections.abc import Callable
from datetime import date
from pathlib import Path
from tempfile import TemporaryFile
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from stillhouse.backup import Backup, Verification, backup_path
from stillhouse.chat import Answer, Outcome
from stillhouse.distill import DistillPlan, DistillReport
from stillhouse.erasure import Erasure
from stillhouse.errors import Notify, StillhouseError
from stillhouse.exam import ModelScore
from stillhouse.export import SUMMARY, Export
from stillhouse.growth import CycleReport, GrowthReport
from stillhouse.health import ActivityReport, Finding, Status
from stillhouse.heartbeat import Beat, Direction, Request
from stillhouse.importing import CarriedFiles, Confirm, Format, ImportReport, MovedIn, carry_over, inputs_in
from stillhouse.memory import Gated, Pattern
from stillhouse.outbox import Activity, Draft, DraftInContext, Period, Solved
from stillhouse.progress import Progress
from stillhouse.review import PersonaReport, Proposal, ProposalSummary, Revision, Trial
from stillhouse.search import Hit, ReindexReport, ViewReport
from stillhouse.store import atomic_writer, expanded, new_folder, unpack, utc_now
from stillhouse.text import well_formed
from stillhouse.tracing import EpisodeOffspring, Lineage, PatternTrace, Replay, RunSummary
from stillhouse.trust import RevocationReport
from stillhouse_cli.connection import Connection

POLL_SECONDS = 0.25
PAGE = 1000

Reply = TypeVar("Reply")

_TRACE: TypeAdapter[PatternTrace | EpisodeOffspring | Lineage] = TypeAdapter(PatternTrace | EpisodeOffspring | Lineage)


class RemoteAgent:
    def __init__(self, connection: Connection, notify: Notify) -> None:
        self.connection = connection
        self._get = connection.get
        self._post = connection.post
        self._notify = notify
        self.url = connection.url

    def import_paths(
        self,
        *paths: Path,
        as_owner: bool,
        author: str | None,
        format: Format | None,
        confirm: Confirm,
        progress: Progress,
    ) -> ImportReport:
        def move_in(belongings: CarriedFiles, confirmation: str | None) -> MovedIn:
            return _read(MovedIn, self._post("belongings", **dict(belongings), confirmation=confirmation))

        total = ImportReport()
        found = list(map(expanded, paths))
        files = [file for path in found for file in inputs_in(path, total.skipped_files, format)]
        carry_over(found, total, confirm, move_in)
        for file in files:
            with file.path.open("rb") as content:
                query = {"format": file.format, "name": well_formed(file.name), "author": author}
                total.add(
                    _read(ImportReport, self.connection.upload("imports", content, as_owner=as_owner, **query)),
                    file.path,
                )
        return total

    def sign_in_link(self) -> str:
        return _read(dict[str, str], self._post("sign-in-links"))["path"]

    def remember(self, text: str) -> Pattern:
        return _read(Pattern, self._post("notes", text=text))

    def distill(self, *, days: int | None, progress: Progress) -> DistillReport:
        return self._run(DistillReport, "distill", progress, days)

    def plan_distill(self, *, days: int | None) -> DistillPlan:
        return _read(DistillPlan, self._get("distill-plan", days=days))

    def search(self, query: str, **filters: str | int | None) -> list[Hit]:
        return _read(list[Hit], self._get("search", q=query, **filters))

    def views(self) -> list[ViewReport]:
        return _read(list[ViewReport], self._get("views"))

    def noise(self) -> list[Gated]:
        return self._pages(list[Gated], "noise", None)

    def admit(self, episode_id: str) -> None:
        self._post("noise", episode_id, "admit")

    def why(self, item_id: str, *, raw: bool) -> PatternTrace | EpisodeOffspring | Lineage:
        return _validated(_TRACE.validate_json, self._get("why", id=item_id, raw=raw))

    def vouch(self, pattern_id: str) -> Pattern:
        return _read(Pattern, self._post("patterns", pattern_id, "vouch"))

    def retract(self, pattern_id: str) -> Pattern:
        return _read(Pattern, self._post("patterns", pattern_id, "retract"))

    def reinstate(self, pattern_id: str) -> Pattern:
        return _read(Pattern, self._post("patterns", pattern_id, "reinstate"))

    def revoke(self, author: str, *, undo: bool, apply: bool) -> RevocationReport:
        return _read(RevocationReport, self._post("revocations", author=author, undo=undo, apply=apply))

    def runs(self, *, limit: int) -> list[RunSummary]:
        return self._pages(list[RunSummary], "runs", limit)

    def replay(self, run_id: str, *, live: bool, progress: Progress) -> Replay:
        return _read(Replay, self._post("runs", run_id, "replay", live=live))

    def reindex(self, *, progress: Progress) -> ReindexReport:
        return self._run(ReindexReport, "reindex", progress)

    def grow(self, layer: str, *, progress: Progress) -> GrowthReport:
        return self._run(GrowthReport, layer, progress)

    def cycle(self, *, progress: Progress) -> CycleReport:
        return self._run(CycleReport, "cycle", progress)

    def proposals(self, *, status: str, limit: int) -> list[ProposalSummary]:
        return self._pages(list[ProposalSummary], "proposals", limit, status=status)

    def proposal(self, proposal_id: str) -> Proposal:
        return _read(Proposal, self._get("proposals", proposal_id))

    def trial(self, proposal_id: str, *, progress: Progress) -> Trial:
        return _read(Trial, self._post("proposals", proposal_id, "trial"))

    def approve(self, proposal_id: str, *, content: str | None) -> Revision:
        return _read(Revision, self._post("proposals", proposal_id, "approve", content=content))

    def reject(self, proposal_id: str, reason: str) -> Proposal:
        return _read(Proposal, self._post("proposals", proposal_id, "reject", reason=reason))

    def history(self, *, limit: int) -> list[Revision]:
        return self._pages(list[Revision], "history", limit)

    def revision(self, revision_id: str) -> Revision:
        return _read(Revision, self._get("history", revision_id))

    def rollback(self, revision_id: str) -> Revision:
        return _read(Revision, self._post("history", revision_id, "rollback"))

    def persona(self) -> PersonaReport:
        return _read(PersonaReport, self._get("persona"))

    def ask(self, text: str, *, conversation: str | None, show_prompt: bool = False) -> Answer:
        return _read(Answer, self._post("ask", text=text, conversation=conversation, show_prompt=show_prompt))

    def feedback(self, answer_id: str, *, good: bool, comment: str) -> Outcome:
        return _read(Outcome, self._post("answers", answer_id, "feedback", good=good, comment=comment))

    def outbox(self, *, status: str, limit: int) -> list[Draft]:
        return self._pages(list[Draft], "outbox", limit, status=status)

    def draft(self, draft_id: str) -> DraftInContext:
        return _read(DraftInContext, self._get("outbox", draft_id))

    def approve_drafts(self, *draft_ids: str, content: str | None) -> list[Draft]:
        return _read(list[Draft], self._post("outbox-approvals", ids=draft_ids, content=content))

    def reject_drafts(self, *draft_ids: str, reason: str) -> list[Draft]:
        return _read(list[Draft], self._post("outbox-rejections", ids=draft_ids, reason=reason))

    def pause(self) -> Activity:
        return _read(Activity, self._post("pause"))

    def resume(self) -> Activity:
        return _read(Activity, self._post("resume"))

    def report(self, *, day: date | None, weekly: bool) -> ActivityReport:
        return _read(ActivityReport, self._post("reports", day=day and day.isoformat(), weekly=weekly))

    def begin_period(self, minutes: int, autonomy: str) -> Period:
        return _read(Period, self._post("periods", minutes=minutes, autonomy=autonomy))

    def end_period(self, period_id: str) -> None:
        self._post("adapter", "periods", period_id, "end")

    def activity(self) -> Activity:
        return _read(Activity, self._get("activity"))

    def report_adapter(self, state: str, detail: str) -> None:
        self.connection.put("adapter", state=state, detail=detail, leaving=True)

    def solve(self, text: str) -> Solved:
        return _read(Solved, self._post("adapter", "puzzles", text=text))

    def heartbeat(self, *, progress: Progress) -> Beat:
        return self._run(Beat, "heartbeat", progress)

    def direction(self, *, limit: int) -> Direction:
        return _read(Direction, self._get("direction", limit=min(limit, PAGE)))

    def requests(self, *, closed: bool) -> list[Request]:
        return _read(list[Request], self._get("requests", closed=closed))

    def answer_request(self, request_id: str, text: str = "", *, approve: bool = False) -> Request:
        return _read(Request, self._post("requests", request_id, "answer", text=text, approve=approve))

    def open_window(self, minutes: int) -> Direction:
        return _read(Direction, self.connection.put("window", minutes=minutes))

    def backup(self, file: str | None) -> Backup:
        path = backup_path(file or ".", now := utc_now())
        with atomic_writer(path) as copy:
            self.connection.download("backup", copy)
        return Backup(path=str(path), made_at=now, bytes=path.stat().st_size)

    def export(self, folder: Path, *, research: bool) -> Export:
        with new_folder(folder) as scratch, TemporaryFile(dir=scratch) as packed:
            self.connection.download("export", packed, research=research)
            packed.seek(0)
            unpack(packed, scratch, "The server's export")
            return _read(Export, (scratch / SUMMARY).read_bytes())

    def erase(self, *episodes: str, author: str | None, apply: bool) -> Erasure:
        return _read(Erasure, self._post("erasures", episodes=episodes, author=author, apply=apply))

    def status(self) -> Status:
        return _read(Status, self._get("status"))

    def verify(self) -> Verification:
        return _read(Verification, self._get("verify"))

    def doctor(self) -> list[Finding]:
        return _read(list[Finding], self._get("doctor"))

    def score_model(self, *, progress: Progress) -> ModelScore:
        return self._follow(ModelScore, self._post("doctor", "model"), progress)

    def _pages(self, kind: type[list[Reply]], route: str, limit: int | None, **query: str) -> list[Reply]:
        found: list[Reply] = []
        while True:
            size = PAGE if limit is None else min(PAGE, limit - len(found))
            page = _read(kind, self._get(route, limit=size, offset=len(found), **query))
            found += page
            if len(page) < size or len(found) == limit:
                return found

    def _run(self, kind: type[Reply], name: str, progress: Progress, days: int | None = None) -> Reply:
        return self._follow(kind, self._post("runs", kind=name, days=days), progress)

    def _follow(self, kind: type[Reply], queued: bytes, progress: Progress) -> Reply:
        run = _read(RunSummary, queued)
        position = None
        polls = 0
        said = 0
        try:
            while not polls or run.status in ("queued", "running", "cancelling"):
                time.sleep(POLL_SECONDS)
                run = _read(RunSummary, self._get("runs", run.id))
                polls = polls + 1
                if run.status == "queued" and polls == 4:
                    self._notify("The server is busy with another run. This one follows it.")
                for notice in run.notices[said:]:
                    self._notify(notice)
                said = len(run.notices)
                if run.progress and run.progress != position:
                    progress(run.progress.stage, run.progress.done, run.progress.total)
                    position = run.progress
        except KeyboardInterrupt:
            self._post("runs", run.id, "cancel")
            raise
        if run.result is None:
            raise StillhouseError(run.error or f"{run.id} was cancelled. What it had finished is kept.")
        return _read(kind, json.dumps(run.result).encode())


def _read(kind: type[Reply], content: bytes) -> Reply:
    return _validated(TypeAdapter(kind).validate_json, content)


def _validated(validate: Callable[[bytes], Reply], content: bytes) -> Reply:
    try:
        return validate(content)
    except ValidationError as error:
        raise StillhouseError(
            "The server's reply cannot be read. Check STILLHOUSE_URL, and that both ends run the same release."
        ) from error
