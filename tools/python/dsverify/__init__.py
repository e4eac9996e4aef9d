"""Checks image datasets, shards and LMDB databases from Python, through the dsverify command."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from importlib import metadata
from typing import Any, Literal, NamedTuple, Union, cast

__all__ = ["BadItem", "DatasetError", "Report", "UsageError", "check", "diff", "inspect", "manifest", "require"]

_Path = Union[str, "os.PathLike[str]"]
_Option = Union[bool, int, float, _Path, Iterable[str], None]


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

    def bad_keys(self, path: _Path | None = None) -> frozenset[bytes]:
        """The keys of the bad records: in the container with this path in the dataset, or in all.

        Raises DatasetError if that container is bad as a whole, so that no keys can be named.
        """
        wanted = None if path is None else os.path.normpath(path)
        bad = self.bad
        known = [each["path"] for each in self["databases"] + self["containers"] if "path" in each]
        if wanted is not None and wanted not in known and all(item.path != wanted for item in bad):
            raise UsageError(f"the dataset has no container {wanted!r}: paths are relative to it")
        if wanted in self.bad_paths:
            raise DatasetError(self)
        return frozenset(item.key for item in bad if item.key is not None and wanted in (None, item.path))


class UsageError(ValueError):
    """The options are wrong, or contradict each other."""


class DatasetError(RuntimeError):
    """The dataset is damaged, or could not be verified."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        lines = [f"{finding['severity']}: {finding['message']}" for finding in self.report.findings]
        return "\n".join([f"{self.report.get('dataset')!r} is {self.report.verdict}", *lines])


def check(path: _Path, **options: _Option) -> Report:
    """Returns the report, whatever its verdict.

    Each option is a flag of `dsverify check`: `decode=True`, `no_manifest=True`, `classes=10`, `only=["val"]`.
    """
    return _run_and_list_bad("check", path, options)


def require(path: _Path, **options: _Option) -> Report:
    """Like check(), but raises DatasetError on anything but a pass."""
    if options.get("shard"):
        raise UsageError("require takes no shard: a part is no ground to start training")
    report = _run("check", [path], options)
    if not report.ok:
        raise DatasetError(report)
    return report


def manifest(path: _Path, **options: _Option) -> Report:
    """Writes the dataset's manifest, or with `update=True` renews it. Raises DatasetError if it writes none."""
    report = _run_and_list_bad("manifest", path, options)
    if not report.ok:
        raise DatasetError(report)
    return report


def inspect(path: _Path, **options: _Option) -> Report:
    """Loads every sample. The report's "profile" says what the dataset holds."""
    return _run_and_list_bad("inspect", path, options)


def diff(old: _Path, new: _Path, **options: _Option) -> Report:
    """The report's "changes" counts what differs. Raises DatasetError if a manifest cannot be read."""
    report = _run("diff", [old, new], options)
    if not report.ok:
        raise DatasetError(report)
    return report


def _run(command: str, paths: list[_Path], options: dict[str, _Option]) -> Report:
    words = [_command(), command, "--json", *_flags(options), "--", *(os.fspath(path) for path in paths)]
    done = subprocess.run(words, capture_output=True, check=False)
    complaint = done.stderr.decode(errors="replace").strip()
    if done.returncode == 2:
        raise UsageError(complaint)
    if done.returncode not in (0, 1, 3) or not done.stdout:
        raise RuntimeError(f"dsverify ended with status {done.returncode}: {complaint}")
    return Report(json.loads(done.stdout))


def _run_and_list_bad(command: str, path: _Path, options: dict[str, _Option]) -> Report:
    with tempfile.TemporaryDirectory() as scratch:
        listing = cast(_Path, options.get("list_bad") or os.path.join(scratch, "bad.jsonl"))
        report = _run(command, [path], {**options, "list_bad": listing})
        if os.path.isfile(listing):
            with open(listing, "rb") as lines:
                report._bad = frozenset(_bad_item(json.loads(line)) for line in lines)
    return report


def _bad_item(line: dict[str, str]) -> BadItem:
    def name(field: str) -> bytes | None:
        if field + "_hex" in line:
            return bytes.fromhex(line[field + "_hex"])
        return line[field].encode() if field in line else None

    return BadItem(os.fsdecode(name("path") or b""), name("key"), name("database"))


def _flags(options: dict[str, _Option]) -> Iterable[str]:
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is None or isinstance(value, bool):
            yield from [flag] if value else []
        elif isinstance(value, (str, int, float, os.PathLike)):
            yield f"{flag}={value}"
        else:
            yield from (f"{flag}={each}" for each in value)


def _command() -> str:
    """The one installed with this package, which need not be on PATH; from a checkout, the one on PATH."""
    for distribution in metadata.distributions(name="dsverify"):
        for file in distribution.files or []:
            if file.parts[-2:] == ("bin", "dsverify") and os.path.isfile(str(file.locate())):
                return str(file.locate())
    # Where `pip install --target` puts it, though it records another place.
    beside = os.path.join(os.path.dirname(os.path.dirname(__file__)), "bin", "dsverify")
    return beside if os.path.isfile(beside) else "dsverify"
