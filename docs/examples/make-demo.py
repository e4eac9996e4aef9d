"""Makes the small datasets that the guides use, in the current folder. It needs Pillow, and LMDB's mdb_load."""

import io
import random
import subprocess
import tarfile
from pathlib import Path

from PIL import Image

ROADS = """\
classes: 2
splits:
  train:
    samples: images/{id}.jpg
    parts:
      - {is: image, path: "after/{id}.jpg"}
      - {is: mask, path: "masks/{id}.png", optional: true}
      - {is: rows, path: weather.json}
"""


def photo(number: int) -> bytes:
    file = io.BytesIO()
    Image.frombytes("RGB", (64, 48), random.Random(number).randbytes(64 * 48 * 3)).save(file, "JPEG")
    return file.getvalue()


def write(path: str, content: bytes) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)


def make_database() -> None:
    Path("train_lmdb").mkdir(exist_ok=True)
    rows = "".join(f" {number:08}\n {number:020000}\n" for number in range(1000))
    dump = f"VERSION=3\nformat=print\ntype=btree\nmapsize=1073741824\nHEADER=END\n{rows}DATA=END\n"
    subprocess.run(["mdb_load", "train_lmdb"], input=dump.encode(), check=True)


def make_shards() -> None:
    """One image in the second shard is an error page."""
    Path("shards").mkdir(exist_ok=True)
    for shard in range(3):
        with tarfile.open(f"shards/{shard:05}.tar", "w") as archive:
            for number in range(100 * shard, 100 * shard + 100):
                image = b"<html>403 Forbidden</html>" if number == 117 else photo(number)
                for ending, content in (("jpg", image), ("cls", b"%d" % (number % 10))):
                    member = tarfile.TarInfo(f"{number:06}.{ending}")
                    member.size = len(content)
                    archive.addfile(member, io.BytesIO(content))


def make_pets() -> None:
    """One dog is cut short, and four more cats wait in new/."""
    paths = [f"{'dog' if number % 2 else 'cat'}/{number}.jpg" for number in range(200)]
    for number, path in enumerate(paths):
        write(f"pets/{path}", photo(number)[:1500] if number == 7 else photo(number))
    write("pets/train.txt", "".join(f"{path} {number % 2}\n" for number, path in enumerate(paths)).encode())
    for number in range(200, 204):
        write(f"new/{number}.jpg", photo(number))


def make_roads() -> None:
    """Two in three of its images have a mask, and one later image is cut short."""
    mask = io.BytesIO()
    Image.frombytes("L", (64, 48), bytes([0, 1]) * 32 * 48).save(mask, "PNG")
    for number in range(12):
        write(f"roads/images/{number:02}.jpg", photo(number))
        write(f"roads/after/{number:02}.jpg", photo(100 + number)[: 1500 if number == 4 else None])
        if number % 3:
            write(f"roads/masks/{number:02}.png", mask.getvalue())
    write("roads/weather.json", str([number % 2 for number in range(12)]).encode())
    write("roads.yaml", ROADS.encode())


make_database()
make_shards()
make_pets()
make_roads()
