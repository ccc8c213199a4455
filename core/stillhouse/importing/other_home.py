"""All but the memory of a contemplative-agent home, put into our formats. The source is only ever read."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from stillhouse.errors import BadInput, first_problem
from stillhouse.importing.fields import Imported, Text
from stillhouse.importing.finding import DOMAIN_FILE, KNOWLEDGE_FILES
from stillhouse.persona.rules import Rule
from stillhouse.persona.skills import MAX_DESCRIPTION_CHARACTERS, MAX_NAME_CHARACTERS, Skill
from stillhouse.search import parse_seed
from stillhouse.store.files import read_editable
from stillhouse.store.records import Record, digest
from stillhouse.text.clean import one_line
from stillhouse.text.front_matter import split_front_matter, with_front_matter
from stillhouse.text.sentences import excerpt

CREDENTIALS = "credentials.json"
MOST_COMMUNITIES = 20

_TAKEN = ("identity.md", "constitution", "skills", "rules", "views", "logs", DOMAIN_FILE, "config", *KNOWLEDGE_FILES)
_WHY_NOT = {
    CREDENTIALS: "it holds your Moltbook key, which is taken only with --take-key",
    "prompts": "their slots belong to another pipeline",
    ".staged": "nobody has approved these",
    "embeddings.sqlite": "every text is embedded anew",
    "commented_cache.json": "so the agent may answer a post a second time; keep to --approve for some days",
}
_SITUATION = re.compile(r"^#+ *When to Use *\n+([^#]+)|^\*\*Context:?\*\*:? *(.+)", re.IGNORECASE | re.MULTILINE)


class CarriedFiles(Record):
    """Each text is in our format, under a plain name."""

    identity: str = ""
    constitution: dict[str, str] = {}
    rules: dict[str, str] = {}
    skills: dict[str, str] = {}
    views: dict[str, str] = {}
    domain: str = ""
    communities: list[str] = []


class _Submolts(Imported):
    subscribed: list[Text] = []
    default: Text = ""


class _Domain(Imported):
    description: Text = ""
    topic_keywords: list[Text] = []
    submolts: _Submolts = _Submolts()


class _Credentials(Imported):
    api_key: str


@dataclass
class OtherHomeReader:
    left: list[str] = field(default_factory=list)
    """What could not be carried, each with the reason."""

    def home(self, root: Path) -> CarriedFiles:
        for path in sorted(root.iterdir()):
            if path.name not in _TAKEN and (path.name in _WHY_NOT or not path.name.startswith(".")):
                self.left.append(f"{path.name}: {_WHY_NOT.get(path.name, 'there is no counterpart here')}.")
        found = [path for path in (root / DOMAIN_FILE, root / "config" / DOMAIN_FILE) if path.is_file()]
        if not found:
            self.left.append(f"{DOMAIN_FILE}: it lies in that package's config folder. Import it as a file.")
        return (self.domain(found[0]) if found else CarriedFiles()).model_copy(
            update={
                "identity": "".join(self._converted([root / "identity.md"], lambda _, text: text).values()),
                "constitution": self._converted(self._markdown_in(root / "constitution"), lambda _, text: text),
                "rules": self._converted(self._markdown_in(root / "rules"), _rule),
                "skills": self._converted(self._markdown_in(root / "skills"), _skill),
                "views": self._views(root),
            }
        )

    def domain(self, path: Path) -> CarriedFiles:
        try:
            domain = _Domain.model_validate(json.loads(read_editable(path)))
        except (ValueError, RecursionError, BadInput) as error:
            self.left.append(f"{path.name}: {_reason(error)}.")
            return CarriedFiles()
        named = dict.fromkeys([domain.submolts.default, *domain.submolts.subscribed])
        communities = [name for name in named if re.fullmatch(r"[A-Za-z0-9_.-]{1,60}", name)]
        self.left += [f"{path.name}: its thresholds, which are for another prompt. See outward.relevance."]
        self.left += [f"{path.name}: the community {name}." for name in communities[MOST_COMMUNITIES:]]
        parts = (one_line(domain.description), ", ".join(map(one_line, domain.topic_keywords)))
        text = "\n\n".join(filter(None, parts)).replace("{{", "{").replace("}}", "}")
        return CarriedFiles(domain=text and f"{text}\n", communities=communities[:MOST_COMMUNITIES])

    def _views(self, root: Path) -> dict[str, str]:
        paths = self._markdown_in(root / "views")
        if paths:
            self.left.append(
                "views: their thresholds. Ours are relative to the embedder; `stillhouse views` shows them."
            )
        return {name.replace("-", "_"): text for name, text in self._converted(paths, _view).items()}

    def _markdown_in(self, folder: Path) -> list[Path]:
        paths = sorted(folder.glob("[!.]*"))
        taken = [path for path in paths if path.is_file() and path.suffix.lower() == ".md"]
        self.left += [f"{folder.name}/{path.name}: it is not a Markdown file." for path in paths if path not in taken]
        return taken

    def _converted(self, paths: list[Path], convert: Callable[[str, str], str]) -> dict[str, str]:
        texts: dict[str, str] = {}
        for path in (path for path in paths if path.is_file() and path.stem.lower() != "readme"):
            name = next(name for name in _names_for(path.stem) if name not in texts)
            try:
                text = read_editable(path)
                if not text.strip():
                    raise ValueError("it is empty")
                texts[name] = convert(name, text)
            except (ValueError, BadInput, OSError) as error:
                self.left.append(f"{path.parent.name}/{path.name}: {_reason(error)}.")
        return texts


def key_in(root: Path) -> str:
    try:
        return _Credentials.model_validate_json(read_editable(root / CREDENTIALS)).api_key.strip()
    except (ValidationError, FileNotFoundError, NotADirectoryError):
        raise BadInput(f"{root / CREDENTIALS} holds no `api_key`. Leave out --take-key.") from None


def _reason(error: Exception) -> str:
    return (first_problem(error)).rstrip(".")


def _names_for(stem: str) -> Iterator[str]:
    """Without its date if that leaves it unique."""
    for wanted in (re.sub(r"-\d{8}$", "", stem), stem, f"{stem[:40]}-{digest(ascii(stem))[:8]}"):
        name = "-".join(re.findall("[a-z0-9]+", wanted.lower()))[:MAX_NAME_CHARACTERS].strip("-")
        if name:
            yield name


def _skill(name: str, text: str) -> str:
    fields, body = split_front_matter(text)
    situation = next((match[1] or match[2] for match in _SITUATION.finditer(body)), "")
    prose = re.sub(r"(?m)^#+ .*$", "", body)
    said = fields.get("description")
    trigger = one_line(said if isinstance(said, str) and said.strip() else situation or prose)
    fields = {"name": name, "description": excerpt(trigger, MAX_DESCRIPTION_CHARACTERS // 2)}
    converted = with_front_matter(fields, body.strip())
    Skill.parse(name, converted)
    return converted


def _rule(name: str, text: str) -> str:
    return Rule.parse(name, split_front_matter(text)[1]).markdown()


def _view(name: str, text: str) -> str:
    fields, body = split_front_matter(text)
    draws_on: dict[str, object] = (
        {"draws_on": "constitution"} if "constitution" in str(fields.get("seed_from")).lower() else {}
    )
    converted = with_front_matter(draws_on, body.strip())
    parse_seed(Path(name), converted, constitution="It is not empty.")
    return converted
