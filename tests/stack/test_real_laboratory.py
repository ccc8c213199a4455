"""Contemplation, the laboratory and the OpenAI backend on real model servers."""

import json
import os
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from deploy import demo, demo_models, llama_server, small_models
from stand_ins.api_server import until
from stand_ins.mcp_client import assistant
from stillhouse.backends.openai import OpenAICompatible
from stillhouse.llm.choices import odds_in
from stillhouse.llm.protocol import ChatOptions, ChoiceRequest, Message
from stillhouse.store.settings import ModelSettings

pytestmark = pytest.mark.stack

SMALL = demo_models.SMALL_SETTINGS.format(chat=small_models.CHAT.name, embedding=small_models.EMBEDDER.name)
THOUGHTS = {
    "question": "Why does bread rise more slowly in a cold kitchen?",
    "pattern": "Three of our backups failed this year, and each time nobody noticed for weeks.",
    "general": "Beginners leave when their first pull request gets thirty comments.",
    "connection": "Pruning a rose and deleting old code both seem to help what is left.",
}


@pytest.mark.slow
def test_the_sdks_client_sends_thoughts_and_gets_an_insight(open_agent):
    agent = open_agent(SMALL)
    with assistant() as call:
        call("start_contemplation")
        call("set_threshold", threshold=1)
        for type_, content in THOUGHTS.items():  # The small model often has nothing to add.
            call("send_thought", thought_type=type_, content=content)
            until(lambda: not call("get_status")["queue_size"], 600, pause=0.5)
            if insights := call("get_insights")["insights"]:
                break
    assert [insight["thought_type"] for insight in insights] == [type_]
    assert agent.replay(agent.runs()[0].id).identical


def works_through(open_agent, cli, **urls):
    lines = ['backend = "openai"', 'embedding_backend = "openai"', *(f'{k} = "{v}"' for k, v in urls.items())]
    agent = open_agent(SMALL.replace("[model]", "\n".join(["[model]", *lines])))
    for note in ("My bicycle has a puncture.", "The soup needs more salt."):
        agent.remember(note)
    assert agent.search("flat tyre", limit=1)[0].text == "My bicycle has a puncture."
    assert "keeps to a schema; through the backend openai" in cli("doctor").stdout
    return agent


def test_ollamas_own_openai_routes_serve_chat_and_embeddings(open_agent, cli, real_url, monkeypatch, dead_url):
    monkeypatch.setenv("OLLAMA_BASE_URL", dead_url)
    assert works_through(open_agent, cli, openai_url=f"{real_url}/v1").status().unembedded_patterns == 0


def gives_odds(url):
    """For a word and for a digit. The space before a digit is a token of its own, which a stop sequence holds back."""
    fields = {"colour": ["yellow", "blue", "red"], "legs": [2, 4, 6]}
    question = 'Reply in JSON. "colour": is a banana yellow, blue or red? "legs": has a dog 2, 4 or 6 legs?'
    properties = {name: {"enum": options} for name, options in fields.items()}
    request = ChoiceRequest(
        model=small_models.CHAT.name,
        messages=(Message(role="user", content=question),),
        reply_schema={"type": "object", "properties": properties, "required": list(fields)},
        options=ChatOptions(
            context_tokens=2048, reply_tokens=64, temperature=0, top_p=1, top_k=20, presence_penalty=0, seed=1
        ),
    )
    with closing(OpenAICompatible(ModelSettings(), url)) as server:
        reply = server.chat(request)
    for name, options in fields.items():
        [odds] = odds_in(reply.tokens, name, list(map(str, options)))
        assert sum(odds.values()) == pytest.approx(1, abs=0.001), reply
        assert odds[str(json.loads(reply.content)[name])] > 0, reply
    assert all(len(token.logprobs) > 1 for token in reply.tokens if token.text.strip()), reply


@pytest.mark.slow
def test_llama_cpp_serves_chat_and_embeddings_and_refuses_an_overlong_prompt(open_agent, cli, monkeypatch, dead_url):
    monkeypatch.setenv("OLLAMA_BASE_URL", dead_url)
    with (
        llama_server.serving(small_models.CHAT, "-c", "2048", "-np", "1", "--chat-template", "chatml") as chat,
        llama_server.serving(small_models.EMBEDDER, "--embeddings") as embeddings,
    ):
        agent = works_through(open_agent, cli, openai_url=chat, openai_embedding_url=embeddings)
        gives_odds(chat)
        assert agent.ask("What is wrong with my bicycle?").recalled
        agent.remember("Tyres wear out. " * 400)
        assert agent.status().unembedded_patterns == 0
        assert "context_tokens" in cli("ask", "1 2 3 4 5 6 7 8 9 0 " * 110).stderr


@pytest.mark.slow
def test_the_documented_walk_through(agent, write, tmp_path):
    write("stillhouse.toml", SMALL)
    page = (demo.CHECKOUT / "docs/laboratory.md").read_text()
    script = re.search(r"## A walk-through.*?```sh\n(.*?)```", page, re.DOTALL)[1]
    (tmp_path / "deploy").symlink_to(demo.CHECKOUT / "deploy")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    assert all(text in done.stdout for text in ("stoic and control (control)", "In patterns, homes that started"))
    assert "carer" in (tmp_path / "comparison.html").read_text()
