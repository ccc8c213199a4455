"""`ask` and `feedback`."""

from functools import partial

from stillhouse.acting import conversation
from stillhouse.acting.actions import Action, Actions, Outcome
from stillhouse.acting.composing import Exchange
from stillhouse.errors import BadInput, NotFound
from stillhouse.llm.protocol import Message
from stillhouse.operations.citing import Citation, citations
from stillhouse.operations.scenes import prepare
from stillhouse.runs.admission import Priority
from stillhouse.store.lineage import is_tainted
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace

CUE_CHARACTERS = 300
FOLLOW_UP_CHARACTERS = 80


class Answer(Record):
    id: str
    answer: str
    conversation: str
    """Pass it to the next question to go on."""
    run_id: str
    skills: list[str]
    recalled: list[str]
    """The ids of the patterns and episodes in the prompt."""
    sources: list[Citation]
    """The episodes behind those."""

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
        sources=citations(workspace.memory, composed.recalled, composed.text),
        breaches=composed.broken_rules,
        prompt=list(composed.prompt) if show_prompt else None,
    )


def feedback(workspace: Workspace, answer_id: str, good: bool, comment: str) -> Outcome:
    outcome = Outcome(action=answer_id, judge="owner", good=good, comment=comment, at=workspace.clock())
    with workspace.writing("feedback"):
        conversation.give_feedback(workspace.memory, outcome)
        workspace.standing.note("well_received" if good else "badly_received", answer_id, outcome.at)
    return outcome


def _exchange(workspace: Workspace, action: Action) -> Exchange | None:
    if (logged := workspace.memory.episodes.load(action.episode)) is None:
        return None
    question, answer = logged.episode.passages
    return Exchange(question=question.text, answer=answer.text)
