"""Real worker processes and a real Redis, with a stand-in for the model."""

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from redis import Redis
from rq import Callback, Queue
from rq.results import Result
from rq.serializers import JSONSerializer
from rq.webhook import Webhook

from stand_ins import redis_workers
from stand_ins.api_server import until
from stand_ins.pickers import Picker
from stand_ins.samples import teachings, theme
from stand_ins.scripted_ollama import CHAT_MODEL, Http, ScriptedOllama, default_script, prompt_of
from stillhouse import Agent, StillhouseError
from stillhouse.opening import open_workspace
from stillhouse.runs.admission import Priority
from stillhouse.runs.steps import Transcript
from stillhouse.store.home import Home
from stillhouse.workspace import Shared
from stillhouse_worker import dispatcher
from stillhouse_worker.queue import Presence, announce, present, queue_for

pytestmark = pytest.mark.stack


@pytest.fixture
def ollama(ollama_stand_in):
    """The home's own model server, which only embeds here."""
    return ollama_stand_in


@pytest.fixture
def redis_url():
    with redis_workers.redis_server() as url:
        yield url


@pytest.fixture
def redis(redis_url):
    with Redis.from_url(redis_url.replace("stillhouse:for-this-test", "admin:admin")) as connection:
        yield connection


@pytest.fixture
def start_worker(redis_url, redis):
    """Each has a model server of its own."""
    with ExitStack() as stack:

        def start(script=default_script, digest="chat-1"):
            server, known = stack.enter_context(closing(ScriptedOllama())), set(present(redis))
            server.script, server.digests[CHAT_MODEL] = script, digest
            server.process = stack.enter_context(redis_workers.worker(redis_url, server.url))
            until(lambda: any(presence.digests for name, presence in present(redis).items() if name not in known))
            return server

        yield start


@pytest.fixture
def shared(redis_url):
    with closing(dispatcher.RedisWorkers(redis_url)) as workers:
        yield Shared(workers)


@pytest.fixture
def through_workers(open_agent, file_of, home, clock, notices, shared):
    open_agent("[distill]\nbatch_episodes = 1").import_paths(file_of(*teachings(6)))

    def call(action=Agent.distill):
        with Agent(open_workspace(Home.locate(home, {}), os.environ, notices.append, clock, shared)) as agent:
            return action(agent)

    return call


def held_once():
    held, go = threading.Event(), threading.Event()

    def script(request):
        if not held.is_set():
            held.set()
            go.wait(90)
        return default_script(request)

    return script, held, go


def test_workers_read_the_notes_for_a_list(through_workers, start_worker, tell, ollama):
    tell({f"calls/{n}.md": f"Flat {n} has {'a leak' if n % 10 == 0 else 'mice'}." for n in range(40)})
    servers = [start_worker(Picker("leak")), start_worker(Picker("leak"))]
    answer = through_workers(lambda agent: agent.ask("List all the leaks in the calls folder."))
    assert answer.answer.startswith("4 notes match.")
    assert (ollama.chats, all(server.chats for server in servers)) == ([], True)


def test_workers_share_a_run_and_give_the_embedded_results(
    through_workers, start_worker, ollama, home, tmp_path, clock, redis
):
    with Agent.open(shutil.copytree(home, tmp_path / "copy"), clock=clock) as embedded:
        embedded.distill()
        expected, calls = embedded.search("chisels"), len(ollama.chats)
    servers = [start_worker(), start_worker()]
    report = through_workers()
    assert through_workers(lambda agent: agent.search("chisels")) == expected
    assert (len(ollama.chats), all(server.chats for server in servers)) == (calls, True)
    assert (report.counts["steps.by_workers"], report.prompt_tokens, redis.keys("rq:job:*")) == (6, 600, [])
    assert through_workers(lambda agent: agent.replay(report.run_id)).identical
    assert through_workers(Agent.status).deployment.workers == 2


def test_growth_steps_go_to_the_workers_too(through_workers, start_worker, notes):
    notes(*theme())
    server = start_worker()
    assert len(through_workers(lambda agent: agent.grow("insight")).proposals) == len(server.chats) == 1


def test_a_killed_workers_step_is_taken_up(through_workers, start_worker):
    script, held, go = held_once()
    doomed, _ = start_worker(script), start_worker()
    with ThreadPoolExecutor() as pool:
        report = pool.submit(through_workers)
        assert held.wait(60)
        doomed.process.kill()
        go.set()
    assert (report.result().patterns_added, report.result().counts["steps.failed_tries"]) == (6, 1)


def test_a_wiped_redis_loses_nothing(through_workers, start_worker, redis):
    script, held, go = held_once()
    start_worker(script)
    with ThreadPoolExecutor() as pool:
        report = pool.submit(through_workers)
        assert held.wait(60)
        redis.flushall()
        go.set()
    assert (report.result().patterns_added, report.result().failures) == (6, {})


def test_a_step_that_keeps_failing_is_set_aside_and_the_rest_commits(through_workers, start_worker):
    start_worker(lambda r: Http(307, {}) if "pastry" in prompt_of(r) else default_script(r))
    report = through_workers()
    [reason] = report.failures
    assert (report.patterns_added, "set aside after 3 tries" in reason, "redirect" in reason) == (5, True, True)
    assert through_workers(Agent.status).undistilled == 1


def test_a_run_says_when_it_has_no_worker_or_none_with_its_model(through_workers, start_worker, monkeypatch, notices):
    monkeypatch.setattr(dispatcher, "SAY_AFTER_SECONDS", 0)
    monkeypatch.setattr(dispatcher, "GIVE_UP_SECONDS", 0.3)
    with pytest.raises(StillhouseError, match="No worker is connected"):
        through_workers()
    assert notices[0].startswith("Waiting. No worker")
    stranger = start_worker(digest="other-weights")
    with pytest.raises(StillhouseError, match="No worker has the home's model"):
        through_workers()
    start_worker()
    assert (through_workers().patterns_added, stranger.chats) == (6, [])


@pytest.mark.parametrize(
    ("returned", "cause"),
    [
        (Transcript(model_digest="other-weights").model_dump_json(), "another digest"),
        ({"lessons": ["Trust me."]}, "not a transcript"),
        (Transcript(model_digest="chat-1").model_dump_json(), "asked the model something else"),
    ],
)
def test_what_comes_back_is_validated(through_workers, redis, returned, cause):
    queue = queue_for("chat-1", redis)
    announce(redis, "liar", Presence(digests=["chat-1"]))
    with ThreadPoolExecutor() as pool:
        report = pool.submit(through_workers)
        while not report.done():
            if popped := redis.blpop(queue.key, 0.1):
                job = queue.fetch_job(popped[1].decode())
                Result.create(job, Result.Type.SUCCESSFUL, 60, return_value=returned)
                job.set_status("finished")
    assert (report.result().patterns_added, [cause in reason for reason in report.result().failures]) == (0, [True])


def test_steps_are_held_back_while_someone_waits(through_workers, start_worker, shared, agent):
    server = start_worker()
    with ThreadPoolExecutor() as pool:
        with shared.admission.turn(Priority.CHAT):
            report = pool.submit(through_workers)
            until(lambda: agent.status().counts.get("noise.scored"))
            assert not threading.Event().wait(0.5) and server.chats == []
        assert (report.result().patterns_added, report.result().counts["steps.held_back"]) == (6, 1)


def test_a_foreign_function_callback_or_webhook_is_refused(through_workers, start_worker, redis, tmp_path):
    server, target = start_worker(), tmp_path / "made"
    plain = Queue(queue_for("chat-1", redis).name, connection=redis, serializer=JSONSerializer)
    pickling = Queue(plain.name, connection=redis)
    jobs = [
        plain.enqueue_call(
            "os.mkdir",
            args=(str(target),),
            on_failure=Callback("os._exit"),
            webhooks=[Webhook(f"{server.url}/hook", "failed")],
        ),
        plain.enqueue_call("stillhouse.distill.reading.read", args=("{}", 1)),
        pickling.enqueue_call("os.mkdir", args=(str(target),)),
    ]
    until(lambda: all(job.get_status() == "failed" for job in jobs))
    assert all("not a step" in job.latest_result().exc_string for job in jobs[:2])
    assert "callback" not in jobs[0].latest_result().exc_string.lower()
    assert (target.exists(), "/hook" in dict(server.requests)) == (False, False)
    assert through_workers().patterns_added == 6


def test_a_wrong_password_is_named(cli, agent, file_of, redis_url, monkeypatch):
    agent.import_paths(file_of(*teachings(1)))
    monkeypatch.setenv("REDIS_URL", redis_url.replace("for-this-test", "wrong"))
    result = cli("distill")
    assert (result.exit_code, "refused the password" in result.stderr) == (1, True)
