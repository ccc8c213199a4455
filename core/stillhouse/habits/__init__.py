"""What the agent's texts have in common, and which of that the owner and the audience reward.

`texts` gathers them with their outcomes, and `traits` lists what may differ. `contrasts` and `stock_phrases`
find what does. `complaints` reads what the owner asked for, and `since` says whether an approval did any good.
"""

from stillhouse.habits.complaints import (
    COMPLAINTS,
    OTHER,
    Wish,
    read_complaints,
    standing_orders,
    subject_of,
    wishes_in,
)
from stillhouse.habits.contrasts import Finding, audience_findings, best_form, occasions, owner_findings
from stillhouse.habits.odds import chance_of_split
from stillhouse.habits.since import Effect, effects
from stillhouse.habits.stock_phrases import tics
from stillhouse.habits.texts import NAMES, Text, by_kind, texts_of
from stillhouse.habits.traits import trait_for

__all__ = [
    "COMPLAINTS",
    "NAMES",
    "OTHER",
    "Effect",
    "Finding",
    "Text",
    "Wish",
    "audience_findings",
    "best_form",
    "by_kind",
    "chance_of_split",
    "effects",
    "occasions",
    "owner_findings",
    "read_complaints",
    "standing_orders",
    "subject_of",
    "texts_of",
    "tics",
    "trait_for",
    "wishes_in",
]
