"""The owner's word on one pattern, or on one episode in the noise pile."""

from stillhouse.memory.grounds import Action
from stillhouse.memory.patterns import Pattern
from stillhouse.workspace import Workspace


def decide_pattern(workspace: Workspace, pattern_id: str, action: Action) -> Pattern:
    patterns = workspace.memory.patterns
    now = workspace.clock()
    with workspace.writing(action):
        patterns.decide(pattern_id, action, now)
        return patterns.get(patterns.number_of(pattern_id), now)


def admit_episode(workspace: Workspace, episode_id: str) -> None:
    with workspace.writing("noise"):
        workspace.memory.noise.admit_for_good(episode_id, workspace.clock())
