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

pytestmark = pytest.mark.stack


@pytest.mark.parametrize("whole_sample", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_demo_proposes_a_skill_that_curl_approves_and_rollback_takes_back(ollama, home, cli, file_of, whole_sample):
    command = [sys.executable, "-m", "deploy.demo", "--small", "--home", home]
    if not whole_sample:
        command += ["--episodes", file_of(*(line for line in demo.SAMPLE.read_text().splitlines() if "advice" in line))]
    result = subprocess.run(command, cwd=demo.CHECKOUT, env=os.environ, capture_output=True, text=True)
    assert (result.returncode, "stillhouse console" in result.stderr) == (0, True), result.stderr
    logged = {json.loads(line)["id"] for log in home.glob("state/episodes/*") for line in log.read_text().splitlines()}
    with Agent.open() as agent:
        hits = agent.search("advice")
        assert hits
        assert all(hit.episodes and set(hit.episodes) <= logged for hit in hits)
        assert (agent.status().undistilled, agent.status().counts["prompt_tokens"] > 1000) == (0, True)
        assert [agent.replay(run.id).identical for run in agent.runs()] == [True, True]
        assert "stillhouse approve" in result.stdout, result.stdout
        proposal = agent.proposal(re.search(r"stillhouse approve (\S+)", result.stdout)[1])
    question = re.search(r"stillhouse ask '(.+)' --show-prompt", result.stdout)[1]
    steps = proposal.content.partition("---\n\n")[2].strip()

    def system_prompt():
        for _ in range(3):  # A model this small sometimes says nothing, even after a repair.
            asked = cli("ask", question, "--show-prompt", "--json")
            if "answer is empty" not in asked.stderr:
                break
        assert asked.exit_code == 0, asked.stderr
        return asked.json["prompt"][0]["content"]

    serve = [Path(sys.executable).with_name("stillhouse"), "serve", "--port", "0", "--json"]
    with subprocess.Popen(serve, env=os.environ, stdout=subprocess.PIPE) as server:
        try:
            url = f"{json.loads(server.stdout.readline())['url']}/api/v1/proposals/{proposal.id}/approve"
            before, token = system_prompt(), cli("token").stdout.strip()
            curl = ["curl", "--fail", "--noproxy", "*", "-X", "POST", "-H", f"Authorization: Bearer {token}", url]
            revision = json.loads(subprocess.run(curl, check=True, capture_output=True).stdout)
            approved = system_prompt()
            assert (steps in approved, approved != before) == (True, True)
            assert cli("rollback", revision["id"]).exit_code == 0
            assert system_prompt() == before
        finally:
            server.terminate()
