"""Carries a plan out, step by step. It changes nothing itself: it gathers effects, requests and proposals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from stillhouse.heartbeat.briefing import Briefing, Halt
from stillhouse.heartbeat.effects import Effect
from stillhouse.heartbeat.goals import Offer, Shown, StepRecord
from stillhouse.heartbeat.requests import Request
from stillhouse.llm.fence import Fence
from stillhouse.llm.schema import uncut
from stillhouse.memory.patterns import fingerprint
from stillhouse.memory.readers import Reader
from stillhouse.persona.proposals import Content
from stillhouse.persona.recipes import Capability, RecipeStep
from stillhouse.store.records import Record, make_id
from stillhouse.text.clean import visible
from stillhouse.text.sentences import excerpt

TEXT_CHARACTERS = 1200
THOUGHT_CHARACTERS = 700
RECORDED_CHARACTERS = 300
EMPTY_STEPS_IN_A_STALL = 2

READING = ("search_memory", "read_inbox", "read_changes", "check_health")
MESSAGING: tuple[Capability, ...] = ("message_peer", "broadcast")
_ID_PREFIXES = {"take_note": "note", "wonder": "ques", "start_run": "task"}


class PlannedStep(Record):
    """A step as the model writes it."""

    do: str
    text: str
    with_previous: bool


class _Thought(Record):
    thought: str


@dataclass
class Execution:
    briefing: Briefing
    goal: str
    offer: Offer
    title: str
    propose: Callable[["Execution", str], str]
    """Drafts a proposal for a capability, and says what came of it."""

    is_dry: bool = False
    """A dry run reads for real and calls no model. Its effects are thrown away."""

    steps: list[StepRecord] = field(default_factory=list)
    material: list[Shown] = field(default_factory=list)
    """What the steps have found and thought."""

    effects: list[Effect] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)
    proposals: list[tuple[Content, list[str]]] = field(default_factory=list)
    """Each with the ids that it descends from."""

    @property
    def subject(self) -> list[tuple[str, Shown]]:
        """What the goal is about, for each of its later calls."""
        title = Shown(id=self.goal, label="goal", text=self.title, outside=self.briefing.is_outside)
        return [("", item) for item in (self.offer.material, title) if item]

    @property
    def found(self) -> list[str]:
        """A learning run counts too, since one is on offer only while there is something to learn from."""
        runs = [f"{e.target} {self.briefing.snapshot.news}" for e in self.effects if e.capability == "start_run"]
        return [item.id for item in self.material if item.label not in ("thought", "note")] + runs

    def carry_out(self, plan: Sequence[RecipeStep]) -> None:
        """The whole plan is held against the contract first, so that no part of a forbidden one is done."""
        contract = self.briefing.contract
        for number, step in enumerate(plan, 1):
            limit = contract.forbids(step.do)
            if limit:
                raise Halt("refused", f"Step {number} is beyond the contract's {limit}, so none was taken.", limit)
        if not any(step.capability in MESSAGING for step in plan):
            self.briefing.reader = Reader.OWNER
        done = set[tuple[str, str]]()
        previous = ""
        empty = 0
        for number, step in enumerate(plan, 1):
            if number > contract.steps:
                raise Halt("stopped", f"It had taken its {contract.steps} steps.", "steps")
            self.briefing.keep_time()
            text = _tidy(f"{step.text}\n{previous if step.with_previous else ''}")
            is_repeat = (step.do, fingerprint(text)) in done
            done.add((step.do, fingerprint(text)))
            result = "" if is_repeat else self._take(step, text)
            previous = previous if is_repeat else result
            recorded = {"text": excerpt(text, RECORDED_CHARACTERS), "result": excerpt(result, RECORDED_CHARACTERS)}
            self.steps.append(StepRecord(action=step.do, **recorded))
            empty = 0 if result else empty + 1
            if (
                is_repeat
                if self.is_dry
                else empty == EMPTY_STEPS_IN_A_STALL and number < len(plan) and not self.offer.plan
            ):
                raise Halt("stalled", f"Steps {number - 1} and {number} repeated others, or came to nothing.")

    def ask_owner(self, request: Request) -> bool:
        """Return whether the inbox had room. A guest's last place is kept for the permission that it will need."""
        snapshot = self.briefing.snapshot
        has_room = len(self.requests) < snapshot.request_room - (snapshot.is_guest and not request.effects)
        if has_room:
            self.requests.append(request)
        self.briefing.counts["heartbeat.dropped.inbox_full"] += not has_room
        return has_room

    def request(self, kind: str, text: str, **fields: object) -> Request:
        return Request.model_validate(
            {"id": make_id("req", self.goal, len(self.requests)), "at": self.briefing.run.clock, "goal": self.goal}
            | {"kind": kind, "about": self.offer.key, "text": text, "outside": self.briefing.is_outside, **fields}
        )

    def _take(self, step: RecipeStep, text: str) -> str:
        """The step's result, which is empty if it came to nothing."""
        briefing = self.briefing
        capability = step.capability
        if capability in READING:
            return "\n".join(item.text for item in self._read(capability, text or self.title))
        if capability == "reflect":
            has_nothing = self.offer.plan and not self.material
            return "(a thought)" if self.is_dry else "" if has_nothing else self._reflect("reflect", text)
        if capability in ("gather", "draft", "tell_owner"):
            return self._tell(capability, text)
        if capability in ("propose_goals", "draft_recipe"):
            return self.propose(self, capability)
        if briefing.look("secrets", text).holds_secret:
            if briefing.look("secrets", step.text).holds_secret:
                raise Halt("refused", "It wrote something shaped like a secret.")
            briefing.counts["heartbeat.dropped.secret"] += 1  # It only came with what was read.
            return ""
        if capability == "propose_setting":
            request = self.request("setting", text or self.title, setting=step.target)
            return step.target if self.ask_owner(request) else ""
        if capability != "start_run" and not self._is_worth_saying(capability, text):
            return ""
        if capability == "ask_owner":
            return text if self.ask_owner(self.request("question", text)) else ""
        name = make_id(_ID_PREFIXES.get(capability, "msg"), self.goal, len(self.effects))
        fields = {"id": name, "capability": capability, "target": step.target, "text": text, "goal": self.goal}
        self.effects.append(Effect.model_validate(fields | {"outside": briefing.is_outside}))
        return text or step.target

    def _read(self, capability: str, text: str) -> list[Shown]:
        items = self.briefing.look(capability, text).items
        self.material += [item for item in items if item not in self.material]
        self.briefing.seen |= {item.id: item for item in items}  # A later step may pass them on.
        return items

    def _tell(self, capability: str, text: str) -> str:
        """Only the notes' own lines, what the check passes, or a draft with blanks for what it made up."""
        if capability == "gather":
            told = self._read(capability, text or self.title)
        else:
            text = self._reflect("draft", "") if capability == "draft" else text
            told = self.briefing.look(capability, f"{self.title}\n{text}").items if text else []
        heading = {"draft": "A draft", "gather": "For your task"}.get(capability, "It found")
        for item in told:
            name = make_id("line", self.goal, len(self.effects))
            fields = {"id": name, "capability": "tell_owner", "target": heading, "text": item.text, "goal": self.goal}
            about = {
                "source": item.source,
                "task": self.offer.material.id if self.offer.kind == "task" and self.offer.material else "",
            }
            self.effects.append(Effect.model_validate(fields | about | {"outside": self.briefing.is_outside}))
        return "\n".join(item.text for item in told)

    def _is_worth_saying(self, capability: str, text: str) -> bool:
        snapshot = self.briefing.snapshot
        sent = sum(effect.capability in MESSAGING for effect in self.effects)
        faults = {
            "nothing_to_say": not text,
            "said_before": f"{capability} {fingerprint(text)}" in snapshot.written,
            "enough_messages": capability in MESSAGING and sent >= snapshot.message_room,
        }
        self.briefing.counts.update(f"heartbeat.dropped.{name}" for name, holds in faults.items() if holds)
        return not any(faults.values())

    def _reflect(self, kind: str, text: str) -> str:
        briefing = self.briefing
        prompt = [("", Shown(id=self.goal, label="prompt", text=text, outside=briefing.is_outside))] if text else []
        limits = {"thought": {"maxLength": THOUGHT_CHARACTERS}}
        reply = briefing.ask(kind, _Thought, limits, [*self.subject, *prompt], reversed(self.material))
        thought = _tidy(uncut(reply.thought, THOUGHT_CHARACTERS))
        if thought:
            self.material.append(Shown(id=self.goal, label="thought", text=thought, outside=briefing.is_outside))
        return thought


def _tidy(text: str) -> str:
    return excerpt(Fence.defuse(Fence.without_tags(visible(text))).strip(), TEXT_CHARACTERS)
