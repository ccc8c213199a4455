"""Turns what a reader yields into episodes. Whose words they are is settled here, never in a reader."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import PurePath

from stillhouse.importing.plain import ChatMessage, Speaker, exchange_episodes
from stillhouse.importing.readers.items import Conversation, Document, Message, Turn
from stillhouse.importing.versions import Arrival
from stillhouse.memory.documents import About
from stillhouse.memory.episode import Episode, Passage
from stillhouse.text.blocks import Heading
from stillhouse.text.clean import one_line
from stillhouse.text.lines import LONGEST_HEADING, Kind, lines_of

MAX_EPISODE_CHARACTERS = 1_000_000
MAX_FILE_NAME_CHARACTERS = 200
MOST_ALIASES = 20

_QUOTED_LINE = re.compile(r"^>(?: .*)?$\n?", re.MULTILINE)


def from_conversation(conversation: Conversation, speaker: Speaker) -> Iterator[Episode]:
    """Each of the human's turns, with all that the assistant said before the next."""
    if conversation.account:
        speaker = speaker.of_named(conversation.account)
    turns = (
        turn.model_copy(update={"text": _own(turn.text)}) if turn.is_human else turn for turn in conversation.turns
    )
    asked: list[ChatMessage] = []
    for is_human, run in groupby((turn for turn in turns if turn.text.strip()), key=lambda turn: turn.is_human):
        said = list(run)
        if is_human:
            messages = [_as_message("user", turn, turn.text, conversation.account) for turn in said]
            for unanswered in messages[:-1]:
                yield from exchange_episodes([unanswered], speaker, conversation.source)
            asked = messages[-1:]
        else:
            answer = _as_message("assistant", said[0], "\n\n".join(turn.text.strip() for turn in said), "")
            yield from exchange_episodes([*asked, answer], speaker, conversation.source)
            asked = []
    if asked:
        yield from exchange_episodes(asked, speaker, conversation.source)


def from_message(message: Message, speaker: Speaker) -> Iterator[Episode]:
    names = [message.author, message.address]
    if message.kind == "mail":  # Anyone can put the owner's name on a letter, and even their address.
        names = [message.address] if message.was_sent and "@" in message.address else []
    speaker = speaker.of_named(*names)
    text = (_own(message.text) if speaker.is_owner else message.text).strip()
    if text:
        passage = Passage(role="text", voice=speaker.voice, text=text)
        yield speaker.episode(message.kind, [passage], [message.author], message.at, cited(message.source))


def arrival_of(document: Document, speaker: Speaker, file: str, origin: str) -> Arrival:
    """In a vault, an author mostly marks a clipping, so `--as-owner` does not overrule that."""
    is_claimed = speaker != Speaker()
    if document.authors and (document.format != "note" or speaker.me):
        are_all_mine = all(speaker.of_named(author).is_owner for author in document.authors)
        speaker = Speaker(is_owner=True) if are_all_mine else Speaker(author=speaker.author)
    name = cited(document.name)
    texts = {"title": f"{PurePath(name).stem}\n", "note": ""}
    passages = [Passage(role=role, voice=speaker.voice, text=text) for role, text in texts.items() if text != "\n"]
    blank = speaker.episode("document", passages, document.authors, document.at, name)
    about = about_of(document)
    lines = lines_of(document.blocks)
    if all(line.kind is Kind.PAGE for line in lines):  # Front matter alone has to be found too.
        lines = lines_of([Heading(1, about.title or PurePath(name).stem)] * any(about.front_matter))
    blank = blank.model_copy(update={"changed_at": document.changed_at})
    return Arrival(file, origin, about, lines, blank, document.is_exported, is_claimed, document.as_saved)


def about_of(document: Document) -> About:
    return About(
        name=cited(document.name),
        format=document.format,
        title=one_line(document.title)[:LONGEST_HEADING],
        aliases=[one_line(alias)[:LONGEST_HEADING] for alias in document.aliases[:MOST_ALIASES]],
        properties=document.properties,
        left_out=document.left_out,
    )


def _as_message(role: str, turn: Turn, text: str, name: str) -> ChatMessage:
    return ChatMessage.model_construct(role=role, content=text, name=name, ts=turn.at)


def _own(text: str) -> str:
    return _QUOTED_LINE.sub("", text)


def cited(name: str) -> str:
    """The end of a long path says more than its beginning."""
    return one_line(name)[-MAX_FILE_NAME_CHARACTERS:]
