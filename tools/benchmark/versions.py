"""Times an update after 2% has been added to a million files, and a diff of ten million records."""

import shutil
import subprocess
from itertools import chain, islice
from pathlib import Path

import shapes
from measuring import dsverify, measure


def report(name: str, *words: str | Path) -> None:
    figures = measure(dsverify(*words), status=int(words[0] == "diff"))
    print(f"| {name} | {figures.seconds:.1f} | {figures.peak_mib} |", flush=True)


def main(folder: Path, scale: float) -> None:
    print("\n| Command | Seconds | Peak MiB |\n|---|---|---|")
    root = folder / "versions"
    shutil.rmtree(root, ignore_errors=True)
    count = int(1_000_000 * scale)
    shapes.link_files(root / "images/old", shapes.thumbnails(count), 1000)
    report("manifest --decode", "manifest", root / "images", "--decode")
    report("check --quick, which is mostly a listing", "check", root / "images", "--quick")
    shapes.link_files(root / "images/new", shapes.thumbnails(count // 50), 1000)
    report("manifest --update --decode", "manifest", root / "images", "--update", "--decode")

    count *= 10
    kept = islice(shapes.noise(count, lambda _: 16), count // 100, None)
    added = ((f"new{key}", value) for key, value in shapes.noise(count // 50, lambda _: 8))
    for name, records in (("old", shapes.noise(count, lambda _: 16)), ("new", chain(kept, added))):
        (root / "db").mkdir()
        shapes.write_database(root / "db", records, 100_000)
        subprocess.run(["dsverify", "manifest", "--quiet", root / "db", "-o", root / name], check=True)
        shutil.rmtree(root / "db")
    report("diff", "diff", root / "old", root / "new", "--list", "/dev/null")
    shutil.rmtree(root)
