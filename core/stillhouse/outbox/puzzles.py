"""The step that reads a word problem. The model names the numbers and the operations, and code does the sum."""

from collections import Counter
from fractions import Fraction
from operator import add, mul, sub, truediv
from typing import Literal

from pydantic import Field

from stillhouse.errors import CallFailed
from stillhouse.llm.budget import Section
from stillhouse.llm.chat import Chat, Task
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.memory.memory import Memory
from stillhouse.runs.pipeline import Pipeline, RunContext, one_result
from stillhouse.store.records import Record

MOST_STEPS = 3
LARGEST = 1e9

_OPERATIONS = {"add": add, "subtract": sub, "multiply": mul, "divide": truediv}


class PuzzleSnapshot(Record):
    task: Task
    text: str


class Solved(Record):
    answer: float

    def apply(self, memory: Memory) -> Counter[str]:
        return Counter({"puzzles.read_by_model": 1})


class _Step(Record):
    operation: Literal["add", "subtract", "multiply", "divide"]
    number: float = Field(allow_inf_nan=False)


class _Sum(Record):
    first: float = Field(allow_inf_nan=False)
    steps: list[_Step]


def read_puzzle(snapshot: PuzzleSnapshot, context: RunContext) -> Solved:
    chat = Chat(context.journal, snapshot.task.seeded(context.run.seed))
    fence = Fence(chat.task.seed)
    request = fill(chat.task.prompts["puzzle"], tag=fence.tag, problem=fence.around(snapshot.text))
    read = chat.ask([Section("user", request)], _Sum, {"steps": {"minItems": 1, "maxItems": MOST_STEPS}})
    total = Fraction(str(read.first))
    for step in read.steps:
        number = Fraction(str(step.number))
        if step.operation == "divide" and not number:
            raise CallFailed("The model read the problem as a division by zero.")
        total = _OPERATIONS[step.operation](total, number)
    if not read.steps or abs(total) > LARGEST:
        raise CallFailed("The model found no sensible sum in the problem.")
    return Solved(answer=float(total))


PUZZLE = Pipeline("puzzle", version=1, snapshot_type=PuzzleSnapshot, work=one_result(read_puzzle))
