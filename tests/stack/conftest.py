import pytest

from deploy import local_ollama, small_models


@pytest.fixture(scope="session")
def real_url():
    """The real Ollama with the small models. If it cannot be had, the tests fail."""
    with local_ollama.serving() as url:
        small_models.ensure(url, small_models.CHAT, small_models.EMBEDDER)
        yield url


@pytest.fixture
def ollama(real_url, monkeypatch):
    """Takes the stand-in's place, so the usual fixtures run on the real server."""
    monkeypatch.setenv("OLLAMA_BASE_URL", real_url)
    monkeypatch.setenv("OLLAMA_MODEL", small_models.CHAT.name)
    monkeypatch.setenv("OLLAMA_EMBEDDING_MODEL", small_models.EMBEDDER.name)
