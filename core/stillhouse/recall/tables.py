"""The whole table that an excerpt is a row of."""

from stillhouse.memory.excerpt import Excerpt
from stillhouse.memory.memory import Memory
from stillhouse.recall.evidence import Evidence, Table
from stillhouse.text.cutting import line_starts
from stillhouse.text.lines import Kind, cells_in

FEWEST_ROWS = 3


def table_around(memory: Memory, row: Excerpt) -> Table | None:
    """A table that goes on under the same header and headings, as after a page's end, counts as one."""
    version = memory.documents.find(row.label.document) if row.label else None
    parts = map(memory.episodes.load, version.parts) if version and row.logged.id in version.parts else [row.logged]
    found = []
    for logged in filter(None, parts):
        episode = logged.episode
        lines = episode.lines
        offset = episode.characters - len(episode.passages[-1].text)
        for line, start in zip(lines, line_starts(episode.passages[-1].text, lines), strict=True):
            if line.kind is Kind.ROW and line.place.header:
                found.append((logged.id, offset + start, line))
    own = [line.place for part, start, line in found if part == row.logged.id and start <= row.start][-1:]
    same = [
        it for it in found if own and (it[2].place.header, it[2].place.headings) == (own[0].header, own[0].headings)
    ]
    if len(same) < FEWEST_ROWS:
        return None
    sample = Evidence.of_excerpt(row, "it was calculated on")
    return Table(
        sample=sample.model_copy(update={"headings": own[0].titles, "header": own[0].header}),
        header=cells_in(own[0].header),
        rows=[cells_in(line.text) for _, _, line in same],
        ids=[f"{part}#{start}" for part, start, _ in same],
    )
