"""The closed list of what a rule can ask of a text, so that code can test a draft against it."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import BeforeValidator, Field, StringConstraints

from stillhouse.store.settings import Table
from stillhouse.text.style import SIGNS, Feature, Style, Unit, style_of

ONE_OR_MORE = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Phrases = Annotated[tuple[_Phrase, ...], ONE_OR_MORE]
_Features = Annotated[tuple[Feature, ...], ONE_OR_MORE]


class Check(Table):
    max_words: int | None = Field(None, ge=1)
    min_words: int | None = Field(None, ge=1)
    max_sentences: int | None = Field(None, ge=1)
    max_paragraphs: int | None = Field(None, ge=1)
    max_questions: int | None = Field(None, ge=0)
    max_sentence_words: int | None = Field(None, ge=1)
    required: _Features = ()
    banned: _Features = ()
    required_phrase: _Phrases = ()
    banned_phrase: _Phrases = ()
    required_opening: _Phrases = ()
    banned_opening: _Phrases = ()
    required_ending: _Phrases = ()
    """Of several openings or endings, any one will do."""
    required_lead_in: _Phrases = ()
    """One of its sentences must begin with one of these."""
    swaps: tuple[tuple[_Phrase, _Phrase], ...] = ()
    """Words that are banned, each with those to use instead."""

    @property
    def needs_the_whole(self) -> bool:
        """Whether no part of a draft is safe from a rewrite until all of it is there."""
        return self != Check(banned_phrase=self.banned_phrase)

    @property
    def ceilings(self) -> dict[Unit, int]:
        limits: dict[Unit, int | None] = {
            "words": self.max_words,
            "sentences": self.max_sentences,
            "paragraphs": self.max_paragraphs,
            "questions": self.max_questions,
            "sentence_words": self.max_sentence_words,
        }
        return {unit: most for unit, most in limits.items() if most is not None}

    @property
    def bans(self) -> "Check":
        """The part of it that one sentence can break."""
        fields = {"banned", "banned_phrase", "banned_opening", "max_questions", "max_sentence_words"}
        return Check.model_validate(self.model_dump(include=fields))

    @property
    def demands(self) -> list["Check"]:
        """Each thing that a text must have. Those for its very start and end come last."""
        found = [Check(required_phrase=(it,)) for it in self.required_phrase]
        found += [Check(required_lead_in=self.required_lead_in)]
        found += [Check(required=(it,)) for it in sorted(self.required, key=lambda name: "_" in name)]
        found += [Check(required_opening=self.required_opening), Check(required_ending=self.required_ending)]
        return [it for it in found if it != Check()]

    def is_kept_by(self, text: str) -> bool:
        return not any(self.breaches(text))

    def breaches(self, draft: str) -> Iterator[str]:
        style = style_of(draft)
        for unit, most in self.ceilings.items():
            if style.sizes[unit] > most:
                counted = "words in one sentence" if unit == "sentence_words" else unit
                yield f"{style.sizes[unit]:.0f} {counted}, and at most {most} are allowed"
        if self.min_words and style.sizes["words"] < self.min_words:
            yield f"{style.sizes['words']:.0f} words, and at least {self.min_words} are required"
        yield from (f"it must {SIGNS[name].present}" for name in self.required if not style.has(name))
        yield from (f"it must {SIGNS[name].absent}" for name in self.banned if style.features[name])
        yield from self._breaches_of_wording(style)

    def _breaches_of_wording(self, style: Style) -> Iterator[str]:
        yield from (f'lacks "{phrase}"' for phrase in self.required_phrase if not style.says(phrase))
        yield from (f'says "{phrase}"' for phrase in self.banned_phrase if style.says(phrase))
        yield from (f'says "{old}", and not "{new}"' for old, new in self.swaps if style.says(old))
        yield from (f'opens with "{phrase}"' for phrase in self.banned_opening if style.opens_with(phrase))
        if self.required_opening and not any(map(style.opens_with, self.required_opening)):
            yield f"it must open with {_quoted(self.required_opening, 'or')}"
        if self.required_lead_in and not any(map(style.leads_in_with, self.required_lead_in)):
            yield f"a sentence must begin with {_quoted(self.required_lead_in, 'or')}"
        if self.required_ending and not any(map(style.ends_with, self.required_ending)):
            yield f"it must end with {_quoted(self.required_ending, 'or')}"

    @property
    def wording(self) -> str:
        """What texts that keep it do, such as "end with a question". It also reads as an order."""
        said = [_ceiling(unit, most) for unit, most in self.ceilings.items()]
        said += [f"use at least {self.min_words} words"] if self.min_words else []
        said += [SIGNS[name].present for name in self.required]
        said += [SIGNS[name].absent for name in self.banned]
        phrases = {
            "say": self.required_phrase,
            "never say": self.banned_phrase,
            "open with": self.required_opening,
            "never open with": self.banned_opening,
            "add a sentence that begins with": self.required_lead_in,
            "end with": self.required_ending,
        }
        said += [
            f"{verb} {_quoted(found, 'and' if verb == 'say' else 'or')}" for verb, found in phrases.items() if found
        ]
        said += [f'write "{new}" for "{old}"' for old, new in self.swaps]
        return ", and ".join(filter(None, [", ".join(said[:-1]), *said[-1:]]))

    def joined(self, other: "Check") -> "Check":
        """A check that only what keeps both can keep."""
        merged: dict[str, object] = {}
        for name, ours in self:
            theirs = getattr(other, name)
            if isinstance(ours, tuple):
                merged[name] = tuple(dict.fromkeys(ours + theirs))
            else:
                stricter = max if name.startswith("min_") else min
                merged[name] = stricter((limit for limit in (ours, theirs) if limit is not None), default=None)
        return Check.model_validate(merged)


def _quoted(phrases: tuple[str, ...], joint: str) -> str:
    return f" {joint} ".join(f'"{phrase}"' for phrase in phrases)


def _ceiling(unit: Unit, most: int) -> str:
    if unit == "words":
        return f"stay under {most + 1} words"
    if unit == "sentence_words":
        return f"keep each sentence under {most + 1} words"
    verb = "ask" if unit == "questions" else "have"
    return f"{verb} only one {unit[:-1]}" if most == 1 else f"{verb} at most {most} {unit}"
