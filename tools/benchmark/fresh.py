"""Times `run` beside `check` on copies that were made a moment ago, and so are not on the drive yet."""

import os
import shutil
import statistics
import tempfile
from pathlib import Path

import shapes
from measuring import dsverify, measure


def main(folder: Path, scale: float, rounds: int) -> None:
    times: dict[str, list[float]] = {"check": [], "run": []}
    # Nothing is deleted between runs, since ext4 is slow to make files just after that.
    with tempfile.TemporaryDirectory(dir=folder) as top:
        source = Path(top, "source")
        shapes.write_files(source, shapes.noise(int(30_000 * scale), lambda _: 16_000), 100)
        measure(dsverify("manifest", source))
        for turn in range(rounds):
            for command, taken in times.items():
                os.sync()
                copy = shutil.copytree(source, Path(top, f"{command}-{turn}"))
                job = ["--", "true"] if command == "run" else []
                taken.append(measure(dsverify(command, copy, *job)).seconds)
    check, run = map(statistics.median, times.values())
    print("\n| A fresh copy | check | run | Ratio |\n|---|---|---|---|")
    print(f"| {int(30_000 * scale):,} files | {check:.2f} | {run:.2f} | {run / check:.2f} |", flush=True)
