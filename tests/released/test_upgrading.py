"""What an owner has edited in a home of an earlier release is brought up to this one."""

import json
import tarfile
import tomllib

import pytest

from stand_ins.scripted_ollama import prompt_of
from stillhouse import Agent
from stillhouse.store.lock import writer_lock
from stillhouse.store.settings import change_setting, load_settings
from tests.released.store_home import HOMES

RELEASED = [HOMES / f"format-{number}.tar.xz" for number in (1, 3, 4, 5, 6, 7)]
OLD_REQUEST = 'Reply with one JSON object. Its field "answer" holds your whole reply.'


@pytest.fixture
def old_home(home, ollama):
    def unpack(archive=HOMES / "format-7.tar.xz"):
        with tarfile.open(archive) as packed:
            packed.extractall(home.parent, filter="data")
        return home

    return unpack


def opened_once(**options):
    Agent.open(**options).close()


@pytest.mark.parametrize("archive", RELEASED, ids=lambda path: path.name)
def test_only_the_lines_of_retired_settings_change(old_home, archive):
    settings = old_home(archive) / "stillhouse.toml"
    before = settings.read_text().splitlines()

    opened_once()

    kept = [line for line in before if "recall_your_words" not in line]
    [(old, new)] = [pair for pair in zip(kept, settings.read_text().splitlines(), strict=True) if pair[0] != pair[1]]
    assert old.startswith("# calls = 12")
    assert new == "# comparisons = 144  # The most pairs of patterns in one run; the rest wait. 0 is none."


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "[evolve]\n# A slow laptop.\n  calls=2 # Or 3?\ntop_k = 5\n",
            "[evolve]\n# A slow laptop.\n  comparisons=24 # Or 3?\ntop_k = 5\n",
        ),
        ("evolve.calls = 0\noutward.recall_your_words = true", "evolve.comparisons = 0\n"),
        ("[outward]\nrecall_your_words = true  # Ask Pat.\nposts = 1\n", "[outward]\n# Ask Pat.\nposts = 1\n"),
        ("# calls = 3 was too few\nevolve.calls = 4\n", "# calls = 3 was too few\nevolve.comparisons = 48\n"),
    ],
)
def test_the_owners_remarks_and_layout_stay(old_home, notices, before, after):
    settings = old_home() / "stillhouse.toml"
    settings.write_text(before)

    opened_once(notify=notices.append)

    assert settings.read_text() == after
    assert "Retired settings" in notices[0]


@pytest.mark.parametrize(
    "before",
    [
        "evolve = {calls = 2, top_k = 5}  # Mine.\noutward = {recall_your_words = true, posts = 1}\n",
        '[evolve]  # Mine.\n"calls" = +2\ntop_k = 5\n[outward]\n"recall_your_words" = false\nposts = 1\n',
    ],
)
def test_any_form_of_toml_is_converted(old_home, before):
    settings = old_home() / "stillhouse.toml"
    settings.write_bytes(before.replace("\n", "\r\n").encode("utf-16"))

    opened_once()

    assert tomllib.loads(settings.read_text()) == {"evolve": {"comparisons": 24, "top_k": 5}, "outward": {"posts": 1}}
    assert "# Mine." in settings.read_text()


def test_linked_settings_stay_linked(old_home, tmp_path):
    settings = old_home() / "stillhouse.toml"
    settings.symlink_to(settings.rename(tmp_path / "dotfile"))

    opened_once()

    assert settings.is_symlink()
    assert "recall_your_words" not in settings.read_text()


def test_old_settings_are_read_but_not_written_while_a_server_holds_the_home(old_home):
    settings = old_home() / "stillhouse.toml"
    settings.write_text("evolve.calls = 2\n")

    with writer_lock(settings.parent / "state", "serve"):
        assert load_settings(settings, {}).evolve.comparisons == 24

    assert settings.read_text() == "evolve.calls = 2\n"


def test_a_setting_can_be_changed_before_the_home_is_upgraded(old_home):
    settings = old_home() / "stillhouse.toml"

    change_setting(settings, "outward.posts", 1)

    assert tomllib.loads(settings.read_text())["outward"] == {"posts": 1}


def test_edited_prompts_are_mended_once(old_home, ollama):
    prompts = old_home() / "prompts"
    (prompts / "answer.md").write_text(f"Like a sailor.\n\n{OLD_REQUEST}\n")
    (prompts / "answer-request.md").write_text("Mind the tag {{tag}}. The captain says: {{message}}")

    with Agent.open() as agent:
        agent.ask("Which way?")

    assert (prompts / "answer.md").read_text() == "Like a sailor.\n"
    assert "Mind the tag. The captain says: Which way?" in prompt_of(ollama.chats[-1])

    (prompts / "answer.md").write_text(OLD_REQUEST)
    with Agent.open() as agent:
        agent.ask("Which way now?")

    assert (prompts / "answer.md").read_text() == OLD_REQUEST


@pytest.mark.parametrize("archive", RELEASED, ids=lambda path: path.name)
def test_an_upgraded_home_has_the_prompts_of_a_new_one(old_home, archive, tmp_path):
    def prompts_of(home):
        return {path.name: path.read_text() for path in (home / "prompts").iterdir()}

    home = old_home(archive)

    opened_once()

    assert prompts_of(home) == prompts_of(Agent.init(tmp_path / "new"))


def test_an_edited_copy_of_a_retired_prompt_is_set_aside(agent, home):
    manifest = json.loads((home / ".manifest.json").read_text())
    manifest["copies"]["prompts/as-record.md"] = "the hash of what shipped"
    (home / ".manifest.json").write_text(json.dumps(manifest))
    (home / "prompts/as-record.md").write_text("My own words.")
    (home / "prompts/ideas.md").write_text("Never one of ours.")

    agent.pause()

    assert not (home / "prompts/as-record.md").exists()
    assert (home / "prompts/retired/as-record.md").read_text() == "My own words."
    assert (home / "prompts/ideas.md").exists()


@pytest.mark.parametrize("archive", RELEASED, ids=lambda path: path.name)
def test_a_backup_from_before_the_upgrade_is_restored_upgraded(old_home, archive, cli, tmp_path):
    with (old_home(archive) / "stillhouse.toml").open("a") as settings:
        settings.write("# Mine.\n")
    assert cli("backup", tmp_path / "before.tar.gz").exit_code == 0

    assert cli("restore", tmp_path / "before.tar.gz", "--home", tmp_path / "restored").exit_code == 0

    restored = (tmp_path / "restored/stillhouse.toml").read_text()
    assert "# comparisons = 144" in restored
    assert "recall_your_words" not in restored
    assert restored.endswith("# Mine.\n")
    assert not (tmp_path / "restored/prompts/as-record.md").exists()
