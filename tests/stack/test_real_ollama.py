from contextlib import closing

import pytest

from deploy import small_models
from stand_ins.samples import TOPICS, prose
from stillhouse import StillhouseError
from stillhouse.backends.ollama import Ollama
from stillhouse.errors import TooLong
from stillhouse.llm.protocol import ChatOptions, ChatRequest, Message
from stillhouse.store.settings import ModelSettings

pytestmark = pytest.mark.stack


def test_search_finds_a_meaning_with_no_shared_word(agent):
    for note in TOPICS:
        agent.remember(note)
    assert agent.search("bike maintenance")[0].text == TOPICS[5]


def test_the_shipped_views_sort_plain_cases(agent):
    cases = {
        "technical": "The server crashed because the database connection pool leaked under load.",
        "self_reflection": "I notice that I get defensive whenever my answers are questioned.",
    }
    for text in [*cases.values(), TOPICS[1]]:
        agent.remember(text)
    for view, text in cases.items():
        assert [hit.text for hit in agent.search("anything", view=view)] == [text]


def test_a_bare_greeting_is_gated_without_a_chat_call(learn):
    report = learn({"text": "Hey all, good morning!"})
    assert (report.counts["noise.gated"], report.model_calls) == (1, 0)


def test_a_corrected_note_is_put_to_the_model_with_the_old_one(agent):
    agent.remember("The review is on Mondays.")
    agent.remember("The review has moved to Thursdays.")
    [run] = agent.runs()  # What a model this small answers is not asserted.
    assert (run.status, run.counts["model_calls"], agent.replay(run.id).identical) == ("finished", 1, True)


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
