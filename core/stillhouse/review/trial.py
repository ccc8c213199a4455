"""A trial: the same situations answered before and after a change, with the same seed. It changes no persona."""

from collections import Counter

from stillhouse.chat import Composed, Scene, compose
from stillhouse.llm.chat import Chat, Task
from stillhouse.memory.memory import Memory
from stillhouse.persona.skills import skill_path
from stillhouse.progress import counted
from stillhouse.runs.pipeline import Pipeline, RunContext, one_result
from stillhouse.store.records import Record


class TrialSnapshot(Record):
    task: Task
    proposal: str
    scenes: list[tuple[Scene, Scene]]


class Side(Record):
    answer: str
    skills: list[str]
    breaches: dict[str, list[str]]

    @classmethod
    def of(cls, composed: Composed) -> "Side":
        return cls(answer=composed.text, skills=composed.skills, breaches=composed.broken_rules)


class Comparison(Record):
    situation: str
    from_owner: bool
    before: Side
    after: Side
    same_prompt: bool
    """The change does not touch this situation, so it was answered once."""


class Trial(Record):
    proposal: str
    run_id: str
    comparisons: list[Comparison]

    def apply(self, memory: Memory) -> Counter[str]:
        return Counter(trials=1)


def try_out(snapshot: TrialSnapshot, context: RunContext) -> Trial:
    comparisons = []
    for number in counted(context.progress, "Answering before and after", range(len(snapshot.scenes))):
        chat = Chat(context.journal, snapshot.task.seeded(context.run.seed, number))
        before, after = snapshot.scenes[number]
        same = _in_prompt(before) == _in_prompt(after)
        first = Side.of(compose(before, chat))
        comparisons.append(
            Comparison(
                situation=before.situation,
                from_owner=before.from_owner,
                before=first,
                after=first if same else Side.of(compose(after, chat)),
                same_prompt=same,
            )
        )
    return Trial(proposal=snapshot.proposal, run_id=context.run.id, comparisons=comparisons)


def _in_prompt(scene: Scene) -> list[str]:
    always = [text for path, text in scene.persona.items() if not path.startswith("skills/")]
    return always + [scene.persona[skill_path(name)] for name in scene.skills]


TRIAL = Pipeline("trial", version=1, snapshot_type=TrialSnapshot, work=one_result(try_out))
