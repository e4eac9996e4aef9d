"""Checks image datasets, shards and LMDB databases from Python, through the dsverify command."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterable
from importlib import metadata
from typing import Any, Literal, Union, cast

__all__ = ["DatasetError", "Report", "UsageError", "check", "require"]

_Path = Union[str, "os.PathLike[str]"]
_Option = Union[bool, int, float, _Path, Iterable[str], None]


class Report(dict[str, Any]):
    """What `dsverify check --json` prints, with its main fields as properties too."""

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
    words = [_command(), "check", "--json", *_flags(options), "--", os.fspath(path)]
    done = subprocess.run(words, capture_output=True, check=False)
    complaint = done.stderr.decode(errors="replace").strip()
    if done.returncode == 2:
        raise UsageError(complaint)
    if done.returncode not in (0, 1, 3) or not done.stdout:
        raise RuntimeError(f"dsverify ended with status {done.returncode}: {complaint}")
    return Report(json.loads(done.stdout))


def require(path: _Path, **options: _Option) -> Report:
    """Like check(), but raises DatasetError on anything but a pass."""
    if options.get("shard"):
        raise UsageError("require takes no shard: a part is no ground to start training")
    report = check(path, **options)
    if not report.ok:
        raise DatasetError(report)
    return report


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
            if file.name == "dsverify":
                return str(file.locate())
    return "dsverify"
