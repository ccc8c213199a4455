"""Each way in is private, each way to widen it works, and the owner is told which holds."""

import os

import pytest

from stand_ins.samples import teaching, theme
from stand_ins.scripted_ollama import lessons, prompt_of, skill_reply
from stillhouse import Agent
from stillhouse.backup import repair
from stillhouse.errors import BadInput, Conflict
from stillhouse.memory import Reader
from stillhouse.outbox import claim
from stillhouse.store.home import Home

SECRET = "The vet found gout in the parrot Quillon."
ABOUT = "What did the vet find in the parrot?"
RULE = "Never mention the gout of Quillon."


def lose_database(home, clock):
    located = Home.locate(home, os.environ)
    for path in located.state.glob("stillhouse.db*"):
        path.unlink()
    repair(located, None, clock())


@pytest.mark.parametrize("rating", [{"good": True}, {"good": False, "better": SECRET}])
def test_a_lesson_from_a_rated_answer_about_a_private_note_stays_private(agent, tell, ollama, draft, rating):
    tell({"parrot.md": SECRET}, public=False)
    agent.distill()
    ollama.replies = [SECRET]
    agent.feedback(agent.ask(ABOUT).id, **rating)
    ollama.replies = [lessons("A vet can find gout in a parrot like Quillon.")] * 2
    assert agent.distill().patterns_added
    assert "Quillon" not in draft(autonomy="guarded")[1]


@pytest.mark.parametrize("public", [None, False, True])
def test_a_note_reaches_a_public_prompt_only_as_public(open_agent, draft, public):
    note = open_agent("[outward]\ncomments = 3").remember(SECRET, public=public)
    assert note.is_public is bool(public)
    assert ("Quillon" in draft()[1]) is bool(public)


def test_a_research_bundle_holds_what_is_public_and_counts_the_rest(agent, learn, tell, tmp_path):
    learn(teaching("Short replies get read to the end."))
    tell({"parrot.md": f"Lesson: {SECRET}"})
    agent.distill()
    agent.remember("The alarm code is 5502.")
    agent.instruct(RULE)
    made = agent.export(tmp_path / "bundle", research=True)
    bundle = "".join(f"{path}{path.read_text()}" for path in (tmp_path / "bundle").rglob("*.*")).lower()
    assert "short replies" in bundle
    assert [word for word in ("quillon", "5502") if word in bundle] == []
    assert made.withheld == {"private": 3}


def test_an_assistant_finds_what_is_public_and_its_own(agent, tell, assistant):
    tell({"parrot.md": SECRET})
    agent.remember("The vet comes to the parrot on Fridays.")
    agent.remember("A vet trims a parrot's claws.", public=True)
    with assistant() as client:
        [own] = client.post("/episodes", json={"text": "I read about parrots."}).json()["ids"]
        assert [hit["text"] for hit in client.get("/search", params={"q": ABOUT}).json()] == [
            "A vet trims a parrot's claws."
        ]
        assert client.post("/excerpts", json={"q": ABOUT}).json() == []
        assert client.get("/why", params={"id": own}).status_code == 200
    assert agent._workspace.memory.audiences.of(own) is Reader.ASSISTANT


def test_a_public_pattern_is_found_behind_any_number_of_private_ones(agent, file_of):
    agent.import_paths(file_of(*({"pattern": f"The parrot said {number}."} for number in range(120))))
    note = agent.remember("A long and winding remark, in which a parrot comes last.", public=True)
    assert [hit.id for hit in Agent(agent._workspace, Reader.ASSISTANT).search("parrot said")] == [note.id]


def test_only_the_token_that_was_granted_it_sees_what_is_private(tell, assistant):
    tell({"parrot.md": SECRET})
    with assistant("--with-private") as client:
        assert SECRET in client.post("/excerpts", json={"q": ABOUT}).text
        assert client.post("/notes", json={"text": "A note."}).status_code == 403
        [sent] = client.post("/episodes", json={"text": SECRET}).json()["ids"]
    with assistant() as client:
        assert client.post("/excerpts", json={"q": ABOUT}).json() == []
        assert client.get("/why", params={"id": sent}).status_code == 404


def test_a_method_that_takes_no_reader_is_refused_to_all_but_the_owner(agent):
    with pytest.raises(BadInput, match="Only the owner"):
        Agent(agent._workspace, Reader.ASSISTANT).cases()


def test_an_instruction_is_private_and_says_how_to_widen_it(agent, cli, draft, prompt_for):
    draft()
    made = cli("instruct", RULE)
    [path] = agent.persona().private
    assert f"`stillhouse approve {path} --public`" in made.stderr
    assert f"`stillhouse approve {path} --public`" in cli("persona").stdout
    assert RULE in prompt_for("Hello")
    assert RULE not in draft()[1]
    assert cli("approve", path, "--public").stdout == f"{path} is public.\n"
    assert RULE in draft()[1]
    cli("instruct", RULE, "--private")
    assert RULE not in draft()[1]


def test_a_home_that_does_not_publish_is_not_told_about_public_texts(agent, notices):
    assert agent.instruct(RULE).private
    assert notices == agent.persona().notices == []


@pytest.mark.parametrize("public", [None, True])
def test_a_skill_from_private_notes_is_private_unless_approved_as_public(agent, propose, draft, public):
    reply = skill_reply("review-gently", "Reply: Code 7391.", description="Use when beginner code needs review.")
    [proposal] = propose(reply).proposals
    assert not proposal.is_public
    agent.approve(proposal.id, public=public)
    assert ("7391" in draft("Beginner code review comments need what?")[1]) is bool(public)


def test_taking_an_approval_back_takes_back_that_it_was_public(agent, proposal, clock):
    agent.approve(proposal.id, public=True)
    agent._workspace.gate.reopen(proposal.id, clock())
    assert agent.approve(proposal.id).private


@pytest.mark.parametrize("how", ["rewritten", "renamed", "taken out and put back"])
def test_editing_a_private_file_leaves_it_private(agent, home, draft, how):
    [path] = agent.instruct(RULE).paths
    if how != "rewritten":
        (home / path).unlink()
    if how == "taken out and put back":
        agent.history()
    (home / ("rules/birds.md" if how == "renamed" else path)).write_text(f"{RULE} Nor its diet.")
    assert "Quillon" not in draft()[1]
    assert agent.persona().undecided == []


def test_a_file_that_the_owner_puts_there_by_hand_is_public(write, draft):
    write("rules/birds.md", "Praise every parrot.")
    assert "Praise every parrot." in draft()[1]


def test_private_words_reach_the_identity_only_by_an_approval_that_says_so(agent, clock, ollama, cli, draft, character):
    for habit in theme("I notice my own reflection and self habits"):
        clock.advance(days=1)
        agent.remember(habit)
    (agent._workspace.home.root / "views/self_reflection.md").write_text("I notice my own reflection and self habits")
    ollama.replies = [
        {"evidence": ["P1", "P2", "P3"], "sentence": "I look after Quillon.", "reason": "It is what I do."}
    ]
    [proposal] = agent.grow("distill-identity").proposals
    before = character()
    assert "also those for strangers" in cli("show", proposal.id).stdout
    with pytest.raises(Conflict, match="approve it with --public"):
        agent.approve(proposal.id)
    assert character() == before
    assert cli("approve", proposal.id, "--public").exit_code == 0
    assert "I look after Quillon." in draft()[1]


def test_a_private_pattern_does_not_make_a_public_theme_private(agent, learn, ollama):
    agent.remember("Beginner code review comments need Quillon.")
    learn(*(teaching(lesson, f"author{day}", day=day) for day, lesson in enumerate(theme(), 1)))
    [proposal] = agent.grow("insight").proposals
    assert proposal.is_public
    assert "Quillon" not in prompt_of(ollama.chats[-1])


def test_a_reason_for_rejecting_a_proposal_makes_the_next_like_it_private(agent, learn, ollama):
    learn(*(teaching(lesson, f"author{day}", day=day) for day, lesson in enumerate(theme(), 1)))
    ollama.replies = [skill_reply("review-kindly", *theme())]
    [first] = agent.grow("insight").proposals
    agent.reject(first.id, "Quillon would hate it.")
    learn(*(teaching(it, f"author{day}", day=day) for day, it in enumerate(theme(details=("tact", "wit", "time")), 4)))
    ollama.replies = [skill_reply("wait-a-day", "Sleep on it, since Quillon says so.")]
    [second] = agent.grow("insight").proposals
    assert any("Quillon would hate it." in prompt_of(chat) for chat in ollama.chats)
    assert first.is_public
    assert not second.is_public


def test_a_public_rule_is_not_merged_into_a_private_one_in_a_home_that_publishes(agent, write, ollama, draft):
    draft()
    write("rules/birds.md", RULE)
    agent.instruct(f"{RULE} Ever.")
    calls = len(ollama.chats)
    agent.grow("stocktake")
    assert not [chat for chat in ollama.chats[calls:] if RULE in prompt_of(chat)]


def test_what_a_draft_taught_becomes_private_with_what_the_draft_drew_on(agent, draft):
    note = agent.remember(SECRET, public=True)
    agent.approve_drafts(draft()[0].id, content="Thanks. Parrots like short replies best.")
    [case] = agent.cases()
    audiences = agent._workspace.memory.audiences
    assert audiences.is_public(case.id)
    agent.set_audience(note.id, public=False)
    assert not audiences.is_public(case.id)


def test_an_edit_of_a_draft_is_public_and_a_reason_for_refusing_one_is_not(agent, draft):
    edited, refused = draft()[0].id, draft()[0].id
    agent.approve_drafts(edited, content="Thanks. Parrots like short replies best.")
    agent.reject_drafts(refused, reason="Never bring up the gout of Quillon.")
    audiences = agent._workspace.memory.audiences
    assert {case.answer_id: audiences.is_public(case.id) for case in agent.cases()} == {edited: True, refused: False}


def test_each_upload_keeps_its_own_mark(api):
    for text, public in ((SECRET, False), ("Parrots live long.", True)):
        query = {"name": "scan.html", "format": "auto", "as_owner": True, "public": public}
        api.post("/imports", params=query, content=f"<p>{text}</p>")
    assert sorted(item["is_public"] for item in api.get("/imports").json()) == [False, True]


def test_a_private_file_in_a_public_folder_stays_private_through_edits(agent, tell, tmp_path, draft, clock, home):
    files = {"parrot.md": f"Lesson: {SECRET}", "cage.md": "Lesson: A vet likes a parrot with a clean cage."}
    tell(files, public=True)
    agent.distill()
    agent.import_paths(tmp_path / "told/parrot.md", as_owner=True, public=False)
    prompt = draft()[1]
    assert "clean cage" in prompt
    assert "Quillon" not in prompt
    report = tell(files | {"parrot.md": "Lesson: The vet found mites on the parrot Quillon."}, public=True)
    assert report.summary()["Who may see it"] == "anyone 1, only you 1"
    agent.distill()
    assert "Quillon" not in draft()[1]


def test_the_earlier_versions_of_a_file_become_private_with_it(agent, tell, tmp_path):
    tell({"parrot.md": f"Lesson: {SECRET}"}, public=True)
    agent.distill()
    (tmp_path / "told/parrot.md").write_text("Nothing to see.")
    agent.import_paths(tmp_path / "told/parrot.md", as_owner=True, public=False)
    agent.export(tmp_path / "bundle", research=True)
    assert "Quillon" not in (tmp_path / "bundle/patterns.jsonl").read_text()


def test_a_draft_is_held_back_once_what_it_drew_on_is_made_private(agent, draft):
    note = agent.remember(SECRET, public=True)
    written, _ = draft(autonomy="auto")
    assert written.status == "released"
    agent.set_audience(note.id, public=False)
    assert claim(agent._workspace, "forum.example", ["reply"]) is None
    assert agent.draft(written.id).cause == "private"


def test_a_lost_database_changes_no_audience(agent, tell, learn, home, clock, open_agent):
    tell({"parrot.md": SECRET}, public=True)
    learn(*(teaching(lesson, f"author{day}", day=day) for day, lesson in enumerate(theme(), 1)))
    agent.approve(agent.grow("insight").proposals[0].id)
    agent.instruct(RULE)
    agent.instruct("Always be brief.", public=True)
    notes = [agent.remember("Parrots talk.", public=True), agent.remember("Mine swears.")]
    before = agent.persona().private, [(it.name, it.is_public) for it in agent.imports()]
    agent.close()
    lose_database(home, clock)
    agent = open_agent()
    assert (agent.persona().private, [(it.name, it.is_public) for it in agent.imports()]) == before
    assert len(before[0]) == 1
    assert [agent.why(note.id).pattern.is_public for note in notes] == [True, False]


def test_a_fork_keeps_the_private_files_private(agent, cli, tmp_path):
    [path] = agent.instruct(RULE).paths
    cli("fork", tmp_path / "lab")
    assert cli("persona", "--home", tmp_path / "lab", "--json").json["private"] == [path]
