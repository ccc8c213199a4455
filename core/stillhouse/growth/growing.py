"""The growth layers' commands, and `cycle`."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice

from stillhouse.distill import DistillReport, distill_episodes
from stillhouse.errors import BadInput
from stillhouse.growth.pipeline import GROWTH, LAYERS, Decided, GrowthConditions, GrowthSnapshot
from stillhouse.growth.planning import Planner, Theme
from stillhouse.habits import read_complaints, texts_of
from stillhouse.llm.embedding import Embedder
from stillhouse.memory.readers import Reader
from stillhouse.memory.revocation import revoked_authors
from stillhouse.memory.text_vectors import TextVectors
from stillhouse.persona.persona import Persona
from stillhouse.progress import Progress
from stillhouse.review import ProposalSummary, summary_of, try_new
from stillhouse.runs.driver import Driver
from stillhouse.runs.report import Report
from stillhouse.runs.runs import Runs
from stillhouse.search import calibrated, in_view, seed_named
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace

BRIEFS_PER_PROPOSAL = 2


class GrowthReport(Report):
    layer: str
    proposals: list[ProposalSummary] = []
    skipped: str | None = None
    """Why the layer did not look at anything."""
    waiting: list[Theme] = []
    """The themes that lack evidence."""
    so_far: str = ""
    """How much there is of what the layer needs."""

    @property
    def why_nothing(self) -> str:
        """For a run that had nothing to draft from."""
        return f"It needs {self.needs}." + (f" So far it has {self.so_far}." if self.so_far else "")

    @property
    def needs(self) -> str:
        return LAYERS[self.layer].needs

    def troubles(self) -> list[str]:
        return [
            f"{self.layer} failed on {count} draft(s), which its next run tries again. {reason}"
            for reason, count in self.failures.items()
        ]


class CycleReport(Record):
    distill: DistillReport
    layers: list[GrowthReport]

    def troubles(self) -> list[str]:
        return [*self.distill.troubles(), *(trouble for layer in self.layers for trouble in layer.troubles())]


def grow(workspace: Workspace, layer: str, progress: Progress) -> GrowthReport:
    if layer not in LAYERS:
        raise BadInput(f"There is no layer named {layer}. Choose from: {', '.join(LAYERS)}.")
    with workspace.working(layer):
        texts = workspace.gate.record_edits(workspace.clock()).texts
        skipped = _obstacle(workspace, layer)
        if skipped:
            Runs(workspace.database).abandon(layer)
            return GrowthReport(layer=layer, skipped=skipped)
        return _Grower(workspace, layer, workspace.driver(in_background=True), progress).grow(texts)


def cycle(workspace: Workspace, progress: Progress) -> CycleReport:
    with workspace.working("cycle"):
        distilled = distill_episodes(workspace, None, progress, is_unattended=True)
        # The owner's corrections go first, and then the layers that have waited longest. Otherwise the weekly ones
        # would take every free place in the queue.
        runs = Runs(workspace.database)
        now = workspace.clock()
        last = {layer: runs.last_finished(layer) for layer in LAYERS}
        days = {layer: (now.astimezone().date() - at.astimezone().date()).days for layer, at in last.items() if at}
        reports = {}
        for layer in sorted(LAYERS, key=lambda layer: (layer != "corrections", layer in days, -days.get(layer, 0))):
            wait = workspace.settings.of_layer(layer).every_days - days[layer] if days.get(layer, -1) >= 0 else 0
            if wait > 0 and not runs.unfinished(layer):
                reports[layer] = GrowthReport(layer=layer, skipped=f"It is due in {wait} day(s).")
            else:
                reports[layer] = grow(workspace, layer, progress)
        return CycleReport(distill=distilled, layers=[reports[layer] for layer in LAYERS])


def _obstacle(workspace: Workspace, layer: str) -> str | None:
    if not workspace.settings.of_layer(layer).enabled:
        return f"It is switched off by {layer.replace('-', '_')}.enabled in the settings."
    waiting = workspace.gate.proposals.count_pending()
    if waiting >= workspace.settings.gate.queue:
        workspace.database.count({"gate.runs_skipped_for_full_queue": 1})
        return f"The queue is full: {waiting} proposal(s) wait. Decide some, or raise gate.queue."
    return None


@dataclass
class _Grower:
    workspace: Workspace
    layer: str
    driver: Driver
    progress: Progress
    proposed: list[str] = field(default_factory=list)
    waiting: list[Theme] = field(default_factory=list)
    so_far: str = ""
    failures: Counter[str] = field(default_factory=Counter)

    def grow(self, texts: dict[str, str]) -> GrowthReport:
        workspace = self.workspace
        driver = self.driver
        settings = self.workspace.settings.of_layer(self.layer)
        task = workspace.task(settings)
        embedder = workspace.embed_patterns(self.progress)
        conditions = GrowthConditions(
            task=task,
            space=embedder.space,
            persona=texts,
            revoked=revoked_authors(workspace.database),
            most_proposals=settings.proposals,
            queue=workspace.settings.gate.queue,
            budget=workspace.gate.budget,
        )
        broken = driver.resumable(GROWTH[self.layer], conditions)
        run, snapshot = broken or (None, self._plan(conditions, embedder))
        if snapshot.briefs:
            run = run or driver.begin(GROWTH[self.layer], snapshot)
            driver.execute(GROWTH[self.layer], run, snapshot, self.progress, self._note)
        else:
            workspace.database.count(snapshot.counts)
            driver.counts.update(snapshot.counts)
        try_new(workspace, self.progress)
        stored = workspace.gate.proposals.with_status("pending", "worse")
        return GrowthReport.of(
            driver.counts,
            layer=self.layer,
            run_id=run and run.id,
            resumed=broken and broken[0].id,
            failures=self.failures,
            proposals=[
                summary_of(workspace.database, it, Reader.OWNER)
                for it in reversed(stored)
                if it.content.id in self.proposed
            ],
            waiting=self.waiting,
            so_far=self.so_far,
        )

    def _plan(self, conditions: GrowthConditions, embedder: Embedder) -> GrowthSnapshot:
        workspace = self.workspace
        texts = texts_of(workspace.memory) if self.layer == "corrections" else []
        if self.layer == "corrections":
            read_complaints(workspace, texts, conditions.task, self.progress)

        def members(name: str) -> list[int]:
            [view] = calibrated(workspace, [seed_named(workspace.home, name)], embedder)
            return in_view(workspace.memory, view)

        planner = Planner(
            layer=self.layer,
            memory=workspace.memory,
            persona=Persona.of(conditions.persona),
            settings=workspace.settings,
            vectors=TextVectors(workspace.database, embedder),
            prompt_tokens=conditions.task.prompt_tokens,
            in_view=members,
            now=workspace.clock(),
            texts=texts,
        )
        planned = islice(LAYERS[self.layer].plan(planner), conditions.most_proposals * BRIEFS_PER_PROPOSAL)
        briefs = list(map(planner.with_audience, planned))
        self.waiting = planner.waiting
        self.so_far = planner.so_far
        return GrowthSnapshot(**dict(conditions), briefs=briefs, counts=+planner.counts)

    def _note(self, decided: Decided) -> None:
        self.proposed += [content.id for content in decided.proposals]
        if decided.failure:
            self.failures[decided.failure] += 1
