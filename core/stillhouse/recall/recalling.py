"""The one recall. It takes a question and a reader, and gives the evidence that bears on the question."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from stillhouse.backends.deadlines import within
from stillhouse.errors import CallFailed, DamagedState, HomeBusy, ModelUnavailable
from stillhouse.llm.embedding import BATCH_SIZE, Embedder
from stillhouse.llm.vectors import Vector
from stillhouse.memory.readers import Reader
from stillhouse.memory.vector_table import EXCERPTS
from stillhouse.persona.actions import Kind
from stillhouse.persona.persona import Persona
from stillhouse.progress import no_progress
from stillhouse.recall.cases import Precedents
from stillhouse.recall.evidence import Evidence, Gathered, Weighed
from stillhouse.recall.excerpts import Hit, Selection
from stillhouse.recall.gate import FAR, share_of_words, why_chosen
from stillhouse.recall.indexes import SearchIndex
from stillhouse.recall.messages import recent_messages
from stillhouse.recall.naming import without_paths
from stillhouse.recall.patterns import as_evidence, only_restates, rank
from stillhouse.recall.query import Query
from stillhouse.recall.ranking import Ranking
from stillhouse.recall.skills import Router
from stillhouse.recall.tables import table_around
from stillhouse.recall.vectors import Vectors
from stillhouse.recall.whole import Whole
from stillhouse.tables import may_need_calculating
from stillhouse.text import english
from stillhouse.text.words import stems
from stillhouse.workspace import Workspace

FOR_A_PUBLIC_TEXT: tuple[Kind, ...] = ("skill", "pattern")
FROM_MEMORY: tuple[Kind, ...] = ("excerpt", "pattern")
EVERY_KIND: tuple[Kind, ...] = ("excerpt", "pattern", "skill", "case", "message")

EMBED_SECONDS = 10.0
MOST_PASSED_OVER = 5
TERMS_OF_A_QUESTION = 15

_LOOKING_BACK = stems(" ".join([*english.LOOKING_BACK, *english.LATELY]))


@dataclass
class Recall:
    workspace: Workspace
    embedder: Embedder
    reader: Reader
    is_unreviewed: bool = False
    """Whether what is written may be published before the owner has read it."""

    @cached_property
    def vectors(self) -> Vectors:
        return Vectors(self.workspace, self.embedder)

    @cached_property
    def router(self) -> Router:
        return Router(self.workspace.memory, self.vectors, self.workspace.settings.chat.skills)

    def gather(self, query: Query, kinds: Collection[Kind], persona: Persona | None = None, room: int = 0) -> Gathered:
        """`room` is for a whole section or file, in characters. With none, a few excerpts have to do.

        The public is given no excerpts, and only the owner is given cases and messages.
        """
        assert self.reader is Reader.OWNER or not {"case", "message"}.intersection(kinds)
        found = Gathered()
        hits: Sequence[Hit] = ()
        if "excerpt" in kinds and self.reader is not Reader.PUBLIC and self.workspace.settings.chat.excerpts:
            found, hits = self._excerpts(query, room)
        evidence = [*found.evidence]
        passed_over = [*found.passed_over]
        is_open = query.within is None
        weighed = [
            *(
                self._patterns(query, found.evidence, with_date="case" in kinds)
                if "pattern" in kinds and is_open
                else ()
            ),
            *(self._messages(query, found.evidence) if "message" in kinds and is_open and query.looks_back else ()),
            *(self.router.weigh(persona, query.in_context) if "skill" in kinds and persona else ()),
        ]
        evidence += [item for item in weighed if isinstance(item, Evidence)]
        passed_over += [item for item in weighed if isinstance(item, Weighed)][:MOST_PASSED_OVER]
        # Elsewhere every rule holds, since one such as "If asked about prices, give none" must not be talked around.
        idle_rules = list(self._idle_rules(persona, query, found.evidence)) if persona and "case" in kinds else []
        found = found.model_copy(update={"evidence": evidence, "passed_over": passed_over, "idle_rules": idle_rules})
        return Precedents(self.workspace, self.vectors, query, hits).added_to(found) if "case" in kinds else found

    def _excerpts(self, query: Query, room: int) -> tuple[Gathered, Sequence[Hit]]:
        workspace = self.workspace
        query = replace(query, text=workspace.memory.excerpts.keywords.respelt(query.text))
        ranking = excerpt_ranking(
            workspace, self.reader, query, self.vectors.of_questions([query.own_words, query.in_context])
        )
        selection = Selection(ranking, self.vectors, shows_outsiders=self.reader is Reader.OWNER)
        self.vectors.likeness_of_answer(0)  # It may have to store vectors, which the transaction would not allow.
        with workspace.database.transaction(read_only=True):
            hits = selection.bearing(ranking.rank())
            found = self._whole(ranking, hits, room) if room else Gathered()
            has_all = found.read and found.read.notes == found.read.of
            few = [] if has_all and not found.table else selection.for_a_fact(hits, workspace.settings.chat.excerpts)
        ranking.index.report()
        shown = {item.id for item in found.evidence}
        evidence = [*found.evidence, *(hit.evidence for hit in few if hit.excerpt.id not in shown)]
        passed_over = [item for item in selection.passed_over if item.id not in shown][:MOST_PASSED_OVER]
        chosen = {"evidence": evidence, "passed_over": passed_over}
        return found.model_copy(update=chosen | {"is_on_the_subject": selection.is_on_the_subject(hits)}), hits

    def _whole(self, ranking: Ranking, hits: Sequence[Hit], room: int) -> Gathered:
        query = ranking.query
        is_pointed_at = ranking.within is not None or any(name.is_strict for name in ranking.names)
        rows = [hit for hit in hits[: 3 if is_pointed_at else 1] if hit.excerpt.stretch.header]
        question = without_paths(query.text, ranking.names)
        is_calculated = rows and query.need != "summary" and not query.is_bare and may_need_calculating(question)
        table = table_around(self.workspace.memory, rows[0].excerpt) if is_calculated else None
        if table:  # If there proves to be nothing to calculate, the model reads it.
            table = table.model_copy(update={"question": question, "is_pointed_at": is_pointed_at})
            return Gathered(table=table, evidence=Whole(ranking, hits, room).if_short(rows[0]))
        return (query.need != "fact" and Whole(ranking, hits, room).gather()) or Gathered()

    def _patterns(self, query: Query, excerpts: Sequence[Evidence], *, with_date: bool) -> list[Evidence | Weighed]:
        workspace = self.workspace
        memory = workspace.memory
        most = workspace.settings.chat.patterns
        text = query.in_context
        [vector] = self.vectors.of_questions([text])
        index = SearchIndex.of(workspace)
        with memory.database.transaction(read_only=True):
            among = memory.audiences.patterns_for(self.reader, memory.patterns.usable() if self.is_unreviewed else None)
            hits = rank(memory, self.reader, text, vector, most, workspace.clock(), among, index)
            numbers = [memory.patterns.number_of(hit.id) for hit in hits]
            cosines = {} if vector is None else index.nearest(vector, most, numbers)
        index.report()
        is_a_post = self.reader is Reader.PUBLIC and len(query.subject) > TERMS_OF_A_QUESTION
        bar = "pattern for a post" if is_a_post else "pattern"
        weighed: list[Evidence | Weighed] = []
        for hit, number in zip(hits, numbers, strict=True):
            # A long post has many words, and a short lesson few. Either may hold most of the other's.
            share = max(share_of_words(query.own_words, hit.text), share_of_words(hit.text, text))
            why = why_chosen(bar, self.vectors.likeness_of_answer(cosines.get(number, -1)), share)
            if why and only_restates(memory, hit, [item.node for item in excerpts]):
                weighed.append(Weighed(kind="pattern", id=hit.id, why="it restates a note that is shown"))
            else:
                weighed.append(
                    as_evidence(memory, hit, why, with_date=with_date)
                    if why
                    else Weighed(kind="pattern", id=hit.id, why=FAR)
                )
        return weighed

    def _messages(self, query: Query, excerpts: Sequence[Evidence]) -> list[Evidence]:
        """All the latest, if it asks about nothing in particular."""
        workspace = self.workspace
        recent = recent_messages(workspace.memory, workspace.clock(), query.known_answers)
        recent = [item for item in recent if item.id not in {excerpt.node for excerpt in excerpts}]
        is_about_something = bool(query.subject - _LOOKING_BACK)
        likeness = self.vectors.to_passages(query.text, [item.text for item in recent])
        reasons = [
            why_chosen("message", alike, share_of_words(query.text, item.text))
            if is_about_something
            else "it is recent"
            for item, alike in zip(recent, likeness, strict=True)
        ]
        chosen = [item.model_copy(update={"why": why}) for item, why in zip(recent, reasons, strict=True) if why]
        return chosen[: workspace.settings.chat.episodes]

    def _idle_rules(self, persona: Persona, query: Query, excerpts: Sequence[Evidence]) -> Iterator[str]:
        """A message is on a rule's topic if it says so, or if the best excerpt stands under that name."""
        said = " ".join(
            [query.in_context if query.subject_is_thin else query.text, *(it.origin for it in excerpts[:1])]
        )
        for rule in (rule for rule in persona.rules if rule.topics):
            likeness = max(self.vectors.to_messages(query.text, rule.topics))
            if not why_chosen("rule", likeness, max(share_of_words(topic, said) for topic in rule.topics)):
                yield rule.name


def excerpt_ranking(
    workspace: Workspace,
    reader: Reader,
    query: Query,
    vectors: Sequence[Vector | None],
    as_of: datetime | None = None,
    *,
    is_reranked: bool = True,
) -> Ranking:
    """Make it before its transaction, and have its index `report` after."""
    if vectors[0] is not None:
        _embed_the_latest(workspace)
    reranker = None
    with suppress(ModelUnavailable):  # `doctor` says why.
        reranker = workspace.reranker() if is_reranked else None
    index = SearchIndex.of(workspace, EXCERPTS)
    return Ranking(workspace.memory, reader, index, query, vectors, workspace.clock(), as_of, reranker)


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
