"""The step that writes an answer in the agent's own voice. It sees no home and no database."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from functools import partial, reduce
from typing import NamedTuple

from stillhouse.chat.mending import Mender
from stillhouse.chat.scenes import Scene
from stillhouse.chat.sections import sections_of
from stillhouse.chat.showing import cleaned, settled
from stillhouse.chat.slips import takes_over, without_slips
from stillhouse.errors import CallFailed, TooLong
from stillhouse.llm.budget import Section, fit
from stillhouse.llm.chat import CUT_OFF, Chat, messages_of
from stillhouse.llm.fence import Fence
from stillhouse.llm.hearing import current_listener, heard_by
from stillhouse.llm.prompts import fill
from stillhouse.llm.protocol import Message, Prose
from stillhouse.llm.schema import Constraints, uncut, without_unopened_trace
from stillhouse.persona.actions import Action, Read
from stillhouse.persona.checks import Check
from stillhouse.persona.files import text_hash
from stillhouse.persona.persona import Persona
from stillhouse.persona.skills import skill_path
from stillhouse.recall import Evidence
from stillhouse.store.records import Record

SHORT_ANSWER_CHARACTERS = 1200
SENTENCE_CHARACTERS = 200
PUBLIC_REWRITES = 2
NOTE_TOKENS = 200  # Room for asking again.

_PLAIN_WORDS = re.compile(r"[a-zA-Z' ,]+")


class _Draft(NamedTuple):
    text: str
    is_cut_off: bool = False


class _Sentence(Record):
    sentence: str


class Composed(Record):
    text: str
    evidence: list[Evidence]
    """Only what did reach the prompt."""
    read: Read | None = None
    is_by_code: bool = False
    first_breaches: dict[str, list[str]] = {}
    breaches: dict[str, list[str]] = {}
    """By the name of each rule that has a check."""
    prompt: tuple[Message, ...]
    is_cut_off: bool = False
    """Only a streamed answer can be. It has been read by then, so it is not written again."""

    @property
    def skills(self) -> list[str]:
        return [item.id for item in self.evidence if item.kind == "skill"]

    @property
    def broken_rules(self) -> dict[str, list[str]]:
        return {rule: found for rule, found in self.breaches.items() if found}

    def authors_with(self, others: Iterable[str]) -> tuple[str, ...]:
        """Every outsider behind it: these, and those of what it recalled."""
        return tuple(sorted(set(others).union(*(item.authors for item in self.evidence))))


def action_for(
    scene: Scene, composed: Composed, action_id: str, run_id: str, at: datetime, episode: str, authors: tuple[str, ...]
) -> Action:
    """The record of a text that stands by itself, in no conversation."""
    return Action(
        id=action_id,
        run_id=run_id,
        at=at,
        conversation="",
        episode=episode,
        authors=authors,
        skills={name: text_hash(scene.persona[skill_path(name)]) for name in composed.skills},
        evidence=tuple({it.id: it.chosen for it in composed.evidence if it.kind not in ("skill", "enclosed")}.values()),
        read=composed.read,
        is_by_code=composed.is_by_code,
        character=tuple(text_hash(text) for path, text in scene.persona.items() if not path.startswith("skills/")),
        summary="",
        summarised=0,
    )


def rule_checks(scene: Scene, composed: Composed) -> dict[str, tuple[bool, bool]]:
    """By the hash of a rule's text, whether the first draft kept it and whether the last did."""
    return {
        text_hash(scene.persona[f"rules/{name}.md"]): (not composed.first_breaches[name], not breaches)
        for name, breaches in composed.breaches.items()
    }


def compose(scene: Scene, chat: Chat) -> Composed:
    persona = Persona.of(scene.persona)
    fence = Fence(scene.fence or chat.task.seed)
    sections = _fitted(scene, persona, chat, fence)
    choices = scene.found.choices
    checks = {rule.name: rule.check for rule in persona.rules if rule.check}
    orders = [rule.text for rule in persona.rules if rule.check]

    def breaches_in(draft: _Draft) -> dict[str, list[str]]:
        return {rule: list(check.breaches(draft.text)) for rule, check in checks.items()}

    def shown_of(draft: str) -> str:
        return settled(draft, list(checks.values())) if scene.is_streamed and not choices else ""

    def own(draft: _Draft) -> _Draft:
        return draft._replace(text=without_slips(draft.text, scene.situation, orders)) if scene.publishing else draft

    listener = current_listener()
    with heard_by(listener and (lambda so_far: listener(shown_of(cleaned(so_far))))):
        first = own(_draft(chat, sections, choices, shown_of))
    may_cut = scene.publishing in ("comment", "reply")
    mender = Mender(
        reduce(Check.joined, checks.values(), Check()), partial(_sentence, chat, fence), may_cut, scene.addressee
    )

    def mended(draft: _Draft) -> _Draft:
        """What the owner has read stays as it is, and so does a label."""
        return draft if choices or shown_of(f"{first.text} ") else draft._replace(text=mender(draft.text))

    draft = mended(first)
    for _ in range(PUBLIC_REWRITES if scene.publishing else 1):  # Nobody is waiting for a public text.
        faults = "\n".join(f"- {rule}: {breach}" for rule, found in breaches_in(draft).items() for breach in found)
        if not faults:
            break
        chat.counts["rules.rewrites"] += 1
        with suppress(CallFailed), heard_by(None):  # The draft stands, with its breaches shown.
            # A small model shortens a text that it sees far better than it writes a shorter one.
            seen = [Section("user", "", 0, reply=fence.defuse(draft.text))] if scene.publishing else []
            rewritten = own(_rewritten(chat, [*sections, *seen], choices, faults, shown_of(f"{first.text} "), fence))
            if not takes_over(draft.text, rewritten.text):
                draft = min(mended(rewritten), draft, key=lambda draft: sum(map(len, breaches_in(draft).values())))
    kept = {name for section in sections for name in section.source.split()}
    read = scene.found.read
    dropped = {item.place[0] for item in scene.found.of("excerpt") if item.id not in kept and item.place[0] < 0}
    return Composed(
        text=draft.text,
        evidence=[item for item in scene.found.evidence if item.id in kept],
        read=read and Read(notes=max(read.notes - len(dropped), 0), of=read.of),
        first_breaches=breaches_in(first),
        breaches=breaches_in(draft),
        prompt=messages_of(sections),
        is_cut_off=draft.is_cut_off,
    )


def _fitted(scene: Scene, persona: Persona, chat: Chat, fence: Fence) -> list[Section]:
    """A note's excerpts share a section, so the last of them are given up before that is dropped whole."""
    while True:
        offered = list(sections_of(scene, persona, chat.task.prompts, fence))
        sections = fit(offered, chat.task.prompt_tokens - NOTE_TOKENS)
        excerpts = scene.found.of("excerpt")
        if {item.id for item in excerpts} <= {name for section in sections for name in section.source.split()}:
            chat.counts["sections_dropped"] += len(offered) - len(sections)
            return sections
        last = {item.id for item in excerpts[-max(len(excerpts) // 10, 1) :]}
        chat.counts["sections_dropped"] += len(last)
        scene = scene.with_evidence([item for item in scene.found.evidence if item.id not in last])


def _sentence(chat: Chat, fence: Fence, text: str, check: Check) -> str:
    chat.counts["rules.sentences_added"] += 1
    request = fill(chat.task.prompts["answer-sentence"], text=fence.around(text), order=check.wording)
    limits: Constraints = {"sentence": {"maxLength": SENTENCE_CHARACTERS}}
    for lead_in in filter(_PLAIN_WORDS.fullmatch, check.required_lead_in):
        limits = {"sentence": {"pattern": f"^{lead_in}[a-zA-Z0-9 ,'-]{{10,{SENTENCE_CHARACTERS}}}[.?]$"}}
    with suppress(CallFailed), heard_by(None):
        return cleaned(chat.ask([Section("user", request)], _Sentence, limits).sentence)
    return ""


def _rewritten(
    chat: Chat, sections: list[Section], choices: list[str], faults: str, shown: str, fence: Fence
) -> _Draft:
    """What the owner has read stays, and only the rest is written again."""
    prompts = chat.task.prompts
    if not shown:
        return _draft(chat, [*sections, Section("user", fill(prompts["answer-breach"], breaches=faults))], choices)
    note = fill(prompts["answer-rest"], shown=fence.around(shown), breaches=faults)
    rest = _draft(chat, [*sections, Section("user", note)], choices).text
    return _Draft(rest if rest.startswith(shown) else f"{shown} …\n\n{rest}")


def _draft(
    chat: Chat, sections: list[Section], choices: list[str], shown_of: Callable[[str], str] = lambda _: ""
) -> _Draft:
    if len(choices) == 1:
        return _Draft(cleaned(choices[0]))
    if choices:
        return _Draft(cleaned(chat.ask(sections, Prose, {"answer": {"enum": [*choices]}}).answer).rstrip())
    reply = chat.write(sections)
    text = cleaned(reply.content).rstrip()
    if not reply.complete and shown_of(f"{text} "):
        return _Draft(text, is_cut_off=True)
    if not shown_of(f"{text} "):
        text = without_unopened_trace(text)
    if text and reply.complete:
        return _Draft(text)
    # A small model may write only blanks, or a fence's tags.
    count, note = ("repairs", "answer-empty") if reply.complete else ("answers_shortened", "answer-shorter")
    chat.counts[count] += 1
    with heard_by(None):
        again = chat.write([*sections, Section("user", fill(chat.task.prompts[note]))])
    if not again.complete:
        raise TooLong(CUT_OFF)
    text = without_unopened_trace(cleaned(again.content).rstrip())
    if not text:
        raise CallFailed("The model gave an empty answer. Ask again, or choose another model.")
    return _Draft(text if reply.complete else uncut(text, SHORT_ANSWER_CHARACTERS))
