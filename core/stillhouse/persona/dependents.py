"""The character's files that came from an author, an episode or a pattern."""

from stillhouse.persona.audit import Audit
from stillhouse.persona.files import Files, text_node
from stillhouse.persona.history import revision_id
from stillhouse.store.database import Database
from stillhouse.store.lineage import descendants
from stillhouse.store.records import Record


class Dependent(Record):
    path: str
    revision: str | None
    """The first one that brought the influence in. Rolling it back takes the influence out."""


def dependents(database: Database, files: Files, *nodes: str) -> list[Dependent]:
    below = descendants(database, nodes)
    since: dict[str, int | None] = {}
    for event in Audit(database).revisions():
        for change in event.changes:
            if f"text:{change.after}" in below:
                since.setdefault(change.path, event.revision)
            else:
                since.pop(change.path, None)
    return [
        Dependent(path=path, revision=revision_id(since[path]) if path in since else None)
        for path, text in files.texts.items()
        if text_node(text) in below
    ]
