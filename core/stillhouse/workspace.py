"""An open home: the one place where the stores and the real backends are wired together."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property

from stillhouse.backends.numpy_index import NumpyIndex
from stillhouse.backends.ollama import Ollama
from stillhouse.errors import BadInput, DamagedState, EmbedderChanged, HomeBusy, ModelUnavailable, Notify
from stillhouse.llm.chat import ChatModel
from stillhouse.llm.embedding import Embedder, Space, measure_space
from stillhouse.llm.prompts import Prompts, slot_problem
from stillhouse.memory.log import EpisodeLog
from stillhouse.memory.memory import Memory
from stillhouse.runs.progress import Progress
from stillhouse.runs.runs import Runs
from stillhouse.store.database import Database
from stillhouse.store.files import write_atomically
from stillhouse.store.home import Home
from stillhouse.store.lock import WAIT_SECONDS, writer_lock
from stillhouse.store.packaged import character_folder, copies, copy_character, follow_package, unrelated_sentences
from stillhouse.store.settings import default_settings_file, load_settings, secret_values


def create_home(home: Home, template: str) -> None:
    """Write whatever a home lacks, and keep what it has."""
    character = character_folder(template)
    if home.manifest_file.exists():
        home.check_state()
    for folder in (home.root, home.state):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with writer_lock(home.state, "init"):
        home.start_state()
        if not home.settings_file.exists():
            write_atomically(home.settings_file, default_settings_file())
        copy_character(home, character)
        _follow_package(home)
        with Database(home.database_file) as database:
            _migrate(database)


class Workspace:
    def __init__(
        self, home: Home, environment: Mapping[str, str], notify: Notify, clock: Callable[[], datetime]
    ) -> None:
        home.check_state()
        self.home = home
        self.notify = notify
        self.clock = clock
        self._holds_lock = False
        self.settings = load_settings(home.settings_file, environment)
        self.secrets = secret_values(environment)
        self.database = Database(home.database_file)
        self.memory = Memory(self.database, EpisodeLog(home.episodes), NumpyIndex(self.database))
        try:
            self._recover()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.database.close()
        if "server" in self.__dict__:
            self.server.close()

    @cached_property
    def server(self) -> Ollama:
        return Ollama(self.settings.model)

    @contextmanager
    def _locked(self, purpose: str, wait: float) -> Iterator[None]:
        """Hold the writer's lock, unless this workspace holds it already."""
        if self._holds_lock:
            yield
            return
        with writer_lock(self.home.state, purpose, wait=wait):
            self._holds_lock = True
            try:
                yield
            finally:
                self._holds_lock = False

    def write_if_free(self, purpose: str, write: Callable[[], None]) -> None:
        """For a reader's bookkeeping, which must neither wait for a writer nor fail on a full or read-only disk."""
        with suppress(HomeBusy, OSError, DamagedState), self._locked(purpose, 0), self.database.transaction():
            write()

    @contextmanager
    def writing(self, purpose: str, *, wait: float = WAIT_SECONDS) -> Iterator[None]:
        """Hold the lock, and first bring the state and the packaged files up to date."""
        with self._locked(purpose, wait):
            _migrate(self.database)
            self.memory.catch_up(self.notify)
            with suppress(BadInput):  # An unreadable prompt is reported by whatever needs it.
                _follow_package(self.home)
            yield

    def prompts(self) -> Prompts:
        return Prompts.resolve(copies(self.home))

    def chat_model(self) -> ChatModel:
        return ChatModel.of(self.server.describe(self.settings.model.chat), self.settings.model)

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
        if (embedder := self.stored_embedder()) is None:
            embedder = Embedder(self.server, self.measure_space())
            vectors.activate(vectors.draft(embedder.space))
        active = vectors.active()
        assert active
        vectors.fill(active.number, embedder, progress)
        return embedder

    def measure_space(self) -> Space:
        info = self.server.describe(self.settings.model.embedding)
        if info.lacks("embedding"):
            raise ModelUnavailable(f"{info.name} is not an embedder. Set OLLAMA_EMBEDDING_MODEL to one.")
        return measure_space(self.server, info, unrelated_sentences())

    def _recover(self) -> None:
        if not self.database.is_current:
            if self.database.version == 0:
                self.notify(
                    f"{self.database.path} was missing or empty. Episodes and notes are restored from the log. "
                    "To get the distilled patterns back, restore a backup or run `stillhouse distill`."
                )
            with self.writing("upgrade"):
                pass
        elif self.memory.is_behind_log():
            # If a writer is at work, the log is ahead only for a moment, and is not ours to mend.
            with suppress(HomeBusy), self.writing("recovery", wait=0):
                pass


def _migrate(database: Database) -> None:
    database.migrate()
    Runs(database).ensure_secret()


def _follow_package(home: Home) -> None:
    follow_package(home, [copy for copy in copies(home) if not slot_problem(copy)])
