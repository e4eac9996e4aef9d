"""Archives in xz and bzip2, archives in archives, and Parquet's deltas."""

import bz2
import io
import lzma
import tarfile

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .kit import Case, files_in, flipped, tar_of, written, zip_of
from .specimens import photograph, picture


def jpeg(seed):
    return written("a.jpg", picture(seed).save)


PICTURES = {f"{i}.jpg": jpeg(i) for i in range(3)}
ONE_BAD = PICTURES | {"1.jpg": jpeg(1)[:900]}
PACKERS = {
    "tar": tar_of,
    "zip": zip_of,
    "tar.xz": lambda members: tar_of(members, "xz"),
    "tbz2": lambda members: tar_of(members, "bz2"),
}


class Archives(Case):
    def test_lone_files_in_xz_and_bzip2_are_read_to_their_ends(self):
        for ending, pack in (("xz", lzma.compress), ("bz2", bz2.compress)):
            whole = pack(jpeg(0))
            files = {
                "joined": whole + whole + bytes(8),
                "cut": whole + whole[:-3],
                "flipped": flipped(whole, 500),
                "empty": b"",
            }
            self.assertEqual(
                self.check({f"{name}.{ending}": content for name, content in files.items()})["codes"],
                [
                    f"error wrong-format empty.{ending}",
                    f"error truncated cut.{ending}",
                    f"error structure flipped.{ending}",
                ],
            )

    def test_clean_packs_an_archive_as_it_was_packed(self):
        for packing in ("xz", "bz2"):
            root = self.dataset({f"a.tar.{packing}": tar_of(ONE_BAD, packing)})
            self.assertEqual(
                self.command("clean", root, "--quarantine", root.parent / "out", "--ignore=clean-unsure")["verdict"],
                "ok",
            )
            with tarfile.open(root / f"a.tar.{packing}", "r:" + packing) as archive:
                self.assertEqual(
                    {each.name: archive.extractfile(each).read() for each in archive},
                    {"0.jpg": jpeg(0), "2.jpg": jpeg(2)},
                )

    def test_each_kind_of_archive_is_opened_in_each_other(self):
        for outer, pack_outer in PACKERS.items():
            for inner, pack in PACKERS.items():
                with self.subTest(outer=outer, inner=inner):
                    sound = pack(PICTURES)
                    report = self.check({f"a.{outer}": pack_outer({f"b.{inner}": sound})}, "--decode")
                    self.assertEqual((report["codes"], report["coverage"]["decoded"]), ([], 3))
                    report = self.check({f"a.{outer}": pack_outer({f"b.{inner}": pack(ONE_BAD)})}, "--decode")
                    self.assertEqual(report["bad"], {f"a.{outer}:b.{inner}/1.jpg"})
                    cut = self.dataset({f"a.{outer}": pack_outer({f"b.{inner}": sound[:2000]})})
                    self.assertEqual(self.command("manifest", cut)["codes"], [f"error truncated a.{outer}"])

    def test_nesting_has_a_limit(self):
        content = zip_of(PICTURES)
        for _ in range(7):
            content = zip_of({"in.zip": content})
        self.assertEqual(self.check({"a.zip": content}, "--decode")["coverage"]["decoded"], 3)
        self.assertIn("limit of 8 levels", self.check({"a.zip": zip_of({"in.zip": content})})["findings"][0]["message"])

    def test_clean_leaves_an_inner_archive_whole(self):
        files = {"a.tar": tar_of({"b.zip": zip_of(ONE_BAD), "c.zip": zip_of(PICTURES)[:-9]} | PICTURES)}
        root = self.dataset(files)
        self.assertEqual(
            self.command("clean", root, "--quarantine", self.folder / "out", "--ignore=clean-unsure")["verdict"],
            "damaged",
        )
        self.assertEqual(files_in(root), files)

    def test_a_near_copy_in_an_inner_archive_is_found(self):
        again = written("a.png", photograph(1).save)
        original = written("a.png", photograph(1).convert("L").save)
        files = {"train.tar": tar_of({"b.zip": zip_of({"x.png": original})}), "val/y.png": again}
        self.assertIn("split-overlap", str(self.check(files, "--no-leaks")["codes"]))

    def test_an_npz_member_is_held_to_its_checksums_and_is_no_sample(self):
        out = io.BytesIO()
        np.savez(out, points=np.arange(99))
        members = {"0.jpg": jpeg(0), "0.npz": out.getvalue(), "1.jpg": jpeg(1), "1.npz": flipped(out.getvalue(), 400)}
        self.assertEqual(self.check({"a.tar": tar_of(members)}, "--shape=3x64x96")["bad"], {"a.tar:1.npz"})

    def test_images_and_labels_are_read_in_the_delta_encodings_of_parquet(self):
        images = [jpeg(i % 7) + bytes(i) for i in range(300)]
        images[140], images[9] = images[140][:900], None
        table = pa.table({"image": images, "label": [77 if i == 201 else i % 5 for i in range(300)]})

        def by_pyarrow(encoding, version):
            encodings = {"image": encoding, "label": "DELTA_BINARY_PACKED"}
            return lambda path: pq.write_table(
                table, path, use_dictionary=False, column_encoding=encodings, data_page_version=version
            )

        def by_duckdb(path):
            duckdb.from_arrow(table).query("t", f"COPY t TO '{path}' (PARQUET_VERSION V2)")
            self.assertIn("DELTA_LENGTH_BYTE_ARRAY", pq.read_metadata(path).row_group(0).column(0).encodings)

        for write in (by_pyarrow("DELTA_LENGTH_BYTE_ARRAY", "1.0"), by_pyarrow("DELTA_BYTE_ARRAY", "2.0"), by_duckdb):
            report = self.check({"a.parquet": written("a.parquet", write)}, "--classes=5")
            self.assertEqual((report["bad"], report["coverage"]["decoded"]), ({"a.parquet:140", "a.parquet:201"}, 298))
