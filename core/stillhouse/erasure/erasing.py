"""`erase`: the owner removes episodes for good, with what came from them."""

from collections.abc import Sequence

from stillhouse.erasure.reach import Reach, reach_of
from stillhouse.erasure.scrubbing import finish_erasure
from stillhouse.errors import BadInput, Conflict, DamagedState, NotFound
from stillhouse.export import remember_quotes, shareable_texts
from stillhouse.memory.episodes import Episodes
from stillhouse.memory.erasures import erasure_of
from stillhouse.memory.memory import Memory
from stillhouse.memory.revocation import find_author
from stillhouse.outbox import Outbox, erase_sightings_of
from stillhouse.persona.dependents import Dependent, dependents
from stillhouse.runs.driver import under_way
from stillhouse.search import CATCHING_UP, index_problem
from stillhouse.store.archives import SUFFIX
from stillhouse.store.home import DAMAGED, REPAIR
from stillhouse.store.lock import alone_with_copies
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace


class Erasure(Record):
    applied: bool
    episodes: list[str]
    """The chosen ones, and those that hold an answer, a draft or an insight that drew on them."""

    patterns: list[str]
    answers: list[str]
    """With the drafts. What was published stays on its platform."""

    proposals: list[str]
    insights: list[str]
    runs: list[str]
    """They can no longer be replayed."""

    same_words: list[str]
    """These episodes stay. They did not come from the chosen ones, but have a passage that begins alike."""

    dependents: list[Dependent]
    """The character's files that came from them. They stay until the owner changes them."""

    backups: list[str]
    """In the home's folder. They still hold what is erased, as does what a repair has kept aside."""


def erase(workspace: Workspace, episodes: Sequence[str], author: str | None, *, apply: bool) -> Erasure:
    memory = workspace.memory
    database = workspace.database
    now = workspace.clock()
    with workspace.working("erase", alone=True), alone_with_copies(workspace.home):
        if memory.erasing():
            finish_erasure(memory, workspace.vault, now)
        damaged = memory.episodes.log.first_unreadable()
        if damaged:
            raise DamagedState(f"Nothing was erased, since the damaged line {damaged} may hold the text. {REPAIR}")
        name = find_author(database, author) if author else None
        chosen = _chosen(memory.episodes, [it for item in episodes for it in _episodes_of(memory, item)], name)
        reach = reach_of(memory, chosen)
        copies = [*workspace.home.backups.glob(f"*{SUFFIX}"), *workspace.home.backups.glob(f"{DAMAGED}*")]
        report = Erasure(
            applied=apply,
            episodes=reach.of_kind("ep-"),
            patterns=reach.of_kind("pat-"),
            answers=reach.of_kind("ans-", "out-"),
            proposals=reach.of_kind("prop-"),
            insights=reach.of_kind("ins-"),
            runs=reach.of_kind("run-"),
            same_words=reach.same_words,
            dependents=dependents(workspace.database, workspace.gate.record_edits(now), *reach.ids),
            backups=sorted(path.name for path in copies),
        )
        if apply:
            _apply(workspace, reach, name)
        return report


def _episodes_of(memory: Memory, item: str) -> list[str]:
    return memory.imports.episodes_of(item) if item.startswith("imp-") else [item]


def _chosen(episodes: Episodes, named: Sequence[str], author: str | None) -> list[str]:
    if not (named or author):
        raise BadInput("Name the episodes to erase, or their author with --author.")
    for episode in named:
        match episodes.use_of(episode):
            case None:
                raise NotFound(f"There is no episode {episode}. `stillhouse why ID` shows a pattern's episodes.")
            case "erased":
                raise BadInput(f"{episode} is erased already.")
            case "erasure" | "gap" | "decision":
                raise BadInput(f"{episode} is the record of an erasure, a repair or a decision.")
    return [*named, *(episodes.by_author(author) if author else ())]


def _apply(workspace: Workspace, reach: Reach, author: str | None) -> None:
    ids = reach.ids
    memory = workspace.memory
    database = workspace.database
    now = workspace.clock()
    with database.transaction():
        if under_way(database) or any(draft.status == "sending" for draft in Outbox(database).among(ids)):
            raise Conflict("A text is being written or sent, and may draw on this. Erase again in a few minutes.")
        going = filter(None, map(memory.episodes.load, (name for name in ids if name.startswith("ep-"))))
        remember_quotes(database, shareable_texts(workspace, without=ids), going)
        memory.record([erasure_of([*ids, *reach.decisions], now)], now)
        if author:
            erase_sightings_of(database, author)
        database.count({"erasures": 1, "episodes_erased": sum(name.startswith("ep-") for name in ids)})
    finish_erasure(memory, workspace.vault, now)
    problem = index_problem(workspace)
    if problem not in (None, CATCHING_UP):
        workspace.notify(f"Qdrant keeps the erased vectors until it is next reached. {problem}")
