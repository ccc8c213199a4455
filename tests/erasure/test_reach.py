"""How far an erasure goes: to whatever came from the source and repeats it, and no further."""

import json
import tarfile

import pytest

from stand_ins.samples import TOPICS, teaching
from stand_ins.traces import traces
from stillhouse import Agent
from stillhouse.backup import repair
from stillhouse.contemplation import contemplating
from stillhouse.errors import BadInput, NotFound
from stillhouse.memory import Reader
from stillhouse.store.home import Home
from tests.released.store_home import HOMES

NOTE = "The gate code for the boatyard is quokka4471."


def answer(agent, ollama, question, text):
    ollama.replies = [{"answer": text}]
    return agent.ask(question)


def test_an_answer_that_quotes_a_note_goes_after_a_repair(agent, ollama, tmp_path, repaired, home):
    (tmp_path / "numbat").mkdir()
    (tmp_path / "numbat/gate.md").write_text(NOTE)
    agent.import_paths(tmp_path / "numbat", as_owner=True)
    answer(agent, ollama, "What is the gate code for the boatyard?", "It is quokka4471.")
    mended = repaired()
    [listed] = mended.imports()
    assert len(mended.erase(listed.id, apply=True).answers) == 1
    assert traces(home, "quokka", "gate.md", "numbat") == []
    assert mended.imports() == []


def test_so_does_one_in_a_log_that_never_said_what_it_drew_on(home, ollama, clock):
    with tarfile.open(HOMES / "format-7.tar.xz") as archive:
        archive.extractall(home.parent, filter="data")
    (home / "state/stillhouse.db").unlink()
    repair(Home.locate(home, {}), None, clock())
    with Agent.open(clock=clock) as agent:
        memory = agent._workspace.memory
        [old, *_] = [logged.episode for logged in memory.episodes.all() if logged.episode.kind == "answer"]
        note = agent.remember(NOTE)
        for name, text in (("a", "It is quokka4471."), ("b", "The tide is out.")):
            passages = (old.passages[0], old.passages[1].model_copy(update={"text": text}))
            memory.record(
                [old.model_copy(update={"passages": passages, "details": {"answer": f"ans-{name * 16}"}})], clock()
            )
        assert agent.erase(note.id, apply=True).answers == [f"ans-{'a' * 16}"]
    assert traces(home, "quokka") == []


def test_at_a_remove_only_what_repeats_it_goes(agent, ollama, clock, home):
    note = agent.remember(NOTE)
    first = answer(agent, ollama, "What is the gate code for the boatyard?", "It is quokka4471.")
    agent.feedback(first.id, good=True)
    agent.retract(note.id)
    repeats = answer(agent, ollama, "What is the gate code for the boatyard?", "Still quokka4471.")
    agent.feedback(repeats.id, good=True)
    clock.advance(days=2)
    again, other = (
        answer(agent, ollama, "What is the gate code for the boatyard?", text)
        for text in ("quokka4471", "Ask the yard.")
    )
    assert not {note.id, *repeats.cases} & {*again.recalled, *again.cases, *other.recalled, *other.cases}
    assert other.cases
    assert set(agent.erase(note.id, apply=True).answers) == {first.id, repeats.id, again.id}
    assert traces(home, "quokka") == []


def test_what_only_shares_a_word_stays(agent, ollama):
    note = agent.remember(NOTE)
    agent.retract(note.id)
    stranger = answer(agent, ollama, "Name a place.", "A boatyard.")
    assert stranger.recalled == []
    assert agent.erase(note.id).answers == []


def test_an_answers_id_takes_the_question_also_once_the_answer_has_gone(agent, ollama, home):
    note = agent.remember(NOTE)
    asked = answer(agent, ollama, "Does my numbat know the gate code for the boatyard?", "No.")
    assert agent.erase(note.id, apply=True).answers == [asked.id]
    agent.erase(asked.id, apply=True)
    assert traces(home, "numbat") == []
    with pytest.raises(BadInput, match="erased already"):
        agent.erase(asked.id)


def test_a_conversations_id_takes_every_turn(agent, home):
    talk = agent.ask("My numbat is ill.").conversation
    agent.ask("So is my quokka.", conversation=talk)
    agent.erase(talk, apply=True)
    assert traces(home, "numbat", "quokka") == []


def test_the_reason_for_a_rejection_leaves_the_audit_log(agent, proposal, home, repaired):
    agent.reject(proposal.id, "Not while the quokka is ill.")
    agent._workspace.gate.reopen(proposal.id, agent._workspace.clock())
    agent.reject(proposal.id, "Nor the numbat.")
    assert agent.erase(proposal.id, apply=True).episodes == []
    assert traces(home, "numbat", "quokka") == []
    assert agent.verify().problems == []


@pytest.mark.parametrize("is_by_author", [False, True])
def test_a_thought_that_still_waits_can_be_erased(agent, home, is_by_author):
    sent = contemplating.send_thought(agent._workspace, Reader.ASSISTANT, "general", "The quokka is ill.", 5)
    erasure = agent.erase(author="assistant", apply=True) if is_by_author else agent.erase(sent.id, apply=True)
    assert erasure.working_notes == [sent.id]
    assert traces(home, "quokka") == []


def test_a_torn_line_that_was_set_aside_goes(agent, open_agent, home):
    note = agent.remember(NOTE)
    [log] = home.glob("state/episodes/*.jsonl")
    log.write_text(log.read_text() + json.dumps({"format": 3, "payload": "It is quokka4471"})[:-2])
    open_agent().erase(note.id, apply=True)
    assert traces(home, "quokka") == []


@pytest.mark.parametrize("name", ["nothing", "", "identity.md", "rev-9", *(f"{k}-{'0' * 16}" for k in ("ans", "req"))])
def test_a_name_that_stands_for_nothing_is_refused(agent, learn, name):
    learn(teaching(TOPICS[0], "wren"))
    with pytest.raises(NotFound):
        agent.erase(name, apply=True)


def test_other_talks_of_the_same_day_keep_their_cases(agent, ollama, clock):
    told = answer(agent, ollama, "My alarm code is 5502.", "Noted.")
    agent.feedback(told.id, good=True)
    clock.advance(hours=1)
    other = answer(agent, ollama, "How do I make leek soup?", "Boil water.")
    agent.feedback(other.id, good=False, better="Sweat leeks in butter.")
    assert len(agent.erase(told.id, apply=True).cases) == 1
    assert [case.question for case in agent.cases()] == ["How do I make leek soup?"]


def test_a_fork_loses_the_revisions_of_its_original_too(agent, cli, home, tmp_path):
    [path] = agent.instruct("Never mention quokka4471.").paths
    (home / path).write_text("Never ever mention quokka4471.")
    agent.instruct("Be brief.")
    cli("fork", tmp_path / "lab")
    with Agent.open(tmp_path / "lab") as fork:
        fork.erase(path, apply=True)
        assert fork.verify().problems == []
    assert not traces(tmp_path / "lab", "quokka4471")
