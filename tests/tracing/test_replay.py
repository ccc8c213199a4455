from dataclasses import replace

import pytest

from stand_ins.samples import TOPICS, answered, own_post, teaching, teachings
from stand_ins.scripted_ollama import Http, lessons, marked_lessons, prompt_of
from stand_ins.snapshots import files_in
from stillhouse import StillhouseError
from stillhouse.distill import screening
from stillhouse.pipelines import PIPELINES


@pytest.fixture
def run_id(shared_calls, learn, ollama):
    """A run with a split, a repair, noise and a revision."""
    ollama.replies = [Http(400, {"error": "input exceeds the context length"}), {"lessons": None}]
    ollama.relate = lambda earlier, later: "refines"
    revised = [
        own_post(f"Lesson: Oil the gate hinges{how}.", day=day) for day, how in ((1, " yearly"), (2, " twice yearly"))
    ]
    report = learn(*teachings(4), *revised, answered("Hello everyone! Great post, thanks, totally agree!", minute=9))
    assert report.counts.keys() >= {"splits", "repairs", "noise.gated", "evolution.closed"}
    return report.run_id


def test_a_run_replays_with_no_server_after_later_runs_and_edits(
    run_id, learn, agent, home, cli, monkeypatch, dead_url
):
    learn(teaching(TOPICS[6], day=3))
    agent.revoke("author1", apply=True)
    (home / "prompts/distill.md").write_text("Quite different.")
    (home / "views/noise.md").write_text("Chisels.")
    (home / "stillhouse.toml").write_text("[distill]\nbatch_episodes = 1")
    monkeypatch.setenv("OLLAMA_BASE_URL", dead_url)
    before = files_in(home)
    result = cli("replay", run_id, "--json")
    assert (result.exit_code, result.json["identical"], result.json["results"] > 5) == (0, True, True)
    assert files_in(home) == before
    assert run_id in cli("runs").stdout


def test_a_replay_notices_a_pipeline_that_behaves_differently(run_id, cli, monkeypatch):
    monkeypatch.setattr(screening, "FEWEST_WORDS", 9)
    result = cli("replay", run_id, "--json")
    assert (result.exit_code, result.json["identical"]) == (1, False)


def test_a_live_replay_shows_what_todays_prompt_changes(run_id, agent, home, ollama):
    assert agent.replay(run_id, live=True).identical
    (home / "prompts/distill.md").write_text("Be terse.")
    ollama.script = lambda r: (
        lessons(TOPICS[7]) if "Be terse" in prompt_of(r) and "Oil" in prompt_of(r) else marked_lessons(r)
    )
    ollama.relate = lambda earlier, later: "unrelated"
    before = files_in(home)
    result = agent.replay(run_id, live=True)
    assert (result.identical, result.only_now[0], result.only_then[0]) == (
        False,
        TOPICS[7],
        "Oil the gate hinges yearly.",
    )
    assert (" refines " in result.only_then[-1], " unrelated " in result.only_now[-1]) == (True, True)
    assert files_in(home) == before


def test_the_committed_part_of_a_broken_run_replays(learn, agent, ollama):
    ollama.replies = [marked_lessons, *[Http(503, {"error": "down"})] * 3]
    with pytest.raises(StillhouseError):
        learn(*teachings(1), own_post("Mine."))
    assert agent.replay(agent.runs()[0].id).identical


def test_journals_expire_while_snapshots_share_their_content(run_id, learn, agent, clock):
    database = agent._workspace.database
    clock.advance(days=91)
    later = learn(teaching(TOPICS[6], day=3)).run_id
    with pytest.raises(StillhouseError, match="journal_days"):
        agent.replay(run_id)
    assert agent.replay(later).identical
    assert database.column("SELECT DISTINCT run FROM journal") == [later]
    assert len(database.column("SELECT DISTINCT content FROM snapshots WHERE name = 'prompts'")) == 1


def test_replay_says_why_it_cannot(run_id, agent, home, monkeypatch):
    next(home.glob("state/episodes/*")).write_text("")
    with pytest.raises(StillhouseError, match="missing or altered"):
        agent.replay(run_id)
    monkeypatch.setitem(PIPELINES, "distill", replace(PIPELINES["distill"], version=99))
    with pytest.raises(StillhouseError, match=r"version \d+ of its pipeline"):
        agent.replay(run_id)
