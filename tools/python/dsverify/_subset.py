"""Matches a loader's own items to the bad ones of a report.

An item that cannot be placed in the dataset is refused, since it would otherwise count as good.
"""

from __future__ import annotations

import functools
import mimetypes
import operator
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import SupportsIndex

from ._report import DatasetError, Report, UsageError

# A file, or with a key a record in it.
_Place = tuple[str, bytes | None]


def good_indices(report: Report, items: Iterable[object], reports: list[Report]) -> list[int]:
    bad: set[_Place] = set()
    for each in reports:
        _require_usable(each, report)
        bad |= {(item.path, item.key) for item in each.bad}
    finder = _Finder(report, {path for path, key in bad if key is None})
    good = []
    files: set[str] = set()
    for position, item in enumerate(items):
        places = list(finder.places_of(item))
        if not places:
            raise UsageError(f"{item!r} is neither a path nor a key")
        files.update(path for path, _ in places)
        if bad.isdisjoint(places):
            good.append(position)
    if bad:
        _require_same_classes(report, finder, files)
        _require_mended(report, finder.bad_files, files)
    return good


def _require_usable(report: Report, own: Report) -> None:
    if not report.coverage["complete"]:
        raise DatasetError(report, "the check was not complete, so more may be bad than it names")
    if report.get("dataset_id") != own.get("dataset_id"):
        raise DatasetError(report, "the ranks have different versions of the dataset")


def _require_same_classes(report: Report, finder: _Finder, files_of_items: set[str]) -> None:
    """Loaders number the classes by the folders that they find, so one that is lost or new shifts labels."""
    folders = {os.path.dirname(path) for path in files_of_items} - {""}
    if not folders or files_of_items <= set(report._containers()):
        return
    above_classes = os.path.commonpath([os.path.dirname(folder) for folder in folders])
    new = folders - {os.path.dirname(path) for path in files_of_items - report._extra}
    lost = {
        folder
        for folder in {os.path.dirname(item.path) for item in report.bad}
        if folder.startswith(os.path.join(above_classes, "")) and not os.path.isdir(os.path.join(finder.root, folder))
    }
    if changed := sorted(new | lost):
        raise DatasetError(report, f"{changed[0]!r} is lost or new, so a loader may number the classes differently")


def _require_mended(report: Report, bad_files: set[str], files_of_items: set[str]) -> None:
    """A bad file that no item names may be a sample of another split. Anything else may hold these items' labels."""
    containers = set(report._containers())
    endings = {os.path.splitext(path)[1] for path in files_of_items}
    for path in sorted(bad_files):
        if path in containers and path in files_of_items:
            raise DatasetError(report, f"{path!r} is bad as a whole, so its good records cannot be named")
        kind = mimetypes.guess_type(path)[0] or ""
        is_like_a_sample = os.path.splitext(path)[1] in endings or kind.startswith(("image/", "video/"))
        if path not in containers and not is_like_a_sample:
            raise DatasetError(report, f"{path!r} is bad and is part of no item, so leaving items out does not mend it")


class _Finder:
    def __init__(self, report: Report, bad_files: set[str]) -> None:
        self.bad_files = bad_files
        self._containers = set(report._containers())
        self.root = os.path.dirname(report._root) if os.path.isfile(report._root) else report._root
        self._real_root = os.path.realpath(self.root)
        self._folders_with_bad_files = {os.path.dirname(path) for path in bad_files}
        self._strings_are_keys = len(self._containers) == 1 and (
            os.path.isfile(report._root) or self._containers == {"data.mdb"}
        )
        # There are far fewer folders than files.
        self._folder_in_dataset = functools.cache(self._find_folder)

    def places_of(self, item: object) -> Iterator[_Place]:
        if isinstance(item, Mapping):
            # Hugging Face's images, when they are not decoded.
            item = item.get("path") if item.get("bytes") is None else None
        if isinstance(item, tuple | list):
            if record := self._record_named_by(item):
                yield record
                return
            for part in item:
                yield from self.places_of(part)
        elif isinstance(item, bytes | str) and self._is_key(item):
            yield self._only_container(item), os.fsencode(item)
        elif isinstance(item, bytes | str | os.PathLike):
            yield self._file(os.fsdecode(item)), None

    def _is_key(self, item: bytes | str) -> bool:
        return self._strings_are_keys if isinstance(item, str) else bool(self._containers)

    def _only_container(self, key: bytes | str) -> str:
        if len(self._containers) != 1:
            raise UsageError(f"the dataset has several containers, so give (path, key) in place of {key!r}")
        return next(iter(self._containers))

    def _record_named_by(self, parts: tuple[object, ...] | list[object]) -> _Place | None:
        if len(parts) != 2 or not self._containers or not isinstance(parts[0], str | os.PathLike):
            return None
        path, key = self._container(os.fspath(parts[0])), parts[1]
        if path is None or not isinstance(key, bytes | str | SupportsIndex):
            return None
        return path, os.fsencode(key) if isinstance(key, bytes | str) else b"%d" % operator.index(key)

    def _container(self, path: str) -> str | None:
        for spelling in (path, os.path.join(path, "data.mdb")):
            if (found := self._path_in_dataset(spelling)) in self._containers:
                return found
        return None

    def _file(self, path: str) -> str:
        found = self._path_in_dataset(path)
        if found is None or not (found in self.bad_files or os.path.isfile(os.path.join(self.root, found))):
            raise UsageError(f"{path!r} is no file of {self.root!r}, so the check says nothing of it")
        if found in self._containers:
            raise UsageError(f"{path!r} holds records, so give (path, key) for each")
        return found

    def _path_in_dataset(self, path: str) -> str | None:
        folder, name = os.path.split(path)
        inside = self._folder_in_dataset(folder)
        return None if inside is None else os.path.join(inside, name)

    def _find_folder(self, folder: str) -> str | None:
        """A relative path may start from the working folder, as ImageFolder's do, or from the dataset's."""
        for inside in (
            os.path.relpath(os.path.abspath(folder), self.root),
            os.path.relpath(os.path.realpath(folder), self._real_root),
            os.path.relpath(os.path.join(self.root, folder), self.root),
        ):
            if inside.split(os.sep)[0] == os.pardir:
                continue
            inside = "" if inside == os.curdir else inside
            if inside in self._folders_with_bad_files or os.path.isdir(os.path.join(self.root, inside)):
                return inside
        return None
