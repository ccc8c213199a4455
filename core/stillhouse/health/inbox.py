"""All that waits for the owner's decision, in the order in which it is shown."""

import sys
from dataclasses import dataclass

from stillhouse import heartbeat
from stillhouse.heartbeat import Request
from stillhouse.memory.readers import Reader
from stillhouse.outbox import Draft, list_drafts
from stillhouse.review import ProposalSummary, list_proposals
from stillhouse.workspace import Workspace


@dataclass(frozen=True)
class Inbox:
    proposals: list[ProposalSummary]
    drafts: list[Draft]
    """Each oldest first, but votes and follows last."""

    requests: list[Request]

    @property
    def ids(self) -> list[str]:
        return [item.id for items in (self.proposals, self.drafts, self.requests) for item in items]

    def after(self, item: str) -> str | None:
        """The next one, going round to those that were skipped."""
        place = self.ids.index(item) if item in self.ids else -1
        return next(iter(self.ids[place + 1 :] + self.ids[: max(place, 0)]), None)


def inbox_of(workspace: Workspace) -> Inbox:
    waiting = list_drafts(workspace, "waiting", sys.maxsize, 0)[::-1]
    waiting.sort(key=lambda draft: not draft.text)
    return Inbox(
        list_proposals(workspace, Reader.OWNER, "pending", sys.maxsize, 0)[::-1],
        waiting,
        heartbeat.waiting_requests(workspace.database),
    )
