"""Checks the episode log against its own chain and against the database."""

from stillhouse.memory.episodes import Episodes
from stillhouse.memory.erasures import erased_by, lost_by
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


def verify_log(database: Database, episodes: Episodes) -> LogVerification:
    with database.transaction(read_only=True):
        head = episodes.head()
        acknowledged = episodes.hashes()
    missing = set(acknowledged)
    records = 0
    problems = []
    # These are no problem if a later record names them, as erased or as lost.
    tombstones: dict[str, tuple[int, str]] = {}
    jumps: dict[range, str] = {}
    lost: set[int] = set()
    previous: Entry | Head = Head()
    for path in episodes.log.files():
        for number, line in enumerate(episodes.log.lines(path), 1):
            entry = line.entry
            if entry is None:
                # A writer may be in the middle of the very last line.
                if line.content.endswith(b"\n") or previous.seq < head.seq:
                    problems.append(f"{path}:{number}: this line is not a record.")
                continue
            record = f"{path}:{number}: record {entry.seq}"
            problem = _problem(entry, previous, acknowledged.get(entry.seq))
            if problem:
                problems.append(f"{record} {problem}.")
            elif entry.is_tombstone:
                tombstones[entry.id] = entry.seq, f"{record} was emptied, and not by `erase`."
            else:
                lost.update(lost_by(entry))
                for erased in erased_by(entry):
                    tombstones.pop(erased, None)
            if entry.seq > previous.seq + 1:
                jumps[range(previous.seq + 1, entry.seq)] = f"{record} {_out_of_order(previous)}."
            missing.discard(entry.seq)
            previous = entry
            records = records + 1
    problems += (problem for skipped, problem in jumps.items() if not all(seq in lost for seq in skipped))
    problems += (problem for seq, problem in tombstones.values() if seq not in lost)
    missing -= lost
    if missing:
        problems.insert(0, f"{len(missing)} record(s) were removed from the log, the first being {min(missing)}.")
    if len(problems) > MAX_PROBLEMS:
        problems[MAX_PROBLEMS:] = [f"... and {len(problems) - MAX_PROBLEMS} more."]
    return LogVerification(ok=not problems, records=records, head=head.hash, problems=problems)


def _problem(entry: Entry, previous: Entry | Head, acknowledged_hash: str | None) -> str | None:
    if not (entry.is_intact or entry.is_tombstone):
        return "was edited"
    if entry.seq <= previous.seq:
        return _out_of_order(previous)
    if acknowledged_hash not in (None, entry.hash):
        return "was edited: it is not the one that the database acknowledged"
    if entry.seq == previous.seq + 1 and entry.previous != previous.hash:
        return "does not chain to the one before it"
    return None


def _out_of_order(previous: Entry | Head) -> str:
    return f"follows record {previous.seq}: records were removed, repeated or reordered"
