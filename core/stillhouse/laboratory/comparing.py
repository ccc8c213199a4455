"""`compare`: how far several homes have grown apart, set against two that started alike."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations
from pathlib import Path
from statistics import fmean

import numpy as np

from stillhouse.errors import BadInput
from stillhouse.laboratory.homes import names_of
from stillhouse.laboratory.portraits import Portrait, portrait, read_transcript
from stillhouse.llm.embedding import Embedder
from stillhouse.llm.vectors import Matrix
from stillhouse.progress import Progress
from stillhouse.store.files import read_editable
from stillhouse.store.packaged import PACKAGED
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace

MOST_HOMES = 12
MOST_QUESTIONS = 20
DISTINCTIVE = 5
SAME_LESSON = 0.8
CLEAR_MARGIN = 0.1
MEASURES = ("patterns", "skills", "amendments", "answers")

Likeness = Callable[[Sequence[str], Sequence[str]], Matrix]


class HomePair(Record):
    first: str
    second: str
    is_control: bool
    divergence: dict[str, float | None]
    """From 0, the same, to 1, unrelated. None where there is nothing to compare."""


class HomeComparison(Record):
    homes: list[Portrait]
    questions: list[str]
    pairs: list[HomePair]
    distinctive: dict[str, list[str]]
    """For each home, the patterns that are least like any of the others'."""
    findings: list[str]


def usual_questions() -> list[str]:
    return read_editable(PACKAGED / "questions.md").splitlines()


def compare(
    workspaces: Sequence[Workspace], questions: Sequence[str], transcript: Path | None, progress: Progress
) -> HomeComparison:
    if not 2 <= len(workspaces) <= MOST_HOMES or len(questions) > MOST_QUESTIONS or not all(questions):
        raise BadInput(f"Give 2 to {MOST_HOMES} homes, and up to {MOST_QUESTIONS} questions that are not empty.")
    named = dict(zip(names_of(workspaces), workspaces, strict=True))
    real = [name for name, workspace in named.items() if not workspace.is_laboratory]
    if transcript and real:
        raise BadInput(f"A transcript is learned for good, and {real[0]} is no laboratory. Fork it first.")
    likeness = _likeness(Embedder(workspaces[0].server, workspaces[0].measure_space()))
    read = {name: read_transcript(it, transcript, progress) if transcript else set() for name, it in named.items()}
    homes = [portrait(workspace, name, questions, read[name], progress) for name, workspace in named.items()]
    pairs = [_pair(first, second, likeness) for first, second in combinations(homes, 2)]
    return HomeComparison(
        homes=homes,
        questions=list(questions),
        pairs=pairs,
        distinctive={home.name: _distinctive(home, homes, likeness) for home in homes},
        findings=_findings(homes, pairs),
    )


def _likeness(embedder: Embedder) -> Likeness:
    """One embedder for all, since the homes' own may differ."""

    @cache
    def matrix(texts: tuple[str, ...]) -> Matrix:
        nothing = np.zeros(embedder.space.dimensions, np.float32)
        return np.array([nothing if vector is None else vector for vector in embedder.documents(texts)])

    def likeness(rows: Sequence[str], columns: Sequence[str]) -> Matrix:
        cosines = matrix(tuple(rows)) @ matrix(tuple(columns)).T
        baseline = embedder.space.baseline
        return np.clip((cosines - baseline) / (1 - baseline), 0, 1).astype(np.float32)

    return likeness


def _pair(first: Portrait, second: Portrait, likeness: Likeness) -> HomePair:
    def apart(ours: Sequence[str], theirs: Sequence[str]) -> float | None:
        """How unlike each text is to its nearest on the other side."""
        if not (ours and theirs):
            return 1.0 if ours or theirs else None
        alike = likeness(ours, theirs)
        return round(1 - float(np.concatenate([alike.max(axis=0), alike.max(axis=1)]).mean()), 2)

    answers = likeness(first.answers, second.answers).diagonal() if first.answers and second.answers else None
    divergence = {
        "patterns": apart(first.patterns, second.patterns) if first.patterns and second.patterns else None,
        "skills": apart(*([skill.text for skill in home.skills] for home in (first, second))),
        "amendments": apart(*([amendment.text for amendment in home.amendments] for home in (first, second))),
        "answers": None if answers is None else round(1 - float(answers.mean()), 2),
    }
    is_control = (first.origin, first.experience) == (second.origin, second.experience)
    return HomePair(first=first.name, second=second.name, is_control=is_control, divergence=divergence)


def _distinctive(home: Portrait, homes: Sequence[Portrait], likeness: Likeness) -> list[str]:
    nearest = np.zeros(len(home.patterns))
    for other in (other for other in homes if other is not home and other.patterns and home.patterns):
        nearest = np.maximum(nearest, likeness(home.patterns, other.patterns).max(axis=1))
    return [home.patterns[row] for row in np.argsort(nearest)[:DISTINCTIVE] if nearest[row] < SAME_LESSON]


def _findings(homes: Sequence[Portrait], pairs: Sequence[HomePair]) -> list[str]:
    found = [f"{home.name} has {home.undistilled:,} episode(s) yet to distill." for home in homes if home.undistilled]
    found += [
        f"{first.name} and {second.name} have different episodes, so they are not comparable."
        for first, second in combinations(homes, 2)
        if first.experience != second.experience
    ]
    if not any(pair.is_control for pair in pairs):
        return [*found, "There is no control, so any of this may be chance. Add a second fork of the same character."]
    for measure in MEASURES:
        control = _divergences([pair for pair in pairs if pair.is_control], measure)
        rest = _divergences([pair for pair in pairs if not pair.is_control], measure)
        if control and rest:
            verdict = (
                "further apart than" if fmean(rest) > max(control) + CLEAR_MARGIN else "not clearly further apart than"
            )
            found.append(
                f"In {measure}, homes that started differently are {verdict} those that started alike: "
                f"{fmean(rest):.2f} against {max(control):.2f}."
            )
    return [*found, "A control shows what chance did once. It is no test of significance."]


def _divergences(pairs: Sequence[HomePair], measure: str) -> list[float]:
    values = (pair.divergence[measure] for pair in pairs)
    return [value for value in values if value is not None]
