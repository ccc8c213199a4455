from contextlib import contextmanager

import pytest

from stand_ins.api_server import client_of, root
from stand_ins.scripted_ollama import prompt_of
from stillhouse.outbox import Drafting, Item, begin_period, respond


@pytest.fixture
def draft(agent, ollama, clock):
    """Drafts a reply to a stranger, and gives the draft with its prompt."""

    def reply(text="What did the vet find in the parrot?", autonomy="approve", by=agent):
        clock.advance(hours=1)
        name = f"stranger{len(ollama.chats)}"
        begin_period(by._workspace, 60, autonomy)
        ollama.replies = [f"Birds keep their own counsel, {name}, as {name[::-1]} knows."]
        respond(Drafting(by._workspace, "forum.example"), Item(id=name, author=name, text=text), [], addressed=True)
        return by.outbox(status="all")[0], prompt_of(ollama.chats[-1])

    return reply


@pytest.fixture
def assistant(serve, cli):
    @contextmanager
    def connected(*flags):
        token = cli("token", "--scope", "assistant", *flags).stdout.strip()
        with serve() as owner, client_of(root(owner), token) as client:
            yield client

    return connected
