"""A home's views: their seeds, calibrated for its embedder, and how the patterns fall under them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from stillhouse.errors import BadInput
from stillhouse.llm import vectors
from stillhouse.llm.embedding import Embedder
from stillhouse.memory.index_feed import IndexFeed
from stillhouse.memory.memory import Memory
from stillhouse.persona.files import read_files
from stillhouse.search.seeds import Seed, View, calibrate, parse_seed
from stillhouse.store.files import read_editable
from stillhouse.store.home import Home
from stillhouse.store.packaged import PACKAGED, copies, unrelated_sentences
from stillhouse.store.records import Record, digest
from stillhouse.workspace import Workspace


class ViewReport(Record):
    name: str
    threshold: float
    passed: int
    patterns: int
    pass_rate: float
    spread: dict[str, float]
    """The lowest score, the 10th, 50th and 90th percentiles, and the highest."""


def read_seeds(home: Home) -> list[Seed]:
    texts = {c.path: c.text for c in copies(home, only="views/")}
    texts |= {path: read_editable(path) for path in (home.root / "views").glob("[!.]*.md") if path not in texts}
    constitution = "\n\n".join(
        text for name, text in read_files(home.root).texts.items() if name.startswith("constitution/")
    )
    return [parse_seed(path, text, constitution) for path, text in sorted(texts.items())]


def view_names(home: Home) -> list[str]:
    """Without reading them, so that one which is broken can still be listed and mended."""
    return sorted({path.stem for folder in (PACKAGED, home.root) for path in folder.glob("views/[!.]*.md")})


def calibrated(workspace: Workspace, wanted: Sequence[Seed], embedder: Embedder) -> list[View]:
    """Cached under the seed's content and the embedder, so an edit takes effect at once."""
    database = workspace.database
    references = _references()
    keys = {seed.name: digest([seed, embedder.space, references]) for seed in wanted}
    cached = {row["key"]: View.model_validate_json(row["record"]) for row in database.rows("SELECT * FROM view_cache")}
    stale = [seed for seed in wanted if keys[seed.name] not in cached]
    if stale:
        embedded = list(zip(references, embedder.documents([text for _, text in references]), strict=True))
        for seed in stale:
            other_topics = [vector for (topic, _), vector in embedded if topic != seed.name and vector is not None]
            cached[keys[seed.name]] = calibrate(seed, other_topics, embedder)
        rows = [(seed.name, keys[seed.name], cached[keys[seed.name]].model_dump_json()) for seed in stale]
        sql = "INSERT OR REPLACE INTO view_cache VALUES (?, ?, ?)"
        workspace.write_if_free("views", lambda: database.execute_many(sql, rows))
    return [cached[keys[seed.name]] for seed in wanted]


def seed_named(home: Home, name: str) -> Seed:
    by_name = {seed.name.lower(): seed for seed in read_seeds(home)}
    if name.lower() not in by_name:
        raise BadInput(f"There is no view named {name}. Choose from: {', '.join(by_name)}.")
    return by_name[name.lower()]


def scores_under(memory: Memory, view: View, among: set[int] | None = None) -> dict[int, float]:
    everything = IndexFeed(memory.database).last_item() or 1
    cosines = memory.index.nearest(vectors.decode(view.centroid), everything, among)
    return {number: view.score(cosine) for number, cosine in cosines.items()}


def in_view(memory: Memory, view: View, among: set[int] | None = None) -> list[int]:
    """The patterns that pass it, best first."""
    return [number for number, score in scores_under(memory, view, among).items() if score >= view.strictness]


def view_reports(workspace: Workspace) -> list[ViewReport]:
    wanted = read_seeds(workspace.home)
    embedder = workspace.stored_embedder()
    if embedder is None:
        return [_report(seed.name, seed.strictness, []) for seed in wanted]
    views = calibrated(workspace, wanted, embedder)
    return [_report(view.name, view.strictness, list(scores_under(workspace.memory, view).values())) for view in views]


def _report(name: str, threshold: float, scores: list[float]) -> ViewReport:
    passed = sum(score >= threshold for score in scores)
    points = {"min": 0, "p10": 10, "median": 50, "p90": 90, "max": 100}
    return ViewReport(
        name=name,
        threshold=threshold,
        passed=passed,
        patterns=len(scores),
        pass_rate=round(passed / max(len(scores), 1), 4),
        spread=dict(zip(points, np.percentile(scores, [*points.values()]).round(2).tolist(), strict=True))
        if scores
        else {},
    )


def _references() -> list[tuple[str, str]]:
    """Sentences with a known topic. They are the packaged ones, so that editing one view moves no other."""
    paths: list[Path] = sorted((PACKAGED / "views").glob("*.md"))
    examples = [(path.stem, part) for path in paths for part in parse_seed(path, read_editable(path)).parts]
    return examples + [("", sentence) for sentence in unrelated_sentences()]
