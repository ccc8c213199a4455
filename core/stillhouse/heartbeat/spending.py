"""The day's ceiling. Tokens are counted as each call returns, so a crash forgets none."""

from dataclasses import dataclass

from stillhouse.heartbeat.briefing import tokens_of
from stillhouse.llm.protocol import ChatReply, ChatRequest, EmbedReply, EmbedRequest
from stillhouse.runs.admission import Priority
from stillhouse.runs.driver import Driver
from stillhouse.workspace import Workspace

_TOKENS = "heartbeat.tokens"


def spent_today(workspace: Workspace) -> int:
    return workspace.database.counts(run=_today(workspace)).get(_TOKENS, 0)


def left_today(workspace: Workspace) -> int:
    return max(workspace.settings.heartbeat.daily_tokens - spent_today(workspace), 0)


def spend(workspace: Workspace, tokens: int) -> None:
    workspace.database.count({_TOKENS: tokens}, run=_today(workspace))


def metered_driver(workspace: Workspace) -> Driver:
    driver = workspace.driver(in_background=False)
    driver.model = _Metered(workspace)
    return driver


@dataclass
class _Metered:
    workspace: Workspace

    def chat(self, request: ChatRequest) -> ChatReply:
        with self.workspace.shared.admission.turn(Priority.BACKGROUND):  # For each call, so that a chat gets between.
            reply = self.workspace.server.chat(request)
        spend(self.workspace, tokens_of(request, reply))
        return reply

    def embed(self, request: EmbedRequest) -> EmbedReply:
        return self.workspace.server.embed(request)


def _today(workspace: Workspace) -> str:
    return f"day-{workspace.clock().astimezone().date()}"
