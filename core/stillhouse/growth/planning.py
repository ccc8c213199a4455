"""What a layer may look at when it plans, and the cases that it hands to the model."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import zip_longest

from stillhouse.chat import Actions
from stillhouse.llm.budget import estimate_tokens
from stillhouse.memory.memory import Memory
from stillhouse.memory.text_vectors import TextVectors
from stillhouse.memory.trust import OWNERS_WORD
from stillhouse.persona.evidence import Evidence, Witnessed, admissible, days_of, witnessed
from stillhouse.persona.files import text_node
from stillhouse.persona.persona import Persona
from stillhouse.persona.proposals import Proposals, Stored
from stillhouse.store.records import Record
from stillhouse.store.settings import Settings
from stillhouse.text.sentences import excerpt

LEAST_PATTERNS = 3
LEAST_DAYS = 2
EVIDENCE_CHARACTERS = 600
FRAME_TOKENS = 60
EVIDENCE_SHARE = 0.45


class Case(Record):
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
    counts: Counter[str] = field(default_factory=Counter)

    @cached_property
    def actions(self) -> Actions:
        return Actions(self.memory.database)

    @cached_property
    def considered(self) -> dict[str, list[str]]:
        return Proposals(self.memory.database).considered(self.layer)

    @cached_property
    def proposals(self) -> dict[str, Stored]:
        """This layer's own, but for the stale."""
        stored = Proposals(self.memory.database).with_status("pending", "approved", "rejected", "rolled_back")
        return {item.content.id: item for item in stored if item.content.layer == self.layer}

    @cached_property
    def busy(self) -> set[str]:
        """The files for which this layer has a proposal waiting."""
        pending = (item.content for item in self.proposals.values() if item.status == "pending")
        return {change.path for content in pending for change in content.changes}

    def skip(self, reason: str) -> None:
        self.counts[f"dropped.{reason}"] += 1

    def decided(self, nodes: Collection[str]) -> list[Stored]:
        """The proposal that came of each of these nodes, as often as it did."""
        return [self.proposals[name] for node in nodes for name in self.considered.get(node, ())]

    def ids_of(self, numbers: Sequence[int]) -> dict[int, str]:
        return {pattern.number: pattern.id for pattern in self.memory.patterns.texts(numbers)}

    def case_from(self, offered: Sequence[int], most: int, covers: Collection[str]) -> Case | None:
        """Take the best of these patterns that fit a prompt, from as many days as there are, if they are enough."""
        items = _across_days([witnessed(self.memory, number) for number in offered[: most * 3]])
        chosen = []
        room = self.prompt_tokens * EVIDENCE_SHARE
        for item in items[:most]:
            room -= estimate_tokens(excerpt(item.evidence.text, EVIDENCE_CHARACTERS)) + FRAME_TOKENS
            if room >= 0:
                chosen.append(item)
        # A laboratory reaches nobody, and has to be able to learn from one peer in one sitting.
        is_laboratory = bool(self.memory.database.fact("laboratory"))
        evidence = [item.evidence for item in chosen] if is_laboratory else admissible(chosen)
        if len(evidence) < LEAST_PATTERNS or (len(days_of(evidence)) < LEAST_DAYS and not is_laboratory):
            too_few_days = len(days_of([item.evidence for item in chosen])) < LEAST_DAYS
            self.skip("too_few_days" if too_few_days else "too_few_authors")
            return None
        self.counts["uncorroborated_evidence_left_out"] += len(chosen) - len(evidence)
        ids = [item.id for item in evidence]
        people = self.memory.patterns.people_in(ids)
        return Case(
            evidence=evidence,
            covers=list(covers) if len(evidence) == len(chosen) else ids,
            # A model also files "beginners" or "the reader" under people, and those are situations.
            people=sorted({*filter(_is_proper, people), *(name for item in evidence for name in item.authors)}),
        )

    def case_from_view(self, view: str, most: int) -> Case | None:
        """Half new evidence and half the best of all, once there is enough that is new."""
        ids = self.ids_of(self.in_view(view))
        fresh = [number for number, name in ids.items() if name not in self.considered]
        if len(fresh) < LEAST_PATTERNS:
            self.skip("too_little_new_evidence")
            return None
        offered = dict.fromkeys(number for pair in zip_longest(fresh, ids) for number in pair if number is not None)
        case = self.case_from(list(offered), most, [ids[number] for number in fresh])
        if case and all(item.id in self.considered for item in case.evidence):
            self.skip("too_little_new_evidence")
            return None
        return case

    def file_evidence(self, paths: Sequence[str]) -> list[Evidence]:
        """The persona's files are the owner's word: each was approved or written by hand."""
        return [Evidence(id=path, text=path, source_type="owner", trust_score=OWNERS_WORD.score) for path in paths]

    def nodes(self, paths: Sequence[str]) -> list[str]:
        return [text_node(self.persona.texts[path]) for path in paths]


def _is_proper(name: str) -> bool:
    return name != name.lower() or not name.replace(" ", "").isalpha()


def _across_days(items: Sequence[Witnessed]) -> list[Witnessed]:
    """Each day's best first, then each day's second best."""
    seen: Counter[object] = Counter()
    rounds = []
    for item in items:
        rounds.append(seen[item.evidence.days[-1:]])
        seen[item.evidence.days[-1:]] += 1
    return [item for _, item in sorted(zip(rounds, items, strict=True), key=lambda pair: pair[0])]
