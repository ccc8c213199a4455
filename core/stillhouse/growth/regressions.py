"""`regressions`: an approved change that did harm, or a learned rule that did no good, is proposed for rolling back."""

from collections.abc import Iterator

from stillhouse.growth.drafting import Layer, by_code
from stillhouse.growth.planning import Brief, Planner
from stillhouse.growth.tastes import SHOWN, evidence_of
from stillhouse.habits import Effect, effects
from stillhouse.review import undoing

FEWEST_FOR_HARM = 5
LEAST_FALL = 0.3
FEWEST_FOR_NO_GOOD = 20
GOOD_ENOUGH = 0.8


def _plan(planner: Planner) -> Iterator[Brief]:
    watched = list(effects(planner.memory, planner.now))
    planner.so_far = f"{len(watched)} recently approved change(s) to watch"
    for effect in watched:
        content = effect.content
        verdict = "It did harm." if _did_harm(effect) else "It did no good." if _did_no_good(effect) else ""
        undo = undoing(planner.memory.database, content.id, planner.persona) if verdict else []
        if undo and content.id not in planner.considered:
            worst = [text for text in effect.after.decided if text.decision != "kept"] or effect.after.received
            yield Brief(
                evidence=[evidence_of(text) for text in worst[-SHOWN:]],
                covers=[content.id],
                verdict=f"{verdict} Before it: {effect.before}. Since: {effect.after}.",
                title=f"Roll back: {content.title}",
                changes=undo,
            )


def _did_harm(effect: Effect) -> bool:
    before, after = effect.before, effect.after
    return min(len(before.decided), len(after.decided)) >= FEWEST_FOR_HARM and before.share - after.share >= LEAST_FALL


def _did_no_good(effect: Effect) -> bool:
    """By the measure that it was drawn from. One against stock phrases promised neither."""
    content, before, after = effect.content, effect.before, effect.after
    if content.kind != "rule" or content.layer != "corrections" or "stock-phrases" in content.changes[0].path:
        return False
    if any(item.source_type == "owner" for item in content.evidence):
        is_enough = bool(before.decided) and len(after.decided) >= FEWEST_FOR_NO_GOOD
        return is_enough and after.share <= before.share and after.share < GOOD_ENOUGH
    return len(after.received) >= FEWEST_FOR_NO_GOOD and after.points <= before.points


LAYER = Layer("regressions", _plan, by_code, needs="an approved change after which its texts did worse, or no better")
