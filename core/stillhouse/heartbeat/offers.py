"""Which goals are on offer, and under which contract. Code decides both, from the agent's history."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import takewhile
from typing import get_args

from stillhouse.brief import wants_a_message
from stillhouse.heartbeat.execution import MESSAGING
from stillhouse.heartbeat.goals import QUESTIONS, READ, Contract, Goal, Offer, OfferKind, Shown
from stillhouse.heartbeat.peers import LETTERS, OPINIONS
from stillhouse.heartbeat.requests import CLOSED, GAP, MOST_OPEN, OPEN
from stillhouse.heartbeat.stressors import Kind, Level, Stressor
from stillhouse.memory.audiences import Audiences
from stillhouse.memory.tasks import open_tasks
from stillhouse.persona.recipes import Capability, Recipe, RecipeStep
from stillhouse.persona.standing import Standing, Tier
from stillhouse.store.database import Database
from stillhouse.store.records import make_id
from stillhouse.text.periods import day_of
from stillhouse.text.sentences import excerpt

MOST_OFFERS = 6
MOST_OF_A_KIND = 2
REQUEST_CHARACTERS = 300
FIRST_PAUSE = timedelta(hours=1)
LONGEST_PAUSE = timedelta(days=1)
PAUSE_AFTER_SUCCESS = timedelta(hours=6)

PREPARED_AHEAD = timedelta(days=2)
_UNLOCKED_AT: dict[Capability, Tier] = {
    "wonder": "limited",
    "message_peer": "limited",
    "broadcast": "limited",
    "propose_goals": "limited",
    "draft_recipe": "limited",
    "start_run": "trusted",
    "propose_setting": "trusted",
}
_NOT_FOR_A_GUEST = ("search_memory", "read_changes", "check_health", "message_peer", "broadcast")
_IN_A_CRISIS = ("reflect", "ask_owner")
_FOR_A_TASK = ("gather", "draft")
_WITHHELD: dict[Kind, tuple[Capability, ...]] = {
    "ill_health": ("start_run",),
    "rule_breach": (*MESSAGING, "start_run", "propose_setting"),
    "invisibility": ("ask_owner", "propose_goals", "draft_recipe", "propose_setting"),
}
_NOT_FOR_AN_OUTSIDER = ("check_health", "start_run", "propose_setting", "propose_goals")
"""What an outsider has prompted may spend nothing beyond the goal, and ask for no more power."""

_BEYOND_ITS_SCOPE: dict[OfferKind, Capability] = {"letter": "broadcast", "question": "wonder"}


@dataclass(frozen=True)
class Situation:
    database: Database
    standing: Standing
    goals: Sequence[Goal]
    """Newest first."""

    stressors: Sequence[Stressor]
    level: Level
    long_term: Sequence[Shown]
    documents: Sequence[Shown]
    targets: Mapping[Capability, Sequence[str]]
    """For a capability that needs something to work on, what there is. One with nothing is left out of contracts."""

    routines: Sequence[Recipe]
    news: str
    now: datetime

    def feels(self, kind: Kind) -> bool:
        return any(stressor.id == kind for stressor in self.stressors)


def unlocked(standing: Standing) -> list[Capability]:
    return [
        name
        for name in get_args(Capability)
        if standing.reaches(_UNLOCKED_AT.get(name, "untrusted"))
        if not (standing.is_guest and name in _NOT_FOR_A_GUEST)
    ]


def duties_in(situation: Situation) -> list[Offer]:
    """What is soon due, and today's routines. Each is done once."""
    today = day_of(situation.now)
    duties = []
    for task in open_tasks(situation.database):
        if task.due and task.due <= today + PREPARED_AHEAD * (not task.is_a_reminder):
            plan = tuple(RecipeStep(do=name) for name in _FOR_A_TASK[: 1 + wants_a_message(task.text)])
            shown = Shown(id=task.id, label="task", text=task.text)
            duties.append(Offer(key=task.id, kind="task", material=shown, sources=(task.source,), plan=plan))
    for recipe in (recipe for recipe in situation.routines if recipe.runs_on(today)):
        shown = Shown(id=make_id("aim", recipe), label="routine", text=recipe.description)
        duties.append(Offer(key=f"{recipe.name} {today}", kind="routine", material=shown, plan=recipe.steps))
    allowed = [it for it in duties if not any(contract_for(it, situation).forbids(step.do) for step in it.plan)]
    waiting = [it for it in allowed if all(goal.went_wrong or goal.limit for goal in _tries(it, situation))]
    return [offer for offer in waiting if _is_due(offer, situation) and not situation.standing.is_guest]


def offers_in(situation: Situation) -> list[Offer]:
    """The most pressing first. With none, the beat is idle and calls no model."""
    waiting = [request.about for request in OPEN.latest(situation.database)]
    if situation.standing.is_guest and len(waiting) >= MOST_OPEN:
        return []
    due = [offer for offer in _candidates(situation) if offer.key not in waiting and _is_due(offer, situation)]
    if situation.level != "calm":
        due = [offer for offer in due if offer.kind == "answer"]
    elif situation.feels("futility") or any(offer.kind in ("answer", "letter") for offer in due):
        due = [offer for offer in due if offer.kind not in ("question", "own")]
    by_kind = ([offer for offer in due if offer.kind == kind][:MOST_OF_A_KIND] for kind in get_args(OfferKind))
    return [offer for offers in by_kind for offer in offers][:MOST_OFFERS]


def contract_for(offer: Offer, situation: Situation) -> Contract:
    settings = situation.standing.settings.heartbeat
    targets = dict(situation.targets)
    letter = LETTERS.get(situation.database, offer.key) if offer.kind == "letter" else None
    if letter:
        targets["message_peer"] = [peer for peer in targets["message_peer"] if peer == letter.sender]
    has_peers = any(targets.get(name) for name in MESSAGING)
    if has_peers and offer.material and not Audiences(situation.database).is_public(offer.material.node):
        targets |= dict.fromkeys(MESSAGING, ())
    capabilities = tuple(
        name
        for name in unlocked(situation.standing)
        if name != _BEYOND_ITS_SCOPE.get(offer.kind) and targets.get(name, True)
        if not (offer.material and offer.material.outside and name in _NOT_FOR_AN_OUTSIDER)
        if situation.level != "crisis" or name in _IN_A_CRISIS or offer.plan
        if not any(name in _WITHHELD.get(stressor.id, ()) for stressor in situation.stressors)
        if name not in _FOR_A_TASK or offer.kind == "task"
    )
    return Contract(
        capabilities=capabilities,
        scope={name: tuple(targets[name]) for name in capabilities if any(targets.get(name, ()))},
        steps=max(settings.steps // 2, 1) if situation.feels("repeated_failure") else settings.steps,
        seconds=settings.goal_seconds,
        tokens=settings.goal_tokens,
        tries_left=settings.escalate_after - len(_setbacks(offer, situation)) % settings.escalate_after,
    )


def _candidates(situation: Situation) -> Iterator[Offer]:
    database = situation.database
    for request in reversed(CLOSED.untainted(database)):
        said = f"{request.answer} {request.note}".strip()
        if said and request.about != GAP:
            text = f"{excerpt(request.text, REQUEST_CHARACTERS)}\n\n{request.status.capitalize()}: {said}"
            shown = Shown(id=request.id, label="answer", text=text, outside=request.outside)
            yield Offer(key=request.id, kind="answer", material=shown, sources=(request.id,))
    yield from _letters(situation)
    for document in situation.documents:
        yield Offer(key=document.id, kind="document", material=document, sources=(document.id,))
    last_tried = {key: goal.at for goal in reversed(situation.goals) for key in goal.matters}
    for aim in sorted(situation.long_term, key=lambda aim: (aim.id in last_tried, last_tried.get(aim.id))):
        yield Offer(key=aim.id, kind="long_term", material=aim)
    for question in reversed(QUESTIONS.untainted(database)):
        shown = Shown(id=question.id, label="question", text=question.text, outside=question.outside)
        yield Offer(key=question.id, kind="question", material=shown)
    if situation.feels("purposelessness") and situation.standing.reaches("limited"):
        yield Offer(key="own", kind="own")


def _letters(situation: Situation) -> Iterator[Offer]:
    """A peer that has been of no use is heard once a day, so that it can still redeem itself."""
    database = situation.database
    heard_today = {key for goal in situation.goals if situation.now - goal.at < LONGEST_PAUSE for key in goal.matters}
    for letter in [] if situation.standing.is_guest else reversed(LETTERS.untainted(database)):
        opinion = OPINIONS.get(database, letter.sender)
        if not (opinion and opinion.is_poor and sender_key(letter.sender) in heard_today):
            shown = Shown(id=letter.id, label="letter", text=f"{letter.sender}: {letter.text}", outside=True)
            yield Offer(key=letter.id, kind="letter", material=shown, sources=(letter.id,))


def sender_key(name: str) -> str:
    return f"from {name}"


def _is_due(offer: Offer, situation: Situation) -> bool:
    """A matter comes back after a pause that doubles with each setback. One that was done, passed over or given up
    comes back only once something has happened.
    """
    if offer.kind in ("answer", "document") and READ.get(situation.database, offer.key):
        return False
    tries = _tries(offer, situation)
    if not tries:
        return True
    last = tries[0]
    setbacks = _setbacks(offer, situation)
    if last.limit == "daily_tokens":
        return last.at.astimezone().date() != situation.now.astimezone().date()
    is_at_rest = len(setbacks) % situation.standing.settings.heartbeat.escalate_after == 0
    if is_at_rest and last.news == situation.news:
        return False
    pause = min(FIRST_PAUSE * 2 ** min(len(setbacks) - 1, 10), LONGEST_PAUSE) if setbacks else PAUSE_AFTER_SUCCESS
    return abs(situation.now - last.at) >= pause


def _tries(offer: Offer, situation: Situation) -> list[Goal]:
    return [goal for goal in situation.goals if offer.key in goal.matters]


def _setbacks(offer: Offer, situation: Situation) -> list[Goal]:
    return list(takewhile(lambda goal: goal.went_badly, _tries(offer, situation)))
