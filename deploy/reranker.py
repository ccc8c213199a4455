"""`make reranker`: fetches the cross-encoder into a folder. The image's build runs it too."""

import hashlib
import sys
from pathlib import Path

import httpx

REPOSITORY = "cross-encoder/ms-marco-MiniLM-L6-v2"
FILES = {
    "model.onnx": (
        "onnx/model_quint8_avx2.onnx",
        "c80a8b34256ea453093d612e3ac48d3d965a0c0a48c7906709af8b8e28461bf9",
    ),
    "tokenizer.json": ("tokenizer.json", "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66"),
}


class NotFetched(Exception):
    """The message says why."""


def fetch(folder: Path) -> Path:
    """A file that is there already, and whole, is kept."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, (source, digest) in FILES.items():
        path = folder / name
        if path.exists() and _digest(path.read_bytes()) == digest:
            continue
        url = f"https://huggingface.co/{REPOSITORY}/resolve/main/{source}"
        try:
            content = httpx.get(url, follow_redirects=True, timeout=60).raise_for_status().content
        except httpx.HTTPError as error:
            raise NotFetched(f"Could not fetch {REPOSITORY} ({error}). Check the connection.") from error
        if _digest(content) != digest:
            raise NotFetched(f"{url} is not the file that this release was tested with. Update Stillhouse.")
        path.write_bytes(content)
    return folder


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


if __name__ == "__main__":
    try:
        print(f"export STILLHOUSE_RERANKER={fetch(Path(sys.argv[1]).resolve())}")
    except NotFetched as failure:
        sys.exit(f"{failure} Search works without it.")
