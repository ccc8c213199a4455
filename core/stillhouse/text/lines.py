"""A document as the lines in which it is stored."""

from collections.abc import Iterable, Sequence

from stillhouse.text.blocks import Block, Heading, ListItem, Page, Paragraph, Table


def as_text(blocks: Iterable[Block]) -> str:
    """In Markdown's manner."""
    texts = []
    for block in blocks:
        match block:
            case Heading():
                texts.append(f"{'#' * min(block.level, 6)} {block.text}")
            case Paragraph():
                texts.append(block.text)
            case ListItem():
                texts.append(f"{'  ' * block.depth}{block.marker} {block.text}")
            case Table():
                head = [block.header, ["---"] * len(block.header)] if block.header else []
                texts.append("\n".join(map(_row, [*head, *block.rows])))
            case Page():
                texts.append(f"# Page {block.number}")
    return "\n\n".join(texts)


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"
