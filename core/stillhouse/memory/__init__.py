"""Episodes, the patterns drawn from them, and their indexes."""

from stillhouse.memory.cases import Case
from stillhouse.memory.episode import ANONYMOUS, Episode, SourceType, author_name, shown_name
from stillhouse.memory.excerpt import Excerpt
from stillhouse.memory.grounds import Action
from stillhouse.memory.imports import Import, Origin
from stillhouse.memory.memory import Memory
from stillhouse.memory.noise import Gated
from stillhouse.memory.patterns import Pattern
from stillhouse.memory.readers import Reader
from stillhouse.memory.revocation import revoked_authors
from stillhouse.memory.selection import TrustClass
from stillhouse.memory.states import State
from stillhouse.memory.tasks import OwnersTask, TaskStatus

__all__ = [
    "ANONYMOUS",
    "Action",
    "Case",
    "Episode",
    "Excerpt",
    "Gated",
    "Import",
    "Memory",
    "Origin",
    "OwnersTask",
    "Pattern",
    "Reader",
    "SourceType",
    "State",
    "TaskStatus",
    "TrustClass",
    "author_name",
    "revoked_authors",
    "shown_name",
]
