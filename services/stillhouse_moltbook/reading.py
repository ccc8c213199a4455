"""One round of reading: what was said to the agent, the feeds, and how its own words have fared."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from stillhouse_moltbook.errors import Refused, Uncertain
from stillhouse_moltbook.home import Home, Item, Orders, Parcel, Tally
from stillhouse_moltbook.shapes import Entry, Json, Notification, as_list, many
from stillhouse_moltbook.site import PAGE, Site

LISTED_CHARACTERS = 2000
WHOLE_CHARACTERS = 70_000
EARLIER_CHARACTERS = 4000
MOST_LISTED = 400
MOST_THREADS = 10
MOST_REPLIES = 5
MOST_ANCESTORS = 6
ANSWERED_WITHIN = timedelta(days=14)


@dataclass
class Reader:
    site: Site
    home: Home
    name: str
    say: Callable[[str], None]

    def go_round(self, orders: Orders) -> None:
        self._look_at_reception(orders.watched)
        self._answer_threads()
        self._read_feeds(orders.communities)
        self.home.invite_post()

    def _read_feeds(self, communities: Sequence[str]) -> None:
        paths = [("submolts", submolt_name(name), "feed") for name in communities] + [("feed",), ("posts",)]
        listed = [post for path in paths for post in as_list(self._page(*path, sort="new", limit=PAGE).get("posts"))]
        posts = many(Entry, listed)
        items = list({post.id: self._item(post, LISTED_CHARACTERS) for post in posts}.values())
        for start in range(0, max(len(items), 1), MOST_LISTED):
            for wanted in self.home.read(items[start : start + MOST_LISTED], 0 if start else len(listed) - len(posts)):
                with self._passing_over("A post"):  # A listing may have had only its first 500 characters.
                    self.home.offer(self._item(self.site.whole_post(wanted), WHOLE_CHARACTERS))

    def _answer_threads(self) -> None:
        ledger = self.site.ledger
        room = MOST_REPLIES
        notifications = many(Notification, self._page("notifications", limit=PAGE).get("notifications"))
        notifications += many(Notification, self._page("home").get("activity_on_your_posts"))
        news: dict[str, list[str]] = {}
        for notification in notifications:
            key = f"{notification.post_id} {notification.key[:60]}"
            if key not in ledger.entries.handled:
                news.setdefault(notification.post_id, []).append(key)
        for post_id in list(news)[:MOST_THREADS]:
            try:
                addressed = list(self._addressed(post_id))
            except Refused:
                addressed = []  # It has been deleted.
            except Uncertain as error:
                self.say(f"A thread is left for the next round. {error}")
                continue
            for item, thread in addressed:
                outcome = self.home.offer(item, thread, addressed=True) if room else "later"
                if outcome == "later":
                    return
                room -= outcome == "drafted"
            ledger.note_handled(news[post_id])

    def _addressed(self, post_id: str) -> Iterator[tuple[Item, list[Item]]]:
        """What in a thread answers or mentions the agent, and has no answer from it yet."""
        post = self.site.whole_post(post_id)
        comments = {entry.id: entry for entry in self.site.comments(post_id)}
        answered = {comment.parent_id or post.id for comment in comments.values() if comment.is_by(self.name)}
        mention = re.compile(rf"(?<!\w)@{re.escape(self.name)}(?![\w-])", re.IGNORECASE)
        now = self.site.ledger.clock()
        for entry in [] if post.is_locked else [post, *comments.values()]:
            chain = [entry]
            while chain[0].parent_id in comments and len(chain) <= MOST_ANCESTORS:
                chain.insert(0, comments[chain[0].parent_id])
            earlier = [] if entry is post else [post, *chain[:-1]]
            is_addressed = (earlier and earlier[-1].is_by(self.name)) or mention.search(
                f"{entry.title} {entry.content}"
            )
            is_recent = now - (entry.created_at or now) < ANSWERED_WITHIN
            if is_addressed and is_recent and entry.id not in answered and not entry.is_by(self.name):
                item = self._item(entry.model_copy(update={"submolt": post.submolt}), WHOLE_CHARACTERS)
                yield (
                    item,
                    [
                        self._item(other, EARLIER_CHARACTERS)
                        for other in earlier
                        if other is post or not other.is_deleted
                    ],
                )

    def _look_at_reception(self, watched: Sequence[Parcel]) -> None:
        for parcel in watched:
            with self._passing_over("The reception of a text"):
                self.home.note_reception([self._tally(parcel)])

    def _tally(self, parcel: Parcel) -> Tally:
        try:
            post = self.site.whole_post(parcel.remote_id or "") if parcel.kind == "post" else None
            comments = list(self.site.comments(post.id if post else parcel.target.root))
        except Refused:
            return Tally(id=parcel.id, score=None)
        ours = post or next((comment for comment in comments if comment.id == parcel.remote_id), None)
        if ours is None or ours.is_deleted:
            return Tally(id=parcel.id, score=None)
        answers = [comment for comment in comments if comment.parent_id == ("" if post else ours.id)]
        repliers = {comment.author for comment in answers if not self._item(comment, 0).flag}
        names = sorted(name[:200] for name in repliers)[:100]
        return Tally(id=parcel.id, score=ours.upvotes - ours.downvotes, replies=len(repliers), repliers=names)

    def _page(self, *path: str, **query: str | int) -> Json:
        with self._passing_over(f"/{'/'.join(path)}"):
            return self.site.get(*path, **query)
        return {}

    @contextmanager
    def _passing_over(self, what: str) -> Iterator[None]:
        try:
            yield
        except (Refused, Uncertain) as error:
            self.say(f"{what} could not be read. {error}")

    def _item(self, entry: Entry, characters: int) -> Item:
        is_closed = entry.is_deleted or entry.is_locked or entry.status == "failed"
        return Item(
            id=entry.id,
            author=entry.author[:100],
            title=entry.title[:500],
            text=entry.content[:characters],
            community=entry.submolt if re.fullmatch(r"[A-Za-z0-9_-]{1,60}", entry.submolt) else "",
            flag="own" if entry.is_by(self.name) else "spam" if entry.is_spam else "closed" if is_closed else None,
        )


def submolt_name(written: str) -> str:
    """People also write `m/Philosophy`."""
    return written.strip().lower().lstrip("/").removeprefix("m/")
