"""Answers a chat client, which sends its whole history each time and gives no id. Its history decides the prompt."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import pairwise
from typing import Literal

from stillhouse.chat.actions import Action, Actions
from stillhouse.chat.asking import Earlier, Question, Response, answering, exchange_of, respond
from stillhouse.chat.conversation import TURNS_SHARE
from stillhouse.chat.enclosures import is_a_chore, unwrapped
from stillhouse.chat.scenes import Exchange, Recalled
from stillhouse.chat.sections import tokens_in
from stillhouse.chat.showing import OnWords
from stillhouse.errors import BadInput
from stillhouse.llm.budget import estimate_tokens, within
from stillhouse.store.lineage import is_tainted
from stillhouse.store.records import Record
from stillhouse.text.inputs import clean_input
from stillhouse.workspace import Workspace

CLIENT = "chat client"
"""The author of all that a client sends besides the owner's words."""
SAME_OPENING = timedelta(hours=1)
OPENINGS_COMPARED = 20
TURNS_DROPPED_AT_ONCE = 4
ENCLOSED_SHARE = 0.35
LEAST_ENCLOSED_TOKENS = 50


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

    @property
    def is_a_chore(self) -> bool:
        return is_a_chore(self.last) or any(is_a_chore(it.text) for it in self.messages if it.role == "system")

    def enclosed(self) -> Iterator[tuple[str, str]]:
        """Each with what it is, the latest first."""
        for message in reversed(self.messages):
            if message.role == "user":
                yield from (("a document", text) for text in unwrapped(message.text).enclosed)
            elif message.role != "assistant" and message.text.strip():
                yield "a tool's result" if message.role == "tool" else "the chat program's own prompt", message.text


def last_answer(workspace: Workspace, history: History) -> str | None:
    """The id of the answer that the history ends with, if that is stored."""
    known = _recognised(workspace, history.turns)
    return known[history.turns[-1]].id if history.turns and history.turns[-1] in known else None


def answer_client(workspace: Workspace, history: History, *, is_private: bool, on_words: OnWords | None) -> Response:
    with answering(workspace):
        if history.is_a_chore:
            text = "\n\n".join(message.text for message in history.messages)
            chore = Question(clean_input(text, "message"), is_stored=False, recalls=False)
            return respond(workspace, chore, Earlier(), on_words)
        message = unwrapped(history.last)
        enclosed = list(_fitting(workspace, history))
        known = _recognised(workspace, history.turns)
        parent = next(reversed(known.values()), None)
        given_up = _given_up(workspace, parent, message.text)
        authors = {CLIENT} if enclosed or any(it.answer and it not in known for it in history.turns) else set()
        # A revoked author's words may be in a turn, and the client would bring them back.
        tainted = {turn for turn, action in known.items() if is_tainted(workspace.database, action.id)}
        turns = _latest(workspace, [turn for turn in history.turns if turn not in tainted])
        authors.update(*(action.authors for turn, action in known.items() if turn not in tainted))
        earlier = Earlier(
            conversation=next((action.conversation for action in (parent, *given_up) if action), None),
            opening=history.turns[0].question if history.turns else "",
            turns=[it.model_copy(update={"is_touched": it not in known or bool(known[it].authors)}) for it in turns],
            authors=tuple(sorted(authors)),
            answers=[action.id for action in (*(known[turn] for turn in turns if turn in known), *given_up)],
        )
        is_repeated = any(_asked(workspace, action) == message.text for action in given_up)
        question = Question(message.text, enclosed, message.is_owners, is_repeated, is_stored=not is_private)
        return respond(workspace, question, earlier, on_words)


def _recognised(workspace: Workspace, turns: Sequence[Exchange]) -> dict[Exchange, Action]:
    """In order. "Thanks" may have the same answer in many conversations, so the one with most in common is taken."""
    found = Actions(workspace.database).with_exchanges(turn.key for turn in turns)
    shared = Counter(conversation for conversation, _ in {(it.conversation, it.exchange) for it in found})
    by_key = {action.exchange: action for action in sorted(found, key=lambda action: shared[action.conversation])}
    return {turn: by_key[turn.key] for turn in turns if turn.key in by_key}


def _given_up(workspace: Workspace, parent: Action | None, text: str) -> list[Action]:
    """The stored turns that this one takes the place of, as after an edit, a regeneration or a retry."""
    actions = Actions(workspace.database)
    if parent:
        stored = actions.in_conversation(parent.conversation)
        return stored[stored.index(parent) + 1 :]
    since = workspace.clock() - SAME_OPENING
    openings = (it for it in actions.openings(OPENINGS_COMPARED) if it.at >= since and _asked(workspace, it) == text)
    return next((actions.in_conversation(opening.conversation) for opening in openings), [])


def _asked(workspace: Workspace, action: Action) -> str | None:
    exchange = exchange_of(workspace.memory, action)
    return exchange.question if exchange else None


def _latest(workspace: Workspace, turns: list[Exchange]) -> list[Exchange]:
    """Several go at a time, so that the prompt begins the same way for a while. Excerpts recall the rest."""
    spent = 0
    start = len(turns)
    while start and spent + tokens_in([turns[start - 1]]) <= workspace.settings.model.context_tokens * TURNS_SHARE:
        start -= 1
        spent += tokens_in([turns[start]])
    start += -start % TURNS_DROPPED_AT_ONCE
    return turns[min(start, len(turns) - 1) :]


def _fitting(workspace: Workspace, history: History) -> Iterator[Recalled]:
    room = int(workspace.settings.model.context_tokens * ENCLOSED_SHARE)
    for number, (label, text) in enumerate(dict.fromkeys(history.enclosed())):
        fitting = within(text, room) if room >= LEAST_ENCLOSED_TOKENS else ""
        room -= estimate_tokens(fitting)
        if fitting:
            yield Recalled(id=f"enclosed {number}", label=label, text=fitting, authors=(CLIENT,))
        if len(fitting) < len(text.strip()):
            workspace.notify(f"Not all of {label} fitted the prompt. Import it, or raise model.context_tokens.")
            return
