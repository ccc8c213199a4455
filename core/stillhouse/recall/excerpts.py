"""Takes as many of the ranked excerpts as a question for a fact needs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import inf

from stillhouse.backends.finder import SURELY_ANSWERS, found_in
from stillhouse.memory.excerpt import Excerpt
from stillhouse.recall.evidence import Evidence, Weighed
from stillhouse.recall.gate import BEHIND, FAR, NO_ROOM, fuse, share_of_words, why_chosen
from stillhouse.recall.naming import title_of
from stillhouse.recall.query import subject_of
from stillhouse.recall.ranking import Ranked, Ranking
from stillhouse.recall.vectors import Vectors
from stillhouse.text.clean import one_line
from stillhouse.text.words import phrase, stems

LOOKED_AT = 40
FEWEST = 2
SURE_LOGIT = 5
"""From here the reranker takes an excerpt for the very answer."""
ON_THE_SUBJECT_LOGIT = -3
SHARE_WHEN_SURE = 0.6
SHARE_OF_THE_BEST = 0.3
LOOK_ALIKE = 0.7
FOLLOWED = 2
LINKED = 2
MOST_NAMES = 12
RIVAL_LOGITS = 1
LINK = "the best excerpt names its note"

_POSSESSIVE = re.compile(r"['’]s\b(?! [A-Z])")
_PROPER_NAME = re.compile(r"\b[A-Z][\w'’-]*+(?:(?: (?:of|the|and|&|de|van|von))?+ [A-Z\d][\w'’-]*+)*+")


@dataclass(frozen=True)
class Hit:
    ranked: Ranked
    excerpt: Excerpt
    why: str

    @property
    def evidence(self) -> Evidence:
        return Evidence.of_excerpt(self.excerpt, self.why, (self.ranked.placed.thread, self.ranked.number))


@dataclass
class Selection:
    ranking: Ranking
    vectors: Vectors
    shows_outsiders: bool
    passed_over: list[Weighed] = field(default_factory=list)
    has_the_answer: bool = False

    def bearing(self, ranked: Sequence[Ranked]) -> list[Hit]:
        """The best that pass the gate, each text once."""
        read = self.ranking.read(sorted(item.number for item in ranked[:LOOKED_AT]))
        hits: list[Hit] = []
        for item in ranked[:LOOKED_AT]:
            excerpt = read.get(item.number)
            if excerpt and self._is_news(excerpt):
                why = self._why(item, excerpt, len(hits))
                hit = Hit(item, excerpt, why)
                objection = _repeats(hit, hits) if why else FAR
                if objection:
                    self._pass_over(hit, objection)
                else:
                    hits.append(hit)
        return hits

    def for_a_fact(self, hits: Sequence[Hit], most: int) -> list[Hit]:
        if not (hits and most):
            return []
        best = hits[0].ranked
        is_sure = (best.logit or 0) >= SURE_LOGIT and self.ranking.query.need == "fact"
        least = best.score * (SHARE_WHEN_SURE if is_sure else SHARE_OF_THE_BEST)
        near = [hit for place, hit in enumerate(hits) if place < FEWEST or hit.ranked.score >= least]
        surely = near[: max(most - LINKED, 1)]
        wanted = [*self._linked(near[:FOLLOWED], surely), *self._missing_from(surely, hits)]
        added = list({hit.ranked.number: hit for hit in wanted}.values())[: most - 1]
        taken = {hit.ranked.number for hit in added}
        chosen = [hit for hit in near if hit.ranked.number not in taken][: most - len(added)] + added
        taken.update(hit.ranked.number for hit in chosen)
        for hit in (hit for hit in hits if hit.ranked.number not in taken):
            self._pass_over(hit, NO_ROOM if hit in near else BEHIND)
        return self._to_the_point(chosen)

    def _to_the_point(self, chosen: list[Hit]) -> list[Hit]:
        """Beside an excerpt that plainly answers, others cost time and mislead a small model."""
        query = self.ranking.query
        if not query.wants_one_fact or query.is_a_follow_up:
            return chosen
        best, *others = chosen
        if not best.excerpt.file and query.is_personal:  # Several talks may each have a part.
            return chosen
        found = found_in(query.text, best.excerpt.searched)
        self.has_the_answer = bool(found and found.lead >= SURELY_ANSWERS)
        needless = [hit for hit in others if self.has_the_answer and hit.why != LINK and not _may_revise(hit, best)]
        for hit in needless:
            self._pass_over(hit, "a better one plainly answers")
        return [hit for hit in chosen if hit not in needless]

    def is_on_the_subject(self, hits: Sequence[Hit]) -> bool:
        """A stray word lets an excerpt in, and must not make a question of general knowledge one about the notes."""
        question = self.ranking.query.in_context
        return self.has_the_answer or any(
            self._is_pointed_at(hit.ranked)
            or (hit.ranked.logit is not None and hit.ranked.logit >= ON_THE_SUBJECT_LOGIT)
            or why_chosen(
                "subject",
                self.vectors.likeness_of_answer(hit.ranked.cosine),
                share_of_words(question, hit.excerpt.searched),
            )
            for hit in hits[:FOLLOWED]
        )

    def _why(self, item: Ranked, excerpt: Excerpt, better: int) -> str:
        """Empty if it does not bear on the question. `better` is how many do, and rank above it."""
        query = self.ranking.query
        text = " ".join([excerpt.searched, *excerpt.senders])
        share = max(share_of_words(words, text) for words in (query.own_words, query.in_context))
        reasons = {
            why_chosen("excerpt", self.vectors.likeness_of_answer(item.cosine), share): True,
            "the reranker takes it for an answer": (item.logit or 0) > 0,
            "the question names where it is from": self._is_pointed_at(item),
            # Such as a code that is written without its hyphens.
            "it has the question's rarest words": item.has_keyword and item.score == 1 and not share,
            "it is the next best, and has a word of the question": bool(share) and 0 < better < FEWEST,
        }
        return next((reason for reason, holds in reasons.items() if reason and holds), "")

    def _is_pointed_at(self, item: Ranked) -> bool:
        strict = (name for name in self.ranking.names if name.is_strict)
        return self.ranking.within is not None or any(item.number in name.numbers for name in strict)

    def _is_news(self, excerpt: Excerpt) -> bool:
        """The same message, sent again, matches best and tells nothing."""
        query = self.ranking.query
        episode = excerpt.logged.episode
        is_a_repeat = episode.kind == "chat" and excerpt.text in query.text
        is_known = is_a_repeat or episode.details.get("answer") in query.known_answers
        is_known = is_known or bool(query.hidden and phrase(query.hidden) in phrase(excerpt.searched))
        return bool(excerpt.text) and not is_known and (self.shows_outsiders or not excerpt.is_outside)

    def _missing_from(self, chosen: Sequence[Hit], hits: Sequence[Hit]) -> Iterator[Hit]:
        """What a fused rank can pass over: the rest of the best note, a named note, and a match in other words."""
        query = self.ranking.query
        best = chosen[0].ranked
        others = [hit for hit in hits if hit not in chosen]
        beside = [hit for hit in others if hit.ranked.placed.note == best.placed.note]
        lacking = subject_of(query.own_words) - stems(" ".join(hit.excerpt.searched for hit in chosen))
        yield from [hit for hit in beside if lacking & stems(hit.excerpt.text)][:1]
        for name in (name for name in self.ranking.names if name.kind == "path"):
            named = [hit for hit in hits if name.holds(hit.ranked.number, hit.ranked.placed)]
            yield from (hit for hit in named[:1] if hit in others)
        if (best.logit or 0) <= 0:
            nearest = max(hits, key=lambda hit: hit.ranked.cosine)
            likeliest = max(hits, key=lambda hit: -inf if hit.ranked.logit is None else hit.ranked.logit)
            yield from (hit for hit in (nearest, likeliest) if hit in others)

    def _linked(self, best: Sequence[Hit], chosen: Sequence[Hit]) -> list[Hit]:
        """The second step: the best excerpts name someone or something, and another note is about that."""
        ranking = self.ranking
        asked = phrase(ranking.query.in_context)
        told = phrase(" ".join(hit.excerpt.text for hit in best))
        lacking = subject_of(ranking.query.own_words) - stems(best[0].excerpt.searched)
        names = [name for hit in best for name in _names_in(hit.excerpt.text) if name not in asked][
            : MOST_NAMES * FOLLOWED
        ]
        if not (lacking and names):
            return []
        keywords = ranking.memory.excerpts.keywords
        by_name = {number: score for name in names for number, score in keywords.naming(name, LINKED * 3).items()}
        notes = {hit.ranked.placed.note for hit in chosen}
        placed = {number: it for number, it in ranking.in_use(by_name).items() if it.note not in notes}
        titled = [n for n, it in placed.items() if any(_is_named(title_of(file), told, asked) for file in it.files)]
        vector = ranking.vectors[-1]
        cosines = {} if vector is None or not titled else ranking.index.nearest(vector, len(titled), titled)
        read = ranking.read(sorted(titled))
        adds = {number: len(lacking & stems(excerpt.searched)) for number, excerpt in read.items()}
        scores = fuse(cosines, adds)
        found: dict[str, Hit] = {}
        for number in sorted(read, key=lambda number: -scores[number]):
            if self._is_news(read[number]):
                ranked = Ranked(number, placed[number], 0, cosines.get(number, -1), has_keyword=True)
                found.setdefault(placed[number].note, Hit(ranked, read[number], LINK))
        return list(found.values())[:LINKED]

    def _pass_over(self, hit: Hit, why: str) -> None:
        self.passed_over.append(Weighed(kind="excerpt", id=hit.excerpt.id, origin=hit.excerpt.origin, why=why))


def _may_revise(hit: Hit, answer: Hit) -> bool:
    """It is about as likely an answer, or it may be a later "That has moved to Friday"."""
    logged, answered = hit.excerpt.logged, answer.excerpt.logged
    logit, best = hit.ranked.logit, answer.ranked.logit
    if logit is None or best is None or logit >= best - RIVAL_LOGITS:
        return True
    if hit.excerpt.file and hit.ranked.placed.note == answer.ranked.placed.note:
        return logit > 0 and hit.ranked.number == answer.ranked.number + 1
    is_undated = hit.excerpt.file and not logged.own_time
    return logit > 0 if is_undated else logged.at >= answered.at


def _names_in(text: str) -> Iterator[str]:
    names = _PROPER_NAME.findall(_POSSESSIVE.sub("", text))
    return iter(dict.fromkeys(phrase(name) for name in names if subject_of(name)))


def _is_named(title: str, told: str, asked: str) -> bool:
    return bool(subject_of(title)) and phrase(title) in told and phrase(title) not in asked


def _repeats(hit: Hit, better: Sequence[Hit]) -> str:
    """Why it adds nothing to those, if it does not."""
    own = _wording(hit.excerpt)
    for other in better:
        if said_by(hit.excerpt) == said_by(other.excerpt) and hit.ranked.names <= other.ranked.names:
            return "it is a copy of a better one"
        if hit.ranked.names < other.ranked.names and hit.ranked.placed.note != other.ranked.placed.note:
            theirs = _wording(other.excerpt)
            if len(own & theirs) >= LOOK_ALIKE * len(own | theirs) > 0:
                return "it says the same of something that the question does not name"
    return ""


def said_by(excerpt: Excerpt) -> tuple[object, ...]:
    """The same for copies. The same words say something else under another heading, or on another day."""
    return one_line(excerpt.text), excerpt.stretch.headings, excerpt.senders, excerpt.logged.episode.dated


def _wording(excerpt: Excerpt) -> frozenset[str]:
    """Without its figures and its title, in which notes of one form differ."""
    said = stems(" ".join([*excerpt.stretch.headings[1:], excerpt.text]))
    return frozenset(stem for stem in said if stem.isalpha())
