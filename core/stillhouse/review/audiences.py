"""`approve NAME --public` and `--private`: the owner changes who may see something that is there already."""

from stillhouse.errors import Conflict, NotFound
from stillhouse.memory.marks import ImportMarked, Marked, add_earlier_versions
from stillhouse.memory.readers import Reader
from stillhouse.persona.files import Files, kind_and_name, paths_named, text_node
from stillhouse.persona.persona import Persona
from stillhouse.review.revisions import undoing
from stillhouse.store.records import Record
from stillhouse.text.words import words
from stillhouse.workspace import Workspace


class Audience(Record):
    subject: str
    """A file of the character, a pattern, an episode that it cites, or an import."""
    is_public: bool


def set_audience(workspace: Workspace, name: str, public: bool) -> list[Audience]:
    """The name of an approved proposal stands for the files that it wrote."""
    memory = workspace.memory
    now = workspace.clock()
    with workspace.writing("approve"):
        files = workspace.gate.record_edits(now)
        paths = _written_by(workspace, name, files) if name.startswith("prop-") else paths_named(files.texts, name)[:1]
        for path in paths:
            workspace.gate.set_audience(path, public, now)
            if public and "/" in path and not set(words(kind_and_name(path)[1])) <= set(words(files.texts[path])):
                workspace.notify(f"The name {path} is now public too. If it says more than the text, rename the file.")
        if paths:
            return [
                Audience(subject=it, is_public=memory.audiences.is_public(text_node(files.texts[it]))) for it in paths
            ]
        for number in memory.patterns.numbers_among([name]):
            # Or the same lesson would be learned from them again, as a public one.
            cited = () if public else memory.patterns.get(number, now).episodes
            nodes = [name, *memory.audiences.only_for(Reader.ASSISTANT, cited, str)]
            for node in nodes:
                memory.decide(Marked(node=node, is_public=public), now)
            return [Audience(subject=node, is_public=public) for node in nodes]
        for origin, _ in memory.imports.marks([name]):
            memory.decide(ImportMarked(origin=origin, is_public=public), now)
            if not public:
                add_earlier_versions(memory, name, now)
            episodes = memory.imports.episodes_of(name)
            return [Audience(subject=name, is_public=memory.audiences.count_public(episodes) == len(episodes))]
    raise NotFound(
        f"{name} is no rule, skill, pattern or import. `stillhouse persona`, `search` and `imports` name them."
    )


def _written_by(workspace: Workspace, proposal_id: str, files: Files) -> list[str]:
    workspace.gate.proposals.get(proposal_id)
    paths = [
        change.path for change in undoing(workspace.database, proposal_id, Persona.of(files.texts)) if change.before
    ]
    if not paths:
        raise Conflict(f"No file is as {proposal_id} wrote it. Name the file instead: `stillhouse persona` lists them.")
    return paths
