from threading import Event
from types import SimpleNamespace

import pytest

from stillhouse.backends.plugins import Plugin
from stillhouse.errors import Cancelled, ModelUnavailable
from stillhouse.llm.hearing import heard_by
from stillhouse.llm.protocol import ChatOptions, ChatReply, ChatRequest, Message
from stillhouse.llm.stopping import stopped_by


def call(chat, heard, schema=None):
    options = ChatOptions(**dict.fromkeys(ChatOptions.model_fields, 1))
    request = ChatRequest(
        model="any", messages=(Message(role="user", content="Hello"),), reply_schema=schema, options=options
    )
    with heard_by(heard.append):
        return Plugin("other", SimpleNamespace(chat=chat), 60).chat(request)


def in_pieces(_):
    yield from ("Good ", "", "day.")
    yield ChatReply(content="Something else.", complete=True)


def test_the_reply_is_what_was_heard():
    heard = []

    reply = call(in_pieces, heard)

    assert heard == ["Good ", "Good day."]
    assert reply.content == "Good day."


def test_a_record_is_not_heard():
    heard = []

    call(in_pieces, heard, {"type": "object"})

    assert heard == []


def test_a_backend_need_not_stream():
    assert call(lambda _: ChatReply(content="Whole.", complete=True), []).content == "Whole."


def test_a_stream_without_a_reply_is_named():
    with pytest.raises(ModelUnavailable, match="other ended without a ChatReply"):
        call(lambda _: iter(["Good "]), [])


def test_a_failure_in_mid_stream_does_not_quote_the_key():
    def failing(_):
        yield "Good "
        raise KeyError("the-key")

    with pytest.raises(ModelUnavailable, match=r"It raised KeyError\. Tell its author\.$"):
        call(failing, [])


def test_a_stopped_call_ends_at_its_next_piece_which_nobody_hears():
    heard = []
    may_go_on = Event()
    has_ended = Event()

    def endless(_):
        try:
            yield "Good "
            while may_go_on.wait(10):
                yield "day "
        finally:
            has_ended.set()

    def stop_once_heard():
        if heard:
            raise Cancelled("Stopped.")

    with pytest.raises(Cancelled), stopped_by(stop_once_heard):
        call(endless, heard)
    may_go_on.set()

    assert has_ended.wait(10)
    assert heard == ["Good "]
