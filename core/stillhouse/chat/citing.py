"""What an answer rests on. Code works it out from the original words, so neither a model nor a lesson can invent it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from stillhouse.memory.excerpt import Excerpt, episode_of
from stillhouse.memory.memory import Memory
from stillhouse.persona.actions import Action
from stillhouse.recall import Evidence
from stillhouse.store.records import Record
from stillhouse.text.english import MONTHS
from stillhouse.text.figures import figures, quantities
from stillhouse.text.periods import day_of
from stillhouse.text.sentences import sentences
from stillhouse.text.speech import read_message
from stillhouse.text.words import telling_terms, words

MOST_CITED = 8
STEM_LETTERS = 5
LEAST_SHARE = 0.5
PLAINLY_SHARED = 2
LEAST_QUOTED_WORDS = 3

_LIST_MARK = re.compile(r"^\s*\d{1,2}[.)]\s", re.MULTILINE)
_QUOTATION = re.compile(r'["“«„]([^"“”«»„\n]{1,500})["”»“]')
_DATE = re.compile(r"\b(?:19|20)\d\d\b|" + "|".join(map(str.title, MONTHS)))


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


class Sourcing(Record):
    sources: list[Citation]
    unsupported: list[str]
    """The figures and quotations that are in nothing that the model was shown word for word."""
    followed: list[str] = []
    """The ids of the owner's corrections that hold what it says."""


@dataclass(frozen=True)
class _Said:
    stems: frozenset[str]
    figures: frozenset[str]

    @classmethod
    def of(cls, text: str) -> "_Said":
        terms = (term for term in telling_terms(text) if not term.isdigit())
        stems = (term.removesuffix("s")[:STEM_LETTERS] for term in terms)
        return cls(frozenset(stems), frozenset(value for value, _ in quantities(text)))

    def support_for(self, claim: "_Said", question: "_Said", *, is_on_the_subject: bool = False) -> float:
        """0, unless it holds what the claim adds to the question: all of its figures, or else half of its words."""
        added = claim.stems - question.stems
        shared = len(added & self.stems)
        on_the_subject = max(len(question.stems & self.stems), is_on_the_subject)
        if claim.figures - question.figures:
            holds = claim.figures - question.figures <= self.figures and bool(shared or on_the_subject)
        elif added:
            holds = shared >= len(added) * LEAST_SHARE and shared + on_the_subject >= 2
        else:
            holds = bool(claim.stems) and claim.stems <= self.stems
        return holds * (2 * shared + on_the_subject)


def sourcing_of(
    memory: Memory, action: Action, asked: str, answer: str, earlier: Iterable[str], *, raw: bool
) -> Sourcing:
    """Each sentence gets the one excerpt that best supports it. `earlier` is what else the owner has just said."""
    if action.is_by_code:
        # One of each note, since the answer shows the lines itself.
        cited_in = {it.whole: it for it in filter(None, map(memory.excerpts.named, reversed(action.ids("excerpt"))))}
        return Sourcing(sources=[_citation(it, raw) for it in reversed(cited_in.values())], unsupported=[])
    question = _Said.of(asked)
    shown = {excerpt.id: excerpt for excerpt in _shown(memory, action)}
    # Otherwise any note from March would seem to hold a 3.
    is_dated = bool(_DATE.search(answer))
    texts = {
        name: f"{day_of(it.logged.at) if is_dated else ''} {Evidence.of_excerpt(it, '').in_full}"
        for name, it in shown.items()
    }
    said = {name: _Said.of(text) for name, text in texts.items()}
    # If one excerpt is plainly on the subject, one that shares no word with the question is about something else.
    if any(len(question.stems & it.stems) >= PLAINLY_SHARED for it in said.values()):
        said = {name: it for name, it in said.items() if question.stems & it.stems}
    answer = _LIST_MARK.sub("", answer)
    claims = list(map(_Said.of, sentences(answer)))
    cited = []
    for claim in claims:
        support = {name: said[name].support_for(claim, question) for name in said}
        best = max(support, key=lambda name: (support[name], shown[name].logged.at), default=None)
        if best and support[best]:
            cited.append(best)
    corrections = [case for case in memory.cases.among(action.ids("case")) if case.is_correction]
    taught = [f"{case.wanted}\n{case.comment}" for case in corrections]
    if not read_message(asked).makes_up:  # A figure from an earlier draft is no answer to a question.
        earlier = [read_message(message).said("statement", "question", "quotation") for message in earlier]
    known = "\n".join([*texts.values(), *taught, asked, *earlier, str(day_of(action.at)) if is_dated else ""])
    return Sourcing(
        sources=[_citation(shown[name], raw) for name in dict.fromkeys(cited)][:MOST_CITED],
        unsupported=list(_not_in(known, answer)) if shown or taught else [],
        followed=[case.id for case in corrections if case.wanted and _follows(answer, claims, case.wanted, question)],
    )


def _follows(answer: str, claims: list[_Said], wanted: str, question: _Said) -> bool:
    """A case is chosen for its question, so the wanted answer need not name the subject."""
    said = _Said.of(wanted)
    is_held = any(said.support_for(claim, question, is_on_the_subject=True) for claim in claims)
    return is_held or words(answer) == words(wanted)


def _shown(memory: Memory, action: Action) -> Iterator[Excerpt]:
    """The excerpts in the prompt, and the words behind its lessons and recent episodes."""
    yield from filter(None, map(memory.excerpts.named, action.ids("excerpt")))
    excerpted = set(map(episode_of, action.ids("excerpt")))
    for item in action.recalled:
        episodes = [item]
        for number in memory.patterns.numbers_among([item]):
            episodes = [episode for support in memory.grounds.supports(number) for episode in support.episodes]
        for episode in memory.episodes.in_use([it for it in episodes if it not in excerpted][-MOST_CITED:]):
            yield from memory.excerpts.of_episode(episode).values()


def _not_in(known: str, answer: str) -> Iterator[str]:
    values = _Said.of(known).figures
    yield from (written for value, written in figures(answer).items() if value not in values)
    known_words = " ".join(words(known))
    for quotation in _QUOTATION.findall(answer):
        quoted = words(quotation)
        if len(quoted) >= LEAST_QUOTED_WORDS and " ".join(quoted) not in known_words:
            yield f'"{quotation}"'


def _citation(excerpt: Excerpt, raw: bool) -> Citation:
    is_withheld = excerpt.is_outside and not raw
    logged = excerpt.logged
    return Citation(
        episode=logged.id,
        kind=logged.episode.kind,
        at=logged.at,
        file=excerpt.file,
        excerpt=excerpt.id,
        origin=excerpt.whole if is_withheld else excerpt.origin,
        text=None if is_withheld else "\n".join([*excerpt.properties, excerpt.text]),
        is_outside=excerpt.is_outside,
    )
