"""Reads more notes than one prompt holds, a piece at a time. The model only picks lines by their numbers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pydantic import JsonValue

from stillhouse.errors import CallFailed
from stillhouse.llm.budget import Section
from stillhouse.llm.chat import Chat
from stillhouse.llm.choices import YES_OR_NO, odds_of
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.llm.protocol import Message, Model
from stillhouse.progress import Progress
from stillhouse.recall import Evidence
from stillhouse.runs.steps import Step, StepKind
from stillhouse.store.records import Record
from stillhouse.text.figures import amounts_in
from stillhouse.text.sentences import excerpt, sentences

STAGE = "Reading notes"
PIECE_CHARACTERS = 2000
PIECES_IN_A_STEP = 4
QUESTION_CHARACTERS = 1000
LINES_FOR_A_SUMMARY = 2
LEAST_ODDS = 0.15
SURE_ODDS = 0.9
"""Between the two, the lines that were picked get a second look."""
LEAST_ODDS_ALONE = 1 / 3

_PROMPTS = ("read", "read-summary", "read-lines", "read-again", "read-figure", "repair")


class Piece(Record):
    text: str
    """With its headings, and its lines numbered from 1."""
    lines: list[str]
    header: list[str] = []
    """Of each table among them."""


class ReadStep(Step):
    question: str
    pieces: list[Piece]
    is_for_a_summary: bool
    needs_figures: bool


class Picked(Record):
    line: int
    figure: str = ""


class Picks(Record):
    by_piece: list[list[Picked] | None]
    """None where the model failed."""


class Quotation(NamedTuple):
    evidence: Evidence
    """Its text is the one line."""
    figure: str


class Reading(NamedTuple):
    quotations: list[Quotation]
    unread: int
    """The notes of which the model failed to read some part."""
    prompt: tuple[Message, ...]


Steps = Callable[[StepKind[ReadStep, Picks], Sequence[ReadStep]], Iterable[Picks]]


class _Belongs(Record):
    belongs: str


class _Lines(Record):
    lines: list[int]


class _Figure(Record):
    figure: str


def read_in_steps(blank: ReadStep, notes: Sequence[Evidence], steps: Steps, progress: Progress) -> Reading:
    """`blank` has all but its pieces."""
    lined = list(_in_pieces(notes))
    pieces = list(map(_piece, lined))
    task = blank.task.at_temperature_0().model_copy(update={"prompts": {it: blank.task.prompts[it] for it in _PROMPTS}})
    blank = blank.model_copy(update={"task": task, "question": excerpt(blank.question, QUESTION_CHARACTERS)})
    planned = [
        blank.model_copy(update={"pieces": pieces[start : start + PIECES_IN_A_STEP]})
        for start in range(0, len(pieces), PIECES_IN_A_STEP)
    ]
    numbers = {note: number for number, note in enumerate(dict.fromkeys(item.place[0] for item in notes))}
    picks: list[list[Picked] | None] = []
    progress(STAGE, 0, len(numbers))
    for result in steps(READ, planned):
        picks += result.by_piece
        progress(
            STAGE, numbers[lined[len(picks)][0].place[0]] if len(picks) < len(lined) else len(numbers), len(numbers)
        )
    results = list(zip(lined, picks, strict=True))
    return Reading(
        quotations=[Quotation(lines[it.line - 1], it.figure) for lines, picked in results for it in picked or ()],
        unread=len({lines[0].place[0] for lines, picked in results if picked is None}),
        prompt=tuple(Message(role="user", content=_request(blank, piece)) for piece in pieces),
    )


def _in_pieces(notes: Sequence[Evidence]) -> Iterator[list[Evidence]]:
    """Each is of one note, and has an item for each line."""
    for _, excerpts in groupby(notes, lambda item: item.place[0]):
        piece: list[Evidence] = []
        for item in excerpts:
            if piece and sum(len(line.text) for line in piece) + len(item.text) > PIECE_CHARACTERS:
                yield piece
                piece = []
            lines = [item.text] if item.header else sentences(item.text) or [item.text]
            piece += [item.model_copy(update={"text": line, "why": "the model quoted it"}) for line in lines]
        yield piece


def _piece(lines: Sequence[Evidence]) -> Piece:
    shown = []
    for (origin, header), section in groupby(enumerate(lines, 1), lambda pair: (pair[1].origin, pair[1].header)):
        shown += [origin, *filter(None, [header]), *(f"{number}. {line.text}" for number, line in section)]
    dated = [f"{lines[0].at:%Y-%m-%d}"] if lines[0].at and lines[0].is_dated else []
    headers = [*dict.fromkeys(line.header for line in lines if line.header)]
    return Piece(text="\n".join([*dated, *shown]), lines=[line.text for line in lines], header=headers)


def _request(step: ReadStep, piece: Piece) -> str:
    fence = Fence(step.task.seed)
    prompt = step.task.prompts["read-summary" if step.is_for_a_summary else "read"]
    return fill(prompt, question=fence.defuse(step.question), note=fence.around(piece.text))


def _read(step: ReadStep, model: Model) -> Picks:
    by_piece: list[list[Picked] | None] = []
    for piece in step.pieces:
        try:
            by_piece.append(_picks(step, piece, Chat(model, step.task)))
        except CallFailed:
            by_piece.append(None)
    return Picks(by_piece=by_piece)


def _odds_of_belonging(request: str, chat: Chat) -> float:
    reply, tokens = chat.choose([Section("user", request)], _Belongs, {"belongs": {"enum": [*YES_OR_NO]}})
    return odds_of(reply.belongs, tokens, "belongs", YES_OR_NO).get("yes", 0)


def _picks(step: ReadStep, piece: Piece, chat: Chat) -> list[Picked]:
    request = _request(step, piece)
    odds = _odds_of_belonging(request, chat)
    if odds < LEAST_ODDS:
        return []
    so_far = Section("user", request, reply='{"belongs": "yes"}')
    numbers = range(1, len(piece.lines) + 1)
    picked = [1]
    if len(numbers) > 1:
        most = LINES_FOR_A_SUMMARY if step.is_for_a_summary else len(numbers)
        limits: dict[str, JsonValue] = {"items": {"enum": [*numbers]}, "minItems": 1, "maxItems": most}
        asking = Section("user", fill(step.task.prompts["read-lines"]))
        picked = (
            sorted(set(chat.ask([so_far, asking], _Lines, {"lines": limits}).lines).intersection(numbers)) or picked
        )
    if odds < SURE_ODDS and not step.is_for_a_summary:
        fence = Fence(step.task.seed)
        lines = fence.around("\n".join([*piece.header, *(piece.lines[number - 1] for number in picked)]))
        again = fill(step.task.prompts["read-again"], question=fence.defuse(step.question), note=lines)
        if _odds_of_belonging(again, chat) < LEAST_ODDS_ALONE:
            return []
    figures = {number: amounts_in(piece.lines[number - 1]) if step.needs_figures else [] for number in picked}
    for number, options in figures.items():
        if len(options) > 1:
            asking = Section("user", fill(step.task.prompts["read-figure"], line=number))
            figure = chat.ask([so_far, asking], _Figure, {"figure": {"enum": [*options]}}).figure
            figures[number] = [figure] * (figure in options)
    return [Picked(line=number, figure="".join(options)) for number, options in figures.items()]


READ = StepKind("read-notes", ReadStep, _read)
