"""Clips against ffprobe, arrays against their own libraries, and the memory that 100 GB of each takes.

The data is in memory. ffprobe runs under `xargs -P`, and reads only the start of each clip. An array is 1 GiB of
16-bit values in chunks of 1 MiB, which h5py or zarr reads in a pool of processes, and their time includes the start
of Python. The 100 GB are hard links, and the peak is that of the largest process.
"""

import os
import shlex
import shutil
import statistics
import subprocess
from pathlib import Path

from measuring import CPUS, LONGEST_REPEATED, dsverify, measure

FILES = [
    str(Path(__file__).parents[2] / "build-writers/bin/python"),
    "-B",
    str(Path(__file__).with_name("media_files.py")),
]
ARRAYS = ["hdf5-gzip", "hdf5-lzf", "hdf5-fletcher32", "zarr2-blosc", "zarr3-zstd", "zarr3-gzip-shards"]
# Ten seconds at 340x256, as in the copies of Kinetics that people train on.
PICTURE = ["-f", "lavfi", "-i", "testsrc2=size=340x256:rate=30:duration=10", "-f", "lavfi", "-i", "sine=duration=10"]
CODECS = {"mp4": ["libx264"], "mkv": ["libx264"], "webm": ["libvpx", "-b:v", "300k"], "avi": ["mpeg4"]}
LARGE = 100e9


def ffmpeg(*words: str | Path) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *words], check=True)


def median_seconds(command: str, rounds: int) -> float:
    """After one run, which brings the data into memory."""
    first = measure(command).seconds
    return statistics.median(measure(command).seconds for _ in range(1 if first > LONGEST_REPEATED else rounds))


def check(data: Path) -> str:
    return dsverify("check", data, "--no-manifest", "--decode", "--strict")


def size_of(data: Path) -> int:
    return sum(path.stat().st_size for path in data.rglob("*") if path.is_file())


def print_race(name: str, data: Path, peer: str, rounds: int) -> None:
    ours, theirs = median_seconds(check(data), rounds), median_seconds(peer, rounds)
    print(f"| {name} | {size_of(data) / 1e6:.0f} | {theirs:.2f} | {ours:.3f} | {theirs / ours:.1f} |", flush=True)


def print_memory(name: str, data: Path, scale: float) -> None:
    """The data is linked many times over, so that it needs no such disk."""
    large = data.with_name("large")
    shutil.rmtree(large, ignore_errors=True)
    for i in range(max(1, round(LARGE * scale / size_of(data)))):
        shutil.copytree(data, large / f"copy{i}", copy_function=os.link)
    figures = measure(check(large))
    print(f"| {name} | {size_of(large) / 1e9:.0f} | {figures.seconds:.0f} | {figures.peak_mib} |", flush=True)
    shutil.rmtree(large)


def main(folder: Path, scale: float, rounds: int) -> None:
    folder = folder / f"media-{scale:g}"
    print(f"\nmedia, on {CPUS} CPUs\n\n| Data | MB | Peer | dsverify | Times as fast |\n|---|---|---|---|---|")
    for ending, codec in CODECS.items():
        clips, first = folder / ending, folder / f"clip.{ending}"
        if not clips.exists():
            clips.mkdir(parents=True)
            ffmpeg(*PICTURE, "-c:v", *codec, first)
            for i in range(round(1000 * scale)):
                shutil.copy(first, clips / f"{i}.{ending}")
        probe = f"find {shlex.quote(str(clips))} -type f -print0 | xargs -0 -n 1 -P {CPUS} ffprobe -v error"
        print_race(f"{ending}, against ffprobe", clips, probe, rounds)
    for kind in ARRAYS:
        path = folder / kind / ("a.h5" if kind.startswith("hdf5") else "a.zarr")
        if not path.exists():
            path.parent.mkdir()
            subprocess.run([*FILES, "write", kind, path, str(round(1024 * scale))], check=True)
        print_race(kind, path.parent, shlex.join([*FILES, "read", kind, str(path), str(CPUS)]), rounds)

    print("\n| Data | GB | Seconds | Peak MiB |\n|---|---|---|---|")
    for ending in ("mp4", "mkv", "avi"):
        long = folder / f"long-{ending}"
        if not long.exists():
            long.mkdir()
            ffmpeg(
                "-stream_loop",
                str(round(2000 * scale)),
                "-i",
                folder / f"clip.{ending}",
                "-c",
                "copy",
                long / f"a.{ending}",
            )
        print_memory(f"{ending} of hours", long, scale)
    for kind in ("hdf5-fletcher32", "zarr2-blosc"):
        print_memory(kind, folder / kind, scale)
