"""Volumes with their masks, HDF5 files and Zarr stores."""

import functools
import gzip
import io
import json
import os
import random
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import h5py
import hdf5plugin
import numcodecs
import numpy as np
import zarr
from zarr import codecs

from .kit import ROUNDS, Case, damaged, files_in, flipped, tar_of, written, zeroed, zip_of
from .specimens import arrays, image, scan, volume, with_records


def mask(highest=2, shape=(20, 16, 12), dtype=np.uint8, **options):
    values = np.zeros(shape, dtype)
    values[2, 3, 4], values[-1, -1, -1] = 1, highest
    return volume(values, **options)


def cases(images, masks, **more):
    files = {image.format(i): volume(scan(i * 9 + k)) for i in range(11, 22) for k, image in enumerate(images)}
    return files | {masks.format(i): mask() for i in range(11, 22)} | more


NNU_NET = {
    "channel_names": {"0": "T1", "1": "T2"},
    "labels": {"background": 0, "liver": 1, "tumour": 2},
    "numTraining": 11,
    "file_ending": ".nii.gz",
}
LAYOUTS = {
    "Decathlon": (["imagesTr/liver_{}.nii.gz"], "labelsTr/liver_{}.nii.gz"),
    "nnU-Net": (["imagesTr/case_0{}_0000.nii.gz"], "labelsTr/case_0{}.nii.gz"),
    "nnU-Net with two channels": (
        ["imagesTr/case_0{}_0000.nii.gz", "imagesTr/case_0{}_0001.nii.gz"],
        "labelsTr/case_0{}.nii.gz",
    ),
    "BraTS": (
        ["BraTS_{0}/BraTS_{0}_" + each + ".nii.gz" for each in ("t1", "t1ce", "t2", "flair")],
        "BraTS_{0}/BraTS_{0}_seg.nii.gz",
    ),
    "KiTS": (["case_000{}/imaging.nii.gz"], "case_000{}/segmentation.nii.gz"),
    "LiTS": (["volume-{}.nii.gz"], "segmentation-{}.nii.gz"),
    "BTCV": (["img/img00{}.nii.gz"], "label/label00{}.nii.gz"),
}


class Volumes(Case):
    def test_a_short_volume_in_a_sound_gzip_is_cut(self):
        short = gzip.compress(volume(scan(), "a.nii")[:-300])
        self.assertRegex(self.message({"a.nii.gz": short}), "truncated: it unpacks to 7732 bytes, .* promises 8032$")

    def test_masks_are_held_to_their_images(self):
        for name, (images, masks) in LAYOUTS.items():
            with self.subTest(name):
                self.assertEqual(self.check(cases(images, masks), "--classes=3")["codes"], [])
                wrong = {
                    masks.format(12): mask(shape=(20, 16, 11)),
                    masks.format(13): mask(shape=(16, 20, 12)),
                    masks.format(14): mask(3),
                }
                self.assertEqual(self.check(cases(images, masks, **wrong), "--classes=3")["bad"], set(wrong))

    def test_masks_are_held_to_their_images_in_an_archive(self):
        images, masks = LAYOUTS["Decathlon"]
        files = cases(images, masks, **{"dataset.json": json.dumps(NNU_NET).encode()})
        files |= {masks.format(12): mask(3), masks.format(13): mask(shape=(20, 16, 11))}
        for name, pack in (("a.tar", tar_of), ("a.zip", zip_of)):
            self.assertEqual(
                self.check({name: pack(files)}, "--decode")["bad"], {f"{name}:{masks.format(i)}" for i in (12, 13)}
            )

    def test_the_values_of_a_mask_are_read_as_its_loader_reads_them(self):
        images, masks = LAYOUTS["Decathlon"]
        for options in (
            {"dtype": np.float32},
            {"dtype": np.int16, "order": ">"},
            {"dtype": np.float64, "stored": np.uint8},
        ):
            files = {masks.format(i): mask(highest, **options) for i, highest in ((11, 2), (12, 255), (13, 510))}
            self.assertEqual(
                self.check(cases(images, masks, **files), "--classes=3")["bad"], {masks.format(12), masks.format(13)}
            )

    def test_a_value_that_no_class_can_have_is_an_error(self):
        images, masks = LAYOUTS["Decathlon"]
        files = {masks.format(i): mask(value, dtype=np.float32) for i, value in enumerate((-1, 0.5, np.nan, 70000), 11)}
        self.assertEqual(self.check(cases(images, masks, **files), "--classes=3")["bad"], set(files))

    def test_its_name_has_to_say_whether_it_is_compressed(self):
        self.assertEqual(
            self.check({"a.nii": volume(scan()), "b.nii.gz": volume(scan(), "a.nii")})["bad"], {"a.nii", "b.nii.gz"}
        )

    def test_nnu_net_declares_its_labels_and_its_channels(self):
        images, masks = LAYOUTS["nnU-Net with two channels"]
        files = cases(
            images,
            masks,
            **{
                "dataset.json": json.dumps(NNU_NET),
                "imagesTs/case_090_0000.nii.gz": volume(scan(1)),
                "imagesTs/case_090_0001.nii.gz": volume(scan(2)),
            },
        )
        self.assertEqual(self.check(files, "--decode")["codes"], [])
        files |= {masks.format(12): mask(3), images[1].format(13): volume(scan(shape=(20, 16, 13)))}
        del files[masks.format(14)], files[images[1].format(15)]
        self.assertEqual(
            self.check(files, "--decode")["bad"],
            {masks.format(12), images[1].format(13), images[0].format(14), images[0].format(15)},
        )

    def test_an_image_may_have_more_modalities_than_its_mask(self):
        images, masks = LAYOUTS["Decathlon"]
        files = cases(images, masks) | {images[0].format(i): volume(scan(i, (20, 16, 12, 4))) for i in range(11, 22)}
        self.assertEqual(self.check(files, "--decode")["codes"], [])


class Hdf5Files(Case):
    def test_its_arrays_are_samples_with_shapes(self):
        profile = self.command("inspect", self.dataset({"a.h5": arrays()}))["profile"]
        shapes = {(each["channels"], each["height"], each["width"]): each["count"] for each in profile["shapes"]}
        self.assertEqual((shapes, profile["duplicates"]), ({(24, 32, 32): 1, (1, 1, 24): 2}, 0))

    def test_any_chunk_of_a_large_file_is_read_whichever_helper_has_it(self):
        def write(path):
            with h5py.File(path, "w") as file:
                data = file.create_dataset("x", data=scan(0, (20, 512, 1024)), chunks=(1, 512, 1024), fletcher32=True)
                offsets.extend(data.id.get_chunk_info(i).byte_offset for i in range(20))

        offsets = []
        sound = written("a.h5", write)
        for chunk in (0, 7, 8, 19):
            files = {"a.h5": flipped(flipped(sound, offsets[chunk] + 9), offsets[19] + 99)}
            for threads in ("1", "3"):
                self.assertRegex(
                    self.message(files, "--decode", "--threads", threads), rf"/x cannot be read: .*\[{chunk}, 0, 0\]$"
                )

    def test_a_damaged_chunk_is_found_under_each_filter(self):
        for options in ({"compression": "lzf"}, hdf5plugin.Blosc(), hdf5plugin.LZ4(), hdf5plugin.Zstd()):
            path = self.dataset({"a.h5": arrays(**options)}) / "a.h5"
            with h5py.File(path) as file:
                chunk = file["group/images"].id.get_chunk_info(5)
            content = zeroed(path.read_bytes(), chunk.byte_offset, chunk.byte_offset + chunk.size)
            self.assertEqual(self.check({"a.h5": content}, "--decode")["codes"], ["error structure a.h5"])

    def test_large_chunks_of_gzip_get_the_verdict_of_h5py(self):
        def write(path, shuffle):
            with h5py.File(path, "w") as file:
                data = file.create_dataset("x", (7, 90, 64), "i2", chunks=(1, 64, 64), compression=4, shuffle=shuffle)
                data[:5] = scan(0, (5, 90, 64))
                data.id.write_direct_chunk((5, 0, 0), bytes(2 * 64 * 64), filter_mask=3 if shuffle else 1)
                chunks[:] = [data.id.get_chunk_info(i) for i in range(10)]

        rng, chunks = random.Random(0), []
        for shuffle in (False, True):
            sound = written("a.h5", functools.partial(write, shuffle=shuffle))
            self.assertEqual(self.check({"a.h5": sound}, "--decode")["codes"], [])
            for chunk in chunks:
                content = flipped(sound, chunk.byte_offset + rng.randrange(chunk.size - 9), rng.randrange(8))
                with self.assertRaises(OSError), h5py.File(io.BytesIO(content)) as file:
                    file["x"][:]
                self.assertEqual(self.check({"a.h5": content}, "--decode")["codes"], ["error structure a.h5"])

    def test_what_cannot_be_read_here_is_no_damage(self):
        report = self.check({"a.h5": arrays(**hdf5plugin.Bitshuffle())}, "--decode")
        self.assertEqual((report["codes"], report["coverage"]["not_decoded"]), (["warning not-decoded a.h5"], 1))
        # libhdf5 1.10 does not know the latest form of a record.
        self.assertEqual(self.check({"a.h5": arrays(with_records, "latest")}, "--decode")["verdict"], "ok")

    def test_a_crash_is_a_finding_and_a_kill_or_a_missing_helper_is_none(self):
        modules = self.folder / "modules"
        modules.mkdir()
        self.enterContext(mock.patch.dict(os.environ, DSVERIFY_MODULE_DIR=str(modules)))
        self.assertEqual(self.check({"a.h5": arrays()}, "--decode")["codes"], ["unverified no-decoder"])
        for signal, finding in (("SEGV", "error structure a.h5"), ("KILL", "unverified read-error a.h5")):
            (modules / "dsverify-hdf5").write_text(f"#!/bin/sh\nulimit -c 0\nkill -{signal} $$\n")
            (modules / "dsverify-hdf5").chmod(0o755)
            self.assertEqual(self.check({"a.h5": arrays()}, "--decode")["codes"][0], finding)

    def test_arrays_do_not_pass_for_having_no_leaks(self):
        self.assertEqual(self.check({"train.h5": arrays(), "test.h5": arrays()}, "--no-leaks")["verdict"], "unverified")


def store(values=None, **options):
    values = scan(0, (20, 30)) // 64 if values is None else values
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        group = zarr.open_group(folder + "/a.zarr", mode="w", zarr_format=options.pop("version", 3))
        group.attrs["loss"] = float("nan")
        options = {"chunks": (8, 16)[: values.ndim], "dtype": values.dtype} | options
        group.create_array("x", shape=values.shape, **options)[...] = values
        return files_in(folder)


def stores():
    second = [
        numcodecs.Blosc(),
        numcodecs.Zlib(),
        numcodecs.GZip(),
        numcodecs.Zstd(),
        numcodecs.LZ4(),
        numcodecs.BZ2(),
        numcodecs.LZMA(),
        None,
    ]
    inner = codecs.ShardingCodec(
        chunk_shape=(4, 8), codecs=[codecs.BytesCodec(), codecs.Crc32cCodec()], index_location="start"
    )
    return [
        *(store(version=2, compressors=each) for each in second),
        store(
            version=2,
            filters=[numcodecs.Delta("i2", "i4")],
            order="F",
            chunk_key_encoding={"name": "v2", "separator": "/"},
        ),
        *(
            store(compressors=each)
            for each in (codecs.ZstdCodec(), codecs.BloscCodec(), [codecs.GzipCodec(), codecs.Crc32cCodec()], None)
        ),
        store(filters=[codecs.TransposeCodec(order=(1, 0))], chunk_key_encoding={"name": "default", "separator": "."}),
        store(chunks=(4, 8), shards=(8, 16)),
        store(serializer=inner, compressors=None),
        store(serializer=inner, compressors=codecs.GzipCodec()),
    ]


def is_chunk(name):
    return Path(name).name[-1].isdigit() or name.endswith("/c")


class ZarrStores(Case):
    def test_sound_stores_pass(self):
        odd = [
            np.array(7),
            np.array(["a", "bcd"]),
            np.array(["2020"], "M8[D]"),
            np.array([True]),
            np.ones(3, np.complex64),
            np.zeros((0, 3)),
        ]
        more = [store(each, version=version) for each in odd for version in (2, 3)]
        more += [store(np.array(["a", "bc"]), version=version, dtype=str) for version in (2, 3)]
        files = {f"{i}/{name}": content for i, each in enumerate(stores() + more) for name, content in each.items()}
        report = self.check(files, "--decode")
        self.assertEqual((report["codes"], report["coverage"]["unopened"]), ([], 0))

    def test_what_zarr_cannot_read_does_not_pass(self):
        rng = random.Random(1)
        files, victims = {}, []
        for i, each in enumerate(stores() * 6 * ROUNDS):
            victim = rng.choice(sorted(filter(is_chunk, each)))
            victims.append(f"{i}/{victim}")
            files |= {f"{i}/{name}": content for name, content in (each | {victim: damaged(rng, each[victim])}).items()}
        root = self.dataset(files)
        bad = self.command("check", root, "--no-manifest", "--decode")["bad"]
        self.assertLessEqual(bad, set(victims))
        self.assertGreater(len(bad), len(victims) // 2)
        for name in set(victims) - bad:
            with self.subTest(name):
                self.assertEqual(zarr.open_array(root / name.split("/")[0] / "a.zarr/x", mode="r")[...].shape, (20, 30))

    def test_absent_chunks_are_counted_and_legal(self):
        values = np.zeros((20, 30), "u1")
        values[0, 0] = values[5, 0] = values[19, 29] = 1
        for options in ({"version": 2}, {}, {"shards": (8, 16)}):
            files = store(values, chunks=(4, 8), **options)
            for form in (files, {"a.zip": zip_of(files)}):
                report = self.check(form, "--decode", "--strict")
                self.assertEqual(report["verdict"], "ok")
                self.assertRegex(report["findings"][0]["message"], "17 of its 20 chunks are absent")

    def test_a_chunk_is_judged_under_a_manifest_and_in_an_archive(self):
        files = store(version=2, compressors=numcodecs.GZip()) | {"a.zarr/x/1.0": gzip.compress(bytes(100))}
        root = self.dataset(files)
        self.command("manifest", root)
        self.assertEqual(self.command("check", root, "--decode")["bad"], {"a.zarr/x/1.0"})
        self.assertEqual(self.check({"a.zip": zip_of(files)}, "--decode")["bad"], {"a.zip:a.zarr/x/1.0"})
        self.assertEqual(self.check({"a.zarr.tar": tar_of(files)}, "--decode")["bad"], {"a.zarr.tar:a.zarr/x/1.0"})
        self.assertIn("warning not-decoded a.tar", self.check({"a.tar": tar_of(files)}, "--decode")["codes"])

    def test_chunks_without_their_header_are_an_error(self):
        for version in (2, 3):
            files = {
                name: content
                for name, content in store(version=version).items()
                if not name.endswith(("x/.zarray", "x/zarr.json"))
            }
            self.assertEqual(self.check(files, "--decode")["codes"], ["error file-missing a.zarr"])
            self.assertEqual(
                self.command("check", f"{self.dataset(files)}/a.zarr/", "--no-manifest", "--decode")["codes"],
                ["error file-missing"],
            )

    def test_a_damaged_header_is_an_error_in_a_manifest_too(self):
        files = store()
        for header in (b"", b"<html>Sign in</html>", files["a.zarr/x/zarr.json"][:99], b'{"node_type": "array"}'):
            report = self.command("manifest", self.dataset(files | {"a.zarr/x/zarr.json": header}))
            self.assertEqual(report["bad"], {"a.zarr/x/zarr.json"})

    def test_an_unknown_codec_is_no_damage(self):
        files = store(version=2, compressors=numcodecs.Base64())
        self.assertIn("warning not-decoded a.zarr/x/.zarray", self.check(files, "--decode")["codes"])

    def test_clean_leaves_an_image_whose_label_may_be_in_an_array(self):
        images = {f"images/{name}.png": image("a.png") for name in ("ant", "bee", "cow", "doe", "elk")}
        for labels in (store(np.arange(5)), store(np.arange(5), version=2), {"a.h5": arrays()}):
            files = images | labels | {"images/bee.png": b""}
            root = self.dataset(files)
            self.assertIn(
                "clean-unsure", str(self.command("clean", root, "--quarantine", self.folder / "out")["codes"])
            )
            self.assertEqual(files_in(root), files)

    def test_clean_leaves_a_damaged_chunk_which_would_read_as_the_fill_value(self):
        files = store() | {"a.zarr/x/c/0/0": b"short"}
        root = self.dataset(files)
        self.assertEqual(self.command("clean", root, "--quarantine", self.folder / "out")["verdict"], "damaged")
        self.assertEqual(files_in(root), files)
