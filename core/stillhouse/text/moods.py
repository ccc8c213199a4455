"""What each of the owner's own sentences does: state, ask, request or suppose."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from stillhouse.text import english
from stillhouse.text.english import any_of, pattern
from stillhouse.text.sentences import is_question, sentence_ends

Mood = Literal["statement", "question", "request", "supposition", "quotation"]
Span = tuple[int, int]

READ_CHARACTERS = 1500
"""Of one sentence."""

_TEXT = any_of(english.TEXTS)
_SPEAKER = any_of(english.SPEAKERS)
_AUXILIARY = any_of(english.AUXILIARIES)
_SUBJECT = any_of(english.SUBJECTS)

_A_PHRASE = re.compile(r"""["“„«「'‘].*[^.!?\n].""")
_OPENING = pattern(rf"(?:[\W_]|{any_of(english.OPENERS)})*+")
_CLAUSE = pattern(r"[,;:](?=\s)|\s[-–—](?=\s)|—|\s(?=(?:and|but|so) )")
_ASKS = pattern(
    rf"{any_of(english.QUESTION_OPENINGS)}|(?:{any_of(english.QUESTION_WORDS)} )?{_AUXILIARY} {_SUBJECT}"
    rf"|{any_of(english.QUESTION_WORDS)} {_AUXILIARY}"
)
_ADDRESS = pattern(rf"(?:{any_of(english.ADDRESSING)} (?:{any_of(english.OPENERS)} )*+)*+")
_NOTES = pattern(rf"{any_of(english.TO_NOTE)}(?! to\b)")
_FINITE = pattern(any_of(english.FINITE_VERBS))
_NAME = rf"(?!{_SUBJECT}|{any_of(english.QUESTION_WORDS)})\S+"
_AS_A_VERB = rf"(?![:=,]| (?:address|number|code):| (?:{_NAME} )?(?:\d+ )?{_FINITE.pattern}| \d+ \w+ed\b| \w+ed to\b)"
_A_TEXT = rf" (?:me )?(?:\w+ versions of )?an? (?:\w+ ){{0,2}}{_TEXT}"
_WRITES_A_TEXT = pattern(rf"(?:{any_of(english.WISHING)} to )?{any_of(english.TO_WRITE, english.WISHING)}{_A_TEXT}")
_PLEASE = pattern(r"\bplease\b")
_TELLS = pattern(any_of(english.TO_TELL) + _AS_A_VERB)
_RECASTS = rf"(?:put|turn|work|send) (?:\w+ ){{1,3}}(?:in|into|as){_A_TEXT}"
_WRITES = pattern(rf"{any_of(english.TO_WRITE, english.TO_TREAT)}{_AS_A_VERB}|{_WRITES_A_TEXT.pattern}|{_RECASTS}")
_ORDERS = pattern(any_of(english.TO_DO, english.TO_NOTE) + _AS_A_VERB)
_WONDERS = pattern(any_of(english.WONDERING))
_SUPPOSES = pattern(rf"{any_of(english.SUPPOSING)}|say,? {_SUBJECT}")
_GUESSES = pattern(rf"\A\W*+{any_of(english.GUESSING)}(?! not\b)|{any_of(english.FLOATING)}")
_WEIGHS = pattern(
    rf"(?:i think (?:that )?)?(?:(?!{any_of(english.REPORTING)})[\w'’]+ ){{1,3}}{any_of(english.POSSIBLE)}"
    rf" (?!{any_of(english.STILL_REAL)})"
)
_IF = pattern(r"\bif\b")
_UNREAL = pattern(any_of(english.UNREAL))
_DISCLAIMS = pattern(any_of(english.DISCLAIMERS))
_SPEAKS = pattern(_SPEAKER)
_PRONOUN = pattern(rf"\b(?:{'|'.join(english.PRONOUNS)})\b")
_CHECKS = pattern(rf"\W*+{_AUXILIARY} {_SUBJECT}(?: {any_of(english.CONFIRMING)})?\W*$")
_REASON = pattern(rf"(?:,? (?=because)|, )(?:{any_of(english.REASONS)},? (?:that )?)?{_SPEAKER}")
_ASIDE = pattern(any_of(english.ASIDES))


@dataclass(frozen=True)
class Part:
    start: int
    end: int
    mood: Mood


def parts_of(text: str, quoted: Iterable[Span]) -> list[Part]:
    """The quotations, which may overlap, and the clauses between them."""
    typed: list[Span] = []
    parts: list[Part] = []
    masked = ""
    for start, end in [*sorted(quoted), (len(text), len(text))]:
        start = max(start, len(masked))
        if end >= start:
            typed.append((len(masked), start))
            parts += _trimmed(text, start, end, "quotation")
            # A sentence goes on after a few quoted words, and has one mood on both sides of them.
            filler = "x" if _A_PHRASE.fullmatch(text, start, end) else "\n"
            masked += text[len(masked) : start] + filler * (end - start)
    starts = [start for start, _ in typed]
    for sentence in pairwise([0, *sentence_ends(masked)]):
        for clause in _clauses(masked, *sentence):
            for start, end in typed[bisect(starts, clause.start) - 1 : bisect(starts, clause.end)]:
                parts += _trimmed(text, max(start, clause.start), min(end, clause.end), clause.mood)
    return sorted(parts, key=lambda part: part.start)


def is_about_oneself(words: str) -> bool:
    return bool(_SPEAKS.match(_bare(words)))


def is_to_be_noted(words: str) -> bool:
    return bool(_NOTES.match(_after(_ADDRESS, _bare(words))))


def asks_for_a_text(text: str) -> bool:
    """Such as a draft or a translation, which may rightly say what no note does."""
    clauses = map(_bare, re.split(rf"{_CLAUSE.pattern}|[.!?\n]", text[:READ_CHARACTERS]))
    verbs = (verb for clause in clauses for verb in (clause, _after(_ADDRESS, clause)))
    return any(_WRITES.match(verb) and not _TELLS.match(verb) for verb in verbs)


def in_context(text: str, parts: list[Part], *, is_in_doubt: bool) -> Iterator[Part]:
    """What follows "Suppose ..." or "Draft ..." belongs to it, and "just an idea" takes back the whole message."""
    typed = (part for part in parts if part.mood != "quotation")
    is_disclaimed = any(_DISCLAIMS.search(text, part.start, part.end) for part in typed)
    is_made_up = is_in_doubt or is_disclaimed
    for part in parts:
        if _ASIDE.match(text, part.start):
            is_made_up = is_in_doubt or is_disclaimed
        is_supposed = (part.mood == "statement" and is_made_up) or (part.mood == "question" and is_disclaimed)
        yield replace(part, mood="supposition") if is_supposed else part
        if part.mood in ("request", "supposition") and not is_made_up:
            clauses = map(_bare, _CLAUSE.split(text[part.start : part.end]))
            verbs = (verb for clause in clauses for verb in (clause, _after(_ADDRESS, clause)))
            is_made_up = any(_SUPPOSES.match(verb) or _WRITES.match(verb) for verb in verbs)


def _trimmed(text: str, start: int, end: int, mood: Mood) -> list[Part]:
    words = text[start:end]
    first = end - len(words.lstrip())
    return [Part(first, first + len(words.strip()), mood)] if words.strip() else []


def _clauses(text: str, start: int, end: int) -> list[Part]:
    """One sentence may tell and ask: "I keep bees, so which flowers should I sow?"."""
    sentence = text[start:end]
    if not sentence.strip():
        return []
    opening = sentence[:READ_CHARACTERS]
    places = [0, *(found.end() for found in _CLAUSE.finditer(opening))]
    turns = ((place, _mood_of(opening[place:], opening[:place])) for place in places)
    none: tuple[int, Mood] = 0, "statement"
    place, mood = next((turn for turn in turns if turn[1] != "statement"), none)
    is_unreal = _IF.search(opening) and _UNREAL.search(opening) and not _WONDERS.search(opening)
    is_weighed = (place > 0 or mood == "statement") and _WEIGHS.match(_bare(opening))
    if is_unreal or is_weighed or _GUESSES.search(opening):
        place, mood = 0, "supposition"
    if mood == "statement":
        is_asked = is_question(sentence) or _WONDERS.search(opening)
        is_requested = _PLEASE.search(opening) and not _NOTES.search(opening)
        return _trimmed(text, start, end, "question" if is_asked else "request" if is_requested else mood)
    before = sentence[:place]
    is_in_doubt = _WONDERS.search(before) or _IF.search(before) or _CHECKS.match(sentence, place)
    told = place if _tells(before) and not is_in_doubt else 0
    makes_up = mood == "supposition" or _WRITES.match(_after(_ADDRESS, _bare(opening[place:])))
    reason = None if makes_up else _REASON.search(opening, place)
    asked = reason.start() + 1 if reason else len(sentence)
    return [
        *_trimmed(text, start, start + told, "statement"),
        *_trimmed(text, start + told, start + asked, mood),
        *_trimmed(text, start + asked, end, "statement"),
    ]


def _mood_of(clause: str, before: str) -> Mood:
    """By how it begins. A later clause with a bare verb mostly goes on with a list: "I will rest, read and cook"."""
    bare = _bare(clause)
    verb = _after(_ADDRESS, bare)
    if _SUPPOSES.match(bare) or _SUPPOSES.match(verb):
        return "supposition"
    if _NOTES.match(bare) and not is_question(bare):
        return "statement"
    is_polite = verb != bare or bool(_PLEASE.search(clause))
    is_addressed = is_polite or not _tells(before) or clause.lstrip().startswith("so ") or _WRITES_A_TEXT.match(bare)
    if _TELLS.match(verb) and is_addressed:
        return "question"
    if (_WRITES.match(verb) or _ORDERS.match(verb)) and is_addressed:
        return "request"
    is_asked = _WONDERS.match(bare) or (_ASKS.match(bare) and (not before or is_question(bare)))
    return "question" if is_asked else "statement"


def _tells(words: str) -> bool:
    """Whether they are a clause, and not only a lead-in such as "For the board,"."""
    return is_about_oneself(words) or bool(_FINITE.search(words) or _PRONOUN.search(words))


def _bare(clause: str) -> str:
    return _after(_OPENING, clause)


def _after(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.match(text)
    return text[found.end() :] if found else text
