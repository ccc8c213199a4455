"""Strength: each support or use adds to it, and all of it halves every sixty days.

Since every part decays alike, one moment describes the whole curve: the moment at which it falls to FADED.
"""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta

HALF_LIFE = timedelta(days=60)
FADED = 0.1
SUPPORT = 1.0
USE = 0.5


def fading_time(events: Sequence[tuple[datetime, float]]) -> datetime:
    latest = max(at for at, _ in events)
    then = sum(weight * 0.5 ** ((latest - at) / HALF_LIFE) for at, weight in events)
    return latest + HALF_LIFE * math.log2(then / FADED)


def strength_at(now: datetime, fades_at: datetime) -> float:
    return round(FADED * math.pow(2, min((fades_at - now) / HALF_LIFE, 20)), 3)
