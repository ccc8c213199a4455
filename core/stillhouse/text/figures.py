"""The numbers in a text. Embedders and small models barely notice them, and one can reverse a note."""

import re

from stillhouse.text.clean import plain
from stillhouse.text.english import CURRENCIES, ONE_TO_TWELVE, STOP_WORDS, TWENTY_TO_NINETY

_IN_WORDS = {
    **{word: str(number) for number, word in enumerate(ONE_TO_TWELVE[1:], 2)},
    **{word: str(number * 10) for number, word in enumerate(TWENTY_TO_NINETY, 2)},
    "twice": "2",
}
DIGITS = r"(?:(?<![^\s(])[-−.])?\d+(?:[.,:]\d+)*"
_IN_DIGITS = re.compile(DIGITS)
_QUANTITY = re.compile(rf"({DIGITS}|\b(?:{'|'.join(_IN_WORDS)})\b)(?= ?(%|°?[^\W\d_]{{1,3}}\b)?)")
_AMOUNT = re.compile(
    r"(?<![\w/:.,-])(?:[$€£¥] ?\d+(?:[.,]\d+)*|\d++(?:[.,]\d+)*+(?![/:-]\d)(?: ?(?:[$€£¥%]|[^\W\d]+))?)"
)


def figures(text: str) -> dict[str, str]:
    """Those in digits, as they are written, by their value."""
    return {value_of(written): written for written in _IN_DIGITS.findall(plain(text))}


def quantities(text: str) -> list[tuple[str, str]]:
    """In order, each value with the short word after it, which may be its unit. Small English numbers count too."""
    return [(value_of(written), unit) for written, unit in _QUANTITY.findall(plain(text).lower())]


def amounts_in(text: str) -> list[str]:
    """Each with its sign of money or the word after it. If some are money, only those."""
    found = list(dict.fromkeys(_AMOUNT.findall(plain(text))))
    return [amount for amount in found if unit_of(amount) in CURRENCIES.values()] or found


def unit_of(amount: str) -> str:
    unit = re.sub(r"[\d.,\s−-]", "", amount).lower()
    unit = unit if unit in CURRENCIES or len(unit) < 3 else unit.removesuffix("s") + "s"
    return CURRENCIES.get(unit, "" if unit in STOP_WORDS or unit[:-1] in STOP_WORDS else unit)


def value_of(written: str) -> str:
    """One spelling for 1,200 and 1200, for 2,5 and 2.50, and for 09:00 and 9."""
    value = _IN_WORDS.get(written, written).replace("−", "-")
    value = re.sub(r"(?<=\d)(?<!\b0),(?=\d{3}\b)", "", value).replace(",", ".")
    value = f"0{value}" if value.startswith(".") else value
    value = re.sub(r"^0+(?=\d)|:00$", "", value)
    return value.rstrip("0").rstrip(".") if value.count(".") == 1 else value
