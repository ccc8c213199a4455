"""`reindex`: every vector anew, from the embedder that is configured."""

from stillhouse.llm.embedding import Embedder
from stillhouse.progress import Progress
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace


class ReindexReport(Record):
    embedder: str
    dimensions: int
    patterns: int
    unembedded_patterns: int


def reindex(workspace: Workspace, progress: Progress) -> ReindexReport:
    vectors = workspace.memory.vectors
    with workspace.working("reindex"):
        space = workspace.measure_space()
        draft = vectors.draft(space)
        embedder = Embedder(workspace.server, space)
        vectors.fill(draft, embedder, progress)
        workspace.memory.excerpt_vectors.fill(draft, embedder.documents, progress)
        vectors.activate(draft)
        return ReindexReport(
            embedder=space.model,
            dimensions=space.dimensions,
            patterns=len(workspace.memory.patterns.not_in_states("erased")),
            unembedded_patterns=len(vectors.lacking()),
        )
