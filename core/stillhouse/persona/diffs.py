"""What a change does, worked out by code so that a model cannot misreport it."""

import difflib
from collections.abc import Iterable, Iterator

from stillhouse.persona.constitution import clauses_of
from stillhouse.persona.files import Change, kind_and_name
from stillhouse.text.clean import one_line
from stillhouse.text.front_matter import split_front_matter
from stillhouse.text.sentences import sentences
from stillhouse.text.words import words


def unified_diff(changes: Iterable[Change]) -> str:
    return "\n".join(
        line
        for change in changes
        for line in difflib.unified_diff(
            _lines(change.before),
            _lines(change.after),
            "/dev/null" if change.before is None else f"a/{change.path}",
            "/dev/null" if change.after is None else f"b/{change.path}",
            lineterm="",
        )
    )


def added_text(changes: Iterable[Change]) -> str:
    """The new lines. Two rewrites of one file are alike as wholes, and differ in these."""
    return "\n".join(
        line for change in changes for line in _lines(change.after) if words(line) and line not in _lines(change.before)
    )


def deletions(changes: Iterable[Change]) -> Iterator[str]:
    """Each file that goes, and each sentence of an identity, clause or skill that does not survive word for word."""
    for change in (change for change in changes if change.before is not None):
        kind = kind_and_name(change.path)[0]
        if change.after is None:
            yield f"Deletes {change.path}"
        if kind in ("identity", "constitution", "goals") or (kind == "skill" and change.after):
            kept = set(_sentences(change.path, change.after))
            yield from (f"Removes: {gone}" for gone in _sentences(change.path, change.before) if gone not in kept)


def share_of_words_changed(before: str, after: str) -> float:
    return 1 - difflib.SequenceMatcher(None, words(before), words(after), autojunk=False).ratio()


def _sentences(path: str, file: str | None) -> list[str]:
    body = split_front_matter(file)[1] if file and path.startswith("skills/") else file or ""
    return [sentence for clause in clauses_of(path, body) for sentence in sentences(one_line(clause.text))]


def _lines(text: str | None) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []
