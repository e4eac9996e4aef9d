"""Runs the command on files that a test has written."""

import io
import json
import os
import subprocess
import tarfile
import tempfile
import unittest
import zipfile
from pathlib import Path

ROUNDS = int(os.environ.get("DSVERIFY_TEST_ROUNDS", "1"))


def tar_of(members, packing=""):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:" + packing) as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return out.getvalue()


def zip_of(members, method=zipfile.ZIP_STORED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def written(name, write):
    """The bytes that `write` puts at a path."""
    with tempfile.TemporaryDirectory() as folder:
        write(f"{folder}/{name}")
        return Path(folder, name).read_bytes()


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def zeroed(content, begin, end=None):
    return content[:begin] + bytes(len(content[begin:end])) + (content[end:] if end else b"")


def flipped(content, at, bit=0):
    return content[:at] + bytes([content[at] ^ 1 << bit]) + content[at + 1 :]


def damaged(rng, content):
    at = rng.randrange(len(content))
    near_an_end = rng.choice([at % 1500, len(content) - 1 - at % min(1500, len(content))])
    return rng.choice(
        [
            content[:at],
            zeroed(content, at),
            zeroed(content, at, at + 4096),
            content[:at] + content[at + 512 :],
            flipped(content, at, rng.randrange(8)),
            flipped(content, near_an_end, rng.randrange(8)),
        ]
    )


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.datasets = 0

    def dataset(self, files):
        self.datasets += 1
        root = self.folder / f"run{self.datasets}" / "data"
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return root

    def command(self, name, root, *flags):
        """Its report, with `codes` as "severity code path", and `bad` as "path" or "path:key"."""
        listing = self.folder / "bad"
        listing.write_text("")
        more = ["--list-bad", listing] if name in ("check", "manifest") else []
        done = subprocess.run(["dsverify", name, root, "--json", *flags, *more], capture_output=True, check=False)
        self.assertEqual(done.stderr, b"")
        report = json.loads(done.stdout)
        report["codes"] = [f"{f['severity']} {f['code']} {f.get('path') or ''}".strip() for f in report["findings"]]
        items = map(json.loads, listing.read_text().splitlines())
        report["bad"] = {item["path"] + (":" + item["key"] if item.get("key") else "") for item in items}
        return report

    def check(self, files, *flags):
        return self.command("check", self.dataset(files), "--no-manifest", *flags)

    def message(self, files, *flags):
        (finding,) = self.check(files, *flags)["findings"]
        return finding["message"].splitlines()[0]
