"""Chooses the items of a loader that are good in every report, and refuses where that would not be enough."""

from __future__ import annotations

import mimetypes
import os
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from . import _native
from ._calls import call
from ._places import Finder, Place
from ._report import DatasetError, Report, UsageError


def good_indices(report: Report, items: Iterable[object], reports: list[Report]) -> list[int]:
    bad = _bad_in_any(reports)
    bad_files = {path for path, key in bad if key is None}
    # Most ranks have seen the same files, so each listing is unpacked once.
    seen = {listing: _files_in(listing) for listing in {each._files for each in reports}}
    present = seen[report._files]
    # Without a manifest, a file that one rank lacks is in no report.
    for files_of_peer in seen.values():
        bad |= {(path, None) for path in present - files_of_peer}
    damaged_containers = {path for path, key in bad if key is not None}
    finder = Finder(report, present | bad_files)
    good = []
    files: set[str] = set()
    keys_in_doubt: dict[str, list[bytes]] = defaultdict(list)
    for position, item in enumerate(items):
        places = list(finder.places_of(item))
        if not places:
            raise UsageError(f"{item!r} is neither a path nor a key")
        files.update(path for path, _ in places)
        if not bad.isdisjoint(places):
            continue
        good.append(position)
        for path, key in places:
            if key is not None and path in damaged_containers:
                keys_in_doubt[path].append(key)

    _require_same_classes(reports, seen, finder.root, files - set(report._containers()))
    _require_mended(report, bad_files, files)
    # A key that is spelt in another way would match no bad one.
    for path, keys in keys_in_doubt.items():
        absent = call(partial(_native.find_absent_key, os.fsencode(os.path.join(finder.root, path)), keys))
        if absent is not None:
            raise UsageError(f"{path!r} has no record {absent!r}")
    return good


def _files_in(listing: bytes) -> set[str]:
    return set(os.fsdecode(listing).split("\0")[:-1])


def _bad_in_any(reports: list[Report]) -> set[Place]:
    bad: set[Place] = set()
    for report in reports:
        if not isinstance(report, Report):
            raise UsageError("each peer is a Report, as pickle or all_gather_object passes it on")
        if not report.coverage["complete"]:
            raise DatasetError(report, "the check was not complete, so more may be bad than it names")
        if report.get("dataset_id") != reports[0].get("dataset_id"):
            raise DatasetError(report, "the ranks have different versions of the dataset")
        bad |= {(item.path, item.key) for item in report.bad}
    return bad


def _is_media(path: str) -> bool:
    return (mimetypes.guess_type(path)[0] or "").startswith(("image/", "video/"))


def _require_same_classes(
    reports: list[Report], seen: dict[bytes, set[str]], root: str, files_of_items: set[str]
) -> None:
    """Loaders number the classes by the folders that they find, so one that is lost or new shifts labels."""
    folders = {os.path.dirname(path) for path in files_of_items} - {""}
    if not folders:
        return
    above = os.path.join(os.path.commonpath([os.path.dirname(folder) for folder in folders]), "")

    def classes_of(paths: Iterable[str]) -> set[str]:
        return {folder for folder in map(os.path.dirname, paths) if folder.startswith(above) and folder}

    own = classes_of(seen[reports[0]._files])
    # Most ranks have seen the same, and so need to be looked at only once.
    for report in {(each._files, each.bad, len(each.findings)): each for each in reports}.values():
        present = seen[report._files]
        listed = (present | {item.path for item in report.bad}) - report._extra
        extras = (finding.get("path", "") for finding in report.findings if finding["code"] == "file-extra")
        empty = {path for path in extras if path.startswith(above) and path and os.path.isdir(os.path.join(root, path))}
        classes = classes_of(present)
        if changed := (classes ^ classes_of(listed)) | (classes ^ own) | empty:
            reason = f"{min(changed)!r} is lost or new, so a loader may number the classes differently"
            raise DatasetError(report, reason)


def _require_mended(report: Report, bad_files: set[str], files_of_items: set[str]) -> None:
    """A bad file that no item names may be a sample of another split. Anything else may hold these items' labels."""
    containers = report._containers()
    endings = {os.path.splitext(path)[1] for path in files_of_items} if bad_files else set()
    for path in sorted(bad_files):
        if path in containers and path in files_of_items:
            raise DatasetError(report, f"{path!r} is bad as a whole, so its good records cannot be named")
        if path not in containers and os.path.splitext(path)[1] not in endings and not _is_media(path):
            raise DatasetError(report, f"{path!r} is bad and is part of no item, so leaving items out does not mend it")
