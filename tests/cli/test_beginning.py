"""A purpose and a character, at the start and later; and the timing of the model."""

from datetime import UTC, datetime
from unittest.mock import Mock

import pytest

from stillhouse.deployment import speed
from stillhouse.persona.templates import read_template
from stillhouse_cli.commands import home as making


def test_init_asks_a_person_until_the_answer_is_one_of_the_choices(cli, home, ollama, monkeypatch):
    monkeypatch.setattr(making, "is_read_by_a_person", lambda _: True)
    monkeypatch.setattr(making, "sys", Mock(**{"stdin.isatty.return_value": True}))
    said = cli("init", typed="7\n1\n\n")
    assert all(part in said.output for part in ("What is it for?", "from 1 to 2", "Which character?"))
    assert (home / "identity.md").read_text() == read_template("assistant")["identity.md"]
    assert "Adapter" not in cli("status").output
    assert "What is it for?" not in cli("init").output


def test_a_home_for_moltbook_shows_its_adapter(cli, ollama):
    assert "stillhouse register" in cli("init", "--purpose", "moltbook").output
    assert "Adapter" in cli("status").output


def test_another_template_is_one_revision_that_keeps_what_was_taught(cli, agent, add_skill, character, home):
    add_skill("mine", "Use when asked for a price.")
    agent.persona()
    before = character()
    revision = cli("persona", "--template", "stoic", "--json").json
    assert character().keys() == {home / path for path in (*read_template("stoic"), "skills/mine/SKILL.md")}
    assert "already" in cli("persona", "--template", "stoic").output
    cli("rollback", revision["id"])
    assert character() == before


def test_samples_overwrite_nothing(cli, tmp_path):
    assert cli("samples", tmp_path / "bakery").exit_code == 0
    (tmp_path / "bakery/notes/oven.md").write_text("Mine.")
    assert cli("samples", tmp_path / "bakery").exit_code
    assert (tmp_path / "bakery/notes/oven.md").read_text() == "Mine."


def test_doctor_times_the_model(cli, agent):
    assert "An answer of qwen3.5:9b takes about" in cli("doctor", "--speed").output


@pytest.mark.parametrize(
    ("seconds", "kernel", "variant", "chosen", "ending"),
    [
        (5, "linuxkit", "standard", "", "5 second(s) here."),
        (90, "linuxkit", "standard", "standard", "on the Mac itself, and run `make up`."),
        (90, "linuxkit", "air-gapped", "", "`deploy/variant.sh air-gapped host-ollama`."),
        (90, "generic", "standard", "", "for this machine's own Ollama."),
        (90, "generic", "standard", "standard", ">> .env && make up`."),
        (90, "generic", "", "", "export OLLAMA_MODEL=qwen3.5:4b`."),
    ],
)
def test_a_slow_model_gets_the_one_command_that_mends_it(monkeypatch, seconds, kernel, variant, chosen, ending):
    monkeypatch.setattr(speed.platform, "release", lambda: kernel)
    monkeypatch.setattr(speed.platform, "machine", lambda: "x86_64")
    timed = speed.Speed(model="big", size_bytes=7 * 10**9, place="", at=datetime.now(UTC), seconds=seconds)
    assert speed.remark_on(timed, {"STILLHOUSE_VARIANT": variant, "STILLHOUSE_CHOSEN": chosen}).endswith(ending)
