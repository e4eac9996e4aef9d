"""Rates the GPU pass beside torchvision's use of nvJPEG, and shows how checks scale over the machine's cores.

tools/gpu-selftest.sh carries it to a GPU, so it needs nothing but Python. The JPEGs of IMAGES are copied until there
are COUNT, and are read from the page cache. Each figure is the best of three runs.
usage: gpu_rates.py DSVERIFY IMAGES [COUNT]
"""

from __future__ import annotations

import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROUNDS = 3
BATCH = 256


def reports_of(*words: str | Path) -> list[Any]:
    """Each is given the `seconds` that its command took."""
    reports = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        done = subprocess.run([sys.argv[1], *words, "--json"], capture_output=True, text=True, check=False)
        report = {"seconds": time.perf_counter() - start, **json.loads(done.stdout or "{}")}
        if done.returncode != 0:
            causes = [finding["message"] for finding in report.get("findings", [])]
            sys.exit(f"dsverify {words[0]} failed: {'; '.join(causes) or done.stderr}")
        reports.append(report)
    return reports


def print_scaling(folder: Path, count: int) -> None:
    cores = len(os.sched_getaffinity(0))
    print("threads  check: files a second  check --decode: images a second")
    alone: list[float] = []
    for threads in sorted({min(2**power, cores) for power in range(cores.bit_length() + 1)}):
        rates = [
            count / min(report["seconds"] for report in reports_of("check", folder, "--threads", str(threads), *flags))
            for flags in ([], ["--decode"])
        ]
        alone = alone or rates
        plain, decoding = (f"{rates[i]:,.0f} ({rates[i] / alone[i]:.1f}x)" for i in range(2))
        print(f"{threads:7}  {plain:21}  {decoding}", flush=True)


def rate_of_torchvision(files: list[Path]) -> float:
    """The files are in memory before the clock starts, as dsverify's rate of decoding leaves out the reading."""
    import torch
    from torchvision.io import decode_jpeg, read_file

    jpegs = [read_file(str(file)) for file in files]
    seconds = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        for first in range(0, len(jpegs), BATCH):
            decode_jpeg(jpegs[first : first + BATCH], device="cuda")
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    return len(files) / min(seconds)


def print_gpu_rates(folder: Path, files: list[Path]) -> None:
    report = max(reports_of("check", folder, "--gpu"), key=lambda each: each["gpu"]["rates"]["decode"])
    gpu, rate = report["gpu"], report["gpu"]["rates"]["decode"]
    print(f"{gpu['name']}: {rate:,.0f} JPEGs a second, with {gpu['hardware_decoded']:,} decoded in hardware.")
    print(f"The whole of check --gpu took {report['seconds']:.2f} s.", flush=True)
    try:
        peer = rate_of_torchvision(files)
    # Its old versions take no batch, and its builds for the CPU have no nvJPEG.
    except (ImportError, RuntimeError, AttributeError) as error:
        print(f"torchvision gives no rate here: {error}")
    else:
        print(f"torchvision's decode_jpeg: {peer:,.0f} a second. The GPU pass has {rate / peer:.2f} times that rate.")


def main() -> None:
    count = int(sys.argv[3]) if len(sys.argv) > 3 else 20_000
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        images = itertools.cycle(sorted(Path(sys.argv[2]).glob("*.jpg")))
        files = [Path(shutil.copyfile(next(images), folder / f"{number}.jpg")) for number in range(count)]
        print(f"{count:,} JPEGs of {sum(file.stat().st_size for file in files) / count / 1000:.0f} kB")
        reports_of("manifest", folder, "--overwrite")
        print_scaling(folder, count)
        print_gpu_rates(folder, files)


if __name__ == "__main__":
    main()
