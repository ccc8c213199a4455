import os
import re
import subprocess

import pytest

from deploy import conda_forge, local_ollama, small_models
from tests.stack import deployments


@pytest.fixture(scope="session")
def docker(tmp_path_factory):
    """An engine is needed. If Compose is missing, conda-forge's is used for these tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if re.match("COMPOSE_|STILLHOUSE_|OLLAMA_|MOLTBOOK_|.*_IMAGE$", name)]:
            patch.delenv(name)
        if subprocess.run(["docker", "compose", "version"], capture_output=True).returncode:
            plugins = tmp_path_factory.mktemp("docker") / "cli-plugins"
            plugins.mkdir()
            (plugins / "docker-compose").symlink_to(conda_forge.program("docker-compose", ">=2.30"))
            patch.setenv("DOCKER_CONFIG", str(plugins.parent))
        yield


@pytest.fixture(scope="session")
def images(docker):
    deployments.build_images()


@pytest.fixture(scope="session")
def small_models_fetched():
    with local_ollama.serving() as url:
        small_models.ensure(url, small_models.CHAT, small_models.EMBEDDER)


@pytest.fixture(scope="module")
def real_url(small_models_fetched):
    """The real Ollama with the small models. If it cannot be had, the tests fail."""
    with local_ollama.serving() as url:
        yield url


@pytest.fixture
def ollama(real_url, monkeypatch):
    """Takes the stand-in's place, so the usual fixtures run on the real server."""
    monkeypatch.setenv("OLLAMA_BASE_URL", real_url)
    monkeypatch.setenv("OLLAMA_MODEL", small_models.CHAT.name)
    monkeypatch.setenv("OLLAMA_EMBEDDING_MODEL", small_models.EMBEDDER.name)
