"""What Compose's `setup` decides."""

import subprocess
from pathlib import Path

import pytest

from deploy import first_start
from stillhouse import Agent, StillhouseError
from stillhouse.store.home import Home
from stillhouse.store.settings import load_settings

SMALL, LARGE = 8 * 10**9, 12 * 10**9


@pytest.fixture
def fit(home):
    located = Home.locate(Agent.init(), {})

    def run(memory, **environment):
        notice = first_start.fit_model(located, environment, memory)
        return load_settings(located.settings_file, environment).model.chat, notice

    return run


def test_too_little_memory_takes_the_smaller_model_and_says_how_to_get_the_larger(fit, home):
    before = (home / "stillhouse.toml").read_text()
    model, notice = fit(SMALL)
    assert (model, "8.0 GB" in notice, "make up" in notice) == ("qwen3.5:4b", True, True)
    assert fit(SMALL) == (model, notice)
    assert load_settings(home / "stillhouse.toml", {}).model.context_tokens == 8192
    assert fit(LARGE, STILLHOUSE_VARIANT="air-gapped") == (model, None)
    assert fit(SMALL, STILLHOUSE_VARIANT="air-gapped", STILLHOUSE_VARIANT_OLLAMA="nvidia") == (model, None)
    assert (fit(LARGE), (home / "stillhouse.toml").read_text()) == (("qwen3.5:9b", None), before)


def test_too_little_even_for_the_smaller_model_says_how_much_is_needed(fit, home):
    before = (home / "stillhouse.toml").read_text()
    with pytest.raises(StillhouseError, match=r"has 6\.5 GB of memory, and even qwen3\.5:4b needs 7 GB"):
        fit(65 * 10**8)
    assert (home / "stillhouse.toml").read_text() == before
    assert fit(SMALL // 2, OLLAMA_MODEL="tiny") == ("tiny", None)
    assert fit(SMALL // 2, STILLHOUSE_VARIANT_OLLAMA="host-ollama") == ("qwen3.5:9b", None)


@pytest.mark.parametrize("environment", [{"OLLAMA_MODEL": "qwen3.5:9b"}, {"STILLHOUSE_VARIANT_OLLAMA": "host-ollama"}])
def test_a_named_model_or_the_hosts_ollama_is_not_overruled(fit, environment):
    fit(SMALL)
    assert fit(SMALL, **environment) == ("qwen3.5:9b", None)


@pytest.mark.parametrize(
    ("settings", "model"),
    [
        ('[model]\nchat = "mine"', "mine"),
        ('model = {chat = "mine"}', "mine"),
        ("", "qwen3.5:4b"),
        ("[model]", "qwen3.5:4b"),
        ("[model]\ncontext_tokens = 4096", "qwen3.5:4b"),
        ("[model]\r\nretries = 1\r\n[chat]\r\nskills = 1", "qwen3.5:4b"),
    ],
)
def test_the_owners_settings_stay_valid(fit, home, settings, model):
    (home / "stillhouse.toml").write_text(settings)
    assert fit(SMALL)[0] == model


def test_a_model_written_below_the_fallback_wins(fit, home):
    fit(SMALL)
    path = home / "stillhouse.toml"
    path.write_text(path.read_text().replace('# chat = "qwen3.5:9b"', 'chat = "mine"'))
    assert fit(SMALL) == ("mine", None)


@pytest.mark.parametrize("chosen", ["", "sealed", "air-gapped,nvidia"])
def test_only_a_choice_opens_an_air_gap(tmp_path, chosen):
    mark = tmp_path / "mark"
    first_start.keep_air_gap(mark, {"STILLHOUSE_VARIANT": "air-gapped"})
    with pytest.raises(StillhouseError, match="is air-gapped"):
        first_start.keep_air_gap(mark, {"STILLHOUSE_VARIANT": "standard", "STILLHOUSE_CHOSEN": chosen})
    first_start.keep_air_gap(mark, {"STILLHOUSE_VARIANT": "standard", "STILLHOUSE_CHOSEN": "standard"})
    assert not mark.exists()


def test_a_model_that_the_volume_lacks_is_named(tmp_path, capsys):
    for held in ("nomic-embed-text/latest", "qwen3.5/4b"):
        (manifest := tmp_path / "models/manifests/registry/library" / held).parent.mkdir(parents=True)
        manifest.touch()
    (tmp_path / "config").mkdir()
    for chat, is_held in (("qwen3.5:4b", True), ("qwen3.5:9b", False)):
        (tmp_path / "config/models").write_text(f"nomic-embed-text\n{chat}\n")
        assert (first_start.has_models(tmp_path), chat not in capsys.readouterr().err) == (is_held, is_held)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_scripts_read_an_env_file_however_it_was_saved(tmp_path, encoding):
    (tmp_path / ".env").write_bytes("TZ=UTC\r\n# Café\r\n".encode(encoding))
    subprocess.run(["sh", Path(first_start.__file__).with_name("tidy-env.sh")], cwd=tmp_path, check=True)
    assert [path.read_bytes() for path in tmp_path.glob(".env*")] == ["TZ=UTC\n# Café\n".encode()]
