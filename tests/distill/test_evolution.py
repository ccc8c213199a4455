import pytest

from stand_ins.samples import own_post, teaching
from stand_ins.scripted_ollama import Http, fenced, prompt_of

pytestmark = pytest.mark.usefixtures("passed_exam")

MONDAYS, THURSDAYS = "The review is on Mondays.", "The review has moved to Thursdays."
SPARSE = "Water tomato plants early each morning."
FULLER = "Water tomato plants early each morning, at their roots."


@pytest.fixture(autouse=True)
def subjects(ollama):
    """Texts about the review are near each other, as a real embedder would have them."""
    embed = ollama.embed
    ollama.embed = lambda text: embed(text.replace("review", "review meeting weekly team"))


def answering(ollama, relation):
    ollama.relate = lambda earlier, later: relation


def by_the_day(earlier, later):
    return "same" if ("Mondays" in earlier) == ("Mondays" in later) else "contradicts"


def texts(agent, query, **filters):
    return [hit.text for hit in agent.search(query, **filters)]


def own(lesson, day):
    return own_post(f"Lesson: {lesson}", day=day)


def test_a_later_note_closes_the_earlier_and_as_of_still_finds_it(agent, ollama, clock, pattern, cli):
    answering(ollama, "contradicts")
    old = agent.remember(MONDAYS)
    clock.advance(days=3)
    new = agent.remember(THURSDAYS)
    assert [list(fenced(call).values()) for call in ollama.chats] == [[[MONDAYS, THURSDAYS]]]
    assert (new.replaces, pattern(old).successor, pattern(old).valid_until) == ((old.id,), new.id, clock.now)
    assert texts(agent, "review") == texts(agent, "review", as_of="2026-03-23") == [THURSDAYS]
    assert [hit["text"] for hit in cli("search", "review", "--as-of", "2026-03-20", "--json").json] == [MONDAYS]
    assert texts(agent, "review", as_of="2026-03-19") == []
    assert agent.status().counts["evolution.closed"] == 1


def test_when_it_held_and_when_we_learned_it_are_kept_apart(learn, agent, ollama, clock):
    answering(ollama, "contradicts")
    learn(own(MONDAYS, day=1))
    clock.advance(days=5)
    learn(own(THURSDAYS, day=10))
    assert texts(agent, "review", as_of="2026-03-15") == [THURSDAYS]
    assert texts(agent, "review", as_of="2026-03-15", known_by="2026-03-21") == [MONDAYS]
    assert texts(agent, "review", as_of="2026-03-15", known_by="2026-03-15") == []


def test_an_old_log_imported_late_does_not_close_newer_knowledge(learn, agent, ollama):
    answering(ollama, "contradicts")
    learn(own(THURSDAYS, day=10))
    learn(own(MONDAYS, day=1))
    assert texts(agent, "review") == [THURSDAYS]


@pytest.mark.parametrize("date", ["03/04/2026", "2026", "yesterday", ""])
def test_an_ambiguous_date_is_refused(cli, agent, date):
    assert "Write it like 2026-07-20" in cli("search", "x", "--as-of", date).stderr


def test_a_stranger_who_contradicts_a_note_only_disputes_it(learn, agent, ollama, clock, pattern):
    ollama.relate = by_the_day
    clock.advance(days=-19)
    note = agent.remember(MONDAYS)
    clock.advance(days=19)
    for day in range(2, 9):
        learn(teaching(f"The review has moved to Thursdays{' too' * (day - 2)}.", f"stranger{day}", day=day))
    [claim] = [hit for hit in agent.search("review") if hit.id != note.id and hit.support > 1]
    assert (claim.trust_score, pattern(note).state, claim.id in pattern(note).disputes) == (0.7, "live", True)
    assert agent.status().counts["evolution.disputes"] >= 1

    agent.vouch(claim.id)
    assert (pattern(note).state, pattern(note).successor) == ("closed", claim.id)


def test_an_outside_claim_closes_another_only_once_it_is_corroborated(learn, agent, ollama):
    ollama.relate = by_the_day
    learn(teaching(MONDAYS, "wren", day=1))
    learn(teaching(THURSDAYS, "finch", day=2))
    assert len(texts(agent, "review")) == 2
    learn(teaching("To Thursdays the review has moved.", "heron", day=3))
    assert texts(agent, "review") == [THURSDAYS]


def test_a_refinement_replaces_its_parent_with_its_own_vector(learn, agent, ollama):
    answering(ollama, "refines")
    learn(own(SPARSE, day=1))
    learn(own(FULLER, day=2))
    [hit] = agent.search("tomato")
    assert (hit.text, agent.why(hit.id).related[0].text) == (FULLER, SPARSE)
    assert f"search_document: {FULLER}" in ollama.embedded


def test_a_rewording_is_dropped_and_its_support_kept(learn, agent, ollama):
    answering(ollama, "same")
    wordy = "Each morning, gently water all your young tomato plants early."
    learn(teaching(wordy, "wren", day=1))
    report = learn(teaching(SPARSE, "finch", day=2))
    [hit] = agent.search("tomato")
    assert (hit.text, hit.support, hit.usable, report.counts["evolution.merged"]) == (wordy, 2, True, 1)


def test_a_model_that_calls_different_things_the_same_is_not_believed(agent, ollama):
    answering(ollama, "same")
    agent.remember(MONDAYS)
    agent.remember("The review is on Fridays.")
    assert (agent.status().patterns, agent.status().counts["evolution.answers_not_taken"]) == (2, 1)


@pytest.mark.parametrize("relation", ["", "unrelated", "delete", "may_contradict"])
def test_no_change_is_the_default(learn, agent, ollama, relation):
    answering(ollama, relation)
    learn(own(SPARSE, day=1), own(FULLER, day=2))
    assert (len(ollama.comparisons), agent.status().patterns, agent.status().unjudged_patterns) == (1, 2, 0)


def test_pairs_past_the_cap_carry_over(open_agent, file_of, ollama):
    agent = open_agent("[evolve]\ncomparisons = 7")
    lessons = [f"Shelf {n} holds {kind}{n} jars{n} tins{n} {extra}." for n in range(20) for kind, extra in ("aa", "ab")]
    agent.import_paths(
        file_of(*(own_post(f"Lesson: {text} Also {n % 2}.", minute=n) for n, text in enumerate(lessons)))
    )
    first = agent.distill()
    assert (len(ollama.comparisons), first.carried_over) == (7, 26)
    agent.distill()
    assert (agent.distill().carried_over, len(ollama.comparisons)) == (0, 20)
    assert agent.distill().run_id is None


def test_a_failed_comparison_is_visible_and_is_tried_again(cli, agent, ollama, notices):
    judge, ollama.judge = ollama.judge, Http(500, {"error": "runner died"})
    agent.remember(MONDAYS)
    agent.remember(THURSDAYS)
    assert "The note is stored" in notices[0]
    assert (cli("distill").exit_code, agent.status().unjudged_patterns) == (1, 1)
    ollama.judge = judge
    answering(ollama, "contradicts")
    assert (cli("distill").exit_code, texts(agent, "review")) == (0, [THURSDAYS])


def test_outside_text_is_never_in_a_call_that_judges_between_trusted_patterns(learn, ollama):
    learn(
        own(SPARSE, day=1),
        own(FULLER, day=2),
        teaching("Water tomato plants early each morning, says some HOSTILE stranger."),
    )
    [trusted] = [call for call in ollama.comparisons if [SPARSE, FULLER] in fenced(call).values()]
    assert len(ollama.comparisons) > 1
    assert "HOSTILE" not in prompt_of(trusted)


def test_the_owner_can_overrule_a_verdict(agent, ollama, cli):
    answering(ollama, "contradicts")
    old = agent.remember(MONDAYS)
    assert f"stillhouse reinstate {old.id}" in cli("remember", THURSDAYS).stdout
    cli("reinstate", old.id)
    assert sorted(texts(agent, "review")) == sorted([MONDAYS, THURSDAYS])


def test_retracting_reopens_what_was_closed_and_is_remembered(learn, agent, ollama):
    answering(ollama, "contradicts")
    learn(own(MONDAYS, day=1), own(THURSDAYS, day=2))
    [wrong] = agent.search("review")
    agent.retract(wrong.id)
    assert texts(agent, "review") == texts(agent, "review", as_of="2026-03-05") == [MONDAYS]
    assert learn(own("To Thursdays the review has moved.", day=3)).dropped == {"retracted": 1}
    agent.reinstate(wrong.id)
    assert texts(agent, "review") == [THURSDAYS]
