"""Where something came from."""

from fastapi import APIRouter

from stillhouse.tracing import EpisodeOffspring, Lineage, PatternTrace
from stillhouse_api.calls import Reader

router = APIRouter(tags=["memory"])


@router.get("/why")
def why(call: Reader, id: str, raw: bool = False) -> PatternTrace | EpisodeOffspring | Lineage:
    """The lineage of anything with an id. `raw` adds the episodes' text, for the owner alone."""
    if raw:
        call.require("owner")
    with call.agent() as agent:
        return agent.why(id, raw=raw)
