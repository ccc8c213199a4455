"""Questions about the files themselves: which it holds, and what changed. No model is needed for those."""

from collections.abc import Sequence
from datetime import datetime, time, timedelta

from stillhouse.chat.working_out import Worked
from stillhouse.importing import with_lines
from stillhouse.memory.documents import Change, Version
from stillhouse.memory.memory import Memory
from stillhouse.recall import Evidence, Query, subject_of
from stillhouse.text import english
from stillhouse.text.english import any_of, pattern
from stillhouse.text.periods import day_of, periods_in
from stillhouse.text.sentences import excerpt
from stillhouse.text.speech import read_message
from stillhouse.text.words import stems

MOST_LISTED = 100
MOST_CHANGES = 30
MOST_CHANGES_READ = 10_000
MOST_LINES = 5
LONGEST_QUESTION = 200
LATELY = timedelta(days=7)

_ASKS = pattern(r"\A\W*(?:\w+ ){0,4}?(?:what|what's|which|how many|list|show|has anything)\b")
_FILES = pattern(rf"\b(?:what|which|how many|list|show)(?: {any_of(english.BEFORE_FILES)})* {any_of(english.FILES)}")
_CHANGED = pattern(any_of(english.CHANGED))
_OWN_WORDS = stems(" ".join([*english.HOLDING, *english.CHANGED]))


def about_the_files(memory: Memory, query: Query, now: datetime) -> Worked | None:
    """None for any other question, such as one about what the files say."""
    text = query.text
    if len(text) > LONGEST_QUESTION or not _ASKS.match(text) or read_message(text).quotes:
        return None
    is_of_changes = bool(_CHANGED.search(text))
    periods = list(periods_in(text, day_of(now)))
    names_files = bool(_FILES.search(text))
    if not (names_files or (is_of_changes and (periods or query.subject - _OWN_WORDS or not query.asked_before))):
        return None
    if not is_of_changes and (periods or any(word in text.lower().split() for word in english.ABOUT)):
        return None
    rest = subject_of(text) - _OWN_WORDS - stems(" ".join(text[it.said_from : it.said_up_to] for it in periods))
    files = [it for it in memory.documents.all() if rest <= stems(it.about.name)]
    files = [it for it in files if query.within is None or it.document in query.within]
    if not files and (rest or not names_files):
        return None
    if not is_of_changes:
        return _held(memory, [it for it in files if not it.is_removed])
    first = periods[0].first if periods else day_of(now - LATELY) if not rest else None
    last = periods[0].last if periods and "since" not in text.lower() else day_of(now)
    since = datetime.combine(first, time.min).astimezone() if first else None
    changes = memory.documents.changes(since, None, MOST_CHANGES_READ, 0)
    wanted = {it.document for it in files}
    changes = [change for change in changes if change.document in wanted and day_of(change.at) <= last]
    # "What changed in the policy?" is about its words, if the file itself never has.
    if rest and not names_files and all(change.action == "added" for change in changes):
        return None
    return _changed(memory, changes, f" from {first} to {last}" if first else "")


def _held(memory: Memory, files: Sequence[Version]) -> Worked:
    shown = sorted(files, key=lambda it: it.about.name)[:MOST_LISTED]
    more = [f"\nAnd {len(files) - len(shown):,} more. `stillhouse imports --files` lists them all."] * (
        len(shown) < len(files)
    )
    lines = [
        f"It holds {len(files):,} such file{'s' * (len(files) != 1)}.\n",
        *(f"- {it.about.name}" for it in shown),
        *more,
    ]
    return Worked(
        text="\n".join(lines).strip(), evidence=as_evidence(memory, [part for it in shown for part in it.parts[:1]])
    )


def _changed(memory: Memory, changes: Sequence[Change], when: str) -> Worked:
    lines = [f"{len(changes):,} change{'s' * (len(changes) != 1)} to the files came in{when}.\n"]
    parts = []
    for change in changes[:MOST_CHANGES]:
        earlier = f" from {change.earlier_name}" if change.earlier_name else ""
        lines.append(f"- {day_of(change.at)}: {change.name} was {change.action}{earlier}")
        parts += memory.documents.get(change.document).parts[:1]
        if change.action in ("edited", "renamed"):
            found = with_lines(memory, change, raw=False)
            for mark, said in (("Was", found.removed), ("Now", found.added)):
                lines += [f"  - {mark}: {excerpt(line.strip(), 200)}" for line in (said or [])[:MOST_LINES]]
            parts += [*change.added, *change.removed]
    lines += ["\n`stillhouse imports --changes` has them in full."] * bool(changes)
    return Worked(text="\n".join(lines).strip(), evidence=as_evidence(memory, parts))


def as_evidence(memory: Memory, parts: Sequence[str]) -> list[Evidence]:
    """So that erasing a file also takes the answers that name it."""
    loaded = filter(None, map(memory.episodes.load, dict.fromkeys(parts)))
    return [Evidence(kind="file", id=it.id, why="it is listed", authors=it.episode.authors) for it in loaded]
