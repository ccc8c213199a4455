"""One turn of a conversation with the owner: fold older turns into the summary, answer, and record it."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from secrets import token_hex

from stillhouse.chat.acted import record_action
from stillhouse.chat.composing import Composed, action_for, compose, rule_checks
from stillhouse.chat.enclosures import NO_WORDS
from stillhouse.chat.reading import READ, ReadStep, Steps, read_in_steps
from stillhouse.chat.scenes import Exchange, Scene
from stillhouse.chat.sections import exchange_text, tokens_in
from stillhouse.chat.showing import Censor
from stillhouse.chat.vetting import current_vetting
from stillhouse.chat.working_out import Worked, from_a_table, from_quotations, needs_figures
from stillhouse.checking import Screened
from stillhouse.errors import CallFailed
from stillhouse.llm.budget import Section
from stillhouse.llm.chat import Chat, Task
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.llm.protocol import Message, Model, Usage
from stillhouse.llm.schema import uncut
from stillhouse.memory.episode import Episode, Passage
from stillhouse.memory.memory import Memory
from stillhouse.memory.stated import AFTER_A_DRAFT
from stillhouse.persona.actions import Action, Read
from stillhouse.progress import Progress
from stillhouse.recall import Evidence, Table
from stillhouse.runs.pipeline import Pipeline, RunContext, one_result
from stillhouse.runs.runs import Run
from stillhouse.store.records import Record, make_id
from stillhouse.text.speech import read_message

MOST_TURNS = 8
TURNS_SHARE = 0.3
SUMMARY_CHARACTERS = 1200


class AskSnapshot(Record):
    task: Task
    scene: Scene
    conversation: str | None
    summarised: int
    turn_numbers: list[int]
    """Where each of the scene's turns stands in the conversation, from 1. Empty if a client holds the turns."""
    authors: tuple[str, ...]
    """The outsiders who touched the earlier turns, or what a client sent."""
    table: Table | None = None
    to_read: list[Evidence] = []
    """These two stand apart from the scene, so that the runs which have the same one store it once."""
    is_a_summary: bool = False
    given: Worked | None = None
    """The answer, if code has it already."""
    is_repeated: bool = False
    """The message is stored already, and only its answer is new."""

    def censor(self, secrets: Sequence[str]) -> Censor:
        evidence = [*self.scene.found.evidence, *self.to_read, *(self.given.evidence if self.given else ())]
        evidence += [self.table.sample] if self.table else []
        return Censor(secrets, has_outsiders=bool(self.authors) or any(item.authors for item in evidence))


class Answered(Record):
    action: Action
    composed: Composed
    episodes: tuple[Episode, ...]
    checks: dict[str, tuple[bool, bool]]
    counts: dict[str, int]
    usage: Usage

    def apply(self, memory: Memory) -> Counter[str]:
        record_action(memory, self.action, self.episodes, self.checks)
        return Counter(self.counts)


class _Summary(Record):
    summary: str


def answer(snapshot: AskSnapshot, context: RunContext) -> Answered:
    def vetted(composed: Composed) -> Screened:
        """Through the journal, since a replay has neither the secrets nor the checker."""
        return context.journal.read("vetted", Screened, lambda: _vetted(composed))

    return _answer(snapshot, context.run, context.journal, vetted, context.journal.steps, context.progress)


def answer_privately(snapshot: AskSnapshot, model: Model, now: datetime, progress: Progress) -> Answered:
    """With no run, no journal and no workers, and the result is not to be applied."""
    run = Run(id="", kind=ASK.kind, version=ASK.version, seed=token_hex(), clock=now, status="finished")
    return _answer(
        snapshot, run, model, _vetted, lambda kind, steps: (kind.perform(it, model) for it in steps), progress
    )


def _vetted(composed: Composed) -> Screened:
    return current_vetting().of(composed.text, is_by_code=composed.is_by_code)


def _composed(snapshot: AskSnapshot, scene: Scene, chat: Chat, steps: Steps, progress: Progress) -> Composed:
    """By code where code can, and otherwise by the model."""
    question = scene.situation
    worked, read, prompt = snapshot.given, None, tuple[Message, ...]()
    if snapshot.table and scene.today:
        planner = Chat(chat.model, chat.task.at_temperature_0(), chat.counts)
        worked = from_a_table(snapshot.table, planner, scene.today)
        read, prompt, chat.usage = Read(notes=1, of=1), planner.last_prompt, planner.usage
    elif snapshot.to_read and scene.found.read:
        wants = {"is_for_a_summary": snapshot.is_a_summary, "needs_figures": needs_figures(question)}
        blank = ReadStep(task=chat.task, question=question, pieces=[], **wants)
        quotations, unread, prompt = read_in_steps(blank, snapshot.to_read, steps, progress)
        read = Read(notes=scene.found.read.notes - unread, of=scene.found.read.of)
        scene = scene.with_evidence([*(it.evidence for it in quotations), *scene.found.evidence], read=read)
        worked = None if quotations and snapshot.is_a_summary else from_quotations(question, quotations)
    if worked:
        return Composed(text=worked.text, evidence=worked.evidence, read=read, is_by_code=True, prompt=prompt)
    return compose(scene, chat)


def _answer(
    snapshot: AskSnapshot,
    run: Run,
    model: Model,
    vetted: Callable[[Composed], Screened],
    steps: Steps,
    progress: Progress,
) -> Answered:
    chat = Chat(model, snapshot.task.seeded(run.seed, ASK.kind))
    scene = _folded(snapshot.scene, chat) if snapshot.turn_numbers else snapshot.scene
    folded = len(snapshot.scene.turns) - len(scene.turns)
    composed = _composed(snapshot, scene, chat, steps, progress)
    screened = vetted(composed)
    findings = screened.findings
    composed = composed.model_copy(update={"text": screened.text} | ({"breaches": {}} if findings.is_declined else {}))
    action_id = make_id("ans", run.seed)
    authors = composed.authors_with(snapshot.authors)
    speech = read_message(scene.situation)
    # A supposition might read as a statement, once the paste beside it is gone.
    typed = speech.said("statement", "question", "request") if speech.quotes else scene.situation
    question = Passage(role="message", voice="external" if speech.quotes else "owner", text=scene.situation)
    asked = Episode(
        kind="chat",
        source_type="owner",
        occurred_at=run.clock,
        witnessed=True,
        passages=(Passage(role="message", voice="owner", text=typed),),
        details={"answer": action_id},
    )
    is_after_a_draft = any(read_message(turn.question).makes_up for turn in snapshot.scene.turns)
    # Kept apart from the owner's words and not distilled: an answer mostly restates what was recalled, and would
    # return as new support for it, with the owner's trust.
    answered = asked.model_copy(
        update={
            "kind": "answer",
            "use": "event",
            "source_type": "mixed" if authors else "own",
            "authors": authors,
            "details": asked.details | ({AFTER_A_DRAFT: "yes"} if is_after_a_draft else {}),
            "passages": (question, Passage(role="answer", voice="own", text=composed.text)),
        }
    )
    action = action_for(scene, composed, action_id, run.id, run.clock, answered.id, authors).model_copy(
        update={
            "conversation": snapshot.conversation or make_id("talk", run.seed),
            "exchange": Exchange(question=scene.situation, answer=composed.text).key,
            "findings": findings,
            "summary": scene.summary,
            "summarised": snapshot.turn_numbers[folded - 1] if folded else snapshot.summarised,
        }
    )
    checks = rule_checks(scene, composed)
    chat.counts.update({"answers": 1, "skills.chosen": len(action.skills), "turns_summarised": folded})
    chat.counts.update({"answers.declined": int(findings.is_declined), "sentences.withheld": findings.withheld})
    chat.counts["rules.breached"] = sum(not kept for _, kept in checks.values())
    episodes = (asked, answered) if typed not in ("", NO_WORDS) and not snapshot.is_repeated else (answered,)
    return Answered(
        action=action, composed=composed, episodes=episodes, checks=checks, counts=+chat.counts, usage=chat.usage
    )


def _folded(scene: Scene, chat: Chat) -> Scene:
    """Half of the turns go at a time, so that few answers have to wait for a summary."""
    turns = scene.turns
    prompts = chat.task.prompts
    fence = Fence(chat.task.seed)
    if len(turns) < 2 or (len(turns) <= MOST_TURNS and tokens_in(turns) <= chat.task.prompt_tokens * TURNS_SHARE):
        return scene
    older = turns[: len(turns) // 2]
    earlier = [Section("user", fill(prompts["answer-summary"], summary=fence.around(scene.summary)))]
    sections = [
        Section("system", fill(prompts["summarise"], tag=fence.tag)),
        *(earlier if scene.summary else []),
        *(Section("user", exchange_text(turn, scene, prompts, fence), number) for number, turn in enumerate(older)),
    ]
    try:
        reply = chat.ask(sections, _Summary, {"summary": {"maxLength": SUMMARY_CHARACTERS}})
        summary = uncut(reply.summary, SUMMARY_CHARACTERS).strip()
    except CallFailed:
        summary = ""
    if not summary:  # The turns stay, the budget drops what does not fit, and the next turn tries again.
        chat.counts["summaries_failed"] += 1
        return scene
    return scene.model_copy(update={"summary": summary, "turns": turns[len(older) :]})


ASK = Pipeline(
    "ask", version=7, snapshot_type=AskSnapshot, work=one_result(answer), steps=(READ,), forgets_failures=True
)
