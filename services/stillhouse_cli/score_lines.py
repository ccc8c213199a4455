"""A model's score, as lines for a person to read."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from stillhouse_cli.terminal import quoted, table

if TYPE_CHECKING:
    from stillhouse.exam import ModelScore


def score_lines(score: "ModelScore") -> Iterator[str]:
    yield from (f"{score.model}, on a small model-labelled set", "")
    yield from table({check.name.capitalize(): f"{check.passed:>2} of {check.total}" for check in score.checks})
    # No total: a model that never learns anything would collect points for valid replies and for chatter.
    weak = [check.name for check in score.checks if check.passed * 2 <= check.total]
    if weak:
        yield f"\nIt missed half or more of: {', '.join(weak)}."
    for check in score.checks:
        yield from [f"\nMisses in {check.name}"] if check.misses else []
        yield from (line for miss in check.misses for line in quoted(miss, "  "))
    tokens = f"{score.prompt_tokens:,} tokens read and {score.reply_tokens:,} written"
    yield f"\n{score.calls} calls, {tokens}, {score.seconds:.0f} seconds."
