"""An answer's marks, sources and remarks, from its stored findings. Every door shows these, and adds none."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from stillhouse.memory.excerpt import Excerpt
from stillhouse.memory.memory import Memory
from stillhouse.memory.tasks import CONFIRMATION, tasks_changed_by
from stillhouse.persona.actions import Action, Read
from stillhouse.persona.findings import Finding, Findings, Status, Words
from stillhouse.store.records import Record
from stillhouse.text.clean import one_line
from stillhouse.text.periods import day_of

SOURCES = "Sources:"
NEAREST = "The nearest words in your notes:"
OPENINGS_OF_REMARKS = (SOURCES, NEAREST, "This is not from", "This is from", "This was ", "No note ", CONFIRMATION)
"""What stands below an answer begins with one of these."""

_MARKS = re.compile(r"(?: |\n)(?:\[\d{1,3}\])+(?=\s|\Z)")
_FORGED = re.compile(r"(?<=[.!?。]) (?:\[\d{1,3}\])+")


class Citation(Record):
    episode: str
    kind: str
    at: datetime
    file: str | None
    """For an imported note."""
    excerpt: str = ""
    """Its id."""
    origin: str = ""
    text: str | None = None
    """None if it is an outsider's, unless that was asked for. Its headings are then left out of `origin` too."""
    is_outside: bool = False
    number: int | None = None
    """Its mark in the answer."""

    @property
    def mark(self) -> str:
        return f"[{self.number}] " if self.number else ""


class Claim(Record):
    text: str
    status: Status
    sources: list[int]
    """Their numbers."""


class Sourcing(Record):
    marked: str = ""
    """The answer, with the number of its source after each sentence that has one."""
    claims: list[Claim] = []
    sources: list[Citation] = []
    """The exact words that bear its sentences out, and any of another note that say otherwise."""
    nearest: list[Citation] = []
    """If it declines: the words that come closest, and do not answer the question."""
    remarks: list[str] = []
    unsupported: list[str] = []
    """The figures, names and quotations of a draft that are in nothing that it recalled."""
    followed: list[str] = []
    """The ids of the owner's corrections that hold what it says."""
    read: Read | None = None
    """For an answer that should be complete: how many notes it read, of those that it should have."""
    is_by_code: bool = False
    """Code wrote it, from a table, from quotations or from the list of files."""

    @property
    def citations(self) -> list[tuple[str, list[Citation]]]:
        """Under their titles."""
        return [(title, cited) for title, cited in ((SOURCES, self.sources), (NEAREST, self.nearest)) if cited]


def marked(text: str, findings: Findings) -> str:
    numbers = _numbers(findings)
    pieces = []
    start = 0
    for finding in findings.sentences:
        marks = "".join(f"[{number}]" for number in _cited(finding.rests_on, numbers))
        space = "\n" if text.endswith("```", 0, finding.end) else " "
        pieces += [text[start : finding.end], marks and space + marks]
        start = finding.end
    return "".join([*pieces, text[start:]])


def without_forged_marks(draft: str) -> str:
    """
    >>> without_forged_marks("It is safe. [1] Use `x = [1]`.")
    'It is safe. Use `x = [1]`.'
    """
    return _FORGED.sub("", draft)


def without_marks(text: str) -> str:
    return _MARKS.sub("", text)


def sourcing_of(memory: Memory, action: Action, answer: str, *, raw: bool) -> Sourcing:
    findings = action.findings or Findings()
    numbers = _numbers(findings)
    stretches = [words for finding in findings.sentences for words in (*finding.rests_on, *finding.against)]
    sources = [it.model_copy(update={"number": numbers[it.excerpt]}) for it in _citations(memory, stretches, raw)]
    if action.is_by_code:
        # One of each note, since the answer shows the lines itself.
        shown = filter(None, map(memory.excerpts.named, reversed(action.ids("excerpt"))))
        of_each = {it.whole if it.file else it.id: it for it in shown}
        sources = [_citation(it, it.text, raw) for it in reversed(of_each.values())]
    sourcing = Sourcing(
        marked=marked(answer, findings),
        claims=[
            Claim(text=answer[it.start : it.end], status=it.status, sources=_cited(it.rests_on, numbers))
            for it in findings.sentences
        ],
        sources=sources,
        nearest=list(_citations(memory, findings.nearest, raw)),
        unsupported=list(dict.fromkeys(answer[start:end] for it in findings.sentences for start, end in it.lacking)),
        followed=list(dict.fromkeys(words.id for words in stretches if words.id not in numbers)),
        read=action.read,
        is_by_code=action.is_by_code,
    )
    confirmed = [
        it.confirmation for it in tasks_changed_by(memory.database, action.id) if it.confirmation not in answer
    ]
    return sourcing.model_copy(update={"remarks": [*confirmed, *_remarks(sourcing, action.findings)]})


def _remarks(sourcing: Sourcing, findings: Findings | None) -> Iterator[str]:
    statuses = {claim.status for claim in sourcing.claims}
    if sourcing.is_by_code:
        yield from ["This was worked out by code."] if sourcing.sources or sourcing.read else ()
    elif findings is None:
        yield "This is from before answers were checked."
    elif findings.lacked_a_checker:
        yield "This was not checked, so it has no source. `stillhouse doctor` says which checker it needs."
    elif sourcing.followed:
        yield f"This is from your correction, case {', '.join(sourcing.followed)}."
    elif findings.is_declined:
        yield from () if sourcing.nearest else ["No note is about this."]
    elif not sourcing.sources:
        yield "This is not from your notes."
    if sourcing.sources and "unsupported" in statuses:
        yield "A sentence with no mark is not from your notes."
    for finding in findings.sentences if findings else ():
        yield from _disagreement(finding, sourcing.sources)
    if findings and findings.withheld and not findings.is_declined:
        yield f"Left out: {findings.withheld} sentence{'s' * (findings.withheld > 1)} that the notes do not bear out."
    if sourcing.unsupported:
        details = (one_line(detail).replace("`", "'") for detail in sourcing.unsupported)
        yield f"In none of the notes that it read: {', '.join(f'`{detail}`' for detail in details)}"
    if sourcing.read:
        yield sourcing.read.remark
    if any(source.text is None for source in sourcing.sources):
        yield "It rests on an outsider's words. `stillhouse why ID --raw` shows them."


def _disagreement(finding: Finding, sources: Sequence[Citation]) -> Iterator[str]:
    dated = {source.excerpt: f"[{source.number}], of {day_of(source.at)}" for source in sources}
    for other in finding.against:
        if {other.id, finding.rests_on[0].id} <= dated.keys():
            yield f"Two notes disagree. This follows {dated[finding.rests_on[0].id]}, and not {dated[other.id]}."


def _numbers(findings: Findings) -> dict[str, int]:
    """Of the excerpts, as they first come up."""
    ids = (words.id for it in findings.sentences for words in (*it.rests_on, *it.against) if "#" in words.id)
    return {name: number for number, name in enumerate(dict.fromkeys(ids), 1)}


def _cited(stretches: Sequence[Words], numbers: dict[str, int]) -> list[int]:
    return sorted({numbers[words.id] for words in stretches if words.id in numbers})


def _citations(memory: Memory, stretches: Sequence[Words], raw: bool) -> Iterator[Citation]:
    for excerpt in filter(None, map(memory.excerpts.named, dict.fromkeys(it.id for it in stretches if "#" in it.id))):
        text = excerpt.stretch.header
        position = len(text)
        for start, end in sorted({(it.start, it.end) for it in stretches if it.id == excerpt.id}):
            skipped = excerpt.text[position:start]
            is_a_gap = bool(text) and any(map(str.isalnum, skipped))
            text += (" […]" + "\n" * ("\n" in skipped) if is_a_gap else skipped * bool(text)) + excerpt.text[start:end]
            position = end
        yield _citation(excerpt, text.strip(), raw)


def _citation(excerpt: Excerpt, text: str, raw: bool) -> Citation:
    is_withheld = excerpt.is_outside and not raw
    logged = excerpt.logged
    return Citation(
        episode=logged.id,
        kind=logged.episode.kind,
        at=logged.at,
        file=excerpt.file,
        excerpt=excerpt.id,
        origin=excerpt.whole if is_withheld else excerpt.origin,
        text=None if is_withheld else "\n".join([*excerpt.properties, text]),
        is_outside=excerpt.is_outside,
    )
