"""The real compose.yaml with real Redis, real Ollama and two workers. Only Qdrant is a stand-in."""

import json

import pytest

from deploy import demo, local_images, small_models
from deploy.conda_forge import STACK
from tests.stack.deployments import deployed, finished, patiently

pytestmark = pytest.mark.stack


def test_episodes_become_a_proposal_that_the_host_approves(images, small_models_fetched, tmp_path):
    names = {"chat": small_models.CHAT.name, "embedding": small_models.EMBEDDER.name}
    records = [json.loads(line) for line in demo.SAMPLE.read_text().splitlines()]
    episodes = [
        {"text": "{title}\n{content}".format(**r["data"]), "ts": r["ts"]}
        for r in records
        if "advice" in r["data"]["content"]
    ]
    with deployed(
        tmp_path, OLLAMA_IMAGE=local_images.NAMES["OLLAMA_IMAGE"], STILLHOUSE_TEMPLATE="tabula-rasa"
    ) as stack:
        (tmp_path / "home").mkdir()
        (tmp_path / "home/stillhouse.toml").write_text(demo.SMALL_SETTINGS.format(**names))
        (tmp_path / "compose.override.yaml").write_text(
            "services:\n  worker: {scale: 2}\n  egress: {dns: [127.0.0.1]}\n  models: {dns: [127.0.0.1]}\n"
        )
        copying = ["--volume", f"{STACK / 'models'}:/fetched:ro", "--entrypoint", "cp"]
        stack.compose("run", "--rm", *copying, "setup", "-R", "/fetched/.", "/volumes/models")
        stack.up()
        with stack.api() as api:
            patiently(api, "/status", lambda status: status["deployment"]["workers"] == 2)
            assert api.post("/episodes", json=episodes).json()["added"] == 6
            distilled = finished(api, "distill")
            assert (distilled["counts"]["steps.by_workers"], distilled["counts"]["prompt_tokens"] > 1000) == (6, True)
            finished(api, "insight")
            proposal = api.get(f"/proposals/{api.get('/proposals').json()[0]['id']}").json()
            assert api.post(f"/proposals/{proposal['id']}/approve").is_success
            assert api.post(f"/runs/{distilled['id']}/replay").json()["identical"]
        finishers = {line.split()[0] for line in stack.compose("logs", "worker").splitlines() if "Finished" in line}
        assert len(finishers) == 2
        assert (tmp_path / "home" / proposal["changes"][0]["path"]).read_text() == proposal["content"]
