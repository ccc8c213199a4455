"""`ask`, `feedback` and trials."""

from collections.abc import Sequence
from functools import partial

from stillhouse.acting import conversation, trial
from stillhouse.acting.actions import Action, Actions, Outcome
from stillhouse.acting.composing import Exchange
from stillhouse.acting.trial import Trial
from stillhouse.errors import BadInput, Conflict, NotFound
from stillhouse.llm.embedding import Embedder
from stillhouse.llm.protocol import Message
from stillhouse.memory.episode import Passage
from stillhouse.operations.scenes import prepare
from stillhouse.persona.proposals import Content
from stillhouse.runs.admission import Priority
from stillhouse.runs.progress import Progress
from stillhouse.store.lineage import is_tainted
from stillhouse.store.records import Record
from stillhouse.text.sentences import excerpt
from stillhouse.workspace import Workspace

CUE_CHARACTERS = 300
FOLLOW_UP_CHARACTERS = 80
TRIAL_SITUATIONS = 3
TRIAL_CANDIDATES = 60
SITUATION_CHARACTERS = 1500


class Answer(Record):
    id: str
    answer: str
    conversation: str
    """Pass it to the next question to go on."""
    run_id: str
    skills: list[str]
    recalled: list[str]
    """The ids of the patterns and episodes in the prompt."""
    breaches: dict[str, list[str]]
    """The rules that it still breaks after one rewrite."""
    prompt: list[Message] | None
    """Only on request, since it holds outsiders' text."""


def ask(workspace: Workspace, text: str, talk: str | None, show_prompt: bool) -> Answer:
    if not text:
        raise BadInput("The message is empty. Give the text to answer.")
    with workspace.writing("ask"), workspace.shared.admission.turn(Priority.CHAT):
        actions = Actions(workspace.database)
        earlier = actions.in_conversation(talk) if talk else []
        if talk and not earlier:
            raise NotFound(f"There is no conversation {talk}. Leave it out to begin a new one.")
        persona, task, stage = prepare(workspace, workspace.gate.settle(workspace.clock()), workspace.settings.chat)
        # A revoked author's words may be in a turn, in every later one, and in their summary.
        kept = {
            number: action for number, action in enumerate(earlier, 1) if not is_tainted(workspace.database, action.id)
        }
        last = kept[max(kept)] if kept else None
        summarised = last.summarised if last else 0
        turns = {n: turn for n, action in kept.items() if n > summarised and (turn := _exchange(workspace, action))}
        is_follow_up = turns and len(text) <= FOLLOW_UP_CHARACTERS
        scene = stage.scene(persona, text, cue=turns[max(turns)].question[:CUE_CHARACTERS] if is_follow_up else "")
        context = {
            "episodes": stage.recent_episodes([action.id for action in earlier]),
            "summary": last.summary if last else "",
            "turns": list(turns.values()),
        }
        snapshot = conversation.Snapshot(
            task=task,
            scene=scene.model_copy(update=context),
            conversation=talk,
            summarised=summarised,
            turn_numbers=list(turns),
            authors=last.authors if last else (),
        )
        work = partial(conversation.answer, snapshot)
        answered = workspace.driver(in_background=False).once(conversation.ASK, conversation.VERSION, snapshot, work)
    action, composed = answered.action, answered.composed
    for skill in (name for name in scene.skills if name not in composed.skills):
        workspace.notify(f"The skill {skill} did not fit the prompt. Shorten it, or raise model.context_tokens.")
    return Answer(
        id=action.id,
        answer=composed.text,
        conversation=action.conversation,
        run_id=action.run_id,
        skills=composed.skills,
        recalled=list(action.recalled),
        breaches=composed.broken_rules,
        prompt=list(composed.prompt) if show_prompt else None,
    )


def feedback(workspace: Workspace, answer_id: str, good: bool, comment: str) -> Outcome:
    outcome = Outcome(action=answer_id, judge="owner", good=good, comment=comment, at=workspace.clock())
    with workspace.writing("feedback"):
        conversation.give_feedback(workspace.memory, outcome)
    return outcome


def try_proposal(workspace: Workspace, proposal_id: str, progress: Progress) -> Trial:
    with workspace.writing("trial"), workspace.shared.admission.turn(Priority.CHAT):
        files = workspace.gate.settle(workspace.clock())
        if (stored := workspace.gate.proposals.get(proposal_id)).status != "pending":
            raise Conflict(f"{proposal_id} is {stored.status.replace('_', ' ')}, and only a pending one can be tried.")
        before, task, stage = prepare(workspace, files, workspace.settings.chat)
        after = before.changed(stored.content.changes)
        scenes = []
        for passage in _situations(workspace, stored.content, stage.embedder):
            scene = partial(stage.scene, situation=passage.text, from_owner=passage.voice == "owner")
            scenes.append((scene(before), scene(after)))
        snapshot = trial.Snapshot(task=task, proposal=proposal_id, scenes=scenes)
        return workspace.driver(in_background=False).once(
            trial.TRIAL, trial.VERSION, snapshot, partial(trial.try_out, snapshot, progress)
        )


def _exchange(workspace: Workspace, action: Action) -> Exchange | None:
    if (logged := workspace.memory.episodes.load(action.episode)) is None:
        return None
    question, answer = logged.episode.passages
    return Exchange(question=question.text, answer=answer.text)


def _situations(workspace: Workspace, content: Content, embedder: Embedder) -> Sequence[Passage]:
    """What was lately said to the agent. Of that, what is nearest to the change, so that the change can show."""
    openings = {}
    for logged in workspace.memory.episodes.latest(TRIAL_CANDIDATES):
        heard = [passage for passage in logged.episode.passages if passage.voice != "own" and passage.text.strip()]
        # Of a post and a comment on it, the comment was answered. A rating is no situation.
        for passage in heard[:1] if logged.episode.kind == "feedback" else heard[-1:]:
            text = excerpt(passage.text, SITUATION_CHARACTERS)
            openings[text] = passage.model_copy(update={"text": text})
    if not openings:
        raise BadInput("A trial needs something that was said to the agent. Use `stillhouse ask` first.")
    [changed] = embedder.documents([content.changes[0].after or content.changes[0].before or ""])
    nearness = {
        text: 0.0 if vector is None or changed is None else float(vector @ changed)
        for text, vector in zip(openings, embedder.queries(list(openings)), strict=True)
    }
    return [openings[text] for text in sorted(openings, key=lambda text: -nearness[text])[:TRIAL_SITUATIONS]]
