"""Keeps a real model's replies in a folder, so that a slow measurement can be stopped and taken up again."""

from stillhouse.llm.protocol import ChatReply
from stillhouse.store.records import digest


class RememberingModel:
    def __init__(self, server, folder):
        self._server = server
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def chat(self, request):
        path = self._folder / f"{digest(request)}.json"
        if not path.exists():
            path.write_text(self._server.chat(request).model_dump_json())
        return ChatReply.model_validate_json(path.read_text())

    def embed(self, request):
        return self._server.embed(request)
