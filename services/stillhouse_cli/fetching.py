"""The only download that there is. Only `fetch` and the image's build run it, the latter as a script by itself."""

import hashlib
import sys
from pathlib import Path

import httpx

HUB = "https://huggingface.co"
REPOSITORY = "cross-encoder/ms-marco-MiniLM-L6-v2"
REVISIONS = ("233902d25c440f23af6f7d6e94d2946bac0bee0a", "main")
"""A mirror may hold the main branch alone. The hashes are the same for both."""
FILES = {
    "model.onnx": (
        "onnx/model_quint8_avx2.onnx",
        "c80a8b34256ea453093d612e3ac48d3d965a0c0a48c7906709af8b8e28461bf9",
    ),
    "tokenizer.json": ("tokenizer.json", "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66"),
}


class NotFetched(Exception):
    """The message says why."""


def fetch_reranker(folder: Path) -> Path:
    """A file that is there already, and whole, is kept."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, (source, digest) in FILES.items():
        path = folder / name
        if path.exists() and _digest(path.read_bytes()) == digest:
            continue
        content = _download(source)
        if _digest(content) != digest:
            raise NotFetched(f"{source} of {REPOSITORY} is not the file that this release knows. Update Stillhouse.")
        partial = path.with_suffix(".part")
        partial.write_bytes(content)
        partial.replace(path)
    return folder


def _download(source: str) -> bytes:
    try:
        for revision in REVISIONS:
            reply = httpx.get(f"{HUB}/{REPOSITORY}/resolve/{revision}/{source}", follow_redirects=True, timeout=60)
            if reply.status_code != httpx.codes.NOT_FOUND:
                break
        return reply.raise_for_status().content
    except httpx.HTTPError as error:
        raise NotFetched(f"Could not fetch {REPOSITORY} ({error}). Check the connection.") from error


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


if __name__ == "__main__":
    try:
        fetch_reranker(Path(sys.argv[1]))
    except NotFetched as failure:
        sys.exit(f"{failure} Search works without it.")
