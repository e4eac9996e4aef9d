"""Checks image datasets, shards and LMDB databases, and reads them safely."""

from . import _native
from ._commands import (
    check,
    clean,
    describe,
    diff,
    inspect,
    manifest,
    merge,
    repair,
    require,
    run,
    salvage,
    sync,
    undo,
)
from ._listing import ListedItem
from ._listing import list as list
from ._reader import Records
from ._reader import open as open
from ._report import BadItem, DamagedRecord, DatasetError, Report, UsageError

__version__ = _native.version

# `list` and `open` are left out, so that `import *` does not hide Python's own.
__all__ = [
    "BadItem",
    "DamagedRecord",
    "DatasetError",
    "ListedItem",
    "Records",
    "Report",
    "UsageError",
    "check",
    "clean",
    "describe",
    "diff",
    "inspect",
    "manifest",
    "merge",
    "repair",
    "require",
    "run",
    "salvage",
    "sync",
    "undo",
]
