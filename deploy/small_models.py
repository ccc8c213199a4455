"""Small models from Hugging Face. The 360M proves the plumbing, and quality is measured on the reference model."""

import hashlib
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from deploy import gguf_file, local_ollama
from deploy.conda_forge import STACK, SetupFailed, say

CHATML = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
# The empty block is how SmolLM3 is told that it has finished thinking.
SMOLLM3_CHATML = (
    "<|im_start|>system\n## Metadata\n\nReasoning Mode: /no_think\n\n"
    "## Custom Instructions\n\n{{ .System }}<|im_end|>\n"
    '{{ range .Messages }}{{ if ne .Role "system" }}'
    "<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}{{ end }}"
    "<|im_start|>assistant\n<think>\n\n</think>\n"
)
COMMON_FILES = (
    "config.json",
    "model.safetensors",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
)


@dataclass(frozen=True)
class SmallModel:
    name: str
    repository: str
    files: tuple[str, ...]
    create_options: dict[str, object] = field(default_factory=dict)
    convert: Callable[[Path], Path] | None = None
    """For a model that Ollama cannot convert itself."""


CHAT = SmallModel(
    "stillhouse-smollm2:360m",
    "HuggingFaceTB/SmolLM2-360M-Instruct",
    COMMON_FILES,
    {"quantize": "q8_0", "template": CHATML, "parameters": {"stop": ["<|im_end|>"]}},
)
REFERENCE = SmallModel(
    "stillhouse-smollm3:3b",
    "HuggingFaceTB/SmolLM3-3B",
    ("config.json", "tokenizer.json", "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"),
    {"template": SMOLLM3_CHATML, "parameters": {"stop": ["<|im_end|>"]}},
    gguf_file.convert,
)
EMBEDDER = SmallModel(
    "stillhouse-all-minilm:l6-v2",
    "sentence-transformers/all-MiniLM-L6-v2",
    (*COMMON_FILES, "modules.json", "sentence_bert_config.json", "1_Pooling/config.json"),
)
E5 = SmallModel("stillhouse-e5-small:v2", "intfloat/e5-small-v2", EMBEDDER.files)


def ensure(url: str, *models: SmallModel) -> None:
    """Give the Ollama at `url` those of the models that it lacks."""
    with httpx.Client(base_url=url, timeout=1800, trust_env=False) as ollama:
        for model in models:
            if ollama.post("/api/show", json={"model": model.name}).is_success:
                continue
            say(f"Fetching {model.repository} from Hugging Face ...")
            try:
                files = _copy_to_ollama(ollama, model)
                # `ollama create` cannot take a file in a subfolder; the API can.
                body = {"model": model.name, "files": files, "stream": False, **model.create_options}
                ollama.post("/api/create", json=body).raise_for_status()
            except httpx.HTTPError as error:
                raise SetupFailed(f"Could not fetch {model.repository} ({error}). Check the connection.") from error


def tokenizer_file(model: SmallModel) -> Path:
    path = STACK / "tokenizers" / f"{model.name.replace(':', '-')}.json"
    if not path.exists():
        _download(model, "tokenizer.json", path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    return path


def _copy_to_ollama(ollama: httpx.Client, model: SmallModel) -> dict[str, str]:
    """Return the digest of each file, by its name."""
    STACK.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=STACK) as scratch:
        folder = Path(scratch)
        for file in model.files:
            _download(model, file, folder / file)
        files = model.files
        if model.convert:
            say("Converting it, which takes a minute or two ...")
            files = (model.convert(folder).name,)
        return {file: _upload(ollama, folder / file) for file in files}


def _download(model: SmallModel, file: str, path: Path) -> None:
    source = f"https://huggingface.co/{model.repository}/resolve/main/{file}"
    path.parent.mkdir(parents=True, exist_ok=True)
    with httpx.stream("GET", source, follow_redirects=True, timeout=300) as download, path.open("wb") as copy:
        download.raise_for_status()
        copy.writelines(download.iter_bytes())


def _upload(ollama: httpx.Client, path: Path) -> str:
    with path.open("rb") as file:
        digest = "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()
        file.seek(0)
        ollama.post(f"/api/blobs/{digest}", content=file).raise_for_status()
    return digest


def main() -> None:
    """`make reference-model`: put it, with the embedder, into the checkout's own Ollama."""
    local_ollama.exit_on_signals()
    try:
        with local_ollama.serving() as url:
            ensure(url, REFERENCE, EMBEDDER)
    except SetupFailed as failure:
        sys.exit(str(failure))
    say("Start it with `make ollama`. Then, in the shell that runs stillhouse:")
    say(f"  export OLLAMA_MODEL={REFERENCE.name} OLLAMA_EMBEDDING_MODEL={EMBEDDER.name}")


if __name__ == "__main__":
    main()
