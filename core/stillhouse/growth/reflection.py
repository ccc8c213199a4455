"""`skill-reflect`: a skill whose answers are badly received is rewritten or retired."""

from collections.abc import Iterator, Sequence

from stillhouse.chat import Outcome
from stillhouse.growth.drafting import SKILL_LIMITS, Drafter, Layer, Objection, ProposalDraft, drafted
from stillhouse.growth.planning import Brief, Planner
from stillhouse.llm.prompts import fill
from stillhouse.llm.schema import Constraints
from stillhouse.memory.episode import shown_name
from stillhouse.memory.trust import BASE_TRUST
from stillhouse.persona.evidence import Evidence
from stillhouse.persona.files import text_node
from stillhouse.store.records import Record
from stillhouse.text.sentences import excerpt

LEAST_BAD = 2
LEAST_BAD_SHARE = 0.5
BAD_SHOWN = 4
GOOD_SHOWN = 2
PART_CHARACTERS = 400


class _Reply(Record):
    reason: str
    decision: str
    description: str
    steps: list[str]


def _plan(planner: Planner) -> Iterator[Brief]:
    records = planner.actions.skill_records(planner.persona)
    planner.so_far = f"at most {max((it.bad for it in records.values()), default=0)} bad rating(s) for one skill"
    for skill in sorted(planner.persona.skills, key=lambda skill: records[skill.name].weight):
        text = planner.persona.texts[skill.path]
        record = records[skill.name]
        if record.bad < LEAST_BAD or record.bad / (record.good + record.bad) < LEAST_BAD_SHARE:
            continue
        outcomes = planner.actions.outcomes(text)
        everything = planner.actions.outcomes()
        good, bad = ([outcome for outcome in outcomes if outcome.good is wanted] for wanted in (True, False))
        covers = [f"{text_node(text)} {outcome.action}" for outcome in bad]
        # Skills share each outcome, so one is blamed only if answers do no better with it than without.
        if bad_share(outcomes) < bad_share(list(set(everything) - set(outcomes))):
            planner.skip("no_worse_than_the_rest")
        elif sum(node not in planner.considered for node in covers) < LEAST_BAD:
            planner.skip("too_little_new_evidence")
        elif skill.path in planner.busy:
            planner.skip("already_waiting")
        else:
            evidence = [rated_evidence(planner, outcome) for outcome in (*bad[:BAD_SHOWN], *good[:GOOD_SHOWN])]
            verdict = f"{len(bad)} of its {len(outcomes)} rated answers were bad."
            people = sorted({author for item in evidence for author in item.authors})
            yield Brief(evidence=evidence, covers=covers, files=[skill.path], people=people, verdict=verdict)


def bad_share(outcomes: Sequence[Outcome]) -> float:
    return sum(not outcome.good for outcome in outcomes) / max(len(outcomes), 1)


def rated_evidence(planner: Planner, outcome: Outcome) -> Evidence:
    action = planner.actions.get(outcome.action)
    logged = planner.memory.episodes.load(action.episode)
    parts = [("rating", "good" if outcome.good else "bad"), ("comment", outcome.comment), ("wanted", outcome.better)]
    parts += [(passage.role, passage.text) for passage in logged.episode.passages] if logged else []
    source_type = "mixed" if action.authors or outcome.judge != "owner" else "owner"
    return Evidence.model_validate(
        {
            "id": action.id,
            "text": "\n".join(f"{role}: {excerpt(text, PART_CHARACTERS)}" for role, text in parts if text),
            "source_type": source_type,
            "trust_score": BASE_TRUST["owner" if source_type == "owner" else "mixed"],
            "authors": list(map(shown_name, action.authors)),
            "days": [action.at.date()],
        }
    )


def _draft(drafter: Drafter) -> Sequence[ProposalDraft | Objection]:
    skill = drafter.skill(drafter.brief.files[0])
    record = drafter.brief.verdict
    material = [*drafter.files(), fill(drafter.chat.task.prompts["skill-reflect-record"], record=record)]
    limits: Constraints = {**SKILL_LIMITS, "decision": {"enum": ["keep", "rewrite", "retire"]}}
    reply = drafter.ask("skill-reflect", [*material, *drafter.evidence(PART_CHARACTERS * 4)], _Reply, limits)
    match reply.decision:
        case "retire":
            return drafted(f"Retire the skill {skill.name}", reply.reason, drafter.change(skill.path, None))
        case "rewrite":
            change = drafter.skill_change(skill.name, reply.description, reply.steps)
            return drafted(f"Rewrite the skill {skill.name}", reply.reason, change)
        case "keep":
            return []
    return [Objection(name="bad_choice", hint='"decision" must be keep, rewrite or retire')]


LAYER = Layer("skill-reflect", _plan, _draft, needs="a skill with two new bad ratings, and no more good ones than bad")
