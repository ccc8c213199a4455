"""`Agent`'s methods over HTTP, so that each command is written once for a home and for a server."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from stillhouse import Agent
from stillhouse.backup import Backup, backup_path
from stillhouse.chat import Answer, OnWords
from stillhouse.checking import Sitting
from stillhouse.distill import DistillReport
from stillhouse.errors import Notify, StillhouseError
from stillhouse.exam import ModelScore
from stillhouse.export import SUMMARY, Export
from stillhouse.growth import CycleReport, GrowthReport
from stillhouse.health import Finding, Part
from stillhouse.heartbeat import SHOWN, Beat, Direction
from stillhouse.importing import (
    CarriedFiles,
    FileChange,
    Finder,
    Format,
    HeldFile,
    ImportReport,
    Terms,
    folder_key,
    key_of,
    moved_away,
    start_of,
)
from stillhouse.laboratory import MeditationReport
from stillhouse.memory import Gated, Pattern
from stillhouse.moving_in import Confirm, MovedIn, carry_over, unconfirmed
from stillhouse.outbox import Activity, Period, Solved
from stillhouse.progress import Progress, no_progress
from stillhouse.search import ExcerptHit, ReindexReport, moment
from stillhouse.store import Record, atomic_writer, expanded, new_folder, unpack, utc_now
from stillhouse.tracing import EpisodeOffspring, Lineage, PatternTrace, RunSummary
from stillhouse_api.binding import MAX_PAGE, Endpoint
from stillhouse_api.endpoints import ENDPOINTS
from stillhouse_cli.connection import Connection, Query
from stillhouse_cli.uploading import upload

POLL_SECONDS = 0.25

Reply = TypeVar("Reply")


class _Progress(Record):
    stage: str
    done: int
    total: int


class _Event(Record):
    progress: _Progress | None = None
    words: str = ""
    notice: str = ""
    answer: Answer | None = None
    error: dict[str, str] | None = None


class RemoteAgent(Agent):
    """An agent whose home a server holds.

    The end of this module gives it a method for each entry of `ENDPOINTS`. Only the others are written here.
    """

    def __init__(self, connection: Connection, notify: Notify) -> None:
        self.connection = connection
        self.url = connection.url
        self._get = connection.get
        self._post = connection.post
        self._notify = notify

    def close(self) -> None:
        self.connection.close()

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
        def move_in(carried: CarriedFiles, confirmation: str | None) -> MovedIn:
            return _read(MovedIn, self._post("belongings", **dict(carried), confirmation=confirmation))

        def let_go(folder: str, **listing: object) -> None:
            total.add(_read(ImportReport, self._post("folder-listings", folder=folder, dry_run=dry_run, **listing)), "")

        Terms(sync=sync, keep=keep)  # It refuses the two together.
        total = ImportReport(dry_run=dry_run)
        found = list(map(expanded, paths))
        names = me if isinstance(me, str) else "\n".join(me)
        terms: Query = {"as_owner": as_owner, "author": author, "me": names, "public": public, "dry_run": dry_run}
        with Finder(total, format, encoding) as finder:
            inputs = [(path, item) for path in found for item in finder.inputs_in(path)]
            if not dry_run:
                carry_over(found, total, confirm, move_in)
            for folder, present in {} if keep else finder.listings.items():
                let_go(folder, files=present)
            for path, item in inputs:
                place: Query = {
                    "origin": key_of(path),
                    "origin_name": item.origin.name if item.origin else None,
                    "sync": sync,
                    "keep": keep,
                }
                upload(self.connection, item, {**terms, **place}, total)
        for folder in moved_away(total) * (not keep):
            let_go(folder, has_moved=True)
        return total

    def files(self, folder: str | Path = "", *, limit: int | None = None, offset: int = 0) -> list[HeldFile]:
        """A path on this machine is sent as its key."""
        query = {"folder": folder_key(str(folder)) or str(folder)}
        found = self._pages(list[HeldFile], ["files"], query, limit=limit, offset=offset)
        return found or self._pages(list[HeldFile], ["files"], {"folder": str(folder)}, limit=limit, offset=offset)

    def changes(
        self, *, since: datetime | date | str | None = None, raw: bool = False, limit: int = 100, offset: int = 0
    ) -> list[FileChange]:
        then = start_of(since)
        query = {"since": then and then.isoformat(), "raw": raw}
        return self._pages(list[FileChange], ["changes"], query, limit=limit, offset=offset)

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
        fields: Query = {"text": text, "conversation": conversation, "show_prompt": show_prompt, "raw": raw}
        key = folder_key(str(within)) if within else ""
        is_known_by_key = key and self._pages(list[HeldFile], ["files"], {"folder": key}, limit=1, offset=0)
        fields = {
            **fields,
            "within": key if is_known_by_key else str(within or "") or None,
            "read_all": read_all,
            "marks": marks,
        }
        if on_words is None and progress is no_progress:
            return _read(Answer, self._post("ask", **fields))
        for event in (_read(_Event, data) for data in self.connection.events("ask", "stream", **fields)):
            if event.progress:
                progress(event.progress.stage, event.progress.done, event.progress.total)
            if event.words and on_words:
                on_words(event.words)
            if event.notice:
                self._notify(event.notice)
            if event.error:
                raise StillhouseError(event.error["message"])
            if event.answer:
                return event.answer
        raise StillhouseError("The server broke off in mid-answer. Ask again.")

    # Each reads the files here, and sends what they hold.
    teach = Agent.teach
    use_template = Agent.use_template

    def excerpts(
        self, query: str, *, limit: int = 10, as_of: datetime | date | str | None = None, raw: bool = False
    ) -> list[ExcerptHit]:
        then = moment(as_of)
        return _read(
            list[ExcerptHit], self._post("excerpts", q=query, limit=limit, as_of=then and then.isoformat(), raw=raw)
        )

    def backup(self, file: str | Path | None = None) -> Backup:
        now = utc_now()
        path = backup_path(file or ".", now)
        with atomic_writer(path) as copy:
            self.connection.download("backup", copy)
        return Backup(path=str(path), made_at=now, bytes=path.stat().st_size)

    def export(self, folder: str | Path, *, research: bool = False) -> Export:
        with new_folder(folder) as scratch, TemporaryFile(dir=scratch) as packed:
            self.connection.download("export", packed, research=research)
            packed.seek(0)
            unpack(packed, scratch, "The server's export")
            return _read(Export, (scratch / SUMMARY).read_bytes())

    def noise(self) -> list[Gated]:
        return self._pages(list[Gated], ["noise"], {}, limit=None, offset=0)

    def runs(self, *, limit: int = 20, offset: int = 0) -> list[RunSummary]:
        return self._pages(list[RunSummary], ["runs"], {}, limit=limit, offset=offset)

    def why(self, item_id: str, *, raw: bool = False) -> PatternTrace | EpisodeOffspring | Lineage:
        return _read(PatternTrace | EpisodeOffspring | Lineage, self._get("why", id=item_id, raw=raw))  # type: ignore[arg-type]

    def vouch(self, pattern_id: str) -> Pattern:
        return _read(Pattern, self._post("patterns", pattern_id, "vouch"))

    def retract(self, pattern_id: str) -> Pattern:
        return _read(Pattern, self._post("patterns", pattern_id, "retract"))

    def reinstate(self, pattern_id: str) -> Pattern:
        return _read(Pattern, self._post("patterns", pattern_id, "reinstate"))

    def direction(self, *, limit: int = SHOWN) -> Direction:
        # A home takes a higher limit than the route does.
        return _read(Direction, self._get("direction", limit=min(limit, MAX_PAGE)))

    # Runs, which the server queues.

    def distill(self, *, days: int | None = None, progress: Progress = no_progress) -> DistillReport:
        return self._run(DistillReport, "distill", progress, days)

    def reindex(self, *, progress: Progress = no_progress) -> ReindexReport:
        return self._run(ReindexReport, "reindex", progress)

    def grow(self, layer: str, *, progress: Progress = no_progress) -> GrowthReport:
        return self._run(GrowthReport, layer, progress)

    def cycle(self, *, progress: Progress = no_progress) -> CycleReport:
        return self._run(CycleReport, "cycle", progress)

    def heartbeat(self, *, progress: Progress = no_progress) -> Beat:
        return self._run(Beat, "heartbeat", progress)

    # What `Agent` does not have.

    def doctor(self, only: Part | None = None) -> Iterator[Finding]:
        for part in [only] if only else ["home", "models"]:
            yield from _read(list[Finding], self._get("doctor", part=part))

    def score_model(self, *, full: bool, progress: Progress) -> ModelScore:
        return self._follow(ModelScore, self.connection.trigger("doctor", "model", full=full), progress)

    def score_notes(self, *, progress: Progress = no_progress) -> Sitting:
        return self._follow(Sitting, self.connection.trigger("doctor", "notes"), progress)

    def meditate(self, days: int | None, cycles: int) -> MeditationReport:
        return _read(MeditationReport, self._post("meditations", days=days, cycles=cycles))

    def sign_in_link(self) -> str:
        return _read(dict[str, str], self._post("sign-in-links"))["path"]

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

    def _request(self, endpoint: Endpoint, arguments: dict[str, Any]) -> object:
        path = endpoint.segments(arguments)
        fields = endpoint.fields(arguments)
        if endpoint.is_paged:
            return self._pages(endpoint.reply_type, path, fields, limit=arguments["limit"], offset=arguments["offset"])
        send = {"GET": self._get, "POST": self._post, "PUT": self.connection.put}[endpoint.verb]
        reply = send(*path, **fields)
        return None if endpoint.reply_type is None else _read(endpoint.reply_type, reply)

    def _pages(
        self, kind: type[list[Reply]], path: list[str], query: dict[str, Any], *, limit: int | None, offset: int
    ) -> list[Reply]:
        found: list[Reply] = []
        while True:
            size = MAX_PAGE if limit is None else min(MAX_PAGE, limit - len(found))
            page = _read(kind, self._get(*path, limit=size, offset=offset + len(found), **query))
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
                polls += 1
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
    try:
        return TypeAdapter(kind).validate_json(content)
    except ValidationError as error:
        raise StillhouseError(
            "The server's reply cannot be read. Check STILLHOUSE_URL, and that both ends run the same release."
        ) from error


def _forwarding(endpoint: Endpoint) -> Callable[..., object]:
    def method(agent: RemoteAgent, /, *args: object, **kwargs: object) -> object:
        return agent._request(endpoint, endpoint.arguments(agent, *args, **kwargs))

    return method


def _add_declared_methods() -> None:
    for endpoint in chain.from_iterable(ENDPOINTS.values()):
        name = endpoint.method.__name__
        if name not in vars(RemoteAgent):
            setattr(RemoteAgent, name, _forwarding(endpoint))
    # An inherited method would look for a workspace, and there is none here.
    inherited = {name for name in vars(Agent) if not name.startswith("_")} - {"open", "init", *vars(RemoteAgent)}
    assert not inherited, f"Add {inherited} to stillhouse_api/endpoints.py, or write it in RemoteAgent."


_add_declared_methods()
