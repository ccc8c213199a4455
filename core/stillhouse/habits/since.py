"""What an approved change did: how the texts that it applies to fared before it, and since."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import fmean

from stillhouse.chat import Actions
from stillhouse.habits.texts import Text, texts_of
from stillhouse.memory.memory import Memory
from stillhouse.persona.audit import Audit
from stillhouse.persona.files import text_hash
from stillhouse.persona.persona import Persona
from stillhouse.persona.proposals import Content, Proposals

WATCHED_FOR = timedelta(days=90)
COMPARED = 30


@dataclass(frozen=True)
class Fared:
    decided: Sequence[Text]
    received: Sequence[Text]

    @classmethod
    def of(cls, texts: Sequence[Text]) -> "Fared":
        decided = [text for text in texts if text.decision]
        return cls(decided[-COMPARED:], [text for text in texts if text.points is not None][-COMPARED:])

    @property
    def kept(self) -> int:
        return sum(text.decision == "kept" for text in self.decided)

    @property
    def share(self) -> float:
        return self.kept / max(len(self.decided), 1)

    @property
    def points(self) -> float:
        return fmean([text.points or 0 for text in self.received] or [0])

    def __str__(self) -> str:
        said = [f"{self.kept} of {len(self.decided)} kept"] if self.decided else []
        said += [f"{self.points:.1f} votes and replies each"] if self.received else []
        return ", ".join(said) or "nothing yet"


@dataclass(frozen=True)
class Effect:
    content: Content
    before: Fared
    after: Fared


def effects(memory: Memory, now: datetime) -> Iterator[Effect]:
    """Of the recent approvals that still hold, newest first."""
    database = memory.database
    approvals = [it for it in Audit(database).revisions() if it.action == "approved" and now - it.at <= WATCHED_FOR]
    texts = texts_of(memory) if approvals else []
    for approval in reversed(approvals):
        stored = Proposals(database).get(approval.subject or "")
        if stored.status != "approved" or stored.content.layer in ("regressions", "heartbeat"):
            continue
        written = Persona.of({it.path: it.after for it in Audit(database).texts(approval.changes) if it.after})
        theirs = [text for text in texts if all(rule.holds_for(text.kind) for rule in written.rules)]
        since = [text for text in theirs if text.at > approval.at]
        for skill in written.skills:  # It answers only for the texts in which it was used.
            since = [text for text in since if _has_used(Actions(database), text, written.texts[skill.path])]
        yield Effect(stored.content, Fared.of([text for text in theirs if text.at <= approval.at]), Fared.of(since))


def _has_used(actions: Actions, text: Text, skill: str) -> bool:
    return actions.has(text.id) and text_hash(skill) in actions.get(text.id).skills.values()
