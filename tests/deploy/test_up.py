"""What `make up` chooses. A script stands in for Docker; tests/stack has it on a real engine."""

import os
import shutil
import subprocess

import pytest

from deploy.local_images import CHECKOUT

DOCKER = """#!/bin/sh
has() { case "$MACHINE" in *"$1"*) ;; *) return 1 ;; esac; }
case "$*" in
    info) ! has no-docker ;;
    *--gpus*) has gpu ;;
    *"GET /api/version"*) has ollama && echo '{"version":"0.32.15"}' ;;
    *"POST /api/show"*nomic*) echo "HTTP/1.0 200 OK" ;;
    *"POST /api/pull"*) has offline && echo '{"error":"no such host"}' || echo '{"status":"success"}' ;;
    *config/air-gapped) has marked ;;
    *config/models) echo nomic-embed-text qwen3.5:9b ;;
    *"doctor --speed") echo Timed. ;;
esac
"""


@pytest.fixture
def make_up(tmp_path):
    for name in ("Makefile", "compose.yaml", "deploy/up.sh", "deploy/variant.sh", "deploy/tidy-env.sh"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(CHECKOUT / name, tmp_path / name)
    (tmp_path / "docker").write_text(DOCKER)
    (tmp_path / "docker").chmod(0o755)

    def run(machine, earlier=""):
        (tmp_path / ".env").write_text(f"STILLHOUSE_CHOSEN={earlier}\n")
        environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "MACHINE": machine}
        done = subprocess.run(["make", "up"], cwd=tmp_path, env=environment, capture_output=True, text=True)
        done.chosen = (tmp_path / ".env").read_text().split("STILLHOUSE_CHOSEN=")[1].strip()
        return done

    return run


@pytest.mark.parametrize(
    ("machine", "earlier", "chosen", "said"),
    [
        ("ollama gpu", "", "standard,host-ollama", "this machine's own Ollama"),
        ("gpu", "", "standard,nvidia", "on the GPU"),
        ("", "", "standard", "no GPU, and no Ollama answers"),
        ("", "standard,host-ollama,no-qdrant", "standard,no-qdrant", "on the processor"),
        ("ollama", "air-gapped", "air-gapped", "It stays air-gapped"),
        ("ollama gpu marked", "", "air-gapped,nvidia", "It stays air-gapped"),
        ("ollama", "air-gapped,host-ollama", "air-gapped,host-ollama", "It stays air-gapped"),
        ("ollama", "sealed", "sealed", "It stays sealed"),
    ],
)
def test_it_takes_the_fastest_way_that_keeps_an_air_gap_and_says_why(make_up, machine, earlier, chosen, said):
    done = make_up(machine, earlier)
    assert (done.returncode, done.chosen, said in done.stdout) == (0, chosen, True), done.stdout + done.stderr
    assert done.stdout.endswith("Timed.\n")
    assert ("Downloading qwen3.5:9b" in done.stdout) == (chosen == "standard,host-ollama")
    assert "Downloading nomic" not in done.stdout


@pytest.mark.parametrize(
    ("machine", "advice"), [("no-docker", "Start it"), ("ollama offline", "Run `ollama pull qwen3.5:9b`")]
)
def test_a_failure_names_its_fix(make_up, machine, advice):
    done = make_up(machine)
    assert (bool(done.returncode), advice in done.stderr, "Timed" in done.stdout) == (True, True, False)
