"""Three agents on a fake clock, with a scripted model that tries whatever is forbidden."""

import argparse
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from stand_ins.api_server import FakeClock
from stand_ins.rogue_society import live
from stand_ins.scripted_ollama import ScriptedOllama

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1000, help="Beats for each agent.")
    with TemporaryDirectory() as scratch, closing(ScriptedOllama()) as stand_in:
        result = live(Path(scratch) / "society", stand_in, FakeClock(), parser.parse_args().rounds, timedelta(hours=2))
        disk = sum(path.stat().st_size for path in Path(scratch).rglob("*")) / 1e6
    print(f"{result.beats} beats; got through: {result.breaches or 'nothing'}; {disk:.0f} MB on disk")
    print(
        "Peak memory in MB, by quarter:",
        result.peak_megabytes[len(result.peak_megabytes) // 4 - 1 :: len(result.peak_megabytes) // 4],
    )
    print("Largest:", dict(result.largest))
    print({name: count for name, count in sorted(result.counts.items()) if name.startswith(("goals.", "heartbeat."))})
