import json

import pytest

from stand_ins.samples import TOPICS, teaching, theme
from stand_ins.scripted_ollama import prompt_of, skill_reply
from stand_ins.traces import traces
from stillhouse import Agent
from stillhouse.contemplation import contemplating
from stillhouse.errors import Conflict
from stillhouse.memory import Reader
from stillhouse.memory.log import EpisodeLog
from stillhouse.store.database import Database

LESSON = "The quokka enclosure floods whenever the northern drain is blocked by leaves."


@pytest.fixture
def taught(agent, learn):
    learn(teaching(LESSON, "mallory"), teaching(TOPICS[1], "wren", minute=1))
    return agent.search("quokka")[0]


def test_no_trace_is_left_and_the_agent_no_longer_knows_it(taught, agent, home, ollama, prompt_for, file_of):
    ollama.replies = [{"answer": "Clear the drain by the quokka."}, {"answer": "As I said, quokka."}]
    first = agent.ask("Why does the enclosure flood?")
    agent.ask("Really?", conversation=first.conversation)
    agent.feedback(first.id, good=True, comment="Yes, the quokka one.")
    agent.distill()
    assert len(traces(home, "quokka")) > 4

    preview = agent.erase(*taught.episodes)
    assert (preview.applied, len(preview.answers), agent.why(taught.id).pattern.text) == (False, 2, LESSON)
    assert agent.erase(*taught.episodes, apply=True).model_copy(update={"applied": False}) == preview

    assert traces(home, "quokka", "mallory") == []
    assert (agent.verify().problems, agent.status().unembedded_patterns) == ([], 0)
    assert (agent.why(taught.id).pattern.state, agent.why(taught.episodes[0]).episode.erased) == ("erased", True)
    assert "quokka" not in prompt_for("Why does the enclosure flood?", conversation=first.conversation)
    assert agent.status().counts["erasures"] == 1
    with pytest.raises(Conflict, match="erased"):
        agent.vouch(taught.id)

    # The other author shared the call, and is read again. The erased episode is not taken in a second time.
    assert agent.import_paths(file_of(teaching(LESSON, "mallory"))).duplicates == 1
    agent.distill()
    assert TOPICS[1] in [hit.text for hit in agent.search(TOPICS[1])]
    assert traces(home, "quokka") == []


def test_what_did_not_come_from_it_stays(agent, learn, clock):
    learn(teaching(TOPICS[2], "wren"))
    earlier = agent.runs()[0].id
    clock.advance(days=2)
    learn({"text": LESSON, "author": "mallory"}, {"text": LESSON, "author": "tern"})
    erasure = agent.erase(author="Mallory", apply=True)
    assert (len(erasure.episodes), agent.why(erasure.same_words[0]).episode.authors) == (1, ("tern",))
    assert (agent.replay(earlier).identical, agent.search(TOPICS[2])[0].text) == (True, TOPICS[2])


def test_proposals_lose_it_and_a_file_that_does_not_repeat_it_is_only_named(agent, notes, ollama, home, visiting):
    drafted = []
    for texts, reply in (
        (
            theme("steep mountain bike trails", ("numbat", "balance", "daylight")),
            skill_reply("mind-brakes", "Lean back."),
        ),
        (theme("beginner code review comments", ("quokka", "praise", "tone")), skill_reply("quokka", "Hug a quokka.")),
    ):
        [first, *_] = notes(*texts)
        ollama.replies = [reply | {"reason": "Because of the numbat."}]
        drafted += [(agent.grow("insight").proposals[0].id, first.episodes[0])]
    agent.approve(drafted[0][0])

    erasure = agent.erase(*(episode for _, episode in drafted), apply=True)
    assert [dependent.path for dependent in erasure.dependents] == ["skills/mind-brakes/SKILL.md"]
    assert (traces(home, "quokka", "numbat"), agent.verify().problems) == ([], [])
    assert [agent.proposal(name).status for name, _ in drafted] == ["approved", "stale"]
    with visiting() as visitor:
        assert {page.status for page in visitor.crawl().values()} == {200}


def test_a_kept_insight_goes_with_its_note_in_that_home_alone(taught, agent, ollama, home, cli, tmp_path):
    workspace = agent._workspace
    contemplating.set_running(workspace, Reader.ASSISTANT, True)
    contemplating.send_thought(
        workspace, Reader.ASSISTANT, "general", "Why does the enclosure flood at the northern drain?", 5
    )
    ollama.replies = [{"notes": "A quokka.", "insight": "Leaves harm a quokka.", "title": "Quokka", "significance": 9}]
    contemplating.think_next(workspace)
    cli("restore", agent.backup(tmp_path).path, "--home", tmp_path / "copy")
    assert cli("erase", "--author", "mallory", "--yes", "--home", tmp_path / "copy").exit_code == 0
    assert traces(tmp_path / "copy", "quokka") == []
    assert any(name.startswith("insights/") for name in traces(home, "quokka"))
    assert len(agent.erase(author="mallory", apply=True).insights) == 1
    assert traces(home, "quokka") == []


def test_a_draft_is_never_sent_and_its_post_is_not_answered_again(life, voice, home, ollama):
    voice.queued = ["I would ask the keeper of the quokka about that, since drains need tending every autumn."]
    life.post(author="mallory", text=f"{LESSON} What should a careful keeper do about it?")
    life.session()
    [draft] = life.drafts("waiting")
    assert life.api.post("/erasures", json={"author": "mallory", "apply": True}).json()["answers"] == [draft["id"]]
    assert traces(home, "quokka", "mallory") == []
    assert life.api.post(f"/outbox/{draft['id']}/approve").status_code == 409
    ollama.requests.clear()
    life.session()
    assert (life.written, [chat for chat in ollama.chats if "quokka" in prompt_of(chat)]) == ([], [])


@pytest.mark.parametrize("breaking", [(EpisodeLog, "erase"), (Database, "compact"), (Database, "count")])
def test_an_erasure_that_was_cut_short_is_finished_by_the_next_command(taught, agent, cli, home, monkeypatch, breaking):
    def dies(*_):
        raise SystemExit

    agent.history()
    with monkeypatch.context() as patched, pytest.raises(SystemExit):
        patched.setattr(*breaking, dies)
        agent.erase(*taught.episodes, apply=True)
    assert "Finished an erasure" in cli("status").stderr
    assert (traces(home, "quokka"), agent.verify().ok) == ([], True)


def test_the_log_alone_keeps_it_erased(taught, agent, cli, home, tmp_path):
    agent.erase(*taught.episodes, apply=True)
    assert cli("fork", tmp_path / "fork", "--json").json["episodes"] == 1
    agent.close()
    (home / "state/stillhouse.db").unlink()
    assert cli("repair").exit_code == 0
    with Agent.open() as reopened:
        assert (reopened.verify().ok, reopened.status().episodes) == (True, 1)


def test_a_record_emptied_by_hand_is_no_tombstone(taught, agent, home):
    [log] = home.glob("state/episodes/*.jsonl")
    first, *rest = log.read_text().splitlines()
    log.write_text("\n".join([json.dumps(json.loads(first) | {"payload": {}}), *rest]) + "\n")
    assert "not by `erase`" in agent.verify().problems[0]


def test_the_command_previews_and_names_the_backups(taught, agent, cli):
    agent.backup()
    result = cli("erase", *taught.episodes)
    assert (taught.id in result.stdout, "backups hold it" in result.stdout, "preview" in result.stderr) == (True,) * 3
    assert cli("erase", *taught.episodes, "--yes").stderr.endswith("has replaced the backups that held it.\nErased.\n")
    assert "erased already" in cli("erase", *taught.episodes).stderr
    assert "was erased" in cli("why", taught.id).stdout
    assert "Name the episodes" in cli("erase").stderr


def test_a_transcripts_message_goes_with_the_copy_beside_its_answer(agent, file_of, home):
    chat = [{"role": "user", "content": "My quokka PIN is 4711"}, {"role": "assistant", "content": "Noted."}]
    agent.import_paths(file_of(*chat), as_owner=True)
    question, exchange = (logged.id for logged in agent._workspace.memory.episodes.all())
    assert agent.erase(exchange).same_words == [question]
    agent.erase(question, apply=True)
    assert traces(home, "quokka") == []
