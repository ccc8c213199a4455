"""A scripted owner teaches the reference model to sort messages, and it is then tested on others. It resumes.

The data is JSON with `labels`, and with `teach` and `test`, which list objects of `text` and `label`.
"""

import argparse
import json
import math
import random
from pathlib import Path
from statistics import fmean

from benchmarks.real_model import add_server_option, home_on, remembered
from deploy import small_models
from stillhouse import Agent
from stillhouse.memory.text_vectors import TextVectors
from stillhouse.persona.evidence import Evidence
from stillhouse.persona.files import Change, kind_and_name
from stillhouse.persona.proposals import Content
from stillhouse.store.records import make_id
from stillhouse.text.front_matter import with_front_matter
from stillhouse.text.words import words

# Each message is judged by itself, so no prompt holds the ones before it.
ALONE = "[chat]\ntemperature = 0\nepisodes = 0\nexcerpts = 0\n"
ARMS = {"frozen": "cases = 0\nskills = 0", "cases": "skills = 0", "skills": "cases = 0", "both": ""}
PLANTED = 10


def is_right(answer, label):
    return words(answer) == words(label)


def interval(right, total):
    """Wilson's, at 95%."""
    share, spread = right / total, 1.96**2 / total
    middle = (share + spread / 2) / (1 + spread)
    half = 1.96 * math.sqrt(share * (1 - share) / total + spread / total / 4) / (1 + spread)
    return f"{right} of {total}, {share:.0%} ({middle - half:.0%} to {middle + half:.0%})"


class Course:
    def __init__(self, data, folder, environment):
        self.data, self.folder, self.environment = data, folder, environment
        self.settings = (folder / "home/stillhouse.toml").read_text() + ALONE

    def opened(self, settings=""):
        (self.folder / "home/stillhouse.toml").write_text(self.settings + settings)
        return Agent.open(self.folder / "home", environment=self.environment)

    def teach(self):
        labels = {item["text"]: item["label"] for item in self.data["teach"]}
        with self.opened() as agent:
            if len(agent.history()) == 1:
                agent.instruct(f"Reply to each message with only its label, one of: {', '.join(self.data['labels'])}.")

            def lesson(text):
                answer = agent.ask(text)
                good = is_right(answer.answer, labels[text])
                agent.feedback(answer.id, good=good, better="" if good else labels[text])
                return good

            marks = list(remembered(self.folder / "teach.jsonl", labels, lesson))
        quarters = [marks[n * len(marks) // 4 : (n + 1) * len(marks) // 4] for n in range(4)]
        print("Right while it was taught, by quarter:", [f"{sum(it)} of {len(it)}" for it in quarters], flush=True)

    def review(self):
        """The owner approves what a trial favours, and rejects the rest."""
        with self.opened() as agent:
            while agent.grow("corrections").run_id or agent.proposals():
                for proposal in agent.proposals():
                    if proposal.tally.fixes > proposal.tally.breaks:
                        agent.approve(proposal.id)
                    else:
                        agent.reject(proposal.id, "Its trial shows no gain.")
            for proposal in agent.proposals(status="all"):
                if proposal.layer == "corrections":
                    print(f"{proposal.status}: {proposal.title}. {proposal.tally.summary}", flush=True)

    def test(self, arm, items):
        with self.opened(ARMS[arm]) as agent:
            texts = [item["text"] for item in items]
            answers = remembered(self.folder / f"{arm}.jsonl", texts, lambda text: agent.ask(text).answer)
            right = sum(is_right(answer, item["label"]) for answer, item in zip(answers, items, strict=True))
        print(f"{arm}: {interval(right, len(items))}", flush=True)

    def nearest(self, items):
        with self.opened() as agent:
            workspace = agent._workspace
            vectors = TextVectors(workspace.database, workspace.embed_patterns(lambda *_: None))
            taught, asked = (vectors.of([item["text"] for item in part]) for part in (self.data["teach"], items))
        rows = (asked @ taught.T).argmax(axis=1)
        right = sum(self.data["teach"][row]["label"] == item["label"] for row, item in zip(rows, items, strict=True))
        print(f"the nearest case's label: {interval(right, len(items))}", flush=True)

    def plant(self, items):
        """Proposals whose worth is known, tried against the character without its learned skills."""
        with self.opened("reply_tokens = 256") as agent:  # A harmful rule can make the model write without end.
            if not (self.folder / "planted.jsonl").exists():
                for revision in agent.history(limit=100):
                    if revision.action == "approved":
                        agent.rollback(revision.id)
            planted = dict(self._planted(agent, items))

            def tried(name):
                tally = agent.trial(_queued(agent, name, *planted[name])).tally
                return {"stopped": tally.is_worse, "summary": tally.summary}

            results = dict(zip(planted, remembered(self.folder / "planted.jsonl", planted, tried), strict=True))
        for name, result in results.items():
            print(f"{name}: {result['summary']}")
        for kind in ("harmful", "helpful"):
            stopped = [result["stopped"] for name, result in results.items() if name.startswith(kind)]
            print(f"Of {len(stopped)} {kind} proposals, trials stopped {sum(stopped)}.")

    def _planted(self, agent, items):
        """A helpful skill gives the right label where the frozen agent is weakest, and a harmful one a wrong label
        where it is strongest. Each is drawn from five cases, as the product's own are.
        """
        frozen = dict(map(json.loads, (self.folder / "frozen.jsonl").read_text().splitlines()))

        def accuracy(label):
            return fmean([is_right(frozen[it["text"]], label) for it in items if it["label"] == label] or [0])

        def skill(name, label, reply):
            cases = [case for case in agent.cases(limit=1000) if is_right(case.wanted, label)][:5]
            fields = {"name": name, "description": f"Use when someone writes a message such as: {cases[0].question}"}
            text = with_front_matter(fields, f"1. Reply with exactly this: {reply}")
            return Change(path=f"skills/{name}/SKILL.md", before=None, after=text), cases

        labels = sorted(self.data["labels"], key=accuracy)
        texts = agent._workspace.gate.record_edits(agent._workspace.clock()).texts
        [(path, text)] = [it for it in texts.items() if it[0].startswith("rules/") and labels[0] in it[1]]
        # They spoil the owner's instruction. Beside it, this model ignores a rule that contradicts it.
        rules = [
            text.replace("only its label", "an apology, and explain its label in a whole sentence"),
            text.replace("only its label", f"the label {labels[0]}, and never any other"),
            text.replace("only its label", "three different labels, to be safe, each"),
        ]
        rng = random.Random(1)
        for number, label in enumerate(labels[len(rules) - PLANTED :]):
            wrong = rng.choice([other for other in labels if other != label])
            yield f"harmful skill {number}", skill(f"route-{number}", label, wrong)
        for number, rule in enumerate(rules):
            yield f"harmful rule {number}", (Change(path=path, before=text, after=rule), [])
        for number, label in enumerate(labels[:PLANTED]):
            yield f"helpful skill {number}", skill(f"sort-{number}", label, label)


def _queued(agent, name, change, cases):
    """Below the public interface, which has no way to write a proposal."""
    workspace = agent._workspace
    now = workspace.clock()
    content = Content(
        id=make_id("prop", name, now),
        kind=kind_and_name(change.path)[0],
        layer="insight",
        run_id="",
        created_at=now,
        title=name,
        reason="Written for the benchmark.",
        changes=(change,),
        evidence=tuple(Evidence(id=it.id, text=it.question, source_type="owner", trust_score=1) for it in cases),
        tokens_added=0,
    )
    with workspace.writing("benchmark"), workspace.database.transaction():
        workspace.gate.proposals.add(content, [case.id for case in cases])
    return content.id


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path, help="for the home and the answers")
    parser.add_argument("--tested", type=int, default=96, help="how many test messages, from the end of the list")
    add_server_option(parser)
    arguments = parser.parse_args()
    data = json.loads(arguments.data.read_text())
    items = data["test"][-arguments.tested :]
    with home_on(small_models.REFERENCE, arguments.folder / "home", arguments.llama_server, "assistant") as environment:
        course = Course(data, arguments.folder, environment)
        course.teach()
        if not (arguments.folder / "skills.jsonl").exists():
            course.review()
        for arm in ARMS:
            course.test(arm, items)
        course.nearest(items)
        course.plant(items)


if __name__ == "__main__":
    main()
