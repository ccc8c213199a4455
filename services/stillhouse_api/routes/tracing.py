"""Where something came from, and its exact words."""

from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import Field

from stillhouse.agent import MAX_HITS
from stillhouse.search import ExcerptHit
from stillhouse.tracing import EpisodeOffspring, Lineage, PatternTrace
from stillhouse_api.binding import READERS, Body
from stillhouse_api.calls import Call, Reading, open_to

router = APIRouter(tags=["memory"])


@router.get("/why")
def why(call: Reading, id: str, raw: bool = False) -> PatternTrace | EpisodeOffspring | Lineage:
    """The lineage of anything with an id. `raw` adds the episodes' text, for the owner alone."""
    if raw:
        call.require("owner")
    with call.agent() as agent:
        return agent.why(id, raw=raw)


class ExcerptSearch(Body):
    q: str
    limit: int = Field(10, ge=1, le=MAX_HITS)
    as_of: str | None = None
    raw: bool = False


@router.post("/excerpts")
def excerpts(
    call: Annotated[Call, Depends(open_to(*READERS, lane="embedder"))], body: ExcerptSearch
) -> list[ExcerptHit]:
    """Finds stretches of episodes, word for word. `raw` includes what outsiders wrote, for the owner alone."""
    if body.raw:
        call.require("owner")
    with call.agent() as agent:
        return agent.excerpts(body.q, limit=body.limit, as_of=body.as_of, raw=body.raw)
