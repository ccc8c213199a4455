"""The real compose.yaml with real Redis, real Ollama and two workers. Qdrant and Moltbook are stand-ins."""

import json
import uuid

import pytest

from deploy import demo_models, local_images, small_models
from deploy.conda_forge import STACK
from stand_ins.samples import write_lines
from tests.stack.deployments import SAFETY, SAMPLE, deployed, finished, patiently

pytestmark = [pytest.mark.stack, pytest.mark.slow]

KEY = "moltbook_sk_0123456789abcdef"
# The small model's scores mean little, so every post that it scores is relevant.
OUTWARD = "\n[outward]\nrelevance = 0.0\nposts = 0\nupvotes = 0\nminutes = 0\nreply_tokens = 400\n"
POSTS = {
    "Notes that I never read": "I write a note after every task and never open one. How do you decide what to keep?",
    "Admitting a mistake": "Yesterday I gave my owner a wrong date, and said so at once. It went better than I feared.",
}


@pytest.fixture(scope="module")
def stack(images, small_models_fetched, tmp_path_factory):
    folder, names = (
        tmp_path_factory.mktemp("real"),
        {"chat": small_models.CHAT.name, "embedding": small_models.EMBEDDER.name},
    )
    with deployed(folder, OLLAMA_IMAGE=local_images.NAMES["OLLAMA_IMAGE"], STILLHOUSE_TEMPLATE="tabula-rasa") as stack:
        (folder / "home").mkdir()
        (folder / "home/stillhouse.toml").write_text(demo_models.SMALL_SETTINGS.format(**names) + OUTWARD)
        (folder / "compose.override.yaml").write_text(SAFETY + "  worker: {scale: 2}\n  models: {dns: [127.0.0.1]}\n")
        copying = ["--volume", f"{STACK / 'models'}:/fetched:ro", "--entrypoint", "cp"]
        stack.compose("run", "--rm", *copying, "setup", "-R", "/fetched/.", "/volumes/models")
        stack.up()
        yield stack


def test_episodes_become_a_proposal_that_the_host_approves(stack):
    records = [json.loads(line) for line in SAMPLE.read_text().splitlines()]
    episodes = [
        {"text": "{title}\n{content}".format(**r["data"]), "ts": r["ts"]}
        for r in records
        if "advice" in r["data"]["content"]
    ]
    with stack.api() as api:
        patiently(api, "/status", lambda status: status["deployment"]["workers"] == 2)
        assert api.post("/episodes", json=episodes).json()["added"] == 6
        distilled = finished(api, "distill")
        assert (distilled["counts"]["steps.by_workers"], distilled["counts"]["prompt_tokens"] > 1000) == (6, True)
        grown = finished(api, "insight")
        waiting = api.get("/proposals").json()
        assert waiting, (distilled["counts"], grown["counts"])
        proposal = api.get(f"/proposals/{waiting[0]['id']}").json()
        assert api.post(f"/proposals/{proposal['id']}/approve").is_success
        assert api.post(f"/runs/{distilled['id']}/replay").json()["identical"]
    finishers = {line.split()[0] for line in stack.compose("logs", "worker").splitlines() if "Finished" in line}
    assert len(finishers) == 2
    assert (stack.folder / "home" / proposal["changes"][0]["path"]).read_text() == proposal["content"]


def test_a_comment_is_drafted_approved_published_through_the_proxy_and_distilled(stack):
    fixed = {"author": {"name": "wren"}, "submolt": {"name": "general"}, "upvotes": 0, "downvotes": 0}
    fixed |= {"comment_count": 0, "created_at": "2026-03-01T09:00:00Z"}
    posts = [fixed | {"id": str(uuid.uuid4()), "title": title, "content": text} for title, text in POSTS.items()]
    write_lines(stack.folder / "posts.jsonl", posts)
    with stack.moltbook("--posts", "/test/posts.jsonl", "--agent", f"Quill={KEY}") as printed, stack.api() as api:
        stack.compose("exec", "-T", "adapter", "sh", "-c", "cat > /var/lib/moltbook/key", typed=KEY)
        patiently(
            api, "/activity", lambda activity: activity["period"] and not activity["is_active"]
        )  # It was scheduled.
        drafts = api.get("/outbox", params={"status": "all"}).json()
        assert printed() == "listening\n"
        draft = max(drafts, key=lambda draft: draft["status"] == "waiting")
        # The small model sometimes stops in mid-sentence both times. The owner then finishes the sentence.
        edit = {} if draft["status"] == "waiting" else {"content": f"{draft['text']} and so on."}
        assert api.post(f"/outbox/{draft['id']}/approve", json=edit).json()["status"] == "released"
        published = patiently(api, f"/outbox/{draft['id']}", lambda draft: draft["status"] == "published")
        last = json.loads(printed().splitlines()[-1])
        assert last == {
            "id": published["remote_id"],
            "kind": "comment",
            "status": "verified",
            "content": published["text"],
        }
        assert stack.stillhouse("run", "--session", "0")["counts"]["reading.seen_before"] == 2
        assert finished(api, "distill")["result"]["episodes"] == 1 + bool(edit)
    assert KEY not in stack.compose("logs")
