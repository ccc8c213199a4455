"""Rules: short norms, which may carry checks that code can test a draft against."""

import json
import re
from typing import Annotated, Literal

from pydantic import ConfigDict

from stillhouse.persona.checks import ONE_OR_MORE, Check
from stillhouse.store.records import Record
from stillhouse.store.settings import Table
from stillhouse.text.english import ON_A_TOPIC, any_of, pattern
from stillhouse.text.front_matter import split_front_matter, with_front_matter
from stillhouse.text.sentences import sentences
from stillhouse.text.words import telling_terms, words

_CURLED = re.compile(r"(?<=[\[,:-])( *)[“„«‘]([^\n]*?)[”“»’](?= *(?:[,\]}]|$))", re.MULTILINE)

_ABOUT = rf"(?:\w+ ){{0,2}}{any_of(ON_A_TOPIC)} (?:\w+ ){{0,2}}?(?:about|on|regarding|concerning) ([^,:;.\n]{{1,80}})"
_ON_A_TOPIC = pattern(rf"\A\W*(?:only )?(?:when|whenever|if|for|in|on) {_ABOUT}[,:;]")
_ON_A_TOPIC_AT_THE_END = pattern(rf"\A[^.\n]{{1,300}}? (?:when|whenever|if) {_ABOUT}\.?\Z")


TextKind = Literal["comment", "reply", "post", "answer", "writing"]
"""The last is a text that the owner asks for, such as an email."""
PUBLIC_KINDS: tuple[TextKind, ...] = ("comment", "reply", "post")


class _FrontMatter(Table):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    check: Check | None = None
    skills: tuple[str, ...] = ()
    repeat: bool = False
    applies_to: Annotated[tuple[TextKind, ...], ONE_OR_MORE] = ()


class Rule(Record):
    name: str
    text: str
    check: Check | None = None
    skills: tuple[str, ...] = ()
    """Those that it was drawn from."""
    repeat: bool = False
    """Whether it is said again after the message."""
    applies_to: tuple[TextKind, ...] = ()
    """With none named, it holds for every text."""

    def holds_for(self, kind: TextKind | None) -> bool:
        return not self.applies_to or kind in self.applies_to

    @property
    def is_only_for_the_public(self) -> bool:
        return bool(self.applies_to) and set(self.applies_to) <= set(PUBLIC_KINDS)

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
            key: fields[key] for key in ("checks", *_FrontMatter.model_fields, *Check.model_fields) if key in fields
        }
        return cls(name=name, text=body.strip(), **dict(_FrontMatter.model_validate(ours)))

    @property
    def path(self) -> str:
        return f"rules/{self.name}.md"

    @property
    def gist(self) -> str:
        return self.text

    def markdown(self) -> str:
        fields = self.model_dump(mode="json", include=set(_FrontMatter.model_fields), exclude_defaults=True)
        return with_front_matter(fields, self.text)


def _straightened(quoted: re.Match[str]) -> str:
    return quoted[1] + json.dumps(quoted[2], ensure_ascii=False)


def _respelt(fields: dict[str, object]) -> dict[str, object]:
    """`Max words` and `max-words` mean `max_words`."""
    return {
        "_".join(words(str(key))): _respelt(value) if isinstance(value, dict) and key == "check" else value
        for key, value in fields.items()
    }
