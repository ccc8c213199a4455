"""Records an action. The log says what it drew on, so that its audience and an erasure need no database."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from stillhouse.memory.episode import Episode
from stillhouse.memory.memory import Decided, Memory
from stillhouse.memory.readers import Reader
from stillhouse.persona.actions import Action, Actions
from stillhouse.store.lineage import ERASED, note_drawn, parents


class Acted(Decided):
    kind = "action"

    action: Action
    reader: Reader
    """Whom it was written for."""
    behind: dict[str, list[str]]
    """The episodes of each pattern that it recalled, since a pattern may be lost with the database."""

    @classmethod
    def of(cls, memory: Memory, action: Action, reader: Reader) -> "Acted":
        patterns = memory.patterns.texts(memory.patterns.numbers_among(action.recalled))
        behind = {pattern.id: memory.grounds.origin(pattern.number).source.episodes for pattern in patterns}
        return cls(action=action, reader=reader, behind=behind)

    def quotes(self) -> Iterable[str]:
        return [self.action.id, self.action.episode]

    def redo(self, memory: Memory, at: datetime) -> None:
        actions = Actions(memory.database)
        if not actions.has(self.action.id):
            actions.add(self.action, {})
        for pattern, episodes in self.behind.items():
            if not memory.patterns.numbers_among([pattern]):
                note_drawn(memory.database, pattern, episodes)
        self.note_prompt(memory)
        memory.audiences.sort([self.action.episode])

    def note_prompt(self, memory: Memory) -> None:
        action = self.action
        texts = (f"text:{version}" for version in (*action.character, *action.skills.values()))
        note_drawn(memory.database, action.id, [self.reader.node, *action.drew_on, *texts])


def record_action(
    memory: Memory, action: Action, episodes: Sequence[Episode], checks: Mapping[str, tuple[bool, bool]]
) -> None:
    """With its episodes, and as a use of each pattern that it recalled."""
    acted = Acted.of(memory, action, max(episode.first_reader for episode in episodes))
    acted.note_prompt(memory)
    Actions(memory.database).add(action, checks)
    memory.patterns.use([name for name in action.recalled if name.startswith("pat-")], action.at)
    memory.log_decisions([acted], action.at, episodes)


def action_decisions(memory: Memory) -> Iterator[Decided]:
    """Of the actions of a release that noted nothing of their prompts. Each is noted on the way."""
    for action in Actions(memory.database).all():
        logged = memory.episodes.load(action.episode)
        if logged and ERASED not in parents(memory.database, action.id):
            acted = Acted.of(memory, action, logged.episode.first_reader)
            acted.note_prompt(memory)
            yield acted
