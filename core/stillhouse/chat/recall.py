"""Gathers what an answer may draw on: the skills that suit a situation, and what memory holds near it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice

from stillhouse.chat.actions import Actions
from stillhouse.chat.composing import Quoted, Recalled, Scene
from stillhouse.chat.routing import choose_skills
from stillhouse.llm.chat import Task
from stillhouse.llm.embedding import Embedder
from stillhouse.llm.vectors import Vector
from stillhouse.memory.episode import ANONYMOUS, circle_of
from stillhouse.memory.episodes import Logged
from stillhouse.memory.excerpt import Excerpt, episode_of
from stillhouse.memory.text_vectors import TextVectors
from stillhouse.memory.trust import OWNERS_WORD
from stillhouse.persona.files import kind_and_name
from stillhouse.persona.persona import Persona, problems_in
from stillhouse.persona.skills import skill_path
from stillhouse.progress import no_progress
from stillhouse.search import Hit, SearchIndex, best_excerpts, rank
from stillhouse.store.settings import Sampling
from stillhouse.text.periods import day_of, with_dates
from stillhouse.text.sentences import excerpt, is_question
from stillhouse.text.words import telling_terms
from stillhouse.workspace import Workspace

IN_EVERY_PROMPT = ("identity", "constitution", "rule")
OWNERS_LABEL = "your owner's word"
RECENT = timedelta(days=1)
PASSAGE_CHARACTERS = 400
PATTERN_CHARACTERS = 2000
LEAST_RECALL_LIKENESS = 0.15
LEAST_SHARE_OF_THE_BEST = 0.4
USES_THAT_WEIGH = 500

_VOICES = {"owner": OWNERS_LABEL, "own": "your own words", "external": "from others, unverified"}


@dataclass
class Recall:
    workspace: Workspace
    embedder: Embedder
    is_public: bool = False

    def scene(self, persona: Persona, situation: str, *, from_owner: bool = True, cue: str = "") -> Scene:
        """`cue` is what was said just before: "and then?" finds nothing by itself."""
        query = f"{cue}\n{situation}".strip()
        return self._scene(persona, situation, query, self.embedder.queries([query])[0], from_owner=from_owner)

    def owners_scene(self, persona: Persona, message: str, cue: str, in_prompt: Collection[str]) -> Scene:
        """For a conversation with the owner, which is never published. `in_prompt` are the answers of its turns."""
        query = f"{cue}\n{message}".strip()
        [vector] = self.embedder.queries([query])
        scene = self._scene(persona, message, query, vector, from_owner=True)
        excerpts = list(islice(self._excerpts(query, vector, in_prompt), self.workspace.settings.chat.excerpts))
        excerpted = {episode_of(quoted.excerpt.id) for quoted in excerpts}
        return scene.model_copy(
            update={
                "excerpts": excerpts,
                "patterns": list(map(self._dated, scene.patterns)),
                "episodes": [item for item in self._recent_episodes(in_prompt) if item.id not in excerpted],
                "today": day_of(self.workspace.clock()),
            }
        )

    def _excerpts(self, query: str, vector: Vector | None, in_prompt: Collection[str]) -> Iterator[Quoted]:
        least_cosine = self.embedder.space.cosine_at(LEAST_RECALL_LIKENESS)
        asked = telling_terms(query)
        top = None
        for ranked, found in best_excerpts(self.workspace, query, vector, self.workspace.settings.chat.excerpts):
            if top and ranked.score < top * LEAST_SHARE_OF_THE_BEST:
                return
            episode = found.logged.episode
            # An earlier asking of the same question matches best, and tells nothing.
            is_asking = is_question(found.text) or found.text in query
            is_a_repeat = episode.kind == "chat" and is_asking and telling_terms(found.text) <= asked
            is_known = is_a_repeat or episode.details.get("answer") in in_prompt
            if not is_known and (ranked.has_keyword or ranked.cosine >= least_cosine):
                top = top or ranked.score
                yield _quoted(found)

    def _dated(self, item: Recalled) -> Recalled:
        patterns = self.workspace.memory.patterns
        held_from = patterns.get(patterns.number_of(item.id), self.workspace.clock()).valid_from
        return item.model_copy(update={"label": f"{item.label}, {day_of(held_from)}"})

    def _scene(self, persona: Persona, situation: str, query: str, vector: Vector | None, *, from_owner: bool) -> Scene:
        skills = self._skills(persona, query, vector)
        wanted = {skill_path(name) for name in skills}
        return Scene(
            situation=situation,
            from_owner=from_owner,
            persona={
                path: text
                for path, text in persona.texts.items()
                if path in wanted or kind_and_name(path)[0] in IN_EVERY_PROMPT
            },
            skills=skills,
            patterns=self._patterns(query, vector),
        )

    def patterns_near(self, text: str) -> list[Recalled]:
        return self._patterns(text, self.embedder.queries([text])[0])

    def _recent_episodes(self, without_answers: Collection[str]) -> list[Recalled]:
        most = self.workspace.settings.chat.episodes
        since = self.workspace.clock() - RECENT
        found = self.workspace.memory.episodes.latest(most + len(without_answers), since=since)
        # A note without a date is not news for having been imported today.
        found = [
            item for item in found if not item.is_ahead and (item.episode.dated or item.episode.kind != "document")
        ]
        # Of a question and its ratings the last says it all.
        latest = {item.episode.details.get("answer", item.id): item for item in reversed(found)}
        return [_episode(item) for key, item in reversed(latest.items()) if key not in without_answers][:most]

    def _skills(self, persona: Persona, query: str, vector: Vector | None) -> list[str]:
        database = self.workspace.database
        space = self.embedder.space
        skills = persona.skills
        likeness = [0.0] * len(skills)
        if vector is not None:
            cosines = TextVectors(database, self.embedder).of([skill.gist for skill in skills]) @ vector
            likeness = list(map(space.likeness_at, cosines.tolist()))
        records = Actions(database).skill_records(persona, USES_THAT_WEIGH)
        weights = {name: record.weight for name, record in records.items()}
        return [s.name for s in choose_skills(skills, query, likeness, weights, self.workspace.settings.chat.skills)]

    def _patterns(self, query: str, vector: Vector | None) -> list[Recalled]:
        memory = self.workspace.memory
        most = self.workspace.settings.chat.patterns
        index = SearchIndex.of(self.workspace)
        with memory.database.transaction(read_only=True):
            hits = rank(memory, query, vector, most, self.workspace.clock(), self._recallable(), index)
            # A search always has a best hit. One that is about something else would only mislead, and gain strength.
            related = set(memory.keywords.best(query, most))
            if vector is not None:
                least = self.embedder.space.cosine_at(LEAST_RECALL_LIKENESS)
                near = index.nearest(vector, most, [memory.patterns.number_of(hit.id) for hit in hits])
                related |= {number for number, cosine in near.items() if cosine >= least}
            recalled = [self._pattern(hit) for hit in hits if memory.patterns.number_of(hit.id) in related]
        index.report()
        return recalled

    def _recallable(self) -> list[int] | None:
        """An uncorroborated claim stays out even of a reviewed text: said in public, it would gain a witness."""
        if not self.is_public:
            return None
        return self.workspace.memory.patterns.usable(with_owners=self.workspace.settings.outward.recall_your_words)

    def _pattern(self, hit: Hit) -> Recalled:
        memory = self.workspace.memory
        authors = tuple[str, ...]()
        if hit.trust_score == OWNERS_WORD.score:
            label = OWNERS_LABEL
        elif circle_of(hit.source_type) == "own":
            label = "your own finding"
        else:
            label = "from others, corroborated" if hit.usable else "from others, uncorroborated"
            authors = memory.grounds.origin(memory.patterns.number_of(hit.id)).source.authors or (ANONYMOUS,)
        label += ", disputed" if hit.disputes else ""
        return Recalled(id=hit.id, label=label, text=excerpt(hit.text, PATTERN_CHARACTERS), authors=authors)


def prepare(workspace: Workspace, sampling: Sampling, *, is_public: bool = False) -> tuple[Persona, Task, Recall]:
    """What any answer starts from. The owner's latest edits take effect here."""
    files = workspace.gate.record_edits(workspace.clock())
    persona = Persona.of(files.texts)
    for problem in problems_in(persona, files):
        workspace.notify(f"Left out of the prompt: {problem}")
    return persona, workspace.task(sampling), Recall(workspace, workspace.embed_patterns(no_progress), is_public)


def as_read(excerpt: Excerpt) -> str:
    """As the model is shown it."""
    written = excerpt.logged.episode.dated
    return f"{excerpt.origin}\n{with_dates(excerpt.text, day_of(written)) if written else excerpt.text}"


def _quoted(excerpt: Excerpt) -> Quoted:
    logged = excerpt.logged
    episode = logged.episode
    whose = _VOICES["external" if excerpt.is_outside else excerpt.passage.voice]
    when = day_of(logged.at) if episode.dated else f"undated, imported {day_of(logged.at)}"
    item = Recalled(id=excerpt.id, label=f"{whose}, {when}", text=as_read(excerpt), authors=episode.authors)
    return Quoted(excerpt=item, at=logged.at, is_owners=episode.source_type == "owner")


def _episode(logged: Logged) -> Recalled:
    episode = logged.episode
    text = "\n".join(f"{p.role} ({p.voice}): {excerpt(p.text, PASSAGE_CHARACTERS)}" for p in episode.passages)
    return Recalled(id=logged.id, label=f"{episode.kind}, {logged.at:%H:%M} UTC", text=text, authors=episode.authors)
