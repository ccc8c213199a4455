"""A backend for a hosted service with OpenAI's chat API. Set HOSTED_URL and HOSTED_KEY."""

import os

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

    def chat(self, request: ChatRequest) -> ChatReply:
        body = {
            "model": request.model,
            "messages": [message.model_dump() for message in request.messages],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": request.reply_schema},
            },
            "max_tokens": request.options.reply_tokens,
            "temperature": request.options.temperature,
        }
        try:
            response = self._client.post("/chat/completions", json=body)
        except httpx.RequestError as error:
            raise ModelUnavailable("The service does not answer. Check HOSTED_URL.") from error
        if not response.is_success:
            failure = CallFailed if response.status_code == 400 else ModelUnavailable
            raise failure(f"The service answered HTTP {response.status_code}.")
        reply = response.json()
        return ChatReply(
            content=reply["choices"][0]["message"]["content"] or "",
            complete=reply["choices"][0]["finish_reason"] == "stop",
            prompt_tokens=reply["usage"]["prompt_tokens"],
            reply_tokens=reply["usage"]["completion_tokens"],
        )

    def close(self) -> None:
        self._client.close()
