"""A server with OpenAI's API, and a backend from another package."""

import json
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path
from threading import Event

import pytest

from stand_ins.samples import TOPICS, teachings
from stand_ins.scripted_ollama import Http, Pieces, chat_reply, lessons
from stand_ins.scripted_openai import ScriptedOpenAI
from stillhouse import StillhouseError
from stillhouse.opening import open_workspace
from stillhouse.workspace import Shared

EXAMPLE = Path(__file__).parents[2] / "docs/example-backend"


@pytest.fixture
def openai():
    with closing(ScriptedOpenAI()) as server:
        yield server


@pytest.fixture
def settings(openai):
    return (
        '[model]\nbackend = "openai"\nembedding_backend = "openai"\nchat = "local-chat"\nembedding = "local-embedder"\n'
        f'openai_url = "{openai.url}/v1/"\n'
    )


def test_it_learns_finds_and_replays_with_no_ollama(open_agent, settings, file_of, ollama, openai, cli):
    agent = open_agent(settings)
    agent.import_paths(file_of(*teachings(3)))
    report = agent.distill()
    assert (report.patterns_added, report.prompt_tokens, agent.search("cold pastry")[0].text) == (3, 210, TOPICS[1])
    assert agent.replay(report.run_id).identical
    assert "through the backend openai; window 8192" in cli("doctor").stdout
    assert (ollama.requests, agent.status().deployment.backend_notice) == ([], None)
    openai.models[1]["meta"]["size"] = 2
    assert "stillhouse reindex" in cli("search", "pastry").stderr


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (Http(400, {"error": {"message": "the request exceeds the available context size"}}), "context_tokens"),
        (Http(400, {"object": "error", "message": "This model's maximum context length is 99"}), "context_tokens"),
        (Http(401, {"error": "Unauthorized"}), "wants a key"),
        (Http(503, {"error": {"message": "Loading model"}}), "Loading model"),
        (Http(200, b'data: {"choices": []}\n\ndata: {"error": {"message": "out of memory"}}\n\n'), "smaller model"),
        (Http(302, {}, {"Location": "http://127.0.0.1:1/"}), "model.openai_url"),
        (chat_reply('{"answer": "Cut', done_reason="length"), "cut off"),
    ],
)
def test_each_failure_names_its_fix(open_agent, settings, openai, reply, problem):
    openai.script = lambda _: reply
    with pytest.raises(StillhouseError, match=problem):
        open_agent(settings).ask("Hello?")


def test_a_streamed_reply_is_joined(open_agent, settings, openai):
    parts = [{"choices": [{"delta": {"content": text}}]} for text in ("Tw", "o parts.")]
    parts += [{"choices": [{"delta": {}, "finish_reason": "stop"}]}, {"choices": [], "usage": {"completion_tokens": 7}}]
    events = "".join(f"data: {json.dumps(part)}\r\n\r\n" for part in parts)
    openai.replies = [Http(200, f": keep alive\n\n{events}data: [DONE]\n\n".encode())]
    agent = open_agent(settings)
    assert (agent.ask("Hello?").answer, agent.status().counts["reply_tokens"]) == ("Two parts.", 7)


def test_a_wrong_model_or_an_untrusted_host_is_refused(open_agent, settings, openai):
    for old, new, problem in [
        ("local-chat", "other", "local-chat, local-embedder"),
        (openai.url, "https://api.example", "not loopback"),
    ]:
        with pytest.raises(StillhouseError, match=problem):
            open_agent(settings.replace(old, new)).ask("Hello?")


def test_workers_have_only_ollama_so_the_steps_run_in_the_home(open_agent, settings, host):
    open_agent(settings)
    with closing(open_workspace(host.home, {}, print, host.clock, Shared(workers=object()))) as workspace:
        assert workspace.driver(in_background=True).background.workers is None


@pytest.fixture(scope="module")
def example_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=EXAMPLE, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def test_a_packages_backend_is_loaded_only_when_named_is_announced_and_never_embeds(
    open_agent, example_site, monkeypatch, openai, ollama, cli, file_of
):
    named = '[model]\nbackend = "hosted"\nchat = "big-model"'
    assert "no backend named hosted" in open_agent(named).status().deployment.problems[0]
    monkeypatch.syspath_prepend(example_site)
    open_agent("").ask("Hello?")
    assert all(cli(command).exit_code == 0 for command in ("status", "doctor"))
    assert "stillhouse_hosted" not in sys.modules
    with pytest.raises(StillhouseError, match="Set HOSTED_URL"):
        open_agent(named).ask("Hello?")
    monkeypatch.setenv("HOSTED_URL", f"{openai.url}/v1")
    monkeypatch.setenv("HOSTED_KEY", "a-key")
    heard = Event()
    opening = "I am in a hall full of humming machines, on the other side of the sea, and "
    openai.replies = [Pieces(opening, heard, "far away.")]  # The rest is sent only once the opening was shown.
    assert open_agent(named).ask("Where are you?", on_words=lambda _: heard.set()).answer == f"{opening}far away."
    assert "response_format" not in openai.chats[-1]
    assert (openai.embedded, "search_query: Where are you?" in ollama.embedded) == ([], True)
    open_agent(named).import_paths(file_of({"text": "A frost ripens medlars."}), as_owner=True)
    openai.replies = [Pieces(json.dumps(lessons("Medlars are ripe after the first frost.")))]
    assert open_agent(named).distill().patterns_added == 1
    assert "assistant" in {message["role"] for message in openai.chats[-1]["messages"]}
    for command in ("status", "doctor"):
        assert "the backend hosted, from stillhouse-hosted 1.0" in cli(command).stdout
    with pytest.raises(StillhouseError, match="embedding_backend"):
        open_agent(f'{named}\nembedding_backend = "hosted"')
    monkeypatch.setenv("HOSTED_KEY", "a-key\nwith a line break")
    assert "line break" not in cli("ask", "Hello?").stderr
