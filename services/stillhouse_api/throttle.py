"""The limit on the rate of requests. Each kind of caller has its own allowance, so that none can shut another out."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

BURST_SECONDS = 10


@dataclass
class Throttle:
    per_second: int
    clock: Callable[[], float] = time.monotonic
    _paid_until: dict[str, float] = field(default_factory=dict)

    def admits(self, caller: str) -> bool:
        now = self.clock()
        paid_until = max(self._paid_until.get(caller, now), now) + 1 / self.per_second
        if paid_until > now + BURST_SECONDS:
            return False
        self._paid_until[caller] = paid_until
        return True
