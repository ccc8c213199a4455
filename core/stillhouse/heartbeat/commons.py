"""All that a society shares: who is in it, a broadcast log, and direct messages. No home is reached through it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

from stillhouse.errors import BadInput
from stillhouse.store.database import Database
from stillhouse.store.lock import writer_lock
from stillhouse.store.records import Record, stamp

FILE = "commons.db"
EVERYONE = ""
MOST_MESSAGES = 1000

_SCHEMA = """
CREATE TABLE members (name TEXT PRIMARY KEY, summary TEXT NOT NULL);
CREATE TABLE messages (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, at TEXT NOT NULL, sender TEXT NOT NULL,
    recipient TEXT NOT NULL, text TEXT NOT NULL
)
"""


class PeerMessage(Record):
    id: str
    at: datetime
    sender: str
    recipient: str
    text: str


class Commons:
    def __init__(self, database: Database) -> None:
        self._database = database

    def announce(self, name: str, summary: str) -> None:
        self._database.execute("INSERT OR REPLACE INTO members VALUES (?, ?)", name, summary)

    def summaries(self) -> dict[str, str]:
        return {name: summary for name, summary in self._database.rows("SELECT name, summary FROM members ORDER BY 1")}

    def post(self, message: PeerMessage) -> None:
        """Posting it again changes nothing."""
        with self._database.transaction():
            self._database.execute(
                "INSERT OR IGNORE INTO messages (id, at, sender, recipient, text) VALUES (?, ?, ?, ?, ?)",
                *(message.id, stamp(message.at), message.sender, message.recipient, message.text),
            )
            self._database.execute(
                "DELETE FROM messages WHERE number <= (SELECT max(number) FROM messages) - ?", MOST_MESSAGES
            )

    def addressed_to(self, name: str, since: datetime) -> list[PeerMessage]:
        """Oldest first, with the others' broadcasts."""
        return self._select("recipient IN (?1, '') AND sender != ?1 AND at >= ?2 ORDER BY number", name, stamp(since))

    def sent_by(self, name: str, since: datetime) -> int:
        return len(self._select("sender = ? AND at >= ?", name, stamp(since)))

    def latest(self, limit: int) -> list[PeerMessage]:
        return self._select("1 ORDER BY number DESC LIMIT ?", limit)

    def _select(self, where: str, *parameters: object) -> list[PeerMessage]:
        return [PeerMessage(**row) for row in self._database.rows(f"SELECT * FROM messages WHERE {where}", *parameters)]


@contextmanager
def commons_in(folder: Path, *, create: bool = False) -> Iterator[Commons]:
    if not (create or (folder / FILE).exists()):
        raise BadInput(f"{folder} holds no society. Run `stillhouse society {folder}`, or clear heartbeat.society.")
    with closing(Database(folder / FILE, (_SCHEMA,))) as database:
        if not database.is_current:
            with writer_lock(folder, "society", name=".lock"):
                database.migrate()
        yield Commons(database)
