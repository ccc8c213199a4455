"""Thinking one thought through: working notes, and perhaps an insight."""

from collections import Counter
from collections.abc import Iterator

from stillhouse.contemplation.insights import MOST_SIGNIFICANT, Embedded, Insight, Insights
from stillhouse.contemplation.thoughts import ASSISTANT, Thought, Thoughts
from stillhouse.errors import CallFailed
from stillhouse.llm import vectors
from stillhouse.llm.budget import Section, fit
from stillhouse.llm.chat import Chat, Task
from stillhouse.llm.embedding import Embedder, Space
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.llm.schema import Constraints, uncut
from stillhouse.memory.episode import Episode, Passage
from stillhouse.memory.memory import Memory
from stillhouse.memory.readers import Reader
from stillhouse.memory.revocation import revoked_authors
from stillhouse.persona.files import text_node
from stillhouse.recall import Evidence
from stillhouse.runs.pipeline import Pipeline, RunContext, one_result
from stillhouse.store.lineage import authors_of, link, note_drawn, parents
from stillhouse.store.records import Record, make_id
from stillhouse.text.clean import one_line
from stillhouse.text.copying import QUOTED_WORDS, PromptPhrases
from stillhouse.text.dates import in_words
from stillhouse.text.hazards import hazard_in
from stillhouse.text.sentences import excerpt
from stillhouse.text.words import runs_of, word_count, words

FEWEST_WORDS = 4
NOTES_CHARACTERS = 700
INSIGHT_CHARACTERS = 500
TITLE_CHARACTERS = 60
REPAIR_TOKENS = 100
NOTES_FOLLOW = "\n\n"
"""In a related thought, whose own text is put on one line."""

_CONSTRAINTS: Constraints = {
    "notes": {"maxLength": NOTES_CHARACTERS},
    "insight": {"maxLength": INSIGHT_CHARACTERS},
    "title": {"maxLength": TITLE_CHARACTERS},
    "significance": {"enum": list(range(1, MOST_SIGNIFICANT + 1))},
}


class ThoughtSnapshot(Record):
    task: Task
    space: Space
    identity: str
    """The whole file."""
    thought: Thought
    earlier: list[Evidence]
    """Related thoughts, with their notes."""
    recalled: list[Evidence]


class _Reply(Record):
    notes: str
    insight: str
    title: str
    significance: int


class Pondered(Record):
    thought: Thought
    found: Embedded | None
    recalled: list[str]
    drawn: list[str] = []
    """All else that its prompt held."""
    counts: dict[str, int]

    def apply(self, memory: Memory) -> Counter[str]:
        thought = self.thought
        counts = Counter(self.counts)
        Thoughts(memory.database).save(thought)
        note_drawn(memory.database, thought.id, [thought.reader.node, *self.recalled, *self.drawn])
        if not set(thought.authors).isdisjoint(revoked_authors(memory.database)):  # While the model was thinking.
            counts["contemplation.dropped.revoked_author"] += 1
        elif self.found:
            now = self.found.insight.time
            insight, added = Insights(memory.database, Reader.OWNER).add(self.found, thought, now)
            link(memory.database, insight.id, self.recalled)
            counts += added
            # Once, or an insight that keeps coming up would be distilled each time.
            if insight.kept and not _has_episode(memory, insight):
                [logged] = memory.record([_episode(memory, thought, insight)], now)
                link(memory.database, insight.id, [logged.id])
                counts["contemplation.kept"] += 1
        return counts


def think(snapshot: ThoughtSnapshot, context: RunContext) -> Pondered:
    chat = Chat(context.journal, snapshot.task.seeded(context.run.seed, CONTEMPLATE.kind))
    thought = snapshot.thought
    try:
        sections = fit(list(_sections(snapshot, Fence(chat.task.seed))), chat.task.prompt_tokens - REPAIR_TOKENS)
        reply = chat.ask(sections, _Reply, _CONSTRAINTS)
    except CallFailed as error:
        failed = thought.after_failure(str(error), context.run.clock)
        return Pondered(thought=failed, found=None, recalled=[], counts={"contemplation.failed_calls": 1})
    notes = _tidy(reply.notes, NOTES_CHARACTERS)
    content = _tidy(reply.insight, INSIGHT_CHARACTERS)
    title = one_line(Fence.without_tags(reply.title))[:TITLE_CHARACTERS]
    if not title or _repeats(title, snapshot):
        title = excerpt(content, TITLE_CHARACTERS)
    fault = _fault(title, content, snapshot)
    if fault:
        found = None
        outcome = f"It gave no insight: {fault.replace('_', ' ')}."
        chat.counts[f"contemplation.dropped.{fault}"] += 1
    else:
        insight = Insight(
            id=make_id("ins", context.run.seed),
            thought_type=thought.type,
            title=title,
            content=content,
            significance=max(1, min(reply.significance, MOST_SIGNIFICANT)),
            time=context.run.clock,
        )
        [vector] = Embedder(context.journal, snapshot.space).documents([content])
        found = Embedded.of(insight, "" if vector is None else vectors.encode(vector), snapshot.space)
        outcome = "It gave an insight."
    seen = [item for item in (*snapshot.earlier, *snapshot.recalled) if item.id in {s.source for s in sections}]
    authors = tuple(sorted({ASSISTANT, *(author for item in seen for author in item.authors)}))
    ended = thought.model_copy(
        update={"thought_at": context.run.clock, "notes": notes, "authors": authors, "outcome": outcome}
    )
    recalled = [item.node for item in seen if item in snapshot.recalled]
    chat.counts.update({"contemplation.recalled_patterns": len(recalled)})
    chat.counts.update({"contemplation.recalled_thoughts": len(seen) - len(recalled)})
    drawn = [item.id for item in seen if item in snapshot.earlier] + [text_node(snapshot.identity)] * bool(
        snapshot.identity
    )
    return Pondered(thought=ended, found=found, recalled=recalled, drawn=drawn, counts=+chat.counts)


def _sections(snapshot: ThoughtSnapshot, fence: Fence) -> Iterator[Section]:
    prompts = snapshot.task.prompts
    thought = snapshot.thought
    if snapshot.identity:
        yield Section("system", fill(prompts["answer-identity"], identity=snapshot.identity.strip()), priority=100)
    yield Section("system", fill(prompts["contemplate"]))
    for rank, item in enumerate([*snapshot.earlier, *snapshot.recalled]):
        text = fill(prompts["answer-pattern"], label=item.label, text=fence.around(item.in_full))
        yield Section("user", text, -rank, item.id)
    yield Section("user", fill(prompts["answer-today"], day=in_words(thought.sent_at.date())))
    request = prompts[f"contemplate-{thought.type}"]
    yield Section("user", fill(request, tag=fence.tag, thought=fence.around(thought.content)))


def _tidy(text: str, limit: int) -> str:
    return one_line(Fence.without_tags(uncut(text, limit)))


def _fault(title: str, content: str, snapshot: ThoughtSnapshot) -> str | None:
    if word_count(words(content)) < FEWEST_WORDS:
        return "nothing_to_say"
    hazard = hazard_in(f"{title}\n{content}", outside=True)
    if hazard:
        return hazard
    if _repeats(content, snapshot):
        return "repeats_a_thought"
    return "copied_prompt" if PromptPhrases(snapshot.task.prompts.values()).make_up(content) else None


def _repeats(text: str, snapshot: ThoughtSnapshot) -> bool:
    """What one assistant sent must not reach another as it was written."""
    sent = [snapshot.thought.content, *(item.text.partition(NOTES_FOLLOW)[0] for item in snapshot.earlier)]
    runs = {run for thought in sent for run in runs_of(words(thought), QUOTED_WORDS)}
    return PromptPhrases(sent).make_up(text) or not runs.isdisjoint(runs_of(words(text), QUOTED_WORDS))


def _has_episode(memory: Memory, insight: Insight) -> bool:
    return any(node.startswith("ep-") for node in parents(memory.database, insight.id))


def _episode(memory: Memory, thought: Thought, insight: Insight) -> Episode:
    return Episode(
        kind="contemplation",
        source_type="mixed",
        authors=tuple(sorted(authors_of(memory.database, insight.id))),
        occurred_at=insight.time,
        witnessed=True,
        passages=(
            Passage(role="thought", voice="external", text=thought.content),
            Passage(role="insight", voice="own", text=insight.content),
        ),
        details={"insight": insight.id, "thought": thought.id},
    )


CONTEMPLATE = Pipeline("contemplate", version=3, snapshot_type=ThoughtSnapshot, work=one_result(think))
