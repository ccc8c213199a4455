"""One turn of a conversation with the owner: fold older turns into the summary, answer, and record it."""

from collections import Counter

from stillhouse.acting.actions import Action, Actions, Judge, Outcome
from stillhouse.acting.composing import Composed, Scene, action_for, compose, exchange_text, rule_checks, tokens_in
from stillhouse.errors import CallFailed, DamagedState, NotFound
from stillhouse.llm.budget import Section
from stillhouse.llm.chat import Chat, Task
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.llm.schema import uncut
from stillhouse.memory.episode import Episode, Passage
from stillhouse.memory.memory import Memory
from stillhouse.runs.journal import Journal
from stillhouse.runs.runs import Run
from stillhouse.store.records import Record, make_id

ASK = "ask"
VERSION = 1
MOST_TURNS = 8
TURNS_SHARE = 0.3
SUMMARY_CHARACTERS = 1200


class Snapshot(Record):
    task: Task
    scene: Scene
    conversation: str | None
    summarised: int
    turn_numbers: list[int]
    """Where each of the scene's turns stands in the conversation, from 1."""
    authors: tuple[str, ...]
    """The outsiders who touched the earlier turns."""


class Answered(Record):
    action: Action
    composed: Composed
    episodes: tuple[Episode, Episode]
    checks: dict[str, tuple[bool, bool]]
    counts: dict[str, int]

    def apply(self, memory: Memory) -> Counter[str]:
        memory.record(self.episodes, self.action.at)
        Actions(memory.database).add(self.action, self.checks)
        memory.patterns.use([name for name in self.action.recalled if name.startswith("pat-")], self.action.at)
        return Counter(self.counts)


class _Summary(Record):
    summary: str


def answer(snapshot: Snapshot, run: Run, journal: Journal) -> Answered:
    chat = Chat(journal, snapshot.task.seeded(run.seed, ASK))
    scene = _folded(snapshot.scene, chat)
    folded = len(snapshot.scene.turns) - len(scene.turns)
    composed = compose(scene, chat)
    action_id = make_id("ans", run.seed)
    authors = composed.authors_with(snapshot.authors)
    question = Passage(role="message", voice="owner", text=scene.situation)
    asked = Episode(
        kind="chat",
        source_type="owner",
        occurred_at=run.clock,
        witnessed=True,
        passages=(question,),
        details={"answer": action_id},
    )
    # Kept apart from the owner's words and not distilled: an answer mostly restates what was recalled, and would
    # return as new support for it, with the owner's trust.
    answered = asked.model_copy(
        update={
            "kind": "answer",
            "use": "event",
            "source_type": "mixed" if authors else "own",
            "authors": authors,
            "passages": (question, Passage(role="answer", voice="own", text=composed.text)),
        }
    )
    action = action_for(scene, composed, action_id, run.id, run.clock, answered.id, authors).model_copy(
        update={
            "conversation": snapshot.conversation or make_id("talk", run.seed),
            "summary": scene.summary,
            "summarised": snapshot.turn_numbers[folded - 1] if folded else snapshot.summarised,
        }
    )
    checks = rule_checks(scene, composed)
    chat.counts.update({"answers": 1, "skills.chosen": len(action.skills), "turns_summarised": folded})
    chat.counts["rules.breached"] = sum(not kept for _, kept in checks.values())
    return Answered(action=action, composed=composed, episodes=(asked, answered), checks=checks, counts=+chat.counts)


def give_feedback(memory: Memory, outcome: Outcome) -> None:
    """It counts for the skills that were used, and the whole exchange becomes an episode to learn from."""
    actions = Actions(memory.database)
    with memory.database.transaction():
        answered = _unlearn_ratings(memory, outcome.action, outcome.judge)
        actions.follow_up(memory, outcome.action, _rated(answered, outcome), outcome.at)
        actions.rate(outcome)


def withdraw_feedback(memory: Memory, action_id: str) -> None:
    """What a distill has already drawn from it stays."""
    if (actions := Actions(memory.database)).outcomes_of(action_id, "owner"):
        _unlearn_ratings(memory, action_id, "owner")
    actions.unrate(action_id)


def _unlearn_ratings(memory: Memory, action_id: str, judge: Judge) -> Episode:
    """A rating that was corrected or taken back is not to be distilled. Return the episode that was rated."""
    actions = Actions(memory.database)
    if (logged := memory.episodes.load(episode := actions.get(action_id).episode)) is None:
        if memory.episodes.is_erased(episode):
            raise NotFound(f"{action_id} was erased, so it cannot be rated.")
        raise DamagedState(f"The log's record of {action_id} is missing or altered. Run `stillhouse verify`.")
    for superseded in (_rated(logged.episode, earlier) for earlier in actions.outcomes_of(action_id, judge)):
        if memory.episodes.has(superseded.id):
            memory.episodes.set_read(superseded.id, [(0, superseded.characters)])
    return logged.episode


def _rated(answer: Episode, outcome: Outcome) -> Episode:
    verdict = Passage(role="rating", voice="owner", text="good" if outcome.good else "bad")
    comment = [Passage(role="comment", voice="owner", text=outcome.comment)] if outcome.comment else []
    passages = (*answer.passages, verdict, *comment)
    return answer.model_copy(
        update={"kind": "feedback", "use": "experience", "occurred_at": outcome.at, "passages": passages}
    )


def _folded(scene: Scene, chat: Chat) -> Scene:
    """Half of the turns go at a time, so that few answers have to wait for a summary."""
    turns, prompts, fence = scene.turns, chat.task.prompts, Fence(chat.task.seed)
    if len(turns) < 2 or (len(turns) <= MOST_TURNS and tokens_in(turns) <= chat.task.prompt_tokens * TURNS_SHARE):
        return scene
    older = turns[: len(turns) // 2]
    earlier = [Section("user", fill(prompts["answer-summary"], summary=fence.around(scene.summary)))]
    sections = [
        Section("system", fill(prompts["summarise"], tag=fence.tag)),
        *(earlier if scene.summary else []),
        *(Section("user", exchange_text(turn, prompts, fence), number) for number, turn in enumerate(older)),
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
