"""From corrections to a skill, its trial, and its way back."""

import pytest

from stand_ins.samples import skill_file
from stand_ins.scripted_ollama import default_script, fields_of, prompt_of, skill_reply
from stillhouse import StillhouseError
from stillhouse.chat import Scene
from stillhouse.recall import skills as routing
from stillhouse.review.marking import verdict_on

LEAKS = [
    f"The kitchen pipe is leaking water {when}" for when in ["today", "again", "badly", "slowly", "nightly", "upstairs"]
]
LEAKS += [f"The kitchen pipe is leaking water {where}" for where in ("outside", "below")]
DESCRIBED = {"description": "Use when someone reports that water escapes."}
LONG = "I am sorry to hear of it, and somebody will be with you before the day is out, {}."


def obeying(request):
    """Says what a skill in its prompt dictates, and otherwise "general"."""
    if "answer" not in fields_of(request):
        return DESCRIBED if list(fields_of(request)) == ["description"] else default_script(request)
    _, found, rest = prompt_of(request).partition("Reply with exactly this: ")
    return {"answer": rest.split("\n")[0] if found else "general"}


@pytest.fixture
def agent(open_agent, ollama):
    ollama.script = obeying
    return open_agent("[chat]\nepisodes = 0\nexcerpts = 0")


@pytest.fixture
def plumbing(agent):
    agent.add_cases([(text, "plumbing") for text in LEAKS] + [("Name a stone fruit.", "general")])
    [made] = agent.grow("corrections").proposals
    return made


@pytest.fixture
def harmful(agent, propose):
    def make(step="Reply with exactly this: roofing"):
        reply = skill_reply("leaks", step, description="Use when the kitchen pipe is leaking water.")
        [made] = propose(reply).proposals
        return made

    return make


def test_corrections_become_a_skill_that_is_tried_on_the_cases_it_never_saw(agent, ollama, character, plumbing):
    proposal = agent.proposal(plumbing.id)
    tried = {comparison.situation for comparison in proposal.last_trial.comparisons}
    assert (proposal.status, proposal.tally.summary) == ("pending", "Fixes 4, breaks 0, of 4.")
    assert (proposal.tally.untouched, proposal.days, set(proposal.chosen_for)) == (1, 1, set(LEAKS))
    assert {text for text in LEAKS if text in prompt_of(ollama.chats[0])} == set(LEAKS) - tried
    assert "plumbing" not in prompt_of(ollama.chats[1])
    assert "skills/answer-plumbing/SKILL.md" not in map(str, character())
    assert all(agent.replay(run.id).identical for run in agent.runs())
    assert agent.grow("corrections").run_id is None


def test_a_trial_asks_as_the_owner_would_be_answered(open_agent, ollama, plumbing, agent):
    tried = ollama.chats[-1]["messages"][-1]["content"]
    agent.approve(plumbing.id)
    open_agent("[chat]\ncases = 0\nepisodes = 0\nexcerpts = 0").ask(next(text for text in LEAKS if text in tried))
    assert ollama.chats[-1]["messages"][-1]["content"] == tried


def test_a_skill_is_chosen_by_the_situations_it_came_from(agent, open_agent, plumbing):
    agent.approve(plumbing.id)
    without_cases = open_agent("[chat]\ncases = 0")
    assert without_cases.ask("The kitchen pipe is leaking fast").answer == "plumbing"
    assert without_cases.ask("Name a stone fruit.").skills == []


def test_a_skill_yields_to_a_nearer_case_that_wants_another_answer(agent, plumbing):
    agent.approve(plumbing.id)
    agent.add_cases([("The kitchen pipe is leaking gas", "emergency")])
    assert agent.ask("The kitchen pipe is leaking gas now").skills == []


def test_a_skill_is_chosen_where_it_was_rated_good_and_by_its_examples(agent, write):
    text = skill_file("mend", "Use when a kettle breaks.").replace("\n---", "\nexamples: [My socket sparks]\n---")
    write("skills/mend/SKILL.md", text)
    assert (agent.ask("My socket sparks loudly").skills, agent.ask("Descaling vinegar lemon").skills) == (["mend"], [])
    agent.feedback(agent.ask("Kettle breaks: descaling vinegar lemon").id, good=True)
    assert agent.ask("Descaling vinegar lemon").skills == ["mend"]


def test_a_skill_must_match_better_where_a_message_is_an_everyday_one(agent, add_skill, monkeypatch):
    add_skill("mend", "Use when a kettle breaks.")
    message = "Which kettle brand sells best online"
    monkeypatch.setattr(routing, "everyday_messages", lambda: ["Name some stone fruit"])
    assert agent.ask(message).skills == ["mend"]
    monkeypatch.setattr(routing, "everyday_messages", lambda: ["Which toaster brand sells best online"])
    assert (agent.ask(message).skills, agent.ask("My kettle breaks").skills) == ([], ["mend"])


def test_corrections_of_a_skills_answers_edit_that_skill(agent, add_skill):
    add_skill("leaks", "Use when the kitchen pipe is leaking water.")
    for text in LEAKS[:3]:
        agent.feedback(agent.ask(text).id, good=False, comment="Say where the stopcock is.")
    assert agent.grow("corrections").proposals[0].title == "Update the skill leaks"


def test_a_skill_that_no_longer_loads_is_not_edited(agent, add_skill, write):
    add_skill("leaks", "Use when the kitchen pipe is leaking water.")
    for text in LEAKS[:3]:
        agent.feedback(agent.ask(text).id, good=False, comment="Say where the stopcock is.")
    write("skills/leaks/SKILL.md", "No front matter.")
    assert agent.grow("corrections").proposals[0].title.startswith("Add the skill")


def test_giving_no_answer_is_no_fix():
    scene = Scene(situation="Hello.", persona={"rules/short.md": "---\ncheck: {max_words: 2}\n---\nBe brief."})
    assert verdict_on("Far too many words.", "", None, (scene, scene)) == "broke"


def test_a_rewrite_is_not_tried_on_the_answers_that_it_was_shown(agent, add_skill, ollama):
    add_skill("leaks", "Use when the kitchen pipe is leaking water.")
    for text in LEAKS[:3]:
        agent.feedback(agent.ask(text).id, good=False, better="plumbing")
    rewritten = {"description": "Use when a kitchen pipe leaks.", "steps": ["Reply with exactly this: plumbing"]}
    ollama.replies = [rewritten | {"reason": "Wrong.", "decision": "rewrite"}]
    assert agent.grow("skill-reflect").proposals[0].tally.marked == 0


def test_an_outsiders_message_in_a_trial_is_shown_only_on_request(agent, harmful, file_of, cli):
    agent.import_paths(file_of({"text": LEAKS[0], "author": "wren"}))
    made = harmful()
    assert LEAKS[0] in cli("show", made.id, "--trial").stdout
    for command in (
        ["show", made.id],
        ["show", made.id, "--json"],
        ["pick", made.id, 1, "a", "--json"],
        ["cases", "--json"],
    ):
        result = cli(*command)
        assert (result.exit_code, LEAKS[0] in result.stdout) == (0, False)


def test_dropping_a_case_makes_its_proposal_stale(agent, plumbing):
    agent.drop_case(agent.proposal(plumbing.id).evidence[0].id)
    assert agent.proposal(plumbing.id).status == "stale"


def test_one_that_measures_worse_is_not_queued_stays_visible_and_is_still_the_owners_to_approve(agent, harmful, cli):
    agent.add_cases([(text, "general") for text in LEAKS[:5]])
    made = harmful()
    assert (made.status, made.tally.summary, agent.proposals()) == ("worse", "Fixes 0, breaks 5, of 5.", [])
    assert "--status worse" in cli("proposals").stderr
    assert "Fixes 0, breaks 5, of 5." in cli("proposals", "--status", "worse").stdout
    agent.approve(made.id)
    assert (agent.trial(made.id).tally.breaks, agent.proposal(made.id).status) == (5, "approved")


@pytest.mark.parametrize(
    ("cases", "status", "summary"),
    [(1, "worse", "Fixes 0, breaks 1, of 1."), (2, "worse", "Fixes 0, breaks 2, of 2.")],
)
def test_one_broken_case_of_the_owners_stops_it(agent, harmful, cases, status, summary):
    agent.add_cases([(text, "general") for text in LEAKS[:cases]])
    made = harmful()
    assert (made.status, made.tally.summary) == (status, summary)


@pytest.mark.parametrize(("elsewhere", "status"), [("roofing", "worse"), ("orchard", "pending")])
def test_a_wrong_answer_is_worse_if_it_is_the_one_for_other_messages(agent, harmful, elsewhere, status):
    agent.add_cases([*((text, "plumbing") for text in LEAKS[:3]), ("Name a stone fruit.", elsewhere)])
    assert harmful().status == status


def test_a_trial_keeps_to_its_budget(open_agent, agent, ollama, harmful):
    agent._workspace.settings = open_agent("[gate]\ntrial_cases = 3")._workspace.settings
    agent.add_cases([(text, "general") for text in LEAKS])
    assert harmful().tally.marked == 3
    assert sum("answer" in fields_of(chat) for chat in ollama.chats) == 6


def test_a_rules_check_marks_what_has_no_short_answer(agent, harmful):
    agent.add_cases([(text, LONG.format("friend")) for text in LEAKS[:3]])
    assert harmful("Reply with exactly this: Great question, that.").status == "worse"


def test_the_owner_picks_blind_and_each_pick_is_a_case(agent, harmful, cli):
    for text in LEAKS[:3]:
        agent.feedback(agent.ask(text).id, good=False, comment="Too vague.")
    made = harmful()
    shown = cli("show", made.id).stdout
    assert (made.tally.open, "BEFORE" in shown, f"stillhouse pick {made.id} 3 a|b" in shown) == (3, False, True)
    for number, comparison in enumerate(agent.proposal(made.id).last_trial.comparisons, 1):
        cli("pick", made.id, number, "b" if comparison.after_is_a else "A")
    assert (agent.proposal(made.id).status, [case.wanted for case in agent.cases()[:3]]) == ("worse", ["general"] * 3)
    with pytest.raises(StillhouseError, match="waits for no pick"):
        agent.pick(made.id, 1, "a")


def test_a_pick_never_replaces_an_answer_that_the_owner_wrote(agent, harmful):
    agent.add_cases([(LEAKS[0], LONG.format("friend"))])
    agent.pick(harmful().id, 1, "a")
    assert [case.wanted for case in agent.cases()] == [LONG.format("friend")]


def test_a_skill_that_would_never_be_chosen_says_so(agent, propose):
    for text in ("What will Tuesday's lottery numbers be?", "Where did my grandfather hide his watch?"):
        agent.ask(text)
    [made] = propose(skill_reply("admit", description="Use when you are asked something you do not know.")).proposals
    assert made.tally.summary == "Too little to tell. It would have been chosen for none of the last 2 message(s)."


@pytest.mark.parametrize(("good_since", "proposals"), [(1, 1), (4, 0)])
def test_a_change_whose_ratings_fall_is_proposed_for_rolling_back(
    agent, harmful, clock, character, good_since, proposals
):
    made = harmful()
    for number in range(5):
        agent.feedback(agent.ask(f"Question {number}?").id, good=True)
    before = character()
    clock.advance(minutes=1)
    agent.approve(made.id)
    clock.advance(minutes=1)
    for number, text in enumerate(LEAKS[:5]):
        agent.feedback(agent.ask(text).id, good=number < good_since)
    found = agent.grow("regressions").proposals
    assert [it.title for it in found] == ["Roll back: Add the skill leaks"] * proposals
    for undoing in found:
        assert (undoing.reason, character() == before) == (
            "It did harm. Before it: 5 of 5 kept. Since: 1 of 5 kept.",
            False,
        )
        agent.approve(undoing.id)
        assert character() == before


def test_the_week_and_the_console_say_whether_it_is_getting_better(agent, clock, visiting):
    for corrected in (9, 1):
        clock.advance(days=7)
        for number in range(10):
            answer = agent.ask(LEAKS[number % 2])
            if number < corrected:
                agent.feedback(answer.id, good=False, better="plumbing")
    finding = "You corrected 10% of its answers lately, and 90% before. It is getting better."
    report = agent.report(weekly=True).markdown
    assert (finding in report, "| 10 | 90% | 8 | 0 of 0 | 0 |" in report) == (True, True)
    with visiting() as visitor:
        assert finding in visitor.open("/activity/improvement").text
