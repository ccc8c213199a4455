"""Prompts: Markdown with `{{slots}}`, filled by plain substitution."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePath

from stillhouse.errors import BadInput, Notify
from stillhouse.store.packaged import Copy

_SLOT = re.compile(r"\{\{\s*+([^{}\n\"]{1,60}?)\s*+\}\}")
_EXAMPLE = re.compile(r"^## You are shown$(.*?)^## You reply$(.*?)(?=^## You are shown$|\Z)", re.MULTILINE | re.DOTALL)


def fill(template: str, /, **values: object) -> str:
    """Substitute in one pass, so that a value which looks like a slot stays text."""
    return _SLOT.sub(lambda slot: str(values[slot[1]]), template).strip()


def examples_in(text: str) -> list[tuple[str, str]]:
    """What is shown in each, and the reply."""
    return [(shown.strip(), reply.strip()) for shown, reply in _EXAMPLE.findall(text)]


def slots_in(template: str) -> set[str]:
    return set(_SLOT.findall(template))


def slot_problem(copy: Copy) -> str | None:
    """What keeps an edited prompt from being used, if anything. It needs the same slots as the packaged one."""
    if copy.edited is None:
        return None
    needed = slots_in(copy.packaged)
    found = slots_in(copy.edited)
    problems = [f"the slot {{{{{name}}}}} is missing" for name in sorted(needed - found)]
    problems += [f"the slot {{{{{name}}}}} is unknown" for name in sorted(found - needed)]
    if not copy.edited.strip():
        problems.insert(0, "it is empty")
    elif examples_in(copy.packaged) and not examples_in(copy.edited):
        problems.append('an example needs the lines "## You are shown" and "## You reply"')
    return f"{copy.path}: {'; '.join(problems)}." if problems else None


@dataclass
class Prompts:
    """The prompts in force: the owner's text where it is usable, else the package's."""

    texts: dict[str, str] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def resolve(cls, copies: Iterable[Copy]) -> "Prompts":
        prompts = cls()
        for copy in copies:
            if not copy.name.startswith("prompts/"):
                continue
            problem = slot_problem(copy)
            prompts.texts[PurePath(copy.name).stem] = copy.packaged if problem else copy.edited or copy.packaged
            if problem and copy.upgraded:
                prompts.warnings.append(
                    f"{problem} An upgrade changed this prompt, so the packaged one is used until you merge:\n"
                    + _diff(copy)
                )
            elif problem:
                prompts.errors.append(f"{problem} Mend it, or delete the file to get the default back.")
        return prompts

    def checked(self, notify: Notify) -> dict[str, str]:
        if self.errors:
            raise BadInput("\n".join(self.errors))
        for warning in self.warnings:
            notify(warning)
        return self.texts


def _diff(copy: Copy) -> str:
    yours = (copy.edited or "").splitlines()
    packaged = copy.packaged.splitlines()
    return "\n".join(difflib.unified_diff(yours, packaged, "yours", "packaged", lineterm=""))
