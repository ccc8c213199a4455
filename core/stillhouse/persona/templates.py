"""The character that a new home starts with: a packaged one, or the owner's own folder."""

from pathlib import Path

from stillhouse.errors import BadInput
from stillhouse.persona.files import IDENTITY, read_files, write_files
from stillhouse.persona.persona import Persona
from stillhouse.store.files import expanded, read_editable
from stillhouse.store.packaged import PACKAGED
from stillhouse.store.settings import Purpose
from stillhouse.text.sentences import sentences

DEFAULT_CHARACTER = "contemplative"
PURPOSES: dict[Purpose, str] = {"assistant": "An assistant over your notes", "moltbook": "An agent on Moltbook"}
CHARACTER_FOR: dict[Purpose, str] = {"assistant": "assistant", "moltbook": DEFAULT_CHARACTER}


def characters() -> dict[str, str]:
    """The packaged ones, each with the first sentence of its identity."""
    identities = sorted(PACKAGED.glob(f"characters/*/{IDENTITY}"))
    return {path.parent.name: sentences(read_editable(path))[0].strip() for path in identities}


def read_template(template: str) -> dict[str, str]:
    packaged = {path.name: path for path in (PACKAGED / "characters").iterdir() if path.is_dir()}
    folder = packaged.get(template.strip().lower().replace("_", "-")) or expanded(template)
    if not folder.is_dir():
        names = ", ".join(sorted(packaged))
        raise BadInput(f"There is no character named {template!r}. Give a folder, or choose from: {names}.")
    if (folder / ".manifest.json").exists():
        raise BadInput(
            f"{folder} is a home, and its private files would become public. "
            "Use `stillhouse fork` there, or the folder character/ of `stillhouse export --research`."
        )
    files = read_files(folder)
    problems = files.unreadable | Persona.of(files.texts).problems
    if problems:
        raise BadInput("\n".join([f"The character in {folder} does not load. Mend these:", *problems.values()]))
    return files.texts


def install_template(root: Path, texts: dict[str, str]) -> bool:
    """A character that the home already has is the owner's, and is left alone. Return whether it had none."""
    if (root / IDENTITY).exists():
        return False
    missing = [path for path in texts if not (root / path).exists()]
    # The identity comes last: it marks the copy as complete.
    write_files(root, [(path, texts[path]) for path in sorted(missing, key=lambda path: path == IDENTITY)])
    return True
