import io
import json
import os
import pickle
import pprint
import tarfile
import tempfile
import unittest
from pathlib import Path

import dsverify


class Api(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.data = Path(scratch.name)
        for name in ("a", "b"):
            (self.data / name).write_text(name)
        dsverify.manifest(self.data)

    def test_a_pass_is_returned(self):
        report = dsverify.require(self.data, hash="xxh3", threads=1, decode=False, classes=None)
        self.assertEqual((report.verdict, report["verdict"], report.coverage["hash"]), ("ok", "ok", "xxh3"))

    def test_check_returns_damage_and_require_raises(self):
        (self.data / "a").write_text("x")
        self.assertEqual([finding["code"] for finding in dsverify.check(self.data).findings], ["file-corrupt"])
        self.assertTrue(dsverify.check(self.data, only=["b", "c"]).ok)
        with self.assertRaisesRegex(dsverify.DatasetError, "a has changed") as raised:
            dsverify.require(self.data)
        self.assertEqual(pickle.loads(pickle.dumps(raised.exception)).report.verdict, "damaged")

    def test_unverified_is_no_pass(self):
        with self.assertRaisesRegex(dsverify.DatasetError, "unverified"):
            dsverify.require("--help")

    def test_a_report_is_true_only_if_it_is_ok(self):
        self.assertTrue(dsverify.check(self.data))
        self.assertFalse(dsverify.check(self.data / "absent"))
        (self.data / "a").write_text("x")
        self.assertFalse(dsverify.check(self.data))

    def test_a_report_that_is_false_is_still_written_whole(self):
        report = dsverify.check(self.data / "absent")
        json.dump(report, file := io.StringIO())
        self.assertEqual(json.loads(file.getvalue()), dict(report))
        self.assertIn("unverified", pprint.pformat(report))

    def test_bad_samples_are_not_given_if_there_may_be_more(self):
        with tempfile.TemporaryDirectory() as empty:
            reports = [
                dsverify.check(self.data / "absent"),
                dsverify.check(empty, no_manifest=True),
                dsverify.check(self.data, only=["absent"]),
                dsverify.check(self.data, expect_id="sha256:" + "0" * 64),
            ]
        for name in ("a", "b"):
            (self.data / name).write_text("x")
        reports.append(dsverify.check(self.data, fail_fast=True))
        os.truncate(self.data / "dsverify.manifest", 100)
        for report in [*reports, dsverify.check(self.data)]:
            self.assertRaises(dsverify.DatasetError, getattr, report, "bad_paths")
            self.assertRaises(dsverify.DatasetError, report.bad_keys, "0.tar")

    def test_bad_samples_are_those_of_the_part_that_was_asked_for(self):
        for number in range(30):
            (self.data / f"{number}.jpg").write_text("<html>")
        self.assertEqual(len(dsverify.check(self.data, no_manifest=True).bad_paths), 30)
        self.assertEqual(dsverify.check(self.data, no_manifest=True, only=["1.jpg"]).bad_paths, {"1.jpg"})

    def test_a_container_that_is_bad_as_a_whole_has_no_set_of_keys(self):
        (self.data / "0.tar").write_text("<html>")
        report = dsverify.check(self.data, no_manifest=True)
        self.assertEqual(report.bad_paths, {"0.tar"})
        self.assertRaises(dsverify.DatasetError, report.bad_keys, "0.tar")

    def test_a_wrong_option_is_named(self):
        with self.assertRaisesRegex(dsverify.UsageError, "--no-such"):
            dsverify.check(self.data, no_such=True)

    def test_versions_are_updated_and_compared(self):
        old = self.data / "old.dsverify"
        dsverify.manifest(self.data, output=old)
        (self.data / "c").write_text("c")
        changes = {"added": 1, "removed": 0, "changed": 0, "moved": 0}
        self.assertEqual(dsverify.manifest(self.data, update=True)["changes"], changes)
        self.assertEqual(dsverify.diff(old, self.data)["changes"], changes)
        with self.assertRaises(dsverify.DatasetError):
            dsverify.diff(old, self.data / "absent")

    def test_bad_samples_are_sets(self):
        name = os.fsdecode(b"caf\xe9.jpg")
        (self.data / name).write_text("<html>")
        with tarfile.open(self.data / "0.tar", "w") as shard:
            shard.add(self.data / name, "1.jpg")
        for report in (dsverify.inspect(self.data), dsverify.check(self.data, no_manifest=True, decode=True)):
            self.assertEqual(pickle.loads(pickle.dumps(report)).bad, {(name, None, None), ("0.tar", b"1.jpg", None)})
            self.assertEqual((report.bad_paths, report.bad_keys("0.tar")), ({name}, {b"1.jpg"}))
            self.assertRaises(dsverify.UsageError, report.bad_keys, self.data / "0.tar")
        with self.assertRaises(dsverify.DatasetError) as raised:
            dsverify.manifest(self.data, overwrite=True)
        self.assertIn(name, raised.exception.report.bad_paths)
