"""Which elements a CSS selector matches. The parser's own search backtracks, so one rule could take it hours."""

import re
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

MAX_STEPS = 500_000_000
"""A step is about what it takes the parser to try one element."""
STEPS_IN_PYTHON = 100

_SELECTOR = re.compile(r"(?:\([^()]*\)|[^,])+")
_COMPOUND = re.compile(r"([\s>+~]*+)((?:\([^()]*\)|\[[^\[\]]*\]|\\.|[^\s>+~])+)")
_NAME = re.compile(r"[.#]([\w-]++)(?!\\)")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
# These are about no element's own text, or hold whole selectors in their brackets.
_NOT_SIMPLE = re.compile(r"::|:(?:before|after|has)\b|:(?:not|is|where)\([^)]*(?:[^,)][\s>+~]|\()|\sof\s")


def selectors_in(group: str) -> list[str]:
    selectors = map(str.strip, _SELECTOR.findall(group))
    return [it for it in selectors if len(it) < 300 and not _NOT_SIMPLE.search(it)]


class Selecting:
    def __init__(self, tree: "LexborHTMLParser") -> None:
        self._tree = tree
        self._steps = 0

    def ids(self, selector: str) -> set[int]:
        """The `mem_id` of each. Raises ValueError."""
        from selectolax.lexbor import SelectolaxError

        found: set[int] = set()
        # Most of a site's rules are for its other pages.
        if not self._names.issuperset(_NAME.findall(_BRACKETED.sub("", selector))):
            return found
        for combinator, compound in _COMPOUND.findall(selector):
            self.spend(len(self._elements) + (self._pairs_of_siblings if ":nth" in compound else 0))
            try:
                candidates = self._tree.css(compound)
            except SelectolaxError:  # A browser too passes over a selector that it does not know.
                return set()
            self.spend(STEPS_IN_PYTHON * len(candidates))
            known = dict.fromkeys(found, True)
            found = {it.mem_id for it in candidates if not found or self._follows(it, combinator.strip(), known)}
            if not found:
                break
        return found

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise ValueError("has too many style rules for its size; split it, or save it as text")

    def _follows(self, element: "LexborNode", combinator: str, known: dict[int, bool]) -> bool:
        """`known` is true of the elements to follow, and learns of each that is passed on the way."""
        is_beside = combinator in ("+", "~")
        passed = []
        node = element.prev if is_beside else element.parent
        while node and node.mem_id not in known:
            if combinator in ("+", ">") and node.is_element_node:
                return False
            passed.append(node.mem_id)
            node = node.prev if is_beside else node.parent
        self.spend(STEPS_IN_PYTHON * len(passed))
        follows = node is not None and known[node.mem_id]
        known.update(dict.fromkeys(passed, follows))
        return follows

    @cached_property
    def _elements(self) -> list["LexborNode"]:
        return self._tree.css("*")

    @cached_property
    def _names(self) -> set[str]:
        return {name for it in self._tree.css("[id], [class]") for name in f"{it.id} {it.attrs.get('class')}".split()}

    @cached_property
    def _pairs_of_siblings(self) -> int:
        families = Counter(it.parent.mem_id for it in self._elements if it.parent)
        return sum(size * size // 4 for size in families.values())
