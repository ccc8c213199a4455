"""A backend for a hosted service with OpenAI's chat API. Set HOSTED_URL and HOSTED_KEY."""

import json
import os
from collections.abc import Iterator
from typing import Any

import httpx

from stillhouse.backend import CallFailed, ChatReply, ChatRequest, ModelInfo, ModelUnavailable


class Hosted:
    def __init__(self) -> None:
        url, key = os.environ.get("HOSTED_URL"), os.environ.get("HOSTED_KEY")
        if not (url and key):
            raise ModelUnavailable("Set HOSTED_URL and HOSTED_KEY.")
        self._client = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=300)

    def describe(self, model: str) -> ModelInfo:
        return ModelInfo(name=model, digest=model)

    def chat(self, request: ChatRequest) -> Iterator[str | ChatReply]:
        text = ""
        ending = None
        usage: dict[str, int] = {}
        for event in self._events(request):
            usage = event.get("usage") or usage
            for choice in event["choices"]:
                ending = choice.get("finish_reason") or ending
                piece = choice["delta"].get("content") or ""
                text += piece
                yield piece
        yield ChatReply(
            content=text,
            complete=ending == "stop",
            prompt_tokens=usage.get("prompt_tokens", 0),
            reply_tokens=usage.get("completion_tokens", 0),
        )

    def close(self) -> None:
        self._client.close()

    def _events(self, request: ChatRequest) -> Iterator[Any]:
        body = {
            "model": request.model,
            "messages": [message.model_dump() for message in request.messages],
            "max_tokens": request.options.reply_tokens,
            "temperature": request.options.temperature,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        if request.reply_schema is not None:
            schema = {"name": "reply", "schema": request.reply_schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        try:
            with self._client.stream("POST", "/chat/completions", json=body) as response:
                if not response.is_success:
                    failure = CallFailed if response.status_code == 400 else ModelUnavailable
                    raise failure(f"The service answered HTTP {response.status_code}.")
                for line in response.iter_lines():
                    if line.startswith("data: {"):
                        yield json.loads(line.removeprefix("data: "))
        except httpx.RequestError as error:
            raise ModelUnavailable("The service does not answer. Check HOSTED_URL.") from error
