"""What a model's reply can get wrong, and the right result each time."""

import json

import pytest

from stand_ins.samples import TOPICS, answered, prose, teachings
from stand_ins.scripted_ollama import Http, chat_reply, fenced, lessons, prompt_of
from stillhouse.distill.reading import MAX_LESSON_CHARACTERS
from stillhouse.errors import BadInput
from stillhouse.llm.budget import estimate_tokens
from stillhouse.llm.prompts import examples_in

GOOD = json.dumps(lessons(TOPICS[0]))
OVERFLOW = Http(400, {"error": "the input length exceeds the context length"})


def stored(agent):
    return sorted(hit.text for hit in agent.search("anything", limit=100))


def test_every_call_has_a_schema_one_window_explicit_sampling_and_no_thinking(open_agent, file_of, ollama):
    agent = open_agent("[distill]\ntemperature = 0.7\nbatch_episodes = 1")
    agent.import_paths(file_of(*teachings(2)))
    agent.distill()
    assert len(ollama.chats) == 2
    for call in ollama.chats:
        assert [call[flag] for flag in ("stream", "think", "truncate", "shift")] == [True, False, False, False]
        assert call["format"]["required"] == ["keep", "lessons"]
        assert call["options"].items() >= {"num_ctx": 16384, "temperature": 0.7, "presence_penalty": 0}.items()
        assert call["options"].keys() >= {"num_predict", "top_p", "top_k", "seed"}


@pytest.mark.parametrize("reply", [chat_reply("", thinking=GOOD), chat_reply(" ")])
def test_an_empty_answer_is_a_failed_call_not_nothing_learned(learn, agent, ollama, reply):
    ollama.script = reply
    report = learn(*teachings(2))
    assert (report.episodes, sum(report.failures.values()), agent.status().undistilled) == (0, 2, 2)
    assert "nothing_learned" not in report.counts


@pytest.mark.parametrize(
    "content",
    [
        f"Sure, here it is: {GOOD} Hope that helps {{you}}!",
        f"```json\n{GOOD}\n```",
        f'<think>Perhaps {{"lessons": []}}?</think>\n{GOOD}',
        f'Perhaps {{"lessons": []}}?</think>{GOOD}',
    ],
)
def test_wrapped_json_is_parsed_and_the_wrapping_never_stored(learn, agent, ollama, content):
    ollama.script = content
    assert learn(*teachings(1)).model_calls == 1
    assert stored(agent) == [TOPICS[0]]


@pytest.mark.usefixtures("shared_calls")
@pytest.mark.parametrize(
    "reply",
    [
        lambda request: request["format"],
        {"$defs": {}, "properties": {"lessons": []}},
        {"lessons": None},
        {"lessons": [{"text": None, "episodes": ["E1"]}]},
        f"<think>never closed {GOOD}",
        f'{{"lessons": []}} or rather {GOOD}',
        '{"a":' * 5000,
    ],
    ids=range(7),
)
def test_an_invalid_reply_gets_one_repair_then_fails_visibly(cli, agent, file_of, ollama, reply):
    agent.import_paths(file_of(*teachings(2)))
    ollama.script = reply
    result = cli("distill")
    assert (result.exit_code, len(ollama.chats)) == (1, 2)
    assert "2 episode(s) stay undistilled" in result.stderr
    assert (agent.status().undistilled, agent.status().last_run.status) == (2, "failed")


def test_a_repair_names_the_problem_and_can_succeed(learn, ollama):
    ollama.replies = [{"lessons": None}]
    report = learn(*teachings(1))
    assert (report.patterns_added, report.counts["repairs"]) == (1, 1)
    assert "could not be used (lessons:" in prompt_of(ollama.chats[1])


@pytest.mark.usefixtures("shared_calls")
@pytest.mark.parametrize(
    "reply",
    [
        chat_reply(json.dumps(lessons("This came from a cut reply.")), done_reason="length"),
        chat_reply('{"lessons": [{"text": "This is' + " so" * 30, done=False, done_reason=None),
        OVERFLOW,
    ],
)
def test_a_cut_off_or_overlong_call_stores_nothing_and_is_split(learn, agent, ollama, reply):
    ollama.replies = [reply]
    report = learn(*teachings(4))
    assert [len(fenced(call)) for call in ollama.chats] == [4, 2, 2]
    assert len({call["messages"][0]["content"] for call in ollama.chats}) == 1
    assert (stored(agent), report.counts["splits"]) == (sorted(TOPICS[:4]), 1)


def test_one_episode_that_overflows_is_split_and_read_whole(learn, ollama):
    read = []

    def small_window(request):
        if len(request["messages"][-1]["content"]) > 3500:
            return OVERFLOW
        read.append(fenced(request)["E1"][-1].partition("post:\n")[2])
        return lessons()

    ollama.script = small_window
    assert learn(answered(text := prose(9000))).episodes == 1
    assert len(read) > 2
    assert "".join(read) == text


@pytest.mark.usefixtures("shared_calls")
def test_a_model_that_is_always_cut_off_fails_after_few_calls(learn, agent, ollama):
    ollama.script = chat_reply(GOOD, done_reason="length")
    report = learn(*teachings(4))
    halvings, second_tries = 1 + 2 + 4, 4
    assert report.model_calls == halvings + second_tries
    assert (agent.status().patterns, agent.status().undistilled) == (0, 4)


def test_calls_are_budgeted_to_a_models_smaller_window(learn, ollama):
    ollama.context_length = 2048
    report = learn(answered(prose(8000)), answered("日本語の長い文章です。" * 400, minute=1))
    assert (report.episodes, report.failures) == (2, {})
    for call in ollama.chats:
        assert estimate_tokens(prompt_of(call)) + call["options"]["num_predict"] <= call["options"]["num_ctx"] == 2048


def test_the_budget_drops_the_example_before_any_episode_text(open_agent, file_of, home, ollama):
    (home / "prompts/distill-examples.md").write_text("## You are shown\n" + "EXAMPLE " * 400 + "\n## You reply\n{}")
    agent = open_agent("[model]\ncontext_tokens = 3000")
    agent.import_paths(file_of(answered(text := prose(3000)), answered(prose(1200, seed=1), minute=1)))
    assert agent.distill().counts["sections_dropped"] >= 1
    assert text in prompt_of(ollama.chats[0])
    assert "EXAMPLE" not in prompt_of(ollama.chats[0])


@pytest.mark.parametrize("length", [MAX_LESSON_CHARACTERS, MAX_LESSON_CHARACTERS * 2])
def test_a_lesson_at_or_over_its_limit_is_cut_back_or_dropped(learn, agent, ollama, length):
    ollama.script = lessons((f"{TOPICS[0]} Then " + "rambling " * 99)[:length], ("endless " * 99)[:length])
    report = learn(*teachings(1))
    assert (stored(agent), report.dropped, report.counts["lessons_trimmed"]) == ([TOPICS[0]], {"cut_off": 1}, 1)


def test_examples_are_turns_between_the_system_message_and_the_request(learn, ollama, write):
    write("prompts/distill-examples.md", "## You are shown\r\nHello.\r\n\r\n## You reply\r\n{}\r\n")
    learn(*teachings(1))
    _, *examples, request = ollama.chats[0]["messages"]
    assert examples == [
        {"role": "user", "content": "Hello."},
        {"role": "assistant", "content": "{}"},
    ]
    assert (request["role"], "chisels" in request["content"]) == ("user", True)


def test_examples_without_their_headings_are_refused_with_the_fix(learn, write):
    write("prompts/distill-examples.md", "Hello.")
    with pytest.raises(BadInput, match='needs the lines "## You are shown"'):
        learn(*teachings(1))


def test_an_example_from_the_prompt_is_dropped(learn, ollama, home):
    example = json.loads(examples_in((home / "prompts/distill-examples.md").read_text())[0][1])["lessons"][0]["text"]
    ollama.script = lessons(example, example.replace("lunes", "martes").upper(), TOPICS[0])
    report = learn(*teachings(1))
    assert (report.patterns_added, report.dropped) == (1, {"copied_prompt": 2})


@pytest.mark.parametrize("cite", [["E9"], ["E1", "E9"], []])
def test_a_lesson_that_cites_what_was_not_shown_is_dropped_alone(learn, agent, ollama, cite):
    ollama.script = {"lessons": lessons(TOPICS[1], cite=cite)["lessons"] + lessons(TOPICS[0])["lessons"]}
    assert learn(*teachings(1)).dropped == {"bad_citation": 1}
    assert stored(agent) == [TOPICS[0]]


@pytest.mark.parametrize("empty", ["", " \n", "<data-0123456789abcdef>\n</data-0123456789abcdef>"])
def test_an_empty_answer_is_asked_for_again(agent, ollama, empty):
    ollama.replies = [{"answer": empty}, {"answer": "Good morning."}]
    assert agent.ask("Hello?").answer == "Good morning."
    assert "reply was empty" in ollama.chats[-1]["messages"][-1]["content"]
