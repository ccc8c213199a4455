"""The two things that a goal may put to the gate: its long-term goals, and a recipe."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from stillhouse.growth import REASON_CHARACTERS, sentence
from stillhouse.heartbeat.briefing import Halt
from stillhouse.heartbeat.execution import READING, Execution, PlannedStep
from stillhouse.heartbeat.goals import Shown
from stillhouse.llm.schema import Constraints, Reply
from stillhouse.persona.files import GOALS_FILE, Change, kind_and_name, text_node
from stillhouse.persona.proposals import Content
from stillhouse.persona.recipes import MOST_STEPS, Plain, Recipe, RecipeStep
from stillhouse.persona.skills import name_from
from stillhouse.store.records import Record, make_id
from stillhouse.text.copying import PromptPhrases
from stillhouse.text.hazards import hazard_in
from stillhouse.text.words import words

LAYER = "heartbeat"
MOST_GOALS = 5
LINE_CHARACTERS = 200
PARAMETER = "subject"
SAMPLE_VALUE = "this week"


class _Goals(Record):
    goals: list[str]
    reason: str


class _DraftedRecipe(Record):
    description: str
    steps: list[PlannedStep]
    name: str
    reason: str


class _Unfit(Exception):
    """Its argument names the check that the draft failed."""


def propose(execution: Execution, capability: str) -> str:
    """The proposal's title, or nothing if the draft did not pass its checks."""
    briefing = execution.briefing
    # An outsider may prompt a goal, but writes no word of a proposal: the draft sees only what none has touched.
    offered = [*briefing.context, *execution.material, *(item for _, item in execution.subject)]
    material = [item for item in offered if briefing.snapshot.is_laboratory or not item.outside]
    briefing.counts["heartbeat.outside_material_left_out"] += len(offered) - len(material)
    try:
        title, reason, change = (_goals if capability == "propose_goals" else _recipe)(execution, material[::-1])
        _vet(execution, change, reason)
    except _Unfit as fault:
        briefing.counts[f"heartbeat.dropped.{fault}"] += 1
        return ""
    content = Content(
        id=make_id("prop", execution.goal, change),
        kind=kind_and_name(change.path)[0],
        layer=LAYER,
        run_id=briefing.run.id,
        created_at=briefing.run.clock,
        title=title,
        reason=reason or "The model gave no reason.",
        changes=(change,),
        evidence=(),
        tokens_added=0,
    )
    replaced = [text_node(change.before)] if change.before else []
    execution.proposals.append((content, [*(item.id for item in material), *replaced]))
    return title


def _ask(
    execution: Execution, prompt: str, kind: type[Reply], limits: Constraints, material: Sequence[Shown], **slots: str
) -> Reply:
    limits = {"reason": {"maxLength": REASON_CHARACTERS}, **limits}
    return execution.briefing.ask(prompt, kind, limits, (), material, **slots)


def _goals(execution: Execution, material: Sequence[Shown]) -> tuple[str, str, Change]:
    persona = execution.briefing.persona
    limits: Constraints = {"goals": {"maxItems": MOST_GOALS, "items": {"type": "string", "maxLength": LINE_CHARACTERS}}}
    present = "\n".join(f"- {goal}" for goal in persona.goals if execution.briefing.may_show(GOALS_FILE)) or "-"
    reply = _ask(execution, "goals", _Goals, limits, material, goals=present)
    goals = dict.fromkeys(sentence(goal, LINE_CHARACTERS).lstrip("-*# ") for goal in reply.goals[:MOST_GOALS])
    lines = "".join(f"- {goal}\n" for goal in goals if words(goal))
    if not lines:
        raise _Unfit("incomplete")
    if words(lines) == words(present):
        raise _Unfit("no_change")
    change = Change(path=GOALS_FILE, before=persona.texts.get(GOALS_FILE), after=f"# Long-term goals\n\n{lines}")
    title = "Revise the long-term goals" if persona.goals else "Set long-term goals"
    return title, sentence(reply.reason, REASON_CHARACTERS), change


def _recipe(execution: Execution, material: Sequence[Shown]) -> tuple[str, str, Change]:
    briefing = execution.briefing
    contract = briefing.contract
    persona = briefing.persona
    actions = [action for action in contract.actions if action.partition(" ")[0] in get_args(Plain)]
    limits: Constraints = {
        "description": {"maxLength": LINE_CHARACTERS},
        "steps": {"minItems": 2, "maxItems": min(contract.steps, MOST_STEPS)},
        "do": {"enum": [*actions]},
        "text": {"maxLength": LINE_CHARACTERS},
        "name": {"pattern": "^[a-z]{1,15}(-[a-z]{1,15}){1,3}$"},
    }
    reply = _ask(execution, "recipe", _DraftedRecipe, limits, material, actions=briefing.described(actions))
    if any(step.do not in actions for step in reply.steps):
        raise Halt("refused", "Its recipe named something beyond the contract.", "capabilities")
    name = name_from(reply.name)
    if name is None or f"recipes/{name}.md" in persona.texts:
        raise _Unfit("bad_name")
    steps = [_step(step, is_first=not number) for number, step in enumerate(reply.steps)]
    try:
        drafted = Recipe(
            name=name,
            description=sentence(reply.description, LINE_CHARACTERS),
            parameters=(PARAMETER,),
            steps=tuple(steps),
        )
        recipe = Recipe.parse(name, drafted.markdown())
    except ValueError:
        raise _Unfit("incomplete") from None
    if all(step.capability in (*READING, "reflect") for step in steps):
        raise _Unfit("does_nothing")
    if recipe.actions in [other.actions for other in persona.recipes]:
        raise _Unfit("like_existing")
    reason = f"{sentence(reply.reason, REASON_CHARACTERS)} {_dry_run(execution, recipe)}".strip()
    return f"Add the recipe {name}", reason, Change(path=recipe.path, before=None, after=recipe.markdown())


def _step(drafted: PlannedStep, *, is_first: bool) -> RecipeStep:
    """A step that takes no earlier result takes the parameter, so that the model has no slot to spell."""
    with_previous = drafted.with_previous and not is_first
    text = sentence(drafted.text, LINE_CHARACTERS)
    text = text.replace("{", "").replace("}", "")
    return RecipeStep(
        do=drafted.do, text=text if with_previous else f"{text} {{{{{PARAMETER}}}}}", with_previous=with_previous
    )


def _dry_run(execution: Execution, recipe: Recipe) -> str:
    """What it finds stays out of the goal, and is reported only as a count."""
    briefing = replace(execution.briefing, seen={}, counts=Counter())
    dry = Execution(briefing, execution.goal, execution.offer, SAMPLE_VALUE, propose, is_dry=True)
    try:
        dry.carry_out(recipe.filled(SAMPLE_VALUE))
    except Halt as halt:
        if halt.limit == "time":
            raise
        raise _Unfit("failed_dry_run") from None
    return f"In a dry run its {len(dry.steps)} steps kept the contract, and found {len(dry.found)} item(s)."


def _vet(execution: Execution, change: Change, reason: str) -> None:
    briefing = execution.briefing
    text = change.after or ""
    hazard = hazard_in(f"{text}\n{reason}", outside=True)
    if hazard:
        raise _Unfit(hazard)
    if briefing.look("secrets", f"{text}\n{reason}").holds_secret:
        raise _Unfit("secret")
    if PromptPhrases(briefing.prompts.values()).make_up(text):
        raise _Unfit("copied_prompt")
    if _essence(change.path, text) in briefing.snapshot.refused:
        raise _Unfit("rejected_before")
    if any(content.kind == kind_and_name(change.path)[0] for content, _ in execution.proposals):
        raise _Unfit("already_waiting")


def essence_of(content: Content) -> str:
    return _essence(content.changes[0].path, content.changes[0].after or "")


def _essence(path: str, text: str) -> str:
    """What stays the same when a draft is only reworded or renamed."""
    kind, name = kind_and_name(path)
    return " ".join(Recipe.parse(name, text).actions if kind == "recipe" else sorted(set(words(text))))
