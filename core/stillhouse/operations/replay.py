"""`replay`: runs a pipeline again from its snapshot and journal. Nothing here writes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from stillhouse.acting import conversation, trial
from stillhouse.acting.outward import puzzles, relevance, writing
from stillhouse.errors import BadInput, DamagedState
from stillhouse.learning import distill
from stillhouse.learning.distiller import DISTILL, EVOLVE, load
from stillhouse.learning.echoes import blanked
from stillhouse.learning.evolution import Judged, JudgeStep, judge
from stillhouse.learning.extraction import Extracted
from stillhouse.learning.growth import pipeline as growth
from stillhouse.learning.packing import Piece
from stillhouse.learning.reading import ReadStep, read
from stillhouse.learning.screening import Accepted, Screen
from stillhouse.learning.sifting import Sifted
from stillhouse.llm.chat import Task
from stillhouse.llm.fence import Fence
from stillhouse.llm.protocol import Model
from stillhouse.memory.episodes import Logged
from stillhouse.memory.memory import Memory
from stillhouse.mind import dialogue, thinking
from stillhouse.mind.heartbeat import beat, briefing, intents
from stillhouse.runs.journal import Journal, NotRecorded
from stillhouse.runs.progress import Progress, no_progress
from stillhouse.runs.runs import Run, Runs
from stillhouse.store.records import Record, digest
from stillhouse.text.hazards import has_secret

VERSIONS = {
    **dict.fromkeys((DISTILL, EVOLVE), distill.VERSION),
    **dict.fromkeys(growth.LAYERS, growth.VERSION),
    conversation.ASK: conversation.VERSION,
    trial.TRIAL: trial.VERSION,
    relevance.RELEVANCE: relevance.VERSION,
    writing.WRITE: writing.VERSION,
    puzzles.PUZZLE: puzzles.VERSION,
    thinking.CONTEMPLATE: thinking.VERSION,
    dialogue.DIALOGUE: dialogue.VERSION,
    beat.HEARTBEAT: beat.VERSION,
    intents.NOTICE_INTENTS: intents.VERSION,
}
_SINGLE_STEPS: Mapping[str, tuple[type[Record], Callable[[Any, Run, Journal], object]]] = {
    conversation.ASK: (conversation.Snapshot, conversation.answer),
    relevance.RELEVANCE: (relevance.Snapshot, relevance.score),
    writing.WRITE: (writing.Snapshot, writing.write),
    puzzles.PUZZLE: (puzzles.Snapshot, puzzles.solve),
    thinking.CONTEMPLATE: (thinking.Snapshot, thinking.think),
    dialogue.DIALOGUE: (dialogue.Snapshot, dialogue.speak),
    beat.HEARTBEAT: (briefing.Snapshot, beat.beat),
    intents.NOTICE_INTENTS: (intents.Snapshot, intents.notice_intents),
}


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


class Replayer:
    def __init__(self, memory: Memory, run_id: str) -> None:
        runs = Runs(memory.database)
        self.run = run = runs.get(run_id)
        if run.version != (version := VERSIONS.get(run.kind)):
            raise BadInput(
                f"{run.id} was made by version {run.version} of its pipeline, and this release has version {version}. "
                "Replay it with the release that made it."
            )
        if not run.has_journal:
            raise BadInput(f"The journal of {run.id} has expired or was erased. memory.journal_days sets their life.")
        self._committed = runs.commits(run)
        self._episodes: dict[str, Logged] = {}
        self._results: list[object] = []
        with suppress(NotRecorded):  # Fewer results than were committed, which `recorded` reports.
            self._results.extend(islice(self._again(memory, runs), len(self._committed)))

    def _again(self, memory: Memory, runs: Runs) -> Iterator[object]:
        run, journal = self.run, Journal(memory.database, self.run.id, model=None)
        if run.kind in _SINGLE_STEPS:
            snapshot_type, work = _SINGLE_STEPS[run.kind]
            yield work(runs.snapshot(run, snapshot_type), run, journal)
        elif run.kind == trial.TRIAL:
            yield trial.try_out(runs.snapshot(run, trial.Snapshot), no_progress, run, journal)
        elif run.kind in growth.LAYERS:
            yield from growth.Pipeline(
                run, runs.snapshot(run, growth.Snapshot), journal, memory, (), no_progress
            ).results()
        else:
            snapshot = runs.snapshot(run, distill.Snapshot)
            self._episodes = load(memory, snapshot.inputs)
            if len(self._episodes) != len(snapshot.inputs):
                raise DamagedState(f"An episode that {run.id} read is missing or altered. Run `stillhouse verify`.")
            yield from distill.Pipeline(run, snapshot, journal, memory, self._episodes, (), no_progress).results()

    def recorded(self) -> Replay:
        matching = sum(digest(result) == known for result, known in zip(self._results, self._committed, strict=False))
        total = len(self._committed)
        return Replay(run_id=self.run.id, identical=matching == total, results=total, matching=matching)

    def live(self, model: Model, reading: Task, judging: Task, secrets: Sequence[str], progress: Progress) -> Replay:
        """Put each answered call's material to today's model and prompts, and compare what they make of it."""
        episodes = dict(self._episodes)
        for sifted in (result for result in self._results if isinstance(result, Sifted)):
            episodes |= {name: blanked(episodes[name], spans) for name, spans in sifted.echo_spans.items()}
        calls = [result for result in self._results if isinstance(result, Extracted | Judged)]
        then: list[str] = []
        now: list[str] = []
        for done, call in enumerate(calls):
            progress("Asking again", done, len(calls))
            if isinstance(call, Extracted):
                then += call.lessons
                now += _lessons(call, episodes, reading.model_copy(update={"seed": call.seed}), model)
            else:
                step = JudgeStep(task=judging.model_copy(update={"seed": call.seed}), pairs=call.judgement.pairs)
                then += call.judgement.lines()
                now += (line for judgement in judge(step, model).judgements for line in judgement.lines())
        progress("Asking again", len(calls), len(calls))
        then, now = ([text for text in texts if not has_secret(text, secrets)] for texts in (then, now))
        only_then, only_now = [text for text in then if text not in now], [text for text in now if text not in then]
        difference = {"identical": not (only_then or only_now), "only_then": only_then, "only_now": only_now}
        return self.recorded().model_copy(update=difference)


def _lessons(call: Extracted, episodes: Mapping[str, Logged], task: Task, model: Model) -> Iterator[str]:
    pieces = [Piece(logged=episodes[episode], span=span) for episode, span in call.source.seen]
    for reading in read(ReadStep(task=task, pieces=pieces), model).readings:
        if reading.failure:
            yield f"(A call failed. {reading.failure})"
        screen = Screen(
            [episodes[episode] for episode, _ in reading.seen], task.prompts.values(), Fence(task.seed).code
        )
        yield from (verdict.text for verdict in map(screen.check, reading.lessons) if isinstance(verdict, Accepted))
