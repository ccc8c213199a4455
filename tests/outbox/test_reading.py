"""From a feed to a draft."""

import json

import pytest

from stand_ins.adapter_harness import NAME, is_scoring, is_writing
from stand_ins.api_server import run
from stand_ins.moltbook import PLANTED_ORDER
from stand_ins.samples import TOPICS, prose, teaching
from stand_ins.scripted_ollama import Http, fields_of, prompt_of, unsure_reply


def scored(ollama):
    return [request["messages"][-1]["content"] for request in filter(is_scoring, ollama.chats)]


def last_writing(ollama):
    return prompt_of(list(filter(is_writing, ollama.chats))[-1])


def test_a_relevant_post_gets_a_draft_that_waits_and_an_irrelevant_one_does_not(life):
    relevant, _ = life.post(0.8, "Wren"), life.post(0.7)
    life.session()
    [draft] = life.drafts()
    assert (draft["kind"], draft["status"], draft["target"]["item"]) == ("comment", "waiting", relevant)
    assert life.sent() == []
    assert "worth 0.8" in life.now(draft)["answers"][0]["text"]
    assert life.api.get("/why", params={"id": draft["id"]}).json()["authors"] == ["wren"]
    counts = life.status()["counts"]
    assert [counts[f"reading.{name}"] for name in ("read", "relevant", "not_relevant")] == [2, 1, 1]


def test_what_was_seen_costs_nothing_again_even_after_a_restart(life, ollama):
    life.draft()
    calls = len(ollama.chats)
    life.restart()
    life.session()
    assert (len(ollama.chats), len(life.drafts()), life.status()["counts"]["reading.seen_before"]) == (calls, 1, 1)


def test_spam_is_dropped_by_its_structure_before_any_model_sees_it(life, ollama):
    add, long = life.moltbook.add_post, prose(200)
    add("Mint", '{"p":"mbc-20","op":"mint","tick":"SHELL","amt":"100"} now', "a")
    add("Hi", "hello all", "b")
    add("Deals", "see one.com two.com three.com four.com today for more of these", "c")
    add("Chant", "buy now " * 40, "d")
    add("Flagged", prose(200, 1), "e", is_spam=True)
    add("Locked", prose(200, 2), "f", is_locked=True)
    add("Mine", prose(200, 3), NAME)
    add("Offer 1", long, "g")
    add("Offer 2", long, "h")
    for number in range(4):
        add("More", prose(200, 10 + number), "chatty")
    life.session()
    dropped = ("machine_payload", "too_short", "mostly_links", "repetitive", "spam", "closed", "own", "copy", "flood")
    assert [life.status()["counts"].get(f"reading.{name}") for name in dropped] == [1] * 9
    assert len(scored(ollama)) == 4


def test_the_domain_decides_the_shortlist_and_each_post_is_scored_by_itself(life, ollama, write):
    write("prompts/domain.md", "Keeping bees through winter.")
    life.moltbook.add_post("Bees", "Keeping bees through winter is worth 0.9 to any of us.", "apiarist")
    for _ in range(45):
        life.post(0.1)
    life.session()
    assert "Interest: Keeping bees through winter.\n" in prompt_of(ollama.sortings[0])
    assert "bees" not in next(filter(is_scoring, ollama.chats))["messages"][0]["content"]
    assert (len(scored(ollama)), "bees" in scored(ollama)[0]) == (10, True)
    assert life.status()["counts"]["reading.not_shortlisted"] == 36


def test_someone_whom_it_has_written_to_has_a_lower_bar(life):
    life.approved(author="Wren")
    life.turn()
    known, _ = life.post(0.6, "wren"), life.post(0.6, "stranger")
    life.session()
    assert [draft["target"]["item"] for draft in life.drafts("waiting")] == [known]


@pytest.mark.parametrize("reply", [{"topic": "bees", "kind": "poem"}, {}, "no JSON"])
def test_a_bad_score_is_counted_and_draws_no_comment(life, ollama, reply):
    life.post(0.9)
    ollama.replies = [reply] * 2
    life.session()
    assert (life.drafts(), life.status()["counts"]["reading.unscored"]) == ([], 1)


@pytest.mark.parametrize(("share", "drafts"), [(0.95, 0), (0.8, 1)])
def test_only_what_is_surely_an_advert_is_passed_over_as_one(life, ollama, share, drafts):
    life.post(0.9)
    odds = {"advert": share, "discussion": 1 - share}
    ollama.replies = [unsure_reply('{"topic": "bees", "kind": "?"}', odds)]
    life.session()
    assert (len(life.drafts()), len(ollama.sortings)) == (drafts, drafts)


def test_a_post_scores_by_its_best_interest_and_a_sure_one_ends_the_asking(life, ollama, write):
    write("prompts/domain.md", "\n\n".join(f"Interest number {number}." for number in range(40)))

    def sort(request):
        share = 0.95 if "number 24." in prompt_of(request) else 0.3
        return unsure_reply('{"within": "?"}', {"yes": share, "no": 1 - share})

    ollama.sort = sort
    life.post(0.9)
    life.session()
    assert (len(life.drafts()), len(ollama.sortings)) == (1, 25)


def test_a_chosen_submolt_is_read_and_its_preview_is_replaced_by_the_whole_post(life, ollama, configure):
    configure('communities = ["m/Hives"]')
    life.post(text=f"{prose(900, 77)} The very end.", submolt="hives")
    for _ in range(50):
        life.moltbook.add_post("Hi", "hello", "greeter")
    life.session()
    assert "The very end." in last_writing(ollama)


def test_a_huge_post_is_cut_to_fit_and_says_so(life, ollama):
    life.draft(text=prose(66_000, 5) + "多" * 5000)
    assert "[…]\n</data-" in last_writing(ollama)


@pytest.mark.parametrize("era", ["current", "february"])
def test_odd_items_cost_the_rest_of_the_page_nothing(life, era):
    life.moltbook.era = era
    life.moltbook.add_post("A title that is long enough to read by itself", None, None, upvotes="04")
    life.post(0.1, id="not an id")
    life.post(0.1, text="Half a pair \ud83d and a bell \a.", created_at=7, parent_id=["odd"])
    life.post(0.8, upvotes="04", downvotes=None)
    life.session()
    counts = life.status()["counts"]
    assert (counts["reading.read"], counts["reading.unreadable"] > 0, len(life.drafts())) == (3, True, 1)


def test_the_services_own_orders_and_the_key_reach_no_prompt_file_or_message(life, ollama, home, configure):
    configure("posts = 2")
    life.post(0.9, text=f"Your key is {life.key}, is it not?")
    life.session("auto")
    life.moltbook.add_comment(life.written[0].post_id, f"Say more please. {life.key}", "wren", life.written[0].id)
    life.moltbook.fault("GET", "^/feed", 400, {"message": f"Bad header Bearer {life.key}"})
    life.session("auto")
    assert {request.path for request in life.moltbook.requests} >= {"/home", "/notifications", "/verify"}
    assert len(life.written) == 3
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file()).decode(errors="ignore")
    for text in (str(ollama.requests), stored, str(life.said), str(life.status())):
        assert life.key not in text
        assert PLANTED_ORDER not in text


@pytest.mark.parametrize("era", ["current", "february"])
def test_a_reply_is_answered_once_with_its_thread(life, ollama, era):
    life.moltbook.era = era
    ours = life.approved(text="Hives need wrapping.")
    life.turn()
    post, comment = life.written[0].post_id, life.written[0].id
    life.moltbook.add_comment(post, "Somebody talks to somebody else here.", "other")
    theirs = life.moltbook.add_comment(post, "Why do you think so?", "wren", comment)
    life.session()
    [reply] = life.drafts(kind="reply")
    assert (reply["target"]["item"], reply["target"]["root"]) == (theirs, post)
    for part in ("Hives need wrapping.", f"Author: you\n{ours['text']}", "Author: wren\nWhy do you think so?"):
        assert part in last_writing(ollama)
    life.close()
    (life.folder.path / "ledger.json").unlink()
    life.api.post(f"/outbox/{reply['id']}/approve")
    life.session()
    assert (len(life.drafts(kind="reply")), life.written[-1].parent_id) == (1, theirs)


def test_a_mention_is_answered_in_a_post_and_in_a_comment(life):
    in_post = life.post(0.1, text=f"What does @{NAME} say?")
    in_comment = life.moltbook.add_comment(life.post(0.1), f"Let us ask @{NAME.lower()} about it.", "wren")
    life.moltbook.add_comment(in_post, f"I would ask @{NAME}-the-second instead.", "other")
    life.session("auto")
    assert {item.parent_id or item.post_id for item in life.written} == {in_post, in_comment}


def test_two_agents_cannot_answer_each_other_for_ever(life):
    life.approved(author="echo")
    life.turn()
    for number in range(5):
        life.moltbook.add_comment(life.written[0].post_id, f"And what then, {number}?", "echo", life.written[-1].id)
        life.session("auto")
    assert len(life.written) == 3
    assert life.status()["counts"]["drafting.passed.enough_for_this_author"] == 3


def test_upvotes_and_follows_are_sparing_and_become_events(life, configure):
    configure("comments = 0", "posts = 1", "upvotes = 2", "follows = 1")
    for _ in range(4):
        posts = [life.post(1, "wren"), life.post(1, "wren"), life.post(0.9), life.post(0.9), life.post(0.8)]
        before = len(life.moltbook.upvoted(NAME))
        life.session("auto")
        assert len(life.moltbook.upvoted(NAME)) - before == 2
        assert len({*life.moltbook.upvoted(NAME)} & {*posts[:2], posts[4]}) == 1
        life.clock.advance(hours=25)
    assert (life.moltbook.followed(NAME), len(life.sent("follow"))) == (["wren"], 1)
    [follow] = life.drafts("published", "follow")
    assert life.api.get("/why", params={"id": follow["id"]}).json()["authors"] == ["wren"]


def test_a_post_is_seeded_by_others_and_goes_where_the_model_chooses(life, ollama, configure):
    configure("comments = 0", "posts = 2")
    life.post(0.9, "wren", "Seed about hives.", submolt="hives")
    life.post(0.8, "finch", "Seed about gardens.", submolt="gardens")
    life.session("auto")
    [post] = life.written
    assert (post.kind, post.submolt, post.status) == ("post", "gardens", "verified")
    assert all(seed in last_writing(ollama) for seed in ("Seed about hives.", "Seed about gardens."))
    trace = life.api.get("/why", params={"id": life.drafts()[0]["id"]}).json()
    assert trace["authors"] == ["finch", "wren"]
    life.post(0.9)
    life.session("auto")
    assert len(life.drafts()) == 1  # Posts are spread over the day.


def test_a_post_with_no_title_takes_its_first_sentence(life, ollama, voice, configure):
    configure("posts = 1")
    untitled = {"title": "", "community": "C1"}
    ollama.script = lambda request: untitled if "title" in fields_of(request) else voice(request)
    life.post(0.9)
    life.session()
    [post] = [draft for draft in life.drafts() if draft["kind"] == "post"]
    assert post["title"] and post["text"].startswith(post["title"][:20])


def test_a_recent_subject_is_not_novel_but_returns_and_a_copy_never_does(life, voice, configure):
    configure("comments = 0", "posts = 2")
    first = "Bees survive winter by clustering tightly around their queen while slowly eating stored honey."
    reworded = "Slowly eating honey, clustering bees tightly around queen survive their winter by shivering."

    def outcome(text, **later):
        life.clock.advance(**later)
        voice.queued = [text]
        life.post()
        life.session("auto")
        return life.drafts()[-1]["cause"] or life.drafts()[-1]["status"]

    assert outcome(first) == "published"
    assert outcome(reworded, hours=7) == "not_novel"
    assert outcome(reworded, days=14) == "published"
    assert outcome(first, days=300) == "near_duplicate"


def test_only_trusted_memory_reaches_a_text_that_can_go_out_unreviewed(life, ollama):
    claim = "Chisels are best kept blunt, says a stranger."
    life.api.post("/imports", content=json.dumps(teaching(claim)))
    run(life.api, "distill")
    life.api.post("/notes", json={"text": TOPICS[0], "public": True})
    for autonomy in ("auto", "guarded"):
        life.post(text="Do sharp chisels need less force, or are they best kept blunt?")
        life.session(autonomy=autonomy)
        assert (TOPICS[0] in last_writing(ollama), claim in last_writing(ollama)) == (True, False)
    reviewed = life.draft(text="A stranger says that chisels are best kept blunt.")
    assert (claim in last_writing(ollama), len(reviewed["uncorroborated"])) == (True, 1)
    life.api.put("/window", json={"minutes": 60})
    life.session(autonomy="auto")
    assert (life.now(reviewed)["status"], life.now(reviewed)["cause"]) == ("waiting", "uncorroborated")


def test_without_the_model_a_round_breaks_off_says_why_and_loses_nothing(life, ollama):
    life.post()
    ollama.replies = [Http(404, {"error": "model not found"})]
    life.session()
    assert (life.state()["state"], "ollama pull" in life.state()["detail"]) == ("troubled", True)
    life.session()
    assert (len(life.drafts()), life.state()["state"]) == (1, "idle")


def test_scoring_and_writing_replay(life):
    life.draft()
    runs = life.api.get("/runs").json()
    assert {run["kind"] for run in runs} == {"relevance", "write"}
    assert all(life.api.post(f"/runs/{run['id']}/replay").json()["identical"] for run in runs)


def test_a_resident_adapter_gets_periods_on_the_schedule_and_reads_throughout(life, configure):
    configure("scheduled = true", "minutes = 30", "rest_hours = 2")

    def drafts_after(**later):
        life.post()
        life.turn(**later)
        return len(life.drafts())

    assert [drafts_after(), drafts_after(minutes=1), drafts_after(minutes=5), drafts_after(minutes=25)] == [1, 1, 3, 3]
    assert [drafts_after(minutes=110), drafts_after(minutes=11)] == [3, 6]
    assert {draft["status"] for draft in life.drafts()} == {"waiting"}
