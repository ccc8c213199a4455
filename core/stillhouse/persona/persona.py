"""The persona as it is loaded from its texts. A broken file is left out and named; the rest still works."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from stillhouse.errors import first_problem
from stillhouse.llm.budget import estimate_tokens
from stillhouse.persona.constitution import Clause, clauses_of
from stillhouse.persona.files import IDENTITY, Change, Files, kind_and_name, read_files
from stillhouse.persona.recipes import Recipe
from stillhouse.persona.rules import Rule
from stillhouse.persona.skills import Skill
from stillhouse.store.home import Home
from stillhouse.text.clean import one_line


@dataclass
class Persona:
    texts: dict[str, str]
    identity: str = ""
    constitution: dict[str, str] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)
    skills: list[Skill] = field(default_factory=list)
    recipes: list[Recipe] = field(default_factory=list)
    goals: list[str] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, texts: Mapping[str, str]) -> "Persona":
        persona = cls(dict(sorted(texts.items())))
        for path, text in persona.texts.items():
            try:
                persona._load(path, text)
            except ValueError as error:
                persona.problems[path] = f"{path}: {first_problem(error)}."
        if not persona.identity:
            persona.problems[IDENTITY] = f"{IDENTITY}: it is missing or empty. Write one, or roll back its removal."
        return persona

    @classmethod
    def read(cls, home: Home) -> "Persona":
        return cls.of(read_files(home.root).texts)

    def changed(self, changes: Iterable[Change]) -> "Persona":
        texts = self.texts | {change.path: change.after for change in changes}
        return Persona.of({path: text for path, text in texts.items() if text is not None})

    @property
    def clauses(self) -> list[Clause]:
        return [clause for path in self.constitution for clause in clauses_of(path, self.texts[path])]

    def tokens_by_path(self) -> dict[str, int]:
        """What each file adds to a prompt that holds it."""
        texts = {IDENTITY: self.identity, **self.constitution}
        texts |= {part.path: part.gist for parts in (self.rules, self.skills) for part in parts}
        return {path: estimate_tokens(text) for path, text in texts.items()}

    @property
    def tokens(self) -> int:
        """All that is in every prompt, and the longest skill."""
        return self.tokens_with(self.texts)

    def tokens_with(self, paths: Iterable[str]) -> int:
        """All that is in every prompt, and the longest skill among these files."""
        by_path = self.tokens_by_path()
        skills = {skill.path: by_path.pop(skill.path) for skill in self.skills}
        return sum(by_path.values()) + max((skills.get(path, 0) for path in paths), default=0)

    def _load(self, path: str, text: str) -> None:
        match kind_and_name(path):
            case "identity", _:
                self.identity = text.strip()
            case "constitution", _:
                self.constitution[path] = text.strip()
            case "rule", name:
                self.rules.append(Rule.parse(name, text))
            case "skill", name:
                self.skills.append(Skill.parse(name, text))
            case "recipe", name:
                self.recipes.append(Recipe.parse(name, text))
            case "goals", _:
                self.goals = [one_line(clause.text) for clause in clauses_of(path, text)]


def problems_in(persona: Persona, files: Files) -> list[str]:
    return list((persona.problems | files.unreadable).values())
