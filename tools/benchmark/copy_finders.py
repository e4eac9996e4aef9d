"""Prints the images of val/ for which a peer finds a copy in train/, and last the seconds that it took.

usage: copy_finders.py cleanvision|imagededup FOLDER
"""

import contextlib
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from unittest import mock

from measuring import CPUS

Search = Callable[[str], Iterable[Iterable[str]]]


def cleanvision() -> Search:
    from cleanvision import Imagelab

    def search(folder: str) -> Iterable[Iterable[str]]:
        lab = Imagelab(folder, verbose=False)
        lab.find_issues({"near_duplicates": {}}, n_jobs=CPUS, verbose=False)
        return [group for kind in ("exact", "near") for group in lab.info[f"{kind}_duplicates"]["sets"]]

    return search


def imagededup() -> Search:
    # Only its networks need PyTorch.
    sys.modules["imagededup.methods.cnn"] = sys.modules["imagededup.utils.models"] = mock.Mock()
    from imagededup.methods import PHash

    def search(folder: str) -> Iterable[Iterable[str]]:
        hasher = PHash(verbose=False)
        found = hasher.find_duplicates(folder, recursive=True, num_enc_workers=CPUS, num_dist_workers=CPUS)
        return ([name, other] for name, others in found.items() for other in others)

    return search


def main(peer: str, folder: str) -> None:
    search = {"cleanvision": cleanvision, "imagededup": imagededup}[peer]()
    start = time.perf_counter()
    with contextlib.redirect_stdout(sys.stderr):
        groups = search(folder)
    seconds = time.perf_counter() - start
    for group in groups:
        paths = [Path(name) for name in group]
        if any(path.parent.name == "train" for path in paths):
            print(*(f"val/{path.name}" for path in paths if path.parent.name == "val"), sep="\n")
    print(seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
