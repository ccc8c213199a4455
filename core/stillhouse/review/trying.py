"""Trying proposals out, and finding a trial again."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from functools import partial

from stillhouse.chat import prepare
from stillhouse.errors import BadInput, Conflict
from stillhouse.llm.embedding import Embedder
from stillhouse.memory.episode import Passage
from stillhouse.memory.episodes import Episodes
from stillhouse.memory.memory import Memory
from stillhouse.persona.proposals import Content, Proposals
from stillhouse.progress import Progress
from stillhouse.review import trial
from stillhouse.review.trial import TRIAL, Trial
from stillhouse.runs.admission import Priority
from stillhouse.runs.journal import NotRecorded
from stillhouse.runs.runs import Run, Runs
from stillhouse.store.database import Database
from stillhouse.store.records import Record
from stillhouse.text.sentences import excerpt
from stillhouse.workspace import Workspace

UNTRIABLE = ("recipe", "goals")
TRIAL_SITUATIONS = 3
TRIAL_CANDIDATES = 60
SITUATION_CHARACTERS = 1500


class TrialsReport(Record):
    tried: list[str]


def try_proposal(workspace: Workspace, proposal_id: str, progress: Progress, *, in_background: bool = False) -> Trial:
    turn = nullcontext() if in_background else workspace.shared.admission.turn(Priority.CHAT)
    with workspace.writing("trial"), turn:
        workspace.gate.record_edits(workspace.clock())  # An edit may have made it stale.
        stored = workspace.gate.proposals.get(proposal_id)
        if stored.status != "pending":
            raise Conflict(f"{proposal_id} is {stored.status.replace('_', ' ')}, and only a pending one can be tried.")
        if stored.content.kind in UNTRIABLE:
            raise BadInput(f"{proposal_id} changes no answer, so there is nothing to compare. Read its text.")
        before, task, recall = prepare(workspace, workspace.settings.chat)
        after = before.changed(stored.content.changes)
        scenes = []
        for passage in _situations(workspace.memory, stored.content, recall.embedder):
            scene = partial(recall.scene, situation=passage.text, from_owner=passage.voice == "owner")
            scenes.append((scene(before), scene(after)))
        snapshot = trial.TrialSnapshot(task=task, proposal=proposal_id, scenes=scenes)
        return workspace.run_once(TRIAL, snapshot, progress, in_background=in_background)


def try_untried(workspace: Workspace, progress: Progress) -> TrialsReport:
    """A trial takes minutes on a real model, so the server makes them before the owner comes."""
    tried = []
    for proposal_id in untried(workspace.memory):
        with suppress(Conflict):  # It was decided meanwhile.
            tried.append(try_proposal(workspace, proposal_id, progress, in_background=True).proposal)
    return TrialsReport(tried=tried)


def untried(memory: Memory) -> list[str]:
    pending = [stored.content for stored in reversed(Proposals(memory.database).with_status("pending"))]
    waiting = [item.id for item in pending if item.kind not in UNTRIABLE and not _last_run(memory.database, item.id)]
    return waiting if waiting and _heard(memory.episodes) else []


def last_trial(memory: Memory, proposal_id: str) -> Trial | None:
    """Replayed from its journal, with no model."""
    with suppress(NotRecorded):
        run = _last_run(memory.database, proposal_id)
        if run:
            return next(TRIAL.replay(run, memory))
    return None


def _last_run(database: Database, proposal_id: str) -> Run | None:
    run = Runs(database).last_with(TRIAL.kind, "proposal", proposal_id)
    return run if run and run.has_journal and run.version == TRIAL.version else None


def _heard(episodes: Episodes) -> dict[str, Passage]:
    """What was lately said to the agent, by its text."""
    openings = {}
    for logged in episodes.latest(TRIAL_CANDIDATES):
        heard = [passage for passage in logged.episode.passages if passage.voice != "own" and passage.text.strip()]
        # Of a post and a comment on it, the comment was answered. A rating is no situation.
        for passage in heard[:1] if logged.episode.kind == "feedback" else heard[-1:]:
            text = excerpt(passage.text, SITUATION_CHARACTERS)
            openings[text] = passage.model_copy(update={"text": text})
    return openings


def _situations(memory: Memory, content: Content, embedder: Embedder) -> Sequence[Passage]:
    """Those nearest to the change, so that the change can show."""
    openings = _heard(memory.episodes)
    if not openings:
        raise BadInput("A trial needs something that was said to the agent. Use `stillhouse ask` first.")
    [changed] = embedder.documents([content.changes[0].after or content.changes[0].before or ""])
    nearness = {
        text: 0.0 if vector is None or changed is None else float(vector @ changed)
        for text, vector in zip(openings, embedder.queries(list(openings)), strict=True)
    }
    return [openings[text] for text in sorted(openings, key=lambda text: -nearness[text])[:TRIAL_SITUATIONS]]
