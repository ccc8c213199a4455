import itertools
import json
import os
import socket
from contextlib import ExitStack, closing, contextmanager

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from stand_ins import checker as stand_in_checker
from stand_ins.adapter_harness import Life, Rerouted, Voice
from stand_ins.api_server import FakeClock, client_of, running
from stand_ins.console_visitors import signed_in
from stand_ins.moltbook import MoltbookStandIn
from stand_ins.passed_exam import pass_exam
from stand_ins.samples import skill_file, theme, write_lines
from stand_ins.scripted_heartbeat import Will
from stand_ins.scripted_ollama import ScriptedOllama, prompt_of
from stand_ins.snapshots import character_in
from stillhouse import Agent
from stillhouse.backends import transport
from stillhouse.hosting import runner
from stillhouse.hosting.host import Host
from stillhouse.store.access import tokens
from stillhouse.store.home import Home
from stillhouse_cli import app
from stillhouse_moltbook import client

pytest.register_assert_rewrite("tests.search.index_contract")
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def dead_url():
    """A port that this test holds and nothing listens on."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, dead_url):
    """No test can reach the developer's own home, small models or Ollama, or Moltbook."""
    for name in [
        name for name in os.environ if name.startswith(("STILLHOUSE_", "OLLAMA_", "MOLTBOOK_", "REDIS_", "QDRANT_"))
    ]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("STILLHOUSE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("OLLAMA_BASE_URL", dead_url)
    monkeypatch.setattr(transport, "FIRST_BACK_OFF_SECONDS", 0.001)
    monkeypatch.setattr(client, "new_transport", lambda: Rerouted(dead_url))
    monkeypatch.setattr(runner, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(runner, "FOLLOW_SECONDS", 3600)  # A test that wants it says when.
    return tmp_path / "home"


@pytest.fixture
def ollama_stand_in(monkeypatch):
    server = ScriptedOllama()
    monkeypatch.setenv("OLLAMA_BASE_URL", server.url)
    yield server
    server.close()


@pytest.fixture
def ollama(ollama_stand_in):
    return ollama_stand_in


@pytest.fixture
def checker(home, monkeypatch):
    """Without it there is none, and no answer has a source."""
    return stand_in_checker.install(monkeypatch)


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def notices():
    return []


@pytest.fixture
def open_agent(home, ollama, clock, notices):
    """Opens the home anew, as the next command would; `settings` replaces its settings file."""
    Agent.init()
    with ExitStack() as stack:

        def open_(settings=None, **environment):
            if settings is not None:
                (home / "stillhouse.toml").write_text(settings)
            agent = Agent.open(environment=os.environ | environment, notify=notices.append, clock=clock)
            return stack.enter_context(agent)

        yield open_


@pytest.fixture
def agent(open_agent):
    return open_agent()


@pytest.fixture
def passed_exam(agent):
    """The model may close and merge the owner's notes."""
    pass_exam(agent)


@pytest.fixture
def shared_calls(open_agent, home):
    """As for an owner who lets episodes share a call. Name it before `agent`, or in `usefixtures`."""
    (home / "stillhouse.toml").write_text("[distill]\nbatch_episodes = 10")


@pytest.fixture
def file_of(tmp_path):
    numbers = itertools.count()
    return lambda *records: write_lines(tmp_path / f"input-{next(numbers)}.jsonl", records)


@pytest.fixture
def learn(agent, file_of):
    def import_and_distill(*records, **options):
        agent.import_paths(file_of(*records), **options)
        return agent.distill()

    return import_and_distill


@pytest.fixture
def pattern(agent):
    """Looks a pattern up afresh."""
    return lambda found: agent.why(found.id).pattern


@pytest.fixture
def notes(agent, clock):
    """Stores the owner's notes, one a day."""

    def remember(*texts):
        return [clock.advance(days=1) or agent.remember(text) for text in texts]

    return remember


@pytest.fixture
def propose(agent, notes, ollama):
    """Has the model draft this reply on a fresh theme, and returns the report."""

    def run(*replies, subject="beginner code review comments"):
        notes(*theme(subject))
        ollama.replies = list(replies)
        return agent.grow("insight")

    return run


@pytest.fixture
def proposal(propose):
    [made] = propose().proposals
    return made


@pytest.fixture
def write(home, agent):
    """Writes a file of the home, as its owner would."""

    def write_(path, text):
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_bytes(text if isinstance(text, bytes) else text.encode())

    return write_


@pytest.fixture
def add_skill(write):
    return lambda name, *parts: write(f"skills/{name}/SKILL.md", skill_file(name, *parts))


@pytest.fixture
def character(home, agent):
    """Reads every byte of the character afresh."""
    return lambda: character_in(home)


@pytest.fixture
def prompt_for(agent, ollama):
    """What the model is told when the agent is asked this."""

    def ask(text, **options):
        agent.ask(text, **options)
        return prompt_of(ollama.chats[-1])

    return ask


@pytest.fixture
def host(home, agent, clock, notices):
    return Host(Home.locate(home, os.environ), os.environ, notices.append, clock)


@pytest.fixture
def serve(host):
    """Starts the real server in a thread, and gives a client with the owner's token."""

    @contextmanager
    def serving():
        with running(host) as url, client_of(url, tokens(host.home, os.environ)["owner"]) as owner:
            yield owner

    return serving


@pytest.fixture
def api(serve):
    with serve() as owner:
        yield owner


@pytest.fixture
def visitor(api):
    """The owner, signed in to the console."""
    with signed_in(api) as owner:
        yield owner


@pytest.fixture
def visiting(serve):
    """The same, for a test that first writes to the home itself."""

    @contextmanager
    def visit():
        with serve() as api, signed_in(api) as owner:
            yield owner

    return visit


@pytest.fixture
def cli():
    def run(*arguments, typed=None):
        result = CliRunner().invoke(app, list(map(str, arguments)), input=typed, catch_exceptions=False)
        result.json = json.loads(result.stdout) if "--json" in arguments and result.stdout else None
        return result

    return run


@pytest.fixture
def moltbook(clock, monkeypatch):
    with closing(MoltbookStandIn(clock)) as stand_in:
        monkeypatch.setattr(client, "new_transport", lambda: Rerouted(stand_in.url))
        yield stand_in


@pytest.fixture
def voice(ollama):
    ollama.script = Voice()
    return ollama.script


@pytest.fixture
def will(ollama):
    ollama.script = Will()
    return ollama.script


@pytest.fixture
def configure(write):
    """Sets `[outward]`. Unless a line says otherwise, the agent only comments and replies, and only when told to."""

    def configure_(*lines):
        settings = {"posts": "0", "upvotes": "0", "follows": "0", "scheduled": "false"}
        settings |= dict(line.split(" = ") for line in lines)
        table = "\n".join(f"{name} = {value}" for name, value in settings.items())
        write("stillhouse.toml", f"[schedule]\nenabled = false\n[outward]\n{table}")

    configure_()
    return configure_


@pytest.fixture
def life(configure, api, host, moltbook, voice, clock):
    with closing(
        Life(api, tokens(host.home, os.environ)["adapter"], moltbook, host.home.state / "moltbook", clock)
    ) as it:
        yield it


@pytest.fixture
def tell(agent, tmp_path):
    """Writes files into one folder, and imports it as the owner's."""

    def write_and_import(files, as_owner=True, **options):
        for name, text in files.items():
            (tmp_path / "told" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "told" / name).write_text(text)
        return agent.import_paths(tmp_path / "told", as_owner=as_owner, **options)

    return write_and_import
