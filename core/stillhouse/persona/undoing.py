"""What a rollback reaches, and which approvals are still in effect. Both follow from the revisions alone."""

from collections.abc import Sequence

from stillhouse.persona.audit import Event
from stillhouse.persona.history import revision_id


def reach_of(undone: Event, revisions: Sequence[Event]) -> dict[str, Event]:
    """For each file that goes back, the revision before which it has the wanted text.

    A later approval that touched one of the files goes whole, or half a merge would lose a skill. An edit does not,
    since it is only whatever the owner changed between two uses.
    """
    reach = {change.path: undone for change in undone.changes}
    for event in revisions[undone.revision :]:
        if event.action != "edited" and any(change.path in reach for change in event.changes):
            reach = {change.path: event for change in event.changes} | reach
    return reach


def in_effect(revisions: Sequence[Event]) -> set[str]:
    """The approved proposals that no rollback has undone."""
    by_id = {revision_id(event.revision): event for event in revisions}
    shaping: dict[str, tuple[str, ...]] = {}
    before: dict[int | None, dict[str, tuple[str, ...]]] = {}
    for number, event in enumerate(revisions):
        before[event.revision] = dict(shaping)
        if event.action == "approved" and event.subject:
            shaping |= {change.path: (*shaping.get(change.path, ()), event.subject) for change in event.changes}
        elif event.action == "rolled_back":
            undone = by_id[event.subject or ""]
            if undone.action == "created":
                shaping = {}
            else:
                reach = reach_of(undone, revisions[:number])
                shaping |= {path: before[source.revision].get(path, ()) for path, source in reach.items()}
    return {proposal for proposals in shaping.values() for proposal in proposals}
