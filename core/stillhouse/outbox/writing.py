"""The step that writes for the public: a comment, a reply, or a post with its title and its community."""

from collections import Counter

from stillhouse.chat import Composed, Scene, compose
from stillhouse.llm.budget import Section
from stillhouse.llm.chat import Chat, Task
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.llm.schema import uncut
from stillhouse.memory.memory import Memory
from stillhouse.runs.pipeline import Pipeline, RunContext, one_result
from stillhouse.store.records import Record, make_id
from stillhouse.text.clean import one_line
from stillhouse.text.sentences import excerpt, sentences

TITLE_CHARACTERS = 120


class WriteSnapshot(Record):
    task: Task
    scene: Scene
    communities: list[str] = []
    """Where a post may go."""


class Written(Record):
    id: str
    run_id: str
    composed: Composed
    title: str
    community: str
    counts: dict[str, int]

    def apply(self, memory: Memory) -> Counter[str]:
        return Counter(self.counts)


class _Heading(Record):
    title: str
    community: str


def write(snapshot: WriteSnapshot, context: RunContext) -> Written:
    chat = Chat(context.journal, snapshot.task.seeded(context.run.seed))
    composed = compose(snapshot.scene, chat)
    is_post = snapshot.scene.publishing == "post"
    title, community = _heading(chat, composed.text, snapshot.communities or [""]) if is_post else ("", "")
    chat.counts.update({"skills.chosen": len(composed.skills), "rules.breached": len(composed.broken_rules)})
    return Written(
        id=make_id("out", context.run.seed),
        run_id=context.run.id,
        composed=composed,
        title=title,
        community=community,
        counts=+chat.counts,
    )


def _heading(chat: Chat, post: str, communities: list[str]) -> tuple[str, str]:
    fence = Fence(chat.task.seed)
    labelled = {f"C{number}": name for number, name in enumerate(communities, 1)}
    choices = "\n".join(f"{label}: {name}" for label, name in labelled.items())
    request = fill(
        chat.task.prompts["outward-title"], tag=fence.tag, post=fence.around(post), communities=fence.around(choices)
    )
    reply = chat.ask(
        [Section("user", request)],
        _Heading,
        {"title": {"maxLength": TITLE_CHARACTERS}, "community": {"enum": list(labelled)}},
    )
    title = one_line(uncut(reply.title, TITLE_CHARACTERS)) or excerpt(sentences(post)[0], TITLE_CHARACTERS)
    return title, labelled.get(reply.community, communities[0])


WRITE = Pipeline("write", version=5, snapshot_type=WriteSnapshot, work=one_result(write))
