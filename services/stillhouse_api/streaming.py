"""Server-sent events, from work that waits for the model in a thread."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_jsonable_python
from starlette.concurrency import run_in_threadpool

from stillhouse_api.failures import refusal_for

QUIET_SECONDS = 5.0
MEDIA_TYPE = "text/event-stream"

Emit = Callable[[object], None]
"""Sends one event: a string as it is, and anything else as JSON."""


async def event_stream(request: Request, work: Callable[[Emit], None]) -> Response:
    """A failure before the first event is an ordinary error, if it comes soon. A later one is the last event."""
    loop = asyncio.get_running_loop()
    events = asyncio.Queue[str | Exception | None]()

    def emit(event: object) -> None:
        loop.call_soon_threadsafe(events.put_nowait, _framed(event))

    async def run() -> None:
        try:
            async with request.app.state.lanes.place("chat", request):
                await run_in_threadpool(work, emit)
        except Exception as error:
            events.put_nowait(error)
        events.put_nowait(None)

    async def next_event() -> str | Exception | None:
        with suppress(TimeoutError):
            return await asyncio.wait_for(events.get(), QUIET_SECONDS)
        return ": waiting\n\n"  # Or a client or a proxy would take the silence for a hang.

    async def all_events(event: str | Exception | None) -> AsyncIterator[str]:
        while isinstance(event, str):
            yield event
            event = await next_event()
        if event:
            yield _framed(refusal_for(request, event).content(request.url.path))

    request.state.work = asyncio.create_task(run())  # The loop keeps only a weak reference.
    first = await next_event()
    if isinstance(first, Exception):
        raise first
    return StreamingResponse(all_events(first), media_type=MEDIA_TYPE, headers={"X-Accel-Buffering": "no"})


def _framed(event: object) -> str:
    return f"data: {event if isinstance(event, str) else json.dumps(to_jsonable_python(event))}\n\n"
