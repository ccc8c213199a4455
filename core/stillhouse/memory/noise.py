"""The noise pile: episodes that the gate has set aside. They stay whole in the log, and can come back."""

import os
from datetime import datetime
from pathlib import Path

from stillhouse.errors import NotFound
from stillhouse.store.database import Database
from stillhouse.store.files import private_opener
from stillhouse.store.records import Record, canonical, stamp

NOISE_FORMAT = 1
EXTREME_SHARE = 0.5
FEWEST_FOR_A_WARNING = 10


class Gated(Record):
    id: str
    at: datetime
    noise_score: float


class NoisePile:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._folder = folder

    def set_aside(self, scores: dict[str, float], gate: str, now: datetime) -> None:
        self._database.execute_many(
            "UPDATE episodes SET gated_by = ?, noise_score = ? WHERE id = ?",
            [(gate, score, episode) for episode, score in scores.items()],
        )
        self._note([{"event": "gated", "episode": e, "score": s, "gate": gate} for e, s in scores.items()], now)

    def readmit(self, episodes: list[str], now: datetime) -> None:
        self._database.execute_many("UPDATE episodes SET gated_by = NULL WHERE id = ?", [(e,) for e in episodes])
        self._note([{"event": "readmitted", "episode": episode} for episode in episodes], now)

    def admit_for_good(self, episode: str, now: datetime) -> None:
        """The owner's word, which no later gate overrules."""
        with self._database.transaction():
            if not self._database.value("SELECT 1 FROM episodes WHERE id = ? AND gated_by IS NOT NULL", episode):
                raise NotFound(f"{episode} is not in the noise pile. `stillhouse noise` lists what is.")
            self.mark_admitted(episode)
            self.readmit([episode], now)

    def mark_admitted(self, episode: str) -> None:
        self._database.execute("UPDATE episodes SET admitted = 1, gated_by = NULL WHERE id = ?", episode)

    def admitted(self) -> list[str]:
        return self._database.column("SELECT id FROM episodes WHERE admitted ORDER BY seq")

    def contents(self) -> list[Gated]:
        sql = "SELECT * FROM episodes WHERE unread IS NOT NULL AND gated_by IS NOT NULL ORDER BY seq DESC"
        return [Gated(**row) for row in self._database.rows(sql)]

    def _note(self, events: list[dict[str, object]], now: datetime) -> None:
        if events:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            with open(self._folder / f"noise-{stamp(now)[:10]}.jsonl", "ab", opener=private_opener) as file:
                file.writelines(canonical({"format": NOISE_FORMAT, "at": now} | event) + b"\n" for event in events)
                file.flush()
                os.fsync(file.fileno())


def share_warning(gated: int, total: int) -> str | None:
    if total < FEWEST_FOR_A_WARNING or gated <= total * EXTREME_SHARE:
        return None
    return (
        f"The noise gate set aside {gated} of {total} episodes. Look at `stillhouse noise`; "
        "if they matter, narrow views/noise.md or raise its strictness."
    )
