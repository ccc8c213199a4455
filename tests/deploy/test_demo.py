"""How the demo chooses its models."""

import io
import sys
from contextlib import ExitStack, closing

import pytest

from deploy import demo, demo_models
from stand_ins.scripted_ollama import Http
from stillhouse.backends.ollama import Ollama
from stillhouse.store.settings import ModelSettings


@pytest.fixture
def obstacle(ollama, monkeypatch):
    monkeypatch.setattr(demo_models, "DEFAULT_MODEL_MEMORY", 0)
    monkeypatch.setattr(demo_models, "DEFAULT_MODEL_DISK", 0)
    settings = ModelSettings(base_url=ollama.url)
    with closing(Ollama(settings)) as server:
        yield lambda: demo_models.obstacle_to_models(server, settings)


def test_the_default_models_are_used_when_they_are_there(obstacle):
    assert obstacle() is None


def test_missing_models_are_pulled(obstacle, ollama):
    pulled, answer = [], ollama.answer
    ollama.digests = {}
    ollama.answer = lambda path, body: (
        pulled.append(body["model"]) or Http(200, {"status": "success"}) if path == "/api/pull" else answer(path, body)
    )
    assert (obstacle(), pulled) == (None, ["nomic-embed-text", "qwen3.5:9b"])


def test_each_obstacle_is_named(obstacle, ollama, monkeypatch):
    ollama.digests = {}
    assert "could not be downloaded" in obstacle()
    monkeypatch.setattr(demo_models, "DEFAULT_MODEL_MEMORY", 10**15)
    assert "of memory" in obstacle()
    ollama.version = "0.24.0"
    assert "too old" in obstacle()


@pytest.mark.parametrize("small", [False, True])
def test_too_little_even_for_the_small_models_says_how_much_is_needed(ollama, home, monkeypatch, small):
    monkeypatch.setattr(demo_models, "machine_memory", lambda: 2 * 10**9)
    monkeypatch.setattr(demo_models.small_models, "ensure", lambda *_: pytest.fail("They were fetched all the same."))
    with ExitStack() as stack, pytest.raises(demo.SetupFailed, match=r"has 2\.0 GB.*small models need 3 GB"):
        demo.demo(stack, home, small=small, episodes=None)


@pytest.mark.parametrize(("is_terminal", "reply", "starts"), [(True, "", True), (True, "n", False), (False, "", False)])
def test_the_console_is_offered_and_started_only_on_a_terminal(monkeypatch, capsys, is_terminal, reply, starts):
    commands = []
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{reply}\n"))
    for stream in (sys.stdin, sys.stdout):
        monkeypatch.setattr(stream, "isatty", lambda: is_terminal)
    monkeypatch.setattr(demo, "stillhouse", lambda _, command, *arguments, **options: commands.append(command))
    demo.offer_console({"STILLHOUSE_HOME": "my home"})
    assert "stillhouse console --home 'my home'" in capsys.readouterr().err
    assert commands == ["console"] * starts
