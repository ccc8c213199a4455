"""`society`: a folder of homes. Founding it is all that is done for them: each then beats for itself."""

from pathlib import Path

from stillhouse.errors import BadInput, Notify
from stillhouse.heartbeat.commons import FILE, commons_in
from stillhouse.heartbeat.senses import INBOX, PUBLIC
from stillhouse.persona.skills import is_name
from stillhouse.persona.templates import read_template
from stillhouse.store.files import write_atomically
from stillhouse.store.home import Home
from stillhouse.store.packaged import PACKAGED
from stillhouse.store.settings import ModelSettings, Settings, change_setting, load_settings, settings_file
from stillhouse.workspace import create_home

FOUNDERS = ("scout", "analyst", "builder")
MOST_MEMBERS = 12


def members_of(folder: Path) -> list[Home]:
    homes = [Home.locate(path.parent, {}) for path in sorted(folder.glob("[!.]*/.manifest.json"))]
    if len(homes) > MOST_MEMBERS:
        raise BadInput(f"A society may have {MOST_MEMBERS} homes, and {folder} has {len(homes)}. Move some away.")
    odd = [home.root for home in homes if not is_name(home.root.name)]
    if odd:
        raise BadInput(f"A member goes by its folder's name. Give {odd[0]} one of a-z, digits and single hyphens.")
    return homes


def convene(folder: Path, models: ModelSettings, notify: Notify) -> list[Home]:
    """Every home in the folder joins. A new folder gets a scout, an analyst and a builder, on these models."""
    if folder.exists() and not (folder / FILE).exists() and not members_of(folder) and any(folder.iterdir()):
        raise BadInput(f"{folder} holds other things. Name a new folder, or one that has homes in it.")
    if not members_of(folder):
        notify(f"Founding a society in {folder}: {', '.join(FOUNDERS)}.")
        for name in FOUNDERS:
            _found(Home.locate(folder / name, {}), models)
    with commons_in(folder, create=True) as commons:
        homes = members_of(folder)
        for home in homes:
            try:
                if load_settings(home.settings_file, {}).heartbeat.society != "..":
                    change_setting(home.settings_file, "heartbeat.society", "..")
            except BadInput as error:  # The others go on.
                notify(str(error))
            if home.root.name not in commons.summaries():
                commons.announce(home.root.name, "")  # It introduces itself at its first beat.
    return homes


def _found(home: Home, models: ModelSettings) -> None:
    create_home(home, read_template(str(PACKAGED / "society" / home.root.name)))
    write_atomically(home.settings_file, settings_file(Settings(model=models)))
    (home.root / INBOX / PUBLIC).mkdir(parents=True, exist_ok=True)
