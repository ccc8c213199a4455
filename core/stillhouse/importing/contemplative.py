"""Episode records of contemplative-agent: `{"ts": ..., "type": ..., "data": {...}}`."""

import re

from stillhouse.importing.fields import Imported, Text, Time, Word
from stillhouse.memory.episode import Episode, Passage, SourceType, author_name

Engagement = tuple[str, str]
"""A post's id, and the other party or "" for what the agent sent."""

_ENGAGING = ("comment", "reply", "post")
_DETAILS = {
    "post_id",
    "relevance",
    "direction",
    "interaction_type",
    "insight_type",
    "event",
    "duration_minutes",
    "turn",
}


class Data(Imported):
    action: Word = ""
    role: Word = ""
    direction: Word = ""
    title: Text = ""
    content: Text = ""
    original_post: Text = ""
    their_comment: Text = ""
    internal_note: Text = ""
    content_summary: Text = ""
    observation: Text = ""
    target_agent: Text = ""
    target_agent_id: Text = ""
    agent_name: Text = ""
    agent_id: Text = ""
    post_id: Text = ""
    relevance: Text = ""
    interaction_type: Text = ""
    insight_type: Text = ""
    event: Text = ""
    duration_minutes: Text = ""
    turn: Text = ""

    @property
    def other_party(self) -> str:
        names = (self.target_agent, self.agent_name, self.target_agent_id, self.agent_id)
        return author_name(next((name for name in names if name.strip().lower() not in ("", "unknown")), None))


class AgentRecord(Imported):
    ts: Time
    type: Word
    data: Data

    @property
    def engagements(self) -> list[Engagement]:
        """What the companions of this record would point to."""
        if self.type == "activity" and self.data.action in _ENGAGING:
            return [(self.data.post_id, ""), (self.data.post_id, self.data.other_party)]
        return []

    @property
    def companion_of(self) -> Engagement | None:
        if self.type not in ("interaction", "post"):
            return None
        return self.data.post_id, self.data.other_party if self.data.direction == "received" else ""

    def episode(self) -> Episode:
        data = self.data
        kind = data.action if self.type == "activity" and data.action else self.type
        passages = self._passages()
        source_type = self._source_type(kind, passages)
        # Summaries and bare actions are events: distilling them yields lessons about the log, not about the world.
        has_substance = bool(passages) and (bool(self.engagements) or self.type == "dialogue")
        return Episode(
            kind=kind if re.fullmatch(r"[a-z][a-z_]{0,19}", kind) else "event",
            use="experience" if has_substance else "event",
            source_type=source_type,
            authors=() if source_type == "own" else ("peer" if self.type == "dialogue" else data.other_party,),
            occurred_at=self.ts,
            witnessed=True,
            passages=passages,
            details=data.model_dump(include=_DETAILS, exclude_defaults=True),
        )

    def _passages(self) -> tuple[Passage, ...]:
        data = self.data
        heard = data.direction == "received" or (self.type == "dialogue" and data.role != "self")
        passages = (
            Passage(role="post", voice="external", text=data.original_post),
            Passage(role="comment", voice="external", text=data.their_comment),
            Passage(role="private note", voice="own", text=data.internal_note),
            Passage(role="title", voice="own", text=data.title),
            Passage(role="message", voice="external" if heard else "own", text=data.content or data.content_summary),
            Passage(role="summary", voice="own", text=data.observation),
        )
        return tuple(passage for passage in passages if passage.text.strip())

    def _source_type(self, kind: str, passages: tuple[Passage, ...]) -> SourceType:
        voices = {passage.voice for passage in passages}
        if voices == {"external"}:
            return "external"
        # What the agent wrote in answer to someone is touched by them, even if their words were not logged.
        return "own" if kind in ("post", "session", "insight") and "external" not in voices else "mixed"
