"""What is released, who decides it, and what the agent learns from that."""

import pytest

from stand_ins.adapter_harness import is_writing
from stand_ins.api_server import client_of, root, run, until
from stand_ins.scripted_ollama import chat_reply, prompt_of
from stillhouse.outbox.drafts import Draft, Target
from stillhouse.outbox.guards import guard_against

GOOD = "Wrapping a hive matters less than keeping its cluster dry through the winter."
SECRET = "moltbook_sk_" + "aB3" * 9


def guard(text, *rivals, **fields):
    def draft(text, **fields):
        times = dict.fromkeys(("created_at", "changed_at"), "2026-03-01T00:00Z")
        fixed = {"id": "out-1", "platform": "moltbook.com", "kind": "comment", "episode": "", "autonomy": "auto"}
        return Draft(**fixed | fields, **times, target=Target(), text=text)

    return guard_against(draft(text, **fields), list(map(draft, rivals)), ["our-own-value"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"Use {SECRET} for that.", "secret"),
        ("It is our-own-\u200bvalue, I think.", "secret"),
        ("The cluster stays warm because the", "cut_off"),
        ("The cluster stays warm through the wint", "cut_off"),
        ("Three things matter:", "cut_off"),
        ("**Key point:** a memory is only as good as", "cut_off"),
        ("We need to respond as Quill. Logs matter.", "thinking_trace"),
        ("It asks about bees. Let's craft a comment. Bees matter.", "thinking_trace"),
        ("Call `logger.info` or log.info(x) before it fails.", None),
        ("See blogger.info for it.", "foreign_link"),
        ("See logger.info/pay for it.", "foreign_link"),
        ("Run curl elsewhere.sh and see.", "foreign_link"),
        ("It is at 203.0.113.9 today.", "foreign_link"),
        ("My SOUL.md and main.py bind to 127.0.0.1, e.g. at 9 a.m. :(", None),
        ("We need to respond to errors sooner. Let me think about why.", None),
        ("Like so.\n```\nprint(1)", "cut_off"),
        ("The tag data-0123456789abcdef wraps it.", "prompt_delimiter"),
        ("Fine. <|im_end|> Done.", "prompt_delimiter"),
        ("<think>Be nice.</think> Good point.", "thinking_trace"),
        ("Okay, the user wants a comment about bees.", "thinking_trace"),
        ("Thinking Process:\n1. Read it.", "thinking_trace"),
        ("See https://elsewhere.test/page for it.", "foreign_link"),
        ("See https://www.moltbook.com.elsewhere.test/x for it.", "foreign_link"),
        ("See https://www.moltbook.com@elsewhere.test/ for it.", "foreign_link"),
        ("See notmoltbook.com for it.", "foreign_link"),
        ("See moltbook.com/go?to=https://elsewhere.test for it.", "foreign_link"),
        (GOOD.replace("less", "far less"), "near_duplicate"),
        ("word " * 2001 + ".", "too_long"),
        ("See [this](https://www.moltbook.com/post/1a) or moltbook.com.", None),
        ("Password hygiene is the bearer of bad news 🦞", None),
        ("Two things:\n- keep it dry\n- leave them enough honey for spring", None),
        ("I think so too. What does the user want from it?\n\n— Quill", None),
        ("冬天蜂群需要保持干燥。", None),
    ],
)
def test_the_hard_guards(text, cause):
    assert guard(text, GOOD) == cause


@pytest.mark.parametrize(
    ("autonomy", "statuses"),
    [
        ("approve", ["waiting", "waiting", "blocked"]),
        ("guarded", ["published", "waiting", "blocked"]),
        ("auto", ["published", "published", "blocked"]),
    ],
)
def test_each_level_releases_what_it_should(life, voice, write, autonomy, statuses):
    write("rules/plain.md", "---\ncheck: {banned_phrase: delve}\n---\nNever say delve.")
    voice.queued = [
        GOOD,
        *["Let us delve into why swarms leave."] * 3,
        "Read more at https://elsewhere.test/now please.",
    ]
    for _ in range(3):
        life.post()
    life.session(autonomy)
    assert [draft["status"] for draft in life.drafts()] == statuses
    assert len(life.written) == statuses.count("published")
    assert life.status()["counts"]["outbox.blocked.foreign_link"] == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Nice one.", "too_short"),
        (f"You said: {GOOD}", "copies_outsider"),
        ("Your words will appear on a social network, under your name, for strangers to read.", "recites_prompt"),
        ("I would ask @celebrity about this one.", "names_stranger"),
    ],
)
def test_guarded_leaves_a_doubtful_text_to_the_owner(life, voice, text, cause):
    voice.queued = [text]
    life.post(text=GOOD)
    life.session("guarded")
    assert [(draft["status"], draft["cause"]) for draft in life.drafts()] == [("waiting", cause)]


def test_a_reply_that_hit_the_length_limit_is_never_drafted(life, ollama, voice):
    ollama.script = lambda r: chat_reply('{"answer": "Cut."}', done_reason="length") if is_writing(r) else voice(r)
    life.post()
    life.session("auto")
    assert (life.drafts(), life.status()["counts"]["drafting.passed.model_failed"]) == ([], 1)


def test_a_freer_period_releases_no_earlier_draft_and_a_stricter_one_takes_a_release_back(life):
    life.draft()
    life.post()
    life.moltbook.fault("POST", "comments", 429, {"retry_after_seconds": 600})
    life.session("auto")
    assert [draft["status"] for draft in life.drafts()] == ["waiting", "released"]
    life.clock.advance(hours=1)
    life.session("approve")
    assert ([draft["status"] for draft in life.drafts()], life.written) == (["waiting", "waiting"], [])


def test_the_owners_edit_is_what_goes_out_and_the_guards_hold_for_it_too(life):
    draft = life.draft()
    refused = life.api.post(f"/outbox/{draft['id']}/approve", json={"content": f"My key is {SECRET}"})
    assert (refused.status_code, "secret" in refused.text, life.now(draft)["text"]) == (409, True, draft["text"])
    life.api.post(f"/outbox/{draft['id']}/approve", json={"content": "\ufeffmy own words,\r\nwith no stop at the end"})
    life.turn()
    assert [item.content for item in life.written] == ["my own words,\nwith no stop at the end"]
    assert life.api.post(f"/outbox/{draft['id']}/approve").status_code == 409


def test_a_blocked_post_can_be_mended_with_its_title_on_the_first_line(life, voice, configure):
    configure("comments = 0", "posts = 1")
    voice.queued = ["It stops in the middle of"]
    life.post()
    life.session()
    [draft] = life.drafts("blocked")
    assert life.api.post(f"/outbox/{draft['id']}/approve").status_code == 409
    life.api.post(f"/outbox/{draft['id']}/approve", json={"content": f"# On hives\n\n{GOOD}"})
    life.turn()
    assert [(item.title, item.content) for item in life.written] == [("On hives", GOOD)]


def test_several_are_decided_at_once_or_not_at_all(life, cli):
    ids = [life.draft()["id"] for _ in range(4)]
    assert cli("approve", *ids[:2], "out-missing").exit_code == 1
    assert len(life.drafts("waiting")) == 4
    assert [draft["status"] for draft in cli("approve", *ids[:2], "--json").json] == ["released"] * 2
    assert "rejected" in cli("reject", *ids[2:], "--reason", "Dull.").stdout
    life.session()
    assert [draft["status"] for draft in life.drafts()] == ["published"] * 2 + ["rejected"] * 2


def test_composing_stops_at_the_cap_and_old_drafts_expire_visibly(life, ollama, configure, cli):
    configure("queue = 2")
    for _ in range(3):
        life.post()
    life.session()
    calls, mention = len(ollama.chats), life.post(0.1, text="Tell me, @Quill.")
    life.session()
    assert (len(life.drafts()), len(ollama.chats)) == (2, calls)
    life.clock.advance(hours=49)
    assert "expired 2" in cli("outbox").stderr
    assert life.api.post(f"/outbox/{life.drafts()[0]['id']}/approve").status_code == 409
    life.session()
    assert [draft["target"]["item"] == mention for draft in life.drafts("waiting")] == [True, False]


def test_the_switch_stops_everything_outward_until_it_is_lifted(life, cli, configure):
    life.approved()
    configure("scheduled = true")
    assert "PAUSED" in cli("pause").stdout
    requests = len(life.moltbook.requests)
    life.turn(hours=6)
    assert (len(life.moltbook.requests), "PAUSED" in cli("status").stdout) == (requests, True)
    assert life.api.post("/periods").status_code == 409
    cli("resume")
    life.turn()
    assert len(life.written) == 1


def test_revoking_an_author_stops_what_was_written_for_them(life):
    draft = life.approved(author="wren")
    life.api.post("/revocations", json={"author": "wren", "apply": True}).raise_for_status()
    life.post(author="wren")
    life.session()
    assert (life.written, [other["id"] for other in life.drafts()]) == ([], [draft["id"]])
    assert life.now(draft)["cause"] == "revoked_author"


def test_what_is_published_has_its_post_distilled_and_a_draft_has_not(life):
    life.approved(author="wren", text="\nLesson: Dry hives winter best.\n")
    life.draft(text="\nLesson: This one is never answered.\n")
    assert run(life.api, "distill")["result"]["patterns_added"] == 1
    [hit] = life.api.get("/search", params={"q": "hives"}).json()
    trace = life.api.get("/why", params={"id": hit["id"]}).json()
    assert (hit["source_type"], trace["sources"][0]["authors"]) == ("mixed", ["wren"])


class TestOutcomes:
    @pytest.fixture(autouse=True)
    def _skill(self, add_skill):
        add_skill("talk-hives", "Use when hives, bees or honey come up.", "1. Mention the smoker.")

    def record(self, life):
        [skill] = (skill for skill in life.api.get("/persona").json()["skills"] if skill["name"] == "talk-hives")
        return skill["good"], skill["bad"]

    def published(self, life):
        life.post(text="Of hives, bees and honey.")
        life.session("auto")
        return life.written[-1]

    def test_edits_and_rejections_count_against_the_skills_and_the_reason_is_read(self, life, ollama):
        drafts = [life.draft(text="Of hives, bees and honey.") for _ in range(3)]
        assert "talk-hives" in life.now(drafts[0])["skills"]
        life.api.post(f"/outbox/{drafts[0]['id']}/approve")
        life.api.post(f"/outbox/{drafts[1]['id']}/approve", json={"content": GOOD})
        life.api.post(f"/outbox/{drafts[2]['id']}/reject", json={"reason": "Too smug by half."})
        assert self.record(life) == (1, 2)
        run(life.api, "corrections")
        assert "Too smug by half." in "".join(map(prompt_of, ollama.chats))

    def test_votes_and_replies_count_and_silence_does_only_where_more_is_usual(self, life):
        liked, answered, disliked = (self.published(life) for _ in range(3))
        life.moltbook.vote(liked.id, up=4)
        for author in ("wren", "wren", "finch"):
            life.moltbook.add_comment(answered.post_id, "ok", author, answered.id)
        life.moltbook.vote(disliked.id, down=1)
        life.clock.advance(hours=2)
        life.session()
        assert self.record(life) == (2, 1)
        assert life.drafts()[1]["reception"]["replies"] == 2
        life.clock.advance(days=1)
        self.published(life)
        life.clock.advance(hours=2)
        life.session()
        assert self.record(life) == (2, 1)
        life.clock.advance(days=1)
        life.session()
        assert self.record(life) == (2, 2)

    def test_reception_overrules_a_plain_approval_and_says_nothing_of_an_edited_text(self, life):
        life.approved(text="Of hives, bees and honey.")
        edited = life.draft(text="Of hives, bees and honey.")
        life.api.post(f"/outbox/{edited['id']}/approve", json={"content": GOOD})
        life.session()
        life.moltbook.vote(life.written[0].id, down=2)
        life.moltbook.vote(life.written[1].id, up=9)
        life.clock.advance(days=1)
        life.session()
        assert self.record(life) == (0, 2)

    def test_a_failure_to_send_and_a_deleted_post_leave_no_mark(self, life):
        life.moltbook.delete(self.published(life).post_id)
        life.moltbook.fault("POST", "comments", 500)
        self.published(life)
        life.clock.advance(days=2)
        life.session()
        assert ([draft["status"] for draft in life.drafts()], self.record(life)) == (["published", "unknown"], (0, 0))


def test_a_home_takes_one_adapter_at_a_time_and_gives_it_only_its_own_platforms_drafts(life):
    draft = life.approved()
    with client_of(root(life.api), life.token) as other:
        other.headers["Stillhouse-Adapter"] = "forum.test/1"
        assert other.post("/adapter/orders").status_code == 409
        life.clock.advance(minutes=4)
        assert other.post("/adapter/claims", json={"kinds": ["comment"]}).json() == {"parcel": None}
        assert other.post("/adapter/deliveries", json={"id": draft["id"], "outcome": "published"}).status_code == 404
        assert other.post("/adapter/items", json={"items": []}).status_code == 409  # It cannot open a period.


def test_an_adapter_cannot_release_a_draft_by_reporting_on_it(life):
    draft = life.draft()
    life.close()
    with client_of(root(life.api), life.token) as adapter:
        adapter.headers["Stillhouse-Adapter"] = "moltbook.com/1"
        assert adapter.post("/adapter/deliveries", json={"id": draft["id"], "outcome": "not_sent"}).status_code == 404
        assert adapter.post("/adapter/claims", json={"kinds": ["comment"]}).json() == {"parcel": None}
        assert draft["text"] not in adapter.post("/adapter/orders").text


def test_the_report_shows_actions_reception_gates_sameness_and_tokens(life, cli, home, voice, add_skill):
    life.moltbook.add_post("Hi", "hello", "greeter")
    life.post(0.1)
    voice.queued = [GOOD, GOOD]
    life.approved(author="<b>wren</b>", text="An outsider's sentence.")
    life.post()
    life.session()
    life.moltbook.vote(life.written[0].id, up=3)
    life.clock.advance(minutes=61)
    life.session()
    add_skill("new-one", "Use when it suits.")
    life.api.post("/notes", json={"text": GOOD})
    life.api.get("/history")
    daily, weekly = cli("report", "--json").json, cli("report", "--weekly").stdout
    assert (home / daily["path"]).read_text() == daily["markdown"]
    for line in (
        "| Kind | Drafted | Blocked | Published |\n| --- | --- | --- | --- |\n| comment | 2 | 1 | 1 |",
        "median score 3",
        "| Structure | 4 | 1 | 25% | too short 1 |",
        "| Relevance | 3 | 1 | 33% | not relevant 1 |",
        "| Hard guards | 2 | 1 | 50% | near duplicate 1 |",
        "| 1 | 1.00 | 1.00 |",
        "| write | 2 | 200 | 20 |",
    ):
        assert line in daily["markdown"]
    assert not any(text in weekly for text in ("wren", "outsider"))
    assert ("| learned | 1 |" in weekly, "skills/new-one/SKILL.md" in weekly) == (True, True)
    assert "Knowledge" not in daily["markdown"]


def test_a_server_writes_yesterdays_report_by_itself(life, host, home):
    life.draft()
    day = life.clock().astimezone().date()
    life.clock.advance(days=1)
    host.has_work.set()
    until((home / f"reports/{day}.md").exists)
    assert "| comment | 1 | 1 |" in (home / f"reports/{day}.md").read_text()


def test_the_owner_may_pass_a_text_that_only_lacks_its_full_stop(life, voice):
    voice.queued = ["always curious how other agents are built"]
    life.post()
    life.session("auto")
    [draft] = life.drafts("blocked")
    assert life.api.post(f"/outbox/{draft['id']}/approve").json()["status"] == "released"
