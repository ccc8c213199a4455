"""Every model call can be stopped, and waiting for one holds nothing else up."""

import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial

import pytest

from stand_ins.api_server import ended, until
from stand_ins.samples import teachings
from stand_ins.scripted_ollama import Hang, Http
from stillhouse import Agent
from stillhouse.backends import deadlines
from stillhouse.errors import ModelUnavailable
from stillhouse.health import doctor
from stillhouse.hosting import runner
from stillhouse.runs.driver import under_way
from stillhouse.search import searching
from stillhouse_api import lanes

PATIENCE = 60  # It only keeps a broken test from hanging.


@pytest.fixture
def hang(agent, ollama, file_of):
    """An episode waits to be distilled, and the next chat call is never answered."""
    agent.import_paths(file_of(*teachings(1)))
    ollama.replies = [Hang()]
    return ollama.replies[0]


def distilling(api, hang):
    run = api.post("/runs", json={"kind": "distill"}).json()["id"]
    assert hang.began.wait(PATIENCE)
    return run


@pytest.fixture
def terminal(hang):
    """`distill` in another process, within its first call."""
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A shell's background job would ignore it.
    command = [sys.executable, "-m", "stillhouse_cli", "distill"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=heed_ctrl_c) as process:
        try:
            assert hang.began.wait(PATIENCE)
            yield process
        finally:
            process.kill()


def asking(api):
    """An `ask` whose answer nobody reads."""
    connection = socket.create_connection((api.base_url.host, api.base_url.port))
    body = json.dumps({"text": "Is anyone there?"})
    head = f"Host: 127.0.0.1\r\nAuthorization: {api.headers['authorization']}\r\nContent-Length: {len(body)}"
    connection.sendall(f"POST /api/v1/ask HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
    return connection


def test_cancelling_a_run_ends_its_call(hang, api):
    run = distilling(api, hang)
    api.post(f"/runs/{run}/cancel").raise_for_status()
    assert hang.dropped.wait(PATIENCE)
    assert ended(api, run)["status"] == "cancelled"


def test_a_shutdown_ends_the_call_and_the_next_start_resumes_the_run(hang, serve):
    with serve() as api:
        run = distilling(api, hang)
    assert hang.dropped.wait(PATIENCE)
    with serve() as api:
        assert (ended(api, run)["status"], api.get("/status").json()["patterns"]) == ("finished", 1)


def test_a_shutdown_tells_a_caller_who_waits(hang, serve):
    with serve() as api:
        connection = asking(api)
        assert hang.began.wait(PATIENCE)
    with closing(connection):
        assert b"The server is stopping" in connection.makefile("rb").read()


def test_ctrl_c_ends_the_call(terminal, hang, agent):
    terminal.send_signal(signal.SIGINT)
    assert hang.dropped.wait(PATIENCE)
    assert terminal.wait(PATIENCE) != 0
    assert agent.distill().patterns_added == 1


def test_a_chat_interrupts_a_background_call_which_is_made_again(hang, api, ollama):
    run = distilling(api, hang)
    assert api.post("/ask", json={"text": "Hello?"}).json()["answer"] == "A scripted reply."
    assert hang.dropped.wait(PATIENCE)
    assert ended(api, run)["status"] == "finished"
    first, chat, again = ollama.chats
    assert first == again != chat


def test_the_owner_can_ask_approve_and_pause_while_another_terminal_distills(proposal, terminal, hang, agent, ollama):
    # As a real server, it answers only once the other call has gone.
    ollama.replies = [lambda _: hang.dropped.wait(PATIENCE) and {"answer": "A scripted reply."}]
    assert agent.pause().paused
    agent.approve(proposal.id)
    assert terminal.poll() is None
    assert agent.ask("Hello?").answer == "A scripted reply."
    assert (terminal.wait(PATIENCE), agent.status().undistilled, agent.verify().problems) == (0, 1, [])


def test_a_reply_that_drips_meets_the_deadline_and_is_not_tried_again(open_agent, ollama):
    ollama.replies = [dripping := Hang(drip=0.05)]
    with pytest.raises(ModelUnavailable, match="timed out after 2 seconds"):
        open_agent("[model]\ntimeout_seconds = 2").ask("Hello?")
    assert (dripping.dropped.wait(PATIENCE), len(ollama.chats)) == (True, 1)


def test_silence_ends_a_call_long_before_the_deadline(open_agent, ollama, monkeypatch):
    monkeypatch.setattr(deadlines, "LEAST_SILENCE_SECONDS", 2)
    monkeypatch.setattr(deadlines, "SILENT_SHARE", 0)
    monkeypatch.setattr(deadlines, "BYTES_READ_A_SECOND", 10**9)
    ollama.replies = [Hang()]
    with pytest.raises(ModelUnavailable, match="no word from the model"):
        open_agent().ask("Hello?")


@pytest.mark.parametrize(
    ("unread", "spoke", "is_given_up"), [(0, False, True), (4000, False, False), (4000, True, True)]
)
def test_a_model_gets_time_to_read_the_prompt_only_before_its_first_word(unread, spoke, is_given_up):
    silence = deadlines.Silence("A call", 900, unread, lambda _: None)
    if spoke:
        silence.end()
    silence._since -= 100
    with pytest.raises(ModelUnavailable) if is_given_up else ExitStack():
        silence.check()


def test_a_hung_model_shows_and_the_nightly_backup_is_made(hang, agent, visiting, cli, clock, home, monkeypatch):
    monkeypatch.setattr(deadlines, "TELL_AFTER_SECONDS", 0)
    monkeypatch.setattr(runner, "LOOK_SECONDS", 0.1)
    with visiting() as visitor:
        until(lambda: agent._workspace.database.fact("backup_night"))
        clock.advance(days=1)
        assert hang.began.wait(PATIENCE)
        until(lambda: "no word from the model" in cli("status").stdout)
        assert "no word from the model" in visitor.open("/activity").text
        clock.advance(days=1)
        until(lambda: list(home.glob(f"backups/nightly-{clock.now:%Y-%m-%d}*")))
        assert not hang.dropped.is_set()
        until(lambda: "/api/chat has had no word" in cli("status").stdout)  # With no delay, any look-up leaves a note.
        assert "/api/chat has had no word from the model" in cli("doctor").stdout


def test_doctor_gives_each_finding_as_it_ends_and_gives_up_on_a_hung_probe(hang, host, monkeypatch):
    monkeypatch.setattr(doctor, "PROBE_SECONDS", 2)
    findings = doctor.examine(host.home, os.environ, host.shared)
    assert (next(findings).subject, hang.began.is_set()) == ("home", False)
    [problem] = [finding for finding in findings if finding.level == "problem"]
    assert "did not answer within 2 seconds" in problem.message


def test_search_falls_back_to_keywords_when_the_embedder_hangs(agent, ollama, notices, monkeypatch):
    note = agent.remember("The spare key is under the blue flowerpot.")
    monkeypatch.setattr(searching, "EMBED_SECONDS", 0.3)
    ollama.refuse_embedding = lambda _: Hang()
    assert [hit.id for hit in agent.search("flowerpot")] == [note.id]
    assert "by keyword only" in notices[-1]


def test_waiting_asks_hold_no_thread_are_bounded_and_are_dropped_with_their_callers(hang, api, ollama, monkeypatch):
    monkeypatch.setattr(lanes, "MOST_WAITING", 60)
    connections = [asking(api)]
    assert hang.began.wait(PATIENCE)
    connections += [asking(api) for _ in range(59)]
    refused = api.post("/ask", json={"text": "One more?"})
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "30")
    assert api.post("/pause").json()["paused"]
    assert api.get("/status").is_success
    for connection in reversed(connections):
        connection.close()
    assert hang.dropped.wait(PATIENCE)
    until(lambda: api.post("/ask", json={"text": "And now?"}).is_success)
    assert len(ollama.chats) == 2


def test_asks_that_come_together_are_all_answered(api):
    with ThreadPoolExecutor(5) as pool:
        replies = pool.map(lambda number: api.post("/ask", json={"text": f"Question {number}?"}), range(5))
    assert [reply.status_code for reply in replies] == [200] * 5


def _lines(*parts):
    return Http(200, "".join(f"{json.dumps(part)}\n" for part in parts).encode())


def test_a_streamed_reply_is_joined(agent, ollama):
    parts = [{"message": {"content": text}} for text in ("Tw", "o parts.")]
    ollama.replies = [_lines(*parts, {"message": {}, "done": True, "done_reason": "stop", "eval_count": 7})]
    assert (agent.ask("Hello?").answer, agent.status().counts["reply_tokens"]) == ("Two parts.", 7)
    assert ollama.chats[0]["stream"] is True


def test_a_failure_within_a_stream_is_named(agent, ollama):
    ollama.replies = [_lines({"message": {"content": "{"}}, {"error": "llama-server process has terminated"})]
    with pytest.raises(ModelUnavailable, match="lack of memory"):
        agent.ask("Hello?")


def test_two_homes_in_one_process_each_have_their_own_work_under_way(agent, ollama, tmp_path):
    with Agent.open(Agent.init(tmp_path / "other")) as other:
        databases = [it._workspace.database for it in (agent, other)]
        seen = []
        ollama.script = lambda _: seen.extend(len(under_way(database)) for database in databases) or {"answer": "Yes."}
        agent.ask("Is anyone there?")
    assert seen == [1, 0]
