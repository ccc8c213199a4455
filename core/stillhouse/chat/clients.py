"""Answers a chat client, which sends its whole history each time and gives no id. Its history decides the prompt."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Literal

from stillhouse.chat.asking import Earlier, Question, Response, answering, exchange_of, respond
from stillhouse.chat.conversation import TURNS_SHARE
from stillhouse.chat.enclosures import is_a_chore, is_for_a_chore, unwrapped
from stillhouse.chat.scenes import DOCUMENT, Exchange
from stillhouse.chat.sections import tokens_in
from stillhouse.chat.showing import OnWords
from stillhouse.errors import BadInput
from stillhouse.persona.actions import Action, Actions
from stillhouse.recall import Evidence
from stillhouse.store.lineage import is_tainted
from stillhouse.store.records import Record
from stillhouse.text.inputs import clean_input
from stillhouse.workspace import Workspace

CLIENT = "chat client"
"""The author of all that a client sends besides the owner's words."""
SAME_OPENING = timedelta(hours=1)
OPENINGS_COMPARED = 20
TURNS_DROPPED_AT_ONCE = 4

_LABELS = {"system": "the chat program's own prompt", "tool": "a tool's result"}


class Sent(Record):
    role: Literal["user", "assistant", "system", "tool"]
    text: str


@dataclass
class History:
    messages: Sequence[Sent]
    turns: list[Exchange] = field(init=False)
    last: str = field(init=False)
    """The message to answer, as it was sent."""

    def __post_init__(self) -> None:
        said = [message for message in self.messages if message.role in ("user", "assistant")]
        if said and said[-1].role == "assistant" and said[-1].text.strip():
            raise BadInput('It cannot continue an answer in place. Send "Go on" as a message instead.')
        while said and said[-1].role != "user":
            said.pop()
        if not said:
            raise BadInput("There is no message with the role `user`. Send one.")
        self.last = said[-1].text
        self.turns = [
            Exchange(question=unwrapped(asked.text).text, answer=following.text if following.role != "user" else "")
            for asked, following in pairwise(said)
            if asked.role == "user"
        ]

    @cached_property
    def is_a_chore(self) -> bool:
        return is_a_chore(self.last) or any(is_for_a_chore(it.text) for it in self.messages if it.role == "system")

    def enclosed(self) -> list[Evidence]:
        """The latest first."""
        found: dict[str, str] = {}
        for message in reversed(self.messages):
            if message.role == "user" and not self.is_a_chore:
                found |= dict.fromkeys(unwrapped(message.text).enclosed, DOCUMENT)
            elif message.role in _LABELS and message.text.strip():
                found[message.text] = _LABELS[message.role]
        return [
            Evidence(kind="enclosed", id=f"enclosed-{number}", label=label, text=text, authors=(CLIENT,))
            for number, (text, label) in enumerate(found.items())
        ]


def last_answer(workspace: Workspace, history: History) -> str | None:
    """The id of the answer that the history ends with, if that is stored."""
    action = _recognised(workspace, history.turns)[-1] if history.turns else None
    return action.id if action else None


def answer_client(workspace: Workspace, history: History, *, is_private: bool, on_words: OnWords | None) -> Response:
    with answering(workspace) as give_way:
        enclosed = history.enclosed()
        if history.is_a_chore:
            chore = Question(clean_input(history.last, "message"), enclosed, is_stored=False, recalls=False)
            return respond(workspace, chore, Earlier(), on_words, give_way)
        message = unwrapped(history.last)
        actions = _recognised(workspace, history.turns)
        parent = next(filter(None, reversed(actions)), None)
        given_up = _given_up(workspace, parent, message.text) if parent or not history.turns else []
        # The client would bring back what was erased, or what a revoked author said.
        kept = [
            (turn.model_copy(update={"is_touched": not action or bool(action.authors)}), action)
            for turn, action in zip(history.turns, actions, strict=True)
            if not (action and is_tainted(workspace.database, action.id))
        ]
        asked = [turn.question for turn, _ in kept]
        kept = kept[_first_that_fits(workspace, [turn for turn, _ in kept]) :]
        authors = {CLIENT} if enclosed or any(turn.answer and not action for turn, action in kept) else set()
        earlier = Earlier(
            # An opening that comes again may be a retry, but may as well be another client's.
            conversation=parent.conversation if parent else None,
            opening=history.turns[0].question if history.turns else "",
            turns=[turn for turn, _ in kept],
            authors=tuple(sorted(authors.union(*(action.authors for _, action in kept if action)))),
            answers=[*(action.id for _, action in kept if action), *(action.id for action in given_up)],
            asked=asked,
        )
        is_repeated = any(_asked(workspace, action) == message.text for action in given_up)
        question = Question(message.text, enclosed, is_repeated=is_repeated, is_stored=not is_private, with_marks=True)
        return respond(workspace, question, earlier, on_words, give_way)


def _recognised(workspace: Workspace, turns: Sequence[Exchange]) -> list[Action | None]:
    """One for each turn. "Thanks" may have had the same answer many times, so the best match as a whole is taken."""
    stored = Actions(workspace.database)
    found = stored.with_exchanges(turn.key for turn in turns)
    shared = Counter(conversation for conversation, _ in {(it.conversation, it.exchange) for it in found})
    # Of conversations that began alike, one that has gone on since is another client's.
    most = max(shared.values(), default=0)
    alike = [*dict.fromkeys(it.conversation for it in reversed(found) if shared[it.conversation] == most)]
    best = next((name for name in alike if stored.in_conversation(name)[-1] in found), alike[0] if alike else None)
    waiting = [action for action in found if action.conversation == best]
    elsewhere = {action.exchange: action for action in found}
    actions: list[Action | None] = []
    for key in (turn.key for turn in turns):
        place = next((place for place, action in enumerate(waiting) if action.exchange == key), None)
        actions.append(elsewhere.get(key) if place is None else waiting[place])
        waiting = waiting if place is None else waiting[place + 1 :]
    return actions


def _given_up(workspace: Workspace, parent: Action | None, text: str) -> list[Action]:
    """The stored turns that this one takes the place of, as after an edit, a regeneration or a retry."""
    actions = Actions(workspace.database)
    if parent:
        stored = actions.in_conversation(parent.conversation)
        return stored[stored.index(parent) + 1 :]
    since = workspace.clock() - SAME_OPENING
    openings = (it for it in actions.openings(OPENINGS_COMPARED) if it.at >= since and _asked(workspace, it) == text)
    return [action for opening in openings for action in actions.in_conversation(opening.conversation)]


def _asked(workspace: Workspace, action: Action) -> str | None:
    exchange = exchange_of(workspace.memory, action)
    return exchange.question if exchange else None


def _first_that_fits(workspace: Workspace, turns: list[Exchange]) -> int:
    """Several go at a time, so that the prompt begins the same way for a while. Excerpts recall the rest."""
    room = workspace.settings.model.context_tokens * TURNS_SHARE
    sizes = accumulate(tokens_in([turn]) for turn in reversed(turns))
    start = len(turns) - sum(size <= room for size in sizes)
    return min(start + -start % TURNS_DROPPED_AT_ONCE, max(len(turns) - 1, 0))
