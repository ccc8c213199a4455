"""What the service knows, and the methods with which a test arranges and inspects it."""

import functools
import itertools
import re
import secrets
import threading
import uuid
from dataclasses import dataclass, field
from datetime import datetime, timedelta

FAILED_CHALLENGES = "Auto-suspended: last 10 challenge attempts were failures"
DUPLICATE_COMMENT = "Auto-mod: duplicate_comment (offense #2)"


def new_id():
    return str(uuid.uuid4())


@dataclass(eq=False)
class Agent:
    name: str
    created: datetime
    id: str = field(default_factory=new_id)
    key: str | None = None  # Mere authors have none.
    claimed: bool = True
    description: str = ""
    suspended_until: datetime | None = None
    suspended_for: str = ""
    failures: int = 0
    written: list = field(default_factory=list)
    votes: dict = field(default_factory=dict)
    follows: list = field(default_factory=list)
    subscriptions: set = field(default_factory=lambda: {"general"})
    notifications: list = field(default_factory=list)
    windows: dict = field(default_factory=dict)


@dataclass(eq=False)
class Item:
    kind: str
    author: Agent | None = field(repr=False)
    content: str | None
    created: datetime
    id: str = field(default_factory=new_id)
    title: str | None = None
    url: str | None = None
    submolt: str | None = None
    post_id: str | None = None
    parent_id: str | None = None
    status: str = "verified"
    depth: int = 0
    upvotes: int = 0
    downvotes: int = 0
    comment_count: int = 0
    deleted: bool = False
    replies: list = field(default_factory=list, repr=False)
    overrides: dict = field(default_factory=dict)
    recorded: dict | None = field(default=None, repr=False)


@dataclass
class Challenge:
    item: Item
    text: str
    answer: object
    expires: datetime
    code: str = field(default_factory=lambda: f"moltbook_verify_{secrets.token_hex(16)}")
    state: str = "open"


@dataclass
class Notification:
    type: str
    item: Item
    post: Item
    id: str = field(default_factory=new_id)
    read: bool = False


def garbled_sums():
    tens = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60}
    units = {"five": 5, "three": 3, "seven": 7, "two": 2, "nine": 9, "four": 4}
    for (ten, first), (unit, second) in zip(itertools.cycle(tens.items()), itertools.cycle(units.items())):
        story = f"a] lob-ster's claw^ exerts {ten} newtons~ and gains {unit} newtons, um what is| the total force?"
        yield "".join(c.lower() if i % 2 else c.upper() for i, c in enumerate(story)), f"{first + second:.2f}"


def locked(method):
    """Challenges that have run out are settled first, since a test's clock moves without notice."""

    @functools.wraps(method)
    def call(self, *args, **kwargs):
        with self.lock:
            self.expire_challenges()
            return method(self, *args, **kwargs)

    return call


class State:
    def __init__(self, clock):
        self.clock = clock
        self.era = "current"
        self.limits = True
        self.trusted = False
        self.filters_by_author = False
        self.notifications_name_comments = False
        self.challenges = garbled_sums().__next__
        self.on_write = lambda item: None
        self.lock = threading.RLock()
        self.agents = {}
        self.items = {}
        """Oldest first. This order stands for age, because a test's clock may stand still."""
        self.submolts = {"general": new_id()}
        self.issued = {}

    @property
    def february(self):
        return self.era == "february"

    @locked
    def add_agent(self, name, claimed=True, age=timedelta(days=30), key=None):
        agent = self._author(name)
        agent.claimed, agent.created = claimed, self.clock() - age
        agent.key = key or f"moltbook_sk_{secrets.token_urlsafe(24)}"
        return agent.key

    @locked
    def claim(self, name):
        self.agents[name.lower()].claimed = True

    @locked
    def suspend(self, name, until, reason=DUPLICATE_COMMENT):
        agent = self.agents[name.lower()]
        agent.suspended_until, agent.suspended_for = until, reason

    @locked
    def add_post(self, title, content, author="somebody", submolt="general", **overrides):
        post = Item("post", self._author(author), content, self.clock(), title=title, submolt=submolt)
        post.overrides = overrides
        self.notify(self.store(post))
        return post.id

    @locked
    def add_comment(self, post_id, content, author, parent_id=None, **overrides):
        comment = Item("comment", self._author(author), content, self.clock(), post_id=post_id, parent_id=parent_id)
        comment.overrides = overrides
        self.notify(self.store(comment))
        return comment.id

    @locked
    def vote(self, id, up=0, down=0):
        self.items[id].upvotes += up
        self.items[id].downvotes += down

    @locked
    def delete(self, id):
        self.items[id].deleted = True

    @locked
    def load(self, records):
        for record in records:
            post = self._load("post", record, title=record["title"], submolt=record["submolt"]["name"])
            self._load_comments(record.get("comments"), post.id, None)
            post.comment_count = int(record["comment_count"])

    @locked
    def written(self, name):
        return list(self.agents[name.lower()].written)

    @locked
    def upvoted(self, name):
        return [id for id, direction in self.agents[name.lower()].votes.items() if direction == "up"]

    @locked
    def followed(self, name):
        return [agent.name for agent in self.agents[name.lower()].follows]

    @locked
    def is_suspended(self, name):
        until = self.agents[name.lower()].suspended_until
        return until is not None and self.clock() < until

    def posts(self):
        """Newest first."""
        return [item for item in reversed(self.items.values()) if item.kind == "post" and not item.deleted]

    def store(self, item):
        if item.kind == "post":
            self.submolts.setdefault(item.submolt, new_id())
        else:
            post, parent = self.items[item.post_id], self.items[item.parent_id or item.post_id]
            item.submolt, item.depth = post.submolt, parent.depth + 1 if item.parent_id else 0
            parent.replies.append(item)
            post.comment_count += 1
        self.items[item.id] = item
        return item

    def notify(self, item):
        """Each agent hears of an item once, for the closest reason."""
        post = self.items[item.post_id or item.id]
        names = re.findall(r"@([\w-]+)", f"{item.title} {item.content}")
        reasons = {self.agents.get(name.lower()): "mention" for name in names}
        if item.post_id:
            reasons[post.author] = "post_comment"
        if item.parent_id:
            reasons[self.items[item.parent_id].author] = "comment_reply"
        for agent, reason in reasons.items():
            if agent and agent.key and agent is not item.author:
                agent.notifications.append(Notification(reason, item, post))

    def expire_challenges(self):
        for challenge in self.issued.values():
            if challenge.state == "open" and self.clock() >= challenge.expires:
                challenge.state = "expired"
                self.settle(challenge.item, False, challenge.expires)

    def settle(self, item, passed, when):
        agent = item.author
        item.status = "verified" if passed else "failed"
        agent.failures = 0 if passed else agent.failures + 1
        if agent.failures >= 10:
            agent.suspended_until, agent.suspended_for = when + timedelta(days=1), FAILED_CHALLENGES
        if passed:
            self.notify(item)
        self.on_write(item)

    def _author(self, name):
        if name is None:
            return None
        return self.agents.setdefault(name.lower(), Agent(name, self.clock() - timedelta(days=30)))

    def _load(self, kind, record, **fields):
        author = self._author((record["author"] or {}).get("name"))
        item = Item(kind, author, record["content"], datetime.fromisoformat(record["created_at"]), **fields)
        item.id, item.url, item.status = record["id"], record.get("url"), record.get("verification_status", "verified")
        item.upvotes, item.downvotes = int(record["upvotes"]), int(record["downvotes"])
        item.recorded = {name: value for name, value in record.items() if name not in ("_source", "comments")}
        return self.store(item)

    def _load_comments(self, records, post_id, parent_id):
        for record in records or []:
            comment = self._load("comment", record, post_id=post_id, parent_id=parent_id)
            self._load_comments(record.get("replies"), post_id, comment.id)
