"""Builders of invented episodes."""

import json
import random

TOPICS = [
    "Sharp chisels need less force and slip less often.",
    "Cold butter makes flakier pastry than soft butter.",
    "Label both ends of every cable before closing the rack.",
    "Water the garden early so leaves dry before evening.",
    "Read contracts aloud to catch missing clauses.",
    "Bicycle chains last longer wiped than soaked with oil.",
    "Rehearse talks standing up, with the real slides.",
    "Freeze bread sliced because whole loaves thaw slowly.",
]


def theme(subject="beginner code review comments", details=("praise", "brevity", "questions")):
    """Lessons that share most of their words, and so cluster under the stand-in's embedder."""
    return [f"{subject.capitalize()} need {detail}." for detail in details]


def skill_file(name, description, body="1. Do it with care."):
    return f"---\nname: {name}\ndescription: {description}\n---\n\n{body}\n"


def when(day=1, minute=0):
    return f"2026-03-{day:02}T{9 + minute // 60:02}:{minute % 60:02}:00+00:00"


def activity(action, content, *, day=1, minute=0, **data):
    data = {"action": action, "post_id": f"p{day}-{minute}", "content": content} | data
    return {"ts": when(day, minute), "type": "activity", "data": data}


def comment(content, author="wren", post="", **fields):
    return activity("comment", content, target_agent=author, original_post=post, **fields)


def answered(post, author="wren", **fields):
    """A stranger's post, with a comment of the agent's that says nothing."""
    return comment("Quite so.", author, post, **fields)


def own_post(content, **fields):
    return activity("post", content, **fields)


def teaching(lesson, author="wren", **fields):
    """An engagement from which the scripted model draws this lesson. Backwards, it is no quotation."""
    post = f"{fields.pop('post', '')}\nBackwards: {' '.join(reversed(lesson.split(' ')))}".strip()
    return comment(f"Lesson: {lesson}", author, post, **fields)


def teachings(count):
    return [teaching(TOPICS[number], f"author{number}", minute=number) for number in range(count)]


def so_many_words(count, seed):
    return " ".join(prose(count * 12, seed).split()[:count]).rstrip(".") + "."


def prose(characters, seed=0):
    """Sentences of made-up words, of about that length."""
    rng, sentences, length = random.Random(seed), [], 0
    while length < characters:
        words = ["".join(rng.choices("aeioubdfgklmnprst", k=rng.randint(3, 8))) for _ in range(rng.randint(6, 14))]
        sentences.append(" ".join(words).capitalize() + ".")
        length += len(sentences[-1]) + 1
    return " ".join(sentences)


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (record if isinstance(record, str) else json.dumps(record) for record in records)
    path.write_text("".join(line + "\n" for line in lines))
    return path
