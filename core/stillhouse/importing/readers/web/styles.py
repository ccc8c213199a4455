"""What a page's own styles do to its text, on a wide screen."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from stillhouse.importing.readers.web.selecting import Selecting, selectors_in
from stillhouse.text.blocks import lowered, raised, struck

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser

SCREEN_PIXELS = 1280

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_BRACE = re.compile(r"([^{}]*+)(\{|\}|\Z)")
_DECLARATION = re.compile(
    r"(?:^|;)\s*+(display|visibility|opacity|font-size|white-space|vertical-align|text-decoration|list-style|overflow"
    r"|(?:max-)?(?:height|width)|position|left|top|clip|float|font|color|background(?:-color)?)(?:-line|-type)?\s*:([^;!]*)(!?)"
)
_WIDTH = re.compile(r"\( ?(min|max)-(?:device-)?width ?: ?(\d{1,5})[.\d]*(px|r?em) ?\)")
_ZERO = re.compile(r"(?=[.0])0*\.?0*[a-z%]*")
_TINY = re.compile(rf"{_ZERO.pattern}|(?:0?\.\d+|1(?:\.0*)?)p[tx]")
_FAR_AWAY = re.compile(r"-\d{4,}[.\d]*px|-\d{3,}r?em")
_SHIFTS = {"super": raised, "sub": lowered}


class Style(NamedTuple):
    """None is for what an element takes from its parent."""

    display: str = ""
    is_hidden: bool = False
    """With all that is in it."""
    is_invisible: bool | None = None
    is_tiny: bool | None = None
    keeps_lines: bool | None = None
    mark: Callable[[str], str] | None = None
    numbering: str = ""


@lru_cache(1024)
def style_of(declarations: str) -> Style:
    """Of two for one property the later wins, unless only the earlier is important."""
    found = sorted(_DECLARATION.findall(_COMMENT.sub("", declarations).lower()), key=lambda it: it[2])
    said = defaultdict(str, {name: value.strip() for name, value, _ in found if "inherit" not in value})
    is_flat = any(_ZERO.fullmatch(said[it]) for it in ("height", "max-height", "width", "max-width"))
    is_away = "rect(" in said["clip"] or any(_FAR_AWAY.fullmatch(said[it]) for it in ("left", "top"))
    size = said["font-size"] or said["font"].partition("/")[0]
    return Style(
        display=said["display"] or ("block" if said["float"] in ("left", "right") else ""),
        is_hidden=said["display"] == "none"
        or bool(_ZERO.fullmatch(said["opacity"]))
        or (is_flat and said["overflow"] == "hidden")
        or (is_away and said["position"] in ("absolute", "fixed")),
        is_invisible=said["visibility"] in ("hidden", "collapse") if said["visibility"] else None,
        is_tiny=bool(_TINY.fullmatch(size)) if size else None,
        keeps_lines=said["white-space"].startswith(("pre", "break")) if said["white-space"] else None,
        mark=struck if "line-through" in said["text-decoration"] else _SHIFTS.get(said["vertical-align"]),
        numbering=said["list-style"],
    )


def declarations_in(tree: "LexborHTMLParser", selecting: Selecting, *, with_colours: bool) -> dict[int, str]:
    """What the style sheets declare for each element, by its `mem_id`, the weakest first. Raises ValueError."""
    sheets = [it.text() for it in tree.css("style") if _applies(f"@media {it.attributes.get('media') or 'all'}")]
    rules = [
        (selector, selecting.ids(selector), it) for sheet in sheets for selector, it in _rules(sheet, with_colours)
    ]
    declared = defaultdict(list)
    for _, ids, declarations in sorted((rule for rule in rules if rule[1]), key=lambda rule: _weight(rule[0])):
        selecting.spend(len(ids) * len(declarations))
        for key in ids:
            declared[key].append(declarations)
    return {key: ";".join(found) for key, found in declared.items()}


def _rules(sheet: str, with_colours: bool) -> Iterator[tuple[str, str]]:
    """Each selector, with those of its declarations that bear on the text."""
    heads: list[tuple[str, bool]] = [("", True)]
    for text, brace in _BRACE.findall(_COMMENT.sub("", sheet)):
        head, is_in_force = heads[-1]
        if brace == "{":
            inner = text.rpartition(";")[2].strip()
            heads.append((inner, is_in_force and head[:1] in ("", "@") and _applies(inner)))
        elif len(heads) > 1:
            heads.pop()
            found = _DECLARATION.findall(text.lower()) if is_in_force else []
            found = [it for it in found if with_colours or not it[0].startswith(("color", "background"))]
            if found:
                declarations = ";".join(f"{name}:{value}{weight}" for name, value, weight in found)
                yield from ((selector, declarations) for selector in selectors_in(head))


def _applies(head: str) -> bool:
    if not head.lower().startswith("@media"):
        return not head.startswith("@") or head.startswith(("@layer", "@supports ("))
    queries = _WIDTH.sub(_on_this_screen, " ".join(head[6:].lower().split())).split(",")
    return any(set(query.split()) <= {"only", "screen", "all", "and"} for query in queries)


def _on_this_screen(width: re.Match[str]) -> str:
    pixels = int(width[2]) * (1 if width[3] == "px" else 16)
    return " all " if (pixels <= SCREEN_PIXELS) == (width[1] == "min") else " never "


def _weight(selector: str) -> tuple[int, ...]:
    return tuple(len(re.findall(part, selector)) for part in ("#", r"[.\[]|:(?!not)", r"(?:^|[\s>+~])\w"))
