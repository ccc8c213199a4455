"""Requests that may take long wait here, in the event loop. So the threads stay free for `pause` and the like."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import HTTPException, Request

from stillhouse.errors import Cancelled
from stillhouse.llm import stopped_by
from stillhouse_api.binding import Lane

AT_ONCE: dict[Lane, int] = {"chat": 1, "embedder": 4, "adapter": 2, "challenge": 2, "checks": 2}
MOST_WAITING = 64  # Each holds a connection, and a Mac allows a process 256 open files.
RETRY_SECONDS = 30


class Lanes:
    def __init__(self) -> None:
        self._free = {lane: asyncio.Semaphore(count) for lane, count in AT_ONCE.items()}
        self._present = dict.fromkeys(AT_ONCE, 0)

    @asynccontextmanager
    async def place(self, lane: Lane, request: Request) -> AsyncIterator[None]:
        """In the block, a wait for the model ends when the caller has gone."""
        if self._present[lane] >= MOST_WAITING:
            message = f"{MOST_WAITING} requests are waiting already. Try later; `stillhouse status` shows a hung model."
            raise HTTPException(503, message, {"Retry-After": str(RETRY_SECONDS)})
        self._present[lane] += 1
        leaving = asyncio.create_task(_until_gone(request))
        entering = asyncio.create_task(self._free[lane].acquire())

        def raise_if_gone() -> None:
            if leaving.done():
                raise Cancelled("The caller has closed the connection.")

        try:
            await asyncio.wait([leaving, entering], return_when=asyncio.FIRST_COMPLETED)
            raise_if_gone()
            with stopped_by(raise_if_gone):  # The route's thread gets a copy of this context.
                yield
        finally:
            self._present[lane] -= 1
            leaving.cancel()
            if not entering.cancel():
                self._free[lane].release()


async def _until_gone(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
