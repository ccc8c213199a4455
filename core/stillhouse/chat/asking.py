"""`ask`: one message of the owner's, and its answer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from stillhouse.backends.checker import verdict_on
from stillhouse.backends.finder import found_in
from stillhouse.brief import hear, makes_a_task
from stillhouse.chat.conversation import ASK, AskSnapshot, answer_privately
from stillhouse.chat.deeds import about_a_deed, about_the_tasks
from stillhouse.chat.holdings import about_the_files
from stillhouse.chat.instructing import instruction_in
from stillhouse.chat.scenes import DOCUMENT, Exchange, Scene, prepare
from stillhouse.chat.sections import tokens_in
from stillhouse.chat.showing import OnWords
from stillhouse.chat.vetting import Vetting, vetted_by
from stillhouse.checking import (
    SAID_BY_CODE,
    Ground,
    Screen,
    Screened,
    Sourcing,
    Support,
    bar_in,
    grounds_behind,
    is_about_the_notes,
    models_of,
    sourcing_of,
)
from stillhouse.errors import BadInput, NotFound
from stillhouse.llm.budget import estimate_tokens, within
from stillhouse.llm.chat import Task
from stillhouse.llm.hearing import heard_by
from stillhouse.llm.prompts import fill
from stillhouse.llm.protocol import Message, Usage
from stillhouse.memory.memory import Memory
from stillhouse.memory.readers import Reader
from stillhouse.persona.actions import Action, Actions
from stillhouse.persona.persona import Persona
from stillhouse.progress import Progress, no_progress
from stillhouse.recall import EVERY_KIND, Evidence, Gathered, Query, Recall, Weighed
from stillhouse.runs.admission import Priority
from stillhouse.store.lineage import is_tainted
from stillhouse.store.records import digest
from stillhouse.text.moods import Mood, asks_for_a_text
from stillhouse.text.periods import day_of
from stillhouse.text.speech import read_message
from stillhouse.workspace import Workspace

CHARACTERS_IN_A_TOKEN = 3
TURNS_REMEMBERED = 100
"""So far back a conversation's subject is looked for."""
TURNS_CITED = 3
"""What so many of the last answers rested on may bear out the next."""
ENCLOSED_SHARE = 0.35
LEAST_ENCLOSED_TOKENS = 50
OWN_PROMPT_TOKENS = 1000
"""What our own wording, a rule that is repeated and a second try may take."""
QUOTED = "quoted text"
"""The author of whatever the owner quotes or pastes."""


class Answer(Sourcing):
    id: str
    answer: str
    conversation: str
    """Pass it to the next question to go on."""
    run_id: str
    skills: list[str]
    recalled: list[str]
    """The ids of the patterns and episodes in the prompt."""
    cases: list[str] = []
    """The ids of the cases in the prompt, the nearest first."""
    instruction: str | None = None
    """What the message seems to lay down for all later answers. `instruct` would make it a rule."""
    breaches: dict[str, list[str]]
    """The rules that it still breaks after one rewrite."""
    prompt: list[Message] | None
    """Only on request, since it holds outsiders' text."""
    weighed: list[Weighed] | None = None
    """With the prompt: why each piece of evidence was chosen, and why the nearest others were not."""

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
    with_marks: bool = False
    """Whether the words that are streamed have the marks of their sources among them."""
    hidden: str = ""
    """No excerpt with these words is recalled."""
    is_brief: bool = False
    """A few excerpts have to do."""
    bar: float | None = None
    """For the check, in place of the fitted one."""


class Response(NamedTuple):
    answer: Answer
    """With its prompt."""
    usage: Usage
    is_cut_off: bool
    odds: float
    """How sure the checker was of its first sentence."""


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
    query = _query(question, earlier)
    persona, task, recall = prepare(workspace, workspace.settings.chat, Reader.OWNER)
    snapshot = _snapshot(recall, persona, task, question, earlier, is_streamed=bool(on_words))
    bar = question.bar or bar_in(workspace.database, models_of(task.model, recall.embedder.space))
    vetting = Vetting(
        snapshot.censor(workspace.secrets),
        _screen(workspace.memory, snapshot, query, earlier, bar) if question.recalls else None,
        may_promise=asks_for_a_text(question.text) or bool(read_message(question.text).spans("supposition")),
        is_kept=question.is_stored and bool(read_message(question.text).stated),
        is_scheduled=question.is_stored and makes_a_task(question.text, workspace.clock()),
        on_words=on_words,
        with_marks=question.with_marks,
    )
    with heard_by(vetting.hear if on_words else None), vetted_by(vetting):
        if not question.is_stored:
            answered = answer_privately(snapshot, workspace.server, workspace.clock(), progress)
        else:
            if snapshot.to_read:  # That takes minutes, and workers take only what nobody urgent is waiting behind.
                give_way()
            answered = workspace.run_once(ASK, snapshot, progress, in_background=bool(snapshot.to_read))
    action = answered.action
    composed = answered.composed
    assert action.findings
    vetting.show(Screened(text=composed.text, findings=action.findings))
    for episode in (it for it in answered.episodes if it.kind == "chat" and question.is_stored):
        hear(workspace, episode.id, task)
    for skill in (name for name in snapshot.scene.skills if name not in composed.skills and not composed.is_by_code):
        workspace.notify(f"The skill {skill} did not fit the prompt. Shorten it, or raise model.context_tokens.")
    whole = {item.text.strip() for item in composed.evidence if item.kind == "enclosed"}
    for label in dict.fromkeys(
        item.label for item in question.enclosed if item.text.strip() not in whole and not composed.is_by_code
    ):
        workspace.notify(f"Not all of {label} fitted the prompt. Import it, or raise model.context_tokens.")
    if composed.is_cut_off:
        workspace.notify("The answer ran out of room. Ask it to go on, or raise chat.reply_tokens.")
    answer = Answer(
        **dict(sourcing_of(workspace.memory, action, composed.text, raw=question.raw)),
        id=action.id,
        answer=composed.text,
        conversation=action.conversation,
        run_id=action.run_id,
        skills=composed.skills,
        recalled=action.recalled,
        cases=action.ids("case"),
        instruction=instruction_in(read_message(question.text).typed),
        breaches=composed.broken_rules,
        prompt=list(composed.prompt),
        weighed=[
            *(item.weighed for item in {it.id: it for it in composed.evidence}.values()),
            *snapshot.scene.found.passed_over,
        ],
    )
    return Response(answer, answered.usage, composed.is_cut_off, vetting.screen.odds if vetting.screen else 0)


def _query(question: Question, earlier: Earlier) -> Query:
    last_reply = earlier.turns[-1].answer if earlier.turns else ""
    scope = question.within, question.reads_all, question.hidden
    return Query(question.text, earlier.asked, last_reply, earlier.answers, *scope)


def _screen(memory: Memory, snapshot: AskSnapshot, query: Query, earlier: Earlier, bar: float) -> Screen:
    scene = snapshot.scene
    found = scene.found
    before = [Actions(memory.database).get(name).findings for name in earlier.answers[-TURNS_CITED:]]
    cited = [words.id for it in before if it for sentence in it.sentences for words in sentence.rests_on]
    # A figure from an earlier draft or question is no answer to a question.
    moods: tuple[Mood, ...] = ("statement", "quotation")
    moods += ("request", "supposition") if read_message(query.text).makes_up else ()
    said = [read_message(text).said(*moods) for text in (*earlier.asked[-TURNS_CITED * 3 :], query.text)]
    grounds = [*grounds_behind(memory, [*found.evidence, *snapshot.to_read], cited), *map(Ground, filter(None, said))]
    is_strict = is_about_the_notes(query, are_on_the_subject=found.is_on_the_subject)
    is_free = found.choices or found.of("enclosed") or (is_strict is None and not found.of("excerpt"))
    return Screen(
        Support(query.own_words, grounds, verdict_on, found_in, bar),
        is_strict=False if is_free else is_strict,
        declined=fill(snapshot.task.prompts["answer-declined"]),
        own_words=[
            *scene.persona.values(),
            *SAID_BY_CODE,
            *(case.wanted for case in scene.cases if not case.is_correction and found.is_settled),
        ],
        wants_one_fact=query.wants_one_fact,
    )


def _snapshot(
    recall: Recall, persona: Persona, task: Task, question: Question, earlier: Earlier, *, is_streamed: bool
) -> AskSnapshot:
    workspace = recall.workspace
    text = question.text
    speech = read_message(text)
    enclosed = list(_shortened(question.enclosed, int(task.prompt_tokens * ENCLOSED_SHARE)))
    fixed = persona.tokens + estimate_tokens(speech.typed) + OWN_PROMPT_TOKENS
    taken = tokens_in(list(earlier.turns)) + estimate_tokens("".join([earlier.summary, *(it.text for it in enclosed)]))
    has_a_document = any(item.label == DOCUMENT for item in question.enclosed)
    # "Summarise it" then means the document.
    room = (
        0 if has_a_document or question.is_brief else max(task.prompt_tokens - fixed - taken, 1) * CHARACTERS_IN_A_TOKEN
    )
    query = _query(question, earlier)
    given = None
    if question.recalls and not question.is_brief:
        given = about_the_tasks(workspace, text, is_stored=question.is_stored)
    if question.recalls and room and not given:
        given = about_a_deed(recall, text) or about_the_files(workspace.memory, query, workspace.clock())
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
