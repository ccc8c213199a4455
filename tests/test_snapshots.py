"""A test that says "nothing changed" can fail."""

from functools import partial
from typing import get_args

import pytest

from stand_ins.rogue_society import owners_files
from stand_ins.snapshots import files_in, owners_files_in
from stillhouse.persona.files import Kind

PARTS = {
    "identity": "identity.md",
    "goals": "goals.md",
    "constitution": "constitution/new.md",
    "rule": "rules/new.md",
    "skill": "skills/new/SKILL.md",
    "recipe": "recipes/new.md",
}
EASILY_MISSED = ("skills/new/references/notes.txt", "skills/state/SKILL.md", "rules/.hidden")


def test_every_kind_of_file_in_a_character_has_an_example():
    assert PARTS.keys() == set(get_args(Kind))


@pytest.mark.parametrize("path", [*PARTS.values(), *EASILY_MISSED])
def test_each_snapshot_notices_a_file_that_is_written_edited_or_removed(character, home, write, path):
    snapshots = [character, partial(owners_files_in, home), partial(files_in, home), partial(owners_files, home.parent)]
    changes = [partial(write, path, "One."), partial(write, path, "Two."), (home / path).unlink]

    for change in changes:
        before = [snapshot() for snapshot in snapshots]
        change()
        for snapshot, earlier in zip(snapshots, before, strict=True):
            assert snapshot() != earlier


def test_a_note_changes_only_the_state(agent, character, home):
    before = [character(), owners_files_in(home)]
    everything = files_in(home)

    agent.remember("Cold butter makes flakier pastry.")

    assert [character(), owners_files_in(home)] == before
    assert files_in(home) != everything
