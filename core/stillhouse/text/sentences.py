"""Where text can be divided without breaking a sentence."""

import re

from stillhouse.text.english import ABBREVIATIONS

_CLOSERS = "\"'”’»)\\]」』）*"
_IN_FULL = "".join(rf"(?<!\b{re.escape(short)}\.)" for short in ABBREVIATIONS)
_SENTENCE_END = re.compile(
    rf"[.!?…؟।]{_IN_FULL}(?-i:(?<!\bMs\.))[{_CLOSERS}]*(?=\s|$)|[。！？][{_CLOSERS}]*", re.IGNORECASE
)
_INITIAL = re.compile(r"(?<![\w°])[A-Z]\.")
_LINE_END = re.compile(r"\n")
_BREAKS = (re.compile(r"\n\s*\n"), _SENTENCE_END, re.compile(r"\s"))


def whole_sentences(text: str, limit: int) -> str:
    """The complete sentences within the first `limit` characters, if there are any."""
    ends = [match.end() for match in _SENTENCE_END.finditer(text) if match.end() <= limit]
    return text[: ends[-1]] if ends else ""


def sentences(text: str) -> list[str]:
    """A line break ends a sentence too."""
    parts = _SENTENCE_END.sub(lambda end: end[0] + "\n", text).splitlines()
    return [part.strip() for part in parts if part.strip()]


def sentence_ends(text: str) -> list[int]:
    """With the end of each line and of the text, but not the full stop after an initial."""
    ends = (match.end() for pattern in (_SENTENCE_END, _LINE_END) for match in pattern.finditer(text))
    return sorted({*ends} - {initial.end() for initial in _INITIAL.finditer(text)} | {len(text)})


def is_question(text: str) -> bool:
    return text.rstrip().endswith(("?", "？", "؟"))


def break_before(text: str, limit: int) -> int:
    """The best place to divide `text` at or before `limit`: a paragraph's end, a sentence's, or a word's."""
    if len(text) <= limit:
        return len(text)
    for pattern in _BREAKS:
        ends = [match.end() for match in pattern.finditer(text, limit // 2, limit + 1) if match.end() <= limit]
        if ends:
            return ends[-1]
    return limit


def divide(text: str, limit: int) -> list[str]:
    """Parts of at most `limit` characters that add up to `text`."""
    parts = []
    start = 0
    while start < len(text):
        end = start + break_before(text[start : start + limit + 1], limit)
        parts.append(text[start:end])
        start = end
    return parts


def excerpt(text: str, limit: int) -> str:
    """The beginning of a long text, marked as such."""
    return text if len(text) <= limit else text[: break_before(text, limit)].rstrip() + " […]"
