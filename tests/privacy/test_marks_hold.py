"""What is private stays so under another name, in another version and in another home. What is public is not lost."""

import shutil

import pytest

from stand_ins.samples import teaching, theme
from stillhouse import Agent
from stillhouse.errors import BadInput
from stillhouse.memory import Reader
from tests.privacy.test_audiences import ABOUT, RULE, SECRET, lose_database


def test_a_rule_that_is_made_private_takes_its_earlier_versions(agent, home, draft):
    [path] = agent.instruct(RULE, public=True).paths
    (home / path).write_text(RULE + " Ever.")
    edit = agent.history()[0]
    assert "Quillon" in draft()[1]
    agent.set_audience(path, public=False)
    assert "Quillon" not in str(Agent(agent._workspace, Reader.ASSISTANT).history())
    agent.rollback(edit.id)
    assert "Quillon" not in draft()[1]


@pytest.mark.parametrize("name", ["new.md", "birds.md"])
def test_a_copy_of_a_private_rule_is_private(agent, home, write, draft, name):
    write("rules/birds.md", "Praise every parrot.")
    [path] = agent.instruct(RULE).paths
    write(f"rules/{name}", (home / path).read_text() + "\nNor its diet.\n")
    assert "Quillon" not in draft()[1]


def test_a_home_is_no_template(agent, tmp_path, home):
    with pytest.raises(BadInput, match="private files would become public"):
        Agent.init(tmp_path / "other", template=str(home))


@pytest.mark.parametrize("first", [None, False])
def test_a_public_import_does_not_widen_what_its_path_held_before(agent, tmp_path, draft, first):
    scan = tmp_path / "scan.html"
    scan.write_text(f"<p>Lesson: {SECRET}</p>")
    agent.import_paths(scan, as_owner=True, public=first)
    scan.write_text("<p>Lesson: A vet weighs the parrot first.</p>")
    agent.import_paths(scan, as_owner=True, public=True)
    agent.distill()
    prompt = draft()[1]
    assert "weighs" in prompt
    assert "Quillon" not in prompt


@pytest.mark.parametrize("act", [shutil.move, shutil.copy])
def test_a_private_file_of_a_public_folder_is_private_under_another_name(agent, tell, tmp_path, draft, act):
    tell({"parrot.md": f"Lesson: {SECRET}", "bread.md": "Bread needs salt."}, public=True)
    folder = tmp_path / "told"
    agent.import_paths(folder / "parrot.md", as_owner=True, public=False)
    act(folder / "parrot.md", folder / "bird.md")
    agent.import_paths(folder, as_owner=True, sync=True)
    agent.distill()
    assert "Quillon" not in draft()[1]


@pytest.fixture
def withdrawn(agent, tell, draft):
    tell({"parrot.md": f"Lesson: {SECRET}"}, public=True)
    agent.distill()
    assert "Quillon" in draft()[1]
    agent.set_audience(agent.search("Quillon")[0].id, public=False)


def test_a_pattern_that_was_made_private_is_not_learned_again_from_an_edit(agent, withdrawn, tell, draft):
    assert "Quillon" not in str(Agent(agent._workspace, Reader.ASSISTANT).excerpts(ABOUT))
    tell({"parrot.md": f"Lesson: {SECRET}\n\nIt likes nuts."})
    agent.distill()
    assert "Quillon" not in draft()[1]


def test_a_pattern_that_was_made_private_stays_so_in_a_fork_and_after_a_repair(
    agent, withdrawn, cli, home, tmp_path, clock
):
    cli("fork", tmp_path / "lab")
    agent.close()
    lose_database(home, clock)
    for root in (home, tmp_path / "lab"):
        with Agent.open(root) as other:
            other.distill()
            assert [hit.is_public for hit in other.search("Quillon") if "Quillon" in hit.text] == [False]


def test_a_better_answer_to_a_draft_is_private_unless_it_is_to_be_published(agent, draft):
    agent.feedback(draft()[0].id, good=False, better=f"Lesson: {SECRET}")
    assert not agent._workspace.memory.audiences.is_public(agent.cases()[0].id)
    agent.cycle()
    assert "Quillon" not in draft()[1]


def test_a_private_note_does_not_replace_a_public_lesson(agent, learn, ollama, draft):
    learn(teaching("A vet should see a parrot every year."))
    ollama.relate = lambda *_: "same"
    agent.remember("A vet should see a parrot every single year.")
    agent.distill()
    prompt = draft()[1]
    assert "every year" in prompt
    assert "single" not in prompt


def test_a_skill_from_public_notes_is_public_after_a_repair(agent, clock, home, open_agent):
    for text in theme():
        clock.advance(days=1)
        agent.remember(text, public=True)
    [proposal] = agent.grow("insight").proposals
    agent.approve(proposal.id)
    agent.close()
    lose_database(home, clock)
    persona = open_agent().persona()
    assert persona.skills
    assert persona.private == []


@pytest.mark.parametrize("dry_run", [False, True])
def test_the_owners_file_is_private_though_it_looks_like_an_agents_log(agent, file_of, dry_run):
    log = file_of(teaching(SECRET))
    assert agent.import_paths(log, dry_run=True).public == 1
    assert agent.import_paths(log, as_owner=True, dry_run=dry_run).public == 0
