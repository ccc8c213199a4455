"""A home after one year of use and after ten: time, memory and disk. A stand-in answers for both models.

The past is written straight into the stores, since living ten years through would take hours. Each engagement leaves
an episode, a sighting, a published draft, an outcome and a run. Each night leaves 30 patterns, which then fade.
"""

import argparse
import os
import random
import resource
import shutil
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.search_speed import DIMENSIONS, alone, give_vectors, median_ms, unit_vectors
from stand_ins.api_server import FakeClock, client_of, running
from stand_ins.console_visitors import signed_in
from stand_ins.samples import prose, skill_file, teaching, write_lines
from stand_ins.scripted_ollama import ScriptedOllama, bag_of_words
from stillhouse import Agent
from stillhouse.hosting.host import Host
from stillhouse.memory.episode import Episode, Passage
from stillhouse.memory.patterns import NewPattern
from stillhouse.memory.sources import Source
from stillhouse.outbox.drafts import Draft, Outbox, Target
from stillhouse.outbox.items import Item, Seen
from stillhouse.persona.actions import Action, Actions, Outcome
from stillhouse.persona.files import read_files, text_hash
from stillhouse.progress import no_progress
from stillhouse.store.access import tokens
from stillhouse.store.blobs import put_blob
from stillhouse.store.home import Home
from stillhouse.store.records import canonical, make_id, stamp

A_DAY, A_CALL, LESSONS_A_CALL = 96, 10, 3
VOCABULARY = prose(150_000).replace(".", "").lower().split()
SPENT = {"model_calls": 1, "prompt_tokens": 2000, "reply_tokens": 200, "embedding_calls": 1}


def text(rng, words):
    """Some words are far commoner than others, as in a language."""
    return " ".join(VOCABULARY[int(len(VOCABULARY) * rng.random() ** 3)] for _ in range(words)).capitalize() + "."


def engage(workspace, rng, now, skills):
    database, author, name = workspace.database, f"author{rng.randrange(5000)}", make_id("out", rng.random())
    post, reply, run = text(rng, 200), text(rng, 80), make_id("run", name)
    passages = (Passage(role="post", voice="external", text=post), Passage(role="message", voice="own", text=reply))
    episode = Episode(
        kind="comment", source_type="mixed", authors=(author,), passages=passages, details={"answer": name}
    )
    stored = episode.id
    Seen(database, "forum.example").add(Item(id=name, author=author, text=name), "answered", now, 0.9, stored)
    common = {"id": name, "episode": stored}
    unsaid = {"conversation": "", "recalled": (), "summary": "", "summarised": 0}
    Actions(database).add(Action(**common, **unsaid, run_id=run, at=now, authors=(author,), skills=skills), {})
    Actions(database).rate(Outcome(action=name, judge="reception", good=rng.random() < 0.7, comment="", at=now))
    sent = {"platform": "forum.example", "kind": "comment", "autonomy": "auto", "status": "published"}
    Outbox(database).add(Draft(**common, **sent, target=Target(), text=reply, created_at=now, changed_at=now), author)
    database.insert(
        "runs", id=run, kind="write", version=1, seed=run, clock=stamp(now), status="finished", has_journal=1
    )
    database.insert("snapshots", run=run, name="scene", content=put_blob(database, canonical([post, reply])))
    database.execute(
        "INSERT INTO journal VALUES (?, '', 1, 'chat', 0, ?, 0, 0, 0)", run, put_blob(database, canonical(reply))
    )
    database.count(SPENT, run=run)
    return episode


def live_a_day(workspace, rng, now, skills):
    memory = workspace.memory
    logged = memory.record([engage(workspace, rng, now, skills) for _ in range(A_DAY)], now)
    for start in range(0, A_DAY, A_CALL):
        seen = [(item, (0, item.episode.characters)) for item in logged[start : start + A_CALL]]
        memory.add_reading(source := Source.of(make_id("src", now, start), seen, now, None))
        for vector in unit_vectors(LESSONS_A_CALL, rng.randrange(10**9)):
            lesson = text(rng, 25)
            new = NewPattern(id=make_id("pat", lesson), text=lesson, episodes=(seen[0][0].id,), valid_from=now)
            memory.vectors.put(memory.patterns.add(new, source), vector)


def stand_in():
    ollama = ScriptedOllama()
    ollama.embed = partial(bag_of_words, dimensions=DIMENSIONS)
    os.environ["OLLAMA_BASE_URL"] = ollama.url
    return closing(ollama)


def build(home, days, until=None):
    rng, clock = random.Random(0), FakeClock()
    clock.now = until or clock.now
    clock.advance(days=-days)
    with stand_in(), Agent.open(Agent.init(home), clock=clock) as agent, agent._workspace.writing("benchmark"):
        workspace = agent._workspace
        (home / "skills/answer").mkdir(parents=True)
        (home / "skills/answer/SKILL.md").write_text(skill_file("answer", "Use when answering."))
        (home / "stillhouse.toml").write_text("schedule.enabled = false\nbackup.keep = 0\n")
        skills = {"answer": text_hash(read_files(home).texts["skills/answer/SKILL.md"])}
        workspace.embed_patterns(no_progress)
        for _ in range(days):
            clock.advance(days=1)
            with workspace.database.transaction():
                live_a_day(workspace, rng, clock(), skills)
                workspace.memory.states.archive_faded(clock())
            if clock().day == 1:
                workspace.drop_expired()
        workspace.drop_expired()
        give_vectors(workspace.memory)


def distill(agent, home):
    rng = random.Random(1)
    night = (teaching(text(rng, 20), f"new{n}", post=text(rng, 200), minute=n) for n in range(A_DAY))
    agent.import_paths(write_lines(home.parent / "night.jsonl", night))
    return agent.distill


def measure(home, name):
    """In a process of its own. `again` is the median of nine more calls, as in a server that has been running."""
    clock, query = FakeClock(), text(random.Random(2), 8)
    with stand_in(), Agent.open(home, clock=clock, notify=lambda _: None) as agent:
        if name == "inbox":
            host = Host(Home.locate(home, {}), os.environ, print, clock)
            with running(host) as url, client_of(url, tokens(host.home, {})["owner"]) as api, signed_in(api) as owner:
                return report(name, lambda: owner.open("/inbox"), again=True)
        work = {
            "distill": lambda: distill(agent, home),
            "status": lambda: agent.status,
            "search": lambda: partial(agent.search, query),
            "ask": lambda: partial(agent.ask, query),
            "verify": lambda: agent.verify,
            "backup": lambda: partial(agent.backup, home.parent),
            "erase": lambda: partial(agent.erase, agent.search(query)[0].episodes[0], apply=True),
        }[name]()
        return report(name, work, again=name in ("status", "search", "ask"))


def report(name, work, *, again):
    first = median_ms(work, [()])
    times = f"{first:,.0f} ms, again {median_ms(work, [()] * 9):.1f} ms" if again else f"{first:,.0f} ms"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(f"  {name:<8} {times}, peak {peak:.0f} MB", flush=True)


def megabytes(paths):
    return f"{sum(path.stat().st_size for path in paths) / 1e6:,.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=int, nargs="+", default=[1, 10])
    parser.add_argument(
        "--only", nargs="*", default=["status", "search", "inbox", "ask", "distill", "verify", "backup", "erase"]
    )
    parser.add_argument("--keep", type=Path, help="a folder in which the homes are kept for the next time")
    arguments = parser.parse_args()
    for years in arguments.years:
        with tempfile.TemporaryDirectory() as scratch:
            if not (built := Path(arguments.keep or scratch, str(years))).exists():
                alone(build, built, 365 * years)
            home = shutil.copytree(built, Path(scratch, "home"))
            log, database = megabytes(home.glob("state/episodes/*")), megabytes(home.glob("state/*.db"))
            print(f"{years} year(s), {years * 365 * A_DAY:,} engagements: log {log}, database {database}", flush=True)
            for name in arguments.only:
                alone(measure, home, name)
            print(f"  The backup has {megabytes(Path(scratch).glob('*.gz'))}.")


if __name__ == "__main__":
    main()
