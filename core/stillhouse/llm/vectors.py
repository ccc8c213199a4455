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


def pack_small(vector: Vector) -> bytes:
    """A byte for each dimension. It moves a cosine by about a thousandth."""
    return bytes(np.round(vector / np.abs(vector).max() * 127).astype(np.int8))


def unpack_rows(packed: Sequence[bytes]) -> Matrix:
    return np.array(list(map(unpack, packed)), np.float32)


def unpack_small_rows(packed: Sequence[bytes]) -> Matrix:
    matrix = np.frombuffer(b"".join(packed), np.int8).reshape(len(packed), -1 if packed else 0).astype(np.float32)
    matrix /= np.linalg.norm(matrix, axis=-1, keepdims=True)
    return matrix


def encode(vector: Vector | Sequence[float]) -> str:
    return base64.b64encode(pack(vector)).decode()


def decode(encoded: str) -> Vector:
    return unpack(base64.b64decode(encoded))


def unit(vector: Vector) -> Vector:
    precise = vector.astype(np.float64)  # So that the result does not depend on how this processor sums.
    return (precise / np.linalg.norm(precise)).astype(np.float32)
