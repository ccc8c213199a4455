"""Looks through what the owner has lately said, for tasks."""

from stillhouse.heartbeat import intents
from stillhouse.heartbeat.intents import FADES_AFTER, INTENTS, Sentence
from stillhouse.heartbeat.spending import left_today, metered_driver
from stillhouse.llm.budget import estimate_tokens
from stillhouse.memory.memory import Memory
from stillhouse.progress import no_progress
from stillhouse.text.clean import one_line
from stillhouse.text.sentences import excerpt, sentences
from stillhouse.text.speech import read_message
from stillhouse.workspace import Workspace

SPOKEN = ("chat", "note", "text")
MOST_EPISODES = 200
SENTENCE_CHARACTERS = 300
MOST_TOKENS = 600
TOKENS_NEEDED = 4000  # The call, and its repair.


def listen(workspace: Workspace) -> None:
    """It calls the model only if the owner has said something since the last time."""
    database = workspace.database
    read_up_to = int(workspace.database.fact("intents_read_up_to") or 0)
    rows = workspace.memory.episodes.without_authors(workspace.clock() - FADES_AFTER, read_up_to, MOST_EPISODES)
    heard: list[Sentence] = []
    room = MOST_TOKENS
    for seq, episode in rows:
        said = _sentences(workspace.memory, episode)
        if heard and sum(estimate_tokens(sentence.text) for sentence in said) > room:
            break
        for sentence in said:
            room -= estimate_tokens(sentence.text)
            heard += [sentence] if room >= 0 else []
            database.count({"intents.sentences_passed_over": room < 0})
        read_up_to = seq
    if not heard:
        database.set_fact("intents_read_up_to", str(read_up_to))
    elif left_today(workspace) >= TOKENS_NEEDED:
        snapshot = intents.IntentsSnapshot(
            task=workspace.task(
                workspace.settings.heartbeat.model_copy(update={"temperature": 0, "reply_tokens": 256})
            ),
            space=workspace.embed_patterns(no_progress).space,
            sentences=heard,
            intents=INTENTS.latest(database),
            read_up_to=read_up_to,
        )
        driver = metered_driver(workspace)
        driver.promised_id = None  # That is for the beat itself.
        driver.once(intents.NOTICE_INTENTS, snapshot)


def _sentences(memory: Memory, episode_id: str) -> list[Sentence]:
    logged = memory.episodes.load(episode_id)
    if not logged or logged.episode.source_type != "owner" or logged.episode.kind not in SPOKEN:
        return []
    return [
        Sentence(episode=episode_id, at=logged.at, text=excerpt(one_line(text), SENTENCE_CHARACTERS))
        for passage in logged.episode.passages
        if passage.voice == "owner"
        for text in sentences(read_message(passage.text).typed if logged.episode.kind == "chat" else passage.text)
    ]
