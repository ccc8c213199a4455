"""A served home with the real adapter, the scripted model and the stand-in for Moltbook."""

import tempfile
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from unittest.mock import patch

from stand_ins.adapter_harness import Life, Rerouted
from stand_ins.api_server import FakeClock, client_of, running
from stand_ins.moltbook import MoltbookStandIn
from stand_ins.scripted_ollama import ScriptedOllama
from stillhouse import Agent
from stillhouse.hosting.host import Host
from stillhouse.store.access import tokens
from stillhouse.store.home import Home
from stillhouse_moltbook import client


@contextmanager
def living(files, script, *, template="tabula-rasa", embed=None):
    """`files` are written into the new home."""
    with ExitStack() as stack:
        ollama, clock = stack.enter_context(closing(ScriptedOllama())), FakeClock()
        ollama.script, environment = script, {"OLLAMA_BASE_URL": ollama.url}
        ollama.embed = embed or ollama.embed
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        home = Home.locate(Agent.init(folder, template=template, environment=environment), environment)
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        moltbook = stack.enter_context(closing(MoltbookStandIn(clock)))
        stack.enter_context(patch.object(client, "new_transport", lambda: Rerouted(moltbook.url)))
        url = stack.enter_context(running(Host(home, environment, lambda _: None, clock)))
        issued = tokens(home, environment)
        api = stack.enter_context(client_of(url, issued["owner"]))
        yield stack.enter_context(closing(Life(api, issued["adapter"], moltbook, home.state / "moltbook", clock)))
