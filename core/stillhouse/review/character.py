"""`persona`: the character as it loads, with how each skill and rule has fared."""

from stillhouse.chat import Actions, Compliance, SkillRecord
from stillhouse.persona.persona import Persona, problems_in
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace


class SkillReport(SkillRecord):
    name: str
    description: str
    body: str
    tokens: int


class RuleReport(Record):
    name: str
    text: str
    compliance: Compliance | None
    """None if it has no check."""


class PersonaReport(Record):
    identity: str
    constitution: dict[str, str]
    rules: list[RuleReport]
    skills: list[SkillReport]
    tokens: int
    """All that is in every prompt, and the longest skill."""
    budget: int
    problems: list[str]
    """The files that are left out."""


def persona_report(workspace: Workspace) -> PersonaReport:
    files = workspace.read_character()
    actions = Actions(workspace.database)
    persona = Persona.of(files.texts)
    records = actions.skill_records(persona)
    tokens = persona.tokens_by_path()
    return PersonaReport(
        identity=persona.identity,
        constitution=persona.constitution,
        rules=[
            RuleReport(
                name=rule.name,
                text=rule.text,
                compliance=actions.compliance(files.texts[rule.path]) if rule.check else None,
            )
            for rule in persona.rules
        ],
        skills=[SkillReport(**dict(s), **dict(records[s.name]), tokens=tokens[s.path]) for s in persona.skills],
        tokens=persona.tokens,
        budget=workspace.gate.budget,
        problems=problems_in(persona, files),
    )
