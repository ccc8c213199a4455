"""JSON documents, which are streamed."""

import json
import tracemalloc

import pytest

from stillhouse.importing import json_files
from stillhouse.importing.files import on_disk
from stillhouse.importing.json_files import first_lines
from stillhouse.importing.lines import MAX_RECORD_CHARACTERS, Unreadable, Value


@pytest.fixture
def read(tmp_path):
    def values(content, *, is_document=True):
        (tmp_path / "a.json").write_bytes(content.encode() if isinstance(content, str) else content)
        return list(json_files.read_values(on_disk(tmp_path / "a.json"), is_document=is_document))

    return values


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_each_value_has_its_first_line(read, encoding):
    text = '\r\n[\r\n {"text":\r\n  "The café"},\r\n\r\n "two", [3],\r\n]\r\n'
    assert read(text.encode(encoding)) == [Value(3, {"text": "The café"}), Value(6, "two"), Value(6, [3])]


def test_values_need_no_array(read):
    assert read('{\n"a": 1\n}\n{\n"a": 2.5\n}') == [Value(1, {"a": 1}), Value(4, {"a": 2.5})]


@pytest.mark.parametrize("chunk", [1, 7, 1000])
def test_what_programs_write_is_read_wherever_a_chunk_ends(read, monkeypatch, chunk):
    monkeypatch.setattr(json_files, "CHUNK_CHARACTERS", chunk)
    record = {"cut": "a\ud83d\n, \ude00", "whole": '🙂 \\ud83d "n": NaN', "n": float("nan"), "id": 2**64}
    expected = record | {"cut": "a\ufffd\n, \ufffd", "n": None, "id": str(2**64)}
    assert read(json.dumps([record] * 2)) == [Value(1, expected)] * 2


@pytest.mark.parametrize(
    ("content", "line", "said"),
    [
        ('[1,\n{"SECRET" 2}]', 2, "colon"),
        ("[1,\n2", 2, "premature EOF"),
        ('[1]\n{"item": 2}', 2, "follows the array"),
        ("[1,\n" + "[" * 100_000, 2, "nested over 100"),
        (f'[1,\n"{"x" * MAX_RECORD_CHARACTERS}"]', 2, "split it"),
        (f"[{'9' * 5000}]", 1, "overflow"),
    ],
    ids=range(6),
)
def test_a_broken_document_is_refused_with_its_line(read, content, line, said):
    [problem] = read(content)
    assert problem.line == line
    assert said in problem.reason
    assert "SECRET" not in problem.reason


def test_a_damaged_byte_spoils_one_value(read):
    first, damaged, last = read('["Zoë at the café",\n"'.encode() + b'\xff", 3]')
    assert [first, last] == [Value(1, "Zoë at the café"), Value(2, 3)]
    assert damaged.line == 2
    assert "encoding" in damaged.reason


def test_lines_that_begin_like_a_document_cost_only_themselves(read):
    first, broken, last = read('[1]\n{"a":\n{"a": 2}', is_document=False)
    assert [first, last] == [Value(1, [1]), Value(3, {"a": 2})]
    assert isinstance(broken, Unreadable)


def test_millions_of_brackets_on_one_line_are_refused_before_they_are_all_parsed(tmp_path):
    (tmp_path / "deep.json").write_text("[" * 3_000_000)
    tracemalloc.start()
    refusal = first_lines(on_disk(tmp_path / "deep.json"), is_array=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ("nested over 100 deep" in str(refusal), peak < 60_000_000) == (True, True)
