"""A stand-in for the Qdrant server: the few REST routes that we use, answered by qdrant-client's local mode."""

import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pydantic import ValidationError
from pydantic_core import to_jsonable_python
from qdrant_client import QdrantClient, models


class QdrantStandIn:
    def __init__(self, api_key, address=("127.0.0.1", 0)):
        self.api_key, self.is_down, self.queries = api_key, False, 0
        self._lock = threading.Lock()
        self.wipe()
        self.server = ThreadingHTTPServer(address, _handler(self))
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def wipe(self):
        self.store = QdrantClient(":memory:")

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def answer(self, method, path, key, body):
        if path == "/readyz":
            return 200, True
        if self.is_down or key != self.api_key:
            return 503 if self.is_down else 401, None
        with self._lock:
            if path == "/collections":
                return 200, self.store.get_collections()
            name, route = re.fullmatch(r"/collections/([^/]+)(.*)", path).groups()
            if route and route != "/exists" and not self.store.collection_exists(name):
                return 404, None
            try:
                return 200, self._in_collection(name, method, route, body)
            except ValidationError:
                return 400, None

    def _in_collection(self, name, method, route, body):
        store = self.store
        match method, route:
            case "GET", "/exists":
                return {"exists": store.collection_exists(name)}
            case "PUT", "":
                return store.create_collection(name, models.CreateCollection.model_validate_json(body).vectors)
            case "DELETE", "":
                return store.delete_collection(name)
            case "PUT", "/index":  # Local mode has no payload indexes.
                models.CreateFieldIndex.model_validate_json(body)
                return {"operation_id": 0, "status": "completed"}
            case "PUT", "/points":
                return store.upsert(name, models.PointsList.model_validate_json(body).points)
            case "POST", "/points":
                return store.retrieve(name, models.PointRequest.model_validate_json(body).ids)
            case "POST", "/points/count":
                return store.count(name)
            case "POST", "/points/query":
                self.queries += 1
                query = models.QueryRequest.model_validate_json(body)
                return store.query_points(name, query.query, query_filter=query.filter, limit=query.limit)
        raise AssertionError(f"the stand-in has no route {method} {route}")


def _handler(stand_in):
    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, result = stand_in.answer(self.command, self.path.partition("?")[0], self.headers["api-key"], body)
            content = json.dumps({"result": to_jsonable_python(result), "status": "ok", "time": 0}).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_PUT = do_POST = do_DELETE = respond  # noqa: N815

        def log_message(self, *_):
            pass

    return Handler


if __name__ == "__main__":
    QdrantStandIn(os.environ["QDRANT__SERVICE__API_KEY"], ("0.0.0.0", 6333))
    threading.Event().wait()
