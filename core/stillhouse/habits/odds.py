"""How likely a difference is to be chance."""

from collections.abc import Mapping, Sequence
from math import comb
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

SHUFFLES = 2000
FEWEST_ON_A_SIDE = 4

Floats = NDArray[np.float64]
Item = TypeVar("Item")


def shuffled(has: Sequence[Sequence[bool]], scores: Sequence[float]) -> tuple[Floats, Floats, Floats]:
    """For each trait, a row of `has`: how far its texts outrank the rest, in standard errors, and two chances.

    The first is how often shuffled scores favour that trait as much. The second is how often they favour any trait as
    much, which allows for having tried many.
    """
    values = np.array(scores, float)
    ranks = (values[:, None] > values).sum(axis=1) + (values[:, None] == values).sum(axis=1) / 2
    traits = np.array(has, float).reshape(len(has), len(scores))
    sides = np.minimum(traits.sum(axis=1), len(scores) - traits.sum(axis=1))
    if not (len(has) and len(scores) and ranks.std()):
        return np.zeros(len(has)), np.ones(len(has)), np.ones(len(has))
    traits = _standardised(traits) * (sides >= FEWEST_ON_A_SIDE)[:, None] / len(scores) ** 0.5
    ranks = _standardised(ranks[None, :])[0]
    found = traits @ ranks
    by_chance = traits @ np.random.default_rng(0).permuted(np.tile(ranks, (SHUFFLES, 1)), axis=1).T
    bar = found[:, None] - 1e-9
    alone, among_all = (((it >= bar).sum(axis=1) + 1) / (SHUFFLES + 1) for it in (by_chance, by_chance.max(axis=0)))
    return found, alone, among_all


def at_least(count: int, chances: Sequence[float]) -> float:
    """The chance that so many of these independent things happen."""
    spread = np.ones(1)
    for chance in chances:
        spread = np.convolve(spread, [1 - chance, chance])
    return float(spread[count:].sum())


def discoveries(chances: Mapping[Item, float], false_share: float) -> list[Item]:
    """The least likely first, as long as only that share of them is expected to be chance (Benjamini and Hochberg)."""
    ranked = sorted(chances, key=lambda item: chances[item])
    passing = [rank for rank, item in enumerate(ranked, 1) if chances[item] <= false_share * rank / len(ranked)]
    return ranked[: max(passing, default=0)]


def chance_of_split(good: Sequence[bool], bad: Sequence[bool]) -> float:
    """That so many of the good have a trait, if it had nothing to do with being good. This is Fisher's exact test."""
    having = sum(good) + sum(bad)
    ways = sum(comb(len(good), n) * comb(len(bad), having - n) for n in range(sum(good), having + 1))
    return ways / comb(len(good) + len(bad), having)


def _standardised(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=1, keepdims=True)
    scaled: Floats = centred / np.maximum(centred.std(axis=1, keepdims=True), 1e-9)
    return scaled
