"""A private Ollama: conda-forge's build, installed into the checkout and run on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from deploy.conda_forge import STACK, SetupFailed, program, say

START_SECONDS = 60
USUAL_PORT = 11434


def answers(url: str, path: str = "/api/version") -> bool:
    try:
        return httpx.get(url + path, timeout=3, trust_env=False).is_success
    except httpx.HTTPError:
        return False


def install() -> Path:
    # On Linux the solver would otherwise choose a CUDA build of several gigabytes.
    return program("ollama", ">=0.24 cpu*" if sys.platform == "linux" else ">=0.24")


@contextmanager
def serving(port: int | None = None) -> Iterator[str]:
    """Run the private Ollama on loopback, by default on a free port, and yield its URL. It stops with the block."""
    ollama = install()
    address = f"127.0.0.1:{port or free_port()}"
    environment = os.environ | {
        "HOME": str(STACK),  # Ollama writes a key pair into the home folder.
        "LLAMA_ARG_CACHE_RAM": "512",  # Or old prompts take up to 8 GiB.
        "OLLAMA_HOST": address,
        "OLLAMA_MODELS": str(STACK / "models"),
        "OLLAMA_NO_CLOUD": "1",
    }
    if sys.platform == "linux":
        environment["OLLAMA_FLASH_ATTENTION"] = "0"  # The CPU build reads long prompts faster without it.
    log_path = STACK / "ollama.log"
    with log_path.open("ab") as log:
        server = subprocess.Popen(
            [ollama, "serve"], env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while not answers(f"http://{address}"):
            if server.poll() is not None or time.monotonic() > deadline:
                raise SetupFailed(f"Ollama did not start. See {log_path}.")
            time.sleep(0.2)
        yield f"http://{address}"
    finally:
        server.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.wait(10)
        with suppress(ProcessLookupError, PermissionError):  # The group also holds Ollama's model runners.
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def main() -> None:
    """`make ollama`: serve on Ollama's usual port until interrupted."""
    if answers(f"http://127.0.0.1:{USUAL_PORT}"):
        sys.exit(f"An Ollama already answers on port {USUAL_PORT}.")
    exit_on_signals()
    try:
        with suppress(KeyboardInterrupt), serving(USUAL_PORT) as url:
            say(f"Ollama is at {url}. Press Ctrl-C to stop it.")
            signal.pause()
    except SetupFailed as failure:
        sys.exit(str(failure))


def exit_on_signals() -> None:
    """Make a kill or a closed terminal leave through the `with` blocks, which stop our Ollama."""
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))


if __name__ == "__main__":
    main()
