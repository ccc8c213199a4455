"""Proposals, trials, revisions and the character, as lines for a person to read."""

import shutil
from collections.abc import Iterator
from itertools import zip_longest
from textwrap import wrap
from typing import TYPE_CHECKING

from stillhouse_cli.terminal import listed, quoted, table

if TYPE_CHECKING:
    from stillhouse.review import PersonaReport, Proposal, ProposalSummary, Revision, Side, Trial


def summary_lines(proposal: "ProposalSummary") -> Iterator[str]:
    deletes = f", {len(proposal.deletions)} DELETION(S)" if proposal.deletions else ""
    yield f"{proposal.id}  {proposal.status:<8}  {proposal.title} ({proposal.tokens_added:+} tokens{deletes})"


def proposal_lines(proposal: "Proposal") -> Iterator[str]:
    where = "each prompt for which it is chosen" if proposal.kind == "skill" else "each prompt"
    rows = {
        "Proposal": f"{proposal.id}, by {proposal.layer}, {proposal.created_at:%Y-%m-%d}",
        "Status": f"{proposal.status}. {proposal.note}".strip(),
        "Reason": proposal.reason,
        "Cost": f"{proposal.tokens_added:+} tokens in {where}",
        "Evidence": f"{listed(proposal.trust_mix)}; {proposal.authors} outside author(s), {proposal.days} day(s)",
    }
    if proposal.layer == "heartbeat":  # It reaches no answer's prompt, and rests on the agent's own record.
        del rows["Cost"], rows["Evidence"]
    moved = proposal.moved
    if moved:
        rows["Moved"] = f"{moved.meaning:.0%} in meaning, {moved.words:.0%} of the words"
    yield from (proposal.title, "", *table(rows), "")
    yield from (f"DELETION  {deletion}" for deletion in proposal.deletions)
    yield proposal.diff
    yield from ["\nEvidence"] if proposal.evidence else []
    for item in proposal.evidence:
        yield f"  {item.id}  {item.source_type}, trust {item.trust_score:.2f}"
        yield from quoted(item.text, "    ") if item.text != item.id else ()
    if proposal.status == "pending":
        yield f"\nstillhouse approve {proposal.id}\nstillhouse reject {proposal.id} --reason TEXT"


def trial_lines(trial: "Trial") -> Iterator[str]:
    width = max(shutil.get_terminal_size().columns // 2 - 3, 20)

    def column(title: str, side: "Side") -> list[str]:
        parts = [f"{title} (skills: {', '.join(side.skills) or 'none'})", *side.answer.splitlines()]
        parts += [f"Breaks {rule}: {'; '.join(found)}" for rule, found in side.breaches.items()]
        return [line for part in parts for line in wrap(part, width) or [""]]

    for number, comparison in enumerate(trial.comparisons, 1):
        yield f"\nSituation {number}, from {'you' if comparison.from_owner else 'an outsider'}"
        yield from quoted(comparison.situation, "  ")
        yield "The change does not reach this prompt, so both sides are one answer." if comparison.same_prompt else ""
        sides = zip_longest(column("BEFORE", comparison.before), column("AFTER", comparison.after), fillvalue="")
        yield from (f"| {before:<{width}} | {after}" for before, after in sides)


def revision_line(revision: "Revision") -> str:
    paths = ", ".join(revision.paths[:3]) + (" and more" if len(revision.paths) > 3 else "")
    title = f"Approved {revision.subject}: {revision.title}" if revision.action == "approved" else revision.title
    return f"{revision.id}  {revision.at:%Y-%m-%d %H:%M}  {title} ({paths}). {revision.note}".strip()


def persona_lines(persona: "PersonaReport") -> Iterator[str]:
    yield from (persona.identity, "", f"Constitution: {len(persona.constitution)} file(s)")
    yield from (f"  {path}" for path in persona.constitution)
    yield f"Rules: {len(persona.rules)}"
    for rule in persona.rules:
        kept = rule.compliance
        record = (
            f"{kept.checked} checked, {kept.kept_at_once} kept at once, {kept.kept} in the end" if kept else "no check"
        )
        yield f"  {rule.name}: {record}"
    yield f"Skills: {len(persona.skills)}"
    yield from (f"  {s.name}: {s.uses} use(s), {s.good} good, {s.bad} bad, {s.tokens} tokens" for s in persona.skills)
    yield f"It takes up to about {persona.tokens:,} of the {persona.budget:,} tokens that it may."
    yield from (f"Left out: {problem}" for problem in persona.problems)
