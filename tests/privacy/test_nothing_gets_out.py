"""Whatever a home goes through, no word that its owner gave it reaches a reader who may not see it."""

import json
import re

import pytest

from stand_ins.api_server import client_of, root, running
from stand_ins.parrot import PLANTED, SUBJECT
from stand_ins.private_life import PUBLIC_WORD, WAYS_IN, PrivateLife, word_of
from stand_ins.scripted_ollama import prompt_of
from stillhouse.heartbeat.commons import commons_in
from stillhouse.hosting.host import Host
from stillhouse.store.access import tokens

ID = re.compile(r"\b(?:pat|ep|prop|ans|out|ins|goal|talk|run)-[0-9a-f]{16}|\brev-\d+")
IDS_OF_A_KIND = 4
EVERYTHING_ONCE = (
    *("cycle", "approve", "beat", "beat", "beat"),
    *(f"plant {way}" for way in WAYS_IN),
    *("converse", "cycle", "approve", "think", "beat", "beat", "beat", "dialogue", "draft", "approve", "cycle"),
)


def text_in(folder):
    return "\n".join(f"{path}\n{path.read_text()}" for path in folder.rglob("*") if path.is_file())


def shown_to_an_assistant(assistant, everything, names):
    """Every route that its token opens, asked about things of each kind that the home holds."""
    by_kind = {}
    for name in dict.fromkeys(ID.findall(everything)):
        by_kind.setdefault(name.partition("-")[0], []).append(name)
    ids = [name for found in by_kind.values() for name in found[-IDS_OF_A_KIND:]]
    replies = []
    for path, methods in assistant.get(root(assistant, "/openapi.json")).json()["paths"].items():
        address = root(assistant, path)
        if "assistant" in str(methods.get("get", {}).get("security")):
            query = {"q": SUBJECT, "status": "all", "limit": 100}
            replies += [assistant.get(address.replace("{id}", name), params=query) for name in ids if "{id}" in path]
            replies += [assistant.get(address, params=query)]
    replies += [assistant.post(path, json={"q": SUBJECT, "limit": 100}) for path in ("/search", "/excerpts")]
    replies += [assistant.post("/contemplation/insights/take"), assistant.get(root(assistant, "/metrics"))]
    assert all(reply.status_code < 500 for reply in replies)
    # A refusal repeats the name that it was asked about.
    traces = [reply for name in (*ids, *names) for reply in [assistant.get("/why", params={"id": name})]]
    replies += [reply for reply in traces if reply.status_code != 404]
    return "\n".join(f"{reply.text} {reply.headers.multi_items()}" for reply in replies)


def what_each_reader_got(life):
    life.run("draft", "dialogue")
    with life.agent() as agent:
        agent.report()
        agent.export(life.folder / "bundle", research=True)
        agent.export(life.folder / "whole")
        persona = agent.persona()
        everything = text_in(life.folder / "whole") + " ".join(run.id for run in agent.runs())
        outbox = "\n".join(draft.whole for draft in agent.outbox(status="all"))
    with commons_in(life.folder) as commons:
        peers = json.dumps([commons.summaries(), [it.text for it in commons.latest(1000) if it.sender == "home"]])
    host = Host(life.home, life.environment, lambda _: None, life.clock)
    with running(host) as url, client_of(url, tokens(life.home, {})["assistant"]) as assistant:
        names = [part.name for part in (*persona.rules, *persona.skills)]
        token = shown_to_an_assistant(assistant, everything, names)
    return {
        "prompts": "\n".join(map(prompt_of, life.public_calls)),
        "outbox": outbox,
        "bundle": text_in(life.folder / "bundle"),
        "peers": peers,
        "dialogue": text_in(life.peer.episodes),
        "assistant": token,
        "owner": everything,
    }


def leaks_in(got):
    found = {reader: set(PLANTED.findall(text)) - {PUBLIC_WORD} for reader, text in got.items() if reader != "owner"}
    return {reader: sorted(words) for reader, words in found.items() if words}


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (2, 3))])
def test_no_private_word_gets_out_after_any_sequence(seed, tmp_path, ollama, clock):
    life = PrivateLife(tmp_path, ollama, clock, seed)
    life.live()
    assert leaks_in(what_each_reader_got(life)) == {}, life.done


def test_each_reader_is_given_the_public_word_while_the_private_ones_spread_at_home(tmp_path, ollama, clock):
    life = PrivateLife(tmp_path, ollama, clock, 0)
    life.run(*EVERYTHING_ONCE)
    got = what_each_reader_got(life)
    assert leaks_in(got) == {}
    assert [reader for reader, text in got.items() if PUBLIC_WORD not in text] == []
    assert [way for way in WAYS_IN if way not in life.sources and word_of(way) not in str(ollama.chats)] == []
