"""Memory: search, a pattern's lineage, the map, the views, the noise pile and the authors."""

from collections.abc import Sequence
from typing import get_args

from starlette.responses import Response

from stillhouse import trust
from stillhouse.chat import recollection
from stillhouse.errors import BadInput, NotFound, StillhouseError
from stillhouse.memory import Action, Pattern, Reader, State, TrustClass, author_name, revoked_authors, shown_name
from stillhouse.search import Filters, ViewReport, browse, find, map_regions, moment, view_names
from stillhouse.store import episodes_by_author
from stillhouse.tracing import EpisodeOffspring, PatternTrace
from stillhouse_api.console.rendering import counted, page_of, url
from stillhouse_api.console.routing import Pages
from stillhouse_api.console.visits import PAGE_SIZE, Undo, Visit

MOST_HITS = 200

_DECISIONS: dict[Action, str] = {
    "vouch": "It has your trust now, and no longer fades.",
    "retract": "It is out of use, and will not be learned again.",
    "reinstate": "It stands as its sources have it again.",
    "undo": "Your decision is undone.",
}

pages = Pages("memory")


@pages.get("/memory")
def search(visit: Visit) -> Response:
    found: Sequence[Pattern] = []
    total = None
    try:
        query = visit.text("q")
        filters = _filters(visit)
        if query:
            found = find(visit.workspace, Reader.OWNER, query, min(visit.offset + PAGE_SIZE + 1, MOST_HITS), filters)[
                visit.offset :
            ]
        else:
            found, total = browse(visit.workspace, filters, PAGE_SIZE + 1, visit.offset)
    except StillhouseError as error:  # The form stays, to be mended.
        visit.refuse(error)
    views = view_names(visit.workspace.home)
    return visit.page("memory/search", found=found, total=total, views=views, states=get_args(State))


@pages.get("/memory/patterns/{id}")
def pattern(visit: Visit, id: str) -> Response:
    visit.workspace.memory.patterns.number_of(id)
    trace = visit.agent.why(id)
    assert isinstance(trace, PatternTrace)
    cited = {episode.id for source in trace.sources[:PAGE_SIZE] for episode in source.cited}
    excerpts = {episode: recollection(visit.workspace.memory, episode).text for episode in cited}
    return visit.page("memory/pattern", trace=trace, excerpts=excerpts)


@pages.post("/memory/patterns/{id}")
def decide_pattern(visit: Visit, id: str) -> Response:
    decision = visit.choice("decision", _DECISIONS)
    trust.decide_pattern(visit.workspace, id, decision)
    return visit.go(
        page_of(id), _DECISIONS[decision], None if decision == "undo" else Undo(page_of(id), [("decision", "undo")])
    )


@pages.get("/memory/episodes/{id}")
def episode(visit: Visit, id: str) -> Response:
    if not visit.workspace.memory.episodes.has(id):
        raise NotFound(f"There is no episode {id}.")
    trace = visit.agent.why(id, raw=True)
    assert isinstance(trace, EpisodeOffspring)
    return visit.page("memory/episode", trace=trace, label=visit.workspace.memory.documents.label(id))


@pages.get("/memory/map")
def pattern_map(visit: Visit) -> Response:
    memory = visit.workspace.memory
    return visit.page("memory/map", regions=map_regions(memory), live=memory.patterns.count_by_state().get("live", 0))


@pages.get("/memory/views")
def views(visit: Visit) -> Response:
    reports: dict[str, ViewReport] = {}
    try:
        reports = {report.name: report for report in visit.agent.views()}
    except StillhouseError as error:  # A view can be edited without the embedder.
        visit.refuse(error)
    return visit.page("memory/views", names=view_names(visit.workspace.home), reports=reports)


@pages.get("/memory/noise")
def noise(visit: Visit) -> Response:
    pile = visit.agent.noise()
    shown = pile[visit.offset : visit.offset + PAGE_SIZE + 1]
    found = [(gated, recollection(visit.workspace.memory, gated.id)) for gated in shown]
    return visit.page("memory/noise", found=found, total=len(pile))


@pages.post("/memory/noise/{id}/admit")
def admit(visit: Visit, id: str) -> Response:
    visit.agent.admit(id)
    return visit.go(visit.here, "The next distill reads it.")


@pages.get("/memory/authors")
def authors(visit: Visit) -> Response:
    database = visit.workspace.database
    wanted = visit.text("q") and author_name(visit.text("q"))
    revoked = revoked_authors(database)
    matching = [
        (shown_name(author), episodes, author in revoked)
        for author, episodes in episodes_by_author(database).items()
        if wanted in author or wanted == shown_name(author)
    ]
    matching.sort(key=lambda row: not row[2])
    return visit.page("memory/authors", found=matching[visit.offset :][: PAGE_SIZE + 1], total=len(matching))


@pages.get("/memory/revocation")
def preview_revocation(visit: Visit) -> Response:
    undo = "undo" in visit.fields
    return visit.page("memory/revocation", report=visit.agent.revoke(_author(visit), undo=undo), undo=undo)


@pages.post("/memory/revocation")
def revoke(visit: Visit) -> Response:
    undo = "undo" in visit.fields
    report = visit.agent.revoke(_author(visit), undo=undo, apply=True)
    said = f"Revoked {report.author}, and withdrew {counted(len(report.withdrawn), 'pattern')}."
    if undo:
        said = f"Restored {report.author}, and {counted(len(report.reopened), 'pattern')}."
    opposite = [("author", report.author)]
    if not undo:
        opposite.append(("undo", "yes"))
    return visit.go(url("/memory/authors"), said, Undo("/memory/revocation", opposite))


def _author(visit: Visit) -> str:
    author = visit.text("author")
    if not author:
        raise BadInput("No author is named. Choose one from the list of authors.")
    return author


def _filters(visit: Visit) -> Filters:
    return Filters(
        view=visit.text("view") or None,
        entity=visit.text("entity") or None,
        as_of=moment(visit.text("as_of") or None),
        state=visit.choice("state", get_args(State), "live"),
        trust=visit.choice("trust", get_args(TrustClass)) if visit.text("trust") else None,
    )
