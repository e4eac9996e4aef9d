"""What a manifest lists."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from . import _native
from ._calls import call
from ._options import Path


class ListedItem(NamedTuple):
    """A file or a record. Its path is empty if the dataset is that one database."""

    sha256: str
    path: str
    key: bytes | None = None
    database: bytes | None = None


def list(path: Path, *, records: bool = False) -> Sequence[ListedItem]:
    """Gives each file, and each record of a database; with `records=True`, those of other containers too.

    `path` is a manifest, or a dataset that has one. Raises DatasetError if that cannot be read.
    """
    items = call(lambda monitor: _native.list_items(os.fsencode(path), records, monitor))
    return [ListedItem(digest, os.fsdecode(file), key, database) for file, key, database, digest in items]
