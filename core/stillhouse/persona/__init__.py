"""Who the agent is: identity, constitution, rules and skills, and the gate through which they change."""

from stillhouse.persona.audiences import undecided_files
from stillhouse.persona.dependents import Dependent
from stillhouse.persona.files import kind_and_name, read_files
from stillhouse.persona.persona import Persona
from stillhouse.persona.standing import MAX_WINDOW_MINUTES
from stillhouse.persona.templates import CHARACTER_FOR, PURPOSES, characters

__all__ = [
    "CHARACTER_FOR",
    "MAX_WINDOW_MINUTES",
    "PURPOSES",
    "Dependent",
    "Persona",
    "characters",
    "kind_and_name",
    "read_files",
    "undecided_files",
]
