import pytest

from stand_ins.samples import TOPICS, prose, teaching, teachings
from stand_ins.scripted_ollama import Http, marked_lessons
from stillhouse import StillhouseError
from stillhouse.progress import no_progress

EMBEDDER = "nomic-embed-text:latest"


def test_documents_and_queries_get_their_task_prefixes(agent, ollama):
    agent.remember("Oil the hinges.")
    agent.search("door")
    assert ollama.embedded[-2:] == ["search_document: Oil the hinges.", "search_query: door"]
    assert {body["truncate"] for path, body in ollama.requests if path == "/api/embed"} == {False}


def test_long_text_is_embedded_whole_in_chunks_that_fit(agent, ollama):
    fitted = []
    embed = ollama.embed
    ollama.refuse_embedding = lambda text: len(text) > 1500 and Http(400, {"error": "input exceeds the context length"})
    agent.remember("A first note.")
    ollama.embed = lambda text: fitted.append(text.removeprefix("search_document: ")) or embed(text)
    agent.remember(note := prose(20_000))
    assert "".join(fitted) == note
    assert agent.status().unembedded_patterns == 0


@pytest.mark.parametrize("status", [400, 500])
def test_one_bad_item_does_not_fail_its_batch_and_gets_its_vector_later(learn, agent, ollama, status):
    ollama.refuse_embedding = lambda text: "butter" in text and Http(status, {"error": "bad item"})
    assert learn(*teachings(4)).patterns_added == 4
    assert agent.status().unembedded_patterns == 1
    assert TOPICS[1] in [hit.text for hit in agent.search("pastry", limit=2)]
    ollama.refuse_embedding = lambda text: None
    agent.distill()
    assert agent.status().unembedded_patterns == 0


@pytest.mark.parametrize("change", ["digest", "dimensions"])
def test_a_changed_embedder_stops_everything_until_reindex(learn, agent, ollama, change):
    learn(*teachings(2))
    if change == "digest":
        ollama.digests[EMBEDDER] = "embed-2"
    else:
        ollama.dimensions = 128
    for command in (lambda: agent.search("butter"), lambda: learn(teaching(TOPICS[5], day=2))):
        with pytest.raises(StillhouseError, match="stillhouse reindex"):
            command()
    assert (agent.status().patterns, agent.status().undistilled) == (2, 1)

    assert agent.reindex().dimensions == ollama.dimensions
    assert agent.distill().patterns_added == 1
    assert agent.search("butter")[0].text == TOPICS[1]


def test_an_embedder_replaced_in_mid_run_is_noticed(learn, agent, ollama):
    agent.remember("A first note.")
    ollama.script = lambda request: ollama.digests.update({EMBEDDER: "embed-2"}) or marked_lessons(request)
    with pytest.raises(StillhouseError, match="stillhouse reindex"):
        learn(*teachings(1))
    assert agent.status().patterns == 1


def test_a_broken_reindex_leaves_the_old_vectors_in_use(learn, agent, open_agent, ollama):
    learn(*teachings(2))
    ollama.digests["other:latest"], before = "other-1", len(ollama.requests)
    ollama.refuse_embedding = lambda _: "butter" in str(ollama.requests[before:]) and Http(503, {"error": "down"})
    with pytest.raises(StillhouseError):
        open_agent(OLLAMA_EMBEDDING_MODEL="other").reindex()
    before = 10**6  # It is up again.
    assert (agent.status().unembedded_patterns, len(agent.search("unrelated"))) == (0, 2)


def test_a_home_with_no_vectors_takes_another_embedder_without_reindex(agent, learn, ollama):
    agent._workspace.embed_patterns(no_progress)
    ollama.digests[EMBEDDER] = "embed-2"
    assert learn(*teachings(1)).patterns_added == 1


def test_two_messages_are_compared_under_the_prefix_for_like_texts(agent, ollama):
    answer = agent.ask("Which gate takes the flour?")
    agent.feedback(answer.id, good=False, better="The north gate.")
    agent.ask("Which gate is for flour?")
    assert {"clustering: Which gate takes the flour?", "clustering: Which gate is for flour?"} <= set(ollama.embedded)
