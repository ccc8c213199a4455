"""Vectors: little-endian float32, as bytes in SQLite and as base64 in JSON."""

import base64
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]
Matrix = NDArray[np.float32]


def pack(vector: Vector | Sequence[float]) -> bytes:
    return np.asarray(vector, dtype="<f4").tobytes()


def unpack(packed: bytes) -> Vector:
    return np.frombuffer(packed, dtype="<f4")


def encode(vector: Vector | Sequence[float]) -> str:
    return base64.b64encode(pack(vector)).decode()


def decode(encoded: str) -> Vector:
    return unpack(base64.b64decode(encoded))


def unit(vector: Vector) -> Vector:
    precise = vector.astype(np.float64)  # So that the result does not depend on how this processor sums.
    return (precise / np.linalg.norm(precise)).astype(np.float32)
