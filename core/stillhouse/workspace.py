"""An open home: the one place where the stores and the real backends are wired together."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

from stillhouse.backends.fetched import RERANKER, fetched_models
from stillhouse.backends.models import Models
from stillhouse.backends.numpy_index import LoadedVectors, NumpyIndex
from stillhouse.backends.reranker import Reranker, reranker_in
from stillhouse.errors import (
    BadInput,
    DamagedState,
    EmbedderChanged,
    HomeBusy,
    ModelUnavailable,
    Notify,
    from_the_extra,
)
from stillhouse.llm.chat import ChatModel, Task
from stillhouse.llm.embedding import Embedder, Space, measure_space
from stillhouse.llm.prompts import Prompts, slot_problem
from stillhouse.llm.vectors import Vector
from stillhouse.memory.log import EpisodeLog
from stillhouse.memory.memory import UNFILED, UNINDEXED, UNSORTED, UNSPANNED, Memory, Redo
from stillhouse.memory.vector_table import EXCERPTS, INDEXED, PATTERNS, Indexed
from stillhouse.persona.files import Files, read_files
from stillhouse.persona.gate import Gate
from stillhouse.persona.history import History
from stillhouse.persona.proposals import Proposals
from stillhouse.persona.standing import Standing
from stillhouse.persona.templates import install_template
from stillhouse.progress import Progress, no_progress
from stillhouse.runs.admission import Admission
from stillhouse.runs.driver import Driver
from stillhouse.runs.pipeline import AnyResult, Pipeline
from stillhouse.runs.runs import AnySnapshot, Runs
from stillhouse.runs.steps import Background, Workers
from stillhouse.store.database import Database
from stillhouse.store.files import expanded, write_atomically
from stillhouse.store.home import HOME_FORMAT, REPAIR, Home
from stillhouse.store.lock import WAIT_SECONDS, shared_lock, writer_lock
from stillhouse.store.outdated import outdated_copies
from stillhouse.store.packaged import copies, follow_package, retire_prompts, unrelated_sentences
from stillhouse.store.records import utc_now
from stillhouse.store.settings import Sampling, Settings, load_settings, retire_settings, secret_values, settings_file
from stillhouse.store.silence import note_silence
from stillhouse.store.upgrading import upgrade_prompts

if TYPE_CHECKING:
    from stillhouse.backends.qdrant import QdrantIndex

PERSONA_SHARE = 0.6
HOME_LOCK = "lock"
WORK_LOCK = "work.lock"
URGENT_LOCK = "urgent.lock"


def create_home(home: Home, character: dict[str, str]) -> bool:
    """Write whatever a home lacks, and keep what it has. Return whether it got this character."""
    if home.manifest_file.exists():
        home.check_state()
    for folder in (home.root, home.state):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with writer_lock(home.state, "init"):
        home.start_state()
        if not home.settings_file.exists():
            write_atomically(home.settings_file, settings_file(Settings()))
        _follow_package(home)
        if EpisodeLog(home.episodes).files():
            home.require_database()
            return False  # It has lived, so the next command brings its database up to date.
        with Database(home.database_file) as database:
            _migrate(database)
            for work in (UNSORTED, UNFILED):  # It holds nothing yet.
                database.set_fact(work, "")
            history = History(home, database, catch_up=lambda: None)
            installed = not history.audit.revisions() and install_template(home.root, character)
            with history.transaction(utc_now()):  # It records the character as the first revision.
                return installed


@dataclass
class Shared:
    """What all the workspaces of one process have in common."""

    workers: Workers | None = None
    admission: Admission = field(default_factory=Admission)
    vectors: dict[Indexed, LoadedVectors] = field(default_factory=lambda: {it: LoadedVectors(it) for it in INDEXED})
    index_lock: Lock = field(default_factory=Lock)


@dataclass
class Tenancy:
    """For a workspace in a server, which holds the home's lock on behalf of all its threads."""

    promised_id: str | None = None
    """The id under which a client is waiting for the next run."""


class Upkeep(NamedTuple):
    """The work on a home that spans the features. They are built on a workspace, so it is handed in."""

    redo: Redo
    settle_decisions: Callable[[Memory, datetime], None]
    finish_erasure: Callable[["Workspace"], None]


class Workspace:
    """`open_workspace` makes one."""

    def __init__(
        self,
        home: Home,
        environment: Mapping[str, str],
        notify: Notify,
        clock: Callable[[], datetime],
        upkeep: Upkeep,
        shared: Shared | None = None,
        tenancy: Tenancy | None = None,
    ) -> None:
        home.check_state()
        home.require_database()
        self.home = home
        self.environment = environment
        self.shared = shared or Shared()
        self.shared.admission.urgent_file = home.state / URGENT_LOCK
        self.notify = notify
        self.clock = clock
        self._upkeep = upkeep
        self._tenancy = tenancy
        self._locks_held = {HOME_LOCK} if tenancy else set()
        self.settings = load_settings(home.settings_file, environment)
        self.secrets = secret_values(environment)
        self.database = Database(home.database_file)
        index = self.exact_index(PATTERNS)
        self.memory = Memory(self.database, EpisodeLog(home.episodes), index, home.manifest().state_id, upkeep.redo)
        try:
            self._recover()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.database.close()
        if "server" in self.__dict__:
            self.server.close()
        for index in self.__dict__.get("qdrant", {}).values():
            index.close()

    def exact_index(self, indexed: Indexed) -> NumpyIndex:
        return NumpyIndex(self.database, self.shared.vectors[indexed])

    @cached_property
    def server(self) -> Models:
        return Models(self.settings.model, partial(note_silence, self.home))

    @property
    def reranker_folder(self) -> Path:
        chosen = self.settings.model.reranker
        return self.home.root / expanded(chosen) if chosen else fetched_models() / RERANKER

    def reranker(self) -> Reranker:
        return reranker_in(self.reranker_folder)

    @property
    def workers(self) -> Workers | None:
        """They have only Ollama, so with another backend the steps run here."""
        return self.shared.workers if self.settings.model.backend == "ollama" else None

    @property
    def vault(self) -> Path:
        return self.home.root / expanded(self.settings.contemplation.folder)

    @property
    def is_laboratory(self) -> bool:
        return bool(self.database.fact("laboratory"))

    @property
    def standing(self) -> Standing:
        return Standing(self.memory, self.settings)

    @cached_property
    def qdrant(self) -> "dict[Indexed, QdrantIndex]":
        url = self.environment.get("QDRANT_URL", "").strip()
        if not url:
            return {}
        with from_the_extra("qdrant"):
            from stillhouse.backends.qdrant import QdrantIndex

        key = self.environment.get("QDRANT_API_KEY", "").strip()
        name = f"stillhouse-{self.home.manifest().state_id}"
        collections = {PATTERNS: name, EXCERPTS: f"{name}-excerpts"}
        return {indexed: QdrantIndex(url, key, collections[indexed], self.database, indexed) for indexed in INDEXED}

    @cached_property
    def gate(self) -> Gate:
        # From the settings alone, so that the owner can decide while the model server is away.
        model = ChatModel(name="", digest="", context_tokens=self.settings.model.context_tokens)
        budget = int(Task.of(model, self.settings.chat, {}).prompt_tokens * PERSONA_SHARE)
        history = History(self.home, self.database, lambda: self.memory.catch_up(self.notify))
        return Gate(self.memory, history, Proposals(self.database), budget)

    def driver(self, *, in_background: bool) -> Driver:
        shared = self.shared
        seconds = self.settings.model.timeout_seconds
        background = Background(shared.admission, self.workers, seconds, self.notify) if in_background else None
        promised_id = self._tenancy.promised_id if self._tenancy else None
        return Driver(self.memory, self.server, self.secrets, self.clock, self.notify, background, promised_id)

    def run_once(
        self,
        pipeline: Pipeline[AnySnapshot, AnyResult],
        snapshot: AnySnapshot,
        progress: Progress = no_progress,
        *,
        in_background: bool = False,
    ) -> AnyResult:
        return self.driver(in_background=in_background).once(pipeline, snapshot, progress)

    def drop_expired(self) -> None:
        """Old runs' journals, and the excerpts of old engagements."""
        settings = self.settings.memory
        Runs(self.database).prune_journals(self._days_ago(settings.journal_days))
        with self.database.transaction():
            self.memory.excerpts.drop_fleeting(self._days_ago(settings.engagement_days))

    def _days_ago(self, days: int) -> datetime:
        """0 means for ever."""
        return self.clock() - timedelta(days=days) if days else datetime.min.replace(tzinfo=UTC)

    def read_character(self) -> Files:
        """For a reader: the files as they stand, with the owner's edits recorded unless another process is writing."""
        self.write_if_free("history", lambda: self.gate.record_edits(self.clock()))
        return read_files(self.home.root)

    @contextmanager
    def _locked(self, name: str, lock: AbstractContextManager[None]) -> Iterator[None]:
        """Hold a lock, unless this workspace holds it already."""
        with ExitStack() as stack:
            if name not in self._locks_held:
                stack.enter_context(lock)
                self._locks_held.add(name)
                stack.callback(self._locks_held.remove, name)
            yield

    def write_if_free(self, purpose: str, write: Callable[[], object]) -> None:
        """For a reader's bookkeeping, which must neither wait for a writer nor fail on a full or read-only disk."""
        with (
            suppress(HomeBusy, OSError, DamagedState),
            self._locked(HOME_LOCK, writer_lock(self.home.state, purpose, wait=0)),
            self.database.transaction(),
        ):
            write()

    @contextmanager
    def writing(self, purpose: str, *, wait: float = WAIT_SECONDS, alone: bool = False) -> Iterator[None]:
        """Hold the lock, beside other commands unless `alone`, and first bring the state up to date."""
        lock = self._alone(purpose, wait) if alone else shared_lock(self.home.state, purpose, self._tidy, wait=wait)
        with self._locked(HOME_LOCK, lock):
            self._catch_up()
            yield

    @contextmanager
    def working(self, purpose: str, *, wait: float = WAIT_SECONDS, alone: bool = False) -> Iterator[None]:
        """For work that must not overlap other such work. Decisions and answers go on beside it."""
        lock = writer_lock(self.home.state, purpose, wait=wait, name=WORK_LOCK)
        with self.writing(purpose, wait=wait, alone=alone), self._locked(WORK_LOCK, lock):
            yield

    def prompts(self) -> Prompts:
        return Prompts.resolve(copies(self.home))

    def checked_prompts(self) -> dict[str, str]:
        return self.prompts().checked(self.notify)

    def chat_model(self, name: str = "") -> ChatModel:
        return ChatModel.of(self.server.describe(name or self.settings.model.chat), self.settings.model)

    def task(self, sampling: Sampling, model: str = "") -> Task:
        return Task.of(self.chat_model(model), sampling, self.checked_prompts())

    def stored_embedder(self) -> Embedder | None:
        """The embedder that made the stored vectors, if there are any. It has to be the configured one."""
        stored = self.memory.vectors.active()
        if stored is None or self.memory.vectors.is_empty():
            return None
        info = self.server.describe(self.settings.model.embedding)
        if info.digest != stored.space.digest:
            raise EmbedderChanged(
                f"they are from {stored.space.model} ({stored.space.digest[:12]}), "
                f"and this is {info.name} ({info.digest[:12]})"
            )
        return Embedder(self.server, stored.space.model_copy(update={"model": info.name}))

    def embed_patterns(self, progress: Progress) -> Embedder:
        """Give a vector to each pattern that waits for one. A home with no vectors adopts the configured embedder."""
        vectors = self.memory.vectors
        embedder = self.stored_embedder()
        if embedder is None:
            active = vectors.active()
            name = self.settings.model.embedding
            if active and (active.space.model, active.space.digest) == (name, self.server.describe(name).digest):
                embedder = Embedder(self.server, active.space)
            else:
                embedder = Embedder(self.server, self.measure_space())
                with self.database.transaction():
                    if vectors.is_empty():  # Another thread may have been quicker.
                        vectors.activate(vectors.draft(embedder.space))
        active = vectors.active()
        assert active
        vectors.fill(active.number, embedder, progress)
        return embedder

    def embed_excerpts(self, progress: Progress, *, in_background: bool = False) -> None:
        if self.memory.excerpt_vectors.waiting():
            embedder = self.embed_patterns(progress)
            active = self.memory.vectors.active()
            assert active
            admission = self.shared.admission

            def giving_way(texts: Sequence[str]) -> list[Vector | None]:
                return admission.in_background(partial(embedder.documents, texts))

            self.memory.excerpt_vectors.fill(
                active.number, giving_way if in_background else embedder.documents, progress
            )

    def measure_space(self) -> Space:
        info = self.server.describe(self.settings.model.embedding)
        if info.lacks("embedding"):
            raise ModelUnavailable(f"{info.name} is not an embedder. Set OLLAMA_EMBEDDING_MODEL to one.")
        return measure_space(self.server, info, unrelated_sentences())

    @contextmanager
    def _alone(self, purpose: str, wait: float) -> Iterator[None]:
        with writer_lock(self.home.state, purpose, wait=wait):
            self._tidy()
            yield

    def _catch_up(self) -> None:
        if self.database.fact(UNINDEXED):
            self.memory.index_texts(self._days_ago(self.settings.memory.engagement_days))
        if self.database.fact(UNSPANNED):
            self.memory.complete_spans()
        self.memory.catch_up(self.notify)
        if self.gate.history.was_interrupted:
            self.gate.history.recover()
        self._upkeep.settle_decisions(self.memory, self.clock())

    def _tidy(self) -> None:
        """What only a writer that has the home to itself may do."""
        _migrate(self.database)
        with suppress(OSError):  # A file that cannot be written is still read as if it had been.
            if retire_settings(self.home.settings_file):
                self.notify(f"Retired settings in {self.home.settings_file} were converted or removed.")
        with suppress(BadInput):  # An unreadable prompt is reported by whatever needs it.
            _follow_package(self.home)
        self._catch_up()
        for upload in self.home.state.glob(".upload-*"):
            upload.unlink()
        if self.memory.erasing():
            try:
                self._upkeep.finish_erasure(self)
                self.notify("Finished an erasure that was interrupted.")
            except (DamagedState, HomeBusy, OSError) as error:
                self.notify(f"An erasure is not finished, and is tried again at the next write. {error}")
        if outdated_copies(self.home):
            self.notify("Some backups still hold what you erased. `stillhouse backup` replaces them.")

    def _is_unsettled(self) -> bool:
        memory = self.memory
        is_upgrading = any(map(self.database.fact, ("unlogged_decisions", UNINDEXED, UNSORTED, UNFILED)))
        return bool(memory.is_behind_log() or self.gate.history.was_interrupted or memory.erasing() or is_upgrading)

    def _recover(self) -> None:
        if not self.database.is_current:
            if self.database.version == 0:
                raise DamagedState(f"{self.database.path} is empty. {REPAIR}")
            with self.writing("upgrade", alone=True):
                pass
        elif self._is_unsettled() or self.home.manifest().format < HOME_FORMAT:
            # If a writer is at work, the log is ahead only for a moment, and is not ours to mend.
            with suppress(HomeBusy), self.writing("recovery", wait=0, alone=True):
                pass


def _migrate(database: Database) -> None:
    database.migrate()
    Runs(database).ensure_secret()


def _follow_package(home: Home) -> None:
    upgrade_prompts(home)
    retire_prompts(home)
    follow_package(home, [copy for copy in copies(home) if not slot_problem(copy)])
