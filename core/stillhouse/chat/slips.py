"""Slips that a small model makes in a public draft, whatever its rules."""

import re
from collections.abc import Iterable
from itertools import dropwhile

from stillhouse.text.style import style_of
from stillhouse.text.words import words

_PREAMBLE = re.compile(
    r"\A.{0,300}\bhere(?:['’]s| is)\b[^\n]{0,40}\b(?:version|reply|draft|comment)\b.{0,60}:\s*\n", re.I
)
_BLANK_SIGNATURE = re.compile(r",?\s*\[(?:your|my) [a-z ]{1,20}\]\s*\Z", re.I)


def without_slips(draft: str, heard: str, rules: Iterable[str]) -> str:
    """It may begin by copying what it answers or by announcing its rewrite, recite a rule, and sign a form letter."""
    theirs = [words(line) for line in heard.splitlines()]
    text = _BLANK_SIGNATURE.sub("", _PREAMBLE.sub("", draft))
    for rule in rules:
        text = re.sub(rf"(?im)^[-* ]*{re.escape(rule.rstrip('.'))}[.:*]+ *", "", text)
    own = dropwhile(lambda line: not line.startswith((">", '"')) and words(line) in [[], *theirs], text.splitlines())
    return "\n".join(own).rstrip() or draft


def takes_over(draft: str, rewritten: str) -> bool:
    """Told to drop "you", it turns "You lost the data" into "I lost the data"."""
    before, after = style_of(draft).features, style_of(rewritten).features
    return before["second_person"] > after["second_person"] and before["first_person"] < after["first_person"]
