"""The YAML block at the top of a Markdown file."""

import re
from contextlib import suppress
from itertools import chain

import yaml

from stillhouse.text.clean import one_line

DEEPEST_NESTING = 40
LONGEST_NUMBER = 100
MOST_REPEATED_CHARACTERS = 50_000

BLOCK = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^([^\s#:-][^:\n]{0,59}):((?:[ \t].*)?(?:\n+(?:[ \t]|- ).*)*)$", re.MULTILINE)
_REMARK = re.compile(r"^# ?[\w-]+:.*$", re.MULTILINE)
_UNCLOSED = re.compile(r"\s*---[ \t]*\n[\w -]+:")
_PROSE = re.compile(
    r"^(?!strictness|draws_on|check|max_|min_)([\w-]+):[ \t]++"
    r"((?![\"'\[{|>]|# ).*(?::(?: .*)?| #.*)|\"[^\"\\\n]*\"[ ,]+[^#\s].*)$",
    re.MULTILINE | re.IGNORECASE,
)


class _Excessive(ValueError):
    pass


def split_front_matter(text: str) -> tuple[dict[str, object], str]:
    """The fields, with their names in lower case, and the text below them. Raises ValueError."""
    block = BLOCK.match(text)
    if not block:
        if _UNCLOSED.match(text):
            raise ValueError("its front matter has no closing `---` line")
        return {}, text
    # People write `description: Use when: ...` or `... in #general`, which YAML refuses or cuts short.
    source = _PROSE.sub(lambda line: f"{line[1]}: >-\n  {line[2]}", block[1])
    try:
        fields = _load(source) or {}
    except _Excessive:
        raise
    except Exception as error:  # For a value that belies its tag, PyYAML raises whatever converting it raises.
        mark = getattr(error, "problem_mark", None)
        where = f" at its line {mark.line + 1}" if mark else ""
        raise ValueError(f"it is not valid YAML{where}; put a value with odd characters in quotes") from error
    if not isinstance(fields, dict):
        raise ValueError("it must be lines of `name: value`")
    return {one_line(str(name)).lower(): value for name, value in fields.items()}, text[block.end() :]


def fields_as_written(text: str) -> tuple[dict[str, list[str]], str]:
    """For anyone's note, so nothing is refused or converted: 0123 stays 0123. What is not all fields is text."""
    block = BLOCK.match(text)
    if not block or _FIELD.sub("", _REMARK.sub("", block[1])).strip():
        return {}, text
    # Each is read by itself, since one line that is not valid YAML would cost them all.
    fields: dict[str, list[str]] = {}
    for name, rest in _FIELD.findall(block[1]):
        fields.setdefault(one_line(name).strip("\"'").lower(), []).extend(_values(rest))
    return fields, text[block.end() :]


def _values(written: str) -> list[str]:
    if "\n" in written.rstrip() or re.match(r"""\s*(?:["']|\[(?!\[))""", written):
        with suppress(yaml.YAMLError, _Excessive, RecursionError):
            root = yaml.SafeLoader(f"field:{written}").get_single_node()
            assert root
            _weigh(root, room=2 * len(written) + 100, depth=0)
            return list(filter(None, _scalars(root.value[0][1])))
    return [written.strip()]


def _scalars(node: yaml.Node) -> list[str]:
    if isinstance(node, yaml.MappingNode):
        return [f"{' '.join(_scalars(key))}: {', '.join(_scalars(value))}" for key, value in node.value]
    if isinstance(node, yaml.ScalarNode):
        return [node.value.strip()]
    return [text for child in node.value for text in _scalars(child)]


def with_front_matter(fields: dict[str, object], body: str) -> str:
    block = yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=10_000)
    if "\x85" in block:  # Unescaped, this line break is read back as a space.
        block = yaml.safe_dump(fields, sort_keys=False, width=10_000)
    # A body that opens with dashes would itself be read as front matter.
    return f"---\n{block}---\n\n{body}\n" if fields or body.lstrip().startswith("---") else f"{body}\n"


def _load(source: str) -> object:
    loader = yaml.SafeLoader(source)
    root = loader.get_single_node()
    if root is None:
        return None
    _weigh(root, room=2 * len(source) + MOST_REPEATED_CHARACTERS, depth=0)
    return loader.construct_document(root)


def _weigh(node: yaml.Node, room: int, depth: int) -> int:
    """The room that is left once aliases are spelt out. A few lines of them can stand for gigabytes, or for a loop."""
    if depth > DEEPEST_NESTING or room < 0:
        raise _Excessive("it nests too deeply or repeats too much; write it without `*` aliases")
    if isinstance(node, yaml.ScalarNode):
        if node.tag.endswith(":int") and len(node.value) > LONGEST_NUMBER:
            raise _Excessive("it holds a number that is too long; put that in quotes")
        return room - len(node.value) - 1
    for child in chain.from_iterable(node.value) if isinstance(node, yaml.MappingNode) else node.value:
        room = _weigh(child, room, depth + 1)
    return room - 1
