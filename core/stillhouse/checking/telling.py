"""The check of an answer, for what a beat wants to tell the owner and for a note that is new."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stillhouse.backends.checker import verdict_on
from stillhouse.backends.finder import found_in
from stillhouse.checking.bars import BAR
from stillhouse.checking.details import figures_in, has_a_date
from stillhouse.checking.grounds import Ground, Line, as_prose
from stillhouse.checking.screening import Screen
from stillhouse.checking.supporting import SAME_SUBJECT, SURELY_CONTRADICTS, Support
from stillhouse.recall import subject_of
from stillhouse.text import english
from stillhouse.text.words import stems

BLANK = "[…]"
FEWEST_SHARED = 2

_DAYS = stems(" ".join([*english.WEEKDAYS, *english.MONTHS]))


class BorneOut(NamedTuple):
    text: str
    grounds: list[Ground]


def borne_out(subject: str, draft: str, grounds: Sequence[Ground]) -> Iterator[BorneOut]:
    """Its sentences that pass, each with what it rests on."""
    screened = Screen(Support(subject, grounds, verdict_on, found_in, BAR), is_strict=True)(draft)
    for finding in (it for it in screened.findings.sentences if it.status == "supported"):
        cited = [ground for ground in grounds if ground.id in {words.id for words in finding.rests_on}]
        yield BorneOut(screened.text[finding.start : finding.end], cited)


def with_blanks(subject: str, draft: str, grounds: Sequence[Ground]) -> str:
    """A draft may say what no note does, but a figure, a name or an address must come from somewhere."""
    for detail in Support(subject, [*grounds, Ground(subject)], verdict_on, found_in, BAR).lacking(draft):
        draft = draft.replace(detail, BLANK)
    return draft


def contradicting(sentence: str, grounds: Sequence[Ground]) -> Line | None:
    """A line with nearly the same words and another figure or day, which the checker finds at odds with it.

    One word in the place of another makes another subject, as with a rye loaf and a spelt loaf.
    """
    ours = _words_of(sentence)
    for line in (
        line
        for ground in grounds
        for line in ground.lines
        if has_a_detail(line.text) and as_prose(line.text) not in as_prose(sentence)
    ):
        theirs = _words_of(line.text)
        least = max(FEWEST_SHARED, SAME_SUBJECT * min(len(ours), len(theirs)))
        if len(ours & theirs) >= least and not len(ours - theirs) == len(theirs - ours) == 1:
            verdict = verdict_on(as_prose(line.text), as_prose(sentence))
            if verdict and verdict.contradicts >= SURELY_CONTRADICTS:
                return line
    return None


def has_a_detail(text: str) -> bool:
    return bool(figures_in(text)) or has_a_date(text) or "@" in text


def _words_of(text: str) -> frozenset[str]:
    return frozenset(filter(str.isalpha, subject_of(text))) - _DAYS
