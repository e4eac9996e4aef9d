"""What `--no-leaks` finds and how long it takes, beside cleanvision and imagededup.

The peers run with their defaults on every CPU, and their times leave out the start of Python. Pillow makes the
copies. dsverify's thresholds were fitted on these same photographs and look-alikes, so they are no held-out test.
"""

import io
import itertools
import json
import multiprocessing
import random
import shlex
import statistics
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import public_pictures
import shapes
from measuring import dsverify, measure
from pictures import (
    COPIES,
    EDITABLE_LOOK_ALIKES,
    LEGIBLE_EDITS,
    LOOK_ALIKES,
    Pair,
    brightened,
    encoded,
    printed,
    texture,
)
from PIL import Image

Files = Iterable[tuple[str, bytes]]
PEERS = ("cleanvision", "imagededup")
IMAGES_IN_FOLDER = 1000


def made(data: Path, files: Files) -> Path:
    """The files are made only if they are needed."""
    if not data.exists():
        write(draft := data.with_name("draft"), files)
        draft.rename(data)
    return data


def write(root: Path, files: Files) -> None:
    for name, content in files:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def by_dsverify(data: Path) -> set[str]:
    listed = data.with_name("bad.jsonl")
    listed.unlink(missing_ok=True)
    words = ["dsverify", "check", str(data), "--no-manifest", "--no-leaks", "--list-bad", str(listed)]
    subprocess.run(words, stdout=subprocess.DEVNULL, check=False)
    return {path for line in listed.read_text().splitlines() if (path := json.loads(line)["path"]).startswith("val/")}


def by_peer(peer: str, data: Path) -> tuple[set[str], float]:
    script = Path(__file__).with_name("copy_finders.py")
    *leaks, seconds = measure(shlex.join([sys.executable, "-B", str(script), peer, str(data)]), 0, True).output.split()
    return {leak.decode() for leak in leaks}, float(seconds)


def print_leaks(name: str, data: Path) -> None:
    count = len(list((data / "val").iterdir()))
    found = [by_dsverify(data), *(by_peer(peer, data)[0] for peer in PEERS)]
    print(f"| {name} | {count:,} |", *(f"{len(each):,} |" for each in found), flush=True)


def copies_of(photographs: list[bytes], kinds: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    for kind in kinds:
        for number, content in enumerate(photographs):
            yield f"val/{number}-{kind}", COPIES[kind](Image.open(io.BytesIO(content)))


def in_training(photographs: list[bytes]) -> Files:
    return ((f"train/{number}.jpg", content) for number, content in enumerate(photographs))


def in_two_splits(pairs: Iterable[Pair]) -> Iterator[tuple[str, bytes]]:
    for number, (one, other) in enumerate(pairs):
        yield f"train/{number}.jpg", encoded(one, quality=90)
        yield f"val/{number}.jpg", encoded(other, quality=90)


def with_one_edited(pairs: Iterable[Pair]) -> Iterator[tuple[str, bytes]]:
    for number, ((one, other), kind) in enumerate(zip(pairs, itertools.cycle(LEGIBLE_EDITS), strict=False)):
        yield f"train/{number}.jpg", encoded(one, quality=90)
        yield f"val/{number}-{kind}", COPIES[kind](other)


def compare_findings(folder: Path, photographs: list[bytes]) -> None:
    def report(name: str, files: Files) -> None:
        print_leaks(name, made(folder / name.replace(" ", "-"), files))

    print("\n| Copies that are found | Of | dsverify | cleanvision | imagededup |\n|---|---|---|---|---|")
    for kind in COPIES:
        report(kind, itertools.chain(in_training(photographs), copies_of(photographs, [kind])))
    print("\n| Others that are called copies | Of | dsverify | cleanvision | imagededup |\n|---|---|---|---|---|")
    report("other photographs", itertools.chain(in_training(photographs[::2]), copies_of(photographs[1::2], COPIES)))
    trials = (("", in_two_splits, LOOK_ALIKES), (" with one edited", with_one_edited, EDITABLE_LOOK_ALIKES))
    for ending, in_files, synthetic in trials:
        for real in public_pictures.REAL_LOOK_ALIKES:
            report(real.__name__.replace("_", " ") + ending, in_files(real(folder / "downloads")))
        for name, pairs in synthetic.items():
            report(name + ending, in_files(pairs(500 if "numbers" in name else 50)))


def seconds_of(command: str, status: int, rounds: int) -> float:
    return statistics.median(measure(command, status).seconds for _ in range(rounds))


def compare_times(name: str, data: Path, rounds: int) -> None:
    decode = seconds_of(dsverify("check", data, "--no-manifest", "--decode"), 0, rounds)
    leaks = seconds_of(dsverify("check", data, "--no-manifest", "--no-leaks"), 1, rounds)
    peers = [by_peer(peer, data)[1] for peer in PEERS]
    others = (f"{each:.2f} ({each / leaks:.1f}) |" for each in peers)
    print(f"| {name} | {decode:.2f} | {leaks:.2f} ({leaks / decode:.2f}) |", *others, flush=True)


def with_leaks(count: int, extension: str, one_in: int) -> Iterator[tuple[str, bytes]]:
    """The validation set has some of the training images, at half their size. No others are alike."""
    options: dict[str, Any] = {"compression": "tiff_lzw"} if extension == "tif" else {}
    for number, (name, content) in enumerate(shapes.photographs(count, extension, distinct=count, **options)):
        yield f"train/{name}", content
        if number % one_in == 0:
            yield f"val/{number}.jpg", COPIES["halved.jpg"](Image.open(io.BytesIO(content)))


def small_image(kind: str, number: int) -> bytes:
    chance = random.Random(number)
    if kind == "copies":
        copy = texture(0, (96, 96)).resize((chance.randint(64, 96), chance.randint(64, 96)))
        return encoded(brightened(copy, chance.uniform(0.85, 1.15)), quality=chance.randint(60, 95))
    if kind == "text":
        return encoded(printed(f"{number * 7919 % 10**8:08}"), quality=90)
    noise = Image.fromarray(np.frombuffer(chance.randbytes(144), np.uint8).reshape(12, 12))
    return encoded(noise.resize((64, 64), Image.Resampling.BICUBIC))


def write_folder(root: Path, kind: str, folder: int) -> None:
    numbers = range(folder * IMAGES_IN_FOLDER, (folder + 1) * IMAGES_IN_FOLDER)
    write(root, ((f"{'train' if n % 10 else 'val'}/{kind}-{folder}/{n}.jpg", small_image(kind, n)) for n in numbers))


def measure_crowds(folder: Path, images: int) -> None:
    """Nine tenths of the images are all different. The last tenth is a crowd of each kind in turn."""
    data, folders = folder / f"crowd-{images}", images // IMAGES_IN_FOLDER
    kinds = ("others", "copies", "text")
    if not data.exists():
        tasks = [(data, "different", number) for number in range(folders // 10, folders)]
        tasks += [(data.with_name(f"{data.name}-{kind}"), kind, n) for kind in kinds for n in range(folders // 10)]
        with multiprocessing.get_context("fork").Pool() as pool:
            pool.starmap(write_folder, tasks)
    for kind in kinds:
        for split in ("train", "val"):
            (link := data / split / "crowd").unlink(missing_ok=True)
            link.symlink_to(data.with_name(f"{data.name}-{kind}").resolve() / split)
        decode = measure(dsverify("check", data, "--no-manifest", "--decode"))
        leaks = measure(dsverify("check", data, "--no-manifest", "--no-leaks"), int(kind == "copies"))
        inspect = measure(dsverify("inspect", data, "--json"), keep_output=True)
        cells = (f"{each.seconds:.1f} s, {each.peak_mib} MiB |" for each in (decode, leaks, inspect))
        near = json.loads(inspect.output)["profile"]["near_duplicates"]
        print(f"| {images:,}, a tenth of them {kind} |", *cells, f"{near:,} |", flush=True)


def main(folder: Path, scale: float, rounds: int) -> None:
    folder /= "copies"
    (folder / "downloads").mkdir(parents=True, exist_ok=True)
    photographs = public_pictures.photographs(folder / "downloads")
    compare_findings(folder, photographs)
    print("\n| Seconds | `--decode` | `--no-leaks` | cleanvision | imagededup |\n|---|---|---|---|---|")
    for count, extension, one_in in ((2400, "jpg", 100), (2400, "jpg", 10), (600, "png", 10), (600, "tif", 10)):
        name = f"{int(count * scale)} {extension}, one in {one_in} copied"
        data = made(folder / name.replace(" ", "-"), with_leaks(int(count * scale), extension, one_in))
        compare_times(name, data, rounds)
    for kind in ("halved.jpg", "brighter.jpg", "saved-again.jpg"):
        compare_times(f"the photographs, each {kind}", folder / kind, rounds)
    print("\n| Small JPEGs | `--decode` | `--no-leaks` | `inspect` | Near copies |\n|---|---|---|---|---|")
    for images in (100_000, 1_000_000):
        measure_crowds(folder, int(images * scale))
