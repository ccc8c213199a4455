"""Edits a draft as its owner would, until it keeps its checks: it swaps words, cuts, adds a sentence, and lays it out.

A small model keeps few rules in a whole text, even on a second try. It can write one sentence to order.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from stillhouse.persona.checks import Check
from stillhouse.text.english import FOLLOWING_ON, STOP_WORDS, any_of, pattern
from stillhouse.text.sentences import sentence_ends, sentences
from stillhouse.text.style import A_SMILEY, ITEM, SIGNS, Feature, style_of
from stillhouse.text.words import words

FEWEST_WORDS = 12
MOST_ITEMS = 5

_AT_THE_START: tuple[Feature, ...] = ("opening_question", "greeting", "praise", "opening_praise")
_NO_SENTENCE: tuple[Feature, ...] = ("list", "emoji", "exclamation", "name", "bold", "dash")
_FOLLOWS_ON = pattern(rf"\A\W*{any_of(FOLLOWING_ON)}")
_WHOLE_SENTENCE = re.compile(r"[^a-z].*[.!?:]\W*")

Writer = Callable[[str, Check], str]
"""Gives a sentence for this text that keeps this check, or tries to."""


@dataclass
class Mender:
    check: Check
    write: Writer
    may_cut: bool
    """Cutting an answer could lose a fact."""
    addressee: str = ""
    _written: dict[Check, str] = field(default_factory=dict)

    def __call__(self, draft: str) -> str:
        """The fullest version that keeps the check, or else the one with the fewest breaches."""
        if self.check.is_kept_by(draft) or "`" in draft:  # Code is not prose.
            return draft
        self._written = {}
        parts = _parts(self._reworded(draft))
        versions = [draft]
        for body in self._cuts(parts):
            versions.append(self._laid_out(self._completed(body, parts)))
            if self.check.is_kept_by(versions[-1]):
                break
        return min(versions, key=lambda text: len([*self.check.breaches(text)]))

    def _reworded(self, text: str) -> str:
        for sign in (SIGNS[name] for name in self.check.banned):
            text = text if sign.instead is None else sign.found_by.sub(sign.instead, text)
        for old, new in self.check.swaps:
            text = _swapped(text, old, new)
        return text.strip()

    def _cuts(self, parts: Sequence[str]) -> Iterator[Sequence[str]]:
        """Without the sentences that have something banned, and then without more and more of its end."""
        kept: list[str] = []
        is_after_a_gap = False
        for part in parts if self.may_cut else ():
            is_orphaned = is_after_a_gap and bool(_FOLLOWS_ON.match(part))
            is_after_a_gap = is_orphaned or not self.check.bans.is_kept_by("".join([*kept, part]))
            kept += [] if is_after_a_gap else [part]
        cuts = (kept[:count] for count in range(len(kept), 0, -1))
        yield from (cut for cut in cuts if style_of("".join(cut)).sizes["words"] >= FEWEST_WORDS and _ends_well(cut))
        yield parts

    def _completed(self, body: Sequence[str], parts: Sequence[str]) -> str:
        text = "".join(body).strip()
        for demand in self.check.demands:
            sentence = "" if demand.is_kept_by(text) else self._sentence_for(demand, text, parts)
            is_first = demand.required_opening or set(demand.required) & set(_AT_THE_START)
            text = " ".join([sentence, text] if is_first else [text, sentence]).strip()
        return text

    def _sentence_for(self, demand: Check, text: str, parts: Sequence[str]) -> str:
        """The owner's own if the check has one, or one that was cut, or else a new one."""
        phrases = (*demand.required_phrase, *demand.required_opening, *demand.required_ending)
        owners = [*filter(_WHOLE_SENTENCE.fullmatch, phrases)]
        if owners:
            return owners[len(parts) % len(owners)]
        if set(demand.required) & set(_NO_SENTENCE):
            return ""
        if demand.required_lead_in:  # Each gets its turn, or the model would always take the first.
            demand = Check(required_lead_in=(demand.required_lead_in[len(parts) % len(demand.required_lead_in)],))
        wanted = demand.joined(self.check.bans)
        cut = [it.strip() for it in parts if it.strip() not in text and not _FOLLOWS_ON.match(it)]
        found = min(filter(wanted.is_kept_by, cut), key=len, default="")
        if not found and demand not in self._written:
            written = sentences(self._reworded(self.write(text, wanted)))
            self._written[demand] = next(filter(wanted.is_kept_by, written), "")
        return found or self._written[demand]

    def _laid_out(self, text: str) -> str:
        missing = [name for name in self.check.required if not style_of(text).has(name)]
        if "name" in missing and self.addressee:
            text = _addressed(text, self.addressee)
        if "exclamation" in missing:
            text = _exclaimed(text)
        if "list" in missing:
            text = _listed(text)
        if self.check.max_paragraphs and not style_of(text).features["list"]:
            text = _in_paragraphs(text, self.check.max_paragraphs)
        return f"{text} {A_SMILEY}" if "emoji" in missing else text


def _parts(text: str) -> list[str]:
    """Its sentences, each with the space before it. A list's number goes with its item."""
    parts = [""]
    for start, end in pairwise([0, *sentence_ends(text)]):
        parts[-1] += text[start:end]
        parts += [""] if any(map(str.isalpha, parts[-1])) else []
    rest = parts.pop()
    return [*parts[:-1], parts[-1] + rest] if parts else [rest]


def _ends_well(parts: Sequence[str]) -> bool:
    return not parts[-1].rstrip().endswith((":", ","))


def _swapped(text: str, old: str, new: str) -> str:
    def in_its_case(found: re.Match[str]) -> str:
        return new[0].upper() + new[1:] if found[0][0].isupper() else new

    return pattern(any_of([old])).sub(in_its_case, text)


def _addressed(text: str, name: str) -> str:
    first = next(iter(words(text)), "")
    return f"{name}, {text[0].lower()}{text[1:]}" if first in STOP_WORDS and first != "i" else f"{name}: {text}"


def _exclaimed(text: str) -> str:
    end = next((end for end in sentence_ends(text) if re.search(r"[^\W\d]\.\Z", text[:end])), 0)
    return f"{text[: end - 1]}!{text[end:]}" if end else text


def _in_paragraphs(text: str, most: int) -> str:
    paragraphs = re.split(r"\s*\n\s*", text)
    return "\n\n".join([*paragraphs[: most - 1], " ".join(paragraphs[most - 1 :])]).strip()


def _listed(text: str) -> str:
    """The first sentence leads in, if it can be spared."""
    points = [re.sub(ITEM, "", part.strip()) for part in _parts(text)]
    lead = max(len(points) - MOST_ITEMS, len(points) > SIGNS["list"].enough)
    return "\n\n".join([" ".join(points[:lead]), "\n".join(f"- {point}" for point in points[lead:])]).strip()
