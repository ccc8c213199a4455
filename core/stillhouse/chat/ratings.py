"""`feedback`: a rating counts for the skills that shaped an answer, and becomes an episode to learn from."""

from stillhouse.chat.actions import Actions, Judge, Outcome
from stillhouse.errors import DamagedState, NotFound
from stillhouse.memory.episode import Episode, Passage
from stillhouse.memory.memory import Memory
from stillhouse.workspace import Workspace


def give_feedback(memory: Memory, outcome: Outcome) -> None:
    """It counts for the skills that were used, and the whole exchange becomes an episode to learn from."""
    actions = Actions(memory.database)
    with memory.database.transaction():
        answered = _unlearn_ratings(memory, outcome.action, outcome.judge)
        actions.follow_up(memory, outcome.action, _rated(answered, outcome), outcome.at)
        actions.rate(outcome)


def withdraw_feedback(memory: Memory, action_id: str) -> None:
    """What a distill has already drawn from it stays."""
    actions = Actions(memory.database)
    if actions.outcomes_of(action_id, "owner"):
        _unlearn_ratings(memory, action_id, "owner")
    actions.unrate(action_id)


def _unlearn_ratings(memory: Memory, action_id: str, judge: Judge) -> Episode:
    """A rating that was corrected or taken back is not to be distilled. Return the episode that was rated."""
    actions = Actions(memory.database)
    episode = actions.get(action_id).episode
    logged = memory.episodes.load(episode)
    if logged is None:
        if memory.episodes.is_erased(episode):
            raise NotFound(f"{action_id} was erased, so it cannot be rated.")
        raise DamagedState(f"The log's record of {action_id} is missing or altered. Run `stillhouse verify`.")
    for superseded in (_rated(logged.episode, earlier) for earlier in actions.outcomes_of(action_id, judge)):
        if memory.episodes.has(superseded.id):
            memory.episodes.set_read(superseded.id, [(0, superseded.characters)])
    return logged.episode


def _rated(answer: Episode, outcome: Outcome) -> Episode:
    verdict = Passage(role="rating", voice="owner", text="good" if outcome.good else "bad")
    comment = [Passage(role="comment", voice="owner", text=outcome.comment)] if outcome.comment else []
    passages = (*answer.passages, verdict, *comment)
    return answer.model_copy(
        update={"kind": "feedback", "use": "experience", "occurred_at": outcome.at, "passages": passages}
    )


def feedback(workspace: Workspace, answer_id: str, good: bool, comment: str) -> Outcome:
    outcome = Outcome(action=answer_id, judge="owner", good=good, comment=comment, at=workspace.clock())
    with workspace.writing("feedback"):
        give_feedback(workspace.memory, outcome)
        workspace.standing.note("well_received" if good else "badly_received", answer_id, outcome.at)
    return outcome
