"""The step that writes an answer in the agent's own voice. It sees no home and no database."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime
from typing import Literal

from pydantic import field_validator

from stillhouse.chat.actions import Action
from stillhouse.errors import CallFailed, TooLong
from stillhouse.llm.budget import Section, estimate_tokens, fit
from stillhouse.llm.chat import Chat, messages_of
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.llm.protocol import Message
from stillhouse.llm.schema import uncut
from stillhouse.memory.cases import Case
from stillhouse.memory.excerpt import episode_of
from stillhouse.persona.files import text_hash
from stillhouse.persona.persona import Persona
from stillhouse.persona.skills import skill_path
from stillhouse.store.records import Record, added
from stillhouse.text.clean import visible
from stillhouse.text.periods import day_of
from stillhouse.text.sentences import excerpt

SHORT_ANSWER_CHARACTERS = 1200
CASE_CHARACTERS = 1500
NOTE_TOKENS = 200  # Room for asking again.

# What is dropped first when the window is short comes last here. Within a kind, the least apt or the oldest goes.
LAST_TURN = 6000
CASES = 5500
SKILLS = 5000
TURNS = 4000
SUMMARY = 3000
EXCERPTS = 2500
PATTERNS = 2000
EPISODES = 1000


class Recalled(Record):
    """A pattern, an episode or an excerpt."""

    id: str
    label: str
    text: str
    authors: tuple[str, ...]
    is_guidance: bool = added(False)
    """It is from the owner alone, so it is not fenced off."""


class Quoted(Record):
    """An excerpt. Only the owner's own conversations have any."""

    excerpt: Recalled
    at: datetime
    is_owners: bool


class Exchange(Record):
    question: str
    answer: str


class Scene(Record):
    """All that may go into the prompt."""

    situation: str
    from_owner: bool = True
    persona: dict[str, str]
    skills: list[str]
    patterns: list[Recalled] = []
    episodes: list[Recalled] = []
    excerpts: list[Quoted] = []
    """The best first."""
    cases: list[Case] = added([])
    """The nearest first. As with excerpts, only the owner's own conversations have any."""
    is_settled: bool = added(False)
    """The one case gives the very answer that is wanted here."""
    choices: list[str] = added([])
    """If there are any, the answer must be one of them."""
    today: date | None = None
    summary: str = ""
    turns: list[Exchange] = []
    publishing: Literal["comment", "reply", "post"] | None = None
    thread: list[str] = []
    """What led up to the situation in public, from the post down."""


class Composed(Record):
    text: str
    skills: list[str]
    recalled: list[Recalled]
    cases: list[Case] = added([])
    """These three hold only what did reach the prompt."""
    first_breaches: dict[str, list[str]]
    breaches: dict[str, list[str]]
    """By the name of each rule that has a check."""
    prompt: tuple[Message, ...]

    @property
    def broken_rules(self) -> dict[str, list[str]]:
        return {rule: found for rule, found in self.breaches.items() if found}

    def authors_with(self, others: Iterable[str]) -> tuple[str, ...]:
        """Every outsider behind it: these, and those of what it recalled."""
        behind = [*(item.authors for item in self.recalled), *(case.authors for case in self.cases)]
        return tuple(sorted(set(others).union(*behind)))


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
        recalled=tuple(dict.fromkeys(episode_of(item.id) for item in composed.recalled)),
        excerpts=tuple(item.id for item in composed.recalled if item.id != episode_of(item.id)),
        cases=tuple(case.id for case in composed.cases),
        summary="",
        summarised=0,
    )


def rule_checks(scene: Scene, composed: Composed) -> dict[str, tuple[bool, bool]]:
    """By the hash of a rule's text, whether the first draft kept it and whether the last did."""
    return {
        text_hash(scene.persona[f"rules/{name}.md"]): (not composed.first_breaches[name], not breaches)
        for name, breaches in composed.breaches.items()
    }


class _Answer(Record):
    answer: str

    @field_validator("answer")
    @classmethod
    def _says_something(cls, text: str) -> str:
        """A small model may write only blanks, or a fence's tags. That earns a repair."""
        if not _shown(text):
            raise ValueError("the answer is empty")
        return text


def _shown(text: str) -> str:
    return Fence.without_tags(visible(text)).strip()


def compose(scene: Scene, chat: Chat) -> Composed:
    persona = Persona.of(scene.persona)
    prompts = chat.task.prompts
    offered = list(_sections(scene, persona, prompts, Fence(chat.task.seed)))
    sections = fit(offered, chat.task.prompt_tokens - NOTE_TOKENS)
    chat.counts["sections_dropped"] += len(offered) - len(sections)

    def breaches_in(draft: str) -> dict[str, list[str]]:
        return {rule.name: list(rule.check.breaches(draft)) for rule in persona.rules if rule.check}

    text = _draft(chat, sections, scene.choices)
    first = breaches_in(text)
    faults = [f"- {rule}: {breach}" for rule, breaches in first.items() for breach in breaches]
    if faults:
        chat.counts["rules.rewrites"] += 1
        note = Section("user", fill(prompts["answer-breach"], breaches="\n".join(faults)))
        with suppress(CallFailed):  # The first draft stands, with its breaches shown.
            rewritten = _draft(chat, [*sections, note], scene.choices)
            text = min(rewritten, text, key=lambda draft: sum(map(len, breaches_in(draft).values())))
    kept = {section.source for section in sections}
    return Composed(
        text=text,
        skills=[name for name in scene.skills if f"skill {name}" in kept],
        recalled=[
            item
            for item in (*scene.patterns, *scene.episodes, *(it.excerpt for it in scene.excerpts))
            if item.id in kept
        ],
        cases=[case for case in scene.cases if case.id in kept],
        first_breaches=first,
        breaches=breaches_in(text),
        prompt=messages_of(sections),
    )


def exchange_text(turn: Exchange, prompts: dict[str, str], fence: Fence) -> str:
    # The agent's earlier words may repeat an outsider's, so they are fenced too.
    return fill(prompts["answer-turn"], question=fence.defuse(turn.question), answer=fence.around(turn.answer))


def _case_text(case: Case, prompts: dict[str, str], fence: Fence) -> str:
    """What the owner wrote stands bare. A refused answer is left out if there is a better: a model may copy it."""
    question = excerpt(case.question, CASE_CHARACTERS)
    asked = fence.defuse(question) if case.from_owner else fence.around(question)
    lines = [fill(prompts["case"], day=day_of(case.at), question=asked)]
    if case.wanted:
        is_theirs = case.is_correction or not case.authors
        wanted = fence.defuse(case.wanted) if is_theirs else fence.around(case.wanted)
        lines.append(fill(prompts["case-wanted"], answer=wanted))
    else:
        lines.append(fill(prompts["case-refused"], answer=fence.around(excerpt(case.refused, CASE_CHARACTERS))))
    if case.comment:
        lines.append(fill(prompts["case-comment"], comment=fence.defuse(case.comment)))
    return "\n".join(lines)


def tokens_in(turns: list[Exchange]) -> int:
    return sum(estimate_tokens(turn.question + turn.answer) for turn in turns)


def _draft(chat: Chat, sections: list[Section], choices: list[str]) -> str:
    try:
        text = chat.ask(sections, _Answer, {"answer": {"enum": [*choices]} if choices else {"minLength": 1}}).answer
    except TooLong:  # A reply that was cut off is never shown.
        chat.counts["answers_shortened"] += 1
        shorter = [*sections, Section("user", fill(chat.task.prompts["answer-shorter"]))]
        reply = chat.ask(shorter, _Answer, {"answer": {"minLength": 1, "maxLength": SHORT_ANSWER_CHARACTERS}})
        text = uncut(reply.answer, SHORT_ANSWER_CHARACTERS)
    text = _shown(text)
    if not text:
        raise CallFailed("The model gave an empty answer. Ask again, or choose another model.")
    return text


def _sections(scene: Scene, persona: Persona, prompts: dict[str, str], fence: Fence) -> Iterator[Section]:
    if persona.identity:
        yield Section("system", fill(prompts["answer-identity"], identity=persona.identity))
    clauses = "\n\n".join(filter(None, persona.constitution.values()))
    if clauses:
        yield Section("system", fill(prompts["answer-constitution"], constitution=clauses))
    if persona.rules:
        yield Section("system", fill(prompts["answer-rules"], rules="\n\n".join(rule.text for rule in persona.rules)))
    yield Section("system", fill(prompts["answer"]))
    if scene.today:
        yield Section("system", fill(prompts["answer-notes"]))
        yield Section("system", fill(prompts["answer-today"], day=f"{scene.today:%A}, {scene.today}"))
    if scene.publishing:
        yield Section("system", fill(prompts["outward"]))
    skills = {skill.name: skill for skill in persona.skills}
    for rank, name in enumerate(scene.skills):
        text = fill(prompts["answer-skill"], name=name, trigger=skills[name].description, steps=skills[name].body)
        yield Section("system", text, SKILLS - rank, f"skill {name}")
    if scene.cases:
        yield Section("system", fill(prompts["answer-cases"]), CASES + 1)
    for template, priority, items in (("pattern", PATTERNS, scene.patterns), ("episode", EPISODES, scene.episodes)):
        for rank, item in enumerate(items):
            words = fence.defuse(item.text) if item.is_guidance else fence.around(item.text)
            text = fill(prompts[f"answer-{template}"], label=item.label, text=words)
            yield Section("user", text, priority - rank, item.id)
    for rank, quoted in sorted(enumerate(scene.excerpts), key=lambda pair: pair[1].at):
        item = quoted.excerpt
        words = fence.defuse(item.text) if quoted.is_owners else fence.around(item.text)
        yield Section("user", fill(prompts["answer-excerpt"], label=item.label, text=words), EXCERPTS - rank, item.id)
    for rank, case in reversed(list(enumerate(scene.cases))):  # The nearest stands next to the message.
        if case.comment or not scene.is_settled:
            yield Section("user", _case_text(case, prompts, fence), CASES - rank, case.id)
    if scene.summary:
        yield Section("user", fill(prompts["answer-summary"], summary=fence.around(scene.summary)), SUMMARY)
    for number, turn in enumerate(scene.turns, 1):
        priority = LAST_TURN if number == len(scene.turns) else TURNS + number
        yield Section("user", exchange_text(turn, prompts, fence), priority)
    for number, said in enumerate(scene.thread, 1):
        priority = LAST_TURN if number in (1, len(scene.thread)) else TURNS + number
        yield Section("user", fill(prompts["outward-thread"], text=fence.around(said)), priority)
    if scene.from_owner:
        yield Section("user", fill(prompts["answer-request"], tag=fence.tag, message=fence.defuse(scene.situation)))
        # These come last, where a small model heeds them.
        for rule in (rule for rule in persona.rules if rule.repeat):
            yield Section("user", fill(prompts["answer-instruction"], instruction=rule.text), CASES + 2)
        if scene.is_settled:
            [case] = scene.cases
            asked = fence.defuse(excerpt(case.question, CASE_CHARACTERS))
            text = fill(prompts["case-settled"], question=asked, answer=fence.defuse(case.wanted))
            yield Section("user", text, CASES, case.id)
        elif scene.cases:
            yield Section("user", fill(prompts["case-closing"]), CASES + 1)
    else:
        request = prompts[f"outward-{scene.publishing}" if scene.publishing else "answer-outsider"]
        yield Section("user", fill(request, tag=fence.tag, message=fence.around(scene.situation)))
