"""Moltbook fails in parts, and something in front of it turns requests away. The rest of the work goes on."""

import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from stand_ins.adapter_harness import NAME, is_writing
from stillhouse_moltbook import adapter, site

FIREWALL = (403, b"<html>Request blocked</html>")


def published(life):
    draft = life.approved()
    life.turn(seconds=70)
    return life.now(draft)


def test_routes_that_always_fail_do_not_keep_it_from_the_feed(life):
    life.moltbook.fault("GET", "^/(notifications|home)", 500, times=99)
    life.post()
    for _ in range(2):
        life.clock.advance(hours=1)
        life.session()
    assert len(life.drafts()) == 1


def test_a_key_that_is_refused_for_comments_still_posts(life, configure):
    configure("posts = 1")
    life.draft()
    life.moltbook.fault("POST", "/comments", 401, {"success": False, "error": "Authentication required"}, times=99)
    life.api.post("/outbox-approvals", json={"ids": [draft["id"] for draft in life.drafts()]}).raise_for_status()
    life.turn(seconds=1)
    assert {draft["kind"]: draft["status"] for draft in life.drafts()} == {"comment": "released", "post": "published"}


@pytest.mark.parametrize(
    ("route", "refusal"),
    [
        ("/comments", FIREWALL),
        ("/verify", FIREWALL),
        ("/verify", (429, {"message": "Too many requests"})),
        ("/verify", (401, {"message": "Invalid API key"})),
    ],
)
def test_a_passing_refusal_loses_neither_the_text_nor_its_challenge(life, route, refusal):
    draft = life.approved()
    life.moltbook.fault("POST", route, *refusal)
    for _ in range(12):
        life.turn(seconds=30)
    assert (life.now(draft)["status"], len(life.written)) == ("published", 1)


def test_a_thread_that_a_firewall_hid_is_answered_later(life):
    draft = published(life)
    life.moltbook.add_comment(draft["target"]["root"], "Why do you think that is so?", "wren", draft["remote_id"])
    life.moltbook.fault("GET", f"/posts/{draft['target']['root']}$", *FIREWALL)
    life.session()
    life.session()
    assert len(life.drafts(kind="reply")) == 1


def test_a_text_that_was_taken_for_a_duplicate_is_not_sent_again(life):
    draft, until = life.approved(), (life.clock() + timedelta(days=1)).isoformat()
    reason = f"Agent is suspended until {until}. Reason: Auto-mod: duplicate_comment (offense #1)"
    life.moltbook.fault("POST", "/comments", 403, {"message": reason})
    life.turn(seconds=1)
    life.turn(hours=25)
    assert (life.now(draft)["status"], len(life.sent("comments"))) == ("failed", 1)


def test_a_home_that_is_put_back_to_before_a_publication_does_not_repeat_it(life, host):
    draft = life.approved()
    with closing(sqlite3.connect(host.home.database_file)) as database, closing(sqlite3.connect(":memory:")) as copy:
        database.backup(copy)
        life.turn(seconds=1)
        copy.backup(database)
    life.restart()
    life.turn(hours=2)
    assert (life.now(draft)["status"], len(life.written)) == ("published", 1)


def test_a_post_that_could_not_be_answered_is_never_upvoted_again(life, configure, ollama, voice):
    configure("upvotes = 5")
    ollama.script = lambda request: {"nonsense": 1} if is_writing(request) else voice(request)
    life.post(worth=1.0)
    life.session("auto")
    life.clock.advance(days=91)
    life.session("auto")
    life.session("auto")
    assert len(life.sent("upvote")) == 1


def test_one_failure_at_the_start_does_not_end_a_run(configure, moltbook, voice, cli, monkeypatch):
    monkeypatch.setenv("MOLTBOOK_API_KEY", moltbook.add_agent(NAME))
    monkeypatch.setattr(adapter, "ASK_AGAIN", timedelta(0))
    monkeypatch.setattr(site, "READ_SECONDS", 0)
    moltbook.fault("GET", "/agents/status", 500)
    assert cli("run", "--session", "0").exit_code == 0
