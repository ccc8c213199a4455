"""`fork`: a laboratory with the same episodes, and perhaps another character, model or prompts."""

import shutil
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from stillhouse.errors import BadInput, DamagedState
from stillhouse.laboratory.homes import locate
from stillhouse.llm.prompts import slot_problem
from stillhouse.memory.episodes import Episodes
from stillhouse.memory.marks import Marked
from stillhouse.memory.readers import Reader
from stillhouse.opening import open_workspace
from stillhouse.outbox import MadeLaboratory
from stillhouse.persona.audiences import character_for
from stillhouse.persona.files import text_node
from stillhouse.persona.templates import read_template
from stillhouse.store.files import expanded, new_folder, read_editable, write_atomically
from stillhouse.store.home import REPAIR, Home
from stillhouse.store.lineage import ancestors, link
from stillhouse.store.packaged import copies
from stillhouse.store.records import Record
from stillhouse.store.settings import ContemplationSettings, load_settings, settings_file, with_environment
from stillhouse.workspace import Workspace, create_home


class Fork(Record):
    home: str
    episodes: int
    patterns: int
    """Notes and imported knowledge. What was distilled is not copied."""


def fork(source: Workspace, target: Path, template: str | None, model: str | None, prompts: Path | None) -> Fork:
    root = locate(target, source.environment).root
    files = {**_guidance(source.home, prompts), "stillhouse.toml": _settings(source, model)}
    character = read_template(template) if template else source.read_character().texts
    public = character if template else character_for(source.database, character, Reader.PUBLIC)
    with new_folder(root) as scratch:
        home = Home.locate(scratch, {})
        create_home(home, character)
        for name, text in files.items():
            write_atomically(home.root / name, text)
        records = _copy_log(source.memory.episodes, home)
        with closing(open_workspace(home, {}, lambda _: None, source.clock)) as made, made.writing("fork"):
            copied = made.memory.episodes
            is_whole = copied.count_up_to(records) == source.memory.episodes.count_up_to(records)
            if copied.head().seq != records or not is_whole:
                raise DamagedState(f"The log of {source.home.root} cannot be read whole. {REPAIR}")
            made.memory.decide(MadeLaboratory(original=source.memory.state_id), made.clock())
            # In the fork they are first versions, which would pass for hand-written ones.
            private = [Marked(node=text_node(character[path]), is_public=False) for path in character.keys() - public]
            for marked in sorted(private, key=lambda marked: marked.node):
                made.memory.decide(marked, made.clock())
            for text in () if template else character.values():  # So that erasing a rule reaches its instruction.
                above = filter(None, map(made.memory.episodes.load, ancestors(source.database, [text_node(text)])))
                link(made.database, text_node(text), (it.id for it in above if it.episode.kind == "instruction"))
            episodes = made.memory.episodes.count("experience")
            patterns = made.memory.patterns.count_by_state()
    return Fork(home=str(root), episodes=episodes, patterns=patterns.get("live", 0))


def _guidance(home: Home, prompts: Path | None) -> Mapping[str, str]:
    """The owner's own prompts and views, under those of `prompts`."""
    known = {copy.name: copy for copy in copies(home)}
    own_views = (path for path in home.root.glob("views/[!.]*.md") if f"views/{path.name}" not in known)
    texts = {f"views/{path.name}": read_editable(path) for path in own_views}
    texts |= {name: copy.edited for name, copy in known.items() if copy.edited is not None}
    if prompts is None:
        return texts
    given = sorted(expanded(prompts).glob("[!.]*.md"))
    if not given:
        raise BadInput(f"{prompts} holds no .md file. Name a folder of prompts, such as a home's prompts/.")
    for path in given:
        copy = known.get(f"prompts/{path.name}")
        if copy is None:
            raise BadInput(f"{path} is not one of the prompts. Name it as in a home's prompts/, or move it away.")
        texts[copy.name] = read_editable(path)
        problem = slot_problem(replace(copy, path=path, edited=texts[copy.name]))
        if problem:
            raise BadInput(f"{problem} It needs the same slots as the default.")
    return texts


def _settings(source: Workspace, model: str | None) -> str:
    settings = load_settings(source.home.settings_file, {})
    models = settings.model.model_copy(update={"chat": model or settings.model.chat})
    if with_environment(models, source.environment).chat != models.chat and model:
        source.notify(f"OLLAMA_MODEL is set, and overrides the fork's model. Unset it to use {model}.")
    # Two homes must not write to one vault.
    contemplation = settings.contemplation.model_copy(update={"folder": ContemplationSettings().folder})
    heartbeat = settings.heartbeat.model_copy(update={"enabled": False, "society": ""})
    memory = settings.memory.model_copy(update={"folders": ()})  # They may hold the original's insights.
    changed = {"model": models, "memory": memory, "contemplation": contemplation, "heartbeat": heartbeat}
    return settings_file(settings.model_copy(update=changed))


def _copy_log(source: Episodes, home: Home) -> int:
    """Up to the head that the source has now, so that it needs no lock. Return the head's number."""
    head = source.head()
    home.episodes.mkdir(mode=0o700, exist_ok=True)
    for path in (path for path in source.log.files() if path.name <= head.file):
        with Path(shutil.copy(path, home.episodes)).open("r+b") as copy:
            copy.truncate(head.size if path.name == head.file else path.stat().st_size)
    return head.seq
