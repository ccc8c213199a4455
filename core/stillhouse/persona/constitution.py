"""The constitution as clauses. A clause is a paragraph or a list item, in any file of the folder."""

import re

from stillhouse.store.records import Record

_MARKER = r"[ \t]*(?:[-*+•]|\d+[.)])[ \t]+"
_HEADING = r"#+[ \t].*"
_BLOCK = re.compile(
    rf"^(?P<heading>{_HEADING})|^(?:{_MARKER})?(?P<text>[ \t]*\S.*(?:\n(?!{_MARKER}|{_HEADING})[ \t]*\S.*)*)",
    re.MULTILINE,
)


# Front matter, comments and underlined headings.
_MARKUP = re.compile(r"\A---\n(?s:.*?)\n---$|<!--(?s:.*?)(?:-->|\Z)|^.+\n(?:===+|---+)[ \t]*$", re.MULTILINE)


class Clause(Record):
    path: str
    title: str
    text: str
    span: tuple[int, int]
    extent: tuple[int, int]
    """What goes if it is removed: its list marker too, and its heading if nothing else is under that."""

    def rewritten(self, file: str, text: str) -> str:
        return file[: self.span[0]] + text + file[self.span[1] :]

    def removed(self, file: str) -> str | None:
        """None if the file would have no clause left."""
        rest = (file[: self.extent[0]] + file[self.extent[1] :].lstrip("\n")).rstrip() + "\n"
        return rest if clauses_of(self.path, rest) else None


def clauses_of(path: str, file: str) -> list[Clause]:
    blocks = list(_BLOCK.finditer(_MARKUP.sub(_blank, file)))
    clauses = []
    title = ""
    for number, block in enumerate(blocks):
        if block["heading"]:
            title = block["heading"].strip("# \t")
        elif any(map(str.isalnum, block["text"])):
            is_alone = number and all(
                other["heading"] for other in blocks[number - 1 : number + 2] if other is not block
            )
            extent = ((blocks[number - 1] if is_alone else block).start(), block.end())
            clauses.append(Clause(path=path, title=title, text=block["text"], span=block.span("text"), extent=extent))
    return clauses


def _blank(match: re.Match[str]) -> str:
    return "\n" * len(match[0])  # Of the same length, so that every span still fits the file.
