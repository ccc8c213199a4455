"""Kills, a full disk and two writers, all with real processes. `benchmarks.kills` makes many more of the kills."""

import os
import re
import subprocess
from contextlib import ExitStack, closing, contextmanager
from functools import cache

import pytest

from stand_ins.kill_trials import WORK, Commands
from stand_ins.killable_commands import Children
from stand_ins.samples import TOPICS, prose
from stand_ins.scripted_ollama import ScriptedOllama, fenced
from stillhouse.store.files import write_atomically

PAGE = 4096


class Remember(Commands):
    def prepare(self):
        self.commands = [["remember", TOPICS[0]], ["remember", prose(6000)]]


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    with closing(Children()) as children, ExitStack() as stack:

        @cache
        def prepare(name):
            kind, ollama = (WORK | {"remember": Remember})[name], stack.enter_context(closing(ScriptedOllama()))
            return kind(tmp_path_factory.mktemp(name), children, ollama)

        yield prepare


@pytest.mark.parametrize("name", WORK)
def test_kill_9_loses_no_acknowledged_write_and_the_work_can_be_finished(prepared, name):
    work = prepared(name)
    for point in work.seeded_points(seed=1)[:2]:
        assert work.kill(point), f"the kill at {point} did not land"


@pytest.mark.parametrize("number", [1, 2], ids=["the undo file", "the skill"])
def test_a_kill_before_a_rename_leaves_no_draft_in_the_home(prepared, number):
    assert prepared("approve").kill(("before rename", number)) == "absent"


@pytest.fixture
def small_disk():
    """Puts a home on a tmpfs. Without the right to mount one, a limit on each file's size stands in for it."""
    with ExitStack() as stack:

        def mount(work):
            command = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", work.home.parent]
            try:
                subprocess.run(command, check=True, capture_output=True)
            except (OSError, subprocess.CalledProcessError):
                return _limited
            stack.callback(subprocess.run, ["umount", "--lazy", work.home.parent], check=True)
            return _filled

        yield mount


@contextmanager
def _limited(_work, room):
    yield {"largest_file": room}


@contextmanager
def _filled(work, room):
    ballast, disk = work.home.with_name("ballast"), os.statvfs(work.home)
    ballast.write_bytes(bytes(disk.f_bavail * disk.f_frsize - room))
    yield {}
    ballast.unlink()


ROOMS = {"import": [10], "remember": [0, 9], "distill": [100], "approve": [9]}
"""In pages. They run out on opening, in the middle of a log's line or a file, and in a commit."""


@pytest.mark.parametrize("name", ROOMS)
def test_a_full_disk_is_one_clear_message_and_all_is_well_once_there_is_room(prepared, small_disk, name):
    work = prepared(name)
    full, last = small_disk(work), len(work.commands) - 1
    for pages in ROOMS[name]:
        work.reset()
        work.complete(work.commands[:last])
        with full(work, pages * PAGE) as limit:
            [result] = work.run(work.commands[last:], **limit).results

        *progress, message = result["stderr"].splitlines()
        assert (result["code"], result["stdout"]) == (1, "")
        assert "free space" in message and all(re.match(r"[\w ]+: \d+/\d+", line) for line in progress), result
        work.recover(acknowledged=last)


def test_a_write_that_fails_names_its_file_and_leaves_no_draft(tmp_path):
    (path := tmp_path / "state" / "taken").mkdir(parents=True)
    with pytest.raises(IsADirectoryError) as failure:
        write_atomically(path, "text")
    assert (failure.value.filename, list(path.parent.iterdir())) == (str(path), [path])


def test_two_processes_on_one_home_lose_nothing_and_read_nothing_twice(prepared):
    work, lessons = prepared("remember"), {name: [prose(60, f"{name}{n}") for n in range(4)] for name in "ab"}
    work.reset()
    series = [
        [["import", work.file_of(name, texts[:2])], ["distill"], *(["remember", text] for text in texts[2:])]
        for name, texts in lessons.items()
    ]
    children = [work.start(commands) for commands in series]

    for commands, ended in zip(series, list(map(work.children.wait, children)), strict=True):
        # On a slow machine one may give up waiting for the other. It must then say so, and have written nothing.
        for command, result in zip(commands, ended.results, strict=True):
            if result["code"]:
                assert "is being written by" in result["stderr"], result
                work.complete([command, ["distill"]])

    everything = sorted(lessons["a"] + lessons["b"])
    assert sorted(fact[2] for fact in work.contents() if fact[0] == "pattern") == everything
    readings = [call for call in work.ollama.chats if call not in work.ollama.comparisons]
    assert sum(len(fenced(call)) for call in readings) == 4
