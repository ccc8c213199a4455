"""`insight`, the other layers and `cycle`: patterns become proposals, which change nothing until they are approved.

A layer is one module that plans briefs and drafts a change from each. `pipeline` runs any of them.
"""

from stillhouse.growth.drafting import REASON_CHARACTERS, ProposalDraft, sentence
from stillhouse.growth.growing import CycleReport, GrowthReport, cycle, grow
from stillhouse.growth.pipeline import GROWTH, LAYERS, Decided, DraftStep, draft
from stillhouse.growth.planning import Brief

__all__ = [
    "GROWTH",
    "LAYERS",
    "REASON_CHARACTERS",
    "Brief",
    "CycleReport",
    "Decided",
    "DraftStep",
    "GrowthReport",
    "ProposalDraft",
    "cycle",
    "draft",
    "grow",
    "sentence",
]
