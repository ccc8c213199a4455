import json

import numpy as np
import pytest

from stand_ins.samples import TOPICS, answered, teaching, teachings
from stand_ins.scripted_ollama import prompt_of
from stillhouse import StillhouseError

SEVEN = ["communication", "constitutional", "noise", "reasoning", "self_reflection", "social", "technical"]
SPAM = "Hello! Mint free tokens now, airdrop! Follow me and upvote, link in bio! Great post, thanks everyone!"
BAKING = "Baking\n\n- Cold butter for pastry.\n- Flakier pastry from soft butter."


def in_view(agent, view):
    return [hit.text for hit in agent.search("anything", view=view)]


def noise_events(home):
    lines = (home / "state/noise/noise-2026-03-20.jsonl").read_text().splitlines()
    return [json.loads(line)["event"] for line in lines]


def test_a_home_has_seven_views(cli, agent, home):
    assert [view["name"] for view in cli("views", "--json").json] == SEVEN
    assert sorted(path.stem for path in (home / "views").iterdir()) == SEVEN


def test_editing_a_seed_reclassifies_at_once_with_no_chat_call(learn, agent, home, ollama, cli):
    learn(*teachings(8))
    ollama.requests.clear()
    (home / "views/technical.md").write_text("---\nstrictness: 4\n---\n" + BAKING)
    assert in_view(agent, "technical") == [TOPICS[1]]
    [report] = [view for view in agent.views() if view.name == "technical"]
    assert report.pass_rate == 1 / 8
    assert report.spread["median"] < report.threshold < report.spread["max"]
    assert "12%" in cli("views").stdout
    (home / "views/technical.md").write_text("---\r\nstrictness: 4\r\n---\r\nSharp chisels slip less.", "utf-16")
    assert (in_view(agent, "Technical"), ollama.chats) == ([TOPICS[0]], [])


def test_a_view_can_draw_on_the_constitution(learn, agent, home):
    learn(*teachings(8))
    (home / "views/mine.md").write_text("---\ndraws_on: constitution\nstrictness: 4\n---\n")
    assert in_view(agent, "mine") == []
    (home / "constitution/1-mindfulness.md").write_text(BAKING)
    assert in_view(agent, "mine") == [TOPICS[1]]


def test_thresholds_follow_an_embedder_that_finds_everything_alike(learn, agent, home, ollama):
    learn(*teachings(8))
    (home / "views/baking.md").write_text("---\nstrictness: 4\n---\n" + BAKING)
    embed = ollama.embed
    ollama.embed = lambda text: (np.array(embed(text)) + 1.5 * np.array(embed("common"))).tolist()
    agent.reindex()
    assert in_view(agent, "baking") == [TOPICS[1]]


@pytest.mark.parametrize(
    ("seed", "message"),
    [("---\nthreshold: 0.5\n---\nx", "threshold.*`strictness`"), ("---\n[\n---\nx", "YAML"), ("# Title", "empty")],
)
def test_a_bad_seed_is_named(agent, home, seed, message):
    (home / "views/social.md").write_text(seed)
    with pytest.raises(StillhouseError, match=f"social.md.*{message}"):
        agent.views()


def test_noise_costs_no_chat_call_and_comes_back_when_its_seed_moves(learn, agent, home, ollama):
    report = learn(answered(f"{SPAM}\nLesson: Giveaways attract many bots."), teaching(TOPICS[0], minute=1))
    assert (report.episodes, report.counts["noise.gated"], noise_events(home)) == (1, 1, ["gated"])
    assert (agent.status().noise, agent.status().undistilled) == (1, 0)
    assert "airdrop" not in prompt_of(ollama.chats[0])
    assert agent.distill().run_id is None

    (home / "views/noise.md").write_text("---\nstrictness: 4\n---\nUnsubscribe from this newsletter.")
    report = agent.distill()
    assert (report.counts["noise.readmitted"], noise_events(home), agent.noise()) == (1, ["gated", "readmitted"], [])
    assert agent.search("giveaways")[0].text == "Giveaways attract many bots."


def test_noise_comes_back_when_another_view_claims_it(learn, agent, home):
    learn(answered(SPAM))
    (home / "views/social.md").write_text(BAKING)
    assert (agent.distill().episodes, len(agent.noise())) == (0, 1)
    (home / "views/scams.md").write_text(SPAM)
    assert agent.distill().episodes == 1


def test_the_owner_can_admit_an_episode_or_switch_the_gate_off(learn, agent, open_agent, cli):
    learn(answered(SPAM), answered(SPAM, minute=1))
    cli("noise", "--admit", cli("noise", "--json").json[0]["id"])
    assert agent.distill().episodes == 1
    assert open_agent("[distill]\nnoise_gate = false").distill().episodes == 1


def test_the_owners_words_are_never_noise(learn):
    assert learn({"text": SPAM}, as_owner=True).episodes == 1


def test_an_extreme_gated_share_draws_a_warning(learn, notices, cli):
    learn(*(answered(SPAM, minute=minute) for minute in range(9)), *teachings(2))
    assert "set aside 9 of 11" in notices[0]
    assert "set aside 9 of 11" in cli("doctor").stdout
