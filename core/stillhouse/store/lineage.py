"""What came from what: authors → episodes → sources → patterns, and whatever is later built on patterns."""

from collections.abc import Iterable

from stillhouse.store.database import Database


def author_node(name: str) -> str:
    return f"author:{name}"  # Prefixed, so that no name can pose as an id.


def link(database: Database, child: str, parents: Iterable[str]) -> None:
    database.execute_many("INSERT OR IGNORE INTO edges VALUES (?, ?)", [(child, parent) for parent in parents])
