"""Finding patterns, and keeping their index."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import FREE_TEXT, HomeOption, JsonOption, RawOption, app, expected_failures, fail
from stillhouse_cli.homes import opened
from stillhouse_cli.terminal import is_read_by_a_person, progress_bar, quoted, show, warn

if TYPE_CHECKING:
    from stillhouse.memory import Pattern
    from stillhouse.search import ExcerptHit


@app.command(context_settings=FREE_TEXT)
def search(
    query: Annotated[str, typer.Argument(help="A word, a question or a whole text.")],
    limit: Annotated[int, typer.Option(help="The most to show.")] = 10,
    view: Annotated[str | None, typer.Option(help="Only patterns in this view.")] = None,
    entity: Annotated[str | None, typer.Option(help="Only patterns about this person, thing or relation.")] = None,
    as_of: Annotated[str | None, typer.Option(metavar="DATE", help="What held then.")] = None,
    known_by: Annotated[
        str | None, typer.Option(metavar="DATE", help="Use only what had been learned by then.")
    ] = None,
    archived: Annotated[bool, typer.Option("--archived", help="Search the faded patterns instead.")] = False,
    excerpts: Annotated[bool, typer.Option("--excerpts", help="Search the episodes' own words instead.")] = False,
    raw: RawOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find patterns, or excerpts, by meaning and by keyword."""
    if excerpts:
        if view or entity or known_by or archived:
            fail("Of the filters, only --as-of applies to excerpts. Leave out the others.")
        with opened(home) as agent:
            found = agent.excerpts(query, limit=limit, as_of=as_of, raw=raw or is_read_by_a_person(as_json))
        show(found, (line for hit in found for line in _excerpt_lines(hit)), as_json=as_json)
        if not found and not as_json:
            warn("No excerpt matches.")
        return
    with opened(home) as agent:
        hits = agent.search(
            query, limit=limit, view=view, entity=entity, as_of=as_of, known_by=known_by, archived=archived
        )
    show(hits, (line for hit in hits for line in pattern_lines(hit, f"{hit.score:.2f}  ")), as_json=as_json)
    if not hits and not as_json:
        warn("No pattern matches. --excerpts searches the episodes' own words.")


@app.command()
def fetch(
    multilingual: Annotated[
        bool, typer.Option("--multilingual", help="Also the checker for other languages than English, 574 MB.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Download the reranker, the checker and the finder: 728 MB from Hugging Face, for all your homes."""
    from stillhouse.backends import fetched_models
    from stillhouse_cli.fetching import MODELS, USUAL, NotFetched, fetch_model

    with expected_failures():
        try:
            folders = {name: fetch_model(name, fetched_models()) for name in (MODELS if multilingual else USUAL)}
        except NotFetched as failure:
            fail(f"{failure} Without these models, search is worse and no answer has a source.")
    show(folders, [f"The {name} is in {folder}." for name, folder in folders.items()], as_json=as_json)


@app.command()
def views(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Show each view's pass rate, and the spread of the patterns' scores."""
    with opened(home) as agent:
        reports = agent.views()
    lines = [f"{'View':<18}{'Pass':>8}{'Rate':>7}{'Threshold':>11}    Min    P10 Median    P90    Max"]
    lines += [
        f"{view.name:<18}{view.passed:>8,}{view.pass_rate:>7.0%}{view.threshold:>11.1f}"
        + "".join(f"{score:>7.1f}" for score in view.spread.values())
        for view in reports
    ]
    show(reports, lines, as_json=as_json)


@app.command()
def reindex(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Embed every pattern and excerpt again, with the embedder that is now configured."""
    with opened(home) as agent, progress_bar() as progress:
        report = agent.reindex(progress=progress)
    if report.unembedded_patterns:
        warn(f"The embedder refused {report.unembedded_patterns} pattern(s). Keywords still find them.")
    line = f"{report.patterns:,} pattern(s) now use {report.embedder} ({report.dimensions} dimensions)."
    show(report, [line], as_json=as_json)


def _excerpt_lines(hit: "ExcerptHit") -> Iterator[str]:
    yield f"{hit.score:.2f}  {hit.origin}, {hit.occurred_at:%Y-%m-%d} ({hit.source_type}; {hit.episode})"
    yield from quoted(hit.text)


def pattern_lines(pattern: "Pattern", lead: str = "") -> Iterator[str]:
    cited = ", ".join(pattern.episodes[:3]) + (" and more" if len(pattern.episodes) > 3 else "")
    marks = [pattern.source_type, f"trust {pattern.trust_score:.2f}", f"support {pattern.support}"]
    marks.append("public" if pattern.is_public else "private")
    if pattern.state != "live":
        marks.append(pattern.state)
    if pattern.disputes:
        marks.append("disputed")
    yield lead + " ".join(pattern.text.split())
    yield f"{' ' * len(lead)}{pattern.id}  {', '.join(marks)}; cites {cited}"
