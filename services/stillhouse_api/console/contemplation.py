"""What contemplation has found."""

from starlette.responses import Response

from stillhouse import contemplation
from stillhouse.contemplation import Insights
from stillhouse.memory import Reader
from stillhouse_api.console.routing import Pages
from stillhouse_api.console.visits import PAGE_SIZE, Visit

pages = Pages("memory")


@pages.get("/memory/insights")
def insights(visit: Visit) -> Response:
    workspace = visit.workspace
    return visit.page(
        "memory/insights",
        stats=contemplation.memory_stats(workspace, Reader.OWNER),
        status=contemplation.contemplation_status(workspace.database, Reader.OWNER, workspace.clock()),
        found=Insights(workspace.database, Reader.OWNER).latest(PAGE_SIZE + 1, visit.offset),
        folder=workspace.settings.contemplation.folder,
    )


@pages.post("/memory/insights")
def switch_contemplation(visit: Visit) -> Response:
    contemplation.set_running(visit.workspace, Reader.OWNER, visit.choice("switch", ("start", "stop")) == "start")
    visit.console.host.has_work.set()
    return visit.go(visit.here)


@pages.post("/memory/insights/{id}")
def rate_insight(visit: Visit, id: str) -> Response:
    rated = contemplation.rate_insight(
        visit.workspace, Reader.OWNER, id, visit.choice("rating", ("good", "bad")) == "good"
    )
    return visit.go(f"{visit.here}#{rated.id}")
