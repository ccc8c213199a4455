"""Several homes at once."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from stillhouse.errors import BadInput
from stillhouse.store.home import Home
from stillhouse.text.clean import one_line
from stillhouse.workspace import Workspace


def locate(root: Path, environment: Mapping[str, str]) -> Home:
    """STILLHOUSE_STATE can belong to one home only: the usual one."""
    usual = Home.locate(None, environment)
    named = Home.locate(root, {})
    return usual if usual.root.resolve() == named.root.resolve() else named


def names_of(workspaces: Sequence[Workspace]) -> list[str]:
    """Each folder's name, with a number where two have the same."""
    if len({workspace.home.state.resolve() for workspace in workspaces}) < len(workspaces):
        raise BadInput("The same home is named twice. `stillhouse fork` makes a second one.")
    names = [one_line(workspace.home.root.resolve().name).lstrip(".") or "home" for workspace in workspaces]
    return [name if names.count(name) == 1 else f"{name}-{number}" for number, name in enumerate(names, 1)]
