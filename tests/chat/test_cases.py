import re
from pathlib import Path

import pytest

from stand_ins.samples import teaching
from stand_ins.scripted_ollama import fields_of, prompt_of
from stillhouse import StillhouseError
from stillhouse.recall import cases as nearest_cases

GATE = "Which gate takes the flour deliveries?"
LIKE_IT = "Which gate takes the sugar deliveries?"
UNLIKE = "Name a stone fruit."


def outside_fences(prompt):
    return re.sub(r"<(data-[0-9a-f]{16})>\n.*?\n</\1>", "", prompt, flags=re.DOTALL)


def wanted(ollama):
    """The answers that the last prompt gave as wanted, in its order."""
    return re.findall(r"(?:owner wanted:\n|wants the reply: )(.*?)\)?$", prompt_of(ollama.chats[-1]), re.MULTILINE)


def is_settled(ollama):
    return "your owner wants the reply" in prompt_of(ollama.chats[-1])


@pytest.fixture
def agent(open_agent):
    return open_agent("[chat]\nepisodes = 0")


@pytest.fixture
def correct(agent, clock):
    def ask_and_correct(question, **said):
        clock.advance(minutes=1)
        agent.feedback(agent.ask(question).id, good=False, **said)
        return agent.cases()[0]

    return ask_and_correct


def test_a_better_answer_is_in_the_very_next_like_prompt_and_in_no_other(agent, ollama, correct, prompt_for):
    case = correct(GATE, better="The north gate.")
    answer = agent.ask(LIKE_IT)
    assert (answer.cases, wanted(ollama), len(ollama.chats)) == ([case.id], ["The north gate."], 2)
    assert "A scripted reply." not in prompt_of(ollama.chats[-1])
    assert "north gate" not in prompt_for(UNLIKE)
    assert agent.replay(answer.run_id).identical
    assert case.id in agent.why(answer.id).episodes


def test_a_comment_is_the_owners_word_and_the_refused_answer_is_fenced(correct, prompt_for):
    correct(GATE, comment="Give the gate's number too.")
    prompt = prompt_for(LIKE_IT)
    assert "Give the gate's number too." in outside_fences(prompt)
    assert ("A scripted reply." in prompt, "A scripted reply." in outside_fences(prompt)) == (True, False)


def test_a_liked_answer_is_a_case_until_the_rating_changes(agent, ollama, clock):
    ollama.replies = [{"answer": "The east gate."}]
    answer = agent.ask(GATE)
    agent.feedback(answer.id, good=True)
    agent.ask(LIKE_IT)
    assert wanted(ollama) == ["The east gate."]
    agent.feedback(answer.id, good=False)
    agent.ask(LIKE_IT)
    assert (wanted(ollama), [case.refused for case in agent.cases()]) == ([], ["The east gate."])


def test_the_later_of_two_that_conflict_holds_and_a_bare_rating_keeps_the_right_answer(agent, ollama, correct):
    correct(GATE, better="The north gate.")
    correct("which gate takes flour deliveries, please", better="The south gate.")
    correct(GATE)
    agent.ask(GATE)
    assert wanted(ollama) == ["The south gate."]


def test_like_questions_that_differ_keep_their_own_answers(agent, ollama):
    dose = "What dose of the usual worming tablet does a grown {} of average weight get each spring?"
    agent.add_cases([(dose.format("cat"), "One."), (dose.format("dog"), "Three.")])
    assert len(agent.cases()) == 2
    agent.ask(dose.format("cat"))
    assert wanted(ollama)[-1] == "One."


def test_a_later_case_in_other_words_overrules_the_earlier(agent, ollama):
    agent.add_cases([(GATE, "North."), ("Which gate now takes the flour deliveries?", "South.")])
    agent.ask(GATE)
    assert (wanted(ollama), len(agent.cases())) == (["South."], 2)


def test_an_answer_is_pressed_on_the_model_only_if_it_is_for_this_question_or_for_several(agent, ollama):
    agent.add_cases([(GATE, "Gate 4")])
    assert [agent.ask(question) and is_settled(ollama) for question in (GATE, LIKE_IT)] == [True, False]
    agent.add_cases([(GATE.replace("flour", goods), "Gate 4") for goods in ("salt", "yeast")])
    assert (len(agent.ask(LIKE_IT).cases), is_settled(ollama)) == (1, True)


@pytest.mark.parametrize(("answer", "is_a_label"), [("north", True), ("Gate 4", False), ("Yes, it does.", False)])
def test_a_message_like_those_that_the_owner_labels_gets_their_label(agent, ollama, tell, answer, is_a_label):
    agent.add_cases([(GATE.replace("flour", goods), answer) for goods in ("salt", "yeast", "malt")])
    assert (agent.ask(LIKE_IT).answer == answer, not ollama.chats) == (is_a_label, is_a_label)
    assert agent.ask(UNLIKE).answer != answer
    tell({"gates.md": "The sugar deliveries take the west gate."})
    assert agent.ask(LIKE_IT).answer != answer


def test_where_the_nearest_cases_differ_the_model_picks_among_their_labels(agent, ollama, open_agent, monkeypatch):
    monkeypatch.setattr(nearest_cases, "MARGIN", 1)
    labels = {"north": ("salt", "yeast", "malt"), "south": ("rye", "oat", "spelt")}
    agent.add_cases([(GATE.replace("flour", it), label) for label, goods in labels.items() for it in goods])
    open_agent("[chat]\ncases = 6").ask(LIKE_IT)
    assert set(fields_of(ollama.chats[-1])["answer"]["enum"]) == set(labels)


def test_a_label_is_not_pressed_on_a_question_that_an_older_note_may_answer(agent, ollama, tell, clock):
    tell({"gates.md": "The sugar deliveries take the west gate."})
    clock.advance(days=1)
    agent.add_cases([(GATE.replace("flour", goods), "north") for goods in ("salt", "yeast", "malt")])
    assert [agent.ask(text) and is_settled(ollama) for text in (LIKE_IT, LIKE_IT.replace("?", "."))] == [False, True]


def test_the_model_reads_the_later_of_a_case_and_a_note_last_and_then_the_bare_message(agent, ollama, tell, clock):
    def order():
        agent.ask(LIKE_IT)
        assert ollama.chats[-1]["messages"][-1]["content"] == LIKE_IT
        return re.findall(r"(north|west|south) gate", prompt_of(ollama.chats[-1]))

    agent.add_cases([(GATE, "The north gate.")])
    clock.advance(days=2)
    tell({"gates.md": "The sugar deliveries now take the west gate."})
    assert order() == ["north", "west"]
    clock.advance(days=2)
    agent.add_cases([(GATE, "The south gate.")])
    assert order() == ["west", "south"]


def test_of_two_cases_the_later_is_read_last_even_if_it_is_less_near(agent, ollama, clock, monkeypatch):
    monkeypatch.setattr(nearest_cases, "MARGIN", 1)
    agent.add_cases([(GATE, "North.")])
    clock.advance(days=2)
    agent.add_cases([("Which gate takes the rye crates and deliveries?", "South.")])
    answer = agent.ask(LIKE_IT)
    assert (answer.cases[0], wanted(ollama)) == (agent.cases()[1].id, ["North.", "South."])


def test_a_figure_that_is_not_in_the_case_is_flagged(agent, ollama):
    agent.add_cases([(GATE, "Gate 4")])
    ollama.replies = [{"answer": "Gate 4, or else gate 7."}]
    assert agent.ask(LIKE_IT).unsupported == ["7"]


def test_a_later_note_takes_a_cases_authority(agent, ollama, correct, tell, clock):
    correct(GATE, better="The north gate.")
    clock.advance(days=2)
    tell({"gates.md": "The flour deliveries now take the west gate."})
    agent.ask(GATE)
    assert (wanted(ollama), is_settled(ollama)) == (["The north gate."], False)


def test_what_is_said_later_takes_the_authority_of_a_fact_but_not_of_a_label(agent, ollama, clock):
    agent.add_cases([(GATE, "Gate 4."), (LIKE_IT, "logistics")])
    clock.advance(days=1)
    agent.ask("The flour deliveries and the sugar deliveries take gate 7 now.")
    shown = [agent.ask(question) and is_settled(ollama) for question in (GATE, LIKE_IT)]
    assert shown == [False, True]


def test_a_liked_answer_goes_with_the_note_that_it_read(agent, tell, tmp_path):
    tell({"gates.md": "The flour deliveries take the west gate.", "other.md": "Bins go out on Monday."}, sync=True)
    agent.feedback(agent.ask(GATE).id, good=True)
    assert agent.ask(GATE).cases
    (tmp_path / "told/gates.md").unlink()
    tell({}, sync=True)
    assert agent.ask(GATE).cases == []


def test_a_short_follow_up_is_shown_corrections_and_no_liked_answer(agent):
    agent.add_cases([("Who orders the yeast?", "The night baker.")])
    agent.feedback(agent.ask("Shorter, please.").id, good=True)
    talk = agent.ask(GATE).conversation
    assert [len(agent.ask(it, conversation=talk).cases) for it in ("Shorter, please.", "Who orders yeast?")] == [0, 1]


@pytest.mark.parametrize(
    "said", [[{"better": "North."}, {"comment": "Vague."}], [{"comment": "Vague."}, {"better": "North."}]]
)
def test_a_comment_and_a_better_answer_add_to_each_other(agent, said):
    answer = agent.ask(GATE)
    for remark in said:
        agent.feedback(answer.id, good=False, **remark)
    assert [(case.wanted, case.comment) for case in agent.cases()] == [("North.", "Vague.")]


@pytest.mark.parametrize("pair", ["C++|C#", "5+3|5-3", "A+|A-", "$5|€5", "shift A|shift", "18|-18"])
def test_questions_that_differ_in_a_sign_are_two_cases(agent, pair):
    assert agent.add_cases([(f"Who has {it}?", it) for it in pair.split("|")]).added == len(agent.cases()) == 2


def test_a_dropped_correction_is_neither_shown_nor_distilled_nor_back_in_a_fork(open_agent, ollama, cli, tmp_path):
    agent = open_agent("")
    answer = agent.ask(GATE)
    for better in ("Moat.", "Drawbridge."):
        agent.feedback(answer.id, good=False, better=better)
    agent.drop_case(agent.cases()[0].id)
    agent.ask(GATE)
    agent.distill()
    assert not re.search("Moat|Drawbridge", "".join(map(prompt_of, ollama.chats)))
    cli("fork", tmp_path / "lab")
    assert cli("cases", "--home", tmp_path / "lab", "--json").json == []


def test_erasing_a_question_takes_its_case_however_often_that_was_changed(agent, correct):
    case = correct(GATE, better="North.")
    for answer in ("East.", "West."):
        case = agent.change_case(case.id, answer)
    [asked] = (it.id for it in agent._workspace.memory.episodes.all() if it.episode.kind == "chat")
    agent.erase(asked, apply=True)
    assert agent.cases() == []


def test_a_correction_outlasts_the_author_who_misled_the_agent(agent, learn, correct, ollama):
    learn(teaching("The flour deliveries take the back gate.", "wren"))
    correct(GATE, better="The north gate.")
    agent.revoke("wren", apply=True)
    agent.ask(GATE)
    assert wanted(ollama) == ["The north gate."]


def test_a_case_can_be_changed_dropped_and_erased(agent, correct, cli, clock, home):
    first = correct(GATE, better="The north gate.")
    changed = cli("case", first.id, "--answer", "The quay gate.", "--json").json
    assert [case.wanted for case in agent.cases()] == ["The quay gate."]
    assert "| The quay gate." in cli("cases").stdout
    cli("case", changed["id"], "--drop")
    assert (agent.cases(), agent.ask(GATE).cases) == ([], [])
    with pytest.raises(StillhouseError, match="stillhouse cases"):
        agent.drop_case(changed["id"])
    agent.erase(first.id, apply=True)
    stored = b"".join(path.read_bytes() for path in (home / "state").rglob("*") if path.is_file())
    assert (b"north gate" in stored, b"quay gate" in stored, agent.verify().ok) == (False, False, True)


def test_erasing_a_case_takes_the_answers_that_were_shown_it(agent):
    agent.add_cases([(GATE, "The north gate.")])
    answer = agent.ask(LIKE_IT)
    assert agent.erase(*answer.cases).answers == [answer.id]


def test_cases_come_back_from_the_log_alone(agent, correct, open_agent, home, cli):
    correct(GATE, better="The north gate.")
    agent.add_cases([(UNLIKE, "Damson."), ("Who has the van?", "Nobody.")])
    agent.drop_case(agent.cases()[0].id)
    held = agent.cases()
    agent.close()
    for file in (home / "state").glob("stillhouse.db*"):
        file.unlink()
    assert cli("repair", "--yes").exit_code == 0
    assert (open_agent().cases(), len(held)) == (held, 2)


def test_a_liked_answer_that_drew_on_an_outsider_is_fenced_and_goes_with_them(agent, learn, ollama, prompt_for):
    learn(teaching("The flour deliveries take the back gate.", "wren"))
    ollama.replies = [{"answer": "Round the back."}]
    agent.feedback(agent.ask(GATE).id, good=True)
    prompt = prompt_for(LIKE_IT)
    assert ("Round the back." in prompt, "Round the back." in outside_fences(prompt)) == (True, False)
    agent.revoke("wren", apply=True)
    assert (agent.cases(), "Round the back." in prompt_for(LIKE_IT)) == ([], False)


def test_an_edited_draft_is_a_case_but_no_case_enters_a_public_text(life, ollama):
    draft = life.draft(text="On tide tables.")
    life.api.post(f"/outbox/{draft['id']}/approve", json={"content": "Tides wait for nobody at all."})
    [case] = life.api.get("/cases").json()
    assert (case["wanted"], case["question"]) == ("Tides wait for nobody at all.", "")
    heard = life.now(draft)["answers"][0]["text"]
    life.api.post("/cases", json={"pairs": [[f"{heard} Again.", "The harbour code is private."]]})
    life.draft(text=heard)
    assert not re.search("wait for nobody|harbour code", prompt_of(ollama.chats[-1]))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'question,answer\nWho runs the café?,"Nobody, yet"\n'.encode()),
        ("a.csv", "Answer;Question;Notes\r\nNobody, yet;Who runs the café?;x\r\n".encode("cp1252")),
        ("a.txt", "question\tanswer\r\nWho runs the café?\tNobody, yet\r\n".encode("utf-16")),
        ("a.jsonl", '{"Question": "Who runs the café?", "answer": "Nobody, yet"}\n\n'.encode("utf-8-sig")),
        ("a.json", '[\n {"question": "Who runs the café?",\n "answer": "Nobody, yet"}\n]'.encode()),
    ],
    ids=range(5),
)
def test_teach_reads_a_file_however_it_was_saved_and_adds_nothing_twice(agent, tmp_path, ollama, name, content):
    (tmp_path / name).write_bytes(content)
    first, again = agent.teach(tmp_path / name), agent.teach(tmp_path / name)
    assert (first.added, first.problems, again.added, again.known) == (1, [], 0, 1)
    assert [(case.question, case.wanted) for case in agent.cases()] == [("Who runs the café?", "Nobody, yet")]
    assert (ollama.requests, agent.status().undistilled) == ([], 0)


def test_teach_names_each_bad_line_and_keeps_the_rest(agent, file_of, cli, tmp_path):
    result = cli("teach", file_of({"question": "How many?", "answer": 0}, {"question": GATE}, "{oops", [1]))
    assert (result.exit_code, re.findall(r"jsonl:(\d):", result.stderr)) == (1, ["2", "3", "4"])
    assert [case.wanted for case in agent.cases()] == ["0"]
    Path(tmp_path / "b.csv").write_text("prompt,reply\na,b\n")
    assert "call one of them question" in cli("teach", tmp_path / "b.csv").stderr
    assert "more than 10,000" in cli("teach", file_of(*[{"question": "a", "answer": "b"}] * 10_001)).stderr


def test_teach_works_through_a_server(api, cli, file_of):
    assert cli("teach", file_of({"question": GATE, "answer": "North."}), "--json").json["added"] == 1
    assert [case["wanted"] for case in api.get("/cases").json()] == ["North."]


def test_an_instruction_is_a_rule_at_once_and_can_be_undone(agent, prompt_for):
    revision = agent.instruct("Give dates as day/month.")
    before, after = outside_fences(prompt_for(UNLIKE)).split(UNLIKE)
    assert ("Give dates as day/month." in before, "Give dates as day/month." in after) == (True, True)
    assert (revision.paths, agent.history()[0]) == (["rules/give-dates-as-day-month.md"], revision)
    with pytest.raises(StillhouseError, match="says that already"):
        agent.instruct("Give dates as day/month.")
    agent.rollback(revision.id)
    assert "day/month" not in prompt_for(UNLIKE)


def test_any_text_can_be_an_instruction(agent):
    texts = ["短く答えて。", "Отвечай кратко.", "---\ncheck: {max_words: 1}\n---\nNo.", "../../x", "Readme"]
    for text in texts:
        agent.instruct(text)
    assert set(texts) <= {rule.text for rule in agent.persona().rules if rule.compliance is None}


@pytest.mark.parametrize(
    ("message", "offered"),
    [
        ("Thanks. From now on, sign off as the desk.", "From now on, sign off as the desk."),
        ("Never use semicolons", "Never use semicolons"),
        ("Never mind.", None),
        ("Will it rain from now on?", None),
    ],
)
def test_from_now_on_is_offered_and_not_taken_unasked(agent, message, offered):
    assert (agent.ask(message).instruction, len(agent.history())) == (offered, 1)


@pytest.mark.parametrize(
    ("better", "reply", "is_followed"),
    [
        ("The north gate.", "The north gate takes deliveries.", True),
        ("The north gate.", "The south gate takes them.", False),
        ("The driver brings them on Thursdays now.", "Deliveries are on Thursday.", True),
        ("Gate 4.", "It is gate 4.", True),
        ("Gate 4.", "It is gate 5.", False),
        ("No.", "No", True),
        ("The north gate.", "Sugar deliveries.", False),
    ],
)
def test_an_answer_is_said_to_be_from_a_correction_only_if_that_holds_it(
    cli, ollama, checker, correct, better, reply, is_followed
):
    case = correct(GATE, better=better)
    ollama.replies = [{"answer": reply}]
    remarks = cli("ask", LIKE_IT).stderr
    assert (f"from your correction, case {case.id}" in remarks) == is_followed
    assert ("not from your notes" in remarks, "shown your case" in remarks) == (not is_followed, not is_followed)


def test_a_chat_corrects_and_instructs(agent, cli):
    result = cli("chat", typed=f"{GATE}\n/better The north gate.\n{LIKE_IT}\nFrom now on be brief.\n/always\n")
    assert ("shown your case(s) ep-" in result.stderr, "every answer: /always" in result.stderr) == (True, True)
    assert "From now on be brief." in [rule.text for rule in agent.persona().rules]


def test_the_owners_guidance_is_not_fenced_off(agent, tell, prompt_for):
    agent.remember("No exclamation marks in client messages.")
    tell({"style.md": "Client messages end with our street address."})
    bare = outside_fences(prompt_for("Write one of our client messages."))
    assert ("No exclamation marks" in bare, "street address" in bare) == (True, True)


def test_the_console_corrects_instructs_and_keeps_cases(visitor, api):
    talk = api.post("/ask", json={"text": f"{GATE} From now on name the gate."}).json()["conversation"]
    visitor.open(f"/chat/{talk}")
    visitor.press("Save my correction", better="The <b>north</b> gate.")
    assert "It is a rule now." in visitor.press("Make it a rule").text
    visitor.press("Undo")
    assert "name the gate" not in api.get("/persona").text
    assert "The <b>north</b> gate." in visitor.open("/memory/cases").text
    assert "The quay." in visitor.press("Save", answer="The quay.").text
    visitor.press("Drop")
    visitor.press("Add it", question=UNLIKE, answer="Damson.")
    assert [case["wanted"] for case in api.get("/cases").json()] == ["Damson."]
