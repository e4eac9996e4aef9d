"""Times checking and cleaning at a usual size and at ten times that, in several layouts.

The images are tiny, so that the work on their structure shows as much as it can. A second table has photographs.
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

Figure = tuple[float, int]  # the seconds, and the peak in MiB
PER_FOLDER = 100
MOST_LINKS = 50_000  # ext4 allows 65,000 to one file


class Files:
    """Writes equal files as hard links, which spares a million inodes."""

    def __init__(self, root: Path, image: bytes) -> None:
        self.root = root
        self.image = image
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


Layout = Callable[[Files, int], None]


def class_folders(files: Files, count: int) -> None:
    for number in range(count):
        files.add(f"train/n{number // PER_FOLDER:05}/img_{number:07}.jpg", files.image)


def lists(files: Files, count: int) -> None:
    for first in range(0, count, PER_FOLDER):
        names = [f"images/v{first:07}/img_{number:07}.jpg" for number in range(first, first + PER_FOLDER)]
        files.add(f"lists/v{first:07}.txt", "".join(f"{name} 1\n" for name in names).encode())
        for name in names:
            files.add(name, files.image)


def masks(files: Files, count: int) -> None:
    mask = io.BytesIO()
    Image.new("L", Image.open(io.BytesIO(files.image)).size, 1).save(mask, "PNG")
    for number in range(count // 2):
        files.add(f"images/img_{number:07}.jpg", files.image)
        files.add(f"masks/img_{number:07}.png", mask.getvalue())


def yolo(files: Files, count: int) -> None:
    files.add("data.yaml", b"train: images/train\nval: images/val\nnc: 2\n")
    for number in range(count):
        split = "train" if number % 10 else "val"
        files.add(f"images/{split}/img_{number:07}.jpg", files.image)
        files.add(f"labels/{split}/img_{number:07}.txt", b"1 .5 .5 .2 .2\n")


def shards(files: Files, count: int) -> None:
    shard = io.BytesIO()
    with tarfile.open(fileobj=shard, mode="w") as archive:
        for number in range(PER_FOLDER):
            for ending, content in (("jpg", files.image), ("cls", b"1")):
                member = tarfile.TarInfo(f"{number:03}.{ending}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    for number in range(count // PER_FOLDER):
        files.add(f"train-{number:05}.tar", shard.getvalue())


def one_in_ten_bad(files: Files, count: int) -> None:
    names = [f"images/n{number // 1000:04}/img_{number:07}.jpg" for number in range(count)]
    files.add("train.txt", "".join(f"{name} {number // 1000}\n" for number, name in enumerate(names)).encode())
    for number, name in enumerate(names):
        files.add(name, files.image[:500] if number % 10 == 3 else files.image)


def measure(*words: str | Path) -> Figure:
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        timed = ["/usr/bin/time", "-o", peak.name, "-f", "%M", "dsverify", *map(str, words)]
        subprocess.run(timed, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start, int(peak.read()) // 1024


def time_layout(layout: Layout, top: Path, image: bytes, count: int, rounds: int) -> dict[str, Figure]:
    root = top / "data"
    shutil.rmtree(top, ignore_errors=True)
    layout(Files(root, image), count)
    os.sync()
    if layout is one_in_ten_bad:
        runs = [{"clean": measure("clean", root, "--quarantine", top / "out")}]
    else:
        # With no manifest, a plain check loads each image file too, and knows nothing of what goes with it.
        commands = {"check": [], "check --decode": ["--decode"]}
        runs = [
            {name: measure("check", root, "--no-manifest", *flags) for name, flags in commands.items()}
            for _ in range(rounds)
        ]
    shutil.rmtree(top)
    return {name: statistics.median_low(run[name] for run in runs) for name in runs[0]}


def time_growth(top: Path, count: int, rounds: int) -> None:
    image = next(shapes.thumbnails(1))[1]
    print(f"\n| Layout | Command | {count:,} images | {10 * count:,} | Growth | Peak MiB |\n|---|---|---|---|---|---|")
    for layout in (class_folders, lists, masks, yolo, shards, one_in_ten_bad):
        usual, large = (time_layout(layout, top, image, size, rounds) for size in (count, 10 * count))
        for command, (seconds, peak) in large.items():
            before = usual[command][0]
            times = f"{before:.2f} | {seconds:.2f} | {seconds / before:.1f}"
            print(f"| {layout.__name__} | {command} | {times} | {peak} |", flush=True)


def time_photographs(top: Path, count: int, rounds: int) -> None:
    image = next(shapes.photographs(1))[1]
    print(f"\n| {count:,} photographs | check | check --decode | Ratio |\n|---|---|---|---|")
    for layout in (class_folders, lists, masks, yolo):
        (alone, _), (whole, _) = time_layout(layout, top, image, count, rounds).values()
        print(f"| {layout.__name__} | {alone:.2f} | {whole:.2f} | {whole / alone:.2f} |", flush=True)


def main(folder: Path, scale: float, rounds: int) -> None:
    time_growth(folder / "structure", int(100_000 * scale), rounds)
    time_photographs(folder / "structure", int(50_000 * scale), rounds)
