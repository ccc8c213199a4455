import pytest

from stillhouse.backup import repair


@pytest.fixture
def repaired(agent, open_agent, host, clock):
    """The agent, after its database has been deleted and made anew."""

    def lose_the_database(named=None):
        agent.close()
        for path in host.home.state.glob("stillhouse.db*"):
            path.unlink()
        assert repair(host.home, named, clock()).problems == []
        return open_agent()

    return lose_the_database
