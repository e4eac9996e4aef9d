"""Times dsverify beside its peers, in turns, and prints a Markdown table for each dataset.

Each figure is a median of the rounds. Cold means that the files were first dropped from the page cache.
On folders and shards, the hashers run under `xargs -P`, and the decoders use every CPU too. The bare read hashes
nothing, and is the best of several ways to read. A loader's time leaves out its imports, except for tar.
"""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import copies
import fresh
import guard
import latency
import media
import shapes
import staging
import structure
import versions
from measuring import CPUS, LONGEST_REPEATED, measure, serial_share

SCAN = """
import hashlib, lmdb, sys
for _, value in lmdb.open(sys.argv[1], readonly=True, lock=False).begin(buffers=True).cursor():
    hashlib.sha256(value).digest()
"""
TAR_SCAN = """
import sys, tarfile
for path in sys.argv[1:]:
    with tarfile.open(path, "r|") as archive:
        for member in archive:
            archive.extractfile(member).read()
"""
COCO_LOAD = """
import sys
from pycocotools.coco import COCO
COCO(sys.argv[1] + "/annotations/instances_train2017.json")
"""
PILLOW_LOAD = """
import sys
from PIL import Image
for name in sys.argv[1:]:
    Image.open(name).load()
"""
TIFFS = ("lzw-tiffs", "deflate-tiffs", "predicted-tiffs")
IMAGE_FOLDERS = ("jpegs", "progressive", "pngs", "webps", *TIFFS, "small-jpegs", "small-pngs")
IMAGES = (*IMAGE_FOLDERS, "jpeg-database", "jpeg-shards", "small-database", "own")
DATABASES = ("photos", "cifar", "tiny")
FLIPPED = "dsverify check, one bit flipped"
BARE = "bare read"


@dataclass
class Contender:
    name: str
    commands: list[str]  # the fastest counts
    cold: bool = False
    status: int = 0
    times_itself: bool = False  # and prints the seconds
    seconds: dict[tuple[str, bool], list[float]] = field(default_factory=dict)
    peak_mib: int = 0
    serial: str = ""

    def time(self, cold: bool) -> float:
        return min(statistics.median(self.seconds[command, cold]) for command in self.commands)


def decoders(shape: str, folder: str, check: str) -> list[Contender]:
    decode = f"dsverify check {folder} --no-manifest --decode"
    found = [
        Contender("dsverify check --no-manifest --decode", [decode]),
        Contender("dsverify check --decode", [f"{check} --decode"]),
        Contender("dsverify, by the format's library alone", [f"DSVERIFY_DECODER=reference {decode}"]),
    ]
    if shape not in (*IMAGE_FOLDERS, "own"):
        return found
    share = f"$((($(find {folder} -type f | wc -l) + {CPUS - 1}) / {CPUS}))"
    each = f"find {folder} -type f -print0 | xargs -0 -s 2000000 -P{CPUS} -n{share}"
    found.append(Contender("Pillow", [f"{each} {sys.executable} -c {shlex.quote(PILLOW_LOAD)}"]))
    found.append(Contender("cv::imdecode", [f"imdecode {folder} {CPUS}"]))
    if not shape.endswith(("webps", "tiffs")):
        checker = "pngcheck -q" if "pngs" in shape else "jpeginfo -c"
        found.append(Contender(checker, [f"{each} {checker}"]))
    return found


def contenders(shape: str, data: Path, manifest: Path) -> list[Contender]:
    folder, listed = shlex.quote(str(data)), shlex.quote(str(manifest))
    check = f"dsverify check {folder} --manifest {listed}"
    if shape in IMAGES:
        return decoders(shape, folder, check)
    if shape in ("coco", "annotated"):
        decode = f"dsverify check --no-manifest --decode {folder}"
        return [
            Contender("dsverify check --decode", [decode]),
            Contender("dsverify check --decode, the images alone", [f"{decode}/train2017"]),
            Contender("pycocotools", [f"{sys.executable} -c {shlex.quote(COCO_LOAD)} {folder}"]),
        ]
    if container := shapes.CONTAINERS.get(shape):
        loader = [shapes.PYTHON_OF_WRITERS, "-B", Path(__file__).with_name("loaders.py"), container.format, data]
        return [
            Contender("dsverify check --no-manifest", [f"dsverify check {folder} --no-manifest"]),
            Contender("Python's loader", [shlex.join(map(str, loader))], times_itself=True),
            Contender("dsverify check", [check]),
            Contender("dsverify manifest", [f"dsverify manifest {folder} -o {listed} --overwrite"]),
            Contender(BARE, [f"bare_read {folder} {CPUS}"]),
        ]
    if shape.startswith("tgz"):
        unpacked = f"dsverify check {folder} --no-manifest"
        rapidgzip = f"{Path(sys.executable).with_name('rapidgzip')} -P{CPUS} --verify -df -o /dev/null {folder}/*"
        return [
            Contender("dsverify check --no-manifest", [unpacked]),
            Contender("The same on one thread", [f"{unpacked} --threads 1"]),
            Contender("rapidgzip", [rapidgzip]),
        ]
    if shape in ("members", "deep"):
        return [
            Contender("dsverify check", [check]),
            Contender("dsverify check --no-manifest", [f"dsverify check {folder} --no-manifest"]),
            Contender("dsverify manifest", [f"dsverify manifest {folder} -o {listed} --overwrite"]),
        ]
    readers = [f"bare_read {folder} {way}" for way in (1, CPUS, 16, "16 direct", "48 direct")]
    found = [
        Contender("dsverify check", [check], cold=True),
        Contender("dsverify check --hash xxh3", [f"{check} --hash xxh3"], cold=True),
        Contender("dsverify manifest", [f"dsverify manifest {folder} -o {listed} --overwrite"], cold=True),
        Contender(BARE, readers, cold=True),
    ]
    each = f"find {folder} -type f -print0 | xargs -0 -P{CPUS} -n{4 if shape == 'shards' else 500} {{}}"
    on_data = f"{{}} {folder}/data.mdb" if shape in DATABASES else each
    if shape == "shards":
        found.append(Contender("dsverify check --no-manifest", [f"dsverify check {folder} --no-manifest"]))
        found.append(Contender("Python's tarfile", [each.format(f"{sys.executable} -c {shlex.quote(TAR_SCAN)}")]))
    for tool in ("openssl dgst -sha256", "sha256sum", "b3sum", "xxh128sum"):
        found.append(Contender(tool, [on_data.format(tool)], cold=tool != "sha256sum"))
    found.append(Contender("hashdeep", [f"hashdeep -c sha256 -r {folder}"]))
    if shape in DATABASES:
        found += [
            Contender("dsverify check --records", [f"{check} --records"]),
            Contender("dsverify check --no-manifest", [f"dsverify check {folder} --no-manifest"]),
            Contender(FLIPPED, [check], status=1),
            Contender("py-lmdb scan with hashlib", [f"{sys.executable} -c {shlex.quote(SCAN)} {folder}"]),
            Contender("python -m lmdb verify", [f"{sys.executable} -m lmdb verify -e {folder}"]),
        ]
    return found


def files_in(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def evict(folder: Path) -> None:
    for path in files_in(folder):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def one_bit_flipped(database: Path) -> Iterator[None]:
    offset = shapes.offset_of_a_value(database)

    def flip() -> None:
        with database.open("r+b", buffering=0) as file:
            file.seek(offset)
            byte = file.read(1)[0]
            file.seek(-1, os.SEEK_CUR)
            file.write(bytes([byte ^ 1]))
            os.fsync(file.fileno())

    flip()
    try:
        yield
    finally:
        flip()


def run(contender: Contender, command: str, cold: bool) -> None:
    figures = measure(command, contender.status, contender.times_itself)
    seconds = float(figures.output) if contender.times_itself else figures.seconds
    contender.seconds.setdefault((command, cold), []).append(seconds)
    contender.peak_mib = max(contender.peak_mib, figures.peak_mib)


def is_due(contender: Contender, command: str, cold: bool) -> bool:
    return (contender.cold or not cold) and contender.seconds.get((command, cold), [0])[0] <= LONGEST_REPEATED


def race(entrants: list[Contender], data: Path, rounds: int) -> None:
    os.sync()
    subprocess.run(["bare_read", data, "16"], check=True)
    for contender in entrants:
        if contender.name.startswith("dsverify ") and contender.status == 0:
            contender.serial = serial_share(contender.commands[0])
    for cold in [False] * rounds + [True] * rounds:
        for contender in entrants:
            for command in (each for each in contender.commands if is_due(contender, each, cold)):
                if cold:
                    evict(data)
                with one_bit_flipped(data / "data.mdb") if contender.name == FLIPPED else nullcontext():
                    run(contender, command, cold)


def print_table(shape: str, data: Path, entrants: list[Contender]) -> None:
    gigabytes = sum(path.stat().st_size for path in files_in(data)) / 1e9
    ours = entrants[0]
    print(f"\n| {shape}, {gigabytes:.1f} GB | Warm | Cold | Peak MiB | Serial |\n|---|---|---|---|---|")
    for contender in entrants:
        times = [
            f"{contender.time(cold):.2f} s ({contender.time(cold) / ours.time(cold):.2f})"
            if contender.cold or not cold
            else ""
            for cold in (False, True)
        ]
        peak = str(contender.peak_mib) if contender.name.startswith("dsverify") else ""
        print(f"| {contender.name} | {times[0]} | {times[1]} | {peak} | {contender.serial} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=[*DATABASES, "folder", "shards", "images", "latency"])
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "dsverify-benchmark"))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of records")
    parser.add_argument("--own", type=Path, help="a folder of your own JPEGs, for the shape `own`")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print("Median seconds, and in brackets their ratio to the first row's.")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    groups = {"containers": [*shapes.CONTAINERS, "tgz", "tgz-of-text"], "images": [*IMAGES[:-1], "annotated", "coco"]}
    of_their_own: dict[str, Callable[[], None]] = {
        "copies": lambda: copies.main(arguments.folder, arguments.scale, arguments.rounds),
        "fresh": lambda: fresh.main(arguments.folder, arguments.scale, arguments.rounds),
        "guard": lambda: guard.main(arguments.folder, arguments.scale, arguments.rounds),
        "latency": lambda: latency.main(arguments.folder, arguments.rounds),
        "media": lambda: media.main(arguments.folder, arguments.scale, arguments.rounds),
        "staging": lambda: staging.main(arguments.folder, arguments.scale, arguments.rounds),
        "structure": lambda: structure.main(arguments.folder, arguments.scale, arguments.rounds),
        "versions": lambda: versions.main(arguments.folder, arguments.scale),
    }
    large = ["members", "deep"]
    groups["all"] = [*DATABASES, "folder", "shards", *groups["containers"], *groups["images"], *large, *of_their_own]
    for shape in (each for name in arguments.shapes for each in groups.get(name, [name])):
        if shape in of_their_own:
            of_their_own[shape]()
            continue
        data = arguments.folder / f"{shape}-{arguments.scale:g}"
        manifest = Path(f"{data}.manifest")
        if shape == "own":
            data = arguments.own or parser.error("the shape `own` needs --own")
        elif not manifest.exists():
            shapes.make(shape, data, arguments.scale)
        subprocess.run(["dsverify", "manifest", "--quiet", data, "-o", manifest, "--overwrite"], check=True)
        entrants = contenders(shape, data, manifest)
        race(entrants, data, arguments.rounds)
        print_table(shape, data, entrants)


if __name__ == "__main__":
    main()
