"""Search works whatever is wrong with the reranker, and `doctor` says what. tests/stack has the real one."""

import sys

import pytest

from stillhouse.backends.reranker import MODEL_FILE, TOKENIZER_FILE


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("STILLHOUSE_RERANKER", str(tmp_path))
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    for name in (MODEL_FILE, TOKENIZER_FILE):
        (tmp_path / name).write_text("Not found")
    return tmp_path


@pytest.fixture
def search_and_doctor(tell, cli):
    def run():
        tell({"fruit.md": "The quince is ripe."})
        assert cli("search", "quince", "--excerpts", "--json").json[0]["text"] == "The quince is ripe."
        return " ".join(cli("doctor").stdout.split())

    return run


def test_none_was_fetched(search_and_doctor):
    assert "`stillhouse fetch` gets both" in search_and_doctor()


def test_a_file_is_missing(folder, search_and_doctor):
    (folder / MODEL_FILE).unlink()
    assert "`stillhouse fetch` gets both" in search_and_doctor()


def test_a_file_is_damaged(folder, search_and_doctor):
    assert "holds no usable cross-encoder" in search_and_doctor()


def test_the_runtime_is_not_installed(folder, search_and_doctor, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "needs onnxruntime" in search_and_doctor()


def test_the_runtimes_telemetry_is_off_before_it_loads(folder, search_and_doctor, monkeypatch):
    stand_in = (
        f"import os, pathlib\npathlib.Path({str(folder / 'seen')!r}).write_text(os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    (folder / "onnxruntime.py").write_text(f"{stand_in}\nraise ImportError")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.delitem(sys.modules, "onnxruntime", raising=False)
    search_and_doctor()
    assert (folder / "seen").read_text() == "1"
