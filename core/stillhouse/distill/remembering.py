"""`remember`: an owner's note becomes a pattern at once, in their own words."""

from contextlib import suppress
from datetime import datetime

from stillhouse.distill.distiller import Distiller
from stillhouse.distill.distilling import conditions_for
from stillhouse.distill.pairing import pairs_for
from stillhouse.distill.sifting import NoiseGate
from stillhouse.errors import BadInput, CallFailed, HomeBusy, ModelUnavailable
from stillhouse.llm.embedding import Embedder
from stillhouse.memory.episode import Episode, Passage
from stillhouse.memory.marks import Marked
from stillhouse.memory.patterns import Pattern, Patterns
from stillhouse.progress import no_progress
from stillhouse.store.lineage import link
from stillhouse.store.records import RETRIED_WITHIN
from stillhouse.text.hazards import hazard_in
from stillhouse.workspace import Workspace


def remember(workspace: Workspace, text: str, public: bool | None, request: str = "") -> Pattern:
    if not text:
        raise BadInput("The note is empty. Give the text to remember.")
    hazard = hazard_in(text, workspace.secrets, outside=False)
    if hazard:
        raise BadInput(f"The note seems to hold a {hazard.replace('_', ' ')}, and patterns reach prompts. Take it out.")
    patterns = workspace.memory.patterns
    passages = (Passage(role="note", voice="owner", text=text),)
    with workspace.writing("remember"):
        now = workspace.clock()
        with suppress(ModelUnavailable):  # The note is stored all the same. Only a changed embedder stops us.
            workspace.stored_embedder()
        note = Episode(
            kind="note",
            use="statement",
            source_type="owner",
            occurred_at=now,
            witnessed=True,
            passages=passages,
            details={"request": request} if request else {},
        )
        number = _just_stored(patterns, text, now)
        if number is None:
            workspace.memory.record([note], now)
            number = patterns.citing(note.id)[0]
        if request:  # They hold the same words, so an erasure of either takes both.
            link(workspace.database, request, patterns.get(number, now).episodes)
        if public is not None:
            for node in (patterns.id_of(number), *patterns.get(number, now).episodes[-1:]):
                workspace.memory.decide(Marked(node=node, is_public=public), now)
        try:
            embedder = workspace.embed_patterns(no_progress)
            with workspace.working("remember", wait=0):
                _evolve_note(workspace, number, embedder)
        except (ModelUnavailable, CallFailed, BadInput, HomeBusy) as error:
            workspace.notify(f"The note is stored. The next `distill` embeds it and compares it with others. {error}")
        return patterns.get(number, now)


def _just_stored(patterns: Patterns, text: str, now: datetime) -> int | None:
    for number in patterns.live_with_text(text):
        same = patterns.get(number, now)
        if (same.text, same.source_type) == (text, "owner") and abs(now - same.valid_from) < RETRIED_WITHIN:
            return number
    return None


def _evolve_note(workspace: Workspace, number: int, embedder: Embedder) -> None:
    """At once, so that a correction takes effect before the owner's next search."""
    memory = workspace.memory
    if not workspace.settings.evolve.comparisons or number not in memory.patterns.unjudged():
        return
    if pairs_for(memory, embedder.space, number, (), workspace.clock()) == []:
        memory.patterns.mark_judged([number])
        return
    prompts = workspace.checked_prompts()
    no_gate = NoiseGate(key="", views=[])
    conditions = conditions_for(workspace, workspace.chat_model(), embedder, prompts, no_gate)
    report = Distiller(workspace.driver(in_background=False), conditions, no_progress).evolve(number)
    if report.evolution_failure:
        raise CallFailed(report.evolution_failure)
