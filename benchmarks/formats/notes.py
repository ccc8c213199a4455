"""Markdown, and a large export in JSON."""

import json

import ijson
from markdown_it import MarkdownIt

from benchmarks.formats import Format
from stand_ins.exports import chatgpt_chat

SENTENCE = "The cellar keeps {} sacks of amber malt, which the brewer counts on the first Monday of each month. "
BLOCKS_ONLY = MarkdownIt().enable("table").disable(["inline", "text_join"])


def handbook(times):
    def section(number):
        items = "".join(f"- {SENTENCE.format(it)}\n" for it in range(4))
        rows = "".join(f"| Lot {it} | {it} | {it}.50 |\n" for it in range(5))
        table = f"| Malt | Sacks | Price |\n|-|-|-|\n{rows}"
        return f"## Month {number}\n\n{SENTENCE.format(number) * 4}\n\n{items}\n{table}\n"

    return ("---\ntitle: The cellar\n---\n" + "".join(map(section, range(30 * times)))).encode()


def export(times):
    turns = [(role, SENTENCE * 5) for _ in range(5) for role in ("user", "assistant")]
    return json.dumps([chatgpt_chat(*turns)] * 100 * times).encode()


def conversations(path):
    with path.open("rb") as file:
        return list(ijson.items(file, "item", use_float=True))


FORMATS = [
    Format("handbook.md", handbook, "markdown-it-py", lambda path: BLOCKS_ONLY.parse(path.read_text())),
    Format("conversations.json", export, "ijson", conversations),
]
