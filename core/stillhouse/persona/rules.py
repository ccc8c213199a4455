"""Rules: short norms, which may carry checks that code can test a draft against."""

import json
import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints

from stillhouse.store.records import Record
from stillhouse.store.settings import Table
from stillhouse.text.clean import plain
from stillhouse.text.english import ON_A_TOPIC, any_of, pattern
from stillhouse.text.front_matter import split_front_matter, with_front_matter
from stillhouse.text.sentences import sentences
from stillhouse.text.words import telling_terms, word_count, words

_CURLED = re.compile(r"(?<=[\[,:-])( *)[“„«‘]([^\n]*?)[”“»’](?= *(?:[,\]}]|$))", re.MULTILINE)

_Phrases = Annotated[
    tuple[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)], ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]
_ABOUT = rf"(?:\w+ ){{0,2}}{any_of(ON_A_TOPIC)} (?:\w+ ){{0,2}}?(?:about|on|regarding|concerning) ([^,:;.\n]{{1,80}})"
_ON_A_TOPIC = pattern(rf"\A\W*(?:only )?(?:when|whenever|if|for|in|on) {_ABOUT}[,:;]")
_ON_A_TOPIC_AT_THE_END = pattern(rf"\A[^.\n]{{1,300}}? (?:when|whenever|if) {_ABOUT}\.?\Z")


class Check(Table):
    """The closed list."""

    max_words: int | None = Field(None, ge=1)
    min_words: int | None = Field(None, ge=1)
    max_sentences: int | None = Field(None, ge=1)
    max_questions: int | None = Field(None, ge=0)
    required_phrase: _Phrases = ()
    banned_phrase: _Phrases = ()

    @property
    def needs_the_whole(self) -> bool:
        """Whether no part of a draft is safe from a rewrite until all of it is there."""
        return self != Check(banned_phrase=self.banned_phrase)

    def breaches(self, draft: str) -> Iterator[str]:
        length = word_count(words(re.sub("['’]", "", draft)))
        measures = {
            "words": (length, self.max_words),
            "sentences": (sum(any(map(str.isalpha, part)) for part in sentences(draft)), self.max_sentences),
            "questions": (len(re.findall("[?؟]+", plain(draft))), self.max_questions),
        }
        for unit, (found, most) in measures.items():
            if most is not None and found > most:
                yield f"{found:.0f} {unit}, and at most {most} are allowed"
        if self.min_words and length < self.min_words:
            yield f"{length:.0f} words, and at least {self.min_words} are required"
        yield from (f'lacks "{phrase}"' for phrase in self.required_phrase if not _holds(draft, phrase))
        yield from (f'says "{phrase}"' for phrase in self.banned_phrase if _holds(draft, phrase))


class _FrontMatter(Table):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    check: Check | None = None
    skills: tuple[str, ...] = ()
    repeat: bool = False


class Rule(Record):
    name: str
    text: str
    check: Check | None = None
    skills: tuple[str, ...] = ()
    """Those that it was drawn from."""
    repeat: bool = False
    """Whether it is said again after the message."""

    @property
    def topics(self) -> list[str]:
        """It holds only for messages on one of these, if it begins as "When I ask about leave, ..." does."""
        found = _ON_A_TOPIC.match(self.text) or _ON_A_TOPIC_AT_THE_END.search(self.text)
        topics = re.split(r" or | and |/", found[1]) if found and len(sentences(self.text)) == 1 else []
        return list(filter(telling_terms, topics))

    @classmethod
    def parse(cls, name: str, text: str) -> "Rule":
        body = split_front_matter(text)[1]
        # A Mac's editor curls the quotes around a phrase, which YAML would then take for part of it.
        fields = split_front_matter(_CURLED.sub(_straightened, text.removesuffix(body)))[0]
        if not body.strip():
            raise ValueError("it is empty")
        # Notes such as a title are the owner's affair. A near miss would silently switch a check off.
        fields = _respelt(fields)
        ours = {
            key: fields[key] for key in ("check", "checks", "skills", "repeat", *Check.model_fields) if key in fields
        }
        return cls(name=name, text=body.strip(), **dict(_FrontMatter.model_validate(ours)))

    @property
    def path(self) -> str:
        return f"rules/{self.name}.md"

    @property
    def gist(self) -> str:
        return self.text

    def markdown(self) -> str:
        fields = self.model_dump(mode="json", include={"check", "skills", "repeat"}, exclude_defaults=True)
        return with_front_matter(fields, self.text)


def _straightened(quoted: re.Match[str]) -> str:
    return quoted[1] + json.dumps(quoted[2], ensure_ascii=False)


def _respelt(fields: dict[str, object]) -> dict[str, object]:
    """`Max words` and `max-words` mean `max_words`."""
    return {
        "_".join(words(str(key))): _respelt(value) if isinstance(value, dict) and key == "check" else value
        for key, value in fields.items()
    }


def _holds(draft: str, phrase: str) -> bool:
    """As whole words in any case. A phrase with symbols, such as "!" or "C++", is matched as it stands."""
    wanted = words(phrase)
    if wanted and not re.search(r"[^\w\s'’,.-]", phrase):
        return f" {' '.join(wanted)} " in f" {' '.join(words(draft))} "
    return plain(phrase).casefold() in plain(draft).casefold()
