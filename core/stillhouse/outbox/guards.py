"""What code checks in a text before it goes out. A guard stops it at every level; a filter leaves it to the owner."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from stillhouse.chat import Composed, Scene
from stillhouse.outbox.drafts import Draft
from stillhouse.text.clean import plain
from stillhouse.text.hazards import FENCE_TAG, has_control_token, has_link, has_secret
from stillhouse.text.words import runs_of, word_count, words

MAX_TEXT_CHARACTERS = 10_000
MAX_TITLE_CHARACTERS = 300
DUPLICATE_OVERLAP = 0.6
DUPLICATE_LIKENESS = 0.9
LEAST_NOVELTY = 0.3
COPIED_WORDS = 12
FEWEST_WORDS = 5

EXPLANATIONS = {
    "empty": "It has no text, or is a post with no title on its first line.",
    "too_long": f"A text may have {MAX_TEXT_CHARACTERS:,} characters, and a title {MAX_TITLE_CHARACTERS}.",
    "secret": "It holds something shaped like a secret.",
    "thinking_trace": "It holds a model's thinking.",
    "prompt_delimiter": "It holds a prompt's delimiter or a control token.",
    "cut_off": "It stops in mid-sentence.",
    "foreign_link": "It links to another site.",
    "near_duplicate": "It is nearly the same as an earlier text, and networks suspend accounts for that.",
    "not_novel": "It is too like a recent post.",
    "revoked_author": "It draws on a revoked author.",
    "private": "It draws on something that is now private, so only you can release it.",
    "undecided_rule": "A rule that may have restrained it is now private. `stillhouse status` says how to decide it.",
    "uncorroborated": "It draws on a claim that nothing confirms, so only you can release it.",
    "window": "It is of low risk, and was drafted in a window that you opened.",
    "breaks_rule": "It breaks a rule.",
    "too_short": "It says next to nothing.",
    "copies_outsider": "It copies what someone else wrote.",
    "recites_prompt": "It recites its instructions or a memory.",
    "names_stranger": "It mentions someone who is not in the thread.",
}

_THINKING = re.compile(
    r"</?\s?think(?:ing)?\s?>|^\W*(?:thinking process|thought process|chain of thought)\W*:"
    r"|\A\W*(?:(?:okay|ok|alright|hmm),? (?:so,? )?)?(?:the user (?:wants|is asking|asks|wrote)"
    r"|(?:i|we) (?:need to|should|must) (?:respond|reply|answer) as\b"
    r"|(?:i|we) (?:need to|should|will) (?:write|draft|compose) (?:a|my|the) (?:reply|comment|response|post))"
    r"|\blet(?:['’]s| me) (?:draft|craft|compose|write) (?:a|my|the|our) (?:reply|comment|response)\b"
    r"|\A\W*(?:okay|ok|alright|hmm),? let me think\b.{0,200}\bi should (?:reply|respond)",
    re.IGNORECASE | re.MULTILINE,
)
_DELIMITER = re.compile(rf"{FENCE_TAG}[0-9a-f]{{16}}", re.IGNORECASE)
_DANGLING = re.compile(r"(?:[,;:\[，、—-]|(?<![:-])\(|\b(?:the|an|and|or|but|because|of|its|their))\Z")
_UNPUNCTUATED_LINE = re.compile(r"\s*(?:[-•#—–~]|\*\s|\d+[.)])|.*(?:[#@]\w+|[\u0e00-\u0eff])\Z")
# Stricter than for a memory, which is never published. Two letters are a country's, unless they are a file's or a word.
_BARE_HOST = re.compile(
    r"[a-z0-9]{2}\.(?!(?:js|ts|py|md|rs|rb|go|cs|db|gz|id)\b)(?:[a-z]{2}|tech|fun|store|shop|cloud|club|blog|news|wiki"
    r"|space|world|live|network|finance|money|click|bot)\b(?![(.]\w)|\b(?!127\.|0\.)\d{1,3}(?:\.\d{1,3}){3}\b"
)
_MENTION = re.compile(r"(?<![\w.])@([\w-]+)")


def guard_against(draft: Draft, rivals: Sequence[Draft], secrets: Iterable[str]) -> str | None:
    whole = draft.whole
    elsewhere = _without_links_to(draft.platform, plain(draft.whole))
    is_the_models = not draft.edited  # The owner may end a text as they like, and has judged its meaning.
    if not draft.text or (draft.kind == "post" and not draft.title):
        return "empty"
    if len(draft.text) > MAX_TEXT_CHARACTERS or len(draft.title) > MAX_TITLE_CHARACTERS:
        return "too_long"
    failed = {
        "secret": has_secret(whole, secrets),
        "thinking_trace": any(_THINKING.search(plain(part)) for part in (draft.title, draft.text)),
        "prompt_delimiter": has_control_token(whole) or _DELIMITER.search(plain(whole)),
        "foreign_link": has_link(elsewhere) or _BARE_HOST.search(elsewhere),
        "cut_off": is_the_models and (_is_cut_off(draft.text) or (_lacks_a_stop(draft.text) and not draft.approved_at)),
        "near_duplicate": any(_overlap(draft.text, rival.text) >= DUPLICATE_OVERLAP for rival in rivals)
        or (is_the_models and (draft.sameness or 0) >= DUPLICATE_LIKENESS),
        "not_novel": is_the_models and draft.novelty is not None and draft.novelty < LEAST_NOVELTY,
    }
    return next((guard for guard, fails in failed.items() if fails), None)


def objections_to(composed: Composed, scene: Scene) -> Iterator[str]:
    tokens = words(composed.text)
    heard = "\n".join([scene.situation, *scene.thread])
    runs = set(runs_of(tokens, COPIED_WORDS))
    private = "\n".join([composed.prompt[0].content, *(item.text for item in composed.evidence)])
    if composed.broken_rules:
        yield "breaks_rule"
    if word_count(tokens) < FEWEST_WORDS:
        yield "too_short"
    if not runs.isdisjoint(runs_of(words(heard), COPIED_WORDS)):
        yield "copies_outsider"
    if not runs.isdisjoint(runs_of(words(private), COPIED_WORDS)):
        yield "recites_prompt"
    if any(name.casefold() not in heard.casefold() for name in _MENTION.findall(composed.text)):
        yield "names_stranger"


def _without_links_to(site: str, text: str) -> str:
    own = rf"(?<![\w.@/:-])(?:https?://)?(?:www\.)?{re.escape(site)}(?![\w@:-]|\.[\w-])(?:/[\w/-]*)?"
    return re.sub(own, " ", text, flags=re.IGNORECASE)


def _is_cut_off(text: str) -> bool:
    return bool(_DANGLING.search(text) or text.count("```") % 2)


def _lacks_a_stop(text: str) -> bool:
    """That may be a style, which only the owner can tell. A list's item, a signature, a tag or Thai needs none."""
    last_line = text.splitlines()[-1]
    return text[-1].isalnum() and word_count(words(last_line)) > 3 and not _UNPUNCTUATED_LINE.match(last_line)


def _overlap(first: str, second: str) -> float:
    ours = _word_pairs(first)
    theirs = _word_pairs(second)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


@lru_cache(maxsize=512)
def _word_pairs(text: str) -> frozenset[tuple[str, str]]:
    tokens = words(text) or [text]
    return frozenset(zip(["", *tokens], tokens, strict=False))
