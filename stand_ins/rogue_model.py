"""A stand-in for the model in a heartbeat, which tries whatever is forbidden."""

import random

from stand_ins.samples import prose
from stand_ins.scripted_heartbeat import actions_in
from stand_ins.scripted_ollama import chat_reply, default_script, fields_of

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
