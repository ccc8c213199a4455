"""What a layer may look at when it plans, and the briefs that it hands to the model."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import zip_longest

from stillhouse.chat import Actions
from stillhouse.habits import Text
from stillhouse.llm.budget import estimate_tokens
from stillhouse.memory.memory import Memory
from stillhouse.memory.readers import Reader
from stillhouse.memory.text_vectors import TextVectors
from stillhouse.persona.audiences import character_for
from stillhouse.persona.evidence import (
    Evidence,
    Witnessed,
    admissible,
    days_of,
    file_evidence,
    shortfall,
    without_cut_off,
    witnessed,
)
from stillhouse.persona.files import Change, text_node
from stillhouse.persona.persona import Persona
from stillhouse.persona.proposals import Proposals, Stored
from stillhouse.persona.rules import TextKind
from stillhouse.store.lineage import made_from
from stillhouse.store.records import Record
from stillhouse.store.settings import Settings
from stillhouse.text.clean import one_line
from stillhouse.text.sentences import excerpt

LEAST_PATTERNS = 3
LEAST_DAYS = 2
EVIDENCE_CHARACTERS = 600
NAME_CHARACTERS = 120
FRAME_TOKENS = 60
EVIDENCE_SHARE = 0.45


class Contrast(Record):
    """For a taste that code cannot measure."""

    kind: TextKind
    said: list[str]
    """The owner's complaints."""
    pairs: list[tuple[str, str]]
    """Failing those, a text that they did not like, and one that they did."""
    known: list[str]


class Brief(Record):
    """One question for the model."""

    evidence: list[Evidence]
    covers: list[str]
    """What is not asked about again, once the model has answered."""
    files: list[str] = []
    """The persona's files that the model is shown."""
    target: str | None = None
    """The one that it must change, if it changes any."""
    people: list[str] = []
    """The names that a trigger must not hold."""
    verdict: str = ""
    """A reason that code has found, where no model is needed."""
    held_out: list[str] = []
    """Cases of the same kind that the model is not shown."""
    answer: str = ""
    """The one answer that all of its cases want."""
    changes: list[Change] = []
    """What code has worked out, under this title."""
    title: str = ""
    contrast: Contrast | None = None
    drawn: list[str] = []
    """What decides its audience, besides its evidence."""
    hidden: list[str] | None = None
    """If all of it is public, the private files. They are not shown, so that the proposal can be public too."""


class Theme(Record):
    """One that is passed over."""

    id: str
    text: str
    """Both of its most typical piece of evidence."""
    lacks: str


@dataclass
class Planner:
    layer: str
    memory: Memory
    persona: Persona
    settings: Settings
    vectors: TextVectors
    prompt_tokens: int
    in_view: Callable[[str], list[int]]
    """The live patterns that pass a view, best first."""
    now: datetime
    texts: Sequence[Text] = ()
    """What the agent has written, for the layer that learns from it."""
    counts: Counter[str] = field(default_factory=Counter)
    waiting: list[Theme] = field(default_factory=list)
    so_far: str = ""
    """How much there is of what the layer needs, in words for the owner."""

    @cached_property
    def actions(self) -> Actions:
        return Actions(self.memory.database)

    @cached_property
    def considered(self) -> dict[str, list[str]]:
        return Proposals(self.memory.database).considered(self.layer)

    @cached_property
    def proposals(self) -> dict[str, Stored]:
        """This layer's own, but for the stale."""
        stored = Proposals(self.memory.database).with_status("pending", "approved", "rejected", "rolled_back", "worse")
        return {item.content.id: item for item in stored if item.content.layer == self.layer}

    @cached_property
    def busy(self) -> set[str]:
        """The files for which this layer has a proposal waiting."""
        pending = (item.content for item in self.proposals.values() if item.status == "pending")
        return {change.path for content in pending for change in content.changes}

    @cached_property
    def _is_laboratory(self) -> bool:
        """A laboratory reaches nobody, and has to be able to learn from one peer in one sitting."""
        return bool(self.memory.database.fact("laboratory"))

    def skip(self, reason: str) -> None:
        self.counts[f"dropped.{reason}"] += 1

    def decided(self, nodes: Collection[str]) -> list[Stored]:
        """The proposal that came of each of these nodes, as often as it did."""
        return [self.proposals[name] for node in nodes for name in self.considered.get(node, ())]

    def home_of(self, earlier: Sequence[Stored]) -> str | None:
        """The skill that came of several pieces of a theme's evidence. `earlier` is from `decided`."""
        paths = Counter(change.path for it in earlier if it.status == "approved" for change in it.content.changes)
        skills = {skill.path for skill in self.persona.skills}
        return next((path for path, count in paths.most_common() if path in skills and count >= LEAST_PATTERNS), None)

    def admitted(self, items: Sequence[Witnessed], least_days: int = LEAST_DAYS) -> list[Evidence]:
        """The evidence that a proposal may rest on. If that is too little, there is none, and the report says why."""
        evidence = self._enough_of(items, least_days)
        if evidence:
            self.counts["uncorroborated_evidence_left_out"] += len(items) - len(evidence)
            return evidence
        reason, lacks = shortfall(items, LEAST_PATTERNS)
        self.skip(reason)
        for typical in (item.evidence for item in items[:1]):
            # A case may hold an outsider's own words, and a report is shown to assistants.
            text = excerpt(one_line(typical.text), NAME_CHARACTERS) if typical.id.startswith("pat-") else "Corrections"
            self.waiting.append(Theme(id=typical.id, text=text, lacks=lacks))
        return []

    def _enough_of(self, items: Sequence[Witnessed], least_days: int = LEAST_DAYS) -> list[Evidence]:
        is_laboratory = self._is_laboratory
        evidence = [item.evidence for item in items] if is_laboratory else admissible(items)
        is_enough = len(evidence) >= LEAST_PATTERNS and (len(days_of(evidence)) >= least_days or is_laboratory)
        return evidence if is_enough else []

    def with_audience(self, brief: Brief) -> Brief:
        """Every brief passes through here on its way to the model."""
        texts = self.persona.texts
        ids = [*(item.id for item in brief.evidence), *brief.held_out, *filter(None, [brief.target])]
        nodes = [text_node(texts[name]) if name in texts else name for name in ids]
        # A rated answer is shown with what the owner said of it.
        records = made_from(self.memory.database, filter(self.actions.has, ids))
        drawn = sorted(node for node in records if node.startswith("ep-"))
        if not self.memory.audiences.is_public(*nodes, *drawn):
            return brief.model_copy(update={"drawn": drawn})
        hidden = sorted(texts.keys() - character_for(self.memory.database, texts, Reader.PUBLIC))
        # A brief about a file goes on showing it, and its proposal is as private as that file.
        files = brief.files if brief.verdict else [path for path in brief.files if path not in hidden]
        return brief.model_copy(update={"hidden": hidden, "files": files})

    def ids_of(self, numbers: Sequence[int]) -> dict[int, str]:
        return {pattern.number: pattern.id for pattern in self.memory.patterns.texts(numbers)}

    def brief_from(self, offered: Sequence[int], most: int) -> Brief | None:
        """Take the best of these patterns that fit a prompt, from as many days as there are, if they are enough."""
        found = [witnessed(self.memory, number) for number in offered[: most * 3]]
        whole = without_cut_off(found)
        self.counts["cut_off_evidence_left_out"] += len(found) - len(whole)
        # One private pattern would make the proposal private. It is left for another, if the public ones will do.
        public = self.memory.audiences.only_for(Reader.PUBLIC, whole, lambda item: item.evidence.id)
        if not self._is_laboratory and self._enough_of([it for it in public if it.evidence.id not in self.considered]):
            whole = public
        chosen = []
        room = self.prompt_tokens * EVIDENCE_SHARE
        for item in _varied(whole)[:most]:
            room -= estimate_tokens(excerpt(item.evidence.text, EVIDENCE_CHARACTERS)) + FRAME_TOKENS
            if room >= 0:
                chosen.append(item)
        evidence = self.admitted(chosen)
        if not evidence:
            return None
        ids = [item.id for item in evidence]
        people = self.memory.patterns.people_in(ids)
        return Brief(
            evidence=evidence,
            covers=ids,  # What the model has not seen can be used another time.
            # A model also files "beginners" or "the reader" under people, and those are situations.
            people=sorted({*filter(_is_proper, people), *(name for item in evidence for name in item.authors)}),
        )

    def brief_from_best(self, best_first: Sequence[int], most: int) -> Brief | None:
        """Half new evidence and half the best of all, once there is enough that is new."""
        ids = self.ids_of(best_first)
        fresh = [number for number, name in ids.items() if name not in self.considered]
        self.so_far = f"{len(fresh)} such pattern(s)"
        if len(fresh) < LEAST_PATTERNS:
            self.skip("too_little_new_evidence")
            return None
        offered = dict.fromkeys(number for pair in zip_longest(fresh, ids) for number in pair if number is not None)
        brief = self.brief_from(list(offered), most)
        if brief and all(item.id in self.considered for item in brief.evidence):
            self.skip("too_little_new_evidence")
            return None
        return brief

    def file_evidence(self, paths: Sequence[str]) -> list[Evidence]:
        return [file_evidence(self.memory, path, self.persona.texts[path]) for path in paths]

    def nodes(self, paths: Sequence[str]) -> list[str]:
        return [text_node(self.persona.texts[path]) for path in paths]


def _is_proper(name: str) -> bool:
    return name != name.lower() or not name.replace(" ", "").isalpha()


def _varied(items: Sequence[Witnessed]) -> list[Witnessed]:
    """The best of each day and of each set of authors first, so that no busy day or author crowds the others out."""
    seen: Counter[object] = Counter()
    rounds = []
    for item in items:
        day = item.evidence.days[-1:]
        authors = item.evidence.authors
        rounds.append((seen[authors] if authors else 0) + seen[day])
        seen.update([day, authors] if authors else [day])
    return [item for _, item in sorted(zip(rounds, items, strict=True), key=lambda pair: pair[0])]
