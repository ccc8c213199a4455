"""`distill-identity`: the whole identity, written anew from what the agent has noticed about itself."""

from collections.abc import Iterator, Sequence

from stillhouse.growth.drafting import Drafter, Layer, Objection, ProposalDraft, drafted, sentence
from stillhouse.growth.planning import Brief, Planner
from stillhouse.llm.schema import Constraints
from stillhouse.memory.trust import is_a_habit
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


def _plan(planner: Planner) -> Iterator[Brief]:
    if IDENTITY in planner.busy:
        planner.skip("already_waiting")
        return
    # A habit is worded as what the agent does, so the view, which goes by subject, misses many.
    patterns = planner.memory.patterns
    habits = [it.number for it in patterns.texts(patterns.strongest()) if is_a_habit(it.text, it.source_type)]
    brief = planner.brief_from_best(list(dict.fromkeys([*habits, *planner.in_view(VIEW)])), MOST_EVIDENCE)
    if brief:
        yield brief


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


LAYER = Layer(
    "distill-identity",
    _plan,
    _draft,
    needs="three new patterns about itself, from two days and, if outsiders touched them, three authors",
)
