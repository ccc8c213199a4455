"""Background runs and the schedule."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest

from stand_ins.api_server import client_of, ended, run, until
from stand_ins.samples import teachings
from stand_ins.scripted_ollama import Http, default_script, fields_of
from stillhouse import StillhouseError
from stillhouse.hosting import runner
from stillhouse.hosting.runner import Runner
from stillhouse.store.access import live_server

ONE_A_CALL = "[distill]\nbatch_episodes = 1\n"


class HeldModel:
    """Answers the first distill call, and holds the second until it is let go."""

    def __init__(self):
        self.calls, self.held, self.go = 0, threading.Event(), threading.Event()

    def __call__(self, request):
        if "lessons" in fields_of(request):
            self.calls += 1
            if self.calls == 2:
                self.held.set()
                self.go.wait(60)
        return default_script(request)


@pytest.fixture
def held(ollama, agent, write, file_of):
    write("stillhouse.toml", ONE_A_CALL)
    agent.import_paths(file_of(*teachings(4)))
    ollama.script = model = HeldModel()
    yield model
    model.go.set()


@pytest.fixture
def wake(host, agent, monkeypatch):
    """Does what the server's thread does each time it looks, and gives the number of cycles so far."""
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    time.tzset()

    def look():
        with host.holding():
            Runner(host).work()
        return [listed.kind for listed in agent.runs()].count("cycle")

    yield look
    monkeypatch.undo()
    time.tzset()


def test_a_run_shows_its_progress_leaves_the_gate_open_and_can_be_cancelled(proposal, held, api):
    first = api.post("/runs", json={"kind": "distill"}).json()["id"]
    assert held.held.wait(60)
    assert api.get(f"/runs/{first}").json()["progress"] == {"stage": "Reading episodes", "done": 1, "total": 4}
    queued = [api.post("/runs", json={"kind": "insight"}).json()["id"] for _ in range(2)]
    assert queued[0] == queued[1]
    assert api.post(f"/runs/{queued[0]}/cancel").json()["status"] == "cancelled"
    assert api.post(f"/proposals/{proposal.id}/approve").is_success
    assert api.post("/notes", json={"text": "Stored meanwhile."}).is_success
    assert api.post(f"/runs/{first}/cancel").json()["status"] == "cancelling"
    assert (ended(api, first)["status"], api.get("/status").json()["undistilled"]) == ("cancelled", 3)
    held.go.set()
    assert api.post(f"/runs/{first}/cancel").status_code == 409
    assert (run(api, "distill")["result"]["episodes"], held.calls) == (3, 5)


def test_a_killed_server_resumes_its_run_when_it_starts_again(held, serve, cli, host):
    command = [Path(sys.executable).with_name("stillhouse"), "serve", "--port", "0"]
    with subprocess.Popen(command, env=os.environ, stdout=subprocess.DEVNULL) as server:
        try:
            address = until(lambda: live_server(host.home))
            with client_of(address.url, cli("token").stdout.strip()) as api:
                run_id = api.post("/runs", json={"kind": "distill"}).json()["id"]
            assert held.held.wait(60)
        finally:
            server.send_signal(signal.SIGKILL)
    assert cli("status", "--json").json["undistilled"] == 3  # The address that it left behind is not used.
    with serve() as api:
        done = ended(api, run_id)
    assert (done["status"], done["result"]["resumed"], done["result"]["calls_reused"]) == ("finished", run_id, 1)


def test_the_cycle_runs_each_local_night_and_once_after_a_long_sleep(wake, clock, agent, file_of):
    agent.import_paths(file_of(*teachings(1)))
    assert wake() == 0
    clock.now = datetime(2026, 3, 20, 17, 59, tzinfo=UTC)
    assert wake() == 0
    clock.advance(minutes=2)
    assert (wake(), wake(), agent.status().patterns) == (1, 1, 1)
    clock.advance(days=5, hours=7)
    assert (wake(), wake()) == (2, 2)


def test_the_schedule_can_be_switched_off(wake, clock, write):
    write("stillhouse.toml", "[schedule]\nenabled = false")
    wake()
    clock.advance(days=2)
    assert wake() == 0


def test_a_night_without_the_model_is_shown_and_made_up(wake, clock, agent, file_of, ollama, cli):
    agent.import_paths(file_of(*teachings(1)))
    wake()
    clock.advance(days=1)
    ollama.script = Http(503, {"error": "still starting"})
    assert (wake(), wake()) == (1, 1)
    assert "still starting" in cli("runs").stdout
    ollama.script = default_script
    clock.advance(hours=1)
    assert (wake(), agent.status().undistilled) == (2, 0)


def test_a_run_that_broke_on_the_command_line_is_resumed(wake, agent, file_of, ollama):
    agent.import_paths(file_of(*teachings(1)))
    ollama.replies = [Http(503, {"error": "busy"})] * 3
    with pytest.raises(StillhouseError, match="busy"):
        agent.distill()
    wake()
    assert (agent.status().undistilled, agent.status().counts["schedule.resumed"]) == (0, 1)


def test_a_cycle_can_be_cancelled_through_the_run_that_it_is_on(held, api):
    cycle = api.post("/runs", json={"kind": "cycle"}).json()["id"]
    assert held.held.wait(60)
    [inner] = [listed for listed in api.get("/runs").json() if listed["kind"] == "distill"]
    assert (inner["status"], api.post(f"/runs/{inner['id']}/cancel").status_code) == ("running", 200)
    held.go.set()
    assert [ended(api, run_id)["status"] for run_id in (cycle, inner["id"])] == ["cancelled"] * 2


def test_a_run_waits_out_a_restart_of_the_model_server(held, ollama, api, monkeypatch):
    monkeypatch.setattr(runner, "PATIENCE_SECONDS", 60)
    monkeypatch.setattr(runner, "RETRY_SECONDS", 0)
    held.go.set()
    ollama.replies = [default_script, *[Http(503, {"error": "restarting"})] * 7]
    done = run(api, "distill")
    assert (done["status"], done["counts"]["patterns_added"], "restarting" in done["notices"][0]) == (
        "finished",
        4,
        True,
    )


def test_chat_goes_ahead_of_the_next_background_step(held, ollama, api, host):
    answering, answer = threading.Event(), threading.Event()
    run_id = api.post("/runs", json={"kind": "distill"}).json()["id"]
    assert held.held.wait(60)
    ollama.replies = [lambda _: answering.set() or (answer.wait(60) and {"answer": "Here."})]
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(api.post, "/ask", json={"text": "Hello"})
        assert answering.wait(60)
        held.go.set()
        time.sleep(0.2)  # Long enough for a step that was not held back to show itself.
        assert held.calls == 2
        answer.set()
        assert asked.result().is_success
    assert (ended(api, run_id)["result"]["episodes"], held.calls) == (4, 5)
