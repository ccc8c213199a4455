"""`corrections`: outcomes become rules about how to write, and like corrections of one subject become a skill."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from stillhouse.growth.clustering import themes
from stillhouse.growth.drafting import TRIGGER_CHARACTERS, Drafter, Layer, Objection, ProposalDraft, by_code, drafted
from stillhouse.growth.insight import draft_skill
from stillhouse.growth.planning import Brief, Planner
from stillhouse.growth.tastes import name_a_taste, plan_tastes
from stillhouse.memory.cases import Case
from stillhouse.memory.episode import shown_name
from stillhouse.memory.trust import BASE_TRUST
from stillhouse.persona.evidence import Evidence, Witnessed
from stillhouse.persona.skills import name_from, skill_path
from stillhouse.store.records import Record, make_id
from stillhouse.text.clean import one_line
from stillhouse.text.sentences import excerpt

LEAST_CASES = 3
LEAST_CORRECTIONS = 2
MOST_SHOWN = 5
MOST_CASES = 2000
PART_CHARACTERS = 250
SAME_KIND = 0.5
RELATED = 0.25
"""Enough where the same answer was wanted. Any two questions may share a "yes"."""


class _Described(Record):
    description: str


def _plan(planner: Planner) -> Iterator[Brief]:
    def fresh(kind: Sequence[Case]) -> list[Case]:
        return [case for case in kind if case.is_correction and case.id not in planner.considered]

    kinds = sorted(_kinds(planner), key=lambda kind: -len(fresh(kind)))
    judged = sum(bool(text.decision) or text.points is not None for text in planner.texts)
    taught = len(fresh(planner.memory.cases.holding()))
    planner.so_far = f"{judged} text(s) with an outcome, and {taught} new correction(s)"
    yield from plan_tastes(planner, {case.answer_id for kind in kinds for case in kind})
    for kind in kinds:
        earlier = planner.decided([case.id for case in kind])
        if len(fresh(kind)) < LEAST_CORRECTIONS:
            planner.skip("too_little_new_evidence")
        elif any(stored.status == "pending" for stored in earlier):
            planner.skip("already_waiting")
        else:
            yield from _brief(planner, list(dict.fromkeys([*fresh(kind), *kind])), planner.home_of(earlier))


def _kinds(planner: Planner) -> Iterator[list[Case]]:
    """Cases that want the same short answer. Of the rest, corrections of like questions."""

    def alike(cases: Sequence[Case], texts: Sequence[str], likeness: float) -> list[list[Case]]:
        found = themes(planner.vectors.of(texts), planner.vectors.space.cosine_at(likeness), LEAST_CASES)
        return [[cases[row] for row in rows] for rows in found]

    by_answer = defaultdict(list)
    for case in planner.memory.cases.holding()[-MOST_CASES:]:
        if case.from_owner:  # What the owner asks of a draft holds whatever the post was about.
            by_answer[case.expected].append(case)
    rest = []
    for expected, cases in by_answer.items():
        if expected and len(cases) >= LEAST_CASES:
            yield from alike(cases, [case.question for case in cases], RELATED)
        else:
            rest += [case for case in cases if case.is_correction and (case.wanted or case.comment)]
    yield from alike(rest, [case.question for case in rest], SAME_KIND)


def _brief(planner: Planner, kind: Sequence[Case], home: str | None) -> Iterator[Brief]:
    """About half of the cases are kept from the model, so that a trial has some to go by."""
    answers = {case.expected for case in kind}
    answer = one_line(kind[0].wanted) if len(answers) == 1 and kind[0].expected else ""
    shown = kind[: min(max(LEAST_CASES, (len(kind) + 1) // 2), MOST_SHOWN)]
    evidence = planner.admitted([_witnessed(case, is_answer_known=bool(answer)) for case in shown], least_days=1)
    if not evidence:
        return
    target = home or (None if answer else _meant_for(planner, kind))
    corrections = sum(case.is_correction for case in kind)
    yield Brief(
        evidence=evidence,
        covers=[case.id for case in kind],
        held_out=[case.id for case in kind[len(shown) :]],
        files=[target] if target else [],
        target=target,
        people=sorted({author for item in evidence for author in item.authors}),
        verdict=f"You corrected {corrections} answers of this kind.",
        answer=answer,
    )


def _witnessed(case: Case, *, is_answer_known: bool) -> Witnessed:
    parts = {"message": case.question}
    if not is_answer_known:
        parts |= {"wanted": case.wanted, "rated bad": "" if case.wanted else case.refused, "comment": case.comment}
    is_owners = not case.authors
    evidence = Evidence(
        id=case.id,
        text="\n".join(f"{role}: {excerpt(text, PART_CHARACTERS)}" for role, text in parts.items() if text),
        source_type="owner" if is_owners else "mixed",
        trust_score=BASE_TRUST["owner" if is_owners else "mixed"],
        authors=tuple(map(shown_name, case.authors)),
        days=(case.at.date(),),
    )
    return Witnessed(evidence=evidence, calls=[] if is_owners else [frozenset(case.authors)])


def _meant_for(planner: Planner, kind: Sequence[Case]) -> str | None:
    """The skill that was the first choice for most of the corrected answers."""
    actions = [planner.actions.get(case.answer_id) for case in kind if planner.actions.has(case.answer_id)]
    firsts = Counter(skill_path(name) for action in actions for name in list(action.skills)[:1])
    loaded = {skill.path for skill in planner.persona.skills}
    return next((path for path, uses in firsts.items() if uses * 2 > len(kind) and path in loaded), None)


def _draft(drafter: Drafter) -> Sequence[ProposalDraft | Objection]:
    brief = drafter.brief
    if brief.changes:
        return by_code(drafter)
    if brief.contrast:
        return name_a_taste(drafter, brief.contrast)
    if not brief.answer:
        return draft_skill(drafter, "corrections")
    # Code knows the convention, in the owner's own words. The model only names the situation.
    limits = {"description": {"minLength": 24, "maxLength": TRIGGER_CHARACTERS}}
    reply = drafter.ask("corrections-answer", drafter.evidence(), _Described, limits)
    name = drafter.skill(brief.target).name if brief.target else _free_name(drafter, brief.answer)
    change = drafter.skill_change(name, reply.description, [f"Reply with exactly this: {brief.answer}"])
    return drafted(f"{'Update' if brief.target else 'Add'} the skill {name}", "They all want one answer.", change)


def _free_name(drafter: Drafter, answer: str) -> str:
    name = name_from(f"answer {answer}")
    is_free = name and name != "answer" and skill_path(name) not in drafter.persona.texts
    return name if name and is_free else make_id("answer", answer, drafter.brief.covers)[:11]


LAYER = Layer(
    "corrections",
    _plan,
    _draft,
    needs="texts that differ in how they fared, two complaints of one kind, or three like cases",
)
