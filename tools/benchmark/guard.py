"""Times `dsverify.open` beside py-lmdb, and a job under `run --watch` beside the same job alone.

The readers take a warm database in shuffled order, and give it to Pillow on one core. The watched job decodes and
resizes every image on every core, and times itself, while the check reads the same data beside it.
"""

import functools
import io
import multiprocessing
import os
import random
import shlex
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import lmdb
import shapes
from measuring import CPUS, dsverify, measure
from PIL import Image

Item = TypeVar("Item")
Read = Callable[[bytes], bytes]

WORKER = """
import dsverify, random, sys, time
start = time.perf_counter()
records = dsverify.open(sys.argv[1])
opened = time.perf_counter()
for _ in range(200_000):
    records[records.key_at(random.randrange(len(records)))]
print(opened - start, (time.perf_counter() - opened) / 200_000)
"""


def decode(value: bytes) -> Image.Image:
    return Image.open(io.BytesIO(value)).convert("RGB")


def decode_and_resize(value: bytes) -> Image.Image:
    return decode(value).resize((224, 224), Image.Resampling.BILINEAR)


def compare_readers(database: Path, rounds: int) -> None:
    """The two take turns batch by batch, so that the machine's moods fall on both."""
    from dsverify import open as open_records

    print("\n| An epoch of JPEGs | py-lmdb | dsverify.open | Ratio |\n|---|---|---|---|")
    for name, load in (("Decoded", decode), ("Decoded and resized", decode_and_resize)):
        seconds = [0.0, 0.0]
        for _ in range(rounds):
            with open_records(database) as records, lmdb.open(str(database), readonly=True, lock=False) as peer:
                keys = random.sample(list(records), len(records))
                reads: list[Read] = [peer.begin().get, records.__getitem__]
                for first in range(0, len(keys), 32):
                    for side in random.sample(range(2), 2):
                        start = time.perf_counter()
                        for key in keys[first : first + 32]:
                            load(reads[side](key))
                        seconds[side] += (time.perf_counter() - start) / rounds
        print(f"| {name} | {seconds[0]:.2f} | {seconds[1]:.2f} | {seconds[1] / seconds[0]:.3f} |", flush=True)


def open_many_records(database: Path) -> None:
    figures = measure(shlex.join([sys.executable, "-c", WORKER, str(database)]), keep_output=True)
    opening, each = map(float, figures.output.split())
    print(f"\nTiny records: opened in {opening:.3f} s; {each * 1e6:.0f} µs a random read; {figures.peak_mib} MiB")


def train_on_part(dataset: Path, workers: int, worker: int) -> None:
    def share_of(items: list[Item]) -> list[Item]:
        return random.Random(0).sample(items, len(items))[worker::workers]

    if (dataset / "data.mdb").exists():
        transaction = lmdb.open(str(dataset), readonly=True, lock=False).begin()
        keys = [b"%08d.jpg" % number for number in range(transaction.stat()["entries"])]
        values = map(transaction.get, share_of(keys))
    else:
        values = map(Path.read_bytes, share_of(sorted(dataset.glob("*/*"))))
    for value in values:
        decode_and_resize(value)


def train(dataset: Path, workers: int) -> None:
    """Prints for how long it ran."""
    start = time.time()
    with multiprocessing.get_context("fork").Pool(workers, maxtasksperchild=1) as pool:
        pool.map(functools.partial(train_on_part, dataset, workers), range(workers))
    print(time.time() - start)


def compare_jobs(name: str, dataset: Path, workers: int, cold: bool, rounds: int) -> None:
    job = [sys.executable, "-B", __file__, str(dataset), str(workers)]
    commands = [shlex.join(job), dsverify("run", dataset, "--watch", "--no-cache", "--", *job)]
    seconds: list[list[float]] = [[], []]
    for turn in range(2 * rounds):
        for side in (turn % 2, 1 - turn % 2):
            if cold:
                with open(dataset / "data.mdb", "rb") as file:
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            seconds[side].append(float(measure(commands[side], keep_output=True).output))
    alone, watched = map(statistics.median, seconds)
    quick = statistics.median(measure(dsverify("check", dataset, "--quick")).seconds for _ in range(rounds))
    start = statistics.median(delay_before_job(dataset) for _ in range(rounds))
    print(f"| {name} | {alone:.2f} | {watched:.2f} | {watched / alone:.3f} | {start:.3f} | {quick:.3f} |", flush=True)


def delay_before_job(dataset: Path) -> float:
    start = time.time()
    command = dsverify("run", dataset, "--watch", "--no-cache", "--", "date", "+%s.%N")
    return float(measure(command, keep_output=True).output) - start


def main(folder: Path, scale: float, rounds: int) -> None:
    def made(name: str, make: Callable[[Path], None]) -> Path:
        data = folder / f"guard-{name}-{scale:g}"
        if not (data / "dsverify.manifest").exists():
            make(data)
            measure(dsverify("manifest", data))
            os.sync()
        return data

    photos = made("photos", lambda data: shapes.make("jpeg-database", data, 3 * scale))
    files = made("files", lambda data: shapes.write_files(data, shapes.thumbnails(int(50_000 * scale)), 100))
    compare_readers(photos, rounds)
    open_many_records(made("tiny", lambda data: shapes.make("tiny", data, scale)))

    print("\n| Job | Alone | Watched | Ratio | Its start | check --quick |\n|---|---|---|---|---|---|")
    compare_jobs("A database, on every core", photos, CPUS, False, rounds)
    compare_jobs("The same, cold", photos, CPUS, True, rounds)
    compare_jobs("Thumbnails, on every core", files, CPUS, False, rounds)


if __name__ == "__main__":
    train(Path(sys.argv[1]), int(sys.argv[2]))
