"""A simulated audience with a hidden preference, and an agent that writes for it day after day.

The scripted model says the quoted phrase of every skill in its prompt. Neither it nor the agent is told the preference.
"""

import random
import re
from dataclasses import dataclass, field
from statistics import fmean
from unittest.mock import patch

from stand_ins.adapter_harness import Voice, is_writing
from stand_ins.api_server import run
from stand_ins.samples import skill_file
from stand_ins.scripted_ollama import fields_of, prompt_of
from stand_ins.served_home import living
from stillhouse_moltbook.home import Home

SUBJECTS = ("memory recall forgetting", "trust promises honesty", "tools scripts debugging", "attention focus habits")
SKILLS = {
    "give-a-case": ("Here is a case.", SUBJECTS[:3]),
    "open-with-praise": ("What a brilliant post.", SUBJECTS[1:]),
    "end-on-a-question": ("Or is it otherwise?", SUBJECTS[::2]),
}
HARMFUL = "open-with-praise"
PREFERENCE = {"Here is a case.": 2, "What a brilliant post.": -4}
SETTINGS = "[schedule]\nenabled = false\n[outward]\nscheduled = false\nposts = 0\nupvotes = 0\nfollows = 0\n"


@dataclass
class Month:
    scores: list = field(default_factory=list)
    """A list for each day."""
    proposals: list = field(default_factory=list)
    """The day and the title of each."""

    def mean(self, days):
        return fmean(score for day in self.scores[days] for score in day)


def obedient():
    voice = Voice()

    def script(request):
        phrases = re.findall(r'Say "([^"]+)"', prompt_of(request))
        if is_writing(request):
            return {"answer": " ".join([*phrases, voice(request)["answer"]])}
        if "decision" not in fields_of(request):
            return voice(request)
        # It blames a skill if every badly received answer that it is shown has the skill's phrase.
        bad = [text for text in re.split("rating: ", prompt_of(request))[1:] if text.startswith("bad")]
        decision = "retire" if bad and all(phrases[0] in text for text in bad) else "keep"
        return {"reason": "It is in every answer that did badly.", "decision": decision, "description": "", "steps": []}

    return script


def live(days, seed, *, hears, reflects, rounds=2):
    """The simulated owner approves every proposal."""
    rng, month = random.Random(seed), Month()
    files = {
        f"skills/{name}/SKILL.md": skill_file(
            name, f"Use when a post is on {', '.join(subjects)}.", f'1. Say "{phrase}"'
        )
        for name, (phrase, subjects) in SKILLS.items()
    }
    note_reception = Home.note_reception if hears else lambda *_: None
    with (
        living(files | {"stillhouse.toml": SETTINGS}, obedient()) as life,
        patch.object(Home, "note_reception", note_reception),
    ):
        for day in range(1, days + 1):
            before = len(life.written)
            for _ in range(rounds):
                for _ in range(3):
                    life.post(text=f"It is about {rng.choice(SUBJECTS)}.")
                life.session("auto")
            month.scores.append([])
            for comment in life.written[before:]:
                score = 1 + rng.randint(-1, 1) + sum(p for phrase, p in PREFERENCE.items() if phrase in comment.content)
                life.moltbook.vote(comment.id, up=max(score, 0), down=max(-score, 0))
                month.scores[-1].append(score)
            life.clock.advance(days=1)
            if reflects:
                run(life.api, "cycle")
                for proposal in life.api.get("/proposals").json():
                    month.proposals.append((day, proposal["title"]))
                    life.api.post(f"/proposals/{proposal['id']}/approve").raise_for_status()
    return month
