"""`ask` and `feedback`."""

from stillhouse.chat import conversation
from stillhouse.chat.actions import Action, Actions
from stillhouse.chat.citing import Citation, sourcing_of
from stillhouse.chat.composing import Exchange
from stillhouse.chat.conversation import ASK
from stillhouse.chat.instructing import instruction_in
from stillhouse.chat.recall import prepare
from stillhouse.errors import BadInput, NotFound
from stillhouse.llm.protocol import Message
from stillhouse.memory.memory import Memory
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
    """The excerpts that hold what it says. With none, it is not from the owner's notes."""
    unsupported: list[str] = []
    """Its figures and quotations that are in nothing that it recalled."""
    cases: list[str] = []
    """The ids of the cases in the prompt, the nearest first."""
    instruction: str | None = None
    """What the message seems to lay down for all later answers. `instruct` would make it a rule."""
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
        persona, task, recall = prepare(workspace, workspace.settings.chat)
        # A revoked author's words may be in a turn, in every later one, and in their summary.
        kept = {
            number: action for number, action in enumerate(earlier, 1) if not is_tainted(workspace.database, action.id)
        }
        last = kept[max(kept)] if kept else None
        summarised = last.summarised if last else 0
        exchanges = {n: _exchange(workspace.memory, action) for n, action in kept.items() if n > summarised}
        turns = {n: exchange for n, exchange in exchanges.items() if exchange}
        is_follow_up = turns and len(text) <= FOLLOW_UP_CHARACTERS
        cue = turns[max(turns)].question[:CUE_CHARACTERS] if is_follow_up else ""
        scene = recall.owners_scene(persona, text, cue, [action.id for action in earlier[summarised:]])
        context = {
            "summary": last.summary if last else "",
            "turns": list(turns.values()),
        }
        snapshot = conversation.AskSnapshot(
            task=task,
            scene=scene.model_copy(update=context),
            conversation=talk,
            summarised=summarised,
            turn_numbers=list(turns),
            authors=last.authors if last else (),
        )
        answered = workspace.run_once(ASK, snapshot)
    action = answered.action
    composed = answered.composed
    for skill in (name for name in scene.skills if name not in composed.skills):
        workspace.notify(f"The skill {skill} did not fit the prompt. Shorten it, or raise model.context_tokens.")
    sourcing = sourcing_of(workspace.memory, action, text, composed.text, (turn.question for turn in turns.values()))
    return Answer(
        id=action.id,
        answer=composed.text,
        conversation=action.conversation,
        run_id=action.run_id,
        skills=composed.skills,
        recalled=list(action.recalled),
        sources=sourcing.sources,
        unsupported=sourcing.unsupported,
        cases=list(action.cases),
        instruction=instruction_in(text),
        breaches=composed.broken_rules,
        prompt=list(composed.prompt) if show_prompt else None,
    )


def _exchange(memory: Memory, action: Action) -> Exchange | None:
    logged = memory.episodes.load(action.episode)
    if logged is None:
        return None
    question, answer = logged.episode.passages
    return Exchange(question=question.text, answer=answer.text)
