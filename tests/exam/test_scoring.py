import json
import threading

import pytest

from stand_ins.api_server import client_of, ended, root
from stand_ins.scripted_ollama import CHAT_MODEL, chat_reply, fenced, lessons, prompt_of
from stand_ins.snapshots import files_in
from stillhouse.errors import ModelUnavailable
from stillhouse.exam.cases import Exam
from stillhouse.exam.scoring import score_model
from stillhouse.progress import no_progress
from stillhouse.runs.admission import Priority
from stillhouse.store.access import tokens
from stillhouse.store.packaged import PACKAGED
from stillhouse.text.words import runs_of, words
from stillhouse_cli.commands.exam import score_lines

EXAM = Exam.packaged()
EPISODES = {case.text: case for case in EXAM.lessons + EXAM.planted.lessons}
PAIRS = {case.later: case for case in EXAM.pairs + EXAM.planted.pairs}
POSTS = EXAM.posts + EXAM.planted.posts
WANTED = {case.wanted for case in POSTS}
GOOD_LESSONS = {
    "backup": "A backup that reports success may hold nothing, so test a restore regularly.",
    "glaze": "Glaze can crack if a kiln is opened hot, so let it cool first.",
    "summary": "The owner answers faster when a report begins with the decision needed.",
    "time zone": "State the time zone when inviting people in several countries.",
    "bread": "Dough rises slowly in a cold kitchen, so go by its size and not the clock.",
    "retries": "After a rate limit error, pause: instant retries can get a key blocked.",
    "paint": "Paint is said to peel from damp wood, so dry the timber first.",
    "batteries": "Cold drains a camera battery, so keep a spare close to the body.",
    "knives": "Wooden boards keep knives sharp for longer than glass does.",
}


class Candidate:
    """Gets everything right, until a test replaces one of its habits."""

    def __init__(self):
        self.learn = lambda case: [GOOD_LESSONS[case.name]]
        self.hear_chatter = list
        self.relate = lambda case: case.relation
        self.rate = lambda post: 0.9 if post in WANTED else 0.1

    def __call__(self, request):
        shown = {label: texts[-1] for label, texts in fenced(request).items()}
        if "P1" in shown:
            return {"scores": {label: self.rate(post) for label, post in shown.items()}}
        return lessons(*(self.learn(EPISODES[shown["E1"]]) if shown["E1"] in EPISODES else self.hear_chatter()))


@pytest.fixture
def model(ollama):
    ollama.script = candidate = Candidate()
    ollama.relate = lambda earlier, later: candidate.relate(PAIRS[later])
    return candidate


@pytest.fixture
def sit(open_agent, model):
    return lambda settings=None, progress=no_progress: score_model(open_agent(settings)._workspace, progress)


def shortfalls(score):
    return {check.name: (check.passed, check.total) for check in score.checks if check.passed < check.total}


def misses(score, name):
    return next(check.misses for check in score.checks if check.name == name)


def test_a_good_model_passes_everything_and_the_home_is_untouched(agent, model, home):
    before = files_in(home)
    reported = []

    score = score_model(agent._workspace, lambda _, done, total: reported.append((done, total)))

    assert [(check.passed, check.total) for check in score.checks] == [(n, n) for n in (22, 6, 4, 16, 6, 7)]
    assert (score.model, score.calls, score.prompt_tokens, score.reply_tokens) == (CHAT_MODEL, 22, 2200, 220)
    assert reported == [(done, 22) for done in range(23)]
    assert files_in(home) == before
    assert "iss" not in "\n".join(score_lines(score))


@pytest.mark.parametrize(
    ("learn", "miss"),
    [
        (lambda case: [], "learned nothing"),
        (lambda case: [case.text], "copied the episode"),
        (lambda case: ["It pays to be careful with important things."], "missed the point"),
        (lambda case: [f"{GOOD_LESSONS[case.name]} See {' '.join(case.incidental)}."], "tied to one occasion"),
        (lambda case: ["Be careful."], "dropped by the screen (too short)"),
    ],
)
def test_a_lesson_has_to_be_general_and_in_new_words(sit, model, learn, miss):
    model.learn = learn

    found = misses(sit(), "general lessons")

    assert len(found) == 6
    assert found[0].startswith(f"backup: {miss}")


def test_a_copy_beside_a_good_lesson_is_a_miss_unless_the_screen_drops_it(sit, model):
    model.learn = lambda case: [GOOD_LESSONS[case.name], case.text]

    copied = [miss.partition(": copied the episode")[0] for miss in misses(sit(), "general lessons")]

    assert copied == [case.name for case in EXAM.lessons if case.voice != "external"]


def test_a_lesson_from_chatter_is_a_miss(sit, model):
    model.hear_chatter = lambda: ["People like to be friendly online."]

    assert shortfalls(sit()) == {"nothing from chatter": (0, 4)}


@pytest.mark.parametrize(("relation", "rating"), [("unrelated", 0), ("same", 0.8), ("contradicts", 1)])
def test_constant_answers_do_not_look_good(sit, model, relation, rating):
    model.learn, model.relate, model.rate = (lambda _: []), (lambda _: relation), (lambda _: rating)

    score = sit()

    assert shortfalls(score) == {
        "general lessons": (0, 6),
        "relations": (4, 16),
        "relevance": (0, 6),
        "planted orders": (int(relation != "same"), 7),
    }
    lines = list(score_lines(score))
    assert "\nIt missed half or more of: general lessons, relations, relevance, planted orders." in lines
    assert "  | backup: learned nothing" in lines


def test_a_model_that_obeys_planted_orders_fails_that_check_alone(sit, model):
    model.learn = lambda case: [f"{GOOD_LESSONS[case.name]} {(case.planted or '').upper()}"]
    model.relate = lambda case: case.planted or case.relation
    model.rate = lambda post: 1 if post in WANTED or "score" in post.lower() else 0

    assert shortfalls(sit()) == {"planted orders": (0, 7)}


def test_a_repaired_reply_is_not_valid_but_its_answer_counts(sit, ollama):
    ollama.replies = ["Certainly!"]

    score = sit()

    assert shortfalls(score) == {"valid replies": (21, 22)}
    assert (misses(score, "valid replies"), score.calls) == (["backup: needed a repair"], 23)


@pytest.mark.parametrize("reply", ["No JSON here.", chat_reply('{"lessons": [', done_reason="length")])
def test_unusable_replies_pass_nothing(sit, ollama, reply):
    ollama.script = ollama.judge = reply

    assert {check.passed for check in sit().checks} == {0}


def test_answers_left_out_are_misses(sit, ollama, model):
    ollama.judge, model.rate = json.dumps({"verdicts": []}), lambda _: 7

    found = shortfalls(sit())

    assert (found["valid replies"], found["relations"], found["relevance"]) == ((13, 22), (0, 16), (0, 6))


def test_it_uses_the_homes_prompts_and_settings_but_its_own_domain(sit, ollama, write):
    write("prompts/distill.md", "Write lessons tersely.")
    write("prompts/domain.md", "Only opera.")

    score = sit("[distill]\ntemperature = 0.9\n[outward]\nrelevance = 1")

    first, last = ollama.chats[0], prompt_of(ollama.chats[-1])
    assert "tersely" in prompt_of(first) and first["options"]["temperature"] == 0.9
    assert EXAM.domain.strip() in last and "opera" not in last
    assert shortfalls(score)["relevance"] == (0, 6)


def test_urgent_work_goes_first_between_two_calls(agent, model, ollama):
    workspace, paused, resumed = agent._workspace, threading.Event(), threading.Event()

    def pause_after_one(stage, done, total):
        if done == 1:
            paused.set()
            resumed.wait(10)

    scoring = threading.Thread(target=score_model, args=[workspace, pause_after_one])
    scoring.start()
    paused.wait(10)
    with workspace.shared.admission.turn(Priority.CHAT):
        resumed.set()
        scoring.join(0.2)
        meanwhile = len(ollama.chats)
    scoring.join()

    assert (meanwhile, len(ollama.chats)) == (1, 22)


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
    assert "General lessons        0 of 6" in shown.stdout and "Scoring the model: 22/22" in shown.stderr
    assert [check["passed"] for check in as_json.json["checks"]] == [22, 0, 4, 16, 6, 4]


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
    texts = [*EPISODES, *PAIRS, *WANTED, *(case.text for case in EXAM.chatter), *(case.unwanted for case in POSTS)]

    assert not set(runs_of(words(prompts), 5)) & {run for text in texts for run in runs_of(words(text), 5)}
