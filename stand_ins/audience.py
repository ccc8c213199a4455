"""A scripted writer whose style varies by chance and who obeys its rules, and an audience with a hidden preference."""

import random

from stand_ins.adapter_harness import Voice, is_writing
from stand_ins.samples import so_many_words
from stand_ins.scripted_ollama import prompt_of

READERS = [f"reader{number}" for number in range(12)]


class Writer(Voice):
    def __init__(self, seed):
        super().__init__()
        self.random = random.Random(seed)

    def __call__(self, request):
        if self.queued or not is_writing(request):
            return super().__call__(request)
        prompt, chance = prompt_of(request), self.random.random
        length = 15 if "Stay under" in prompt else self.random.choice((15, 25, 70, 90))
        parts = [so_many_words(length, chance())]
        parts += [f"I {so_many_words(1, chance())}"] * (chance() < 0.5 and "Never use the words" not in prompt)
        parts += [f"{so_many_words(3, chance())[:-1]}?"] * (chance() < 0.4 or "End with a question." in prompt)
        return {"answer": " ".join(parts)}


def publish(life, count, liking, seed, *, readers=READERS, reply="Quite so."):
    """So many comments, ten a day. `liking` gives the points that a text earns, before noise. Returns what each got."""
    chance = random.Random(seed)
    scores = []
    while len(scores) < count:
        known = len(life.written)
        for _ in range(5):
            for _ in range(2):
                life.post()
            life.session("auto")
        assert life.written[known:], "nothing was published"
        for comment in life.written[known:]:
            score = max(round(liking(comment.content) + chance.gauss(1, 1.5)), 0)
            life.moltbook.vote(comment.id, up=score)
            for name in chance.sample(readers, min(score // 2, len(readers))):
                life.moltbook.add_comment(comment.post_id, reply, name, parent_id=comment.id)
            scores.append(score)
        life.clock.advance(days=1, hours=1)
    life.session("auto")
    return scores
