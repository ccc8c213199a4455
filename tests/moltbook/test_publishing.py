"""Sending at most once, the challenge, and the service's limits and faults."""

import subprocess
import sys
import threading
from datetime import timedelta
from itertools import count

import pytest

from stand_ins.adapter_harness import NAME
from stand_ins.api_server import ended, root, until
from stand_ins.moltbook import MoltbookStandIn
from stand_ins.scripted_ollama import Http, default_script, fields_of, prompt_of
from stillhouse.runs.admission import Admission, Priority
from stillhouse_moltbook import client

RIDDLE = "tHe LoBsTeR pOnDeRs TwElVe AnD fOuR, wHaT nOw?"
CREATING = r"/comments$|^/posts$"


def statuses(life):
    return [draft["status"] for draft in life.drafts()]


@pytest.fixture(params=["comment", "post"])
def kind(request, configure):
    if request.param == "post":
        configure("comments = 0", "posts = 99")
    return request.param


@pytest.mark.parametrize("era", ["current", "february"])
def test_a_text_counts_as_published_only_once_its_challenge_is_verified(life, kind, era):
    life.moltbook.era, draft, meanwhile = era, life.approved(kind), []
    life.moltbook.hook = lambda request, _: request.path == "/verify" and meanwhile.append(life.now(draft)["status"])
    life.turn()
    assert meanwhile == ["sending", "sending"]
    assert (life.now(draft)["status"], life.now(draft)["remote_id"]) == ("published", life.written[0].id)
    assert (life.written[0].status, life.status()["counts"]["challenges.parser.published"]) == ("verified", 1)


@pytest.mark.parametrize(
    "fault",
    [{"hang": 30}, {"drop": True}, {"status": 500}, {"status": 201, "body": b"<html>"}, {"status": 303}],
    ids=["time-out", "dropped", "500", "garbage", "redirect"],
)
@pytest.mark.parametrize(("trusted", "status"), [(True, "published"), (False, "unknown")])
def test_a_write_that_was_accepted_without_an_answer_is_looked_up(life, kind, monkeypatch, fault, trusted, status):
    life.moltbook.trusted, draft = trusted, life.approved(kind)
    if "hang" in fault:
        monkeypatch.setattr(client, "REPLY_SECONDS", 1)
        life.restart()
    life.moltbook.fault("POST", CREATING, after=True, **fault)
    for _ in range(3):
        life.turn(minutes=1)
    assert (life.now(draft)["status"], life.now(draft)["remote_id"]) == (status, life.written[0].id)
    assert len(life.sent(CREATING)) == 1


def test_what_looking_cannot_settle_ends_as_unknown_and_is_shown(life, cli):
    draft = life.approved()
    life.moltbook.fault("POST", CREATING, drop=True)
    life.turn()
    life.turn(seconds=30)
    assert statuses(life) == ["sending"]
    life.turn(minutes=2)
    life.turn(hours=1)
    assert (statuses(life), len(life.sent())) == (["unknown"], 1)
    assert "It is not known whether 1 action(s) arrived" in cli("status").stdout
    assert f"{draft['id']}  unknown" in cli("outbox").stdout


def test_a_vote_is_never_repeated_since_that_would_take_it_back(life, configure):
    configure("upvotes = 1")
    life.approved("upvote", worth=1)
    life.moltbook.fault("POST", "upvote", 500, after=True)
    for _ in range(3):
        life.turn(minutes=5)
    assert (len(life.moltbook.upvoted(NAME)), life.drafts(kind="upvote")[0]["status"]) == (1, "unknown")


def test_killing_the_adapter_at_each_point_never_gives_two_copies(life, kind):
    outcomes = {}
    for point in count():
        life.clock.advance(hours=2)
        draft, before = life.approved(kind), len(life.sent(CREATING))
        life.close()
        arguments = [root(life.api), life.token, life.moltbook.url.rpartition(":")[2], life.key, life.folder.path]
        command = [sys.executable, "-m", "stand_ins.killable_adapter", *arguments, life.clock().isoformat(), str(point)]
        died = subprocess.run(command, capture_output=True, text=True)
        assert died.returncode in (0, -9), died.stderr
        for _ in range(3):
            life.turn(minutes=1.5)
        copies = [item for item in life.written if item.content == draft["text"]]
        assert max(len(copies), len(life.sent(CREATING)) - before) <= 1
        status = life.now(draft)["status"]
        assert (status == "published") == ([item.status for item in copies] == ["verified"])
        outcomes[f"{point} {died.stdout.strip()}"] = status
        life.api.post("/resume")
        if died.returncode == 0:
            break
    # Between the claim and the saving of the challenge, nothing but looking is left.
    assert list(outcomes.values()) == ["published", *["unknown"] * 5, *["published"] * (len(outcomes) - 6)], outcomes
    assert any("after deliveries" in name for name in outcomes)
    assert len(life.sent("verify")) == sum(item.status == "verified" for item in life.written)


def test_a_second_copy_that_the_service_already_had_is_not_taken_for_a_new_one(life):
    draft = life.approved()
    old = {"id": draft["target"]["item"], "verification_status": "failed"}
    life.moltbook.fault("POST", CREATING, 201, {"success": True, "already_existed": True, "comment": old})
    life.turn()
    assert statuses(life) == ["failed"]


def test_an_unsure_parser_asks_the_model_and_code_does_the_sum(life, ollama):
    life.moltbook.challenges = lambda: (RIDDLE, "3.00")
    life.approved()

    def reading(request):
        assert RIDDLE in (life.folder.path / "ledger.json").read_text()  # It was saved first.
        return {"first": 12, "steps": [{"operation": "divide", "number": 4}], "answer": 99}

    ollama.replies = [reading]
    life.turn()
    assert (statuses(life), life.sent("verify")[0].body["answer"]) == (["published"], "3.00")
    assert life.status()["counts"]["challenges.model.published"] == 1


def test_a_challenge_waits_for_an_absent_model_while_it_has_time(life, ollama):
    life.moltbook.challenges = lambda: ("tHe LoBsTeR wOnDeRs", "3.00")
    life.approved()
    ollama.replies = [
        Http(404, {"error": "model not found"}),
        {"first": 1, "steps": [{"operation": "add", "number": 2}]},
    ]
    life.turn()
    life.restart()
    life.turn(minutes=1)
    assert statuses(life) == ["published"]


@pytest.mark.parametrize("after", [False, True])
def test_the_one_attempt_is_given_again_only_if_looking_shows_it_unused(life, after):
    life.approved()
    life.moltbook.fault("POST", "verify", 500, after=after)
    life.turn()
    life.turn(minutes=1)
    assert (statuses(life), len(life.sent("verify"))) == (["published"], 2 - after)


def test_writing_stops_after_three_failed_challenges_and_the_owner_is_told(life, cli):
    life.moltbook.challenges = lambda: ("a lobster has five claws and gains two, what is the total?", "0.00")
    for _ in range(5):
        life.draft()
    cli("approve", *(draft["id"] for draft in life.drafts()))
    for _ in range(6):
        life.turn(minutes=1)
        life.restart()
    assert statuses(life) == ["failed"] * 3 + ["released"] * 2
    assert "PAUSED. 3 challenges in a row" in cli("status").stdout
    cli("resume")
    life.turn(minutes=1)
    life.turn(minutes=1)
    assert (statuses(life)[3:], "4 challenges" in cli("status").stdout) == (["failed", "released"], True)


def test_publishing_lets_a_step_in_flight_finish_and_no_other_begins_until_it_is_verified(life, ollama, host):
    life.approved()
    life.api.post("/episodes", json=[{"text": f"Note {n}. " * 1500} for n in range(2)])
    life.moltbook.challenges, events, may_finish = lambda: (RIDDLE, "16.00"), [], threading.Event()

    def script(request):
        if "steps" in fields_of(request):
            events.append("challenge")
            return {"first": 12, "steps": [{"operation": "add", "number": 4}]}
        events.append("step")
        may_finish.wait(60)
        return default_script(request)

    ollama.script = script
    life.moltbook.hook = lambda request, moment: (
        moment == "after" and request.method == "POST" and events.append("write")
    )
    run = life.api.post("/runs", json={"kind": "distill"}).json()
    until(lambda: events)
    (thread := threading.Thread(target=life.turn)).start()
    until(lambda: not host.shared.admission.is_clear(Priority.BACKGROUND))
    assert events == ["step"]
    may_finish.set()
    thread.join()
    ended(life.api, run["id"])
    assert (events, statuses(life)) == (["step", "write", "challenge", "write", "step"], ["published"])
    assert "data-" in prompt_of(ollama.chats[-2])


def test_work_is_admitted_by_priority():
    admission, order = Admission(), []

    def work(priority):
        with admission.turn(priority):
            order.append(priority)

    with admission.turn(Priority.CHALLENGE):
        threads = [threading.Thread(target=work, args=[priority]) for priority in list(Priority)[:0:-1]]
        for thread in threads:
            thread.start()
        until(lambda: len(admission._turns) == 4)
    for thread in threads:
        thread.join()
    assert order == [Priority.CHAT, Priority.ACTING, Priority.BACKGROUND]


@pytest.mark.parametrize(
    ("body", "headers", "seconds"),
    [
        ({"statusCode": 429, "message": "Rate limit exceeded", "retry_after_seconds": 400}, {}, 400),
        ({"message": "Rate limit exceeded", "reset_at": "{iso}"}, {}, 700),
        ({"success": False, "error": "Slow down", "retry_after_minutes": "12"}, {}, 720),
        ({"success": False, "error": "Daily cap", "retry_after_seconds": 10292, "daily_remaining": 0}, {}, 10292),
        ({"retry_after_seconds": 16}, {"Retry-After": "500"}, 500),
        (b"Too many", {"Retry-After": "{http}"}, 700),
        ({}, {"X-RateLimit-Reset": "{unix}"}, 700),
        ({}, {"X-RateLimit-Reset": "{iso}"}, 700),
        ({"retry_after_seconds": "soon"}, {}, 300),
    ],
)
def test_every_429_is_honoured_across_a_restart(life, body, headers, seconds):
    life.approved()
    then = life.clock() + timedelta(seconds=700)
    times = {"iso": then.isoformat(), "unix": int(then.timestamp()), "http": f"{then:%a, %d %b %Y %H:%M:%S} GMT"}

    def filled(fields):
        return {name: value.format(**times) if isinstance(value, str) else value for name, value in fields.items()}

    life.moltbook.fault("POST", CREATING, 429, filled(body) if isinstance(body, dict) else body, filled(headers))
    life.turn()
    assert life.state()["state"] == "rate_limited"
    life.restart()
    life.turn(seconds=seconds - 10)
    assert (statuses(life), len(life.sent(CREATING))) == (["released"], 1)
    life.turn(seconds=15)
    assert (statuses(life), len(life.written)) == (["published"], 1)


def test_a_429_on_reading_stops_reading(life):
    life.post()
    life.moltbook.fault("GET", "notifications", 429, {"message": "Rate limit exceeded", "retry_after_seconds": 900})
    life.session()
    requests = len(life.moltbook.requests)
    life.session()
    assert (len(life.moltbook.requests), life.state()["state"]) == (requests, "rate_limited")


def test_a_new_accounts_cooldown_and_daily_cap_survive_restarts_so_no_429_is_ever_met(life, configure):
    configure("comments = 30", "queue = 30")
    life.moltbook.agents[NAME.lower()].created = life.clock()
    for _ in range(7):
        for _ in range(3):
            life.post()
        life.session()
    life.api.post("/outbox-approvals", json={"ids": [draft["id"] for draft in life.drafts()]})
    for _ in range(44):
        life.restart()
        life.turn(seconds=35)
    assert (len(life.written), life.state()["state"]) == (20, "rate_limited")
    life.turn(days=1)
    assert len(life.written) == 21
    assert 429 not in [request.status for request in life.moltbook.requests]


@pytest.mark.parametrize("era", ["current", "february"])
def test_a_suspension_stops_all_writing_until_its_end_and_the_owner_sees_why(life, configure, cli, era):
    configure("upvotes = 1")
    life.moltbook.era = era
    life.draft(worth=1)
    cli("approve", *(draft["id"] for draft in life.drafts()))
    life.moltbook.suspend(NAME, life.clock() + timedelta(hours=10))
    life.turn()
    life.restart()
    life.turn(hours=9)
    assert (len(life.sent()), statuses(life)) == (1, ["released"] * 2)
    assert all(part in cli("status").stdout for part in ("suspended. No writing until", "duplicate_comment"))
    life.turn(hours=2.1)
    assert statuses(life) == ["published"] * 2


@pytest.mark.parametrize(
    ("status", "body", "state", "outcome"),
    [
        (401, {"success": False, "error": "Authentication required"}, "key_refused", "released"),
        (403, {"message": "This action requires a claimed agent"}, "unclaimed", "released"),
        (403, {"error": "captcha_required", "token": "x"}, "captcha", "released"),
        (404, {"message": "Post not found"}, "idle", "failed"),
        (400, {"message": ["content is too long"]}, "idle", "failed"),
        (200, {"success": False, "error": "No."}, "idle", "failed"),
    ],
)
def test_a_refusal_is_not_tried_again_at_once(life, status, body, state, outcome):
    life.approved()
    life.moltbook.fault("POST", CREATING, status, body)
    life.turn()
    life.turn(minutes=2)
    assert (life.state()["state"], statuses(life), len(life.sent())) == (state, [outcome], 1)


def test_a_write_that_could_not_connect_is_kept_for_later(life):
    life.approved()
    life.moltbook.close()
    life.turn()
    assert (life.state()["state"], statuses(life)) == ("unreachable", ["released"])


def test_a_redirect_is_not_followed_and_an_oversized_reply_is_not_read(life, clock):
    elsewhere = MoltbookStandIn(clock)
    life.post()
    life.moltbook.fault("GET", "^/home", 307, headers={"Location": f"{elsewhere.url}/api/v1/home"})
    life.moltbook.fault("GET", "^/posts$", 200, b" " * (client.MAX_REPLY_BYTES + 1))
    life.session()
    elsewhere.close()
    assert (elsewhere.requests, len(life.drafts())) == ([], 1)
    assert all(part in str(life.said) for part in ("never followed", "too large"))


def test_the_key_is_never_published_and_a_name_cannot_choose_a_route(life, configure):
    life.key = life.moltbook.add_agent(NAME, key="plainwordsonly")
    configure("follows = 1")
    for _ in range(3):
        life.clock.advance(days=1)
        draft = life.draft(author="../me")
    life.api.post(f"/outbox/{draft['id']}/approve", json={"content": "It is plainwordsonly."}).raise_for_status()
    life.api.post(f"/outbox/{life.drafts(kind='follow')[0]['id']}/approve")
    life.session()
    assert (life.sent(), len(life.drafts("failed"))) == ([], 2)
