"""`distill-identity`: the whole identity, written anew from what the agent has noticed about itself."""

from collections.abc import Iterator, Sequence

from stillhouse.growth.drafting import Drafter, Layer, Objection, ProposalDraft, drafted, sentence
from stillhouse.growth.planning import Case, Planner
from stillhouse.llm.schema import Constraints
from stillhouse.persona.files import IDENTITY
from stillhouse.store.records import Record

VIEW = "self_reflection"
MOST_EVIDENCE = 24
MOST_PARAGRAPHS = 4
PARAGRAPH_CHARACTERS = 600

_LIMITS: Constraints = {
    "paragraphs": {"maxItems": MOST_PARAGRAPHS, "items": {"type": "string", "maxLength": PARAGRAPH_CHARACTERS}}
}


class _Reply(Record):
    paragraphs: list[str]
    reason: str


def _plan(planner: Planner) -> Iterator[Case]:
    if IDENTITY in planner.busy:
        planner.skip("already_waiting")
        return
    case = planner.case_from_view(VIEW, MOST_EVIDENCE)
    if case:
        yield case


def _draft(drafter: Drafter) -> Sequence[ProposalDraft | Objection]:
    # Neither the old identity nor the constitution is shown: a model that has them hands them back, whatever the
    # evidence says.
    reply = drafter.ask("distill-identity", drafter.evidence(), _Reply, _LIMITS)
    if not reply.paragraphs:
        return []
    paragraphs = dict.fromkeys(sentence(text, PARAGRAPH_CHARACTERS) for text in reply.paragraphs[:MOST_PARAGRAPHS])
    text = "\n\n".join(filter(None, paragraphs))
    if not text:
        return [Objection(name="incomplete", hint="each paragraph must be a few short, whole sentences")]
    return drafted("Rewrite the identity", reply.reason, drafter.change(IDENTITY, text + "\n"))


LAYER = Layer("distill-identity", _plan, _draft, needs="three new patterns in the self_reflection view, from two days")
