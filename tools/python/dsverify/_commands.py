"""Each command as a function. Keywords become flags, so the command's own parser judges them."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _native, _options
from ._calls import call
from ._options import Path
from ._report import BadItem, DatasetError, Report, UsageError

if TYPE_CHECKING:
    from typing_extensions import Unpack

_USAGE_EXIT = 2


class _Outcome(NamedTuple):
    exit_code: int
    out: bytes
    complaint: str
    bad: dict[BadItem, str]  # with the code of each
    files: bytes  # the paths that the dataset was listed with, each followed by a NUL


def check(path: Path, **options: Unpack[_options.CheckOptions]) -> Report:
    """Returns the report, whatever its verdict.

    Each option is a flag of `dsverify check`: `decode=True`, `no_manifest=True`, `classes=10`, `only=["val"]`.
    """
    return _report_of("check", [path], options, lists_bad=True)


def require(path: Path, **options: Unpack[_options.CheckOptions]) -> Report:
    """Like check(), but raises DatasetError on anything but a pass."""
    if options.get("shard"):
        raise UsageError("require takes no shard: a part is no ground to start training")
    # Without the list of bad samples, ranks that wait for one check can share its failure too.
    return _passed(_report_of("check", [path], options))


def manifest(path: Path, **options: Unpack[_options.ManifestOptions]) -> Report:
    """Writes the dataset's manifest, or with `update=True` renews it. Raises DatasetError if it writes none."""
    return _passed(_report_of("manifest", [path], options, lists_bad=True))


def inspect(path: Path, **options: Unpack[_options.InspectOptions]) -> Report:
    """Loads every sample. The report's "profile" says what the dataset holds."""
    return _report_of("inspect", [path], options, lists_bad=True)


def describe(path: Path, **options: Unpack[_options.DescribeOptions]) -> str:
    """Gives the dataset's description as YAML. Raises DatasetError if it has none to give, or cannot write it."""
    outcome = _execute(["describe"], [path], options)
    if outcome.exit_code != 0:
        raise DatasetError(outcome.complaint)
    return os.fsdecode(outcome.out)


def diff(old: Path, new: Path, **options: Unpack[_options.DiffOptions]) -> Report:
    """The report's "changes" counts what differs. Raises DatasetError if a manifest cannot be read."""
    return _passed(_report_of("diff", [old, new], options))


def merge(*reports: Path) -> Report:
    """Joins the JSON files of shards' reports, and returns the report whatever its verdict."""
    return _report_of("merge", reports, {})


def sync(source: Path, path: Path, **options: Unpack[_options.SyncOptions]) -> Report:
    """Makes the dataset the source's version. Raises DatasetError if it does not end as that."""
    return _done(_report_of("sync", [source, path], options), options)


def repair(path: Path, *copies: Path, **options: Unpack[_options.RepairOptions]) -> Report:
    """Mends the dataset from other copies. Raises DatasetError if it does not end whole."""
    return _done(_report_of("repair", [path], {**options, "from": copies}), options)


def undo(path: Path, **options: Unpack[_options.UndoOptions]) -> Report:
    """Puts back what the latest sync or repair has replaced. Raises DatasetError if it cannot."""
    return _done(_report_of("undo", [path], options), options)


def clean(path: Path, quarantine: Path, **options: Unpack[_options.CleanOptions]) -> Report:
    """Takes out the samples that do not load. Raises DatasetError if it refuses, or leaves an error."""
    return _done(_report_of("clean", [path], {**options, "quarantine": quarantine}), options)


def salvage(path: Path, output: Path, **options: Unpack[_options.SalvageOptions]) -> Report:
    """Writes a new database of what a damaged one still has. Raises DatasetError if it writes none."""
    report = _report_of("salvage", [path], {**options, "output": output})
    return report if report.get("salvaged") or report.get("salvaged_hex") else _passed(report)


def run(
    paths: Path | Iterable[Path],
    command: Sequence[Path],
    sources: Path | Iterable[Path] = (),
    **options: Unpack[_options.RunOptions],
) -> int:
    """Starts `dsverify run`, and returns its exit code as `subprocess` gives it. `sources` are those of `--from`."""
    if isinstance(command, str):
        raise UsageError("the command is a list of words, such as ['python', 'train.py']")
    progress = options.get("progress")
    flags = _flags({**options, "from": sources, "progress": "always" if progress is True else progress})
    datasets = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    operands = [f"./{path}" if path.startswith("-") else path for path in datasets]
    with subprocess.Popen([_installed_command(), "run", *flags, *operands, "--", *command]) as job:
        try:
            return job.wait()
        except KeyboardInterrupt:
            # Ctrl-C has reached the job too, and it may be saving its work.
            job.wait()
            raise
        finally:
            job.terminate()


def _passed(report: Report) -> Report:
    if not report.ok:
        raise DatasetError(report)
    return report


def _done(report: Report, options: Mapping[str, object]) -> Report:
    """A dry run reports what is wrong and mends nothing, which is no failure."""
    return report if options.get("dry_run") else _passed(report)


def _report_of(command: str, paths: Sequence[Path], options: Mapping[str, Any], lists_bad: bool = False) -> Report:
    outcome = _execute([command, "--json"], paths, options, lists_bad)
    if not outcome.out.startswith(b"{"):
        raise RuntimeError(f"dsverify gave no report, and ended with status {outcome.exit_code}: {outcome.complaint}")
    report = Report(json.loads(outcome.out))
    if lists_bad or (command == "check" and report.ok):
        report._bad = frozenset(outcome.bad)
        report._extra = frozenset(item.path for item, code in outcome.bad.items() if code == "file-extra")
        report._files = outcome.files
        report._root = os.path.abspath(paths[0])
    return report


def _execute(
    command: list[str], paths: Sequence[Path], options: Mapping[str, Any], lists_bad: bool = False
) -> _Outcome:
    flags = _flags({**options, "progress": None})
    words = [os.fsencode(word) for word in (*command, *flags, "--", *paths)]
    if any(b"\0" in word for word in words):
        raise UsageError("a path or an option has a NUL in it")
    exit_code, out, err, bad, files = call(
        lambda monitor: _native.execute(words, lists_bad, monitor), options.get("progress")
    )
    complaint = err.decode(errors="replace").strip()
    if exit_code == _USAGE_EXIT:
        raise UsageError(complaint)
    codes = {BadItem(os.fsdecode(path), key, database): code for path, key, database, code in bad}
    return _Outcome(exit_code, out, complaint, codes, files)


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is None or isinstance(value, bool):
            yield from [flag] if value else []
            continue
        for each in value if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]:
            text = os.fsdecode(each) if isinstance(each, bytes | os.PathLike) else str(each)
            # After a bare "=", the parser would take the next word for the value.
            yield from [f"{flag}={text}"] if text else [flag, ""]


def _installed_command() -> str:
    """The one in the bin/ that was installed with this package, which need not be on PATH."""
    folder = os.path.dirname(__file__)
    for _ in range(4):
        folder = os.path.dirname(folder)
        if os.path.isfile(command := os.path.join(folder, "bin", "dsverify")):
            return command
    return "dsverify"
