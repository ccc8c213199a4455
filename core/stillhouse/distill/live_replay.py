"""`replay --live`: puts a distill's recorded calls to today's model and prompts."""

from collections.abc import Iterator, Mapping, Sequence

from stillhouse.distill.echoes import blanked
from stillhouse.distill.evolution import Judged, JudgeStep, judge
from stillhouse.distill.extraction import Extracted
from stillhouse.distill.packing import Piece
from stillhouse.distill.pipeline import DistillSnapshot, load_inputs
from stillhouse.distill.reading import ReadStep, read
from stillhouse.distill.screening import Accepted, Screen
from stillhouse.distill.sifting import Sifted
from stillhouse.llm.chat import Task
from stillhouse.llm.fence import Fence
from stillhouse.memory.episodes import Logged
from stillhouse.progress import Progress
from stillhouse.runs.runs import Run, Runs
from stillhouse.text.hazards import has_secret
from stillhouse.workspace import Workspace


def ask_again(
    workspace: Workspace, run: Run, results: Sequence[object], progress: Progress
) -> tuple[list[str], list[str]]:
    """The lessons and verdicts of the run's answered calls: as they were, and as they come out now."""
    model = workspace.chat_model()
    prompts = workspace.checked_prompts()
    reading = Task.of(model, workspace.settings.distill, prompts)
    judging = Task.of(model, workspace.settings.evolve, prompts)
    episodes = load_inputs(workspace.memory, Runs(workspace.database).snapshot(run, DistillSnapshot).inputs)
    for sifted in (result for result in results if isinstance(result, Sifted)):
        episodes |= {name: blanked(episodes[name], spans) for name, spans in sifted.blanks.items()}
    calls = [result for result in results if isinstance(result, Extracted | Judged)]
    then: list[str] = []
    now: list[str] = []
    for done, call in enumerate(calls):
        progress("Asking again", done, len(calls))
        if isinstance(call, Extracted):
            then += call.lessons
            now += _lessons(call, episodes, reading.model_copy(update={"seed": call.seed}), workspace)
        else:
            step = JudgeStep(task=judging.model_copy(update={"seed": call.seed}), pairs=[call.judgement.pair])
            then += call.judgement.lines()
            now += (line for judgement in judge(step, workspace.server).judgements for line in judgement.lines())
    progress("Asking again", len(calls), len(calls))

    def without_secrets(texts: list[str]) -> list[str]:
        return [text for text in texts if not has_secret(text, workspace.secrets)]

    return without_secrets(then), without_secrets(now)


def _lessons(call: Extracted, episodes: Mapping[str, Logged], task: Task, workspace: Workspace) -> Iterator[str]:
    pieces = [Piece(logged=episodes[episode], span=span) for episode, span in call.source.seen]
    step = ReadStep(task=task, pieces=pieces, least_worth=workspace.settings.distill.least_worth)
    for reading in read(step, workspace.server).readings:
        if reading.failure:
            yield f"(A call failed. {reading.failure})"
        screen = Screen(
            [episodes[episode] for episode, _ in reading.seen], task.prompts.values(), Fence(task.seed).code
        )
        yield from (verdict.text for verdict in map(screen.check, reading.lessons) if isinstance(verdict, Accepted))
