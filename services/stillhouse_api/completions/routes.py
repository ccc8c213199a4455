"""`/v1/models` and `/v1/chat/completions`. The guard lets only the chat token this far."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from starlette.concurrency import run_in_threadpool

from stillhouse import Agent
from stillhouse.chat import History, OnWords, Sent, answer_client, last_answer, unwrapped
from stillhouse.errors import BadInput, NotFound
from stillhouse.hosting import Host
from stillhouse.workspace import Workspace
from stillhouse_api.calls import Call, open_to
from stillhouse_api.completions.footer import footer, without_footer
from stillhouse_api.completions.shapes import (
    Choice,
    Chunk,
    ClientMessage,
    Completion,
    CompletionRequest,
    Delta,
    FinishReason,
    Heading,
    ListedModel,
    ModelList,
    Said,
    TokenUsage,
)
from stillhouse_api.slash_commands import SlashCommand
from stillhouse_api.streaming import MEDIA_TYPE, Emit, event_stream

LEARNING = "stillhouse"
PRIVATE = "stillhouse-private"
MODELS = (LEARNING, PRIVATE)
ONLY_TEXT = "It reads only text, so it cannot see an image or a file that is sent as such."

Chatter = Annotated[Call, Depends(open_to("chat"))]

router = APIRouter(tags=["chat clients"])


@dataclass(frozen=True)
class _Reply:
    text: str
    finish_reason: FinishReason = "stop"
    usage: TokenUsage = field(default_factory=TokenUsage)


@router.get("/models")
def list_models(_: Chatter) -> ModelList:
    """It does not ask the model server."""
    return ModelList(data=[ListedModel(id=name) for name in MODELS])


@router.get("/models/{name}")
def get_model(_: Chatter, name: str) -> ListedModel:
    """One of the two."""
    if name not in MODELS:
        raise NotFound(f"There is no model of that name. Choose {LEARNING} or {PRIVATE}.")
    return ListedModel(id=name)


@router.post("/chat/completions", response_model=Completion, responses={200: {"content": {MEDIA_TYPE: {}}}})
async def complete(call: Chatter, request: Request, body: CompletionRequest) -> Completion | Response:
    """Answers the last `user` message, plainly or as a stream."""
    get_model(call, body.model)
    now = int(call.host.clock().timestamp())
    heading = Heading(id=f"chatcmpl-{secrets.token_hex(12)}", created=now, model=body.model)
    if body.stream:
        return await event_stream(request, lambda emit: _stream(call.host, body, heading, emit))
    async with request.app.state.lanes.place("chat", request):
        reply = await run_in_threadpool(_reply, call.host, body, None)
    choice = Choice(message=Said(content=reply.text), finish_reason=reply.finish_reason)
    return Completion(**dict(heading), choices=[choice], usage=reply.usage)


def _stream(host: Host, body: CompletionRequest, heading: Heading, emit: Emit) -> None:
    sent: list[str] = []

    def send(words: str) -> None:
        role = {} if sent else {"role": "assistant"}
        emit(Chunk(**dict(heading), choices=[Delta(delta={**role, "content": words})]))
        sent.append(words)

    reply = _reply(host, body, send)
    send(reply.text.removeprefix("".join(sent)))
    emit(Chunk(**dict(heading), choices=[Delta(delta={}, finish_reason=reply.finish_reason)]))
    if body.stream_options and body.stream_options.include_usage:
        emit(Chunk(**dict(heading), choices=[], usage=reply.usage))
    emit("[DONE]")


def _reply(host: Host, body: CompletionRequest, on_words: OnWords | None) -> _Reply:
    last = next((message for message in reversed(body.messages) if message.role == "user"), None)
    notices = [] if last is None or last.is_all_text else [ONLY_TEXT]
    history = History(list(_without_commands(body.messages, last)))
    if notices and not history.last.strip():
        raise BadInput(f"{ONLY_TEXT} Send some words.")
    is_private = body.model == PRIVATE
    with host.until_stopped(), host.workspace(notices.append) as workspace:
        command = None if history.is_a_chore else SlashCommand.typed_in(unwrapped(history.last).text)
        if command:
            return _Reply(_obeyed(command, workspace, history, is_private))
        answer, usage, is_cut_off, _ = answer_client(workspace, history, is_private=is_private, on_words=on_words)
    read, written = usage.prompt_tokens, usage.reply_tokens
    return _Reply(
        answer.marked + ("" if history.is_a_chore else footer(answer, notices)),
        "length" if is_cut_off else "stop",
        TokenUsage(prompt_tokens=read, completion_tokens=written, total_tokens=read + written),
    )


def _obeyed(command: SlashCommand, workspace: Workspace, history: History, is_private: bool) -> str:
    if is_private:
        return f"{PRIVATE} stores nothing. Choose the model {LEARNING} for that."
    return command.obey(Agent(workspace), last_answer(workspace, history))


def _without_commands(messages: list[ClientMessage], last: ClientMessage | None) -> Iterator[Sent]:
    """An earlier command and its reply are no turn of the conversation."""
    is_command = False
    for message in messages:
        match message.role:
            case "user":
                is_command = message is not last and bool(SlashCommand.typed_in(unwrapped(message.text).text))
                yield from () if is_command else [Sent(role="user", text=message.text)]
            case "assistant":
                yield from () if is_command else [Sent(role="assistant", text=without_footer(message.text))]
            case "system" | "developer":
                yield Sent(role="system", text=message.text)
            case _:
                yield Sent(role="tool", text=message.text)
