"""Who may see each of the character's files. A version of a file is as private as what it came from."""

from collections.abc import Mapping

from stillhouse.memory.audiences import Audiences
from stillhouse.memory.readers import Reader
from stillhouse.persona.audit import Audit, Event
from stillhouse.persona.files import Change, kind_and_name, text_hash, text_node
from stillhouse.store.blobs import is_kept
from stillhouse.store.database import Database
from stillhouse.store.lineage import link

ALWAYS_PUBLIC = ("identity", "constitution")
IN_EVERY_PROMPT = (*ALWAYS_PUBLIC, "rule")
INSTRUCTION = "A standing instruction."
"""The note of a revision that `instruct` has made."""


def character_for(database: Database, texts: Mapping[str, str], reader: Reader) -> dict[str, str]:
    return dict(Audiences(database).only_for(reader, texts.items(), lambda file: text_node(file[1])))


def changes_for(database: Database, event: Event, reader: Reader) -> list[Change]:
    """Of a revision. A file that was private before it looks new."""
    audiences = Audiences(database)

    def shown(text: str | None) -> str | None:
        return text if text is not None and audiences.allows(reader, text_node(text)) else None

    return [
        change.model_copy(update={"before": shown(change.before)})
        for change in Audit(database).texts(event.changes)
        if shown(change.before if change.after is None else change.after) is not None
    ]


def undecided_files(database: Database) -> list[str]:
    """Those that would restrain a public text, and that are private without the owner's having said so."""
    recorded = {change.path: change.after for event in Audit(database).revisions() for change in event.changes}
    return [
        path
        for path, version in sorted(recorded.items())
        if version and kind_and_name(path)[0] in IN_EVERY_PROMPT and Audiences(database).is_undecided(f"text:{version}")
    ]


def publishes(database: Database) -> bool:
    """Whether the home has ever had an adapter, or a period of activity."""
    return bool(database.fact("period") or database.fact("adapter"))


def privacy_notice(database: Database, path: str, text: str) -> str | None:
    """For a private file in a home that publishes."""
    if not publishes(database) or Audiences(database).is_public(text_node(text)):
        return None
    return (
        f"{path} is private, so it does not apply to public texts. "
        f"`stillhouse approve {path} --public` makes it apply there, where its words may be repeated."
    )


def mark_unknown_private(database: Database, texts: Mapping[str, str]) -> None:
    """For files that may be newer than the database. They must not pass for ones that the owner wrote by hand."""
    for text in texts.values():
        if not is_kept(database, text_hash(text)):
            link(database, text_node(text), [Reader.OWNER.node])


def sort_character(database: Database) -> None:
    """Records what went into the files of a release that kept no audiences."""
    for event in Audit(database).revisions():
        for change in event.changes if event.note == INSTRUCTION else ():
            link(database, f"text:{change.after}", [Reader.OWNER.node])
    commented = database.column(
        "SELECT child FROM edges JOIN outcomes ON action = parent "
        "WHERE judge = 'owner' AND comment > '' AND child GLOB 'prop-*'"
    )
    for proposal in commented:
        link(database, proposal, [Reader.OWNER.node])
