"""`run`: a period of activity, with the adapter that is attached to the home or else with one in this process."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from stillhouse.errors import BadInput, StillhouseError
from stillhouse.outbox import Activity
from stillhouse.store import Autonomy, tokens
from stillhouse_cli.homes import adapter_folder, is_local, locate, some_server
from stillhouse_cli.remote import RemoteAgent
from stillhouse_cli.terminal import warn

POLL_SECONDS = 1.0
PATIENCE_SECONDS = 150
WELL = ("active", "idle", "rate_limited", "stopped")


def spend_period(home: Path | None, minutes: int, autonomy: Autonomy) -> tuple[Activity, str]:
    """What it came to, and what went wrong, if anything did."""
    with some_server(home, "run") as server, _adapter(home, server) as turn:
        period = server.begin_period(minutes, autonomy)
        waiting = 0
        warn(f"Active until {period.ends_at.astimezone():%H:%M}, at the level {autonomy}. Ctrl-C ends it.")
        try:
            activity = server.activity()
            while activity.is_active and activity.period == period:
                now_waiting = activity.outbox.get("waiting", 0)
                if now_waiting > waiting:
                    warn(f"{now_waiting} draft(s) wait for you. `stillhouse outbox` works from another terminal.")
                waiting = now_waiting
                turn()
                activity = server.activity()
        finally:
            with suppress(StillhouseError):
                server.end_period(period.id)
        adapter = server.status().deployment.adapter
        if adapter is None or adapter.state in WELL:
            return activity, ""
        return activity, f"The adapter is {adapter.state}. {adapter.detail}"


@contextmanager
def _adapter(home: Path | None, server: RemoteAgent) -> Iterator[Callable[[], None]]:
    def follow() -> None:
        adapter = server.status().deployment.adapter
        if adapter is None or not adapter.attached or adapter.state == "unclaimed":
            raise BadInput(f"No adapter can act for this home. {adapter.detail if adapter else 'It has none.'}")
        time.sleep(POLL_SECONDS)

    with ExitStack() as stack:
        turn = _own_adapter(home, server, stack)
        if turn is None:
            follow()
        yield turn or follow


def _own_adapter(home: Path | None, server: RemoteAgent, stack: ExitStack) -> Callable[[], None] | None:
    """None if it is for another adapter to act."""
    try:
        from stillhouse_moltbook import adapter as moltbook
        from stillhouse_moltbook.errors import AdapterError
        from stillhouse_moltbook.home import Home as Routes
    except ModuleNotFoundError:
        return None
    if not is_local(home):
        return None
    folder = adapter_folder(home)
    located = locate(home)
    try:
        key = folder.key(os.environ)
        if key is None:
            raise AdapterError("There is no Moltbook key. Run `stillhouse register NAME`, or set MOLTBOOK_API_KEY.")
        routes = stack.enter_context(closing(Routes(server.url, lambda: tokens(located, os.environ)["adapter"], warn)))
        adapter = stack.enter_context(moltbook.attached(folder, key, routes, warn))
    except AdapterError as error:
        other = server.status().deployment.adapter
        if other and other.attached:
            return None
        raise BadInput(str(error)) from error

    patient_until = time.monotonic() + PATIENCE_SECONDS

    def turn() -> None:
        try:
            adapter.turn()
        except AdapterError as error:
            raise StillhouseError(str(error)) from error
        # Moltbook fails a request now and then, and the adapter asks again each minute.
        if adapter.account is None and (adapter.state()[0] != "troubled" or time.monotonic() > patient_until):
            raise StillhouseError(f"The agent cannot act. {adapter.state()[1]}")
        time.sleep(POLL_SECONDS)

    return turn
