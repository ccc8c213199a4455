"""The index's contract on the official Qdrant image. It runs wherever that image has been pulled."""

import re
import subprocess
from contextlib import suppress

import httpx
import pytest

from deploy.local_images import CHECKOUT
from deploy.local_ollama import free_port
from stand_ins.api_server import until
from tests.search.index_contract import IndexContract

pytestmark = [pytest.mark.stack, pytest.mark.slow]

IMAGE = re.search(r"QDRANT_IMAGE:-(.+)}", (CHECKOUT / "compose.yaml").read_text())[1]


@pytest.fixture
def ollama(ollama_stand_in):
    return ollama_stand_in


@pytest.fixture(scope="module")
def environment():
    if subprocess.run(["docker", "image", "inspect", IMAGE], capture_output=True).returncode:
        pytest.skip(f"Run `docker pull {IMAGE}` first.")
    port, settings = (
        free_port(),
        ["--env", "QDRANT__TELEMETRY_DISABLED=true", "--env", "QDRANT__SERVICE__API_KEY=a-test-key"],
    )
    start = ["docker", "run", "--detach", "--rm", "--publish", f"127.0.0.1:{port}:6333", *settings, IMAGE]
    container = subprocess.run(start, check=True, capture_output=True, text=True).stdout.strip()

    def is_ready():
        with suppress(httpx.HTTPError):
            return httpx.get(f"http://127.0.0.1:{port}/readyz", trust_env=False).is_success

    try:
        until(is_ready)
        yield {"QDRANT_URL": f"http://127.0.0.1:{port}", "QDRANT_API_KEY": "a-test-key"}
    finally:
        subprocess.run(["docker", "rm", "--force", container], capture_output=True)


class TestOfficialQdrant(IndexContract):
    pass
