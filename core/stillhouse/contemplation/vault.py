"""Kept insights as Markdown notes with wiki links, in a folder that Obsidian can open."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from stillhouse.contemplation.insights import Embedded, Insight, Insights
from stillhouse.memory.readers import Reader
from stillhouse.persona.files import text_hash
from stillhouse.store.database import Database
from stillhouse.store.files import write_atomically
from stillhouse.text.front_matter import with_front_matter
from stillhouse.text.words import words

LINKS = 3
LEAST_LIKENESS = 0.3

_LINK = re.compile(r"\[\[(ins-[0-9a-f]+)\|[^\]]*\]\]")


def file_notes(database: Database, folder: Path) -> None:
    """Write those that are new or have grown. A note that the owner has changed, moved or deleted is left alone."""
    insights = Insights(database, Reader.OWNER)
    if database.fact("vault") != str(folder):
        database.set_fact("vault", str(folder))
        # Those that came along with a moved folder or home may be the owner's by now.
        insights.mark_unnoted(name for name in insights.kept_ids() if not (folder / f"{name}.md").exists())
    for insight_id, written in insights.due_for_a_note().items():
        item = insights.get(insight_id)
        path = folder / f"{insight_id}.md"
        if written is None or (path.is_file() and text_hash(path.read_text(errors="replace")) == written):
            note = _note(item.insight, _related(item, insights.kept()))
            write_atomically(path, note)
            written = text_hash(note)
            database.count({"contemplation.notes_written": 1})
        insights.mark_noted(insight_id, written)


def notes_in(folder: Path) -> Iterator[tuple[str, str]]:
    """Each insight's id and note, without the titles of the others that it links to."""
    return ((path.stem, _LINK.sub("", path.read_text(errors="replace"))) for path in folder.glob("ins-*.md"))


def remove_notes(database: Database, folder: Path, erased: Collection[str]) -> None:
    """The other notes lose their links to these, which carry the titles."""
    gone = {name for name in erased if name.startswith("ins-")}
    if not gone:
        return
    for path in folder.glob("ins-*.md"):
        if path.stem in gone:
            path.unlink()
            continue
        text = path.read_text(errors="replace")
        unlinked = _LINK.sub(lambda link: "(erased)" if link[1] in gone else link[0], text)
        if unlinked != text:
            write_atomically(path, unlinked)
            Insights(database, Reader.OWNER).replace_note_hash(text_hash(text), text_hash(unlinked))


def _related(item: Embedded, kept: Sequence[Embedded]) -> list[Insight]:
    others = sorted((other for other in kept if other.insight.id != item.insight.id), key=item.likeness_to)[::-1]
    return [other.insight for other in others[:LINKS] if item.likeness_to(other) >= LEAST_LIKENESS]


def _note(insight: Insight, related: Sequence[Insight]) -> str:
    fields: dict[str, object] = {
        "id": insight.id,
        "aliases": [_label(insight)],
        "type": insight.thought_type,
        "significance": insight.significance,
        "occurrences": insight.occurrences,
        "updated": insight.time.isoformat(timespec="seconds"),
        "tags": ["stillhouse/insight"],
    }
    links = [f"[[{other.id}|{_label(other)}]]" for other in related] + [f"[[{insight.thought_type} insights]]"]
    return with_front_matter(
        fields, f"# {_inert(insight.title)}\n\n{_inert(insight.content)}\n\nSee {', '.join(links)}."
    )


def _label(insight: Insight) -> str:
    return re.sub(r"[!-&(-+./:-@\[-`{-~]", "", insight.title).strip() if words(insight.title) else insight.id


def _inert(text: str) -> str:
    """Obsidian and its plugins obey HTML, embeds, tags, code spans and templates."""
    return re.sub(r"[\\`<>\[\]#$%{}=]|(?<=:):", lambda mark: f"\\{mark[0]}", text)
