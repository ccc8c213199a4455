"""Opens a home. What a crash or an upgrade left has to be finished first, and that spans the features' stores."""

from collections.abc import Callable, Mapping
from datetime import datetime

from stillhouse.decisions import redo, settle_decisions
from stillhouse.erasure import finish_erasure
from stillhouse.errors import Notify
from stillhouse.store.home import Home
from stillhouse.workspace import Shared, Tenancy, Upkeep, Workspace

_UPKEEP = Upkeep(redo, settle_decisions, finish_erasure)


def open_workspace(
    home: Home,
    environment: Mapping[str, str],
    notify: Notify,
    clock: Callable[[], datetime],
    shared: Shared | None = None,
    tenancy: Tenancy | None = None,
) -> Workspace:
    return Workspace(home, environment, notify, clock, _UPKEEP, shared, tenancy)
