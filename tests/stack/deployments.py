"""A copy of the real Compose files in a folder of its own, run through testcontainers."""

import json
import os
import secrets
import shutil
import subprocess
from contextlib import contextmanager, suppress

import httpx
from testcontainers.compose import DockerCompose

from deploy import local_images
from deploy.local_ollama import free_port
from stand_ins.api_server import client_of, until

SAMPLE = local_images.CHECKOUT / "deploy/sample-episodes.jsonl"
STAND_INS = local_images.CHECKOUT / "stand_ins"
IN_CONTAINERS = STAND_INS / "containers"
SCRIPTED = {"OLLAMA_IMAGE": "stillhouse-test/stand-ins", "QDRANT_IMAGE": "stillhouse-test/stand-ins"}

# The proxy's look-ups stay among the test's containers, so it can never find the real Moltbook.
SAFETY = """\
services:
  egress: {dns: [127.0.0.1]}
  adapter:
    environment: {SSL_CERT_FILE: /stand-in.pem}
    volumes: ["./stand-in.pem:/stand-in.pem:ro"]
"""


def build_images():
    local_images.build()
    files = {name: STAND_INS / name for name in ("scripted_ollama.py", "qdrant.py")}
    local_images.derive(
        SCRIPTED["OLLAMA_IMAGE"],
        f"FROM {local_images.NAMES['STILLHOUSE_IMAGE']}\nCOPY . /opt/stand-ins\nCOPY entrypoint.sh /qdrant/\n"
        "ENV PATH=/opt/stand-ins:/usr/local/bin:/usr/bin:/bin\nWORKDIR /qdrant\n",
        files | {path.name: path for path in IN_CONTAINERS.iterdir() if path.is_file()},
    )


class Deployment:
    def __init__(self, folder):
        self.folder, self.port, self.project = folder, free_port(), f"stillhouse-test-{secrets.token_hex(4)}"

    def configure(self, **variables):
        own = {"COMPOSE_PROJECT_NAME": self.project, "STILLHOUSE_PORT": self.port}
        with (self.folder / ".env").open("a") as file:
            file.writelines(f"{name}={value}\n" for name, value in (own | variables).items())

    def up(self):
        try:
            DockerCompose(self.folder).start()
        except subprocess.CalledProcessError as error:
            raise AssertionError(f"{error.stderr.decode()[-1500:]}\n{self.compose('logs', '--tail', '20')}") from None

    def run(self, *command, check=True, typed=""):
        done = subprocess.run(list(map(str, command)), cwd=self.folder, input=typed, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done

    def compose(self, *arguments, **options):
        return self.run("docker", "compose", *arguments, **options).stdout

    def stillhouse(self, *arguments, **options):
        return json.loads(self.compose("exec", "-T", "api", "stillhouse", *arguments, "--json", **options))

    def api(self):
        return client_of(f"http://127.0.0.1:{self.port}", self.stillhouse("token")["token"])

    def services(self):
        """Of every container in the project, stopped or dropped ones too."""
        shown = [
            "--filter",
            f"label=com.docker.compose.project={self.project}",
            "--format",
            '{{.Label "com.docker.compose.service"}}',
        ]
        return set(self.run("docker", "ps", "--all", *shown).stdout.split())

    def inspect(self, service):
        return json.loads(
            self.run("docker", "inspect", self.compose("ps", "--all", "--quiet", service).split()[0]).stdout
        )[0]

    def check_isolation(self):
        return self.run("python3", "deploy/isolation.py", check=False)

    @contextmanager
    def beside(self, network, *options_and_command):
        """One more container on one of the deployment's networks. Yields its address."""
        start = ["docker", "run", "--detach", "--rm", "--network", f"{self.project}_{network}", *options_and_command]
        container = self.run(*start).stdout.strip()
        try:
            address = "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}"
            yield self.run("docker", "inspect", "--format", address, container).stdout.strip()
        finally:
            self.run("docker", "rm", "--force", container, check=False)

    @contextmanager
    def moltbook(self, *arguments):
        """The stand-in, where the proxy looks for Moltbook. Yields a function that gives what it has printed."""
        name = f"{self.project}-moltbook"
        options = ["--name", name, "--network-alias", "www.moltbook.com", "--volume", f"{self.folder}:/test:ro"]
        options += ["--volume", f"{STAND_INS / 'moltbook'}:/moltbook_stand_in:ro", "--workdir", "/"]
        command = ["python3", "-m", "moltbook_stand_in", "--cert", "/test/stand-in.pem", "--key", "/test/stand-in.key"]

        def printed():
            return self.run("docker", "logs", name).stdout

        with self.beside("wan", *options, local_images.BASE, *command, *arguments):
            until(lambda: "listening" in printed(), pause=0.2)
            yield printed

    def remove(self):
        self.run(
            "docker",
            "compose",
            "--project-name",
            self.project,
            "down",
            "--volumes",
            "--remove-orphans",
            "--timeout",
            "1",
            check=False,
        )


@contextmanager
def deployed(folder, **variables):
    for name in ("compose.yaml", ".dockerignore", "Makefile", "deploy", "core", "services", "prompts"):
        source = local_images.CHECKOUT / name
        (shutil.copytree if source.is_dir() else shutil.copy)(source, folder / name)
    (folder / "compose.override.yaml").write_text(SAFETY)
    if os.geteuid() == 0:
        os.chown(folder / "compose.yaml", 1234, 1234)  # Root could edit anything, which would prove nothing.
    deployment = Deployment(folder)
    name = ["-subj", "/CN=stand-in", "-addext", "subjectAltName=DNS:www.moltbook.com"]
    deployment.run(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ed25519",
        "-nodes",
        *name,
        "-keyout",
        "stand-in.key",
        "-out",
        "stand-in.pem",
    )
    (folder / "stand-in.pem").chmod(0o644)
    deployment.configure(**(local_images.NAMES | SCRIPTED | variables))
    try:
        yield deployment
    finally:
        deployment.remove()


def patiently(api, path, condition, seconds=300):
    """Waits through restarts of the API."""

    def look():
        with suppress(httpx.HTTPError):
            found = api.get(path).raise_for_status().json()
            return found if condition(found) else None

    return until(look, seconds, pause=0.2)


def finished(api, kind, meanwhile=lambda run_id: None):
    run_id = api.post("/runs", json={"kind": kind}).json()["id"]
    meanwhile(run_id)
    run = patiently(api, f"/runs/{run_id}", lambda run: run["status"] not in ("queued", "running"))
    assert run["status"] == "finished", run
    return run
