"""`instruct`: a rule in the owner's own words, in one step."""

from itertools import count

from stillhouse.errors import BadInput, Conflict
from stillhouse.memory.episode import Episode, Passage
from stillhouse.persona.audit import Event
from stillhouse.persona.files import Change
from stillhouse.persona.persona import Persona
from stillhouse.persona.rules import Rule
from stillhouse.persona.skills import name_from
from stillhouse.text.english import FOR_GOOD, any_of, pattern
from stillhouse.text.sentences import is_question, sentences
from stillhouse.text.words import words
from stillhouse.workspace import Workspace

_FOR_GOOD = pattern(rf"{any_of(FOR_GOOD)}|^(?:please,? )?(?:always|never(?! mind)|in future)\b")


def instruction_in(message: str) -> str | None:
    return next((it for it in sentences(message) if _FOR_GOOD.search(it) and not is_question(it)), None)


def instruct(workspace: Workspace, text: str, *, public: bool | None) -> Event:
    """To give an instruction again with `public` only changes who may see it."""
    if not text:
        raise BadInput("The instruction is empty. Say what every answer should do.")
    gate = workspace.gate
    now = workspace.clock()
    with workspace.writing("instruct"):
        files = gate.record_edits(now)
        for rule in Persona.of(files.texts).rules:
            if rule.text == text and public is not None:
                return gate.set_audience(rule.path, public, now)
            if rule.text == text:
                raise Conflict(f"{rule.path} says that already.")
        name = name_from(" ".join(words(text))) or ""
        name = name if "-" in name else "instruction"  # One word names little, and a README is never loaded.
        names = (name if number == 1 else f"{name}-{number}" for number in count(1))
        rules = (Rule(name=name, text=text, repeat=True) for name in names)
        rule = next(rule for rule in rules if rule.path not in files.texts and rule.path not in files.unreadable)
        passages = (Passage(role="instruction", voice="owner", text=text),)
        said = Episode(
            kind="instruction", use="event", source_type="owner", occurred_at=now, witnessed=True, passages=passages
        )
        return gate.instruct(Change(path=rule.path, before=None, after=rule.markdown()), said, bool(public), now)
