"""The schemas that the pipelines send, held against xgrammar, which enforces them on a Mac."""

import json
import subprocess
import sys

import pytest

from stand_ins import xgrammar_judge
from stand_ins.samples import TOPICS, teaching, teachings, theme
from stand_ins.scripted_heartbeat import Will
from stillhouse.backends import decoding
from stillhouse.contemplation import contemplating
from stillhouse.growth.pipeline import LAYERS
from stillhouse.memory import Reader

pytestmark = pytest.mark.stack

# Not in the lock file, where xgrammar would bring PyTorch. Alone, these two take 17 MB.
PACKAGES = ("xgrammar==0.2.9", "apache-tvm-ffi==0.1.16")
PROSE = 'Two steps:\n1. Say "hello".\n2. Open C:\\notes.'


@pytest.fixture(scope="module")
def refused(tmp_path_factory):
    """Gives the schemas whose grammar forbids PROSE. One that does not compile fails the test."""
    site = tmp_path_factory.mktemp("xgrammar")
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--only-binary", ":all:"]
    subprocess.run([*install, "--target", site, *PACKAGES], check=True)

    def judge(schemas):
        cases = json.dumps([(schema, reply_to(schema)) for schema in schemas])
        command = [sys.executable, "-P", xgrammar_judge.__file__]
        verdicts = subprocess.check_output(command, input=cases, text=True, env={"PYTHONPATH": str(site)})
        return [schema for schema, accepted in zip(schemas, json.loads(verdicts), strict=True) if not accepted]

    return judge


def reply_to(schema):
    if "enum" in schema:
        return schema["enum"][0]
    if "pattern" in schema:
        return "a-name"
    if "properties" in schema:
        return {name: reply_to(field) for name, field in schema["properties"].items()}
    if schema["type"] == "array":
        return [reply_to(schema["items"])] * (schema.get("minItems") or min(1, schema.get("maxItems", 1)))
    return {"string": PROSE, "boolean": True}.get(schema["type"], schema.get("minimum", 1))


def sent(ollama):
    return list({json.dumps(chat["format"]): chat["format"] for chat in ollama.chats if "format" in chat}.values())


def fields_in(schemas):
    return {name for schema in schemas for name in schema["properties"]}


def test_with_the_length_keywords_left_in_prose_is_forbidden(refused, learn, ollama, monkeypatch):
    monkeypatch.setattr(decoding, "LENGTH_KEYWORDS", ())
    learn(teaching(TOPICS[0]))
    assert fields_in(refused(sent(ollama))) == {"keep", "lessons"}


def test_answering_distilling_and_the_probe(refused, learn, agent, ollama, cli):
    learn(*teachings(2))
    learn(teaching(TOPICS[0].replace(" ", " never ", 1)))
    talk = None
    for number in range(12):
        talk = agent.ask(f"Turn number {number}.", conversation=talk).conversation
    cli("doctor")
    assert ollama.comparisons
    assert fields_in(sent(ollama)) >= {"lessons", "summary", "colour"}
    assert refused(sent(ollama)) == []


def test_every_growth_layer(refused, agent, ollama, write, notes, add_skill):
    about = {"self_reflection": "I noticed that my habit of agreeing", "constitutional": "honesty harm fairness truth"}
    for view, seed in about.items():
        write(f"views/{view}.md", seed)
    notes(*theme(about["self_reflection"], ("patience", "doubt", "silence")))
    notes(*theme(about["constitutional"], ("courage", "timing", "warmth")))
    notes(*theme("beginner code review comments"))
    for place in ("email", "chat", "forum"):
        add_skill(f"brief-{place}", f"Use when writing short {place} replies.", "1. Cut every needless word.")
    add_skill("bake-bread", "Use when someone asks about sourdough bread.", "1. Quote exact times.")
    write("rules/a.md", "Keep every reply short plain clear.")
    write("rules/b.md", "Keep every reply short plain simple.")
    for comment in ("The times were wrong.", "Wrong again."):
        agent.feedback(agent.ask("Why is my sourdough bread dense?").id, good=False, comment=comment)
    agent.add_cases([(f"The kitchen pipe leaks {when}", "plumbing") for when in ("now", "again", "badly")])
    for question in ("When is lunch?", "Who has the van?", "Is the mill open?"):
        agent.feedback(agent.ask(question).id, good=False, comment="Sign off with the desk's name.")
    agent.ask("The kitchen pipe leaks still")
    assert [layer for layer in LAYERS if not agent.grow(layer).model_calls] == ["regressions"]  # It asks no model.
    assert refused(sent(ollama)) == []


def test_a_beat(refused, agent, learn, ollama, write, clock):
    learn(teaching(TOPICS[0]))
    ollama.script = Will(wants="long-term goal")
    agent.heartbeat()
    write("goals.md", "# Goals\n\n- Know the workshop.\n")
    clock.advance(days=1)
    learn(teaching(TOPICS[1]))
    ollama.script = Will(wants="Know the workshop")
    agent.heartbeat()
    assert fields_in(sent(ollama)) >= {"offer", "goal", "thought", "remark"}
    assert refused(sent(ollama)) == []


def test_a_thought(refused, host, ollama):
    with host.workspace(print) as workspace:
        contemplating.set_running(workspace, Reader.ASSISTANT, True)
        contemplating.send_thought(workspace, Reader.ASSISTANT, "general", "What is going on here?", 5)
        contemplating.think_next(workspace)
    assert "insight" in fields_in(sent(ollama))
    assert refused(sent(ollama)) == []


def test_relevance_a_comment_and_a_post(refused, life, ollama, configure):
    configure("posts = 1")
    for _ in range(3):
        life.post(0.9)
    life.session()
    assert life.drafts(kind="comment") and life.drafts(kind="post")
    assert refused(sent(ollama)) == []
