"""Views: a Markdown seed names a topic, and a text belongs to it if it is near enough. Membership is never stored."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from stillhouse.errors import BadInput, ModelUnavailable, first_problem
from stillhouse.llm import vectors
from stillhouse.llm.embedding import Embedder
from stillhouse.llm.vectors import Vector
from stillhouse.store.records import Record
from stillhouse.store.settings import Table
from stillhouse.text.front_matter import split_front_matter

NOISE = "noise"
LEAST_SPREAD = 0.01

_PART_BREAK = re.compile(r"\n\s*\n|^\s*(?:[-*+•]|\d+[.)])\s+|^#+ .*$", re.MULTILINE)


class _Options(Table):
    strictness: float = Field(1.5, ge=0, le=20)
    draws_on: Literal["constitution"] | None = None


class Seed(Record):
    name: str
    strictness: float
    parts: tuple[str, ...]
    """Each paragraph and each example. All weigh the same."""


class View(Record):
    """A seed as one embedder sees it."""

    name: str
    strictness: float
    centroid: str
    mean: float
    spread: float
    """Of the cosines between the centroid and sentences on other topics."""

    def score(self, cosine: float) -> float:
        """How many standard deviations nearer the seed a text is than sentences on other topics."""
        return round((cosine - self.mean) / self.spread, 3)

    def cosine_with(self, vector: Vector) -> float:
        return float(vectors.decode(self.centroid).astype(np.float64) @ vector)


def parse_seed(path: Path, text: str, constitution: str = "") -> Seed:
    try:
        fields, text = split_front_matter(text)
        options = _Options.model_validate(fields)
    except ValueError as error:
        raise BadInput(
            f"{path}, front matter: {first_problem(error)}. It may set `strictness` and `draws_on`."
        ) from error
    if options.draws_on:
        text += "\n\n" + constitution
    parts = tuple(" ".join(part.split()) for part in _PART_BREAK.split(text) if part.strip())
    if not parts:
        raise BadInput(f"{path} is empty. Describe the view, or list examples of what belongs in it.")
    return Seed(name=path.stem, strictness=options.strictness, parts=parts)


def calibrate(seed: Seed, other_topics: Sequence[Vector], embedder: Embedder) -> View:
    found = [vector for vector in embedder.documents(seed.parts) if vector is not None]
    if not found or not other_topics:
        raise ModelUnavailable(f"The embedder refused the seed of the view {seed.name}. Check Ollama's log.")
    centroid = vectors.unit(np.mean(found, axis=0))
    cosines = np.stack(other_topics) @ centroid
    return View(
        name=seed.name,
        strictness=seed.strictness,
        centroid=vectors.encode(centroid),
        mean=round(float(cosines.mean()), 4),
        spread=round(max(float(cosines.std()), LEAST_SPREAD), 4),
    )
