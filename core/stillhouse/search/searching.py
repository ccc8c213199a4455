"""`search`: embeds the query, applies the filters, and counts the use."""

from datetime import UTC, date, datetime, time

from stillhouse.backends.deadlines import within
from stillhouse.errors import BadInput, ModelUnavailable
from stillhouse.llm.vectors import Vector
from stillhouse.memory import selection
from stillhouse.memory.patterns import Pattern
from stillhouse.memory.readers import Reader
from stillhouse.memory.states import State
from stillhouse.recall import EMBED_SECONDS, Hit, SearchIndex, rank
from stillhouse.search.views import calibrated, in_view, seed_named
from stillhouse.store.records import Record
from stillhouse.text.times import local_time, written_time
from stillhouse.workspace import Workspace

HITS_THAT_COUNT_AS_USED = 3
LEAST_SCORE_OF_A_USE = 0.6  # More than one channel can give, so that the best of nothing relevant does not count.

_HUNG = "The embedder did not answer in time. If that goes on, run `stillhouse doctor`."


class Filters(Record):
    view: str | None = None
    entity: str | None = None
    as_of: datetime | None = None
    known_by: datetime | None = None
    state: State = "live"
    trust: selection.TrustClass | None = None


def moment(value: datetime | date | str | None) -> datetime | None:
    """A bare date means the end of that day, in UTC."""
    if value is None:
        return None
    written = value if isinstance(value, str) else value.isoformat()
    try:
        parsed = local_time(written_time(written)) if len(written.strip()) >= 8 else None
    except ValueError:
        parsed = None
    if parsed is None:
        raise BadInput(f"{written!r} is not a date. Write it like 2026-07-20 or 2026-07-20T09:30:00Z.")
    is_bare_date = ":" not in written and parsed.time() == time.min
    return datetime.combine(parsed, time.max, UTC) if is_bare_date else parsed


def find(workspace: Workspace, reader: Reader, query: str, limit: int, filters: Filters) -> list[Hit]:
    vector = embed_query(workspace, query)
    now = workspace.clock()
    among = _candidates(workspace, filters)
    index = SearchIndex.of(workspace)
    with workspace.database.transaction(read_only=True):
        hits = rank(workspace.memory, reader, query, vector, limit, now, among, index)
    index.report()
    used = [hit.id for hit in hits[:HITS_THAT_COUNT_AS_USED] if hit.score >= LEAST_SCORE_OF_A_USE and hit.strength]
    if used and not (filters.as_of or filters.known_by or filters.state != "live"):
        workspace.write_if_free("search", lambda: workspace.memory.patterns.use(used, now))
    return hits


def browse(workspace: Workspace, filters: Filters, limit: int, offset: int) -> tuple[list[Pattern], int]:
    """With no query: a page of those that pass the filters, newest first, and how many pass."""
    patterns = workspace.memory.patterns
    among = _candidates(workspace, filters)
    numbers = sorted(patterns.in_state("live") if among is None else among, reverse=True)
    return [patterns.get(number, workspace.clock()) for number in numbers[offset : offset + limit]], len(numbers)


def embed_query(workspace: Workspace, query: str) -> Vector | None:
    try:
        with within(EMBED_SECONDS, lambda: ModelUnavailable(_HUNG)):
            embedder = workspace.stored_embedder()
            if embedder:
                [vector] = embedder.queries([query])
                if vector is None:
                    workspace.notify("Searching by keyword only: the embedder refused this query.")
                return vector
    except ModelUnavailable as error:
        workspace.notify(f"Searching by keyword only. {error}")
    return None


def _candidates(workspace: Workspace, filters: Filters) -> set[int] | None:
    memory = workspace.memory
    if filters == Filters():
        return None
    when = filters.as_of or filters.known_by
    if when:
        if filters.state != "live":
            what = "The archive" if filters.state == "archived" else f"The {filters.state} patterns"
            raise BadInput(f"{what} cannot be searched as of a date. Leave out one of the two.")
        among = selection.held_at(memory, when, filters.known_by)
    else:
        among = set(memory.patterns.in_state(filters.state))
    if filters.trust is not None:
        among &= selection.trusted_as(memory, filters.trust)
    if filters.entity is not None:
        among &= selection.concerning(memory, filters.entity)
    if filters.view is not None:
        seed = seed_named(workspace.home, filters.view)
        embedder = workspace.stored_embedder()
        if embedder is None:
            return set()
        [view] = calibrated(workspace, [seed], embedder)
        among = set(in_view(memory, view, among))
    return among
