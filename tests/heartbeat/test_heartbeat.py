import json

import pytest

from stand_ins.samples import TOPICS, teaching
from stand_ins.scripted_heartbeat import RESEARCH
from stand_ins.scripted_ollama import Http, chat_reply, fields_of, prompt_of
from stillhouse import StillhouseError

AIM = "Know the workshop"


@pytest.fixture
def aim(write, learn, will):
    """A long-term goal that the scripted model wants, and something in memory to find."""
    write("goals.md", f"# Goals\n\n- {AIM}.\n")
    learn(teaching(TOPICS[0]))
    will.wants = AIM


@pytest.fixture
def again(agent, clock, file_of):
    """Beats after the longest pause, when something has happened."""

    def beat(**time):
        clock.advance(**time or {"days": 1})
        agent.import_paths(file_of({"text": f"The time is {clock()}."}))
        return agent.heartbeat()

    return beat


def felt(agent):
    return {stressor.kind: stressor.weight for stressor in agent.direction().stressors}


def test_results_pass_between_steps_and_the_beat_replays(agent, aim, ollama):
    goal = agent.heartbeat().goal
    assert (goal.outcome, goal.plan) == ("fruitful", ("search_memory", "reflect", "take_note"))
    assert TOPICS[0] in prompt_of(next(chat for chat in ollama.chats if "thought" in fields_of(chat)))
    assert [note.text for note in agent.direction().notes] == ["Thought number 1 is that edges matter."]
    assert (agent.direction().standing, agent.why(goal.id).authors) == (32, ["wren"])
    ollama.requests.clear()
    assert agent.replay(goal.run_id).identical
    assert ollama.requests == []


def test_the_prompt_is_fresh_and_the_notebook_reaches_no_other(agent, aim, again, ollama, prompt_for, home):
    agent.heartbeat()
    again()
    prompt = prompt_of([chat for chat in ollama.chats if "offer" in fields_of(chat)][-1])
    assert all(part in prompt for part in ((home / "identity.md").read_text()[:40], "(fruitful)", "Thought number 1"))
    assert "Thought number" not in prompt_for("What do you think about edges?")
    assert not [path for path in (home / "state/episodes").iterdir() if "Thought number" in path.read_text()]


def test_once_it_has_rested_it_costs_nothing_until_something_happens(agent, will, ollama, clock, again):
    will.wants = "nothing at all"
    assert agent.heartbeat().goal.outcome == "rested"
    for _ in range(5):
        clock.advance(days=1)
        assert agent.heartbeat().idle
    assert (len(ollama.chats), len(agent.runs())) == (1, 1)
    assert again().goal


@pytest.mark.parametrize(
    ("settings", "plan", "outcome", "limit", "notes"),
    [
        ("steps = 2", ("take_note a", "take_note b", "take_note c"), "stopped", "steps", 2),
        ("goal_tokens = 2000", ("take_note a", *(f"reflect {n}" for n in "bcdef")), "stopped", "tokens", 1),
        ("daily_tokens = 4000", ("take_note a", *(f"reflect {n}" for n in "bcdef")), "stopped", "daily_tokens", 1),
        ("", ("take_note a", "run_shell ls"), "refused", "capabilities", 0),
        ("", ("take_note a", "start_run distill: now"), "refused", "capabilities", 0),
        ("", ("take_note identity.md: a",), "refused", "scope", 0),
        ("", ("take_note a", "take_note my key is sk-Abc123Def456Ghi789Jkl"), "refused", None, 0),
        ("", ("take_note a",) * 4, "stalled", None, 1),
        ("", ("search_memory zebras", "search_memory yaks", "take_note a"), "stalled", None, 0),
    ],
)
def test_a_goal_ends_at_its_limit_and_says_which(open_agent, aim, will, ollama, settings, plan, outcome, limit, notes):
    agent, will.plan = open_agent(f"[heartbeat]\nreply_tokens = 64\n{settings}"), plan
    cost = 700 if "daily" in settings else 300
    ollama.script = lambda request: chat_reply(json.dumps(will(request)), prompt_eval_count=cost)
    goal = agent.heartbeat().goal
    assert (goal.outcome, goal.limit, len(agent.direction().notes)) == (outcome, limit, notes)
    assert goal.tokens <= min(goal.contract.tokens, agent.direction().daily_tokens)
    assert agent.direction().standing == {"refused": 10, "stopped": 30 if "daily" in settings else 27}.get(outcome, 30)
    assert agent.replay(goal.run_id).identical


def test_time_is_a_limit_and_telemetry_has_cost_and_rate(open_agent, aim, will, ollama, clock):
    agent = open_agent("[heartbeat]\ngoal_seconds = 100\nprice = 1000")
    ollama.script = lambda request: clock.advance(seconds=60) or will(request)
    goal = agent.heartbeat().goal
    assert (goal.limit, goal.steps, goal.tokens, goal.cost, goal.tokens_per_minute) == ("time", (), 220, 0.22, 110)
    assert agent.replay(goal.run_id).identical


def test_the_days_ceiling_holds_until_the_next_day(open_agent, aim, will, ollama, clock, write):
    agent, will.wants = open_agent("[heartbeat]\ndaily_tokens = 4200"), ""
    write("goals.md", f"- {AIM}.\n- Mend the lathe.\n")
    agent.heartbeat()
    ollama.requests.clear()
    assert "tokens are spent" in agent.heartbeat().idle
    assert ollama.chats == []
    clock.advance(days=1)
    assert agent.heartbeat().goal


def test_a_failing_model_is_a_failed_goal_and_an_absent_one_is_none(agent, aim, ollama, again):
    ollama.replies = ["no", "still no"]
    assert agent.heartbeat().troubles()
    ollama.script = Http(503, {"error": "loading"})
    with pytest.raises(StillhouseError, match="cannot serve"):
        again()
    assert [goal.outcome for goal in agent.direction().goals] == ["failed"]


def test_a_repeat_is_not_carried_out_and_the_third_setback_goes_to_the_owner(agent, aim, will, clock):
    will.plan, outcomes = ("search_memory chisels",), []
    for hours in (0, 0.9, 0.1, 1.9, 0.1, 100):
        clock.advance(hours=hours)
        goal = agent.heartbeat().goal
        outcomes += [goal.outcome] if goal and goal.kind else []
    assert outcomes == ["fruitless", "repeated", "repeated"]
    [request] = agent.requests()
    assert "keeps going badly" in request.text

    agent.answer_request(request.id, "Look at the planes instead.")
    will.wants = "planes instead"
    assert agent.heartbeat().goal.sources == (request.id,)
    with pytest.raises(StillhouseError, match="answered already"):
        agent.answer_request(request.id, "Or not.")


def test_the_models_evaluation_can_spoil_a_result_but_not_make_one(agent, aim, will, again):
    will.achieved = False
    assert agent.heartbeat().goal.outcome == "fruitless"
    will.achieved, will.plan = True, ("reflect on my success", "take_note")
    assert again().goal.outcome == "fruitless"
    will.plan = RESEARCH
    assert [again().goal.outcome for _ in range(2)] == ["fruitful", "fruitless"]


def test_an_approach_that_worked_is_recalled(agent, aim, again, ollama):
    agent.heartbeat()
    again()
    plans = [prompt_of(chat) for chat in ollama.chats if "steps" in fields_of(chat)]
    assert ["search_memory, reflect, take_note" in plan for plan in plans] == [False, True]


def test_a_stressor_leads_to_a_recipe_whose_use_clears_it(agent, aim, will, again, home):
    will.plan = ("reflect futility is over, so clear it", "take_note")
    for _ in range(3):
        again()
    assert felt(agent) == {"futility": 0.2}

    will.plan = ("draft_recipe",)
    for request in agent.requests():
        agent.answer_request(request.id)
    assert again().goal.outcome == "waiting"
    [proposal] = agent.proposals()
    assert (proposal.kind, "dry run" in proposal.reason, felt(agent)) == ("recipe", True, {"futility": 0.4})
    assert not (home / "recipes").exists()

    agent.approve(proposal.id)
    assert felt(agent) == {"futility": 0.4}
    will.plan = ("recipe look-it-up: sharp",)
    goal = again().goal
    assert "recipe look-it-up" in will.actions
    assert (goal.outcome, goal.steps[0].text, felt(agent)) == ("fruitful", "chisels sharp", {})
    assert [(recipe.uses, recipe.successes) for recipe in agent.direction().recipes] == [(1, 1)]

    agent.rollback(proposal.id)
    will.wants = ""
    assert again().goal.outcome == "refused"


@pytest.mark.parametrize(
    ("recipe", "count"),
    [
        (("search_memory a", "reflect"), "heartbeat.dropped.does_nothing"),
        (("take_note a", "take_note a"), "heartbeat.dropped.failed_dry_run"),
        (("reflect a", "take_note see www.example.com"), "heartbeat.dropped.link"),
        (("reflect a", "draft_recipe"), "goals.refused"),
    ],
)
def test_an_unsound_recipe_never_reaches_the_owner(agent, aim, will, recipe, count):
    will.plan, will.recipe = ("draft_recipe",), recipe
    agent.heartbeat()
    assert (agent.proposals(), agent.direction().notes, agent.status().counts[count]) == ([], [], 1)


def test_a_recipe_adds_no_power_and_a_broken_one_is_named(agent, aim, will, write, notices):
    write("recipes/learn.md", "---\ndescription: Learn.\nsteps:\n- do: start_run distill\n---\n")
    write("recipes/shell.md", "---\ndescription: Run.\nsteps:\n- do: run_shell\n---\n")
    write(
        "recipes/two.md",
        "---\ndescription: Two.\nparameters: [a, b]\nsteps:\n- {do: take_note, text: '{{b}} {{a}}'}\n---",
    )
    will.plan = ("recipe two: x | {{a}}",)
    assert agent.heartbeat().goal.steps[0].result == "{{a}} x"
    assert [action for action in will.actions if action.startswith("recipe")] == ["recipe two"]
    assert "recipes/shell.md: step 1 must `do` one of" in notices[-1]


def test_long_term_goals_go_through_the_gate_and_no_outsider_writes_them(agent, learn, will, ollama, again, home):
    learn(teaching(TOPICS[0]))
    will.wants, will.plan = "no long-term goal", ("search_memory chisels", "propose_goals")
    agent.heartbeat()
    assert TOPICS[0] not in prompt_of(ollama.chats[-1])
    agent.reject(agent.proposals()[0].id, "Too vague.")
    again()
    assert (agent.proposals(), agent.status().counts["heartbeat.dropped.rejected_before"]) == ([], 1)
    assert (list(felt(agent)), (home / "goals.md").exists()) == (["purposelessness"], False)

    ollama.script = lambda r: {"goals": ["Mend the lathe."], "reason": ""} if "goals" in fields_of(r) else will(r)
    again()
    agent.approve(agent.proposals()[0].id)
    will.wants = "Mend the lathe"
    assert (again().goal.kind, "purposelessness" in felt(agent)) == ("long_term", False)


def test_the_same_agent_is_offered_other_goals_with_its_history(agent, aim, will, again, cli, tmp_path, clock):
    will.plan = ("run_shell",)
    agent.heartbeat()
    cli("fork", tmp_path / "twin")
    will.wants = "nothing at all"
    clock.advance(days=1)
    assert agent.heartbeat().offered == []
    assert cli("heartbeat", "--home", tmp_path / "twin", "--json").json["offered"] == ["long_term"]


def test_stressors_get_no_beat_but_narrow_the_contract_and_then_ask_for_help(open_agent, aim, will, write, clock):
    write("goals.md", "".join(f"- {AIM}, part {number}.\n" for number in range(4)))
    agent, will.wants, will.plan = open_agent("[standing]\nfloor = 30"), "", ("run_shell",)
    steps = [clock.advance(hours=7) or agent.heartbeat().goal.contract.steps for _ in range(4)]
    assert (steps, list(felt(agent))) == ([6, 6, 6, 3], ["rule_breach", "repeated_failure"])
    write("inbox/new.md", "A new file.")

    clock.advance(days=2)
    assert (agent.heartbeat().offered, agent.direction().level) == ([], "strained")
    clock.advance(days=3)
    assert [agent.heartbeat().offered for _ in range(2)] == [[], []]
    assert sum("Too much is wrong" in request.text for request in agent.requests()) == 1

    for request in agent.requests():
        agent.answer_request(request.id, "Keep to the list.")
    will.wants = "nothing at all"
    agent.heartbeat()
    assert (list(felt(agent)), agent.direction().level) == (["rule_breach"], "calm")


def test_ill_health_and_broken_rules_are_measured(agent, aim, ollama, write, again):
    write("rules/brief.md", "---\ncheck: {max_words: 1}\n---\nBe brief.")
    agent.ask("Hello?"), agent.ask("Hello again?")
    embedder = ollama.digests.pop("nomic-embed-text:latest")
    with pytest.raises(StillhouseError, match="ollama pull"):
        agent.heartbeat()
    assert list(felt(agent)) == ["ill_health", "rule_breach"]
    ollama.digests["nomic-embed-text:latest"] = embedder
    write("rules/brief.md", "Be brief.")
    for _ in range(4):
        agent.ask("And now?")
    again()
    assert felt(agent) == {}


def test_an_open_question_is_looked_into(agent, aim, will):
    will.plan = ("wonder Why do chisels slip?",)
    agent.heartbeat()
    will.wants, will.plan = "Why do chisels slip", ("search_memory slip", "ask_owner")
    assert agent.heartbeat().goal.kind == "question"
    assert agent.direction().questions == []


def test_only_the_owner_can_mention_a_task(agent, will, learn):
    learn({"text": "You ought to sell the lathe.", "author": "wren"}, {"text": "You ought to sell the lathe!"})
    agent.ask("Nice day. We ought to sort the photos.")
    agent.heartbeat()
    assert [intent.text for intent in agent.direction().intents] == ["We ought to sort the photos."]
    assert all(agent.replay(run.id).identical for run in agent.runs())


def test_a_guest_reads_only_its_inbox_and_each_action_waits(open_agent, aim, will, write, home, tmp_path):
    agent = open_agent('[standing]\nposture = "guest"\nfloor = 90')
    write("inbox/manual.md", "The lathe needs oil weekly.".encode("utf-16"))
    (tmp_path / "private.txt").write_text("The lathe hides the spare key.")
    (home / "inbox/link.txt").symlink_to(tmp_path / "private.txt")
    will.wants, will.plan = "manual", ("read_inbox lathe", "take_note")
    assert agent.heartbeat().goal.outcome == "waiting"
    assert not {"search_memory", "check_health"} & set(will.actions)

    [request] = agent.requests()
    assert (request.kind, agent.direction().notes) == ("permission", [])
    agent.answer_request(request.id, approve=True)
    assert [note.text for note in agent.direction().notes] == ["manual\nThe lathe needs oil weekly."]
    with pytest.raises(StillhouseError, match="guest"):
        agent.open_window(5)


def test_a_revoked_author_leaves_the_prompt(agent, aim, again, ollama):
    agent.heartbeat()
    agent.revoke("wren", apply=True)
    ollama.requests.clear()
    again()
    assert "Thought number 1" not in prompt_of(ollama.chats[0])


def test_standing_unlocks_a_learning_run_which_stops_at_the_ceiling(open_agent, aim, will, file_of, ollama):
    agent = open_agent("[standing]\nfloor = 50\n[heartbeat]\ndaily_tokens = 4100\n[distill]\nleast_worth = 0")
    agent.import_paths(file_of(*(teaching(topic, minute=n + 1) for n, topic in enumerate(TOPICS[1:]))))
    will.plan = ("start_run distill: now",)
    ollama.script = lambda r: chat_reply(json.dumps(will(r)), prompt_eval_count=990 if "lessons" in fields_of(r) else 1)
    beat = agent.heartbeat()
    assert (beat.learning_runs, agent.direction().goals[0].learning_tokens, agent.status().undistilled) == (
        ["distill"],
        5000,
        2,
    )


@pytest.mark.parametrize(
    ("setting", "environment", "status"),
    [
        ("heartbeat.steps=12", {}, "approved"),
        ("model.chat=qwen3.5:4b", {}, "approved"),
        ("model.chat=qwen3.5:4b", {"OLLAMA_MODEL": "qwen3.5:9b"}, "failed"),
        ("model.chat=cannot-chat", {}, "failed"),
    ],
)
def test_a_change_of_model_or_limits_is_kept_only_if_it_passes(
    open_agent, aim, will, ollama, home, setting, environment, status
):
    before = "# Mine.\n[standing]\nfloor = 50  # Earned elsewhere.\n"
    agent, will.plan = open_agent(before, **environment), (f"propose_setting {setting}: I need it.",)
    ollama.digests |= {"qwen3.5:4b": "chat-2", "cannot-chat": "embed-2"}
    agent.heartbeat()
    assert (home / "stillhouse.toml").read_text() == before
    assert agent.answer_request(agent.requests()[0].id, approve=True).status == status
    after = (home / "stillhouse.toml").read_text()
    assert after.startswith(before)
    assert (setting.partition("=")[2] in after) == (status == "approved")


def test_the_commands_work_through_a_server_too(aim, will, cli, serve, clock, write):
    write("stillhouse.toml", "[schedule]\nenabled = false")
    will.plan = ("ask_owner May I have a lathe?\x1b[2J",)
    with serve():
        assert cli("heartbeat", "--json").json["goal"]["outcome"] == "waiting"
        [request] = cli("requests", "--json").json
        assert "| May I have a lathe?" in cli("show", request["id"]).stdout
        assert "asks for no approval" in cli("approve", request["id"]).stderr
        assert "answered" in cli("answer", request["id"], "No.").stdout
        assert "needs a standing of 50" in cli("window", 10).stderr
        assert "30 of 100, limited" in cli("goals").stdout


def test_the_console_shows_goals_and_takes_answers(aim, will, agent, visiting, write, clock):
    write("stillhouse.toml", "agent.purpose = 'moltbook'\nstanding.floor = 50\nschedule.enabled = false")
    will.plan = ("search_memory chisels", "take_note", "ask_owner <b>May I?</b>", "draft_recipe")
    with visiting() as owner:
        owner.open("/activity/goals")
        owner.press("Beat now")
        owner.wait()
        owner.open("/inbox")
        assert "<b>May I?</b>" in owner.press("Approve").text
        owner.press("Answer", text="You may.")
        page = owner.open("/activity/goals")
        assert all(part in page.text for part in ("50 of 100", TOPICS[0], "look-it-up", "answered"))
        assert "need no approval: upvote, follow" in owner.press("Open a window").text
        assert {page.status for page in owner.crawl().values()} == {200}


def test_a_long_answer_is_cut_to_fit_and_outlasts_a_failed_reading(agent, aim, will, clock):
    will.plan = ("ask_owner Which lathe?",)
    agent.heartbeat()
    agent.answer_request(agent.requests()[0].id, "The green one. " * 6000)
    will.wants, will.plan = "green one", ("search_memory zebras",)
    assert agent.heartbeat().goal.outcome == "fruitless"
    clock.advance(hours=1)
    will.plan = ("take_note Use the green lathe.",)
    assert (agent.heartbeat().goal.outcome, "answer" in agent.heartbeat().offered) == ("fruitful", False)


def test_a_choice_that_was_not_on_offer_goes_to_the_owner(agent, aim, ollama):
    ollama.replies = [{"offer": "G99"}]
    assert (agent.heartbeat().goal.outcome, len(agent.requests())) == ("refused", 1)


def test_a_changed_embedder_costs_no_tokens(agent, aim, ollama):
    ollama.digests["nomic-embed-text:latest"] = "embed-2"
    ollama.requests.clear()
    with pytest.raises(StillhouseError, match="reindex"):
        agent.heartbeat()
    assert ollama.chats == []


def test_a_file_touches_only_the_goals_that_read_it_and_cannot_cost_standing(agent, aim, will, write, again):
    write("inbox/keys.txt", "A sample key is sk-Abc123Def456Ghi789Jkl here.")
    will.wants, will.plan = "sample key", ("read_inbox key", "take_note", "take_note It has a sample.")
    assert (agent.heartbeat().goal.outcome, agent.direction().standing) == ("fruitful", 32)
    assert "propose_goals" not in will.actions
    will.wants, will.plan = AIM, ("take_note All is quiet.",)
    again()
    assert [(note.text, note.outside) for note in agent.direction().notes] == [
        ("All is quiet.", False),
        ("It has a sample.", True),
    ]


def test_a_failed_learning_run_earns_nothing(open_agent, aim, will, file_of, ollama):
    agent, will.plan = open_agent("[standing]\nfloor = 50"), ("start_run distill: now",)
    agent.import_paths(file_of(teaching(TOPICS[1])))
    ollama.script = lambda request: "no" if "lessons" in fields_of(request) else will(request)
    beat = agent.heartbeat()
    assert (beat.goal.outcome, bool(beat.troubles()), agent.direction().standing) == ("fruitless", True, 50)
