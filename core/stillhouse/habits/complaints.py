"""What the owner's reasons ask for. The model picks from a closed list, and reads each sentence only once."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from stillhouse.chat import instruction_in
from stillhouse.errors import CallFailed
from stillhouse.habits.texts import MOST_RECORDS, Text
from stillhouse.llm.budget import Section
from stillhouse.llm.chat import Chat, Task
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.memory.episodes import Logged
from stillhouse.memory.memory import Memory
from stillhouse.progress import Progress, counted
from stillhouse.runs.pipeline import Pipeline, RunContext, one_result
from stillhouse.store.database import Database
from stillhouse.store.records import Record, digest
from stillhouse.store.shelf import Shelf, Shelved
from stillhouse.text.english import FORBIDDING, ONE_TO_TWELVE, REFUSING, any_of, pattern
from stillhouse.text.sentences import excerpt, sentences
from stillhouse.text.style import SIGNS, Feature, style_of
from stillhouse.text.words import stems, telling_terms, words
from stillhouse.workspace import Workspace

OTHER = "other"
"""It is about how to write, and code cannot measure it."""
NOTHING = "nothing"
PART_CHARACTERS = 300
MOST_PARTS = 4
MOST_IN_A_RUN = 60
ORDERS_LAST = timedelta(days=30)

# What a reason may be about. A small model confuses "more" with "less", so code decides that, from the faulted text.
_SUBJECTS = {
    "too long": "max_words",
    "too short": "min_words",
    "long sentences": "max_sentence_words",
    "paragraphs": "max_paragraphs",
    "asking questions": "closing_question",
    "bullet lists": "list",
    "bold type": "bold",
    "talking about itself": "first_person",
    "second person": "second_person",
    "numbers": "figure",
    "examples": "example",
    "exclamation marks": "exclamation",
    "emoji": "emoji",
    "hashtags": "hashtag",
    "dashes": "dash",
    "greetings": "greeting",
    "their name": "name",
    "flattery": "praise",
    "hedging": "hedge",
    "apologies": "apology",
    "tone": OTHER,
    "vagueness": OTHER,
    "stance": OTHER,
    "wording": OTHER,
    "wrong fact": NOTHING,
    "not about writing": NOTHING,
}
_OFTEN_WANTED = ("closing_question", "example", "figure", "name")
_AGAINST = pattern(any_of(FORBIDDING))
_LIMIT = re.compile(rf"\b(\d{{1,4}}|{'|'.join(ONE_TO_TWELVE)})[ -](word|sentence|paragraph)s?\b", re.IGNORECASE)
_PARTS = re.compile(r"; |, (?:and|but|also|plus) ")


class Wish(Record):
    text: str
    """The owner's words."""
    trait: str
    number: int | None = None

    @property
    def is_measurable(self) -> bool:
        return self.trait not in (OTHER, NOTHING)


class _Read(Shelved):
    """Its id is a hash of the sentence, so there is nothing in it to erase."""

    measure: str


_READ = Shelf("complaints", _Read, 10_000)


class _About(Record):
    about: str


class ComplaintsSnapshot(Record):
    task: Task
    parts: dict[str, str]
    """Each with the id of what it was said in, by which an erasure finds this run."""


class ComplaintsRead(Record):
    read: list[_Read]
    counts: dict[str, int]

    def apply(self, memory: Memory) -> Counter[str]:
        for item in self.read:
            _READ.put(memory.database, item)
        return Counter(self.counts | {"complaints_read": len(self.read)})


def wishes_in(database: Database, said: str, faulted: str | None = None) -> list[Wish]:
    """Of the parts that have been read. `faulted` is the text of which it was said."""
    found = ((part, _READ.get(database, digest(part))) for part in _parts(said))
    return [_wish(part, read.measure, faulted) for part, read in found if read and read.measure != NOTHING]


def _wish(part: str, measure: str, faulted: str | None) -> Wish:
    feature = next((name for name in SIGNS if name == measure), None)
    return Wish(text=part, trait=_direction(part, feature, faulted)) if feature else _with_its_number(part, measure)


def _direction(part: str, feature: Feature, faulted: str | None) -> str:
    """The owner wants the opposite of what the text did. With no text, a word such as "never" decides."""
    is_against = bool(_AGAINST.search(part))
    has = is_against if faulted is None else style_of(faulted).features[feature]
    if feature == "closing_question":
        asks_anything = faulted is None or style_of(faulted).features["question"]
        if has or (is_against and asks_anything):
            return "no_closing_question" if stems(part) & stems("end ending close finish last") else "no_question"
        return "opening_question" if stems(part) & stems("open start begin") else feature
    if has:
        return f"no_{feature}"
    # Few want more dashes or apologies, so that is more likely a misreading, unless they are named.
    is_named = any(stems(subject) & stems(part) for subject, name in _SUBJECTS.items() if name == feature)
    return feature if feature in _OFTEN_WANTED or (is_named and not is_against) else OTHER


def standing_orders(memory: Memory, now: datetime) -> list[tuple[Logged, str]]:
    """What the owner has lately said in a chat with "always" or "never", and where."""
    chats = (it for it in memory.episodes.happenings(now - ORDERS_LAST, MOST_RECORDS) if it.episode.kind == "chat")
    orders = ((it, instruction_in(it.episode.text)) for it in chats if it.episode.source_type == "owner")
    return [(logged, order) for logged, order in orders if order]


def read_complaints(workspace: Workspace, texts: Sequence[Text], task: Task, progress: Progress) -> None:
    """The latest of those that are still unread."""
    said = [(text.reason, text.id) for text in texts]
    said += [(order, logged.id) for logged, order in standing_orders(workspace.memory, workspace.clock())]
    parts = [(part, source) for reason, source in said for part in _parts(reason)]
    unread = [(part, source) for part, source in parts if not _READ.get(workspace.database, digest(part))]
    if unread:
        snapshot = ComplaintsSnapshot(task=task.at_temperature_0(), parts=dict(unread[-MOST_IN_A_RUN:]))
        workspace.run_once(COMPLAINTS, snapshot, progress, in_background=True)


def subject_of(chat: Chat, said: str) -> str:
    """The measure that these words are about."""
    prompts = chat.task.prompts
    sections = [
        Section("system", fill(prompts["complaint"], choices="; ".join(_SUBJECTS))),
        Section("examples", fill(prompts["complaint-examples"]), priority=0),
        Section("user", Fence.defuse(said)),
    ]
    return _SUBJECTS.get(chat.ask(sections, _About, {"about": {"enum": [*_SUBJECTS]}}).about, NOTHING)


def _read(snapshot: ComplaintsSnapshot, context: RunContext) -> ComplaintsRead:
    chat = Chat(context.journal, snapshot.task.seeded(context.run.seed))
    parts = list(snapshot.parts)
    read = []
    for number in counted(context.progress, "Reading your reasons", range(len(parts))):
        with suppress(CallFailed):  # It stays unread, for the next run.
            read.append(_Read(id=digest(parts[number]), measure=subject_of(chat, parts[number])))
    return ComplaintsRead(read=read, counts=+chat.counts)


def _parts(said: str) -> Iterator[str]:
    """One reason may ask for several things, and a bare "No." asks for none."""
    parts = [part for sentence in sentences(said) for part in _PARTS.split(sentence)]
    saying_why = [part for part in parts if telling_terms(part).difference(REFUSING) or len(words(part)) > 3]
    return (excerpt(part, PART_CHARACTERS) for part in saying_why[:MOST_PARTS])


def _with_its_number(part: str, trait: str) -> Wish:
    """A limit that the owner names is taken as it stands, in the unit that they name."""
    limit = _LIMIT.search(part)
    if not (limit and trait.startswith(("max_", "min_"))):
        return Wish(text=part, trait=trait)
    figure, unit = limit[1].lower(), limit[2].lower()
    number = int(figure) if figure.isdigit() else ONE_TO_TWELVE.index(figure) + 1
    if unit != "word" and trait in ("min_words", "max_sentence_words"):
        return Wish(text=part, trait=trait)
    is_exclusive = re.search(r"\b(?:under|below|than) $", part[: limit.start()]) and "more than" not in part
    number -= bool(is_exclusive and trait != "min_words")
    return Wish(text=part, trait=trait if unit == "word" else f"max_{unit}s", number=number or None)


COMPLAINTS = Pipeline("complaints", version=1, snapshot_type=ComplaintsSnapshot, work=one_result(_read))
