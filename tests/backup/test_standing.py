"""A repair never frees the agent."""

import tarfile

import pytest

from stillhouse import Agent
from tests.released.store_home import HOMES


@pytest.fixture
def repair(cli, home):
    def lose_the_database_and_repair():
        (home / "state/stillhouse.db").unlink()
        result = cli("repair")
        assert result.exit_code == 0
        return result.stdout

    return lose_the_database_and_repair


@pytest.fixture
def old_home(home, ollama):
    with tarfile.open(HOMES / "format-7.tar.xz") as archive:
        archive.extractall(home.parent, filter="data")


def rate_badly(agent, times):
    for _ in range(times):
        agent.feedback(agent.ask("Hello?").id, good=False)


def standing():
    with Agent.open() as agent:
        return agent.direction().standing


@pytest.mark.parametrize("has_a_backup", [False, True])
def test_its_standing_outlives_the_database(agent, repair, has_a_backup):
    rate_badly(agent, 1)
    if has_a_backup:
        agent.backup()
    rate_badly(agent, 4)
    agent.close()
    repair()
    assert standing() == 20


def test_an_agent_with_no_marks_loses_nothing(agent, repair):
    agent.remember("Oil the hinges in spring.")
    agent.close()
    assert "standing" not in repair()
    assert standing() == 30


def test_an_upgrade_puts_the_standing_into_the_log(old_home, repair):
    before = standing()
    repair()
    assert standing() == before != 30


def test_an_old_log_gives_it_the_least_and_says_so(old_home, repair):
    assert "does not say what the agent's standing was" in repair()
    repair()
    assert standing() == 0


def test_a_lost_record_may_have_been_a_mark(agent, home, repair):
    rate_badly(agent, 5)
    agent.close()
    [log] = home.glob("state/episodes/*.jsonl")
    log.write_text(log.read_text().replace('\\"score\\":20', '\\"score\\":90'))
    repair()
    assert standing() == 0


def test_a_window_that_was_closed_since_the_backup_stays_closed(open_agent, repair):
    agent = open_agent("[standing]\nfloor = 50")
    agent.open_window(60)
    agent.backup()
    agent.open_window(0)
    agent.close()
    repair()
    assert open_agent().direction().window is None
