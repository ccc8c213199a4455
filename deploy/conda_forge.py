"""Programs from conda-forge, installed into the checkout with nothing but Python."""

import asyncio
import sys
from pathlib import Path

import rattler

STACK = Path(__file__).resolve().parent.parent / ".stack"


class SetupFailed(Exception):
    """Set-up cannot go on; the message says why."""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def program(name: str, versions: str) -> Path:
    """Return the path of the program in the package of this name, installing it first if it is missing."""
    prefix = STACK / name
    installed = prefix / "installed"
    if not installed.exists():
        say(f"Installing {name} from conda-forge into {prefix} ...")
        try:
            asyncio.run(_install(f"{name} {versions}", prefix))
        except Exception as error:  # rattler's errors share no base class
            raise SetupFailed(f"Could not install {name} ({error}). Check the connection.") from error
        installed.touch()
    return prefix / "bin" / name


async def _install(spec: str, prefix: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=STACK / "cache" / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=STACK / "cache" / "packages", show_progress=False)
