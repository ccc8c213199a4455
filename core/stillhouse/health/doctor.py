"""Checks the home, the model server and the machine. Every finding that needs a fix names it."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing
from datetime import timedelta
from pathlib import Path
from typing import Literal

from stillhouse.backends.checker import Checker, has_a_checker
from stillhouse.backends.deadlines import within
from stillhouse.backends.encoder import loaded
from stillhouse.backends.fetched import CHECKER, FINDER, MULTILINGUAL_CHECKER, fetch_command, fetched_models
from stillhouse.backends.finder import Finder
from stillhouse.backends.models import Models, outside_backend
from stillhouse.backends.ollama import QWEN_MINIMUM_VERSION, Ollama, outdated_for
from stillhouse.backup import last_backup, verify_state
from stillhouse.deployment import Speed, deployment_of, known_speed, probe, remark_on, time_model
from stillhouse.errors import Cancelled, ModelUnavailable, StillhouseError, unheard
from stillhouse.exam import last_sitting
from stillhouse.health.languages import has_other_languages, language_advice
from stillhouse.llm.chat import ChatModel
from stillhouse.llm.fitness import Fitness, fitness_of
from stillhouse.llm.prompts import Prompts
from stillhouse.llm.protocol import EmbedRequest, ModelInfo
from stillhouse.memory.memory import Memory
from stillhouse.memory.noise import share_warning
from stillhouse.opening import open_workspace
from stillhouse.persona.files import read_files
from stillhouse.persona.persona import Persona, problems_in
from stillhouse.runs.admission import Admission, Priority
from stillhouse.search import read_seeds
from stillhouse.store.home import REPAIR, Home
from stillhouse.store.records import Record, utc_now
from stillhouse.store.settings import ModelSettings, Settings, load_settings
from stillhouse.workspace import Shared, Workspace

GIGABYTE = 10**9
MEMORY_BESIDE_WEIGHTS = 2 * GIGABYTE  # The context's cache, the runner and the system.
OLD_BACKUP_HOURS = 48
PROBE_SECONDS = 60.0
ON_A_MAC = sys.platform == "darwin"
MAC_SETTINGS = (
    "Ollama's Mac app ignores the shell's variables. To switch its cloud models off, put "
    '{"disable_ollama_cloud": true} in ~/.ollama/server.json, and restart it.'
)
MAC_CACHE = (
    "Ollama may also keep 8 GiB of old prompts, which `ollama ps` does not show. On a Mac, "
    "`launchctl setenv LLAMA_ARG_CACHE_RAM 512` and a restart of the app cap that for a GGUF model. "
    "For an MLX model nothing does, and `ollama stop MODEL` frees it."
)

Level = Literal["ok", "note", "warning", "problem"]
Part = Literal["home", "models", "speed"]

_EXAM: dict[Fitness, tuple[Level, str]] = {
    "passed": ("ok", "has passed, so a new note of yours can replace one that it contradicts."),
    "untested": ("note", "has not sat it, so you are asked which of two notes holds. Run `stillhouse doctor --model`."),
    "failed": ("warning", "has failed, so it closes no pattern. Choose another, or run `stillhouse doctor --model`."),
}


class Finding(Record):
    subject: str
    level: Level
    message: str


def examine(home: Home, environment: Mapping[str, str], shared: Shared, part: Part | None = None) -> Iterator[Finding]:
    """Each finding as its check ends. The part `home` waits for no model, and `speed` is done only by itself."""
    if part == "speed":
        yield from _guarded("speed", lambda: _timed(home, environment, shared))
        return
    if part != "models":
        yield from _guarded("home", lambda: _home(home, environment, shared))
    if part == "home":
        return
    try:
        settings = load_settings(home.settings_file, environment)
    except (StillhouseError, OSError):
        return  # The home's finding names the setting, and without settings there is no server to ask.
    yield from _guarded("vectors", lambda: _vectors(home, environment, shared))
    yield from _guarded("ollama", lambda: _server(settings, environment, shared.admission))
    yield from _exam(home, environment, shared)
    isolation = "Embedded mode has no process isolation: any program that you run can read or change this home."
    if environment.get("STILLHOUSE_VARIANT"):
        isolation = "It runs in Compose. `make check-isolation` shows which container can reach what."
    yield _finding("isolation", "note", isolation)


def machine_memory() -> int:
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    container_limit = Path("/sys/fs/cgroup/memory.max")
    limit = container_limit.read_text().strip() if container_limit.exists() else ""
    return min(total, int(limit)) if limit.isdigit() else total


def _guarded(subject: str, check: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
    try:
        yield from check()
    except Cancelled:
        raise
    except (StillhouseError, OSError) as error:
        yield _finding(subject, "problem", str(error))


def _briefly(model: str) -> AbstractContextManager[None]:
    late = (
        f"{model} did not answer within {PROBE_SECONDS:g} seconds. If it was loading or busy, try again. "
        "If not, restart its server."
    )
    return within(PROBE_SECONDS, lambda: ModelUnavailable(late))


def _finding(subject: str, level: Level, message: str) -> Finding:
    return Finding(subject=subject, level=level, message=message)


def _home(home: Home, environment: Mapping[str, str], shared: Shared) -> Iterator[Finding]:
    notices: list[str] = []
    with closing(open_workspace(home, environment, notices.append, utc_now, shared)) as workspace:
        yield _finding("home", "ok", str(home.root))
        yield from (_finding("home", "warning", notice) for notice in notices)
        yield from _guarded("prompts", lambda: _prompts(workspace.prompts()))
        yield from _guarded("views", lambda: _views(workspace.home, workspace.memory))
        yield from _character(workspace.home, workspace.gate.budget)
        yield from _state(workspace)
        yield _backup(workspace)
        deployment = deployment_of(workspace)
        yield from (_finding("services", "problem", problem) for problem in deployment.problems)
        yield from (_finding("model", "warning", silence) for silence in deployment.silent_calls)


def _prompts(prompts: Prompts) -> Iterator[Finding]:
    yield from (_finding("prompts", "problem", error) for error in prompts.errors)
    yield from (_finding("prompts", "warning", warning) for warning in prompts.warnings)
    if not prompts.errors and not prompts.warnings:
        yield _finding("prompts", "ok", f"All {len(prompts.texts)} have their slots.")


def _views(home: Home, memory: Memory) -> Iterator[Finding]:
    yield _finding("views", "ok", f"All {len(read_seeds(home))} seeds can be read.")
    warning = share_warning(len(memory.noise.contents()), memory.episodes.count("experience"))
    if warning:
        yield _finding("noise", "warning", warning)


def _character(home: Home, budget: int) -> Iterator[Finding]:
    files = read_files(home.root)
    persona = Persona.of(files.texts)
    yield from (
        _finding("character", "problem", f"{problem} It is left out.") for problem in problems_in(persona, files)
    )
    size = (
        f"{len(persona.skills)} skill(s) and {len(persona.rules)} rule(s); about {persona.tokens} of {budget} tokens."
    )
    if persona.tokens <= budget:
        yield _finding("character", "ok", size)
    else:
        yield _finding("character", "warning", f"{size} Shorten it, or raise model.context_tokens.")


def _state(workspace: Workspace) -> Iterator[Finding]:
    state = workspace.home.state
    episodes = workspace.memory.episodes
    checked = verify_state(workspace)
    if checked.ok:
        yield _finding("log", "ok", f"{checked.records} record(s), all intact.")
    else:
        yield _finding("log", "problem", f"{checked.problems[0]} {REPAIR}")
    exposed = [path for path in (state, *state.rglob("*")) if path.exists() and path.stat().st_mode & 0o077]
    if exposed:
        yield _finding("permissions", "problem", f"Others may read {exposed[0]}. Run `chmod -R go-rwx {state}`.")
    free = shutil.disk_usage(state).free
    if free < GIGABYTE:
        yield _finding("disk", "warning", f"Only {free // 10**6} MB is free for {state}. Free some space.")
    for reason, count in episodes.failures().items():
        yield _finding("episodes", "warning", f"{count} could not be distilled. {reason}")


def _backup(workspace: Workspace) -> Finding:
    fix = "Run `stillhouse backup`. `serve` makes one each night, unless backup.keep is 0."
    last = last_backup(workspace.home, workspace.database)
    if last is None:
        return _finding("backups", "warning" if workspace.memory.episodes.head().seq else "note", f"None yet. {fix}")
    hours = max(workspace.clock() - last.made_at, timedelta()) // timedelta(hours=1)
    age = f"{hours} hour(s)" if hours < OLD_BACKUP_HOURS else f"{hours // 24} days"
    said = f"The last is {age} old, and has {last.bytes / 1e6:,.1f} MB: {last.path or 'it was downloaded'}."
    return (
        _finding("backups", "ok", said) if hours < OLD_BACKUP_HOURS else _finding("backups", "warning", f"{said} {fix}")
    )


def _vectors(home: Home, environment: Mapping[str, str], shared: Shared) -> Iterator[Finding]:
    with ExitStack() as stack:
        try:
            workspace = stack.enter_context(closing(open_workspace(home, environment, unheard, utc_now, shared)))
        except (StillhouseError, OSError):
            return  # The home's own findings say why.
        yield _reranker(workspace)
        yield _checker(workspace.memory)
        yield _finder()
        waiting = len(workspace.memory.vectors.lacking())
        if waiting:
            yield _finding("vectors", "warning", f"{waiting} pattern(s) have no vector yet. Run `stillhouse distill`.")
        try:
            workspace.server.describe(workspace.settings.model.embedding)
        except StillhouseError:
            return  # The server's own findings say why.
        embedder = workspace.stored_embedder()
        if embedder:
            space = embedder.space
            with _briefly(space.model):
                embedder.queries(["probe"])
            yield _finding("vectors", "ok", f"Made by {space.model}, in {space.dimensions} dimensions.")
            with _briefly(space.model):
                advice = language_advice(workspace.memory, embedder)
            yield from [_finding("languages", "warning", advice)] if advice else ()


def _exam(home: Home, environment: Mapping[str, str], shared: Shared) -> Iterator[Finding]:
    try:
        with closing(open_workspace(home, environment, unheard, utc_now, shared)) as workspace:
            model = workspace.chat_model()
            fitness = fitness_of(workspace.database, model)
            sitting = last_sitting(workspace)
            speed = known_speed(workspace)
    except Cancelled:
        raise
    except (StillhouseError, OSError):
        return  # The home's or the server's own findings say why.
    level, said = _EXAM[fitness]
    yield _finding("exam", level, f"{model.name} {said}")
    unmeasured = "How often it errs on your notes has not been measured. Run `stillhouse doctor --notes`."
    yield _finding("notes", "ok", sitting.remark) if sitting else _finding("notes", "note", unmeasured)
    yield _speed(speed, environment)


def _timed(home: Home, environment: Mapping[str, str], shared: Shared) -> Iterator[Finding]:
    with closing(open_workspace(home, environment, unheard, utc_now, shared)) as workspace:
        with shared.admission.turn(Priority.CHAT):
            speed = time_model(workspace)
        yield _speed(speed, environment)


def _speed(speed: Speed | None, environment: Mapping[str, str]) -> Finding:
    if speed is None:
        return _finding("speed", "note", "The model has not been timed. Run `stillhouse doctor --speed`.")
    return _finding("speed", "warning" if speed.is_slow else "ok", remark_on(speed, environment))


def _checker(memory: Memory) -> Finding:
    foreign = has_other_languages(memory)
    if foreign and not has_a_checker(MULTILINGUAL_CHECKER):
        advice = f"{foreign}, so answers about them have no source. Run `{fetch_command(MULTILINGUAL_CHECKER)}`."
        return _finding("checker", "warning", advice)
    folder = fetched_models() / (MULTILINGUAL_CHECKER if foreign else CHECKER)
    try:
        loaded(Checker, folder)
    except ModelUnavailable as error:
        return _finding("checker", "warning", f"No answer has a source. {error}")
    return _finding("checker", "ok", f"The one in {folder} checks each sentence of an answer.")


def _finder() -> Finding:
    folder = fetched_models() / FINDER
    try:
        loaded(Finder, folder)
    except ModelUnavailable as error:
        return _finding("finder", "note", f"More answers miss the point of their question. {error}")
    return _finding("finder", "ok", f"The one in {folder} checks that a fact answers its question.")


def _reranker(workspace: Workspace) -> Finding:
    try:
        workspace.reranker()
    except ModelUnavailable as error:
        level: Level = "warning" if workspace.settings.model.reranker else "note"
        return _finding("reranker", level, f"Excerpts are ranked without one. {error}")
    return _finding("reranker", "ok", f"The one in {workspace.reranker_folder} ranks the best excerpts again.")


def _server(settings: Settings, environment: Mapping[str, str], admission: Admission) -> Iterator[Finding]:
    is_relayed = environment.get("STILLHOUSE_VARIANT_OLLAMA") == "host-ollama"
    notice = outside_backend(settings.model)
    if notice:
        yield _finding("backend", "warning", notice)
    with closing(Models(settings.model)) as server:
        yield from _ollama(settings.model)
        found: list[ModelInfo] = []
        yield from _guarded("embedder", lambda: _embedder(server, settings, found))
        yield from _guarded("model", lambda: _chat_model(server, settings, found, admission))
        yield _memory(found, is_relayed=is_relayed)
    # A container cannot tell whether its host is a Mac.
    if settings.model.backend == "ollama" and (ON_A_MAC or is_relayed):
        yield _finding("memory", "note", MAC_CACHE)
        yield _finding("ollama", "note", MAC_SETTINGS)


def _ollama(settings: ModelSettings) -> Iterator[Finding]:
    if "ollama" not in (settings.backend, settings.embedding_backend):
        return
    with closing(Ollama(settings)) as server:
        version = server.version()
    if settings.backend == "ollama" and outdated_for(settings.chat, version):
        minimum = ".".join(map(str, QWEN_MINIMUM_VERSION))
        message = f"Version {version} lets qwen3.5 ignore the reply schema. Update Ollama to {minimum} or later."
        yield _finding("ollama", "problem", message)
    else:
        yield _finding("ollama", "ok", f"Version {version} at {server.url}.")


def _embedder(server: Models, settings: Settings, found: list[ModelInfo]) -> Iterator[Finding]:
    info = server.describe(settings.model.embedding)
    found.append(info)
    if info.lacks("embedding"):
        yield _finding("embedder", "problem", f"{info.name} is not an embedder. Set OLLAMA_EMBEDDING_MODEL to one.")
    else:
        # A server may list a model that it cannot embed with.
        with _briefly(info.name):
            server.embed(EmbedRequest(model=info.name, digest=info.digest, texts=("probe",)))
        yield _finding("embedder", "ok", f"{info.name} ({info.digest[:12]}).")


def _chat_model(server: Models, settings: Settings, found: list[ModelInfo], admission: Admission) -> Iterator[Finding]:
    info = server.describe(settings.model.chat)
    found.append(info)
    model = ChatModel.of(info, settings.model)
    with _briefly(info.name), admission.turn(Priority.CHAT):
        probe(server, model)
    thinking = "it does not think" if info.lacks("thinking") else "thinking is off"
    how = thinking if settings.model.backend == "ollama" else f"through the backend {settings.model.backend}"
    yield _finding("model", "ok", f"{info.name} keeps to a schema; {how}; window {model.context_tokens} tokens.")


def _memory(models: list[ModelInfo], *, is_relayed: bool) -> Finding:
    needed = sum(model.size_bytes for model in models) + MEMORY_BESIDE_WEIGHTS
    if is_relayed:
        return _finding("memory", "note", f"The models need about {needed / GIGABYTE:.1f} GB of the host's memory.")
    total = machine_memory()
    message = f"This machine has {total / GIGABYTE:.1f} GB; the installed models need about {needed / GIGABYTE:.1f} GB."
    if needed <= total:
        return _finding("memory", "ok", message)
    return _finding("memory", "warning", f"{message} If Ollama runs here, set OLLAMA_MODEL to a smaller model.")
