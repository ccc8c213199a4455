"""Vectors held in a byte for each dimension give the same neighbours as exact ones."""

import numpy as np
import pytest

from stillhouse.backends import held_rows, numpy_index
from stillhouse.backends.held_rows import SmallRows


def unit(rows):
    return (rows / np.linalg.norm(rows, axis=-1, keepdims=True)).astype(np.float32)


@pytest.mark.parametrize("dimensions", [100, 384])
@pytest.mark.parametrize("size", [1, 300, held_rows.SCANNED_IN_FULL * 2 + 2])
def test_the_nearest_is_found_with_its_cosine_among_the_rows_that_are_asked_for(size, dimensions):
    rng = np.random.default_rng(0)
    vectors = unit(rng.normal(size=(size, dimensions)))
    held = SmallRows(size + 5, dimensions)
    held.put(0, vectors)
    rows = np.arange(0, size, 2)
    for wanted in rng.choice(rows, 10):
        query = unit(vectors[wanted] + unit(rng.normal(size=dimensions)))
        places, cosines = held.nearest(rows, query, 10)
        assert rows[places[cosines.argmax()]] == wanted
        assert cosines == pytest.approx(vectors[rows[places]] @ query, abs=0.005)
    assert len(places) == (len(rows) if len(rows) <= held_rows.SCANNED_IN_FULL else held_rows.SHORTLIST)


def test_excerpts_keep_their_scores_when_the_index_outgrows_its_room(open_agent, file_of, monkeypatch):
    monkeypatch.setattr(numpy_index, "SPARE_ROWS", 1)
    agent = open_agent()
    for fruit in ("quince", "plum", "pear", "medlar", "fig"):
        agent.import_paths(file_of({"text": f"The {fruit} is ripe."}), as_owner=True)
        grown = {hit.text: hit.score for hit in agent.excerpts("Which quince is ripe?")}
    assert len(grown) == 5
    assert grown == {hit.text: hit.score for hit in open_agent().excerpts("Which quince is ripe?")}
