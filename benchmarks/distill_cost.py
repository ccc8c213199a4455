"""What distilling a file of contemplative-agent episodes costs, counted by a stand-in model server."""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.token_counts import TokenCounter, texts_in
from stand_ins.scripted_ollama import ScriptedOllama, compares, fenced, prompt_of
from stillhouse import Agent
from stillhouse.store.packaged import unrelated_sentences


def one_lesson_each(request):
    """The stand-in model: the last 300 characters of each episode are its lesson."""
    found = fenced(request).items()
    return {"lessons": [{"text": texts[-1].strip()[-300:], "episodes": [label]} for label, texts in found]}


def all_neighbours(embed):
    """Moves every text but the calibration sentences towards one point."""
    common, spared = np.array(embed("common")), tuple(unrelated_sentences())
    return lambda text: embed(text) if text.endswith(spared) else (np.array(embed(text)) + 1.1 * common).tolist()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("episodes", type=Path)
    parser.add_argument("--knowledge", type=Path, help="a knowledge.json that the home holds beforehand")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, closing(ScriptedOllama()) as server:
        server.script = one_lesson_each
        if arguments.knowledge:
            # The worst case for evolution: every pattern has near neighbours, and none is a duplicate.
            server.embed = all_neighbours(server.embed)
        environment = {"OLLAMA_BASE_URL": server.url}
        with Agent.open(Agent.init(folder, environment=environment), environment=environment) as agent:
            agent.import_paths(*filter(None, [arguments.knowledge, arguments.episodes]))
            report = agent.distill()
            calls, server.requests = server.calls, []
            agent.distill()
        sent, texts = "".join(map(prompt_of, calls)), texts_in(arguments.episodes)
        counter = TokenCounter()
        read = counter.read_in(call["messages"] for call in calls)
        figures = {
            "episodes": report.episodes,
            "chat calls": len(calls),
            "calls for evolution": sum(map(compares, calls)),
            "patterns carried over": report.carried_over,
            "tokens of text in the file": counter.in_texts(texts),
            "tokens read, after the cached prefix": read,
            "of those, for evolution": counter.read_in(call["messages"] for call in filter(compares, calls)),
            "as a multiple of the text": round(read / counter.in_texts(texts), 2),
            "characters of text in the file": sum(map(len, texts)),
            "of those, found whole in a prompt": sum(len(text) for text in texts if text in sent),
            "patterns added": report.patterns_added,
            "requests in a second distill": len(server.requests),
        }
    for name, figure in figures.items():
        print(f"{name:<38}{figure:>9,}")


if __name__ == "__main__":
    main()
