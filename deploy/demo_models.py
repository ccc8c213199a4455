"""Gets the demo its models: the configured ones if this machine can run them, and otherwise the small ones."""

import shutil
from contextlib import ExitStack, closing
from pathlib import Path

import httpx

from deploy import local_ollama, small_models
from deploy.conda_forge import STACK, SetupFailed, say
from stillhouse.backends.ollama import Ollama, outdated_for
from stillhouse.errors import ModelUnavailable
from stillhouse.health.doctor import GIGABYTE, machine_memory
from stillhouse.store.records import Record
from stillhouse.store.settings import ModelSettings, load_settings
from stillhouse_cli.terminal import progress_bar

DEFAULT_MODEL_MEMORY = 12 * GIGABYTE
DEFAULT_MODEL_DISK = 8 * GIGABYTE
SMALL_MODELS_MEMORY = 3 * GIGABYTE  # 0.8 GB of weights, and 2 GB beside them.

# On a CPU the small model reads short prompts much faster.
SMALL_SETTINGS = """\
[model]
chat = "{chat}"
embedding = "{embedding}"
context_tokens = 4096

[distill]
batch_characters = 5000
least_worth = 0  # It cannot tell chatter from a lesson.

[evolve]
comparisons = 0  # Its verdicts are near chance, and would close good patterns.

[insight]
temperature = 0  # When it samples, it now and then writes no usable skill.

[chat]
reply_tokens = 256
episodes = 2
patterns = 3
"""


def get_ready(stack: ExitStack, home: Path, environment: dict[str, str], *, small: bool) -> None:
    """Point the home and the environment at them."""
    settings = load_settings(home / "stillhouse.toml", environment).model
    is_private = not is_running(settings)
    if is_private:
        settings = settings.model_copy(update={"base_url": stack.enter_context(local_ollama.serving())})
        stack.callback(say, "The private Ollama stops now. `make ollama` starts it again.")
    server = stack.enter_context(closing(Ollama(settings)))
    environment["OLLAMA_BASE_URL"] = server.url
    say(f"Using {'a private' if is_private else 'the running'} Ollama {server.version()} at {server.url}.")

    obstacle = "SMALL=1 was given" if small else obstacle_to_models(server, settings)
    if obstacle:
        require_memory_for_small_models()
        say(f"Using the small models instead of {settings.chat}, because {obstacle}.")
        say("They show that the machinery works. Their lessons are mostly copied sentences, far below a 9B model's.")
        small_models.ensure(server.url, small_models.CHAT, small_models.EMBEDDER)
        names = {"chat": small_models.CHAT.name, "embedding": small_models.EMBEDDER.name}
        (home / "stillhouse.toml").write_text(SMALL_SETTINGS.format(**names))
        say("The starter skills are left out, since a model this small copies a skill that it is shown.")
        shutil.rmtree(home / "skills")
        for name in ("OLLAMA_MODEL", "OLLAMA_EMBEDDING_MODEL"):
            environment.pop(name, None)


def is_running(settings: ModelSettings) -> bool:
    with closing(Ollama(settings.model_copy(update={"retries": 0}))) as server:
        try:
            server.version()
        except ModelUnavailable:
            return False
    return True


def obstacle_to_models(server: Ollama, settings: ModelSettings) -> str | None:
    """Get the configured models ready, or say why that cannot be done."""
    is_default = settings.chat == ModelSettings().chat
    version = server.version()
    if outdated_for(settings.chat, version):
        return f"Ollama {version} is too old to hold it to a schema (install a current one from ollama.com)"
    if is_default and machine_memory() < DEFAULT_MODEL_MEMORY:
        return f"this machine has less than {DEFAULT_MODEL_MEMORY // GIGABYTE} GB of memory"
    for model in (settings.embedding, settings.chat):
        try:
            server.describe(model)
        except ModelUnavailable:
            if is_default and shutil.disk_usage(STACK.parent).free < DEFAULT_MODEL_DISK:
                return f"less than {DEFAULT_MODEL_DISK // GIGABYTE} GB of disk is free"
            failure = pull(server.url, model)
            if failure:
                return f"{model} could not be downloaded ({failure})"
    return None


def require_memory_for_small_models() -> None:
    memory = machine_memory()
    if memory < SMALL_MODELS_MEMORY:
        raise SetupFailed(
            f"This machine has {memory / GIGABYTE:.1f} GB of memory. Even the small models need "
            f"{SMALL_MODELS_MEMORY // GIGABYTE} GB, and {ModelSettings().chat} needs "
            f"{DEFAULT_MODEL_MEMORY // GIGABYTE} GB. Run the demo on a machine with more."
        )


class PullUpdate(Record):
    status: str = ""
    error: str | None = None
    total: int = 0
    completed: int = 0


def pull(url: str, model: str) -> str | None:
    """Have Ollama download a model. Return the reason if it cannot."""
    try:
        with (
            httpx.stream("POST", f"{url}/api/pull", json={"model": model}, timeout=120, trust_env=False) as response,
            progress_bar() as progress,
        ):
            for update in map(PullUpdate.model_validate_json, response.iter_lines()):
                if update.error or update.status == "success":
                    return update.error
                if update.completed >= 10**6:
                    progress(f"Downloading {model} (MB)", update.completed // 10**6, update.total // 10**6)
    except (httpx.HTTPError, ValueError) as error:
        return str(error)
    return "the download ended early"
