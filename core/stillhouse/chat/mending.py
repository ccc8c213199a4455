"""What code can do for a draft that still breaks its rules. It writes no word but the owner's own."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from stillhouse.persona.checks import Check
from stillhouse.text.sentences import sentences
from stillhouse.text.style import A_SMILEY, ITEM, style_of
from stillhouse.text.words import words

FEWEST_WORDS = 12

_PREAMBLE = re.compile(
    r"\A.{0,300}\bhere(?:['’]s| is)\b[^\n]{0,40}\b(?:version|reply|draft|comment)\b.{0,60}:\s*\n", re.I
)


def mended(draft: str, check: Check, *, may_cut: bool) -> str:
    """The fullest version that keeps the check, or else the draft as it is."""
    versions = (_with_formulas(text, check) for text in (draft, *(_shorter(draft, check) if may_cut else ())))
    return next(filter(check.is_kept_by, versions), draft)


def without_echo(draft: str, heard: str) -> str:
    """A small model may begin by copying what it answers, or by announcing its rewrite."""
    theirs = [words(line) for line in heard.splitlines()]
    lines = _PREAMBLE.sub("", draft).splitlines()
    own = dropwhile(lambda line: not line.startswith((">", '"')) and words(line) in [[], *theirs], lines)
    return "\n".join(own) or draft


def takes_over(draft: str, rewritten: str) -> bool:
    """Told to drop "you", a small model turns "You lost the data" into "I lost the data"."""
    before, after = style_of(draft).features, style_of(rewritten).features
    return before["second_person"] > after["second_person"] and before["first_person"] < after["first_person"]


def _with_formulas(text: str, check: Check) -> str:
    style = style_of(text)
    opening = [it for it in check.required_opening if not style.opens_with(it) and it.endswith((".", ":", "!"))]
    ending = [it for it in check.required_ending if not style.ends_with(it) and it[0].isupper()]
    smiley = [A_SMILEY] if "emoji" in check.required and not style.features["emoji"] else []
    return " ".join([*opening, text, *ending, *smiley])


def _shorter(draft: str, check: Check) -> Iterator[str]:
    """Without the sentences that have something banned, and then without more and more of its end."""
    banned = Check(banned=check.banned, banned_phrase=check.banned_phrase)
    # A list's number may stand as a sentence by itself.
    kept = [it for it in sentences(draft) if banned.is_kept_by(it) and any(map(str.isalpha, it))]
    closing = [kept.pop()] if kept and "closing_question" in check.required else []
    for count in range(len(kept), 0, -1):
        text = "".join(("\n" if re.match(ITEM, it) else " ") + it for it in [*kept[:count], *closing]).strip()
        if style_of(text).sizes["words"] >= FEWEST_WORDS:
            yield text
