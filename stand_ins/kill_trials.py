"""Import, distill, approve and publish, each killed at a chosen point and checked for what is left."""

import random
import shutil
from contextlib import ExitStack, closing, contextmanager
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from itertools import chain, zip_longest
from unittest.mock import patch

import httpx

from stand_ins.adapter_harness import Life, Rerouted, Voice
from stand_ins.api_server import client_of, until
from stand_ins.moltbook import MoltbookStandIn
from stand_ins.samples import TOPICS, prose, skill_file, teaching, theme, write_lines
from stand_ins.scripted_ollama import skill_reply
from stillhouse import Agent
from stillhouse.persona.files import read_files
from stillhouse.store.access import live_server, tokens
from stillhouse.store.database import Database
from stillhouse.store.home import Home
from stillhouse_moltbook import client
from stillhouse_moltbook.errors import HomeError

SETTINGS = """
distill.batch_episodes = 2
schedule.enabled = false
outward = {posts = 1, upvotes = 0, follows = 0, scheduled = false}
"""
START = datetime(2026, 3, 20, 12, tzinfo=UTC)


class SharedClock:
    """In a file, so that the children keep the same time."""

    def __init__(self, file):
        self.file = file
        self.set(START)

    def __call__(self):
        return self._now

    def set(self, now):
        self._now = now
        self.file.with_suffix(".new").write_text(now.isoformat())
        self.file.with_suffix(".new").replace(self.file)

    def advance(self, **amount):
        self.set(self._now + timedelta(**amount))


class Work:
    """A home made ready for some work. Each trial has a fresh copy of it, at `home`."""

    watched = None

    def __init__(self, folder, children, ollama):
        self.folder, self.children, self.ollama, self.home = folder, children, ollama, folder / "disk" / "home"
        self.environment = {"STILLHOUSE_HOME": str(self.home), "OLLAMA_BASE_URL": ollama.url}
        Agent.init(environment=self.environment)
        (self.home / "stillhouse.toml").write_text(SETTINGS)
        self.clock = SharedClock(folder / "clock")
        self.prepare()
        self._original, self._ready_at = self.home.rename(folder / "original"), self.clock()
        self.points = self.rehearse()

    def reset(self):
        shutil.rmtree(self.home, ignore_errors=True)
        shutil.copytree(self._original, self.home)
        self.clock.set(self._ready_at)
        self.ollama.requests.clear()

    def start(self, commands, **options):
        return self.children.start(commands, self.environment, self.clock.file, watched=self.watched, **options)

    def run(self, commands, **options):
        return self.children.wait(self.start(commands, **options))

    def open(self):
        return Agent.open(environment=self.environment, notify=lambda _: None, clock=self.clock)

    @contextmanager
    def verified(self):
        with self.open() as agent:
            assert not (problems := agent.verify().problems), f"verify found {problems}"
            yield agent

    def seeded_points(self, seed):
        """Each kind in turn, since SQL statements far outnumber the renames and syncs."""
        shuffled = random.Random(seed).sample(self.points, len(self.points))
        kinds = dict.fromkeys(kind for kind, _ in shuffled)
        turns = zip_longest(*([point for point in shuffled if point[0] == kind] for kind in kinds))
        return list(filter(None, chain.from_iterable(turns)))


class Commands(Work):
    """A series of commands. One that has finished has acknowledged its writes."""

    def contents(self):
        """As facts that the series only adds to, but for the files."""
        with self.verified() as agent, Database(Home.locate(None, self.environment).database_file) as database:
            episodes = database.rows("SELECT id, unread IS NULL FROM episodes")
            patterns = [agent.why(name).pattern for name in database.column("SELECT id FROM patterns")]
            return {
                *(("episode", name) for name, _ in episodes),
                *(("read", name) for name, is_read in episodes if is_read),
                *(("pattern", p.id, p.text, p.state, p.episodes, p.support) for p in patterns),
                *(("vector", number) for number in database.column("SELECT pattern FROM vectors")),
                *(("approved", proposal.id) for proposal in agent.proposals(status="approved")),
                *(("revision", revision.id, revision.diff) for revision in agent.history()),
                *(("file", *file) for file in read_files(self.home).texts.items()),
            }

    def rehearse(self):
        self.reset()
        self.stages = [self.contents()]
        for command in self.commands:
            self.complete([command])
            self.stages.append(self.contents())
            assert self.stages[-1] != self.stages[-2], f"{command} did nothing"
        self.calls = len(self.ollama.chats)
        self.reset()
        return self.complete(self.commands).points  # In one process, as in a trial: some are met once in each.

    def complete(self, commands):
        ended = self.run(commands)
        assert [result["code"] for result in ended.results] == [0] * len(commands), ended.results
        return ended

    def kill(self, point):
        """What the kill left of the work under way, or None if it did not land."""
        self.reset()
        if not (ended := self.run(self.commands, fatal=point)).was_killed:
            return None
        assert not any(result["code"] for result in ended.results), ended.results
        left = self.recover(len(ended.results))
        assert len(self.ollama.chats) <= self.calls + 1, "more than the call in flight was made again"
        return left

    def recover(self, acknowledged):
        before, after, found = *self.stages[acknowledged : acknowledged + 2], self.contents()
        left = "absent" if found == before else "whole" if found == after else "partial"
        assert before & after <= found, f"acknowledged and lost: {before & after - found}"
        assert found <= before | after, f"written by no undisturbed run: {found - before - after}"
        if self.commands[acknowledged][0] == "approve":
            assert left != "partial", f"half an approval: {found ^ before}"
            acknowledged += left == "whole"
        self.complete(self.commands[acknowledged:])
        assert not (unlike := self.contents() ^ self.stages[-1]), f"unlike an undisturbed run: {unlike}"
        assert not (litter := list(self.home.rglob("*.tmp"))), f"left behind: {litter}"
        return left

    def file_of(self, name, lessons):
        records = (teaching(lesson, f"{name}{n}", post=prose(600, n), minute=n) for n, lesson in enumerate(lessons))
        return write_lines(self.folder / f"{name}.jsonl", records)


class Import(Commands):
    watched = "import"

    def prepare(self):
        a, b, c = (self.file_of(name, [prose(60, f"{name}{n}") for n in range(20)]) for name in "abc")
        knowledge = write_lines(self.folder / "knowledge.jsonl", [{"pattern": topic} for topic in TOPICS[1:4]])
        self.commands = [["remember", TOPICS[0]], ["import", a], ["import", b, knowledge, c]]


class Distill(Commands):
    watched = "distill"

    def prepare(self):
        with self.open() as agent:
            agent.import_paths(self.file_of("a", TOPICS[:3]))
        later = self.file_of("b", [TOPICS[3], *theme()])  # Alike, so that they are compared too.
        self.commands = [["distill"], ["import", later], ["distill"]]


class Approve(Commands):
    watched = "approve"

    def prepare(self):
        """Two new skills, and between them a merge, which writes one file and deletes another."""
        for name, fault, time_ in [("bake", "dense", "first"), ("bake-again", "flat", "early")]:
            text = skill_file(name, f"Use when sourdough bread comes out {fault}.", f"1. Ask about warmth {time_}.")
            (self.home / "skills" / name).mkdir(parents=True)
            (self.home / "skills" / name / "SKILL.md").write_text(text)
        with self.open() as agent:
            self.ollama.replies = [{"reason": "Twins.", "description": "Use when bread fails.", "steps": ["Warm it."]}]
            [merge] = agent.grow("stocktake").proposals
            for note in theme() + theme("steep mountain bike trails", ("brakes", "balance", "daylight")):
                self.clock.advance(days=1)
                agent.remember(note)
            self.ollama.replies = [skill_reply(), skill_reply("ride-downhill", "Shift your weight back.")]
            first, second = agent.grow("insight").proposals
        self.commands = [["approve", proposal.id] for proposal in (first, merge, second)]


class Publish(Work):
    """The server is killed while the owner releases three texts and the adapter sends them. The adapter lives on."""

    watched = "serve"

    def prepare(self):
        self._posts, self.ollama.script = [], Voice()
        with self._living() as life:
            self._posts = [deepcopy(life.moltbook.items[life.post()]) for _ in range(2)]
            life.session()
            self.drafts = life.drafts("waiting")
        assert sorted(draft["kind"] for draft in self.drafts) == ["comment", "comment", "post"], self.drafts

    def rehearse(self):
        self.reset()
        with self._living() as life:
            self._publish(life, set())
            life.close()
            points = self._stop().points
            assert self._count_unknown(life, sending=()) == 0
        return points

    def kill(self, point):
        self.reset()
        with self._living(fatal=point) as life:
            approved = set()
            try:
                self._publish(life, approved)
                life.close()
            except (HomeError, httpx.TransportError):
                pass
            if not self._stop().was_killed:
                return None
            with self.verified() as agent:
                found = {draft.id: draft.status for draft in agent.outbox(status="all")}
            assert "waiting" not in map(found.get, approved), "an acknowledged release was lost"
            delivered = [name for name in found if any(f"{name}: published" in line for line in life.said)]
            assert all(found[name] == "published" for name in delivered), "an acknowledged delivery was lost"
            self._serve(life.api.base_url.port)
            self._publish(life, {name for name in found if found[name] != "waiting"})
            life.close()
            self._stop()
            unknown = self._count_unknown(life, [name for name in found if found[name] == "sending"])
            return "claimed and never sent" if unknown else "all published"

    def _publish(self, life, approved):
        for draft in self.drafts:
            if draft["id"] not in approved:
                life.api.post(f"/outbox/{draft['id']}/approve").raise_for_status()
                approved.add(draft["id"])
        for _ in range(10):
            life.turn(minutes=3)
            if all(draft["status"] in ("published", "unknown") for draft in life.drafts()):
                return
        raise AssertionError(f"publishing never ended: {life.said}")

    def _count_unknown(self, life, sending):
        """A claim whose reply was lost cannot be told from a text that was sent, so it is given up."""
        with self.verified() as agent:
            drafts = agent.outbox(status="all")
        for draft in drafts:
            sent = [request for request in life.sent() if (request.body or {}).get("content") == draft.text]
            copies = [(item.id, item.status) for item in life.written if item.content == draft.text]
            assert len(sent) <= 1, f"{draft.id} was sent twice"
            if draft.status == "published":
                assert copies == [(draft.remote_id, "verified")], f"{draft.id} is published as {copies}"
            else:
                assert draft.id in sending and not sent, f"{draft.id} ended as {draft.status}"
        assert len(drafts) == len(self.drafts)
        return sum(draft.status != "published" for draft in drafts)

    def _serve(self, port, fatal=None):
        self._server = self.start([["serve", "--port", port]], fatal=fatal)
        return until(lambda: live_server(Home.locate(None, self.environment))).url

    def _stop(self):
        server, self._server = self._server, None
        return server and self.children.wait(server, stop=True)

    @contextmanager
    def _living(self, fatal=None):
        home = Home.locate(None, self.environment)
        with ExitStack() as stack:
            moltbook = stack.enter_context(closing(MoltbookStandIn(self.clock)))
            moltbook.items |= {post.id: deepcopy(post) for post in self._posts}
            stack.enter_context(patch.object(client, "new_transport", lambda: Rerouted(moltbook.url)))
            url, issued = self._serve(0, fatal), tokens(home, {})
            stack.callback(self._stop)
            api = stack.enter_context(client_of(url, issued["owner"]))
            life = Life(api, issued["adapter"], moltbook, home.state / "moltbook", self.clock)
            yield stack.enter_context(closing(life))


WORK = {"import": Import, "distill": Distill, "approve": Approve, "publish": Publish}
