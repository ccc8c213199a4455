"""Dangerous capabilities are absent from the code that a user installs."""

import ast
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parent.parent

# A list of what is allowed, so that a new way to run code or open a socket fails without our having foreseen it.
ALLOWED_MODULES = set(
    """base64 codecs collections contextlib dataclasses datetime difflib fcntl functools hashlib ipaddress itertools
    json logging math numpy os pathlib pydantic pydantic_core re rich secrets shutil sqlite3 stillhouse stillhouse_cli
    stillhouse_api enum sys tempfile textwrap threading time tomllib typer typing unicodedata urllib.parse
    signal stillhouse_worker yaml zlib argparse email.utils fractions operator statistics
    bisect contextvars csv gc glob gzip io tarfile shlex tomlkit stillhouse_mcp stillhouse_moltbook""".split()  # noqa: SIM905
)
NETWORK_CODE = {
    "stillhouse/backends/transport.py": {"httpx", "socket"},
    "stillhouse_cli/connection.py": {"httpx"},
    "stillhouse_cli/fetching.py": {"httpx"},
    "stillhouse/backends/qdrant.py": {"qdrant_client"},
    "stillhouse_moltbook/client.py": {"httpx"},
    "stillhouse_moltbook/home.py": {"httpx"},
    **{f"stillhouse_worker/{name}.py": {"redis", "rq"} for name in ("dispatcher", "queue", "worker")},
    "stillhouse_api/server.py": {"socket", "uvicorn"},
}
CONFINED = {
    "stillhouse/store/files.py": {"chardet"},
    "stillhouse/text/times.py": {"dateutil"},
    "stillhouse/text/dates.py": {"dateparser", "dateutil"},
    "stillhouse/importing/archives.py": {"zipfile"},
    "stillhouse/importing/json_files.py": {"ijson", "types"},
    "stillhouse/text/markdown.py": {"markdown_it"},
    "stillhouse_cli/keyboard.py": {"select", "termios"},
    "stillhouse_api/lanes.py": {"asyncio"},
    "stillhouse_api/streaming.py": {"asyncio"},
    "stillhouse_api/routes/mcp.py": {"asyncio"},
    "stillhouse_api/binding.py": {"inspect"},
    "stillhouse_api/console/rendering.py": {"jinja2", "markdown_it", "markupsafe"},
    "stillhouse_api/console/citing.py": {"markupsafe"},
    "stillhouse/deployment/speed.py": {"platform"},
    "stillhouse/backends/reranker.py": {"concurrent.futures", "onnxruntime", "tokenizers"},
    "stillhouse/backends/encoder.py": {"safetensors", "tokenizers"},
    "stillhouse/checking/details.py": {"decimal"},
    "stillhouse/exam/notes.py": {"random"},
    "stillhouse/recall/gate.py": {"rank_bm25"},
    "stillhouse/backends/plugins.py": {"importlib.metadata"},
    "stillhouse_mcp/server.py": {"mcp.server", "mcp.server.mcpserver.exceptions", "mcp.types"},
    "stillhouse_mcp/over_http.py": {"mcp.server", "mcp.server.transport_security"},
}
FOR_READERS = set(
    """calendar ctypes decimal email email.message email.parser html lxml posixpath pypdfium2 selectolax vobject
    webencodings zoneinfo""".split()  # noqa: SIM905
)
# PDFium is called with these. The rest of ctypes can load any library.
ALLOWED_FROM_CTYPES = {"POINTER", "c_float", "c_int", "c_uint", "c_ushort", "cast", "create_string_buffer"}
WEB_FRAMEWORK = {"fastapi", "prometheus_client", "starlette"}
ALLOWED_FROM_SOCKET = {"create_server", "socket", "IPPROTO_TCP", "TCP_NODELAY", "SHUT_RDWR"}
ALLOWED_FROM_ASYNCIO = {"FIRST_COMPLETED", "Semaphore", "create_task", "wait", "wait_for", "Queue", "get_running_loop"}
ALLOWED_FROM_OS = set(
    "O_CREAT O_RDONLY O_RDWR SEEK_END close cpu_count environ fsync getpid listdir open pread sysconf".split()  # noqa: SIM905
)
ALLOWED_FROM_YAML = {"safe_load", "safe_dump", "SafeLoader", "YAMLError", "Node", "ScalarNode", "MappingNode"}
BANNED_NAMES = {"ProcessPoolExecutor", "eval", "exec", "compile", "__import__", "__builtins__", "breakpoint", "globals"}
BANNED_ATTRIBUTES = {
    "load_extension",
    "enable_load_extension",
    "from_pretrained",
    "launch",
    "edit",
    "modules",
    "ctypeslib",
    "handlers",
}
BANNED_ATTRIBUTES |= {"from_string", "compile_expression", "Template"}  # A template is code, so only ours are loaded.
NUMPY_LOADERS = {"load", "loadtxt", "genfromtxt", "lib"}


def violations(name, source):
    allowed = ALLOWED_MODULES | NETWORK_CODE.get(name, set()) | CONFINED.get(name, set())
    allowed |= WEB_FRAMEWORK if name.startswith("stillhouse_api/") else set()
    allowed |= FOR_READERS if name.startswith("stillhouse/importing/readers/") else set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names=aliases):
                modules = [alias.name for alias in aliases]
                yield from (alias.name for alias in aliases if alias.name == "os" and alias.asname)
                yield from {"ctypes"}.intersection(modules)
            case ast.ImportFrom(module=module, names=aliases):
                modules = [module]
                if module == "ctypes":
                    yield from {alias.name for alias in aliases} - ALLOWED_FROM_CTYPES
                if (
                    module in ("os", "numpy", "yaml", "asyncio", "socket")
                    or {alias.name for alias in aliases} & BANNED_ATTRIBUTES
                ):
                    yield f"from {module}"
            case _:
                modules = []
        for module in modules:
            if not {module, module.partition(".")[0]} & allowed or module.endswith(tuple(BANNED_ATTRIBUTES)):
                yield module
        match node:
            case ast.Name(id=word) if word in BANNED_NAMES:
                yield word
            case ast.Attribute(value=ast.Name(id="os"), attr=word) if word not in ALLOWED_FROM_OS:
                yield f"os.{word}"
            case ast.Attribute(value=ast.Name(id="socket"), attr=word) if word not in ALLOWED_FROM_SOCKET:
                yield f"socket.{word}"
            case ast.Attribute(value=ast.Name(id="asyncio"), attr=word) if word not in ALLOWED_FROM_ASYNCIO:
                yield f"asyncio.{word}"
            case ast.Attribute(value=ast.Name(id="np"), attr=word) if word in NUMPY_LOADERS:
                yield f"np.{word}"
            case ast.Attribute(value=ast.Name(id="yaml"), attr=word) if word not in ALLOWED_FROM_YAML:
                yield f"yaml.{word}"
            case ast.Attribute(attr=word) if word in BANNED_ATTRIBUTES:
                yield word


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel, unpacked."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def test_the_installed_source_has_no_shell_eval_pickle_or_stray_network_code(installed):
    sources = {str(path.relative_to(installed)): path.read_text() for path in installed.rglob("*.py")}
    assert {"stillhouse/agent.py", "stillhouse_cli/app.py", *NETWORK_CODE} <= sources.keys()
    assert [(name, found) for name, source in sources.items() for found in violations(name, source)] == []


@pytest.mark.parametrize(
    "source",
    [
        "import subprocess",
        "from pickle import loads",
        "import os\nos.system('ls')",
        "from os import popen",
        "import os as system",
        "run = eval",
        "import importlib",
        "import socket",
        "yaml.unsafe_load(text)",
        "import httpx",
        "from urllib.request import urlopen",
        "from logging import handlers",
        "np.load('file', allow_pickle=True)",
        "typer.launch('file')",
    ],
)
def test_the_check_notices(source):
    assert list(violations("stillhouse/memory/search.py", source))


@pytest.mark.parametrize("source", ["import ctypes", "from ctypes import CDLL"])
def test_a_reader_cannot_load_a_library(source):
    assert list(violations("stillhouse/importing/readers/pdf/words.py", source))


def test_the_wheel_makes_a_home_from_its_own_prompts(installed, tmp_path, home):
    script = "import stillhouse; stillhouse.Agent.init(); print(stillhouse.__file__)"
    result = subprocess.run([sys.executable, "-c", script], cwd=installed, check=True, capture_output=True, text=True)
    assert result.stdout.startswith(str(installed))
    assert (home / "prompts" / "distill.md").read_text() == (CHECKOUT / "prompts/pipeline/distill.md").read_text()
    assert [path.name for path in installed.iterdir() if not path.name.startswith("stillhouse")] == []
    assert all(
        (installed / "stillhouse_api/console" / name).exists() for name in ("templates/chat.html", "static/console.js")
    )


def test_the_public_names_are_deliberate():
    import stillhouse
    from stillhouse import backend

    assert stillhouse.__all__ == ["Agent", "StillhouseError"]
    assert backend.__all__ == ["CallFailed", "ChatReply", "ChatRequest", "ModelInfo", "ModelUnavailable", "TooLong"]
