"""The closed list of what a rule can ask of a text, so that code can test a draft against it."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import BeforeValidator, Field, StringConstraints

from stillhouse.store.settings import Table
from stillhouse.text.style import SIGNS, Feature, Style, Unit, style_of

ONE_OR_MORE = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_Phrases = Annotated[tuple[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)], ...], ONE_OR_MORE]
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
        yield from (f'it must open with "{it}"' for it in self.required_opening if not style.opens_with(it))
        yield from (f'opens with "{phrase}"' for phrase in self.banned_opening if style.opens_with(phrase))
        yield from (f'it must end with "{it}"' for it in self.required_ending if not style.ends_with(it))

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
            "end with": self.required_ending,
        }
        for verb, found in phrases.items():
            joint = '" or "' if verb.startswith("never") else '" and "'
            said += [f'{verb} "{joint.join(found)}"'] if found else []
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


def _ceiling(unit: Unit, most: int) -> str:
    if unit == "words":
        return f"stay under {most + 1} words"
    if unit == "sentence_words":
        return f"keep each sentence under {most + 1} words"
    verb = "ask" if unit == "questions" else "have"
    return f"{verb} only one {unit[:-1]}" if most == 1 else f"{verb} at most {most} {unit}"
