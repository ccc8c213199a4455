"""Gathers a beat's situation from the stores: the measurements, what there is to work on, and what it is told."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import takewhile

from stillhouse.backends.ollama import Ollama
from stillhouse.chat import Actions
from stillhouse.errors import StillhouseError
from stillhouse.heartbeat import stressors
from stillhouse.heartbeat.briefing import BeatSnapshot
from stillhouse.heartbeat.goals import GOALS, NOTEBOOK, QUESTIONS, Goal, Offer, Shown, pursued
from stillhouse.heartbeat.healing import AILMENTS, problems_of
from stillhouse.heartbeat.mail import Company
from stillhouse.heartbeat.offers import Situation, contract_for
from stillhouse.heartbeat.peers import OPINIONS, peer_author
from stillhouse.heartbeat.proposing import LAYER, essence_of
from stillhouse.heartbeat.requests import CLOSED, MOST_OPEN, OPEN, Request, notice, submit
from stillhouse.heartbeat.senses import Senses
from stillhouse.heartbeat.spending import left_today
from stillhouse.heartbeat.stressors import LATELY, STRESSORS, UNHEARD_AFTER, Measurements, Stressor
from stillhouse.llm.budget import within
from stillhouse.memory.patterns import fingerprint
from stillhouse.memory.readers import Reader
from stillhouse.memory.tasks import open_tasks
from stillhouse.outbox import LOOKS, WORDED, Outbox
from stillhouse.persona.audiences import character_for
from stillhouse.persona.files import GOALS_FILE, text_node
from stillhouse.persona.persona import Persona
from stillhouse.persona.recipes import Capability
from stillhouse.runs.runs import Runs
from stillhouse.store.database import Database
from stillhouse.store.records import digest, make_id
from stillhouse.text.periods import day_of
from stillhouse.text.sentences import excerpt
from stillhouse.workspace import Workspace

OFFERS_SHARE = 0.3
GOALS_SHOWN = 5
JOTTINGS_SHOWN = 3
JOTTING_CHARACTERS = 300
APPROACHES_SHOWN = 2
OTHER_MODELS = 3
MOST_RECIPES = 12
PRECEDENTS = 100
_HIGHEST = {"steps": 20, "goal_seconds": 86_400, "goal_tokens": 10**6, "daily_tokens": 10**8}


def measure(workspace: Workspace, persona: Persona) -> list[Stressor]:
    database = workspace.database
    now = workspace.clock()
    asked = [request.at for request in OPEN.latest(database)]
    asked += [stored.content.created_at for stored in workspace.gate.proposals.with_status("pending")]
    published = [draft for draft in Outbox(database).with_status(["published"], limit=100) if draft.kind in WORDED]
    judged = [draft.reception for draft in published if draft.reception and now - draft.changed_at >= LOOKS[-1]]
    found = Measurements(
        goals=GOALS.latest(database),
        helped_at=max((r.answered_at for r in CLOSED.latest(database) if r.answer and r.answered_at), default=None),
        unanswered=sum(now - at >= UNHEARD_AFTER for at in asked),
        unnoticed=len(list(takewhile(lambda look: not (look.score or look.replies), judged))),
        rules_broken=Actions(database).count_breaking_rules(LATELY),
        has_purpose=bool(persona.goals or open_tasks(database)),
        problems=problems_of(workspace),
    )
    with database.transaction():
        before = {stressor.id for stressor in STRESSORS.latest(database)}
        felt = stressors.measure(database, found, now)
        for stressor in (
            it for it in felt if it.id == "ill_health" and it.id not in before and not AILMENTS.latest(database)
        ):
            notice(database, stressor.id, f"{stressor.measured} `stillhouse doctor` looks further.", now)
        _ask_for_help(database, felt, now)
        return felt


def _ask_for_help(database: Database, felt: Sequence[Stressor], now: datetime) -> None:
    """Once for each crisis. An answer clears the stressors that come from failing."""
    name = make_id("req", "crisis", [stressor.since for stressor in felt])
    is_asked = any(it.about == "crisis" for it in OPEN.latest(database)) or CLOSED.get(database, name)
    if stressors.level_of(stressors.load_of(felt, now)) == "crisis" and not is_asked:
        text = " ".join(
            ["Too much is wrong at once.", *(stressor.measured for stressor in felt), "How should it go on?"]
        )
        submit(database, Request(id=name, at=now, kind="question", about="crisis", text=text))


def situation_of(
    workspace: Workspace, persona: Persona, company: Company, senses: Senses, felt: Sequence[Stressor]
) -> Situation:
    database = workspace.database
    now = workspace.clock()
    records = workspace.memory.episodes.last_lived()
    documents = [document[0] for document in senses.documents]
    answered = [request.id for request in CLOSED.latest(database, 1)]
    return Situation(
        database=database,
        standing=workspace.standing,
        goals=GOALS.latest(database),
        stressors=felt,
        level=stressors.level_of(stressors.load_of(felt, now)),
        long_term=[
            Shown(id=make_id("aim", text), label="long_term", text=text, origin=text_node(persona.texts[GOALS_FILE]))
            for text in persona.goals
        ],
        documents=documents,
        targets=_targets(workspace, persona, company, has_documents=bool(documents)),
        routines=persona.recipes,
        news=digest([records, persona.texts, answered, documents])[:16],
        now=now,
    )


def snapshot_of(
    workspace: Workspace, persona: Persona, company: Company, situation: Situation, offers: Sequence[Offer]
) -> BeatSnapshot:
    database = workspace.database
    goals = situation.goals
    waiting = OPEN.latest(workspace.database)
    decided = workspace.gate.proposals.with_status("pending", "rejected", "rolled_back", limit=PRECEDENTS)
    task = workspace.task(workspace.settings.heartbeat)
    room = int(min(task.prompt_tokens, workspace.settings.heartbeat.goal_tokens / 2) * OFFERS_SHARE / len(offers))
    context = list(_context(database, company))
    has_peers = bool(company.summaries)
    return BeatSnapshot(
        task=task,
        today=day_of(situation.now),
        persona=persona.texts,
        offers=[(_shortened(offer, room), contract_for(offer, situation)) for offer in offers],
        context=context,
        public_context=workspace.memory.audiences.only_for(
            Reader.PUBLIC, context if has_peers else [], lambda it: it.node
        ),
        public_files=list(character_for(database, persona.texts if has_peers else {}, Reader.PUBLIC)),
        approaches={offer.kind: _approaches(goals, offer) for offer in offers},
        wordings=[goal.wording for goal in goals if goal.news == situation.news and goal.steps],
        drawn_on=sorted({item for goal in goals for item in goal.drew_on}),
        written=[
            *(f"take_note {fingerprint(note.text)}" for note in NOTEBOOK.latest(database)),
            *(f"wonder {fingerprint(question.text)}" for question in QUESTIONS.latest(database)),
            *(f"ask_owner {fingerprint(request.text)}" for request in waiting),
        ],
        refused=[essence_of(stored.content) for stored in decided if stored.content.layer == LAYER],
        tokens_left_today=left_today(workspace),
        request_room=MOST_OPEN - len(waiting),
        message_room=company.message_room,
        proposal_queue=workspace.settings.gate.queue,
        is_guest=situation.standing.is_guest,
        is_laboratory=workspace.is_laboratory,
        news=situation.news,
    )


def _shortened(offer: Offer, tokens: int) -> Offer:
    material = offer.material and offer.material.model_copy(update={"text": within(offer.material.text, tokens)})
    return offer.model_copy(update={"material": material})


def _context(database: Database, company: Company) -> Iterator[Shown]:
    for goal in pursued(GOALS.untainted(database, GOALS_SHOWN * 4))[:GOALS_SHOWN]:
        text = f"{goal.title} ({goal.outcome}) {goal.note}".strip()
        yield Shown(id=goal.id, label="earlier_goal", text=text, outside=goal.outside)
    for name, summary in company.summaries.items():
        opinion = OPINIONS.get(database, name)
        author = peer_author(name)
        tally = f" (+{opinion.helpful}, -{opinion.unhelpful})" if opinion else ""
        yield Shown(
            id=author,
            label="peer",
            text=f"{name}{tally}: {summary}",
            outside=True,
            author=author,
            origin=Reader.PUBLIC.node,
        )
    for label, shelf in (("open_question", QUESTIONS), ("note", NOTEBOOK)):
        for item in shelf.untainted(database, JOTTINGS_SHOWN):
            yield Shown(id=item.id, label=label, text=excerpt(item.text, JOTTING_CHARACTERS), outside=item.outside)


def _approaches(goals: Sequence[Goal], offer: Offer) -> list[tuple[str, ...]]:
    """Those that worked for this very matter come first."""
    worked = [goal for goal in goals if goal.outcome == "fruitful" and goal.kind == offer.kind]
    plans = dict.fromkeys(goal.plan for goal in sorted(worked, key=lambda goal: offer.key not in goal.matters))
    return list(plans)[:APPROACHES_SHOWN]


def _targets(
    workspace: Workspace, persona: Persona, company: Company, *, has_documents: bool
) -> Mapping[Capability, Sequence[str]]:
    """An empty string stands for a capability that takes no target, and can be used."""
    waiting = OPEN.latest(workspace.database)
    pending = workspace.gate.proposals.with_status("pending")
    has_room = len(pending) < workspace.settings.gate.queue
    kinds = {stored.content.kind for stored in pending}
    peers = list(company.summaries) if company.message_room else []
    may_ask = len(waiting) < MOST_OPEN
    is_trusted = workspace.standing.reaches("trusted")
    may_set = is_trusted and may_ask and not any(request.setting for request in waiting)
    usable: dict[Capability, bool] = {
        "read_inbox": has_documents,
        "read_changes": bool(workspace.memory.documents.changes(None, None, 1, 0)),
        "ask_owner": may_ask,
        "broadcast": bool(peers),
        "propose_goals": has_room and "goals" not in kinds,
        "draft_recipe": has_room and "recipe" not in kinds and len(persona.recipes) < MOST_RECIPES,
    }
    return {name: [""] if is_usable else [] for name, is_usable in usable.items()} | {
        "message_peer": peers,
        "start_run": list(_learning_runs(workspace, has_room)) if is_trusted else [],
        "propose_setting": list(_settings(workspace)) if may_set else [],
    }


def _learning_runs(workspace: Workspace, queue_has_room: bool) -> Iterator[str]:
    last = Runs(workspace.database).last_finished("insight")
    if workspace.memory.episodes.unread(with_documents=False):
        yield "distill"
    is_rested = last is None or workspace.clock() - last >= timedelta(days=1)
    if is_rested and queue_has_room and workspace.settings.insight.enabled and workspace.database.tally("vectors.*"):
        yield "insight"


def _settings(workspace: Workspace) -> Iterator[str]:
    """Twice a limit, or another model that is installed. The model never writes a name or a value."""
    settings = workspace.settings
    for name, highest in _HIGHEST.items():
        value = getattr(settings.heartbeat, name)
        if value < highest:
            yield f"heartbeat.{name}={min(value * 2, highest)}"
    try:
        server = workspace.server.for_chat
        installed = server.installed() if isinstance(server, Ollama) else {}
    except StillhouseError:
        return
    in_use = {f"{name}{tag}" for name in (settings.model.chat, settings.model.embedding) for tag in ("", ":latest")}
    yield from [f"model.chat={name}" for name in installed if name not in in_use][:OTHER_MODELS]
