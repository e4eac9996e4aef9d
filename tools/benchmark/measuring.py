"""One run of a command: its time, its memory, and how much of it only one thread can do."""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

CPUS = len(os.sched_getaffinity(0))
CORES_OF_A_SERVER = 64
# A command that takes longer is not run again, since it varies little beside its length.
LONGEST_REPEATED = 5


class Figures(NamedTuple):
    seconds: float
    peak_mib: int
    output: bytes = b""


def dsverify(*words: str | Path) -> str:
    return shlex.join(["dsverify", *map(str, words)])


def finished(words: list[str], status: int, keep_output: bool = False) -> subprocess.CompletedProcess[bytes]:
    output = subprocess.PIPE if keep_output else subprocess.DEVNULL
    done = subprocess.run(words, stdout=output, stderr=subprocess.PIPE, check=False)
    if done.returncode != status:
        sys.exit(f"{words[-1]}: exit status {done.returncode}\n{done.stderr.decode(errors='replace')}")
    return done


def measure(command: str, status: int = 0, keep_output: bool = False) -> Figures:
    """GNU time reports the peak: a child of this process would start out with our own."""
    start = time.perf_counter()
    done = finished(["/usr/bin/time", "-f", "\\n%M", "sh", "-c", command], status, keep_output)
    return Figures(time.perf_counter() - start, int(done.stderr.split()[-1]) // 1024, done.stdout)


def serial_share(command: str) -> str:
    """For a command line that starts with `dsverify`. serial_share.cpp says how it is measured."""
    metered = f"{command.replace('dsverify', 'serial_share', 1)} --threads {CORES_OF_A_SERVER}"
    serial, total = map(float, finished(["sh", "-c", metered], 0).stderr.split()[-2:])
    return f"{serial / total:.1%} ({serial:.3f} s)"
