"""Serves until it is stopped, and prints a line of JSON for each creation or verification."""

import argparse
import json
import ssl
import threading
from pathlib import Path

from . import MoltbookStandIn


def report(item):
    print(json.dumps({"id": item.id, "kind": item.kind, "status": item.status, "content": item.content}), flush=True)


def main():
    parser = argparse.ArgumentParser(prog="moltbook_stand_in", description=__doc__)
    parser.add_argument("--port", type=int, default=443)
    parser.add_argument("--cert")
    parser.add_argument("--key")
    parser.add_argument("--posts", type=Path)
    parser.add_argument("--agent", action="append", default=[], metavar="NAME=KEY")
    options = parser.parse_args()
    tls = None
    if options.cert:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(options.cert, options.key)
    moltbook = MoltbookStandIn(address=("", options.port), tls=tls)
    with moltbook.lock:  # An early request waits until everything is there.
        moltbook.on_write = report
        if options.posts:
            with options.posts.open(encoding="utf-8") as lines:
                moltbook.load(json.loads(line) for line in lines if line.strip())
        for agent in options.agent:
            name, key = agent.split("=", 1)
            moltbook.add_agent(name, key=key)
        print("listening", flush=True)
    threading.Event().wait()


if __name__ == "__main__":
    main()
