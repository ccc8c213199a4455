"""Prepares the brief. A server does so after each night's cycle, whether or not it beats by itself."""

from stillhouse.contemplation import think_next, think_over
from stillhouse.heartbeat.beating import beat_once
from stillhouse.heartbeat.news import gather_news, tell_lessons
from stillhouse.progress import Progress
from stillhouse.workspace import Workspace

MOST_DUTIES = 5


def prepare_brief(workspace: Workspace, progress: Progress) -> None:
    gather_news(workspace)  # First, so that the brief has these even if the model is away.
    tell_lessons(workspace)
    for _ in range(MOST_DUTIES):
        if beat_once(workspace, progress, only_duties=True).goal is None:
            break
    if think_over(workspace) and think_next(workspace):
        gather_news(workspace)
