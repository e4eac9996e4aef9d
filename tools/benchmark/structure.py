"""Times checking and cleaning at a usual size and at ten times that, in several layouts.

The images are tiny, so that the work on their structure shows as much as it can. A second table has photographs.
"""

import io
import os
import shutil
import statistics
import tarfile
from collections.abc import Callable
from pathlib import Path

import shapes
from measuring import LONGEST_REPEATED, Figures, dsverify, measure, serial_share
from PIL import Image
from shapes import Files

PER_FOLDER = 100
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


def lay_out(layout: Layout, top: Path, image: bytes, count: int) -> dict[str, str]:
    """Returns the commands to be timed."""
    root = top / "data"
    shutil.rmtree(top, ignore_errors=True)
    layout(Files(root, image), count)
    os.sync()
    if layout is one_in_ten_bad:
        return {"clean": dsverify("clean", root, "--quarantine", top / "out")}
    # With no manifest, a plain check loads each image file too, and knows nothing of what goes with it.
    check = dsverify("check", root, "--no-manifest")
    return {"check": check, "check --decode": f"{check} --decode"}


def time_commands(commands: dict[str, str], rounds: int) -> dict[str, Figures]:
    runs: list[dict[str, Figures]] = []
    for _ in range(1 if "clean" in commands else rounds):
        runs.append({name: measure(command) for name, command in commands.items()})
        if min(runs[0].values()).seconds > LONGEST_REPEATED:
            break
    return {name: statistics.median_low(run[name] for run in runs) for name in commands}


def time_growth(top: Path, count: int, rounds: int) -> None:
    image = next(shapes.thumbnails(1))[1]
    print(f"\n| Layout | Command | {count:,} images | Serial | {10 * count:,} | Growth | Peak MiB |")
    print("|---" * 7 + "|")
    for layout in (class_folders, lists, masks, yolo, shards, one_in_ten_bad):
        commands = lay_out(layout, top, image, count)
        usual = time_commands(commands, rounds)
        serial = {name: serial_share(command) for name, command in commands.items() if name != "clean"}
        for name, large in time_commands(lay_out(layout, top, image, 10 * count), rounds).items():
            before = usual[name].seconds
            times = f"{before:.2f} | {serial.get(name, '')} | {large.seconds:.2f} | {large.seconds / before:.1f}"
            print(f"| {layout.__name__} | {name} | {times} | {large.peak_mib} |", flush=True)


def time_photographs(top: Path, count: int, rounds: int) -> None:
    image = next(shapes.photographs(1))[1]
    print(f"\n| {count:,} photographs | check | check --decode | Ratio |\n|---|---|---|---|")
    for layout in (class_folders, lists, masks, yolo):
        alone, whole = (each.seconds for each in time_commands(lay_out(layout, top, image, count), rounds).values())
        print(f"| {layout.__name__} | {alone:.2f} | {whole:.2f} | {whole / alone:.2f} |", flush=True)


def main(folder: Path, scale: float, rounds: int) -> None:
    time_growth(folder / "structure", int(100_000 * scale), rounds)
    time_photographs(folder / "structure", int(20_000 * scale), rounds)
    shutil.rmtree(folder / "structure")
