"""Skills, in the Agent Skills format: a folder with a SKILL.md."""

import re

from pydantic import ConfigDict, Field, field_validator

from stillhouse.store.records import Record
from stillhouse.text.front_matter import split_front_matter

MAX_NAME_CHARACTERS = 64
MAX_DESCRIPTION_CHARACTERS = 1024
MAX_EXAMPLES = 20

_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")


class Skill(Record):
    """Other fields of the format, such as `license`, are allowed and ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    name: str
    description: str = Field(min_length=1, max_length=MAX_DESCRIPTION_CHARACTERS)
    """Its trigger: the situation in which it applies."""
    body: str
    examples: tuple[str, ...] = ()
    """Messages that it suits. They help to choose it, and enter no prompt."""

    @field_validator("examples", mode="before")
    @classmethod
    def _only_messages(cls, examples: object) -> list[str]:
        """Other programs use this field in their own ways, and a skill of theirs must still load."""
        listed = examples if isinstance(examples, list | tuple) else [examples]
        return [example for example in listed if isinstance(example, str) and example.strip()][:MAX_EXAMPLES]

    @field_validator("name")
    @classmethod
    def _is_name(cls, name: str) -> str:
        if not is_name(name):
            raise ValueError(f"use 1 to {MAX_NAME_CHARACTERS} lower-case letters, digits and single hyphens")
        return name

    @classmethod
    def parse(cls, folder: str, text: str) -> "Skill":
        fields, body = split_front_matter(text)
        if not fields:
            raise ValueError("it must begin with front matter that gives `name` and `description`")
        skill = cls.model_validate(fields | {"body": body})
        if skill.name != folder:
            raise ValueError(f"name: it must equal the folder's name, {folder}")
        return skill

    @property
    def path(self) -> str:
        return skill_path(self.name)

    @property
    def gist(self) -> str:
        return f"{self.description}\n{self.body}"


def skill_path(name: str) -> str:
    return f"skills/{name}/SKILL.md"


def is_name(name: str) -> bool:
    return len(name) <= MAX_NAME_CHARACTERS and _NAME.fullmatch(name) is not None


def name_from(title: str) -> str | None:
    """A name for a file from a model's words. Anything that looks like a path is refused rather than mended."""
    if re.search(r"[/\\]|\.\.", title):
        return None
    name = "-".join(re.findall(r"[a-z0-9]+", re.sub("['’]", "", title.lower()))[:6])
    is_label = re.fullmatch(r"[pc]\d+", name)  # Copied from the prompt.
    return name if is_name(name) and not is_label else None
