"""Finds the files and records of a dataset that a loader's own items stand for."""

from __future__ import annotations

import functools
import operator
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import SupportsIndex

from ._report import Report, UsageError

# A file, or with a key a record in it.
Place = tuple[str, bytes | None]


class Finder:
    def __init__(self, report: Report, files: set[str]) -> None:
        """`files` are all that the check speaks of. An item that names another is refused."""
        is_one_file = os.path.isfile(report._root)
        self.root = os.path.dirname(report._root) if is_one_file else report._root
        self._files = files
        self._folders = {os.path.dirname(path) for path in files}
        self._containers = report._containers()
        self._strings_are_keys = len(self._containers) == 1 and (is_one_file or "data.mdb" in self._containers)
        # There are far fewer folders than files.
        self._folder_in_dataset = functools.cache(self._find_folder)

    def places_of(self, item: object) -> Iterator[Place]:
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

    def _record_named_by(self, parts: Sequence[object]) -> Place | None:
        if len(parts) != 2 or not self._containers or not isinstance(parts[0], str | os.PathLike):
            return None
        path, key = self._container(os.fspath(parts[0])), parts[1]
        if path is None or not isinstance(key, bytes | str | SupportsIndex):
            return None
        if isinstance(key, bytes | str):
            return path, os.fsencode(key)
        row, rows = operator.index(key), self._containers[path]
        if row < 0 or (rows is not None and row >= rows):
            raise UsageError(f"{path!r} has no row {row}: each file counts its own from 0")
        return path, b"%d" % row

    def _container(self, path: str) -> str | None:
        for spelling in (path, os.path.join(path, "data.mdb")):
            if (found := self._path_in_dataset(spelling)) in self._containers:
                return found
        return None

    def _file(self, path: str) -> str:
        found = self._path_in_dataset(path)
        if found is None or found not in self._files:
            raise UsageError(f"{path!r} is not among the files of {self.root!r} that the check saw")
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
            os.path.relpath(os.path.realpath(folder), os.path.realpath(self.root)),
            os.path.relpath(os.path.join(self.root, folder), self.root),
        ):
            if (inside := "" if inside == os.curdir else inside) in self._folders:
                return inside
        return None
