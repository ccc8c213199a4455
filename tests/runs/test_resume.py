import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from stand_ins.samples import TOPICS, teaching, teachings
from stand_ins.scripted_ollama import Http, marked_lessons
from stillhouse import Agent, StillhouseError

COMMAND = Path(sys.executable).with_name("stillhouse")
SETTINGS = "[distill]\nbatch_episodes = 2\n[model]\nretries = 0"
GOING_DOWN = Http(503, {"error": "going down"})


def patterns_in(home):
    with Agent.open(home) as agent:
        assert agent.verify().ok
        return sorted((hit.id, hit.text, hit.episodes, hit.support) for hit in agent.search("anything", limit=99))


@pytest.mark.parametrize("moment", ["during a call", "between a call and its commit"])
def test_kill_9_then_distill_repeats_no_finished_call_and_learns_the_same(ollama, home, file_of, tmp_path, moment):
    Agent.init()
    (home / "stillhouse.toml").write_text(SETTINGS)
    with Agent.open() as agent:
        agent.import_paths(file_of(*teachings(8)))
    with Agent.open(shutil.copytree(home, tmp_path / "unbroken")) as unbroken:
        unbroken.distill()
    unbroken_calls, ollama.requests = ollama.chats, []

    def kill():
        process.kill()
        process.wait()

    if moment == "during a call":
        ollama.replies = [marked_lessons, marked_lessons, lambda _: kill()]
    else:
        ollama.refuse_embedding = lambda text: (
            text == f"search_document: {TOPICS[3]}" and kill()
        )  # Old imports go newest first.
    process = subprocess.Popen([COMMAND, "distill"], env=os.environ, stderr=subprocess.DEVNULL)
    assert process.wait() == -9
    ollama.requests.clear()
    with Agent.open() as agent:
        assert agent.status().undistilled == 4
        report = agent.distill()

    finished = 2 if moment == "during a call" else 3
    assert ollama.chats == unbroken_calls[finished:]
    assert (report.resumed, report.calls_reused, report.episodes) == (report.run_id, finished, 4)
    assert patterns_in(home) == patterns_in(tmp_path / "unbroken")
    assert len(patterns_in(home)) == 8


@pytest.fixture
def interrupted(open_agent, file_of, ollama):
    agent = open_agent(SETTINGS)
    agent.import_paths(file_of(*teachings(4)))
    ollama.replies = [marked_lessons, GOING_DOWN]
    with pytest.raises(StillhouseError, match="going down"):
        agent.distill()
    ollama.requests.clear()
    return agent


def test_a_command_resumes_its_run_and_then_takes_what_has_arrived_since(interrupted, file_of):
    interrupted.import_paths(file_of(teaching(TOPICS[7], day=2)))
    report = interrupted.distill()
    assert (report.episodes, report.model_calls, interrupted.status().patterns) == (3, 2, 5)
    assert report.resumed not in (None, report.run_id)


def test_changed_settings_take_effect_at_once_and_nothing_is_read_twice(interrupted, open_agent, ollama, notices):
    report = open_agent("[distill]\ntemperature = 0.9").distill()
    assert (report.resumed, report.episodes) == (None, 2)
    assert [call["options"]["temperature"] for call in ollama.chats] == [0.9, 0.9]
    assert "a new run takes the rest" in notices[0]
