"""Where `fetch` puts the small models that run in this process, for all of this user's homes."""

import os
from pathlib import Path

from stillhouse.store.files import expanded

RERANKER = "reranker"
CHECKER = "checker"
FINDER = "finder"
MULTILINGUAL_CHECKER = "multilingual-checker"


def fetched_models() -> Path:
    return expanded(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "stillhouse"
