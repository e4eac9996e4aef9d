"""Holds each decoder to Pillow: of seeded damaged images, none that Pillow refuses may pass."""

import io
import json
import os
import random
import subprocess
import tempfile
import unittest
import warnings
from pathlib import Path

from PIL import Image

CASES = 60 * int(os.environ.get("DSVERIFY_TEST_ROUNDS", "1"))
EXIF = b"Exif\0\0II*\0\x08\0\0\0\0\0\0\0\0\0"

# For each extension: a mode, and what Pillow saves it with.
FORMS = {
    "jpg": [("RGB", {}), ("L", {}), ("RGB", {"progressive": True}), ("RGB", {"subsampling": 0, "exif": EXIF})],
    "png": [("RGB", {}), ("P", {}), ("LA", {}), ("1", {})],
    "gif": [("P", {}), ("L", {"interlace": False}), ("P", {"save_all": True, "duration": 50})],
    "bmp": [("RGB", {}), ("P", {}), ("1", {})],
    "ppm": [("RGB", {}), ("L", {})],
    "webp": [("RGB", {}), ("RGBA", {"exif": EXIF}), ("RGB", {"lossless": True}), ("RGB", {"save_all": True})],
    "jp2": [("RGB", {}), ("L", {"irreversible": True}), ("LA", {}), ("RGBA", {"tile_size": (32, 32)})],
    "tif": [
        ("RGB", {}),
        ("L", {"compression": "tiff_lzw"}),
        ("RGBA", {"compression": "tiff_adobe_deflate"}),
        ("P", {"compression": "packbits"}),
        ("RGB", {"compression": "jpeg"}),
        ("1", {"compression": "group4"}),
        ("F", {}),
    ],
}


def encoded(rng, extension, mode, options):
    frames = [Image.frombytes("RGB", (8, 6), rng.randbytes(144)).resize((64, 48)).convert(mode) for _ in range(2)]
    more = {"append_images": frames[1:]} if "save_all" in options else {}
    out = io.BytesIO()
    out.name = "image." + extension
    frames[0].save(out, **options, **more)
    return out.getvalue()


def damaged(rng, content):
    """One of the things that a transfer does to a file."""
    data = bytearray(content)
    at = rng.randrange(len(data))
    kind = rng.choice(["flip", "flip in header", "zeros", "zero tail", "cut", "hole"])
    if kind.startswith("flip"):
        data[at % 160 if kind == "flip in header" else at] ^= 1 << rng.randrange(8)
    elif kind.startswith("zero"):
        end = len(data) if kind == "zero tail" else min(len(data), at + 64)
        data[at:end] = bytes(end - at)
    else:
        del data[at : len(data) if kind == "cut" else at + 64]
    return bytes(data)


def with_flipped_tags(tiff):
    """A copy for each bit in the low bytes of each entry's tag, type, count and value."""
    start = int.from_bytes(tiff[4:8], "little") + 2
    for entry in range(start, start + 12 * tiff[start - 2], 12):
        for at in (entry, entry + 2, entry + 4, entry + 8):
            for bit in range(8):
                yield tiff[:at] + bytes([tiff[at] ^ 1 << bit]) + tiff[at + 1 :]


def refusal_by_pillow(content):
    """Its words, or None if the first frame loads."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            Image.open(io.BytesIO(content)).load()
    except Exception as error:  # noqa: BLE001 - it has no one class for damage
        return repr(error)
    return None


def check(files):
    """The report, and the names of the files that fail."""
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "data")
        data.mkdir()
        for name, content in files.items():
            (data / name).write_bytes(content)
        words = ["dsverify", "check", "--no-manifest", "--decode", "--json", "--list-bad", folder + "/bad", data]
        report = json.loads(subprocess.run(words, capture_output=True, check=False).stdout)
        return report, {json.loads(line)["path"] for line in Path(folder, "bad").read_text().splitlines()}


class AgainstPillow(unittest.TestCase):
    def hold(self, extension):
        rng = random.Random(extension)
        sound = [encoded(rng, extension, mode, options) for mode, options in FORMS[extension]]
        report, _ = check({f"{i}.{extension}": content for i, content in enumerate(sound)})
        self.assertEqual((report["findings"], report["coverage"]["decoded"]), ([], len(sound)))

        files = {f"{i}-{i % len(sound)}.{extension}": damaged(rng, sound[i % len(sound)]) for i in range(CASES)}
        refused = {name: why for name, content in files.items() if (why := refusal_by_pillow(content))}
        self.assertGreater(len(refused), CASES // 8)
        _, failed = check(files)
        self.assertEqual({name: why for name, why in refused.items() if name not in failed}, {})

    def test_jpeg(self):
        self.hold("jpg")

    def test_png(self):
        self.hold("png")

    def test_gif(self):
        self.hold("gif")

    def test_bmp(self):
        self.hold("bmp")

    def test_netpbm(self):
        self.hold("ppm")

    def test_webp(self):
        self.hold("webp")

    def test_jpeg2000(self):
        self.hold("jp2")

    def test_tiff(self):
        self.hold("tif")

    def test_tiff_with_each_bit_of_its_tags_flipped(self):
        rng = random.Random(1)
        sound = [encoded(rng, "tif", mode, options) for mode, options in FORMS["tif"]]
        # Pillow 9 refuses uncompressed YCbCr, which later ones load.
        says_ycbcr = b"\x06\x01\x03\0\x01\0\0\0\x06"
        flipped = (each for content in sound for each in with_flipped_tags(content) if says_ycbcr not in each)
        refused = filter(refusal_by_pillow, flipped)
        report, failed = check({f"{i}.tif": content for i, content in enumerate(refused)})
        self.assertGreater(len(failed), 1000)
        self.assertEqual(report["coverage"]["decoded"], 0)

    def test_tiff_with_more_rows_than_its_strips_hold(self):
        """Pillow loads it, with the rest in black."""
        whole = encoded(random.Random(1), "tif", "RGB", {})
        height = b"\x01\x01\x04\0\x01\0\0\0"
        _, failed = check({"whole.tif": whole, "tall.tif": whole.replace(height + b"\x30", height + b"\x70")})
        self.assertEqual(failed, {"tall.tif"})
