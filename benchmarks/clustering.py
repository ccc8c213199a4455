"""The time that `insight` takes to find themes, on random vectors drawn around planted centres."""

import argparse
import statistics
import time

import numpy as np

from stillhouse.growth.clustering import themes
from stillhouse.store.settings import InsightSettings

DIMENSIONS = 768
REPEATS = 5


def planted(count, centres):
    rng = np.random.default_rng(0)
    labels = rng.integers(centres, size=count)
    matrix = rng.standard_normal((centres, DIMENSIONS))[labels] + rng.standard_normal((count, DIMENSIONS)) * 0.8
    return (matrix / np.linalg.norm(matrix, axis=1, keepdims=True)).astype(np.float32), labels


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patterns", type=int, default=10_000)
    count = parser.parse_args().patterns
    for centres in (200, 1):
        (matrix, labels), seconds = planted(count, centres), []
        for _ in range(REPEATS):
            started = time.perf_counter()
            found = themes(matrix, InsightSettings().likeness, 3)
            seconds.append(time.perf_counter() - started)
        pure = sum(len(set(labels[rows])) == 1 for rows in found)
        print(f"{centres} centre(s): {statistics.median(seconds):.2f} s, {len(found)} themes, {pure} pure")


if __name__ == "__main__":
    main()
