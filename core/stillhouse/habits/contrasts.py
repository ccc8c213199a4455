"""Finds what separates the kept from the refused, and the well received from the ignored, beyond chance."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

from stillhouse.habits.complaints import Wish
from stillhouse.habits.edits import usual_additions, usual_swaps
from stillhouse.habits.odds import at_least, discoveries, shuffled
from stillhouse.habits.texts import NAMES, Text
from stillhouse.habits.traits import FEWEST_USES, Trait, cuts_for, form_traits, phrase_traits, trait_for
from stillhouse.persona.checks import Check
from stillhouse.persona.evidence import LEAST_AUTHORS, LEAST_OUTSIDE_DAYS
from stillhouse.text.sentences import sentences
from stillhouse.text.style import style_of
from stillhouse.text.words import telling_terms

FALSE_ALARMS = 0.01
"""For one search among many traits. A night makes a few of them."""
IF_NAMED = 0.05
"""Enough for a trait that was named beforehand."""
FEWEST_IN_SUPPORT = 2
ADDED_BY_CHANCE = 0.25
FALSE_FINDINGS = 0.05
"""Of what edits seem to show, the share that may be chance."""
USUALLY = 0.8
MOST_FINDINGS = 5


@dataclass(frozen=True)
class Finding:
    name: str
    check: Check
    line: str
    """The evidence, in a sentence or two for the owner."""
    against: Sequence[Text]
    """The texts that broke it and did badly."""
    keeping: Sequence[Text] = ()


def owner_findings(texts: Sequence[Text], wishes: Mapping[str, Sequence[Wish]]) -> list[Finding]:
    """Of texts of one kind that the owner has decided or complained of. `wishes` are by a text's id."""
    traits = _asked_for(texts, wishes)
    traits += _from_edits(texts, traits)
    traits = [*usual_swaps(texts), *usual_additions(texts, traits), *traits]
    traits += _from_decisions(texts, traits)
    return [_owners_finding(trait, texts, wishes) for trait in _distinct(traits)[:MOST_FINDINGS]]


def audience_findings(texts: Sequence[Text]) -> list[Finding]:
    """Only from the closed list, so that an audience can choose none of a rule's words."""
    found: list[Finding] = []
    rest = [text for text in texts if text.points is not None]
    while rest and len(found) < MOST_FINDINGS:
        published = [text.published for text in rest]
        trait = _best(form_traits(published), published, [text.points or 0 for text in rest])
        finding = trait and _audiences_finding(trait, rest)
        if not finding:
            break
        found.append(finding)
        # What goes with the first trait makes no difference among the texts that have it.
        rest = list(finding.keeping)
    return found


def occasions(texts: Sequence[Text]) -> list[tuple[str, list[Text]]]:
    """A place or a subject on which the owner refuses what the agent writes, and those texts. No rule mends that."""
    decided = [text for text in texts if text.decision]
    terms = [telling_terms(text.heard) for text in decided]
    subjects = [term for term, uses in Counter(it for found in terms for it in found).items() if uses >= FEWEST_USES]
    groups = {f"in {place}": [it.place == place for it in decided] for place in {it.place for it in decided} - {""}}
    groups |= {f'on "{term}"': [term in found for found in terms] for term in subjects if term.isalpha()}
    names = sorted(groups)
    margins, _, chances = shuffled([groups[name] for name in names], [it.decision == "refused" for it in decided])
    clear = [
        (margin, name) for name, margin, chance in zip(names, margins, chances, strict=True) if chance <= FALSE_ALARMS
    ]
    return [
        (name, [it for it, is_in in zip(decided, groups[name], strict=True) if is_in]) for _, name in sorted(clear)[-1:]
    ]


def _liked(texts: Sequence[Text]) -> list[str]:
    return [text.published for text in texts if text.decision in ("kept", "edited")]


def _disliked(texts: Sequence[Text]) -> list[Text]:
    return [text for text in texts if text.decision != "kept"]


def _mended(check: Check, text: Text) -> bool:
    return bool(text.version) and check.is_kept_by(text.version) and not check.is_kept_by(text.words)


def _complained_of(name: str, texts: Sequence[Text], wishes: Mapping[str, Sequence[Wish]]) -> list[Text]:
    return [text for text in texts if any(wish.trait == name for wish in wishes.get(text.id, ()))]


def _fitted(name: str, texts: Sequence[Text], faulted: Sequence[Text]) -> Trait:
    """With the strictest number that agrees with the decisions. A few strays among the edits do not move it."""
    liked = _liked(texts)
    versions = [text.version for text in texts if text.version]
    disliked = [text.words for text in _disliked(texts)]
    agreement = {
        trait: sum(map(trait.check.is_kept_by, [*liked, *versions])) - sum(map(trait.check.is_kept_by, disliked))
        for trait in cuts_for(name, liked, [text.words for text in faulted])
    }
    trait = next(trait for trait in agreement if agreement[trait] >= max(agreement.values()) - len(versions) // 2)
    if name != "max_words" or len(versions) < FEWEST_USES:
        return trait
    # An owner who nearly always stops at the same sentence or paragraph is counting those.
    check = trait.check
    for unit in ("sentences", "paragraphs"):
        sizes = [int(style_of(version).sizes[unit]) for version in versions]
        ceiling = trait_for(f"max_{unit}", max(sizes))
        if ceiling and sizes.count(max(sizes)) >= USUALLY * len(sizes) and not all(map(ceiling.is_kept_by, disliked)):
            check = check.joined(ceiling)
    return Trait(name, check)


def _asked_for(texts: Sequence[Text], wishes: Mapping[str, Sequence[Wish]]) -> list[Trait]:
    """A complaint counts only where its text has that fault, so a misreading of it seldom does."""
    found: list[Trait] = []
    everything = [wish for text in texts for wish in wishes.get(text.id, ()) if wish.is_measurable]
    for name, _ in Counter(wish.trait for wish in everything).most_common():
        faulted = _complained_of(name, texts, wishes)
        numbers = sorted(wish.number for wish in everything if wish.trait == name and wish.number)
        given = trait_for(name, numbers[len(numbers) // 2]) if numbers else None
        trait = Trait(name, given) if given else _fitted(name, texts, faulted)
        complaints = [text for text in faulted if not trait.check.is_kept_by(text.words)]
        support = {text.id for text in texts if text in complaints or _mended(trait.check, text)}
        # A text that was let through against a clearer taste was a lapse, and shows nothing of this one.
        meant = [words for words in _liked(texts) if all(it.check.is_kept_by(words) for it in found)]
        tolerated = sum(not trait.check.is_kept_by(words) for words in meant)
        is_clear = complaints and (len(support) >= FEWEST_IN_SUPPORT or _alone(trait, texts) <= IF_NAMED)
        if is_clear and len(support) > tolerated:
            found.append(trait)
    return found


def _alone(trait: Trait, texts: Sequence[Text]) -> float:
    has = [trait.check.is_kept_by(text.words) for text in texts]
    return float(shuffled([has], [text.decision == "kept" for text in texts])[1][0])


def _from_edits(texts: Sequence[Text], known: Sequence[Trait]) -> list[Trait]:
    edited = [text for text in texts if text.version]
    if len(edited) < FEWEST_USES:
        return []
    versions = [text.version for text in edited]
    forms = form_traits([*versions, *(text.words for text in edited)])
    phrases = phrase_traits([(text.words, text.heard) for text in edited], versions)
    found: dict[str, Trait] = {}
    for family in (phrases, forms):  # A formula such as "Any questions?" says more than the form that it has.
        testable = [it for it in family if sum(not it.check.is_kept_by(text.words) for text in edited) >= FEWEST_USES]
        chances = {trait: _chance_of_edits(trait, edited) for trait in testable}
        for trait in discoveries(chances, FALSE_FINDINGS):
            mended = [text for text in edited if _mended(trait.check, text)]
            found.setdefault(trait.name, _fitted(trait.name, texts, mended) if family is forms else trait)
    return [trait for name, trait in found.items() if name not in {it.name for it in known}]


def _chance_of_edits(trait: Trait, texts: Sequence[Text]) -> float:
    """That so many edits would mend it in passing. Cutting half of a text often takes its only dash along."""
    check = trait.check
    edited = [text for text in texts if text.version]
    broken = [text for text in edited if not check.is_kept_by(text.words)]
    mended = sum(check.is_kept_by(text.version) for text in broken)
    if sum(not check.is_kept_by(text.version) for text in edited) * 3 > mended:
        return 1
    return at_least(mended, [_in_passing(check, text) for text in broken])


def _in_passing(check: Check, text: Text) -> float:
    draft, version = style_of(text.words), style_of(text.version)
    left = min(version.sizes["words"] / max(draft.sizes["words"], 1), 1)
    sizes = {unit: (int(draft.sizes[unit]), most) for unit, most in check.ceilings.items() if unit != "words"}
    uses = [draft.features[name] for name in check.banned] + [*map(draft.says, check.banned_phrase)]
    if check.max_sentence_words:
        uses = [sum(not check.is_kept_by(sentence) for sentence in sentences(text.words))]
    if check.banned_opening:
        uses = [1]
    for count, most in [(count, 0) for count in uses] or sizes.values():
        return max(1 - at_least(most + 1, [left] * count), ADDED_BY_CHANCE)
    return ADDED_BY_CHANCE


def _from_decisions(texts: Sequence[Text], known: Sequence[Trait]) -> Iterator[Trait]:
    """Each search is among the texts that nothing found so far accounts for."""
    rest = [text for text in texts if text.decision and all(it.check.is_kept_by(text.words) for it in known)]
    while rest:
        drafts = [text.words for text in rest]
        kept = [text.decision == "kept" for text in rest]
        form = _best(form_traits(drafts), drafts, kept)
        trait = form or _best(phrase_traits([(text.words, text.heard) for text in rest], []), drafts, kept)
        if trait is None:
            return
        faulted = [text for text in _disliked(rest) if not trait.check.is_kept_by(text.words)]
        yield _fitted(trait.name, rest, faulted) if form else trait
        rest = [text for text in rest if trait.check.is_kept_by(text.words)]


def best_form(texts: Sequence[str], scores: Sequence[float]) -> Check | None:
    """The measure that goes most clearly with higher scores, if one does beyond chance."""
    trait = _best(form_traits(texts), texts, scores)
    return trait.check if trait else None


def _best(traits: Sequence[Trait], texts: Sequence[str], scores: Sequence[float]) -> Trait | None:
    margins, _, chances = shuffled([[*map(trait.check.is_kept_by, texts)] for trait in traits], scores)
    best = max(range(len(traits)), key=lambda row: round(float(margins[row]), 6), default=None)
    return traits[best] if best is not None and chances[best] <= FALSE_ALARMS else None


def _distinct(traits: Sequence[Trait]) -> list[Trait]:
    """Without those that say what another does, as "ask a question" does beside "end with a question"."""
    by_name = {trait.name: trait for trait in reversed(traits)}
    swapped = Check(banned_phrase=tuple(old for it in traits for old, _ in it.check.swaps))
    formulas = [phrase for it in traits for phrase in (*it.check.required_opening, *it.check.required_ending)]

    def is_implied(trait: Trait) -> bool:
        check = trait.check
        is_positive = check.required or check.required_phrase or check.min_words
        follows_a_formula = is_positive and any(map(check.is_kept_by, formulas))
        is_part = not all(map(swapped.is_kept_by, check.banned_phrase)) or any(
            it.name != trait.name and it.check.joined(check) == it.check for it in traits
        )
        return bool(follows_a_formula) or is_part or any(name in by_name for name in _IMPLIED_BY.get(trait.name, ()))

    return [trait for trait in traits if by_name[trait.name] is trait and not is_implied(trait)]


_IMPLIED_BY = {
    "no_opening_praise": ("no_praise",),
    "praise": ("opening_praise",),
    "question": ("closing_question", "opening_question"),
    "no_closing_question": ("no_question",),
    "no_opening_question": ("no_question",),
    "max_questions": ("no_question",),
    "max_paragraphs": ("max_sentences",),
}


def _owners_finding(trait: Trait, texts: Sequence[Text], wishes: Mapping[str, Sequence[Wish]]) -> Finding:
    check = trait.check
    things = NAMES[texts[0].kind]
    keeping = [text for text in texts if check.is_kept_by(text.words)]
    breaking = [text for text in texts if text not in keeping]
    kept, others = (sum(text.decision == "kept" for text in side) for side in (keeping, breaking))
    if keeping and kept / len(keeping) > others / max(len(breaking), 1):
        said = [
            f"You kept {kept} of {len(keeping)} {things} that {check.wording}, and {others} of {len(breaking)} others."
        ]
    else:
        said = [f"{len(breaking)} of {len(texts)} {things} broke this rule, and you kept {others} of those."]
    edits = [text for text in breaking if text.version]
    mended = [text for text in edits if _mended(check, text)]
    complaints = _complained_of(trait.name, breaking, wishes)
    said += [f"Your edit made it so in {len(mended)} of {len(edits)}."] if mended else []
    said += [f"You asked for it {len(complaints)} time(s)."] if complaints else []
    # A reason that has no bearing on this is left out.
    against = [it if it in complaints else replace(it, reason="") for it in _disliked(breaking)]
    against.sort(key=lambda text: (not text.reason, not _mended(check, text)))
    return Finding(trait.name, check, " ".join(said), against, [it for it in keeping if it.decision == "kept"])


def _audiences_finding(trait: Trait, texts: Sequence[Text]) -> Finding | None:
    """Votes can be bought, so the replies alone have to show it too."""
    has = [trait.check.is_kept_by(text.published) for text in texts]
    keeping = [text for text, does in zip(texts, has, strict=True) if does]
    breaking = [text for text, does in zip(texts, has, strict=True) if not does]
    authors = {author for text in keeping for author in text.repliers}
    days = {text.at.date() for text in keeping if text.repliers}
    by_replies = shuffled([has], [len(text.repliers) for text in texts])[1][0]
    if len(authors) < LEAST_AUTHORS or len(days) < LEAST_OUTSIDE_DAYS or by_replies > IF_NAMED:
        return None
    ours, theirs = (fmean(text.points or 0 for text in side) for side in (keeping, breaking))
    line = (
        f"{len(keeping)} {NAMES[texts[0].kind]} that {trait.check.wording} got {ours:.1f} votes and replies each, and "
        f"{len(breaking)} others got {theirs:.1f}. The replies came from {len(authors)} accounts on {len(days)} days."
    )
    usual = median(text.points or 0 for text in texts)
    ranked = sorted((text.as_published for text in texts), key=lambda text: text.points or 0)
    worst = [text for text in ranked if not trait.check.is_kept_by(text.words) and (text.points or 0) <= usual]
    return Finding(
        trait.name, trait.check, line, worst, [it for it in ranked[::-1] if trait.check.is_kept_by(it.words)]
    )
