"""Decides in code whether a draft is worth the owner's time. A model is no judge of its own work."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from stillhouse.growth.drafting import Objection, Precedent, ProposalDraft
from stillhouse.growth.planning import Brief
from stillhouse.memory.audiences import Audiences
from stillhouse.memory.episode import ANONYMOUS, circle_of
from stillhouse.memory.text_vectors import TextVectors
from stillhouse.persona.diffs import added_text
from stillhouse.persona.files import IDENTITY, kind_and_name
from stillhouse.persona.gate import unfit
from stillhouse.persona.persona import Persona
from stillhouse.persona.proposals import Proposals, Stored
from stillhouse.store.records import Record
from stillhouse.text.copying import PromptPhrases
from stillhouse.text.hazards import has_secret, hazard_in
from stillhouse.text.words import words

SAME_LIKENESS = 0.7
SAME_REWRITE_LIKENESS = 0.85  # Any two rewrites of one file are on one subject.
PRECEDENTS_SHOWN = 4
REASON_LIKENESS = 0.3
PRECEDENTS_KEPT = 500

_ID = re.compile(
    r"\b(?:pat|ep|src|run|ans|prop)-[0-9a-f]{6,}|\b(?=[0-9a-f]*\d)(?=\d*[a-f])[0-9a-f]{8,}\b|\b[PE]\d+\b|(?<!\w)@\w|#\d"
)
_FRAME = re.compile(
    r"^name: .*|^description: (?:use when)?|^\d+\. ", re.MULTILINE | re.IGNORECASE
)  # All skills share it.
_ROLES = {ANONYMOUS, "unknown", "assistant", "owner", "user", "agent"}


def screen(
    draft: ProposalDraft, brief: Brief, persona: Persona, prompts: Iterable[str], budget: int
) -> Objection | None:
    """What is wrong with a draft in itself."""
    added = added_text(draft.changes)
    after = persona.changed(draft.changes)
    if all(words(change.before or "") == words(change.after or "") for change in draft.changes):
        return Objection(name="no_change")
    outside = any(item.authors or circle_of(item.source_type) == "outside" for item in brief.evidence)
    hazard = hazard_in("\n".join((added, draft.title, draft.reason)), outside=outside)
    if hazard:
        return Objection(name=hazard, hint=f"it holds a {hazard.replace('_', ' ')}")
    if added and not brief.changes and PromptPhrases(prompts).make_up(added):
        return Objection(name="copied_prompt", hint="it repeats the instructions instead of following them")
    written = {change.path for change in draft.changes}
    triggers = [skill.description for skill in after.skills if skill.path in written]
    known = {skill.description for skill in persona.skills}
    if any(_names_someone(trigger, brief.people) for trigger in triggers if trigger not in known):
        return Objection(name="trigger_names_someone", hint="the description must name a situation, not a person or id")
    if unfit(persona, after, draft.changes, budget):
        return Objection(name="does_not_fit", hint="it is too long")
    return None


class Queue(Record):
    room: int
    precedents: list[Precedent]


class Compared(Record):
    objection: Objection | None = None
    moved: float | None = None


@dataclass
class Comparer:
    """Holds a draft against the persona, the waiting proposals and those that the owner has refused."""

    layer: str
    proposals: Proposals
    audiences: Audiences
    vectors: TextVectors
    persona: Persona
    secrets: Sequence[str]

    def queue(self, brief: Brief, cap: int) -> Queue:
        ours = [stored for stored in self._precedents() if stored.content.layer == self.layer]
        material = " ".join(self.persona.texts.get(item.id, item.text) for item in brief.evidence)
        likeness = self.vectors.likeness(material, list(map(_gist, ours))) if ours else []
        ranked = sorted(zip(likeness, ours, strict=True), key=lambda pair: -pair[0])
        nearest = (stored for alike, stored in ranked if self._may_show(stored, alike, brief))
        precedents = [
            Precedent(
                id=s.content.id,
                status=s.status,
                title=s.content.title,
                added=added_text(s.content.changes),
                note=s.note,
            )
            for s in islice(nearest, PRECEDENTS_SHOWN)
        ]
        return Queue(room=cap - self.proposals.count_pending(), precedents=precedents)

    def _may_show(self, precedent: Stored, likeness: float, brief: Brief) -> bool:
        """The owner's reason is private. It is worth a private proposal only where it bears on the brief."""
        if brief.hidden is None:
            return True
        if precedent.status == "rejected":
            return likeness >= REASON_LIKENESS
        return self.audiences.is_public(precedent.content.id)

    def compare(self, draft: ProposalDraft, brief: Brief) -> Compared:
        added = added_text(draft.changes)
        first = draft.changes[0]
        # Known secrets are checked here so that the journal holds the verdict, and no snapshot needs their values.
        if has_secret("\n".join((added, draft.title, draft.reason)), self.secrets):
            return Compared(objection=Objection(name="secret"))
        if brief.changes:  # Rules that code words all read alike, and it has compared them by their checks.
            return Compared()
        # Skills that give different answers read much alike, and must stay apart.
        objection = (None if brief.answer else self._like_existing(draft, brief)) or self._like_precedent(draft, brief)
        if first.path == IDENTITY and first.before and first.after:
            [likeness] = self.vectors.likeness(first.after, [first.before])
            return Compared(objection=objection, moved=round(min(max(1 - likeness, 0), 1), 2))
        return Compared(objection=objection)

    def _like_existing(self, draft: ProposalDraft, brief: Brief) -> Objection | None:
        first = draft.changes[0]
        kind = kind_and_name(draft.changes[0].path)[0]
        if first.before is not None or kind == "identity":
            return None
        [(_, gist)] = [pair for pair in _gists(self.persona.changed(draft.changes), kind) if pair[0] == first.path]
        existing = [pair for pair in _gists(self.persona, kind) if pair[0] not in (brief.hidden or ())]
        likeness = self.vectors.likeness(gist, [text for _, text in existing])
        alike, path = max(zip(likeness, (path for path, _ in existing), strict=True), default=(0, ""))
        if alike < SAME_LIKENESS:
            return None
        if kind == "skill":
            return Objection(name="like_existing", hint="an existing skill covers this, so update it", target=path)
        return Objection(name="like_existing")

    def _like_precedent(self, draft: ProposalDraft, brief: Brief) -> Objection | None:
        first = draft.changes[0]
        added = added_text(draft.changes)
        kind = kind_and_name(first.path)[0]
        paths = {change.path for change in draft.changes}
        for stored in (stored for stored in self._precedents() if stored.content.kind == kind):
            theirs = stored.content.changes
            their_added = added_text(stored.content.changes)
            overlaps = not paths.isdisjoint(change.path for change in theirs)
            if brief.answer and not overlaps:
                continue
            if added and their_added:
                least = SAME_LIKENESS if first.before is None else SAME_REWRITE_LIKENESS
                is_same = self.vectors.likeness(_FRAME.sub("", added), [_FRAME.sub("", their_added)])[0] >= least
            else:  # A refused deletion may return only on evidence that is all new.
                shared = {item.id for item in brief.evidence} & {item.id for item in stored.content.evidence}
                is_same = theirs == draft.changes and (bool(shared) or stored.status == "pending")
            if stored.status != "pending":
                if is_same:
                    return Objection(name="rejected_before")
            elif is_same or (overlaps and stored.content.layer == self.layer):
                return Objection(name="already_waiting")
        return None

    def _precedents(self) -> list[Stored]:
        return self.proposals.with_status("pending", "rejected", "rolled_back", limit=PRECEDENTS_KEPT)


def _gist(stored: Stored) -> str:
    return added_text(stored.content.changes) or stored.content.title


def _gists(persona: Persona, kind: str) -> list[tuple[str, str]]:
    if kind == "constitution":
        return [(clause.path, clause.text) for clause in persona.clauses]
    return [(part.path, part.gist) for part in (persona.skills if kind == "skill" else persona.rules)]


def _names_someone(trigger: str, people: Iterable[str]) -> bool:
    spaced = f" {' '.join(words(trigger))} "
    names = {" ".join(words(name)) for name in people} - _ROLES
    return bool(_ID.search(trigger)) or any(len(name) > 2 and f" {name} " in spaced for name in names)
