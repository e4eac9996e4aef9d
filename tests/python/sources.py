"""What every kind of source has to pass. A subclass gives the address of a folder."""

import json
import os
import random
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from PIL import Image

ODD_NAMES = ["a b+c#?%41&=.txt", "café $(x) 'y';.txt"]


def files_below(root):
    """Without the record of a copy's origin, and what it keeps for undo."""
    files = (path for path in root.rglob("*") if path.is_file() and not re.search(r"\.(origin|kept-.*)$", path.name))
    return {path.relative_to(root): path.read_bytes() for path in files}


def flip(path, offset):
    with open(path, "r+b") as file:
        byte = os.pread(file.fileno(), 1, offset)
        os.pwrite(file.fileno(), bytes([byte[0] ^ 1]), offset)


class WithSource:
    """A dataset in `served`/team/train, and the means to run dsverify."""

    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.scratch.chmod(0o755)
        self.served = self.scratch / "served"
        self.source = self.served / "team/train"
        self.copy = self.scratch / "copy"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "HF_", "NETRC"))}
        self.env |= {
            "HOME": str(self.scratch),
            "HF_HOME": str(self.scratch / "hf"),
            "DSVERIFY_TIMEOUT": "2",
            "no_proxy": "*",
        }
        seeded = random.Random(1)
        (self.source / "cat").mkdir(parents=True)
        for number in range(5):
            Image.frombytes("L", (64, 64), seeded.randbytes(4096)).save(self.source / f"cat/{number}.jpg")
        with tarfile.open(self.source / "0.tar", "w") as shard:
            shard.add(self.source / "cat", "cat")
        (self.source / "large.bin").write_bytes(seeded.randbytes(9_000_000))
        for name in ODD_NAMES:
            (self.source / name).write_text(name)
        (self.source / "empty").touch()
        self.dsverify("manifest", self.source)

    def dsverify(self, *words, status=0):
        done = subprocess.run(["dsverify", *words, "--json"], capture_output=True, env=self.env, timeout=120)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return json.loads(done.stdout)

    def codes(self, *words, status):
        findings = self.dsverify(*words, status=status)["findings"]
        return {finding["code"] for finding in findings if finding["severity"] != "note"}

    def assert_syncs(self, address):
        report = self.dsverify("sync", address, self.copy)
        self.assertTrue(files_below(self.copy) == files_below(self.source))
        return report

    def assert_gives_up_on_a_trickle(self, address):
        (finding,) = self.dsverify("sync", address, self.copy, status=3)["findings"]
        self.assertEqual(finding["code"], "network-error")
        self.assertIn("less than 64 KiB in 4 s", finding["message"])


class AnySource(WithSource):
    def test_sync_fetches_only_what_is_lacking(self):
        self.assert_syncs(self.address("team/train"))
        flip(self.copy / "large.bin", 5_000_000)
        self.assertEqual(self.assert_syncs(self.address("team/train/"))["bytes_fetched"], 512 * 1024)

    def test_check_passes_an_upload(self):
        coverage = self.dsverify("check", self.address("team/train"), "--decode", "--strict")["coverage"]
        self.assertEqual((coverage["files"], coverage["decoded"]), (10, 10))

    def test_check_names_damage_and_sync_does_not_copy_it(self):
        flip(self.source / "cat/1.jpg", 900)
        (self.source / "cat/2.jpg").unlink()
        os.truncate(self.source / "large.bin", 3_000_000)
        address = self.address("team/train")
        self.assertEqual(self.codes("check", address, "--quick", status=1), {"truncated", "file-missing"})
        self.assertEqual(self.codes("check", address, status=1), {"truncated", "file-missing", "file-corrupt"})
        self.assertEqual(self.codes("sync", address, self.copy, status=1), {"unrepaired"})
        self.assertEqual(sorted(os.listdir(self.copy / "cat")), ["0.jpg", "3.jpg", "4.jpg"])

    def test_one_file_is_a_source(self):
        self.dsverify("manifest", shutil.copy(self.source / "0.tar", self.served / "team/one.tar"))
        self.assertEqual(self.dsverify("check", self.address("team/one.tar"))["coverage"]["records"], 5)
        self.dsverify("sync", self.address("team/one.tar"), self.copy)
        self.dsverify("check", self.copy)

    def test_repair_diff_and_manifest_take_it(self):
        shutil.copytree(self.source, self.copy)
        flip(self.copy / "cat/1.jpg", 900)
        manifest = self.address("team/train/dsverify.manifest")
        self.assertEqual(self.codes("check", self.copy, "--manifest", manifest, status=1), {"file-corrupt"})
        self.assertEqual(self.dsverify("repair", self.copy, "--from", self.address("team/train"))["files_mended"], 1)
        self.dsverify("diff", manifest, self.copy)
        self.dsverify("diff", self.copy, self.address("team/train"))

    def test_what_is_absent_is_unverified(self):
        self.dsverify("check", self.address("team/absent"), status=3)
        self.dsverify("sync", self.address("team/absent"), self.copy, status=3)
        self.assertFalse(self.copy.exists())


class ListingSource(AnySource):
    def test_an_extra_image_is_seen(self):
        shutil.copy(self.source / "cat/1.jpg", self.source / "cat/extra.jpg")
        self.assertEqual(self.codes("check", self.address("team/train"), status=1), {"file-extra"})
