import json
import os
import subprocess
import sys
from contextlib import closing

import pytest

from deploy import demo, small_models
from stillhouse import Agent, StillhouseError
from stillhouse.backends.ollama import Ollama
from stillhouse.errors import TooLong
from stillhouse.llm.protocol import ChatOptions, ChatRequest, Message
from stillhouse.store.settings import ModelSettings
from tests.samples import TOPICS, prose

pytestmark = pytest.mark.stack


def test_the_demo_learns_patterns_that_cite_its_episodes(ollama, home):
    command = [sys.executable, "-m", "deploy.demo", "--small", "--home", home]
    result = subprocess.run(command, cwd=demo.CHECKOUT, env=os.environ, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    logged = {json.loads(line)["id"] for log in home.glob("state/episodes/*") for line in log.read_text().splitlines()}
    with Agent.open() as agent:
        hits = agent.search("backups")
        assert (agent.status().undistilled, agent.distill().model_calls) == (0, 0)
        assert agent.status().counts["prompt_tokens"] > 1000
    assert hits
    assert all(hit.episodes and set(hit.episodes) <= logged for hit in hits)


def test_search_finds_a_meaning_with_no_shared_word(agent):
    for note in TOPICS:
        agent.remember(note)
    assert agent.search("bike maintenance")[0].text == TOPICS[5]


def test_text_beyond_the_embedders_window_gets_a_vector(agent):
    agent.remember(prose(6000) + "日本語の長い文章です。" * 200)
    assert agent.status().unembedded_patterns == 0


def test_an_overlong_prompt_is_refused_not_truncated(real_url):
    sampling = {"temperature": 0, "top_p": 1, "top_k": 1, "presence_penalty": 0, "seed": 1}
    request = ChatRequest(
        model=small_models.CHAT.name,
        messages=[Message(role="system", content="Be brief."), Message(role="user", content=prose(20_000))],
        reply_schema={"type": "object"},
        options=ChatOptions(context_tokens=2048, reply_tokens=16, **sampling),
    )
    with closing(Ollama(ModelSettings(base_url=real_url))) as server, pytest.raises(TooLong):
        server.chat(request)


def test_a_missing_model_gives_the_pull_command(open_agent):
    with pytest.raises(StillhouseError, match="`ollama pull absent`"):
        open_agent(OLLAMA_EMBEDDING_MODEL="absent").reindex()


def test_doctor_is_content(cli, agent):
    result = cli("doctor")
    assert result.exit_code == 0, result.stdout
