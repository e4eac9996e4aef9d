import builtins
import contextlib
import hashlib
import inspect
import io
import json
import multiprocessing
import os
import pickle
import pprint
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
import unittest
from pathlib import Path

import lmdb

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
        self.assertRaisesRegex(dsverify.UsageError, "such as 5%", dsverify.check, self.data, sample=0.5)
        self.assertRaisesRegex(dsverify.UsageError, "empty", dsverify.check, self.data, expect_id="")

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

    def test_each_command_is_a_function_whose_typed_keywords_are_its_flags(self):
        def help_of(*words):
            return subprocess.run(["dsverify", *words, "--help"], capture_output=True, text=True, check=True).stdout

        commands = re.findall(r"^  ([a-z]+) ", help_of(), re.MULTILINE)
        self.assertGreater(len(commands), 10)
        for command in commands:
            flags = {
                flag.replace("-", "_") for flag in re.findall(r"^  (?:-.,)?--([a-z-]+)", help_of(command), re.MULTILINE)
            }
            typed = getattr(dsverify._options, f"{command.title()}Options", None)
            keywords = {
                *inspect.signature(getattr(dsverify, command)).parameters,
                *getattr(typed, "__annotations__", ()),
            }
            operands = {"path", "paths", "old", "new", "source", "sources", "copies", "reports", "command", "options"}
            self.assertEqual(keywords - operands - {"quiet"}, flags - {"help", "json", "quiet", "from"}, command)

    def test_a_star_import_hides_no_builtin(self):
        self.assertEqual(set(dsverify.__all__) & set(dir(builtins)), set())

    def test_a_copy_is_made_mended_and_put_back(self):
        copy = Path(self.enterContext(tempfile.TemporaryDirectory()), "copy")
        dsverify.sync(self.data, copy)
        (copy / "a").write_text("x")
        self.assertFalse(dsverify.repair(copy, self.data, dry_run=True))
        self.assertRaises(dsverify.DatasetError, dsverify.repair, copy, shutil.copytree(copy, f"{copy}2"))
        dsverify.repair(copy, self.data)
        self.assertEqual(dsverify.run(copy, ["sh", "-c", "exit 7"], watch=True, quiet=True), 7)
        dsverify.undo(copy)
        self.assertEqual((copy / "a").read_text(), "x")

    def test_a_manifest_is_listed_and_shards_are_merged(self):
        self.assertEqual(dsverify.list(self.data)[1], (hashlib.sha256(b"b").hexdigest(), "b", None, None))
        self.assertRaises(dsverify.DatasetError, dsverify.list, self.data / "absent")
        reports = [Path(self.enterContext(tempfile.TemporaryDirectory()), "shard.json") for _ in range(2)]
        for index, path in enumerate(reports):
            path.write_text(json.dumps(dsverify.check(self.data, shard=f"{index}/2")))
        self.assertEqual((dsverify.merge(*reports).ok, dsverify.merge(reports[0]).ok), (True, False))

    def test_samples_are_described_cleaned_and_salvaged(self):
        top = Path(self.enterContext(tempfile.TemporaryDirectory()), "apart/here")
        (top / "images").mkdir(parents=True)
        for name in ("still.jpg", "still.webp", "still.bmp"):
            shutil.copy(Path(__file__).parents[2] / "testdata/samples" / name, top / "images" / f"{name[6:]}-{name}")
        (top / "images/bad.jpg").write_text("<html>")
        self.assertIn("samples:", dsverify.describe(top / "images"))
        self.assertRaises(dsverify.DatasetError, dsverify.describe, top / "absent")
        dsverify.clean(top / "images", top / "quarantine")
        self.assertEqual(dsverify.require(top / "images", no_manifest=True, decode=True).coverage["decoded"], 3)
        with lmdb.open(str(top / "db")) as db, db.begin(write=True) as transaction:
            transaction.put(b"key", b"value")
        dsverify.salvage(top / "db", top / "saved", no_manifest=True)
        self.assertEqual(dict(dsverify.open(top / "saved", no_manifest=True)), {b"key": b"value"})

    def test_progress_is_told_to_a_function_or_drawn_on_stderr(self):
        seen = []
        report = dsverify.check(self.data, progress=lambda *counts: seen.append(counts))
        self.assertEqual(seen[-1], (report.coverage["bytes_read"],) * 2)
        with contextlib.redirect_stderr(io.StringIO()) as drawn:
            dsverify.check(self.data, progress=True)
        self.assertIn("100%", drawn.getvalue())

    def test_ctrl_c_ends_a_long_call_which_leaves_nothing_behind(self):
        with open(self.data / "huge", "wb") as file:
            file.truncate(1 << 40)
        before = (
            sorted(os.listdir(self.data)),
            (self.data / "dsverify.manifest").read_bytes(),
            threading.active_count(),
        )
        # A runner in the background has SIGINT ignored.
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        with self.assertRaises(KeyboardInterrupt):
            dsverify.manifest(
                self.data, overwrite=True, progress=lambda done, _: done and os.kill(os.getpid(), signal.SIGINT)
            )
        after = (
            sorted(os.listdir(self.data)),
            (self.data / "dsverify.manifest").read_bytes(),
            threading.active_count(),
        )
        self.assertEqual(after, before)

    def test_ctrl_c_lets_a_job_save_its_work(self):
        job = ["sh", "-c", "trap 'sleep 0.5; echo saved; exit' INT; echo ready; while :; do sleep 0.1; done"]
        code = f"import dsverify; dsverify.run({str(self.data)!r}, {job!r})"
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([sys.executable, "-c", code], start_new_session=True, **pipes) as python:
            python.stdout.readline()
            time.sleep(0.2)
            os.killpg(python.pid, signal.SIGINT)
            self.assertEqual(python.stdout.read(), b"saved\n")

    def test_a_forked_worker_can_check_after_its_parent_has(self):
        with multiprocessing.get_context("fork").Pool(2) as pool:
            self.assertEqual([report.ok for report in pool.map(dsverify.check, [self.data] * 4)], [True] * 4)
