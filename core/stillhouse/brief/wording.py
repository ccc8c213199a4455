"""What a sentence says of things to do, as far as code can tell. It knows English alone."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from stillhouse.recall import subject_of
from stillhouse.text import english
from stillhouse.text.clean import one_line
from stillhouse.text.dates import Day, days_in
from stillhouse.text.english import any_of, pattern
from stillhouse.text.languages import is_english
from stillhouse.text.sentences import excerpt, is_question
from stillhouse.text.words import stems

LONGEST_TASK = 300
SAME_MATTER = 0.75
"""Of the subject of the shorter. A dentist for one child and an eye test for that child share less."""

_OPENING = rf"\A[\W_]*(?:{any_of(english.OPENERS, english.ADDRESSING)}\W+)*+"
_REMINDS = (
    r"(?:remind|ping|nudge|prod|poke|alert|nag) (?:me|us)"
    r"|(?:set|give|send) (?:up )?(?:me )?an? (?:reminder|nudge|prod|ping)"
    r"|(?:don['’]?t|do not) let me (?:forget|miss|\w+(?= it\b))"
    r"|(?:make sure|see) (?:that )?I (?:don['’]?t forget|remember|hear)"
    r"|reminder:|note to self|add a (?:task|to-?do|reminder)|to-?do:"
)
_REMINDER = pattern(
    rf"{_OPENING}(?:yo )?(?:{_REMINDS})\W*(?:please\W+)?(?P<joint>(?:to|that|about|of|for) )?(?P<what>.*)"
)
_AFTERTHOUGHT = pattern(
    rf"[.,;!–—-]+\s+(?:{any_of(english.OPENERS, english.ADDRESSING)},? )*(?:{_REMINDS})"
    rf"(?: {any_of(english.AFTER_A_REMINDER)},?)*\W*\Z"
)
"""As in "The bins go out on Friday. Remind me that morning"."""
_ON_THE_LIST = pattern(rf"{_OPENING}(?:add|put) (?P<what>.+?) (?:to|on) my (?:tasks?|to-?do|reminders)(?: list)?\W*\Z")
_NEED = pattern(
    rf"{_OPENING}(?:(?:I|we)(?:['’]ll|['’]ve| will| have)? )?(?:(?:also|really|still) )*"
    r"(?:need to|must|have to|got to|gotta|(?:must not|mustn['’]t|can['’]t) forget to)"
    r"(?: remember to)? (?!know\b|say\b|admit\b|be\b|have\b)(?P<what>.*)"
)
_ANOTHER = pattern(r"[,;]? and (?:also )?(?=remind |(?:I|we) (?:also )?(?:need|must|have to))|;")
_AND_TO = pattern(r",? and (?:also )?to ")
_BOX = re.compile(r"\s*(?:[-*+]|\d+[.)])?\s*(?:\[(?P<tick>[ xX])\]|(?P<mark>[☐☑☒]))\s+(?P<what>.+)")
_DUE_MARKS = pattern(r"✅ *[\d-]*|[📅⏳]|\(\s*(?:\w+:? )?\s*\)|,? (?:please|would you|will you|at the latest)\W*\Z")
_ASKS_TO_RECALL = pattern(rf"\A{any_of(english.QUESTION_WORDS, ['again', 'if', 'whether'])}")
_PAST = pattern(rf"{any_of(english.IN_THE_PAST)}|(?<!\bis )(?<!\bbe )(?<!\bare )\b[a-z]{{2,}}[a-df-z]ed\b")
_HAPPENED = pattern(rf"\w\wed\b|{any_of(english.IN_THE_PAST, english.OVER_WITH)}")
_NOT_YET = pattern(rf"n['’]t\b|['’]ll\b|{any_of(english.NOT_YET)}")
_ASKS = pattern(any_of(english.ASKING_OF_SOMEONE))
_IS_POLITE = pattern(any_of(english.ONLY_POLITE))
_NOTICE = pattern(rf"\byour?\b.*{any_of(english.IN_A_NOTICE)}|{any_of(english.IN_A_NOTICE)}.*\byour?\b")
_WRITES = pattern(rf"\A{any_of(english.TO_CONTACT)}")


class Request(NamedTuple):
    text: str
    due: date | None
    is_a_reminder: bool = False


class Box(NamedTuple):
    request: Request
    is_ticked: bool


def requests_in(sentence: str, today: date) -> Iterator[Request]:
    """
    >>> list(requests_in("On Thursday, remind me to chase the invoice.", date(2026, 3, 3)))
    [Request(text='Chase the invoice', due=datetime.date(2026, 3, 5), is_a_reminder=True)]
    """
    sentence, is_asked_for = _AFTERTHOUGHT.subn("", sentence)
    if _REMINDER.match(_undated(sentence, today)[0]):
        sentence = _AND_TO.sub(" and remind me to ", sentence)
    earlier = None
    for clause in _ANOTHER.split(sentence):
        rest, day = _undated(clause, today)
        reminder, listed, need = (it.match(rest) for it in (_REMINDER, _ON_THE_LIST, _NEED))
        is_a_reminder = not (day and day.word.endswith(("by", "before")))
        if reminder and not _ASKS_TO_RECALL.match(reminder["what"]):
            earlier = day or earlier
            # "Remind me of the wifi's name" asks for an answer.
            if earlier or (reminder["joint"] or "").strip() not in ("of", "about"):
                yield from _request(reminder["what"], earlier, is_a_reminder)
        elif listed:
            yield from _request(listed["what"], day, is_a_reminder)
        elif is_asked_for or (need and day and not is_question(clause)):
            yield from _request(need["what"] if need else rest, day, is_a_reminder)


def with_afterthoughts(sentences: Iterable[str]) -> list[str]:
    """A bare "Remind me." belongs to the sentence before it."""
    joined: list[str] = []
    for sentence in sentences:
        is_bare = joined and _AFTERTHOUGHT.fullmatch(f". {sentence}")
        joined[len(joined) - bool(is_bare) :] = [f"{joined[-1].rstrip('.')}. {sentence}" if is_bare else sentence]
    return joined


def box_in(line: str, today: date) -> Box | None:
    found = _BOX.fullmatch(line)
    if found is None:
        return None
    is_ticked = found["tick"] in ("x", "X") or found["mark"] in ("☑", "☒")
    return next((Box(it, is_ticked) for it in _request(*_undated(_DUE_MARKS.sub("", found["what"]), today))), None)


def day_ahead(sentence: str, today: date) -> Day | None:
    """ "We met on Tuesday" looks back, and "I booked it for Tuesday" ahead."""
    for found in days_in(sentence, today):
        looks_back = found.is_relative and found.word in ("", "on", "from") and _PAST.search(sentence[: found.start])
        if found.day > today and not looks_back:
            return found
    return None


def is_a_standing_fact(line: str) -> bool:
    """Two entries of a journal or a list of tasks may differ, and both be true."""
    return not (_PAST.search(line) or _BOX.fullmatch(line))


def is_the_same_matter(first: str, second: str) -> bool:
    ours, theirs = matter_of(first), matter_of(second)
    return bool(ours & theirs) and len(ours & theirs) >= SAME_MATTER * min(len(ours), len(theirs))


def matter_of(text: str) -> frozenset[str]:
    return subject_of(text) - stems(" ".join([*english.NOT_YET, *english.TIMES]))


def may_finish(sentence: str, task: str) -> int:
    """How many words of the task it has. None count if it has only the verb, or tells of nothing that happened.

    A small model takes a supplier's address for a sign that the order was placed.
    """
    shared = matter_of(sentence) & matter_of(task)
    names_it = shared - stems(task.split()[0]) or (shared and shared == matter_of(task))
    return len(shared) if names_it and _HAPPENED.search(sentence) and not _NOT_YET.search(sentence) else 0


def may_mention(sentence: str) -> bool:
    """Whether it may speak of something that is still to be done."""
    return not is_question(sentence) and (bool(_NOT_YET.search(sentence)) or not is_english(sentence))


def asks_something(sentence: str) -> bool:
    return bool(_ASKS.search(sentence) or is_question(sentence)) and not _IS_POLITE.search(sentence)


def is_a_notice(sentence: str) -> bool:
    """Of something of the owner's own, such as a bill or an appointment."""
    return bool(_NOTICE.search(sentence))


def wants_a_message(task: str) -> bool:
    return bool(_WRITES.match(task))


def _undated(text: str, today: date) -> tuple[str, Day | None]:
    """In "on Monday to book the hall for 4 May", the first is the task's own day. A deadline comes before both."""
    day = min(days_in(text, today), key=lambda it: (it.word == "for", it.word in ("", "on") and it.start), default=None)
    return (f"{text[: day.start]} {text[day.end :]}" if day else text), day


def _request(words: str, day: Day | None, is_a_reminder: bool = False) -> Iterator[Request]:
    text = one_line(_DUE_MARKS.sub("", words)).strip(" .,;:!?-–—").replace(" ,", ",")
    timed = re.fullmatch(r"((?:at|in the) [\w:. ]{1,12}?|morning|afternoon|evening|night) to (.+)", text)
    text = f"{timed[2]} ({timed[1]})" if timed else text
    if any(map(str.isalnum, text)):
        yield Request(excerpt(text[0].upper() + text[1:], LONGEST_TASK), day.day if day else None, is_a_reminder)
