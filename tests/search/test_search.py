import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stand_ins.samples import TOPICS, prose, teaching, write_lines
from stillhouse import StillhouseError


@pytest.fixture
def notes(agent):
    for text in [
        *TOPICS,
        "会議は毎週月曜日に東京の事務所で行う。",
        "备份必须定期恢复测试。",
        "My cat 🐈 hates the café.",
    ]:
        agent.remember(text)
    return agent


def test_a_rare_word_alone_surfaces_above_many_closer_meanings(learn, agent, ollama):
    embed = ollama.embed
    ollama.embed = lambda text: embed(f"{text} weather rain cloud" if "Forecast" in text else text.replace("ZX81", ""))
    learn(*(teaching(f"Forecast number {number} was wet.", minute=number) for number in range(80)))
    agent.remember("The ZX81 lives in the attic.")
    ollama.embed = lambda text: embed("forecast number was wet weather rain cloud")
    assert "The ZX81 lives in the attic." in [hit.text for hit in agent.search("zx81", limit=3)]


def test_meaning_alone_finds_a_pattern(notes, ollama):
    embed = ollama.embed
    ollama.embed = lambda text: embed(text.replace("croissants", "butter pastry"))
    assert notes.search("croissants")[0].text == TOPICS[1]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("東京", "会議"),
        ("月曜日の会議", "会議"),
        ("恢复", "备份"),
        ("份", "备份"),
        ("🐈", "My cat"),
        ("CAFE", "My cat"),
    ],
)
def test_keywords_work_in_any_script(notes, open_agent, dead_url, query, found):
    assert [hit.text[: len(found)] for hit in open_agent(OLLAMA_BASE_URL=dead_url).search(query)] == [found]


def test_a_whole_text_is_searched_by_its_rarest_words(notes, open_agent, dead_url):
    query = f"{prose(3000)} Mind the chisels. {prose(3000, seed=1)}"
    assert open_agent(OLLAMA_BASE_URL=dead_url).search(query)[0].text == TOPICS[0]


@pytest.mark.parametrize("syntax", ['"', "AND", "* OR", "NEAR(", "terms:", "-", "'; DROP TABLE patterns; --", "\ud83d"])
def test_query_syntax_is_only_text(notes, syntax):
    assert notes.search(f"{syntax} pastry {syntax}")[0].text == TOPICS[1]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(query=st.text())
def test_any_query_gives_a_ranked_list(notes, query):
    scores = [hit.score for hit in notes.search(query, limit=5)]
    assert scores == sorted(scores, reverse=True)
    assert all(0 <= score <= 1 for score in scores)


def test_trust_does_not_change_the_rank(learn, agent):
    agent.remember("Pastry needs patience and a large table.")
    learn(teaching(TOPICS[1]))
    assert [hit.source_type for hit in agent.search("cold butter pastry")] == ["mixed", "owner"]


def test_an_open_agent_sees_what_another_process_adds(agent, open_agent):
    agent.remember(TOPICS[0])
    agent.search("anything")
    open_agent().remember(TOPICS[1])
    assert len(agent.search("anything")) == 2


def test_a_note_is_kept_word_for_word_with_full_trust_and_no_chat_call(agent, ollama):
    note = agent.remember("  See https://wiki.example/rota \n")
    assert (note.text, note.source_type, note.trust_score) == ("See https://wiki.example/rota", "owner", 1)
    assert (agent.status().undistilled, agent.distill().run_id, ollama.chats) == (0, None, [])


def test_the_same_note_again_adds_support(agent, clock):
    first = agent.remember(TOPICS[0])
    clock.advance(hours=1)
    again = agent.remember(TOPICS[0].upper())
    assert (again.id, again.support, agent.status().patterns) == (first.id, 2, 1)


@pytest.mark.parametrize(
    "note", ["", " \u200b", "token: ghp_" + "a1B2" * 9, "Say <|endoftext|>", "x" * 100_001], ids=range(5)
)
def test_an_unusable_note_is_refused_before_it_is_logged(agent, note):
    with pytest.raises(StillhouseError, match="The note"):
        agent.remember(note)
    assert agent.verify().records == 0


def test_without_ollama_a_note_is_stored_and_found_by_keyword(agent, open_agent, dead_url, notices):
    agent.remember(TOPICS[0])
    offline = open_agent(OLLAMA_BASE_URL=dead_url)
    offline.remember(TOPICS[1])
    assert [hit.text for hit in offline.search("pastry")] == [TOPICS[1]]
    assert ["ollama serve" in notice for notice in notices] == [True, True]
    agent.distill()
    assert agent.status().unembedded_patterns == 0


@pytest.mark.parametrize(("between", "lifted"), [([], True), ([TOPICS[0]], False)])
def test_a_note_that_continues_a_top_hit_is_lifted(agent, between, lifted):
    sequel, elsewhere = "Kiln shelves crack when they cool fast.", "Kiln doors jam."
    for note in [elsewhere, *TOPICS[1:4], "Raku kiln shelves cool outdoors.", *between, sequel]:
        agent.remember(note)
    ranked = [hit.text for hit in agent.search("raku kiln")]
    assert (ranked.index(sequel) < ranked.index(elsewhere)) == lifted


def test_live_matches_are_found_behind_any_number_of_dead_ones(agent, open_agent, tmp_path, dead_url):
    rows = [{"pattern": f"Kiln {number}.", "gated": True} for number in range(120)]
    agent.import_paths(write_lines(tmp_path / "knowledge.jsonl", [*rows, {"pattern": f"A kiln. {prose(200)}"}]))
    assert len(open_agent(OLLAMA_BASE_URL=dead_url).search("kiln")) == 1
