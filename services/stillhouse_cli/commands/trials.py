"""A trial's answers side by side, and the owner's pick between two."""

import shutil
from collections.abc import Iterator
from itertools import zip_longest
from textwrap import wrap
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app
from stillhouse_cli.homes import opened
from stillhouse_cli.terminal import quoted, show

if TYPE_CHECKING:
    from stillhouse.review import Side, Trial


@app.command()
def pick(
    proposal_id: Annotated[str, typer.Argument(metavar="ID", help="A proposal.")],
    number: Annotated[int, typer.Argument(help="The situation in its trial, as `show ID` numbers it.")],
    choice: Annotated[str, typer.Argument(help="a, b or neither.")],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say which of two answers in a trial is better."""
    with opened(home) as agent:
        tried = agent.pick(proposal_id, number, choice.lower())
    show(tried, [tried.tally.summary], as_json=as_json)


def trial_lines(trial: "Trial") -> Iterator[str]:
    for number, comparison in enumerate(trial.comparisons, 1):
        yield f"\nSituation {number}, from {'you' if comparison.from_owner else 'an outsider'}: {comparison.verdict}"
        is_withheld = comparison.situation == comparison.episode
        hint = f"  `stillhouse why {comparison.episode} --raw` shows it."
        yield from [hint] if is_withheld else quoted(comparison.situation, "  ")
        if comparison.verdict == "open":
            yield from _columns(*([name.upper(), side.answer] for name, side in comparison.unlabelled.items()))
            yield f"Which is better? stillhouse pick {trial.proposal} {number} a|b|neither"
            continue
        yield from ("You wanted", *quoted(comparison.wanted, "  ")) if comparison.wanted else ()
        yield "The change does not reach this prompt, so both sides are one answer." if comparison.same_prompt else ""
        yield from _columns(_labelled("BEFORE", comparison.before), _labelled("AFTER", comparison.after))


def _labelled(title: str, side: "Side") -> list[str]:
    breaches = [f"Breaks {rule}: {'; '.join(found)}" for rule, found in side.breaches.items()]
    return [f"{title} (skills: {', '.join(side.skills) or 'none'})", side.answer, *breaches]


def _columns(*columns: list[str]) -> Iterator[str]:
    width = max(shutil.get_terminal_size().columns // 2 - 3, 20)
    wrapped = (
        [row for line in "\n".join(texts).splitlines() for row in wrap(line, width) or [""]] for texts in columns
    )
    return (f"| {left:<{width}} | {right}" for left, right in zip_longest(*wrapped, fillvalue=""))
