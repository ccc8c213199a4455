"""Only code says that something was kept, scheduled or forgotten. A model says so whether it is true or not."""

import re

from stillhouse.text import english
from stillhouse.text.english import any_of, pattern
from stillhouse.text.sentences import sentence_ends

KEPT = "What you stated is kept."
NOT_KEPT = "Nothing was kept as your word. `/remember TEXT` keeps a note."
NOT_SCHEDULED = "No reminder was set. “Remind me on Friday to …” sets one."
SCHEDULED = "It is among your tasks."
NOT_FORGOTTEN = "Nothing was forgotten. Say “Forget …” and what it is about, to see what would go."
SAID_BY_CODE = (KEPT, NOT_KEPT, SCHEDULED, NOT_SCHEDULED, NOT_FORGOTTEN)

_HELPERS = r"(?:['’](?:ll|ve|m)|\s+(?:will|have|shall|am|going to|be sure to|make sure to|now|just|also|\w+ly))*+\s+"
_PROMISE = re.compile(
    rf"\bI(?!\s+(?:remember|note|forget|forgot|keep|save)\b){_HELPERS}(?:(?P<kept>{any_of(english.KEEPING)})"
    rf"|(?P<scheduled>{any_of(english.SCHEDULING)})|{any_of(english.FORGETTING)})"
)
_MAY_PROMISE = re.compile(rf"\bI\b(?:{_HELPERS})?\S*(?:\s+\S*){{0,5}}\Z")
_ADDRESSED = rf"\A\W*(?:{any_of(english.OPENERS, english.ADDRESSING)}\W+)*+"
_FORGET = pattern(rf"{_ADDRESSED}(?:forget|erase (?=what|all|everything)|delete (?=what|all|everything))(?P<what>.*)\Z")
_TOLD = pattern(any_of(english.TOLD))


def without_promises(text: str, *, is_kept: bool, is_scheduled: bool = False, is_finished: bool) -> str:
    """From its "I" on, each gives way to what is so. A sentence that may yet become one is held back."""
    ends = [end for end in sentence_ends(text) if is_finished or text[end:].strip()]
    said = ""
    start = 0
    for end in (len(text[:end].rstrip()) for end in ends):
        promise = _PROMISE.search(text, start, end)
        if promise:
            truth = (SCHEDULED if is_scheduled else NOT_SCHEDULED) if promise["scheduled"] else NOT_FORGOTTEN
            truth = (KEPT if is_kept else NOT_KEPT) if promise["kept"] else truth
            before = text[start : promise.start()]
            said += before + ("… " if before.strip() else "") + truth
        else:
            said += text[start:end]
        start = end
    held = (found.start() for it in (_PROMISE, _MAY_PROMISE) if not is_finished and (found := it.search(text, start)))
    return said + text[start : min(held, default=None)]


def what_to_forget(message: str) -> str | None:
    """Its subject, if that is all that the message asks. "Forget that, who is it?" only moves on."""
    found = _FORGET.match(message.strip())
    is_all = found and len(sentence_ends(message.strip())) == 1 and not re.search("[,;:—]", found["what"])
    return _TOLD.sub("", found["what"]).strip(" .!?") if found and is_all else None
