"""Lists and counts over more notes than one prompt holds, and questions about the files themselves."""

import re

import pytest

from stand_ins.api_server import root
from stand_ins.pickers import Picker
from stand_ins.scripted_ollama import Http, prompt_of
from stillhouse.recall import whole

LEAKS = (3, 8, 15, 22, 29)
CALLS = {
    f"calls/{n:02}.md": f"Flat {n} rang on the office line. "
    + (f"A pipe is leaking, and the plumber charged £{100 + n}." if n in LEAKS else "They have mislaid a key.")
    for n in range(30)
}
QUESTION = "List all the flats in the calls folder where a pipe is leaking."


@pytest.fixture
def calls(tell, ollama):
    ollama.script = Picker("leaking")
    tell(CALLS | {"other/pond.md": "The pond liner is leaking."})


def flats_in(text):
    return tuple(int(number) for number in re.findall(r"calls/(\d+)\.md", text))


@pytest.mark.usefixtures("calls")
def test_every_note_in_scope_is_read_and_code_writes_the_list(agent):
    steps = []
    answer = agent.ask(QUESTION, progress=lambda _, done, total: steps.append((done, total)))
    assert (flats_in(answer.answer), answer.read.remark) == (LEAKS, "Read 30 of 30 notes.")
    assert answer.answer.startswith("5 notes match.")
    assert (len(answer.sources), steps[0], steps[-1], len(steps) > 3) == (5, (0, 30), (30, 30), True)
    assert agent.replay(answer.run_id).identical


@pytest.mark.usefixtures("calls")
def test_code_sums_and_sorts(agent):
    total = agent.ask("In the calls folder, how much did all the leaking pipes cost in total?").answer
    assert total.startswith("The total is £577, from 5 figures.")
    assert flats_in(agent.ask(f"{QUESTION} The most expensive first.").answer) == LEAKS[::-1]


@pytest.mark.usefixtures("calls")
def test_too_much_to_read_unasked_is_called_partial_and_all_reads_it(cli, monkeypatch):
    monkeypatch.setattr(whole, "MOST_READ_UNASKED", 100)
    monkeypatch.setattr(whole, "SHORT_NOTE", 300)
    assert re.search(r"Read \d+ of 30 notes, so this may be partial. `ask --all`", cli("ask", QUESTION).stderr)
    complete = cli("ask", QUESTION, "--all")
    assert "Read 30 of 30 notes." in complete.stderr
    assert "Reading notes: 30/30" in complete.stderr
    assert "not from your notes" not in complete.stderr


@pytest.mark.usefixtures("calls")
def test_a_note_that_the_model_fails_on_is_not_counted_as_read(agent, ollama):
    picker = ollama.script
    ollama.script = lambda request: "no JSON" if "Flat 8 " in prompt_of(request) else picker(request)
    answer = agent.ask(QUESTION)
    assert (answer.read.notes, answer.read.of, 8 in flats_in(answer.answer)) == (29, 30, False)


@pytest.mark.usefixtures("calls")
def test_it_can_be_stopped_and_then_keeps_nothing(agent, ollama):
    def stop(_, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        agent.ask(QUESTION, progress=stop)
    assert len(ollama.chats) < 15
    assert "answers" not in agent.status().counts


@pytest.mark.usefixtures("calls")
def test_a_server_gives_the_same_through_the_command_line_and_a_chat_client(serve, cli, tmp_path):
    as_chat = {"Authorization": f"Bearer {cli('token', '--scope', 'chat').stdout.strip()}"}
    with serve() as api:
        body = {"model": "stillhouse-private", "messages": [{"role": "user", "content": QUESTION}]}
        text = api.post(root(api, "/v1/chat/completions"), json=body, headers=as_chat).json()["choices"][0]["message"][
            "content"
        ]
        assert (flats_in(text.split("---")[0]), "Read 30 of 30 notes." in text) == (LEAKS, True)
        result = cli("ask", "Where is a pipe leaking?", "--in", tmp_path / "told/calls", "--all")
    assert flats_in(result.stdout.split("Sources:")[0]) == LEAKS
    assert "Reading notes: 30/30" in result.stderr


@pytest.mark.usefixtures("calls")
def test_erasing_a_note_takes_the_list_that_quotes_it(agent, home):
    answer = agent.ask(QUESTION)
    agent.erase(answer.sources[0].episode, apply=True)
    assert not any("£103".encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_an_outsiders_note_is_fenced_while_it_is_read(agent, tell, ollama):
    ollama.script = Picker("leaking")
    tell(CALLS, as_owner=False, author="agency")
    answer = agent.ask(QUESTION)
    assert re.search(r"<data-\w+>[^<]*Flat \d+ rang[^<]*</data-", prompt_of(ollama.chats[0]))
    assert agent.why(answer.id).authors == ["agency"]


def test_code_says_which_files_it_holds_and_what_changed(agent, tell, ollama, clock):
    ollama.script = lambda _: Http(500, "No model is needed.")
    tell({"van.md": "The van is red.", "shed/roof.md": "The roof is tin."})
    assert agent.ask("What files do you have?").answer == "It holds 2 such files.\n\n- shed/roof.md\n- van.md"
    clock.advance(days=30)
    tell({"van.md": "The van is blue."})
    changed = agent.ask("What changed this week?").answer
    assert all(text in changed for text in ("van.md was edited", "Was: The van is red.", "Now: The van is blue."))
    assert "roof" not in changed


@pytest.mark.parametrize("question", ["What files does the auditor want?", "What changed after the merger?"])
def test_a_question_about_what_the_files_say_goes_to_the_model(agent, tell, question):
    tell({"audit.md": "The auditor wants the payroll files. After the merger the logo changed."})
    assert not agent.ask(question).is_by_code
