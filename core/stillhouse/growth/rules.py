"""`rules-distill`: what a family of skills has in common becomes one short rule."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from pydantic import ValidationError

from stillhouse.growth.clustering import themes
from stillhouse.growth.drafting import Drafter, Layer, Objection, ProposalDraft, drafted, sentence
from stillhouse.growth.planning import Brief, Planner
from stillhouse.persona.checks import Check
from stillhouse.persona.rules import Rule
from stillhouse.persona.skills import Skill, name_from
from stillhouse.store.records import Record
from stillhouse.text.clean import one_line

LEAST_SKILLS = 3
MOST_SKILLS = 5
FAMILY_LIKENESS = 0.4
LEAST_SHARED_USES = 5
USES_WINDOW = timedelta(days=90)
RULE_CHARACTERS = 300
TITLE_CHARACTERS = 60
CHECKS = ("max_words", "min_words", "max_sentences", "max_questions", "required_phrase", "banned_phrase")


class _Reply(Record):
    rule: str
    title: str
    check: str
    check_value: str
    replaces: list[str]
    reason: str


def _plan(planner: Planner) -> Iterator[Brief]:
    if len(planner.persona.rules) + sum(path.startswith("rules/") for path in planner.busy) >= (
        planner.settings.rules_distill.most_rules
    ):
        planner.skip("rules_at_limit")
        return
    planner.so_far = f"{len(planner.persona.skills)} skill(s) in all"
    for family in _families(planner):
        paths = [skill.path for skill in family[:MOST_SKILLS]]
        nodes = planner.nodes([skill.path for skill in family])
        if sum(node not in planner.considered for node in nodes) * 2 < len(nodes):
            planner.skip("too_little_new_evidence")
        else:
            yield Brief(evidence=planner.file_evidence(paths), covers=nodes, files=paths)


def _families(planner: Planner) -> Iterator[list[Skill]]:
    """Skills that keep being chosen together, and then, of the rest, skills that are alike."""
    uses = planner.actions.uses_since(planner.now - USES_WINDOW)
    rest = list(planner.persona.skills)
    for skill in sorted(rest, key=lambda skill: -len(uses.get(skill.name, ()))):
        ours = uses.get(skill.name, set())
        least = max(LEAST_SHARED_USES, len(ours) / 2)
        family = [other for other in rest if len(ours & uses.get(other.name, set())) >= least]
        if len(family) >= LEAST_SKILLS:
            rest = [other for other in rest if other not in family]
            yield family
    matrix = planner.vectors.of([s.gist for s in rest])
    threshold = planner.vectors.space.cosine_at(FAMILY_LIKENESS)
    yield from ([rest[row] for row in rows] for rows in themes(matrix, threshold, LEAST_SKILLS))


def _draft(drafter: Drafter) -> Sequence[ProposalDraft | Objection]:
    skills = {drafter.skill(path).name: path for path in drafter.brief.files}
    existing = [
        drafter.shown(rule.path, rule.text)
        for rule in drafter.persona.rules
        if rule.path not in (drafter.brief.hidden or ())
    ]
    reply = drafter.ask(
        "rules-distill",
        [*drafter.files(), *existing],
        _Reply,
        {
            "rule": {"maxLength": RULE_CHARACTERS},
            "title": {"maxLength": TITLE_CHARACTERS},
            "check": {"enum": ["none", *CHECKS]},
            "check_value": {"maxLength": TITLE_CHARACTERS},
            "replaces": {"maxItems": len(skills), "items": {"type": "string", "enum": [*skills]}},
        },
    )
    if not reply.rule.strip():
        return []
    text = sentence(reply.rule, RULE_CHARACTERS)
    if not text:
        return [Objection(name="incomplete", hint="the rule must be one or two short, whole sentences")]
    name = name_from(reply.title)
    if name is None or f"rules/{name}.md" in drafter.persona.texts:
        return [Objection(name="bad_name", hint='"title" must be a few English words that no other rule has')]
    if not set(reply.replaces) <= skills.keys():
        return [Objection(name="bad_citation", hint='"replaces" may name only the skills that were shown')]
    try:
        check = (
            None
            if reply.check == "none"
            else Check.model_validate({reply.check: one_line(reply.check_value)[:TITLE_CHARACTERS]})
        )
    except ValidationError:
        return [Objection(name="bad_check", hint='"check_value" must be the number or the phrase that "check" needs')]
    rule = Rule(
        name=name, text=f"# {one_line(reply.title)[:TITLE_CHARACTERS]}\n\n{text}", check=check, skills=tuple(skills)
    )
    retired = [drafter.change(skills[skill], None) for skill in dict.fromkeys(reply.replaces)]
    return drafted(f"Add the rule {name}", reply.reason, drafter.change(rule.path, rule.markdown()), *retired)


LAYER = Layer("rules-distill", _plan, _draft, needs="three skills that are alike or are often chosen together")
