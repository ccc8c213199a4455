"""The reference model comments on real posts, for a scripted owner with hidden tastes. What does one night teach it?

The real adapter talks to the stand-in for Moltbook. A stand-in finds every post relevant, and the model does the rest.
Its replies are kept, so the run resumes, and every arm has the same first drafts.
"""

import argparse
import json
import random
import re
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import httpx

from benchmarks.real_model import LLAMA_OPTIONS, add_server_option, remembered
from deploy import llama_server, local_ollama, small_models
from stand_ins.adapter_harness import graded, is_scoring, is_writing
from stand_ins.api_server import run
from stand_ins.owner import SETS, Owner
from stand_ins.served_home import living
from stillhouse.store.records import digest

DECISIONS = 30
JUDGED = 10
POST_CHARACTERS = 200
AT_ONCE = 2
LAST_COMPLAINTS = 5
SETTINGS = "[schedule]\nenabled = false\n[outward]\nscheduled = false\nposts = 0\nupvotes = 0\nfollows = 0\n"
NIGHTS = {"learning": "corrections", "cycle": "cycle"}
"""The whole cycle is for an earlier release, whose `core` and `services` go first on PYTHONPATH."""
ARMS = (*NIGHTS, "nothing", "complaints")


def posts_in(path):
    """Of a middling length, in English, and each by another author."""
    records = [json.loads(line) for line in path.read_text().splitlines()]
    fit = [it for it in records if 300 <= len(it["content"] or "") <= 900 and " the " in it["content"]]
    posts = list({it["author"]["name"]: it for it in fit if "link.example" not in it["content"]}.values())
    random.Random(0).shuffle(posts)
    return posts


class Forwarding:
    """A script that passes each call on to the real model."""

    def __init__(self, url, path):
        self.url, self.path = url, path
        self.first_drafts = True
        self.extra = ""

    def __call__(self, request):
        if is_scoring(request):
            return graded(0.95)
        messages = request["messages"]
        if is_writing(request) and self.extra:
            messages = [*messages[:-1], messages[-1] | {"content": f"{messages[-1]['content']}\n\n{self.extra}"}]
        said = re.sub(r"data-[0-9a-f]{16}", "data", json.dumps(messages))
        if is_writing(request) and self.first_drafts:  # By the post's end, which every release words alike.
            said, _, order = said.rpartition("</data>")
            said = [said[-POST_CHARACTERS:], "broke your rules" in order]
        [reply] = remembered(self.path, [digest([said, request.get("format")])], lambda _: self._ask(request, messages))
        return reply

    def _ask(self, request, messages):
        options = request["options"]
        body = {"model": small_models.REFERENCE.name, "messages": messages, "max_tokens": options["num_predict"]}
        body |= {name: options[name] for name in ("temperature", "top_p", "top_k", "presence_penalty", "seed")}
        if "format" in request:
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "r", "schema": request["format"]}}
        reply = httpx.post(f"{self.url}/chat/completions", json=body, timeout=900, trust_env=False)
        return reply.raise_for_status().json()["choices"][0]["message"]["content"]


def drafts_for(life, posts, count):
    """Yields so many as they come. A post that the product's filters drop is replaced by the next."""
    while count:
        known = len(life.drafts(kind="comment"))
        for post in (next(posts) for _ in range(min(AT_ONCE, count))):
            life.moltbook.add_post(post["title"], post["content"], post["author"]["name"])
        life.session()
        made = [draft for draft in life.drafts(kind="comment")[known:] if draft["status"] == "waiting"]
        yield from made[:count]
        count -= len(made[:count])
        life.clock.advance(hours=3)


def learn(api, owner, command):
    assert run(api, command, seconds=7200)["status"] == "finished"
    for proposal in owner.review(api):
        print(f"  {proposal['title']}\n    {proposal['reason']} {(proposal['tally'] or {}).get('summary')}", flush=True)


def accepted(name, arm, posts, model, embed):
    owner = Owner(SETS[name], name)
    model.first_drafts, model.extra = True, ""
    with living({"stillhouse.toml": SETTINGS}, model, template="contemplative", embed=embed) as life:
        for draft in drafts_for(life, iter(posts[::2]), DECISIONS):
            owner.decide(life.api, draft)
        life.session()
        if arm in NIGHTS:
            model.first_drafts = False
            learn(life.api, owner, NIGHTS[arm])
        if arm == "complaints":
            said = "\n".join(f"- {reason}" for reason in owner.reasons[-LAST_COMPLAINTS:])
            model.first_drafts, model.extra = False, f"Your owner refused earlier drafts, and said:\n{said}"
        life.clock.advance(days=1)
        drafts = list(drafts_for(life, iter(posts[1::2]), JUDGED))
    return [[draft["text"], not owner.faults(draft["text"], draft["target"]["author"])] for draft in drafts]


@contextmanager
def real_models(folder, program):
    """Yields the script and the embedder for a served home."""
    folder.mkdir(parents=True, exist_ok=True)
    local_ollama.exit_on_signals()
    with ExitStack() as stack:
        url = stack.enter_context(local_ollama.serving())
        small_models.ensure(url, small_models.REFERENCE, small_models.EMBEDDER)
        chat_url = f"{url}/v1"
        if program:
            chat_url = stack.enter_context(
                llama_server.serving(small_models.REFERENCE, *LLAMA_OPTIONS, program=program)
            )

        @cache
        def embed(text):
            body = {"model": small_models.EMBEDDER.name, "input": re.sub(r"^search_\w+: ", "", text)[:600]}
            return httpx.post(f"{url}/api/embed", json=body, timeout=120, trust_env=False).json()["embeddings"][0]

        yield Forwarding(chat_url, folder / "replies.jsonl"), embed


def report(folder, name, arm, texts):
    (folder / f"{name}-{arm}.json").write_text(json.dumps(texts, indent=1))
    print(f"{name}, {arm}: {sum(is_accepted for _, is_accepted in texts)} of {len(texts)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", type=Path, help="JSON Lines, as Moltbook gives them")
    parser.add_argument("folder", type=Path, help="for the replies and the drafts")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=[arm for arm in ARMS if arm != "cycle"])
    add_server_option(parser)
    arguments = parser.parse_args()
    posts = posts_in(arguments.posts)
    with real_models(arguments.folder, arguments.llama_server) as (model, embed):
        for arm in arguments.arms:
            for name in arguments.sets:
                report(arguments.folder, name, arm, accepted(name, arm, posts, model, embed))


if __name__ == "__main__":
    main()
