"""A number as its format code shows it, so that 15% does not read as 0.15."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    22: "yyyy-mm-dd h:mm",
    20: "h:mm",
    21: "h:mm:ss",
    32: "h:mm",
    33: "h:mm:ss",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "##0.0E+0",
    # These differ from one country to another.
    **dict.fromkeys((14, *range(27, 32), *range(34, 37), *range(50, 59)), "yyyy-mm-dd"),
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
}
LONGEST_CODE = 255

_TOKEN = re.compile(r'(?is)"[^"]*"|[\\_*].|\[[^]]*\]|general|am/pm|a/p|e[-+]|y+|m+|d+|h+|s+|.')
_TIME = re.compile(r"(?i)y+|m+|d+|h+|s+|\[(h+|m+|s+)\]|am/pm|a/p")
_CONDITION = re.compile(r"\[([<>=]{1,2}) ?(-?\d+\.?\d*)\]")
_DATE_IN_DIGITS = re.compile(r"(?i)(?<![a-z])(?:(?:d{1,2}|m{1,2}|yy|yyyy)\\?[-/.]){2}(?:d{1,2}|m{1,2}|y{2,4})(?![a-z])")
_DIGITS = ("0", "#", "?")
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)


class _Section(NamedTuple):
    tokens: list[str]
    condition: re.Match[str] | None
    is_a_time: bool
    marks: str
    """What it writes around a number."""


def shown(number: float, code: str, *, from_1904: bool = False) -> str:
    """A date in digits is written year first, since 03/04/26 can be read in several ways."""
    if code != "General":
        with suppress(ArithmeticError, ValueError):  # A spreadsheet would show ####.
            section, sign = _section_for(number, _sections(code[:LONGEST_CODE]))
            if section.is_a_time:
                return " ".join(_time(number, section.tokens, from_1904).split())
            text = " ".join(_figure(Decimal(_general(abs(number))), section.tokens).split())
            return sign + text if re.search("[1-9]", text) else text
    return _general(number)


def _general(number: float) -> str:
    """A spreadsheet keeps 15 digits. What lies beyond them is noise."""
    return f"{number + 0:.15g}".upper()


@lru_cache(256)
def _sections(code: str) -> list[_Section]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(_DATE_IN_DIGITS.sub("yyyy-mm-dd", code)):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    return [_section(tokens) for tokens in parts if "@" not in tokens]


def _section(tokens: list[str]) -> _Section:
    marks = "".join(map(_literal, tokens)).strip("0#?,. ")
    return _Section(tokens, _CONDITION.search("".join(tokens)), any(map(_TIME.fullmatch, tokens)), marks)


def _section_for(number: float, sections: list[_Section]) -> tuple[_Section, str]:
    """With the sign that it needs. The sections are for above, below and at zero, unless they have conditions."""
    sign = "-" if number < 0 else ""
    if not sections:
        raise ValueError
    if not any(section.condition for section in sections):
        at = 1 if number < 0 else 2 if number == 0 else 0
        if at >= len(sections):
            return sections[0], sign
        # A colour alone may mark what is below zero, and is not kept.
        return sections[at], sign if sections[at].marks == sections[0].marks else ""
    for section in sections:
        if not section.condition:
            break
        limit = float(section.condition[2])
        if ("<" if number < limit else ">" if number > limit else "=") in section.condition[1]:
            break
    return section, "" if section.marks.startswith(("-", "(")) else sign


def _literal(token: str) -> str:
    match token[0]:
        case '"':
            return token[1:-1]
        case "\\":
            return token[1:]
        case "_" | "*":
            return ""
        case "[":
            return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    return token


def _figure(number: Decimal, tokens: list[str]) -> str:
    code = "".join(token if len(token) == 1 else "E" if token.upper() in ("E+", "E-") else " " for token in tokens)
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(_general(float(number)) if it.lower() == "general" else _literal(it) for it in tokens)
    number = number.scaleb(2 * code.count("%") - 3 * sum(map(len, re.findall(r"(?<=[0#?]),++(?![0#?])", code))))
    fraction = re.search(r"([0#?,]+ +)?[0#?]+/(\?+|#+|\d+)", code)
    scientific = re.search(r"[0#?]*\.?([0#?]*)E[0#]+", code)
    found = fraction or scientific
    if not found:
        return _decimal(number, tokens, code)
    text = _fraction(Fraction(number), found) if fraction else f"{float(number):.{len(found[1])}E}"
    return "".join([*map(_literal, tokens[: found.start()]), text, *map(_literal, tokens[found.end() :])])


def _fraction(number: Fraction, code: re.Match[str]) -> str:
    fixed = int(code[2]) if code[2].isdigit() else 0
    near = number if fixed else number.limit_denominator(10 ** len(code[2]) - 1)
    below = fixed or near.denominator
    above = round(near * below)
    whole, above = divmod(above, below) if code[1] else (0, above)
    return f"{whole or ''} {above}/{below}" if above else str(whole)


def _decimal(number: Decimal, tokens: list[str], code: str) -> str:
    """Each digit goes to its own place, since other signs may stand between them, as in a telephone number."""
    point = code.index(".") if "." in code else len(code)
    before = [at for at in range(point) if code[at] in _DIGITS]
    after = [at for at in range(point, len(code)) if code[at] in _DIGITS]
    whole, _, part = f"{number.quantize(Decimal(1).scaleb(-len(after)), context=_EXACT):f}".partition(".")
    whole = whole.lstrip("0").zfill(len("".join(code[at] for at in before).lstrip("#?")))
    part = part.rstrip("0").ljust(sum(code[at] == "0" for at in after), "0")
    texts = ["" if token in (*_DIGITS, ",") else _literal(token) for token in tokens]
    if re.search("[0#?],+[0#?]", code[:point]):
        whole = re.sub(r"\B(?=(\d{3})+$)", ",", whole)
        before = before[-1:]
    for at in reversed(before[1:]):
        whole, texts[at] = whole[:-1], whole[-1:]
    for at, digit in zip(after, part, strict=False):
        texts[at] = digit
    if point < len(code) and not part:
        texts[point] = ""
    first = before[0] if before else point
    texts[first] = whole + texts[first]
    return "".join(texts)


def _time(number: float, tokens: list[str], from_1904: bool) -> str:
    code = "".join(token for token in tokens if len(token) == 1 or _TIME.fullmatch(token)).lower()
    decimals = len(code.partition("s.")[2]) - len(code.partition("s.")[2].lstrip("0"))
    is_a_span = "[" in code or not re.search("[yd]|mmm", code)
    seconds = round(abs(number) * 86400 if is_a_span else number * 86400, decimals)
    # Excel counts a 29 February 1900.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 + (0 < number < 60))  # noqa: DTZ001
    time = epoch + timedelta(seconds=seconds)
    hour = (time.hour % 12 or 12) if re.search("am/pm|a/p", code) else time.hour
    units = [(at, token.lower().strip("[")[0]) for at, token in enumerate(tokens) if _TIME.fullmatch(token)]
    texts = list(map(_literal, tokens))
    for count, (at, unit) in enumerate(units):
        token = tokens[at]
        is_minutes = (count and units[count - 1][1] == "h") or [it for _, it in units[count + 1 : count + 2]] == ["s"]
        if token.startswith("["):
            texts[at] = str(int(seconds // {"h": 3600, "m": 60, "s": 1}[unit])).zfill(len(token) - 2)
        elif unit == "a":
            texts[at] = "PM" if time.hour >= 12 else "AM"
        elif unit == "y":
            texts[at] = f"{time.year:04}"
        elif len(token) > 2 and unit in "md":
            name = _MONTHS[time.month - 1] if unit == "m" else _DAYS[time.weekday()]
            texts[at] = name if len(token) == 4 else name[:3]
        else:
            values = {"d": time.day, "h": hour, "m": time.minute if is_minutes else time.month, "s": time.second}
            texts[at] = str(values[unit]).zfill(len(token))
        if unit == "s" and decimals:
            texts[at + 2 : at + 2 + decimals] = f"{time.microsecond:06}".ljust(decimals, "0")[:decimals]
    return ("-" if number < 0 and is_a_span else "") + "".join(texts)
