"""The YAML block at the top of a Markdown file."""

import re

import yaml

from stillhouse.text.clean import one_line

_BLOCK = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_PLAIN_VALUE_WITH_COLON = re.compile(r"^([\w-]+):[ \t]+(?![\"'\[{|>])(.*:(?: .*)?)$", re.MULTILINE)


def split_front_matter(text: str) -> tuple[dict[str, object], str]:
    """The fields, with their names in lower case, and the text below them. Raises ValueError."""
    if not (block := _BLOCK.match(text)):
        return {}, text
    # People write `description: Use when: ...`, which strict YAML refuses.
    source = _PLAIN_VALUE_WITH_COLON.sub(lambda line: f"{line[1]}: >-\n  {line[2]}", block[1])
    try:
        fields = yaml.safe_load(source) or {}
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise ValueError("it is not valid YAML") from error
    if not isinstance(fields, dict):
        raise ValueError("it must be lines of `name: value`")
    return {one_line(str(name)).lower(): value for name, value in fields.items()}, text[block.end() :]


def with_front_matter(fields: dict[str, object], body: str) -> str:
    block = yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=10_000)
    return f"---\n{block}---\n\n{body}\n" if fields else f"{body}\n"
