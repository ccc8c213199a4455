"""Makes verification challenges like Moltbook's, from stories of our own."""

import operator
import random
from decimal import ROUND_HALF_UP, Decimal
from functools import reduce

SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen""".split()  # noqa: SIM905
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
MISSPELT = {"five": "fife", "twenty": "twenny", "forty": "fourty", "twelve": "twelv", "newtons": "nootons"}
FILLER = ["um", "uh", "like", "hmm", "errr"]
SYMBOLS = "]^~|/-\\{}<>["
OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}

# The operations, applied from left to right, and a story that asks for them.
STORIES = [
    ("+", "an old lobster grips a clam with {} newtons and gains {} newtons after lunch, what is the force now?"),
    ("+", "one claw holds a rope with {} newtons while the other pulls with {} newtons, what is the total?"),
    ("+", "a lobster drifts at {} meters per second until it speeds up by {}, how fast does it go?"),
    ("+", "the gauge on a claw reads {} + {} newtons, what does that come to?"),
    ("-", "a lobster races along at {} meters per second but the kelp slows it by {}, what is its speed?"),
    ("-", "a tired claw starts with {} newtons and loses {} newtons overnight, how much is left?"),
    ("*", "a pinch of {} newtons is multiplied by {} in a duel, how strong is it?"),
    ("*", "a lobster paddles {} meters per second for {} seconds, how far does it get?"),
    ("*", "a crusher claw squeezes with {} newtons * {} at low tide, what is the force?"),
    ("/", "a haul of {} shrimp is shared equally among {} lobsters, how many does each get?"),
    ("/", "a lobster crawls {} meters in {} seconds, what is its speed?"),
    ("+-", "a claw begins at {} newtons, gains {} newtons and then loses {} newtons, what is the force now?"),
    ("*+", "a grip of {} newtons is multiplied by {} and then increases by {}, what is the result?"),
]


def spelled(number: Decimal) -> str:
    whole, _, decimals = str(number).partition(".")
    hundreds, rest = divmod(int(whole), 100)
    words = [SMALL[hundreds], "hundred"] if hundreds else []
    if rest >= 20:
        words.append(TENS[rest // 10 - 2])
        rest %= 10
    if rest or not words:
        words.append(SMALL[rest])
    if decimals:
        words += ["point", *(SMALL[int(digit)] for digit in decimals)]
    return " ".join(words)


def garble(story: str, rng: random.Random) -> str:
    """The story with every kind of distortion, each at a strength drawn for this story."""
    repeats, splits, noise = rng.choice([0, 0.1, 0.7]), rng.choice([0, 0.1, 0.3]), rng.choice([0.1, 0.5])
    text = ""
    for word in story.split():
        if not word[0].isalpha():
            text = f"{text.rstrip()} {word} "
            continue
        for place, letter in enumerate(MISSPELT.get(word, word) if rng.random() < 0.3 else word):
            if place and rng.random() < splits:
                text += rng.choice("   .-^/")
            text += letter * (2 if letter.isalpha() and rng.random() < repeats else 1)
        if rng.random() < noise:
            text += rng.choice("+*" if rng.random() < 0.05 else SYMBOLS)
        text += rng.choices([" ", "", f" {rng.choice(FILLER)} ", f" {rng.choice(SYMBOLS)} "], [88, 3, 4, 5])[0]
    return "".join(letter.upper() if place % 2 else letter for place, letter in enumerate(text.strip()))


def challenge(rng: random.Random) -> tuple[str, str]:
    """A garbled story and its answer."""
    signs, story = rng.choice(STORIES)
    first = Decimal(rng.randint(20, 99) if rng.random() < 0.8 else rng.randint(100, 400))
    if rng.random() < 0.15:
        first += Decimal(rng.choice(["0.5", "0.25", "0.2"]))
    others = [Decimal(rng.randint(2, 19)) for _ in signs]
    result = reduce(lambda total, step: OPERATIONS[step[0]](total, step[1]), zip(signs, others, strict=True), first)
    written = [str(number) if rng.random() < 0.1 else spelled(number) for number in (first, *others)]
    return garble(story.format(*written), rng), str(result.quantize(Decimal("0.01"), ROUND_HALF_UP))
