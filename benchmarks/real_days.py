"""The main job on the reference model: real engagements go through `cycle`, to a proposal. It resumes if stopped."""

import argparse
import json
import random
from pathlib import Path

from benchmarks.real_model import add_server_option, home_on
from benchmarks.token_counts import TokenCounter, texts_in
from deploy import small_models
from stillhouse import Agent
from stillhouse_cli.terminal import progress_bar

ENGAGING = ("comment", "reply", "post")


def sample(days, count, path, posts):
    """The first engagements of each day. Each comment and reply is given the next of these posts to answer."""
    with path.open("w") as file:
        for day in days:
            records = [json.loads(line) for line in day.read_text().splitlines()]
            engagements = [r for r in records if r["type"] == "activity" and r["data"].get("action") in ENGAGING]
            for record, post in zip(
                (r for r in engagements[:count] if r["data"]["action"] != "post"), posts, strict=False
            ):
                record["data"]["original_post"] = f"{post['title']}\n\n{post['content']}"
            file.writelines(json.dumps(record) + "\n" for record in engagements[:count])


def log_calls(server, path):
    """The journal keeps only the hash of a request."""
    chat = server.chat

    def logged(request):
        reply = chat(request)
        with path.open("a") as log:
            call = request.model_dump(include={"messages"}) | {"written": reply.reply_tokens}
            log.write(
                json.dumps(call | {"fields": list(request.reply_schema["properties"]) if request.reply_schema else []})
                + "\n"
            )
        return reply

    server.chat = logged


def report_tokens(folder):
    counter = TokenCounter()
    calls = [json.loads(line) for line in (folder / "calls.jsonl").read_text().splitlines()]
    distilling = [call for call in calls if {"keep", "lessons", "reworded", "relation"} & set(call["fields"])]
    print(f"Tokens of the episodes' own text: {counter.in_texts(texts_in(folder / 'episodes.jsonl')):,}")
    for name, chosen in {"distill, with evolution": distilling, "the whole cycle": calls}.items():
        read = counter.read_in(call["messages"] for call in chosen)
        uncached = counter.read_in((call["messages"] for call in chosen), is_cached=False)
        written = sum(call["written"] for call in chosen)
        print(f"{name}: {len(chosen)} calls, {read:,} tokens read ({uncached:,} with no cache), {written:,} written")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the home, which stays so that its lessons can be read")
    parser.add_argument("days", type=Path, nargs="+", help="files of contemplative-agent's episodes")
    parser.add_argument("--engagements", type=int, default=15, help="from each day")
    parser.add_argument("--posts", type=Path, help="real posts, to fill in for those that the days lack")
    add_server_option(parser)
    arguments = parser.parse_args()
    folder = arguments.folder
    folder.mkdir(exist_ok=True)
    posts = [json.loads(line) for line in arguments.posts.read_text().splitlines()] if arguments.posts else []
    random.Random(0).shuffle(posts)
    sample(arguments.days, arguments.engagements, folder / "episodes.jsonl", iter(posts))
    with (
        home_on(small_models.REFERENCE, folder / "home", arguments.llama_server) as environment,
        Agent.open(folder / "home", environment=environment) as agent,
        progress_bar() as progress,
    ):
        (folder / "calls.jsonl").touch()
        log_calls(agent._workspace.server, folder / "calls.jsonl")
        agent.import_paths(folder / "episodes.jsonl")
        print(agent.cycle(progress=progress).model_dump_json(indent=1, exclude_defaults=True))
    report_tokens(folder)


if __name__ == "__main__":
    main()
