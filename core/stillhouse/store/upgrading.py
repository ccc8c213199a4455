"""Brings the files that an owner edits up to this release. `migrations.py` does that for the database."""

import re
import tomllib
from contextlib import suppress

from stillhouse.store.files import write_atomically
from stillhouse.store.home import HOME_FORMAT, Home
from stillhouse.store.packaged import copies

_DOZEN = 12
_REMARK = r"(?P<remark>[ \t]*(?:#.*)?)$"
# Each also matches its line when that is commented out, since the owner may take the # away later.
_CALLS = re.compile(rf"(?m)^(?P<lead>[ \t]*(?:#[ \t]*)?(?:evolve\.)?)calls(?P<sign> *= *)(?P<dozens>\d+){_REMARK}")
_RECALL = re.compile(rf"(?m)^[ \t]*(?:#[ \t]*)?(?:outward\.)?recall_your_words *= *(?:true|false){_REMARK}\n?")
_OUR_REMARKS = {
    "# The most calls in one run; the rest carry over. 0 switches it off.",
    "# The most dozens of comparisons in a run; the rest wait. 0 is none.",
    "# Whether your notes and chats may inform public texts.",
}
_ON_COMPARISONS = "  # The most pairs of patterns in one run; the rest wait. 0 is none."

# What earlier prompts said, and an edited copy may still say, with what takes its place.
_MENDS = (
    ("prompts/answer.md", r'\s*Reply with one JSON object\. Its field "answer" holds your whole reply\.', ""),
    ("prompts/answer-request.md", r"Only the tag \{\{tag\}\} opens and closes material here\.\s*", ""),
    ("prompts/answer-request.md", r"(?:the tag )?\{\{\s*tag\s*\}\}", "the tag"),
)


def without_retired_settings(text: str) -> str:
    """A settings file with each retired setting converted or removed. The owner's remarks and layout stay."""
    text = _CALLS.sub(_as_comparisons, text)
    text = _RECALL.sub(_owners_remark, text)
    with suppress(ValueError, RecursionError):  # Loading the settings names the line.
        match tomllib.loads(text):
            case {"evolve": {"calls": int()}} | {"outward": {"recall_your_words": bool()}}:
                return _without_rarer_forms(text)
    return text


def upgrade_prompts(home: Home) -> None:
    """Once for each home, so that what the owner writes afterwards stays as they wrote it."""
    manifest = home.manifest()
    if manifest.format == HOME_FORMAT:
        return
    for name, pattern, replacement in _MENDS:
        [copy] = copies(home, only=name)
        if copy.edited and re.search(pattern, copy.edited):
            write_atomically(copy.path, re.sub(pattern, replacement, copy.edited))
    home.save(manifest.model_copy(update={"format": HOME_FORMAT}))


def _as_comparisons(line: re.Match[str]) -> str:
    remark = _ON_COMPARISONS if line["remark"].strip() in _OUR_REMARKS else line["remark"]
    return f"{line['lead']}comparisons{line['sign']}{int(line['dozens']) * _DOZEN}{remark}"


def _owners_remark(line: re.Match[str]) -> str:
    remark = line["remark"].strip()
    return f"{remark}\n" if remark and remark not in _OUR_REMARKS else ""


def _without_rarer_forms(text: str) -> str:
    """Such as an inline table or a quoted key. tomlkit reads them all, but cannot rename a key in its place."""
    import tomlkit  # Every command imports this module.

    document = tomlkit.parse(text)
    match document.unwrap():
        case {"evolve": {"calls": int(dozens)}}:
            document.get("evolve", {}).pop("calls")
            document.get("evolve", {})["comparisons"] = dozens * _DOZEN
    match document.unwrap():
        case {"outward": {"recall_your_words": bool()}}:
            document.get("outward", {}).pop("recall_your_words")
    return tomlkit.dumps(document)
