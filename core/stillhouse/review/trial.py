"""A trial: the same situations answered without a change and with it, and marked. It changes no persona."""

from collections import Counter

from stillhouse.chat import Composed, Scene, compose
from stillhouse.errors import CallFailed
from stillhouse.llm.chat import Chat, Task
from stillhouse.memory.cases import Case
from stillhouse.memory.memory import Memory
from stillhouse.persona.checks import Check
from stillhouse.persona.proposals import Proposals
from stillhouse.persona.skills import skill_path
from stillhouse.persona.tallies import Tally, Tried, Verdict
from stillhouse.progress import counted
from stillhouse.review.marking import verdict_on
from stillhouse.runs.pipeline import Pipeline, RunContext, one_result
from stillhouse.store.records import Record, digest


class Situation(Record):
    before: Scene
    after: Scene
    episode: str = ""
    authors: tuple[str, ...] = ()
    case: Case | None = None
    written: str = ""
    """The real draft, if the character was then as it is without the change. It need not be written again."""
    check: Check | None = None
    """Of a rule that code has found. The answers are marked by this alone."""
    rivals: list[str] = []
    """The short answers that the owner wants for other messages. As hashes, since those cases may be erased."""


class TrialSnapshot(Record):
    task: Task
    proposal: str
    """Empty for answers that are only to be read."""
    situations: list[Situation]
    untouched: int = 0
    recent: int = 0
    chosen_for: list[str] = []


class Side(Record):
    answer: str
    """Empty if the model gave none."""
    skills: list[str]
    breaches: dict[str, list[str]]


class Comparison(Record):
    situation: str
    from_owner: bool
    before: Side
    after: Side
    same_prompt: bool
    """The change does not touch this situation, so it was answered once."""
    wanted: str
    """What the owner's case has for an answer."""
    verdict: Verdict
    after_is_a: bool
    """By chance. The owner picks between A and B without knowing which has the change."""
    episode: str
    recalled: list[str]
    authors: tuple[str, ...]
    """The outsiders who touched the situation or either answer."""

    @property
    def unlabelled(self) -> dict[str, Side]:
        return {"a": self.after, "b": self.before} if self.after_is_a else {"a": self.before, "b": self.after}


class Trial(Record):
    proposal: str
    run_id: str
    comparisons: list[Comparison]
    tally: Tally

    def withheld(self) -> "Trial":
        """With an episode's id in place of each outsider's message."""
        shown = [it if it.from_owner else it.model_copy(update={"situation": it.episode}) for it in self.comparisons]
        return self.model_copy(update={"comparisons": shown})


class Finished(Record):
    trial: Trial
    tried: Tried

    def apply(self, memory: Memory) -> Counter[str]:
        if self.tried.id:
            Proposals(memory.database).note_trial(self.tried)
        return +Counter({"trials": 1, "trials.worse": int(self.trial.tally.is_worse)})


def try_out(snapshot: TrialSnapshot, context: RunContext) -> Finished:
    situations = dict(enumerate(snapshot.situations))
    # One side at a time, so that the model server can keep the character in its cache.
    turns = [(number, "before") for number, it in situations.items() if not it.written]
    turns += [(number, "after") for number, it in situations.items() if in_prompt(it.before) != in_prompt(it.after)]
    answers: dict[tuple[int, str], Composed | None] = {
        (number, "before"): Composed(text=it.written, evidence=[], prompt=())
        for number, it in situations.items()
        if it.written
    }
    for turn in counted(context.progress, "Answering before and after", range(len(turns))):
        number, side = turns[turn]
        chat = Chat(context.journal, snapshot.task.seeded(context.run.seed, number))
        try:
            answers[number, side] = compose(getattr(situations[number], side), chat)
        except CallFailed:  # A change may be what keeps the model from answering.
            answers[number, side] = None
    comparisons = [
        _compared(it, [answers[key] for key in answers if key[0] == number], digest([context.run.seed, number]))
        for number, it in situations.items()
    ]
    tried = Tried(
        id=snapshot.proposal,
        run_id=context.run.id,
        verdicts=[comparison.verdict for comparison in comparisons if not comparison.same_prompt],
        breaks_a_case=any(
            it.verdict == "broke" and situation.case and situation.case.is_correction and situation.case.wanted
            for it, situation in zip(comparisons, snapshot.situations, strict=True)
        ),
        untouched=snapshot.untouched,
        recent=snapshot.recent,
        chosen_for=snapshot.chosen_for,
    )
    trial = Trial(proposal=snapshot.proposal, run_id=context.run.id, comparisons=comparisons, tally=tried.tally)
    return Finished(trial=trial, tried=tried)


def in_prompt(scene: Scene) -> list[str]:
    always = [text for path, text in scene.persona.items() if not path.startswith("skills/")]
    return always + [scene.persona[skill_path(name)] for name in scene.skills]


def _compared(situation: Situation, answers: list[Composed | None], lot: str) -> Comparison:
    before = _side(answers[0])
    after = _side(answers[-1])
    recalled = [item for composed in answers if composed for item in composed.evidence if item.kind != "skill"]
    return Comparison(
        situation=situation.before.situation,
        from_owner=situation.before.from_owner,
        before=before,
        after=after,
        same_prompt=len(answers) == 1,
        wanted=situation.case.wanted if situation.case else "",
        verdict=verdict_on(
            before.answer,
            after.answer,
            situation.case,
            (situation.before, situation.after),
            situation.rivals,
            situation.check,
        ),
        after_is_a=lot < "8",
        episode=situation.episode,
        recalled=list(dict.fromkeys(item.id for item in recalled)),
        authors=tuple(sorted({*situation.authors, *(author for item in recalled for author in item.authors)})),
    )


def _side(composed: Composed | None) -> Side:
    if composed is None:
        return Side(answer="", skills=[], breaches={})
    return Side(answer=composed.text, skills=composed.skills, breaches=composed.broken_rules)


TRIAL = Pipeline("trial", version=7, snapshot_type=TrialSnapshot, work=one_result(try_out))
