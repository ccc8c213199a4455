"""What a prompt holds only because a small model needs it. Each was seen to fail without it."""

from collections.abc import Iterator

from stillhouse.chat.scenes import Scene
from stillhouse.llm.budget import REQUIRED, Section
from stillhouse.llm.prompts import fill
from stillhouse.memory.cases import Case
from stillhouse.persona.rules import Rule
from stillhouse.recall import Evidence, Query


def acknowledgement(scene: Scene, prompts: dict[str, str]) -> Iterator[Section]:
    """Without a turn between the material and the message, it goes on in the material's form.

    It keeps to what it has said itself. Given the same as an order, it declines everything or nothing.
    """
    found = scene.found
    if found.of("excerpt"):
        # With room for more, it adorns a right answer with what the notes do not say, and the check then drops both.
        brief = "answer-fact" if Query(scene.situation).wants_one_fact else "answer-promise"
        yield Section("user", "", reply=fill(prompts["answer-whole" if found.is_whole else brief]))
    elif found.of("pattern", "message", "enclosed") or any(turn.is_touched for turn in scene.turns):
        yield Section("user", "", reply=fill(prompts["answer-noted"]))


def cases_come_first(scene: Scene) -> bool:
    """It follows what it read last, whatever the dates say. So a later note has to come after the cases."""
    notes = (item.at for item in scene.found.of("excerpt") if item.is_owners)
    return any(at and all(at > case.at for case in scene.cases) for at in notes)


def in_reading_order(scene: Scene) -> list[Case]:
    """For the same reason: of two answers the later comes last, but of two labels the nearer."""
    shown = [case for case in reversed(scene.cases) if case.comment or not scene.found.is_settled]
    return shown if scene.found.choices else sorted(shown, key=lambda case: case.at)


def notes_in_reading_order(scene: Scene, notes: list[list[Evidence]]) -> list[tuple[int, list[Evidence]]]:
    """Likewise, each with its rank: the latest comes last, and of undated ones for a fact, the best."""
    ranked = list(enumerate(notes))[:: 1 if scene.found.is_whole else -1]
    return sorted(ranked, key=lambda pair: (pair[1][0].is_dated, pair[1][0].is_dated and pair[1][0].at))


def after_the_cases(prompts: dict[str, str], priority: float = REQUIRED) -> Section:
    """In one turn with the message, it may copy the cases out."""
    return Section("user", "", priority, reply=fill(prompts["case-promise"]))


def is_said_last(rule: Rule) -> bool:
    """It heeds an instruction best right after the message."""
    return rule.repeat or bool(rule.topics)
