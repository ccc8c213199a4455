"""What a beat is told, and the meter through which it reaches the model."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from itertools import count
from typing import Protocol

from stillhouse.heartbeat.goals import Contract, Limit, Offer, Outcome, Shown
from stillhouse.llm.budget import REQUIRED, Section, estimate_tokens
from stillhouse.llm.chat import TEMPLATE_TOKENS, Chat, Task
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.llm.protocol import ChatReply, ChatRequest, EmbedReply, EmbedRequest
from stillhouse.llm.schema import Constraints, Reply
from stillhouse.memory.readers import Reader
from stillhouse.persona.files import IDENTITY, text_node
from stillhouse.persona.persona import Persona
from stillhouse.runs.journal import Journal
from stillhouse.runs.runs import Run
from stillhouse.store.records import Record
from stillhouse.text.dates import in_words

_ENTRY = re.compile(r"^[-*] +`?(\w+)`?: *(.+)$", re.MULTILINE)


class BeatSnapshot(Record):
    task: Task
    today: date
    persona: dict[str, str]
    offers: list[tuple[Offer, Contract]]
    context: list[Shown]
    """Recent goals, peers, open questions and notes, the most telling first."""
    public_context: list[Shown]
    public_files: list[str]
    """These two are for a goal that may write to a peer."""

    approaches: dict[str, list[tuple[str, ...]]]
    """By the kind of offer, plans that have borne fruit."""

    wordings: list[str]
    """Of the goals that it would be idle to repeat."""

    drawn_on: list[str]
    written: list[str]
    """Fingerprints of the notes, questions and requests that it has already."""

    refused: list[str]
    """The texts of its own that the owner has turned down, or has yet to decide."""

    tokens_left_today: int
    request_room: int
    message_room: int
    proposal_queue: int
    is_guest: bool
    is_laboratory: bool
    news: str


class Found(Record):
    items: list[Shown] = []
    seconds: float = 0
    holds_secret: bool = False


class World(Protocol):
    """The home, as a beat may read it. Each answer goes into the journal, so a replay has no need of one."""

    def look(self, capability: str, text: str, reader: Reader) -> Found: ...


class Halt(Exception):
    """The goal ends here."""

    def __init__(self, outcome: Outcome, note: str, limit: Limit | None = None) -> None:
        self.outcome = outcome
        self.note = note
        self.limit = limit


def tokens_of(request: ChatRequest, reply: ChatReply | None = None) -> int:
    """What a call cost, or with no reply the most that it can. A server that reports nothing is estimated."""
    prompt = sum(estimate_tokens(message.content) for message in request.messages) + TEMPLATE_TOKENS
    if reply is None:
        return prompt + request.options.reply_tokens
    return (reply.prompt_tokens or prompt) + (reply.reply_tokens or estimate_tokens(reply.content))


@dataclass
class Briefing:
    """It is also the model that its own calls go to, so that a repair is metered like any other call."""

    snapshot: BeatSnapshot
    run: Run
    journal: Journal
    world: World | None
    contract: Contract
    tokens: int = 0
    seen: dict[str, Shown] = field(default_factory=dict)
    """All that was put before the model."""
    files_seen: set[str] = field(default_factory=set)
    reader: Reader = Reader.OWNER
    """Whom the goal gathers for: the public, for as long as it may write to a peer."""

    counts: Counter[str] = field(default_factory=Counter)
    _calls: "count[int]" = field(default_factory=count)

    @cached_property
    def persona(self) -> Persona:
        return Persona.of(self.snapshot.persona)

    @property
    def context(self) -> list[Shown]:
        return self.snapshot.context if self.reader is Reader.OWNER else self.snapshot.public_context

    def may_show(self, path: str) -> bool:
        """Whether the model may see a file of the character. If so, it counts as seen."""
        is_shown = path in (self.snapshot.persona if self.reader is Reader.OWNER else self.snapshot.public_files)
        if is_shown:
            self.files_seen.add(text_node(self.snapshot.persona[path]))
        return is_shown

    @property
    def prompts(self) -> dict[str, str]:
        return self.snapshot.task.prompts

    @property
    def is_outside(self) -> bool:
        return any(item.outside for item in self.seen.values())

    def look(self, capability: str, text: str = "") -> Found:
        def from_the_world() -> Found:
            assert self.world
            return self.world.look(capability, text, self.reader)

        return self.journal.read([capability, text, self.reader], Found, from_the_world)

    def keep_time(self) -> None:
        if self.look("clock").seconds >= self.contract.seconds:
            raise Halt("stopped", f"It had used its {self.contract.seconds} seconds.", "time")

    def entry(self, glossary: str, name: str) -> str:
        """A line of a prompt that is a list of `name: text`."""
        return str(dict(_ENTRY.findall(self.prompts[f"heartbeat-{glossary}"])).get(name, name))

    def described(self, actions: Iterable[str]) -> str:
        return "\n".join(f"- {action}: {self.entry('capabilities', action.partition(' ')[0])}" for action in actions)

    def ask(
        self,
        prompt: str,
        reply_type: type[Reply],
        limits: Constraints,
        needed: Sequence[tuple[str, Shown]] = (),
        context: Iterable[Shown] = (),
        **slots: object,
    ) -> Reply:
        """`needed` has a heading for each item. Of `context`, the last goes first when the window is short."""
        task = self.snapshot.task.seeded(self.run.seed, next(self._calls))
        fence = Fence(task.seed)
        items = [*(("", item) for item in context), *needed]

        def section(rank: int, heading: str, item: Shown) -> Section:
            label = f"{heading} {self.entry('labels', item.label)}".strip()
            text = fence.around(item.text)
            priority = REQUIRED if rank >= len(items) - len(needed) else -rank
            return Section("user", fill(self.prompts["heartbeat-item"], label=label, text=text), priority)

        identity = self.persona.identity if self.may_show(IDENTITY) else ""
        sections = [
            Section("system", fill(self.prompts["answer-identity"], identity=identity), priority=1),
            Section("system", fill(self.prompts["heartbeat"])),
            Section("system", fill(self.prompts["answer-today"], day=in_words(self.snapshot.today))),
            *(section(rank, *pair) for rank, pair in enumerate(items)),
            Section("user", fill(self.prompts[f"heartbeat-{prompt}"], tag=fence.tag, **slots)),
        ]
        self.seen |= {item.id: item for _, item in items}
        return Chat(self, task, self.counts).ask(sections, reply_type, limits)

    def chat(self, request: ChatRequest) -> ChatReply:
        """A call is made only if the longest reply would still keep within both limits."""
        self.keep_time()
        at_most = self.tokens + tokens_of(request)
        if at_most > self.contract.tokens:
            raise Halt("stopped", f"Its next call could have passed its {self.contract.tokens:,} tokens.", "tokens")
        if at_most > self.snapshot.tokens_left_today:
            raise Halt("stopped", "Its next call could have passed the day's ceiling.", "daily_tokens")
        reply = self.journal.chat(request)
        self.tokens += tokens_of(request, reply)
        return reply

    def embed(self, request: EmbedRequest) -> EmbedReply:
        return self.journal.embed(request)
