from datetime import date
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.text import cutting, markdown
from stillhouse.text.cutting import MOST_CHARACTERS, markdown_lines
from stillhouse.text.figures import figures
from stillhouse.text.periods import periods_in
from stillhouse.text.sentences import sentences

LINES = st.sampled_from(["# One", "## Two", "", "a | b", "--|--", "```", "word " * 150, "A line.", "x" * 700, " "])


def cut(text):
    return iter(cutting.cut(text, markdown_lines(text)))


@given(st.lists(LINES, max_size=20), st.sampled_from(["\n", "\r\n"]))
def test_stretches_are_in_order_within_the_limit_and_lose_no_prose(lines, ending):
    text = ending.join(lines)
    stretches = list(cut(text))
    edges = [edge for stretch in stretches for edge in (stretch.start, stretch.end)]
    assert edges == sorted(edges)
    assert all(0 < stretch.end - stretch.start <= MOST_CHARACTERS for stretch in stretches)
    kept = "".join(text[stretch.start : stretch.end] for stretch in stretches)
    assert all(kept.count(part) == text.count(part) for part in ("word", "x", "A line."))


def test_a_heading_in_code_is_none_and_one_with_nothing_under_it_is_kept():
    text = "# Call the bank\n# Setup\n```\n# not a heading\n```"
    assert [(text[it.start : it.end], it.headings) for it in cut(text)] == [
        ("# Call the bank", ()),
        ("```\n# not a heading\n```", ("Setup",)),
    ]


def test_a_table_with_no_rows_and_a_line_of_blanks_are_plain_text():
    for text in ("| Dose | 5 mg |\n|---|---|", "a | b\n" + " " * 900_000 + "x"):
        assert next(cut(text)).start == 0


def test_an_abbreviation_ends_no_sentence():
    assert sentences("Ask Dr. Adeyemi. Give approx. 5 mg. It took 9 ms. Tell Ms. Oyelaran.") == [
        "Ask Dr. Adeyemi.",
        "Give approx. 5 mg.",
        "It took 9 ms.",
        "Tell Ms. Oyelaran.",
    ]


@pytest.mark.parametrize(
    ("words", "days"),
    [
        ("yesterday", "2026-03-19"),
        ("last Friday", "2026-03-13"),
        ("next Monday", "2026-03-23"),
        ("last March", "2025-03-01 to 2025-03-31"),
        ("in December", "2025-12-01 to 2025-12-31"),
        ("in May 2021", "2021-05-01 to 2021-05-31"),
        ("last week", "2026-03-09 to 2026-03-15"),
        ("next month", "2026-04-01 to 2026-04-30"),
        ("two weeks ago", "2026-03-03 to 2026-03-09"),
        ("in the past 3 days", "2026-03-17 to 2026-03-20"),
        ("the last day of the month, the day after tomorrow, or 2026-13-45", ""),
        ("this may hurt on the last day, a week from tomorrow", ""),
        ("twenty-two days ago, 1.5 years ago, half a year ago", ""),
    ],
)
def test_words_for_a_period_on_a_friday(words, days):
    assert "".join(map(str, periods_in(words, date(2026, 3, 20)))) == days


def test_a_figure_has_one_value_however_it_is_written():
    assert list(figures("1,200 or 1200; 2,5 or 2.50; 0,050 or .05; 09:00; 100; -18; 3-4")) == [
        *("1200", "2.5", "0.05", "9", "100", "-18", "3", "4")
    ]


@given(
    st.lists(LINES | st.sampled_from(["- item", "  - inner", "> # quoted", "===", "1. step"]), max_size=30),
    st.integers(3, 6),
)
def test_markdown_reads_the_same_in_windows_of_any_size(lines, window):
    whole = markdown.parsed("\n".join(lines))
    with patch.object(markdown, "WINDOW_LINES", window):
        assert markdown.parsed("\n".join(lines)) == whole
