"""Holds the manual to the product: its commands, its flags, its links and its example for CI.

Each `$ command` of the README and the guides is run, and what it prints is compared with what they show.
A block of Python that starts with a comment such as `# train.py` is first saved under that name.
With DSVERIFY_REWRITE_GUIDES=1 it writes the output into them instead.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
GUIDES = sorted(ROOT.glob("docs/guides/*.md"))
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
STEP = re.compile(r"^    \$ (.*)\n((?:    (?!\$ ).*\n)*)", re.MULTILINE)
SCRIPT = re.compile(r"^```python\n(# (\w+\.py)\n.*?)^```", re.MULTILINE | re.DOTALL)
# These depend on the clock, the file system, and the versions of the libraries that write the data.
VARYING = re.compile(r"sha256:[0-9a-f]{64}|[0-9.,]+ (?:[kMG]B|bytes|ms|s)\b|cached; |\d+ unchanged files?")
FLAG = re.compile(r"(?<![\w-])--?[a-z][\w-]*")
# The manual names these on their own, and they belong to rsync, Apptainer, Hugging Face's client and GoogleTest.
FLAGS_OF_OTHER_PROGRAMS = {"--insecure-links", "--nv", "--local-dir", "--gtest_filter"}


def flags_by_command():
    """The command "" is dsverify itself."""

    def help_of(*words):
        return subprocess.run(["dsverify", *words, "--help"], capture_output=True, text=True, check=True).stdout

    helps = {"": help_of()} | {name: help_of(name) for name in re.findall(r"^  ([a-z]+)  ", help_of(), re.MULTILINE)}
    spellings = re.compile(r"^  (-\S+)", re.MULTILINE)  # such as -o,--output
    return {name: set(",".join(spellings.findall(text)).split(",")) for name, text in helps.items()}


def flags_given_to_dsverify(text, commands):
    """Yields each flag with its command, which is None if the flag stands in code of its own, as `--quick` does."""
    names = "|".join(filter(None, commands))
    # A command's words end with its line or its code, at a comment or a pipe, or where `run` is given another command.
    command = re.compile(rf"(?:\bdsverify |`)({names}) (.*?)(?= -- | #|[`;&]| \| (?!-)|$)", re.MULTILINE)
    for name, words in command.findall(text):
        yield from ((name, flag) for flag in FLAG.findall(words))
    for words in re.findall(r"`(--[a-z][^`\n]*)`", text):
        yield from ((None, flag) for flag in FLAG.findall(words))


def commands_not_run(guide):
    """Returns whatever a guide shows as code, and `follow` would not run."""
    steps = [step[0] for step in STEP.findall(guide)]
    idle_scripts = [name for _, name in SCRIPT.findall(guide) if not any(name in step for step in steps)]
    prose = STEP.sub("", SCRIPT.sub("", guide))
    other_blocks = re.findall(r"^(?: {4}|\t| *```| *~~~| *\$ ).*", prose, re.MULTILINE)
    within_sentences = re.findall(r"`(?:dsverify|torchrun) [^`]+`", prose)
    return idle_scripts + other_blocks + within_sentences


class Guides(unittest.TestCase):
    def make_demo(self):
        """Returns a folder with the datasets of the guides, and the environment in which to use them."""
        # clean looks for labels two folders above a dataset, where it must not meet other people's files.
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()), "apart/here")
        folder.mkdir(parents=True)
        subprocess.run([sys.executable, ROOT / "docs/examples/make-demo.py"], cwd=folder, check=True)
        environment = os.environ | {"DSVERIFY_CACHE_DIR": self.enterContext(tempfile.TemporaryDirectory())}
        environment["PATH"] = f"{ROOT}/tests/python/bin:{environment['PATH']}"
        environment |= {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo", "HF_HUB_OFFLINE": "1"}
        environment["HF_HOME"] = self.enterContext(tempfile.TemporaryDirectory())
        return folder, environment

    def follow(self, page):
        folder, environment = self.make_demo()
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
        for page in (ROOT / "README.md", *GUIDES):
            with self.subTest(page.name):
                self.follow(page)

    def test_no_guide_shows_a_command_that_is_not_run(self):
        for page in GUIDES:
            self.assertEqual(commands_not_run(page.read_text()), [], page.name)

    def test_a_command_that_is_not_run_would_be_noticed(self):
        for guide in (
            "    dsverify check copy\n",
            "    cd copy\n    $ ls\n",
            "```sh\ndsverify check copy\n```\n",
            "```python\nimport dsverify\n```\n",
            "```python\n# idle.py\nimport dsverify\n```\n",
            "Now run `dsverify check copy`.\n",
        ):
            self.assertTrue(commands_not_run(guide), guide)

    def test_the_workflow_passes_only_sound_data_with_its_manifest(self):
        folder, environment = self.make_demo()
        workflow = yaml.safe_load((ROOT / "docs/examples/github-workflow.yml").read_text())
        steps = workflow["jobs"]["verify"]["steps"]
        scripts = [step["run"] for step in steps if "run" in step and step["name"] != "Install dsverify"]
        artifacts = [folder / name for name in steps[-1]["with"]["path"].split()]

        def bash(script):
            words = ["bash", "-e", "-c", script]  # as GitHub runs a step
            return subprocess.run(words, cwd=folder, env=environment | workflow["env"], capture_output=True, text=True)

        def expect_after(change, exit_code, words):
            self.assertEqual(bash(change).returncode, 0, change)
            done = bash("\n".join(scripts))
            self.assertEqual(done.returncode, exit_code, done.stdout + done.stderr)
            self.assertIn(words, done.stdout)
            for artifact in artifacts:
                artifact.unlink()  # It fails unless the steps have written the file.

        expect_after("dsverify manifest pets", 1, "dog/7.jpg does not load")
        expect_after("dsverify clean pets --quarantine pets.quarantine", 0, "OK  pets")
        shutil.copytree(folder / "pets", folder / "base/pets")
        expect_after("cp new/200.jpg pets/cat/", 1, "cat/200.jpg is not in the manifest")
        expect_after("dsverify manifest pets --update", 0, "1 added")

    def test_each_command_and_flag_is_in_the_manual(self):
        manual = "".join(page.read_text() for page in PAGES)
        for command, flags in flags_by_command().items():
            self.assertTrue(f"dsverify {command}" in manual, command)
            self.assertEqual(flags - set(FLAG.findall(manual)), set(), command)

    def test_each_flag_in_the_manual_exists(self):
        flags = flags_by_command()
        known = flags | {None: FLAGS_OF_OTHER_PROGRAMS.union(*flags.values())}
        for page in (*PAGES, *filter(Path.is_file, ROOT.glob("docs/examples/*"))):
            with self.subTest(page.name):
                given = flags_given_to_dsverify(page.read_text(), flags)
                self.assertEqual([(command, flag) for command, flag in given if flag not in known[command]], [])

    def test_each_link_leads_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page}: {path}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                    anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                    self.assertIn(anchor, anchors, f"{page}: {path}")
