"""The parser is fed a little at a time, whatever the file's lines are like."""

import tracemalloc

from stillhouse.importing.files import on_disk
from stillhouse.importing.json_files import first_lines


def test_millions_of_brackets_on_one_line_are_refused_before_they_are_all_parsed(tmp_path):
    (tmp_path / "deep.json").write_text("[" * 3_000_000)
    tracemalloc.start()
    refusal = first_lines(on_disk(tmp_path / "deep.json"), is_array=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ("nested over 100 deep" in str(refusal), peak < 60_000_000) == (True, True)
