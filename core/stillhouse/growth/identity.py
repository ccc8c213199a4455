"""`distill-identity`: one sentence more for the identity, from what the agent has learned about itself."""

from collections.abc import Iterator, Sequence

from stillhouse.growth.drafting import Drafter, Layer, Objection, ProposalDraft, drafted, sentence
from stillhouse.growth.planning import LEAST_PATTERNS, Brief, Planner
from stillhouse.llm.schema import Constraints
from stillhouse.persona.files import IDENTITY
from stillhouse.store.records import Record
from stillhouse.text.sentences import sentences
from stillhouse.text.style import style_of

VIEW = "self_reflection"
MOST_EVIDENCE = 24
SENTENCE_CHARACTERS = 200


class _Reply(Record):
    evidence: list[str]
    sentence: str
    reason: str


def _plan(planner: Planner) -> Iterator[Brief]:
    if IDENTITY in planner.busy:
        planner.skip("already_waiting")
        return
    brief = planner.brief_from_best(planner.in_view(VIEW), MOST_EVIDENCE)
    if brief:
        yield brief


def _draft(drafter: Drafter) -> Sequence[ProposalDraft | Objection]:
    # The identity is not shown: a model that has it hands it back, whatever the evidence says.
    limits: Constraints = {
        "evidence": {"maxItems": 6, "items": {"type": "string", "enum": [*drafter.labels]}},
        "sentence": {"maxLength": SENTENCE_CHARACTERS},
    }
    reply = drafter.ask("distill-identity", drafter.evidence(), _Reply, limits)
    cites = drafter.cited(reply.evidence)
    if not reply.sentence.strip() or len(cites) < LEAST_PATTERNS:
        return []
    added = "".join(sentences(sentence(reply.sentence, SENTENCE_CHARACTERS))[:1])
    if not style_of(added).features["first_person"]:
        return [Objection(name="incomplete", hint='it must be one short, whole sentence that begins with "I"')]
    old = drafter.persona.texts.get(IDENTITY, "")
    if style_of(old).says(added.rstrip(".")):
        return [Objection(name="no_change")]
    change = drafter.change(IDENTITY, f"{old.rstrip()}\n\n{added}\n".lstrip())
    return drafted("Add a sentence to the identity", reply.reason, change, cites=cites)


LAYER = Layer(
    "distill-identity",
    _plan,
    _draft,
    needs="three new patterns about itself, from two days and, if outsiders touched them, three authors",
)
