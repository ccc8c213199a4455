"""The prompt for an answer. What stays the same from turn to turn comes first, where the model server caches it."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from stillhouse.chat.coaxing import (
    acknowledgement,
    after_the_cases,
    cases_come_first,
    in_reading_order,
    is_said_last,
    notes_in_reading_order,
)
from stillhouse.chat.scenes import Exchange, Scene
from stillhouse.llm.budget import Section, estimate_tokens, within
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.memory.cases import Case
from stillhouse.persona.persona import Persona
from stillhouse.recall import Evidence
from stillhouse.text.periods import day_of
from stillhouse.text.sentences import excerpt
from stillhouse.text.speech import read_message

CASE_CHARACTERS = 1500
WORDS_IN_A_SENTENCE = 20

# What is dropped first when the window is short comes last here. Within a kind, the least apt or the oldest goes.
LAST_TURN = 6000
ENCLOSED = 5800
CASES = 5500
SKILLS = 5000
TURNS = 4000
SUMMARY = 3000
EXCERPTS = 2500
PATTERNS = 2000
EPISODES = 1000


def sections_of(scene: Scene, persona: Persona, prompts: dict[str, str], fence: Fence) -> Iterator[Section]:
    yield from _character(scene, persona, prompts, fence)
    yield from _earlier(scene, prompts, fence)
    if scene.today:
        yield Section("user", fill(prompts["answer-today"], day=f"{scene.today:%A}, {scene.today}"))
    if cases_come_first(scene):
        yield from _cases(scene, prompts, fence)
    yield from _recalled(scene, prompts, fence)
    if scene.today:
        yield from acknowledgement(scene, prompts)
    if not cases_come_first(scene):
        yield from _cases(scene, prompts, fence)
    yield from (_owners_request if scene.from_owner else _outsiders_request)(scene, persona, prompts, fence)


def _character(scene: Scene, persona: Persona, prompts: dict[str, str], fence: Fence) -> Iterator[Section]:
    if persona.identity:
        yield Section("system", fill(prompts["answer-identity"], identity=persona.identity))
    clauses = "\n\n".join(filter(None, persona.constitution.values()))
    if clauses:
        yield Section("system", fill(prompts["answer-constitution"], constitution=clauses))
    # One that comes and goes with the subject would spoil the model server's cache here.
    rules = "\n\n".join(rule.text for rule in persona.rules if not (rule.topics and scene.from_owner))
    if rules:
        yield Section("system", fill(prompts["answer-rules"], rules=rules))
    if scene.today:
        yield Section("system", fill(prompts["answer-notes"]))
    if scene.publishing:
        yield Section("system", fill(prompts["outward"]))
    manner = fill(prompts["answer"])
    yield Section("system", f"{manner} {fill(prompts['answer-tag'], tag=fence.tag)}")


def _earlier(scene: Scene, prompts: dict[str, str], fence: Fence) -> Iterator[Section]:
    if scene.summary:
        yield Section("user", fill(prompts["answer-summary"], summary=fence.around(scene.summary)), SUMMARY)
    for number, turn in enumerate(scene.turns, 1):
        priority = LAST_TURN if number == len(scene.turns) else TURNS + number
        if turn.is_touched or not turn.answer or read_message(turn.question).quotes:
            yield Section("user", exchange_text(turn, scene, prompts, fence), priority)
        else:
            yield Section("user", fence.defuse(turn.question), priority, reply=fence.defuse(turn.answer))


def _recalled(scene: Scene, prompts: dict[str, str], fence: Fence) -> Iterator[Section]:
    found = scene.found

    def section(template: str, priority: float, items: Sequence[Evidence], text: str) -> Section:
        words = fence.defuse(text) if items[0].is_owners else fence.around(text)
        text = fill(prompts[f"answer-{template}"], label=items[0].label, text=words)
        return Section("user", text, priority, " ".join(item.id for item in items))

    yield from (section("pattern", PATTERNS - n, [it], it.text) for n, it in enumerate(found.of("pattern")))
    yield from (section("episode", EPISODES - n, [it], it.text) for n, it in enumerate(found.of("message")))
    for rank, note in notes_in_reading_order(scene, _by_note(found.of("excerpt"))):
        yield section("excerpt", EXCERPTS - rank / 1000, note, "\n".join(_lines_of(note)))
    yield from (section("enclosed", ENCLOSED - n, [it], it.text) for n, it in enumerate(found.of("enclosed")))


def _by_note(excerpts: Sequence[Evidence]) -> list[list[Evidence]]:
    """Those with one label share it. The note with the best comes first, and each is in its own order."""
    notes: dict[object, list[Evidence]] = {}
    for item in excerpts:
        notes.setdefault((item.place[0], item.label, item.source.partition(" > ")[0], item.is_owners), []).append(item)
    return [sorted(note, key=lambda item: item.place) for note in notes.values()]


def _lines_of(note: Sequence[Evidence]) -> Iterator[str]:
    for number, (_, section) in enumerate(groupby(note, lambda item: item.origin)):
        header = ""
        for place, item in enumerate(section):
            if not place:
                is_elsewhere = number == 0 or item.source != note[0].source or not item.headings
                yield item.origin if is_elsewhere else f"\n{' > '.join(item.headings)}"
            if item.header != header:
                header = item.header
                yield header
            yield item.text


def _skills(scene: Scene, persona: Persona, prompts: dict[str, str]) -> Iterator[Section]:
    skills = {skill.name: skill for skill in persona.skills}
    for rank, name in enumerate(scene.skills):
        text = fill(prompts["answer-skill"], name=name, trigger=skills[name].description, steps=skills[name].body)
        yield Section("user", text, SKILLS - rank, name)


def _cases(scene: Scene, prompts: dict[str, str], fence: Fence) -> Iterator[Section]:
    shown = in_reading_order(scene)
    for case in shown:
        yield Section("user", _case_text(case, prompts, fence), CASES - scene.cases.index(case), case.id)
    if shown:
        yield after_the_cases(prompts, CASES)


def _owners_request(scene: Scene, persona: Persona, prompts: dict[str, str], fence: Fence) -> Iterator[Section]:
    # As packaged it has no label. With one, a small model talks about its owner instead of to them.
    message = _owners_message(scene.situation, fence, scene.quoted_tokens)
    yield Section("user", fill(prompts["answer-request"], message=message))
    for rule in filter(is_said_last, persona.rules):
        yield Section("user", fill(prompts["answer-instruction"], instruction=rule.text), CASES + 2)
    yield from _skills(scene, persona, prompts)
    if scene.found.is_settled:
        [case] = scene.cases
        asked = _asked_in(case, fence)
        text = fill(prompts["case-settled"], question=asked, answer=fence.defuse(case.wanted))
        yield Section("user", text, CASES, case.id)


def _outsiders_request(scene: Scene, persona: Persona, prompts: dict[str, str], fence: Fence) -> Iterator[Section]:
    yield from _skills(scene, persona, prompts)
    for number, said in enumerate(scene.thread, 1):
        priority = LAST_TURN if number in (1, len(scene.thread)) else TURNS + number
        yield Section("user", fill(prompts["outward-thread"], text=fence.around(said)), priority)
    request = prompts[f"outward-{scene.publishing}" if scene.publishing else "answer-outsider"]
    yield Section("user", fill(request, tag=fence.tag, message=fence.around(scene.situation)))
    orders = "\n".join(f"- {rule.text}" for rule in persona.rules if rule.repeat)
    limits = [rule.check.max_words for rule in persona.rules if rule.check and rule.check.max_words]
    if orders and limits:  # A model counts sentences better than words.
        orders += f"\n- {fill(prompts['outward-length'], sentences=max(min(limits) // WORDS_IN_A_SENTENCE, 1))}"
    if orders:
        yield Section("user", fill(prompts["outward-rules"], rules=orders))


def exchange_text(turn: Exchange, scene: Scene, prompts: dict[str, str], fence: Fence) -> str:
    """The agent's words are fenced, since they may repeat an outsider's."""
    question = _owners_message(turn.question, fence, scene.quoted_tokens and scene.quoted_tokens * 3 // 4)
    return fill(prompts["answer-turn"], question=question, answer=fence.around(turn.answer))


def _owners_message(text: str, fence: Fence, quoted_tokens: int | None) -> str:
    """What they typed stands bare, and what they quoted is fenced where it stands."""
    shown = ""
    position = 0
    for start, end in read_message(text).spans("quotation"):
        quoted = text[start:end]
        if quoted_tokens is not None:
            quoted = within(quoted, quoted_tokens) if quoted_tokens > 0 else ""
            quoted_tokens -= estimate_tokens(fence.around(quoted))
        shown += fence.defuse(text[position:start]) + (quoted and fence.around(quoted))
        position = end
    return shown + fence.defuse(text[position:])


def _asked_in(case: Case, fence: Fence) -> str:
    if case.from_owner and read_message(case.question).quotes:
        return _owners_message(case.question, fence, CASE_CHARACTERS // 4)
    question = excerpt(case.question, CASE_CHARACTERS)
    return fence.defuse(question) if case.from_owner else fence.around(question)


def _case_text(case: Case, prompts: dict[str, str], fence: Fence) -> str:
    """What the owner wrote stands bare. A refused answer is left out if there is a better: a model may copy it."""
    lines = [fill(prompts["case"], day=day_of(case.at), question=_asked_in(case, fence))]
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
