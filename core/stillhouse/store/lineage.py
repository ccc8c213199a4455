"""What came from what: authors → episodes → sources → patterns, and whatever is built on patterns."""

from collections.abc import Iterable, Iterator

from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.records import Record

ERASED = "erased"
"""The parent of all that an erasure took, which is thereby tainted as if its author were revoked."""


class Edge(Record):
    child: str
    parent: str


def author_node(name: str) -> str:
    return f"author:{name}"  # Prefixed, so that no name can pose as an id.


def link(database: Database, child: str, parents: Iterable[str]) -> None:
    database.execute_many("INSERT OR IGNORE INTO edges VALUES (?, ?)", [(child, parent) for parent in parents])


def parents(database: Database, child: str) -> list[str]:
    return database.column("SELECT parent FROM edges WHERE child = ?", child)


def note_drawn(database: Database, made: str, nodes: Iterable[str]) -> None:
    """What a prompt held besides the parents. It decides who may see the result, and spreads no taint."""
    database.execute_many("INSERT OR IGNORE INTO drawn VALUES (?, ?)", [(made, node) for node in nodes])


def drawn_on(database: Database, made: str) -> list[str]:
    return database.column("SELECT node FROM drawn WHERE made = ?", made)


def made_from(database: Database, nodes: Iterable[str]) -> list[str]:
    """Their children, and whatever had them in its prompt."""
    sql = f"SELECT child FROM edges WHERE parent {AMONG} UNION SELECT made FROM drawn WHERE node {AMONG}"
    return database.column(sql, *[as_list(nodes)] * 2)


def origins(database: Database, node: str) -> list[str]:
    return [*parents(database, node), *drawn_on(database, node)]


def authors_of(database: Database, child: str) -> list[str]:
    return [node.removeprefix(author_node("")) for node in parents(database, child) if node.startswith(author_node(""))]


def unlink_authors(database: Database, children: Iterable[str]) -> None:
    database.execute(f"DELETE FROM edges WHERE child {AMONG} AND parent GLOB 'author:*'", as_list(children))


def all_edges(database: Database) -> Iterator[Edge]:
    return (Edge(**row) for row in database.execute("SELECT * FROM edges"))


def retaint(database: Database, roots: Iterable[str]) -> set[str]:
    """Mark all that descends from these nodes, and nothing else. Return the nodes whose mark changed."""
    before = set(database.column("SELECT node FROM tainted"))
    after = descendants(database, roots)
    database.execute("DELETE FROM tainted")
    database.execute_many("INSERT INTO tainted VALUES (?)", [(node,) for node in after])
    return before ^ after


def descendants(database: Database, nodes: Iterable[str]) -> set[str]:
    """Everything that came from these nodes, however indirectly."""
    return _reach(database, nodes, "parent", "child")


def ancestors(database: Database, nodes: Iterable[str]) -> set[str]:
    return _reach(database, nodes, "child", "parent")


def is_tainted(database: Database, node: str) -> bool:
    """Whether it came from a revoked author, or from what was erased."""
    return bool(database.value("SELECT ? IN tainted", node))


def known_authors(database: Database) -> list[str]:
    nodes = database.column("SELECT DISTINCT parent FROM edges WHERE parent GLOB 'author:*'")
    return [node.removeprefix(author_node("")) for node in nodes]


def episodes_by_author(database: Database) -> dict[str, int]:
    """The busiest first."""
    rows = database.rows(
        "SELECT parent, count(*) FROM edges WHERE parent GLOB 'author:*' AND child GLOB 'ep-*' "
        "GROUP BY parent ORDER BY 2 DESC, 1"
    )
    return {node.removeprefix(author_node("")): count for node, count in rows}


def _reach(database: Database, nodes: Iterable[str], start: str, end: str) -> set[str]:
    return set(
        database.column(
            f"WITH RECURSIVE found (node) AS "
            f"(SELECT {end} FROM edges WHERE {start} {AMONG} "
            f"UNION SELECT {end} FROM edges JOIN found ON {start} = node) SELECT node FROM found",
            as_list(nodes),
        )
    )
