"""Runs each `$ command` of the README and the guides, and compares what it prints with what they show.

A block of Python that starts with a comment such as `# train.py` is first saved under that name.
With DSVERIFY_REWRITE_GUIDES=1 it writes the output into them instead.
"""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[2]
STEP = re.compile(r"^    \$ (.*)\n((?:    (?!\$ ).*\n)*)", re.MULTILINE)
SCRIPT = re.compile(r"^```python\n(# (\w+\.py)\n.*?)^```", re.MULTILINE | re.DOTALL)
# These depend on the clock, the file system, and the versions of the libraries that write the data.
VARYING = re.compile(r"sha256:[0-9a-f]{64}|[0-9.,]+ (?:[kMG]B|bytes|ms|s)\b|cached; |\d+ unchanged files?")


class Guides(unittest.TestCase):
    def follow(self, page):
        # clean looks for labels two folders above a dataset, where it must not meet other people's files.
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()), "apart/here")
        folder.mkdir(parents=True)
        subprocess.run([sys.executable, ROOT / "docs/examples/make-demo.py"], cwd=folder, check=True)
        environment = os.environ | {"DSVERIFY_CACHE_DIR": self.enterContext(tempfile.TemporaryDirectory())}
        environment["PATH"] = f"{ROOT}/tests/python/bin:{environment['PATH']}"
        environment |= {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo", "HF_HUB_OFFLINE": "1"}
        environment["HF_HOME"] = self.enterContext(tempfile.TemporaryDirectory())
        for code, name in SCRIPT.findall(page.read_text()):
            (folder / name).write_text(code)

        def run(step):
            done = subprocess.run(f"exec 2>&1; {step[1]}", shell=True, cwd=folder, env=environment, capture_output=True)
            # Only a machine with little shared memory says this.
            output = re.sub(r"warning: /dev/shm.*\n.*\n", "", done.stdout.decode())
            return f"    $ {step[1]}\n" + "".join(f"    {line}\n" for line in output.splitlines())

        shown = page.read_text()
        real, steps = STEP.subn(run, shown)
        self.assertGreater(steps, 1)
        if os.environ.get("DSVERIFY_REWRITE_GUIDES"):
            page.write_text(real)
        else:
            self.assertEqual(VARYING.sub("", real), VARYING.sub("", shown))

    def test_each_shows_what_its_commands_print(self):
        self.maxDiff = None
        for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/guides/*.md"))):
            with self.subTest(page.name):
                self.follow(page)

    def test_each_link_leads_somewhere(self):
        for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")):
            for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page}: {path}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                    anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                    self.assertIn(anchor, anchors, f"{page}: {path}")
