"""Checks the episode log against its own chain and against the database."""

from stillhouse.memory.episodes import Episodes
from stillhouse.memory.erasures import erased_by
from stillhouse.memory.log import Entry, Head
from stillhouse.store.database import Database
from stillhouse.store.records import Record

MAX_PROBLEMS = 50


class LogVerification(Record):
    ok: bool
    records: int
    head: str
    """The last record's hash. Keep a copy elsewhere to detect a rewrite of the log and the database together."""
    problems: list[str]


def verify(database: Database, episodes: Episodes) -> LogVerification:
    with database.transaction(read_only=True):
        head = episodes.head()
        acknowledged = episodes.hashes()
    problems = database.problems()
    missing = set(acknowledged)
    records = 0
    tombstones: dict[str, str] = {}
    previous: Entry | Head = Head()
    for path in episodes.log.files():
        for number, line in enumerate(episodes.log.lines(path), 1):
            if line.entry is None:
                # A writer may be in the middle of the very last line.
                if line.content.endswith(b"\n") or previous.seq < head.seq:
                    problems.append(f"{path}:{number}: this line is not a record.")
                continue
            problem = _problem(line.entry, previous, acknowledged.get(line.entry.seq))
            if problem:
                problems.append(f"{path}:{number}: record {line.entry.seq} {problem}.")
            elif line.entry.is_tombstone:
                tombstones[line.entry.id] = f"{path}:{number}: record {line.entry.seq} was emptied, and not by `erase`."
            else:
                for erased in erased_by(line.entry):
                    tombstones.pop(erased, None)
            missing.discard(line.entry.seq)
            previous = line.entry
            records = records + 1
    problems += tombstones.values()
    if missing:
        problems.insert(0, f"{len(missing)} record(s) were removed from the log, the first being {min(missing)}.")
    if len(problems) > MAX_PROBLEMS:
        problems[MAX_PROBLEMS:] = [f"... and {len(problems) - MAX_PROBLEMS} more."]
    return LogVerification(ok=not problems, records=records, head=head.hash, problems=problems)


def _problem(entry: Entry, previous: Entry | Head, acknowledged_hash: str | None) -> str | None:
    if not (entry.is_intact or entry.is_tombstone):
        return "was edited"
    if entry.seq != previous.seq + 1:
        return f"follows record {previous.seq}: records were removed, repeated or reordered"
    if acknowledged_hash not in (None, entry.hash):
        return "was edited: it is not the one that the database acknowledged"
    if entry.previous != previous.hash:
        return "does not chain to the one before it"
    return None
