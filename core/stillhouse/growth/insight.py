"""`insight`: themes among the patterns become skills, or improve the skills that cover them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from stillhouse.growth.clustering import themes
from stillhouse.growth.drafting import (
    EXAMPLE_CHARACTERS,
    MOST_EXAMPLES,
    SKILL_LIMITS,
    TRIGGER_CHARACTERS,
    Drafter,
    Layer,
    Objection,
    ProposalDraft,
    drafted,
)
from stillhouse.growth.planning import LEAST_PATTERNS, Brief, Planner
from stillhouse.llm.schema import Constraints
from stillhouse.persona.skills import name_from, skill_path
from stillhouse.store.records import Record

MOST_PATTERNS = 10_000
EVIDENCE_PER_SKILL = 10
SKILLS_SHOWN = 3
LEAST_LIKENESS_SHOWN = 0.3
SKILLS_SHARE = 0.25


class _Reply(Record):
    # The skill comes first, so that the model compares what it has written rather than what it might.
    description: str
    steps: list[str]
    examples: list[str] = []
    name: str
    updates: str
    reason: str


def _plan(planner: Planner) -> Iterator[Brief]:
    numbers = planner.memory.patterns.strongest()
    planner.counts["patterns_beyond_limit"] = max(len(numbers) - MOST_PATTERNS, 0)
    numbers, matrix = planner.memory.vectors.matrix(sorted(numbers[:MOST_PATTERNS]))
    threshold = planner.vectors.space.cosine_at(planner.settings.insight.likeness)
    ids = planner.ids_of(numbers)
    # Patterns that were used before are clustered too: they show which theme is an old one come round again.
    found = [[numbers[row] for row in rows] for rows in themes(matrix, threshold, LEAST_PATTERNS)]
    planner.counts["themes"] = len(found)
    with_fresh = [(theme, [number for number in theme if ids[number] not in planner.considered]) for theme in found]
    unused = sum(name not in planner.considered for name in ids.values())
    most = max((len(fresh) for _, fresh in with_fresh), default=0)
    planner.so_far = f"{unused} new pattern(s), and " + (f"at most {most} in one theme" if found else "no three alike")
    for theme, fresh in sorted(with_fresh, key=lambda pair: -len(pair[1])):
        earlier = planner.decided([ids[number] for number in theme])
        statuses = Counter(stored.status for stored in earlier)
        home = planner.home_of(earlier)
        if len(fresh) < LEAST_PATTERNS:
            planner.skip("too_little_new_evidence")
        elif statuses["rejected"] + statuses["rolled_back"] > len(fresh):  # It may return once its evidence doubles.
            planner.skip("rejected_before")
        elif statuses["pending"] >= LEAST_PATTERNS or home in planner.busy:
            planner.skip("already_waiting")
        else:
            brief = planner.brief_from(fresh, EVIDENCE_PER_SKILL)
            if brief is None:
                continue
            yield brief.model_copy(update={"files": [home] if home else _nearest(planner, brief), "target": home})


def _nearest(planner: Planner, brief: Brief) -> list[str]:
    skills = planner.persona.skills
    tokens = planner.persona.tokens_by_path()
    likeness = planner.vectors.likeness(" ".join(item.text for item in brief.evidence), [s.gist for s in skills])
    shown = []
    room = planner.prompt_tokens * SKILLS_SHARE
    for alike, path in sorted(zip(likeness, (skill.path for skill in skills), strict=True), reverse=True):
        if alike >= LEAST_LIKENESS_SHOWN and tokens[path] <= room:
            shown.append(path)
            room -= tokens[path]
    return shown[:SKILLS_SHOWN]


def _draft(drafter: Drafter) -> Sequence[ProposalDraft | Objection]:
    return draft_skill(drafter, "insight-update" if drafter.brief.target else "insight")


def draft_skill(drafter: Drafter, instruction: str) -> Sequence[ProposalDraft | Objection]:
    brief = drafter.brief
    shown = [drafter.skill(path).name for path in brief.files]
    allowed = shown if brief.target else [*shown, ""]
    limits: Constraints = {
        **SKILL_LIMITS,
        "description": {"minLength": 24, "maxLength": TRIGGER_CHARACTERS},
        "examples": {"maxItems": MOST_EXAMPLES, "items": {"type": "string", "maxLength": EXAMPLE_CHARACTERS}},
        "name": {"pattern": "^[a-z]{1,15}(-[a-z]{1,15}){1,3}$"},
        "updates": {"enum": [*allowed]},
    }
    reply = drafter.ask(instruction, [*drafter.evidence(), *drafter.files()], _Reply, limits)
    if not reply.steps:
        return []
    updates = shown[0] if brief.target else reply.updates.strip()
    if updates not in allowed:
        return [Objection(name="bad_citation", hint='"updates" must be empty, or name a skill that was shown')]
    name = updates or name_from(reply.name)
    if name is None:
        return [Objection(name="bad_name", hint='"name" must be a few lower-case English words joined by hyphens')]
    path = skill_path(name)
    if path in drafter.persona.texts and name not in shown:
        return [Objection(name="like_existing", hint=f"the skill {name} exists already", target=path)]
    change = drafter.skill_change(name, reply.description, reply.steps, reply.examples)
    return drafted(f"{'Update' if name in shown else 'Add'} the skill {name}", reply.reason, change)


LAYER = Layer(
    "insight",
    _plan,
    _draft,
    needs="three new patterns on one theme, from two days and, if outsiders touched them, three authors",
)
