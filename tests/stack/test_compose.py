"""The standard deployment on a real engine, with stand-ins for Ollama, Qdrant and Moltbook."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import openai
import pytest
import yaml

from deploy.local_images import BASE, VERSION
from stand_ins.console_visitors import Visitor
from stand_ins.mcp_client import assistant_at
from stand_ins.samples import TOPICS
from tests.stack.deployments import IN_CONTAINERS, deployed, finished, patiently

pytestmark = pytest.mark.stack

# Says what a TLS connection to each "host name" leads to.
DIAL = """
import json, socket, ssl, sys
from concurrent.futures import ThreadPoolExecutor
def dial(target):
    host, name = target.split()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    try:
        with socket.create_connection((host, 443), 3) as plain:
            try:
                return context.wrap_socket(plain, server_hostname=name.strip("-") or None).recv(20).decode()
            except OSError:
                return "refused"
    except OSError:
        return "unreachable"
print(json.dumps(list(ThreadPoolExecutor(9).map(dial, sys.argv[1:]))))
"""


@pytest.fixture(scope="module")
def stack(images, tmp_path_factory):
    variables = {"STILLHOUSE_TEMPLATE": "stoic", "STILLHOUSE_TOKEN": "the-owners-own-token-0"}
    with deployed(tmp_path_factory.mktemp("standard"), **variables) as deployment:
        deployment.up()
        yield deployment


def test_a_plain_start_makes_the_home_fetches_the_models_and_says_where_it_is(stack):
    logs = stack.compose("logs")
    assert logs.count("Downloading nomic-embed-text: 40%") == 1
    assert f"ready at http://127.0.0.1:{stack.port}. For a link that signs you in, run: docker compose exec api" in logs
    assert "the-owners-own-token" not in logs
    assert (stack.folder / "home/rules/promise-no-outcomes.md").exists()
    assert ((stack.folder / "home/notes").is_dir(), (stack.folder / "home/state").exists()) == (True, False)
    status = stack.stillhouse("status")["deployment"]
    assert (status["variant"], status["workers"], status["index"], status["problems"]) == ("standard", 1, "qdrant", [])
    assert (status["adapter"]["state"], "no Moltbook key" in status["adapter"]["detail"]) == ("idle", True)
    assert stack.stillhouse("doctor")["ok"]
    assert stack.compose("exec", "-T", "api", "python3", "--version").startswith(f"Python {VERSION}.")
    assert "An answer of qwen" in stack.compose("logs", "api")
    with stack.api() as api, closing(Visitor(api)) as visitor:
        assert "Which character?" in visitor.open(stack.stillhouse("console")["url"]).text
        assert "Workers 1 connected" in visitor.open("/activity").text


def test_a_file_is_imported_through_exec_distilled_by_a_worker_and_found(stack):
    assert stack.stillhouse("import", "-", typed=json.dumps({"text": f"Lesson: {TOPICS[0]}"}))["episodes"] == 1
    with stack.api() as api:
        assert finished(api, "distill")["counts"]["steps.by_workers"] == 1
        assert "Stillhouse-Notice" not in api.get("/search", params={"q": "chisels"}).headers


def test_an_mcp_client_and_a_chat_client_reach_it_through_the_ingress(stack):
    address = f"http://127.0.0.1:{stack.port}"
    with assistant_at(f"{address}/mcp", stack.stillhouse("token", "--scope", "assistant")["token"]) as call:
        assert call("get_persona")["identity"] == stack.stillhouse("persona")["identity"]
    with openai.OpenAI(base_url=f"{address}/v1", api_key=stack.stillhouse("token", "--scope", "chat")["token"]) as sdk:
        messages = [{"role": "user", "content": "Hello."}]
        chunks = sdk.chat.completions.create(model="stillhouse-private", messages=messages, stream=True)
        assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks).startswith("A scripted reply.")


def test_the_owner_and_the_api_can_each_change_what_the_other_wrote(stack):
    def as_owner(script):
        owner = (stack.folder / "compose.yaml").stat()
        mount = ["--user", f"{owner.st_uid}:{owner.st_gid}", "--volume", f"{stack.folder / 'home'}:/home"]
        stack.run(
            "docker", "run", "--rm", "--network", "none", *mount, BASE, "sh", "-ec", f"cd /home; umask 077; {script}"
        )

    as_owner(
        "echo 'I am terse.' > identity.md; mkdir skills/mine; echo draft > skills/mine/SKILL.md; rm -r skills/cool*"
    )
    assert stack.stillhouse("persona")["identity"] == "I am terse."
    stack.stillhouse("rollback", "rev-1")
    as_owner("test ! -e skills/mine; echo More. >> identity.md; cd skills/cool*; echo 5. More. >> SKILL.md; touch x")
    assert len(stack.stillhouse("history")[0]["paths"]) == 2


def test_each_container_has_only_its_own_secrets_and_code(stack):
    def held_by(service):
        return stack.compose("exec", "-T", service, "sh", "-c", "env; cat /run/stillhouse/* 2>/dev/null; true")

    def read(service, path):
        return stack.compose("exec", "-T", service, "cat", path)

    values = {
        "owner": "the-owners-own-token-0",
        "adapter": read("adapter", "/run/stillhouse/token"),
        "redis": read("api", "/run/stillhouse/redis-password"),
        "qdrant": read("api", "/run/stillhouse/qdrant-key"),
    }
    services = ("worker", "redis", "qdrant", "ollama", "adapter", "egress", "ingress")
    holdings = {service: held_by(service) for service in services}
    held = {service: [name for name, value in values.items() if value in text] for service, text in holdings.items()}
    assert held == dict(zip(services, (["redis"], ["redis"], ["qdrant"], [], ["adapter"], [], []), strict=True))
    assert "MOLTBOOK_API_KEY" in holdings["adapter"]
    assert "MOLTBOOK_API_KEY" not in held_by("api")
    find = ["find", "/opt/stillhouse", "-type", "d", "-name", "stillhouse*", "-printf", "%f "]
    assert set(stack.compose("exec", "-T", "adapter", *find).split()) == {"stillhouse", "stillhouse_moltbook"}
    assert "moltbook" not in stack.compose("exec", "-T", "api", *find)
    assert "NOAUTH" in stack.run("docker", "compose", "exec", "-T", "redis", "redis-cli", "ping", check=False).stdout


def test_only_the_adapter_reaches_moltbook_and_only_by_its_name(stack):
    def dial(network, *targets):
        return json.loads(
            stack.run("docker", "run", "--rm", "--network", network, BASE, "python3", "-c", DIAL, *targets).stdout
        )

    names = ["--network-alias", "www.moltbook.com", "--network-alias", "other.test"]
    listener = (IN_CONTAINERS / "tls_listener.py").read_text()
    with stack.beside("wan", *names, BASE, "python3", "-c", listener) as stand_in:
        proxy = [place["IPAddress"] for place in stack.inspect("egress")["NetworkSettings"]["Networks"].values()]
        direct = [f"{stand_in} www.moltbook.com", "other.test other.test", f"{stand_in} -"]
        assert dial(f"{stack.project}_wan", *direct) == ["stand-in"] * 3  # The control.
        wrong = ["egress other.test", "egress www.moltbook.com.other.test", "egress -"]
        command = ["exec", "-T", "adapter", "python3", "-c", DIAL, "www.moltbook.com www.moltbook.com", *wrong, *direct]
        assert json.loads(stack.compose(*command)) == ["stand-in", *["refused"] * 3, *["unreachable"] * 3]
        targets = [direct[0], *(f"{address} www.moltbook.com" for address in proxy)]
        inner = [f"container:{stack.inspect(name)['Id']}" for name in ("api", "worker", "redis", "qdrant", "ollama")]
        with ThreadPoolExecutor(5) as pool:
            assert list(pool.map(lambda network: dial(network, *targets), inner)) == [["unreachable"] * 3] * 5


def test_the_reachability_matrix_is_as_designed(stack):
    result = stack.check_isolation()
    assert result.returncode == 0, result.stdout + result.stderr
    heading, *rows = (line.split() for line in result.stdout.partition("\n\n")[0].splitlines())
    reach = {row[0]: {to for to, cell in zip(heading[3:], row[1:], strict=True) if cell == "yes"} for row in rows}
    assert reach["adapter"] == {"api", "egress"}
    assert reach["worker"] == {"api", "redis", "ollama"}
    assert {source for source in reach if "outside" in reach[source]} == {"egress", "ingress"}
    assert {source for source in reach if "egress" in reach[source]} == {"egress", "adapter"}


def test_workers_scale_and_a_second_start_keeps_everything(stack):
    before = stack.stillhouse("history")
    stack.compose("up", "--detach", "--scale", "worker=3")
    with stack.api() as api:
        patiently(api, "/status", lambda status: status["deployment"]["workers"] == 3)
        assert api.get("/history").json() == before
    assert stack.compose("logs", "models").count("Downloading nomic-embed-text.") == 1


def test_the_adapters_container_registers_and_only_it_has_the_key(stack):
    elsewhere = stack.run("docker", "compose", "exec", "-T", "api", "stillhouse", "register", "Quill", check=False)
    assert "docker compose exec adapter stillhouse register" in elsewhere.stderr
    with stack.moltbook(), stack.api() as api:
        assert "/claim/" in stack.compose("exec", "-T", "adapter", "stillhouse", "register", "Quill")
        patiently(api, "/status", lambda status: status["deployment"]["adapter"]["state"] == "unclaimed")
    mode, key = stack.compose(
        "exec", "-T", "adapter", "sh", "-c", "cd /var/lib/moltbook; stat -c %a key; cat key"
    ).split()
    assert (mode, key.startswith("moltbook_sk_"), key in stack.compose("logs")) == ("600", True, False)
    assert stack.compose("exec", "-T", "adapter", "stillhouse", "solve", "the lobster wonders") == "2.00\n"


def test_every_service_is_pinned_watched_and_keeps_short_logs(stack):
    clean = ["env", *(f"--unset={name}" for name in os.environ if name.endswith("_IMAGE"))]
    config = yaml.safe_load(stack.run(*clean, "docker", "compose", "--env-file", os.devnull, "config").stdout)
    for name, service in config["services"].items():
        assert service["image"].startswith("stillhouse-") or any(map(str.isdigit, service["image"].partition(":")[2]))
        assert service["logging"]["options"]["max-file"]
        assert name in ("setup", "models") or (service["healthcheck"] and service["restart"] == "unless-stopped")


@pytest.mark.slow
def test_the_check_fails_when_a_network_is_not_internal(images, tmp_path):
    with deployed(tmp_path) as stack:
        text, hiding = (tmp_path / "compose.yaml").read_text(), 'com.docker.network.bridge.inhibit_ipv4: "true"'
        text = text.replace("queue: *internal", f"queue: {{driver_opts: {{{hiding}}}}}").replace(
            "llm: *internal", "llm: {}"
        )
        (tmp_path / "compose.yaml").write_text(text)
        stack.compose("up", "--detach", "--wait", "api", "redis")
        result = stack.check_isolation()
    assert result.returncode == 1
    assert "redis is on the network queue, which is not internal." in result.stdout
    assert "ollama reaches outside, and must not." in result.stdout


def test_the_console_is_up_without_the_models_and_says_why_their_download_failed(images, tmp_path):
    with deployed(tmp_path, OLLAMA_MODEL="absent") as stack:
        stack.compose("up", "--detach")
        assert stack.inspect("models")["State"]["ExitCode"] == 1
        with stack.api() as api, closing(Visitor(api)) as visitor:
            patiently(api, "/status", bool)
            shown = visitor.open(stack.stillhouse("console")["url"]).text
    assert re.search(r"absent could not be downloaded \(pull .* does not exist\)\. Check .* docker compose up", shown)
