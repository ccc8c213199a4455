"""Compose's `setup`: makes the home and the secrets, and picks a model that fits. It runs before every start."""

import os
import re
import secrets
import shutil
import sys
import tomllib
from collections.abc import Mapping
from pathlib import Path

from deploy.sharing import give, share
from stillhouse import Agent, StillhouseError
from stillhouse.deployment import SMALLER_MODEL
from stillhouse.errors import BadInput, DamagedState
from stillhouse.health.doctor import GIGABYTE, machine_memory
from stillhouse.store.access import live_server, tokens
from stillhouse.store.files import read_editable, write_atomically
from stillhouse.store.home import Home
from stillhouse.store.settings import ModelSettings, load_settings

VOLUMES = Path("/volumes")
SECRETS = Path("/secrets")
CHECKOUT_FILE = Path("/srv/compose.yaml")
OUR_USER = 10001
REDIS_USER = 999
QDRANT_USER = 1000

DEFAULT_MODEL_MEMORY = 11 * GIGABYTE  # What is left of 12 GB once Docker's own machine has started.
SMALLER_MODEL_MEMORY = 7 * GIGABYTE  # An estimate: 3.7 GB of weights, the runner, and the other containers.
FALLBACK_LINE = f'chat = "{SMALLER_MODEL}"  # Chosen for lack of memory. Remove this remark to make it your choice.\n'
WINDOW_LINE = "context_tokens = 8192  # Chosen for lack of memory, likewise.\n"
FALLBACK_NOTICE = """\
Docker has {memory:.1f} GB of memory, which is too little for {default}, so {smaller} is used. To get {default}:
  - on a Mac, install Ollama and run `make up`, which is also much faster; or
  - give Docker 12 GB or more (Settings, Resources), and run `docker compose up` again; or
  - put OLLAMA_MODEL={default} in .env, to try it all the same."""
TOO_LITTLE_MEMORY = """\
Docker has {memory:.1f} GB of memory, and even {smaller} needs {needed} GB, so nothing was started. You can:
  - on a Mac, install Ollama and run `make up`; or
  - give Docker 8 GB or more, or 12 GB for {default} (Settings, Resources), and run `docker compose up` again; or
  - name a model with OLLAMA_MODEL in .env, to try it all the same."""

REDIS_SETTINGS = """\
# Nothing is kept: whatever goes missing is sent again, and steps hold raw text.
save ""
dir /data
protected-mode no
user default off
user stillhouse on >{password} ~rq:* ~stillhouse:* +@all -@dangerous +info
"""


def main() -> int:
    home = Home.locate(None, os.environ)
    if sys.argv[1:] == ["--check-models"]:
        return int(not has_models(VOLUMES))
    try:
        keep_air_gap(VOLUMES / "config" / "air-gapped", os.environ)
        make_home(home)
        notice = fit_model(home, os.environ, machine_memory())
        if notice:
            print(notice)
        write_config(load_settings(home.settings_file, os.environ).model)
        write_secrets(tokens(home, {})["adapter"])
    except StillhouseError as error:
        print(str(error).replace("/srv/home", "./home"), file=sys.stderr)
        return 1
    finally:
        share(home.root, OUR_USER, CHECKOUT_FILE.stat())
    for folder in (home.state, VOLUMES / "models", VOLUMES / "moltbook"):
        give(folder, OUR_USER)
    give(VOLUMES / "index", QDRANT_USER)
    if os.environ["STILLHOUSE_VARIANT"] == "air-gapped" and not _uses_hosts_ollama(os.environ):
        has_models(VOLUMES)  # Only a warning: the owner can still decide proposals.
    print("The home is in ./home, and is yours to edit.")
    return 0


def keep_air_gap(mark: Path, environment: Mapping[str, str]) -> None:
    """The variant is chosen in .env, and that file can be lost or left behind."""
    chosen = environment.get("STILLHOUSE_CHOSEN", "")
    if environment["STILLHOUSE_VARIANT"] == "air-gapped":
        mark.touch()
    elif mark.exists() and (not chosen or "air-gapped" in chosen or "sealed" in chosen):
        raise BadInput(
            "This deployment is air-gapped, and was started without that variant, so nothing was started. "
            "Run `deploy/variant.sh air-gapped`, or `deploy/variant.sh standard` to open it."
        )
    else:
        mark.unlink(missing_ok=True)


def make_home(home: Home) -> None:
    if live_server(home):
        return
    if home.manifest_file.exists():
        try:
            home.check_state()
        except DamagedState as error:
            raise BadInput(
                "./home belongs to a state that this deployment's volume does not hold, as after `down --volumes`. "
                "Run `make restore FILE=home/backups/...` with the newest backup. "
                "Or, to keep the character and start a new memory, remove home/.manifest.json."
            ) from error
    elif home.database_file.exists() and not home.settings_file.exists():
        raise BadInput(
            "./home is empty, and the volume holds the memory of an earlier one. "
            "Put that home back. Or, to erase the memory and the models, run `docker compose down --volumes`."
        )
    Agent.init(home.root)
    (home.root / "notes").mkdir(exist_ok=True)


def fit_model(home: Home, environment: Mapping[str, str], memory: int) -> str | None:
    """The choice is a marked line in the settings, where the owner sees it. It goes again once the default fits."""
    elsewhere = environment.get("STILLHOUSE_VARIANT_OLLAMA")
    text = read_editable(home.settings_file)
    if environment.get("STILLHOUSE_VARIANT") == "air-gapped" and not _uses_hosts_ollama(environment):
        return None  # No other model could be fetched.
    own = text.replace(FALLBACK_LINE, "").replace(WINDOW_LINE, "")
    try:
        model = tomllib.loads(own).get("model", {})
    except tomllib.TOMLDecodeError:
        return None  # Loading the settings names the line.
    is_named = environment.get("OLLAMA_MODEL", "").strip() or not isinstance(model, dict) or "chat" in model
    falls_back = not (is_named or elsewhere or memory >= DEFAULT_MODEL_MEMORY)
    names = {"default": ModelSettings().chat, "smaller": SMALLER_MODEL}
    if falls_back and memory < SMALLER_MODEL_MEMORY:
        needed = SMALLER_MODEL_MEMORY // GIGABYTE
        raise BadInput(TOO_LITTLE_MEMORY.format(memory=memory / GIGABYTE, needed=needed, **names))
    if falls_back:
        chosen = f"[model]\n{FALLBACK_LINE}{WINDOW_LINE * ('context_tokens' not in model)}"
        own, found = re.subn(r"(?m)^ *\[model\].*\n?", chosen, own, count=1)
        own = own if found else f"{own}\n{chosen}"
    if own != text:
        write_atomically(home.settings_file, own)
    return FALLBACK_NOTICE.format(memory=memory / GIGABYTE, **names) if falls_back else None


def _uses_hosts_ollama(environment: Mapping[str, str]) -> bool:
    return environment.get("STILLHOUSE_VARIANT_OLLAMA") == "host-ollama"


def has_models(volumes: Path) -> bool:
    """Whether the volume holds the models that the home is to use. It names any that it lacks."""
    held = [path.as_posix().lower() for path in (volumes / "models" / "manifests").rglob("*")]
    listed = volumes / "config" / "models"
    wanted = listed.read_text().split() if listed.exists() else [ModelSettings().chat]
    endings = {
        model: "/" + (model if ":" in model else f"{model}:latest").replace(":", "/").lower() for model in wanted
    }
    missing = [model for model, ending in endings.items() if not any(path.endswith(ending) for path in held)]
    for model in missing:
        print(
            f"This deployment does not hold {model}. Download it with `deploy/variant.sh standard` on a connected "
            "machine, or name a model that it holds with OLLAMA_MODEL in .env.",
            file=sys.stderr,
        )
    return not missing


def write_config(models: ModelSettings) -> None:
    """Copied rather than mounted from the checkout, whose files other users may not be allowed to read."""
    folder = VOLUMES / "config"
    shutil.copytree(Path(__file__).with_name("containers"), folder, dirs_exist_ok=True)
    (folder / "models").write_text(f"{models.embedding}\n{models.chat}\n")


def write_secrets(adapter_token: str) -> None:
    password = _kept_secret("redis-password")
    key = _kept_secret("qdrant-key")
    redis_url = f"export REDIS_URL=redis://stillhouse:{password}@redis:6379\n"
    consumers = {
        "api": (OUR_USER, {"env": f"{redis_url}export QDRANT_API_KEY={key}\n"}),
        "worker": (OUR_USER, {"env": redis_url}),
        "redis": (
            REDIS_USER,
            {"env": f"export REDISCLI_AUTH={password}\n", "redis.conf": REDIS_SETTINGS.format(password=password)},
        ),
        "qdrant": (QDRANT_USER, {"env": f"export QDRANT__SERVICE__API_KEY={key}\n"}),
        "adapter": (OUR_USER, {"token": adapter_token}),
    }
    for consumer, (user, files) in consumers.items():
        for name, content in files.items():
            path = SECRETS / consumer / name
            if not path.exists() or path.read_text() != content:
                write_atomically(path, content)
        give(SECRETS / consumer, user)


def _kept_secret(name: str) -> str:
    path = SECRETS / "api" / name
    if not path.exists():
        write_atomically(path, secrets.token_hex(24))
    return path.read_text()


if __name__ == "__main__":
    sys.exit(main())
