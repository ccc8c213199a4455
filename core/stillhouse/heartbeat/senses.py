"""All that a beat can read: its memory, its home's inbox folder, its health and the clock."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import chain

from stillhouse.errors import BadInput
from stillhouse.heartbeat.briefing import Found
from stillhouse.heartbeat.goals import NOTEBOOK, Shown
from stillhouse.heartbeat.healing import problems_of, telemetry_of
from stillhouse.memory.readers import Reader
from stillhouse.memory.revocation import revoked_authors
from stillhouse.progress import Progress, no_progress
from stillhouse.recall import FROM_MEMORY, Query, Recall
from stillhouse.store.files import read_editable
from stillhouse.store.records import make_id
from stillhouse.text.clean import visible
from stillhouse.text.hazards import has_secret
from stillhouse.text.sentences import divide, excerpt
from stillhouse.text.words import telling_terms
from stillhouse.workspace import Workspace

INBOX = "inbox"
PUBLIC = "public"
"""The folder in it whose files may be passed on to peers."""
MOST_DOCUMENTS = 100
PASSAGE_CHARACTERS = 800
MOST_FOUND = 3
NOTES_FOUND = 2


@dataclass
class Senses:
    workspace: Workspace
    progress: Progress
    began: datetime

    def look(self, capability: str, text: str, reader: Reader) -> Found:
        workspace = self.workspace

        def visible_among(items: Iterable[Shown]) -> list[Shown]:
            return workspace.memory.audiences.only_for(reader, items, lambda item: item.node)

        match capability:
            case "search_memory":
                notes = _best(visible_among(self._notes()), text, NOTES_FOUND)
                return Found(items=[*self._recalled(text, reader), *notes])
            case "read_inbox":
                return Found(items=_best(visible_among(chain.from_iterable(self.documents)), text, MOST_FOUND))
            case "check_health":
                problems = problems_of(workspace)
                said = "\n".join([*problems, telemetry_of(workspace)])
                return Found(items=visible_among([Shown(id=make_id("health", problems), label="health", text=said)]))
            case "secrets":
                return Found(holds_secret=has_secret(text, workspace.secrets))
        self.progress("Pursuing a goal", 0, 1)  # The clock is read before each step, so a cancellation gets in here.
        return Found(seconds=round(abs((workspace.clock() - self.began).total_seconds()), 1))

    @cached_property
    def documents(self) -> list[list[Shown]]:
        """The passages of each text file in the folder. A link is not followed, since it could lead anywhere."""
        folder = self.workspace.home.root / INBOX
        documents = []
        if folder.is_symlink() or INBOX in revoked_authors(self.workspace.database):
            return []
        public = [] if (folder / PUBLIC).is_symlink() else sorted(folder.glob(f"{PUBLIC}/[!.]*"))
        paths = [
            path
            for path in (*sorted(folder.glob("[!.]*")), *public)
            if path.suffix.lower() in (".md", ".markdown", ".txt")
        ]
        if len(paths) > MOST_DOCUMENTS:
            self.workspace.notify(f"Only the first {MOST_DOCUMENTS} files of {folder} are read. Take some out.")
        for path in (path for path in paths[:MOST_DOCUMENTS] if path.is_file() and not path.is_symlink()):
            try:
                parts = divide(visible(f"{path.stem}\n{read_editable(path)}").strip(), PASSAGE_CHARACTERS)
            except (BadInput, OSError) as error:
                self.workspace.notify(f"A file in the inbox is passed over. {error}")
                continue
            origin = (Reader.PUBLIC if path in public else Reader.OWNER).node
            documents.append(
                [
                    Shown(
                        id=make_id("doc", part), label="document", text=part, outside=True, author=INBOX, origin=origin
                    )
                    for part in parts
                ]
            )
        return list(filter(None, documents))

    def _recalled(self, text: str, reader: Reader) -> Iterator[Shown]:
        recall = Recall(self.workspace, self.workspace.embed_patterns(no_progress), reader)
        found = recall.gather(Query(text), FROM_MEMORY)
        for item in [*found.of("excerpt")[:MOST_FOUND], *found.of("pattern")]:
            shown = excerpt(item.in_full, PASSAGE_CHARACTERS)
            yield Shown(id=item.node, label=item.label, text=shown, outside=bool(item.authors))

    def _notes(self) -> list[Shown]:
        notes = NOTEBOOK.untainted(self.workspace.database)
        return [Shown(id=note.id, label="note", text=note.text, outside=note.outside) for note in notes]


def _best(items: Sequence[Shown], text: str, limit: int) -> list[Shown]:
    wanted = telling_terms(text)
    shared = {item: len(wanted & telling_terms(item.text)) for item in items}
    return sorted(filter(shared.get, shared), key=lambda item: -shared[item])[:limit]
