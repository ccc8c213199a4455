import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from stand_ins.samples import skill_file, teaching, theme
from stand_ins.scripted_ollama import prompt_of, skill_reply
from stillhouse import StillhouseError
from stillhouse.persona.files import write_files

SKILL = "skills/review-gently/SKILL.md"
STEP = "Remember to review gently every time."
QUESTION = "How do I review this gently?"

# Kills its process just before the nth thing that an approval does to a file or to the database.
CRASH = """
import os, pathlib, sys
from stillhouse import Agent
from stillhouse.store.database import Database

left = int(sys.argv[2])

def fatal(function, when=lambda *_: True):
    def counted(*arguments, **options):
        global left
        if when(*arguments) and (left := left - 1) < 0:
            os._exit(9)
        return function(*arguments, **options)
    return counted

os.fsync = fatal(os.fsync)
for name in ("replace", "unlink", "rmdir"):
    setattr(pathlib.Path, name, fatal(getattr(pathlib.Path, name)))
Database.execute = fatal(Database.execute, lambda _, sql, *rest: sql == "COMMIT")
Agent.open().approve(sys.argv[1])
"""


def tamper(home, sql):
    with closing(sqlite3.connect(home / "state/stillhouse.db")) as database, database:
        assert database.execute(sql).rowcount


def test_approval_writes_the_exact_bytes_and_rollback_takes_them_out(agent, proposal, prompt_for, home, character):
    before = character()
    assert STEP not in prompt_for(QUESTION)
    revision = agent.approve(proposal.id)
    assert (home / SKILL).read_bytes() == agent.proposal(proposal.id).content.encode()
    assert STEP in prompt_for(QUESTION)
    undone = agent.rollback(revision.id)
    assert STEP not in prompt_for(QUESTION)
    assert (character(), agent.proposal(proposal.id).status) == (before, "rolled_back")
    agent.rollback(undone.id)
    assert STEP in prompt_for(QUESTION)
    assert [r.action for r in agent.history()] == ["rolled_back", "rolled_back", "approved", "created"]
    assert agent.verify().ok


def test_an_edit_is_what_gets_written(agent, proposal, home):
    mine = skill_file("review-gently", "Use when reviewing.", "1. My own step.")
    revision = agent.approve(proposal.id, content="\ufeff" + mine.replace("\n", "\r\n"))
    assert ((home / SKILL).read_bytes(), revision.note) == (mine.encode(), "Edited by the owner before approval.")
    assert agent.history()[0] == revision


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (skill_file("../x", "Use it."), "lower-case letters"),
        (skill_file("other-name", "Use it."), "must equal the folder's name"),
        (skill_file("review-gently", "x" * 1025), "1024 characters"),
        (skill_file("review-gently", "Use it.", "word " * 15_000), "tokens of a prompt"),
        ("No front matter.", "front matter"),
        (" ", "is empty"),
    ],
    ids=range(6),
)
def test_an_edit_that_does_not_load_or_fit_is_rolled_back(agent, proposal, character, home, content, cause):
    before = character()
    with pytest.raises(StillhouseError, match=cause):
        agent.approve(proposal.id, content=content)
    assert (character(), len(agent.history()), (home / SKILL).parent.exists()) == (before, 1, False)
    agent.approve(proposal.id)


@pytest.mark.parametrize("path", ["../x", "skills/../x/SKILL.md", "/tmp/x.md", "prompts/answer.md", "rules/../x.md"])
def test_the_writer_takes_only_the_characters_paths(tmp_path, path):
    with pytest.raises(StillhouseError, match="nothing was written"):
        write_files(tmp_path / "root", [("identity.md", "Fine."), (path, "Not fine.")])
    assert list(tmp_path.iterdir()) == []


def test_a_decided_proposal_cannot_be_decided_again(agent, proposal):
    with pytest.raises(StillhouseError, match="reason is empty"):
        agent.reject(proposal.id, " ")
    agent.reject(proposal.id, "No.")
    with pytest.raises(StillhouseError, match="is rejected"):
        agent.approve(proposal.id)
    assert ([p.note for p in agent.proposals(status="rejected")], agent.proposals()) == (["No."], [])


def test_of_two_proposals_for_one_file_the_second_goes_stale(agent, ollama, add_skill, propose, character):
    add_skill("review-gently", "Use when beginner code review comments are due.", "1. Be kind.")
    [first] = propose(skill_reply("x", "Be kind.", "Make three points.", updates="review-gently")).proposals
    for _ in range(2):
        agent.feedback(agent.ask("Beginner code review comments?").id, good=False)
    ollama.replies = [{"reason": "Bad.", "decision": "retire", "description": "", "steps": []}]
    [second] = agent.grow("skill-reflect").proposals
    agent.approve(first.id)
    approved = character()
    with pytest.raises(StillhouseError, match=r"is stale.*has changed"):
        agent.approve(second.id)
    assert (character(), agent.proposals()) == (approved, [])


def test_an_owners_edit_makes_a_proposal_stale_at_once_and_frees_its_evidence(agent, proposal, add_skill):
    add_skill("review-gently", "Use when it suits me.")
    assert (agent.proposal(proposal.id).status, agent.status().pending_proposals) == ("stale", 0)
    assert agent.grow("insight").model_calls


def test_owners_edits_enter_the_history_and_can_be_rolled_back(agent, write, home, character, prompt_for):
    first = character()
    write("identity.md", "I am terse.")
    assert "I am terse." in prompt_for("Hello")
    (home / "rules/say-how-sure.md").unlink()
    deleted, edited, created = agent.history()
    assert (edited.action, edited.paths, deleted.paths) == ("edited", ["identity.md"], ["rules/say-how-sure.md"])
    agent.rollback(deleted.id)
    assert (home / "rules/say-how-sure.md").exists()
    write("identity.md", "Typed a moment ago.")
    agent.rollback(created.id)
    assert character() == first
    assert "+Typed a moment ago." in agent.history()[1].diff


def test_history_outlives_the_journals(agent, proposal, clock):
    revision = agent.approve(proposal.id)
    clock.advance(days=400)
    agent.distill()
    assert agent.status().counts["journals_pruned"]
    agent.rollback(revision.id)
    assert agent.verify().ok


def test_a_crash_at_any_point_leaves_the_old_state_or_the_new(agent, open_agent, ollama, add_skill, character, home):
    add_skill("bake", "Use when sourdough bread comes out dense.", "1. Ask about kitchen warmth first.")
    add_skill("bake-again", "Use when sourdough bread comes out flat.", "1. Ask about kitchen warmth early.")
    ollama.replies = [{"reason": "Twins.", "description": "Use when sourdough fails.", "steps": ["Ask about warmth."]}]
    [merge], old, crashes = agent.grow("stocktake").proposals, agent.persona().skills, 0
    while agent.proposal(merge.id).status == "pending":
        assert (agent.persona().skills, len(agent.history())) == (old, 2)
        ended = subprocess.run([sys.executable, "-c", CRASH, merge.id, str(crashes)], env=os.environ)
        assert ended.returncode == 9
        agent, crashes = open_agent(), crashes + 1
    assert crashes > 8
    assert agent.status().counts["gate.undone"] > 3
    assert [skill.body for skill in agent.persona().skills if "bake" in skill.name] == ["1. Ask about warmth."]
    assert (len(agent.history()), agent.verify().ok, (home / "state/undo.json").exists()) == (3, True, False)


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE audit SET record = replace(record, 'proposed', 'rejected') WHERE number = 2",
        "DELETE FROM audit WHERE number = 2",
        "DELETE FROM audit WHERE number = 3",
        "UPDATE audit SET record = 'junk' WHERE number = 2",
        "DELETE FROM blobs WHERE for_good",
        "UPDATE proposals SET record = replace(record, 'gently every', 'rudely every')",
    ],
)
def test_verify_finds_a_changed_audit_log(agent, proposal, home, cli, sql):
    agent.approve(proposal.id)
    tamper(home, sql)
    result = cli("verify")
    assert (result.exit_code, "audit" in result.stdout.lower()) == (1, True)


def test_a_proposal_that_was_altered_in_the_store_is_not_applied(agent, proposal, home):
    tamper(home, "UPDATE proposals SET record = replace(record, 'gently every', 'rudely every')")
    with pytest.raises(StillhouseError, match="not what the audit log says"):
        agent.approve(proposal.id)


def test_a_trial_answers_the_same_situations_both_ways_and_changes_nothing(agent, ollama, proposal, character):
    with pytest.raises(StillhouseError, match="stillhouse ask"):
        agent.trial(proposal.id)
    for text in (QUESTION, "Name a fruit."):
        agent.ask(text)
    before, episodes, uses = character(), agent.status().episodes, agent.persona().skills
    ollama.script = lambda request: {"answer": "With." if STEP in prompt_of(request) else "Without."}
    trial = agent.trial(proposal.id)
    sides = [(c.situation, c.before.answer, c.after.answer, c.same_prompt) for c in trial.comparisons]
    assert sides == [(QUESTION, "Without.", "With.", False), ("Name a fruit.", "Without.", "Without.", True)]
    assert ollama.chats[-3]["options"] == ollama.chats[-1]["options"]
    assert (character(), agent.status().episodes, agent.persona().skills) == (before, episodes, uses)
    assert agent.replay(trial.run_id).identical


@pytest.fixture
def taught(open_agent, file_of):
    agent = open_agent("[distill]\nbatch_episodes = 1")
    agent.import_paths(file_of(*(teaching(text, f"author{n}", day=n + 1) for n, text in enumerate(theme()))))
    agent.distill()
    return agent.grow("insight").proposals[0]


def test_why_and_revoke_reach_through_a_skill_to_a_rule(agent, taught, ollama, add_skill, write, home, character):
    learned = agent.approve(taught.id)
    write(SKILL, (home / SKILL).read_text() + "2. Again.\n")
    for name in ("review-softly", "review-kindly"):
        add_skill(name, "Use when you need to review.", f"1. {STEP}")
    rule = {
        "rule": "Never mock.",
        "title": "No mocking",
        "check": "none",
        "check_value": "",
        "replaces": [],
        "reason": ".",
    }
    ollama.replies = [rule]
    ruled = agent.approve(agent.grow("rules-distill").proposals[0].id)
    for subject in ("review-gently", "no-mocking", "rules/no-mocking.md", taught.id, ruled.id):
        assert agent.why(subject).authors == ["author0", "author1", "author2"]
    assert agent.why(agent.why(taught.id).patterns[0].id).shaped == ["rules/no-mocking.md", SKILL]
    before, report = character(), agent.revoke("author1", apply=True)
    assert {(d.path, d.revision) for d in report.dependents} == {(SKILL, learned.id), ("rules/no-mocking.md", ruled.id)}
    assert character() == before


def test_revoking_an_author_makes_a_proposal_stale_and_a_preview_does_not(agent, taught):
    assert agent.revoke("author1").stale_proposals == [taught.id]
    assert agent.proposal(taught.id).status == "pending"
    agent.revoke("author1", apply=True)
    with pytest.raises(StillhouseError, match="withdrawn"):
        agent.approve(taught.id)


def test_rolling_back_a_skill_undoes_a_later_merge_whole(agent, proposal, ollama, add_skill, home):
    added = agent.approve(proposal.id)
    add_skill("zz-mine", "Use when you need to review gently.", f"1. {STEP} Always.")
    ollama.replies = [{"reason": "Twins.", "description": "Use when reviewing.", "steps": ["Be gentle."]}]
    merge = agent.approve(agent.grow("stocktake").proposals[0].id)
    undone = agent.rollback(added.id)
    assert ((home / SKILL).exists(), (home / "skills/zz-mine/SKILL.md").exists()) == (False, True)
    assert (merge.id in undone.note, len(agent.proposals(status="rolled_back"))) == (True, 2)
    redone = agent.rollback(undone.id)
    assert len(agent.proposals(status="approved")) == 2
    agent.rollback(redone.id)
    assert len(agent.proposals(status="rolled_back")) == 2


def test_undoing_a_return_to_the_first_character_restores_the_approval(agent, proposal):
    agent.approve(proposal.id)
    agent.rollback(agent.rollback("rev-1").id)
    assert agent.proposal(proposal.id).status == "approved"


def test_init_never_mixes_in_another_character(agent, home, character, cli):
    (home / "identity.md").unlink()
    before = character()
    assert "keeps the character" in cli("init", "--template", "cynic").stderr
    assert character() == before


def test_a_link_is_not_cut(agent, write, home, tmp_path):
    (tmp_path / "mine.md").write_text("I live elsewhere.")
    (home / "identity.md").unlink()
    (home / "identity.md").symlink_to(tmp_path / "mine.md")
    with pytest.raises(StillhouseError, match="is a link"):
        agent.rollback("rev-1")


def test_a_long_skill_blocks_no_other_change(agent, add_skill, propose):
    add_skill("tome", "Use for tax forms.", "word " * 10_000)
    assert agent.approve(propose().proposals[0].id)
