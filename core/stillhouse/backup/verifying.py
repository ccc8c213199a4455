"""`verify`: checks the episode log, the audit log and the proposals."""

from itertools import islice

from stillhouse.memory.verify import MAX_PROBLEMS, LogVerification, verify
from stillhouse.persona.audit import Audit
from stillhouse.workspace import Workspace


class Verification(LogVerification):
    audit_head: str


def verify_state(workspace: Workspace) -> Verification:
    log = verify(workspace.database, workspace.memory.episodes)
    audit = Audit(workspace.database)
    with workspace.database.transaction(read_only=True):
        problems = [*log.problems, *islice(audit.problems(), MAX_PROBLEMS)]
        problems += islice(workspace.gate.proposals.problems(), MAX_PROBLEMS)
        return Verification(**dict(log) | {"ok": not problems, "problems": problems}, audit_head=audit.head)
