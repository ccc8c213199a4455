"""The step that reads episodes and drafts lessons. It sees no home and no database."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby

from stillhouse.distill.orders import without_dictation
from stillhouse.distill.packing import Piece, Room
from stillhouse.errors import BadInput, CallFailed, TooLong
from stillhouse.llm.budget import Section, estimate_tokens
from stillhouse.llm.chat import Chat, Task
from stillhouse.llm.choices import YES_OR_NO, odds_of, one_choice_each
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.llm.protocol import Model
from stillhouse.llm.schema import Constraints
from stillhouse.memory.episode import ANONYMOUS, Passage, Span
from stillhouse.memory.patterns import ENTITY_KINDS
from stillhouse.runs.steps import Step, StepKind
from stillhouse.store.records import Record
from stillhouse.store.settings import DistillSettings
from stillhouse.text.clean import one_line
from stillhouse.text.copying import quotes
from stillhouse.text.cutting import MOST_CHARACTERS, line_starts
from stillhouse.text.figures import figures
from stillhouse.text.lines import TOP
from stillhouse.text.periods import day_of, with_dates

MAX_LESSON_CHARACTERS = 400
MAX_ENTITIES = 4
MAX_ENTITY_CHARACTERS = 50
CHARACTERS_PER_LESSON = 2500
SMALLEST_DIVISIBLE_PIECE = 1000
SMALLEST_ROOM_TOKENS = 400


class Named(Record):
    name: str
    kind: str


class Lesson(Record):
    # The lesson comes first, so that a model which has nothing to say has not yet committed to a citation.
    text: str
    episodes: list[str]
    entities: list[Named] = []


class Lessons(Record):
    # The verdict comes first: a small model that has begun a lesson finds one in anything.
    keep: dict[str, str] = {}
    """Yes or no, by label."""
    lessons: list[Lesson]


class _Reworded(Record):
    reworded: str


class ReadStep(Step):
    pieces: list[Piece]
    least_worth: float


class Reading(Record):
    """One call's outcome. Its lessons are as the model wrote them, and cite `seen` by label."""

    seen: list[tuple[str, Span]]
    lessons: list[Lesson] = []
    failure: str | None = None


class ReadResult(Record):
    readings: list[Reading]
    counts: dict[str, int]


def read(step: ReadStep, model: Model) -> ReadResult:
    chat = Chat(model, step.task)
    heard = (it.text for piece in step.pieces for it in _passages(piece) if it.voice == "external")
    chat.counts["dictation_left_out"] = sum(without_dictation(text) != text for text in heard)
    readings = list(_read(chat, step.pieces, step.least_worth))
    return ReadResult(readings=readings, counts=+chat.counts)


def labels(count: int) -> list[str]:
    return [f"E{number}" for number in range(1, count + 1)]


def room_in(task: Task, settings: DistillSettings) -> Room:
    fixed = sum(estimate_tokens(task.prompts[name]) for name in ("distill", "distill-request", "repair"))
    tokens = task.prompt_tokens - fixed
    if tokens < SMALLEST_ROOM_TOKENS:
        raise BadInput(
            f"The distill prompts leave no room for episodes in {task.model.context_tokens} tokens. "
            "Shorten prompts/distill.md, or raise model.context_tokens."
        )
    return Room(settings.batch_characters, tokens, settings.batch_episodes)


def _read(chat: Chat, pieces: Sequence[Piece], least_worth: float, note: str = "") -> Iterator[Reading]:
    seen = [(piece.logged.id, piece.span) for piece in pieces]
    if not any(map(_shown, pieces)):  # The middle of a long paste.
        yield Reading(seen=seen)
        return
    try:
        request = fill(chat.task.prompts["distill-request"], episodes=_episodes(chat.task, pieces)) + note
        reply, tokens = chat.choose(_sections(chat.task, request), Lessons, _constraints(pieces, least_worth))
    except CallFailed as failure:
        if isinstance(failure, TooLong) and (len(pieces) > 1 or pieces[0].characters > SMALLEST_DIVISIBLE_PIECE):
            chat.counts["splits"] += 1
            parts = pieces if len(pieces) > 1 else pieces[0].halves()
            yield from _read(chat, parts[: len(parts) // 2], least_worth)
            yield from _read(chat, parts[len(parts) // 2 :], least_worth)
        elif isinstance(failure, TooLong) and not note:  # A small model may loop, and seldom does so twice.
            chat.counts["repairs"] += 1
            yield from _read(chat, pieces, least_worth, f"\n\n{fill(chat.task.prompts['distill-again'])}")
        else:
            yield Reading(seen=seen, failure=str(failure))
        return
    odds = {label: odds_of(reply.keep.get(label, ""), tokens, label, YES_OR_NO) for label in labels(len(pieces))}
    empty = {label for label in odds if odds[label].get("yes", 1) < least_worth}
    # One that cites nothing stays, for the screen to drop and count.
    lessons = [lesson for lesson in reply.lessons if not (lesson.episodes and empty.issuperset(lesson.episodes))]
    chat.counts["dropped.from_chatter"] += len(reply.lessons) - len(lessons)
    heard = "\n".join(passage.text for piece in pieces for passage in _shown(piece) if passage.voice == "external")
    yield Reading(seen=seen, lessons=[_reworded(chat, it) if quotes(it.text, heard) else it for it in lessons])


def _reworded(chat: Chat, lesson: Lesson) -> Lesson:
    """The screen would drop it. A copy of the owner's words is left alone, since rewording can bend the meaning."""
    chat.counts["lessons_reworded"] += 1
    request = fill(chat.task.prompts["distill-reword"], lesson=Fence(chat.task.seed).around(lesson.text))
    try:
        reply = chat.ask([Section("user", request)], _Reworded, {"reworded": {"maxLength": MAX_LESSON_CHARACTERS}})
    except CallFailed:
        return lesson
    is_faithful = figures(reply.reworded).keys() == figures(lesson.text).keys()
    return lesson.model_copy(update={"text": reply.reworded}) if is_faithful else lesson


def _sections(task: Task, request: str) -> list[Section]:
    """Every call begins alike, so that the server can reuse its work on that."""
    return [
        Section("system", fill(task.prompts["distill"])),
        Section("examples", fill(task.prompts["distill-examples"]), priority=0),
        Section("user", request),
    ]


def _episodes(task: Task, pieces: Sequence[Piece]) -> str:
    fence = Fence(task.seed)
    template = task.prompts["distill-episode"]
    return "\n\n".join(
        fill(template, label=label, kind=piece.logged.episode.kind, passages=_fenced(piece, fence))
        for label, piece in zip(labels(len(pieces)), pieces, strict=True)
    )


def _passages(piece: Piece) -> Sequence[Passage]:
    return piece.logged.episode.within(piece.span)


def _shown(piece: Piece) -> list[Passage]:
    """Without an outsider's dictation, and the passages that sifting has blanked whole."""
    passages = (
        it.model_copy(update={"text": without_dictation(it.text)}) if it.voice == "external" else it
        for it in _passages(piece)
    )
    return [passage for passage in passages if one_line(passage.text)]


def _lead(piece: Piece) -> list[Passage]:
    """For a piece from within a document: its name, and what its first line stands under."""
    episode = piece.logged.episode
    if episode.kind != "document":
        return []
    note = episode.passages[-1]
    start = piece.span[0] - episode.characters + len(note.text)
    lines = episode.lines
    number = max(bisect_right(line_starts(note.text, lines), start) - 1, 0)
    place = lines[number].place if lines else TOP
    names = [it.text.strip() for it in episode.passages[:-1] if start >= 0]
    text = "\n".join(filter(None, [*names, *place.titles, place.header[:MOST_CHARACTERS]]))
    return [note.model_copy(update={"role": "under", "text": text})] if text else []


def _fenced(piece: Piece, fence: Fence) -> str:
    """Passages of one voice share a fence, since tags cost time. None can pose as another voice's from there."""
    episode = piece.logged.episode
    authors = [Passage(role="author", voice="external", text=name) for name in episode.authors if name != ANONYMOUS]
    passages = [*_lead(piece), *_shown(piece)]
    if episode.source_type == "owner" and episode.dated:  # A lesson that says "tomorrow" is wrong a day later.
        passages = [it.model_copy(update={"text": with_dates(it.text, day_of(episode.dated))}) for it in passages]
    parts = []
    for voice, group in groupby([*authors, *passages], key=lambda passage: passage.voice):
        passages = list(group)
        if len(passages) == 1:
            parts.append(f"{passages[0].role} ({voice}):\n{fence.around(passages[0].text)}")
        else:
            text = "\n".join(f"{passage.role}:\n{passage.text}" for passage in passages)
            parts.append(f"({voice}):\n{fence.around(text)}")
    return "\n".join(parts)


def _constraints(pieces: Sequence[Piece], least_worth: float) -> Constraints:
    characters = sum(piece.characters for piece in pieces)
    episodes = labels(len(pieces))
    is_own = pieces[0].logged.episode.source_type == "own"
    return {
        "keep": one_choice_each(episodes, YES_OR_NO if least_worth else ["yes"]),
        "lessons": {
            # A model too small to judge what is worth keeping copies the examples that have no lesson.
            "minItems": 0 if least_worth else 1,
            # Without a ceiling a weak model loops until its reply is cut off.
            "maxItems": 2 if is_own else max(2, len(pieces), characters // CHARACTERS_PER_LESSON),
        },
        "text": {"maxLength": MAX_LESSON_CHARACTERS},
        "entities": {"maxItems": MAX_ENTITIES},
        "name": {"maxLength": MAX_ENTITY_CHARACTERS},
        "kind": {"enum": list(ENTITY_KINDS)},
        "episodes": {
            "items": {"type": "string", "enum": [*episodes]},
            "minItems": 1,
            "maxItems": len(pieces),
        },
    }


READ = StepKind("read", ReadStep, read)
