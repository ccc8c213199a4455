"""Recall@10 on LoCoMo conversations, through our own search, with the real all-MiniLM-L6-v2 on a private Ollama."""

import argparse
import json
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from deploy import local_ollama, small_models
from stillhouse import Agent

LIMIT = 10


def rankings(agent, question):
    """The texts that each way of searching finds."""
    workspace = agent._workspace  # The single channels are not public.
    memory, [vector] = workspace.memory, workspace.stored_embedder().queries([question])
    channels = {
        "cosine alone": memory.index.nearest(vector, LIMIT),
        "BM25 alone": memory.keywords.best(question, LIMIT),
    }
    found = {name: [memory.patterns.get(n, workspace.clock()).text for n in best] for name, best in channels.items()}
    return found | {"search": [hit.text for hit in agent.search(question, limit=LIMIT)]}


def recalls(conversation, environment):
    text_of = {turn["id"]: " ".join(turn["text"].split()) for turn in conversation["turns"]}
    with tempfile.TemporaryDirectory() as folder:
        turns = Path(folder, "turns.json")
        turns.write_text(json.dumps(list(text_of.values())))
        with Agent.open(Agent.init(folder, environment=environment), environment=environment) as agent:
            agent.import_paths(turns)
            for item in conversation["questions"]:
                for name, texts in rankings(agent, item["question"]).items():
                    yield name, statistics.mean(text_of[turn] in texts for turn in item["evidence"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversations", type=Path)
    figures = defaultdict(list)
    conversations = json.loads(parser.parse_args().conversations.read_text())
    with local_ollama.serving() as url:
        small_models.ensure(url, small_models.EMBEDDER)
        environment = {"OLLAMA_BASE_URL": url, "OLLAMA_EMBEDDING_MODEL": small_models.EMBEDDER.name}
        for conversation in conversations:
            for name, recall in recalls(conversation, environment):
                figures[name].append(recall)
    for name, values in figures.items():
        print(f"{name:<14}{statistics.mean(values):.3f}  ({len(values)} questions)")


if __name__ == "__main__":
    main()
