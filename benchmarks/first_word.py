"""The time to an answer's first word at /v1/chat/completions, beside the same prompts sent straight to Ollama."""

import argparse
import json
import os
import re
import tempfile
import time
import tomllib
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import httpx
import openai

from benchmarks.office import OFFICES
from benchmarks.real_model import home_on
from deploy import small_models
from deploy.conda_forge import STACK
from stand_ins.api_server import running
from stillhouse import Agent
from stillhouse.backends.overhearing import Overhearing
from stillhouse.backends.transport import Transport
from stillhouse.hosting import Host
from stillhouse.store import Home, tokens, utc_now

TURNS = 5


@dataclass
class Call:
    body: dict
    sent_at: float
    seconds: float = 0
    """To the model's first token."""


@contextmanager
def watched():
    """The chat calls that are made in the block."""
    calls, send, take = [], Transport.send, Overhearing.take

    def sending(transport, path, body=None, **options):
        if path == "/api/chat":
            calls.append(Call(body, time.perf_counter()))
        return send(transport, path, body, **options)

    def taking(overhearing, chunk):
        calls[-1].seconds = calls[-1].seconds or time.perf_counter() - calls[-1].sent_at
        take(overhearing, chunk)

    with patch.object(Transport, "send", sending), patch.object(Overhearing, "take", taking):
        yield calls


def timed(pieces):
    """The seconds to the first piece with a word in it, and the whole text."""
    started, first, text = time.perf_counter(), None, ""
    for piece in pieces:
        text += piece
        if first is None and text.strip():
            first = time.perf_counter() - started
    return first, text


def through_us(sdk, messages):
    for chunk in sdk.chat.completions.create(model="stillhouse", messages=messages, stream=True):
        yield chunk.choices[0].delta.content or ""


def straight(url, body):
    with httpx.stream("POST", f"{url}/api/chat", json=body, timeout=900, trust_env=False) as reply:
        yield from (json.loads(line)["message"]["content"] for line in reply.iter_lines())


def last_cache_use():
    """Of the last prompt, the tokens that Ollama had in its cache, and all of them."""
    log = (STACK / "ollama.log").read_text(errors="replace")
    whole, used = re.findall(r"loading cache slot.* prompt=(\d+) used=(\d+)", log)[-1]
    return int(used), int(whole)


def measure(folder, template):
    office = tomllib.loads((OFFICES / "tuning.toml").read_text())
    (folder / "notes").mkdir()
    for name, text in office["notes"].items():
        (folder / "notes" / name).write_text(text)
    with home_on(small_models.REFERENCE, folder / "home", None, template) as environment:
        with Agent.open(folder / "home", environment=environment) as agent:
            agent.import_paths(folder / "notes", as_owner=True)
        host = Host(Home.locate(folder / "home", environment), environment, print, utc_now)
        messages, ours = [], []
        with running(host) as url, watched() as calls:
            sdk = openai.OpenAI(base_url=f"{url}/v1", api_key=tokens(host.home, environment)["chat"], timeout=900)
            # As in a server that has been used: the models are loaded, and the character has been read.
            sdk.chat.completions.create(model="stillhouse-private", messages=[{"role": "user", "content": "Hello."}])
            for case in office["questions"]["answered"][::4][:TURNS]:
                messages.append({"role": "user", "content": case["ask"]})
                made = len(calls)
                seconds, text = timed(through_us(sdk, messages))
                messages.append({"role": "assistant", "content": text})
                ours.append((seconds, calls[made], last_cache_use()))
        # In the same order, so that each finds the cache as it did before.
        again = {id(call): timed(straight(environment["OLLAMA_BASE_URL"], call.body))[0] for call in calls}
    for number, (seconds, call, (used, whole)) in enumerate(ours, 1):
        times = f"{seconds:.2f} s, of which Ollama {call.seconds:.2f}; straight {again[id(call)]:.2f}"
        print(f"{template}, turn {number}: {times}; {used} of {whole} tokens cached, {used / whole:.0%}")
    total = sum(seconds for seconds, _, _ in ours)
    beside, within = sum(again[id(call)] for _, call, _ in ours), sum(call.seconds for _, call, _ in ours)
    print(f"{template}: {total / beside:.2f} times the straight calls, {total / within:.2f} times Ollama's part")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("templates", nargs="*", default=["assistant", "contemplative"])
    os.environ["OLLAMA_DEBUG"] = "1"  # Only its log tells what came from the cache.
    for template in parser.parse_args().templates:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), template)


if __name__ == "__main__":
    main()
