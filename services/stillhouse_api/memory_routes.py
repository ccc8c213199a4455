"""Adding to memory, looking into it, and overruling it."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field, ValidationError

from stillhouse.agent import MAX_HITS
from stillhouse.errors import BadInput, first_problem
from stillhouse.importing import MAX_EPISODE_CHARACTERS, PlainRecord, Speaker
from stillhouse.memory import Episode, Gated, Pattern
from stillhouse.search import Hit, ViewReport
from stillhouse.store import Record, Scope
from stillhouse.tracing import EpisodeOffspring, Lineage, PatternTrace
from stillhouse.trust import RevocationReport
from stillhouse_api.calls import Anyone, Body, Owner, Page, Reader

router = APIRouter(tags=["memory"])

MOST_EPISODES = 1000


class NewEpisode(Body):
    text: str = Field(min_length=1, max_length=MAX_EPISODE_CHARACTERS)
    author: str | None = Field(None, description="Whose words they are. The owner leaves it out only for their own.")
    ts: str | None = Field(None, description="When it happened, in ISO 8601.")

    def episode(self, scope: Scope) -> Episode:
        # An assistant is one voice, whatever names it gives.
        author = "assistant" if scope == "assistant" else self.author
        try:
            record = PlainRecord.model_validate({"text": self.text, "author": author, "ts": self.ts})
            return record.episode(Speaker(is_owner=scope == "owner" and author is None))
        except ValueError as error:
            problem = first_problem(error) if isinstance(error, ValidationError) else error
            raise BadInput(f"Nothing was stored: {problem}.") from error


class Recorded(Record):
    ids: list[str]
    added: int
    """The others were stored already."""


class Note(Body):
    text: str = Field(min_length=1)


class RevocationOrder(Body):
    author: str
    undo: bool = False
    apply: bool = Field(False, description="Without it, this is only a preview.")


@router.post("/episodes", status_code=201)
def add_episodes(
    call: Anyone, body: NewEpisode | Annotated[list[NewEpisode], Field(max_length=MOST_EPISODES)]
) -> Recorded:
    """Stores one episode, or a list of up to 1,000, all or none.

    They are on the disk when this answers. Their origin follows from the token's scope."""
    episodes = [item.episode(call.scope) for item in (body if isinstance(body, list) else [body])]
    with call.workspace() as workspace, workspace.writing("episodes"):
        added = workspace.memory.record(episodes, workspace.clock())
    return Recorded(ids=[episode.id for episode in episodes], added=len(added))


@router.post("/notes", status_code=201)
def remember(call: Owner, body: Note) -> Pattern:
    """Stores your note as a pattern, word for word."""
    with call.agent() as agent:
        return agent.remember(body.text)


@router.get("/search")
def search(
    call: Reader,
    q: str,
    limit: Annotated[int, Query(ge=1, le=MAX_HITS)] = 10,
    view: str | None = None,
    entity: str | None = None,
    as_of: str | None = None,
    known_by: str | None = None,
    archived: bool = False,
) -> list[Hit]:
    """Finds patterns by meaning and by keyword."""
    with call.agent() as agent:
        return agent.search(q, limit=limit, view=view, entity=entity, as_of=as_of, known_by=known_by, archived=archived)


@router.get("/views")
def views(call: Reader) -> list[ViewReport]:
    """Each view's pass rate and spread of scores."""
    with call.agent() as agent:
        return agent.views()


@router.get("/noise")
def noise(call: Reader, page: Page) -> list[Gated]:
    """What the noise gate holds."""
    with call.agent() as agent:
        return page.of(agent.noise()[page.offset :])


@router.post("/noise/{id}/admit", status_code=204)
def admit(call: Owner, id: str) -> None:
    """Lets an episode past the noise gate, for good."""
    with call.agent() as agent:
        agent.admit(id)


@router.get("/why")
def why(call: Reader, id: str, raw: bool = False) -> PatternTrace | EpisodeOffspring | Lineage:
    """The lineage of anything with an id. `raw` adds the episodes' text, for the owner alone."""
    if raw:
        call.require("owner")
    with call.agent() as agent:
        return agent.why(id, raw=raw)


@router.post("/patterns/{id}/{decision}")
def decide(call: Owner, id: str, decision: Literal["vouch", "retract", "reinstate"]) -> Pattern:
    """The decision is `vouch`, `retract` or `reinstate`."""
    with call.agent() as agent:
        return {"vouch": agent.vouch, "retract": agent.retract, "reinstate": agent.reinstate}[decision](id)


@router.post("/revocations")
def revoke(call: Owner, body: RevocationOrder) -> RevocationReport:
    """Withdraws what came from an author. Without `apply` it is only a preview."""
    with call.agent() as agent:
        return agent.revoke(body.author, undo=body.undo, apply=body.apply)
