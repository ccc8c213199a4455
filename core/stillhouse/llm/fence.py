"""Marks text as data, with a delimiter that its author could not have guessed."""

import re

from stillhouse.store.records import digest
from stillhouse.text.clean import visible
from stillhouse.text.hazards import CONTROL_TOKEN, FENCE_TAG

# Brackets are swapped rather than tokens removed: removal would let the halves of a nested token meet.
_HARMLESS_BRACKETS = str.maketrans("<>[]", "‹›⟦⟧")
_TAG = re.compile(rf"[<\[]/?{FENCE_TAG}[0-9a-f]{{16}}[>\]]")


class Fence:
    def __init__(self, seed: str) -> None:
        self.code = digest([seed, "fence"])[:16]
        self.tag = FENCE_TAG + self.code

    def around(self, text: str) -> str:
        return f"<{self.tag}>\n{self.defuse(text)}\n</{self.tag}>"

    @staticmethod
    def without_tags(text: str) -> str:
        """A model that quotes its material may bring the wrapping along."""
        return _TAG.sub("", text)

    @staticmethod
    def defuse(text: str) -> str:
        return Fence.defuse_tokens(text).replace("<|", "‹|")

    @staticmethod
    def defuse_tokens(text: str) -> str:
        return CONTROL_TOKEN.sub(lambda token: token[0].translate(_HARMLESS_BRACKETS), visible(text))
