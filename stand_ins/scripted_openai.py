"""A stand-in for a server with OpenAI's API, which answers from the same scripts as the one for Ollama."""

import json

from stand_ins.scripted_ollama import Http, Pieces, ScriptedOllama


def _event(text, ending):
    return f"data: {json.dumps({'choices': [{'delta': {'content': text}, 'finish_reason': ending}]})}\n\n".encode()


class ScriptedOpenAI(ScriptedOllama):
    def __init__(self):
        super().__init__()
        self.models = [{"id": "local-chat", "max_model_len": 8192}, {"id": "local-embedder", "meta": {"size": 1}}]

    def answer(self, path, body):
        if path == "/v1/models":
            return Http(200, {"data": self.models})
        if path == "/v1/embeddings":
            vectors = super().answer("/api/embed", body).body["embeddings"]
            return Http(200, {"data": [{"index": n, "embedding": v} for n, v in reversed(list(enumerate(vectors)))]})
        if path != "/v1/chat/completions":
            return Http(404, {"error": {"message": "no such route"}})
        schema = {"format": body["response_format"]["json_schema"]["schema"]} if "response_format" in body else {}
        reply = super().answer("/api/chat", body | schema)
        if isinstance(reply, Pieces):
            reply.line = _event
        if not isinstance(reply, Http) or reply.status != 200 or isinstance(reply.body, bytes):
            return reply
        choice = {"message": {"content": reply.body["message"]["content"]}, "finish_reason": reply.body["done_reason"]}
        return Http(200, {"choices": [choice], "usage": {"prompt_tokens": 70, "completion_tokens": 7}})
