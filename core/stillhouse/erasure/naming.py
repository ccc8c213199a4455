"""What the owner means by an id or a name: the episodes, or whatever else their words came in by."""

from collections.abc import Collection, Iterable, Sequence

from stillhouse.chat import Actions
from stillhouse.contemplation import ASSISTANT, Thoughts
from stillhouse.erasure.holdings import answer_of, holdings
from stillhouse.erasure.versions import with_whole_documents
from stillhouse.errors import BadInput, NotFound
from stillhouse.memory.episodes import Logged
from stillhouse.memory.memory import Memory
from stillhouse.persona.audit import Event
from stillhouse.persona.files import kind_and_name, paths_named
from stillhouse.store.lineage import ERASED, drawn_on, parents
from stillhouse.workspace import Workspace

_WITH_WORDS_OF_THEIR_OWN = ("prop-", "req-", "tho-", "ins-", "goal-")


def chosen_by(workspace: Workspace, names: Sequence[str], author: str | None) -> set[str]:
    """Nodes of the lineage."""
    if not (names or author):
        raise BadInput("Name the episodes to erase, or their author with --author.")
    memory = workspace.memory
    chosen = set(memory.episodes.by_author(author) if author else ())
    if author == ASSISTANT:
        chosen |= {thought.id for thought in Thoughts(memory.database).all()}
    for name in names:
        found = [node for node in _named(workspace, name) if ERASED not in parents(memory.database, node)]
        if not found and ERASED in parents(memory.database, name):
            raise BadInput(f"{name} is erased already.")
        if not found:
            raise NotFound(f"Nothing has the id or name {name}. `stillhouse why ID` shows a pattern's episodes.")
        chosen.update(found)
    return chosen | _thoughts_behind(memory, chosen) | with_whole_documents(memory, chosen)


def _named(workspace: Workspace, name: str) -> Collection[str]:
    memory = workspace.memory
    use = memory.episodes.use_of(name)
    if use in ("erasure", "gap", "decision"):
        raise BadInput(f"{name} is the record of an erasure, a repair or a decision.")
    if use:
        return [name]
    versions = _in_the_character(workspace, name)
    if versions:
        said = (parent for version in versions for parent in parents(memory.database, version))
        return [*versions, *(parent for parent in said if parent.startswith("ep-"))]
    document = memory.documents.find(name)
    if document and document.records and document.only_adds:
        raise BadInput(f"{name} is part of an export. Erase its import, {document.origin}, or an author with --author.")
    if document:
        return [name, *(memory.documents.parts_ever()[name] if document.records else ())]
    if name.startswith("imp-"):
        return [*memory.imports.episodes_of(name), *(it.document for it in memory.documents.all() if it.origin == name)]
    if name.startswith("pat-"):
        return [name, *memory.patterns.get(memory.patterns.number_of(name), workspace.clock()).episodes]
    made = {action.id for action in Actions(memory.database).in_conversation(name)} or {name}
    records = [logged.id for logged in memory.episodes.all() if not made.isdisjoint(_recorded_in(logged))]
    is_held = name.startswith(_WITH_WORDS_OF_THEIR_OWN) and any(
        held.id == name for held in holdings(memory, workspace.vault, ())
    )
    return [*records, *([name] if is_held else [])]


def _recorded_in(logged: Logged) -> list[str | None]:
    return [answer_of(logged), *map(logged.episode.details.get, ("thought", "request"))]


def _in_the_character(workspace: Workspace, name: str) -> set[str]:
    """What a revision wrote, or every version that a rule, a skill or a recipe has had."""
    history = workspace.gate.history
    if name.startswith("rev-") and name.removeprefix("rev-").isdigit():
        revision = history.get(name)
        if revision.action == "created":
            raise BadInput(f"{name} is the character that the home began with. Name one of its files.")
        return _written_by([revision], None)
    revisions = history.audit.revisions()
    written = {change.path for event in revisions for change in event.changes}
    paths = {path for path in paths_named(written, name) if kind_and_name(path)[0] in ("rule", "skill", "recipe")}
    if len(paths) > 1:
        raise BadInput(f"{name} may be {' or '.join(sorted(paths))}. Give its path.")
    return _written_by(revisions, paths)


def _written_by(revisions: Iterable[Event], paths: Collection[str] | None) -> set[str]:
    changes = (change for event in revisions for change in event.changes if paths is None or change.path in paths)
    return {f"text:{change.after}" for change in changes if change.after}


def _thoughts_behind(memory: Memory, chosen: set[str]) -> set[str]:
    """An insight's record has its thought word for word."""
    insights = {*chosen, *filter(None, map(answer_of, _loaded(memory, chosen)))}
    drawn = (node for name in insights if name.startswith("ins-") for node in drawn_on(memory.database, name))
    return {node for node in drawn if node.startswith("tho-")}


def _loaded(memory: Memory, ids: Iterable[str]) -> list[Logged]:
    return list(filter(None, map(memory.episodes.load, ids)))
