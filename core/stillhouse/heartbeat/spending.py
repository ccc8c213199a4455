"""The day's ceiling. Tokens are counted as each call returns, so a crash forgets none."""

from dataclasses import dataclass
from datetime import datetime

from stillhouse.heartbeat.briefing import tokens_of
from stillhouse.llm.protocol import ChatReply, ChatRequest, EmbedReply, EmbedRequest
from stillhouse.runs.driver import Driver
from stillhouse.store.database import Database
from stillhouse.workspace import Workspace

_TOKENS = "heartbeat.tokens"


def spent_today(database: Database, now: datetime) -> int:
    return database.counts(run=_today(now)).get(_TOKENS, 0)


def left_today(workspace: Workspace) -> int:
    return max(workspace.settings.heartbeat.daily_tokens - spent_today(workspace.database, workspace.clock()), 0)


def spend(database: Database, now: datetime, tokens: int) -> None:
    database.count({_TOKENS: tokens}, run=_today(now))


def metered_driver(workspace: Workspace) -> Driver:
    driver = workspace.driver(in_background=False)
    driver.model = _Metered(workspace)
    return driver


@dataclass
class _Metered:
    workspace: Workspace

    def chat(self, request: ChatRequest) -> ChatReply:
        reply = self.workspace.shared.admission.in_background(lambda: self.workspace.server.chat(request))
        spend(self.workspace.database, self.workspace.clock(), tokens_of(request, reply))
        return reply

    def embed(self, request: EmbedRequest) -> EmbedReply:
        return self.workspace.server.embed(request)


def _today(now: datetime) -> str:
    return f"day-{now.astimezone().date()}"
