"""`regressions`: an approved change after which the owner's ratings fell is proposed for rolling back."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import islice

from stillhouse.chat import Outcome
from stillhouse.growth.drafting import Drafter, Layer, Objection, ProposalDraft, drafted
from stillhouse.growth.planning import Brief, Planner
from stillhouse.growth.reflection import BAD_SHOWN, bad_share, rated_evidence
from stillhouse.persona.audit import Audit, Event
from stillhouse.persona.proposals import Content, Proposals
from stillhouse.review import undoing

WATCHED_FOR = timedelta(days=90)
FEWEST_RATINGS = 5
COMPARED = 30
LEAST_FALL = 0.3


def _plan(planner: Planner) -> Iterator[Brief]:
    database = planner.memory.database
    approvals = [event for event in Audit(database).revisions() if event.action == "approved"]
    recent = [event for event in reversed(approvals) if planner.now - event.at <= WATCHED_FOR]
    planner.so_far = f"{len(recent)} recently approved change(s) to watch"
    for event in recent:
        stored = Proposals(database).get(event.subject or "")
        content = stored.content
        is_watched = stored.status == "approved" and content.layer not in (planner.layer, "heartbeat")
        undo = undoing(database, content.id, planner.persona) if is_watched else []
        if not undo or content.id in planner.considered:
            continue
        before, after = _ratings_around(planner, event, content, undo[0].before)
        if min(len(before), len(after)) >= FEWEST_RATINGS and bad_share(after) - bad_share(before) >= LEAST_FALL:
            bad = [outcome for outcome in after if not outcome.good]
            yield Brief(
                evidence=[rated_evidence(planner, outcome) for outcome in bad[:BAD_SHOWN]],
                covers=[content.id],
                verdict=f"You rated {len(bad)} of {len(after)} answers bad since, and {bad_share(before):.0%} before.",
                title=content.title,
                undo=undo,
            )


def _ratings_around(
    planner: Planner, approval: Event, content: Content, written: str | None
) -> tuple[list[Outcome], list[Outcome]]:
    """By when the answers were given. A skill is blamed only for those in which it was used."""
    actions = planner.actions

    def rated(skill_text: str | None, *, is_later: bool) -> list[Outcome]:
        owners = (outcome for outcome in actions.outcomes(skill_text) if outcome.judge == "owner")
        found = (it for it in owners if (actions.get(it.action).at > approval.at) == is_later)
        return list(islice(found, COMPARED))

    return rated(None, is_later=False), rated(written if content.kind == "skill" else None, is_later=True)


def _draft(drafter: Drafter) -> Sequence[ProposalDraft | Objection]:
    return drafted(f"Roll back: {drafter.brief.title}", "", *drafter.brief.undo)


LAYER = Layer(
    "regressions", _plan, _draft, needs="an approved change with five ratings before it, and five worse since"
)
