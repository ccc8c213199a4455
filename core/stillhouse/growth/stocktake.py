"""`stocktake`: merges duplicate skills or rules, two at a time so that merges cannot chain, and retires the unused."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import combinations

from stillhouse.growth.drafting import SKILL_LIMITS, Drafter, Layer, Objection, ProposalDraft, drafted, sentence
from stillhouse.growth.planning import Brief, Planner
from stillhouse.growth.rules import RULE_CHARACTERS
from stillhouse.persona.audiences import publishes
from stillhouse.persona.audit import Audit
from stillhouse.persona.rules import Rule
from stillhouse.persona.skills import Skill
from stillhouse.store.records import Record

DUPLICATE_LIKENESS = 0.65
LEAST_ACTIONS = 20  # An idle agent proves nothing about its skills.


class _MergedSkill(Record):
    reason: str
    description: str
    steps: list[str]


class _MergedRule(Record):
    reason: str
    rule: str


def _plan(planner: Planner) -> Iterator[Brief]:
    planner.so_far = f"{len(planner.persona.skills)} skill(s) and {len(planner.persona.rules)} rule(s) in all"
    taken = set(planner.busy)
    records = planner.actions.skill_records(planner.persona)
    # The more used of two skills keeps its name.
    skills = sorted(planner.persona.skills, key=lambda skill: -records[skill.name].uses)
    for brief in (*_duplicates(planner, skills), *_duplicate_rules(planner), *_unused(planner)):
        if brief.covers[0] in planner.considered:
            planner.skip("too_little_new_evidence")
        elif taken.intersection(brief.files):
            planner.skip("already_waiting")
        else:
            taken.update(brief.files)
            yield brief


def _duplicate_rules(planner: Planner) -> Iterator[Brief]:
    """Only among those for the same texts. One that code has worded is not for a model to reword."""
    rules = [rule for rule in planner.persona.rules if not (rule.check and rule.applies_to)]
    for kinds in dict.fromkeys(rule.applies_to for rule in rules):
        yield from _duplicates(planner, [rule for rule in rules if rule.applies_to == kinds])


def _duplicates(planner: Planner, parts: Sequence[Skill] | Sequence[Rule]) -> Iterator[Brief]:
    matrix = planner.vectors.of([part.gist for part in parts])
    cosines = matrix @ matrix.T
    threshold = planner.vectors.space.cosine_at(DUPLICATE_LIKENESS)
    for pair in sorted(combinations(range(len(parts)), 2), key=lambda pair: -cosines[pair]):
        paths = [parts[row].path for row in pair]
        if cosines[pair] >= threshold and not _would_leave_the_public(planner, paths):
            yield Brief(
                evidence=planner.file_evidence(paths), covers=[" ".join(sorted(planner.nodes(paths)))], files=paths
            )


def _would_leave_the_public(planner: Planner, paths: Sequence[str]) -> bool:
    """Merged with a private one, a public rule would no longer hold for public texts."""
    return publishes(planner.memory.database) and len(set(map(planner.memory.audiences.of, planner.nodes(paths)))) > 1


def _unused(planner: Planner) -> Iterator[Brief]:
    days = planner.settings.stocktake.unused_days
    since = planner.now - timedelta(days=days)
    actions = planner.actions.count_since(since)
    if actions < LEAST_ACTIONS:
        return
    used = planner.actions.uses_since(since)
    revisions = Audit(planner.memory.database).revisions()
    young = {change.path for event in revisions if event.at > since for change in event.changes}
    for skill in planner.persona.skills:
        if skill.name not in used and skill.path not in young:
            paths = [skill.path]
            verdict = f"It was chosen for none of the {actions} actions of the last {days} days."
            yield Brief(
                evidence=planner.file_evidence(paths), covers=planner.nodes(paths), files=paths, verdict=verdict
            )


def _draft(drafter: Drafter) -> Sequence[ProposalDraft | Objection]:
    kept = drafter.brief.files[0]
    gone = drafter.change(drafter.brief.files[-1], None)
    if drafter.brief.verdict:
        return drafted(f"Retire the skill {drafter.skill(kept).name}", "", gone)
    if kept.startswith("rules/"):
        return _merged_rules(drafter)
    first, second = map(drafter.skill, drafter.brief.files)
    reply = drafter.ask("stocktake-skills", drafter.files(), _MergedSkill, SKILL_LIMITS)
    if not reply.steps:
        return []
    change = drafter.skill_change(first.name, reply.description, reply.steps)
    return drafted(f"Merge the skill {second.name} into {first.name}", reply.reason, change, gone)


def _merged_rules(drafter: Drafter) -> Sequence[ProposalDraft | Objection]:
    first, second = (next(rule for rule in drafter.persona.rules if rule.path == path) for path in drafter.brief.files)
    reply = drafter.ask("stocktake-rules", drafter.files(), _MergedRule, {"rule": {"maxLength": RULE_CHARACTERS}})
    if not reply.rule.strip():
        return []
    text = sentence(reply.rule, RULE_CHARACTERS)
    if not text:
        return [Objection(name="incomplete", hint="the rule must be one or two short, whole sentences")]
    heading = first.text.partition("\n")[0]
    merged = Rule(
        name=first.name,
        text=f"{heading}\n\n{text}" if heading.startswith("#") else text,
        repeat=first.repeat or second.repeat,
        check=first.check.joined(second.check) if first.check and second.check else first.check or second.check,
        applies_to=first.applies_to,
        skills=tuple(dict.fromkeys(first.skills + second.skills)),
    )
    changes = drafter.change(first.path, merged.markdown()), drafter.change(second.path, None)
    return drafted(f"Merge the rule {second.name} into {first.name}", reply.reason, *changes)


LAYER = Layer(
    "stocktake", _plan, _draft, needs="two skills or rules that are alike, or a skill that has long gone unused"
)
