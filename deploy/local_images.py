"""`make images-local`: builds the images from Debian's and conda-forge's packages, with no image registry."""

import io
import platform
import re
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Mapping
from pathlib import Path

from packaging.markers import Marker

from deploy import conda_forge, local_ollama
from deploy.conda_forge import STACK, SetupFailed, say
from stillhouse.backends import fetched_models
from stillhouse_cli.fetching import USUAL, NotFetched, fetch_model

CHECKOUT = STACK.parent
BASE = "stillhouse-local/debian"
PACKAGES = "python3,redis-server,haproxy,ca-certificates,tzdata"

# compose.yaml gives each service its own entry point, so one image can stand for three.
NAMES = {
    "PYTHON_IMAGE": "stillhouse-local/python",
    "REDIS_IMAGE": BASE,
    "HAPROXY_IMAGE": BASE,
    "OLLAMA_IMAGE": "stillhouse-local/ollama",
    "QDRANT_IMAGE": "none",  # No package carries its server.
    "STILLHOUSE_IMAGE": "stillhouse-local/core",
    "STILLHOUSE_ADAPTER_IMAGE": "stillhouse-local/adapter",
}

VERSION = re.findall(r"PYTHON_IMAGE=python:(\d+\.\d+)", (CHECKOUT / "deploy/Dockerfile").read_text())[0]

# conda-forge's Python looks for certificates and time zones where it was installed, so it is shown Debian's.
# Some storage drivers compare every file at every step, so there are few of both.
PYTHON = f"""\
FROM {BASE}
COPY opt /opt
RUN ln -s /opt/python/bin/python3 /usr/local/bin/ && python3 -m ensurepip
ENV PIP_NO_INDEX=1 PIP_FIND_LINKS=/opt/wheels PIP_ROOT_USER_ACTION=ignore \
    SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt PYTHONTZPATH=/usr/share/zoneinfo
"""
OLLAMA = f"""\
FROM {BASE}
COPY ollama /opt/ollama
ENV PATH=/opt/ollama/bin:/usr/bin:/bin OLLAMA_FLASH_ATTENTION=0
"""


def build() -> None:
    if subprocess.run(["docker", "image", "inspect", BASE], capture_output=True).returncode:
        _import_debian()
    _download_wheels(STACK / "wheels")
    files = {f"opt/models/stillhouse/{name}": fetch_model(name, fetched_models()) for name in USUAL}
    python = conda_forge.program("python", f"{VERSION}.* *_cp{VERSION.replace('.', '')}").parent.parent
    files |= {f"opt/python/{part}": python / part for part in ("bin", "lib")}
    derive(NAMES["PYTHON_IMAGE"], PYTHON, files | {"opt/wheels": STACK / "wheels"})
    derive(NAMES["OLLAMA_IMAGE"], OLLAMA, {"ollama": local_ollama.install().parent.parent})
    for target, name in (("core", "STILLHOUSE_IMAGE"), ("adapter", "STILLHOUSE_ADAPTER_IMAGE")):
        options = [
            "--file",
            "deploy/Dockerfile",
            "--target",
            target,
            "--build-arg",
            f"PYTHON_IMAGE={NAMES['PYTHON_IMAGE']}",
        ]
        _build(NAMES[name], [*options, "."], None)


def derive(name: str, dockerfile: str, files: Mapping[str, Path]) -> None:
    def readable(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        member.mode |= 0o055 if member.mode & 0o100 else 0o044
        return member

    with tarfile.open(fileobj=(context := io.BytesIO()), mode="w") as archive:
        (entry := tarfile.TarInfo("Dockerfile")).size = len(dockerfile.encode())
        archive.addfile(entry, io.BytesIO(dockerfile.encode()))
        for inside, path in files.items():
            archive.add(path, inside, filter=readable)
    _build(name, ["-"], context.getvalue())


def _build(name: str, arguments: list[str], context: bytes | None) -> None:
    say(f"Building {name} ...")
    command = ["docker", "build", "--force-rm", "--network", "none", "--tag", name, *arguments]
    built = subprocess.run(command, input=context, cwd=CHECKOUT, capture_output=True)
    if built.returncode:
        raise SetupFailed(
            f"{name} could not be built:\n{(built.stdout + built.stderr).decode(errors='replace')[-3000:]}"
        )


def _download_wheels(folder: Path) -> None:
    """For the image's Python, whichever one runs this. The build checks them against the lock file's hashes."""
    say("Downloading the wheels ...")
    pins = re.findall(r"^(\S+==\S+)(?: ; (.*))? \\$", (CHECKOUT / "deploy/core.lock").read_text(), re.MULTILINE)
    python = {"python_version": VERSION, "python_full_version": f"{VERSION}.0"}
    wanted = [pin for pin, marker in pins if not marker or Marker(marker).evaluate(python)]
    platforms = [f"--platform={tag}_{platform.machine()}" for tag in ("manylinux2014", "manylinux_2_28")]
    options = ["--quiet", "--no-deps", "--only-binary=:all:", f"--python-version={VERSION}", *platforms]
    subprocess.run([sys.executable, "-m", "pip", "download", *options, f"--dest={folder}", *wanted], check=True)


def _import_debian() -> None:
    if not shutil.which("mmdebstrap"):
        raise SetupFailed("This needs Linux and mmdebstrap. On Debian or Ubuntu: apt install mmdebstrap")
    say("Building a Debian 12 root ...")
    STACK.mkdir(exist_ok=True)
    root = STACK / "debian.tar"
    subprocess.run(
        ["mmdebstrap", "--quiet", "--variant=essential", f"--include={PACKAGES}", "bookworm", root], check=True
    )
    path = "ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
    subprocess.run(["docker", "import", "--change", path, root, BASE], check=True, stdout=subprocess.DEVNULL)
    root.unlink()


def choose(env_file: Path) -> None:
    """Point Compose at these images, and keep the file's other lines."""
    lines = env_file.read_text().splitlines() if env_file.exists() else []
    settings = dict(NAMES)
    files = next((line.partition("=")[2] for line in lines if line.startswith("COMPOSE_FILE=")), "compose.yaml")
    settings["COMPOSE_FILE"] = files if "no-qdrant" in files else f"{files}:deploy/variants/no-qdrant.yaml"
    kept = [line for line in lines if line.partition("=")[0] not in settings]
    env_file.touch(mode=0o600)
    env_file.write_text("\n".join([*kept, *(f"{name}={value}" for name, value in settings.items())]) + "\n")


def main() -> None:
    try:
        build()
    except (SetupFailed, NotFetched, subprocess.CalledProcessError, FileNotFoundError) as error:
        sys.exit(str(error))
    choose(CHECKOUT / ".env")
    say("The images are built, and .env names them. No package has Qdrant, so search uses the exact scan.")


if __name__ == "__main__":
    main()
