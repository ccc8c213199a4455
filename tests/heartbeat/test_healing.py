import pytest

from stand_ins.api_server import until
from stand_ins.scripted_ollama import Http
from stillhouse.heartbeat.audit_watch import watch_audit
from stillhouse.hosting import runner
from stillhouse.hosting.runner import Runner
from stillhouse.hosting.supervisor import Supervisor


def test_a_crashing_task_backs_off_is_diagnosed_and_recovers(host, agent, clock, will):
    supervisor, tried, start = Supervisor(host), [], clock()

    def crash():
        tried.append((clock() - start).seconds)
        raise KeyError("a bug")

    for _ in range(150):
        supervisor.attempt("upkeep", crash)
        assert bool(agent.requests()) == (len(tried) >= 5)
        clock.advance(seconds=5)
    assert tried == [0, 5, 25, 105, 425, 745]
    [report], [goal] = agent.requests(), agent.direction().goals
    assert (goal.kind, goal.tokens) == ("diagnosis", 0)
    assert all(part in report.text for part in ("upkeep has failed 5 times", "Tokens today"))

    will.wants = "nothing at all"
    agent.heartbeat()
    assert agent.direction().stressors[0].kind == "ill_health"
    clock.advance(hours=1)
    assert supervisor.attempt("upkeep", lambda: True)
    agent.heartbeat()
    assert [stressor.kind for stressor in agent.direction().stressors] == ["purposelessness"]


def test_the_servers_thread_outlives_a_crash(serve, monkeypatch, clock, agent):
    calls = []
    monkeypatch.setattr(runner, "LOOK_SECONDS", 0.01)
    monkeypatch.setattr(runner, "report_yesterday", lambda _: calls.append(1) or 1 / (len(calls) - 1))
    with serve():
        until(lambda: agent.status().counts.get("healing.failures"))
        clock.advance(seconds=5)
        until(lambda: agent.status().counts.get("healing.restarts"))
    assert len(calls) >= 2


@pytest.mark.parametrize(("enabled", "beats"), [("", 0), ("enabled = true", 3)])
def test_the_schedule_beats_only_when_switched_on(host, agent, write, will, clock, ollama, enabled, beats):
    write("stillhouse.toml", f"[heartbeat]\n{enabled}")
    will.wants = "nothing at all"
    for _ in range(7):
        Runner(host).work()
        clock.advance(minutes=10)
    assert (agent.status().counts.get("heartbeat.beats", 0), len(ollama.chats)) == (beats, min(beats, 1))


def test_a_model_that_stays_away_is_reported_once(host, agent, write, clock, ollama):
    write("stillhouse.toml", "[heartbeat]\nenabled = true")
    ollama.script, worker = Http(503, {"error": "loading"}), Runner(host)
    for _ in range(7):
        worker.work()
        clock.advance(minutes=10)
    [report] = agent.requests()
    assert "cannot serve" in report.text


def test_a_burst_in_the_audit_log_raises_one_notice(agent, write, clock):
    clock.now = agent.history()[0].at
    for number in range(35):
        write("identity.md", f"I am number {number}.")
        agent.history(limit=1)
        watch_audit(agent._workspace.database, agent._workspace.clock())
        assert len(agent.requests()) == (number >= 28)
    agent.answer_request(agent.requests()[0].id)
    watch_audit(agent._workspace.database, agent._workspace.clock())
    assert agent.requests() == []
