"""`replay`: runs a pipeline again from its snapshot and journal. Nothing here writes."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from stillhouse.distill import DISTILL, EVOLVE, ask_again
from stillhouse.errors import BadInput
from stillhouse.progress import Progress
from stillhouse.runs.journal import NotRecorded
from stillhouse.runs.pipeline import Pipeline
from stillhouse.runs.runs import Run, Runs
from stillhouse.store.records import Record, digest
from stillhouse.workspace import Workspace


class Replay(Record):
    run_id: str
    identical: bool
    results: int
    """How many results the run committed."""
    matching: int
    """How many of them came out byte for byte."""
    only_then: list[str] = []
    only_now: list[str] = []
    """In a live replay, the lessons and verdicts that differ."""


def replay(
    workspace: Workspace, pipelines: Mapping[str, Pipeline[Any, Any]], run_id: str, *, live: bool, progress: Progress
) -> Replay:
    runs = Runs(workspace.database)
    run = runs.get(run_id)
    pipeline = _able_to_replay(run, pipelines.get(run.kind))
    committed = runs.commits(run)
    results: list[object] = []
    with suppress(NotRecorded):  # Then there are fewer results than were committed, and the report says so.
        results.extend(islice(pipeline.replay(run, workspace.memory), len(committed)))
    matching = sum(digest(result) == known for result, known in zip(results, committed, strict=False))
    recorded = Replay(run_id=run.id, identical=matching == len(committed), results=len(committed), matching=matching)
    if not live:
        return recorded
    if pipeline not in (DISTILL, EVOLVE):
        raise BadInput(f"Only a distill can be replayed live, and {run_id} is {run.kind}. Leave out --live.")
    then, now = ask_again(workspace, run, results, progress)
    only_then = [text for text in then if text not in now]
    only_now = [text for text in now if text not in then]
    difference = {"identical": not (only_then or only_now), "only_then": only_then, "only_now": only_now}
    return recorded.model_copy(update=difference)


def _able_to_replay(run: Run, pipeline: Pipeline[Any, Any] | None) -> Pipeline[Any, Any]:
    if pipeline is None or pipeline.version != run.version:
        raise BadInput(
            f"{run.id} was made by version {run.version} of its pipeline, "
            f"and this release has version {pipeline and pipeline.version}. Replay it with the release that made it."
        )
    if not run.has_journal:
        raise BadInput(f"The journal of {run.id} has expired or was erased. memory.journal_days sets their life.")
    return pipeline
