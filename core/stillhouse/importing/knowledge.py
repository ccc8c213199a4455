"""Rows of contemplative-agent's `knowledge.json`. Their vectors are not taken: the embedder is not recorded there."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from stillhouse.importing.fields import Imported, OptionalTime, Text, Word
from stillhouse.importing.files import File
from stillhouse.importing.json_files import read_values
from stillhouse.importing.lines import BLANK, Unreadable, Value, lines_of
from stillhouse.memory.episode import Episode, Passage
from stillhouse.text.clean import one_line, well_formed
from stillhouse.text.hazards import hazard_in, without_brand_names
from stillhouse.text.times import parse_time


class KnowledgeRow(Imported):
    pattern: Text
    valid_from: Text = ""
    distilled: Text = ""
    source: Text = ""
    valid_until: OptionalTime = None
    gated: bool | None = False
    category: Word = ""

    def episode(self, secrets: Sequence[str]) -> Episode:
        text = one_line(self.pattern)
        if not text:
            raise ValueError('"pattern" is empty; fill it in or remove the row')
        hazard = hazard_in(text, secrets, outside=False) or hazard_in(without_brand_names(text), outside=True)
        if hazard:
            raise ValueError(f"the pattern holds a {hazard.replace('_', ' ')}; take that out and import again")
        details = {"valid_until": self.valid_until.isoformat()} if self.valid_until else {}
        if self.gated or self.category == "noise":
            details["archived"] = "as noise"
        return Episode(
            kind="knowledge",
            use="statement",
            # These files label nearly every row as the agent's own reflection, even one drawn from a stranger's post.
            source_type="unknown",
            occurred_at=self._time(),
            witnessed=True,
            passages=(Passage(role="pattern", voice="external", text=text),),
            details=details,
        )

    def _time(self) -> datetime | None:
        # `distilled` may be "unknown" or even prose, and `source` a range of two dates in either order.
        for written in (self.valid_from, self.distilled, min(self.source.split("~"))):
            with suppress(ValueError):
                return parse_time(written)
        return None


def read_knowledge(source: File) -> Iterator[Value | Unreadable]:
    """The oldest form is Markdown: bullets under the heading Learned Patterns."""
    with source.open_text() as file:
        if not file.read(200).lstrip(BLANK).startswith("#"):
            yield from read_values(source, is_document=True)
            return
        file.seek(0)
        is_listed = False
        for number, line in enumerate(lines_of(file), 1):
            text = well_formed(line or "").strip(BLANK)
            if text.startswith("#"):
                is_listed = "learned patterns" in text.lower()
            elif is_listed and text.startswith(("- ", "* ")):
                yield Value(number, text[2:])
