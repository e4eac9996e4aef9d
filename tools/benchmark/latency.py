"""Times each command with 2 ms added to every call on a file: by default, and at several settings of --threads."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import shapes

SETTINGS = (16, 64, 256)


def make(data: Path) -> None:
    """3,000 small JPEGs in 30 folders, 100 databases, 100 shards and a database of 110 MB."""
    shapes.write_files(data / "images", shapes.thumbnails(3000), 30)
    for number in range(100):
        (folder := data / "databases" / str(number)).mkdir(parents=True)
        shapes.write_database(folder, shapes.thumbnails(20), 20)
    shapes.write_shards(data / "shards", shapes.thumbnails(2000), 20)
    shapes.write_database(data / "large", shapes.noise(1000, shapes.like_imagenet), 1000)
    subprocess.run(["dsverify", "manifest", "--quiet", data], check=True)


def seconds(words: list[str], prepare: Callable[[], None], rounds: int) -> float:
    shim = Path(shutil.which("dsverify") or "").with_name("libslow_calls.so")
    times = []
    for _ in range(rounds):
        prepare()
        start = time.perf_counter()
        slow = {**os.environ, "LD_PRELOAD": str(shim)}
        subprocess.run(["dsverify", *words], env=slow, stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main(folder: Path, rounds: int) -> None:
    data, output = folder / "latency", folder / "latency-output"
    if not (data / "dsverify.manifest").exists():
        shutil.rmtree(data, ignore_errors=True)
        make(data)
    commands = {
        "check": ["check", data],
        "check --quick": ["check", data, "--quick"],
        "check --records": ["check", data, "--records"],
        "check --decode": ["check", data, "--decode"],
        "check --no-manifest": ["check", data, "--no-manifest"],
        "inspect": ["inspect", data],
        "manifest": ["manifest", data, "-o", folder / "latency.manifest", "--overwrite"],
        "repair, of a whole copy": ["repair", data, "--from", data],
        "repair, into an empty folder": ["repair", output, "--from", data],
        "salvage": ["salvage", data / "large", "-o", output],
    }
    print("\n| 2 ms a call | Default | Best setting | Ratio |\n|---|---|---|---|")
    for name, words in commands.items():
        times = {
            threads: seconds(
                [*map(str, words), *([f"--threads={threads}"] if threads else [])],
                lambda: shutil.rmtree(output, ignore_errors=True),
                rounds,
            )
            for threads in (0, *SETTINGS)
        }
        best = min(SETTINGS, key=times.__getitem__)
        ratio = times[0] / times[best]
        print(f"| {name} | {times[0]:.2f} s | {times[best]:.2f} s at {best} | {ratio:.2f} |", flush=True)
