"""Each service is killed in the middle of a run. Nobody lends a hand, and the patterns are those of an unbroken run."""

import pytest

from deploy.local_images import BASE
from stand_ins.samples import prose
from tests.stack.deployments import deployed, finished, patiently

pytestmark = [pytest.mark.stack, pytest.mark.slow]

EPISODES = [{"text": f"(slowly)\nLesson: {prose(60, number)}", "ts": "2026-03-01"} for number in range(12)]


def learned(folder, victim):
    with deployed(folder) as stack:
        stack.compose("up", "--detach", "--wait", "--scale", "worker=2")
        settings = "[distill]\nbatch_episodes = 1\n"
        stack.compose("exec", "-T", "api", "sh", "-c", "cat > home/stillhouse.toml", typed=settings)
        with stack.api() as api:

            def kill(run_id):
                patiently(api, f"/runs/{run_id}", lambda run: run["counts"].get("patterns_added", 0) >= 2)
                api.get("/search", params={"q": "so that Qdrant has something to lose"})
                # From inside, as a crash would be: `docker kill` tells the engine not to restart it. Redis and the
                # stand-in for Qdrant keep everything in memory, so they come back wiped.
                container = stack.inspect(victim)
                stack.run(
                    "docker",
                    "run",
                    "--rm",
                    "--pid",
                    f"container:{container['Id']}",
                    BASE,
                    "sh",
                    "-c",
                    "kill -9 -1",
                    check=False,
                )
                assert stack.inspect(victim)["State"]["Pid"] != container["State"]["Pid"]

            patiently(api, "/status", lambda status: status["deployment"]["workers"] == 2)
            api.post("/episodes", json=EPISODES).raise_for_status()
            run = finished(api, "distill", *([kill] if victim else []))
            assert api.post(f"/runs/{run['id']}/replay").json()["identical"]
            patiently(api, "/status", lambda status: not status["deployment"]["problems"])
            found = api.get("/search", params={"q": "anything", "limit": 100})
            assert "Stillhouse-Notice" not in found.headers
            return [(hit["text"], hit["support"], hit["episodes"]) for hit in found.json()]


@pytest.fixture(scope="module")
def unbroken(images, tmp_path_factory):
    return learned(tmp_path_factory.mktemp("unbroken"), None)


@pytest.mark.parametrize("victim", ["worker", "redis", "qdrant", "ollama", "api"])
def test_a_kill_in_mid_run_ends_in_the_same_patterns(unbroken, tmp_path, victim):
    assert len(unbroken) == len(EPISODES)
    assert learned(tmp_path, victim) == unbroken
