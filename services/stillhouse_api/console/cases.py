"""The owner's cases: reading, adding, changing and dropping them."""

from starlette.responses import Response

from stillhouse_api.console.routing import Pages
from stillhouse_api.console.visits import PAGE_SIZE, Visit

pages = Pages("memory")


@pages.get("/memory/cases")
def cases(visit: Visit) -> Response:
    return visit.page("memory/cases", found=visit.agent.cases(limit=PAGE_SIZE + 1, offset=visit.offset))


@pages.post("/memory/cases", cases)
def add_case(visit: Visit) -> Response:
    visit.agent.add_cases([(visit.text("question"), visit.text("answer"))])
    return visit.go("/memory/cases", "The next like question is shown it.")


@pages.post("/memory/cases/{id}/answer")
def change_case(visit: Visit, id: str) -> Response:
    visit.agent.change_case(id, visit.text("answer"))
    return visit.go("/memory/cases", "The case has your new answer.")


@pages.post("/memory/cases/{id}/drop")
def drop_case(visit: Visit, id: str) -> Response:
    visit.agent.drop_case(id)
    return visit.go(visit.here, "The case is out of use.")
