"""What the layers share in putting a brief to the model. It sees no home and no database."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from stillhouse.growth.planning import EVIDENCE_CHARACTERS, Brief, Planner
from stillhouse.llm.budget import Section
from stillhouse.llm.chat import Chat
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.llm.schema import Constraints, Reply, uncut
from stillhouse.persona.files import Change
from stillhouse.persona.persona import Persona
from stillhouse.persona.skills import Skill, skill_path
from stillhouse.store.records import Record
from stillhouse.text.clean import one_line
from stillhouse.text.front_matter import split_front_matter, with_front_matter
from stillhouse.text.sentences import excerpt
from stillhouse.text.words import words

REASON_CHARACTERS = 400
TRIGGER_CHARACTERS = 300
STEP_CHARACTERS = 300
MOST_STEPS = 6
EXAMPLE_CHARACTERS = 160
MOST_EXAMPLES = 4

SKILL_LIMITS: Constraints = {
    "description": {"maxLength": TRIGGER_CHARACTERS},
    "steps": {"maxItems": MOST_STEPS, "items": {"type": "string", "maxLength": STEP_CHARACTERS}},
}

_NUMBERING = re.compile(r"^(?:(?:step )?\d+[.):]\s+|[-*•]\s+|P\d+(?::\s*|$))", re.IGNORECASE)


class ProposalDraft(Record):
    title: str
    reason: str
    changes: tuple[Change, ...]
    cites: tuple[str, ...] = ()
    """The ids of the evidence that the model has pointed to."""


class Objection(Record):
    """Why a draft was not proposed."""

    name: str
    hint: str = ""
    """With a hint the model gets one more try."""
    target: str | None = None
    """The file that it should change instead."""


class Precedent(Record):
    id: str
    status: str
    title: str
    added: str
    note: str


@dataclass
class Drafter:
    chat: Chat
    brief: Brief
    persona: Persona
    precedents: Sequence[Precedent]
    hint: str
    seen: list[str] = field(default_factory=list)
    """The files that it has shown the model."""

    @property
    def labels(self) -> list[str]:
        return [f"P{number}" for number in range(1, len(self.brief.evidence) + 1)]

    def ask(self, prompt: str, material: Iterable[str], reply_type: type[Reply], limits: Constraints) -> Reply:
        prompts = self.chat.task.prompts
        fence = Fence(self.chat.task.seed)
        sections = [Section("system", fill(prompts[prompt])), *(Section("user", text) for text in material)]
        for rank, precedent in enumerate(self.precedents):
            text = fence.around(f"{precedent.title}\n{excerpt(precedent.added, EVIDENCE_CHARACTERS)}".strip())
            if precedent.status == "pending":
                sections.append(Section("user", fill(prompts["growth-pending"], text=text), -rank))
            else:
                reason = excerpt(precedent.note, EVIDENCE_CHARACTERS)
                sections.append(Section("user", fill(prompts["growth-rejected"], text=text, reason=reason), -rank))
        sections.append(Section("user", fill(prompts["growth-request"], tag=fence.tag)))
        if self.hint:
            sections.append(Section("user", fill(prompts["repair"], problem=self.hint)))
        return self.chat.ask(sections, reply_type, {"reason": {"maxLength": REASON_CHARACTERS}, **limits})

    def evidence(self, characters: int = EVIDENCE_CHARACTERS) -> Iterator[str]:
        prompt = self.chat.task.prompts["growth-evidence"]
        fence = Fence(self.chat.task.seed)
        for label, item in zip(self.labels, self.brief.evidence, strict=True):
            text = fence.around(excerpt(item.text, characters))
            source = f"{item.source_type}; {item.remark}" if item.remark else item.source_type
            yield fill(prompt, label=label, source=source, trust=f"{item.trust_score:.2f}", text=text)

    def cited(self, labels: Sequence[str]) -> list[str]:
        return [item.id for label, item in zip(self.labels, self.brief.evidence, strict=True) if label in labels]

    def files(self) -> Iterator[str]:
        for path in self.brief.files:
            yield self.shown(path, self.persona.texts[path])

    def shown(self, path: str, text: str, name: str = "") -> str:
        self.seen.append(path)
        return fill(self.chat.task.prompts["growth-file"], name=name or path, text=text.strip())

    def skill(self, path: str) -> Skill:
        return next(skill for skill in self.persona.skills if skill.path == path)

    def change(self, path: str, after: str | None) -> Change:
        return Change(path=path, before=self.persona.texts.get(path), after=after)

    def skill_change(
        self, name: str, description: str, steps: Iterable[str], examples: Iterable[str] = ()
    ) -> Change | Objection:
        """A rewrite keeps the other fields of a hand-written skill, such as its licence."""
        trigger = sentence(description, TRIGGER_CHARACTERS)
        kept = dict.fromkeys(filter(None, (_NUMBERING.sub("", sentence(step, STEP_CHARACTERS)) for step in steps)))
        if not kept or words(trigger) in ([], ["use", "when"]):
            return Objection(name="incomplete", hint="a skill needs a short description and short, whole steps")
        path = skill_path(name)
        fields = split_front_matter(self.persona.texts[path])[0] if path in self.brief.files else {}
        body = "\n".join(f"{number}. {step}" for number, step in enumerate(list(kept)[:MOST_STEPS], 1))
        fields |= {"name": name, "description": trigger}
        messages = list(dict.fromkeys(filter(None, (sentence(text, EXAMPLE_CHARACTERS) for text in examples))))
        if messages and "examples" not in fields:
            fields["examples"] = messages[:MOST_EXAMPLES]
        return self.change(path, with_front_matter(fields, body))


@dataclass(frozen=True)
class Layer:
    name: str
    plan: Callable[[Planner], Iterator[Brief]]
    """Lazily, the most promising first."""
    draft: Callable[[Drafter], Sequence[ProposalDraft | Objection]]
    """Empty if the model finds nothing to propose."""
    needs: str
    """For an owner who wonders why nothing was proposed."""


def by_code(drafter: Drafter) -> Sequence[ProposalDraft | Objection]:
    """For a brief that needs no model."""
    return drafted(drafter.brief.title, "", *drafter.brief.changes)


def sentence(text: str, limit: int) -> str:
    """A model's string on one line, cut back to the whole sentences within its limit."""
    return one_line(Fence.without_tags(uncut(text, limit)))


def drafted(
    title: str, reason: str, *changes: Change | Objection, cites: Iterable[str] = ()
) -> list[ProposalDraft | Objection]:
    objections = [change for change in changes if isinstance(change, Objection)]
    if objections:
        return [objections[0]]
    sound = tuple(change for change in changes if isinstance(change, Change))
    return [ProposalDraft(title=title, reason=sentence(reason, REASON_CHARACTERS), changes=sound, cites=tuple(cites))]
