"""`verify`: checks the database, the episode log, the audit log and the proposals."""

from collections.abc import Iterator
from itertools import chain, islice

from stillhouse.memory.episodes import Episodes
from stillhouse.memory.verify import MAX_PROBLEMS, LogVerification, verify_log
from stillhouse.persona.audit import Audit
from stillhouse.persona.proposals import Proposals
from stillhouse.store.blobs import damaged_blobs
from stillhouse.store.database import Database
from stillhouse.workspace import Workspace


class Verification(LogVerification):
    audit_head: str


def verify_state(workspace: Workspace) -> Verification:
    return verify(workspace.database, workspace.memory.episodes)


def verify(database: Database, episodes: Episodes) -> Verification:
    log = verify_log(database, episodes)
    with database.transaction(read_only=True):
        problems = [*log.problems, *islice(database_problems(database), MAX_PROBLEMS)]
        return Verification(**dict(log) | {"ok": not problems, "problems": problems}, audit_head=Audit(database).head)


def database_problems(database: Database) -> Iterator[str]:
    held = chain(Audit(database).problems(), Proposals(database).problems(), damaged_blobs(database))
    return iter(database.problems() or held)
