"""The adapter's container: it tells the API its state, for `status` to show."""

import os
import sys
import time
from pathlib import Path

import httpx

BEAT_SECONDS = 30
RETRY_SECONDS = 2
KEY_FILE = Path("/var/lib/moltbook/key")
HEALTH_FILE = Path("/tmp/alive")


def state() -> dict[str, str]:
    if os.environ.get("MOLTBOOK_API_KEY", "").strip() or KEY_FILE.exists():
        return {"state": "idle", "detail": "It has a key, but this release does not act on Moltbook."}
    return {"state": "idle", "detail": "It has no Moltbook key, so it contacts nobody."}


def report(api: httpx.Client) -> bool:
    token = Path(os.environ["STILLHOUSE_TOKEN_FILE"]).read_text().strip()  # Each time, so that a new one is picked up.
    try:
        api.put("/api/v1/adapter", json=state(), headers={"Authorization": f"Bearer {token}"}).raise_for_status()
    except httpx.HTTPError as error:
        print(f"The API did not take the adapter's state: {str(error).splitlines()[0]}", file=sys.stderr, flush=True)
        return False
    HEALTH_FILE.touch()
    return True


def main() -> None:
    print("The adapter is {state}. {detail}".format(**state()), flush=True)
    with httpx.Client(base_url=os.environ["STILLHOUSE_URL"], trust_env=False) as api:
        while True:
            time.sleep(BEAT_SECONDS if report(api) else RETRY_SECONDS)


if __name__ == "__main__":
    main()
