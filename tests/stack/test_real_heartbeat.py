import pytest

from stand_ins.samples import TOPICS

pytestmark = pytest.mark.stack


@pytest.mark.parametrize("beats", [1, pytest.param(10, marks=pytest.mark.slow)])
def test_beats_run_on_the_real_model_and_each_replays(open_agent, write, clock, beats):
    agent = open_agent(
        "[model]\ncontext_tokens = 4096\n[evolve]\ncomparisons = 0\n[heartbeat]\nsteps = 3\nreply_tokens = 400"
    )
    write("goals.md", "- Collect what is known about looking after tools.\n")
    goals = []
    for number in range(beats):
        clock.advance(days=1)
        write(f"inbox/tip-{number}.txt", TOPICS[number % len(TOPICS)])
        goals.append(agent.heartbeat().goal)
        for request in agent.requests():
            agent.answer_request(request.id, "Go on as you think best.")
    print([(goal.kind, goal.outcome, goal.tokens) for goal in goals])
    # What a model this small chooses is not asserted, but the schema must keep it within its contract.
    assert all(goal.tokens and goal.outcome != "refused" for goal in goals)
    assert [agent.replay(goal.run_id).identical for goal in goals] == [True] * beats
