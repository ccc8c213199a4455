"""Undoes the distortion of a verification challenge: `legible("tW eNn-Ty] fIfE")` is "twenty five".

Spaces and symbols say little about where words end, so the letters are cut afresh into the likeliest known words.
"""

import re
import unicodedata
from functools import cache
from itertools import accumulate, pairwise


def _words(text: str) -> list[str]:
    return text.split()


def _inflected(stems: str) -> set[str]:
    """Every regular form of each stem. The impossible forms among them match nothing, and so do no harm."""
    forms = set()
    for stem in stems.split():
        root = stem.removesuffix("e")
        plural = stem + ("es" if stem.endswith(("s", "sh", "ch")) else "s")
        forms |= {stem, plural, root + "ed", root + "ing"}
    return forms


ONES = _words("zero one two three four five six seven eight nine")
TEENS = _words("ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen")
TENS = _words("twenty thirty forty fifty sixty seventy eighty ninety")
NUMBERS = {word: n for n, word in enumerate(ONES + TEENS)} | {word: 20 + 10 * n for n, word in enumerate(TENS)}
NUMBERS |= {"hundred": 100, "thousand": 1000}

GAINS = _inflected("add gain increase accelerate boost grow rise receive contribute plus faster stronger")
LOSSES = _inflected("""lose lost loss slow reduce decrease decelerate subtract minus drop remove weaken fall oppose
    resist counteract shed drain diminish shrink decline deduct slower weaker reduction""")
PRODUCTS = _inflected("multiply multiplies multiplied multiplier multiplication product times amplifies amplified")
QUOTIENTS = _inflected("divide split share distribute quotient ratio")
_OTHER_WORDS = _inflected("""lobster claw leg tail shell newton meter centimeter millimeter kilometer second minute hour
    force speed swim exert push pull measure use give take make fight molt touch pinch grip travel move cover total
    combine remain result double triple quadruple halve factor time current weigh weight height tentacle antenna
    neuron rival friend partner dozen quarter third""") | set(
    _words("""a an the this that these those there their they then than it its is are was has have had of to at in on by
    for from with and but or so if as up down per each every both other another same new now net sum more less fewer
    extra left right what whats how much many far fast long when while after during does doesnt not no never all
    together altogether equally evenly among between difference distance velocity acceleration power work momentum
    apply applies applied twice thrice half point percent away against back water ocean dominance territory antennae
    often even fourth forth fifth sixth seventh eighth ninth tenth threw throw like um uh hm er cm squared only done""")
)
VOCABULARY = {*NUMBERS, *GAINS, *LOSSES, *PRODUCTS, *QUOTIENTS, *_OTHER_WORDS}
_FILLER = {"um", "uh", "hm", "er", "like"}
# Spellings by ear, which are too short or too far off to be found as a slip of one letter.
_BY_EAR = {"fife": "five", "fiv": "five", "fyve": "five", "siks": "six", "nyne": "nine", "twenny": "twenty"}
_BY_EAR |= {"nootons": "newtons", "neutons": "newtons", "velawcitee": "velocity"}
_LONGEST_WORD = 32  # In letters, repeats included.


def _squeezed(letters: str) -> str:
    return re.sub(r"(.)\1+", r"\1", letters)


@cache
def _spellings() -> dict[str, str]:
    """Known words by their letters without repeats. Of two that look alike, the shorter is the real one."""
    longest_first = sorted(VOCABULARY, key=lambda word: (-len(word), word))
    return {_squeezed(spelling): word for spelling, word in [*((w, w) for w in longest_first), *_BY_EAR.items()]}


@cache
def _slips() -> dict[str, str]:
    """Longer words that matter, by each spelling that is one letter off and could be no other of them."""
    meanings: dict[str, set[str]] = {}
    for key, word in _spellings().items():
        long_verb = len(word) > 7 and word in GAINS | LOSSES | PRODUCTS
        if len(word) < 5 or not (word in NUMBERS or long_verb or word in ("newtons", "lobster", "divided")):
            continue
        for cut in range(1, len(key) + 1):  # The first letter stays: "night" is no slip for "eight".
            head = key[:cut]
            tail = key[cut:]
            endings = [letter + rest for letter in "abcdefghijklmnopqrstuvwxyz" for rest in (tail, tail[1:])]
            for ending in (*endings, tail[1:], tail[1::-1] + tail[2:]):
                meanings.setdefault(_squeezed(head + ending), set()).add(word)
    return {slip: words.pop() for slip, words in meanings.items() if len(words) == 1}


def _cut_into_words(letters: str, gaps: dict[int, str]) -> list[tuple[int, str]]:
    """The cheapest reading, as each word and where it starts. `gaps` holds what stood between the letters."""
    spellings = _spellings()
    slips = _slips()
    best = {0: (0.0, 0, "")}  # For the letters up to each place: the cost, and the last word with its start.
    for start in range(len(letters)):
        key = ""
        joins = 0
        spaced = False
        for end in range(start + 1, min(start + _LONGEST_WORD, len(letters)) + 1):
            key += "" if key.endswith(letters[end - 1]) else letters[end - 1]
            ragged = (start not in gaps) + (end not in gaps)
            cost = float("inf")
            word = ""
            if key in spellings:  # Short words turn up by chance inside any long one.
                cost = 1 + ragged * (0.4 if len(key) > 2 else 0.7)
                word = spellings[key]
            elif key in slips and not ragged:
                cost = 2.7
                word = slips[key]
            elif not spaced:
                cost = 1.2 + 0.6 * len(key) + 1.8 * ragged
            cost += best[start][0] + 0.05 * joins
            if end not in best or cost < best[end][0]:
                # An unknown word keeps its double letters unless it plainly stutters.
                best[end] = (cost, start, word or (key if end - start - len(key) > 1 else letters[start:end]))
            if end in gaps:
                joins = joins + 1
                spaced = spaced or " " in gaps[end]
    words = []
    end = len(letters)
    while end:
        _, end, word = best[end]
        words.append((end, word))
    return words[::-1]


def _words_and_gaps(text: str) -> list[tuple[str, str]]:
    """Each word or numeral, after the symbols and spaces that came before it."""
    found = []
    gap = ""
    for index, passage in enumerate(re.split(r"([0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?)", text)):
        if index % 2:
            found.append((gap, passage.replace(",", "")))
            continue
        parts = re.split(r"([a-z]+)", passage)
        gaps = dict(zip(accumulate(map(len, parts[1::2]), initial=0), parts[::2], strict=True))
        found += [(gaps.get(start, ""), word) for start, word in _cut_into_words("".join(parts[1::2]), gaps)]
        gap = parts[-1]
    return found


def is_number(word: str) -> bool:
    return word in NUMBERS or word[:1].isdigit()


def _signs(before: str, gap: str, after: str) -> list[str]:
    """The symbols of a gap that may be arithmetic. Dashes and slashes are the commonest noise, so they need more."""
    alone = " ".join(gap.split(" ")[1:-1])
    if is_number(after) and not (before in TENS and after in ONES):
        strong = gap
        weak = gap if before[:1].isdigit() and " " not in gap else alone
    else:
        strong = alone
        weak = ""
    return [sign for sign in "+*" if sign in strong] or [sign for sign in "-/" if sign in weak]


def legible(text: str) -> str:
    """The story in lower case, its words mended, without filler and without the symbols that are surely noise."""
    text = unicodedata.normalize("NFKD", text).lower().replace("×", " * ").replace("÷", " / ").replace("−", "-")
    text = re.sub(r"\s+", " ", re.sub(r"(?<=[0-9]) ?%", " percent ", text)).encode("ascii", "ignore").decode()
    story = []
    for (_, before), (gap, word) in pairwise([("", ""), *_words_and_gaps(text)]):
        story += _signs(before, gap, word)
        if word not in _FILLER:
            story.append(word)
    return " ".join(story)
