"""Small models from Hugging Face, converted by Ollama. They prove the plumbing, not the quality of a 9B model."""

import hashlib
import tempfile
from dataclasses import dataclass, field

import httpx

from deploy.conda_forge import STACK, SetupFailed, say

CHATML = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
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


CHAT = SmallModel(
    "stillhouse-smollm2:360m",
    "HuggingFaceTB/SmolLM2-360M-Instruct",
    COMMON_FILES,
    {"quantize": "q8_0", "template": CHATML, "parameters": {"stop": ["<|im_end|>"]}},
)
LARGER_CHAT = SmallModel(
    "stillhouse-smollm2:1.7b",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    COMMON_FILES,
    CHAT.create_options | {"quantize": "q4_K_M"},
)
EMBEDDER = SmallModel(
    "stillhouse-all-minilm:l6-v2",
    "sentence-transformers/all-MiniLM-L6-v2",
    (*COMMON_FILES, "modules.json", "sentence_bert_config.json", "1_Pooling/config.json"),
)


def ensure(url: str, *models: SmallModel) -> None:
    """Give the Ollama at `url` those of the models that it lacks."""
    with httpx.Client(base_url=url, timeout=1800, trust_env=False) as ollama:
        for model in models:
            if ollama.post("/api/show", json={"model": model.name}).is_success:
                continue
            say(f"Fetching {model.repository} from Hugging Face ...")
            try:
                files = {file: _copy_to_ollama(ollama, model.repository, file) for file in model.files}
                # `ollama create` cannot take a file in a subfolder; the API can.
                body = {"model": model.name, "files": files, "stream": False, **model.create_options}
                ollama.post("/api/create", json=body).raise_for_status()
            except httpx.HTTPError as error:
                raise SetupFailed(f"Could not fetch {model.repository} ({error}). Check the connection.") from error


def _copy_to_ollama(ollama: httpx.Client, repository: str, file: str) -> str:
    source = f"https://huggingface.co/{repository}/resolve/main/{file}"
    STACK.mkdir(exist_ok=True)
    with tempfile.TemporaryFile(dir=STACK) as copy:
        with httpx.stream("GET", source, follow_redirects=True, timeout=300) as download:
            download.raise_for_status()
            copy.writelines(download.iter_bytes())
        copy.seek(0)
        digest = "sha256:" + hashlib.file_digest(copy, "sha256").hexdigest()
        copy.seek(0)
        ollama.post(f"/api/blobs/{digest}", content=copy).raise_for_status()
    return digest
