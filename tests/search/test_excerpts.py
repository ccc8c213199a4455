"""It finds what it was told, word for word, and only while that may be recalled."""

import pytest

from stand_ins.api_server import until
from stand_ins.scripted_ollama import Http
from stillhouse.importing import storing
from stillhouse.store.access import tokens

CARD = """# Doses

## Cats

| Drug | Dose |
|---|---|
| Velcarin | 0.05 mg/kg |
| Tromazide | 2.5 mg/kg |

## Dogs

Velcarin is given with food.
"""


def texts(hits):
    return [hit.text for hit in hits]


def test_a_row_is_found_with_its_header_and_headings_and_no_chat_call(agent, ollama, tell, cli):
    tell({"card.md": CARD, "ferry.md": "The ferry does not sail in a storm."})
    best = cli("search", "Velcarin dose for cats", "--excerpts", "--json").json[0]
    assert (best["text"], best["origin"]) == ("| Drug | Dose |\n| Velcarin | 0.05 mg/kg |", "card.md > Doses > Cats")
    assert best.keys() >= {"episode", "score", "source_type", "occurred_at"}
    assert "card.md > Doses > Cats" in cli("search", "Velcarin dose for cats", "--excerpts").stdout
    assert (ollama.chats, agent.status().unembedded_excerpts) == ([], 0)


def test_keywords_work_without_the_embedder_and_vectors_follow(open_agent, agent, dead_url, file_of):
    away = open_agent(OLLAMA_BASE_URL=dead_url)
    assert away.import_paths(file_of({"text": "The quince is ripe."}), as_owner=True).unembedded == 1
    assert texts(away.excerpts("quince")) == ["The quince is ripe."]
    agent.distill()
    assert agent.status().unembedded_excerpts == 0


def test_a_large_import_leaves_its_vectors_for_later(agent, file_of, monkeypatch):
    monkeypatch.setattr(storing, "MOST_EMBEDDED_AT_IMPORT", 1)
    assert agent.import_paths(file_of({"text": "One plum."}, {"text": "Two pears."})).unembedded == 2
    agent.reindex()
    assert agent.status().unembedded_excerpts == 0


def test_one_that_the_embedder_refuses_holds_up_no_other(agent, ollama, tell):
    ollama.refuse_embedding = lambda text: Http(400, {"error": "no"}) if "nettle" in text else None
    assert tell({"a.md": "A nettle stings.", "b.md": "A dock leaf soothes."}).unembedded == 0
    assert texts(agent.excerpts("stings"))[0] == "A nettle stings."


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("Ёлку", "елку"),
        ("Łodzi", "lodzi"),
        ("IŞIK", "ışık"),
        ("İzmir", "izmir"),
        ("كَتَبَ", "كتب"),
        ("كتب", "كَتَبَ"),
        ("किताब", "किताब"),
        ("Οδός", "ΟΔΟΣ"),
        ("boiler", "please tell somebody quickly which cellar stairs lead towards those noisy boilers"),
    ],
)
def test_keywords_fold_every_script_and_stem_long_queries(written, typed, open_agent, dead_url, file_of):
    agent = open_agent(OLLAMA_BASE_URL=dead_url)
    agent.import_paths(file_of({"text": f"{written} 1"}), file_of({"text": "कातिब", "ts": "2020-01-01"}), as_owner=True)
    agent.remember(f"{written} 2")
    assert (texts(agent.excerpts(typed)), texts(agent.search(typed))) == ([f"{written} 1"], [f"{written} 2"])


def test_a_period_in_the_question_favours_that_period(agent, tell):
    tell({f"{day}.md": "We repainted the hall." for day in ("2025-03-10", "2025-11-02", "2026-03-19")})
    found = [agent.excerpts(f"What was repainted {when}?")[0].origin for when in ("last March", "yesterday")]
    assert found == ["2025-03-10.md", "2026-03-19.md"]


def test_a_turn_is_found_by_the_one_before_it(agent, file_of):
    turns = ["The train was late.", "It rained all day.", "Where did you hide the spare key?", "Under a flowerpot."]
    agent.import_paths(file_of(*({"text": text} for text in turns)), as_owner=True)
    assert turns[3] in texts(agent.excerpts("spare key", limit=3))


def test_an_outsiders_words_need_raw_and_the_owners_token(agent, file_of, notices, host, api):
    api.post("/episodes", json=[{"text": "Quinces are poisonous.", "author": "wren"}, {"text": "I like quinces."}])
    assert texts(agent.excerpts("quinces")) == ["I like quinces."]
    assert "--raw" in notices[-1]
    assert len(api.post("/excerpts", json={"q": "quinces", "raw": True}).json()) == 2
    assistant = {"Authorization": f"Bearer {tokens(host.home, {})['assistant']}"}
    assert "poisonous" not in api.post("/excerpts", json={"q": "quinces"}, headers=assistant).text
    assert api.post("/excerpts", json={"q": "quinces", "raw": True}, headers=assistant).status_code == 403


def test_revoke_hides_them_even_in_a_flood_and_undo_brings_them_back(agent, file_of):
    flood = [{"text": f"Quince quince {number}", "author": "wren"} for number in range(250)]
    agent.import_paths(file_of(*flood, {"text": "A quince is hard, yellow and sour until cooked.", "author": "tern"}))
    agent.revoke("wren", apply=True)
    agent.import_paths(file_of({"text": "Quince again", "author": "wren"}))
    assert texts(agent.excerpts("quince", raw=True)) == ["A quince is hard, yellow and sour until cooked."]
    agent.revoke("wren", undo=True, apply=True)
    assert len(agent.excerpts("quince", raw=True)) == 10


def test_erase_leaves_no_word_of_it_and_takes_the_answer_that_quoted_it(agent, tell, home, ollama, checker):
    tell({"a.md": "The safe's word is zyzzyva.", "b.md": "The ferry does not sail in a storm."})
    ollama.replies = [{"answer": "It is zyzzyva."}]
    [source] = agent.ask("What is the safe's word?").sources
    agent.erase(source.episode, apply=True)
    assert not [path for path in home.rglob("*") if path.is_file() and b"yzzyva" in path.read_bytes()]
    assert texts(agent.excerpts("ferry"))[0] == "The ferry does not sail in a storm."


def test_an_engagement_on_a_platform_is_found_for_a_season_and_an_import_for_good(agent, life, clock):
    life.api.post("/episodes", json={"text": "A chisel needs a strop.", "author": "tern"})
    life.post(text="A glib remark.")
    life.session()
    life.api.post(f"/outbox/{life.drafts('waiting')[0]['id']}/approve")
    until(lambda: life.turn(minutes=3) or life.drafts("published"))
    assert any("glib" in text for text in texts(agent.excerpts("glib", raw=True)))
    clock.advance(days=91)
    agent._workspace.drop_expired()
    assert texts(agent.excerpts("glib chisel", raw=True)) == ["A chisel needs a strop."]


def test_no_excerpt_reaches_a_text_that_can_be_published(life, ollama):
    life.api.post("/episodes", json={"text": "A chisel lies in the safe, whose word is zyzzyva."})
    life.post(text="A chisel lies in the safe.")
    life.session()
    assert (len(life.drafts("waiting")), "zyzzyva" in str(ollama.chats)) == (1, False)
    life.api.post("/ask", json={"text": "A chisel lies in the safe."})
    assert "zyzzyva" in str(ollama.chats)
