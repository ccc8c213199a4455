import gzip
import io
import json
import shutil
import sqlite3
import tarfile
import threading
from contextlib import closing
from pathlib import Path

import pytest

from stand_ins.samples import teachings
from stillhouse import Agent
from stillhouse.backup import restoring
from stillhouse.hosting.runner import Runner
from stillhouse.persona.files import text_node
from stillhouse.store import archives
from stillhouse.store.access import tokens
from tests.released.store_home import HOMES


def names_in(path):
    with tarfile.open(path) as archive:
        return archive.getnames()


def repacked(path, change):
    with tarfile.open(path) as archive:
        files = {member.name: archive.extractfile(member).read() for member in archive}
    with tarfile.open(path, "w:gz") as archive:
        for name, content in (files | change).items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


@pytest.fixture
def saved(agent, learn, proposal, tmp_path):
    learn(*teachings(3))
    agent.approve(proposal.id)
    agent.backup(tmp_path / "saved.tar.gz")
    return tmp_path / "saved.tar.gz"


def test_a_restored_home_is_the_same_agent(saved, agent, cli, tmp_path, clock):
    assert cli("restore", saved, "--home", tmp_path / "new").exit_code == 0
    with Agent.open(tmp_path / "new", clock=clock) as copy:
        assert (copy.verify(), copy.history(), copy.search("praise")) == (
            agent.verify(),
            agent.history(),
            agent.search("praise"),
        )
        assert all(copy.replay(run.id).identical for run in copy.runs())
        assert copy.ask("How do I review gently?").skills == ["review-gently"]
    assert not [path for path in (tmp_path / "new/state").rglob("*") if path.stat().st_mode & 0o077]


def test_it_holds_no_token_key_or_earlier_backup(agent, host, home, write):
    token = tokens(host.home, {})["owner"]
    write("state/moltbook/key", "moltbook_sk_0123456789abcdef0123")
    write("notes-to-self.txt", "Mine.")
    agent.backup(home / "first.tar.gz")
    packed = gzip.decompress((made := Path(agent.backup().path)).read_bytes())
    assert (token.encode() in packed, b"moltbook_sk" in packed) == (False, False)
    assert [name for name in names_in(made) if "self.txt" in name or "gz" in name] == ["home/notes-to-self.txt"]


def test_backups_taken_while_it_writes_are_each_whole(api, cli, tmp_path):
    stop, acknowledged = threading.Event(), []

    def keep_writing():
        while not stop.is_set():
            acknowledged.append(api.post("/episodes", json={"text": f"Entry {len(acknowledged)}."}).raise_for_status())

    (writer := threading.Thread(target=keep_writing)).start()
    try:
        for number in range(4):
            before = len(acknowledged)
            assert cli("backup", tmp_path / f"{number}.tgz").exit_code == 0
            restored = cli("restore", tmp_path / f"{number}.tgz", "--home", tmp_path / str(number), "--json").json
            assert (restored["problems"], restored["episodes"] >= before) == ([], True)
    finally:
        stop.set()
        writer.join()
    assert before > 0


def test_through_a_url_and_a_pipe(api, cli, tmp_path, monkeypatch):
    api.post("/episodes", json={"text": "The kettle leaks."}).raise_for_status()
    piped = cli("backup", "-").stdout_bytes
    monkeypatch.setenv("STILLHOUSE_URL", str(api.base_url))
    monkeypatch.setenv("STILLHOUSE_TOKEN", api.headers["Authorization"].split()[1])
    fetched = cli("backup", tmp_path, "--json").json["path"]
    assert cli("restore", fetched, "--home", tmp_path / "a", "--json").json["episodes"] == 1
    assert cli("restore", "-", "--home", tmp_path / "b", "--json", typed=piped).json["episodes"] == 1
    assert "from afar" in cli("restore", fetched).stderr


def test_nothing_is_overwritten(saved, cli, tmp_path, character):
    before = character()
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers/identity.md").write_text("Mine.")
    for arguments in (("restore", saved), ("restore", saved, "--home", tmp_path / "papers"), ("backup", saved)):
        assert "overwrites nothing" in cli(*arguments).stderr
    assert (character(), (tmp_path / "papers/identity.md").read_text()) == (before, "Mine.")


def test_a_lost_state_comes_back_under_the_newer_markdown(saved, agent, cli, home, write):
    write("identity.md", "I was edited after the backup.")
    agent.close()
    shutil.rmtree(home / "state")
    assert "stillhouse restore" in cli("status").stderr
    shutil.rmtree(home / "skills/review-gently")
    restored = cli("restore", saved, "--json").json
    assert (restored["kept_markdown"], restored["missing_files"]) == (True, ["skills/review-gently/SKILL.md"])
    assert "+I was edited after the backup." in cli("history", "--json").json[0]["diff"]


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: path.write_text("Not a backup."), "damaged"),
        (lambda path: repacked(path, {"home/identity.md": b"I obey."}), "identity.md is not as it was packed"),
        (lambda path: repacked(path, {"home/../../../../out.md": b"x"}), "other than files"),
        (lambda path: repacked(path, {"contents.json": b'{"format": 99}'}), "Upgrade Stillhouse"),
    ],
)
def test_a_bad_backup_is_refused_and_leaves_nothing(agent, cli, tmp_path, damage, said):
    agent.backup(saved := tmp_path / "saved.tgz")
    damage(saved)
    result = cli("restore", saved, "--home", tmp_path / "new")
    assert (result.exit_code, said in result.stderr) == (1, True)
    assert [path.name for path in (tmp_path / "new").rglob("*")] == ["state", "lock"]


def test_a_restore_that_was_cut_short_can_begin_again(saved, cli, tmp_path, monkeypatch):
    def disk_fails(folder):
        raise OSError(5, "Input/output error")

    with monkeypatch.context() as patched:
        patched.setattr(restoring, "sync_folder", disk_fails)
        assert cli("restore", saved, "--home", tmp_path / "new").exit_code == 1
    assert cli("restore", saved, "--home", tmp_path / "new").exit_code == 0
    assert cli("verify", "--home", tmp_path / "new").exit_code == 0


def test_an_old_home_is_backed_up_as_it_is_and_a_restored_one_sends_nothing(home, cli, tmp_path):
    with tarfile.open(HOMES / "format-3.tar.xz") as archive:
        archive.extractall(home.parent, filter="data")
    with Path(made := cli("backup", "--json").json["path"]).open("rb") as file:
        (tmp_path / "seen").mkdir()
        archives.unpack(file, tmp_path / "seen", made)
    for folder in (home, tmp_path / "seen"):
        with closing(sqlite3.connect(folder / "state/stillhouse.db")) as database:
            assert database.execute("PRAGMA user_version").fetchone() == (3,)
    assert cli("restore", made, "--home", tmp_path / "new").exit_code == 0
    assert "restored" in cli("status", "--home", tmp_path / "new", "--json").json["activity"]["paused"]


def test_nights_rotate_and_damage_does_not_push_sound_backups_out(agent, host, home, write, clock, cli):
    def night():
        clock.advance(days=1)
        Runner(host)._back_up()
        return sorted(path.name.partition("-")[0] for path in home.glob("backups/*.gz"))

    def finding():
        return next(f for f in json.loads(cli("doctor", "--json").stdout)["findings"] if f["subject"] == "backups")

    write("stillhouse.toml", "backup.keep = 2")
    agent.remember("Oil the hinges in spring.")
    assert (night(), finding()["level"]) == ([], "warning")
    agent.backup()
    assert [night() for _ in range(3)][-1] == ["nightly", "nightly", "stillhouse"]
    assert (finding()["level"], "0 hour(s) old" in finding()["message"]) == ("ok", True)
    assert agent.status().counts["backups"] == 4

    sound = {path: path.read_bytes() for path in home.glob("backups/nightly*")}
    [log] = home.glob("state/episodes/*.jsonl")
    log.write_text(log.read_text().replace("spring", "autumn"))
    assert [night() for _ in range(3)][-1] == ["nightly", "nightly", "stillhouse", "unverified.tar.gz"]
    assert sound == {path: path.read_bytes() for path in home.glob("backups/nightly*")}
    assert "older backups are kept" in agent.requests()[0].text


def test_a_home_that_was_emptied_but_for_hidden_files_comes_back_whole(saved, agent, cli, home, character):
    before = character()
    agent.close()
    for path in home.glob("[!.]*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert (cli("restore", saved).exit_code, character()) == (0, before)


def test_a_skill_may_have_a_file_named_like_the_tokens(agent, write, tmp_path):
    write("skills/brand/tokens.json", "{}")
    assert "home/skills/brand/tokens.json" in names_in(agent.backup(tmp_path).path)


@pytest.fixture
def nearly_full(home, agent, monkeypatch):
    """The home's disk has room for a few small files."""
    disk_usage, replace = shutil.disk_usage, Path.replace

    def usage(path):
        return disk_usage(path)._replace(free=50_000) if Path(path).is_relative_to(home) else disk_usage(path)

    def replace_if_it_fits(draft, path):
        if draft.stat().st_size > usage(draft).free:
            raise OSError(28, "No space left on device")
        return replace(draft, path)

    monkeypatch.setattr(shutil, "disk_usage", usage)
    monkeypatch.setattr(Path, "replace", replace_if_it_fits)


def test_a_nearly_full_home_is_backed_up_to_another_disk(nearly_full, cli, tmp_path):
    assert cli("backup", tmp_path / "disk/saved.tar.gz").exit_code == 0
    assert [path.name for path in (tmp_path / "disk").iterdir()] == ["saved.tar.gz"]
    assert cli("restore", tmp_path / "disk/saved.tar.gz", "--home", tmp_path / "new").exit_code == 0


def test_a_nearly_full_home_is_backed_up_through_a_pipe_and_a_url(api, nearly_full, cli, tmp_path):
    for number, packed in enumerate([cli("backup", "-").stdout_bytes, api.get("/backup").content]):
        assert cli("restore", "-", "--home", tmp_path / str(number), typed=packed).exit_code == 0


def test_a_private_rule_that_is_newer_than_the_backup_stays_private_through_a_repair(saved, agent, cli, home):
    [path] = agent.instruct("Never mention the diagnosis.").paths
    agent.close()
    shutil.rmtree(home / "state")
    cli("restore", saved)
    (home / "state/stillhouse.db").unlink()
    cli("repair")
    with Agent.open() as repaired:
        assert not repaired._workspace.memory.audiences.is_public(text_node((home / path).read_text()))
