"""`amend-constitution`: the character reads its experience of values at stake, and proposes clause by clause."""

from collections.abc import Iterator, Mapping, Sequence

from stillhouse.learning.growth.drafting import Draft, Layer, Objection, Sitting, drafted, sentence
from stillhouse.learning.growth.planning import Case, Survey
from stillhouse.persona.constitution import Clause
from stillhouse.persona.files import IDENTITY
from stillhouse.persona.skills import name_from
from stillhouse.store.records import Record
from stillhouse.text.clean import one_line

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


def _plan(survey: Survey) -> Iterator[Case]:
    if survey.busy:
        survey.skip("already_waiting")
    elif case := survey.case_from_view(VIEW, MOST_EVIDENCE):
        yield case


def _draft(sitting: Sitting) -> Sequence[Draft | Objection]:
    persona = sitting.persona
    clauses = {f"C{number}": clause for number, clause in enumerate(persona.clauses, 1)}
    values = [sitting.shown(IDENTITY, persona.identity)] if persona.identity else []
    values += [sitting.shown(f"{label} {clause.title}".strip(), clause.text) for label, clause in clauses.items()]
    reply = sitting.ask(
        "amend-constitution",
        [*values, *sitting.evidence()],
        _Reply,
        {
            "amendments": {"maxItems": MOST_AMENDMENTS},
            "evidence": {"minItems": 1, "maxItems": 4, "items": {"type": "string", "enum": [*sitting.labels]}},
            "clause": {"enum": [*clauses, NEW]},
            "action": {"enum": ["write", "remove"]},
            "title": {"maxLength": TITLE_CHARACTERS},
            "text": {"maxLength": CLAUSE_CHARACTERS},
        },
    )
    return [draft for item in reply.amendments[:MOST_AMENDMENTS] for draft in _amended(sitting, clauses, item)]


def _amended(sitting: Sitting, clauses: Mapping[str, Clause], item: _Amendment) -> Sequence[Draft | Objection]:
    clause = clauses.get(item.clause)
    if not item.evidence or not set(item.evidence) <= set(sitting.labels) or not (clause or item.clause == NEW):
        return [Objection(name="bad_citation", hint="an amendment must cite labels that were shown")]
    if clause and item.action == "remove":
        change = sitting.change(clause.path, clause.removed(sitting.persona.texts[clause.path]))
        return drafted(f"Remove the clause {clause.title or item.clause}", item.reason, change)
    if item.action != "write" or not (text := sentence(item.text, CLAUSE_CHARACTERS).lstrip("# ")):
        return [Objection(name="incomplete", hint="a clause that is written needs a short, whole text")]
    if clause:
        change = sitting.change(clause.path, clause.rewritten(sitting.persona.texts[clause.path], text))
        return drafted(f"Revise the clause {clause.title or item.clause}", item.reason, change)
    # A file of its own, so that no other amendment makes it stale.
    name, title = name_from(item.title), one_line(item.title)
    if name is None or (path := f"constitution/{name}.md") in sitting.persona.texts:
        return [Objection(name="bad_name", hint='"title" must be a few English words that no other clause has')]
    return drafted(f"Add the clause {title}", item.reason, sitting.change(path, f"# {title}\n\n{text}\n"))


LAYER = Layer("amend-constitution", _plan, _draft, needs="three new patterns in the constitutional view, from two days")
