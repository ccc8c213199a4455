"""The demo on the real model server, and then what it tells its user to do."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from deploy import demo
from stillhouse import Agent
from tests.stack.deployments import SAMPLE

pytestmark = pytest.mark.stack


def run_demo(home, *options):
    command = [sys.executable, "-m", "deploy.demo", "--small", "--home", home, *options]
    result = subprocess.run(command, cwd=demo.CHECKOUT, env=os.environ, capture_output=True, text=True)
    assert (result.returncode, "stillhouse console" in result.stderr) == (0, True), result.stderr
    assert "stillhouse approve" in result.stdout, result.stdout
    return result.stdout


@pytest.mark.slow
@pytest.mark.parametrize("whole_sample", [False, True])
def test_from_episodes_the_demo_draws_lessons_and_a_skill(ollama, home, file_of, whole_sample):
    advice = (line for line in SAMPLE.read_text().splitlines() if "advice" in line)
    run_demo(home, "--episodes", SAMPLE if whole_sample else file_of(*advice))
    logged = {json.loads(line)["id"] for log in home.glob("state/episodes/*") for line in log.read_text().splitlines()}
    with Agent.open() as agent:
        hits = agent.search("advice")
        assert hits
        assert all(hit.episodes and set(hit.episodes) <= logged for hit in hits)
        assert (agent.status().undistilled, agent.status().counts["prompt_tokens"] > 1000) == (0, True)
        assert [agent.replay(run.id).identical for run in agent.runs()] == [True, True]


def test_the_demo_proposes_a_skill_that_curl_approves_and_rollback_takes_back(ollama, home, cli):
    printed = run_demo(home)
    with Agent.open() as agent:
        proposal = agent.proposal(re.search(r"stillhouse approve (\S+)", printed)[1])
    assert proposal.tally.marked >= 3
    question = re.search(r"stillhouse ask '(.+)' --show-prompt", printed)[1]
    steps = proposal.content.partition("---\n\n")[2].strip()

    def prompt():
        asked = cli("ask", question, "--show-prompt", "--json")
        assert asked.exit_code == 0, asked.stderr
        return "\n".join(message["content"] for message in asked.json["prompt"])

    serve = [Path(sys.executable).with_name("stillhouse"), "serve", "--port", "0", "--json"]
    with subprocess.Popen(serve, env=os.environ, stdout=subprocess.PIPE) as server:
        try:
            url = f"{json.loads(server.stdout.readline())['url']}/api/v1/proposals/{proposal.id}/approve"
            assert steps not in prompt()
            header = f"Authorization: Bearer {cli('token').stdout.strip()}"
            curl = ["curl", "--fail", "--noproxy", "*", "-X", "POST", "-H", header, url]
            revision = json.loads(subprocess.run(curl, check=True, capture_output=True).stdout)
            assert steps in prompt()
            assert cli("rollback", revision["id"]).exit_code == 0
            assert steps not in prompt()
        finally:
            server.terminate()
