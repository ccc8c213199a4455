"""A stand-in for the model in a heartbeat, which follows a script."""

import re
from dataclasses import dataclass, field

from stand_ins.scripted_ollama import default_script, fields_of, prompt_of

RESEARCH = ("search_memory chisels", "reflect", "take_note")


def step(written):
    """From "action text", or "action target: text". With no text it takes the result before it."""
    do, _, text = written.partition(": " if ": " in written else " ")
    return {"do": do, "text": text, "with_previous": not text}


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
        if "done" in fields:
            return {"done": "yes"}
        if "tasks" in fields:
            return {"tasks": re.findall(r"^(S\d+): .*\bought\b", prompt_of(request), re.MULTILINE)}
        if "goals" in fields:
            return {"goals": ["Know every tool in the workshop."], "reason": "I have none."}
        if fields.keys() == {"description", "steps", "name", "reason"}:
            steps = list(map(step, self.recipe))
            return {"description": "Study a subject.", "steps": steps, "name": "look-it-up", "reason": "I drift."}
        return default_script(request)
