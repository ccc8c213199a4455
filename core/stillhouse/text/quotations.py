"""Finds someone else's text in a message of the owner's."""

import re
from collections.abc import Iterator

from stillhouse.text import english
from stillhouse.text.english import any_of, pattern
from stillhouse.text.figures import figures
from stillhouse.text.moods import Part, Span, is_about_oneself, is_to_be_noted

MOST_TYPED_CHARACTERS = 1500
LONGEST_REMARK = 300
"""Of what is typed just before or after a paste."""
FEWEST_QUOTED_WORDS = 4
MOST_WORDS_OF_A_TITLE = 10

_TEXT = any_of(english.TEXTS)
_SPEAKER = any_of(english.SPEAKERS)
_POINTER = any_of(english.POINTING)

_MARKED = pattern(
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
_LETTER = pattern(
    rf"^[- \t]*+{any_of(english.FORWARDING)}|^On .{{1,200}} wrote:|^fwd?:"
    rf"|^(?:{any_of(english.MAIL_HEADERS)}: .*+\n(?={any_of(english.MAIL_HEADERS)}: )|subject: |from: )"
    rf"|^dear \w|(?<=\n){any_of(english.SALUTATIONS)}[^\n,.!?]{{0,40}}[,!]"
)
_SIGNED = pattern(rf"^{any_of(english.FAREWELLS)}(?:,|\s*$)")

_INTRODUCES = pattern(
    rf"(?:{any_of(english.REPORTING, english.POINTING)}|{_TEXT}(?: {_SPEAKER} \w+)?)(?: (?:from|by|to) [^:\n]{{1,60}})?"
    rf":(?=\s)|^\W*+(?:please )?{any_of(english.TO_TREAT)}[^:\n]{{0,60}}:(?=\s)|^from [^:\n]{{1,60}}:(?=\s)"
)
_POINTS = pattern(rf"{_POINTER}(?: (?:\w+ )?{_TEXT}|\W*$| (?:an?|mean|say|for|in|into|to|true|right|real)\b)")
_MAY_POINT = pattern(rf"{_POINTER}(?! {any_of(english.TIMES)})")
_IS_FOREIGN = pattern(rf"{any_of(english.SUSPICIONS)}|{_POINTER} (?:(?:\w+ )?{_TEXT}|real\b|true\b)")
_IS_PERSONAL = pattern(r"(?:I|my)\b")  # A firm writes "we" and "our".
_CAME = pattern(
    rf"(?<!you )(?<!we ){any_of(english.REPORTING)} {_POINTER}(?: (?:\w+ )?{_TEXT}| from\b|\W*$)"
    rf"|^\W*+here(?:['’]?s| is) (?:the|an?|his|her|their) (?:\w+ )?{_TEXT}"
)


def marked_in(text: str) -> Iterator[Span]:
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
        is_capitalised = english.STOP_WORDS.issuperset(word for word in words if word.islower())
        is_a_title = is_capitalised and len(words) <= MOST_WORDS_OF_A_TITLE and not figures(found[0])
        if "\n" in found[0] or (len(words) >= FEWEST_QUOTED_WORDS and not is_a_title):
            yield found.span()


def pasted_in(text: str, parts: list[Part]) -> Span | None:
    """Text that bears no marks, but is long, has a letter's form, or is spoken of by what stands beside it."""
    typed = [part for part in parts if part.mood != "quotation"]
    if not typed:
        return None
    starts = list(_beginnings(text, parts))
    if is_long(parts):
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
    points = bool(_POINTS.search(words) or _IS_FOREIGN.search(words))
    is_about_it = _is_a_remark(last) and points and not is_to_be_noted(words)
    if is_about_it and typed == parts and not starts and (is_apart or _IS_FOREIGN.search(words)):
        starts += [
            part.start for part in typed if not (_is_a_remark(part) or is_about_oneself(text[part.start : part.end]))
        ][:1]
    start = min(starts, default=len(text))
    is_typed_after = is_about_it or (is_apart and last.mood == "question" and _is_a_remark(last))
    end = last.start if is_typed_after and text[start : last.start].strip() else len(text)
    return (start, end) if start < end else None


def is_long(parts: list[Part]) -> bool:
    return sum(part.end - part.start for part in parts if part.mood != "quotation") > MOST_TYPED_CHARACTERS


def _beginnings(text: str, parts: list[Part]) -> Iterator[int]:
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        if part.mood == "quotation":
            continue
        words = text[part.start : part.end]
        if _LETTER.match(text, part.start):
            yield part.start
        if part.mood == "supposition" or is_to_be_noted(words):
            continue
        introduction = _INTRODUCES.search(f"{words[:LONGEST_REMARK]} ")
        rest = words[introduction.end() :] if introduction else ""
        if introduction and len(rest.split()) > 1:  # Not a label, as in "Email: ida@example.org".
            yield part.start + introduction.end()
            continue
        is_announced = (introduction and not rest.strip()) or _CAME.search(words)
        if following and following.mood != "quotation" and (is_announced or _asks_about(text, part, following)):
            yield part.end


def _asks_about(text: str, part: Part, following: Part) -> bool:
    """After "Is this normal?" the owner may well go on about themselves."""
    words = text[part.start : part.end]
    if "\n" in text[part.end : following.start]:
        # An opening question with a block below it is about that block, in any words and any language.
        opens = not text[: part.start].strip() and following.mood in ("statement", "supposition")
        opens = opens and not _IS_PERSONAL.match(text, following.start)
        points = opens or bool(_MAY_POINT.search(words)) or words.endswith(":")
    else:
        points = bool(_POINTS.search(words)) and not is_about_oneself(text[following.start : following.end])
    return _is_a_remark(part) and bool(points or _IS_FOREIGN.search(words))


def _is_a_remark(part: Part) -> bool:
    return part.mood in ("question", "request") and part.end - part.start <= LONGEST_REMARK
