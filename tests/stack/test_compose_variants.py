"""The variants on a real engine, with stand-ins for Ollama and Qdrant."""

import json
import os
import socket
import subprocess
from contextlib import closing

import pytest
import yaml

from deploy.local_images import NAMES
from deploy.local_ollama import free_port
from stand_ins import redis_workers
from stand_ins.samples import theme, when
from stand_ins.scripted_ollama import ScriptedOllama
from tests.stack.deployments import SCRIPTED, Deployment, deployed, finished, patiently

pytestmark = pytest.mark.stack

EPISODES = [{"text": f"Lesson: {text}", "ts": when(day)} for day, text in enumerate(theme(), 1)]
AIR_GAPPED = {"setup", "api", "worker", "redis", "qdrant", "ollama", "ingress"}

ASK_RELAY = """
import httpx, sys
for line in sys.argv[1:]:
    method, path = line.split()
    print(httpx.request(method, "http://ollama:11434" + path, json={"model": "qwen"}).status_code)
"""


@pytest.mark.slow
def test_a_bundle_installs_air_gapped_learns_and_can_be_sealed(images, tmp_path):
    (tmp_path / "source").mkdir()
    carried = {name: f"stillhouse-carried/{name.lower()}" for name in ("STILLHOUSE_IMAGE", "OLLAMA_IMAGE")}
    with deployed(tmp_path / "source", **carried, STILLHOUSE_TOKEN="must-not-be-carried") as source:
        source.run("docker", "tag", SCRIPTED["OLLAMA_IMAGE"], carried["OLLAMA_IMAGE"])
        source.run("make", "bundle", f"OUT={tmp_path / 'box'}")
    box = Deployment(tmp_path / "box")
    box.run("docker", "rmi", *carried.values())
    try:
        settings = (box.folder / "settings.env").read_text()
        assert "must-not-be-carried" not in settings
        (box.folder / "settings.env").write_text(settings + "# damaged\n")
        assert "is damaged" in box.run("sh", "load.sh", check=False).stderr
        for name in ("settings.env", ".env"):
            (box.folder / name).write_text(settings)
        box.configure()
        box.run("sh", "load.sh")
        assert "nomic-embed-text" in box.compose("exec", "-T", "ollama", "ls", "/models/manifests")
        with box.api() as api:
            api.post("/episodes", json=EPISODES).raise_for_status()
            [proposal] = finished(api, "cycle")["result"]["layers"][1]["proposals"]
            assert api.post(f"/proposals/{proposal['id']}/approve").is_success
            assert api.get("/status").json()["deployment"]["variant"] == "air-gapped"
        assert (box.services(), (box.folder / "home/skills/review-gently/SKILL.md").exists()) == (AIR_GAPPED, True)

        box.run("deploy/variant.sh", "sealed")
        box.run("sh", "load.sh")  # An upgrade must not open it again.
        assert box.services() == AIR_GAPPED - {"ingress"}
        assert box.stillhouse("rollback", proposal["id"])["action"] == "rolled_back"
        checked = box.check_isolation()
        assert checked.returncode == 0, checked.stdout
        assert all(row.split()[-1] == "no" for row in checked.stdout.partition("\n\n")[0].splitlines()[1:])
    finally:
        box.remove()
        box.run("docker", "rmi", *carried.values(), check=False)


def test_an_air_gap_removes_its_containers_and_outlasts_a_plain_start_and_a_lost_choice(images, tmp_path):
    with deployed(tmp_path) as stack:
        stack.up()
        stack.run("deploy/variant.sh", "air-gapped")
        stack.up()
        assert stack.services() == AIR_GAPPED
        assert f"{stack.project}_wan" not in stack.run("docker", "network", "ls").stdout
        assert stack.stillhouse("status")["deployment"]["adapter"] is None
        kept = [line for line in (tmp_path / ".env").read_text().splitlines() if "air-gapped" not in line]
        (tmp_path / ".env").write_text("\n".join(kept))
        assert stack.run("docker", "compose", "up", "--detach", check=False).returncode
        assert "is air-gapped" in stack.compose("logs", "setup")
        assert not {"adapter", "egress", "models"} & set(stack.compose("ps", "--services").split())


@pytest.mark.slow
def test_a_backup_outlasts_the_volumes_and_an_upgrade_makes_one(images, tmp_path):
    with deployed(tmp_path) as stack:
        stack.up()
        with stack.api() as api:
            api.post("/episodes", json=EPISODES).raise_for_status()
            finished(api, "distill")
        stack.stillhouse("backup")
        stack.compose("down", "--volumes", "--timeout", "1")
        assert stack.run("docker", "compose", "up", "--detach", check=False).returncode
        assert "make restore" in stack.compose("logs", "setup")

        [backup] = (tmp_path / "home/backups").glob("*.tar.gz")
        assert "Restored 3 episode(s) and 3 pattern(s)" in stack.run("make", "restore", f"FILE={backup}").stdout
        head = stack.stillhouse("verify")["head"]  # A restore logs the character that it has kept.
        assert "overwrites nothing" in stack.run("make", "restore", f"FILE={backup}", check=False).stderr
        assert head in stack.run("make", "upgrade").stdout
        assert (stack.stillhouse("status")["patterns"], len(list(backup.parent.glob("*.tar.gz")))) == (3, 2)

        [hit] = stack.stillhouse("search", "praise", "--limit", "1")
        assert stack.stillhouse("erase", *hit["episodes"], "--yes")["applied"]
        assert stack.stillhouse("verify")["ok"]


def test_the_host_relay_passes_only_inference_and_a_worker_joins_from_outside(images, tmp_path, ollama_stand_in):
    redis_port = free_port()
    with deployed(tmp_path, STILLHOUSE_REDIS_PORT=redis_port, HOST_OLLAMA="the-host:11434") as stack:
        chosen = ["host-ollama", "remote-workers", "no-qdrant"]
        stack.configure(COMPOSE_FILE=":".join(["compose.yaml", *(f"deploy/variants/{name}.yaml" for name in chosen)]))
        services = ["api", "redis", "ingress", "queue-relay"]
        stack.compose("create", *services)
        with stack.beside("hostlink", "--network-alias", "the-host", SCRIPTED["OLLAMA_IMAGE"], "ollama", "serve"):
            stack.compose("up", "--detach", "--wait", *services)
            passed = ["GET /api/tags", "POST /api/show"]
            refused = [
                "POST /api/pull",
                "POST /api/push",
                "POST /api/create",
                "DELETE /api/delete",
                "POST /api/experimental/web_fetch",
                "POST /api/chat/%2e%2e/pull",
            ]
            statuses = stack.compose("exec", "-T", "api", "python3", "-c", ASK_RELAY, *passed, *refused).split()
            assert statuses == ["200"] * len(passed) + ["403"] * len(refused)
            password = stack.compose("exec", "-T", "api", "cat", "/run/stillhouse/redis-password")
            with stack.api() as api:
                api.post("/episodes", json=EPISODES).raise_for_status()
                run_id = api.post("/runs", json={"kind": "distill"}).json()["id"]
                patiently(api, f"/runs/{run_id}", lambda run: "No worker is connected" in json.dumps(run["notices"]))
                with redis_workers.worker(f"redis://stillhouse:{password}@127.0.0.1:{redis_port}", ollama_stand_in.url):
                    patiently(api, f"/runs/{run_id}", lambda run: run["status"] == "finished")
                status = api.get("/status").json()
        assert (status["patterns"], bool(ollama_stand_in.chats)) == (3, True)
        assert status["deployment"]["variant"] == "standard + host-ollama + no-qdrant + remote-workers"


@pytest.fixture
def bridge(docker):
    """This machine's address on Docker's own network."""
    command = ["docker", "network", "inspect", "bridge", "--format", "{{(index .IPAM.Config 0).Gateway}}"]
    return subprocess.check_output(command, text=True).strip()


@pytest.mark.slow
def test_make_up_uses_the_hosts_ollama_when_it_answers(images, tmp_path, bridge):
    with closing(ScriptedOllama((bridge, 0))) as host:
        host.digests["qwen3.5:4b"] = "chat-2"
        with deployed(tmp_path, HOST_OLLAMA=f"host.docker.internal:{host.url.rpartition(':')[2]}") as stack:
            said = stack.run("make", "up").stdout
            assert ("this machine's own Ollama" in said, "An answer of" in said, bool(host.chats)) == (True,) * 3
            assert "models" not in stack.services()
            assert stack.check_isolation().returncode == 0


@pytest.mark.slow
def test_make_up_falls_back_to_the_container_and_keeps_an_air_gap(images, tmp_path, bridge):
    with socket.socket() as silent:
        silent.bind((bridge, 0))
        with deployed(tmp_path, HOST_OLLAMA=f"host.docker.internal:{silent.getsockname()[1]}") as stack:
            settings = (tmp_path / ".env").read_text()
            assert "in a container" in stack.run("make", "up").stdout
            assert stack.check_isolation().returncode == 0
            stack.run("deploy/variant.sh", "air-gapped")
            (tmp_path / ".env").write_text(settings)
            assert "It stays air-gapped" in stack.run("make", "up").stdout
            assert (stack.services(), stack.check_isolation().returncode) == (AIR_GAPPED, 0)


def test_nvidia_asks_for_the_gpu_and_a_wrong_choice_changes_nothing(docker, tmp_path):
    with deployed(tmp_path) as stack:
        before = (tmp_path / ".env").read_text()
        for wrong in (["gapped"], ["sealed", "host-ollama"], ["nvidia", "host-ollama"], []):
            assert stack.run("deploy/variant.sh", *wrong, check=False).returncode == 2
        assert (tmp_path / ".env").read_text() == before
        files = os.pathsep.join(["compose.yaml", "deploy/variants/air-gapped.yaml", "deploy/variants/nvidia.yaml"])
        stack.configure(COMPOSE_FILE=files)
        services = yaml.safe_load(stack.compose("config"))["services"]
    assert services["ollama"]["deploy"]["resources"]["reservations"]["devices"][0]["driver"] == "nvidia"
    assert (services.keys(), services["api"]["image"]) == (AIR_GAPPED, NAMES["STILLHOUSE_IMAGE"])
