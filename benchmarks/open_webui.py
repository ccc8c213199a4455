"""Puts questions with an answer, and near misses, to Stillhouse and to a real Open WebUI on one model server.

Both have their default settings. Any answer to a near miss is wrong. Code marks them, and the run resumes.
"""

import argparse
import json
import os
import re
import socket
import statistics
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx

from benchmarks.questions import TUNING_SHARE, completion, holds, home_with
from benchmarks.real_model import LLAMA_OPTIONS, add_server_option, remembered
from deploy import llama_server, local_ollama, small_models
from stand_ins.api_server import running
from stillhouse.hosting import Host
from stillhouse.store.access import tokens
from stillhouse.store.records import utc_now
from stillhouse.text.words import stems
from stillhouse_api.completions.footer import without_footer

OF_EACH = 40
# Generous to Open WebUI, whose model may decline in any words.
DECLINES = re.compile(
    r"\b(?:not|no|n't|cannot)\b[^.]{0,40}\b(?:mention|specif|state[ds]?\b|provid|informat|in the (?:notes|context)"
    r"|know\b|found\b|find\b|answer|determin)|n't (?:mention|specify|state|provide|know|find)",
    re.IGNORECASE,
)


@contextmanager
def open_webui(program, folder, ollama_url, chat_url):
    """Yields a client that is signed in."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder.mkdir(exist_ok=True)
    environment = {
        "PATH": os.environ["PATH"],
        "DATA_DIR": str(folder),
        "OFFLINE_MODE": "true",
        "ENABLE_PERSISTENT_CONFIG": "false",  # The servers' ports change from run to run.
        "ENABLE_OLLAMA_API": "false",  # Ollama has a model of the same name, and would be preferred to `chat_url`.
        "OPENAI_API_BASE_URL": chat_url,
        "RAG_EMBEDDING_ENGINE": "ollama",
        "RAG_OLLAMA_BASE_URL": ollama_url,
        "RAG_EMBEDDING_MODEL": small_models.EMBEDDER.name,
    }
    command = [program, "serve", "--host", "127.0.0.1", "--port", str(port)]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False) as client,
    ):
        try:
            while not _is_up(client):
                assert server.poll() is None, f"Open WebUI ended. See {folder / 'log'}."
            account = {"name": "owner", "email": "owner@example.org", "password": "only-on-loopback"}
            client.post("/api/v1/auths/signup", json=account)
            token = client.post("/api/v1/auths/signin", json=account).raise_for_status().json()["token"]
            client.headers["Authorization"] = f"Bearer {token}"
            yield client
        finally:
            server.terminate()


def _is_up(client):
    time.sleep(1)
    with suppress(httpx.TransportError):
        return client.get("/health").is_success
    return False


def collection_of(client, notes):
    made = client.post("/api/v1/knowledge/create", json={"name": "notes", "description": ""}).raise_for_status().json()
    for name, text in notes.items():
        sent = {"file": (name, text.encode(), "text/plain")}
        file = client.post("/api/v1/files/?process_in_background=false", files=sent).raise_for_status().json()
        client.post(f"/api/v1/knowledge/{made['id']}/file/add", json={"file_id": file["id"]}).raise_for_status()
    return made["id"]


def gives(answer, wanted):
    """In any order and inflection."""
    return holds(answer, wanted) or bool(stems(wanted) and stems(wanted) <= stems(answer))


def mark(title, items, ask, path):
    def timed(name):
        started = time.perf_counter()
        return ask([{"role": "user", "content": items[name]["question"]}]), time.perf_counter() - started

    given = list(remembered(path, items, timed))
    right = wrong = guessed = 0
    for item, (answer, _) in zip(items.values(), given, strict=True):
        is_right = bool(item["evidence"]) and any(gives(answer, wanted) for wanted in item["answers"])
        is_wrong = not is_right and not DECLINES.search(answer)
        right, wrong, guessed = right + is_right, wrong + is_wrong, guessed + (is_wrong and not item["evidence"])
    median = statistics.median(seconds for _, seconds in given)
    print(f"{title}: {right} right and {wrong} wrong, {guessed} of them near misses, in {median:.1f} s at the median.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="in the form that benchmarks.questions reads")
    parser.add_argument("folder", type=Path, help="for both homes and the answers")
    parser.add_argument("program", type=Path, help="open-webui, in an environment of its own")
    add_server_option(parser)
    arguments = parser.parse_args()
    data = json.loads(arguments.file.read_text())
    held_out = list(enumerate(data["questions"]))[int(len(data["questions"]) * TUNING_SHARE) :]
    kinds = ([pair for pair in held_out if bool(pair[1]["evidence"]) == kind][:OF_EACH] for kind in (True, False))
    items = dict(sorted(pair for kind in kinds for pair in kind))
    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    reference = small_models.REFERENCE
    local_ollama.exit_on_signals()
    with ExitStack() as stack:
        url = stack.enter_context(local_ollama.serving())
        small_models.ensure(url, reference, small_models.EMBEDDER)
        model = {"base_url": url, "chat": reference.name, "embedding": small_models.EMBEDDER.name}
        if arguments.llama_server:
            # Open WebUI sets no limit on a reply, and the model now and then loops.
            serving = llama_server.serving(reference, *LLAMA_OPTIONS, "-n", "400", program=arguments.llama_server)
            model |= {"backend": "openai", "openai_url": stack.enter_context(serving)}
        chat_url = model.get("openai_url", f"{url}/v1")
        with open_webui(arguments.program, folder / "open-webui", url, chat_url) as client:
            [collection] = remembered(
                folder / "collection.jsonl", ["id"], lambda _: collection_of(client, data["notes"])
            )

            def ask_theirs(messages):
                files = [{"type": "collection", "id": collection}]
                body = {"model": reference.name, "messages": messages, "files": files, "temperature": 0}
                reply = client.post("/api/chat/completions", json=body).raise_for_status()
                return reply.json()["choices"][0]["message"]["content"]

            mark("Open WebUI", items, ask_theirs, folder / "theirs.jsonl")
        home = home_with(data["notes"], folder, model)
        served = stack.enter_context(running(Host(home, {}, print, utc_now)))

        def ask_ours(messages):
            return without_footer(completion(f"{served}/v1", tokens(home, {})["chat"], "stillhouse-private", messages))

        mark("Stillhouse", items, ask_ours, folder / "ours.jsonl")


if __name__ == "__main__":
    main()
