"""Trying proposals out, finding a trial again, and the owner's picks."""

from contextlib import nullcontext, suppress

from stillhouse.chat import asked, case_episode, prepare, store_cases
from stillhouse.errors import BadInput, Conflict, NotFound
from stillhouse.llm.chat import Task
from stillhouse.memory.episode import Passage
from stillhouse.memory.memory import Memory
from stillhouse.memory.readers import Reader
from stillhouse.persona.proposals import Proposals, Stored
from stillhouse.persona.tallies import TRIED, Tried
from stillhouse.progress import Progress
from stillhouse.review.revisions import undoing
from stillhouse.review.situations import Chooser
from stillhouse.review.trial import TRIAL, Comparison, Trial, TrialSnapshot
from stillhouse.runs.admission import Priority
from stillhouse.runs.journal import NotRecorded
from stillhouse.runs.runs import Runs
from stillhouse.store.lineage import link
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace

UNTRIABLE = ("recipe", "goals")


class TrialsReport(Record):
    tried: list[str]


def try_proposal(workspace: Workspace, proposal_id: str, progress: Progress, *, in_background: bool = False) -> Trial:
    turn = nullcontext() if in_background else workspace.shared.admission.turn(Priority.CHAT)
    with workspace.writing("trial"), turn:
        chooser, snapshot = _plan(workspace, proposal_id)
        situations = snapshot.situations or chooser.from_recent()
        if not situations:
            raise BadInput("A trial needs something that was said to the agent. Use `stillhouse ask` first.")
        snapshot = snapshot.model_copy(update={"situations": situations})
        return workspace.run_once(TRIAL, snapshot, progress, in_background=in_background).trial


def try_new(workspace: Workspace, progress: Progress) -> None:
    """Try each proposal that has no tally yet. With no case or outcome that it touches, no chat call is made."""
    for proposal_id in _pending(workspace.memory):
        if not TRIED.get(workspace.database, proposal_id):
            with suppress(Conflict):  # It was decided meanwhile.
                _, snapshot = _plan(workspace, proposal_id)
                if snapshot.situations:
                    workspace.run_once(TRIAL, snapshot, progress, in_background=True)
                else:
                    TRIED.put(workspace.database, Tried(id=proposal_id, **dict(snapshot)))


def try_untried(workspace: Workspace, progress: Progress) -> TrialsReport:
    """So that the owner has answers to pick from. That takes minutes on a real model, so a server does it at night."""
    tried = []
    for proposal_id in untried(workspace.memory):
        with suppress(BadInput, Conflict):  # Nothing was said to the agent, or it was decided meanwhile.
            tried.append(try_proposal(workspace, proposal_id, progress, in_background=True).proposal)
    return TrialsReport(tried=tried)


def untried(memory: Memory) -> list[str]:
    found = {name: TRIED.get(memory.database, name) for name in _pending(memory)}
    waiting = [name for name, tried in found.items() if not (tried and tried.run_id)]
    return waiting if waiting and memory.episodes.latest(1) else []


def last_trial(memory: Memory, proposal_id: str) -> Trial | None:
    """Replayed from its journal with no model, and with the owner's picks."""
    tried = TRIED.get(memory.database, proposal_id)
    run = Runs(memory.database).get(tried.run_id) if tried and tried.run_id else None
    if not (tried and run and run.has_journal and run.version == TRIAL.version):
        return None
    with suppress(NotRecorded):
        trial = next(TRIAL.replay(run, memory)).trial
        verdicts = iter(tried.verdicts)
        picked = [
            it if it.same_prompt else it.model_copy(update={"verdict": next(verdicts)}) for it in trial.comparisons
        ]
        return trial.model_copy(update={"comparisons": picked, "tally": tried.tally})
    return None


def pick(workspace: Workspace, proposal_id: str, number: int, choice: str) -> Trial:
    """`number` counts the trial's situations from 1."""
    memory = workspace.memory
    if choice not in ("a", "b", "neither"):
        raise BadInput("Pick a, b or neither.")
    with workspace.writing("pick"), workspace.database.transaction():
        workspace.gate.proposals.get(proposal_id)
        trial = last_trial(memory, proposal_id)
        tried = TRIED.get(workspace.database, proposal_id)
        if not (trial and tried):
            raise NotFound(f"{proposal_id} has no trial to pick in. `stillhouse show {proposal_id} --trial` makes one.")
        comparisons = list(trial.comparisons)
        if not 1 <= number <= len(comparisons) or comparisons[number - 1].verdict != "open":
            raise Conflict(f"Situation {number} waits for no pick. See `stillhouse show {proposal_id}`.")
        comparison = comparisons[number - 1]
        chosen = comparison.unlabelled.get(choice)
        verdict = "same" if chosen is None else "fixed" if chosen is comparison.after else "broke"
        comparisons[number - 1] = comparison.model_copy(update={"verdict": verdict})
        tried = tried.model_copy(update={"verdicts": [it.verdict for it in comparisons if not it.same_prompt]})
        workspace.gate.proposals.note_trial(tried)
        if chosen and chosen.answer:
            _keep_as_a_case(workspace, comparison, chosen.answer)
        return trial.model_copy(update={"comparisons": comparisons, "tally": tried.tally}).withheld()


def _keep_as_a_case(workspace: Workspace, comparison: Comparison, answer: str) -> None:
    """Unless the owner has written an answer themselves, which the better of two drafts must not replace."""
    if any(case.is_correction and case.wanted for case in workspace.memory.cases.holding([comparison.situation])):
        return
    episode = case_episode(
        asked(comparison.situation, from_owner=comparison.from_owner),
        Passage(role="answer", voice="own", text=answer),
        Passage(role="rating", voice="owner", text="good"),
        authors=comparison.authors,
        source=comparison.episode,
    )
    [case] = store_cases(workspace.memory, [episode], workspace.clock())
    link(workspace.database, case.id, comparison.recalled)


def _pending(memory: Memory) -> list[str]:
    pending = reversed(Proposals(memory.database).with_status("pending"))
    return [stored.content.id for stored in pending if stored.content.kind not in UNTRIABLE]


def _plan(workspace: Workspace, proposal_id: str) -> tuple[Chooser, TrialSnapshot]:
    workspace.gate.record_edits(workspace.clock())  # An edit may have made it stale.
    stored = workspace.gate.proposals.get(proposal_id)
    if stored.status not in ("pending", "worse", "approved"):
        raise Conflict(f"{proposal_id} is {stored.status.replace('_', ' ')}, so it cannot be tried.")
    if stored.content.kind in UNTRIABLE:
        raise BadInput(f"{proposal_id} changes no answer, so there is nothing to compare. Read its text.")
    chooser, task = _chooser(workspace, stored)
    situations, untouched = chooser.planned(workspace.settings.gate.trial_cases)
    chosen_for = chooser.chosen_for()
    return chooser, TrialSnapshot(
        task=task,
        proposal=proposal_id,
        situations=situations,
        untouched=untouched,
        recent=0 if chosen_for is None else len(chooser.recent),
        chosen_for=[heard.episode for heard in chosen_for or ()],
    )


def _chooser(workspace: Workspace, stored: Stored) -> tuple[Chooser, Task]:
    content = stored.content
    # Chance would otherwise pass for a difference between the two sides.
    sampling = workspace.settings.chat.model_copy(update={"temperature": 0})
    persona, task, recall = prepare(workspace, sampling, Reader.OWNER)
    if stored.status != "approved":
        return Chooser(recall, content, persona, persona.changed(content.changes)), task
    undone = undoing(workspace.database, content.id, persona)
    if not undone:
        raise Conflict(f"The files of {content.id} have changed since it was approved, so it cannot be tried again.")
    return Chooser(recall, content, persona.changed(undone), persona), task
