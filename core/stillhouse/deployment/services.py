"""How a home is being run, and the state of the services around it."""

from contextlib import closing

from stillhouse.backends.models import Models, outside_backend
from stillhouse.errors import BadInput, StillhouseError
from stillhouse.outbox import AdapterState, adapter_state
from stillhouse.recall import index_problem
from stillhouse.store.records import Record
from stillhouse.store.settings import ModelSettings
from stillhouse.store.silence import noted_silence
from stillhouse.workspace import Workspace

EMBEDDED = "embedded"
GLANCE_SECONDS = 2


class Deployment(Record):
    variant: str
    workers: int | None
    """None if steps run in this process."""
    index: str
    adapter: AdapterState | None
    problems: list[str]
    backend: str = "ollama"
    backend_notice: str | None = None
    """Set if the backend is another package's, which may send prompts away."""
    laboratory: bool = False
    silent_calls: list[str] = []
    """Those that the model has left without a word for a while, here or on a worker."""


def deployment_of(workspace: Workspace) -> Deployment:
    # Each Compose file that makes a variant sets a variable of its own.
    parts = [value for name, value in sorted(workspace.environment.items()) if name.startswith("STILLHOUSE_VARIANT")]
    problems = [index_problem(workspace)]
    workers = None
    if workspace.workers:
        workers = workspace.workers.count()
        if workers is None:
            problems.append("Redis does not answer, so runs wait. Start it, or check REDIS_URL.")
        elif not workers:
            problems.append("No worker is connected, so runs wait. Start one.")
        workers = workers or 0
    try:
        backend_notice = outside_backend(workspace.settings.model)
    except BadInput as error:
        backend_notice = None
        problems = [*problems, str(error)]
    return Deployment(
        backend=workspace.settings.model.backend,
        backend_notice=backend_notice,
        silent_calls=silent_calls(workspace),
        laboratory=workspace.is_laboratory,
        variant=" + ".join(filter(None, parts)) or EMBEDDED,
        workers=workers,
        index="qdrant" if workspace.qdrant else "exact scan",
        adapter=None
        if {"air-gapped", "sealed"}.intersection(parts)
        else adapter_state(workspace.database, workspace.clock()),
        problems=list(filter(None, problems)),
    )


def silent_calls(workspace: Workspace) -> list[str]:
    on_workers = workspace.workers.silent_calls() if workspace.workers else []
    return list(filter(None, [noted_silence(workspace.home), *on_workers]))


def model_problem(settings: ModelSettings) -> str | None:
    """A quick look at whether the server answers and has both models. `doctor` goes on to try them."""
    try:
        with closing(Models(settings.model_copy(update={"retries": 0, "timeout_seconds": GLANCE_SECONDS}))) as server:
            server.require(settings.chat)
            server.require(settings.embedding)
    except StillhouseError as error:
        return str(error)
    return None
