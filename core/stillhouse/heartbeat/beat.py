"""One beat: choose or rest, plan, carry out, evaluate. All that it did is committed at once, or not at all."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NoReturn

from stillhouse.errors import CallFailed
from stillhouse.growth import Decided, sentence
from stillhouse.heartbeat import effects, requests
from stillhouse.heartbeat.briefing import BeatSnapshot, Briefing, Halt, World
from stillhouse.heartbeat.effects import Effect
from stillhouse.heartbeat.execution import MESSAGING, Execution, PlannedStep
from stillhouse.heartbeat.goals import GOALS, QUESTIONS, READ, RECIPE_RECORDS, Goal, Offer, RecipeRecord, Shown
from stillhouse.heartbeat.offers import sender_key
from stillhouse.heartbeat.peers import LETTERS, OPINIONS, Opinion
from stillhouse.heartbeat.proposing import LAYER, propose
from stillhouse.heartbeat.requests import Request
from stillhouse.llm.schema import Constraints
from stillhouse.memory.memory import Memory
from stillhouse.memory.readers import Reader
from stillhouse.persona.files import text_hash
from stillhouse.persona.recipes import Recipe, RecipeStep
from stillhouse.runs.pipeline import Pipeline, RunContext, one_result
from stillhouse.store.database import Database
from stillhouse.store.lineage import author_node, link, note_drawn
from stillhouse.store.records import Record, digest, make_id
from stillhouse.store.shelf import Shelved
from stillhouse.text.words import words

REST = "rest"
TITLE_CHARACTERS = 160
STEP_CHARACTERS = 300


class _Choice(Record):
    offer: str


class _Plan(Record):
    goal: str
    steps: list[PlannedStep]


class _Evaluation(Record):
    remark: str
    achieved: bool


class Beaten(Record):
    goal: Goal
    shown: list[Shown]
    files: list[str] = []
    """The character's texts that it saw."""
    effects: list[Effect] = []
    requests: list[Request] = []
    proposals: list[Decided] = []
    recipes: list[str] = []
    """The hashes of those that it used."""

    counts: dict[str, int]

    def apply(self, memory: Memory) -> Counter[str]:
        database = memory.database
        goal = self.goal
        counts = Counter(self.counts)
        goal = self._close_matter(database, goal)
        GOALS.put(database, goal)
        link(database, goal.id, [item.id for item in self.shown if item.id != goal.id])
        note_drawn(database, goal.id, [Reader.PUBLIC.node, *self.files])
        for item in (item for item in self.shown if item.origin):
            note_drawn(database, item.id, [item.origin])
        for item in (item for item in self.shown if item.author):
            link(database, item.id, [author_node(item.author)])
        counts += effects.commit(database, self.effects, goal.at)
        for request in self.requests:
            requests.submit(database, request)
        for decided in self.proposals:
            counts += decided.apply(memory)
        for version in self.recipes:
            record = RECIPE_RECORDS.get(database, version) or RecipeRecord(id=version)
            tally = {"uses": record.uses + 1, "successes": record.successes + (goal.outcome == "fruitful")}
            RECIPE_RECORDS.put(database, record.model_copy(update=tally))
        counts.update({f"goals.{goal.outcome}": 1, "recipes.uses": len(self.recipes)})
        counts.update({"recipes.successes": len(self.recipes) * (goal.outcome == "fruitful")})
        return counts + Counter([f"goals.limit.{goal.limit}"] if goal.limit else [])

    def _close_matter(self, database: Database, goal: Goal) -> Goal:
        """What the goal was for leaves its queue once it is done with, or has been handed to the owner."""
        if goal.contract is None or goal.limit == "daily_tokens":
            return goal
        [key] = goal.matters
        letter = LETTERS.get(database, key)
        if letter:  # It gets one reading, which forms the opinion of its sender.
            LETTERS.remove(database, key)
            opinion = OPINIONS.get(database, letter.sender) or Opinion(id=letter.sender)
            side = "unhelpful" if goal.went_badly else "helpful"
            OPINIONS.put(database, opinion.model_copy(update={side: getattr(opinion, side) + 1}))
            return goal.model_copy(update={"matters": (key, sender_key(letter.sender))})
        if not goal.went_badly or (goal.contract.tries_left == 1 and goal.escalations):
            QUESTIONS.remove(database, key)
            if goal.kind in ("answer", "document"):
                READ.put(database, Shelved(id=key))
        return goal


def beat(snapshot: BeatSnapshot, context: RunContext, world: World | None) -> Beaten:
    briefing = Briefing(snapshot, context.run, context.journal, world, contract=snapshot.offers[0][1])
    pursuit = _Pursuit(briefing, make_id("goal", context.run.seed))
    try:
        pursuit.follow()
    except Halt as halt:
        return pursuit.ended(halt)
    except CallFailed as failure:
        briefing.counts["heartbeat.failed_calls"] += 1
        return pursuit.ended(Halt("failed", str(failure)))


@dataclass
class _Pursuit:
    briefing: Briefing
    id: str
    execution: Execution | None = None
    plan: Sequence[RecipeStep] = ()
    wording: str = ""
    remark: str = ""

    def follow(self) -> NoReturn:
        offer = self._choose()
        # Only a label has come out of that call, so what it saw has touched nothing that follows.
        self.briefing.seen.clear()
        self.briefing.files_seen.clear()
        if offer.plan and offer.material:
            self.briefing.seen[offer.material.id] = offer.material
        if not set(MESSAGING).isdisjoint(self.briefing.contract.capabilities):
            self.briefing.reader = Reader.PUBLIC
        execution = self._execution_of(offer)
        self.execution = execution
        self.plan = offer.plan or self._plan(execution)
        self.wording = digest([offer.key, [(step.do, words(step.text)) for step in self.plan]])[:16]
        if self.wording in self.briefing.snapshot.wordings and not offer.plan and not self._forbidden():
            raise Halt("repeated", "It has lately followed the same plan for this, and nothing has happened since.")
        execution.carry_out([step for planned in self.plan for step in self._spelt_out(planned)])
        raise self._verdict(execution)

    def ended(self, halt: Halt) -> Beaten:
        briefing = self.briefing
        execution = self.execution
        snapshot = self.briefing.snapshot
        goal = Goal(
            id=self.id,
            run_id=briefing.run.id,
            at=briefing.run.clock,
            matters=tuple(offer.key for offer, _ in snapshot.offers),
            news=snapshot.news,
            outcome=halt.outcome,
            limit=halt.limit,
            note=halt.note,
            outside=briefing.is_outside,
            tokens=briefing.tokens,
            seconds=briefing.look("clock").seconds,
        )
        if execution is None:
            briefing.seen.clear()
            unchosen = self._execution_of(snapshot.offers[0][0])
            self._hand_over(unchosen, goal)
            goal = goal.model_copy(update={"outside": False, "escalations": len(unchosen.requests)})
            return Beaten(goal=goal, shown=[], requests=unchosen.requests, counts=+briefing.counts)
        self._hand_over(execution, goal)
        is_sound = halt.outcome != "refused"
        pursued = {
            "kind": execution.offer.kind,
            "matters": (execution.offer.key,),
            "title": execution.title,
            "sources": execution.offer.sources,
            "contract": briefing.contract,
            # What a model made up is not stored, so that it cannot come back in a prompt as an approach.
            "plan": tuple(step.do if step.do in self._actions() else "(not allowed)" for step in self.plan[:20]),
            "wording": self.wording,
            "steps": tuple(execution.steps),
            "drew_on": (*execution.offer.sources, *execution.found) if halt.outcome == "fruitful" else (),
            "remark": self.remark,
            "escalations": len(execution.requests),
        }
        used = [recipe for recipe in self._recipes() if recipe.action in (step.do for step in self.plan)]
        return Beaten(
            goal=goal.model_copy(update=pursued),
            shown=list(briefing.seen.values()),
            files=sorted(briefing.files_seen),
            effects=execution.effects if is_sound and not snapshot.is_guest else [],
            requests=execution.requests,
            proposals=[
                Decided(
                    layer=LAYER,
                    queue=snapshot.proposal_queue,
                    proposals=[content],
                    parents=parents,
                    drawn=sorted(briefing.files_seen),
                    counts={},
                )
                for content, parents in (execution.proposals if is_sound else [])
            ],
            recipes=[text_hash(snapshot.persona[recipe.path]) for recipe in used if execution.steps],
            counts=+briefing.counts,
        )

    def _choose(self) -> Offer:
        briefing = self.briefing
        first = briefing.snapshot.offers[0][0]
        if first.plan:
            return first
        offers = {f"G{number}": pair for number, pair in enumerate(briefing.snapshot.offers, 1)}
        listed = [(f"{label}.", _as_shown(offer)) for label, (offer, _) in offers.items()]
        choice = briefing.ask(
            "choose", _Choice, {"offer": {"enum": [*offers, REST]}}, listed, briefing.snapshot.context
        )
        if choice.offer == REST:
            raise Halt("rested", "It chose to rest.")
        if choice.offer not in offers:
            raise Halt("refused", "It chose a goal that was not on offer.", "scope")
        offer, briefing.contract = offers[choice.offer]
        return offer

    def _execution_of(self, offer: Offer) -> Execution:
        shown = _as_shown(offer)
        title = shown.text if offer.plan else self.briefing.entry("labels", shown.label)
        return Execution(self.briefing, self.id, offer, title, propose)

    def _plan(self, execution: Execution) -> list[RecipeStep]:
        briefing = self.briefing
        contract = self.briefing.contract
        worked = [
            Shown(id=self.id, label="approach", text=", ".join(plan))
            for plan in briefing.snapshot.approaches.get(execution.offer.kind, [])
            if set(plan) <= set(self._actions())
        ]
        briefing.counts["heartbeat.approaches_recalled"] += len(worked)
        recipes = [
            f"- {recipe.action}: {recipe.description} ({' | '.join(recipe.parameters)}) [{len(recipe.steps)}]"
            for recipe in self._recipes()
        ]
        limits: Constraints = {
            "goal": {"maxLength": TITLE_CHARACTERS},
            "steps": {"minItems": 1, "maxItems": contract.steps},
            "do": {"enum": [*self._actions()]},
            "text": {"maxLength": STEP_CHARACTERS},
        }
        actions = "\n".join([briefing.described(contract.actions), *recipes])
        context = [*worked, *(item for item in briefing.context if not item.outside)]
        subject = [("", _as_shown(execution.offer))]
        reply = briefing.ask("plan", _Plan, limits, subject, context, actions=actions, steps=contract.steps)
        title = sentence(reply.goal, TITLE_CHARACTERS)
        if words(title) and not briefing.look("secrets", title).holds_secret:
            execution.title = title
        return [RecipeStep(**dict(step) | {"text": sentence(step.text, STEP_CHARACTERS)}) for step in reply.steps]

    def _recipes(self) -> list[Recipe]:
        """A recipe adds no power: it is on offer only if the contract allows each of its steps."""
        contract = self.briefing.contract
        return [
            recipe
            for recipe in self.briefing.persona.recipes
            if len(recipe.steps) <= contract.steps and not any(map(contract.forbids, recipe.actions))
            if not recipe.every and self.briefing.may_show(recipe.path)
        ]

    def _actions(self) -> list[str]:
        return [*self.briefing.contract.actions, *(recipe.action for recipe in self._recipes())]

    def _forbidden(self) -> bool:
        return any(step.do not in self._actions() for step in self.plan)

    def _spelt_out(self, step: RecipeStep) -> Iterator[RecipeStep]:
        recipe = next((recipe for recipe in self._recipes() if recipe.action == step.do), None)
        if recipe:
            first, *rest = recipe.filled(step.text)
            yield from (first.model_copy(update={"with_previous": step.with_previous}), *rest)
        else:
            yield step

    def _verdict(self, execution: Execution) -> Halt:
        """The model's own evaluation can spoil a result, and never make one."""
        has_told = any(effect.capability == "tell_owner" for effect in execution.effects)
        is_news = not set(execution.offer.sources).union(execution.found) <= set(self.briefing.snapshot.drawn_on)
        if has_told and (is_news or execution.offer.plan) and not self.briefing.snapshot.is_guest:
            return Halt("fruitful", "It has left something in the brief.")
        if execution.offer.plan and not (execution.effects or execution.requests):
            return Halt("rested", "There was nothing to prepare.")
        if execution.requests or execution.proposals:
            return Halt("waiting", "It has put something to the owner.")
        if not execution.effects:
            return Halt("fruitless", "It wrote nothing down and sent nothing.")
        if self.briefing.snapshot.is_guest:
            return Halt("waiting", "A guest's actions wait for the owner.")
        if not is_news:
            return Halt("fruitless", "It drew on nothing that earlier goals had not.")
        done = [Shown(id=self.id, label="step", text=f"{step.action}: {step.result}") for step in execution.steps]
        limits = {"remark": {"maxLength": STEP_CHARACTERS}}
        evaluation = self.briefing.ask("evaluate", _Evaluation, limits, execution.subject, done)
        self.remark = sentence(evaluation.remark, STEP_CHARACTERS)
        if not evaluation.achieved:
            return Halt("fruitless", "By its own account it fell short.")
        return Halt("fruitful", "It made something of new material.")

    def _hand_over(self, execution: Execution, goal: Goal) -> None:
        """What the contract says the owner must hear of."""
        if goal.outcome == "refused":
            execution.requests.clear()
        elif execution.effects and self.briefing.snapshot.is_guest:
            execution.ask_owner(execution.request("permission", execution.title, effects=execution.effects))
        if goal.outcome == "refused" or (goal.went_badly and self.briefing.contract.tries_left == 1):
            how = "broke its contract" if goal.outcome == "refused" else "keeps going badly"
            text = f"This goal {how}: {execution.title}\n\n{goal.note} How should it go on?"
            execution.ask_owner(execution.request("question", text))


def _as_shown(offer: Offer) -> Shown:
    return offer.material or Shown(id=offer.key, label=offer.kind, text="-")


def beat_in(world: World | None) -> Pipeline[BeatSnapshot, Beaten]:
    work = one_result(partial(beat, world=world))
    return Pipeline("heartbeat", version=3, snapshot_type=BeatSnapshot, work=work)


HEARTBEAT = beat_in(None)
"""As it is replayed: the journal holds all that the world showed it."""
