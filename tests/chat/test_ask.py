import re
from datetime import timedelta

import pytest

from stand_ins.samples import TOPICS, prose, skill_file, teaching
from stand_ins.scripted_ollama import chat_reply, fields_of, prompt_of
from stillhouse.errors import NotFound
from stillhouse.persona.actions import Actions, Outcome
from stillhouse.persona.rules import Check

BREAD = "Why is my sourdough bread dense?"


def outside_fences(prompt):
    return re.sub(r"<(data-[0-9a-f]{16})>\n.*?\n</\1>", "", prompt, flags=re.DOTALL)


def test_the_prompt_holds_the_persona_the_apt_skill_and_what_bears_on_the_message(
    agent, ollama, add_skill, file_of, clock
):
    add_skill("bake-bread", "Use when someone asks about sourdough bread.", "1. Ask how warm it is.")
    note = agent.remember("Sourdough needs a warm kitchen.")
    agent.remember(TOPICS[0])
    agent.import_paths(
        file_of({"text": "Long ago.", "ts": "2026-03-01"}, {"text": "This morning.", "ts": "2026-03-20"})
    )
    answer = agent.ask(BREAD, show_prompt=True)
    prompt, persona = prompt_of(ollama.chats[-1]), agent.persona()
    wanted = [persona.identity, *persona.constitution.values(), *(rule.text for rule in persona.rules)]
    assert all(text in prompt for text in (*wanted, "Ask how warm it is.", note.text, BREAD))
    assert not any(text in prompt for text in ("Long ago.", "This morning.", TOPICS[0], "Name the exact step"))
    assert [message.model_dump() for message in answer.prompt] == ollama.chats[-1]["messages"]
    assert (answer.skills, len(ollama.chats), agent.ask(BREAD).prompt) == (["bake-bread"], 1, None)
    assert [skill.uses for skill in agent.persona().skills if skill.name == "bake-bread"] == [2]
    assert agent.replay(answer.run_id).identical


def test_an_outsiders_pattern_is_fenced_labelled_and_gone_once_revoked(agent, learn, ollama, prompt_for):
    learn(teaching("Dense sourdough bread needs more yeast.", "wren"))
    ollama.replies = [{"answer": "Add more yeast."}]
    answer = agent.ask(BREAD)
    prompt = prompt_of(ollama.chats[-1])
    assert "from others, unverified, 2026-03-01" in prompt
    assert "yeast" not in outside_fences(prompt)
    assert agent.why(answer.id).authors == ["wren"]
    agent.revoke("wren", apply=True)
    assert "yeast" not in prompt_for(BREAD, conversation=answer.conversation)


@pytest.mark.parametrize("judge", ["owner", "reception"])
def test_outcomes_decide_between_two_matching_skills(open_agent, add_skill, clock, judge):
    agent = open_agent("[chat]\nskills = 1")
    for name in ("bread-one", "bread-two"):
        add_skill(name, "Use when someone asks about sourdough bread.")
    first = agent.ask(BREAD)
    Actions(agent._workspace.database).rate(Outcome(action=first.id, judge=judge, good=False, comment="", at=clock()))
    second = agent.ask(BREAD)
    assert sorted(first.skills + second.skills) == ["bread-one", "bread-two"]


def test_turns_become_episodes_and_a_rating_is_learned_from(agent, ollama):
    ollama.replies = [{"answer": "Bake it hotter."}]
    answer = agent.ask(BREAD)
    agent.distill()
    assert BREAD in prompt_of(ollama.chats[-1])
    assert "Bake it hotter." not in prompt_of(ollama.chats[-1])
    agent.feedback(answer.id, good=False, comment="It burned.")
    agent.distill()
    assert all(text in prompt_of(ollama.chats[-1]) for text in ("Bake it hotter.", "It burned."))


def test_older_turns_are_summarised(agent, ollama):
    ollama.script = lambda request: dict.fromkeys(fields_of(request), "The gist.")
    talk = None
    for number in range(12):
        talk = agent.ask(f"Turn number {number}.", conversation=talk).conversation
    [summarising] = [chat for chat in ollama.chats if "summary" in fields_of(chat)]
    assert re.findall(r"Turn number (\d+)", prompt_of(summarising)) == list("0123")
    turns = re.findall(r"Turn number (\d+)\.\nThe gist", prompt_of(ollama.chats[-1]))
    assert turns == list(map(str, range(4, 11)))
    assert "in brief:" in prompt_of(ollama.chats[-1])


def test_a_short_window_drops_excerpts_before_skills_and_never_the_persona(
    open_agent, add_skill, file_of, ollama, notices
):
    agent = open_agent("[model]\ncontext_tokens = 2500")
    add_skill("bake-bread", "Use when someone asks about sourdough bread.")
    agent.import_paths(
        file_of(
            *(
                {"text": f"Why sourdough bread {seed} is so dense: {prose(420, seed).replace('.', '')}"}
                for seed in range(8)
            )
        )
    )
    answer = agent.ask(BREAD)
    assert (answer.skills, 0 < len(answer.recalled) < 8) == (["bake-bread"], True)
    assert agent.persona().identity in prompt_of(ollama.chats[-1])
    assert agent.status().counts["sections_dropped"] > 0
    agent.ask(prose(20_000))
    assert agent.persona().identity in prompt_of(ollama.chats[-1])
    assert "Not all of what you pasted fitted" in notices[-1]


def test_a_cut_off_answer_is_never_shown(agent, ollama):
    ollama.replies = [chat_reply("On and", done_reason="length"), {"answer": "Briefly."}]
    assert agent.ask(BREAD).answer == "Briefly."


def test_a_rule_that_stays_broken_is_reported(agent, ollama):
    ollama.script = {"answer": "Great question! Yes."}
    assert agent.ask(BREAD).breaches == {"do-not-flatter": ['says "great question"']}
    assert agent.status().counts["rules.breached"] == 1


@pytest.mark.parametrize(
    ("check", "keeps", "breaks"),
    [
        ({"max_words": 2}, "Don't go.", "Do not go."),
        ({"min_words": 2}, "Go on.", "Go."),
        ({"max_sentences": 1}, "Go, e.g. now.", "Go. Now."),
        ({"max_questions": 0}, "Go.", "行く？"),
        ({"required_phrase": "I think"}, "i THINK so", "I thinker"),
        ({"banned_phrase": "C++"}, "Vitamin C.", "Use c++."),
        ({"banned_phrase": ["cat", "!"]}, "Concatenate.", "Go!"),
    ],
)
def test_each_check(check, keeps, breaks):
    assert [len(list(Check(**check).breaches(text))) for text in (keeps, breaks)] == [0, 1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_hand_written_skill_loads_however_it_was_saved(agent, write, prompt_for, encoding):
    text = (
        "---\r\nName: bake\r\ndescription: Use when: sourdough bread is dense\r\nlicense: MIT\r\n---\r\nTry a café.\r\n"
    )
    write("skills/bake/SKILL.md", text.encode(encoding))
    assert "Try a café." in prompt_for(BREAD)


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("skills/a--b/SKILL.md", skill_file("a--b", "Use it."), "single hyphens"),
        ("skills/a/SKILL.md", "---\nname: [\n---\n", "not valid YAML"),
        ("skills/a.md", skill_file("a", "Use it."), "move it"),
        ("skills/a/Skill.md.txt", skill_file("a", "Use it."), "move it"),
        ("skills/pack/a/SKILL.md", skill_file("a", "Use it."), "move it"),
        ("rules/a.txt", "Be brief.", "move it"),
        ("constitution.md", "Be good.", "move it"),
        ("rules/a.md", "---\nmax-words: 3\n---\nBe brief.", "max_words"),
        ("rules/a.md", "---\ncheck: {max_words: 3}\nBe brief.", "no closing"),
        ("rules/a.md", "---\ncheck: {max_wrods: 3}\n---\nBe brief.", "max_wrods"),
    ],
)
def test_a_broken_file_is_named_and_stops_nothing(agent, write, notices, cli, path, text, cause):
    write(path, text)
    assert agent.ask(BREAD).answer
    assert path in notices[-1]
    assert cause in notices[-1]
    assert cause in cli("doctor").stdout


def test_chat_carries_the_conversation_rates_and_survives_a_failure(cli, agent, ollama):
    ollama.replies = [{"answer": "One.\x1b[2J"}, "", "", {"answer": "Two."}]
    result = cli("chat", typed="My name is Ada.\n/bad too curt\nLost\nWho am I?\n/quit\nUnheard\n")
    assert (result.stdout, result.exit_code) == ("One.[2J\nTwo.\n", 1)
    assert [message["content"] for message in ollama.chats[-1]["messages"][1:3]] == ["My name is Ada.", "One.[2J"]
    assert agent.status().counts["outcomes.bad"] == 1


@pytest.mark.parametrize("description", ["Use when posting in #general", '"Why" questions, mostly', "Use when: asked"])
def test_a_description_is_read_as_it_was_meant(agent, add_skill, write, description):
    add_skill("aa", description)
    write("rules/README.md", "My notes.")
    persona = agent.persona()
    assert (persona.skills[0].description, len(persona.rules), persona.problems) == (description, 2, [])


def test_a_skill_too_long_for_the_prompt_costs_nothing_else(agent, add_skill, notices):
    add_skill("bake-bread", "Use when someone asks about sourdough bread.", "word " * 15_000)
    note = agent.remember("Sourdough needs a warm kitchen.")
    assert agent.ask(BREAD).recalled == [note.id]
    assert "bake-bread did not fit" in notices[-1]


def test_only_the_last_rating_is_learned(agent, ollama, clock, prompt_for):
    answer = agent.ask(BREAD)
    for good, comment in ((True, "Fine."), (False, "Awful."), (True, "Fine.")):
        clock.advance(minutes=1)
        agent.feedback(answer.id, good=good, comment=comment)
    agent.distill()
    for prompt in ("".join(map(prompt_of, ollama.chats)), prompt_for(BREAD)):
        assert (prompt.count("Fine."), "Awful." in prompt) == (1, False)


def test_an_episode_dated_next_year_is_not_recent(agent, file_of, clock, prompt_for):
    def note(text, days):
        return {"text": text, "ts": (clock() + timedelta(days=days)).isoformat()}

    agent.import_paths(file_of(note("The quince is ripe.", 365), note("The medlar is soft.", 0)))
    prompt = prompt_for("What did you do?")
    assert "medlar" in prompt
    assert "quince" not in prompt


def test_why_takes_a_conversation_and_points_the_way_for_a_run(agent):
    first = agent.ask("Is the ferry late?")
    second = agent.ask("And tomorrow?", conversation=first.conversation)
    assert len(agent.why(first.conversation).episodes) == 2
    with pytest.raises(NotFound, match=f"stillhouse replay {second.run_id}"):
        agent.why(second.run_id)


def test_only_the_last_rating_counts_for_a_skill(agent, add_skill):
    add_skill("bake-bread", "Use when someone asks about sourdough bread.")
    answer = agent.ask(BREAD)
    for good in (False, True):
        agent.feedback(answer.id, good=good)
    assert [(skill.good, skill.bad) for skill in agent.persona().skills if skill.name == "bake-bread"] == [(1, 0)]


@pytest.mark.parametrize(
    "check",
    [
        "check: {banned_phrase: [“well, actually”, “don’t”]}",
        "check:\n  banned_phrase: “well, actually”",
        "check:\n  banned_phrase:\n    - ‘well, actually’",
    ],
)
def test_a_check_in_curly_quotes_works(agent, write, ollama, check):
    write("rules/plain.md", f"---\n{check}\n---\nDo not say: “well, actually”")
    ollama.script = {"answer": "Well, actually no."}
    assert agent.ask(BREAD).breaches == {"plain": ['says "well, actually"']}
