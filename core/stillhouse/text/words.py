"""Words, in scripts with and without spaces."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

from stillhouse.text.clean import plain
from stillhouse.text.english import STOP_WORDS

STEM_LETTERS = 6

# Thai, Lao, Myanmar, Khmer, kana, Han, and Hangul (whose particles are joined to the word).
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
_LETTER = f"[^\\W_{UNSPACED}]"
_WORD = re.compile(f"[{UNSPACED}]|{_LETTER}+")
_WORD_OR_SIGN = re.compile(rf"{_WORD.pattern}|[+#$€£¥%=<>×÷]|(?<=\w)-(?![^\W\d])|-(?=\d)|(?<=\d) ?[*/-](?= ?\d)")
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # Their vowel signs are marks, which Python does not count as letters.
_TERM = re.compile(f"([{UNSPACED}]+)|([{EMOJI}])|(?:{_LETTER}|[{_INDIC}])+")
# Accents, the optional vowels of Hebrew and Arabic, and Arabic's stretching stroke.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670]")
_STROKED = str.maketrans("łøđħŧ\u0131", "lodhti")  # Unicode has no way to take these apart.
_ENDING = re.compile(r"(?<=\w{3})(?:ie[sd]|ings?|e[sd]|[ey]|(?<!s)s)\Z")
_UNSPACED_LETTER = re.compile(f"[{UNSPACED}]")


def words(text: str) -> list[str]:
    """Lower-case words. In a script without spaces each character stands alone."""
    return _WORD.findall(plain(text).casefold())


def bare_words(text: str) -> list[str]:
    """The same, without accents."""
    return _WORD.findall(_folded(text))


def exact_words(text: str) -> list[str]:
    """The same, with the signs that tell A+ from A-, or 5+3 from 5/3."""
    return _WORD_OR_SIGN.findall(plain(text).casefold())


def word_count(tokens: Sequence[str]) -> float:
    """How many words the output of `words` amounts to. Unspaced words average two characters."""
    return sum(map(_weight, tokens))


def runs_of(tokens: Sequence[str], length: int) -> Iterator[tuple[str, ...]]:
    """Every stretch of `tokens` that amounts to `length` words."""
    end = 0
    total = 0.0
    for start, token in enumerate(tokens):
        while total < length and end < len(tokens):
            total += _weight(tokens[end])
            end += 1
        if total < length:
            return
        yield tuple(tokens[start:end])
        total -= _weight(token)


def search_terms(text: str, *, single_characters: bool) -> list[str]:
    """Keyword terms. Unspaced text becomes overlapping pairs of characters, which needs no dictionary."""
    terms: list[str] = []
    for match in _TERM.finditer(_folded(text)):
        run = match[1]
        if run:
            terms += [run[i : i + 2] for i in range(len(run) - 1)]
            if single_characters or len(run) == 1:
                terms += run
        elif match[2]:
            terms.append(f"emoji{ord(match[2]):x}")
        else:
            terms.append(match[0])
    return terms


def telling_terms(text: str) -> set[str]:
    return set(search_terms(text, single_characters=False)) - STOP_WORDS


@lru_cache(2048)
def stems(text: str) -> frozenset[str]:
    """Of its telling terms. They are crude, and the same for "terminate" and "termination"."""
    return frozenset(term if term[-1].isdigit() else _stem(term) for term in telling_terms(text))


def phrase(text: str) -> str:
    """Its words, so that `in` finds one such phrase in another only as whole words."""
    return f" {' '.join(words(text))} "


def _stem(term: str) -> str:
    return _ENDING.sub("", term)[:STEM_LETTERS]


def _folded(text: str) -> str:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", plain(text).casefold()))
    return unicodedata.normalize("NFC", bare).translate(_STROKED)


def _weight(token: str) -> float:
    return 0.5 if _UNSPACED_LETTER.match(token) else 1.0
