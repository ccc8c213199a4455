"""What code finds among texts and their outcomes, and what it leaves to chance."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from stand_ins.owner import Owner
from stand_ins.samples import so_many_words
from stillhouse.habits import Text, Wish, audience_findings, occasions, owner_findings, tics
from stillhouse.persona.checks import Check

START = datetime(2026, 3, 1, tzinfo=UTC)


def text(number, words, **outcome):
    at = START + timedelta(hours=3 * number)
    return Text(id=f"out-{number}", episode="", kind="comment", at=at, words=words, **outcome)


def varied(chance):
    parts = [so_many_words(chance.choice((15, 25, 70, 90)), chance.random())]
    parts += ["I have seen it."] * (chance.random() < 0.5) + ["Does it last?"] * (chance.random() < 0.4)
    return " ".join(parts)


def received(seed, liking, readers=12):
    chance = random.Random(seed)
    texts = []
    for number in range(100):
        words = varied(chance)
        score = max(round(liking(words) + chance.gauss(1, 1.5)), 0)
        repliers = tuple(map(str, chance.sample(range(readers), min(score // 2, readers))))
        texts.append(text(number, words, points=score + len(repliers), repliers=repliers))
    return texts


def names(findings):
    return sorted(finding.name for finding in findings)


@pytest.mark.parametrize("seed", range(5))
def test_a_hundred_noisy_scores_give_the_rule_that_the_audience_rewards(seed):
    [finding] = audience_findings(received(seed, lambda words: 2 * words.endswith("?")))
    assert finding.check.is_kept_by("Does it last?")
    assert not finding.check.is_kept_by("It lasts.")


@pytest.mark.parametrize("readers", [0, 2])
def test_votes_and_two_repliers_are_not_enough(readers):
    assert audience_findings(received(0, lambda words: 5 * words.endswith("?"), readers)) == []


def test_random_outcomes_bring_a_finding_on_at_most_one_night_in_twenty():
    def night(seed):
        chance = random.Random(seed)
        decided = [text(n, varied(chance), decision=chance.choice(("kept", "refused"))) for n in range(40)]
        return bool(audience_findings(received(seed, lambda _: 0)) or owner_findings(decided, {}))

    assert sum(map(night, range(40))) <= 2


@pytest.mark.parametrize(
    ("openings", "required"),
    [
        (
            ["Thanks for this.", "Thank you kindly.", "Many thanks.", "My thanks to you.", "Many thanks."],
            ["Many thanks."],
        ),
        (["Rye costs four.", "Our rye is sour.", "Wet the rye.", "Dark rye rises.", "Keep rye cool."], []),
    ],
)
def test_an_opening_that_the_owner_adds_in_varied_words_is_found(openings, required):
    drafts = [so_many_words(40, number) for number in range(len(openings))]
    texts = [text(n, it, decision="edited", version=f"{openings[n]} {it}") for n, it in enumerate(drafts)]
    assert [it for finding in owner_findings(texts, {}) for it in finding.check.required_opening] == required


def test_sign_offs_that_share_no_word_are_found_and_any_of_them_will_do():
    endings = ["Cheers.", "Take care.", "Cheers.", "Be well.", "Take care.", "Until then."]
    drafts = [so_many_words(40, number) for number in range(len(endings))]
    texts = [text(n, it, decision="edited", version=f"{it}\n\n{endings[n]}") for n, it in enumerate(drafts)]
    assert [it.check for it in owner_findings(texts, {})] == [Check(required_ending=["Cheers.", "Take care."])]


@pytest.mark.parametrize(("heard", "found"), [("", ["I am not", "The catch is", "My worry is"]), ("Not the catch", [])])
def test_the_way_in_which_the_owners_added_sentences_begin_is_found_unless_it_is_the_subject(heard, found):
    added = [
        "I am not sold on rye.",
        "The catch is the oven.",
        "My worry is mould.",
        "The catch is cost.",
        "I am not so sure.",
    ]
    drafts = [so_many_words(40, number) for number in range(len(added))]
    texts = [text(n, it, decision="edited", version=f"{it} {added[n]}", heard=heard) for n, it in enumerate(drafts)]
    assert [it for finding in owner_findings(texts, {}) for it in finding.check.required_lead_in] == found


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [("utilize", "use", [Check(swaps=[("utilize", "use")])]), ("Monday", "Friday", []), ("12", "15", [])],
)
def test_a_word_that_the_owner_swaps_twice_is_found_unless_it_is_a_fact(old, new, found):
    drafts = [f"{so_many_words(20, n)} We {old} it. {so_many_words(20, -n)}" for n in (1, 2)]
    texts = [text(n, it, decision="edited", version=it.replace(old, new)) for n, it in enumerate(drafts)]
    assert [it.check for it in owner_findings(texts, {})] == found


def test_edits_that_only_drop_a_sentence_at_random_seldom_show_a_taste_in_wording():
    def night(seed):
        chance = random.Random(seed)
        extras = ["I have seen it.", "Does it last?", "Perhaps so.", "You know it.", "It took 12 days.", "Wow!"]
        drafts = [[so_many_words(12, chance.random()), *chance.sample(extras, 4)] for _ in range(12)]
        versions = [[it for it in draft if it is not gone] for draft in drafts for gone in [chance.choice(draft[1:])]]
        pairs = enumerate(zip(drafts, versions, strict=True))
        texts = [text(n, " ".join(draft), decision="edited", version=" ".join(kept)) for n, (draft, kept) in pairs]
        return any(not it.name.startswith("max_") for it in owner_findings(texts, {}))

    assert sum(map(night, range(40))) <= 2


def test_decisions_without_reasons_give_a_number_and_say_how_it_was_found():
    chance = random.Random(0)
    drafts = [varied(chance) for _ in range(30)]
    texts = [text(n, it, decision="kept" if len(it.split()) < 45 else "refused") for n, it in enumerate(drafts)]
    [finding] = owner_findings(texts, {})
    kept = sum(it.decision == "kept" for it in texts)
    assert 25 <= finding.check.max_words < 45
    assert finding.line.startswith(f"You kept {kept} of {kept} comments that stay under")


def test_edits_show_each_taste_though_no_draft_was_kept():
    chance, owner = random.Random(0), Owner(("under 45 words", "closing question"), 0)
    drafts = [f"{so_many_words(20, chance.random())} {so_many_words(90, chance.random())}" for _ in range(12)]
    texts = [text(n, it, decision="edited", version=owner.edited(it)) for n, it in enumerate(drafts)]
    assert names(owner_findings(texts, {})) == ["closing_question", "max_words"]


def test_a_formula_that_the_owner_adds_is_required_in_their_words():
    drafts = [so_many_words(30, seed) for seed in range(10)]
    texts = [text(n, it, decision="edited", version=f"{it} Any questions, ask Sam!") for n, it in enumerate(drafts)]
    assert [it.check for it in owner_findings(texts, {})] == [Check(required_ending="Any questions, ask Sam!")]


def test_a_complaint_counts_only_where_its_text_has_that_fault():
    texts = [text(number, so_many_words(30, number), decision="refused") for number in range(3)]
    wishes = {it.id: [Wish(text="", trait="no_emoji"), Wish(text="", trait="closing_question")] for it in texts}
    assert names(owner_findings(texts, wishes)) == ["closing_question"]


def test_a_draft_that_was_kept_by_a_lapse_does_not_speak_against_a_taste():
    decisions = ["refused"] * 6 + ["kept"] * 2
    texts = [text(n, f"{so_many_words(30, n)} Wow!", decision=it) for n, it in enumerate(decisions)]
    wishes = {it.id: [Wish(text="", trait="closing_question")] for it in texts[:4]}
    wishes |= {it.id: [Wish(text="", trait="no_exclamation")] for it in texts[4:6]}
    assert names(owner_findings(texts, wishes)) == ["closing_question", "no_exclamation"]


def test_a_subject_that_the_owner_refuses_is_named():
    subjects = ["Buy this token today" if n % 3 == 0 else so_many_words(8, n) for n in range(30)]
    texts = [
        text(n, "Fine.", heard=it, decision="refused" if "token" in it else "kept") for n, it in enumerate(subjects)
    ]
    [(name, refused)] = occasions(texts)
    assert name in ('on "token"', 'on "buy"', 'on "today"')
    assert len(refused) == 10


@pytest.mark.parametrize(("heard", "found"), [("", ("it suggests that",)), ("Well, it suggests that.", None)])
def test_a_stock_phrase_is_one_that_others_do_not_use(heard, found):
    texts = [
        text(n, so_many_words(30, n) + " It suggests that." * (n % 3 == 0), heard=heard * (n % 3 == 1))
        for n in range(60)
    ]
    finding = tics(texts, [])
    assert (finding and finding.check.banned_phrase) == found


@pytest.mark.parametrize(
    ("fields", "keeps", "breaks"),
    [
        ({"required": "closing_question"}, 'Is it "so?"', "Is it? Yes."),
        ({"banned": "first_person"}, "Mine is the I/O port.", "I'm sure."),
        ({"banned": "list"}, "It fell - and rose.", "Two:\n- one\n- two"),
        ({"max_paragraphs": 1}, "One.\nTwo.", "One.\n\nTwo."),
        ({"max_sentence_words": 3}, "It is so. It is not.", "It is not so."),
        ({"required_ending": "Ask Sam."}, "Unsure? ask Sam", "Ask Sam first."),
        ({"required": "name"}, "Hi maru_bot, it is.", "However, it is."),
        ({"required": "name"}, "Kelly: it is.", "Typically, it is."),
        ({"banned_opening": "Indeed"}, "It is indeed.", "Indeed, it is."),
    ],
)
def test_checks(fields, keeps, breaks):
    assert Check(**fields).is_kept_by(keeps)
    assert not Check(**fields).is_kept_by(breaks)
