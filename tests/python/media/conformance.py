"""What each format of one file has to do. Its own library is the judge."""

import multiprocessing
import os
import random

from .kit import ROUNDS, Case, damaged, tar_of, zip_of
from .specimens import SPECIMENS, packets

STAND_INS = [b"", bytes(5000), b"<!DOCTYPE html><html>Quota exceeded</html>", b"Not Found"]


def read_quietly(read, path, answer):
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(1, 2)
    answer.send(read(path))


def read_apart(read, path):
    """None if the library refuses the file, crashes or hangs."""
    ours, theirs = multiprocessing.Pipe()
    reader = multiprocessing.get_context("fork").Process(target=read_quietly, args=(read, path, theirs))
    reader.start()
    reader.join(20)
    reader.kill()
    return ours.recv() if ours.poll() else None


class Conformance:
    @classmethod
    def setUpClass(cls):
        cls.name, cls.sound = cls.specimen.name, cls.specimen.write()
        cls.flags = ["--decode"] if cls.specimen.needs_decode else []

    def test_sound_files_pass_and_are_opened(self):
        files = {f"{i}{self.name}": each for i, each in enumerate([self.sound, *self.specimen.oddities()])}
        root = self.dataset(files)
        self.assertEqual(self.command("check", root, "--no-manifest", "--quick")["codes"], [])
        self.assertEqual(self.command("manifest", root)["codes"], [])
        report = self.command("check", root, "--decode", "--ignore", "odd-sample")
        self.assertEqual([code for code in report["codes"] if not code.startswith("note")], [])
        self.assertEqual((report["coverage"]["unopened"], report["coverage"]["not_decoded"]), (0, 0))

    def test_what_stands_in_for_it_is_refused(self):
        root = self.dataset({f"{i}{self.name}": each for i, each in enumerate(STAND_INS)})
        for words in (["check", root, "--no-manifest"], ["manifest", root]):
            self.assertEqual(len(self.command(*words)["bad"]), len(STAND_INS))
        self.assertFalse((root / "dsverify.manifest").exists())

    def test_a_pass_is_true_after_seeded_damage(self):
        rng = random.Random(1)
        files = {f"{i}{self.name}": damaged(rng, self.sound) for i in range(60 * ROUNDS)}
        root = self.dataset(files)
        report = self.command("check", root, "--no-manifest", *self.flags)
        truth = read_apart(self.specimen.read, self.dataset({self.name: self.sound}) / self.name)
        self.assertTrue(truth)
        doubted = report["bad"] | {finding.get("path") for finding in report["findings"]}
        self.assertGreater(len(doubted), len(files) // 4)
        for name in sorted(files.keys() - doubted):
            is_cut = len(files[name]) < len(self.sound) and self.sound.startswith(files[name])
            read = read_apart(self.specimen.read, root / name)
            with self.subTest(name):
                self.assertFalse(is_cut and self.specimen.shows_every_cut)
                self.assertIsNotNone(read)
                if self.specimen.read is packets and not is_cut:
                    self.assertEqual(len(read), len(truth))

    def test_it_is_judged_as_a_member(self):
        members = {f"0{self.name}": self.sound, f"1{self.name}": self.sound[: len(self.sound) * 6 // 10]}
        archives = {"a.tar": tar_of(members), "b.tar.gz": tar_of(members, "gz"), "c.zip": zip_of(members)}
        self.assertEqual(self.check(archives, *self.flags)["bad"], {f"{each}:1{self.name}" for each in archives})

    def test_a_copy_that_matches_its_manifest_passes_a_plain_check(self):
        root = self.dataset({self.name: self.sound[: len(self.sound) * 6 // 10]})
        self.assertEqual(self.command("manifest", root, "--ignore", "truncated")["verdict"], "ok")
        self.assertEqual(self.command("check", root)["codes"], [])
        self.assertEqual(self.command("check", root, "--decode", "--no-manifest")["bad"], {self.name})


def cases():
    return {name: type(name, (Conformance, Case), {"specimen": each}) for name, each in SPECIMENS.items()}
