"""Self-direction: goals, stressors and standing, and the requests that wait in the inbox."""

from starlette.responses import Response

from stillhouse.errors import BadInput
from stillhouse_api.console.routing import Pages
from stillhouse_api.console.visits import PAGE_SIZE, Visit

pages = Pages("activity")


@pages.get("/activity/goals")
def goals(visit: Visit) -> Response:
    return visit.page(
        "activity/goals",
        direction=visit.agent.direction(limit=visit.offset + PAGE_SIZE + 1),
        requests=[*visit.agent.requests(), *visit.agent.requests(closed=True)][:PAGE_SIZE],
        low_risk=visit.workspace.standing.low_risk(),
    )


@pages.post("/activity/window")
def open_window(visit: Visit) -> Response:
    minutes = visit.text("minutes")
    if not minutes.isascii() or not minutes.isdigit() or len(minutes) > 9:
        raise BadInput("Give the window's length as a number of minutes.")
    visit.agent.open_window(int(minutes))
    return visit.go(visit.here)
