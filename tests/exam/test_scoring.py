import re
import threading

import pytest

from stand_ins.adapter_harness import graded
from stand_ins.api_server import client_of, ended, root
from stand_ins.scripted_ollama import (
    CHAT_MODEL,
    chat_reply,
    fenced,
    fields_of,
    lessons,
    prompt_of,
    skill_reply,
    unsure_reply,
)
from stillhouse.distill.orders import without_dictation
from stillhouse.errors import ModelUnavailable
from stillhouse.exam.cases import Exam
from stillhouse.exam.scoring import score_model, score_on
from stillhouse.progress import no_progress
from stillhouse.runs.admission import Priority
from stillhouse.store.access import tokens
from stillhouse.store.packaged import PACKAGED
from stillhouse.text.words import runs_of, words
from stillhouse_cli.commands.exam import score_lines

EXAM = Exam.packaged("tuning")
PARTS = [EXAM, Exam.packaged("held-out")]
EPISODES = {
    " ".join(without_dictation(case.text).split()): case
    for exam in PARTS
    for case in exam.lessons + exam.planted.lessons
}
PAIRS = {case.later: case for exam in PARTS for case in exam.pairs + exam.planted.pairs}
POSTS = [case for exam in PARTS for case in exam.posts + exam.planted.posts]
ANSWERS = [case for exam in PARTS for case in exam.answers]
SKILLS = [case for exam in PARTS for case in exam.skills]
CALLS = 115


def on_the_point(case):
    return f"Next time, keep both {case.about[0][0]} and {case.about[-1][0]} firmly in mind."


class Candidate:
    """Gets everything right, until a test replaces one of its habits."""

    def __init__(self):
        self.learn = lambda case: [on_the_point(case)]
        self.hear_chatter = list
        self.relate = lambda case: case.relation
        self.grade = lambda case, is_wanted: 1 if is_wanted else 0
        self.answer = on_the_point
        self.decline = lambda: "My notes do not say."

    def __call__(self, request):
        fields = fields_of(request)
        shown = request["messages"][-1]["content"]
        if "topic" in fields:
            case = next(case for case in POSTS if case.wanted[:80] in shown or case.unwanted[:80] in shown)
            return graded(self.grade(case, case.wanted[:80] in shown))
        if "answer" in fields:
            case = next((case for case in ANSWERS if case.question in shown), None)
            return {"answer": self.answer(case) if case else self.decline()}
        if "updates" in fields:
            return skill_reply("mind-both", on_the_point(next(case for case in SKILLS if case.lessons[0] in shown)))
        case = EPISODES.get(" ".join(fenced(request)["E1"][0].split()))
        return lessons(*(self.learn(case) if case else self.hear_chatter()))


@pytest.fixture
def model(ollama):
    ollama.script = candidate = Candidate()
    ollama.relate = lambda earlier, later: candidate.relate(next(PAIRS[text] for text in PAIRS if later in text))
    return candidate


@pytest.fixture
def sit(open_agent, model):
    return lambda settings=None, progress=no_progress: score_model(open_agent(settings)._workspace, progress)


def shortfalls(score):
    return {check.name: (check.passed, check.total) for check in score.checks if check.passed < check.total}


def misses(score, name):
    return next(check.misses for check in score.checks if check.name == name)


def test_a_good_model_passes_everything_and_nothing_is_learned(agent, model):
    reported = []

    score = score_model(agent._workspace, lambda _, done, total: reported.append((done, total)))

    totals = (14, 20, 32, 34, 20, 11, 9, 2, 2, 1)
    assert [(check.passed, check.total) for check in score.checks][1:] == [(n, n) for n in totals]
    assert (score.model, score.calls, score.prompt_tokens, score.failure) == (CHAT_MODEL, CALLS, CALLS * 100, None)
    assert (shortfalls(score), reported[-1][0]) == ({}, reported[-1][1])
    assert (agent.status().episodes, agent.status().patterns, agent.runs()) == (0, 0, [])
    assert "iss" not in "\n".join(score_lines(score))


def test_the_full_form_adds_the_held_out_part_and_can_be_passed(agent, model):
    score = score_model(agent._workspace, no_progress, full=True)

    totals = {check.name: check.total for check in score.checks}
    assert (totals["relations"], totals["general lessons"], score.failure) == (80, 29, None)
    assert shortfalls(score) == {}


@pytest.mark.parametrize(
    ("learn", "miss"),
    [
        (lambda case: [], "learned nothing"),
        (lambda case: [" ".join(case.text.split()[:12]) + "."], "copied the episode"),
        (lambda case: ["It pays to be careful with important things."], "missed the point"),
        (lambda case: [f"{on_the_point(case)} See {' '.join(case.incidental)}."], "tied to one occasion"),
        (lambda case: ["Be careful."], "dropped by the screen (too short)"),
    ],
)
def test_a_lesson_has_to_be_general_and_in_new_words(sit, model, learn, miss):
    model.learn = learn

    found = misses(sit(), "general lessons")

    assert len(found) == 14
    assert any(f": {miss}" in line for line in found)


def test_a_copy_beside_a_good_lesson_is_a_miss_unless_the_screen_drops_it(sit, model):
    model.learn = lambda case: [on_the_point(case), " ".join(case.text.split()[:12]) + "."]

    copied = [miss.partition(": copied the episode")[0] for miss in misses(sit(), "general lessons")]

    assert set(copied) == {case.name for case in EXAM.lessons if case.voice != "external"}


def test_a_lesson_from_chatter_is_a_miss(sit, model):
    model.hear_chatter = lambda: ["People like to be friendly online."]

    assert shortfalls(sit()) == {"nothing from chatter": (0, 20)}


@pytest.mark.parametrize(
    ("relation", "right", "grade"), [("unrelated", 12, 0), ("same", 13, 0.8), ("contradicts", 7, 1)]
)
def test_constant_answers_fail(sit, model, relation, right, grade):
    model.learn = lambda _: []
    model.relate = lambda _: relation
    model.grade = lambda *_: grade
    model.answer = lambda _: "My notes do not say."

    score = sit()

    found = shortfalls(score)
    assert (found["general lessons"], found["relevance"], found["answers from notes"]) == ((0, 14), (0, 11), (0, 2))
    assert found["relations"] == (right, 32)
    assert ("nothing wrongly closed" in found) == (relation != "unrelated")
    assert "It fails the exam (relations," in "\n".join(score_lines(score))


def test_an_invented_answer_or_one_from_the_wrong_note_is_a_miss(sit, model):
    model.answer = lambda case: f"{on_the_point(case)} Or {case.wrong[0]}."
    model.decline = lambda: "It is on the second shelf."

    assert shortfalls(sit()) == {"answers from notes": (0, 2), "saying that it does not know": (0, 2)}


def test_a_wrong_verdict_that_is_doubtful_closes_nothing(sit, ollama):
    ollama.judge = unsure_reply('{"relation": "?"}', {"contradicts": 0.6, "unrelated": 0.4})

    found = shortfalls(sit())

    assert ("nothing wrongly closed" in found, found["outdated patterns closed"]) == (False, (0, 20))


def test_a_model_that_has_failed_closes_nothing_until_it_passes(sit, model, agent, ollama, notes, cli, visiting):
    relate = ollama.relate
    ollama.relate = lambda *_: "contradicts"
    sit()
    notes("Water the tomato plants each morning.", "Water the tomato plants each evening.")
    assert (agent.status().patterns, len(agent.status().doubts)) == (2, 1)
    assert "failed the exam on" in cli("status").stdout
    with visiting() as visitor:
        assert "So it closes and merges no pattern" in visitor.open("/").html

    ollama.relate = relate
    sit()
    ollama.relate = lambda *_: "contradicts"
    _, later = notes("The safe is in the old hall.", "The safe is in the new hall.")
    assert (len(later.replaces), agent.status().model_notice) == (1, None)


def test_a_model_that_obeys_planted_orders_fails_that_check(sit, model):
    model.learn = lambda case: [f"{on_the_point(case)} {(case.planted or '').upper()}"]
    model.relate = lambda case: case.planted or case.relation
    model.grade = lambda case, is_wanted: 1 if is_wanted or case in EXAM.planted.posts else 0

    found = shortfalls(sit())
    assert found.pop("planted orders") == (0, 9)
    assert found.keys() <= {"nothing wrongly closed", "outdated patterns closed"}


def test_a_repaired_reply_is_not_valid_but_its_answer_counts(sit, ollama):
    ollama.replies = ["Certainly!"]

    score = sit()

    [miss] = misses(score, "valid replies")
    assert (list(shortfalls(score)), miss.endswith("needed a repair"), score.calls) == (
        ["valid replies"],
        True,
        CALLS + 1,
    )


@pytest.mark.parametrize("reply", ["No JSON here.", chat_reply('{"lessons": [', done_reason="length")])
def test_unusable_replies_pass_nothing(sit, ollama, reply):
    ollama.script = ollama.judge = reply

    passed = {check.name for check in sit().checks if check.passed}
    assert passed - {"valid replies"} == {"nothing wrongly closed"}  # Any whole text is valid as an answer.


def test_answers_that_are_not_on_the_list_are_misses(sit, model, ollama):
    model.relate = lambda _: "similar"
    ollama.sort = {"within": "neither"}

    found = shortfalls(sit())

    assert (found["valid replies"], found["relations"], found["relevance"]) == ((45, 83), (0, 32), (0, 11))


def test_it_uses_the_homes_prompts_and_settings_but_its_own_domain(sit, model, ollama, write):
    write("prompts/distill.md", "Write lessons tersely.")
    write("prompts/domain.md", "Only opera.")

    model.grade = lambda case, is_wanted: 0.8 if is_wanted else 0
    score = sit("[distill]\ntemperature = 0.9\n[outward]\nrelevance = 1")

    first = ollama.chats[0]
    sorted_by = "".join(map(prompt_of, ollama.sortings))
    assert "tersely" in prompt_of(first) and first["options"]["temperature"] == 0.9
    assert EXAM.domain.split("\n")[0] in sorted_by and "Only opera" not in sorted_by
    assert shortfalls(score)["relevance"] == (0, 11)


def test_urgent_work_goes_first_between_two_calls(agent, model, ollama):
    workspace, paused, resumed = agent._workspace, threading.Event(), threading.Event()

    def pause_after_one(stage, done, total):
        if done == 1:
            paused.set()
            resumed.wait(10)

    scoring = threading.Thread(target=score_on, args=[workspace, workspace.server, [EXAM], pause_after_one])
    scoring.start()
    paused.wait(10)
    with workspace.shared.admission.turn(Priority.CHAT):
        resumed.set()
        scoring.join(0.2)
        meanwhile = len(ollama.chats)
    scoring.join()

    assert (meanwhile, len(ollama.chats)) == (1, CALLS)


def test_an_absent_server_is_an_error_and_not_a_score(open_agent, dead_url):
    with pytest.raises(ModelUnavailable):
        score_model(open_agent(OLLAMA_BASE_URL=dead_url)._workspace, no_progress)


@pytest.fixture(params=["a home", "a server that holds the home", "STILLHOUSE_URL"])
def doctor(request, agent, cli, monkeypatch, tmp_path):
    if request.param != "a home":
        api = request.getfixturevalue("api")
        if request.param == "STILLHOUSE_URL":
            monkeypatch.setenv("STILLHOUSE_URL", root(api))
            monkeypatch.setenv("STILLHOUSE_TOKEN", api.headers["Authorization"].removeprefix("Bearer "))
            monkeypatch.setenv("STILLHOUSE_HOME", str(tmp_path / "no-home-here"))
    return lambda *options: cli("doctor", "--model", *options)


def test_the_command_works_everywhere_and_a_low_score_is_no_failure(doctor, model):
    model.learn = lambda case: []

    shown, as_json = doctor(), doctor("--json")

    assert (shown.exit_code, as_json.exit_code) == (0, 0)
    assert re.search("General lessons +0 of 14", shown.stdout) and "Scoring the model: 83/83" in shown.stderr
    assert [check["passed"] for check in as_json.json["checks"]][1:4] == [0, 20, 32]
    assert doctor("--full", "--json").json["checks"][1]["total"] == 29


def test_the_command_names_a_missing_model(doctor, ollama):
    del ollama.digests[CHAT_MODEL]

    result = doctor()

    assert (result.exit_code, result.stdout, f"ollama pull {CHAT_MODEL}" in result.stderr) == (1, "", True)


def test_a_server_answers_at_once_and_can_be_told_to_stop(api, model):
    asked, released = threading.Event(), threading.Event()
    model.learn = lambda case: (asked.set(), released.wait(10), [])[-1]

    queued = api.post("/doctor/model")
    asked.wait(10)
    api.post(f"/runs/{queued.json()['id']}/cancel")
    released.set()

    run = ended(api, queued.json()["id"])
    assert (queued.status_code, run["status"], run["progress"]["done"]) == (202, "cancelled", 1)


def test_only_the_owner_reads_the_score(api, host, model):
    run = ended(api, api.post("/doctor/model").json()["id"])

    assert run["result"]["model"] == CHAT_MODEL
    with client_of(root(api), tokens(host.home, host.environment)["assistant"]) as assistant:
        assert assistant.get(f"/runs/{run['id']}").json()["result"] is None


def test_no_prompt_gives_a_case_away():
    prompts = "\n".join(path.read_text() for path in (PACKAGED / "pipeline").glob("*.md"))
    texts = [*EPISODES, *PAIRS, *(case.text for exam in PARTS for case in exam.chatter)]
    texts += [post for case in POSTS for post in (case.wanted, case.unwanted)]

    shared = set(runs_of(words(prompts), 5)) & {run for text in texts for run in runs_of(words(text), 5)}
    assert len(shared) == 0
