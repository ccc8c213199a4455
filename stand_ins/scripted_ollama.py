"""A stand-in for Ollama: a real HTTP server on loopback, which gives scripted replies and keeps each request."""

import json
import math
import re
import select
import socket
import threading
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

CHAT_MODEL, EMBEDDING_MODEL = "qwen3.5:9b", "nomic-embed-text"
FILLER_WORDS = {"a", "an", "and", "the", "is", "in", "of", "on", "to", "it", "when", "so", "i"}


@dataclass
class Http:
    """A reply other than a normal chat answer."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass
class Hang:
    """No answer, until the client closes the connection. With `drip`, a byte goes out at each such pause."""

    drip: float | None = None
    began: threading.Event = field(default_factory=threading.Event)
    dropped: threading.Event = field(default_factory=threading.Event)

    def hold(self, connection):
        self.began.set()
        with suppress(ConnectionError):
            if self.drip:
                connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
            while not select.select([connection], [], [], self.drip)[0]:
                connection.sendall(b" ")
        self.dropped.set()


class Pieces(Hang):
    """A streamed answer. It waits at each Event among its pieces, and hangs or breaks off if `ending` says so."""

    def __init__(self, *pieces, ending="stop"):
        super().__init__()
        self.pieces, self.ending = pieces, ending

    def hold(self, connection):
        def send(data):
            connection.sendall(b"%x\r\n%s\r\n" % (len(data), data))

        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        for piece in self.pieces:
            if isinstance(piece, threading.Event):
                assert piece.wait(60)
            else:
                send(self.line(piece, None))
        if self.ending == "hang":
            super().hold(connection)
        elif self.ending != "break":
            send(self.line("", self.ending))
            send(b"")

    def line(self, text, ending):
        last = {"done": True, "done_reason": ending, "prompt_eval_count": 100, "eval_count": 10} if ending else {}
        return json.dumps({"message": {"content": text}, **last}).encode() + b"\n"


def chat_reply(content, *, thinking=None, **fields):
    message = {"role": "assistant", "content": content, "thinking": thinking}
    usage = {"prompt_eval_count": 100, "eval_count": 10}
    return Http(200, {"message": message, "done": True, "done_reason": "stop", **usage, **fields})


def unsure_reply(template, *odds):
    """A reply with its tokens' probabilities. Each ? in the template takes the likeliest option of the next odds."""
    parts = template.split("?")
    tokens = [{"token": parts[0], "logprob": 0}]
    for shares, following in zip(odds, parts[1:], strict=True):
        alternatives = [{"token": option, "logprob": math.log(share)} for option, share in shares.items()]
        chosen = max(alternatives, key=lambda alternative: alternative["logprob"])
        tokens += [chosen | {"top_logprobs": alternatives}, {"token": following, "logprob": 0}]
    return chat_reply("".join(token["token"] for token in tokens), logprobs=tokens)


def lessons(*texts, cite=("E1",)):
    return {"lessons": [{"text": text, "episodes": list(cite)} for text in texts]}


def prompt_of(request):
    return "\n".join(message["content"] for message in request["messages"])


def fields_of(request):
    """What a request asks for. Prose counts as the one field "answer", so that a script can give it as such."""
    return request["format"]["properties"] if "format" in request else {"answer": {"type": "string"}}


def compares(request):
    return "relation" in fields_of(request)


def sorts(request):
    return "within" in fields_of(request)


def rewords(request):
    return "reworded" in fields_of(request)


def as_it_is_worth(request):
    """A topic that says what it is worth is within any interest with those odds."""
    worth = re.search(r"worth (0\.\d*[1-9])", request["messages"][-1]["content"])
    if not worth:
        return {"within": "yes"}
    return unsure_reply('{"within": "?"}', {"yes": float(worth[1]), "no": 1 - float(worth[1])})


def fenced(request):
    """The fenced texts of each episode or pair in a prompt, by label."""
    prompt = request["messages"][-1]["content"]
    if compares(request):
        return {"P1": list(re.search(r"^Earlier: (.*)\nLater: (.*)$", prompt, re.MULTILINE).groups())}
    tag = re.search(r"data-[0-9a-f]{16}", prompt)[0]
    found, label = {}, None
    for heading, text in re.findall(rf"^## ([EP]\d+)\b|<{tag}>\n(.*?)\n</{tag}>", prompt, re.DOTALL | re.MULTILINE):
        if heading:
            found[label := heading] = []
        else:
            found[label].append(text)
    return found


def _forwards(text):
    return re.sub(r"Backwards: (.+)", lambda found: f"Lesson: {' '.join(reversed(found[1].split(' ')))}", text)


def marked_lessons(request):
    """The rest of each line that begins with "Lesson:" is a lesson of its episode."""
    found = [
        lessons(lesson, cite=[label])["lessons"][0]
        for label, texts in fenced(request).items()
        for lesson in re.findall(r"^Lesson: (.+)", _forwards("\n".join(texts)), re.MULTILINE)
    ]
    return {"lessons": found}


def skill_reply(name="review-gently", *steps, description=None, updates="", reason="The lessons agree."):
    description = description or f"Use when you need to {name.replace('-', ' ')}."
    steps = list(steps) or [f"Remember to {name.replace('-', ' ')} every time."]
    return {"description": description, "steps": steps, "name": name, "updates": updates, "reason": reason}


def default_script(request):
    """Goes by the fields that the request asks for. It proposes one skill, and nothing else."""
    fields = fields_of(request)
    if "lessons" in fields:
        return marked_lessons(request)
    if "updates" in fields:
        return skill_reply()
    if "first" in fields:
        return {"first": 1, "steps": [{"operation": "add", "number": 1}]}
    if "topic" in fields:
        return {"topic": "a scripted topic", "kind": "discussion"}
    if fields.keys() & {"answer", "summary", "colour"}:
        return dict.fromkeys(fields, "A scripted reply.")
    return {name: [] if field["type"] == "array" else field.get("enum", [""])[0] for name, field in fields.items()}


@lru_cache(20_000)
def _word_vector(word, dimensions):
    return np.random.default_rng(zlib.crc32(word.encode())).standard_normal(dimensions)


def bag_of_words(text, dimensions):
    """Texts are alike as far as they share words."""
    vector = np.zeros(dimensions)
    text = re.sub(r"^(?:search_\w+|clustering): ", "", text)
    for word in set(re.findall(r"\w+", text.lower())) - FILLER_WORDS or {""}:
        vector += _word_vector(word, dimensions)
    return (vector / np.linalg.norm(vector)).round(5).tolist()


class ScriptedOllama:
    def __init__(self, address=("127.0.0.1", 0)):
        self.version = "0.32.15"
        self.digests = {CHAT_MODEL: "chat-1", f"{EMBEDDING_MODEL}:latest": "embed-1"}
        self.capabilities = ["completion", "thinking"]
        self.context_length = 262144
        self.model_size = 1000
        self.dimensions = 256
        self.tag_extras = {}
        self.replies = []
        """Used up first, one for each chat call. A reply is an Http, a Hang, a string, a JSON value or a function."""
        self.script = default_script
        self.relate = lambda earlier, later: "unrelated"
        """Answers a call that compares patterns, unless `judge` is set to a whole reply."""
        self.judge = lambda request: {"relation": self.relate(*fenced(request)["P1"])}
        self.sort = as_it_is_worth
        """Answers a call that asks whether a post's topic is within an interest."""
        self.reword = lambda lesson: lesson
        self.embed = lambda text: bag_of_words(text, self.dimensions)
        self.refuse_embedding = lambda text: None
        self.requests = []
        self._server = ThreadingHTTPServer(address, _handler(self))
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def chats(self):
        return [body for path, body in self.requests if path == "/api/chat"]

    @property
    def sortings(self):
        return list(filter(sorts, self.chats))

    @property
    def comparisons(self):
        return list(filter(compares, self.chats))

    @property
    def embedded(self):
        return [text for path, body in self.requests if path == "/api/embed" for text in body["input"]]

    def answer(self, path, body):
        self.requests.append((path, body))
        if path == "/api/version":
            return Http(200, {"version": self.version})
        if path == "/api/tags":
            tags = [
                {"name": n, "digest": d, "size": self.model_size} | self.tag_extras for n, d in self.digests.items()
            ]
            return Http(200, {"models": tags})
        if path == "/api/show":
            chats = body["model"].startswith("qwen")
            info = {"any.context_length": self.context_length if chats else 8192}
            return Http(200, {"capabilities": self.capabilities if chats else ["embedding"], "model_info": info})
        if path == "/api/embed":
            refusal = next(filter(None, map(self.refuse_embedding, body["input"])), None)
            return refusal or Http(200, {"embeddings": [self.embed(text) for text in body["input"]]})
        if path != "/api/chat":
            return Http(404, {"error": "the stand-in has no such route"})
        if sorts(body):
            reply = self.sort
        elif rewords(body):
            reply = {"reworded": self.reword(body["messages"][-1]["content"].split("\n")[1])}
        elif compares(body):
            reply = self.judge
        else:
            reply = self.replies.pop(0) if self.replies else self.script
        reply = reply(body) if callable(reply) else reply
        if isinstance(reply, Http | Hang):
            return reply
        if "format" not in body and isinstance(reply, dict):
            reply = reply.get("answer", "")
        return chat_reply(reply if isinstance(reply, str) else json.dumps(reply))


def _handler(server):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = server.answer(self.path, json.loads(raw) if raw else None)
            if isinstance(reply, Hang):
                reply.hold(self.connection)
                return
            content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            try:
                self.send_response(reply.status)
                for name, value in {"Content-Length": len(content), **reply.headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)
            except ConnectionError:
                pass  # The test has killed the client, or let it time out.

        def do_POST(self):
            self.do_GET()

        def log_message(self, *_):
            pass

    return Handler
