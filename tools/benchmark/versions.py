"""Times an update after 2% has been added to a million files, and a diff of ten million records."""

import shutil
import subprocess
import tempfile
from itertools import chain, islice
from pathlib import Path

import shapes


def measure(name: str, *words: str | Path) -> None:
    with tempfile.NamedTemporaryFile("r") as figures:
        timed = ["/usr/bin/time", "--quiet", "-o", figures.name, "-f", "%e %M", "dsverify", *map(str, words)]
        if subprocess.run(timed, stdout=subprocess.DEVNULL).returncode > (words[0] == "diff"):
            raise RuntimeError(f"{name} failed")
        seconds, kib = figures.read().split()
    print(f"| {name} | {seconds} | {int(kib) / 1024:.0f} |", flush=True)


def main(folder: Path, scale: float) -> None:
    print("\n| Command | Seconds | Peak MiB |\n|---|---|---|")
    root = folder / "versions"
    shutil.rmtree(root, ignore_errors=True)
    count = int(1_000_000 * scale)
    shapes.write_files(root / "images/old", shapes.thumbnails(count), 1000)
    measure("manifest --decode", "manifest", root / "images", "--decode")
    measure("check --quick, which is mostly a listing", "check", root / "images", "--quick")
    shapes.write_files(root / "images/new", shapes.thumbnails(count // 50), 1000)
    measure("manifest --update --decode", "manifest", root / "images", "--update", "--decode")

    count *= 10
    kept = islice(shapes.noise(count, lambda _: 16), count // 100, None)
    added = ((f"new{key}", value) for key, value in shapes.noise(count // 50, lambda _: 8))
    for name, records in (("old", shapes.noise(count, lambda _: 16)), ("new", chain(kept, added))):
        (root / "db").mkdir()
        shapes.write_database(root / "db", records, 100_000)
        subprocess.run(["dsverify", "manifest", "--quiet", root / "db", "-o", root / name], check=True)
        shutil.rmtree(root / "db")
    measure("diff", "diff", root / "old", root / "new", "--list", "/dev/null")
    shutil.rmtree(root)
