"""`teach` and `cases`: the owner writes, changes and drops cases. They are the owner's words, and need no approval."""

from collections.abc import Sequence
from datetime import datetime

from stillhouse.errors import BadInput
from stillhouse.memory.cases import Case, key_of
from stillhouse.memory.episode import Episode, Passage
from stillhouse.memory.episodes import Logged
from stillhouse.memory.memory import Decided, Memory
from stillhouse.store.records import Record
from stillhouse.text.inputs import clean_input
from stillhouse.workspace import Workspace


class CasesDropped(Decided):
    kind = "dropped cases"
    holds_in_a_fork = True
    ids: list[str]

    def redo(self, memory: Memory, at: datetime) -> None:
        memory.cases.drop(self.ids)
        for rating in filter(None, map(memory.episodes.load, self.ids)):  # It is not to be distilled either.
            memory.episodes.set_read(rating.id, [(0, rating.episode.characters)])


class Taught(Record):
    added: int = 0
    known: int = 0
    """These held already."""
    problems: list[str] = []
    """The lines of the file that were left out, and why."""


def add_cases(workspace: Workspace, pairs: Sequence[tuple[str, str]]) -> Taught:
    """Each pair is a question and its answer. Of two for one question, the later holds."""
    cleaned = [(_required(question, "question"), _required(answer, "answer")) for question, answer in pairs]
    latest = {key_of(question): (question, answer) for question, answer in cleaned}
    memory = workspace.memory
    with workspace.writing("teach"), workspace.database.transaction():
        held = memory.cases.holding(question for question, _ in cleaned)
        known = {(key_of(case.question), case.wanted) for case in held if case.is_correction}
        new = [(question, answer) for key, (question, answer) in latest.items() if (key, answer) not in known]
        store_cases(
            memory, [case_episode(asked(question), written(answer)) for question, answer in new], workspace.clock()
        )
    return Taught(added=len(new), known=len(pairs) - len(new))


def change_case(workspace: Workspace, case_id: str, answer: str) -> Case:
    better = written(_required(answer, "answer"))
    memory = workspace.memory
    with workspace.writing("teach"), workspace.database.transaction():
        case = _dropped(memory, case_id, workspace.clock())
        authors = () if case.from_owner else case.authors
        episode = case_episode(
            asked(case.question, from_owner=case.from_owner), better, authors=authors, source=case.id
        )
        [changed] = store_cases(memory, [episode], workspace.clock())
        return changed.withheld()


def drop_case(workspace: Workspace, case_id: str) -> Case:
    with workspace.writing("teach"), workspace.database.transaction():
        return _dropped(workspace.memory, case_id, workspace.clock()).withheld()


def _dropped(memory: Memory, case_id: str, now: datetime) -> Case:
    """With those that it had replaced, which would otherwise hold again. The log keeps their words."""
    cases = memory.cases
    case = cases.get(case_id)
    staying = {other.id for other in cases.holding([case.question])} - {case_id}
    memory.decide(CasesDropped(ids=[it.id for it in cases.of_questions([case.question]) if it.id not in staying]), now)
    return case


def asked(question: str, *, from_owner: bool = True) -> Passage:
    return Passage(role="message", voice="owner" if from_owner else "external", text=question)


def written(answer: str) -> Passage:
    return Passage(role="better", voice="owner", text=answer)


def case_episode(*passages: Passage, authors: tuple[str, ...] = (), source: str = "") -> Episode:
    """It is not distilled. `source` is the episode that the question is from, whose erasure takes this one too."""
    return Episode(
        kind="case",
        use="event",
        source_type="mixed" if authors else "owner",
        authors=authors,
        witnessed=True,
        passages=passages,
        details={"question": source} if source else {},
    )


def store_cases(memory: Memory, episodes: Sequence[Episode], now: datetime) -> list[Case]:
    dated = [episode.model_copy(update={"occurred_at": now}) for episode in episodes]
    memory.record(dated, now)
    logged = [Logged(id=episode.id, recorded_at=now, episode=episode) for episode in dated]
    for item in logged:
        memory.cases.add(item)  # The log may have had it, and then indexes nothing.
    return list(map(Case.of, logged))


def _required(text: str, what: str) -> str:
    cleaned = clean_input(text, what)
    if not cleaned:
        raise BadInput(f"The {what} is empty. A case needs a question and its answer.")
    return cleaned
