"""Each way of installing gives a command that works from outside the checkout."""

import json
import os
import subprocess
import sys

import httpx
import pytest

from deploy.local_images import CHECKOUT
from deploy.local_ollama import free_port
from stand_ins.api_server import until
from stand_ins.samples import teachings, write_lines

pytestmark = pytest.mark.stack


@pytest.mark.parametrize("way", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_it_learns_and_serves_its_console(way, tmp_path, ollama_stand_in, home, dead_url):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True).stdout

    source = f"git+file://{CHECKOUT}"
    if way == "wheel":
        build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
        subprocess.run(build, cwd=CHECKOUT, check=True)
        source = next(tmp_path.glob("*.whl"))
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    run(sys.executable, "-m", "pip", "--python", "venv/bin/python", "install", "--quiet", "--no-compile", source)
    command = tmp_path / "venv/bin/stillhouse"
    run(command, "init", "--template", "stoic")
    run(command, "samples")
    assert json.loads(run(command, "import", "bakery/notes", "--as-owner", "--dry-run", "--json"))["files"] == 3
    run(command, "import", write_lines(tmp_path / "episodes.jsonl", teachings(2)))
    assert json.loads(run(command, "distill", "--json"))["patterns_added"] == 2
    assert "chisels" in run(command, "search", "chisels")

    for arguments, extra in ((["mcp"], "mcp"), (["worker"], "workers"), (["search", "chisels"], "qdrant")):
        wanting = os.environ | {"QDRANT_URL": dead_url}
        refusal = subprocess.run([command, *arguments], env=wanting, capture_output=True, text=True).stderr
        assert f"stillhouse[{extra}]" in refusal

    typed = {"_STILLHOUSE_COMPLETE": "complete_bash", "COMP_WORDS": "stillhouse dist", "COMP_CWORD": "1"}
    offered = subprocess.run([command], env=os.environ | typed, capture_output=True, text=True).stdout
    assert sorted(offered.split()) == ["distill", "distill-identity"]

    with subprocess.Popen([command, "serve", "--port", str(port := free_port())], cwd=tmp_path) as server:
        try:
            until((home / "state/server").exists)
            for path in ("sign-in", "static/console.css"):
                httpx.get(f"http://127.0.0.1:{port}/{path}", trust_env=False, timeout=60).raise_for_status()
        finally:
            server.terminate()
