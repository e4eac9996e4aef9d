import pickle
import subprocess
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
        subprocess.run(["dsverify", "manifest", "--quiet", self.data], check=True)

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

    def test_a_wrong_option_is_named(self):
        with self.assertRaisesRegex(dsverify.UsageError, "--no-such"):
            dsverify.check(self.data, no_such=True)
