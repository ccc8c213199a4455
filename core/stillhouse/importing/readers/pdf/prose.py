"""Lines made into paragraphs and the items of lists."""

from collections.abc import Iterator
from itertools import pairwise

from stillhouse.importing.readers.pdf.lines import BULLET, MARKER, is_full, joined, runs_on, text_of
from stillhouse.importing.readers.pdf.shapes import Line, Passage

NARROWEST_WRAPPED = 14
WIDEST_ADDRESS = 20
WIDEST_LEADING = 2.6


def passages_of(lines: list[Line], right: float) -> Iterator[Passage]:
    """`right` is the edge of their column."""
    leadings = sorted((line.base - last.base) / line.size for last, line in pairwise(lines))
    usual = max(1.1, min(leadings[len(leadings) // 4], 1.6)) if leadings else 0
    groups: list[list[Line]] = []
    for line in lines:
        if groups and _goes_on(groups[-1], line, right, usual):
            groups[-1].append(line)
        else:
            groups.append([line])
    indents: list[float] = []
    for group in groups:
        first = group[0]
        passage = Passage(_text(group, right), round(first.size, 1), first.level)
        marker = _marker(first)
        if marker:
            indents = [*(it for it in indents if it < first.left - 0.8 * first.size), first.left]
            passage.text = passage.text.removeprefix(marker).strip()
            passage.marker = "-" if BULLET.fullmatch(marker) else marker
            passage.depth = len(indents) - 1
        else:
            indents = [it for it in indents if it < first.left - 0.8 * first.size]
        yield passage


def _marker(line: Line) -> str:
    first, _, rest = text_of(line).partition(" ")
    if rest and MARKER.fullmatch(first):
        # A letter or a decimal may as well begin a sentence, so it needs a tab after it.
        is_tabbed = len(line.words) > 1 and line.words[1].left - line.words[0].right > 0.45 * line.size
        is_plain = first == "o" or first[-1].isdigit() or (first[0].isupper() and first[-1] == ".")
        return first if not is_plain or (is_tabbed and (first == "o" or not rest[0].islower())) else ""
    return "•" if first.startswith("•") and len(first) > 1 else ""


def _goes_on(group: list[Line], line: Line, right: float, usual: float) -> bool:
    last = group[-1]
    leading = (line.base - last.base) / line.size
    is_alike = abs(line.size - last.size) < 0.12 * line.size and last.level == line.level
    if not is_alike or leading > WIDEST_LEADING or any(word.is_field for word in last.words + line.words):
        return False
    is_wrapped = is_full(last, line, right - last.left)
    marker = _marker(line)
    if marker:  # A wrapped line may begin with a dash, or with the figure that ends its sentence.
        is_level = abs(line.left - last.left) < 1 and not _marker(group[0]) and leading < 1.15 * usual
        return is_level and is_wrapped and text_of(last)[-1:].isalpha() and not last.is_bold and marker != "•"
    is_as_close = len(group) == 1 or line.base - last.base < 1.3 * (last.base - group[-2].base)
    if is_wrapped and is_as_close and runs_on(text_of(last), text_of(line)):
        return True
    is_centred = abs(line.left + line.right - last.left - last.right) < line.size
    is_hanging = len(group) == 1 and (is_wrapped or bool(_marker(last)))
    is_indented = 0.8 < (line.left - last.left) / line.size < 5 and not is_centred and not is_hanging
    has_left_the_item = bool(_marker(group[0])) and not is_wrapped and line.left < group[0].left + 1
    return leading < 1.2 * usual and last.is_bold == line.is_bold and not is_indented and not has_left_the_item


def _text(lines: list[Line], right: float) -> str:
    """With a line break where the next word would have fitted."""
    wrapped = [[text_of(lines[0])]]
    own_right = max(line.right for line in lines)
    for last, line in pairwise(lines):
        text = text_of(line)
        before = wrapped[-1][-1]
        # A paragraph may be narrower than its column. But so is an address, whose longest line is not wrapped.
        is_prose = runs_on(before, text) or own_right - last.left > WIDEST_ADDRESS * line.size
        width = (own_right if is_prose else max(right, last.left + NARROWEST_WRAPPED * line.size)) - last.left
        if before.endswith("-") or is_full(last, line, 0.85 * width if runs_on(before, text) else width):
            wrapped[-1].append(text)
        else:
            wrapped.append([text])
    return "\n".join(map(joined, wrapped))
