"""Finds themes among unit vectors. Every member of a theme is near its seed, so themes cannot chain."""

import numpy as np
from numpy.typing import NDArray

from stillhouse.llm.vectors import Matrix

BLOCK_ROWS = 1000
SAMPLE_ROWS = 500
LARGE_CORPUS = 200
NEAR_PERCENTILE = 98

Rows = NDArray[np.intp]


def themes(matrix: Matrix, threshold: float, least: int) -> list[list[int]]:
    """Row numbers, nearest the theme's centre first. A row is in one theme at most."""
    if len(matrix) >= LARGE_CORPUS:  # One agent's patterns are all somewhat alike, and more so the longer it lives.
        threshold = max(threshold, _usual_nearness(matrix))
    neighbours: list[Rows] = []
    density = np.zeros(len(matrix))
    for start in range(0, len(matrix), BLOCK_ROWS):
        for row, cosines in enumerate(matrix[start : start + BLOCK_ROWS] @ matrix.T, start):
            near = np.flatnonzero(cosines >= threshold)
            neighbours.append(near)
            density[row] = (cosines[near] - threshold).sum()
    found = []
    free = np.ones(len(matrix), bool)
    for seed in np.argsort(-density, kind="stable"):
        if not free[seed]:
            continue
        members = neighbours[seed][free[neighbours[seed]]]
        if len(members) >= least:
            free[members] = False
            vectors = matrix[members]
            found.append(members[np.argsort(-(vectors @ vectors.mean(axis=0)), kind="stable")].tolist())
    return found


def _usual_nearness(matrix: Matrix) -> float:
    sample = matrix[:: max(len(matrix) // SAMPLE_ROWS, 1)]
    return float(np.percentile((sample @ sample.T)[np.triu_indices(len(sample), k=1)], NEAR_PERCENTILE))
