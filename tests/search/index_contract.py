"""What every vector index must do. A test module gives the `environment` that selects one."""

import numpy as np
import pytest

from stand_ins.samples import TOPICS
from stand_ins.scripted_ollama import bag_of_words
from stillhouse.memory.vector_table import EXCERPTS
from stillhouse.recall import SearchIndex


class IndexContract:
    @pytest.fixture
    def agent(self, open_agent, environment):
        return open_agent(**environment)

    @pytest.fixture
    def nearest(self, agent, ollama):
        def ask(text, limit=20, among=None):
            index = SearchIndex.of(agent._workspace)
            found = index.nearest(np.array(bag_of_words(text, ollama.dimensions), np.float32), limit, among)
            assert index.problem is None
            return found

        return ask

    @pytest.fixture
    def stored(self, agent):
        return [agent.remember(text) for text in TOPICS]

    def test_an_empty_index_finds_nothing(self, nearest):
        assert nearest("anything") == {}

    def test_it_gives_cosines_best_first_up_to_the_limit(self, stored, nearest):
        found = nearest(TOPICS[2], 3)
        assert (len(found), next(iter(found)), found[3]) == (3, 3, pytest.approx(1, abs=1e-4))
        assert list(found.values()) == sorted(found.values(), reverse=True)
        assert sorted(nearest(TOPICS[2])) == list(range(1, 9))

    def test_it_follows_additions_and_changes_of_state(self, agent, stored, nearest):
        assert 1 in nearest(TOPICS[0])
        agent.retract(stored[0].id)
        agent.remember("A later note about kites.")
        assert sorted(nearest(TOPICS[0])) == list(range(2, 10))
        agent.reinstate(stored[0].id)
        assert 1 in nearest(TOPICS[0])

    def test_among_picks_patterns_whatever_their_state(self, agent, stored, nearest):
        agent.retract(stored[0].id)
        assert list(nearest(TOPICS[0], among={1, 5})) == [1, 5]
        assert nearest(TOPICS[0], among=set()) == {}

    def test_a_reindex_never_mixes_two_embedders(self, agent, stored, nearest, ollama):
        nearest(TOPICS[0])
        ollama.dimensions, ollama.digests["nomic-embed-text:latest"] = 64, "embed-2"
        agent.reindex()
        assert nearest(TOPICS[4], 1) == {5: pytest.approx(1, abs=1e-4)}

    def test_it_serves_excerpts_too(self, agent, ollama, file_of):
        agent.import_paths(file_of(*({"text": text} for text in TOPICS)), as_owner=True)
        index = SearchIndex.of(agent._workspace, EXCERPTS)
        vector = np.array(bag_of_words(TOPICS[2], ollama.dimensions), np.float32)
        assert (index.nearest(vector, 1), index.problem) == ({3: pytest.approx(1, abs=1e-3)}, None)
        assert sorted(index.nearest(vector, 5, [1, 8])) == [1, 8]
        assert agent.excerpts(TOPICS[4])[0].text == TOPICS[4]
