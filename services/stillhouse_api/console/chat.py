"""Chat, with each answer's sources beside it."""

import secrets
from collections.abc import Sequence

from starlette.responses import Response

from stillhouse import Agent
from stillhouse.chat import Answer, Turn, openings, transcript
from stillhouse.errors import BadInput, NotFound
from stillhouse.importing import Terms
from stillhouse.progress import Progress, no_progress
from stillhouse.store import tokens
from stillhouse.workspace import Workspace
from stillhouse_api.completions import MODELS
from stillhouse_api.console.citing import Source, source_of
from stillhouse_api.console.importing import files_sent
from stillhouse_api.console.rendering import page_of, url
from stillhouse_api.console.routing import Pages
from stillhouse_api.console.uploads import Upload
from stillhouse_api.console.visits import PAGE_SIZE, Undo, Visit
from stillhouse_api.slash_commands import SlashCommand

MOST_LISTED = 50
MOST_NAMED = 3
UNBORN = "new-"  # A conversation gets its id with its first answer, and goes by such a name until then.

pages = Pages("chat")


@pages.get("/chat")
@pages.get("/chat/{id}")
def conversation(visit: Visit, id: str = "") -> Response:
    memory = visit.workspace.memory
    task = visit.console.answers.about(id)
    is_waiting = bool(task and task.is_running)  # First, so that a turn which ends meanwhile is not missed.
    if id.startswith(UNBORN):
        if task is None:
            raise NotFound("The server has restarted since that message. Send it again.")
        if task.result:
            for notice in task.notices:
                visit.workspace.notify(notice)
            return visit.go(_address(visit, task.result.conversation))
    if is_waiting and visit.is_poll:
        return visit.bare_page("writing", id=id, task=task)
    found = transcript(memory, id, PAGE_SIZE + 1, visit.offset) if id and not id.startswith(UNBORN) else []
    shown = {"found": found, "openings": openings(memory, MOST_LISTED), "task": task, "is_waiting": is_waiting}
    unborn = {name: it for name, it in visit.console.answers.unfinished().items() if name.startswith(UNBORN)}
    within = visit.agent.files(visit.text("within"), limit=MOST_NAMED + 1) if visit.text("within") else []
    return visit.page("chat", id=id, unborn=unborn, within=within, source=_opened_source(visit, found), **shown)


@pages.post("/chat", conversation)
@pages.post("/chat/{id}", conversation)
def send(visit: Visit, id: str = "") -> Response:
    message = visit.text("message")
    if not message:
        raise BadInput("The message is empty. Write something first.")
    name = id or f"{UNBORN}{secrets.token_hex(8)}"
    earlier = None if name.startswith(UNBORN) else name
    command = SlashCommand.typed_in(message)
    if command and command.name == "/always":
        if not command.text:
            raise BadInput("Write the rule after /always.")
        return _instructed(visit, command.text)
    if command:
        last = transcript(visit.workspace.memory, earlier, 1, 0)[0].id if earlier else None
        return visit.go(visit.here, command.obey(visit.agent, last))
    answers = visit.console.answers
    within = visit.text("within") or None

    def answer(workspace: Workspace, progress: Progress) -> Answer:
        task = answers.about(name)
        assert task
        return Agent(workspace).ask(
            message, conversation=earlier, within=within, marks=True, on_words=task.words.append, progress=progress
        )

    answers.start(name, answer, message)
    return visit.go(_address(visit, name))


@pages.post("/chat-files", takes_files=True)
def drop_files(visit: Visit) -> Response:
    """Like a paste, they are private and an outsider's words. The chat goes on about them alone."""
    upload = Upload(Terms(), None)
    try:
        upload.keep(files_sent(visit), visit.workspace.home.state)
        report = upload.read(visit.workspace, no_progress, dry_run=False)
    finally:
        upload.discard()
    troubles = [*(f"{it.file}: {it.reason}" for it in report.problems[:MOST_NAMED]), *report.remarks()]
    if not visit.agent.files(upload.origin.id, limit=1):
        raise BadInput(" ".join(troubles) or "It holds no text that can be read. Save it in another format.")
    for trouble in troubles:
        visit.workspace.notify(trouble)
    page = url("/chat", *filter(None, [visit.text("conversation")]), within=upload.origin.id)
    said = "It is kept as private, and as someone else's words. If you wrote it, add it under Documents instead."
    return visit.go(f"{page}#latest", said)


@pages.post("/chat/{id}/stop")
def stop(visit: Visit, id: str) -> Response:
    task = visit.console.answers.about(id)
    if task:
        task.is_stopped = True
    return visit.go(_address(visit, id))


@pages.get("/connect")
def connect(visit: Visit) -> Response:
    host = visit.console.host
    known = tokens(host.home, host.environment)
    address = str(visit.request.base_url).rstrip("/")
    return visit.page("connect", address=address, models=MODELS, chat=known["chat"], assistant=known["assistant"])


@pages.post("/answers/{id}/rating")
def rate(visit: Visit, id: str) -> Response:
    is_good = visit.choice("rating", ("good", "bad")) == "good"
    visit.agent.feedback(id, good=is_good, comment=visit.text("comment"), better=visit.text("better"))
    return visit.go(f"{visit.here}#{id}")


@pages.post("/instructions")
def instruct(visit: Visit) -> Response:
    return _instructed(visit, visit.text("text"))


def _address(visit: Visit, conversation: str) -> str:
    return f"{url('/chat', conversation, within=visit.text('within'))}#latest"


def _opened_source(visit: Visit, turns: Sequence[Turn]) -> Source | None:
    cited = (
        it
        for turn in turns
        for it in (*turn.sourcing.sources, *turn.sourcing.nearest)
        if (turn.id, it.excerpt) == (visit.text("answer"), visit.text("excerpt"))
    )
    return next((source_of(visit.workspace.memory, it.excerpt, it.text) for it in cited), None)


def _instructed(visit: Visit, text: str) -> Response:
    revision = visit.agent.instruct(text)
    return visit.go(visit.here, "It is a rule now.", Undo(f"{page_of(revision.id)}/rollback"))
