"""A note in Markdown or Org, or any plain text. Front matter is what is known of it, and no part of its text."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from stillhouse.importing.files import File
from stillhouse.importing.readers.items import Document, Item, Reader
from stillhouse.text.blocks import Block, Paragraph
from stillhouse.text.front_matter import fields_as_written
from stillhouse.text.lines import blocks_of
from stillhouse.text.markdown import parsed
from stillhouse.text.times import written_time

MAX_BYTES = 20_000_000
LONGEST_PROPERTY = 200
MOST_PROPERTY_CHARACTERS = 600
ENDINGS = (".md", ".markdown", ".txt", ".text", ".org", ".rst", ".mdx", ".qmd", ".rmd")

Fields = Mapping[str, list[str]]

_LINK = re.compile(r"\[\[([^\[\]|]++)[^\[\]]*+\]\]")
_PICTURE = re.compile(
    r"data:[\w/+.;=-]{0,100};base64,[\w+/=%]*(?:\n[\w+/=]{40,})*"
    r"|^[ \t]{0,9}<svg\b(?:(?!<svg\b|^```).)*?</svg>"
    r"|^```(?:compressed-json|drawio|tldraw|json !!!_START_OF_TLDRAW|json\s+\{\s*\"type\": \"excalidraw\")"
    r"(?:(?!^```).)*^```",
    re.MULTILINE | re.DOTALL,
)
_ORG_HEADING = re.compile(r"^\*{1,6}(?= )", re.MULTILINE)
_ORG_RULE = re.compile(r"^[ \t]*\|-[-+|]*[ \t]*$", re.MULTILINE)
_ORG_FIELD = re.compile(r"^#\+(title|author|date|filetags):[ \t]*(.*)\n?", re.MULTILINE | re.IGNORECASE)
_NO_KNOWLEDGE = ("cssclass", "cssclasses", "layout", "excalidraw-plugin")
_OF_A_WORK = {"isbn", "isbn13", "rating", "genre", "pages", "publisher", "cover", "year"}
_WORKS = re.compile(r"\b(?:books?|films?|movies?|reading)\b", re.IGNORECASE)
_COPIED = re.compile(r"clip|highlight|kindle|readwise", re.IGNORECASE)


def split_note(file: File, text: str) -> tuple[dict[str, list[str]], str]:
    """Its fields, and its text as Markdown."""
    if file.ending != ".org":
        return fields_as_written(text)
    fields = {name.lower(): [value] for name, value in _ORG_FIELD.findall(text)}
    text = _ORG_HEADING.sub(lambda stars: "#" * len(stars[0]), re.sub(r"(?m)^#(?= )", " \\#", _ORG_FIELD.sub("", text)))
    return fields, _ORG_RULE.sub(lambda rule: rule[0].replace("+", "|"), text)


def note_of(name: str, fields: Fields, text: str, format_: str) -> Document:
    known = {key: [_LINK.sub(r"\1", it) for it in values if it] for key, values in fields.items()}
    title = " ".join(known.pop("title", []))
    aliases = known.pop("aliases", []) + known.pop("alias", [])
    at = None
    for key in ("created", "date"):
        with suppress(ValueError):  # A note is anything that someone wrote, so nothing in it is a fault.
            at = written_time(" ".join(known.get(key, [])).strip("<>[]"))
            del known[key]
    authors = [] if _is_about_a_work(name, fields, text) else _authors(fields)
    properties, overflow = _properties(known)
    text, pictures = _PICTURE.subn("", "\n\n".join([*overflow, text.strip()]))
    return Document(
        name=name,
        blocks=blocks_in(text),
        title=title,
        aliases=aliases,
        properties=properties,
        left_out=[f"{pictures} embedded picture(s) or drawing(s) were not read."] * bool(pictures),
        at=at,
        authors=authors,
        format=format_,
    )


def blocks_in(markdown: str) -> list[Block]:
    from stillhouse.importing.readers import html  # Every command loads this module.

    found = parsed(markdown)
    for number, level in found.underlined.items():
        found.lines[number] = f"{'#' * level} {found.lines[number].strip()}"
    blocks = []
    done = 0
    for start, end in found.html_tables.items():
        blocks += blocks_of(found.marked(done, start)) + html.blocks_in("\n".join(found.lines[start:end]))
        done = end
    return blocks + blocks_of(found.marked(done))


def _authors(fields: Fields) -> list[str]:
    values = fields.get("author") or fields.get("authors") or []
    return [name for value in values for name in _LINK.findall(value) or [value] if name]


def _is_about_a_work(name: str, fields: Fields, text: str) -> bool:
    """Then its `author` wrote the book, and not the note. In doubt the note is a clipping, and that author's."""
    kinds = " ".join(value for key in ("type", "category", "categories", "tags") for value in fields.get(key, []))
    headings = " ".join(re.findall(r"(?m)^#+ .*", text))
    is_copied = any(fields.get(key) for key in ("source", "url")) or _COPIED.search(
        f"{name} {kinds} {headings} {[*fields]}"
    )
    return not is_copied and bool(_OF_A_WORK.intersection(fields) or _WORKS.search(kinds))


def _properties(fields: Fields) -> tuple[dict[str, str], list[str]]:
    """The short ones, and the others as text."""
    properties = {}
    overflow = []
    room = MOST_PROPERTY_CHARACTERS
    for name, values in fields.items():
        value = ", ".join(values)
        if name in _NO_KNOWLEDGE or not value:
            continue
        if len(name) + len(value) <= min(room, LONGEST_PROPERTY) and not _PICTURE.search(value):
            properties[name] = " ".join(value.split())
            room -= len(name) + len(value)
        else:
            overflow.append(f"{name}: {value}")
    return properties, overflow


def _read(file: File) -> Iterator[Item]:
    text = file.text(MAX_BYTES)
    if file.ending in ENDINGS or not file.ending:
        yield note_of(file.name, *split_note(file, text), "note").model_copy(update={"as_saved": text})
    else:  # In a script or a log, # begins no heading.
        yield Document(name=file.name, blocks=[Paragraph(text)], format="note")


READER = Reader("note", ENDINGS, lambda _: True, _read)
