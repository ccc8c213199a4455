"""Who the agent is: identity, constitution, rules and skills, and the gate through which they change."""

from stillhouse.persona.audiences import undecided_files
from stillhouse.persona.dependents import Dependent
from stillhouse.persona.files import kind_and_name, read_files
from stillhouse.persona.persona import Persona
from stillhouse.persona.standing import MAX_WINDOW_MINUTES

__all__ = ["MAX_WINDOW_MINUTES", "Dependent", "Persona", "kind_and_name", "read_files", "undecided_files"]
