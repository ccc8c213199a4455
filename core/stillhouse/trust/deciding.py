"""The owner's word on one pattern, or on one episode in the noise pile."""

from stillhouse.memory.grounds import Action
from stillhouse.memory.patterns import Pattern
from stillhouse.trust.decided import EpisodeAdmitted, decisions_on
from stillhouse.workspace import Workspace


def decide_pattern(workspace: Workspace, pattern_id: str, action: Action) -> Pattern:
    memory = workspace.memory
    now = workspace.clock()
    with workspace.writing(action), workspace.database.transaction():
        memory.patterns.decide(pattern_id, action, now)
        number = memory.patterns.number_of(pattern_id)
        memory.log_decisions(decisions_on(memory, number, first=-1), now)
        return memory.patterns.get(number, now)


def admit_episode(workspace: Workspace, episode_id: str) -> None:
    now = workspace.clock()
    with workspace.writing("noise"), workspace.database.transaction():
        workspace.memory.noise.admit_for_good(episode_id, now)
        workspace.memory.log_decisions([EpisodeAdmitted(episode=episode_id)], now)
