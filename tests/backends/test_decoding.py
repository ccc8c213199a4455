"""What is done below the journal about servers' grammars, on every kind of backend."""

import json
from contextlib import closing
from types import SimpleNamespace

import pytest

from stand_ins.samples import teachings
from stand_ins.scripted_ollama import Pieces, chat_reply
from stand_ins.scripted_openai import ScriptedOpenAI
from stillhouse import StillhouseError
from stillhouse.backends.decoding import runs_away, without_lengths
from stillhouse.backends.logprobs import Logprob, as_tokens
from stillhouse.backends.plugins import Plugin
from stillhouse.llm.budget import Section
from stillhouse.llm.chat import Chat
from stillhouse.llm.choices import odds_in
from stillhouse.llm.protocol import ChatOptions, ChatReply, ChoiceRequest, Message, Prose

PROSE = SimpleNamespace(reply_schema=None)
RUNAWAY = chat_reply('{"answer":' + " \n" * 200, done_reason="length")


@pytest.fixture(params=["ollama", "openai"])
def served(request, open_agent, ollama):
    """An agent, and the server that it chats with."""
    if request.param == "ollama":
        yield open_agent(), ollama
        return
    with closing(ScriptedOpenAI()) as server:
        yield open_agent(f'[model]\nbackend = "openai"\nchat = "local-chat"\nopenai_url = "{server.url}"'), server


def record_from(agent):
    workspace = agent._workspace
    return (
        Chat(workspace.server, workspace.task(workspace.settings.chat)).ask([Section("user", "Hi.")], Prose, {}).answer
    )


def test_only_the_keywords_go_and_at_any_depth():
    def schema(**limits):
        text = {"type": "string", **limits}
        fields = {"maxLength": text, "properties": text, "enum": {"items": {"anyOf": [text]}, "maxItems": 2}}
        return {"properties": fields | {"fixed": {"const": {"minLength": 1}}}, "required": ["maxLength"]}

    assert without_lengths(schema(minLength=1, maxLength=9)) == schema()


def test_no_length_is_sent_and_the_run_replays(served, file_of):
    agent, server = served
    agent.import_paths(file_of(*teachings(1)))
    report = agent.distill()
    assert ["Length" in json.dumps(chat["format"]) for chat in server.chats] == [False]
    assert agent.replay(report.run_id).identical


def test_another_packages_backend_gets_the_same_care():
    heard = []

    def chat(request):
        heard.append(request)
        return ChatReply(content='{"a":' + "\n" * 99, complete=False)

    options = ChatOptions(**dict.fromkeys(ChatOptions.model_fields, 1))
    messages = (Message(role="user", content="Hello"),)
    request = ChoiceRequest(model="any", messages=messages, reply_schema={"maxLength": 9}, options=options)
    assert Plugin("other", SimpleNamespace(chat=chat), 60).chat(request).complete
    assert (type(heard[0]), heard[0].reply_schema, request.reply_schema) == (ChoiceRequest, {}, {"maxLength": 9})


@pytest.mark.parametrize(
    ("piece", "is_whole"), [("\n", True), ("\n  ", True), ("\t", True), (" " * 9, True), (" And so on, and on.", False)]
)
def test_blank_space_or_a_loop_is_cut_though_the_server_would_go_on(served, piece, is_whole):
    agent, server = served
    server.replies = [endless := Pieces("Here.", *[piece] * 30, ending="hang")]
    endless.pieces = endless.pieces[: 1 + next(n for n in range(30) if runs_away("Here." + piece * n, PROSE))]
    workspace = agent._workspace
    reply = Chat(workspace.server, workspace.task(workspace.settings.chat)).write([Section("user", "Hi.")])
    assert (reply.complete, reply.content == "Here.", reply.reply_tokens > 0) == (is_whole, is_whole, True)
    assert endless.dropped.wait(30)


@pytest.mark.parametrize("indent", [None, 2, 4, "\t"])
def test_a_sound_reply_is_never_cut(indent):
    text = "Code:" + "\n" * 20 + "\t" * 20 + " " * 80 + "end" + "| --- " * 30
    written = json.dumps({"lessons": [{"text": text, "kinds": ["unrelated"] * 60}]}, indent=indent)
    request = SimpleNamespace(reply_schema={})
    assert not any(runs_away(written[:end], request) for end in range(len(written)))


def test_ollama_is_sent_our_repeat_penalty_and_keeps_the_models_own_stops(agent, ollama):
    agent.ask("Hello?")
    options = ollama.chats[0]["options"]
    assert (options["repeat_penalty"], "stop" in options) == (1.1, False)


@pytest.mark.parametrize(
    "blank",
    [
        RUNAWAY,
        chat_reply("\n" * 200, done_reason="length"),
        chat_reply('{"answer":' + " " * 30, done=False, done_reason=None),
        chat_reply('{"answer":'),
    ],
    ids=["at the limit", "all blank", "given up", "stopped"],
)
def test_a_reply_lost_in_blank_space_gets_one_more_try(served, blank):
    agent, server = served
    server.replies = [blank, {"answer": "Here."}]
    assert (record_from(agent), len(server.chats)) == ("Here.", 2)
    assert "could not be used" in server.chats[1]["messages"][-1]["content"]


def test_twice_blank_fails_without_advice_to_raise_the_limit(served):
    agent, server = served
    server.script = RUNAWAY
    with pytest.raises(StillhouseError, match="also after a repair") as failure:
        record_from(agent)
    assert ("reply_tokens" in str(failure.value), len(server.chats)) == (False, 2)


def test_a_whole_reply_before_the_blank_space_is_used(served):
    agent, server = served
    server.replies = [chat_reply(text + " " * 99, done_reason="length") for text in ('{"answer": "Here."}', "Here.")]
    assert (record_from(agent), agent.ask("Hello?").answer, len(server.chats)) == ("Here.", "Here.", 2)


def test_a_space_held_back_for_the_stops_does_not_count_a_pick_twice():
    even = [{"token": digit, "logprob": -0.7} for digit in "12"]
    held = [Logprob(token='{"score":'), Logprob(token=""), Logprob(token=" 1", logprob=-0.7, top_logprobs=even)]
    assert odds_in(as_tokens(held), "score", ["1", "2"]) == [{"1": 0.5, "2": 0.5}]
