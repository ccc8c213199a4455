"""Faults of the server, for which no episode, post or step is to blame."""

import re
from collections import deque
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from redis import Redis

from stand_ins.samples import teachings
from stand_ins.scripted_ollama import CHAT_MODEL, Http, Pieces, chat_reply, default_script
from stand_ins.scripted_openai import ScriptedOpenAI
from stillhouse.backends.ollama import Ollama
from stillhouse.errors import ModelUnavailable
from stillhouse.runs.journal import Journal
from stillhouse.store.settings import ModelSettings
from stillhouse_worker import dispatcher
from stillhouse_worker.worker import StepWorker

KILLED = Http(500, {"error": "llama-server process has terminated: signal: killed"})
NO_GRAMMAR = Http(501, {"error": "structured output is unavailable"})
SMALLER = r"smaller model, lower model\.context_tokens"


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (KILLED, SMALLER),
        (Http(500, {"error": "failed to allocate a buffer: the context size is too large"}), SMALLER),
        (Http(500, {"error": "model requires more system memory (9 GiB) than is available"}), SMALLER),
        (NO_GRAMMAR, r"Homebrew.*Install Ollama from ollama\.com"),
        (Http(500, {"error": "model requires 9 GiB but only 6 GiB are available"}), SMALLER),
        (Http(500, {"error": "error was encountered while running the model: unexpected EOF"}), "Check its log"),
        (Http(500, {"error": "llama runner process no longer running: -1"}), "Check its log"),
        (Http(500, {"error": "timed out waiting for llama-server to start"}), "Check its log"),
        (Http(200, {"error": "mlx runner failed"}), "Check its log"),
        (Http(507, b"Something new"), "Check its log"),
        (chat_reply('{"lessons": [', done=False, done_reason=None), "broke off"),
        (Pieces('{"lessons": [', ending="break"), "broke off"),
    ],
)
def test_the_fix_is_named_and_no_episode_is_marked(learn, agent, ollama, cli, fault, advice):
    ollama.script = fault
    with pytest.raises(ModelUnavailable, match=advice):
        learn(*teachings(3))
    ollama.script = default_script
    assert "could not be distilled" not in cli("doctor").stdout
    report = agent.distill()
    assert (report.patterns_added, report.failures) == (3, {})


def test_a_server_with_openais_api_runs_out_of_memory_in_the_same_way(open_agent):
    with closing(ScriptedOpenAI()) as server:
        server.script = Http(500, {"error": {"message": "Insufficient Memory"}})
        agent = open_agent(f'[model]\nbackend = "openai"\nchat = "local-chat"\nopenai_url = "{server.url}"')
        with pytest.raises(ModelUnavailable, match=SMALLER):
            agent.ask("Hello?")


def test_a_post_is_scored_once_there_is_memory_again(life, ollama, voice):
    post = life.post(0.9)
    ollama.script = KILLED
    life.session()
    assert ollama.chats
    assert "reading.unscored" not in life.status()["counts"]
    ollama.script = voice
    life.session()
    assert [draft["target"]["item"] for draft in life.drafts()] == [post]


@pytest.mark.parametrize(("fault", "advice"), [(KILLED, SMALLER), (NO_GRAMMAR, "Homebrew")])
def test_a_workers_unfit_server_stops_the_run_and_costs_the_step_no_try(
    learn, ollama, dead_url, monkeypatch, fault, advice
):
    planned = []
    steps = Journal.steps
    monkeypatch.setattr(Journal, "steps", lambda *arguments: planned.append(arguments[1:]) or steps(*arguments))
    learn(*teachings(1))
    kind, [step] = planned[0]
    ollama.script = fault
    no_redis = dead_url.replace("http", "redis")
    worker = StepWorker(no_redis, ModelSettings(base_url=ollama.url), print, None)
    returned = [worker._perform(kind.name, step.model_dump_json(), 10)]
    assert "Length" not in str(ollama.chats[-1]["format"])

    order = dispatcher._Order(step)
    dispatch = dispatcher._Dispatch(Redis.from_url(no_redis), kind.name, None, "chat-1", deque(), [order])
    dispatch._job = lambda _: SimpleNamespace(return_value=lambda: returned[0], delete=returned.clear)
    with pytest.raises(ModelUnavailable, match=f"On a worker.*{advice}"):
        dispatch._collect(order)
    assert (order.transcript, order.counts["steps.failed_tries"], returned) == (None, 0, [])


@pytest.mark.parametrize("digests", ["ab", "ba"])
def test_a_model_that_is_listed_twice_has_one_digest(ollama, digests):
    answer = ollama.answer
    tags = [{"name": CHAT_MODEL, "digest": digest} for digest in digests]
    ollama.answer = lambda path, body: Http(200, {"models": tags}) if path == "/api/tags" else answer(path, body)
    with closing(Ollama(ModelSettings(base_url=ollama.url))) as server:
        assert (server.describe(CHAT_MODEL).digest, server.digests()) == ("a", ["a"])


def test_the_relay_says_to_start_the_hosts_ollama(agent, ollama):
    relay = (Path(__file__).parents[2] / "deploy/containers/host-ollama.cfg").read_text()
    [said] = re.findall(r"""http-error status 503 .* '{"error": "(.*)"}'""", relay)
    ollama.answer = lambda *_: Http(503, {"error": said})
    with pytest.raises(ModelUnavailable, match="Start Ollama on the host") as failure:
        agent.ask("Hello?")
    assert "503" not in str(failure.value)
