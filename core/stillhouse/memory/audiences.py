"""Who may see what. Every read for a prompt, a token or an export asks here.

What is made from several things is as private as the most private of them. What has no known origin is private.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple, TypeVar

from stillhouse.memory.readers import Reader
from stillhouse.store.blobs import is_kept
from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.lineage import ERASED, author_node, made_from, origins

Item = TypeVar("Item")

# Lineage records all that goes into these kinds. Any other kind is private, until it is listed here.
_MADE = ("text:", "prop-", "ans-", "out-", "tho-", "ins-", "goal-", "note-", "ques-", "msg-", "aim-", "doc-", "peer.")
_ROOTS = {reader.node: reader for reader in Reader}
_OF_A_PATTERN = (
    "coalesce((SELECT reader FROM marks WHERE node = patterns.id), "
    f"(SELECT max(coalesce(reader, {Reader.OWNER})) FROM edges LEFT JOIN episodes ON episodes.id = parent "
    f"WHERE child = patterns.source AND parent != '{ERASED}'), {Reader.OWNER})"
)
# The owner's word on the episode itself comes first. Of two imports that hold it, the private one wins.
_OF_AN_EPISODE = (
    "coalesce((SELECT marks.reader FROM marks WHERE node = episodes.id), "
    "CASE (SELECT min(is_public) FROM import_episodes JOIN imports ON imports.id = import WHERE episode = episodes.id) "
    f"WHEN 0 THEN {Reader.OWNER} WHEN 1 THEN {Reader.PUBLIC} ELSE first_reader END)"
)


class _Root(NamedTuple):
    reader: Reader
    is_marked: bool = False


class Audiences:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, *nodes: str) -> Reader:
        """The first reader that may see all of these."""
        return max((root.reader for root in self._roots(nodes)), default=Reader.PUBLIC)

    def is_public(self, *nodes: str) -> bool:
        return self.allows(Reader.PUBLIC, *nodes)

    def allows(self, reader: Reader, *nodes: str) -> bool:
        return reader is Reader.OWNER or all(root.reader <= reader for root in self._roots(nodes))

    def only_for(self, reader: Reader, items: Iterable[Item], node: Callable[[Item], str]) -> list[Item]:
        if reader is Reader.OWNER:
            return list(items)
        allowed = []
        cleared = set[str]()  # Items often share a long ancestry.
        for item in items:
            walked = set(cleared)
            if all(root.reader <= reader for root in self._roots([node(item)], walked)):
                allowed.append(item)
                cleared = walked
        return allowed

    def patterns_for(self, reader: Reader, among: Collection[int] | None) -> Collection[int] | None:
        """In the order given. None stands for all that are live, here as in a search."""
        if reader is Reader.OWNER:
            return among
        if among is None:
            sql = "SELECT number FROM standing CROSS JOIN patterns ON number = pattern WHERE state = 'live'"
            return self._database.column(f"{sql} AND {_OF_A_PATTERN} <= ?", reader)
        sql = f"SELECT number FROM json_each(?) CROSS JOIN patterns ON number = value WHERE {_OF_A_PATTERN} <= ?"
        return self._database.column(sql, as_list(among), reader)

    def count_public(self, episodes: Iterable[str]) -> int:
        sql = "SELECT count(*) FROM json_each(?) CROSS JOIN episodes ON episodes.id = value WHERE NOT reader"
        return int(self._database.value(sql, as_list(episodes)))

    def private_among(self, episodes: Iterable[str]) -> list[str]:
        return self._database.column(f"SELECT id FROM episodes WHERE reader AND id {AMONG}", as_list(episodes))

    def is_undecided(self, node: str) -> bool:
        """Whether it is private by its lineage alone, and the owner has yet to say so themselves."""
        return any(root.reader and not root.is_marked for root in self._roots([node]))

    def mark(self, node: str, is_public: bool | None) -> None:
        """The owner's word, which overrules lineage. None takes it back. Use `Marked`, so that the log has it."""
        before = self.of(node)
        self._database.execute("DELETE FROM marks WHERE node = ?", node)
        if is_public is not None:
            self._database.insert("marks", node=node, reader=Reader.PUBLIC if is_public else Reader.OWNER)
        self.sort([node])
        if self.of(node) != before:
            self._sort_below([node])

    def sort(self, episodes: Iterable[str]) -> None:
        """Work out the audience of these episodes, which is stored so that searches are quick."""
        ids = list(episodes)
        sql = f"UPDATE episodes SET reader = {_OF_AN_EPISODE} WHERE reader != {_OF_AN_EPISODE} AND id {AMONG}"
        changed = self._database.column(f"{sql} RETURNING id", as_list(ids))
        self._sort_written(ids)
        self._sort_below(changed)

    def _sort_below(self, nodes: Iterable[str]) -> None:
        """A draft that drew on something goes with it, and so does what that draft taught."""
        below = set[str]()
        while nodes := set(made_from(self._database, nodes)) - below:
            below |= nodes
        self._sort_written(below)

    def _sort_written(self, nodes: Iterable[str]) -> None:
        """The episodes among them that hold a draft, a turn of a dialogue or an insight. The oldest go first."""
        rows = self._database.rows(
            "SELECT episodes.id, first_reader, drawn.node FROM json_each(?) CROSS JOIN episodes ON episodes.id = value "
            f"CROSS JOIN drawn ON made = episodes.id WHERE first_reader < {Reader.OWNER} "
            "AND episodes.id NOT IN (SELECT node FROM marks) ORDER BY seq",
            as_list(nodes),
        )
        for episode, first_reader, node in rows:
            sql = "UPDATE episodes SET reader = ?1 WHERE id = ?2 AND reader != ?1"
            self._database.execute(sql, max(first_reader, self.of(node)), episode)

    def _roots(self, nodes: Iterable[str], seen: set[str] | None = None) -> Iterator[_Root]:
        """Where each line of descent ends. It passes over the nodes in `seen`, and adds those that it meets."""
        seen = set() if seen is None else seen
        waiting = [node for node in nodes if node not in seen]
        seen.update(waiting)
        for node in waiting:
            root = self._as_a_root(node)
            above = [] if root else self._origins(node)
            if not above:
                yield root or self._without_origins(node)
            waiting += [origin for origin in above if origin not in seen]
            seen.update(above)

    def _as_a_root(self, node: str) -> _Root | None:
        value = self._database.value
        marked = value("SELECT reader FROM marks WHERE node = ?", node)
        if marked is not None:
            return _Root(Reader(marked), is_marked=True)
        if node.startswith("pat-"):
            found = value(f"SELECT {_OF_A_PATTERN} FROM patterns WHERE id = ?", node)
            return None if found is None else _Root(Reader(found))
        if node.startswith(_MADE):
            return None
        found = value("SELECT reader FROM episodes WHERE id = ?", node)
        return _Root(_ROOTS.get(node, Reader.OWNER) if found is None else Reader(found))

    def _origins(self, node: str) -> list[str]:
        """Those that hold words. The log names a lost pattern's episodes beside it."""
        found = [it for it in origins(self._database, node) if it != ERASED and not it.startswith(author_node(""))]
        return [it for it in found if not (node.startswith("prop-") and self._is_a_lost_pattern(it))]

    def _is_a_lost_pattern(self, node: str) -> bool:
        return node.startswith("pat-") and not self._database.value("SELECT 1 FROM patterns WHERE id = ?", node)

    def _without_origins(self, node: str) -> _Root:
        """Such a text shipped, or the owner wrote it. Until the history has it, it may be an edit of a private one."""
        is_a_first_version = node.startswith("text:") and is_kept(self._database, node.removeprefix("text:"))
        return _Root(Reader.PUBLIC if is_a_first_version else Reader.OWNER)
