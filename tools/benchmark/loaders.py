"""Reads every record of a folder's shards with the format's Python loader, on every CPU.

It prints the seconds that took, without the time to import the loader. usage: loaders.py FORMAT FOLDER
"""

import importlib
import json
import os
import sys
import time
import zipfile
from collections.abc import Callable
from multiprocessing import Pool
from pathlib import Path

CPUS = len(os.sched_getaffinity(0))
Load = Callable[[list[Path]], object]
Read = Callable[[Path], None]
read_in_worker: Read


def work(path: Path) -> None:
    read_in_worker(path)


def in_processes(read: Read) -> Load:
    """As a DataLoader's workers would. They are forked, and so inherit `read`."""
    global read_in_worker
    read_in_worker = read
    return lambda paths: Pool(CPUS).map(work, paths, 1)


def zip_loader() -> Load:
    def read(path: Path) -> None:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                archive.read(member)

    return in_processes(read)


def parquet_loader() -> Load:
    import pyarrow.parquet

    def read(path: Path) -> None:
        for batch in pyarrow.parquet.ParquetFile(path).iter_batches(100, use_threads=False):
            batch.to_pylist()

    return in_processes(read)


def arrow_loader() -> Load:
    import pyarrow

    def read(path: Path) -> None:
        for batch in pyarrow.ipc.open_stream(pyarrow.memory_map(str(path))):
            batch.to_pylist()

    return in_processes(read)


def tfrecord_loader() -> Load:
    import tensorflow as tf

    def load(paths: list[Path]) -> None:
        compression = "GZIP" if paths[0].suffix == ".gz" else ""
        for _ in tf.data.TFRecordDataset(list(map(str, paths)), compression, num_parallel_reads=CPUS).batch(32):
            pass

    return load


def recordio_loader() -> Load:
    library = importlib.import_module("writers").RecordIo
    library.load()

    def read(path: Path) -> None:
        reader = library(path, "Reader")
        while reader.read() is not None:
            pass

    return in_processes(read)


def mds_loader() -> Load:
    mosaic = importlib.import_module("writers").mosaic()

    def read(path: Path) -> None:
        listed = json.loads(path.with_name("index.json").read_text())["shards"][0]
        for _ in mosaic.MDSReader.from_json(str(path.parent), None, listed):
            pass

    return in_processes(read)


LOADERS = {
    "zip": zip_loader,
    "parquet": parquet_loader,
    "arrow": arrow_loader,
    "tfrecord": tfrecord_loader,
    "recordio": recordio_loader,
    "mds": mds_loader,
}

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[2] / "tests/python"))
    shards = sorted(path for path in Path(sys.argv[2]).glob("*/*") if path.suffix not in (".idx", ".json"))
    load = LOADERS[sys.argv[1]]()
    start = time.perf_counter()
    load(shards)
    print(time.perf_counter() - start)
