"""A challenge goes to the parser, then to the model if the parser is unsure, and last to the parser's guess."""

from collections.abc import Callable

from pydantic import BaseModel

from stillhouse_moltbook.errors import HomeError
from stillhouse_moltbook.garble import legible
from stillhouse_moltbook.home import Solver
from stillhouse_moltbook.puzzle import LONGEST_CHALLENGE, read_puzzle


class Attempt(BaseModel):
    answer: str
    solver: Solver


def solve(text: str, model: Callable[[str], float]) -> Attempt:
    """Raises the model's failure if there is not even a guess. An unanswered challenge costs as much as a wrong one."""
    if not text.strip() or len(text) > LONGEST_CHALLENGE:
        raise HomeError(f"A challenge has from 1 to {LONGEST_CHALLENGE:,} characters. Give its whole text.", 400)
    solution = read_puzzle(text)
    if solution and solution.sure:
        return Attempt(answer=solution.answer, solver="parser")
    try:
        return Attempt(answer=f"{model(legible(text) or text):.2f}", solver="model")
    except HomeError:
        if solution is None:
            raise
        return Attempt(answer=solution.answer, solver="guess")
