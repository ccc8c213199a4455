"""Every byte of a home, or of a part of it, for checking that nothing changed."""

from stillhouse.persona.files import CHARACTER


def character_in(home):
    """Also the files that the agent does not load, such as those beside a skill."""
    return _read(home / name for name in CHARACTER)


def owners_files_in(home):
    """The character, the settings, the prompts and whatever else lies outside the state."""
    return _read(path for path in home.iterdir() if path.name != "state")


def files_in(folder):
    return _read([folder])


def _read(places):
    paths = [path for place in places for path in (place, *place.rglob("*"))]
    # Even a reader writes to SQLite's shared memory.
    return {path: path.read_bytes() for path in paths if path.is_file() and path.suffix != ".db-shm"}
