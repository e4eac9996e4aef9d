"""Writes the arrays of the shape `media`, and reads them as their loaders do. It runs in the Python of the writers.

usage: media_files.py write|read KIND PATH NUMBER
"""

import multiprocessing
import sys
from typing import Any

import h5py
import numcodecs
import numpy as np
import zarr

CHUNK = (8, 256, 256)
# The options with which each kind is written.
KINDS: dict[str, dict[str, Any]] = {
    "hdf5-gzip": {"compression": "gzip", "shuffle": True},
    "hdf5-lzf": {"compression": "lzf", "shuffle": True},
    "hdf5-fletcher32": {"fletcher32": True},
    "zarr2-blosc": {"zarr_format": 2, "compressors": numcodecs.Blosc()},
    "zarr3-zstd": {},
    "zarr3-gzip-shards": {"compressors": zarr.codecs.GzipCodec(), "shards": (32 * CHUNK[0], *CHUNK[1:])},
}


def write(kind: str, path: str, chunks: int) -> None:
    """A ramp with noise in its low bits, which shrinks about as a scan does."""
    rng = np.random.default_rng(0)
    shape = (chunks * CHUNK[0], *CHUNK[1:])
    if kind.startswith("hdf5"):
        array = h5py.File(path, "w").create_dataset("x", shape, "u2", chunks=CHUNK, **KINDS[kind])
    else:
        array = zarr.create_array(path, shape=shape, dtype="u2", chunks=CHUNK, **KINDS[kind])
    step = 32 * CHUNK[0]
    for first in range(0, shape[0], step):
        noise = rng.integers(0, 16, (min(step, shape[0] - first), *CHUNK[1:]), np.uint16)
        array[first : first + step] = noise + 8 * np.arange(CHUNK[2], dtype=np.uint16)


def read_part(kind: str, path: str, part: int, parts: int) -> None:
    array = h5py.File(path)["x"] if kind.startswith("hdf5") else zarr.open_array(path, mode="r")
    step = CHUNK[0] * (1 if kind.startswith("hdf5") else 32)
    for first in range(part * step, array.shape[0], parts * step):
        array[first : first + step]


def read(kind: str, path: str, processes: int) -> None:
    with multiprocessing.get_context("fork").Pool(processes) as pool:
        pool.starmap(read_part, [(kind, path, part, processes) for part in range(processes)])


if __name__ == "__main__":
    (write if sys.argv[1] == "write" else read)(sys.argv[2], sys.argv[3], int(sys.argv[4]))
