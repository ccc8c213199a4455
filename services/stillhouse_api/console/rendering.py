"""Templates. Whatever they print is escaped, and its hidden characters are spelt out."""

import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from pathlib import Path
from urllib.parse import quote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from stillhouse.outbox import EXPLANATIONS
from stillhouse.persona import kind_and_name
from stillhouse.search import Place
from stillhouse.text import excerpt, inert, one_line, word_diff

FOLDER = Path(__file__).parent
LONGEST_MARKDOWN = 20_000
GIST_CHARACTERS = 300

_PAGES = {
    "pat": "/memory/patterns",
    "ep": "/memory/episodes",
    "doc": "/documents",
    "prop": "/proposals",
    "out": "/drafts",
    "req": "/requests",
    "rev": "/character/history",
    "run": "/activity/runs",
}
_SOURCES = {"owner": "yours", "own": "its own", "external": "outside", "mixed": "mixed", "unknown": "imported"}

# A list of what is allowed. HTML, images, links and entities are not on it, so they stay as they were written.
_MARKDOWN = MarkdownIt("zero", {"breaks": True}).enable(
    ["backticks", "blockquote", "emphasis", "fence", "heading", "list", "newline"]
)


def render(template: str, **context: object) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(context)


def url(*segments: str, **query: object) -> str:
    """The first segment is ours. The rest, and the query, may be anybody's."""
    given = urlencode({name: value for name, value in query.items() if value})
    return "/".join([segments[0], *(quote(segment, safe="") for segment in segments[1:])]) + (given and f"?{given}")


def page_of(item: str) -> str:
    """Of an id, or of a path in the character. Empty if it has no page."""
    if item.endswith(".md"):
        return url("/character", *kind_and_name(item))
    prefix = item.partition("-")[0]
    return url(_PAGES[prefix], item) if prefix in _PAGES else ""


def counted(number: float, noun: str, plural: str = "") -> str:
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def _markdown(text: str) -> Markup:
    if len(text) > LONGEST_MARKDOWN:
        return Markup('<p class="text">{}</p>').format(inert(text))
    return Markup(re.sub(r"<(/?)h[1-6]>", r"<\1h4>", _MARKDOWN.render(inert(text))))  # Below all of the page's own.


def _with_links(html: Markup, addresses: Mapping[int, str]) -> Markup:
    """An answer's marks lead to their sources. What stands inside a tag is left alone."""

    def link(mark: re.Match[str]) -> str:
        address = addresses.get(int(mark[1]))
        return f'<a class="cite" href="{escape(address)}">{mark[0]}</a>' if address else mark[0]

    return Markup(re.sub(r"\[([0-9]{1,3})\](?![^<]*>)", link, html))


def _dots(places: Iterable[Place], radius: int) -> Markup:
    """A template takes too long over thousands of them."""
    return Markup(
        "".join(
            f'<a href="{_PAGES["pat"]}/{escape(pattern)}" tabindex="-1"><circle cx="{x:d}" cy="{y:d}" r="{radius:d}">'
            f"<title>{escape(inert(text[:GIST_CHARACTERS]))}</title></circle></a>"
            for pattern, text, x, y in places
        )
    )


def _gist(markdown: str) -> str:
    return excerpt(one_line(re.sub(r"(?m)^#+ .*$", "", markdown)), GIST_CHARACTERS)


def _message(text: str) -> Markup:
    """Our messages mark commands with backticks."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(inert(text)))))


def _day(day: date) -> str:
    day = day.astimezone() if isinstance(day, datetime) and 1 < day.year < 9999 else day
    return f"{day.day} {day:%b} {day.year}"


def _moment(time: datetime) -> str:
    return f"{_day(time)}, {time.astimezone():%H:%M}" if 1 < time.year < 9999 else _day(time)


def _shown(value: object) -> object:
    return inert(value) if type(value) is str else value


_TEMPLATES = Environment(
    loader=FileSystemLoader([FOLDER / "templates", FOLDER / "static"]),
    autoescape=True,
    finalize=_shown,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(url=url, word_diff=word_diff, explanations=EXPLANATIONS, zip=zip)
_TEMPLATES.tests.update(marked=lambda block, marker: marker.is_in(block))
_TEMPLATES.filters.update(
    counted=counted,
    day=_day,
    dots=_dots,
    exact=escape,  # For a form's values, which must come back unchanged.
    excerpt=excerpt,
    gist=_gist,
    markdown=_markdown,
    message=_message,
    moment=_moment,
    number="{:,.0f}".format,
    page=page_of,
    percent="{:.0%}".format,
    source=_SOURCES.get,
    with_links=_with_links,
    spaced=lambda name: name.replace("_", " ").replace(".", ": "),
)
