"""Runs dsverify and a loader on the same seeded datasets, and counts where they agree."""
import io
import json
import random
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image


@dataclass
class Loaded:
    """What a loader made of a dataset. If nothing is set, it loaded all of it."""
    stopped: str = ""
    dropped: set = field(default_factory=set)  # the stems of the samples that it left out, or took labels from
    wrong: str = ""  # what it would train on


def picture(form="JPEG", size=(48, 32)):
    out = io.BytesIO()
    Image.new("RGB", size, (200, 100, 50)).save(out, form)
    return out.getvalue()


def write_files(root, files):
    """A file whose content is None is left out, and its folder is not."""
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if content is not None:
            (root / name).write_bytes(content.encode() if isinstance(content, str) else content)


def as_people_save_it(rng, text):
    return rng.choice([text, text.replace("\n", "\r\n"), text.replace("\n", "\r"), text.rstrip("\n"), text + "\n\n"])


def damaged(rng, text, first=0):
    """What a failed copy, an editor or a slip of the hand does to a text, from its byte `first` on."""
    data = text.encode()
    at = rng.randrange(first, len(data))
    return rng.choice([
        data[:at], b"", bytes(len(data)), data[:at] + bytes(len(data) - at), b"<html><body>404</body></html>",
        text.encode("utf-16"), text.encode("utf-8-sig"), data + data, data[:at] + data[at + 1:],
        data[:at] + rng.choice([b"\xe9", b"&", b'"', b",", b"<", b"\x01", b"-", b"9", b" ", b"\n"]) + data[at:]])


def findings_in(root):
    done = subprocess.run(["dsverify", "check", "--no-manifest", "--decode", "--json", root],
                          capture_output=True, check=False)
    assert done.returncode in (0, 1, 3), done.stderr
    return [each for each in json.loads(done.stdout)["findings"] if each["severity"] != "note"]


def compare(findings, loaded, culprits):
    """Returns the kind of case, and whether dsverify agrees."""
    text = json.dumps(findings)
    has_error = any(each["severity"] == "error" for each in findings)
    if loaded.stopped:
        return "refused", any(name in text for name in culprits)
    if loaded.dropped:
        return "dropped", all(stem in text for stem in loaded.dropped)
    return ("wrong", has_error) if loaded.wrong else ("whole", not has_error)


def run(loader, seeds):
    """Returns a line of counts, and the disagreements.

    `loader.write(rng)` gives the files of a dataset, and names of which a finding about its fault has one.
    """
    cases, agreed, disagreements = Counter(), Counter(), []
    for seed in seeds:
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch, "data")
            files, culprits = loader.write(random.Random(seed))
            write_files(root, files)
            # A loader may leave caches, so it comes second.
            findings = findings_in(root)
            try:
                loaded = loader.load(root)
            except Exception as error:
                loaded = Loaded(stopped=repr(error)[:300])
        kind, agrees = compare(findings, loaded, culprits)
        cases[kind] += 1
        agreed[kind] += agrees
        if not agrees:
            disagreements.append(f"seed {seed}: {loaded}, but {[each['message'] for each in findings]}")
    return ", ".join(f"{kind} {agreed[kind]} of {cases[kind]}" for kind in sorted(cases)), disagreements
