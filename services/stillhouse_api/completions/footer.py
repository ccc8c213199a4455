"""What `ask` prints beside an answer. A chat client has only the answer's own text to show it in."""

from collections.abc import Iterator, Sequence

from stillhouse.chat import Answer
from stillhouse.checking import OPENINGS_OF_REMARKS, without_marks
from stillhouse.text import day_of, excerpt, one_line

RULE = "\n\n---\n"
QUOTED_CHARACTERS = 600


def footer(answer: Answer, notices: Sequence[str]) -> str:
    paragraphs = "\n\n".join(_paragraphs(answer, notices))
    return paragraphs and RULE + paragraphs


def without_footer(text: str) -> str:
    """The client sends it back, and the model must not learn to write one, nor the marks."""
    start = max(text.rfind(RULE + opening) for opening in OPENINGS_OF_REMARKS)
    return without_marks(text[:start]) if start >= 0 else text


def _paragraphs(answer: Answer, notices: Sequence[str]) -> Iterator[str]:
    for title, sources in answer.citations:
        lines = [title]
        for source in sources:
            words = f": {_as_text(excerpt(source.text, QUOTED_CHARACTERS))}" if source.text else ""
            lines.append(f"- {source.mark}{_as_text(source.origin)}, {day_of(source.at)}{words}")
        yield "\n".join(lines)
    yield from answer.remarks
    if answer.cases and not answer.followed:
        yield f"It was shown {len(answer.cases)} of your cases."
    yield from (f"It breaks the rule {_as_text(rule)}." for rule in answer.breaches)
    if answer.instruction:
        yield "To make that a rule for every answer, open this conversation in the console."
    yield from map(_as_text, notices)


def _as_text(text: str) -> str:
    """In a code span, so that a file's name or a note's words cannot be a link or a picture."""
    return "`" + one_line(text).replace("`", "'") + "`"
