"""Which of an episode's words may be taken for a fact. It is worked out on reading, so it holds for any home."""

from collections.abc import Iterator

from stillhouse.memory.episode import Episode, Passage, Span, without
from stillhouse.text.moods import Mood
from stillhouse.text.speech import read_message

AFTER_A_DRAFT = "after_a_draft"
"""The detail of an answer whose prompt held an earlier request or supposition, which it may well repeat."""

_CONVERSATIONS = ("chat", "transcript")


def unstated(episode: Episode) -> list[Span]:
    """What the owner only quoted, asked, requested or supposed, with the answer to it that they rated."""
    spans: list[Span] = []
    offset = 0
    for passage in episode.passages:
        spans += [(offset + start, offset + end) for start, end in unstated_in(passage, episode)]
        offset += len(passage.text)
    return spans


def unstated_in(passage: Passage, episode: Episode) -> Iterator[Span]:
    message = episode.passages[0]
    is_rated = episode.kind == "feedback" and episode.details.get("answer", "").startswith("ans-")
    if not (is_rated or (episode.kind in _CONVERSATIONS and message.voice == "owner")):
        return
    speech = read_message(message.text)
    if passage is message:
        # An answer makes no sense without its question.
        is_context = len(episode.passages) > 1 and not speech.suggests
        moods: list[Mood] = [] if is_context else ["question", "request", "supposition", "quotation"]
        yield from speech.spans(*moods)
    elif is_rated:
        repeats_a_draft = passage.role == "answer" and AFTER_A_DRAFT in episode.details
        if repeats_a_draft or (speech.suggests and passage.role in ("answer", "better")):
            yield 0, len(passage.text)


def stated_in(passage: Passage, episode: Episode, span: Span | None = None) -> str:
    """Of all the passage, or of that span of it."""
    kept = [span or (0, len(passage.text))]
    for left_out in unstated_in(passage, episode):
        kept = without(kept, left_out)
    return "\n".join(filter(None, (passage.text[start:end].strip() for start, end in kept)))
