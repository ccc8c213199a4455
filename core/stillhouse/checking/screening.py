"""Decides which sentences of a draft are said. As the draft grows, what was said before stays as it is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from stillhouse.checking.grounds import as_prose
from stillhouse.checking.supporting import LEANS, Backing, Support
from stillhouse.persona.findings import Finding, Findings, Status
from stillhouse.recall import Query, subject_of
from stillhouse.store.records import Record
from stillhouse.text import english
from stillhouse.text.english import any_of, pattern
from stillhouse.text.moods import asks_for_a_text
from stillhouse.text.sentences import is_question, sentence_ends
from stillhouse.text.speech import read_message
from stillhouse.text.words import phrase, stems, word_count, words

LONGEST_KEYWORDS = 4
SHORTEST_SENTENCE = 6
"""In words. Anything shorter needs its question or its heading."""
ODDS_OF_A_BARE_ANSWER = 0.6
"""Code has nothing to check in a "Yes", so the checker has to be surer."""

_OPINION = pattern(any_of(english.FOR_AN_OPINION))
_OWN_AFFAIRS = pattern(
    rf"\A(?!.*{any_of(english.FOR_ADVICE)})\W*{any_of(english.FOR_A_FACT)}.*{any_of(english.OWNERS)}"
)
_CODE = re.compile(r"^ *```.*?(?:^ *```|\Z)", re.MULTILINE | re.DOTALL)
_NO_SENTENCE = re.compile(r"[\W_]*(?:\d{1,3}[.)][\W_]*)?")
_HEADING = re.compile(r"#+ .*|(?:\d+[.)] |[-*] )?\*\*[^*]*\*\*|.*[:：]\**", re.DOTALL)
_ITEM = re.compile(r"[-*+•|]|\d{1,3}[.)]\s")
_NOTES = rf"(?:the|your|our|these|this) (?:\w+ )?{any_of(english.WHAT_WAS_SHOWN)}"
_ATTRIBUTION = pattern(
    rf",? ?\b(?:according to|based on|as (?:stated|mentioned|noted|described) in) {_NOTES}(?: provided)?,? ?"
    rf"|\A{_NOTES} (?:states?|says?|mentions?|indicates?) that |\Ahere (?:is|are|'s) "
)
_ASIDE = pattern(rf" \([^()]*\)|, {any_of(english.ADORNING)}.*?(?=[.!]?\Z)")
_AFFIRMED = pattern(r"yes, (?!.*(?:\bnot?|never|n['’]t)\b)(.*)")
_COURTESY = pattern(any_of(english.COURTESIES))
_OPEN_QUESTION = pattern(any_of(english.QUESTION_WORDS))
_DECLINES = pattern(
    rf"(?:\bnot|n['’]t|\bno)\b[^.]{{0,60}}\b(?:in|from) {_NOTES}|{_NOTES}(?: provided)? do(?:es)?(?: not|n['’]t)"
    rf"|{any_of(english.DECLINING)}"
)


class Screened(Record):
    text: str
    findings: Findings


def is_about_the_notes(query: Query, *, are_on_the_subject: bool) -> bool | None:
    """Whether only what they bear out may be said. Not so for a draft, an opinion or general knowledge.

    None if the question does not show it.
    """
    speech = read_message(query.text)
    if speech.quotes or speech.spans("supposition") or query.looks_back or _OPINION.search(query.text):
        return False
    asked = speech.said("question")
    is_keywords = len(words(query.text)) <= LONGEST_KEYWORDS and query.text.replace(" ", "").isalpha()
    is_asked = bool(asked) or query.need != "fact" or (is_keywords and not query.subject_is_thin)
    if not is_asked or (asks_for_a_text(query.text) and query.need != "summary"):
        return False
    return are_on_the_subject or bool(_OWN_AFFAIRS.search(asked)) or None


@dataclass
class Screen:
    support: Support
    is_strict: bool | None
    """With None, it is if the first sentence draws on the notes."""
    declined: str = ""
    """What is said if nothing passes."""
    own_words: Sequence[str] = ()
    """The character's, and code's. A sentence that they dictate is no claim of the model's."""
    wants_one_fact: bool = False
    _said: "_Said" = field(default_factory=lambda: _Said())

    def __call__(self, draft: str, *, is_finished: bool = True) -> Screened:
        """Each sentence is judged once, when the next has begun."""
        if not draft.startswith(self._said.draft):
            self._said = _Said()
        said = self._said
        for start, end in _sentences(draft, len(said.draft)):
            if is_finished or draft[end:].strip():
                self._take(draft[start:end])
        if self.is_strict is None and is_finished:
            self._decide("")
        if self.is_strict is False:
            return Screened(text=said.text + draft[len(said.draft) :], findings=self._findings())
        if is_finished and not said.has_an_answer:
            return self._declining()
        return Screened(text=said.text, findings=self._findings())

    def quotation(self) -> str:
        """What may be said in place of a draft that was declined, if there is anything."""
        return self.support.answering() if self.wants_one_fact and _OPEN_QUESTION.search(self.support.question) else ""

    @property
    def odds(self) -> float:
        """How sure the checker was of the first sentence that it judged."""
        return next(iter(self._said.odds), 0)

    def _take(self, piece: str) -> None:
        said = self._said
        said.draft += piece
        sentence = piece.strip()
        is_a_header = sentence.startswith("|") and "|" not in said.last[:1]
        said.last = sentence.splitlines()[-1] if sentence else ""
        if _HEADING.fullmatch(sentence) or is_a_header:
            said.heading = as_prose(sentence)
            said.waiting = "" if said.is_after_a_gap else said.waiting
            said.is_after_a_gap = False
            is_wrong = self.is_strict and self.support.lacking(said.heading.lower())
            said.wait(piece, is_kept=not is_wrong)
            if self.is_strict is False:
                said.say("", None)
        elif self._claims_nothing(sentence):
            said.wait(piece)
            if said.has_an_answer or self.is_strict is False:
                said.say("", None)
        else:
            self._judge(piece, sentence)

    def _decide(self, sentence: str) -> None:
        self.is_strict = bool(sentence) and (
            bool(self._backing(sentence)[1].lines) or self.support.lends_a_figure(as_prose(sentence))
        )
        if not self.is_strict:
            self._said.say("", None)

    def _judge(self, piece: str, sentence: str) -> None:
        said = self._said
        if self.is_strict is None:
            self._decide(sentence)
        if self._is_dictated(sentence):
            if said.has_an_answer or not said.withheld:  # A closing line is no answer.
                said.say(piece, Finding(start=0, end=0, status="unchecked"))
            return
        claim, backing = self._backing(sentence)
        plain = _ASIDE.sub("", sentence)
        if self.is_strict and not backing.lines and plain != sentence and self._is_news(plain):
            # A small model adorns a right answer with what the notes do not say.
            piece, sentence = piece.replace(sentence, plain), plain
            claim, backing = self._backing(sentence)
        lacking = [] if backing.lines or not self._has_notes else self.support.lacking(sentence)
        said.odds.append(backing.odds or 0)
        said.lacked_a_checker |= backing.odds is None
        if self.is_strict and not backing.lines and (backing.odds is not None or lacking):
            said.withheld += 1
            said.is_after_a_gap = True
            said.wait(piece, is_kept=False)
            return
        if said.is_after_a_gap and said.waiting.rstrip("*").endswith(":") and not _ITEM.match(sentence):
            said.waiting = ""  # What it announced was left out.
        said.is_after_a_gap = False
        cited = tuple(line.words for line in backing.lines if line.ground.id)
        status: Status = "supported" if cited else "unchecked" if backing.odds is None else "unsupported"
        against = tuple(line.words for line in self.support.against(claim, backing.lines)) if cited else ()
        places = tuple((sentence.index(it), sentence.index(it) + len(it)) for it in lacking if it in sentence)
        said.say(piece, Finding(start=0, end=0, status=status, rests_on=cited, against=against, lacking=places))

    def _backing(self, sentence: str) -> tuple[str, Backing]:
        """With the claim that was checked."""
        said = self._said
        prose = _ATTRIBUTION.sub(" ", as_prose(sentence)).strip()
        claim = self._standing_alone(sentence, prose)
        is_the_fact = self.is_strict and self.wants_one_fact and not said.has_an_answer
        is_orphaned = said.is_after_a_gap and (is_the_fact or LEANS.match(prose))
        is_worth_it = self.is_strict or self.support.has_the_words_of(prose)
        if is_orphaned or not is_worth_it or _DECLINES.search(prose):
            return claim, Backing()
        backing = self.support.backing(sentence, claim)
        if _is_yes_or_no(prose) and backing.lines and (backing.odds or 0) < ODDS_OF_A_BARE_ANSWER:
            return claim, Backing()
        # To "Is it 5?", "No, 6" is an answer.
        is_doubted = is_the_fact and backing.lines and _OPEN_QUESTION.search(self.support.question)
        return claim, Backing() if is_doubted and self._misses_the_point(prose, claim, backing) else backing

    def _misses_the_point(self, prose: str, claim: str, backing: Backing) -> bool:
        """A bare answer was checked together with its question."""
        is_beside = claim == prose and self.support.is_beside_the_question(prose, backing.lines)
        return is_beside or self.support.belies_the_question(prose, backing.lines)

    def _is_news(self, sentence: str) -> bool:
        return bool(subject_of(sentence) - stems(self.support.question))

    def _standing_alone(self, sentence: str, prose: str) -> str:
        """Or "Paracetamol", under "Safe for cats:", would pass on a note that warns of it."""
        said = self._said
        affirmed = _AFFIRMED.fullmatch(prose)
        if affirmed and subject_of(self.support.question) < subject_of(affirmed[1]):
            return affirmed[1]  # It repeats the question, and the checker stumbles over the "Yes".
        is_short = word_count(words(prose)) < SHORTEST_SENTENCE or sentence.startswith("|")
        if not is_short:
            return prose
        if said.heading and _ITEM.match(sentence):
            return f"{_ATTRIBUTION.sub('', said.heading).strip()} {prose}"
        return f"{self.support.question} {prose}" if self.is_strict else prose

    def _claims_nothing(self, sentence: str) -> bool:
        is_a_courtesy = bool(_COURTESY.search(sentence)) and not subject_of(_COURTESY.sub("", sentence))
        is_an_answer = not self._said.has_an_answer and not {"yes", "no"}.isdisjoint(words(sentence))
        return (is_a_courtesy and not is_an_answer) or (is_question(sentence) and not self.support.lacking(sentence))

    def _is_dictated(self, sentence: str) -> bool:
        """Such as a label, or a closing line."""
        return not _is_yes_or_no(sentence) and any(phrase(sentence) in phrase(text) for text in self.own_words)

    @property
    def _has_notes(self) -> bool:
        return any(ground.id for ground in self.support.grounds)

    def _declining(self) -> Screened:
        noted = [line for ground in self.support.grounds if "#" in ground.id for line in ground.lines]
        first = [line for line in noted if line.ground is noted[0].ground]
        nearest = self.support.cover(self.support.question, first) or first[:2]
        findings = Findings(withheld=self._said.withheld, is_declined=True, nearest=tuple(it.words for it in nearest))
        return Screened(text=self.declined, findings=findings)

    def _findings(self) -> Findings:
        said = self._said
        return Findings(sentences=tuple(said.findings), withheld=said.withheld, lacked_a_checker=said.lacked_a_checker)


@dataclass
class _Said:
    draft: str = ""
    """As far as it has been judged."""
    text: str = ""
    findings: list[Finding] = field(default_factory=list)
    odds: list[float] = field(default_factory=list)
    withheld: int = 0
    lacked_a_checker: bool = False
    is_after_a_gap: bool = False
    """The last sentence was left out."""
    heading: str = ""
    last: str = ""
    waiting: str = ""
    """Headings and courtesies, which are said only with what follows them."""
    gap: str = ""
    """What stood before a sentence that was left out."""

    @property
    def has_an_answer(self) -> bool:
        return bool(self.findings)

    def wait(self, piece: str, *, is_kept: bool = True) -> None:
        gap = max(piece[: len(piece) - len(piece.lstrip())], self.gap, key=lambda space: space.count("\n"))
        self.waiting += gap + piece.lstrip() if is_kept else ""
        self.gap = "" if is_kept else gap

    def say(self, piece: str, finding: Finding | None) -> None:
        """The finding's places are those in the sentence."""
        self.wait(piece)
        self.text += self.waiting if self.text else self.waiting.lstrip()
        self.waiting = ""
        if finding:
            start = len(self.text) - len(piece.strip())
            lacking = tuple((start + first, start + last) for first, last in finding.lacking)
            self.findings.append(finding.model_copy(update={"start": start, "end": len(self.text), "lacking": lacking}))


def _is_yes_or_no(sentence: str) -> bool:
    return words(sentence) in (["yes"], ["no"])


def _sentences(draft: str, start: int) -> Iterator[tuple[int, int]]:
    """Each with the space before it. A list's number goes with its item, and a block of code is one."""
    blocks = [match.span() for match in _CODE.finditer(draft)]
    ends = {end for end in sentence_ends(draft) if not any(first < end < last for first, last in blocks)}
    for end in sorted(len(draft[:end].rstrip()) for end in ends | {last for _, last in blocks}):
        is_last = end == len(draft.rstrip())
        if end > start and (is_last or not _NO_SENTENCE.fullmatch(draft, start, end)):
            yield start, end
            start = end
