"""Memory, the character, activity and chat in the console."""

import re
import threading

import pytest

from stand_ins.api_server import run
from stand_ins.samples import TOPICS, skill_file, teaching, teachings, theme
from stand_ins.scripted_ollama import Http, prompt_of
from stand_ins.snapshots import owners_files_in
from stillhouse.health.charts import trends
from stillhouse.search.pattern_map import map_regions
from stillhouse_api.console.charts import chart_of

MONDAY, FRIDAY = "The weekly review is on Monday.", "The weekly review is on Friday."


def listed(page):
    return re.findall(r'href="/memory/patterns/[^"]+" dir="auto">([^<]+)', page.html)


def test_each_filter_narrows_the_patterns_with_a_query_or_without(learn, notes, ollama, write, visiting, passed_exam):
    learn(teaching(TOPICS[0]))
    ollama.relate = lambda earlier, later: "contradicts" if "review" in earlier and "review" in later else "unrelated"
    notes(MONDAY, FRIDAY)
    learn(teaching("The weekly review is on Sunday.", "mallory", day=24))
    write("views/workshop.md", "---\nstrictness: 6\n---\nSharp chisels need less force.")
    expected = {
        "": [TOPICS[0], FRIDAY, "The weekly review is on Sunday."],
        "trust=owner": [FRIDAY],
        "trust=uncorroborated": [TOPICS[0], "The weekly review is on Sunday."],
        "trust=disputed": [FRIDAY, "The weekly review is on Sunday."],
        "view=workshop": [TOPICS[0]],
        "entity=Friday": [FRIDAY],
        "as_of=2026-03-21&trust=usable": [MONDAY],
        "state=closed": [MONDAY],
    }
    with visiting() as visitor:
        for filters, texts in expected.items():
            for query in ("", "review"):
                assert sorted(listed(visitor.open(f"/memory?q={query}&{filters}"))) == sorted(texts), filters
        assert "is not a date" in visitor.open("/memory?as_of=soon").text
        page = visitor.open(next(link for link in visitor.open("/memory?trust=owner").links if "/pat-" in link))
        visitor.press("Retract it")
        page = visitor.press("Undo")
    assert f"{MONDAY} An earlier version" in page.text
    assert "on Sunday. In dispute with this" in page.text


def test_a_long_list_turns_its_pages_and_keeps_its_filters(notes, visiting):
    notes(*(f"Shelf {number} holds jar {number * 7}." for number in range(23)))
    with visiting() as visitor:
        first = visitor.open("/memory?q=shelf*&trust=owner")
        second = visitor.open(following := next(link for link in first.links if "page=2" in link))
    assert ("trust=owner" in following, len(listed(second)), len({*listed(first), *listed(second)})) == (True, 3, 23)


def test_vouching_and_retracting_take_effect_and_undo_returns_to_the_state_before(learn, agent, visiting, pattern):
    learn(teaching(TOPICS[0]))
    [hit] = agent.search("chisels")
    with visiting() as visitor:
        assert "could have dictated this: wren" in visitor.open(f"/memory/patterns/{hit.id}").text
        visitor.press("Vouch for it")
        visitor.press("Retract it")
        assert agent.search("chisels") == []
        visitor.press("Undo")
        assert (pattern(hit).state, pattern(hit).trust_score) == ("live", 1)
        visitor.press("Take my word back")
        assert pattern(hit).trust_score == hit.trust_score


def test_noise_can_be_read_and_let_in(learn, write, agent, visiting):
    write("views/noise.md", "Lesson: Sharp chisels need less force and slip less often.")
    learn(teaching(TOPICS[0]))
    with visiting() as visitor:
        assert TOPICS[0] in visitor.open("/memory/noise").text
        assert "0 episodes came near" in visitor.press("Let it in").text
    assert agent.distill().patterns_added == 1


@pytest.mark.parametrize("count", [0, 1, 2])
def test_the_map_takes_any_number_of_patterns(notes, visiting, count):
    notes(*TOPICS[:count])
    with visiting() as visitor:
        assert visitor.open("/memory/map").html.count("<circle") == count


def test_the_map_puts_a_theme_together_and_names_it(notes, agent):
    subjects = ("hive frame honey", "sourdough loaf oven", "tyre spoke saddle")
    for subject in subjects:
        notes(*theme(subject, [f"{subject[:2]}{detail}" for detail in ("ab", "cd", "ef", "gh", "ij")]))
    regions = map_regions(agent._workspace.memory)
    assert sorted(sorted(region.terms) for region in regions) == sorted(sorted(s.split()) for s in subjects)
    points = [[complex(place.x, place.y) for place in region.places] for region in regions]
    within = max(abs(one - other) for group in points for one in group for other in group)
    assert within < min(abs(one - other) for n in range(3) for one in points[n] for other in points[n - 1])


def test_the_editor_writes_removes_and_undoes_and_the_agent_follows(visitor, api, ollama):
    def knows():
        api.post("/ask", json={"text": "How do I prune roses?"})
        return "Cut above a bud." in prompt_of(ollama.chats[-1])

    visitor.open("/character/new", kind="skill", name="prune-roses")
    assert "description" in visitor.press("Save").text
    assert visitor.page.status == 400
    visitor.press("Save", content=skill_file("prune-roses", "Use when asked to prune roses.", "1. Cut above a bud."))
    assert knows()
    assert "used 1 time" in visitor.open("/character/skill/prune-roses").text
    visitor.press("Remove")
    assert not knows()
    visitor.press("Undo")
    assert knows()
    assert [revision["action"] for revision in api.get("/history").json()] == ["edited"] * 3 + ["created"]


def test_an_edit_keeps_the_lineage_and_shows_word_by_word(proposal, visitor, api):
    visitor.press("Approve")
    text = visitor.open("/character/skill/review-gently/edit").value("Save", "content")
    page = visitor.press("Save", content=text.replace("every time", "every morning"))
    assert "<del> time</del><ins> morning</ins>" in page.html
    assert api.get("/why", params={"id": "review-gently"}).json()["proposals"][0]["id"] == proposal.id


def test_the_editor_never_overwrites_what_it_has_not_shown(visitor, write, home):
    visitor.open("/character/identity/identity/edit")
    write("identity.md", "I was edited on disk.".encode("utf-16"))
    refused = visitor.press("Save", content="I was edited here.")
    assert (refused.status, "<del> on disk</del>" in refused.html) == (409, True)
    assert (home / "identity.md").read_text("utf-16") == "I was edited on disk."
    visitor.press("Save")
    assert (home / "identity.md").read_text() == "I was edited here."


@pytest.mark.parametrize(
    ("address", "text", "problem"),
    [
        ("identity/identity", " ", "empty"),
        ("identity/identity", "I am long. " * 5000, "tokens of a prompt"),
        ("identity/identity", "x" * 100_001, "longer than 100,000"),
        ("rule/brief", "---\ncheck: {max_wordz: 3}\n---\nBe brief.", "max_wordz"),
        ("prompt/distill", "Draw lessons from {{things}}.", "the slot {{things}} is unknown"),
        ("view/noise", "---\nstrictness: high\n---\nGreetings.", "strictness"),
        ("view/mine", "# Only a title", "is empty"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_text_is_refused_and_stays_in_the_editor(visitor, home, address, text, problem):
    before = owners_files_in(home)
    visitor.open(f"/character/{address}/edit")
    refused = visitor.press("Save", content=text)
    assert (refused.status, problem in refused.text) == (400, True)
    assert refused.value("Save", "content").replace("\r", "") == text
    assert owners_files_in(home) == before


@pytest.mark.parametrize("address", ["rule/..%2F..%2Fx", "skill/%2E%2E", "rule/README", "prompt/new", "state/tokens"])
def test_the_editor_reaches_no_other_file(visitor, home, tmp_path, address):
    untouched = owners_files_in(home)
    before, fields = set(tmp_path.rglob("*.md")), {"key": visitor.page.value("Sign out", "key"), "content": "Text."}
    assert visitor.client.post(f"/character/{address}/edit", data=fields).status_code == 404
    assert set(tmp_path.rglob("*.md")) == before
    assert owners_files_in(home) == untouched


def test_an_edited_prompt_reaches_the_model_until_the_default_is_restored(visitor, api, ollama):
    def is_told():
        api.post("/ask", json={"text": "Hello?"})
        return "Speak like a sailor." in prompt_of(ollama.chats[-1])

    text = visitor.open("/character/prompt/answer/edit").value("Save", "content")
    visitor.press("Save", content=f"{text}\nSpeak like a sailor.")
    assert is_told()
    visitor.press("Restore the default")
    assert not is_told()
    visitor.press("Undo")
    assert is_told()
    assert "answer edited" in visitor.open("/character/prompts").text
    assert api.get("/status").json()["counts"]["edits.prompt"] == 3


def test_a_new_view_gets_a_pass_rate_and_a_broken_one_can_be_mended(notes, write, visiting):
    notes(*TOPICS[:4])
    write("views/broken.md", "")
    with visiting() as visitor:
        assert "/character/view/broken/edit" in visitor.open("/memory/views").links
        visitor.open("/character/view/broken/edit")
        assert "broken 25% 1 " in visitor.press("Save", content=f"---\nstrictness: 5\n---\n{TOPICS[1]}").text


def test_a_rule_shows_its_compliance_and_a_broken_file_its_editor(write, visitor, api, ollama):
    write("rules/brief.md", "---\ncheck: {max_words: 2}\n---\nBe brief.")
    write("skills/half-done/SKILL.md", "No front matter.")
    ollama.replies = [{"answer": "Far too many words."}, {"answer": "Yes."}]
    api.post("/ask", json={"text": "Well?"})
    assert "kept in 1 of 1 text 0% at the first try" in visitor.open("/character").text
    assert "/character/skill/half-done" in visitor.page.links


def test_a_run_is_cancelled_and_another_replayed(agent, file_of, write, ollama, visiting):
    write("stillhouse.toml", "[distill]\nbatch_episodes = 1")
    agent.import_paths(file_of(*teachings(4)))
    arrived, go_on, script = threading.Event(), threading.Event(), ollama.script
    ollama.replies = [lambda request: (arrived.set(), go_on.wait(60), script(request))[2]]
    with visiting() as visitor:
        visitor.open("/activity")
        visitor.press("Start", kind="distill")
        assert arrived.wait(60)
        visitor.press("Cancel")
        assert "cancelled" in visitor.wait().text
        go_on.set()
        assert agent.status().undistilled == 4
        visitor.open("/activity")
        visitor.press("Start", kind="distill")
        visitor.wait()
        visitor.press("Replay from the journal")
        assert "Identical." in visitor.wait().text
        ollama.script = lambda _: {"lessons": []}
        visitor.press("Ask today's model again")
        assert f"Only then {TOPICS[0]}" in visitor.wait().text


def test_health_names_what_is_wrong_and_the_inbox_a_failed_run(life, visitor, ollama):
    life.turn()
    assert "Model Ready" in visitor.open("/activity").text
    assert "Adapter Idle It acts as Quill." in visitor.page.text
    ollama.digests = {}
    life.clock.advance(minutes=5)
    assert "ollama pull qwen3.5:9b" in visitor.open("/activity").text
    assert "Adapter Silent" in visitor.page.text
    life.api.post("/episodes", json={"text": "Something happened today."})
    run(life.api, "distill")
    assert "The last run, distill, failed." in visitor.open("/").text


def test_the_charts_follow_what_happened(propose, proposal, life, host):
    life.api.post(f"/proposals/{proposal.id}/approve")
    for _ in range(2):
        life.post()
        life.session("auto")
    life.moltbook.vote(life.written[0].id, down=4)
    life.turn(days=1)
    life.session()
    with host.workspace(print) as workspace:
        over_time, counts = trends(workspace.memory, workspace.clock(), None), workspace.database.counts()
        assert sum(len(trends(workspace.memory, workspace.clock(), days).starts) for days in (30, 90)) == 30 + 45
    charts = {series.measure: chart_of(over_time, series) for series in over_time.series}
    assert [point.value for point in charts["patterns"].points] == ["1", "1", "1"]
    assert charts["tokens"].overall == f"{counts['prompt_tokens'] + counts['reply_tokens']:,}"
    assert (charts["acceptance"].overall, len(charts["sameness"].points)) == ("100%", 1)
    assert charts["episodes"].overall == str(life.status()["episodes"])
    [reception] = charts["reception"].points
    assert (reception.value, reception.y > charts["reception"].zero) == ("-2.0", True)


def test_chat_goes_on_shows_what_it_recalled_and_takes_a_rating(notes, visiting, ollama, agent):
    notes(MONDAY)
    with visiting() as visitor:
        visitor.open("/chat")
        visitor.press("Send", message="When is the weekly review?")
        assert MONDAY in listed(visitor.wait())
        visitor.press("Send", message="And where?")
        assert visitor.wait().html.count("<p>A scripted reply.</p>") == 2
        assert "When is the weekly review?" in prompt_of(ollama.chats[-1])
        assert 'value="Too terse."' in visitor.press("Save my comment", comment="Too terse.").html
    assert agent.status().counts["outcomes.bad"] == 1


def test_a_message_that_fails_stays_in_its_box(visitor, ollama):
    ollama.script = lambda _: Http(500, {"error": "out of memory"})
    visitor.open("/chat")
    visitor.press("Send", message="A long question.")
    failed = visitor.wait().path
    assert failed in visitor.open("/chat").links
    assert "out of memory" in visitor.open(failed).text
    ollama.script = lambda _: {"answer": "Here I am."}
    visitor.press("Send")
    assert "A long question. Here I am." in visitor.wait().text


def test_an_undo_of_an_edit_leaves_a_later_one_alone(visitor, home):
    saved = [
        visitor.open("/character/identity/identity/edit") and visitor.press("Save", content=text)
        for text in ("One.", "Two.")
    ]
    assert visitor.press("Undo", saved[0]).status == 409
    assert (home / "identity.md").read_text() == "Two."


def test_an_answer_that_is_being_written_is_listed_as_running(visitor, ollama):
    arrived, go_on = threading.Event(), threading.Event()
    ollama.replies = [lambda _: (arrived.set(), go_on.wait(60), {"answer": "At last."})[2]]
    visitor.open("/chat")
    waiting = visitor.press("Send", message="Well?").path
    assert arrived.wait(60)
    assert "ask running" in visitor.open("/activity/runs").text
    go_on.set()
    visitor.open(waiting)
    assert "At last." in visitor.wait().text
