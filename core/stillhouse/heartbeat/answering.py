"""The owner's answer to a request. Nothing that the agent can reach calls this."""

from collections.abc import Iterable
from contextlib import closing
from datetime import datetime

from stillhouse.backends.models import Models
from stillhouse.deployment import probe
from stillhouse.distill import remember
from stillhouse.errors import BadInput, Cancelled, Conflict, StillhouseError
from stillhouse.heartbeat import effects, requests
from stillhouse.heartbeat.requests import CLOSED, Request
from stillhouse.llm.chat import ChatModel
from stillhouse.memory.memory import Decided, Memory
from stillhouse.recall import Query
from stillhouse.runs.admission import Priority
from stillhouse.store.database import Database
from stillhouse.store.files import write_atomically
from stillhouse.store.lineage import is_tainted
from stillhouse.store.settings import Settings, parse_settings, with_setting
from stillhouse.workspace import Workspace

LONGEST_NOTE = 2000


class RequestAnswered(Decided):
    """For the log. What it allowed is not done again, since the goal behind it may be lost."""

    kind = "request"
    request: Request

    def quotes(self) -> Iterable[str]:
        return [self.request.id]

    def redo(self, memory: Memory, at: datetime) -> None:
        if CLOSED.get(memory.database, self.request.id) is None:
            requests.close(memory.database, self.request)


def request_decisions(database: Database) -> list[Decided]:
    """All that the database holds."""
    return [RequestAnswered(request=request) for request in reversed(CLOSED.latest(database))]


def list_requests(database: Database, *, closed: bool) -> list[Request]:
    return CLOSED.latest(database) if closed else requests.waiting_requests(database)


def answer_request(workspace: Workspace, request_id: str, text: str, *, approve: bool) -> Request:
    """With no text it only closes the request. One that needs approval, and does not get it, is declined."""
    database = workspace.database
    with workspace.writing("answer"):
        request = _still_open(workspace.database, request_id)
        if approve and not request.needs_approval:
            raise BadInput(f'{request.id} asks for no approval. Use `stillhouse answer {request.id} "TEXT"`.')
        if approve and is_tainted(database, request.id):
            raise Conflict(f"{request.id} draws on a revoked author, so it cannot be approved. Reject it.")
        status = "approved" if approve else "declined" if request.needs_approval else "answered"
        note = ""
        if approve and request.setting:
            try:
                _check(workspace, request.setting)
            except Cancelled:
                raise
            except StillhouseError as error:
                status = "failed"
                note = f"The change failed its check, so the settings are as they were. {error}"
        with database.transaction():
            _still_open(workspace.database, request_id)
            if status == "approved":
                database.count(effects.commit(database, request.effects, workspace.clock()))
                note = _apply(workspace, request.setting) if request.setting else ""
            ended = {"status": status, "answer": text, "note": note, "answered_at": workspace.clock()}
            request = request.model_copy(update=ended)
            requests.close(database, request)
            if request.kind != "notice" or request.answer:
                workspace.memory.log_decisions([RequestAnswered(request=request)], workspace.clock())
        _keep_as_a_note(workspace, request)
        return request


def _keep_as_a_note(workspace: Workspace, request: Request) -> None:
    """A question that a model wrote stays out of it, so the answer must make sense alone."""
    text = f"{request.question} {request.answer}".strip()
    if request.kind == "question" and request.answer and not Query(text).subject_is_thin and len(text) <= LONGEST_NOTE:
        try:
            remember(workspace, text, None, request.id)
        except StillhouseError as error:
            workspace.notify(f"Your answer is kept, but not as a note. {error}")


def _still_open(database: Database, request_id: str) -> Request:
    request = requests.find_request(database, request_id)
    if request.status != "open":
        raise Conflict(f"{request.id} is {request.status} already, so nothing was changed.")
    return request


def _changed(workspace: Workspace, setting: str) -> tuple[str, Settings]:
    """The settings file with the change made, and what it would then mean."""
    name, _, value = setting.partition("=")
    path = workspace.home.settings_file
    text = with_setting(path, name, value if name == "model.chat" else int(value))
    return text, parse_settings(text, path, workspace.environment)


def _value(settings: Settings, setting: str) -> str:
    table, key = setting.partition("=")[0].split(".")
    return str(getattr(getattr(settings, table), key))


def _check(workspace: Workspace, setting: str) -> None:
    """On a copy, so that no other work and no crash ever meets a change that does not hold."""
    _, settings = _changed(workspace, setting)
    if _value(settings, setting) != setting.partition("=")[2]:
        raise BadInput("OLLAMA_MODEL overrides the settings file. Change the model there.")
    if settings.model.chat != workspace.settings.model.chat:
        with closing(Models(settings.model)) as server, workspace.shared.admission.turn(Priority.CHAT):
            probe(server, ChatModel.of(server.describe(settings.model.chat), settings.model))


def _apply(workspace: Workspace, setting: str) -> str:
    write_atomically(workspace.home.settings_file, _changed(workspace, setting)[0])
    return f"It passed its check, and is in stillhouse.toml. It was {_value(workspace.settings, setting)}."
