"""The index that serves search and recall: Qdrant while it is well, and otherwise the exact scan that runs use."""

from collections.abc import Collection
from dataclasses import dataclass

from stillhouse.errors import IndexUnavailable
from stillhouse.llm.vectors import Vector
from stillhouse.memory.vector_table import PATTERNS, Indexed
from stillhouse.workspace import Workspace

CATCHING_UP = "Qdrant is catching up."


def index_problem(workspace: Workspace, *, thorough: bool = False) -> str | None:
    """Bring Qdrant one batch nearer to SQLite, and say why it cannot serve yet, if it cannot."""
    if not workspace.qdrant:
        return None
    if not workspace.shared.index_lock.acquire(timeout=1):
        return CATCHING_UP
    try:
        caught_up = [index.catch_up(thorough=thorough) for index in workspace.qdrant.values()]
        return None if all(caught_up) else CATCHING_UP
    except IndexUnavailable as error:
        return str(error)
    finally:
        workspace.shared.index_lock.release()


@dataclass
class SearchIndex:
    """For one search. Make it before that search's transaction, and `report` after."""

    workspace: Workspace
    problem: str | None
    indexed: Indexed

    @classmethod
    def of(cls, workspace: Workspace, indexed: Indexed = PATTERNS) -> "SearchIndex":
        return cls(workspace, index_problem(workspace), indexed)

    def nearest(self, vector: Vector, limit: int, among: Collection[int] | None = None) -> dict[int, float]:
        index = self.workspace.qdrant.get(self.indexed)
        if index and not self.problem:
            try:
                return index.nearest(vector, limit, among)
            except IndexUnavailable as error:
                self.problem = str(error)
        return self.workspace.exact_index(self.indexed).nearest(vector, limit, among)

    def report(self) -> None:
        if self.problem:
            self.workspace.notify(f"Search is degraded, and used the slower exact scan. {self.problem}")
            self.workspace.write_if_free("search", lambda: self.workspace.database.count({"search.degraded": 1}))
