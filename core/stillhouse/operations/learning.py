"""`import`, `remember`, `distill`, `reindex` and `replay`: gathers what a run needs from the home, and starts it."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

from stillhouse.errors import BadInput, CallFailed, HomeBusy, ModelUnavailable
from stillhouse.importing.finding import Input
from stillhouse.importing.importer import Importer, ImportReport
from stillhouse.importing.plain import Speaker
from stillhouse.learning.distill import Conditions
from stillhouse.learning.distiller import DISTILL, EVOLVE, Distiller, DistillReport, load
from stillhouse.learning.packing import pack
from stillhouse.learning.pairing import pairs_for
from stillhouse.learning.reading import room_in
from stillhouse.learning.sifting import Gate
from stillhouse.llm.chat import ChatModel, Task
from stillhouse.llm.embedding import Embedder
from stillhouse.memory.episode import Episode, Passage
from stillhouse.memory.noise import share_warning
from stillhouse.memory.patterns import Pattern
from stillhouse.memory.revocation import revoked_authors
from stillhouse.memory.views import Seed
from stillhouse.operations.replay import Replay, Replayer
from stillhouse.operations.viewing import calibrated, seeds
from stillhouse.persona.files import read_files
from stillhouse.runs.progress import Progress, no_progress
from stillhouse.runs.runs import Runs
from stillhouse.store.records import Record, digest
from stillhouse.text.hazards import hazard_in
from stillhouse.workspace import Workspace


class ReindexReport(Record):
    embedder: str
    dimensions: int
    patterns: int
    unembedded_patterns: int


class DistillPlan(Record):
    episodes: int
    characters: int
    planned_calls: int


def import_inputs(
    workspace: Workspace, inputs: Iterable[Input], speaker: Speaker, report: ImportReport, progress: Progress
) -> ImportReport:
    with workspace.writing("import"):
        Importer(workspace.memory, workspace.clock, speaker, workspace.secrets, report).run(inputs)
        if report.patterns or (report.duplicates and workspace.memory.vectors.lacking()):  # A second try, perhaps.
            try:
                workspace.embed_patterns(progress)
            except (ModelUnavailable, CallFailed) as error:
                workspace.notify(f"Only keywords find the new patterns until the next `distill`. {error}")
        return report


def remember(workspace: Workspace, text: str) -> Pattern:
    if not text:
        raise BadInput("The note is empty. Give the text to remember.")
    if hazard := hazard_in(text, workspace.secrets, outside=False):
        raise BadInput(f"The note seems to hold a {hazard.replace('_', ' ')}, and patterns reach prompts. Take it out.")
    patterns, passages = workspace.memory.patterns, (Passage(role="note", voice="owner", text=text),)
    with workspace.writing("remember"):
        now = workspace.clock()
        with suppress(ModelUnavailable):  # The note is stored all the same. Only a changed embedder stops us.
            workspace.stored_embedder()
        note = Episode(
            kind="note", use="statement", source_type="owner", occurred_at=now, witnessed=True, passages=passages
        )
        workspace.memory.record([note], now)
        number = patterns.citing(note.id)[0]
        try:
            embedder = workspace.embed_patterns(no_progress)
            with workspace.working("remember", wait=0):
                _evolve_note(workspace, number, embedder)
        except (ModelUnavailable, CallFailed, BadInput, HomeBusy) as error:
            workspace.notify(f"The note is stored. The next `distill` embeds it and compares it with others. {error}")
        return patterns.get(number, now)


def distill(workspace: Workspace, since: datetime | None, progress: Progress) -> DistillReport:
    memory = workspace.memory
    with workspace.working("distill"):
        prompts, gate_seeds = workspace.prompts().checked(workspace.notify), _gate_seeds(workspace)
        report = DistillReport()
        if (
            memory.episodes.unread(since=since, gate=_gate_key(workspace, gate_seeds))
            or (workspace.settings.evolve.calls and memory.patterns.unjudged())
            or Runs(workspace.database).unfinished(DISTILL)
        ):
            model, embedder = workspace.chat_model(), workspace.embed_patterns(progress)
            gate = Gate(key=_gate_key(workspace, gate_seeds), views=calibrated(workspace, gate_seeds, embedder))
            conditions, driver = (
                _conditions(workspace, model, embedder, prompts, gate),
                workspace.driver(in_background=True),
            )
            report = Distiller(memory, driver, conditions, workspace.secrets, progress).distill(since)
        elif memory.vectors.lacking():
            workspace.embed_patterns(progress)
        if warning := share_warning(report.counts.get("noise.gated", 0), report.counts.get("noise.scored", 0)):
            workspace.notify(warning)
        return report.model_copy(update={"archived": _tidy(workspace), "carried_over": len(memory.patterns.unjudged())})


def plan(workspace: Workspace, since: datetime | None) -> DistillPlan:
    settings, inputs = workspace.settings, workspace.memory.episodes.unread(since=since)
    episodes = load(workspace.memory, inputs)
    model = ChatModel(name=settings.model.chat, digest="", context_tokens=settings.model.context_tokens)
    room = room_in(Task.of(model, settings.distill, workspace.prompts().checked(workspace.notify)), settings.distill)
    batches = pack(((episodes[item.episode], item) for item in inputs if item.episode in episodes), room)
    characters = sum(piece.characters for pieces in batches for piece in pieces)
    return DistillPlan(episodes=len(episodes), characters=characters, planned_calls=len(batches))


def replay(workspace: Workspace, run_id: str, live: bool, progress: Progress) -> Replay:
    replayer, settings = Replayer(workspace.memory, run_id), workspace.settings
    if not live:
        return replayer.recorded()
    if replayer.run.kind not in (DISTILL, EVOLVE):
        raise BadInput(f"Only a distill can be replayed live, and {run_id} is {replayer.run.kind}. Leave out --live.")
    model, prompts = workspace.chat_model(), workspace.prompts().checked(workspace.notify)
    reading, judging = Task.of(model, settings.distill, prompts), Task.of(model, settings.evolve, prompts)
    return replayer.live(workspace.server, reading, judging, workspace.secrets, progress)


def reindex(workspace: Workspace, progress: Progress) -> ReindexReport:
    vectors = workspace.memory.vectors
    with workspace.working("reindex"):
        space = workspace.measure_space()
        draft = vectors.draft(space)
        vectors.fill(draft, Embedder(workspace.server, space), progress)
        vectors.activate(draft)
        return ReindexReport(
            embedder=space.model,
            dimensions=space.dimensions,
            patterns=sum(workspace.memory.patterns.count_by_state().values()),
            unembedded_patterns=len(vectors.lacking()),
        )


def drop_old_journals(workspace: Workspace) -> None:
    if days := workspace.settings.memory.journal_days:
        Runs(workspace.database).prune_journals(workspace.clock() - timedelta(days=days))


def _evolve_note(workspace: Workspace, number: int, embedder: Embedder) -> None:
    """At once, so that a correction takes effect before the owner's next search."""
    memory = workspace.memory
    if not workspace.settings.evolve.calls or number not in memory.patterns.unjudged():
        return
    if pairs_for(memory, embedder.space, number, (), workspace.clock()) == ([], []):
        memory.patterns.mark_judged([number])
        return
    prompts, no_gate = workspace.prompts().checked(workspace.notify), Gate(key="", views=[])
    conditions = _conditions(workspace, workspace.chat_model(), embedder, prompts, no_gate)
    report = Distiller(
        memory, workspace.driver(in_background=False), conditions, workspace.secrets, no_progress
    ).evolve(number)
    if report.evolution_failure:
        raise CallFailed(report.evolution_failure)


def _conditions(
    workspace: Workspace, model: ChatModel, embedder: Embedder, prompts: dict[str, str], gate: Gate
) -> Conditions:
    return Conditions(
        model=model,
        space=embedder.space,
        settings=workspace.settings.distill,
        evolve=workspace.settings.evolve,
        prompts=prompts,
        persona=read_files(workspace.home.root).texts,
        gate=gate,
        revoked=revoked_authors(workspace.database),
    )


def _gate_seeds(workspace: Workspace) -> list[Seed]:
    return seeds(workspace) if workspace.settings.distill.noise_gate else []


def _gate_key(workspace: Workspace, gate_seeds: list[Seed]) -> str:
    stored = workspace.memory.vectors.active()
    return digest([gate_seeds, stored and stored.space])[:16]


def _tidy(workspace: Workspace) -> int:
    """Drop expired journals, and archive what has faded. Return how many patterns that was."""
    settings, database, now = workspace.settings.memory, workspace.database, workspace.clock()
    drop_old_journals(workspace)
    with database.transaction():
        archived = workspace.memory.standings.archive_faded(now) if settings.archive_faded else 0
        database.count({"patterns_archived": archived})
    return archived
