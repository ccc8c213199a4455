"""What an answer is written from."""

from collections.abc import Sequence
from datetime import date
from typing import Literal, Self

from stillhouse.llm.chat import Task
from stillhouse.memory.cases import Case
from stillhouse.memory.episode import shown_name
from stillhouse.memory.readers import Reader
from stillhouse.persona.audiences import IN_EVERY_PROMPT, character_for
from stillhouse.persona.files import kind_and_name
from stillhouse.persona.persona import Persona, problems_in
from stillhouse.persona.rules import TextKind
from stillhouse.progress import no_progress
from stillhouse.recall import FOR_A_PUBLIC_TEXT, Evidence, Gathered, Query, Recall
from stillhouse.store.records import Record, digest
from stillhouse.store.settings import Sampling
from stillhouse.text.clean import one_line
from stillhouse.text.moods import asks_for_a_text
from stillhouse.workspace import Workspace

DOCUMENT = "a document"
"""The label of what a client has enclosed in a message of the owner's."""
SOMEONE = "someone"
_AUTHOR = "Author: "

Publishing = Literal["comment", "reply", "post"]


class Exchange(Record):
    question: str
    answer: str
    is_touched: bool = True
    """Whether an outsider may have had a hand in the answer."""

    @property
    def key(self) -> str:
        """A client may change the spacing of what it sends back."""
        return digest([one_line(self.question), one_line(self.answer)])[:24]


class Scene(Record):
    """All that may go into the prompt."""

    situation: str
    from_owner: bool = True
    persona: dict[str, str]
    found: Gathered = Gathered()
    today: date | None = None
    summary: str = ""
    turns: list[Exchange] = []
    quoted_tokens: int | None = None
    """The room for what one message quotes, if that is to be cut to fit."""
    fence: str = ""
    """The seed of the fence's tag, if that is to stay the same from turn to turn."""
    is_streamed: bool = False
    publishing: Publishing | None = None
    thread: list[str] = []
    """What led up to the situation in public, from the post down."""

    @classmethod
    def of(
        cls,
        persona: Persona,
        situation: str,
        found: Gathered,
        *,
        from_owner: bool = True,
        publishing: Publishing | None = None,
    ) -> Self:
        """With those of the character's files that this situation calls for."""
        kind = kind_of_answer(situation) if from_owner else publishing
        unwanted = {("rule", it.name) for it in persona.rules if it.name in found.idle_rules or not it.holds_for(kind)}
        wanted = {("skill", item.id) for item in found.of("skill")}
        wanted |= {named for named in map(kind_and_name, persona.texts) if named[0] in IN_EVERY_PROMPT} - unwanted
        texts = {path: text for path, text in persona.texts.items() if kind_and_name(path) in wanted}
        return cls(situation=situation, persona=texts, found=found, from_owner=from_owner, publishing=publishing)

    @property
    def skills(self) -> list[str]:
        return [item.id for item in self.found.of("skill")]

    @property
    def addressee(self) -> str:
        """The author of the outsider's text, if that name is a plain one."""
        first = self.situation.partition("\n")[0]
        name = first.removeprefix(_AUTHOR) if first.startswith(_AUTHOR) and self.publishing else ""
        return name if name == shown_name(name) and name != SOMEONE else ""

    @property
    def cases(self) -> list[Case]:
        """The nearest first."""
        return [item.case for item in self.found.evidence if item.case]

    def with_evidence(self, evidence: Sequence[Evidence], **changes: object) -> Self:
        return self.model_copy(update={"found": self.found.model_copy(update={"evidence": list(evidence), **changes})})


def prepare(workspace: Workspace, sampling: Sampling, reader: Reader) -> tuple[Persona, Task, Recall]:
    """What any text for this reader starts from. The owner's latest edits take effect here."""
    files = workspace.gate.record_edits(workspace.clock())
    persona = Persona.of(character_for(workspace.database, files.texts, reader))
    for problem in problems_in(persona, files) if reader is Reader.OWNER else persona.problems.values():
        workspace.notify(f"Left out of the prompt: {problem}")
    return persona, workspace.task(sampling), Recall(workspace, workspace.embed_patterns(no_progress), reader)


def scene_for(
    recall: Recall, persona: Persona, situation: str, *, from_owner: bool = True, publishing: Publishing | None = None
) -> Scene:
    """For a text that stands by itself, in no conversation with the owner."""
    found = recall.gather(Query(situation), FOR_A_PUBLIC_TEXT, persona)
    return Scene.of(persona, situation, found, from_owner=from_owner, publishing=publishing)


def attributed(author: str, text: str) -> str:
    """Given "Name: words", a small model goes on writing as that person."""
    return f"{_AUTHOR}{author or SOMEONE}\n{text}"


def kind_of_answer(message: str) -> TextKind:
    return "writing" if asks_for_a_text(message) else "answer"
