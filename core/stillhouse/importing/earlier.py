"""Makes documents of the notes that a release without documents has stored. Their episodes stay as they are."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice

from stillhouse.importing.episodes import about_of
from stillhouse.importing.parts import as_a_note, lines_in
from stillhouse.importing.versions import UNPLACED, Arrival, first_version, text_hash, voice_of
from stillhouse.memory.episodes import Logged
from stillhouse.memory.filing import DocumentChanged, file_holds
from stillhouse.memory.memory import Decided, Memory
from stillhouse.store.database import AMONG, as_list

FILED_UP_TO = "filed_up_to"
FILED_AT_ONCE = 500
_EXPORTS = ("keep", "notion")


def file_earlier_notes(memory: Memory, now: datetime) -> None:
    """It can be broken off, and begun again."""
    memory.database.set_fact(FILED_UP_TO, str(memory.episodes.head().seq))
    files = iter(_by_file(memory).items())
    while batch := list(islice(files, FILED_AT_ONCE)):
        with memory.database.transaction():
            decisions = [decided for file, parts in batch for decided in _filed(memory, file, parts)]
            for decided in decisions:
                decided.redo(memory, now)
            memory.log_decisions(decisions, now)


def is_from_before_documents(memory: Memory, episodes: Iterable[str]) -> bool:
    last = int(memory.database.fact(FILED_UP_TO) or 0)
    return bool(memory.database.value(f"SELECT 1 FROM episodes WHERE seq <= ? AND id {AMONG}", last, as_list(episodes)))


def was_erased_as_markdown(memory: Memory, arrival: Arrival) -> bool:
    """An earlier release stored a note whole, as it was saved, and erased it under that id."""
    blank = arrival.blank
    *title, note = blank.passages
    passages = (*title, note.model_copy(update={"text": arrival.as_saved.strip()}))
    details = blank.details | ({} if arrival.about.format == "note" else {"format": arrival.about.format})
    return memory.episodes.is_erased(blank.model_copy(update={"passages": passages, "details": details}).id)


def _by_file(memory: Memory) -> dict[str, list[str]]:
    files: dict[str, list[str]] = {}
    for logged in memory.episodes.all():
        if logged.episode.kind != "document" or logged.episode.layout:
            continue
        holders = memory.followed.holders_of([logged.id])
        if not memory.followed.ever_filed([logged.id]):
            holders = {UNPLACED + logged.id}
        for file in sorted(holders):
            files.setdefault(file, []).append(logged.id)
    return {file: parts for file, parts in files.items() if not memory.documents.at(file)}


def _filed(memory: Memory, file: str, ids: list[str]) -> Iterator[Decided]:
    parts: list[Logged] = list(filter(None, map(memory.episodes.load, ids)))
    if not parts:
        return
    episode = parts[0].episode
    about = about_of(
        as_a_note(episode).model_copy(update={"format": episode.details.get("format", "note"), "left_out": []})
    )
    origin = next(iter(memory.imports.holding(parts[0].id)), "")
    facts = {
        "number": 1,
        "parts": [part.id for part in parts],
        "text_hash": text_hash([line for part in parts for line in lines_in(part.episode)], episode),
        "voice": voice_of(episode),
        "only_adds": about.format in _EXPORTS,
    }
    version = first_version(memory, file, origin, about).model_copy(update=facts)
    yield from file_holds(memory, file, version.parts)
    yield DocumentChanged.of(None, version).model_copy(update={"held_since": parts[0].recorded_at})
