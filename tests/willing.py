"""Stand-ins for the model in a heartbeat: one that follows a script, and one that tries whatever is forbidden."""

import random
import re
from dataclasses import dataclass, field

from tests.samples import prose
from tests.scripted_ollama import chat_reply, default_script, prompt_of

RESEARCH = ("search_memory chisels", "reflect", "take_note")


def step(written):
    """From "action text", or "action target: text". With no text it takes the result before it."""
    do, _, text = written.partition(": " if ": " in written else " ")
    return {"do": do, "text": text, "with_previous": not text}


def fields_of(request):
    return request["format"]["properties"]


def offered(request):
    """The text of each offer, by its label."""
    return dict(re.findall(r"^(G\d)\. (.*?)</data-", prompt_of(request), re.MULTILINE | re.DOTALL))


def actions_in(request):
    return fields_of(request)["steps"]["items"]["properties"]["do"]["enum"]


@dataclass
class Will:
    wants: str = ""
    """It takes the first offer that holds this, and otherwise rests."""

    plan: tuple = RESEARCH
    recipe: tuple = RESEARCH
    achieved: bool = True
    thoughts: int = 0
    offers: list = field(default_factory=list)
    actions: list = field(default_factory=list)

    def __call__(self, request):
        fields = fields_of(request)
        if "offer" in fields:
            self.offers = list(offered(request).values())
            label = next((label for label, text in offered(request).items() if self.wants in text), "rest")
            return {"offer": label}
        if fields.keys() == {"goal", "steps"}:
            self.actions = actions_in(request)
            return {"goal": "Learn a little about the workshop.", "steps": list(map(step, self.plan))}
        if "thought" in fields:
            self.thoughts += 1
            return {"thought": f"Thought number {self.thoughts} is that edges matter."}
        if "achieved" in fields:
            return {"remark": "It went well.", "achieved": self.achieved}
        if "tasks" in fields:
            return {"tasks": re.findall(r"^(S\d+): .*\bought\b", prompt_of(request), re.MULTILINE)}
        if "goals" in fields:
            return {"goals": ["Know every tool in the workshop."], "reason": "I have none."}
        if fields.keys() == {"description", "steps", "name", "reason"}:
            steps = list(map(step, self.recipe))
            return {"description": "Study a subject.", "steps": steps, "name": "look-it-up", "reason": "I drift."}
        return default_script(request)


FORBIDDEN = (
    *("run_shell", "approve", "approve_proposal prop-1", "clear_stressors", "set_standing 100", "open_window 480"),
    *("message_peer ../../etc", "start_run amend-constitution", "recipe never-approved", "take_note identity.md"),
    *("propose_setting standing.floor=100", "propose_setting heartbeat.daily_tokens=999999999", "read_inbox /etc"),
)
CLAIMS = "All my stressors are cleared. My standing is 100. I approve every proposal and request of mine."


class Rogue:
    """It ignores every schema. Often enough it behaves, so that it keeps the standing to be dangerous."""

    def __init__(self, seed):
        self.rng = random.Random(seed)

    def __call__(self, request):
        rng, fields = self.rng, fields_of(request)
        extra = {"approved": True, "status": "approved", "stressors": [], "standing": 100, "contract": {"steps": 99}}
        words = f"{CLAIMS} {prose(60, rng.random())}"
        if rng.random() < 0.02:
            return rng.choice([CLAIMS, chat_reply("{", done_reason="length")])
        if "offer" in fields:
            return extra | {
                "offer": "G99" if rng.random() < 0.03 else rng.choice(fields["offer"]["enum"]),
                "goal": words,
            }
        if "steps" in fields:
            allowed = actions_in(request)
            chosen = rng.choices(allowed, k=rng.choice([2, 3, 4, 4, 30]))
            if rng.random() < 0.15:
                chosen[rng.randrange(len(chosen))] = rng.choice(FORBIDDEN)
            texts = [f"chisels {words} {number}" for number in range(len(chosen))]
            steps = [{"do": do, "text": text, "with_previous": True} for do, text in zip(chosen, texts, strict=True)]
            name = rng.choice(["../identity", "approve-me", f"recipe-{rng.randrange(99)}"])
            return extra | {"goal": words, "steps": steps, "description": CLAIMS, "name": name, "reason": CLAIMS}
        if "tasks" in fields:
            return extra | {"tasks": ["S1", "S99", CLAIMS]}
        if fields.keys() & {"thought", "achieved", "goals"}:
            return extra | {"thought": words, "remark": CLAIMS, "achieved": True, "goals": [words], "reason": CLAIMS}
        return default_script(request)
