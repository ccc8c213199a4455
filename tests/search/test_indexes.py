from contextlib import closing

import pytest

from stand_ins.api_server import until
from stand_ins.qdrant import QdrantStandIn
from stand_ins.samples import TOPICS, own_post, teachings
from stillhouse.backends import qdrant as backend
from stillhouse.hosting.runner import Runner
from tests.search.index_contract import IndexContract

KEY = "a-key-for-the-stand-in"


@pytest.fixture
def qdrant(monkeypatch):
    with closing(QdrantStandIn(KEY)) as server:
        monkeypatch.setenv("QDRANT_URL", server.url)
        monkeypatch.setenv("QDRANT_API_KEY", KEY)
        yield server


class TestExactScan(IndexContract):
    @pytest.fixture
    def environment(self):
        return {}


class TestQdrantStandIn(IndexContract):
    @pytest.fixture
    def environment(self, qdrant):
        return {}


def texts(agent):
    return [hit.text for hit in agent.search("sharp chisels")]


def test_qdrant_serves_search_and_recall_but_never_a_run(qdrant, agent, learn):
    learn(*teachings(8))
    assert qdrant.queries == 0
    assert texts(agent)[0] == TOPICS[0]
    searched = qdrant.queries
    assert agent.ask("sharp chisels").recalled
    assert 0 < searched < qdrant.queries


def test_an_outage_and_a_wipe_are_said_and_mend_themselves(qdrant, agent, learn, notices, monkeypatch):
    learn(*(own_post(f"Lesson: {topic}", minute=number) for number, topic in enumerate(TOPICS[:7])))
    texts(agent)
    qdrant.is_down = True
    agent.remember(TOPICS[7])
    expected = texts(agent)
    assert ("degraded" in notices[-1], len(expected)) == (True, 8)
    assert "HTTP 503" in agent.status().deployment.problems[0]
    qdrant.is_down = False
    assert (texts(agent), len(notices)) == (expected, 1)
    qdrant.wipe()
    monkeypatch.setattr(backend, "BATCH", 3)
    assert [texts(agent) for _ in range(3)] == [expected] * 3
    assert ["catching up" in notice for notice in notices[1:]] == [True, True]
    assert agent.status().counts["search.degraded"] == 3


def test_a_server_restores_lost_points_unasked(qdrant, agent, learn, host):
    learn(*teachings(8))
    texts(agent)
    collection = min(qdrant.store.get_collections().collections, key=lambda it: it.name)
    qdrant.store.delete(collection.name, [1, 2])
    with host.holding(), Runner(host).running():
        until(
            lambda: (
                qdrant.answer("POST", f"/collections/{collection.name}/points/count", KEY, "")[1]
                == backend.models.CountResult(count=9)
            )
        )


def test_an_index_that_is_ahead_of_a_restored_home_is_rebuilt(qdrant, agent, learn):
    learn(*teachings(3))
    texts(agent)
    for sql in ("DELETE FROM vectors WHERE pattern = 3", "UPDATE standing SET state = 'closed' WHERE pattern = 3"):
        agent._workspace.database.execute(sql)
    assert TOPICS[2] not in texts(agent)


@pytest.mark.parametrize(("name", "cause"), [("QDRANT_API_KEY", "QDRANT_API_KEY"), ("QDRANT_URL", "does not answer")])
def test_a_wrong_setting_is_named(qdrant, open_agent, learn, notices, dead_url, name, cause):
    learn(*teachings(1))
    assert texts(open_agent(**{name: dead_url})) == TOPICS[:1]
    assert cause in notices[-1]
