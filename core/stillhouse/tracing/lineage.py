"""Lineage above the patterns: what the character, an answer or a proposal came from."""

from stillhouse.chat import Actions
from stillhouse.contemplation import Insights
from stillhouse.errors import NotFound
from stillhouse.heartbeat import GOALS
from stillhouse.memory.episode import shown_name
from stillhouse.memory.patterns import Pattern
from stillhouse.memory.readers import Reader
from stillhouse.outbox import Outbox
from stillhouse.persona.audiences import character_for
from stillhouse.persona.audit import Audit
from stillhouse.persona.files import paths_named, text_node
from stillhouse.review import ProposalSummary, Revision, is_shown, revision_of, summary_of
from stillhouse.store.lineage import ancestors, authors_of
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace


class Lineage(Record):
    subject: str
    revisions: list[Revision] = []
    skills: list[str] = []
    """For an answer, those in its prompt."""
    proposals: list[ProposalSummary]
    patterns: list[Pattern]
    episodes: list[str]
    authors: list[str]


def lineage_of(workspace: Workspace, reader: Reader, item: str) -> Lineage:
    """Of a proposal, a revision, an answer, a conversation, a draft, an insight, a goal, or a character's file."""
    database = workspace.database
    texts = character_for(database, workspace.read_character().texts, reader)
    audit = Audit(workspace.database)
    events = []
    skills = []
    paths = paths_named(texts, item)
    if paths:
        item = paths[0]
        nodes = [text_node(texts[paths[0]])]
        events = [event for event in audit.revisions() if item in [change.path for change in event.changes]]
    elif item.startswith("prop-"):
        nodes = [workspace.gate.proposals.get(item).content.id]
        events = [event for event in audit.about(item) if event.revision]
    elif item.startswith("rev-"):
        event = workspace.gate.history.get(item)
        events = [event]
        nodes = [text_node(change.after) for change in audit.texts(event.changes) if change.after]
        nodes += [event.subject] if event.action == "approved" and event.subject else []
    elif (item.startswith("out-") and not Outbox(database).get(item).text) or (
        item.startswith("goal-") and GOALS.get(database, item)
    ):
        nodes = [item]
    elif item.startswith("ins-"):
        nodes = [Insights(database, reader).get(item).insight.id]
    elif item.startswith(("ans-", "out-")):
        action = Actions(database).get(item)
        nodes = [action.id, action.episode, *action.drew_on]
        skills = list(action.skills)
    elif turns := Actions(database).in_conversation(item) if item else []:
        nodes = [node for action in turns for node in (action.id, action.episode, *action.drew_on)]
        skills = sorted({skill for action in turns for skill in action.skills})
    elif item.startswith("run-"):
        raise NotFound(
            f"{item} is a run. `stillhouse runs` shows its counts, and `stillhouse replay {item}` redoes it."
        )
    else:
        nodes = []
    audiences = workspace.memory.audiences
    if not (nodes or events) or not audiences.allows(reader, *nodes):
        raise unknown(item)
    found = audiences.only_for(reader, sorted({*nodes, *ancestors(database, nodes)}), str)
    patterns = workspace.memory.patterns
    proposals = workspace.gate.proposals
    return Lineage(
        subject=item,
        revisions=[revision_of(database, event, reader) for event in events if is_shown(database, event, reader)],
        skills=skills,
        proposals=[summary_of(database, proposals.get(content.id), reader) for content in proposals.among(found)],
        patterns=[patterns.get(number, workspace.clock()) for number in patterns.numbers_among(found)],
        episodes=[node for node in found if node.startswith("ep-")],
        authors=list(map(shown_name, sorted({author for node in found for author in authors_of(database, node)}))),
    )


def unknown(item: str) -> NotFound:
    """Also for what the reader may not see."""
    return NotFound(f"Nothing has the id or name {item}. `stillhouse search` and `stillhouse persona` show them.")
