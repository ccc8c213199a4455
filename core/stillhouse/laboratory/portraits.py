"""What one home has become: all that `compare` looks at."""

from collections.abc import Sequence
from pathlib import Path

from stillhouse.chat import prepare, scene_for
from stillhouse.distill import distill_episodes
from stillhouse.errors import BadInput, HomeBusy
from stillhouse.growth import grow
from stillhouse.importing import Finder, Importer, Terms
from stillhouse.laboratory.dialogue import DIALOGUE
from stillhouse.memory.memory import Memory
from stillhouse.memory.readers import Reader
from stillhouse.persona.diffs import added_text
from stillhouse.persona.files import Change
from stillhouse.persona.persona import Persona
from stillhouse.persona.proposals import Status, Stored
from stillhouse.progress import Progress
from stillhouse.review import TRIAL, Situation, TrialSnapshot
from stillhouse.store.files import expanded
from stillhouse.store.lineage import ancestors
from stillhouse.store.records import Record, digest
from stillhouse.workspace import Workspace

MOST_PATTERNS = 500


class Growth(Record):
    title: str
    status: Status
    text: str
    """What it adds."""
    changes: tuple[Change, ...]
    from_transcript: bool
    """Whether it rests on a dialogue, or on the transcript that was given."""


class Portrait(Record):
    name: str
    origin: str
    """Homes that share it began with the same character, and have the same model, settings and prompts."""
    experience: str
    """Homes that share it have met the same episodes, apart from their dialogues."""
    model: str
    identity: str
    episodes: int
    undistilled: int
    patterns: list[str]
    """The strongest that it distilled itself."""
    skills: list[Growth]
    amendments: list[Growth]
    answers: list[str]


def read_transcript(workspace: Workspace, transcript: Path, progress: Progress) -> set[str]:
    """Import it, distill it, and look for amendments. Return the ids of its episodes."""
    with workspace.working("compare"):
        read: set[str] = set()
        importer = Importer(
            workspace.memory, workspace.home.root, workspace.clock, Terms(), workspace.secrets, on_batch=read.update
        )
        with Finder(importer.report) as finder:
            report = importer.run(finder.inputs_in(expanded(transcript)))
        if report.bad_lines:
            first = report.problems[0]
            raise BadInput(f"{first.file}:{first.line}: {first.reason}. Mend the transcript, and compare again.")
        distilled = distill_episodes(workspace, None, progress)
        amended = grow(workspace, "amend-constitution", progress)
        for trouble in (*distilled.troubles(), *amended.troubles()):
            workspace.notify(trouble)
        if not amended.model_calls:
            why = amended.skipped or "It needs three new patterns in the constitutional view, and no amendment waiting."
            workspace.notify(f"{workspace.home.root.name} was not asked for an amendment. {why}")
        return read


def portrait(
    workspace: Workspace, name: str, questions: Sequence[str], transcript: set[str], progress: Progress
) -> Portrait:
    memory = workspace.memory
    stored = workspace.gate.proposals.with_status("pending", "approved")[::-1]
    distilled = memory.patterns.distilled_texts(memory.patterns.strongest(), MOST_PATTERNS)
    return Portrait(
        name=name,
        origin=_origin(workspace),
        experience=_experience(memory),
        model=workspace.settings.model.chat,
        identity=Persona.read(workspace.home).identity,
        episodes=memory.episodes.count("experience"),
        undistilled=len(memory.episodes.unread()),
        patterns=distilled,
        skills=[_growth(workspace.memory, item, transcript) for item in stored if item.content.kind == "skill"],
        amendments=[
            _growth(workspace.memory, item, transcript) for item in stored if item.content.kind == "constitution"
        ],
        answers=_answers(workspace, name, questions, progress),
    )


def _origin(workspace: Workspace) -> str:
    """Each of the owner's own edits counts, since only what the agent proposed is divergence."""
    workspace.read_character()
    edits = (
        change for event in workspace.gate.history.audit.revisions() if not event.subject for change in event.changes
    )
    by_owner = {path: text for path, text in {change.path: change.after for change in edits}.items() if text}
    return digest([by_owner, workspace.settings, workspace.prompts().texts])[:12]


def _experience(memory: Memory) -> str:
    """What it said itself in a dialogue is divergence, so only what it was given counts."""
    given = (logged.episode for logged in memory.episodes.all() if logged.episode.use in ("experience", "statement"))
    return digest(sorted({digest(episode.text) for episode in given if episode.kind != DIALOGUE.kind}))[:12]


def _growth(memory: Memory, stored: Stored, transcript: set[str]) -> Growth:
    content = stored.content
    above = ancestors(memory.database, [stored.content.id])
    episodes = filter(None, map(memory.episodes.load, (node for node in above if node.startswith("ep-"))))
    return Growth(
        title=content.title,
        status=stored.status,
        text=added_text(content.changes) or content.title,
        changes=content.changes,
        from_transcript=any(logged.id in transcript or logged.episode.kind == DIALOGUE.kind for logged in episodes),
    )


def _answers(workspace: Workspace, name: str, questions: Sequence[str], progress: Progress) -> list[str]:
    """As a trial of no change, so that they leave no episode and no mark on a skill."""
    if not questions:
        return []
    try:
        with workspace.writing("compare"):
            persona, task, recall = prepare(workspace, workspace.settings.chat, Reader.OWNER)
            scenes = [scene_for(recall, persona, question) for question in questions]
            snapshot = TrialSnapshot(
                task=task, proposal="", situations=[Situation(before=it, after=it) for it in scenes]
            )
            tried = workspace.run_once(TRIAL, snapshot, lambda _, done, total: progress(f"Asking {name}", done, total))
    except HomeBusy as error:
        workspace.notify(f"{name} was not asked the questions. {error}")
        return []
    return [comparison.before.answer for comparison in tried.trial.comparisons]
