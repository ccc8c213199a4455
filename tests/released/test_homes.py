"""A home that a release stored opens whole. The fixtures were made on the scripted model, and never change."""

import json
import tarfile

import pytest

from stillhouse import Agent, StillhouseError
from stillhouse.growth import LAYERS
from tests.released.store_home import HOMES

# The first format whose home has a run of each pipeline's present version.
REWORKED_IN = {"relevance": 5, "heartbeat": 10, "intents": 10}
REWORKED_IN |= dict.fromkeys(("ask", "contemplate", "dialogue", "distill", "evolve", "trial", "write", *LAYERS), 10)
# By format: episodes, patterns, undistilled episodes, revisions, runs and drafts.
HELD = {
    1: (6, 6, 3, 2, 7, 0),
    3: (7, 6, 4, 2, 8, 1),
    4: (7, 6, 4, 3, 10, 1),
    5: (7, 6, 4, 3, 10, 1),
    6: (7, 6, 4, 3, 10, 1),
    7: (7, 6, 4, 3, 10, 1),
    8: (7, 6, 4, 3, 10, 1),
    9: (7, 6, 4, 3, 10, 1),
}


@pytest.mark.parametrize("version", HELD)
def test_it_opens_verifies_replays_and_goes_on(version, home, ollama, clock):
    with tarfile.open(HOMES / f"format-{version}.tar.xz") as archive:
        archive.extractall(home.parent, filter="data")
    with Agent.open(clock=clock) as agent:
        status, listed = agent.status(), (agent.history(), agent.runs(), agent.outbox())
        assert (status.episodes, status.patterns, status.undistilled, *map(len, listed)) == HELD[version]
        assert agent.verify().ok
        assert any("chisels" in hit.text for hit in agent.excerpts("sharp chisels", raw=True))
        for run in agent.runs():
            if version < REWORKED_IN.get(run.kind, 0):
                with pytest.raises(StillhouseError, match=r"made by version \d of its pipeline"):
                    agent.replay(run.id)
            else:
                assert agent.replay(run.id).identical
        [rated] = agent.cases()
        answer = agent.ask("How do I review gently?")
        assert (answer.skills, answer.cases) == (["review-gently"], [rated.id])
        assert (home / "prompts/domain.md").exists()
        if version >= 4:
            assert [request.text for request in agent.requests()] == ["Which chisels do we have?"]
            assert (status.counts["episodes_erased"], agent.direction().goals[0].outcome) == (1, "waiting")


@pytest.mark.parametrize("loses_its_database", [False, True])
def test_a_releases_notes_become_documents_and_lose_nothing(home, ollama, clock, cli, loses_its_database):
    """Beside the home lie the zip and the letter that it imported, and its excerpts as that release showed them."""
    with tarfile.open(HOMES / "notes-7.tar.xz") as archive:
        archive.extractall(home.parent, filter="data")
    if loses_its_database:
        (home / "state/stillhouse.db").unlink()
        cli("repair")
    clock.advance(days=3)
    with Agent.open(clock=clock) as agent:
        assert [file.name for file in agent.files()] == ["code.md", "ferry.md", "mill/journal.md", "prices.md"]
        assert agent.changes(since=clock()) == []
        if not loses_its_database:
            for name, shown in json.loads((home.parent / "excerpts.json").read_text()).items():
                excerpt = agent._workspace.memory.excerpts.named(name)
                assert [excerpt.origin, excerpt.text] == shown if excerpt else shown[1] == "---\ntags: [mill]\n---"
            assert agent.document(agent.files()[2].id).properties == {"tags": "mill"}
            assert agent.status().unembedded_excerpts == 0
        agent.distill()
        ollama.requests.clear()
        again = agent.import_paths(home / "notes", home.parent / "old.zip", home.parent / "roof.eml", as_owner=True)
        assert (again.episodes, again.outdated) == (0, 0)
        assert agent.import_paths(home / "notes/secret.md", as_owner=True).episodes == 0
        with (home / "notes/mill/journal.md").open("a") as journal:
            journal.write("\nThe heron came back.\n")
        agent.import_paths(home / "notes", as_owner=True)
        assert ollama.embedded == ["search_document: mill/journal\nJournal\nDay 3\nThe heron came back."]
        assert [hit.text for hit in agent.search("wheel")] == ["The wheel is greased on the first Monday."]
        assert agent.verify().ok
