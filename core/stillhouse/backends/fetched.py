"""Where `fetch` puts the small models that run in this process, for all of this user's homes."""

import os
from pathlib import Path

from stillhouse.store.files import expanded

RERANKER = "reranker"
CHECKER = "checker"
FINDER = "finder"
MULTILINGUAL_CHECKER = "multilingual-checker"


def fetch_command(model: str = CHECKER) -> str:
    """In Compose the models are part of the image."""
    is_more = model == MULTILINGUAL_CHECKER
    if os.environ.get("STILLHOUSE_VARIANT"):
        return f"MORE_MODELS={model * is_more} docker compose up --build"
    return "stillhouse fetch" + " --multilingual" * is_more


def fetched_models() -> Path:
    return expanded(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "stillhouse"
