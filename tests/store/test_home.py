import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from stand_ins.samples import teachings
from stand_ins.scripted_ollama import prompt_of
from stillhouse import Agent, StillhouseError
from stillhouse.store.database import Database
from stillhouse.store.lock import writer_lock
from stillhouse.store.migrations import MIGRATIONS
from stillhouse.store.records import digest
from stillhouse.store.settings import Settings, load_settings, settings_file


def pretend_copied_by_older_release(home, name, text):
    manifest = json.loads((home / ".manifest.json").read_text())
    manifest["copies"][name] = digest(text)
    (home / ".manifest.json").write_text(json.dumps(manifest))


def test_init_writes_settings_prompts_and_the_character(agent, home):
    expected = ["stillhouse.toml", "identity.md", "constitution/1-mindfulness.md", "prompts/distill.md"]
    assert [name for name in expected if not (home / name).read_text()] == []
    assert list(home.glob("skills/*/SKILL.md"))


def test_init_again_keeps_what_the_owner_changed(agent, home):
    (home / "identity.md").write_text("Mine.")
    (home / "prompts/distill.md").write_text("Mine too.")
    shutil.rmtree(home / "rules")
    Agent.init()
    assert (home / "identity.md").read_text() == "Mine."
    assert (home / "prompts/distill.md").read_text() == "Mine too."
    assert not (home / "rules").exists()


def test_an_unknown_character_lists_the_known_and_makes_nothing(home):
    with pytest.raises(StillhouseError, match="choose from: assistant, care-ethicist, contemplative"):
        Agent.init(template="../pipeline")
    assert not home.exists()


def test_all_state_is_private(agent, learn, home):
    learn(*teachings(2))
    modes = {path.name: (path.stat().st_mode & 0o777, path.is_dir()) for path in home.glob("state/**/*")}
    assert "stillhouse.db-wal" in modes
    assert set(modes.values()) == {(0o600, False), (0o700, True)}


def test_a_missing_home_names_init():
    with pytest.raises(StillhouseError, match="stillhouse init"):
        Agent.open()


def test_a_home_never_starts_a_second_state(home, tmp_path, monkeypatch):
    monkeypatch.setenv("STILLHOUSE_STATE", str(tmp_path / "volume"))
    Agent.init()
    with pytest.raises(StillhouseError, match="another home's state"):
        Agent.init(tmp_path / "second")
    monkeypatch.delenv("STILLHOUSE_STATE")
    for command in (Agent.init, Agent.open):
        with pytest.raises(StillhouseError, match="STILLHOUSE_STATE"):
            command()
    assert not (home / "state").exists()


def test_a_second_writer_is_refused_by_name_while_readers_go_on(agent, home):
    agent.remember("The spare key is with the neighbour.")
    with writer_lock(home / "state", "distill"):
        assert agent.status().patterns == len(agent.search("key")) == 1
        with pytest.raises(StillhouseError, match=r"`distill` \(process \d+"):
            agent.remember("Another note.")
    assert agent.status().patterns == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_an_edited_prompt_reaches_the_model_however_it_was_saved(learn, ollama, home, encoding):
    (home / "prompts/distill.md").write_bytes('Think of a café.\r\nReply {"a": {"b": 1}}'.encode(encoding))
    learn(*teachings(1))
    assert prompt_of(ollama.chats[0]).startswith('Think of a café.\nReply {"a": {"b": 1}}')


def test_a_missing_or_unknown_slot_is_reported_by_file_and_name(learn, ollama, home):
    (home / "prompts/distill-request.md").write_text("{{tag}} {{episodez}}")
    with pytest.raises(
        StillhouseError, match=r"distill-request.md: .*{{episodes}} is missing.*{{episodez}} is unknown"
    ):
        learn(*teachings(1))
    assert not ollama.chats


def test_an_unedited_prompt_follows_an_upgrade(learn, ollama, home):
    (home / "prompts/distill.md").write_text("Old words.")
    pretend_copied_by_older_release(home, "prompts/distill.md", "Old words.")
    learn(*teachings(1))
    assert "Old words." not in prompt_of(ollama.chats[0]) + (home / "prompts/distill.md").read_text()


def test_an_edited_prompt_survives_an_upgrade_that_leaves_it_valid(learn, ollama, home):
    (home / "prompts/distill.md").write_text("My words.")
    pretend_copied_by_older_release(home, "prompts/distill.md", "Old words.")
    learn(*teachings(1))
    assert "My words." in prompt_of(ollama.chats[0])


def test_an_edited_prompt_that_an_upgrade_invalidates_gives_way_with_a_diff(learn, home, notices):
    (home / "prompts/distill-request.md").write_text("Mine: {{records}}")
    pretend_copied_by_older_release(home, "prompts/distill-request.md", "{{records}}")
    assert learn(*teachings(1)).patterns_added == 1
    assert "-Mine: {{records}}" in notices[0]
    assert "+{{episodes}}" in notices[0]
    assert (home / "prompts/distill-request.md").read_text() == "Mine: {{records}}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[model]\ncontext_token = 4096", "Did you mean `model.context_tokens`"),
        ("temperature = 0.5", r"Did you mean `\w+.temperature`"),
        ("[distill]\ntemperature = 9", "distill.temperature: .*less than or equal to 2"),
        ("[model\n", "not valid TOML.*line 1"),
    ],
)
def test_a_bad_setting_is_named(open_agent, text, message):
    with pytest.raises(StillhouseError, match=message):
        open_agent(text)


def test_the_environment_outranks_the_settings_file(open_agent):
    assert open_agent('[model]\nchat = "filed"').status().model == "filed"
    assert open_agent(OLLAMA_MODEL="exported").status().model == "exported"


def test_the_settings_file_shows_the_true_defaults(tmp_path):
    uncommented = settings_file(Settings()).partition("\n")[2].replace("\n# ", "\n")
    (tmp_path / "settings.toml").write_text(uncommented)
    assert (uncommented.count(" = "), "\ncontext_tokens = " in uncommented) == (12, True)
    assert load_settings(tmp_path / "settings.toml", {}) == Settings()


def test_a_newer_database_is_refused(open_agent, home):
    with closing(sqlite3.connect(home / "state/stillhouse.db")) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(StillhouseError, match=r"format version 99.*Upgrade"):
        open_agent()


def test_a_damaged_database_stops_loudly_and_is_not_overwritten(open_agent, home):
    (home / "state/stillhouse.db").write_bytes(b"not a database " * 100)
    with pytest.raises(StillhouseError, match=r"damaged.*repair"):
        open_agent()
    assert (home / "state/stillhouse.db").read_bytes() == b"not a database " * 100


def test_a_migration_applies_whole_or_not_at_all(tmp_path):
    later = "CREATE TABLE later (x); INSERT INTO later VALUES (1)"
    with Database(tmp_path / "db", [*MIGRATIONS, f"{later}; NONSENSE"]) as database:
        with pytest.raises(sqlite3.OperationalError):
            database.migrate()
        assert database.version == len(MIGRATIONS)
    with Database(tmp_path / "db", [*MIGRATIONS, later]) as database:
        database.migrate()
        assert database.column("SELECT x FROM later") == [1]
