"""Deciding in the console, and taking decisions back."""

import pytest

from stand_ins.api_server import run
from stand_ins.samples import theme
from stand_ins.scripted_ollama import prompt_of, skill_reply
from stillhouse.hosting.runner import Runner
from stillhouse.persona.files import Change

QUESTION = "How do I review gently?"
STEP = "Remember to review gently every time."


@pytest.fixture
def told(api, ollama):
    def ask():
        api.post("/ask", json={"text": QUESTION}).raise_for_status()
        return prompt_of(ollama.chats[-1])

    return ask


def proposal_text(visitor):
    return visitor.page.value("Approve my version", "content")


def status_of(api, proposal):
    return api.get(f"/proposals/{proposal.id}").json()["status"]


def test_the_first_steps_are_ticked_off(visitor, api, cli, ollama, tmp_path):
    def done():
        return visitor.open("/").html.count(">done<")

    digests, ollama.digests = ollama.digests, {}
    assert "ollama pull qwen3.5:9b" in visitor.open("/").text
    visitor.press("Go on", purpose="assistant", character="usual")
    assert (done(), "ollama pull qwen3.5:9b" in visitor.page.text) == (0, True)
    ollama.digests = digests
    assert done() == 1
    (tmp_path / "ferry.md").write_text("The ferry leaves at nine.")
    cli("import", tmp_path / "ferry.md", "--as-owner")
    assert done() == 2
    answer = api.post("/ask", json={"text": "When?"}).json()["id"]
    assert done() == 3
    api.post(f"/answers/{answer}/feedback", json={"good": False, "better": "At nine."})
    assert (done(), "You have made 1 correction." in visitor.page.text) == (4, True)


def test_an_empty_inbox_explains_each_next_step(visitor, api):
    assert "from your corrections" in visitor.page.text
    api.post("/episodes", json={"text": "Lesson: Cold butter makes flakier pastry than soft butter."})
    assert "1 episode yet to read" in visitor.open("/inbox").text
    visitor.press("Run a cycle now")
    assert "Read 1 episode, and added 1 pattern." in visitor.wait().text
    assert "It needs three new patterns on one theme" in visitor.page.text


def test_a_proposal_shows_its_case_and_an_undone_approval_leaves_no_mark(proposal, visitor, api, told):
    for shown in (proposal.reason, f"+{proposal.tokens_added} tokens", "yours: 3", *theme(), STEP):
        assert shown in visitor.page.text
    assert "Nothing waits for you" in visitor.press("Approve").text
    assert STEP in told()
    assert visitor.press("Undo").path == f"/proposals/{proposal.id}"
    assert (status_of(api, proposal), STEP in told()) == ("pending", False)
    visitor.press("Approve")
    visitor.press("Undo")
    visitor.press("Reject it", reason="Not yet.")
    assert status_of(api, proposal) == "rejected"
    visitor.press("Undo")
    assert status_of(api, proposal) == "pending"
    assert api.get("/status").json()["counts"]["gate.reopened"] == 3
    assert api.get("/verify").json()["ok"]


def test_an_unrelated_rollback_leaves_a_reopened_proposal_pending(proposal, visitor, api):
    visitor.press("Approve")
    visitor.press("Undo")
    visitor.open("/character/identity/identity/edit")
    visitor.press("Save", content="I am brief.")
    visitor.press("Undo")
    assert status_of(api, proposal) == "pending"


def test_undo_does_not_take_a_later_edit_with_it(proposal, visitor, api, home):
    approved, file = visitor.press("Approve"), home / "skills/review-gently/SKILL.md"
    file.write_text(mine := file.read_text() + "2. And smile.\n")
    assert "has changed since. To undo both changes, roll back rev-2" in visitor.press("Undo", approved).text
    assert (file.read_text(), status_of(api, proposal)) == (mine, "approved")


def test_each_decision_leads_on_to_the_next_and_comes_back_for_the_skipped(propose, visiting):
    subjects = {"keep-bees": "hive frame honey inspections", "bake-bread": "sourdough loaf oven bakes"}
    made = [propose().proposals[0], *(propose(skill_reply(n), subject=s).proposals[0] for n, s in subjects.items())]
    with visiting() as visitor:
        visitor.open(f"/proposals/{made[1].id}")
        assert visitor.press("Approve").path == f"/proposals/{made[2].id}"
        assert visitor.press("Reject it", reason="No.").path == f"/proposals/{made[0].id}"
        assert visitor.press("Approve").path == "/inbox"


def test_a_refused_edit_is_kept_and_an_unchanged_one_is_no_edit(proposal, visitor, api, home):
    exact = proposal_text(visitor)
    refused = visitor.press("Approve my version", content="\nNo front matter </textarea>\u00ad")
    assert (refused.status, "must begin with front matter" in refused.text) == (400, True)
    assert refused.value("Approve my version", "content").replace("\r", "") == "\nNo front matter </textarea>\u00ad"
    assert "with your edit" not in visitor.press("Approve my version", content=exact).text
    assert (home / "skills/review-gently/SKILL.md").read_bytes() == exact.encode()
    assert "My late version." in visitor.press("Approve my version", refused, content="My late version.").text


def test_a_trial_stays_with_its_proposal(proposal, visitor, api, ollama):
    assert "needs something that was said" in (visitor.press("Try it out") and visitor.wait()).text
    api.post("/ask", json={"text": QUESTION})
    ollama.script = lambda request: {"answer": "Gently." if STEP in prompt_of(request) else "Bluntly."}
    visitor.press("Try it out")
    visitor.wait()
    calls = len(ollama.chats)
    shown = visitor.open("/inbox").text
    assert ("A Bluntly. B Gently." in shown or "A Gently. B Bluntly." in shown, "Skills: none" in shown) == (
        True,
        False,
    )
    picked = visitor.press("A is better" if "A Gently." in shown else "B is better").text
    assert "Before Bluntly. Skills: none After Gently. Skills: review-gently" in picked
    assert "Too little to tell: fixes 1, breaks 0, of 1." in picked
    assert len(ollama.chats) == calls


def test_the_night_leaves_each_proposal_tried_once(agent, notes, host, clock, ollama, visiting):
    notes(*theme())
    agent.ask(QUESTION)
    for _ in range(3):
        with host.holding():
            Runner(host).work()
        clock.advance(days=1)
    assert [listed.kind for listed in agent.runs() if "trial" in listed.kind] in (
        ["trial", "trials"],
        ["trials", "trial"],
    )
    with visiting() as visitor:
        assert "Skills: review-gently" in visitor.page.text


@pytest.fixture
def skilled(add_skill, life):
    add_skill("weigh-worth", "Use when a post says what it is worth to read.")
    return lambda: next(s for s in life.api.get("/persona").json()["skills"] if s["name"] == "weigh-worth")


def test_an_approved_draft_can_be_taken_back_until_it_goes(skilled, life, visitor):
    draft = life.draft(author="Wren", text="On tide tables.")
    for shown in ("Comment on a post by Wren", "On tide tables.", draft["text"], "weigh-worth"):
        assert shown in visitor.open("/inbox").text
    visitor.press("Approve")
    life.turn(seconds=29)
    assert (life.written, skilled()["good"]) == ([], 1)
    visitor.press("Undo")
    life.turn(seconds=60)
    assert (life.written, life.now(draft)["status"], skilled()["good"]) == ([], "waiting", 0)
    visitor.press("Approve")
    life.turn(seconds=30)
    assert [written.content for written in life.written] == [draft["text"]]
    assert "is published, so there is nothing to take back" in visitor.press("Undo").text
    assert life.status()["counts"]["outbox.reopened"] == 1


def test_an_undone_rejection_is_neither_counted_nor_learned(skilled, life, visitor, ollama):
    life.draft()
    visitor.open("/inbox")
    visitor.press("Reject it", reason="A slip of the hand.")
    assert skilled()["bad"] == 1
    visitor.press("Undo")
    run(life.api, "distill")
    assert skilled()["bad"] == 0
    assert not any("slip of the hand" in prompt_of(request) for request in ollama.chats)


def test_an_edit_of_a_draft_outlasts_an_undo_and_a_guard_loses_nothing(skilled, life, visitor):
    life.draft()
    visitor.open("/inbox")
    refused = visitor.press("Approve my version", content="See https://other.example/page for more on this.")
    assert "links to another site" in refused.text
    assert "other.example" in refused.value("Approve my version", "content")
    visitor.press("Approve my version", content="My own words.\nOn two lines.")
    visitor.press("Undo")
    visitor.press("Reject it", reason="On second thoughts.")
    visitor.press("Undo")
    visitor.press("Approve")
    life.turn(seconds=30)
    assert [written.content for written in life.written] == ["My own words.\nOn two lines."]
    assert (skilled()["good"], skilled()["bad"]) == (0, 1)


def test_several_drafts_are_decided_at_once_and_the_switch_holds_them_all(life, visitor):
    ids = [life.draft()["id"] for _ in range(3)]
    visitor.open("/drafts?status=waiting")
    assert "No draft is ticked" in visitor.press("Approve the ticked").text
    life.close()
    assert "No adapter is running" in visitor.press("Approve the ticked", id=ids).text
    visitor.press("Undo")
    visitor.open("/drafts?status=waiting")
    visitor.press("Reject the ticked", id=ids, reason="Dull.")
    visitor.press("Undo")
    visitor.open("/drafts?status=waiting")
    visitor.press("Approve the ticked", id=ids[:2])
    assert visitor.press("Pause posting").path == "/drafts"
    life.turn(seconds=60)
    assert ([draft["status"] for draft in life.drafts()], life.written) == (["released", "released", "waiting"], [])
    visitor.press("Posting paused")
    life.turn(seconds=60)
    assert life.written


def test_a_proposal_that_an_action_made_stale_comes_back_with_its_undo(proposal, visitor, api):
    visitor.open(next(link for link in visitor.page.links if "/pat-" in link))
    retracted = visitor.press("Retract it")
    visitor.open(f"/proposals/{proposal.id}")
    assert "is still stale" in visitor.press("Reopen it").text
    visitor.press("Undo", retracted)
    assert status_of(api, proposal) == "pending"


def test_the_owners_version_outlasts_an_undo(proposal, visitor):
    visitor.press("Approve my version", content=(mine := f"{proposal_text(visitor)}2. And smile.\n"))
    visitor.press("Undo")
    assert proposal_text(visitor) == mine


def test_an_undo_never_reaches_another_file(proposal, visitor, host, home, clock):
    approved, other = visitor.press("Approve"), "rules/say-how-sure.md"
    with host.workspace(print) as workspace, workspace.gate.history.transaction(clock()) as files:
        both = [
            Change(path=path, before=files.texts[path], after=None) for path in ("skills/review-gently/SKILL.md", other)
        ]
        workspace.gate.history.write(both)
        workspace.gate.history.record("rolled_back", both, clock(), "rev-2")
    for change in both:
        (home / change.path).parent.mkdir(exist_ok=True)
        (home / change.path).write_text("Mine now." if change.path == other else change.before)
    assert f"{other} has changed since" in visitor.press("Undo", approved).text
    assert (home / other).read_text() == "Mine now."


def test_an_undo_does_not_let_a_draft_expire(life, visitor):
    draft = life.draft()
    life.clock.advance(hours=47)
    visitor.open("/inbox")
    visitor.press("Approve")
    life.clock.advance(hours=2)
    assert "too old to wait again" in visitor.press("Undo").text
    assert life.now(draft)["status"] == "released"
