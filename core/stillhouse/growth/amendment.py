"""`amend-constitution`: the character reads its experience of values at stake, and proposes clause by clause."""

from collections.abc import Iterator, Mapping, Sequence

from stillhouse.growth.drafting import Drafter, Layer, Objection, ProposalDraft, drafted, sentence
from stillhouse.growth.planning import Brief, Planner
from stillhouse.persona.constitution import Clause, clauses_of
from stillhouse.persona.files import IDENTITY
from stillhouse.persona.skills import name_from
from stillhouse.store.records import Record
from stillhouse.text.clean import one_line
from stillhouse.text.sentences import sentences
from stillhouse.text.style import style_of

VIEW = "constitutional"
MOST_EVIDENCE = 16
MOST_AMENDMENTS = 2
CLAUSE_CHARACTERS = 600
TITLE_CHARACTERS = 60
NEW = "new"


class _Amendment(Record):
    reason: str
    evidence: list[str]
    clause: str
    action: str
    title: str
    text: str


class _Reply(Record):
    amendments: list[_Amendment]


def _plan(planner: Planner) -> Iterator[Brief]:
    if planner.busy:
        planner.skip("already_waiting")
        return
    brief = planner.brief_from_best(planner.in_view(VIEW), MOST_EVIDENCE)
    if brief:
        yield brief


def _draft(drafter: Drafter) -> Sequence[ProposalDraft | Objection]:
    persona = drafter.persona
    clauses = {f"C{number}": clause for number, clause in enumerate(persona.clauses, 1)}
    values = [drafter.shown(IDENTITY, persona.identity)] if persona.identity else []
    values += [
        drafter.shown(clause.path, clause.text, f"{label} {clause.title}".strip()) for label, clause in clauses.items()
    ]
    reply = drafter.ask(
        "amend-constitution",
        [*values, *drafter.evidence()],
        _Reply,
        {
            "amendments": {"maxItems": MOST_AMENDMENTS},
            "evidence": {"minItems": 1, "maxItems": 4, "items": {"type": "string", "enum": [*drafter.labels]}},
            "clause": {"enum": [*clauses, NEW]},
            "action": {"enum": ["write", "remove"]},
            "title": {"maxLength": TITLE_CHARACTERS},
            "text": {"maxLength": CLAUSE_CHARACTERS},
        },
    )
    return [draft for item in reply.amendments[:MOST_AMENDMENTS] for draft in _amended(drafter, clauses, item)]


def _amended(drafter: Drafter, clauses: Mapping[str, Clause], item: _Amendment) -> Sequence[ProposalDraft | Objection]:
    clause = clauses.get(item.clause)
    if not item.evidence or not set(item.evidence) <= set(drafter.labels) or not (clause or item.clause == NEW):
        return [Objection(name="bad_citation", hint="an amendment must cite labels that were shown")]
    cites = drafter.cited(item.evidence)
    if clause and item.action == "remove":
        change = drafter.change(clause.path, clause.removed(drafter.persona.texts[clause.path]))
        return drafted(f"Remove the clause {clause.title or item.clause}", item.reason, change, cites=cites)
    text = sentence(item.text, CLAUSE_CHARACTERS).lstrip("# ")
    if item.action != "write" or not clauses_of("", text):
        return [Objection(name="incomplete", hint="a clause that is written needs a short, whole text")]
    if clause:
        # A model may hand the clause back first.
        added = [it for it in sentences(text) if not style_of(clause.text).says(it.rstrip("."))][:1]
        longer = " ".join([clause.text.rstrip(), *added])
        change = drafter.change(clause.path, clause.rewritten(drafter.persona.texts[clause.path], longer))
        return drafted(f"Add a sentence to the clause {clause.title or item.clause}", item.reason, change, cites=cites)
    # A file of its own, so that no other amendment makes it stale.
    name = name_from(item.title)
    title = one_line(item.title)[:TITLE_CHARACTERS]
    path = f"constitution/{name}.md"
    if name is None or path in drafter.persona.texts:
        return [Objection(name="bad_name", hint='"title" must be a few English words that no other clause has')]
    return drafted(f"Add the clause {title}", item.reason, drafter.change(path, f"# {title}\n\n{text}\n"), cites=cites)


LAYER = Layer(
    "amend-constitution",
    _plan,
    _draft,
    needs="three new patterns in the constitutional view, from two days and, if outsiders touched them, three authors",
)
