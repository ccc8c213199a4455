"""Things that must not travel inside text: control tokens, secrets and links."""

import re
from collections.abc import Iterable

from stillhouse.text.clean import plain

FENCE_TAG = "data-"

CONTROL_TOKEN = re.compile(
    r"<\s?[|｜][^<>\n]{0,60}>|<[^<>\s]{1,60}[|｜]>"
    r"|</?\s?(?:s|think|thinking|tool_call|tool_response|start_of_turn|end_of_turn|bos|eos)\s?>"
    r"|<</?SYS>>|\[/?(?:INST|SYSTEM_PROMPT|TOOL_CALLS|TOOL_RESULTS|AVAILABLE_TOOLS)\]"
    rf"|</?{FENCE_TAG}[0-9a-f]+>?",
    re.IGNORECASE,
)

WITHHELD = "(withheld)"

_KEY = re.compile(
    r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b"
    r"|\bAIza[\w-]{30,}"
    r"|\beyJ(?:(?!-eyJ)[\w-]){8,}+\.[\w-]{8,}\.[\w-]{8,}"  # It stops at the next start, or the search is quadratic.
    r"|\b(?:gh[pousr]|github_pat|[sr]k_live|[sr]k_test)_[A-Za-z0-9_]{20,}|\b(?:hf|npm)_[A-Za-z0-9]{20,}"
    r"|\b(?:sk|xox[abprs]|glpat)-(?=[\w-]{0,80}[0-9A-Z])[\w-]{16,}"
    r"|_sk_[\w-]{16,}",
    re.ASCII,
)
_SECRET_SHAPES = re.compile(
    rf"{_KEY.pattern}|-----BEGIN [A-Z ]{{0,30}}PRIVATE KEY|://[^\s/:@]{{0,100}}:[^\s/@]{{1,200}}@", re.ASCII
)
# A label alone is an ordinary word. It takes a value with letters and digits to make a secret.
_LABELLED_SECRET = re.compile(
    r"(?:\bbearer\s+(?=\S{16})|(?:password|passwd|passphrase|secret|token|api[ _-]?key)[\"']?(?:\s*[:=]\s*|\s+is\s+))"
    r"(?![\w-]{0,40}-[a-z]{3,}\b(?!-))(?=\S{0,80}\d)(?=\S{0,80}[a-z])[!-~]{7,}[a-z0-9]",
    re.IGNORECASE,
)
_LONG_TOKEN = re.compile(r"(?P<prefix>[A-Za-z]_)?(?P<body>[A-Za-z0-9]{24,})")

_LINK = re.compile(
    r"[a-z]://|\bwww\.\w|\b(?:mailto|javascript):\S|\bdata:\w+/|\]\(\S"
    r"|\b\d{1,3}(?:\.\d{1,3}){3}[:/]\w"
    r"|[a-z0-9](?:\.|\[\.\])(?:com|org|net|io|ai|dev|app|co|xyz|info|biz|me|ly|gg|ru|cn|uk|de|top|site|online|link"
    r"|gov|edu|example|onion)\b"
    r"|[a-z0-9]\.(?!(?:js|ts|py|md|txt|json|toml|yaml)/)[a-z]{2,12}/\w",
    re.IGNORECASE | re.ASCII,
)
_LOGGING = re.compile(r"(?<![\w./@-])(?:self\.)?_?(?:log|logger|logging|console)\.info\b(?![/.:]\w)")
_BRAND = re.compile(r"(?<![\w./@-])[A-Z][a-z]+\.(?:io|ai|dev|app)\b(?![.:]\w|/[^A-Z])")


def has_control_token(text: str) -> bool:
    return CONTROL_TOKEN.search(plain(text)) is not None


def has_link(text: str) -> bool:
    return _LINK.search(_LOGGING.sub("", plain(text))) is not None


def without_links(text: str) -> str:
    """Each can still be read, and no terminal or client opens it."""

    def broken(word: re.Match[str]) -> str:
        return re.sub(r"[.:](?=\S)", r"[\g<0>]", word[0]) if has_link(word[0]) else word[0]

    return re.sub(r"\S+", broken, text)


def without_brand_names(text: str) -> str:
    """A name such as Systeme.io, with no scheme or path. The guards still stop a draft that repeats one."""
    return _BRAND.sub("", text)


def has_secret(text: str, known_values: Iterable[str] = ()) -> bool:
    """Find secrets by shape and by value, never by a word such as "password"."""
    text = plain(text)
    return bool(
        any(value in text for value in known_values)
        or _SECRET_SHAPES.search(text)
        or _LABELLED_SECRET.search(text)
        or any(map(_looks_generated, _LONG_TOKEN.finditer(text)))
    )


def without_keys(text: str, known_values: Iterable[str]) -> str:
    """Only what is surely a key. An owner may well ask their own notes for a password or a serial number."""
    for value in known_values:
        text = text.replace(value, WITHHELD)
    return _KEY.sub(WITHHELD, text)


def hazard_in(text: str, known_secrets: Iterable[str] = (), *, outside: bool) -> str | None:
    """What forbids this text to be stored as a pattern, if anything."""
    if has_control_token(text):
        return "control_token"
    if has_secret(text, known_secrets):
        return "secret"
    return "link" if outside and has_link(text) else None


def _looks_generated(token: re.Match[str]) -> bool:
    body = token["body"]
    if token["prefix"] and re.search(r"\d", body):
        return True
    # Bare hexadecimal is usually a commit or a checksum, and a long identifier has few digits.
    return len(re.findall(r"\d+", body)) >= 3 and body not in (body.lower(), body.upper())
