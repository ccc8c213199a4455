"""`distill` and `remember`: episodes become patterns, and new patterns are compared with their neighbours.

`pipeline` has the order of the work: sift, read, evolve. `distilling` starts or resumes a run of it.
"""

from stillhouse.distill.distiller import DistillReport
from stillhouse.distill.distilling import DistillPlan, distill_episodes, plan_distill
from stillhouse.distill.evolution import ANSWERS, RELATIONS, UNRELATED, JudgeStep, judge
from stillhouse.distill.live_replay import ask_again
from stillhouse.distill.packing import Piece, pack
from stillhouse.distill.pairing import Pair, PairSide
from stillhouse.distill.pipeline import DISTILL, EVOLVE
from stillhouse.distill.reading import Lesson, ReadStep, labels, read, room_in
from stillhouse.distill.remembering import remember
from stillhouse.distill.screening import Accepted, Dropped, Screen

__all__ = [
    "ANSWERS",
    "DISTILL",
    "EVOLVE",
    "RELATIONS",
    "UNRELATED",
    "Accepted",
    "DistillPlan",
    "DistillReport",
    "Dropped",
    "JudgeStep",
    "Lesson",
    "Pair",
    "PairSide",
    "Piece",
    "ReadStep",
    "Screen",
    "ask_again",
    "distill_episodes",
    "judge",
    "labels",
    "pack",
    "plan_distill",
    "read",
    "remember",
    "room_in",
]
