"""Every kind of decision that the log holds. It is here since they span the features."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice

from stillhouse.brief import LineRated
from stillhouse.chat import Acted, CasesDropped, Rated, action_decisions, rating_decisions
from stillhouse.heartbeat import RequestAnswered, request_decisions
from stillhouse.importing import file_earlier_notes
from stillhouse.memory.episodes import Logged
from stillhouse.memory.filing import DocumentChanged, FileChanged
from stillhouse.memory.marks import ImportClaimed, ImportGrown, ImportMarked, Marked, import_decisions
from stillhouse.memory.memory import UNFILED, UNSORTED, Decided, Memory
from stillhouse.memory.revocation import follow_taint
from stillhouse.memory.tasks import TaskChanged
from stillhouse.outbox import DraftDecided, MadeLaboratory, Paused, outbox_decisions
from stillhouse.persona.audiences import sort_character
from stillhouse.persona.decided import ProposalDecided, Revised, persona_decisions
from stillhouse.persona.standing import StandingChanged, log_earlier_standing
from stillhouse.trust import AuthorDecided, EpisodeAdmitted, PatternDecided, SourceKept, trust_decisions

LOGGED_AT_ONCE = 500

_KINDS: dict[str, type[Decided]] = {
    kind.kind: kind
    for kind in (
        *(AuthorDecided, EpisodeAdmitted, PatternDecided, SourceKept),
        *(ProposalDecided, Revised, Rated, CasesDropped, RequestAnswered),
        *(DraftDecided, MadeLaboratory, Paused, FileChanged, StandingChanged),
        *(Acted, Marked, ImportMarked, ImportGrown, ImportClaimed, DocumentChanged),
        *(TaskChanged, LineRated),
    )
}


def redo(memory: Memory, logged: Logged) -> None:
    details = logged.episode.details
    decided = _KINDS[logged.episode.kind].model_validate_json(details["record"])
    if decided.holds_in_a_fork or details["home"] == memory.state_id:
        decided.redo(memory, logged.recorded_at)
        memory.database.set_fact("taint_is_stale", "yes")


def settle_decisions(memory: Memory, now: datetime) -> None:
    """After the log has been caught up with. The caller holds the writer's lock."""
    database = memory.database
    if database.fact("taint_is_stale"):  # Once for all that were redone, since it reads the whole lineage.
        with database.transaction():
            follow_taint(memory, now)
            database.set_fact("taint_is_stale", "")
    if database.fact("unlogged_decisions"):  # From a release that kept them in the database alone.
        with database.transaction():
            database.set_fact("unlogged_decisions", "")
            memory.log_decisions(_all(memory), now)
    if database.fact(UNSORTED):
        with database.transaction():
            _sort(memory, now)
    if database.fact(UNFILED):
        file_earlier_notes(memory, now)
        database.set_fact(UNFILED, "")
    log_earlier_standing(memory, now)


def _sort(memory: Memory, now: datetime) -> None:
    """Gives an audience to all that a release without audiences has left, in its database or in its log."""
    database = memory.database
    sort_character(database)
    if database.fact("unlogged_lineage"):
        unlogged = chain(import_decisions(memory), action_decisions(memory))
        while batch := list(islice(unlogged, LOGGED_AT_ONCE)):
            memory.log_decisions(batch, now)
    memory.sort_episodes()
    database.set_fact("unlogged_lineage", "")
    database.set_fact(UNSORTED, "")


def _all(memory: Memory) -> Iterator[Decided]:
    database = memory.database
    yield from trust_decisions(memory)
    yield from persona_decisions(database)
    yield from rating_decisions(database)
    yield from request_decisions(database)
    yield from outbox_decisions(database)
