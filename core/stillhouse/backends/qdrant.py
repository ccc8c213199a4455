"""Qdrant as a disposable copy of the vectors. It records how far it has followed SQLite, so a wipe resets that too."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

from pydantic import ValidationError
from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import QdrantException
from qdrant_client.http.exceptions import ApiException, UnexpectedResponse

from stillhouse.errors import BadInput, IndexUnavailable
from stillhouse.llm.vectors import Vector
from stillhouse.memory.index_feed import IndexFeed
from stillhouse.memory.vector_table import Indexed, StoredSpace, VectorTable
from stillhouse.store.database import Database
from stillhouse.store.records import Record, digest

TIMEOUT_SECONDS = 5
BATCH = 256
MARK_ID = 0  # Patterns and excerpts are numbered from 1.


class _Mark(Record):
    last_vector: int
    last_change: int
    proof: str
    """Of the space and of those two rows. It differs if SQLite has since been reindexed or restored."""
    points: int


class QdrantIndex:
    def __init__(self, url: str, api_key: str, collection: str, database: Database, indexed: Indexed) -> None:
        self._indexed = indexed
        self._collection = collection
        self._database = database
        self._table = VectorTable(database)
        self._feed = IndexFeed(database, indexed)
        try:
            self._client = QdrantClient(
                url=url,
                headers={"api-key": api_key} if api_key else None,
                timeout=TIMEOUT_SECONDS,
                check_compatibility=False,
                trust_env=False,
                verify=url.startswith("https"),
            )
        except ValueError as error:
            raise BadInput("QDRANT_URL is not an address. Write it like http://127.0.0.1:6333.") from error

    def close(self) -> None:
        self._client.close()

    def nearest(self, vector: Vector, limit: int, among: Collection[int] | None = None) -> dict[int, float]:
        if not limit or (among is not None and not among) or self._table.active() is None:
            return {}
        scope: models.Condition = models.FieldCondition(key="live", match=models.MatchValue(value=True))
        if among is not None:
            scope = models.HasIdCondition(has_id=[*among])
        with _translated():
            found = self._client.query_points(
                self._collection,
                vector.tolist(),
                query_filter=models.Filter(must=[scope]),
                limit=limit,
                with_payload=False,
            )
        newest = self._feed.last_item()
        ranked = sorted((-point.score, int(point.id)) for point in found.points)
        return {number: -score for score, number in ranked if number <= newest}

    def catch_up(self, *, thorough: bool = False) -> bool:
        """Copy one batch of what is missing, and return whether that was all. `thorough` also counts the points."""
        with _translated(), self._database.transaction(read_only=True):
            space = self._table.active()
            if space is None:
                self._client.get_collections()
                return True
            mark = self._sound_mark(space, thorough) or self._start_afresh(space)
            added = list(islice(self._table.added_since(space.number, mark.last_vector, self._indexed), BATCH))
            changed = self._feed.changes_since(mark.last_change, BATCH)
            if added or changed:
                last_vector = added[-1][0] if added else mark.last_vector
                last_change = changed[-1][0] if changed else mark.last_change
                self._copy([row[1] for row in (*added, *changed)], last_vector)
                self._set_mark(space, last_vector, last_change, mark.points + sum(row[2] for row in added))
            return max(len(added), len(changed)) < BATCH

    def _sound_mark(self, space: StoredSpace, thorough: bool) -> _Mark | None:
        try:
            found = self._client.retrieve(self._collection, [MARK_ID])
            mark = _Mark.model_validate(found[0].payload if found else {})
        except UnexpectedResponse as error:
            if error.status_code != 404:
                raise
            return None
        except ValidationError:
            return None
        if thorough and self._client.count(self._collection).count <= mark.points:
            return None
        return mark if mark.proof == self._proof(space, mark.last_vector, mark.last_change) else None

    def _start_afresh(self, space: StoredSpace) -> _Mark:
        if self._client.collection_exists(self._collection):
            self._client.delete_collection(self._collection)
        shape = models.VectorParams(size=space.space.dimensions, distance=models.Distance.DOT)
        self._client.create_collection(self._collection, shape)
        self._client.create_payload_index(self._collection, "live", models.PayloadSchemaType.BOOL)
        # Each point is copied with its present state, so the earlier changes need no replaying.
        return self._set_mark(space, 0, self._feed.last_change(), 0)

    def _copy(self, items: Sequence[int], last_vector: int) -> None:
        points = [
            models.PointStruct(id=number, vector=vector.tolist(), payload={"live": is_live})
            for number, vector, is_live in self._feed.vectors(items, last_vector)
        ]
        if points:
            self._client.upsert(self._collection, points)

    def _set_mark(self, space: StoredSpace, last_vector: int, last_change: int, points: int) -> _Mark:
        proof = self._proof(space, last_vector, last_change)
        mark = _Mark(last_vector=last_vector, last_change=last_change, proof=proof, points=points)
        # All zeros, so that it is nobody's neighbour in Qdrant's graph.
        point = models.PointStruct(id=MARK_ID, vector=[0.0] * space.space.dimensions, payload=mark.model_dump())
        self._client.upsert(self._collection, [point])
        return mark

    def _proof(self, space: StoredSpace, last_vector: int, last_change: int) -> str:
        return digest([space, *self._feed.landmarks(last_vector, last_change)])


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except UnexpectedResponse as error:
        fix = "Check QDRANT_API_KEY." if error.status_code in (401, 403) else "Check its log."
        raise IndexUnavailable(f"Qdrant answered HTTP {error.status_code}. {fix}") from error
    except (ApiException, QdrantException, ValueError, AssertionError) as error:
        raise IndexUnavailable("Qdrant does not answer. Start it, or check QDRANT_URL.") from error
