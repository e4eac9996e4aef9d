"""Writes the files beside it. Needs Pillow and msgpack."""

import pickle
import random
from pathlib import Path

import msgpack
from PIL import Image

HERE = Path(__file__).parent


def noise(seed: int) -> Image.Image:
    return Image.frombytes("RGB", (24, 16), random.Random(seed).randbytes(3 * 24 * 16))


def main() -> None:
    for extension in ("bmp", "gif", "jpg", "png", "ppm", "tif", "webp"):
        noise(1).save(HERE / f"still.{extension}")
    for extension in ("gif", "webp"):
        noise(1).save(HERE / f"animated.{extension}", save_all=True, append_images=[noise(2)])
    noise(1).save(HERE / "deflate.tif", compression="tiff_adobe_deflate")
    Image.new("F", (24, 16), float("nan")).save(HERE / "nan.tif")

    jpeg = (HERE / "still.jpg").read_bytes()
    keys = [b"0", b"1", b"2"]
    for name, value in {"pair": (jpeg, 7), "dict": {"image": jpeg, "label": 7}, "keys": keys, "count": 3}.items():
        (HERE / f"{name}.msgpack").write_bytes(msgpack.packb(value))
        for protocol in (2, 3, 4, 5):
            (HERE / f"{name}.pickle{protocol}").write_bytes(pickle.dumps(value, protocol))


if __name__ == "__main__":
    main()
