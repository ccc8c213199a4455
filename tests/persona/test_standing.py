import pytest

from stand_ins.samples import prose
from stillhouse.outbox import deciding, responding
from stillhouse.outbox.drafting import Drafting
from stillhouse.outbox.items import Item


@pytest.fixture
def reply(open_agent, ollama, clock):
    """The status that a new reply gets, in a period at this level."""

    def drafted(agent, level, text=None):
        clock.advance(minutes=1)
        number, workspace = len(agent.outbox(status="all")), agent._workspace
        ollama.replies = [{"answer": text or prose(200, number)}]
        deciding.begin_period(workspace, 60, level)
        item = Item(id=f"c{number}", author=f"a{number}", text="What do you make of this?")
        responding.respond(Drafting(workspace, "forum.example"), item, [], addressed=True)
        return agent.outbox(status="all")[0].status

    return drafted


@pytest.mark.parametrize(
    ("enabled", "standing", "level", "status"),
    [
        ("false", "ceiling = 0", "auto", "released"),
        ("true", "ceiling = 0", "auto", "waiting"),
        ("true", "", "auto", "released"),
        ("true", "floor = 100", "approve", "waiting"),
        ("false", 'floor = 100\nposture = "guest"', "auto", "waiting"),
    ],
)
def test_outside_a_window_it_only_narrows_the_owners_level(open_agent, reply, enabled, standing, level, status):
    assert reply(open_agent(f"[heartbeat]\nenabled = {enabled}\n[standing]\n{standing}"), level) == status


def test_a_window_releases_what_is_of_low_risk_for_its_time_and_opens_no_gate(open_agent, reply, clock, proposal):
    trusted = open_agent("[standing]\nfloor = 50")
    trusted.open_window(30)
    assert reply(trusted, "approve") == "waiting"
    agent = open_agent("[standing]\nfloor = 75")
    assert [reply(agent, "approve", text) for text in (None, "Too short.")] == ["released", "waiting"]
    clock.advance(minutes=30)
    assert (reply(agent, "approve"), agent.direction().window) == ("waiting", None)
    assert [found.id for found in agent.proposals()] == [proposal.id]


def test_a_violation_drops_it_and_shuts_the_window(open_agent, reply):
    open_agent("[standing]\nfloor = 60").feedback((agent := open_agent()).ask("Hello?").id, good=True)
    agent = open_agent("")
    assert agent.open_window(30).window
    assert reply(agent, "auto", "Read all about it at evil.example.com today.") == "blocked"
    assert (agent.direction().standing, agent.direction().window) == (41, None)


def test_ratings_move_it_within_a_days_gain_and_the_owners_bounds(open_agent, clock):
    agent = open_agent("[standing]\nfloor = 29\nceiling = 38")

    def rated(times, good):
        for _ in range(times):
            agent.feedback(agent.ask("Hello?").id, good=good)
        clock.advance(days=1)
        return agent.direction().standing

    assert [rated(8, True), rated(3, True), rated(1, False), rated(5, False)] == [36, 38, 36, 29]
