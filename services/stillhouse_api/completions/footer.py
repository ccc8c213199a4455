"""What `ask` prints beside an answer. A chat client has only the answer's own text to show it in."""

from collections.abc import Iterator, Sequence

from stillhouse.chat import Answer
from stillhouse.text import day_of, one_line

RULE = "\n\n---\n"
SOURCES = "Sources:"
NO_SOURCES = "This is not from your notes."
FOLLOWED = "This is from your correction."
BY_CODE = "This was worked out by code."


def footer(answer: Answer, notices: Sequence[str]) -> str:
    return RULE + "\n\n".join(_paragraphs(answer, notices))


def without_footer(text: str) -> str:
    """The client sends it back, and the model must not learn to write one."""
    start = max(text.rfind(RULE + opening) for opening in (SOURCES, NO_SOURCES, FOLLOWED, BY_CODE))
    return text[:start] if start >= 0 else text


def _paragraphs(answer: Answer, notices: Sequence[str]) -> Iterator[str]:
    sources = (f"- {_as_text(source.origin)}, {day_of(source.at)}" for source in answer.sources)
    if answer.sources:
        yield "\n".join([SOURCES, *sources])
    if answer.followed:
        yield FOLLOWED
    elif not answer.sources:
        yield BY_CODE if answer.is_by_code else NO_SOURCES
    if answer.read:
        yield answer.read.remark
    if answer.unsupported:
        yield f"In none of the notes that it read: {', '.join(map(_as_text, answer.unsupported))}"
    if any(source.text is None for source in answer.sources):
        yield "It rests on an outsider's words."
    if answer.cases and not answer.followed:
        yield f"It was shown {len(answer.cases)} of your cases."
    yield from (f"It breaks the rule {_as_text(rule)}." for rule in answer.breaches)
    if answer.instruction:
        yield "To make that a rule for every answer, open this conversation in the console."
    yield from map(_as_text, notices)


def _as_text(text: str) -> str:
    """In a code span, so that a file's name cannot be a link or a picture."""
    return "`" + one_line(text).replace("`", "'") + "`"
