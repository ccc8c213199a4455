"""`persona`: the character as it loads, with how each skill and rule has fared."""

from stillhouse.chat import Actions, Compliance, SkillRecord
from stillhouse.memory.readers import Reader
from stillhouse.persona.audiences import character_for, privacy_notice, undecided_files
from stillhouse.persona.files import Files
from stillhouse.persona.persona import Persona, problems_in
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace


class SkillReport(SkillRecord):
    name: str
    description: str
    body: str
    tokens: int
    is_public: bool = False


class RuleReport(Record):
    name: str
    text: str
    compliance: Compliance | None
    """None if it has no check."""
    is_public: bool = False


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
    private: list[str] = []
    """The files that apply only between the owner and the agent."""
    undecided: list[str] = []
    """Those of them that the owner has yet to call public or private. Until then, every draft waits for approval."""
    notices: list[str] = []
    """In a home that publishes, how to make each private rule apply there."""


def persona_report(workspace: Workspace, reader: Reader) -> PersonaReport:
    files = workspace.read_character()
    database = workspace.database
    if reader is not Reader.OWNER:
        files = Files(character_for(database, files.texts, reader))
    public = character_for(database, files.texts, Reader.PUBLIC)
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
                is_public=rule.path in public,
            )
            for rule in persona.rules
        ],
        skills=[
            SkillReport(**dict(s), **dict(records[s.name]), tokens=tokens[s.path], is_public=s.path in public)
            for s in persona.skills
        ],
        tokens=persona.tokens,
        budget=workspace.gate.budget,
        problems=problems_in(persona, files),
        private=[path for path in persona.texts if path not in public],
        undecided=[path for path in undecided_files(database) if path in files.texts],
        notices=list(filter(None, (privacy_notice(database, it.path, files.texts[it.path]) for it in persona.rules))),
    )
