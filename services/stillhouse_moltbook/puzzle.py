"""Solves the arithmetic story of a verification challenge by rules.

A challenge allows one attempt, so the rules claim to be sure only when the story's cues all point one way.
"""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from fractions import Fraction
from itertools import pairwise

from stillhouse_moltbook import garble
from stillhouse_moltbook.garble import NUMBERS, ONES, TEENS, TENS, VOCABULARY, is_number, legible

LONGEST_CHALLENGE = 2000

_DIGIT = f"(?:{'|'.join(ONES)})\\b"
_BELOW_100 = rf"(?:(?:{'|'.join(TENS)})(?: {_DIGIT})?|{'|'.join(TEENS)}|{_DIGIT})\b"
_BELOW_1000 = rf"(?:(?:{_BELOW_100} )?hundred(?: (?:and )?{_BELOW_100})?|{_BELOW_100})"
_WHOLE = rf"(?:(?:{_BELOW_1000} )?thousand(?: (?:and )?{_BELOW_1000})?|{_BELOW_1000})"
_NUMBER = re.compile(rf"\b([0-9.]+|(?:{_WHOLE} )?point(?: {_BELOW_100})+|{_WHOLE}(?: and a half)?)\b")

# Idioms are first put into the plain words that the rules know.
_PLAINER = {
    r"\b(twice|doubl(e[sd]?|ing))\b": "times two",
    r"\b(thrice|tripl(e[sd]?|ing))\b": "times three",
    r"\bquadrupl(e[sd]?|ing)\b": "times four",
    r"\b(halve[sd]?|((splits?|divide[sd]) in |(?<!and a ))half)\b": "divided by two",
    r"\b((increas|gr[oe]w|boost)\w* )?by a factor of\b": "times",
    r"\b(speed|pick)\w* up\b": "gains",
    r"\b(gives?|takes?|taking) (away|up)\b": "loses",
    r"\b(the|other|another|each|this|that|new) one\b(?! (hundred|thousand|point|newton|\w*meter))": r"\1",
    r"(?<!ty )(?<!point )(?<!hundred )\bone(?= (claw|lobster|of|exerts|has)\b.* (an)?other\b)": "a",
    r"\b(?<!ty )(has|with|its|the) two claws(?! each)(?=.* (other|right)\b)": r"\1 claws",
    rf"\b({'|'.join(TENS)}) \1\b(?! {_DIGIT})": r"\1",  # A stutter.
}
_VERBS = {"+": garble.GAINS, "-": garble.LOSSES, "*": garble.PRODUCTS, "/": garble.QUOTIENTS}
_UNITS = {
    "force": "newtons?",
    "length": "meters?",
    "short length": "centimeters?|cm",
    "tiny length": "millimeters?",
    "great length": "kilometers?",
    "time": "seconds?|minutes?|hours?",
    "count": "claws?|lobsters?|legs?",
}
_TOTAL = r"total|combined?|sum|together|altogether|in all"
_REMAINDER = r"remain\w*|left(?! claw)"
_HOLDS = r"exert\w*|appl\w+|push\w*|pull\w*|pinch\w*|grip\w*|measures|swims|gives|has|is|and|claw|force|(an)?other"
# Words that change the arithmetic in ways that the rules do not follow.
_BEYOND_THE_RULES = (
    r"percent|dozens?|quarters?|thirds|a third of|squared|average|than|as (much|many|fast|hard|strong)"
    r"|opposite|weaker|slower|(newtons?|meters?|second) (less|fewer)"
)


@dataclass(frozen=True)
class Solution:
    answer: str
    """With two decimals, as the server wants it."""
    sure: bool
    """False for a guess, which is worth sending only when nothing better is to be had."""


@dataclass(frozen=True)
class _Operand:
    before: str  # The words since the previous number.
    value: Fraction
    after: str  # The words up to the next number.

    @property
    def unit(self) -> str | None:
        return next((unit for unit, names in _UNITS.items() if re.match(rf"(more )?({names})\b", self.after)), None)


def _says(pattern: str, words: str) -> bool:
    return re.search(rf"\b({pattern})\b", words) is not None


def _value(number: str) -> Fraction:
    if number[0].isdigit():
        return Fraction(number)
    whole, _, decimals = number.partition("point")
    total = 0
    for size in (NUMBERS[word] for word in whole.split() if word in NUMBERS):
        total += size if size < 100 else (total % 1000 or 1) * size - total % 1000
    digits = "".join(str(_value(group)) for group in re.findall(_BELOW_100, decimals))
    return total + Fraction("0." + (digits or ("5" if whole.endswith("half") else "0")))


def _verbs(words: str) -> set[str]:
    return {sign for sign, verbs in _VERBS.items() if verbs.intersection(words.split())}


def _implied(left: _Operand, right: _Operand, story: str, question: str) -> tuple[str, bool]:
    """The operation of a story that has no word for it, and whether that is beyond doubt."""
    if _says("sum", question):
        return "+", not _says("each|every", story)
    if _says("work|momentum|power", question):  # Force by distance, mass by speed, force by speed.
        return "*", left.unit != right.unit and "time" not in (left.unit, right.unit)
    if right.unit == "time" != left.unit:
        rate = re.match(r"\w+ per (second|minute|hour)", left.after)
        if rate:
            return "*", right.after.startswith(rate[1]) and _says("far|distance|travel|cover|many meters", question)
        return "/", _says("in", right.before) and _says("speed|velocity|fast", question) and not _says("per", story)
    if _says("difference|how (many|much) more", question):
        return "-", left.unit == right.unit
    if _says("each|every", story) or (left.unit == "count") != (right.unit == "count"):
        if _says("each|per (claw|lobster)", question) and not _says(_TOTAL, question):
            return "/", right.unit == "count" != left.unit
        counted = (left.unit == "count") != (right.unit == "count") or _says("there are$", right.before)
        return "*", counted and _says(_TOTAL, question) and not _says("(an)?other|more", story)
    if _says(_REMAINDER, question):
        return "-", False
    # "Total" is asked of losses too, so an unknown verb before the number may mean anything.
    opposed = _says("but", right.before) or _says("against|back|away", story)
    held = _says(rf"({_HOLDS})( with| at| of| a)?$", right.before) and not opposed
    return "+", held and _says(_TOTAL, question) and not _says("distance", question)


def _operation(left: _Operand, right: _Operand, story: str, question: str) -> tuple[str, bool]:
    """What joins `right` to the result so far, and whether that is beyond doubt."""
    link = right.before.split()
    signs = set(link) & set(_VERBS)
    verbs = _verbs(right.before) | (_verbs(question) if right.after == question else set())
    if _says("per", story) and right.unit == "time" and verbs <= {"+", "-"}:
        verbs = set()  # Nobody adds seconds to a speed.
    if verbs == {"/"} and right.unit == left.unit is not None and _says(_TOTAL, question):
        return "+", False  # One force over another is no total, so "shares" must mean "gives".
    if verbs:
        sign = min(verbs, key=lambda sign: (sign not in _verbs(right.before), "*/-+".index(sign)))
        sure = len(verbs) == 1 and not _says("(to|from|at)$", right.before if sign in "+-" else "")
    elif signs and re.fullmatch(r"(\w+ (per \w+ )?)?[-+*/]( [-+*/])*", right.before) and (left.unit or len(link) == 1):
        sign = min(signs)
        sure = sign in "+*" or not _says(_TOTAL, question)
    else:
        sign, sure = _implied(left, right, story, question)
    if sign in "+-":
        alike = left.unit == right.unit or (None in (left.unit, right.unit) and right.unit not in ("time", "count"))
        # The stories do add metres to newtons, but only the word "sum" makes that certain.
        sure = sure and (alike or (sign == "+" and _says("sum", question))) and not _says("each|every", story)
    if sign == "+":
        sure = sure and not _says(f"{_REMAINDER}|difference", question)
    if sign == "*" and _says("(an)?other", right.before) and _says(_TOTAL, question):
        sure = False  # "The other pulls three times that" may want both claws counted.
    return sign, sure and signs & {"+", "*"} <= {sign} and not _says("not|never|doesnt", right.before)


def _may_hide_a_number(story: str) -> bool:
    """Whether some word looks like a number too mangled to read, which would leave the sum a part short."""
    words = ["", *story.split(), ""]
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        if before in TENS and word in ("to", "for", "on") and after not in ("a", "the") and not is_number(after):
            return True
        if word.isalpha() and word not in VOCABULARY:
            joins_a_number = before in TENS or after in ONES
            if get_close_matches(word, NUMBERS, cutoff=0.6 if joins_a_number else 0.8):
                return True
            before_a_unit = _says("newtons?|meters?", after)
            if before in TENS and (len(word) < 3 or (before_a_unit and not word.startswith(("c", "m", "k")))):
                return True  # It stands where a digit would, and is no scrap of "centi", "milli" or "kilo".
            if any(len(name) > 3 and name in word for name in NUMBERS):
                return True
    return False


def read_puzzle(text: str) -> Solution | None:
    """The answer to a challenge, or None if there is not even a guess."""
    if len(text) > LONGEST_CHALLENGE:
        return None
    story = legible(text)
    for idiom, plain in _PLAINER.items():
        story = re.sub(idiom, plain, story)
    parts = [part.strip() for part in _NUMBER.split(story)]
    if not 2 <= len(parts) // 2 <= 6 or any(len(number) > 100 for number in parts[1::2]):
        return None
    operands = [_Operand(parts[n - 1], _value(parts[n]), parts[n + 1]) for n in range(1, len(parts), 2)]
    opening = parts[0]
    question = parts[-1]
    steps = [_operation(left, right, story, question) for left, right in pairwise(operands)]
    signs = "".join(sign for sign, _ in steps)

    result = operands[0].value
    for sign, operand in zip(signs, operands[1:], strict=True):
        if sign == "/" and not operand.value:
            return None
        if sign in "+-":
            result += operand.value if sign == "+" else -operand.value
        else:
            result *= operand.value if sign == "*" else 1 / operand.value

    opens_with_a_count = operands[0].unit == "count" and operands[0].value > 1
    doubts = (
        not all(sure for _, sure in steps),
        result < 0,
        _verbs(opening) - (set(signs) & {"+", "*"}),  # "Loses five of its twenty" has its numbers the other way round.
        re.search(r"[-+][*/]", signs) and not _says("then", operands[-1].before),  # Precedence may apply.
        len(steps) > 1 and any(not _verbs(o.before) for o in operands[1:]) and _verbs(story) - {"+"},
        opens_with_a_count and len(steps) > 1 and not _says("each|every", story),  # It may only set the scene.
        _says(_BEYOND_THE_RULES, story),
        _may_hide_a_number(story),
    )
    cents = int(abs(result) * 100 + Fraction(1, 2))
    return Solution(f"{'-' if result < 0 and cents else ''}{cents // 100}.{cents % 100:02}", sure=not any(doubts))
