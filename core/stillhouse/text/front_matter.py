"""The YAML block at the top of a Markdown file."""

import re

import yaml

from stillhouse.text.clean import one_line

_BLOCK = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_UNCLOSED = re.compile(r"\s*---[ \t]*\n[\w -]+:")
_PROSE = re.compile(
    r"^(?!strictness|draws_on|check|max_|min_)([\w-]+):[ \t]+"
    r"((?![\"'\[{|>]).*(?::(?: .*)?| #.*)|\"[^\"\\\n]*\"[ ,]+[^#\s].*)$",
    re.MULTILINE | re.IGNORECASE,
)


def split_front_matter(text: str) -> tuple[dict[str, object], str]:
    """The fields, with their names in lower case, and the text below them. Raises ValueError."""
    if not (block := _BLOCK.match(text)):
        if _UNCLOSED.match(text):
            raise ValueError("its front matter has no closing `---` line")
        return {}, text
    # People write `description: Use when: ...` or `... in #general`, which YAML refuses or cuts short.
    source = _PROSE.sub(lambda line: f"{line[1]}: >-\n  {line[2]}", block[1])
    try:
        fields = yaml.safe_load(source) or {}
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        where = f" at its line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise ValueError(f"it is not valid YAML{where}; put a value with odd characters in quotes") from error
    if not isinstance(fields, dict):
        raise ValueError("it must be lines of `name: value`")
    return {one_line(str(name)).lower(): value for name, value in fields.items()}, text[block.end() :]


def with_front_matter(fields: dict[str, object], body: str) -> str:
    block = yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=10_000)
    return f"---\n{block}---\n\n{body}\n" if fields else f"{body}\n"
