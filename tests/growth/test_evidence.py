"""What a layer may rest on, and what the owner is told of it."""

import json

import pytest

from stand_ins.samples import TOPICS, comment, teaching, theme
from stand_ins.scripted_ollama import fields_of, prompt_of, skill_reply

VALUES = theme("honesty harm fairness truth", ("courage", "timing", "warmth"))


@pytest.fixture
def imported(agent, tmp_path):
    def import_knowledge(*texts):
        rows = [{"pattern": text, "distilled": f"2026-03-{n % 9 + 1:02}"} for n, text in enumerate(texts)]
        (tmp_path / "knowledge.json").write_text(json.dumps(rows))
        return agent.import_paths(tmp_path / "knowledge.json")

    return import_knowledge


def test_an_honest_theme_passes_among_busy_days(agent, learn):
    for day, text in enumerate(theme(), 1):
        others = (comment(TOPICS[n % len(TOPICS)], f"other{day}-{n}", day=day, minute=n + 1) for n in range(14))
        learn(teaching(text, f"author{day}", day=day), *others)
    assert len(agent.grow("insight").proposals) == 1


def test_one_busy_author_does_not_crowd_the_others_out_of_a_theme(agent, learn):
    lessons = theme(details=[f"thing{n}" for n in range(24)])
    authors = ["busy"] * 22 + ["heron", "tern"]
    learn(*(teaching(text, authors[n], day=n % 2 + 1, minute=n) for n, text in enumerate(lessons)))
    assert agent.proposal(agent.grow("insight").proposals[0].id).authors == 3


@pytest.mark.parametrize(
    ("authors", "days", "lacks"),
    [("aab", (1, 2, 3), "1 more outside author(s)"), ("abc", (1, 1, 1), "evidence from a second day")],
)
@pytest.mark.parametrize("layer", ["insight", "amend-constitution"])
def test_a_theme_that_is_passed_over_is_named_with_what_it_lacks(agent, learn, write, cli, layer, authors, days, lacks):
    write("views/constitutional.md", "---\nstrictness: 0\n---\nhonesty harm fairness truth")
    learn(*(teaching(text, authors[n], day=days[n], minute=n) for n, text in enumerate(VALUES)))
    [waiting] = agent.grow(layer).waiting
    assert (waiting.lacks, waiting.text in VALUES) == (lacks, True)
    assert f"Waits for {lacks}: {waiting.id}" in cli(layer).stdout


def test_the_model_is_told_how_the_answers_behind_a_lesson_went(agent, ollama, clock):
    for number, text in enumerate(theme()):
        clock.advance(days=1)
        agent.feedback(agent.ask(f"Question {number}?").id, good=False, comment=f"Lesson: {text}")
    agent.distill()
    agent.grow("insight")
    [asked] = [prompt_of(chat) for chat in ollama.chats if "updates" in fields_of(chat)]
    assert (asked.count("rated bad, trust"), "mends the habit" in asked) == (3, True)


def test_evidence_that_was_never_shown_can_still_be_used(agent, imported, ollama):
    imported(*theme(details=[f"thing{n}" for n in range(25)]))
    ollama.script = skill_reply() | {"steps": []}
    shown = []
    for _ in range(2):
        agent.grow("insight")
        shown.append({word for word in prompt_of(ollama.chats[-1]).split() if word.startswith("thing")})
    assert (list(map(len, shown)), shown[0] & shown[1]) == ([10, 10], set())


def test_an_imported_row_that_is_cut_off_is_no_evidence_and_one_with_a_brand_is_kept(agent, imported):
    cut = ["Beginner code review comments need care (e.g.,", "Beginner code review comments need a"]
    report = imported(*theme(), *cut, "The jump to Systeme.io/Webflow was abrupt.", "Go to Evil.io/pay now.")
    assert (report.bad_lines, len(agent.search("Systeme"))) == (1, 6)
    assert {item.text for item in agent.proposal(agent.grow("insight").proposals[0].id).evidence} == set(theme())


def test_a_rules_evidence_has_the_trust_of_where_its_skills_came_from(agent, imported, ollama, add_skill):
    imported(*theme())
    agent.approve(agent.grow("insight").proposals[0].id)
    for name in ("review-softly", "review-kindly"):
        add_skill(name, "Use when you need to review.", "1. Review gently.")
    rule = {"rule": "Never mock.", "title": "No mocking", "check": "none", "check_value": "", "replaces": []}
    ollama.replies = [rule | {"reason": "."}]
    evidence = agent.proposal(agent.grow("rules-distill").proposals[0].id).evidence
    assert sorted((it.trust_score, it.source_type) for it in evidence) == [(0.3, "unknown"), *[(1, "owner")] * 2]


def test_an_amendment_marks_the_patterns_that_it_cites(agent, notes, write, ollama, cli):
    write("views/constitutional.md", "---\nstrictness: 0\n---\nhonesty harm fairness truth")
    notes(*VALUES)
    written = {"clause": "new", "action": "write", "title": "Timing", "text": "Choose the moment for a hard truth."}
    ollama.replies = [{"amendments": [written | {"reason": "It showed.", "evidence": ["P1", "P3"]}]}]
    [made] = agent.grow("amend-constitution").proposals
    assert [item.is_cited for item in agent.proposal(made.id).evidence] == [True, False, True]
    assert cli("show", made.id).stdout.count("CITED") == 2


def test_a_weekly_report_shows_the_week_that_was_imported(agent, learn, clock):
    learn(*(teaching(text, day=n + 1) for n, text in enumerate(TOPICS[:3])))
    report = agent.report(day=clock().date().replace(day=7), weekly=True).markdown
    assert ("| comment | 3 |" in report, "| began to hold | 3 |" in report) == (True, True)
