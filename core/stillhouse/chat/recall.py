"""Gathers what an answer may draw on: the skills that suit a situation, and what memory holds near it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice

from stillhouse.chat.actions import Actions
from stillhouse.chat.nearest_cases import labels_for, may_be_outdated, nearest_cases, settle
from stillhouse.chat.routing import Router
from stillhouse.chat.scenes import Quoted, Recalled, Scene
from stillhouse.llm.chat import Task
from stillhouse.llm.embedding import Embedder
from stillhouse.llm.vectors import Vector
from stillhouse.memory.cases import Case
from stillhouse.memory.episode import ANONYMOUS, circle_of
from stillhouse.memory.episodes import Logged
from stillhouse.memory.excerpt import Excerpt, episode_of
from stillhouse.memory.readers import Reader
from stillhouse.memory.stated import stated_in
from stillhouse.memory.text_vectors import TextVectors
from stillhouse.memory.trust import OWNERS_WORD, is_a_habit
from stillhouse.persona.audiences import IN_EVERY_PROMPT, character_for
from stillhouse.persona.files import kind_and_name
from stillhouse.persona.persona import Persona, problems_in
from stillhouse.persona.skills import skill_path
from stillhouse.progress import no_progress
from stillhouse.search import Hit, SearchIndex, best_excerpts, rank
from stillhouse.store.settings import Sampling
from stillhouse.text.periods import day_of, with_dates
from stillhouse.text.sentences import excerpt, is_question
from stillhouse.text.speech import read_message
from stillhouse.text.words import telling_terms
from stillhouse.workspace import Workspace

OWNERS_LABEL = "your owner's word"
UNCORROBORATED = "uncorroborated"
RECENT = timedelta(days=1)
PASSAGE_CHARACTERS = 400
PATTERN_CHARACTERS = 2000
LEAST_RECALL_LIKENESS = 0.15
LEAST_SHARE_OF_THE_BEST = 0.4
FEWEST_TERMS_OF_A_SUBJECT = 3

_VOICES = {"owner": OWNERS_LABEL, "own": "your own words", "external": "from others, unverified"}


@dataclass
class Recall:
    workspace: Workspace
    embedder: Embedder
    reader: Reader
    is_unreviewed: bool = False
    """Whether what is written may be published before the owner has read it."""
    _embedded: dict[str, Vector | None] = field(default_factory=dict)

    @cached_property
    def vectors(self) -> TextVectors:
        return TextVectors(self.workspace.database, self.embedder)

    @cached_property
    def router(self) -> Router:
        return Router(self.workspace.memory, self.vectors, self.workspace.settings.chat.skills)

    def skills_for(self, persona: Persona, message: str) -> list[str]:
        vector = self._as_a_message(message) if persona.skills else None
        return [] if vector is None else self.router.choose(persona, message, vector)

    def _as_a_query(self, text: str) -> Vector | None:
        space = self.embedder.space
        is_the_same = space.query_prefix == space.document_prefix
        return self._as_a_message(text) if is_the_same else self.embedder.queries([text])[0]

    def _as_a_message(self, text: str) -> Vector | None:
        """For comparing it with other messages, and not with what may answer it."""
        if text not in self._embedded:
            [self._embedded[text]] = self.embedder.documents([text])
        return self._embedded[text]

    def scene(self, persona: Persona, situation: str, *, from_owner: bool = True, cue: str = "") -> Scene:
        """`cue` is what was said just before: "and then?" finds nothing by itself."""
        query = f"{cue}\n{situation}".strip()
        return self._scene(persona, situation, query, self._as_a_query(query), from_owner=from_owner)

    def owners_scene(self, persona: Persona, message: str, cue: str, in_prompt: Collection[str]) -> Scene:
        """For a conversation with the owner, which is never published. `in_prompt` are the answers of its turns."""
        assert self.reader is Reader.OWNER
        query = f"{cue}\n{message}".strip()
        vector = self._as_a_query(query)
        scene = self._scene(persona, message, query, vector, from_owner=True)
        cases = self._cases(message, is_follow_up=bool(cue))
        questions = {case.question for case in cases}
        found = (it for it in self._excerpts(query, vector, in_prompt) if it.logged.episode.text not in questions)
        excerpts = list(islice(found, self.workspace.settings.chat.excerpts))
        owners = [it for it in excerpts if not it.is_outside]
        noted = [it.logged.at for it in owners if it.logged.episode.kind != "chat"]
        said = [it.logged.at for it in owners if not is_question(it.text)]
        said += [self._held_from(item) for item in scene.patterns if item.is_guidance]
        is_settled = settle(cases, message, self.workspace.memory.cases, has_notes=bool(noted))
        is_settled = is_settled and not may_be_outdated(cases[0], noted, said)
        shown = {*(it.logged.id for it in excerpts), *(case.id for case in cases)}
        return scene.model_copy(
            update={
                "excerpts": list(map(_quoted, excerpts)),
                "cases": cases[:1] if is_settled else cases,
                "is_settled": is_settled,
                # A note may hold the answer, and that must not be shut out.
                "choices": [] if noted else self._labels(cases, message),
                "patterns": list(map(self._dated, scene.patterns)),
                "episodes": [item for item in self._recent_episodes(in_prompt) if item.id not in shown],
                "today": day_of(self.workspace.clock()),
            }
        )

    def _cases(self, message: str, *, is_follow_up: bool) -> list[Case]:
        cases = self.workspace.memory.cases
        most = self.workspace.settings.chat.cases
        vector = self._as_a_message(message) if most and cases.questions() else None
        found = [] if vector is None else nearest_cases(cases, self.vectors, message, vector, most)
        found = [case for case in found if read_message(message).makes_up or not case.is_made_up]
        # A liked answer to "Shorter, please" would mislead in any other conversation.
        may_lack_a_subject = is_follow_up and len(telling_terms(message)) < FEWEST_TERMS_OF_A_SUBJECT
        return [
            case for case in found if case.is_correction or not (may_lack_a_subject or self._has_lost_its_source(case))
        ]

    def _labels(self, nearest: list[Case], message: str) -> list[str]:
        vector = self._as_a_message(message) if nearest else None
        return [] if vector is None else labels_for(nearest, vector, self.workspace.memory.cases, self.vectors)

    def _has_lost_its_source(self, liked: Case) -> bool:
        """A liked answer would otherwise bring back a note that was edited or deleted."""
        actions = Actions(self.workspace.database)
        read = set(map(episode_of, actions.get(liked.answer_id).excerpts)) if actions.has(liked.answer_id) else set()
        return len(self.workspace.memory.episodes.in_use(read)) < len(read)

    def _excerpts(self, query: str, vector: Vector | None, in_prompt: Collection[str]) -> Iterator[Excerpt]:
        least_cosine = self.embedder.space.cosine_at(LEAST_RECALL_LIKENESS)
        top = None
        for ranked, found in best_excerpts(
            self.workspace, self.reader, query, vector, self.workspace.settings.chat.excerpts
        ):
            if top and ranked.score < top * LEAST_SHARE_OF_THE_BEST:
                return
            episode = found.logged.episode
            # The same message, sent again, matches best and tells nothing.
            is_a_repeat = episode.kind == "chat" and found.text in query
            is_known = is_a_repeat or episode.details.get("answer") in in_prompt
            if not is_known and (ranked.has_keyword or ranked.cosine >= least_cosine):
                top = top or ranked.score
                yield found

    def _dated(self, item: Recalled) -> Recalled:
        return item.model_copy(update={"label": f"{item.label}, {day_of(self._held_from(item))}"})

    def _held_from(self, item: Recalled) -> datetime:
        patterns = self.workspace.memory.patterns
        return patterns.get(patterns.number_of(item.id), self.workspace.clock()).valid_from

    def _scene(self, persona: Persona, situation: str, query: str, vector: Vector | None, *, from_owner: bool) -> Scene:
        scene = bare_scene(persona, situation, self.skills_for(persona, query))
        return scene.model_copy(update={"from_owner": from_owner, "patterns": self._patterns(query, vector)})

    def patterns_near(self, text: str) -> list[Recalled]:
        return self._patterns(text, self._as_a_query(text))

    def _recent_episodes(self, without_answers: Collection[str]) -> list[Recalled]:
        most = self.workspace.settings.chat.episodes
        since = self.workspace.clock() - RECENT
        found = self.workspace.memory.episodes.latest(most + len(without_answers), since=since)
        # A note without a date is not news for having been imported today.
        found = [
            item for item in found if not item.is_ahead and (item.episode.dated or item.episode.kind != "document")
        ]
        cases = self.workspace.memory.cases
        rated = cases.among(item.id for item in found)
        taken_back = {case.id for case in rated} - {case.id for case in cases.holding(it.question for it in rated)}
        found = [item for item in found if item.id not in taken_back]
        # Of a question and its ratings the last says it all.
        latest = {item.episode.details.get("answer", item.id): item for item in reversed(found)}
        recent = (_episode(item) for key, item in reversed(latest.items()) if key not in without_answers)
        return [item for item in recent if item.text][:most]

    def _patterns(self, query: str, vector: Vector | None) -> list[Recalled]:
        memory = self.workspace.memory
        most = self.workspace.settings.chat.patterns
        index = SearchIndex.of(self.workspace)
        with memory.database.transaction(read_only=True):
            among = memory.audiences.patterns_for(self.reader, memory.patterns.usable() if self.is_unreviewed else None)
            hits = rank(memory, self.reader, query, vector, most, self.workspace.clock(), among, index)
            numbers = [memory.patterns.number_of(hit.id) for hit in hits]
            # A search always has a best hit. One that is about something else would only mislead, and gain strength.
            related = set(memory.keywords.best(query, most, among))
            if vector is not None:
                least = self.embedder.space.cosine_at(LEAST_RECALL_LIKENESS)
                near = index.nearest(vector, most, numbers)
                related |= {number for number, cosine in near.items() if cosine >= least}
            recalled = [self._pattern(hit) for hit, number in zip(hits, numbers, strict=True) if number in related]
        index.report()
        return recalled

    def _pattern(self, hit: Hit) -> Recalled:
        memory = self.workspace.memory
        authors = tuple[str, ...]()
        if hit.trust_score == OWNERS_WORD.score:
            label = OWNERS_LABEL
        elif circle_of(hit.source_type) == "own":
            label = "your own finding"
        else:
            whose = "your own habit, seen among others" if is_a_habit(hit.text, hit.source_type) else "from others"
            label = f"{whose}, {'corroborated' if hit.usable else UNCORROBORATED}"
            authors = memory.grounds.origin(memory.patterns.number_of(hit.id)).source.authors or (ANONYMOUS,)
        label += ", disputed" if hit.disputes else ""
        text = excerpt(hit.text, PATTERN_CHARACTERS)
        return Recalled(id=hit.id, label=label, text=text, authors=authors, is_guidance=hit.source_type == "owner")


def prepare(workspace: Workspace, sampling: Sampling, reader: Reader) -> tuple[Persona, Task, Recall]:
    """What any text for this reader starts from. The owner's latest edits take effect here."""
    files = workspace.gate.record_edits(workspace.clock())
    persona = Persona.of(character_for(workspace.database, files.texts, reader))
    for problem in problems_in(persona, files) if reader is Reader.OWNER else persona.problems.values():
        workspace.notify(f"Left out of the prompt: {problem}")
    return persona, workspace.task(sampling), Recall(workspace, workspace.embed_patterns(no_progress), reader)


def bare_scene(persona: Persona, situation: str, skills: Sequence[str] = ()) -> Scene:
    """The character, and nothing from memory."""
    wanted = {skill_path(name) for name in skills}
    texts = {
        path: text
        for path, text in persona.texts.items()
        if path in wanted or kind_and_name(path)[0] in IN_EVERY_PROMPT
    }
    return Scene(situation=situation, persona=texts, skills=list(skills))


def as_read(excerpt: Excerpt) -> str:
    """As the model is shown it."""
    written = excerpt.logged.episode.dated
    text = with_dates(excerpt.text, day_of(written)) if written else excerpt.text
    return "\n".join([excerpt.origin, *excerpt.about, text])


def _quoted(excerpt: Excerpt) -> Quoted:
    logged = excerpt.logged
    episode = logged.episode
    whose = _VOICES["external" if excerpt.is_outside else excerpt.passage.voice]
    how_dated = "" if episode.dated else "last changed " if logged.own_time else "undated, imported "
    when = f"{how_dated}{day_of(logged.at)}"
    item = Recalled(id=excerpt.id, label=f"{whose}, {when}", text=as_read(excerpt), authors=episode.authors)
    return Quoted(excerpt=item, at=logged.at, is_dated=bool(logged.own_time), is_owners=episode.source_type == "owner")


def _episode(logged: Logged) -> Recalled:
    episode = logged.episode
    stated = ((passage, stated_in(passage, episode)) for passage in episode.passages)
    text = "\n".join(f"{it.role} ({it.voice}): {excerpt(words, PASSAGE_CHARACTERS)}" for it, words in stated if words)
    label = f"{episode.kind}, {logged.at:%H:%M} UTC"
    is_owners = episode.source_type == "owner"
    return Recalled(id=logged.id, label=label, text=text, authors=episode.authors, is_guidance=is_owners)
