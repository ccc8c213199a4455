"""`fetch`, against a stand-in for the hub."""

import hashlib
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from deploy.local_images import CHECKOUT
from stillhouse_cli import fetching

PINNED, MAIN = "0123abc", "main"
MODEL = fetching.Model("maker/model", PINNED, {"weights.onnx": hashlib.sha256(b"right").hexdigest()})


@pytest.fixture
def publish(tmp_path, monkeypatch):
    def put(revision, content):
        path = tmp_path / "hub" / MODEL.repository / "resolve" / revision / "weights.onnx"
        path.parent.mkdir(parents=True)
        path.write_bytes(content)

    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "hub")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(fetching, "HUB", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(fetching, "MODELS", dict.fromkeys(fetching.MODELS, MODEL))
        yield put
        server.shutdown()


@pytest.mark.parametrize("published", [{PINNED: b"right", MAIN: b"newer"}, {MAIN: b"right"}])
def test_it_takes_the_pinned_file_or_the_same_from_a_mirror(cli, publish, tmp_path, published):
    for revision, content in published.items():
        publish(revision, content)
    assert cli("fetch").exit_code == 0
    assert (tmp_path / "data/stillhouse/reranker/model.onnx").read_bytes() == b"right"
    assert sorted(path.name for path in (tmp_path / "data/stillhouse").iterdir()) == ["checker", "finder", "reranker"]
    assert cli("fetch", "--multilingual").exit_code == 0
    assert (tmp_path / "data/stillhouse/multilingual-checker/model.onnx").exists()


@pytest.mark.parametrize(("published", "said"), [({PINNED: b"other"}, "is not the file"), ({}, "Check the connection")])
def test_another_file_or_none_is_refused(cli, publish, tmp_path, published, said):
    for revision, content in published.items():
        publish(revision, content)
    result = cli("fetch")
    assert (result.exit_code, said in result.stderr) == (1, True)
    assert list((tmp_path / "data/stillhouse/reranker").iterdir()) == []


def test_the_images_build_stops_if_a_download_fails_so_that_docker_does_not_cache_it(tmp_path, dead_url):
    [step] = [
        line for line in (CHECKOUT / "deploy/Dockerfile").read_text().splitlines() if "python3 /opt/fetch" in line
    ]
    (tmp_path / "fetching.py").write_text(Path(fetching.__file__).read_text().replace(fetching.HUB, dead_url))
    script = step.removeprefix("RUN ").replace("python3", sys.executable).replace("/opt", str(tmp_path))
    built = subprocess.run(["sh", "-c", script], env={}, capture_output=True, text=True)
    assert (built.returncode, "MORE_MODELS=none" in built.stderr) == (1, True)
    assert subprocess.run(["sh", "-c", script], env={"MORE_MODELS": "none"}).returncode == 0
