"""Excerpts by where they are from. A note is a document, or else one episode, such as a letter."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from stillhouse.memory.episodes import BY_REVOKED_AUTHOR, IS_GONE
from stillhouse.memory.readers import Reader
from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.lineage import author_node

_IMPORTED = (
    "FROM episodes LEFT JOIN labels ON labels.episode = id WHERE use = 'experience' AND reader <= ? "
    f"AND id IN (SELECT episode FROM import_episodes) AND NOT {BY_REVOKED_AUTHOR} AND NOT {IS_GONE}"
)


class Extent(NamedTuple):
    notes: int
    characters: int


class Notes:
    """Each method gives the numbers of excerpts. `Excerpts.in_use` says which of those may be recalled."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def extent(self, reader: Reader) -> Extent:
        """Of all that was imported."""
        sql = f"SELECT count(DISTINCT coalesce(document, id)), total(characters) {_IMPORTED}"
        [(notes, characters)] = self._database.rows(sql, reader)
        return Extent(notes, int(characters))

    def all(self, reader: Reader) -> list[int]:
        return self._database.column(f"SELECT number FROM excerpts WHERE episode IN (SELECT id {_IMPORTED})", reader)

    def in_documents(self, documents: Collection[str]) -> list[int]:
        """An export's records are known only by the import that they came in."""
        return self._database.column(
            "WITH wanted AS (SELECT * FROM documents WHERE id IN (SELECT value FROM json_each(?))) "
            "SELECT number FROM excerpts WHERE episode IN ("
            "SELECT episode FROM wanted JOIN file_episodes USING (file) WHERE until IS NULL UNION "
            "SELECT episode FROM import_episodes WHERE import IN (SELECT origin FROM wanted WHERE file NOT IN "
            "(SELECT file FROM file_episodes)) AND episode NOT IN (SELECT episode FROM file_episodes))",
            as_list(documents),
        )

    def under(self, paths: Iterable[str]) -> list[int]:
        """Files and folders, as they are cited."""
        sql = (
            "SELECT documents.id FROM json_each(?) CROSS JOIN documents "
            "ON name = value OR (name > value || '/' AND name < value || '0') WHERE NOT is_removed"
        )
        return self.in_documents(self._database.column(sql, as_list(paths)))

    def beside(self, numbers: Iterable[int]) -> list[int]:
        """All the excerpts of the notes that these are in."""
        return self._database.column(
            f"WITH own AS (SELECT episode FROM excerpts WHERE number {AMONG}) SELECT number FROM excerpts "
            "WHERE episode IN (SELECT episode FROM own UNION SELECT episode FROM labels WHERE document IN "
            "(SELECT document FROM labels WHERE episode IN own))",
            as_list(numbers),
        )

    def by_authors(self, names: Iterable[str], limit: int) -> list[int]:
        sql = f"SELECT number FROM edges JOIN excerpts ON episode = child WHERE parent {AMONG} ORDER BY 1 DESC LIMIT ?"
        return self._database.column(sql, as_list(map(author_node, names)), limit)

    def authors(self) -> list[str]:
        """It steps from one name to the next, since each may have thousands of episodes."""
        first, last = author_node(""), author_node("\U0010ffff")
        nodes = self._database.column(
            "WITH RECURSIVE found (node) AS (SELECT ?1 UNION ALL SELECT (SELECT min(parent) FROM edges "
            "WHERE parent > node AND parent < ?2) FROM found WHERE node NOT NULL) "
            "SELECT node FROM found WHERE node > ?1",
            *(first, last),
        )
        return [node.removeprefix(first) for node in nodes]
