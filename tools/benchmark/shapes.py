"""The datasets that the benchmark makes for itself. Most values are noise, which hashes like anything."""

import io
import json
import mmap
import os
import random
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import lmdb
from PIL import Image

Items = Iterator[tuple[str, bytes]]
ROOT = Path(__file__).parents[2]
PYTHON_OF_WRITERS = ROOT / "build-writers/bin/python"
HORIZONTAL_PREDICTOR = {317: 2}  # a TIFF tag, and its value
MOST_LINKS = 50_000  # ext4 allows 65,000 to one file


class Container(NamedTuple):
    format: str
    name: str
    options: dict[str, object]  # for its writer in tests/python/writers.py


CONTAINERS = {
    "zip": Container("zip", "a.zip", {}),
    "zip-deflate": Container("zip", "a.zip", {"method": 8}),
    "parquet": Container("parquet", "a.parquet", {"row_group_size": 100}),
    "parquet-snappy": Container(
        "parquet", "a.parquet", {"row_group_size": 100, "compression": "snappy", "use_dictionary": True}
    ),
    "arrow": Container("arrow", "a.arrow", {"rows_per_batch": 100}),
    "tfrecord": Container("tfrecord", "a.tfrecord", {}),
    "tfrecord-gzip": Container("tfrecord", "a.tfrecord.gz", {"compression": "GZIP"}),
    "recordio": Container("recordio", "a.rec", {}),
    "mds": Container("mds", "shard.00000.mds", {"keep_index": True}),
}


def noise(count: int, size: Callable[[random.Random], int]) -> Items:
    rng = random.Random(1)
    for number in range(count):
        yield f"{number:08}", rng.randbytes(size(rng))


def like_imagenet(rng: random.Random) -> int:
    return min(int(rng.lognormvariate(11.43, 0.6)), 4 << 20)


def photographs(
    count: int, extension: str = "jpg", size: tuple[int, int] = (500, 375), distinct: int = 50, **options: object
) -> Items:
    """Smooth colour under grain. By default they have about 110 kB, as ImageNet's do."""
    rng = random.Random(1)
    files = []
    for number in range(distinct):
        colour = Image.frombytes("RGB", (32, 24), rng.randbytes(32 * 24 * 3))
        colour = colour.resize(size, Image.Resampling.BICUBIC)
        grain = Image.frombytes("L", size, rng.randbytes(size[0] * size[1])).convert("RGB")
        file = io.BytesIO()
        kind = Image.registered_extensions()[f".{extension}"]
        lossy = {"quality": 92, "subsampling": number % 2 * 2} if kind != "TIFF" else {}
        Image.blend(colour, grain, 0.16).save(file, kind, **lossy, **options)
        files.append(file.getvalue())
    for number in range(count):
        yield f"{number:08}.{extension}", files[number % len(files)]


def thumbnails(count: int) -> Items:
    file = io.BytesIO()
    Image.frombytes("RGB", (32, 32), random.Random(1).randbytes(32 * 32 * 3)).save(file, "JPEG")
    for number in range(count):
        yield f"{number:08}.jpg", file.getvalue()


def boxes(count: int) -> Items:
    """Text of 14 kB each, in which deflate finds matches throughout."""
    rng = random.Random(1)
    lines = [f"{rng.randrange(80)} " + " ".join(f"{rng.random():.6f}" for _ in range(4)) + "\n" for _ in range(5000)]
    for number in range(count):
        yield f"{number:08}.txt", "".join(rng.choices(lines, k=360)).encode()


def write_database(folder: Path, items: Items, per_commit: int) -> None:
    with lmdb.open(str(folder), map_size=1 << 40, sync=False) as environment:
        while batch := list(islice(items, per_commit)):
            with environment.begin(write=True) as transaction:
                for key, value in batch:
                    transaction.put(key.encode(), value)


def offset_of_a_value(database: Path) -> int:
    """A third of the way in. Its last copy, since a page that splits leaves stale ones before it."""
    with lmdb.open(str(database.parent), readonly=True, lock=False) as environment:
        value = environment.begin().get(f"{environment.stat()['entries'] // 3:08}".encode())
    with database.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        return content.rfind(value)


def write_files(folder: Path, items: Items, classes: int = 0) -> None:
    for number, (name, content) in enumerate(items):
        parent = folder / f"class{number % classes}" if classes else folder
        parent.mkdir(parents=True, exist_ok=True)
        (parent / name).write_bytes(content)


class Files:
    """Writes equal files as hard links, which spares a million inodes."""

    def __init__(self, root: Path, image: bytes = b"") -> None:
        self.root = root
        self.image = image
        self.originals: dict[bytes, tuple[Path, int]] = {}

    def add(self, name: str, content: bytes) -> None:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        original, links = self.originals.get(content, (path, MOST_LINKS))
        if links < MOST_LINKS:
            os.link(original, path)
            self.originals[content] = original, links + 1
        else:
            path.write_bytes(content)
            self.originals[content] = path, 1


def link_files(folder: Path, items: Items, classes: int) -> None:
    files = Files(folder)
    for number, (name, content) in enumerate(items):
        files.add(f"class{number % classes}/{name}", content)


def write_tgz(folder: Path, items: Items) -> None:
    write_shards(folder, items, sys.maxsize)
    subprocess.run(["gzip", folder / "00000.tar"], check=True)


def write_shards(folder: Path, items: Items, per_shard: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    number = 0
    while batch := list(islice(items, per_shard)):
        with tarfile.open(folder / f"{number:05}.tar", "w") as archive:
            for name, content in batch:
                header = tarfile.TarInfo(name if "." in name else f"{name}.bin")
                header.size = len(content)
                archive.addfile(header, io.BytesIO(content))
        number += 1


def repeat_shard(folder: Path, items: Items, copies: int) -> None:
    write_shards(folder, items, sys.maxsize)
    for number in range(1, copies):
        shutil.copyfile(folder / "00000.tar", folder / f"{number:05}.tar")


def repeat_container(folder: Path, container: Container, copies: int) -> None:
    """Each copy has 1,000 photographs, and a folder of its own for the sake of its index."""
    with tempfile.TemporaryDirectory() as records:
        # What follows each image keeps a dictionary from merging them.
        write_files(Path(records), ((name, image + name.encode()) for name, image in photographs(1000)))
        (folder / "0").mkdir(parents=True, exist_ok=True)
        request = {
            "function": f"write_{container.format}",
            "path": str(folder / "0" / container.name),
            "records": records,
            "options": container.options,
        }
        writers = [PYTHON_OF_WRITERS, ROOT / "tests/python/writers.py"]
        subprocess.run(writers, input=json.dumps(request).encode(), stdout=subprocess.DEVNULL, check=True)
    for number in range(1, copies):
        shutil.copytree(folder / "0", folder / str(number), dirs_exist_ok=True)


def write_coco(folder: Path, items: Items, objects_each: int) -> None:
    """About 530 bytes for each object, most of them its polygon, as in COCO's own files."""
    rng = random.Random(1)
    images: list[dict[str, object]] = []
    for number, (name, content) in enumerate(items):
        write_files(folder / "train2017", iter([(name, content)]))
        width, height = Image.open(io.BytesIO(content)).size
        images.append({"id": number, "file_name": name, "width": width, "height": height})
    polygons = [[[round(rng.uniform(0, 32), 2) for _ in range(60)]] for _ in range(1000)]
    objects = [
        {"segmentation": rng.choice(polygons), "area": 99.5, "iscrowd": 0, "image_id": number // objects_each}
        | {"bbox": [1.25, 2.5, 20.75, 19.5], "category_id": number % 80, "id": number}
        for number in range(len(images) * objects_each)
    ]
    categories = [{"id": number, "name": f"class {number}"} for number in range(80)]
    (folder / "annotations").mkdir(exist_ok=True)
    document = {"images": images, "annotations": objects, "categories": categories}
    (folder / "annotations/instances_train2017.json").write_text(json.dumps(document))


def make(name: str, folder: Path, scale: float) -> None:
    def scaled(count: int) -> int:
        return int(count * scale)

    if name in CONTAINERS:
        repeat_container(folder, CONTAINERS[name], scaled(10))
        return
    makers: dict[str, Callable[[], None]] = {
        "photos": lambda: write_database(folder, noise(scaled(9500), like_imagenet), 1000),
        "cifar": lambda: write_database(folder, noise(scaled(250_000), lambda _: 3081), 1000),
        "tiny": lambda: write_database(folder, noise(scaled(10_000_000), lambda _: 100), 100_000),
        "folder": lambda: write_files(folder, noise(scaled(9500), like_imagenet), 100),
        "shards": lambda: write_shards(folder, noise(scaled(9500), like_imagenet), 500),
        "members": lambda: repeat_shard(folder, noise(1000, lambda _: 100), scaled(10_000)),
        "deep": lambda: link_files(folder / ("a-long-folder-name/" * 12), thumbnails(scaled(1_000_000)), 1000),
        "coco": lambda: write_coco(folder, thumbnails(scaled(120_000)), 8),
        "annotated": lambda: write_coco(folder, photographs(scaled(10_000)), 8),
        "jpegs": lambda: write_files(folder, photographs(scaled(2400))),
        "progressive": lambda: write_files(folder, photographs(scaled(1200), progressive=True)),
        "pngs": lambda: write_files(folder, photographs(scaled(600), "png")),
        "webps": lambda: write_files(folder, photographs(scaled(400), "webp")),
        "lzw-tiffs": lambda: write_files(folder, photographs(scaled(600), "tif", compression="tiff_lzw")),
        "deflate-tiffs": lambda: write_files(folder, photographs(scaled(600), "tif", compression="tiff_adobe_deflate")),
        "predicted-tiffs": lambda: write_files(
            folder, photographs(scaled(600), "tif", compression="tiff_adobe_deflate", tiffinfo=HORIZONTAL_PREDICTOR)
        ),
        "tgz": lambda: write_tgz(folder, photographs(scaled(9000))),
        "tgz-of-text": lambda: write_tgz(folder, boxes(scaled(20_000))),
        "small-jpegs": lambda: write_files(folder, photographs(scaled(50_000), size=(32, 32))),
        "small-pngs": lambda: write_files(folder, photographs(scaled(50_000), "png", (32, 32))),
        "jpeg-database": lambda: write_database(folder, photographs(scaled(2400)), 1000),
        "jpeg-shards": lambda: write_shards(folder, photographs(scaled(2400)), 500),
        "small-database": lambda: write_database(folder, photographs(scaled(50_000), size=(32, 32)), 1000),
    }
    makers[name]()
