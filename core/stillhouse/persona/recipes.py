"""Recipes: a fixed series of the agent's capabilities, with a few values left open. They are data, never code."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Literal, get_args

from pydantic import ConfigDict, Field, StringConstraints

from stillhouse.llm.prompts import fill, slots_in
from stillhouse.persona.checks import ONE_OR_MORE
from stillhouse.persona.skills import MAX_DESCRIPTION_CHARACTERS, is_name
from stillhouse.store.settings import Table
from stillhouse.text.english import WEEKDAYS
from stillhouse.text.front_matter import split_front_matter, with_front_matter

Plain = Literal[
    "search_memory",
    "read_inbox",
    "read_changes",
    "check_health",
    "reflect",
    "tell_owner",
    "take_note",
    "wonder",
    "ask_owner",
    "message_peer",
    "broadcast",
    "start_run",
]
"""What a recipe may be made of."""

Capability = Literal[Plain, "gather", "draft", "propose_goals", "draft_recipe", "propose_setting"]
"""The closed list."""

MOST_STEPS = 8
MOST_PARAMETERS = 3
SEPARATOR = "|"


class RecipeStep(Table):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    do: str
    """A capability, and after a space its target if it takes one."""

    text: str = ""
    with_previous: bool = False
    """Whether the result of the step before is added to the text."""

    @property
    def capability(self) -> str:
        return self.do.partition(" ")[0]

    @property
    def target(self) -> str:
        return self.do.partition(" ")[2]


class Recipe(Table):
    name: str
    description: str = Field(min_length=1, max_length=MAX_DESCRIPTION_CHARACTERS)
    parameters: tuple[Annotated[str, StringConstraints(pattern=r"^[a-z_]{1,30}$")], ...] = Field(
        (), max_length=MOST_PARAMETERS
    )
    every: Annotated[tuple[str, ...], ONE_OR_MORE] = ()
    """The weekdays on which it runs by itself, or "day"."""
    steps: tuple[RecipeStep, ...] = Field(min_length=1, max_length=MOST_STEPS)

    @classmethod
    def parse(cls, name: str, text: str) -> "Recipe":
        """Below the front matter the owner may write anything."""
        if not is_name(name):
            raise ValueError("its file needs a name of lower-case letters, digits and single hyphens")
        recipe = cls.model_validate(split_front_matter(text)[0] | {"name": name})
        if not {day.lower() for day in recipe.every} <= {"day", *WEEKDAYS} or (recipe.every and recipe.parameters):
            raise ValueError("`every` takes weekdays or `day`, and a recipe that has it can have no parameters")
        for number, step in enumerate(recipe.steps, 1):
            if step.capability not in get_args(Plain):
                raise ValueError(f"step {number} must `do` one of {', '.join(get_args(Plain))}")
            if bool(step.target) != (step.capability in ("message_peer", "start_run")):
                raise ValueError(f"step {number}: message_peer and start_run take a target, and the others a `text`")
            unknown = slots_in(step.text) - set(recipe.parameters)
            if unknown:
                raise ValueError(f"step {number} uses {{{{{min(unknown)}}}}}, which is not among the parameters")
        return recipe

    def runs_on(self, day: date) -> bool:
        return not {"day", WEEKDAYS[day.weekday()]}.isdisjoint(map(str.lower, self.every))

    @property
    def path(self) -> str:
        return f"recipes/{self.name}.md"

    @property
    def action(self) -> str:
        """What a plan calls it."""
        return f"recipe {self.name}"

    @property
    def actions(self) -> tuple[str, ...]:
        return tuple(step.do for step in self.steps)

    def filled(self, given: str) -> Sequence[RecipeStep]:
        """The values come in order, with a bar between them. The last one stands in for any that are missing."""
        values = [value.strip() for value in given.split(SEPARATOR, max(len(self.parameters) - 1, 0))]
        named = dict(zip(self.parameters, values + values[-1:] * MOST_PARAMETERS, strict=False))
        return [step.model_copy(update={"text": fill(step.text, **named)}) for step in self.steps]

    def markdown(self) -> str:
        return (
            with_front_matter(self.model_dump(mode="json", exclude={"name"}, exclude_defaults=True), "").rstrip() + "\n"
        )
