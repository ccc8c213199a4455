"""The real adapter between a real server and the stand-in for Moltbook, on a clock that a test moves."""

import itertools
import re
from contextlib import ExitStack, closing

import httpx

from stand_ins.api_server import root
from stand_ins.samples import prose
from stand_ins.scripted_ollama import default_script, fields_of, prompt_of
from stillhouse_moltbook.adapter import attached
from stillhouse_moltbook.folder import Folder
from stillhouse_moltbook.home import Home

NAME = "Quill"


class Rerouted(httpx.HTTPTransport):
    """Takes what is meant for Moltbook to a local address, and lets nothing else through."""

    def __init__(self, url):
        super().__init__(verify=False)
        self._url = httpx.URL(url)

    def handle_request(self, request):
        assert (request.url.scheme, request.url.host, request.url.port) == ("https", "www.moltbook.com", None)
        request.url = request.url.copy_with(scheme="http", host=self._url.host, port=self._url.port)
        return super().handle_request(request)


def is_scoring(request):
    return "topic" in fields_of(request)


def is_writing(request):
    return "You are writing in public" in prompt_of(request)


def graded(score):
    """A reply about a post that comes to this score."""
    return {"topic": f"worth {score:.2f}", "kind": "discussion" if score else "advert"}


class Voice:
    """A script. A post scores what it says that it is worth, and every text is new unless one is queued."""

    def __init__(self):
        self.queued, self._seeds = [], itertools.count(10**6)

    def __call__(self, request):
        if is_scoring(request):
            found = re.search(r"worth ([\d.]*\d)", request["messages"][-1]["content"])
            return graded(float(found[1]) if found else 0.1)
        if is_writing(request):
            return {"answer": self.queued.pop(0) if self.queued else prose(120, next(self._seeds))}
        if "community" in fields_of(request):
            labels = fields_of(request)["community"]["enum"]
            return {"title": prose(10, next(self._seeds)), "community": labels[-1]}
        return default_script(request)


class Life:
    def __init__(self, api, token, moltbook, folder, clock):
        self.api, self.token, self.moltbook, self.folder, self.clock = api, token, moltbook, Folder(folder), clock
        self.key, self.said = moltbook.add_agent(NAME), []
        self._stack, self._seeds, self.adapter = ExitStack(), itertools.count(), None

    def restart(self):
        self.close()
        home = self._stack.enter_context(closing(Home(root(self.api), lambda: self.token, self.said.append)))
        timing = {"clock": self.clock, "sleep": lambda seconds: self.clock.advance(seconds=seconds)}
        self.adapter = self._stack.enter_context(attached(self.folder, self.key, home, self.said.append, **timing))

    def close(self):
        self._stack.close()
        self.adapter = None

    def turn(self, **later):
        self.clock.advance(**later)
        if self.adapter is None:
            self.restart()
        self.adapter.turn()

    def session(self, autonomy="approve"):
        """One round, and whatever publishing follows from it."""
        self.api.post("/periods", json={"minutes": 0, "autonomy": autonomy}).raise_for_status()
        for _ in range(200):
            self.turn()
            if self.adapter.orders is None or self.adapter.orders.period is None:
                return
            self.clock.advance(seconds=25)
        raise AssertionError("the period never ended")

    def post(self, worth=0.8, author=None, text="", **options):
        seed = next(self._seeds)
        content = f"This is worth {worth} to read. {text} {prose(100, seed)}"
        return self.moltbook.add_post(f"Thought {seed}", content, author or f"author{seed}", **options)

    def drafts(self, status="all", kind=None):
        found = self.api.get("/outbox", params={"status": status, "limit": 1000}).raise_for_status().json()
        return [draft for draft in reversed(found) if kind in (None, draft["kind"])]

    def draft(self, kind="comment", **options):
        """A new one, which waits for the owner."""
        self.post(**options)
        self.session()
        return self.drafts("waiting", kind)[-1]

    def approved(self, kind="comment", **options):
        return self.api.post(f"/outbox/{self.draft(kind, **options)['id']}/approve").raise_for_status().json()

    def now(self, draft):
        return self.api.get(f"/outbox/{draft['id']}").json()

    def status(self):
        return self.api.get("/status").json()

    def state(self):
        return self.status()["deployment"]["adapter"]

    @property
    def written(self):
        return self.moltbook.written(NAME)

    def sent(self, pattern=""):
        return [
            request
            for request in self.moltbook.requests
            if request.method == "POST" and re.search(pattern, request.path)
        ]
