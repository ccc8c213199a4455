"""`insight`, the other layers and `cycle`: patterns become proposals, which change nothing until they are approved.

A layer is one module that plans cases and drafts a change from each. `pipeline` runs any of them.
"""

from stillhouse.growth.drafting import REASON_CHARACTERS, sentence
from stillhouse.growth.growing import CycleReport, GrowthReport, cycle, grow
from stillhouse.growth.pipeline import GROWTH, LAYERS, Decided

__all__ = [
    "GROWTH",
    "LAYERS",
    "REASON_CHARACTERS",
    "CycleReport",
    "Decided",
    "GrowthReport",
    "cycle",
    "grow",
    "sentence",
]
