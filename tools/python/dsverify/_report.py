"""A command's report, and the errors that carry one."""

from __future__ import annotations

import ast
import os
import re
import sys
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, cast

from ._options import Path


class BadItem(NamedTuple):
    """A file or a record that has an error. Its path is relative to the dataset."""

    path: str
    key: bytes | None = None
    database: bytes | None = None


class Report(dict[str, Any]):
    """What a command prints under `--json`, with its main fields as properties too.

    It is true only if its verdict is "ok".
    """

    _bad: frozenset[BadItem] | None = None
    _extra: frozenset[str] = frozenset()  # the bad files that the manifest does not list
    _files = b""  # those that the check saw, each followed by a NUL
    _root = ""  # the dataset's absolute path

    def __bool__(self) -> bool:
        # These modules take a dict that is false for an empty one, and would write a damaged report as {}.
        asks_if_empty = sys._getframe(1).f_globals.get("__name__") in ("json.encoder", "pprint")
        return asks_if_empty or self.ok

    @property
    def verdict(self) -> Literal["ok", "damaged", "unverified"]:
        return cast(Literal["ok", "damaged", "unverified"], self["verdict"])

    @property
    def ok(self) -> bool:
        return self.verdict == "ok"

    @property
    def findings(self) -> list[dict[str, Any]]:
        return cast(list[dict[str, Any]], self["findings"])

    @property
    def coverage(self) -> dict[str, Any]:
        return cast(dict[str, Any], self["coverage"])

    @property
    def bad(self) -> frozenset[BadItem]:
        """Every file and record that has an error, in all that the options asked to check.

        Raises DatasetError if there may be more: the check was left incomplete, or an error names no file.
        """
        if self._bad is None:
            raise UsageError("only the reports of check, inspect and manifest have the bad samples")
        if not self._names_all_that_is_bad():
            raise DatasetError(self)
        return self._bad

    def _names_all_that_is_bad(self) -> bool:
        limits = self.coverage["limited_by"]
        stopped_early = "fail-fast" in limits or not (self.coverage["complete"] or limits)
        if stopped_early or any(finding["severity"] == "unverified" for finding in self.findings):
            return False
        # A finding that only counts the rest of its kind has no path, but the first of that kind have.
        errors = [finding for finding in self.findings if finding["severity"] == "error"]
        placed = {error["code"] for error in errors if "path" in error or "path_hex" in error}
        return all(self._bad and error["code"] in placed for error in errors)

    @property
    def bad_paths(self) -> frozenset[str]:
        """The files that are bad as a whole, such as images."""
        return frozenset(item.path for item in self.bad if item.key is None)

    def bad_keys(self, path: Path | None = None) -> frozenset[bytes]:
        """The keys of the bad records: in the container with this path in the dataset, or in all.

        Raises DatasetError if that container is bad as a whole, so that no keys can be named.
        """
        wanted = None if path is None else os.path.normpath(path)
        bad = self.bad
        if wanted is not None and wanted not in self._containers() and all(item.path != wanted for item in bad):
            raise UsageError(f"the dataset has no container {wanted!r}: paths are relative to it")
        if wanted in self.bad_paths:
            raise DatasetError(self)
        return frozenset(item.key for item in bad if item.key is not None and wanted in (None, item.path))

    def good_indices(self, items: Iterable[object], *, peers: Iterable[Report] = ()) -> list[int]:
        """The positions of the items that have no error, for `torch.utils.data.Subset`.

        An item is the path of a file, a key, or a container's path and a key. It may also be a tuple of those, all of
        which have to be good; labels in it are passed over. `peers` are the reports of other ranks, and what is bad in
        any of them is left out too. Raises DatasetError unless each check was complete, and leaving items out can mend
        what it found.
        """
        from ._subset import good_indices

        return good_indices(self, items, [self, *peers])

    def _containers(self) -> dict[str, int | None]:
        """Their paths, and how many records each has."""
        return {
            os.fsdecode(bytes.fromhex(each["path_hex"])) if "path_hex" in each else each["path"]: each.get("records")
            for each in self["databases"] + self["containers"]
        }


class UsageError(ValueError):
    """The options are wrong, or contradict each other."""

    __module__ = "dsverify"


class DatasetError(RuntimeError):
    """The dataset is damaged, or could not be verified.

    A DataLoader makes one from a worker's message alone. Its report then has no findings.
    """

    __module__ = "dsverify"
    _verdict = "unverified"

    def __init__(self, report: Report | str, reason: str = "") -> None:
        super().__init__(report)
        if isinstance(report, str):
            self.report = Report(verdict=self._verdict, findings=[])
            self._message = report
            return
        self.report = report
        lines = [f"{finding['severity']}: {finding['message']}" for finding in report.findings]
        self._message = "\n".join([reason or f"{report.get('dataset')!r} is {report.verdict}", *lines])

    def __str__(self) -> str:
        return self._message


class DamagedRecord(DatasetError):
    """The value of `key` cannot be read as the manifest has it."""

    __module__ = "dsverify"
    _verdict = "damaged"
    # A DataLoader passes on only the text of a worker's error, so the key is read back from that.
    _KEY_IN_MESSAGE = re.compile(r"""record (b'(?:[^'\\]|\\.)*'|b"(?:[^"\\]|\\.)*") is damaged: """)

    def __init__(self, message: str, key: bytes | None = None) -> None:
        super().__init__(message if key is None else f"record {key!r} is damaged: {message}")
        named = self._KEY_IN_MESSAGE.findall(str(self))
        self.key: bytes = key if key is not None else ast.literal_eval(named[-1]) if named else b""
