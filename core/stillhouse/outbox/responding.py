"""Drafting: a comment on a relevant post, a reply to whoever addressed the agent, and a post of its own."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

from stillhouse.chat import attributed, scene_for
from stillhouse.errors import CallFailed
from stillhouse.llm.budget import within
from stillhouse.memory.episode import Passage, author_name
from stillhouse.memory.revocation import revoked_authors
from stillhouse.outbox.drafting import DAY, Drafting, Occasion
from stillhouse.outbox.items import Item, Sighting
from stillhouse.outbox.spam import fault_in
from stillhouse.outbox.writing import WriteSnapshot
from stillhouse.store.records import Record

SITUATION_SHARE = 0.25
TURN_TOKENS = 400
SEEDS = 3
SEED_LIFE = timedelta(days=2)
RETRY_POST_AFTER = timedelta(hours=1)


class Response(Record):
    """All that an adapter learns of a draft, until it is released."""

    outcome: Literal["drafted", "passed", "later"]
    """After `later`, offer the item again."""


def respond(drafting: Drafting, item: Item, thread: Sequence[Item], *, addressed: bool) -> Response:
    """`thread` leads from the post down to the item. It is empty if the item is the post."""
    workspace = drafting.workspace
    sighting = drafting.seen.get(item.id)
    verdict = sighting.verdict if sighting else None
    if verdict in ("answered", "unanswerable") or not (addressed or verdict == "relevant"):
        return Response(outcome="passed")
    revoked = revoked_authors(workspace.database)
    fault = "revoked_author" if author_name(item.author) in revoked else fault_in(item, addressed=addressed)
    if fault:
        return _pass_over(drafting, item, fault)
    if drafting.has_had_enough(item.author):
        return _pass_over(drafting, item, "enough_for_this_author")
    kind: Literal["reply", "comment"] = "reply" if addressed else "comment"
    if not drafting.allowance(kind):
        drafting.periods.count({"drafting.put_off_at_cap": 1})
        return Response(outcome="later")
    shown = [earlier for earlier in thread if author_name(earlier.author) not in revoked]
    persona, task, recall = drafting.prepare()
    situation = within(_attributed(item), int(task.prompt_tokens * SITUATION_SHARE))
    context = {"thread": [within(_attributed(earlier), TURN_TOKENS) for earlier in shown]}
    scene = scene_for(recall, persona, situation, from_owner=False, publishing=kind).model_copy(update=context)
    heard = [Passage(role="post", voice="external", text=within(post.whole, TURN_TOKENS)) for post in shown[:1]]
    occasion = Occasion(
        item=item,
        root=(*thread, item)[0].id,
        heard=[*heard, Passage(role="comment" if thread else "post", voice="external", text=item.whole)],
        authors=[author_name(voice.author) for voice in (*shown, item) if voice.flag != "own"],
    )
    try:
        drafting.write(WriteSnapshot(task=task, scene=scene), occasion, recall.embedder)
    except CallFailed as failure:
        workspace.notify(f"A {kind} could not be written. {failure}")
        return _pass_over(drafting, item, "model_failed")
    return Response(outcome="drafted")


def draft_post(drafting: Drafting) -> Response:
    """It starts from others' words, because the agent's own summaries of a feed drift into a private vocabulary."""
    workspace = drafting.workspace
    now = drafting.workspace.clock()
    if not drafting.allowance("post") or not _has_rested(drafting):
        return Response(outcome="later")
    revoked = revoked_authors(workspace.database)
    by_author = dict[str, Sighting]()
    for seed in drafting.seen.unused_seeds(now - SEED_LIFE):
        by_author.setdefault(seed.author, seed)
    seeds = [seed for author, seed in by_author.items() if author not in revoked][:SEEDS]
    found = [workspace.memory.episodes.load(seed.episode or "") for seed in seeds]
    episodes = list(filter(None, found))
    if not episodes:
        return Response(outcome="later")
    persona, task, recall = drafting.prepare()
    room = int(task.prompt_tokens * SITUATION_SHARE / len(episodes))
    situation = "\n\n---\n\n".join(within(logged.episode.text, room) for logged in episodes)
    scene = scene_for(recall, persona, situation, from_owner=False, publishing="post")
    communities = list(
        dict.fromkeys(filter(None, [*drafting.settings.communities, *(seed.community for seed in seeds)]))
    )
    authors = [author for logged in episodes for author in logged.episode.authors]
    occasion = Occasion(authors=authors, episodes=[logged.id for logged in episodes])
    outcome: Literal["drafted", "passed"] = "drafted"
    try:
        drafting.write(WriteSnapshot(task=task, scene=scene, communities=communities), occasion, recall.embedder)
    except CallFailed as failure:
        workspace.notify(f"A post could not be written. {failure}")
        drafting.periods.count({"drafting.passed.model_failed": 1})
        outcome = "passed"
    drafting.seen.use_as_seeds(occasion.episodes)
    return Response(outcome=outcome)


def _has_rested(drafting: Drafting) -> bool:
    """Posts are spread over the day. One that was blocked is followed sooner."""
    now = drafting.workspace.clock()
    gap = DAY / drafting.settings.posts / 2
    posts = [draft for draft in drafting.outbox.created(now - DAY, now) if draft.kind == "post"]
    return all(now - d.created_at >= (min(gap, RETRY_POST_AFTER) if d.status == "blocked" else gap) for d in posts)


def _pass_over(drafting: Drafting, item: Item, why: str) -> Response:
    with drafting.workspace.database.transaction():
        drafting.seen.add(item, "unanswerable", drafting.workspace.clock())
        drafting.periods.count({f"drafting.passed.{why}": 1})
    return Response(outcome="passed")


def _attributed(item: Item) -> str:
    return attributed("you" if item.flag == "own" else item.author, item.whole)
