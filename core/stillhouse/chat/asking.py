"""`ask`: one message of the owner's, and its answer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from stillhouse.chat.citing import Citation, sourcing_of
from stillhouse.chat.conversation import ASK, AskSnapshot, answer_privately
from stillhouse.chat.holdings import about_the_files
from stillhouse.chat.instructing import instruction_in
from stillhouse.chat.scenes import DOCUMENT, Exchange, Scene, prepare
from stillhouse.chat.sections import tokens_in
from stillhouse.chat.showing import OnWords, Stream
from stillhouse.errors import BadInput, NotFound
from stillhouse.llm.budget import estimate_tokens, within
from stillhouse.llm.hearing import heard_by
from stillhouse.llm.protocol import Message, Usage
from stillhouse.memory.memory import Memory
from stillhouse.memory.readers import Reader
from stillhouse.persona.actions import Action, Actions, Read
from stillhouse.progress import Progress, no_progress
from stillhouse.recall import EVERY_KIND, Evidence, Gathered, Query, Weighed
from stillhouse.runs.admission import Priority
from stillhouse.store.lineage import is_tainted
from stillhouse.store.records import Record, digest
from stillhouse.text.periods import day_of
from stillhouse.text.speech import as_quotation, read_message
from stillhouse.workspace import Workspace

CHARACTERS_IN_A_TOKEN = 3
TURNS_REMEMBERED = 100
"""So far back a conversation's subject is looked for."""
ENCLOSED_SHARE = 0.35
LEAST_ENCLOSED_TOKENS = 50
OWN_PROMPT_TOKENS = 1000
"""What our own wording, a rule that is repeated and a second try may take."""
QUOTED = "quoted text"
"""The author of whatever the owner quotes or pastes."""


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
    followed: list[str] = []
    """Those of them that are corrections, and hold what it says."""
    instruction: str | None = None
    """What the message seems to lay down for all later answers. `instruct` would make it a rule."""
    breaches: dict[str, list[str]]
    """The rules that it still breaks after one rewrite."""
    prompt: list[Message] | None
    """Only on request, since it holds outsiders' text."""
    weighed: list[Weighed] | None = None
    """With the prompt: why each piece of evidence was chosen, and why the nearest others were not."""
    read: Read | None = None
    """For an answer that should be complete: how many notes it read, of those that it should have."""
    is_by_code: bool = False
    """Code wrote it, from a table, from quotations or from the list of files."""

    def without_prompt(self) -> "Answer":
        return self.model_copy(update={"prompt": None, "weighed": None})


@dataclass(frozen=True)
class Earlier:
    """What a message goes on from."""

    conversation: str | None = None
    opening: str = ""
    """The conversation's first message."""
    turns: Sequence[Exchange] = ()
    turn_numbers: Sequence[int] = ()
    summary: str = ""
    summarised: int = 0
    authors: tuple[str, ...] = ()
    answers: Sequence[str] = ()
    """Those that need not be recalled, nor their messages."""
    asked: Sequence[str] = ()
    """Its messages, also those of the turns that are no longer in the prompt."""


@dataclass(frozen=True)
class Question:
    text: str
    enclosed: Sequence[Evidence] = ()
    is_repeated: bool = False
    is_stored: bool = True
    recalls: bool = True
    raw: bool = False
    """Whether a source that is an outsider's comes with its words."""
    within: Sequence[str] | None = None
    """The ids of the only documents to answer from."""
    reads_all: bool = False


class Response(NamedTuple):
    answer: Answer
    """With its prompt."""
    usage: Usage
    is_cut_off: bool


def ask(
    workspace: Workspace, question: Question, talk: str | None, on_words: OnWords | None, progress: Progress
) -> Answer:
    with answering(workspace) as give_way:
        earlier = _conversation(workspace.memory, talk) if talk else Earlier()
        return respond(workspace, question, earlier, on_words, give_way, progress).answer


@contextmanager
def answering(workspace: Workspace) -> Iterator[Callable[[], None]]:
    """Earlier turns are read in the block too, so that none is added meanwhile. What it yields lets others go first."""
    with workspace.writing("ask"), ExitStack() as turn:
        turn.enter_context(workspace.shared.admission.turn(Priority.CHAT))
        yield turn.close


def respond(
    workspace: Workspace,
    question: Question,
    earlier: Earlier,
    on_words: OnWords | None,
    give_way: Callable[[], None],
    progress: Progress = no_progress,
) -> Response:
    if not question.text:
        raise BadInput("The message is empty. Give the text to answer.")
    snapshot = _snapshot(workspace, question, earlier, is_streamed=bool(on_words))
    stream = Stream(on_words, snapshot.censor(workspace.secrets)) if on_words else None
    with heard_by(stream.hear if stream else None):
        if not question.is_stored:
            answered = answer_privately(snapshot, workspace.server, workspace.secrets, workspace.clock(), progress)
        else:
            if snapshot.to_read:  # That takes minutes, and workers take only what nobody urgent is waiting behind.
                give_way()
            answered = workspace.run_once(ASK, snapshot, progress, in_background=bool(snapshot.to_read))
    action = answered.action
    composed = answered.composed
    if stream:
        stream.show(composed.text)
    for skill in (name for name in snapshot.scene.skills if name not in composed.skills and not composed.is_by_code):
        workspace.notify(f"The skill {skill} did not fit the prompt. Shorten it, or raise model.context_tokens.")
    whole = {item.text.strip() for item in composed.evidence if item.kind == "enclosed"}
    for label in dict.fromkeys(
        item.label for item in question.enclosed if item.text.strip() not in whole and not composed.is_by_code
    ):
        workspace.notify(f"Not all of {label} fitted the prompt. Import it, or raise model.context_tokens.")
    if composed.is_cut_off:
        workspace.notify("The answer ran out of room. Ask it to go on, or raise chat.reply_tokens.")
    said = [*(turn.question for turn in earlier.turns), *(as_quotation(item.text) for item in question.enclosed)]
    sourcing = sourcing_of(workspace.memory, action, question.text, composed.text, said, raw=question.raw)
    answer = Answer(
        id=action.id,
        answer=composed.text,
        conversation=action.conversation,
        run_id=action.run_id,
        skills=composed.skills,
        recalled=action.recalled,
        sources=sourcing.sources,
        unsupported=sourcing.unsupported,
        cases=action.ids("case"),
        followed=sourcing.followed,
        instruction=instruction_in(read_message(question.text).typed),
        breaches=composed.broken_rules,
        prompt=list(composed.prompt),
        weighed=[
            *(item.weighed for item in {it.id: it for it in composed.evidence}.values()),
            *snapshot.scene.found.passed_over,
        ],
        read=composed.read,
        is_by_code=composed.is_by_code,
    )
    return Response(answer, answered.usage, composed.is_cut_off)


def _snapshot(workspace: Workspace, question: Question, earlier: Earlier, *, is_streamed: bool) -> AskSnapshot:
    text = question.text
    speech = read_message(text)
    persona, task, recall = prepare(workspace, workspace.settings.chat, Reader.OWNER)
    enclosed = list(_shortened(question.enclosed, int(task.prompt_tokens * ENCLOSED_SHARE)))
    fixed = persona.tokens + estimate_tokens(speech.typed) + OWN_PROMPT_TOKENS
    taken = tokens_in(list(earlier.turns)) + estimate_tokens("".join([earlier.summary, *(it.text for it in enclosed)]))
    has_a_document = any(item.label == DOCUMENT for item in question.enclosed)
    # "Summarise it" then means the document.
    room = 0 if has_a_document else max(task.prompt_tokens - fixed - taken, 1) * CHARACTERS_IN_A_TOKEN
    last_reply = earlier.turns[-1].answer if earlier.turns else ""
    query = Query(text, earlier.asked, last_reply, earlier.answers, question.within, question.reads_all)
    given = about_the_files(workspace.memory, query, workspace.clock()) if question.recalls and room else None
    found = recall.gather(query, EVERY_KIND, persona, room) if question.recalls and not given else Gathered()
    # "Translate this" wanted another answer for another document.
    unsettled = {"is_settled": False, "choices": []} if has_a_document else {}
    scene = Scene.of(persona, text, found).with_evidence(
        [*found.evidence, *enclosed], table=None, to_read=[], **unsettled
    )
    fixed = estimate_tokens("".join([*scene.persona.values(), speech.typed])) + OWN_PROMPT_TOKENS
    quoted_tokens = max(task.prompt_tokens - fixed, LEAST_ENCLOSED_TOKENS)
    if estimate_tokens(speech.said("quotation")) > quoted_tokens:
        workspace.notify("Not all of what you pasted fitted the prompt. Import it, or raise model.context_tokens.")
    context = {
        "today": day_of(workspace.clock()) if question.recalls else None,
        "summary": earlier.summary,
        "turns": list(earlier.turns),
        "quoted_tokens": quoted_tokens,
        # The same in every turn, or the model server would have to read the earlier ones again.
        "fence": digest([workspace.database.fact("secret"), earlier.opening or text]),
        # A call in the background may be broken off and made again.
        "is_streamed": is_streamed and not found.to_read,
    }
    return AskSnapshot(
        task=task,
        scene=scene.model_copy(update=context),
        table=found.table,
        to_read=found.to_read,
        is_a_summary=query.need == "summary",
        given=given,
        conversation=earlier.conversation,
        summarised=earlier.summarised,
        turn_numbers=list(earlier.turn_numbers),
        authors=tuple(sorted({*earlier.authors, *([QUOTED] if speech.quotes else [])})),
        is_repeated=question.is_repeated,
    )


def _shortened(enclosed: Sequence[Evidence], tokens: int) -> Iterator[Evidence]:
    for item in enclosed:
        if tokens >= LEAST_ENCLOSED_TOKENS:
            text = within(item.text, tokens)
            tokens -= estimate_tokens(text)
            yield item.model_copy(update={"text": text})


def _conversation(memory: Memory, talk: str) -> Earlier:
    actions = Actions(memory.database).in_conversation(talk)
    if not actions:
        raise NotFound(f"There is no conversation {talk}. Leave it out to begin a new one.")
    # A revoked author's words may be in a turn, in every later one, and in their summary.
    kept = {number: action for number, action in enumerate(actions, 1) if not is_tainted(memory.database, action.id)}
    last = kept[max(kept)] if kept else None
    summarised = last.summarised if last else 0
    wanted = (number for number in kept if number > min(summarised, len(actions) - TURNS_REMEMBERED))
    exchanges = {number: exchange for number in wanted if (exchange := exchange_of(memory, kept[number]))}
    turns = {number: exchange for number, exchange in exchanges.items() if number > summarised}
    first = exchange_of(memory, actions[0])
    return Earlier(
        conversation=talk,
        opening=first.question if first else talk,
        turns=list(turns.values()),
        turn_numbers=list(turns),
        summary=last.summary if last else "",
        summarised=summarised,
        authors=last.authors if last else (),
        answers=[action.id for action in actions[summarised:]],
        asked=[exchange.question for exchange in exchanges.values()],
    )


def exchange_of(memory: Memory, action: Action) -> Exchange | None:
    logged = memory.episodes.load(action.episode)
    if logged is None:
        return None
    question, answer = logged.episode.passages
    return Exchange(question=question.text, answer=answer.text, is_touched=bool(action.authors))
