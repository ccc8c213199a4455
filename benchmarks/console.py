"""How long each page of the console takes, in a home that has lived through real days.

A stand-in answers for both models, so the lessons, drafts and proposals are arbitrary.
"""

import argparse
import itertools
import json
import random
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median

from stand_ins.adapter_harness import Voice, graded, is_scoring, is_writing
from stand_ins.api_server import run
from stand_ins.console_visitors import LAPTOP, PHONE, beside, launched, link_for, signed_in
from stand_ins.scripted_ollama import bag_of_words, fenced, fields_of, skill_reply
from stand_ins.served_home import living
from stillhouse.text.sentences import sentences, whole_sentences

SETTINGS = """
[schedule]
enabled = false
[insight]
likeness = 0.25  # The stand-in's embedder sees only shared words.
[outward]
scheduled = false
comments = 5
"""
REPEATS = 20


def borrowing(knowledge):
    """A script that writes with sentences from the real patterns."""
    voice, rng, numbers = Voice(), random.Random(0), itertools.count(1)
    stock = list(filter(None, (whole_sentences(item["pattern"], 280) for item in knowledge)))
    prose = partial(rng.sample, stock)

    def script(request):
        fields = fields_of(request)
        if "lessons" in fields:
            last = {label: " ".join(texts[-1:]).strip() for label, texts in fenced(request).items()}
            drawn = [{"text": sentences(text)[0][:280], "episodes": [label]} for label, text in last.items() if text]
            return {"lessons": drawn[:2]}
        if is_scoring(request):
            return graded(rng.choice((0.2, 0.8, 0.95)))
        if "updates" in fields:
            return skill_reply(f"borrowed-skill-{next(numbers)}", *prose(3), description=f"Use when {prose(1)[0]}")
        if "paragraphs" in fields:
            identity = "\n".join(message["content"] for message in request["messages"])
            kept = [line for line in identity.splitlines() if line.startswith("I ")][:2]
            return {"paragraphs": [*kept, f"I have learned this. {prose(1)[0]}"], "reason": "It recurs."}
        return {"answer": "\n\n".join(prose(2))} if is_writing(request) or "answer" in fields else voice(request)

    return script


@contextmanager
def lived_in(days, knowledge, posts):
    posts, rng = [json.loads(line) for line in posts.read_text().split("\n") if line], random.Random(0)

    script = borrowing(json.loads(knowledge.read_text()))
    embed = partial(bag_of_words, dimensions=768)
    with living({"stillhouse.toml": SETTINGS}, script, template="contemplative", embed=embed) as life:
        api, files = life.api, sorted(days.glob("*.jsonl"))
        decisions = itertools.cycle([("approve", {}), ("reject", {"reason": "Too vague."})])
        for number, file in enumerate(files):
            life.clock.now = datetime.fromisoformat(file.stem).replace(tzinfo=UTC) + timedelta(days=1)
            for waiting in api.get("/proposals").json()[2:]:
                decision, body = next(decisions)
                api.post(f"/proposals/{waiting['id']}/{decision}", json=body)
            for path in [file] if number else [knowledge, file]:
                api.post("/imports", params={"format": path.suffix[1:]}, content=path.read_bytes()).raise_for_status()
            run(api, "cycle", seconds=1200)
            for written in life.written[-6:]:
                life.moltbook.vote(written.id, up=rng.randint(0, 3), down=rng.randint(0, 1))
            life.moltbook.load(posts[number * 50 :][:50])
            life.session("approve" if file == files[-1] else "auto")
        run(api, "insight", seconds=1200)
        talk = None
        for question in ("What have you learned about memory?", "And about trust?", "What would you do differently?"):
            talk = api.post("/ask", json={"text": question, "conversation": talk}).json()["conversation"]
        for waiting in api.get("/proposals").json():
            api.post(f"/proposals/{waiting['id']}/trial").raise_for_status()
        yield life


def pages(visitor):
    """One address for each page, found by following links."""

    def under(address, start):
        return next(link for link in visitor.open(address).links if link.startswith(start))

    pattern, skill = under("/memory", "/memory/patterns/"), under("/character", "/character/skill/")
    search, filters = "/memory?q=how+does+memory+shape+identity", "view=technical&trust=uncorroborated&as_of=2026-07-01"
    fixed = "proposals drafts memory memory/map memory/views memory/noise memory/authors character character/history"
    fixed += " character/prompts activity activity/runs activity/counts chat"
    return {name.replace("/", "-"): f"/{name}" for name in fixed.split()} | {
        "inbox": "/",
        "draft": under("/", "/drafts/"),
        "search": search,
        "search-filtered": f"{search}&{filters}",
        "pattern": pattern,
        "episode": under(pattern, "/memory/episodes/"),
        "revocation": under("/memory/authors", "/memory/revocation"),
        "identity": "/character/identity/identity",
        "skill": skill,
        "editor": f"{skill}/edit",
        "prompt-editor": "/character/prompt/distill/edit",
        "revision": "/character/history/rev-1",
        "run": under("/activity", "/activity/runs/"),
        "conversation": under("/chat", "/chat/"),
    }


def photograph(api, addresses, folder):
    with launched("chromium") as browser:
        for size, viewport, scheme in (("laptop", LAPTOP, "light"), ("phone", PHONE, "dark")):
            page = browser.new_page(viewport=viewport, color_scheme=scheme)
            page.goto(link_for(api))
            for name, address in addresses.items():
                page.goto(beside(page, address))
                page.screenshot(path=folder / f"{name}-{size}.png", full_page=True)


def measure(visitor, addresses):
    print(f"{'Page':<20}{'Median':>8}{'Slowest':>9}  ms")
    for name, address in addresses.items():
        times = []
        for _ in range(REPEATS):
            started = time.perf_counter()
            visitor.client.get(address).raise_for_status()
            times.append((time.perf_counter() - started) * 1000)
        print(f"{name:<20}{median(times):>8.0f}{max(times):>9.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("days", "knowledge", "posts"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--screenshots", type=Path, help="a folder for a picture of each page, at both widths")
    arguments = parser.parse_args()
    with lived_in(arguments.days, arguments.knowledge, arguments.posts) as life, signed_in(life.api) as visitor:
        status = life.status()
        print(f"{status['episodes']:,} episodes, {status['patterns']:,} live patterns, {status['past_patterns']}")
        measure(visitor, addresses := pages(visitor))
        if arguments.screenshots:
            photograph(life.api, addresses, arguments.screenshots)


if __name__ == "__main__":
    main()
