"""The last day's messages and doings, for a question that looks back on them."""

from collections.abc import Collection
from datetime import datetime, timedelta

from stillhouse.memory.episodes import Logged
from stillhouse.memory.memory import Memory
from stillhouse.recall.evidence import Evidence
from stillhouse.text.sentences import excerpt

RECENT = timedelta(days=1)
LOOKED_AT = 30
PASSAGE_CHARACTERS = 400


def recent_messages(memory: Memory, now: datetime, without_answers: Collection[str]) -> list[Evidence]:
    """Newest first."""
    found = memory.episodes.latest(LOOKED_AT + len(without_answers), since=now - RECENT)
    found = [item for item in found if not item.is_ahead and item.episode.kind not in ("document", "feedback", "case")]
    return [_as_evidence(item) for item in found if item.episode.details.get("answer") not in without_answers]


def _as_evidence(logged: Logged) -> Evidence:
    episode = logged.episode
    lines = (f"{it.role} ({it.voice}): {excerpt(it.text, PASSAGE_CHARACTERS)}" for it in episode.passages)
    return Evidence(
        kind="message",
        id=logged.id,
        text="\n".join(lines),
        label=f"{episode.kind}, {logged.at:%H:%M} UTC",
        at=logged.at,
        authors=episode.authors,
    )
