"""How much of the evidence for a question is found, through `import` and `search --excerpts`, beside Chroma.

Both use the real all-MiniLM-L6-v2 on a private Ollama. Chroma is no dependency: `pip install chromadb` first.
"""

import argparse
import json
import statistics
from collections import defaultdict
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from deploy import local_ollama, small_models
from stand_ins.samples import write_lines
from stillhouse import Agent
from stillhouse.chat import prepare
from stillhouse.memory import Reader
from stillhouse.recall import Query
from stillhouse.text.sentences import divide

CHUNK_CHARACTERS = 800
TUNING_CONVERSATIONS = 2


class PlainChunks:
    """The simplest alternative."""

    def __init__(self, name, embedder, labelled_texts):
        import chromadb

        client = chromadb.EphemeralClient(chromadb.Settings(anonymized_telemetry=False))
        self._collection = client.create_collection(name, embedding_function=None, metadata={"hnsw:space": "cosine"})
        self._embedder = embedder
        self._labels, texts = zip(*labelled_texts, strict=True)
        self._collection.add(list(map(str, range(len(texts)))), embedder.documents(texts))

    def best(self, question, limit):
        [found] = self._collection.query(self._embedder.queries([question]), n_results=limit)["ids"]
        return {self._labels[int(number)] for number in found}


@contextmanager
def home_with(folder, records, environment):
    with Agent.open(Agent.init(folder, environment=environment), environment=environment) as agent:
        if agent.import_paths(write_lines(folder / "input.jsonl", records), as_owner=True).unembedded:
            agent.reindex()
        yield agent


def locomo(path, folder, environment, with_chroma):
    """The share of a question's evidence turns among the first ten. Each conversation has a home of its own."""
    for number, talk in enumerate(json.loads(path.read_text())):
        text_of = {turn["id"]: turn["text"].strip() for turn in talk["turns"]}
        with home_with(folder / talk["id"], [{"text": text} for text in text_of.values()], environment) as agent:
            workspace = agent._workspace
            texts = [(text, text) for text in text_of.values()]
            chunks = with_chroma and PlainChunks(talk["id"], workspace.stored_embedder(), texts)
            for item in talk["questions"]:
                hits = agent.excerpts(item["question"], limit=10)
                found = {"ours": {workspace.memory.episodes.load(hit.episode).episode.text for hit in hits}}
                found |= {"Chroma": chunks.best(item["question"], 10)} if chunks else {}
                for name, best in found.items():
                    share = statistics.mean(text_of[turn] in best for turn in item["evidence"])
                    yield name, number < TUNING_CONVERSATIONS, share


def records_of(talks):
    return [{"messages": [turn | {"ts": talk["date"]} for turn in talk["turns"]]} for talk in talks]


def chunks_of(talks):
    turns = [(talk["id"], turn["content"].strip()) for talk in talks for turn in talk["turns"]]
    return [(name, part) for name, text in turns for part in divide(text, CHUNK_CHARACTERS)]


def longmemeval(path, folder, environment, with_chroma):
    """Whether all of a question's evidence conversations are among the eight excerpts in the prompt."""
    data = json.loads(path.read_text())
    talks = data["conversations"]
    with home_with(folder / "longmemeval", records_of(talks), environment) as agent:
        workspace = agent._workspace
        talk_of = {turn["content"].strip(): talk["id"] for talk in talks for turn in talk["turns"]}
        chunks = with_chroma and PlainChunks("longmemeval", workspace.stored_embedder(), chunks_of(talks))
        *_, recall = prepare(workspace, workspace.settings.chat, Reader.OWNER)
        for number, item in enumerate(data["questions"]):
            workspace.clock = lambda item=item: datetime.fromisoformat(item["date"])
            shown = recall.gather(Query(item["question"]), ["excerpt"]).evidence
            found = {"ours": {talk_of[workspace.memory.excerpts.named(it.id).passage.text] for it in shown}}
            found |= {"Chroma": chunks.best(item["question"], 8)} if chunks else {}
            for name, best in found.items():
                yield name, number % 2 == 0, set(item["evidence"]) <= best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path)
    parser.add_argument("--longmemeval", type=Path)
    parser.add_argument("--no-chroma", dest="chroma", action="store_false")
    parser.add_argument("--keep", type=Path, help="a folder in which the homes are kept for the next time")
    arguments = parser.parse_args()
    with local_ollama.serving() as url, TemporaryDirectory() as scratch:
        small_models.ensure(url, small_models.EMBEDDER)
        environment = {"OLLAMA_BASE_URL": url, "OLLAMA_EMBEDDING_MODEL": small_models.EMBEDDER.name}
        environment["OLLAMA_MODEL"] = small_models.EMBEDDER.name  # No chat call is made.
        for measure in (locomo, longmemeval):
            path = vars(arguments)[measure.__name__]
            figures = defaultdict(list)
            folder = arguments.keep or Path(scratch)
            for name, was_tuned_on, figure in measure(path, folder, environment, arguments.chroma) if path else ():
                figures[name, "all"].append(figure)
                figures[name, "tuning" if was_tuned_on else "held out"].append(figure)
            for (name, part), values in sorted(figures.items()):
                print(f"{measure.__name__}, {name}, {part}: {statistics.mean(values):.3f} ({len(values)} questions)")


if __name__ == "__main__":
    main()
