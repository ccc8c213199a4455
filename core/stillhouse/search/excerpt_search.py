"""`search --excerpts`: recall's ranking, with no gate."""

from datetime import datetime

from stillhouse.memory.episode import SourceType
from stillhouse.memory.excerpt import Excerpt
from stillhouse.memory.readers import Reader
from stillhouse.recall import Query, excerpt_ranking
from stillhouse.search.searching import embed_query
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace


class ExcerptHit(Record):
    id: str
    episode: str
    text: str
    score: float
    """From 0 to 1, relative to the best for the same query."""
    source_type: SourceType
    occurred_at: datetime
    """When it was imported, if it has no date."""
    origin: str
    """The file and headings, or the kind of episode and the turn."""


def find_excerpts(
    workspace: Workspace, reader: Reader, query: str, limit: int, as_of: datetime | None, raw: bool
) -> list[ExcerptHit]:
    hits: list[ExcerptHit] = []
    withheld = 0
    ranking = excerpt_ranking(workspace, reader, Query(query), [embed_query(workspace, query)] * 2, as_of)
    with workspace.database.transaction(read_only=True):
        found = ranking.rank(limit)
    ranking.index.report()
    read = ((ranked, excerpt) for ranked in found for excerpt in ranking.read([ranked.number]).values() if excerpt.text)
    for ranked, excerpt in read:
        if excerpt.is_outside and not raw:
            withheld += len(hits) + withheld < limit
        else:
            hits.append(_hit(excerpt, ranked.score))
        if len(hits) == limit:
            break
    if withheld:
        workspace.notify(f"{withheld} of the best hold an outsider's words, and are left out. Only --raw shows them.")
    return hits


def _hit(excerpt: Excerpt, score: float) -> ExcerptHit:
    return ExcerptHit(
        id=excerpt.id,
        episode=excerpt.logged.id,
        text=excerpt.text,
        score=round(score, 4),
        source_type=excerpt.logged.episode.source_type,
        occurred_at=excerpt.logged.at,
        origin=excerpt.origin,
    )
