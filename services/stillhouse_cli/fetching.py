"""The only download that there is. Only `fetch` and the image's build run it, the latter as a script by itself."""

import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import httpx

HUB = "https://huggingface.co"
USUAL = ("reranker", "checker", "finder")


class Model(NamedTuple):
    repository: str
    revision: str
    hashes: dict[str, str]
    """By each file's path in the repository."""


MODELS = {
    "reranker": Model(
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        "233902d25c440f23af6f7d6e94d2946bac0bee0a",
        {
            "onnx/model_quint8_avx2.onnx": "c80a8b34256ea453093d612e3ac48d3d965a0c0a48c7906709af8b8e28461bf9",
            "tokenizer.json": "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
        },
    ),
    "checker": Model(
        "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
        "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
        {
            "config.json": "a6c616d6dabeacf90fd0e776c741d3f0f30a05533ccf0bd3b5b62e94cfaa8d57",
            "tokenizer.json": "05402ffae6dd382a8491b1d29bfc139bec5d332662e86a026f433ce54c25c202",
            "model.safetensors": "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707",
        },
    ),
    "finder": Model(
        "deepset/tinyroberta-squad2",
        "12b287c9df677e28b07f0a023850dba68c997dbf",
        {
            "config.json": "7ce4cd7a367750fda5a31ac623632463a07f853fc65b1079c27ff4e8bb52ad67",
            "tokenizer.json": "33465117406b9007673e8ba283f7f1383d9b5094df947481af60eec94ed7d7bd",
            "model.safetensors": "39955cbf5f636762a2ef642b718c8c6e172d153c94a13de40b37efd00822cd80",
        },
    ),
    "multilingual-checker": Model(
        "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
        "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
        {
            "config.json": "bc7b85f164a17c1b007d87fb99d3676f4a4d2e6511d2288dd3f5334dc0f34e6b",
            "tokenizer.json": "e23095eb61ba944c7be3a5d3e8ec19e37ce7ced0daa03550bde03e83c21b3f8a",
            "model.safetensors": "7c8e29f1115986d032e92b0fbaa0bdef1062a46f658b08705f237c05014a8541",
        },
    ),
}


class NotFetched(Exception):
    """The message says why."""


def fetch_model(name: str, into: Path) -> Path:
    """Into a folder of that name. A file that is there already, and whole, is kept."""
    model = MODELS[name]
    (into / name).mkdir(parents=True, exist_ok=True)
    for source, digest in model.hashes.items():
        path = into / name / ("model.onnx" if source.endswith(".onnx") else source)
        if path.exists() and _digest(path) == digest:
            continue
        partial = path.with_suffix(".part")
        try:
            with partial.open("wb") as file:
                file.writelines(_download(model, source))
            if _digest(partial) != digest:
                raise NotFetched(f"{source} of the {name} is not the file that this release knows. Update Stillhouse.")
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    return into / name


def _download(model: Model, source: str) -> Iterator[bytes]:
    """A mirror may hold the main branch alone. The hash has to be the same."""
    try:
        for revision in (model.revision, "main"):
            address = f"{HUB}/{model.repository}/resolve/{revision}/{source}"
            with httpx.stream("GET", address, follow_redirects=True, timeout=60) as reply:
                if reply.status_code != httpx.codes.NOT_FOUND or revision == "main":
                    yield from reply.raise_for_status().iter_bytes()
                    return
    except httpx.HTTPError as error:
        raise NotFetched(f"Could not fetch {model.repository} ({error}). Check the connection.") from error


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


if __name__ == "__main__":
    try:
        for wanted in (*USUAL, *sys.argv[2:]):
            fetch_model(wanted, Path(sys.argv[1]))
    except NotFetched as failure:
        sys.exit(f"{failure} Start again to go on, or put MORE_MODELS=none in .env to do without checked answers.")
