"""llama.cpp's server on loopback, on the weights that the private Ollama holds."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from deploy import conda_forge, local_ollama
from deploy.conda_forge import STACK, SetupFailed
from deploy.small_models import SmallModel

START_SECONDS = 120


@contextmanager
def serving(model: SmallModel, *options: str, program: Path | None = None) -> Iterator[str]:
    """Yield the URL of its OpenAI routes. Without a program, conda-forge's is installed."""
    program = program or conda_forge.program("llama.cpp", "* cpu*").with_name("llama-server")
    port = local_ollama.free_port()
    command = [str(program), "-m", str(_weights(model)), "--alias", model.name, "--port", str(port), *options]
    log_path = STACK / "llama-server.log"
    with log_path.open("ab") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not local_ollama.answers(f"http://127.0.0.1:{port}", "/health"):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise SetupFailed(f"llama-server did not start. See {log_path}.")
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def _weights(model: SmallModel) -> Path:
    name, tag = model.name.split(":")
    [manifest] = (STACK / "models/manifests").glob(f"*/*/{name}/{tag}")
    layers = json.loads(manifest.read_text())["layers"]
    [digest] = [layer["digest"] for layer in layers if layer["mediaType"].endswith("model")]
    return STACK / "models/blobs" / str(digest).replace(":", "-")
