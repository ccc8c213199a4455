"""`search --excerpts`, and the same search for an answer."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice

from stillhouse.backends.deadlines import within
from stillhouse.errors import CallFailed, DamagedState, HomeBusy, ModelUnavailable
from stillhouse.llm.embedding import BATCH_SIZE
from stillhouse.llm.vectors import Vector
from stillhouse.memory.episode import SourceType
from stillhouse.memory.excerpt import Excerpt
from stillhouse.memory.readers import Reader
from stillhouse.memory.vector_table import EXCERPTS
from stillhouse.progress import no_progress
from stillhouse.search.excerpt_ranking import ExcerptRanking, Ranked
from stillhouse.search.indexing import SearchIndex
from stillhouse.search.searching import EMBED_SECONDS, embed_query
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace

READ_AT_ONCE = 16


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
    for ranked, excerpt in best_excerpts(workspace, reader, query, embed_query(workspace, query), limit, as_of):
        if excerpt.is_outside and not raw:
            withheld += len(hits) + withheld < limit
        else:
            hits.append(_hit(excerpt, ranked.score))
        if len(hits) == limit:
            break
    if withheld:
        workspace.notify(f"{withheld} of the best hold an outsider's words, and are left out. Only --raw shows them.")
    return hits


def best_excerpts(
    workspace: Workspace, reader: Reader, query: str, vector: Vector | None, limit: int, as_of: datetime | None = None
) -> Iterator[tuple[Ranked, Excerpt]]:
    """Best first. Each is read from the log only when it is asked for."""
    excerpts = workspace.memory.excerpts
    if vector is not None:
        _embed_the_latest(workspace)
    index = SearchIndex.of(workspace, EXCERPTS)
    reranker = None
    with suppress(ModelUnavailable):  # `doctor` says why.
        reranker = workspace.reranker()
    with workspace.database.transaction(read_only=True):
        ranking = iter(
            ExcerptRanking(excerpts, reader, index, workspace.clock(), as_of, reranker).rank(query, vector, limit)
        )
    index.report()
    read = excerpts.reader(reader)
    while batch := {ranked.number: ranked for ranked in islice(ranking, READ_AT_ONCE)}:
        yield from ((batch[number], excerpt) for number, excerpt in read(batch).items() if excerpt.text)


def _embed_the_latest(workspace: Workspace) -> None:
    """Such as the last things said in a chat."""
    waiting = workspace.memory.excerpt_vectors.waiting()
    if waiting > BATCH_SIZE:
        workspace.notify(
            f"Only keywords find {waiting:,} excerpts, until a server, `distill` or `reindex` embeds them."
        )
    elif waiting:
        with suppress(ModelUnavailable, CallFailed, HomeBusy, DamagedState), within(EMBED_SECONDS, ModelUnavailable):
            workspace.embed_excerpts(no_progress)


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
