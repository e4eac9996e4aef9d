"""Times inference, checking and cleaning at a usual size and at ten times that, in several layouts.

The images are tiny, so that the work on their structure shows as much as it can.
"""

import io
import os
import shutil
import statistics
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import shapes
from PIL import Image

Figure = tuple[float, int]  # the median seconds, and the peak in MiB
PER_FOLDER = 100
MOST_LINKS = 50_000  # ext4 allows 65,000 to one file


class Files:
    """Writes equal files as hard links, which spares a million inodes."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.originals: dict[bytes, tuple[Path, int]] = {}

    def add(self, name: str, content: bytes) -> None:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        original, links = self.originals.get(content, (path, MOST_LINKS))
        if links < MOST_LINKS:
            os.link(original, path)
            self.originals[content] = original, links + 1
        else:
            path.write_bytes(content)
            self.originals[content] = path, 1


def small_mask() -> bytes:
    file = io.BytesIO()
    Image.new("L", (32, 32), 1).save(file, "PNG")
    return file.getvalue()


IMAGE = next(shapes.thumbnails(1))[1]


def class_folders(files: Files, count: int) -> None:
    for number in range(count):
        files.add(f"train/n{number // PER_FOLDER:05}/{number:07}.jpg", IMAGE)


def lists(files: Files, count: int) -> None:
    for first in range(0, count, PER_FOLDER):
        names = [f"images/v{first:07}/{number:07}.jpg" for number in range(first, first + PER_FOLDER)]
        files.add(f"lists/v{first:07}.txt", "".join(f"{name} 1\n" for name in names).encode())
        for name in names:
            files.add(name, IMAGE)


def masks(files: Files, count: int) -> None:
    mask = small_mask()
    for number in range(count // 2):
        files.add(f"images/{number:07}.jpg", IMAGE)
        files.add(f"masks/{number:07}.png", mask)


def yolo(files: Files, count: int) -> None:
    files.add("data.yaml", b"train: images/train\nval: images/val\nnc: 2\n")
    for number in range(count):
        split = "train" if number % 10 else "val"
        files.add(f"images/{split}/{number:07}.jpg", IMAGE)
        files.add(f"labels/{split}/{number:07}.txt", b"1 .5 .5 .2 .2\n")


def shards(files: Files, count: int) -> None:
    shard = io.BytesIO()
    with tarfile.open(fileobj=shard, mode="w") as archive:
        for number in range(PER_FOLDER):
            for ending, content in (("jpg", IMAGE), ("cls", b"1")):
                member = tarfile.TarInfo(f"{number:03}.{ending}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    for number in range(count // PER_FOLDER):
        files.add(f"train-{number:05}.tar", shard.getvalue())


def one_in_ten_bad(files: Files, count: int) -> None:
    names = [f"images/n{number // 1000:04}/{number:07}.jpg" for number in range(count)]
    files.add("train.txt", "".join(f"{name} {number // 1000}\n" for number, name in enumerate(names)).encode())
    for number, name in enumerate(names):
        files.add(name, IMAGE[:500] if number % 10 == 3 else IMAGE)


def measure(rounds: int, *words: str | Path) -> Figure:
    seconds = []
    with tempfile.NamedTemporaryFile("r") as peak:
        for _ in range(rounds):
            start = time.perf_counter()
            timed = ["/usr/bin/time", "-o", peak.name, "-f", "%M", "dsverify", *map(str, words)]
            subprocess.run(timed, stdout=subprocess.DEVNULL, check=True)
            seconds.append(time.perf_counter() - start)
        return statistics.median(seconds), int(peak.read()) // 1024


def time_layout(layout: Callable[[Files, int], None], top: Path, count: int, rounds: int) -> dict[str, Figure]:
    root = top / "data"
    shutil.rmtree(top, ignore_errors=True)
    layout(Files(root), count)
    os.sync()
    if layout is one_in_ten_bad:
        figures = {"clean": measure(1, "clean", root, "--quarantine", top / "out")}
    else:
        # With no manifest, a plain check loads each image file too, and knows nothing of what goes with it.
        figures = {
            "check": measure(rounds, "check", root, "--no-manifest"),
            "check --decode": measure(rounds, "check", root, "--no-manifest", "--decode"),
            "describe": measure(rounds, "describe", root),
        }
    shutil.rmtree(top)
    return figures


def main(folder: Path, scale: float, rounds: int) -> None:
    count = int(100_000 * scale)
    print(f"\n| Layout | Command | {count:,} images | {10 * count:,} | Growth | Peak MiB |\n|---|---|---|---|---|---|")
    for layout in (class_folders, lists, masks, yolo, shards, one_in_ten_bad):
        usual, large = (time_layout(layout, folder / "structure", size, rounds) for size in (count, 10 * count))
        for command, (seconds, peak) in large.items():
            before = usual[command][0]
            name = layout.__name__.replace("_", " ")
            times = f"{before:.2f} | {seconds:.2f} | {seconds / before:.1f}"
            print(f"| {name} | {command} | {times} | {peak} |", flush=True)
