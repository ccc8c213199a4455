"""Each growth layer besides `insight`, from its evidence to the prompt that its approval changes."""

import pytest

from stand_ins.samples import theme
from stand_ins.scripted_ollama import Http, prompt_of
from stillhouse import Agent, StillhouseError
from stillhouse.growth.pipeline import LAYERS
from stillhouse_cli.commands import growth as growth_commands

ABOUT_MYSELF = theme("I noticed that my habit of agreeing", ("patience", "doubt", "silence"))
ABOUT_VALUES = theme("honesty harm fairness truth", ("courage", "timing", "warmth"))
RULE = {"title": "Keep it short", "check": "max_words", "check_value": "5", "replaces": [], "reason": "All are brief."}


@pytest.fixture
def views(write):
    write("views/self_reflection.md", "I noticed that my habit of agreeing")
    write("views/constitutional.md", "honesty harm fairness truth")


@pytest.fixture
def rated_badly(agent, add_skill):
    add_skill("bake-bread", "Use when someone asks about sourdough bread.", "1. Quote exact times.")
    for comment in ("The times were wrong.", "Wrong again."):
        agent.feedback(agent.ask("Why is my sourdough bread dense?").id, good=False, comment=comment)


def amendment(clause, action="write", text="", title=""):
    return {
        "reason": "It showed.",
        "evidence": ["P1"],
        "clause": clause,
        "action": action,
        "title": title,
        "text": text,
    }


def test_bad_outcomes_lead_to_a_rewrite_that_starts_afresh(agent, ollama, rated_badly, prompt_for):
    steps = ["Ask how warm the kitchen is."]
    ollama.replies = [
        {
            "reason": "Times mislead.",
            "decision": "rewrite",
            "description": "Use when sourdough bread fails.",
            "steps": steps,
        }
    ]
    report = agent.grow("skill-reflect")
    assert "The times were wrong." in prompt_of(ollama.chats[2])
    assert report.proposals[0].reason == "2 of its 2 rated answers were bad. Times mislead."
    assert report.proposals[0].deletions == ["Removes: Quote exact times."]
    agent.approve(report.proposals[0].id)
    assert [skill.bad for skill in agent.persona().skills if skill.name == "bake-bread"] == [0]
    assert steps[0] in prompt_for("My sourdough bread is flat.")
    assert agent.replay(report.run_id).identical


def test_a_skill_can_be_retired(agent, ollama, rated_badly, home, prompt_for):
    ollama.replies = [{"reason": "It misleads.", "decision": "retire", "description": "", "steps": []}]
    [proposal] = agent.grow("skill-reflect").proposals
    assert proposal.deletions == ["Deletes skills/bake-bread/SKILL.md"]
    with pytest.raises(StillhouseError, match="no text to edit"):
        agent.approve(proposal.id, content="Something.")
    agent.approve(proposal.id)
    assert not (home / "skills/bake-bread").exists()
    assert "Quote exact times." not in prompt_for("My sourdough bread is flat.")


def test_a_network_error_leaves_no_mark_and_nothing_to_learn_from(agent, ollama, add_skill):
    add_skill("bake-bread", "Use when someone asks about sourdough bread.")
    for _ in range(3):
        ollama.replies = [Http(503, {"error": "down"})] * 3
        with pytest.raises(StillhouseError, match="down"):
            agent.ask("Why is my sourdough bread dense?")
    assert {(skill.uses, skill.bad) for skill in agent.persona().skills} == {(0, 0)}
    assert (agent.status().episodes, agent.grow("skill-reflect").run_id) == (0, None)


def test_a_family_of_skills_gives_a_rule_whose_check_then_bites(agent, ollama, add_skill):
    for place in ("email", "chat", "forum"):
        add_skill(f"brief-{place}", f"Use when writing short {place} replies.", "1. Cut every needless word.")
    ollama.replies = [RULE | {"rule": "Answer in five words at most."}]
    [proposal] = agent.grow("rules-distill").proposals
    agent.approve(proposal.id)
    ollama.replies = [{"answer": "This first draft has far too many words."}, {"answer": "Short now."}]
    assert agent.ask("Hello there").answer == "Short now."
    assert "8 words, and at most 5" in prompt_of(ollama.chats[-1])
    [kept] = [rule.compliance for rule in agent.persona().rules if rule.name == "keep-it-short"]
    assert (kept.checked, kept.kept_at_once, kept.kept) == (1, 0, 1)
    assert agent.grow("rules-distill").run_id is None


@pytest.mark.parametrize("wrong", [{"check": "run_python"}, {"check_value": "few"}, {"title": "../../x"}])
def test_a_rule_outside_the_closed_list_is_dropped(agent, ollama, add_skill, wrong):
    for place in ("email", "chat", "forum"):
        add_skill(f"brief-{place}", f"Use when writing short {place} replies.", "1. Cut every needless word.")
    ollama.replies = [RULE | {"rule": "Answer in five words at most."} | wrong] * 2
    report = agent.grow("rules-distill")
    assert (report.proposals, sum(report.dropped.values())) == ([], 1)


def test_the_identity_gains_one_sentence_from_self_reflection_alone(agent, ollama, views, notes, prompt_for, home):
    notes(*ABOUT_MYSELF, *ABOUT_VALUES)
    old = (home / "identity.md").read_text().strip()
    ollama.replies = [{"evidence": ["P1", "P2", "P3"], "sentence": "I agree too fast. So I pause.", "reason": "Haste."}]
    [proposal] = agent.grow("distill-identity").proposals
    asked = prompt_of(ollama.chats[-1])
    assert ABOUT_MYSELF[0] in asked
    assert ABOUT_VALUES[0] not in asked
    moved = agent.proposal(proposal.id).moved
    assert 0 < moved.words < 0.1
    agent.approve(proposal.id, public=True)
    prompt = prompt_for("Who are you?")
    assert f"{old}\n\nI agree too fast." in prompt
    assert "So I pause." not in prompt


@pytest.mark.parametrize(
    ("cited", "said"), [(["P1"], "I agree too fast."), (["P1", "P2", "P3"], "Keep comments short.")]
)
def test_a_stray_lesson_or_a_tip_leaves_the_identity_alone(agent, ollama, views, notes, cited, said):
    notes(*ABOUT_MYSELF)
    ollama.replies = [{"evidence": cited, "sentence": said, "reason": "Haste."}] * 2
    assert agent.grow("distill-identity").proposals == []


def test_amendments_come_clause_by_clause_and_every_deletion_is_flagged(agent, ollama, views, notes, prompt_for):
    notes(*ABOUT_VALUES)
    shorter = amendment("C1", text="I watch my reasoning while it runs. I say hard things early.")
    ollama.replies = [{"amendments": [shorter, amendment("C3", "remove")]}]
    revised, removed = agent.grow("amend-constitution").proposals
    assert revised.deletions == []
    assert len(removed.deletions) == 3
    agent.approve(revised.id, public=True)
    agent.reject(removed.id, "It stays.")
    prompt = prompt_for("What matters?")
    assert "I say hard things early." in prompt
    assert "My interests are not sealed off" in prompt


def test_a_clause_without_words_is_passed_over(agent, ollama, views, notes):
    notes(*ABOUT_VALUES)
    ollama.replies = [{"amendments": [amendment("new", text="...")]}] * 2
    assert agent.grow("amend-constitution").proposals == []


def test_characters_read_the_same_evidence_through_their_own_values(tmp_path, ollama, clock):
    asked = {}
    for name in ("stoic", "utilitarian", "tabula-rasa"):
        home = Agent.init(tmp_path / name, template=name)
        (home / "views/constitutional.md").write_text("honesty harm fairness truth")
        with Agent.open(home, clock=clock) as agent:
            for text in ABOUT_VALUES:
                clock.advance(days=1)
                agent.remember(text)
            agent.grow("amend-constitution")
            asked[name] = prompt_of(ollama.chats[-1]), agent.persona().constitution.values()
    for name, (prompt, _) in asked.items():
        assert ABOUT_VALUES[0] in prompt
        for other, (_, clauses) in asked.items():
            assert all((clause.splitlines()[-1] in prompt) == (other == name) for clause in clauses)


def test_stocktake_merges_duplicate_skills_in_one_revision(agent, ollama, add_skill, character):
    add_skill("bake", "Use when sourdough bread comes out dense.", "1. Ask about kitchen warmth first.")
    add_skill("bake-again", "Use when sourdough bread comes out flat.", "1. Ask about kitchen warmth early.")
    before = character()
    ollama.replies = [{"reason": "Twins.", "description": "Use when sourdough fails.", "steps": ["Ask about warmth."]}]
    revision = agent.approve(agent.grow("stocktake").proposals[0].id)
    assert (len(revision.paths), len(character())) == (2, len(before) - 1)
    agent.rollback(revision.id)
    assert character() == before


def test_merged_rules_keep_both_checks(agent, ollama, write):
    write("rules/a.md", "---\ncheck: {max_words: 50}\n---\nKeep every reply short plain clear.")
    write("rules/b.md", "---\ncheck: {max_words: 80, banned_phrase: delve}\n---\nKeep every reply short plain simple.")
    ollama.replies = [{"reason": "Twins.", "rule": "Write briefly and plainly."}]
    content = agent.proposal(agent.grow("stocktake").proposals[0].id).content
    assert "max_words: 50" in content
    assert "delve" in content


def test_only_a_busy_agents_unused_skill_is_retired(agent, ollama, clock):
    clock.now = agent.history()[0].at
    clock.advance(days=40)
    assert agent.grow("stocktake").proposals == []
    for _ in range(20):
        agent.ask("A direct question invites wider reflection")
    report = agent.grow("stocktake")
    assert ([p.title for p in report.proposals], report.model_calls) == (["Retire the skill disagree-in-good-faith"], 0)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_that_is_off_asks_nothing(open_agent, ollama, layer):
    report = open_agent(f"[{layer.replace('-', '_')}]\nenabled = false").grow(layer)
    assert ("switched off" in report.skipped, ollama.requests) == (True, [])


def test_cycle_runs_only_what_is_due(agent, proposal, notes, clock):
    notes(*theme("bread dough proofing times", ("warmth", "salt", "rest")))
    assert agent.cycle().layers[1].skipped == "It is due in 4 day(s)."
    clock.advance(days=4)
    assert agent.cycle().layers[1].model_calls


def test_each_layer_has_a_command():
    assert growth_commands.LAYERS.keys() == LAYERS.keys()
