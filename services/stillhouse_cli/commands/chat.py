"""Talking to the agent."""

import shlex
import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import FREE_TEXT, HomeOption, JsonOption, app, expected_failures
from stillhouse_cli.commands.teaching import instructed_lines
from stillhouse_cli.homes import agent_for, opened
from stillhouse_cli.terminal import quoted, show, warn

if TYPE_CHECKING:
    from stillhouse.chat import Answer


ConversationOption = Annotated[str | None, typer.Option(metavar="ID", help="Go on with this conversation.")]
CHAT_HELP = (
    "/good or /bad, with a comment if you like, rates the last answer, and /better TEXT corrects it.\n"
    "/always TEXT makes a rule for every answer. /quit or Ctrl-D ends."
)


class Rating(StrEnum):
    good = "good"
    bad = "bad"


@app.command(context_settings=FREE_TEXT)
def ask(
    text: Annotated[str, typer.Argument(help="What you want to say.")],
    conversation: ConversationOption = None,
    show_prompt: Annotated[bool, typer.Option("--show-prompt", help="Show it too. It holds outsiders' text.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Put one message to the agent."""
    with opened(home) as agent:
        answer = agent.ask(text, conversation=conversation, show_prompt=show_prompt)
    prompt = [line for message in answer.prompt or () for line in (f"{message.role}:", *quoted(message.content), "")]
    show(answer, [*prompt, *_answer_lines(answer)], as_json=as_json)
    if not as_json:
        warn("\n".join(_remarks(answer, f"`stillhouse instruct {shlex.quote(answer.instruction or '')}`")))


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
    show(outcome, [f"{outcome.action} is marked {rating}."], as_json=as_json)


@app.command()
def chat(conversation: ConversationOption = None, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Talk with the agent, a line at a time. With --json, each answer is one line of JSON."""
    from stillhouse import StillhouseError

    with opened(home):  # A missing home is reported before the owner types anything.
        warn(CHAT_HELP)
    last = None
    failed = False
    with expected_failures():
        for line in _typed_lines():
            try:
                answer = _turn(home, line, last, conversation)
                if answer:
                    last = answer
                    conversation = answer.conversation
                    show(answer, _answer_lines(answer), as_json=as_json, indent=None)
                    warn("\n".join(_remarks(answer, "/always")))
            except StillhouseError as error:
                warn(str(error))
                failed = True
    if last:
        warn(f"To go on later: `stillhouse chat --conversation {conversation}`.")
    raise typer.Exit(failed and not sys.stdin.isatty())


def _typed_lines() -> Iterator[str]:
    while True:
        if sys.stdin.isatty():
            print("> ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.buffer.readline().decode(sys.stdin.encoding, "replace")
        if not line or line.strip().lower() in ("/quit", "/exit"):
            return
        if line.strip():
            yield line.strip()


def _turn(home: Path | None, line: str, last: "Answer | None", conversation: str | None) -> "Answer | None":
    """The home is opened for each turn, so that a chat blocks nothing while it waits, and sees each edit."""
    command, _, rest = line.partition(" ")
    command = command.lower()
    with agent_for(home) as agent:
        if command not in ("/good", "/bad", "/better", "/always", "/help"):
            return agent.ask(line, conversation=conversation)
        instruction = command == "/always" and (rest or (last and last.instruction))
        if instruction:
            warn("\n".join(instructed_lines(agent.instruct(instruction))))
        elif last and command == "/better" and rest:
            agent.feedback(last.id, good=False, better=rest)
            warn(f"{last.id} is corrected.")
        elif last and command in ("/good", "/bad"):
            agent.feedback(last.id, good=command == "/good", comment=rest)
            warn(f"{last.id} is marked {command[1:]}.")
        else:
            warn(CHAT_HELP)
    return None


def _answer_lines(answer: "Answer") -> Iterator[str]:
    yield answer.answer
    if answer.unsupported:
        yield from ("", f"In none of the notes that it read: {', '.join(answer.unsupported)}")
    if answer.sources:
        yield from ("", "Sources:")
    for source in answer.sources:
        yield f"  {source.origin}, {source.at:%Y-%m-%d} ({source.episode})"
        yield from (f"  {line}" for line in quoted(source.text)) if source.text else ()


def _remarks(answer: "Answer", how_to_instruct: str) -> Iterator[str]:
    yield from (f"It breaks the rule {rule}: {'; '.join(found)}." for rule, found in answer.breaches.items())
    if answer.instruction:
        yield f"To make that a rule for every answer: {how_to_instruct}"
    if answer.cases:
        yield f"It was shown your case(s) {', '.join(answer.cases)}."
    if not answer.sources:
        yield "This is not from your notes."
    if any(source.text is None for source in answer.sources):
        yield "It rests on an outsider's words. `stillhouse why ID --raw` shows them."
    skills = ", ".join(answer.skills) or "none"
    yield f"[{answer.id} in {answer.conversation}; skills: {skills}; recalled: {len(answer.recalled)}]"
