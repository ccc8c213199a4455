"""The console's one search box. It does without the reranker, which would take most of its time."""

from dataclasses import dataclass

from stillhouse.memory.documents import Version
from stillhouse.memory.excerpt import Excerpt
from stillhouse.memory.patterns import Pattern
from stillhouse.memory.readers import Reader
from stillhouse.persona.actions import Actions
from stillhouse.recall import Query, SearchIndex, excerpt_ranking, rank
from stillhouse.search.searching import embed_query
from stillhouse.text.words import stems
from stillhouse.workspace import Workspace

MOST_EXCERPTS = 10
MOST_OTHERS = 5
MESSAGES_READ = 30
LEAST_LIKENESS = 0.3


@dataclass(frozen=True)
class Said:
    """A message of the owner's."""

    excerpt: Excerpt
    answer: str
    conversation: str


@dataclass(frozen=True)
class Found:
    documents: list[Version]
    """By their names."""
    excerpts: list[Excerpt]
    patterns: list[Pattern]
    messages: list[Said]


def find_everything(workspace: Workspace, query: str) -> Found:
    memory = workspace.memory
    vector = embed_query(workspace, query)
    stored = memory.vectors.active()
    least_cosine = stored.space.cosine_at(LEAST_LIKENESS) if stored else 1
    ranking = excerpt_ranking(workspace, Reader.OWNER, Query(query), [vector] * 2, is_reranked=False)
    index = SearchIndex.of(workspace)
    with workspace.database.transaction(read_only=True):
        near = [it.number for it in ranking.rank() if it.has_keyword or it.cosine >= least_cosine]
        read = ranking.read(near[: MOST_EXCERPTS * 2]).values()
        hits = rank(memory, Reader.OWNER, query, vector, MOST_OTHERS, workspace.clock(), None, index)
        found = Found(
            documents=list(memory.documents.with_name(query, MOST_OTHERS, 0)),
            excerpts=[it for it in read if it.text and it.logged.episode.kind != "chat"][:MOST_EXCERPTS],
            patterns=[hit for hit in hits if stems(query) & stems(hit.text)],
            messages=_messages(workspace, query),
        )
    ranking.index.report()
    index.report()
    return found


def _messages(workspace: Workspace, query: str) -> list[Said]:
    """The best one of each conversation."""
    excerpts = workspace.memory.excerpts
    actions = Actions(workspace.database)
    best: dict[str, Said] = {}
    for excerpt in excerpts.reader()(excerpts.said_by_the_owner(query, MESSAGES_READ)).values():
        answer = excerpt.logged.episode.details.get("answer", "")
        if excerpt.logged.episode.kind == "chat" and actions.has(answer):
            conversation = actions.get(answer).conversation
            best.setdefault(conversation, Said(excerpt, answer, conversation))
    return list(best.values())[:MOST_OTHERS]
