"""The owner's editor, for the character's files, the prompts and the views. Each text is checked before it is saved."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from stillhouse.errors import BadInput, Conflict, NotFound
from stillhouse.llm.prompts import slot_problem
from stillhouse.persona.files import Change, Kind, text_hash
from stillhouse.persona.skills import MAX_NAME_CHARACTERS, is_name
from stillhouse.search import parse_seed
from stillhouse.store.database import Database
from stillhouse.store.files import read_editable, write_atomically
from stillhouse.store.home import Home
from stillhouse.store.packaged import Copy, copies, follow_package
from stillhouse.text.inputs import as_file
from stillhouse.workspace import Workspace

FileKind = Literal[Kind, "prompt", "view"]

_PLACES: dict[FileKind, str] = {
    "identity": "identity.md",
    "constitution": "constitution/{}.md",
    "rule": "rules/{}.md",
    "skill": "skills/{}/SKILL.md",
    "recipe": "recipes/{}.md",
    "goals": "goals.md",
    "prompt": "prompts/{}.md",
    "view": "views/{}.md",
}
_LONGEST_NAME_BYTES = 250


@dataclass(frozen=True)
class Editable:
    kind: FileKind
    name: str
    path: str
    text: str | None
    """None if there is no such file."""
    copy: Copy | None
    """For a prompt or a view that ships with the package."""

    @property
    def version(self) -> str:
        return "" if self.text is None else text_hash(self.text)

    @property
    def is_character(self) -> bool:
        return self.kind not in ("prompt", "view")


def editable(home: Home, kind: FileKind, name: str) -> Editable:
    """A file goes by its kind and name, so that nothing but these files can be reached."""
    is_plain = name[:1] not in ("", ".") and not {"/", "\0"} & set(name) and len(name.encode()) < _LONGEST_NAME_BYTES
    if not is_plain or name.lower() == "readme" or (kind in ("identity", "goals") and name != kind):
        raise NotFound(f"No {kind} can have that name. Use lower-case letters, digits and single hyphens.")
    path = _PLACES[kind].format(name)
    found = copies(home, only=path) if kind in ("prompt", "view") else []
    if found:
        [copy] = found
        return Editable(kind, name, path, copy.text, copy)
    if kind == "prompt":
        raise NotFound(f"There is no prompt named {name}.")
    file = home.root / path
    return Editable(kind, name, path, read_editable(file) if file.exists() else None, None)


def save(workspace: Workspace, kind: FileKind, name: str, text: str | None, version: str) -> None:
    """`version` is of the text that the owner started from. No text removes the file, or restores its default."""
    with workspace.writing("edit"):
        file = editable(workspace.home, kind, name)
        text = None if text is None else as_file(text)
        if file.version != version:
            how = "has changed since you opened it" if version else "exists already"
            raise Conflict(f"{file.path} {how}. Nothing was saved. Compare the two texts, and save again.")
        if text == file.text:
            raise Conflict(f"{file.path} is like that already, so there is nothing to save.")
        if text is not None and not text.strip():
            raise BadInput("The text is empty. Write something, or remove the file instead.")
        if file.is_character:
            workspace.gate.rewrite([Change(path=file.path, before=file.text, after=text)], workspace.clock())
        else:
            _save_guidance(workspace.home, workspace.database, file, text)


def require_new_name(name: str) -> None:
    if not is_name(name):
        raise BadInput(f"A name has 1 to {MAX_NAME_CHARACTERS} lower-case letters, digits and single hyphens.")


def _save_guidance(home: Home, database: Database, file: Editable, text: str | None) -> None:
    target = home.root / file.path
    copy = file.copy
    if target.is_symlink():
        raise Conflict(f"{file.path} is a link, which this would cut. Edit the file that it points to.")
    if text is not None and file.kind == "view":
        parse_seed(Path(file.path), text, constitution="It is not empty.")
    if copy:
        copy = replace(copy, path=Path(file.path), edited=copy.packaged if text is None else text)
        problem = slot_problem(copy)
        if problem:
            raise BadInput(f"Nothing was saved. {problem} It needs the same slots as the default.")
        text = copy.edited
    if text is None:
        target.unlink()
    else:
        write_atomically(target, text)
    follow_package(home, [copy] if copy else [])
    database.count({f"edits.{file.kind}": 1})
