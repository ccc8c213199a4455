"""All that a beat can read: its memory, its home's inbox folder, its health and the clock."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from itertools import chain

from stillhouse.brief import matter_of
from stillhouse.checking import Line, as_prose, borne_out, grounds_behind, has_a_detail, with_blanks
from stillhouse.errors import BadInput
from stillhouse.heartbeat.briefing import Found
from stillhouse.heartbeat.goals import NOTEBOOK, Shown
from stillhouse.heartbeat.healing import problems_of, telemetry_of
from stillhouse.importing import with_lines
from stillhouse.memory.excerpt import episode_of
from stillhouse.memory.readers import Reader
from stillhouse.memory.revocation import revoked_authors
from stillhouse.progress import Progress, no_progress
from stillhouse.recall import FROM_MEMORY, Evidence, Query, Recall
from stillhouse.store.files import read_editable
from stillhouse.store.records import make_id
from stillhouse.text.clean import visible
from stillhouse.text.hazards import has_secret
from stillhouse.text.sentences import divide, excerpt
from stillhouse.text.words import stems, telling_terms
from stillhouse.workspace import Workspace

INBOX = "inbox"
PUBLIC = "public"
"""The folder in it whose files may be passed on to peers."""
MOST_DOCUMENTS = 100
PASSAGE_CHARACTERS = 800
MOST_FOUND = 3
NOTES_FOUND = 2
LINES_FOR_A_TASK = 2
A_WEEK = timedelta(days=7)

_CONTACT = re.compile(r"\w@\w|\d{3}[ -]?\d{3,4}[ -]?\d{3}")


@dataclass
class Senses:
    workspace: Workspace
    progress: Progress
    began: datetime
    _read: list[Evidence] = field(default_factory=list)
    """What it may tell the owner rests on these."""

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
            case "read_changes":
                return Found(items=visible_among(self._changes(text)))
            case "gather":
                return Found(items=self._lines_for(text, reader))
            case "tell_owner" | "draft":
                subject, _, draft = text.partition("\n")
                return Found(items=list(self._checked(subject, draft, is_a_draft=capability == "draft")))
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

    def _recall(self, text: str, reader: Reader) -> list[Evidence]:
        recall = Recall(self.workspace, self.workspace.embed_patterns(no_progress), reader)
        found = recall.gather(Query(text), FROM_MEMORY)
        evidence = [*found.of("excerpt")[:MOST_FOUND], *found.of("pattern")]
        self._read += evidence
        return evidence

    def _recalled(self, text: str, reader: Reader) -> Iterator[Shown]:
        for item in self._recall(text, reader):
            shown = excerpt(item.in_full, PASSAGE_CHARACTERS)
            yield Shown(id=item.node, label=item.label, text=shown, outside=bool(item.authors))

    def _lines_for(self, task: str, reader: Reader) -> list[Shown]:
        """From the owner's files: how to reach someone whom it names, and figures about its very subject."""
        about = task.partition(" ")[2]
        names = stems(" ".join(word for word in about.split() if word[0].isupper()))
        things = matter_of(about) - names

        def worth(line: Line) -> int:
            shared = (names | things) & (line.stems | line.ground.subject)
            is_a_contact = shared and _CONTACT.search(line.text)
            is_a_figure = shared & things and len(shared) >= min(len(names | things), 2) and has_a_detail(line.text)
            return len(shared) if (is_a_contact or is_a_figure) and not matter_of(task) <= line.stems else 0

        grounds = grounds_behind(self.workspace.memory, self._recall(task, reader), ())
        lines = [line for it in grounds if it.note != episode_of(it.id) and not it.is_outside for line in it.lines]
        best = sorted(filter(worth, lines), key=worth, reverse=True)[:LINES_FOR_A_TASK]
        return [
            Shown(id=episode_of(it.ground.id), label="line", text=as_prose(it.text), source=it.ground.note)
            for it in best
        ]

    def _changes(self, folder: str) -> Iterator[Shown]:
        """What was written in the last week."""
        memory = self.workspace.memory
        for change in memory.documents.changes(self.began - A_WEEK, None, MOST_DOCUMENTS, 0):
            added = (
                with_lines(memory, change, raw=False).added
                if f"/{folder.strip('/')}/" in f"/{change.name}/" or folder == "/"
                else None
            )
            if added:
                self._read += [Evidence(kind="message", id=part) for part in change.added]
                text = excerpt("\n".join([change.name, *added]), PASSAGE_CHARACTERS)
                yield Shown(id=change.added[0], label="changed", text=text)

    def _checked(self, subject: str, text: str, *, is_a_draft: bool) -> Iterator[Shown]:
        grounds = grounds_behind(self.workspace.memory, self._read, ())
        if is_a_draft:
            yield Shown(id="", label="draft", text=with_blanks(subject, text, grounds), source=f"your task: {subject}")
        for passed in () if is_a_draft else borne_out(subject, text, grounds):
            yield Shown(
                id="", label="line", text=passed.text, source=", ".join(dict.fromkeys(it.note for it in passed.grounds))
            )

    def _notes(self) -> list[Shown]:
        notes = NOTEBOOK.untainted(self.workspace.database)
        return [Shown(id=note.id, label="note", text=note.text, outside=note.outside) for note in notes]


def _best(items: Sequence[Shown], text: str, limit: int) -> list[Shown]:
    wanted = telling_terms(text)
    shared = {item: len(wanted & telling_terms(item.text)) for item in items}
    return sorted(filter(shared.get, shared), key=lambda item: -shared[item])[:limit]
