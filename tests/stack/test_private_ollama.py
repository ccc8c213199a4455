import subprocess

import httpx
import pytest

from deploy import local_ollama, small_models

pytestmark = pytest.mark.stack


def ollama_processes():
    listing = subprocess.run(["ps", "-A", "-ww", "-o", "pid=,args="], capture_output=True, text=True, check=True).stdout
    return {line for line in listing.splitlines() if str(local_ollama.STACK / "ollama") in line}


def test_neither_the_server_nor_its_runner_outlives_a_failure(real_url):
    before = ollama_processes()
    with pytest.raises(KeyboardInterrupt), local_ollama.serving() as url:
        body = {"model": small_models.EMBEDDER.name, "input": "load the runner"}
        httpx.post(f"{url}/api/embed", json=body, timeout=120, trust_env=False).raise_for_status()
        assert len(ollama_processes() - before) >= 2
        raise KeyboardInterrupt
    assert ollama_processes() <= before
