"""`doctor --model` and `doctor --notes`: scoring the chat model."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from stillhouse_cli.app import expected_failures
from stillhouse_cli.homes import local_workspace, opened, server_for
from stillhouse_cli.terminal import progress_bar, quoted, show, table

if TYPE_CHECKING:
    from stillhouse.exam import ModelScore


def show_score(home: Path | None, *, full: bool, as_json: bool) -> None:
    from stillhouse.exam import score_model

    with expected_failures(), server_for(home) as server, progress_bar() as progress:
        if server:
            score = server.score_model(full=full, progress=progress)
        else:
            with local_workspace(home) as workspace:
                score = score_model(workspace, progress, full=full)
    show(score, score_lines(score), as_json=as_json)


def show_notes_score(home: Path | None, *, as_json: bool) -> None:
    with expected_failures(), opened(home) as agent, progress_bar() as progress:
        sitting = agent.score_notes(progress=progress)
    show(sitting, [sitting.remark, f"The check's bar is now {sitting.bar:g}."], as_json=as_json)


def score_lines(score: "ModelScore") -> Iterator[str]:
    yield from (f"{score.model}, on a small model-labelled set", "")
    yield from table({check.name.capitalize(): f"{check.passed:>2} of {check.total}" for check in score.checks})
    # No total: a model that never learns anything would collect points for valid replies and for chatter.
    weak = [check.name for check in score.checks if check.passed * 2 <= check.total]
    if weak:
        yield f"\nIt missed half or more of: {', '.join(weak)}."
    if score.failure:
        yield f"\nIt fails the exam ({score.failure}), so in this home it closes and merges no pattern."
    for check in score.checks:
        if check.misses:
            yield f"\nMisses in {check.name}"
        yield from (line for miss in check.misses for line in quoted(miss, "  "))
    tokens = f"{score.prompt_tokens:,} tokens read and {score.reply_tokens:,} written"
    yield f"\n{score.calls} calls, {tokens}, {score.seconds:.0f} seconds."
