"""Talking to the agent."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import FREE_TEXT, HomeOption, JsonOption, RawOption, app, expected_failures
from stillhouse_cli.commands.teaching import instructed_lines
from stillhouse_cli.homes import agent_for, opened
from stillhouse_cli.keyboard import messages
from stillhouse_cli.terminal import ProgressLines, is_read_by_a_person, quoted, show, show_words, warn

if TYPE_CHECKING:
    from stillhouse import Agent
    from stillhouse.chat import Answer, OnWords
    from stillhouse.progress import Progress


ConversationOption = Annotated[str | None, typer.Option(metavar="ID", help="Go on with this conversation.")]


class Rating(StrEnum):
    good = "good"
    bad = "bad"


@app.command(context_settings=FREE_TEXT)
def ask(
    text: Annotated[str, typer.Argument(help="What you want to say.")],
    conversation: ConversationOption = None,
    within: Annotated[
        str | None, typer.Option("--in", metavar="PATH", help="Answer from this file or folder alone.")
    ] = None,
    read_all: Annotated[bool, typer.Option("--all", help="Read every note in scope, however long it takes.")] = False,
    show_prompt: Annotated[
        bool, typer.Option("--show-prompt", help="Show it too, and why each piece is in it. It holds outsiders' text.")
    ] = False,
    raw: RawOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Put one message to the agent."""
    is_whole = as_json or show_prompt
    with opened(home) as agent, _shown_as_it_comes() as (on_words, progress):
        answer = agent.ask(
            text,
            conversation=conversation,
            show_prompt=show_prompt,
            raw=raw or is_read_by_a_person(as_json),
            within=within,
            read_all=read_all,
            marks=True,
            on_words=None if is_whole else on_words,
            progress=progress,
        )
    show(answer, [*_prompt_lines(answer), *[answer.marked] * is_whole, *_source_lines(answer)], as_json=as_json)
    if not as_json:
        instructing = f"`stillhouse instruct {shlex.quote(answer.instruction or '')}`"
        warn("\n".join(_remarks(answer, instructing, f"`stillhouse feedback {answer.id} bad --better TEXT`")))


@app.command()
def feedback(
    answer_id: Annotated[str, typer.Argument(metavar="ID", help="An answer's id, as `ask` prints it.")],
    rating: Annotated[Rating, typer.Argument(case_sensitive=False)],
    comment: Annotated[str, typer.Option(help="What was good or bad about it.")] = "",
    better: Annotated[str, typer.Option(help="The answer that you wanted.")] = "",
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Mark an answer good or bad. The next like question is shown what you said."""
    with opened(home) as agent:
        outcome = agent.feedback(answer_id, good=rating is Rating.good, comment=comment, better=better)
    kept = ["Your answer is kept as a case, which the next like question is shown."] if better.strip() else []
    show(outcome, [f"{outcome.action} is marked {rating}.", *kept], as_json=as_json)


@app.command()
def chat(conversation: ConversationOption = None, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Talk with the agent, a line at a time. With --json, each answer is one line of JSON."""
    from stillhouse import StillhouseError

    with opened(home):  # A missing home is reported before the owner types anything.
        warn(_chat_help())
    last = None
    failed = False
    with expected_failures():
        for line in takewhile(lambda line: line.lower() not in ("/quit", "/exit"), filter(None, messages())):
            try:
                answer = _turn(home, line, last, conversation, as_json)
                if answer:
                    last = answer
                    conversation = answer.conversation
                    show(answer, _source_lines(answer), as_json=as_json, indent=None)
                    warn("\n".join(_remarks(answer, "/always")))
            except StillhouseError as error:
                warn(str(error))
                failed = True
            except KeyboardInterrupt:
                if not sys.stdin.isatty():
                    raise
                warn("Stopped. That turn is not kept.")
    if last:
        warn(f"To go on later: `stillhouse chat --conversation {conversation}`.")
    raise typer.Exit(failed and not sys.stdin.isatty())


def _turn(home: Path | None, line: str, last: "Answer | None", talk: str | None, as_json: bool) -> "Answer | None":
    """The home is opened for each turn, so that a chat blocks nothing while it waits, and sees each edit."""
    from stillhouse_api.slash_commands import SlashCommand

    command = SlashCommand.typed_in(line)
    with agent_for(home) as agent:
        if command is None:
            return agent.ask(line, conversation=talk) if as_json else _streamed(agent, line, talk)
        instruction = command.name == "/always" and (command.text or (last and last.instruction))
        if instruction:
            warn("\n".join(instructed_lines(agent.instruct(instruction))))
        elif command.name in ("/always", "/help"):
            warn(_chat_help())
        else:
            warn(command.obey(agent, last.id if last else None))
    return None


def _chat_help() -> str:
    from stillhouse_api.slash_commands import HELP

    return f"{HELP} /always TEXT makes a rule for every answer.\nCtrl-C stops an answer. /quit or Ctrl-D ends."


def _streamed(agent: "Agent", text: str, talk: str | None) -> "Answer":
    with _shown_as_it_comes() as (on_words, progress):
        return agent.ask(
            text, conversation=talk, raw=is_read_by_a_person(), marks=True, on_words=on_words, progress=progress
        )


@contextmanager
def _shown_as_it_comes() -> Iterator[tuple["OnWords", "Progress"]]:
    """The reading of many notes, and then the words. It ends their line, also if the answer breaks off."""
    shown: list[str] = []

    def on_words(words: str) -> None:
        shown.append(words)
        show_words(words)

    try:
        yield on_words, ProgressLines()
    finally:
        show_words("\n" if shown else "")


def _prompt_lines(answer: "Answer") -> Iterator[str]:
    for message in answer.prompt or ():
        yield from (f"{message.role}:", *quoted(message.content), "")
    for title, is_chosen in (("Chosen:", True), ("Near, but left out:", False)):
        items = [it for it in answer.weighed or () if it.is_chosen == is_chosen]
        lines = [f"  {' '.join([it.kind, it.id, *it.origin.split()])}: {it.why}" for it in items]
        yield from (title, *lines, "") if lines else ()


def _source_lines(answer: "Answer") -> Iterator[str]:
    from stillhouse.text import day_of

    for title, sources in answer.citations:
        yield from ("", title)
        for source in sources:
            whose = "an outsider's words, " if source.is_outside and source.text else ""
            yield f"  {source.mark}{source.origin}, {day_of(source.at)} ({whose}{source.episode})"
            yield from (f"  {line}" for line in quoted(source.text)) if source.text else ()


def _remarks(answer: "Answer", how_to_instruct: str, how_to_correct: str = "") -> Iterator[str]:
    yield from answer.remarks
    yield from (f"It breaks the rule {rule}: {'; '.join(found)}." for rule, found in answer.breaches.items())
    if answer.instruction:
        yield f"To make that a rule for every answer: {how_to_instruct}"
    if answer.cases and not answer.followed:
        yield f"It was shown your case(s) {', '.join(answer.cases)}. `stillhouse cases` lists what you wanted."
    if how_to_correct:
        yield f"If it is wrong: {how_to_correct}"
    skills = ", ".join(answer.skills) or "none"
    yield f"[{answer.id} in {answer.conversation}; skills: {skills}; recalled: {len(answer.recalled)}]"
