import argparse
import importlib
import pkgutil
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks import formats
from stillhouse import Agent
from stillhouse.importing import ImportReport, Input, Terms, import_inputs, items_in
from stillhouse.importing.files import on_disk
from stillhouse.importing.readers.items import Unreadable


def fastest(work, times):
    """In processor time, so that a busy machine matters less."""
    taken = []
    for _ in range(times):
        started = time.process_time()
        work()
        taken.append(time.process_time() - started)
    return min(taken)


def read(path):
    items = list(items_in(Input.of(on_disk(path))))
    assert items and not any(isinstance(item, Unreadable) for item in items), items[:1]


def imported(path):
    """Up to where keywords find it. Nothing is embedded."""
    with tempfile.TemporaryDirectory() as home, Agent.open(Agent.init(home, environment={}), environment={}) as agent:
        return fastest(partial(import_inputs, agent._workspace, [Input.of(on_disk(path))], Terms(), ImportReport()), 1)


def main():
    parser = argparse.ArgumentParser(description=formats.__doc__)
    parser.add_argument("endings", nargs="*", help="Such as pdf. Default: all.")
    parser.add_argument("--import", dest="whole", action="store_true", help="Also time a whole import.")
    arguments = parser.parse_args()
    names = [it.name for it in pkgutil.iter_modules(formats.__path__) if not it.name.startswith("_")]
    print("| File | Library | Size | Library, ms | Reader, ms | Ratio | At ten times: ratio | Growth | Import, ms |")
    for case in (it for name in names for it in importlib.import_module(f"{formats.__name__}.{name}").FORMATS):
        if arguments.endings and case.file_name.rpartition(".")[2] not in arguments.endings:
            continue
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / case.file_name
            path.write_bytes(case.make(10))
            large = [fastest(partial(work, path), 3) for work in (case.alone, read)]
            path.write_bytes(case.make(1))
            alone, ours = (fastest(partial(work, path), 7) for work in (case.alone, read))
            whole = f"{imported(path) * 1000:,.0f}" if arguments.whole else ""
            print(
                f"| {case.file_name} | {case.library} | {path.stat().st_size / 1000:,.0f} KB | {alone * 1000:,.1f} | "
                f"{ours * 1000:,.1f} | {ours / alone:.1f} | {large[1] / large[0]:.1f} | "
                f"{large[1] / ours:.1f} | {whole} |"
            )


main()
