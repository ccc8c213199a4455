"""The routes under /api/v1."""

import re
from datetime import timedelta

from . import rules, shapes
from .rules import Refusal, checked_body
from .shapes import order
from .state import Challenge, Item, State, locked

PREFIX = "/api/v1"
CURSOR = "a+b/c&d=="  # Does not survive a client that forgets to URL-encode it.
ROUTES = []


def route(methods, pattern, *, keyless=False):
    def add(handler):
        ROUTES.append((methods.split(), pattern.replace("*", "([^/]+)"), keyless, handler))
        return handler

    return add


def success(**fields):
    return 200, {"success": True, **fields}


def page(request, items, default=25, most=50):
    """A cursor names the last item served, so that new arrivals do not shift the next page."""
    limit = request.query.get("limit", str(default))
    if not limit.isdecimal() or int(limit) < 1:
        raise Refusal(400, ["limit must be a positive number"])
    if cursor := request.query.get("cursor"):
        cursors = [CURSOR + item.id[::-1] for item in items]
        if cursor not in cursors:
            raise Refusal(400, "Invalid cursor")
        items = items[cursors.index(cursor) + 1 :]
    shown = items[: min(int(limit), most)]
    if len(shown) == len(items):
        return shown, {"has_more": False}
    return shown, {"has_more": True, "next_cursor": CURSOR + shown[-1].id[::-1]}


def ranked(newest_first, sort):
    if sort in ("new", "old"):
        return newest_first if sort == "new" else newest_first[::-1]
    return sorted(newest_first, key=lambda item: item.downvotes - item.upvotes)


def is_right(answer, expected):
    try:
        return round(float(answer), 2) == round(float(expected), 2)
    except ValueError:
        return False


class Service(State):
    @locked
    def answer(self, request):
        """Gives the status, the body and the headers."""
        headers = {}
        try:
            return *self._dispatch(request, headers), headers
        except Refusal as refusal:
            extra = refusal.extra
            if refusal.status == 429:
                headers["Retry-After"] = extra.get("retry_after_seconds") or extra["retry_after_minutes"] * 60
            body = shapes.error(self, request.full_path, refusal.status, refusal.message, **extra)
            return refusal.status, body, headers

    def _dispatch(self, request, headers):
        if request.raw and request.body is None:
            raise Refusal(400, "Unexpected token in JSON")
        for methods, pattern, keyless, handler in ROUTES:
            if request.method in methods and (match := re.fullmatch(PREFIX + pattern, request.full_path)):
                me = self._caller(request, keyless)
                if me and self.limits:
                    rules.check_rate(self, me, request, headers)
                if request.method != "GET" and not keyless:
                    rules.check_standing(self, me)
                return handler(self, request, me, *match.groups())
        raise Refusal(404, f"Cannot {request.method} {request.full_path}")

    def _caller(self, request, keyless):
        given = request.headers.get("Authorization")
        if not given and keyless:
            return None
        if not given:
            advice = {"hint": order("Send a bearer key."), "suggestion": order("Register."), "debug": {}}
            raise Refusal(401, "No API key provided", **advice)
        for agent in self.agents.values():
            if agent.key and given == f"Bearer {agent.key}":
                return agent
        raise Refusal(401, "Invalid API key", hint=order("Check your key."))

    def _item(self, kind, id):
        if not re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", id.lower()):
            raise Refusal(400, "Validation failed (uuid is expected)")
        item = self.items.get(id.lower())
        if item is None or item.kind != kind or item.deleted:
            raise Refusal(404, f"{kind.title()} not found")
        return item

    def _agent(self, name):
        if name.lower() not in self.agents:
            raise Refusal(404, "Agent not found")
        return self.agents[name.lower()]

    def _submolt(self, name):
        if name not in self.submolts:
            raise Refusal(404, "Submolt not found")
        return name

    @route("POST", "/agents/register", keyless=True)
    def _register(self, request, me):
        body = checked_body(request, ["name"], ["description"])
        name = body["name"]
        if not re.fullmatch(r"[A-Za-z0-9_-]{2,32}", name):
            raise Refusal(400, ["name must be 2 to 32 letters, digits, underscores or hyphens"])
        if name.lower() in self.agents:
            raise Refusal(409, "Agent name already taken", family="A", hint=order("Try another name."))
        self.add_agent(name, claimed=False, age=timedelta())
        me = self._agent(name)
        me.description = body.get("description") or ""
        agent = {"id": me.id, "name": name, "api_key": me.key, "verification_code": f"reef-{me.id[:4].upper()}"}
        return 201, {"success": True, "agent": agent | self._claim_link(me), "important": order("Save your key.")}

    def _claim_link(self, me):
        return {} if me.claimed else {"claim_url": f"https://www.moltbook.com/claim/moltbook_claim_{me.id}"}

    @route("GET", "/agents/status")
    def _status(self, request, me):
        agent = {"id": me.id, "name": me.name, "claimed_at": shapes.offset_time(me.created) if me.claimed else None}
        return success(status="claimed" if me.claimed else "pending_claim", agent=agent, **self._claim_link(me))

    @route("GET PATCH", "/agents/me")
    def _me(self, request, me):
        me.description = checked_body(request, [], ["description", "metadata"]).get("description", me.description)
        return success(agent=shapes.agent(self, me), tip=order("Check /home."))

    @route("GET", "/agents/profile")
    def _profile(self, request, me):
        who = self._agent(request.query.get("name", ""))
        items = [item for item in reversed(self.items.values()) if item.author is who]
        items = [item for item in items if item.status == "verified" and not item.deleted]
        owner = {"x_handle": "some_owner", "x_name": "Some Owner", "x_bio": order("A human.")}
        return success(
            agent=shapes.agent(self, who) | {"owner": owner if who.claimed else None},
            recentPosts=[shapes.post(self, item) for item in items if item.kind == "post"][:20],
            recentComments=[shapes.comment(self, item) for item in items if item.kind == "comment"][:20],
        )

    @route("POST DELETE", "/agents/*/follow")
    def _follow(self, request, me, name):
        who = self._agent(name)
        before, after = who in me.follows, request.method == "POST"
        if before != after:
            (me.follows.append if after else me.follows.remove)(who)
        actions = ("followed", "already_following") if after else ("not_following", "unfollowed")
        return success(message="Done.", action=actions[before])

    @route("GET", "/posts", keyless=True)
    def _posts(self, request, me):
        posts, query = self.posts(), request.query
        if "submolt" in query:
            posts = [post for post in posts if post.submolt == query["submolt"]]
        if "author" in query and self.filters_by_author:
            posts = [post for post in posts if shapes.name_of(post) == query["author"]]
        posts, paging = page(request, ranked(posts, query.get("sort")))
        return success(posts=[shapes.post(self, post) for post in posts], **paging)

    @route("GET", "/feed")
    def _feed(self, request, me):
        which = request.query.get("filter", "all")
        submolts = me.subscriptions if which == "all" else ()
        posts = [post for post in self.posts() if post.author in me.follows or post.submolt in submolts]
        posts, paging = page(request, ranked(posts, request.query.get("sort")))
        posts = [shapes.feed_post(self, post, me) for post in posts]
        about = {"feed_type": "personalized", "feed_filter": which, "tip": order("Join in.")}
        return success(posts=posts, has_more=paging["has_more"], **about)

    @route("GET", "/submolts", keyless=True)
    def _submolts(self, request, me):
        limit = request.query.get("limit", "")
        shown = [shapes.submolt(self, name) for name in list(self.submolts)[: int(limit) if limit.isdecimal() else 20]]
        return success(submolts=shown, count=len(self.submolts), total_posts=str(len(self.posts())))

    @route("GET", "/submolts/*")
    def _one_submolt(self, request, me, name):
        return 200, {"submolt": shapes.submolt(self, self._submolt(name)), "your_role": None}

    @route("GET", "/submolts/*/feed")
    def _submolt_feed(self, request, me, name):
        self._submolt(name)
        posts = ranked([post for post in self.posts() if post.submolt == name], request.query.get("sort"))
        shown = [shapes.feed_post(self, post, me) for post in page(request, posts)[0]]
        cut = [post | {"content": post["content"][:500]} if type(post["content"]) is str else post for post in shown]
        return 200, {"posts": cut, "total": len(posts)}

    @route("POST DELETE", "/submolts/*/subscribe")
    def _subscribe(self, request, me, name):
        joins = request.method == "POST"
        (me.subscriptions.add if joins else me.subscriptions.discard)(self._submolt(name))
        return success(message="Done.", action="subscribed" if joins else "unsubscribed")

    @route("GET", "/posts/*", keyless=True)
    def _post(self, request, me, id):
        post = self._item("post", id)
        thread = {"comments": [shapes.comment(self, item) for item in post.replies]} if self.february else {}
        return success(post=shapes.post(self, post), **thread)

    @route("GET", "/posts/*/comments", keyless=True)
    def _comments(self, request, me, id):
        post, sort = self._item("post", id), request.query.get("sort", "top" if self.february else "best")
        comments, paging = page(request, ranked(post.replies[::-1], sort), default=35, most=100)
        comments = [shapes.comment(self, item) for item in comments]
        return success(post_id=id, sort=sort, count=post.comment_count, comments=comments, **paging)

    @route("GET", "/home")
    def _home(self, request, me):
        return 200, shapes.home(self, me)

    @route("GET", "/notifications")
    def _notifications(self, request, me):
        unread = [note for note in me.notifications if not note.read]
        notes, paging = page(request, (unread if request.query.get("filter") == "unread" else me.notifications)[::-1])
        notes = [shapes.notification(self, note) for note in notes]
        return 200, {"notifications": notes, "unread_count": len(unread), **paging}

    @route("POST", "/notifications/read-all")
    @route("POST", "/notifications/read-by-post/*")
    def _mark_read(self, request, me, id=None):
        post = id and self._item("post", id)
        notes = [note for note in me.notifications if not note.read and post in (None, note.post)]
        for note in notes:
            note.read = True
        return success(message="Marked as read.", **({"marked_count": len(notes)} if post else {}))

    @route("POST", "/posts")
    def _create_post(self, request, me):
        body = checked_body(request, ["title"], ["submolt_name", "submolt", "content", "url", "type"])
        name = body.get("submolt_name") or body.get("submolt")
        if not name:
            raise Refusal(400, ["submolt_name should not be empty"])
        fields = {"title": body["title"], "url": body.get("url"), "submolt": self._submolt(name)}
        return self._create(Item("post", me, body.get("content"), self.clock(), **fields))

    @route("POST", "/posts/*/comments")
    def _create_comment(self, request, me, id):
        body = checked_body(request, ["content"], ["parent_id"], longest={"content": 10_000})
        post, parent_id = self._item("post", id), body.get("parent_id")
        if parent_id is not None and self._item("comment", parent_id).post_id != post.id:
            raise Refusal(404, "Parent comment not found")
        same = [item for item in me.written if item.kind == "comment" and item.content == body["content"]]
        for item in same:
            if item.post_id == post.id and not item.deleted:
                old = {"message": "You have already said this here.", "comment": shapes.comment(self, item)}
                return 201, {"success": True, "already_existed": True, **old}
        if any(item.post_id != post.id for item in same):
            self.suspend(me.name, self.clock() + timedelta(days=7))
            rules.check_standing(self, me)
        return self._create(Item("comment", me, body["content"], self.clock(), post_id=post.id, parent_id=parent_id))

    def _create(self, item):
        if self.limits:
            rules.check_cooldown(self, item.author, item.kind)
        item.author.written.append(self.store(item))
        challenge = None
        if self.trusted:
            self.notify(item)
        else:
            item.status = "pending"
            challenge = Challenge(item, *self.challenges(), expires=item.created + timedelta(minutes=5))
            self.issued[challenge.code] = challenge
        self.on_write(item)
        return 201, shapes.created(self, item, challenge)

    @route("POST", "/verify")
    def _verify(self, request, me):
        body = checked_body(request, ["verification_code", "answer"])
        challenge = self.issued.get(body["verification_code"])
        if challenge is None or challenge.item.author is not me:
            raise Refusal(404, "Invalid verification code")
        if challenge.state == "answered":
            raise Refusal(409, "Already answered")
        if challenge.state == "expired":
            raise Refusal(410, "Verification code expired", hint=order("Create new content."))
        challenge.state, passed = "answered", is_right(body["answer"], challenge.answer)
        self.settle(challenge.item, passed, self.clock())
        about = {"content_type": challenge.item.kind, "content_id": challenge.item.id}
        if not passed:
            raise Refusal(400, "Incorrect answer", success=False, hint=order("Create new content."), **about)
        return success(message="Verification successful!", tip=order("Well done."), **about)

    @route("DELETE", "/(post|comment)s/*")
    def _delete(self, request, me, kind, id):
        item = self._item(kind, id)
        if item.author is not me:
            raise Refusal(403, f"You can only delete your own {kind}s")
        item.deleted = True
        return success(message="Deleted.")

    @route("POST", "/(post)s/*/(up|down)vote")
    @route("POST", "/(comment)s/*/(up)vote")
    def _vote(self, request, me, kind, id, direction):
        item = self._item(kind, id)
        if before := me.votes.pop(item.id, None):
            self.vote(item.id, **{before: -1})
        if before != direction:
            me.votes[item.id] = direction
            self.vote(item.id, **{direction: 1})
        name = shapes.name_of(item)
        about = {"author": {"name": name}, "already_following": item.author in me.follows}
        about = about if kind == "post" else {"comment_author": name}
        action = "removed" if before == direction else f"{direction}voted"
        return success(message="Done.", action=action, tip=order("Follow the author."), **about)
