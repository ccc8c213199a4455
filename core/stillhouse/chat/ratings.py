"""`feedback`: a rating counts for the skills that shaped an answer, and becomes a case and an episode to learn from."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import get_args

from stillhouse.chat.teaching import CasesDropped
from stillhouse.errors import DamagedState, NotFound
from stillhouse.memory.episode import Episode, Passage
from stillhouse.memory.episodes import Logged
from stillhouse.memory.marks import Marked
from stillhouse.memory.memory import Decided, Memory
from stillhouse.persona.actions import Action, Actions, Judge, Outcome
from stillhouse.store.database import Database
from stillhouse.store.home import REPAIR
from stillhouse.store.lineage import ERASED, author_node, link, parents
from stillhouse.store.records import RETRIED_WITHIN
from stillhouse.workspace import Workspace


class Rated(Decided):
    """For the log: an action with all its ratings, as they stand after the owner's word."""

    kind = "rating"
    action: Action
    outcomes: list[Outcome]

    @classmethod
    def of(cls, database: Database, action_id: str) -> "Rated":
        actions = Actions(database)
        outcomes = [outcome for judge in get_args(Judge) for outcome in actions.outcomes_of(action_id, judge)]
        return cls(action=actions.get(action_id), outcomes=outcomes)

    def quotes(self) -> Iterable[str]:
        return [self.action.id, self.action.episode]

    def redo(self, memory: Memory, at: datetime) -> None:
        actions = Actions(memory.database)
        action = self.action
        if not actions.has(action.id):
            actions.add(action, {})
        logged = memory.episodes.load(action.episode)
        if logged:
            for superseded in set(actions.outcomes_of(action.id, "owner")) - set(self.outcomes):
                CasesDropped(ids=[_rated(logged.episode, superseded).id]).redo(memory, at)
            for outcome in self.outcomes:
                if outcome.judge == "owner":
                    link(memory.database, _rated(logged.episode, outcome).id, map(author_node, action.authors))
        if Rated.of(memory.database, action.id).outcomes != self.outcomes:
            actions.unrate(action.id)
            for outcome in self.outcomes:
                actions.rate(outcome)


def rating_decisions(database: Database) -> Iterator[Decided]:
    """All that the database holds, of answers."""
    rated = (action for action in Actions(database).rated_answers() if ERASED not in parents(database, action))
    return (Rated.of(database, action) for action in rated)


def give_feedback(memory: Memory, outcome: Outcome, *, is_to_be_published: bool = False) -> None:
    """It counts for the skills that were used, and the whole exchange becomes an episode to learn from."""
    actions = Actions(memory.database)
    with memory.database.transaction():
        answered = _unlearn_ratings(memory, outcome.action, outcome.judge, outcome.at)
        rating = _rated(answered, outcome)
        if outcome.better and not (is_to_be_published or rating.first_reader):  # Its record looks like an edit's.
            memory.decide(Marked(node=rating.id, is_public=False), outcome.at)
        actions.follow_up(memory, outcome.action, rating, outcome.at)
        memory.cases.add(Logged(id=rating.id, recorded_at=outcome.at, episode=rating))  # The log may have had it.
        actions.rate(outcome)


def withdraw_feedback(memory: Memory, action_id: str, now: datetime) -> None:
    """What a distill has already drawn from it stays."""
    actions = Actions(memory.database)
    if actions.outcomes_of(action_id, "owner"):
        _unlearn_ratings(memory, action_id, "owner", now)
    actions.unrate(action_id)


def _unlearn_ratings(memory: Memory, action_id: str, judge: Judge, now: datetime) -> Episode:
    """A rating that was corrected or taken back is not to be distilled. Return the episode that was rated."""
    actions = Actions(memory.database)
    episode = actions.get(action_id).episode
    logged = memory.episodes.load(episode)
    if logged is None:
        if memory.episodes.is_erased(episode):
            raise NotFound(f"{action_id} was erased, so it cannot be rated.")
        raise DamagedState(f"The log's record of {action_id} is missing or altered. {REPAIR}")
    for earlier in actions.outcomes_of(action_id, judge):
        memory.decide(CasesDropped(ids=[_rated(logged.episode, earlier).id]), now)
    return logged.episode


def _rated(answer: Episode, outcome: Outcome) -> Episode:
    said = {"rating": "good" if outcome.good else "bad", "comment": outcome.comment, "better": outcome.better}
    passages = (*answer.passages, *(Passage(role=role, voice="owner", text=said[role]) for role in said if said[role]))
    return answer.model_copy(
        update={"kind": "feedback", "use": "experience", "occurred_at": outcome.at, "passages": passages}
    )


def feedback(workspace: Workspace, answer_id: str, good: bool, comment: str, better: str) -> Outcome:
    with workspace.writing("feedback"), workspace.database.transaction():
        for earlier in Actions(workspace.database).outcomes_of(answer_id, "owner"):
            if not (good or earlier.good):  # A comment and a better answer add to each other, in either order.
                comment = comment or (earlier.comment if better else "")
                better = better or earlier.better
            is_the_same = (earlier.good, earlier.comment, earlier.better) == (good, comment, better)
            if is_the_same and workspace.clock() - earlier.at < RETRIED_WITHIN:
                return earlier
        now = workspace.clock()
        outcome = Outcome(action=answer_id, judge="owner", good=good, comment=comment, at=now, better=better)
        give_feedback(workspace.memory, outcome)
        workspace.standing.note("well_received" if good else "badly_received", answer_id, outcome.at)
        workspace.memory.log_decisions([Rated.of(workspace.database, answer_id)], outcome.at)
    return outcome
