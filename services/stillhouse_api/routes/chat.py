"""An answer, as it is written."""

from fastapi import APIRouter, Request, Response

from stillhouse import Agent
from stillhouse_api.calls import Owner
from stillhouse_api.endpoints import Question
from stillhouse_api.streaming import MEDIA_TYPE, Emit, event_stream

router = APIRouter(tags=["gate"])


@router.post("/ask/stream", response_class=Response, responses={200: {"content": {MEDIA_TYPE: {}}}})
async def ask_streamed(call: Owner, request: Request, body: Question) -> Response:
    """The same as `/ask`, as server-sent events: `progress`, `words` and `notice`, and at last `answer` or `error`."""

    def answer(emit: Emit) -> None:
        def progress(stage: str, done: int, total: int) -> None:
            emit({"progress": {"stage": stage, "done": done, "total": total}})

        with call.host.until_stopped(), call.host.workspace(lambda notice: emit({"notice": notice})) as workspace:
            agent = Agent(workspace)
            emit({"answer": agent.ask(**dict(body), on_words=lambda words: emit({"words": words}), progress=progress)})

    return await event_stream(request, answer)
