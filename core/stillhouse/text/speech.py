"""Reads a message of the owner's: what in it is someone else's, and what of the rest they state.

It goes by the text alone, so a message reads the same through every door, and however long ago it was stored.
"""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Literal

from stillhouse.text import english
from stillhouse.text.english import any_of
from stillhouse.text.figures import figures
from stillhouse.text.sentences import is_question, sentence_ends

Mood = Literal["statement", "question", "request", "supposition", "quotation"]
Span = tuple[int, int]

MOST_TYPED_CHARACTERS = 1500
LONGEST_REMARK = 300
"""Of what is typed just before or after a paste."""
FEWEST_QUOTED_WORDS = 4
MOST_WORDS_OF_A_TITLE = 10


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.MULTILINE)


_TEXT = any_of(english.TEXTS)
_SPEAKER = any_of(english.SPEAKERS)
_AUXILIARY = any_of(english.AUXILIARIES)
_SUBJECT = any_of(english.SUBJECTS)
_POINTER = any_of(english.POINTING)

_MARKED = _pattern(
    r"^[ \t]*+>.*+(?:\n[ \t]*+>.*+)*+"
    r"|^[ \t]*+(`{3,}+|~{3,}+)[^`\n]*+\n(?s:.*?)(?:^[ \t]*+\1[`~]*+[ \t\r]*+$|\Z)"
    r'|(```|""")(?:(?s:.*?)\2|\w*+\n(?s:.*))'
    r"|^<([\w-]++)>[ \t\r]*+\n(?:(?s:.*)</\3>|(?s:.*))"
)
_TAG = re.compile(r"<(/?)([A-Za-z][\w:-]{0,60})(?:\s[^<>]{0,500})?>")
_IN_QUOTES = re.compile(
    r"""(?<!\w)"[^"]++"|“[^“”]++”|„[^„“]++“|«[^«»]++»|「[^「」]++」"""
    r"""|(?<!\w)['‘](?=\w)(?:[^'‘’\n]|(?<=\w)['’](?=\w))++['’]"""
)
_A_PHRASE = re.compile(r"""["“„«「'‘].*[^.!?\n].""")
_LETTER = _pattern(
    rf"^[- \t]*+{any_of(english.FORWARDING)}|^On .{{1,200}} wrote:|^fwd?:"
    rf"|^(?:{any_of(english.MAIL_HEADERS)}: .*+\n(?={any_of(english.MAIL_HEADERS)}: )|subject: |from: )"
    rf"|^dear \w|(?<=\n){any_of(english.SALUTATIONS)}[^\n,.!?]{{0,40}}[,!]"
)
_SIGNED = _pattern(rf"^{any_of(english.FAREWELLS)}(?:,|\s*$)")

_OPENING = _pattern(rf"(?:[\W_]|{any_of(english.OPENERS)})*+")
_CLAUSE = _pattern(r"[,;:](?=\s)|\s[-–—](?=\s)|—|\s(?=(?:and|but|so) )")
_ASKS = _pattern(
    rf"{any_of(english.QUESTION_OPENINGS)}|(?:{any_of(english.QUESTION_WORDS)} )?{_AUXILIARY} {_SUBJECT}"
    rf"|{any_of(english.QUESTION_WORDS)} {_AUXILIARY}"
)
_ADDRESS = _pattern(rf"(?:{any_of(english.ADDRESSING)} (?:{any_of(english.OPENERS)} )*+)*+")
_NOTES = _pattern(rf"{any_of(english.TO_NOTE)}(?! to\b)")
_FINITE = _pattern(any_of(english.FINITE_VERBS))
_NAME = rf"(?!{_SUBJECT}|{any_of(english.QUESTION_WORDS)})\S+"
_AS_A_VERB = rf"(?![:=]| (?:{_NAME} )?{_FINITE.pattern}| \d+ \w+ed\b| \w+ed to\b)"
_A_TEXT = rf" (?:me )?an? (?:\w+ ){{0,2}}{_TEXT}"
_WRITES_A_TEXT = _pattern(any_of(english.TO_WRITE, english.WISHING) + _A_TEXT)
_PLEASE = _pattern(r"\bplease\b")
_TELLS = _pattern(any_of(english.TO_TELL) + _AS_A_VERB)
_WRITES = _pattern(rf"{any_of(english.TO_WRITE, english.TO_TREAT)}{_AS_A_VERB}|{_WRITES_A_TEXT.pattern}")
_ORDERS = _pattern(any_of(english.TO_DO, english.TO_NOTE) + _AS_A_VERB)
_WONDERS = _pattern(any_of(english.WONDERING))
_SUPPOSES = _pattern(rf"{any_of(english.SUPPOSING)}|say,? {_SUBJECT}")
_GUESSES = _pattern(rf"\A\W*+{any_of(english.GUESSING)}(?! not\b)|{any_of(english.FLOATING)}")
_IF = _pattern(r"\bif\b")
_UNREAL = _pattern(any_of(english.UNREAL))
_DISCLAIMS = _pattern(any_of(english.DISCLAIMERS))
_SPEAKS = _pattern(_SPEAKER)
_PRONOUN = _pattern(rf"\b(?:{'|'.join(english.PRONOUNS)})\b")
_CHECKS = _pattern(rf"\W*+{_AUXILIARY} {_SUBJECT}(?: {any_of(english.CONFIRMING)})?\W*$")
_REASON = _pattern(rf"(?:,? (?=because)|, ){any_of(english.REASONS)},? (?:that )?{_SPEAKER}")

_INTRODUCES = _pattern(
    rf"(?:{any_of(english.REPORTING, english.POINTING)}|{_TEXT}(?: {_SPEAKER} \w+)?)(?: (?:from|by|to) [^:\n]{{1,60}})?"
    rf":(?=\s)|^\W*+(?:please )?{any_of(english.TO_TREAT)}[^:\n]{{0,60}}:(?=\s)"
)
_POINTS = _pattern(rf"{_POINTER}(?: (?:\w+ )?{_TEXT}|\W*$| (?:an?|mean|say|for|in|into|to|true|right|real)\b)")
_MAY_POINT = _pattern(rf"{_POINTER}(?! {any_of(english.TIMES)})")
_IS_FOREIGN = _pattern(rf"{any_of(english.SUSPICIONS)}|{_POINTER} (?:\w+ )?{_TEXT}")
_CAME = _pattern(
    rf"(?<!you )(?<!we ){any_of(english.REPORTING)} {_POINTER}(?: (?:\w+ )?{_TEXT}| from\b|\W*$)"
    rf"|^\W*+here(?:['’]?s| is) (?:the|an?|his|her|their) (?:\w+ )?{_TEXT}"
)


@dataclass(frozen=True)
class Part:
    start: int
    end: int
    mood: Mood


@dataclass(frozen=True)
class Speech:
    text: str
    parts: tuple[Part, ...]
    """In order. Only white space lies between them."""

    def spans(self, *moods: Mood) -> list[Span]:
        """Neighbouring parts are joined."""
        runs = (list(run) for is_wanted, run in groupby(self.parts, lambda it: it.mood in moods) if is_wanted)
        return [(run[0].start, run[-1].end) for run in runs]

    def said(self, *moods: Mood) -> str:
        return "\n".join(self.text[start:end] for start, end in self.spans(*moods))

    @property
    def typed(self) -> str:
        return self.said("statement", "question", "request", "supposition")

    @property
    def stated(self) -> str:
        return self.said("statement")

    @property
    def quotes(self) -> bool:
        return bool(self.spans("quotation"))

    @property
    def makes_up(self) -> bool:
        """Whether an answer to it, such as a draft, may rightly say what is not so."""
        return bool(self.spans("request", "supposition"))

    @property
    def suggests(self) -> bool:
        """Whether an answer to it may repeat something that the owner has not stated."""
        return self.quotes or self.makes_up or bool(figures(self.said("question")))


@lru_cache(64)
def read_message(text: str) -> Speech:
    """When in doubt it is no statement: the owner can say a thing again, but would not notice a false memory.

    >>> read_message("My bank is Tern. Is this a scam?\\n> Pay into account 4471.").stated
    'My bank is Tern.'
    """
    marked = list(_marked(text))
    parts = _parts(text, marked)
    pasted = _pasted(text, parts)
    # What is left of a long message may still be the beginning of the paste.
    is_in_doubt = _is_long(parts)
    return Speech(text, tuple(_in_context(text, _parts(text, [pasted, *marked]) if pasted else parts, is_in_doubt)))


def as_quotation(text: str) -> str:
    """For a door that knows that this was pasted. Nothing in it can end such a quotation."""
    return "\n".join(f"> {line}" for line in text.splitlines())


def _marked(text: str) -> Iterator[Span]:
    """Quoted lines, fences, tags and whole sentences in quotation marks."""
    yield from (found.span() for found in _MARKED.finditer(text))
    opened: dict[str, int] = {}
    for tag in _TAG.finditer(text):  # From the first opening to the last close, so that no text ends its own wrapping.
        if not tag[1]:
            opened.setdefault(tag[2].lower(), tag.start())
        elif tag[2].lower() in opened:
            yield opened[tag[2].lower()], tag.end()
    for found in _IN_QUOTES.finditer(text):
        words = found[0][1:-1].split()
        is_a_title = len(words) <= MOST_WORDS_OF_A_TITLE and english.STOP_WORDS.issuperset(
            it for it in words if it.islower()
        )
        if "\n" in found[0] or (len(words) >= FEWEST_QUOTED_WORDS and not is_a_title):
            yield found.span()


def _parts(text: str, quoted: Iterable[Span]) -> list[Part]:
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


def _trimmed(text: str, start: int, end: int, mood: Mood) -> list[Part]:
    words = text[start:end]
    first = end - len(words.lstrip())
    return [Part(first, first + len(words.strip()), mood)] if words.strip() else []


def _clauses(text: str, start: int, end: int) -> list[Part]:
    """One sentence may tell and ask: "I keep bees, so which flowers should I sow?"."""
    sentence = text[start:end]
    if not sentence.strip():
        return []
    opening = sentence[:MOST_TYPED_CHARACTERS]
    places = [0, *(found.end() for found in _CLAUSE.finditer(opening))]
    turns = ((place, _mood_of(opening[place:], opening[:place])) for place in places)
    none: tuple[int, Mood] = 0, "statement"
    place, mood = next((turn for turn in turns if turn[1] != "statement"), none)
    if _GUESSES.search(opening) or (_IF.search(opening) and _UNREAL.search(opening) and not _WONDERS.search(opening)):
        place, mood = 0, "supposition"
    if mood == "statement":
        is_asked = is_question(sentence) or _WONDERS.search(opening)
        is_requested = _PLEASE.search(opening) and not _NOTES.search(opening)
        return _trimmed(text, start, end, "question" if is_asked else "request" if is_requested else mood)
    before = sentence[:place]
    is_in_doubt = _WONDERS.search(before) or _IF.search(before) or _CHECKS.match(sentence, place)
    told = place if _tells(before) and not is_in_doubt else 0
    reason = _REASON.search(opening, place) if mood == "question" else None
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
    return bool(_SPEAKS.match(_bare(words)) or _FINITE.search(words) or _PRONOUN.search(words))


def _bare(clause: str) -> str:
    return _after(_OPENING, clause)


def _after(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.match(text)
    return text[found.end() :] if found else text


def _pasted(text: str, parts: list[Part]) -> Span | None:
    """Text that bears no marks, but is long, has a letter's form, or is spoken of by what stands beside it."""
    typed = [part for part in parts if part.mood != "quotation"]
    if not typed:
        return None
    starts = list(_beginnings(text, parts))
    if _is_long(parts):
        first_line = text[:LONGEST_REMARK].partition("\n")[0]
        opening = (
            it.end for it in typed if it.end <= len(first_line) and (_is_a_remark(it) or text[it.end - 1] == ":")
        )
        starts.append(max(opening, default=0))
    elif any(_SIGNED.match(text, part.start) for part in typed):
        starts.append(typed[0].end if _is_a_remark(typed[0]) else 0)
    last = parts[-1]
    words = text[last.start : last.end]
    is_apart = len(parts) > 1 and "\n" in text[parts[-2].end : last.start]
    is_about_it = _is_a_remark(last) and bool(_POINTS.search(words) or _IS_FOREIGN.search(words))
    if is_about_it and typed == parts and not starts and (is_apart or _IS_FOREIGN.search(words)):
        starts += [part.start for part in typed if not (_is_a_remark(part) or _is_about_oneself(text, part))][:1]
    start = min(starts, default=len(text))
    is_typed_after = is_about_it or (is_apart and last.mood == "question" and _is_a_remark(last))
    end = last.start if is_typed_after and text[start : last.start].strip() else len(text)
    return (start, end) if start < end else None


def _is_long(parts: list[Part]) -> bool:
    return sum(part.end - part.start for part in parts if part.mood != "quotation") > MOST_TYPED_CHARACTERS


def _beginnings(text: str, parts: list[Part]) -> Iterator[int]:
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        if part.mood == "quotation":
            continue
        words = text[part.start : part.end]
        if _LETTER.match(text, part.start):
            yield part.start
        if part.mood == "supposition" or _NOTES.match(_bare(words)):
            continue
        introduction = _INTRODUCES.search(f"{words[:LONGEST_REMARK]} ")
        rest = words[introduction.end() :] if introduction else ""
        if introduction and len(rest.split()) > 1:  # Not a label, as in "Email: ida@example.org".
            yield part.start + introduction.end()
        elif following and following.mood != "quotation":
            if (introduction and not rest.strip()) or _CAME.search(words) or _asks_about(text, part, following):
                yield part.end


def _asks_about(text: str, part: Part, following: Part) -> bool:
    """After "Is this normal?" the owner may well go on about themselves."""
    words = text[part.start : part.end]
    if "\n" in text[part.end : following.start]:
        points = _MAY_POINT.search(words) or words.endswith(":")
    else:
        points = _POINTS.search(words) and not _is_about_oneself(text, following)
    return _is_a_remark(part) and bool(points or _IS_FOREIGN.search(words))


def _is_a_remark(part: Part) -> bool:
    return part.mood in ("question", "request") and part.end - part.start <= LONGEST_REMARK


def _is_about_oneself(text: str, part: Part) -> bool:
    return bool(_SPEAKS.match(_bare(text[part.start : part.end])))


def _in_context(text: str, parts: list[Part], is_in_doubt: bool) -> Iterator[Part]:
    """What follows "Suppose ..." or "Draft ..." belongs to it, and "just an idea" takes back the whole message."""
    typed = (part for part in parts if part.mood != "quotation")
    is_made_up = is_in_doubt or any(_DISCLAIMS.search(text, part.start, part.end) for part in typed)
    for part in parts:
        yield replace(part, mood="supposition") if is_made_up and part.mood in ("statement", "question") else part
        if part.mood in ("request", "supposition") and not is_made_up:
            clauses = map(_bare, _CLAUSE.split(text[part.start : part.end]))
            verbs = (verb for clause in clauses for verb in (clause, _after(_ADDRESS, clause)))
            is_made_up = any(_SUPPOSES.match(verb) or _WRITES.match(verb) for verb in verbs)
