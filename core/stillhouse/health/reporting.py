"""`report`: a day or a week in Markdown. It holds counts, ids and names from the character, and no outsider's text."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from statistics import fmean, median

from stillhouse.chat import Actions
from stillhouse.errors import BadInput
from stillhouse.health.improvement import improvement_of
from stillhouse.memory.memory import Memory
from stillhouse.memory.tasks import TASKS
from stillhouse.outbox import Draft, Outbox, Periods, activity, verdicts_between
from stillhouse.persona.audit import Audit
from stillhouse.persona.history import revision_id
from stillhouse.persona.persona import Persona
from stillhouse.persona.proposals import Proposals
from stillhouse.runs.runs import Runs
from stillhouse.store.files import write_atomically
from stillhouse.store.records import Record
from stillhouse.text.clean import one_line
from stillhouse.workspace import Workspace

SAMENESS_DAYS = 14
_PAST_STRUCTURE = ("not_shortlisted", "unscored", "not_relevant", "relevant")


class ActivityReport(Record):
    path: str
    """Within the home."""
    markdown: str


@dataclass(frozen=True)
class _Span:
    memory: Memory
    first: date
    last: date

    @property
    def times(self) -> tuple[datetime, datetime]:
        """Days are local, as the schedule's are."""
        return datetime.combine(self.first, time.min).astimezone(), datetime.combine(self.last, time.max).astimezone()

    def drafts(self) -> list[Draft]:
        return Outbox(self.memory.database).created(*self.times)


def write_report(workspace: Workspace, day: date | None, *, weekly: bool) -> ActivityReport:
    today = workspace.clock().astimezone().date()
    day = day or today
    if not date(2000, 1, 1) <= day <= today:
        raise BadInput(f"There is nothing to report on {day}. Give a day from 2000-01-01 to today.")
    span = _Span(workspace.memory, day - timedelta(days=6) if weekly else day, day)
    paused = activity(workspace).paused
    with workspace.database.transaction(read_only=True):
        drafts = span.drafts()
        sections = {
            **({"Is it getting better?": _improvement(span, Persona.read(workspace.home))} if weekly else {}),
            "Tasks": _tasks(span),
            "Actions": _actions(span, drafts),
            "Reception": _reception(span),
            "Gates": _gates(span, drafts),
            "Sameness": _sameness(span),
            "Tokens": _tokens(span),
            **({"Knowledge": _knowledge(span), "Character": _character(span)} if weekly else {}),
        }
        lines = [f"# The week from {span.first} to {day}" if weekly else f"# {day}"]
        lines += ["", "**Outward action is paused.** `stillhouse status` says why."] if paused else []
        bodies = {title: "\n".join(body).strip() for title, body in sections.items()}
        parts = [line for title, body in bodies.items() if body for line in ("", f"## {title}", "", body)]
        lines += parts or ["", "Nothing happened."]
    report = ActivityReport(path=f"reports/{day}{'-weekly' if weekly else ''}.md", markdown="\n".join(lines) + "\n")
    write_atomically(workspace.home.root / report.path, report.markdown)
    return report


def report_yesterday(workspace: Workspace) -> None:
    """Once a day, in a home that has acted outward lately."""
    now = workspace.clock()
    period = Periods(workspace.database).latest()
    day = now.astimezone().date() - timedelta(days=1)
    if period and period.ends_at.astimezone().date() >= day and workspace.database.fact("reported") != str(day):
        write_report(workspace, day, weekly=False)
        workspace.database.set_fact("reported", str(day))


def _improvement(span: _Span, persona: Persona) -> Iterator[str]:
    found = improvement_of(span.memory, persona, span.last)
    weeks = [
        (
            week.first,
            week.answers,
            f"{week.corrected / week.answers:.0%}" if week.answers else "-",
            len(week.repeated),
            f"{week.approved} of {week.decided}",
            week.worse,
        )
        for week in found.weeks
    ]
    yield from (found.finding, "")
    yield from _table(
        ("Week from", "Answers", "Corrected", "Repeated mistakes", "Approved", "Stopped by trials"), weeks
    )
    yield ""
    yield from _table(
        ("Skill", "Uses", "Good", "Bad"), [(n, it.uses, it.good, it.bad) for n, it in found.skills.items()]
    )


def _tasks(span: _Span) -> Iterator[str]:
    """Only counts, like all else here. The brief has the words."""
    start, end = span.times
    tasks = TASKS.untainted(span.memory.database)
    counts = Counter[str](task.status for task in tasks if task.status != "open" and start <= task.changed_at <= end)
    made = sum(start <= task.at <= end for task in tasks)
    overdue = sum(task.status == "open" and bool(task.due and task.due < span.last) for task in tasks)
    said = _listed({"made": made, **counts, "overdue": overdue})
    yield from [f"{said.capitalize()}. `stillhouse tasks` lists them."] if said else []


def _actions(span: _Span, drafts: Sequence[Draft]) -> Iterator[str]:
    counts = Counter((draft.kind, draft.status) for draft in drafts)
    kinds = sorted({kind for kind, _ in counts})
    statuses = sorted({status for _, status in counts})
    rows = [(kind, sum(counts[kind, s] for s in statuses), *(counts[kind, s] for s in statuses)) for kind in kinds]
    episodes = sorted(span.memory.episodes.kinds_between(*span.times).items())
    yield from _table(("Kind", "Drafted", *(status.capitalize() for status in statuses)), rows)
    if episodes:
        yield from ([""] if rows else [])
        yield from _table(("Episodes, lived or imported", "Count"), episodes)
    unknown = [draft.id for draft in drafts if draft.status == "unknown"]
    if unknown:
        yield from (
            "",
            f"It is not known whether these arrived, and they will not be sent again: {', '.join(unknown)}.",
        )


def _reception(span: _Span) -> Iterator[str]:
    start, end = span.times
    published = Outbox(span.memory.database).with_status(["published"], since=start - timedelta(days=SAMENESS_DAYS))
    looks = [d.reception for d in published if d.reception and start <= d.reception.at <= end]
    scores = [look.score for look in looks if look.score is not None]
    if scores:
        replies = sum(look.replies for look in looks)
        yield f"{len(scores)} looked at: median score {median(scores):g}, best {max(scores)}, {replies} replies."
        yield ""
    outcomes = Actions(span.memory.database).draft_outcomes_between(start, end)
    yield from _table(("Skill", "Judge", "Good", "Bad"), outcomes)


def _gates(span: _Span, drafts: Sequence[Draft]) -> Iterator[str]:
    seen = verdicts_between(span.memory.database, *span.times)
    blocked = Counter(draft.cause for draft in drafts if draft.status == "blocked")
    texts = [draft for draft in drafts if draft.text]
    guarded = [draft for draft in texts if draft.autonomy == "guarded" and draft.status != "blocked"]
    decided = [draft for draft in drafts if draft.approved_at or draft.status == "rejected"]
    shortlist = sum(seen[name] for name in _PAST_STRUCTURE)
    dropped = {v: n for v, n in seen.items() if v not in _PAST_STRUCTURE}
    gates: dict[str, tuple[int, dict[str, int]]] = {
        "Structure": (seen.total(), dropped),
        "Shortlist": (shortlist, {"not_shortlisted": seen["not_shortlisted"]}),
        "Relevance": (shortlist - seen["not_shortlisted"], {name: seen[name] for name in ("not_relevant", "unscored")}),
        "Hard guards": (len(texts), {cause: count for cause, count in blocked.items() if cause != "not_novel"}),
        "Novelty": (sum(draft.kind == "post" for draft in texts), {"not_novel": blocked["not_novel"]}),
        "Filters": (len(guarded), Counter(draft.objections[0] for draft in guarded if draft.objections)),
        "You": (
            len(decided),
            Counter(
                "rejected" if d.status == "rejected" else "edited"
                for d in decided
                if d.edited or d.status == "rejected"
            ),
        ),
        "Expiry": (len(drafts), {"expired": sum(draft.status == "expired" for draft in drafts)}),
    }
    rows = [
        (gate, total, sum(why.values()), f"{sum(why.values()) / total:.0%}" if total else "-", _listed(why))
        for gate, (total, why) in gates.items()
        if total
    ]
    yield from _table(("Gate", "In", "Stopped", "Rate", "Why"), rows)


def _sameness(span: _Span) -> Iterator[str]:
    by_day: dict[date, list[float]] = {}
    for draft in _Span(span.memory, span.last - timedelta(days=SAMENESS_DAYS - 1), span.last).drafts():
        if draft.sameness is not None:
            by_day.setdefault(draft.created_at.astimezone().date(), []).append(draft.sameness)
    yield from (
        ()
        if not by_day
        else (
            "How like each draft was to the nearest of the agent's recent texts: 0 is unrelated, and 1 identical.",
            "",
        )
    )
    rows = [(day, len(values), f"{fmean(values):.2f}", f"{max(values):.2f}") for day, values in by_day.items()]
    yield from _table(("Day", "Drafts", "Mean", "Highest"), rows)


def _tokens(span: _Span) -> Iterator[str]:
    rows = Runs(span.memory.database).usage_between(*span.times)
    yield from _table(("Work", "Calls", "Read", "Written"), rows)


def _knowledge(span: _Span) -> Iterator[str]:
    changes = span.memory.states.changes_between(*span.times)
    patterns = span.memory.patterns
    dated = sum(total for day, (total, _) in patterns.by_day(span.first).items() if day <= span.last)
    changes += [("began to hold", int(dated))] if dated else []
    yield from _table(("Patterns", "Count"), changes)
    yield from (
        "",
        f"{patterns.count_by_state().get('live', 0):,} are live now, and {patterns.count_usable():,} of them usable.",
    )


def _character(span: _Span) -> Iterator[str]:
    start, end = span.times
    revisions = [
        (
            revision_id(event.revision),
            event.action.replace("_", " "),
            ", ".join(change.path for change in event.changes),
        )
        for event in Audit(span.memory.database).revisions()
        if start <= event.at <= end and event.action != "created"
    ]
    yield from _table(("Revision", "How", "Files"), revisions)
    made = Proposals(span.memory.database).statuses_between(start, end)
    yield from ("", f"Proposals made: {_listed(made) or 'none'}.")


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in sorted(counts.items()) if count)


def _table(heading: Sequence[str], rows: Sequence[Iterable[object]]) -> Iterator[str]:
    if not rows:
        return
    for row in (heading, ["---"] * len(heading), *rows):
        yield "| " + " | ".join(f"{cell:,}" if isinstance(cell, int) else _escaped(str(cell)) for cell in row) + " |"


def _escaped(text: str) -> str:
    """A file's name can hold anything."""
    return "".join(f"\\{character}" if character in "\\|<>[]`*&" else character for character in one_line(text))
