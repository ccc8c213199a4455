"""How soon imported notes are found, and recall among many excerpts. The text is real; the vectors are random."""

import argparse
import json
import random
import resource
import sys
import tempfile
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

from benchmarks.search_speed import DIMENSIONS, alone, give_vectors, median_ms, unit_vectors
from deploy import local_ollama, small_models
from stand_ins.samples import write_lines
from stillhouse import Agent
from stillhouse.importing import ImportReport, Input, Speaker, Terms, import_inputs
from stillhouse.importing.files import on_disk
from stillhouse.llm.embedding import Space
from stillhouse.memory import Reader
from stillhouse.recall import EVERY_KIND, Query, Recall

NOTES, QUERIES = 5000, 100
SPACE = {"model": "random", "digest": "", "document_prefix": "", "query_prefix": "", "chunk_characters": 1}


@dataclass
class RandomEmbedder:
    """A stand-in."""

    space: Space

    def embed(self, texts, prefix):
        return [unit_vectors(1, zlib.crc32(text.encode()))[0] for text in texts]


def opened(folder):
    return Agent.open(Agent.init(folder / "home", environment={}), environment={})


def notes(folder, posts):
    (folder / "notes").mkdir()
    for number in range(NOTES):
        (folder / f"notes/{number}.md").write_text("# {title}\n\n{content}".format(**posts[number % len(posts)]))
    with opened(folder) as agent:
        started = time.perf_counter()
        report = agent.import_paths(folder / "notes", as_owner=True)
        assert agent.excerpts(posts[0]["title"])
        print(f"{NOTES:,} notes, {report.unembedded:,} excerpts: by keyword in {time.perf_counter() - started:.1f} s")


def by_meaning(folder):
    """With the real all-MiniLM-L6-v2, beside the time that the same run spent waiting for it."""
    with local_ollama.serving() as url:
        small_models.ensure(url, small_models.EMBEDDER)
        environment = {"OLLAMA_BASE_URL": url, "OLLAMA_EMBEDDING_MODEL": small_models.EMBEDDER.name}
        with Agent.open(folder / "home", environment=environment) as agent:
            server = agent._workspace.server
            embed = server.embed
            waits = []

            def timed(request):
                began = time.perf_counter()
                reply = embed(request)
                waits.append(time.perf_counter() - began)
                return reply

            server.embed = timed
            started = time.perf_counter()
            agent.reindex()
            seconds = time.perf_counter() - started
    print(f"By meaning in {seconds:.0f} s more, {seconds / sum(waits):.2f} times the embedder's own time")


def build(folder, posts, size):
    rng = random.Random(0)
    lines = [line[:240] for post in posts for line in post["content"].splitlines() if len(line) > 80]
    records = ({"text": " ".join(rng.sample(lines, 2))} for _ in range(size))
    with opened(folder) as agent:
        workspace = agent._workspace  # Below the public interface, so that no embedder is needed.
        files = [Input.of(on_disk(write_lines(folder / "records.jsonl", records)))]
        import_inputs(workspace, files, Terms(Speaker(is_owner=True)), ImportReport())
        table = workspace.memory.vectors
        table.activate(table.draft(Space(**SPACE, dimensions=DIMENSIONS, baseline=0)))
        give_vectors(workspace.memory)


def search(folder, questions, size):
    asked = list(zip(questions, unit_vectors(len(questions), 10**9), strict=True))
    with opened(folder) as agent:
        workspace = agent._workspace
        workspace.reranker()  # Without it the figure would flatter.
        embedder = RandomEmbedder(workspace.memory.vectors.active().space)

        def recalled(question, _):
            return Recall(workspace, embedder, Reader.OWNER).gather(Query(question), EVERY_KIND, room=20_000)

        first = median_ms(recalled, asked[:1])
        ours = median_ms(recalled, asked)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    matrix = unit_vectors(size, 0)
    bare = median_ms(lambda _, vector: (matrix @ vector).argpartition(-50), asked)
    print(f"{size:,} excerpts: {ours:.1f} ms; a bare scan {bare:.1f} ms; the first {first:.0f} ms; peak {peak:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", type=Path)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--embed", action="store_true", help="also embed the notes, on a private Ollama")
    arguments = parser.parse_args()
    posts = [post for post in map(json.loads, arguments.posts.read_text().splitlines()) if post["content"]]
    questions = [post["title"] for post in posts if post["title"].endswith("?")][:QUERIES]
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        notes(Path(first), posts)
        if arguments.embed:
            by_meaning(Path(first))
        alone(build, Path(second), posts, arguments.size)
        alone(search, Path(second), questions, arguments.size)


if __name__ == "__main__":
    main()
