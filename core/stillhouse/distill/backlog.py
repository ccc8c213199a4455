"""Years of imported history must not hold up what happened today."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from stillhouse.memory.episodes import Unread

HISTORY_AFTER = timedelta(days=30)


def in_turn(
    unread: Sequence[Unread], imported: Mapping[str, datetime], now: datetime, most: int | None
) -> list[Unread]:
    """The last month in its order, and then older imports, newest first. `imported` is newest first too.

    Only the newest `most` of the imported are taken.
    """
    by_id = {item.episode: item for item in unread}
    waiting = sorted((by_id[name] for name in imported if name in by_id), key=lambda item: item.failures)
    taken = waiting[:most]
    history = [item for item in taken if now - imported[item.episode] > HISTORY_AFTER]
    recent = {item.episode for item in taken} - {item.episode for item in history}
    return [item for item in unread if item.episode in recent or item.episode not in imported] + history
