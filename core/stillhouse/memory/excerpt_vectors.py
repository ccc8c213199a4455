"""Gives the excerpts their vectors, in the order in which they came."""

from collections.abc import Callable, Sequence

from stillhouse.errors import CallFailed
from stillhouse.llm import vectors
from stillhouse.llm.embedding import BATCH_SIZE
from stillhouse.llm.vectors import Vector
from stillhouse.memory.excerpts import Excerpts
from stillhouse.progress import Progress
from stillhouse.store.database import Database, as_list

STAGE = "Embedding excerpts"


class ExcerptVectors:
    def __init__(self, database: Database, excerpts: Excerpts) -> None:
        self._database = database
        self._excerpts = excerpts

    def waiting(self) -> int:
        return self._excerpts.count_after(self._last(self._database.value("SELECT number FROM spaces WHERE active")))

    def fill(self, space: int, embed: Callable[[Sequence[str]], list[Vector | None]], progress: Progress) -> None:
        """It commits as it goes. An excerpt that is refused gets an empty vector, and only keywords find it."""
        waiting = self._excerpts.after(self._last(space))
        read = self._excerpts.reader()
        for start in range(0, len(waiting), BATCH_SIZE):
            if start:  # One batch is not worth a word.
                progress(STAGE, start, len(waiting))
            batch = waiting[start : start + BATCH_SIZE]
            packed = self._known(space, batch)
            found = read(number for number in batch if number not in packed)
            embedded = zip(found, embed([it.searched for it in found.values()]) if found else [], strict=True)
            packed |= {number: vectors.pack_small(vector) for number, vector in embedded if vector is not None}
            if found and not packed:
                raise CallFailed("The embedder refuses every excerpt. Run `stillhouse doctor`.")
            with self._database.transaction():
                # A server may be filling the same space in another thread, have replaced it, or have erased one.
                self._database.execute_many(
                    "INSERT OR IGNORE INTO excerpt_vectors (space, excerpt, vector) SELECT spaces.number, "
                    "excerpts.number, ? FROM spaces, excerpts WHERE spaces.number = ? AND excerpts.number = ?",
                    [(packed.get(number, b""), space, number) for number in batch],
                )
        if len(waiting) > BATCH_SIZE:
            progress(STAGE, len(waiting), len(waiting))

    def _known(self, space: int, numbers: Sequence[int]) -> dict[int, bytes]:
        """The vectors that the same words have already, as those around an edit do."""
        rows = self._database.rows(
            "SELECT number, (SELECT vector FROM excerpts AS same CROSS JOIN excerpt_vectors ON excerpt = same.number "
            "WHERE same.words = excerpts.words AND space = ? LIMIT 1) "
            "FROM json_each(?) CROSS JOIN excerpts ON number = value",
            space,
            as_list(numbers),
        )
        return {number: vector for number, vector in rows if vector}

    def _last(self, space: int | None) -> int:
        sql = "SELECT excerpt FROM excerpt_vectors WHERE space = ? ORDER BY excerpt DESC LIMIT 1"
        return int(self._database.value(sql, space) or 0)
