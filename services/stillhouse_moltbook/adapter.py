"""The adapter's loop: follow the home's orders, and keep it told of how things stand."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from threading import Event, Thread
from typing import get_args

from stillhouse_moltbook.account import UNCLAIMED, profile
from stillhouse_moltbook.client import SITE, Client
from stillhouse_moltbook.errors import AdapterError, HomeError
from stillhouse_moltbook.folder import Folder
from stillhouse_moltbook.home import Home, Orders, Period
from stillhouse_moltbook.ledger import Cause, Clock, Ledger
from stillhouse_moltbook.publishing import Publisher
from stillhouse_moltbook.reading import Reader
from stillhouse_moltbook.shapes import Profile
from stillhouse_moltbook.site import Site

TURN_SECONDS = 3.0
BEAT_SECONDS = 30.0
ROUND_EVERY = timedelta(minutes=5)
ASK_AGAIN = timedelta(minutes=1)
WORTH_WAITING = timedelta(seconds=90)


class Adapter:
    def __init__(self, site: Site, home: Home, say: Callable[[str], None]) -> None:
        self._site = site
        self._home = home
        self._say = say
        self._ledger = site.ledger
        self._clock = site.ledger.clock
        self._publisher = Publisher(site, home, say)
        self._account_asked_at: datetime | None = None
        self._round: tuple[str, datetime] | None = None
        self._reported = ("", ""), self._clock()
        self.account: Profile | None = None
        self.orders: Orders | None = None
        self.trouble = ""
        """Why the last round, or the last look at the account, broke off."""

    def turn(self) -> None:
        """Do what can be done now. Only a failure of the home's own routes is raised."""
        self._publisher.go_on()
        account = self._known_account()
        if account:
            self.orders = orders = self._home.orders()
            if not self._ledger.entries.flight:
                for parcel in orders.unsettled:
                    self._publisher.find_outcome(parcel, account)
            self._publisher.publish(orders.released, account)
            if orders.period:
                self._spend(orders.period, orders, account)
        reported, at = self._reported
        if self.state() != reported or abs(self._clock() - at).total_seconds() > BEAT_SECONDS:
            self.report()

    def state(self) -> tuple[str, str]:
        holds = [hold for hold in self._ledger.holds() if hold.cause != "cooldown"]
        hold = min(holds, key=lambda hold: get_args(Cause).index(hold.cause), default=None)
        if hold:
            what = {"read": "reading", "comment": "commenting", "post": "posting"}.get(hold.lane, "writing")
            return hold.cause, f"No {what} until {hold.until:%Y-%m-%d %H:%M} UTC. {hold.detail}"
        if self.trouble:
            return "unclaimed" if self.trouble == UNCLAIMED else "troubled", self.trouble
        is_active = self.orders and self.orders.period and not self.orders.paused
        return "active" if is_active else "idle", f"It acts as {self.account.name[:40]}." if self.account else ""

    def report(self, *, leaving: bool = False) -> None:
        state, detail = self.state()
        self._reported = (state, detail), self._clock()
        self._home.report("stopped" if leaving and state in ("active", "idle") else state, detail, leaving=leaving)

    def _known_account(self) -> Profile | None:
        now = self._clock()
        asked_at = self._account_asked_at
        if self.account is None and (asked_at is None or abs(now - asked_at) >= ASK_AGAIN):
            self._account_asked_at = now
            with self._noting_trouble():
                self.account = profile(self._site)
                if self.account is None:
                    raise AdapterError(UNCLAIMED)
                self._ledger.lift("unclaimed")
        return self.account

    def _spend(self, period: Period, orders: Orders, account: Profile) -> None:
        now = self._clock()
        last_period, last_at = self._round or ("", self._clock())
        is_due = last_period != period.id or (now < period.ends_at and abs(now - last_at) >= ROUND_EVERY)
        is_writing = bool(self._ledger.entries.flight)  # A round could outlast its challenge.
        has_more_to_send = not orders.paused and self._publisher.sendable(orders.released, WORTH_WAITING)
        if is_due and not orders.paused and not is_writing:
            with self._noting_trouble():
                Reader(self._site, self._home, account.name, self._say).go_round(orders)
            self._round = period.id, self._clock()
        elif now >= period.ends_at and not (is_writing or orders.unsettled or has_more_to_send):
            self._home.end(period)
            self.orders = orders.model_copy(update={"period": None})

    @contextmanager
    def _noting_trouble(self) -> Iterator[None]:
        try:
            yield
            self.trouble = ""
        except AdapterError as error:
            if isinstance(error, HomeError) and error.status == 409 and not self._may_act():
                return  # The owner paused it, or ended the period, in mid-round.
            if str(error) != self.trouble:
                self._say(str(error))
            self.trouble = str(error)

    def _may_act(self) -> bool:
        orders = self._home.orders()
        return bool(orders.period and not orders.paused)


@contextmanager
def attached(
    folder: Folder,
    key: str,
    home: Home,
    say: Callable[[str], None],
    *,
    on_beat: Callable[[], None] = lambda: None,
    clock: Clock = lambda: datetime.now(UTC),
    sleep: Callable[[float], None] = time.sleep,
) -> Iterator[Adapter]:
    """Hold the folder, and the home's one place for an adapter."""
    with folder.held("run"), closing(Client(key)) as client:
        ledger = Ledger(folder, clock)
        stopping = Event()
        ledger.lift("key_refused")  # The owner may have mended it.
        adapter = Adapter(Site(client, ledger, sleep), home, say)
        home.name = f"{SITE}/{ledger.entries.name}"

        def beat() -> None:
            """In a thread, since a turn may wait many minutes for the model."""
            while not stopping.wait(BEAT_SECONDS):
                with suppress(HomeError):
                    adapter.report()
                    on_beat()

        adapter.report()
        on_beat()
        thread = Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield adapter
        finally:
            stopping.set()
            thread.join()
            with suppress(HomeError):
                adapter.report(leaving=True)
