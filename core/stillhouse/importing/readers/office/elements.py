"""XML by local names, since the Strict and the usual form of a file differ only in their namespaces."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from lxml.etree import _Element

Element: TypeAlias = "_Element"

_PASSED_OVER = ("del", "moveFrom", "sdtPr")


@lru_cache(1024)
def local(name: str) -> str:
    return name.rpartition("}")[2]


def children(parent: "Element | None", name: str) -> Iterator[Element]:
    return iter(()) if parent is None else parent.iterchildren("{*}" + name)


def child(parent: "Element | None", *path: str) -> "Element | None":
    for name in path:
        if parent is None:
            break
        parent = next(parent.iterchildren("{*}" + name), None)
    return parent


def attribute(element: "Element | None", name: str = "val", default: str = "") -> str:
    if element is not None:
        for key, value in element.items():
            if local(key) == name:
                return str(value)
    return default


def settings(parent: "Element | None") -> dict[str, str]:
    """The value of each child. One without a value is switched on by being there."""
    return {} if parent is None else {local(it.tag): attribute(it, "val", "on") for it in parent}


def is_on(value: str | None) -> bool:
    return value in ("on", "1", "true")


def integer(text: str | None, default: int = 0) -> int:
    """Never negative, and of at most nine digits."""
    return int(text) if text and len(text) < 10 and text.isdecimal() else default


def within(parent: Element, *names: str) -> Iterator[Element]:
    """The outermost elements of these names, through whatever wraps them, with tracked changes accepted."""
    for element in parent[:]:
        name = local(element.tag)
        if name in names:
            yield element
        elif name == "AlternateContent":
            yield from within(_chosen(element), *names)
        elif len(element) and name not in _PASSED_OVER:
            yield from within(element, *names)


def _chosen(alternatives: Element) -> Element:
    """They show the same thing: the first that has text, or else the last, which is the plainest."""
    with_text = (it for it in alternatives if next(it.iter("{*}t"), None) is not None)
    return next(with_text, alternatives[-1] if len(alternatives) else alternatives)
