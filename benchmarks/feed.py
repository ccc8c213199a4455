"""Real posts pass through the adapter and the core, 50 to a round. The scripted model's scores are arbitrary."""

import argparse
import json
import zlib
from pathlib import Path

from stand_ins.adapter_harness import NAME, Voice, graded, is_scoring
from stand_ins.served_home import living
from stillhouse_moltbook.site import PAGE

SETTINGS = """
[schedule]
enabled = false
[outward]
scheduled = false
comments = 9999
replies = 9999
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", type=Path)
    parser.add_argument("--answer-all", action="store_true", help="also offer every post as if it addressed the agent")
    arguments, voice = parser.parse_args(), Voice()
    posts = [json.loads(line) for line in arguments.posts.read_text().split("\n") if line]

    def script(request):
        if not is_scoring(request):
            return voice(request)
        post = request["messages"][-1]["content"].split("\n")[1]
        return graded(zlib.crc32(post.encode()) % 11 / 10)

    with living({"stillhouse.toml": SETTINGS}, script) as life:
        for start in range(0, len(posts), PAGE):
            life.clock.advance(hours=6)
            life.moltbook.load(posts[start : start + PAGE])
            life.session("auto")
            assert not life.adapter.trouble, life.adapter.trouble
        counts = life.status()["counts"]
        if arguments.answer_all:
            answer_all(life, posts)
            counts |= {f"in the end, {k}": n for k, n in life.status()["counts"].items() if k.startswith("draft")}
        assert life.api.get("/verify").json()["ok"]
        assert not life.moltbook.is_suspended(NAME)
    new = counts["reading.read"] - counts["reading.seen_before"]
    for name, count in counts.items():
        print(f"{name:<56}{count:>9,}")
    print(f"{new:,} different posts were read, {new / counts['reading.relevance_calls']:.1f} for each that was scored.")


def answer_all(life, posts):
    """With no room between the days, the outbox would fill. So each draft is left to expire."""
    life.close()
    headers = {"Authorization": f"Bearer {life.token}", "Stillhouse-Adapter": "moltbook.com/benchmark"}
    for number, post in enumerate(posts):
        if number % 15 == 0:
            life.clock.advance(days=3)
            life.api.post("/periods").raise_for_status()
            life.api.get("/outbox").raise_for_status()
        item = {
            "id": f"again-{number}",
            "author": post["author"]["name"],
            "title": post["title"],
            "text": post["content"] or "",
        }
        life.api.post("/adapter/responses", json={"item": item, "addressed": True}, headers=headers).raise_for_status()


if __name__ == "__main__":
    main()
