"""A home on a real model, served by the private Ollama or by llama.cpp."""

import json
from contextlib import ExitStack, contextmanager
from pathlib import Path

from deploy import llama_server, local_ollama, small_models
from stillhouse import Agent

TEMPLATE = Path(small_models.__file__).with_name("smollm3.jinja")
LLAMA_OPTIONS = ("-c", "16384", "-np", "1", "--chat-template-file", str(TEMPLATE))


def add_server_option(parser):
    parser.add_argument("--llama-server", type=Path, help="this program runs the reference model, instead of Ollama")


@contextmanager
def home_on(model, folder, program, template=None):
    """Yields the environment to open it with."""
    local_ollama.exit_on_signals()
    with ExitStack() as stack:
        url = stack.enter_context(local_ollama.serving())
        small_models.ensure(url, model, small_models.EMBEDDER)
        environment = {
            "OLLAMA_BASE_URL": url,
            "OLLAMA_MODEL": model.name,
            "OLLAMA_EMBEDDING_MODEL": small_models.EMBEDDER.name,
        }
        settings = ""
        if program:
            chat = stack.enter_context(llama_server.serving(model, *LLAMA_OPTIONS, program=program))
            settings = f'[model]\nbackend = "openai"\nopenai_url = "{chat}"\n'
        (Agent.init(folder, template=template, environment=environment) / "stillhouse.toml").write_text(settings)
        yield environment


def remembered(path, names, work):
    """What `work` gives for each name. It is kept in a file, so that a run which broke off goes on."""
    known = dict(map(json.loads, path.read_text().splitlines())) if path.exists() else {}
    for name in names:
        if name not in known:
            known[name] = work(name)
            with path.open("a") as file:
                file.write(json.dumps([name, known[name]]) + "\n")
        yield known[name]
