"""The rarer images, beyond what the conformance suite asks of each."""

import io
import struct
import zlib

import numpy as np
from PIL import Image

from .kit import Case, flipped, written, zeroed
from .specimens import every_frame, exr, image, photograph


class Images(Case):
    def test_each_name_of_an_image_has_to_hold_one(self):
        root = self.dataset({"a." + ending: b"" for ending in ["heif", "hif", "j2k", "tga", "apng", "hdr", "ras"]})
        self.assertEqual(len(self.command("manifest", root)["bad"]), 7)
        self.assertEqual(
            self.check({"a.j2k": image("a.j2k"), "cube.hdr": "ENVI\nsamples = 9\n"}, "--decode")["codes"], []
        )

    def test_their_pixels_are_the_pictures(self):
        """Only the right pixels make a near copy."""
        original = photograph(3)
        forms = [
            ("a.avif", {"quality": 90}),
            ("a.heic", {"quality": 90}),
            ("a.jxl", {}),
            ("a.gif", {}),
            ("a.tga", {}),
            ("b.tga", {"compression": "tga_rle", "orientation": 1}),
        ]
        pairs = [
            (name, written(name, lambda path, options=options: original.save(path, **options)))
            for name, options in forms
        ]
        for name, content in [*pairs, ("a.exr", exr())]:
            with self.subTest(name):
                report = self.check(
                    {"train/" + name: content, "val/a.png": written("a.png", original.save)}, "--no-leaks"
                )
                self.assertIn("error split-overlap", str(report["codes"]))

    def test_a_later_frame_of_an_animated_png_is_inflated(self):
        content = bytearray(image("a.png", frames=3))
        at = content.rindex(b"fdAT")
        end = at + 4 + struct.unpack_from(">I", content, at - 4)[0]
        content[at + 40 : end] = bytes(end - at - 40)
        struct.pack_into(">I", content, end, zlib.crc32(content[at:end]))
        self.assertRegex(self.message({"a.png": content}), "its frame 3 is damaged")

    def test_no_damaged_avif_passes_that_pillow_refuses(self):
        content = written("a.avif", photograph(3).resize((500, 375)).save)
        places = range(content.index(b"mdat") + 50, len(content), len(content) // 20)
        forms = [form for at in places for form in (flipped(content, at), zeroed(content, at, at + 512))]
        refused = {}
        for number, form in enumerate(forms):
            try:
                every_frame(io.BytesIO(form))
            except (OSError, RuntimeError):
                refused[f"{number}.avif"] = form
        self.assertGreater(len(refused), 10)
        self.assertEqual(len(self.check(refused, "--decode")["bad"]), len(refused))

    def test_a_png_with_an_impossible_count_of_frames_is_a_still(self):
        content = bytearray(image("a.png", frames=2))
        at = content.index(b"acTL")
        struct.pack_into(">I", content, at + 4, 0x80000001)
        struct.pack_into(">I", content, at + 12, zlib.crc32(content[at : at + 12]))
        with self.assertWarns(UserWarning):
            self.assertEqual(len(every_frame(io.BytesIO(content))), 1)
        self.assertEqual(self.check({"a.png": content})["codes"], [])

    def test_depth_maps_beside_photographs_are_no_class_without_images(self):
        files = {
            f"{folder}/{name}.{ending}": content
            for name in ("ant", "bee", "cow")
            for folder, ending, content in (("color", "png", image("a.png")), ("depth", "exr", exr()))
        }
        self.assertEqual(self.check(files, "--decode")["verdict"], "ok")

    def test_a_gif_may_have_codes_of_twelve_bits(self):
        codes = [2048, 0, 1, 1, 0, 2049]
        data = sum(code << 12 * i for i, code in enumerate(codes)).to_bytes(9, "little")
        gif = b"GIF89a\2\0\2\0\x80\0\0" + b"\0\0\0\xff\0\0" + b",\0\0\0\0\2\0\2\0\0" + b"\x0b\x09" + data + b"\0;"
        self.assertEqual(every_frame(io.BytesIO(gif)), [(2, 2)])
        self.assertEqual(self.check({"a.gif": gif})["codes"], [])

    def test_a_tiff_needs_no_photometric_tag_where_pillow_needs_none(self):
        for mode in ("1", "L", "I;16", "I", "F"):
            content = image("a.tif", mode).replace(b"\x06\x01\x03\0\x01\0\0\0", b"\x07\x01\x03\0\x01\0\0\0")
            try:
                np.asarray(Image.open(io.BytesIO(content)))
            except OSError:
                continue
            self.assertEqual(self.check({"a.tif": content})["codes"], [], mode)
