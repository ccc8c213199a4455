"""`instruct`: a rule in the owner's own words, in one step."""

import re
from itertools import count

from stillhouse.errors import BadInput, Conflict
from stillhouse.persona.audit import Event
from stillhouse.persona.files import Change
from stillhouse.persona.persona import Persona
from stillhouse.persona.rules import Rule
from stillhouse.persona.skills import name_from
from stillhouse.text.sentences import is_question, sentences
from stillhouse.text.words import words
from stillhouse.workspace import Workspace

NOTE = "A standing instruction."

_FOR_GOOD = re.compile(
    r"\b(?:from (?:now|here) on|going forward|henceforth)\b|^(?:please,? )?(?:always|never(?! mind)|in future)\b",
    re.IGNORECASE,
)


def instruction_in(message: str) -> str | None:
    return next((it for it in sentences(message) if _FOR_GOOD.search(it) and not is_question(it)), None)


def instruct(workspace: Workspace, text: str) -> Event:
    if not text:
        raise BadInput("The instruction is empty. Say what every answer should do.")
    with workspace.writing("instruct"):
        files = workspace.gate.record_edits(workspace.clock())
        for rule in Persona.of(files.texts).rules:
            if rule.text == text:
                raise Conflict(f"{rule.path} says that already.")
        name = name_from(" ".join(words(text))) or ""
        name = name if "-" in name else "instruction"  # One word names little, and a README is never loaded.
        names = (name if number == 1 else f"{name}-{number}" for number in count(1))
        rules = (Rule(name=name, text=text, repeat=True) for name in names)
        rule = next(rule for rule in rules if rule.path not in files.texts and rule.path not in files.unreadable)
        change = Change(path=rule.path, before=None, after=rule.markdown())
        return workspace.gate.rewrite([change], workspace.clock(), NOTE)
