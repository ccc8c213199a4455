"""Past conversations with the owner, and what each answer drew on."""

from datetime import datetime

from stillhouse.chat.instructing import instruction_in
from stillhouse.checking import Sourcing, sourcing_of
from stillhouse.errors import NotFound
from stillhouse.memory.cases import Case
from stillhouse.memory.episode import SourceType
from stillhouse.memory.memory import Memory
from stillhouse.persona.actions import Action, Actions, Outcome
from stillhouse.store.records import Record
from stillhouse.text.clean import one_line
from stillhouse.text.sentences import excerpt
from stillhouse.text.speech import read_message

RECALLED_CHARACTERS = 300
ERASED = "This was erased."
DAMAGED = "The log's record of this is damaged. Run `stillhouse verify`."


class Recollection(Record):
    id: str
    """A pattern or an episode."""
    text: str
    source_type: SourceType


class Turn(Record):
    id: str
    conversation: str
    at: datetime
    question: str
    answer: str
    skills: list[str]
    recalled: list[Recollection]
    cases: list[Case]
    instruction: str | None
    sourcing: Sourcing
    rating: Outcome | None


def transcript(memory: Memory, conversation: str, limit: int, offset: int) -> list[Turn]:
    """Newest first."""
    actions = Actions(memory.database).in_conversation(conversation)
    if not actions:
        raise NotFound(f"There is no conversation {conversation}. Begin a new one.")
    return [_turn(memory, action) for action in actions[::-1][offset : offset + limit]]


def openings(memory: Memory, limit: int) -> list[Turn]:
    """The first turn of each of the conversations that went on last, without what it recalled."""
    return [
        _turn(memory, action.model_copy(update={"evidence": (), "findings": None}))
        for action in Actions(memory.database).openings(limit)
    ]


def recollection(memory: Memory, item: str) -> Recollection:
    if item.startswith("pat-"):
        [pattern] = memory.patterns.texts([memory.patterns.number_of(item)])
        return Recollection(id=item, text=pattern.text, source_type=pattern.source_type)
    logged = memory.episodes.load(item)
    if logged is None:
        return Recollection(id=item, text=_why_missing(memory, item), source_type="unknown")
    text = one_line(" ".join(passage.text[:RECALLED_CHARACTERS] for passage in logged.episode.passages))
    return Recollection(id=item, text=excerpt(text, RECALLED_CHARACTERS), source_type=logged.episode.source_type)


def _why_missing(memory: Memory, episode: str) -> str:
    return ERASED if memory.episodes.is_erased(episode) else DAMAGED


def _turn(memory: Memory, action: Action) -> Turn:
    logged = memory.episodes.load(action.episode)
    said = [passage.text for passage in logged.episode.passages] if logged else []
    question, answer = said or ("", _why_missing(memory, action.episode))
    return Turn(
        id=action.id,
        conversation=action.conversation,
        at=action.at,
        question=question,
        answer=answer,
        skills=list(action.skills),
        recalled=[recollection(memory, item) for item in action.recalled],
        cases=memory.cases.among(action.ids("case")),
        instruction=instruction_in(read_message(question).typed),
        sourcing=sourcing_of(memory, action, answer, raw=True) if logged else Sourcing(marked=answer),
        rating=next(iter(Actions(memory.database).outcomes_of(action.id, "owner")), None),
    )
