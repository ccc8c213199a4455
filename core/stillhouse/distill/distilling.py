"""`distill`: gathers what a run needs from the home, starts it, and tidies memory afterwards."""

from datetime import datetime

from stillhouse.distill.distiller import Distiller, DistillReport
from stillhouse.distill.packing import pack
from stillhouse.distill.pipeline import DISTILL, DistillConditions, load_inputs
from stillhouse.distill.reading import room_in
from stillhouse.distill.sifting import NoiseGate
from stillhouse.errors import CallFailed, ModelUnavailable
from stillhouse.llm.chat import ChatModel, Task
from stillhouse.llm.embedding import Embedder
from stillhouse.llm.fitness import fitness_of
from stillhouse.memory.noise import share_warning
from stillhouse.memory.revocation import revoked_authors
from stillhouse.memory.vector_table import VectorTable
from stillhouse.persona.files import read_files
from stillhouse.progress import Progress
from stillhouse.runs.runs import Runs
from stillhouse.search import Seed, calibrated, read_seeds
from stillhouse.store.home import Home
from stillhouse.store.records import Record, digest
from stillhouse.store.settings import DistillSettings
from stillhouse.workspace import Workspace


class DistillPlan(Record):
    episodes: int
    characters: int
    planned_calls: int


def distill_episodes(
    workspace: Workspace, since: datetime | None, progress: Progress, *, is_unattended: bool = False
) -> DistillReport:
    most_imported = workspace.settings.memory.nightly_imported if is_unattended else None
    memory = workspace.memory
    with workspace.working("distill"):
        prompts = workspace.checked_prompts()
        gate_seeds = _gate_seeds(workspace.home, workspace.settings.distill)
        report = DistillReport()
        if (
            memory.episodes.unread(
                since=since, gate=_gate_key(workspace.memory.vectors, gate_seeds), with_documents=not is_unattended
            )
            or (workspace.settings.evolve.comparisons and memory.patterns.unjudged())
            or Runs(workspace.database).unfinished(DISTILL.kind)
        ):
            model = workspace.chat_model()
            embedder = workspace.embed_patterns(progress)
            gate = NoiseGate(
                key=_gate_key(workspace.memory.vectors, gate_seeds), views=calibrated(workspace, gate_seeds, embedder)
            )
            conditions = conditions_for(workspace, model, embedder, prompts, gate)
            report = Distiller(workspace.driver(in_background=True), conditions, progress).distill(since, most_imported)
        elif memory.vectors.lacking():
            workspace.embed_patterns(progress)
        warning = share_warning(report.counts.get("noise.gated", 0), report.counts.get("noise.scored", 0))
        if warning:
            workspace.notify(warning)
        archived = _tidy(workspace)
        try:
            workspace.embed_excerpts(progress, in_background=True)
        except (CallFailed, ModelUnavailable) as error:
            workspace.notify(f"Only keywords find the newest excerpts. {error}")
        return report.model_copy(update={"archived": archived, "carried_over": len(memory.patterns.unjudged())})


def plan_distill(workspace: Workspace, since: datetime | None) -> DistillPlan:
    settings = workspace.settings
    inputs = workspace.memory.episodes.unread(since=since)
    episodes = load_inputs(workspace.memory, inputs)
    model = ChatModel(name=settings.model.chat, digest="", context_tokens=settings.model.context_tokens)
    room = room_in(Task.of(model, settings.distill, workspace.checked_prompts()), settings.distill)
    batches = pack(((episodes[item.episode], item) for item in inputs if item.episode in episodes), room)
    characters = sum(piece.characters for pieces in batches for piece in pieces)
    return DistillPlan(episodes=len(episodes), characters=characters, planned_calls=len(batches))


def conditions_for(
    workspace: Workspace, model: ChatModel, embedder: Embedder, prompts: dict[str, str], gate: NoiseGate
) -> DistillConditions:
    return DistillConditions(
        model=model,
        space=embedder.space,
        settings=workspace.settings.distill,
        evolve=workspace.settings.evolve,
        prompts=prompts,
        persona=read_files(workspace.home.root).texts,
        gate=gate,
        revoked=revoked_authors(workspace.database),
        fitness=fitness_of(workspace.database, model),
    )


def _gate_seeds(home: Home, settings: DistillSettings) -> list[Seed]:
    return read_seeds(home) if settings.noise_gate else []


def _gate_key(vectors: VectorTable, gate_seeds: list[Seed]) -> str:
    stored = vectors.active()
    return digest([gate_seeds, stored and stored.space])[:16]


def _tidy(workspace: Workspace) -> int:
    """Drop what has expired, and archive what has faded. Return how many patterns that was."""
    settings = workspace.settings.memory
    database = workspace.database
    now = workspace.clock()
    workspace.drop_expired()
    with database.transaction():
        archived = workspace.memory.states.archive_faded(now) if settings.archive_faded else 0
        database.count({"patterns_archived": archived})
    return archived
